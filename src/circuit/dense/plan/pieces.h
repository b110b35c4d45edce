/* Gates on their way from operators to steps. */
#ifndef UD_CIRCUIT_DENSE_PLAN_PIECES_H
#define UD_CIRCUIT_DENSE_PLAN_PIECES_H

#include "circuit/operator.h"

#define UD_MAX_ROWS (1 << UD_OPERATOR_MAX_TARGETS)

typedef enum ud_piece_kind {
    UD_PIECE_NOTHING,
    UD_PIECE_MATRIX,   /* row by row; the lowest qubit is the low bit of a row number */
    UD_PIECE_FLIP,     /* a matrix that is known to be X */
    UD_PIECE_DIAGONAL, /* an entry for each row */
    UD_PIECE_PARITY,   /* one factor for an even number of ones, one for an odd; no controls */
} ud_piece_kind;

/* A piece acts where the bits in `mask` are as in `ones`. */
typedef struct ud_controls {
    uint64_t mask, ones;
} ud_controls;

typedef struct ud_piece {
    ud_piece_kind kind;
    bool is_general;
    uint64_t qubits;
    ud_controls controls;
    size_t first_entry;
} ud_piece;

/* Start it as {0}. */
typedef struct ud_pieces {
    ud_piece *items;
    size_t count, capacity;
    ud_complex *entries;
    size_t entry_count, entry_capacity;
} ud_pieces;

/* Appends the piece with a copy of its entries, which are not the list's own. */
undula_status ud_pieces_add(ud_pieces *list, ud_piece piece, const ud_complex *entries);
void ud_pieces_free(ud_pieces *list);

static inline int ud_piece_rows(const ud_piece *piece)
{
    return piece->kind == UD_PIECE_PARITY ? 2 : 1 << ud_bit_count(piece->qubits);
}

static inline bool ud_piece_mixes(const ud_piece *piece)
{
    return piece->kind == UD_PIECE_MATRIX || piece->kind == UD_PIECE_FLIP;
}

/* The qubits that it mixes, and those that it only looks at. */
static inline uint64_t ud_piece_targets(const ud_piece *piece)
{
    return ud_piece_mixes(piece) ? piece->qubits : 0;
}

static inline uint64_t ud_piece_reads(const ud_piece *piece)
{
    return piece->controls.mask | (ud_piece_mixes(piece) ? 0 : piece->qubits);
}

/* The row that an index falls in, for a matrix on these qubits. */
static inline int ud_row_of(uint64_t index, uint64_t qubits)
{
    return (int)ud_extract_bits(index, qubits);
}

/* What a diagonal or a parity multiplies this index by. */
static inline ud_complex ud_piece_factor(const ud_piece *piece, const ud_complex *entries,
                                         uint64_t index)
{
    if ((index & piece->controls.mask) != piece->controls.ones) return 1;
    return entries[piece->kind == UD_PIECE_PARITY ? __builtin_parityll(index & piece->qubits)
                                                  : ud_row_of(index, piece->qubits)];
}

/* Whether a 2x2 matrix with no zeros is a real rotation between two diagonals. */
bool ud_is_scaled_rotation(const ud_complex matrix[4]);

/* The entries that matrices of some shapes may have, as ud_matrix_pattern gives them. */
enum {
    UD_DIAGONAL_2 = 0x9,
    UD_ANTIDIAGONAL_2 = 0x6,
    UD_DIAGONAL_4 = 0x8421,
    UD_CROSS_4 = 0x9669, /* both diagonals: it mixes 00 with 11, and 01 with 10 */
    UD_MIXES_LOW_4 = 0xCC33,
    UD_MIXES_HIGH_4 = 0xA5A5,
};

#endif
