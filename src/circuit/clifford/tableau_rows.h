/* The inside of a tableau, for the code that works on many rows at once. */
#ifndef UD_CIRCUIT_CLIFFORD_TABLEAU_ROWS_H
#define UD_CIRCUIT_CLIFFORD_TABLEAU_ROWS_H

#include "circuit/clifford/tableau.h"

/* Rows of more than UD_NARROW_WORDS are padded to whole blocks, which any vector divides. */
enum { UD_NARROW_WORDS = 2, UD_BLOCK_WORDS = 8 };

/* At least 1. */
static inline size_t ud_padded_words(size_t bits)
{
    size_t words = bits ? ud_bit_words(bits) : 1;
    if (words <= UD_NARROW_WORDS) return words;
    return (words + UD_BLOCK_WORDS - 1) / UD_BLOCK_WORDS * UD_BLOCK_WORDS;
}

/* A long row is cut into at most this many *zones* of whole blocks. */
enum { UD_ZONES = 32 };

/* A bit for each zone of x, and of z, that may be other than zeros. */
typedef struct ud_extent {
    uint32_t x, z;
} ud_extent;

/* i^turns X^x Z^z, with all the X before all the Z. In this form the sign of a product is one
 * parity, where that of Hermitian letters takes a count modulo 4. */
typedef struct ud_tableau_row {
    uint32_t place; /* in `bits`, so that rows trade places without moving */
    uint32_t turns; /* modulo 4 */
    ud_extent extent;
} ud_tableau_row;

/* A string in the form of a row. */
typedef struct ud_axis_string {
    const uint64_t *x, *z;
    unsigned turns;
    ud_extent extent;
} ud_axis_string;

/* A gate that applies the axis where a qubit is 1. */
typedef struct ud_controlled_axis {
    ud_axis_string axis;
    uint32_t control;
} ud_controlled_axis;

/* What a local gate does to its qubit's two rows. Of the new ones, one at most is that of Y, which
 * is iXZ, and the others are old ones. */
typedef struct ud_local_move {
    uint8_t from, to; /* the sides of the *first* row, which may be multiplied by the other */
    uint8_t multiplies;
    uint8_t turns[2]; /* that the first and the other gain */
} ud_local_move;

typedef struct ud_tableau_loops {
    void (*apply)(ud_tableau *tableau, const ud_primitive *gates, size_t count);
    /* Multiplies X^x Z^z by the factors' rows on the right, and gives the turns that brings. */
    unsigned (*gather)(const ud_tableau *tableau, const ud_pauli_factor *factors, size_t count,
                       uint64_t *x, uint64_t *z);
    void (*absorb_controlled)(ud_tableau *tableau, uint32_t control, const ud_axis_string *axis);
    void (*absorb_turn)(ud_tableau *tableau, const ud_axis_string *axis);
    /* Does to X^x Z^z what absorbing each gate would do to a row, and gives the turns that brings.
     */
    unsigned (*pass_through)(const ud_tableau *tableau, const ud_controlled_axis *gates,
                             size_t count, uint64_t *x, uint64_t *z);
} ud_tableau_loops;

struct ud_tableau {
    const ud_tableau_loops *loops;
    uint32_t qubits;
    size_t words, zone_words;
    ud_tableau_row *rows; /* of X and then of Z, for each qubit */
    uint64_t *bits;       /* the words of x and then those of z, for each place */
    ud_local_move moves[64];
};

/* It shares the string's words. */
ud_axis_string ud_tableau_axis(const ud_tableau *tableau, const ud_string *string);
/* What ud_tableau_pull would give if the gates had been absorbed. */
void ud_tableau_pull_through(const ud_tableau *tableau, const ud_pauli_factor *factors,
                             size_t count, const ud_controlled_axis *gates, size_t gate_count,
                             ud_string *out);

/* Its x, after which its z follows. */
static inline uint64_t *ud_tableau_bits(const ud_tableau *tableau, ud_tableau_row row)
{
    return tableau->bits + 2 * tableau->words * row.place;
}

static inline uint32_t ud_tableau_zone_of(const ud_tableau *tableau, uint32_t qubit)
{
    return 1U << qubit / 64 / tableau->zone_words;
}

static inline ud_tableau_row ud_tableau_z_row(const ud_tableau *tableau, uint32_t qubit)
{
    return tableau->rows[2 * (size_t)qubit + 1];
}

#endif
