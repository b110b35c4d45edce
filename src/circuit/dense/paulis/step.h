/* How the CPU and the device both take Pauli strings through a state.
 *
 * The state is read as real numbers, with bit 0 of a place telling the imaginary part from the real
 * one. A string, with any power of i, is then a term that takes entry j ^ x to entry j, with the
 * sign of the parity of j & z.
 *
 * A tile is a subspace of places under exclusive or, so an x of any weight costs one of its
 * dimensions. The terms of a group share their x, and so their products. Their z divide the tile
 * into bins, throughout each of which no term changes sign: products are summed by bin, and a
 * Walsh-Hadamard transform of the bins gives every term. */
#ifndef UD_CIRCUIT_DENSE_PAULIS_STEP_H
#define UD_CIRCUIT_DENSE_PAULIS_STEP_H

#include "runtime/kernel_types.h"

#define UD_PAULI_TILE_BITS 16

typedef struct {
    u64 basis[UD_PAULI_TILE_BITS]; /* the place in the state that each bit of the tile stands for */
    u64 outer;                     /* the bits that number the tiles */
    u64 controls;                  /* the ket counts as 0 unless all these are set */
    u32 first_group, group_count;
    u32 first_term, term_count;
} ud_pauli_pass;

/* Its terms give separate sums. */
#define UD_GROUP_APART 0
/* Their weighted sum stands in the place of the first. */
#define UD_GROUP_SUMMED 1
/* Their weighted sum is added to that of the next group, which has the same x or not. */
#define UD_GROUP_CARRIED 2

/* Places are in the tile. */
typedef struct {
    u32 x;
    u32 bin_bits;                   /* a bin's number, spread over these, is one of its places */
    u32 within[UD_PAULI_TILE_BITS]; /* the others are that and any combination of these */
    u32 within_count;
    u32 first_term, term_count;
    u32 kind;
} ud_pauli_group;

typedef struct {
    u64 z; /* in the state, for the sign of a whole tile */
    ud_scalar weight;
    u32 bin;   /* its z on the number of a bin */
    u32 lanes; /* and on a vector's lanes */
} ud_pauli_term;

/* The parameters of the kernels in paulis.kernel. */
typedef struct {
    ud_pauli_pass pass;
    u32 tile_bits, unused;
    u32 first_tile, laps; /* each work-group takes this many tiles in turn */
    u32 has_bra;          /* else the ket is the bra too */
    u32 is_first;         /* of the passes that apply a sum, which overwrites */
} ud_pauli_params;

#endif
