/* The instructions that the CPU and the device both run on a tile.
 *
 * A step names bits of a virtual index: an amplitude's place in its tile, with the tile's number
 * above it. Targets are within the tile and clear of the lanes; other bits may be anywhere.
 *
 * A twiddle is a product of one factor per bit. Its coefficients are a constant, and then the
 * factor for each bit of its mask in `reads`, lowest first. */
#ifndef UD_CIRCUIT_DENSE_PLAN_STEP_H
#define UD_CIRCUIT_DENSE_PLAN_STEP_H

#include "runtime/kernel_types.h"

/* Multiplies by a twiddle. */
#define UD_STEP_PHASE 0
/* For each target in turn: multiplies its 1 half by a twiddle, and by a coupling where the other
 * target is 1, and then applies [[1, -t], [t, 1]]. Last, the bits in `flips` are inverted. Each
 * target's coefficients are t, the coupling and the twiddle. It has no controls. */
#define UD_STEP_ROTATE 1
/* Multiplies by the coefficient that the bits in reads[0] number. */
#define UD_STEP_DIAGONAL 2
/* Multiplies by the first coefficient, or the second where an odd number of reads[0] are 1. It has
 * no controls. */
#define UD_STEP_PARITY 3
/* Multiplies by a matrix on one or two targets, whose coefficients come row by row. With one, the
 * second amplitude of a pair also differs from the first in the controls that are in `flips`. */
#define UD_STEP_MATRIX 4
/* The same with the matrix X. */
#define UD_STEP_FLIP 5
/* Multiplies by a sparse matrix on the bits in targets[0]. It involves targets[1] of their states,
 * its members. The plan's `pattern`, from coefficients[1] on, has the place of each member, then
 * where the terms of each member's row end, then the member that each term multiplies. Each term
 * has a coefficient. */
#define UD_STEP_SPARSE 6
/* A unitary on two targets, with no controls. Two bits of `flips` for each role give the state of
 * the targets that plays it. Each turn has coefficients t and a + ib: it multiplies its phased role
 * by 1 + it, and applies [[1, a], [b, 1]] to its plain and phased roles. The last coefficient
 * multiplies role 3. */
#define UD_STEP_GIVENS 7
/* Trades the lane bits in targets[0] for other bits of the tile, one named by each byte of
 * targets[1]. Only plans with lanes have it. */
#define UD_STEP_EXCHANGE 8

#define UD_ROTATE_TANGENT 0
#define UD_ROTATE_COUPLING 1
#define UD_ROTATE_TWIDDLE 2

#define UD_GIVENS_TURNS 6
#define UD_GIVENS_COEFFICIENTS (2 * UD_GIVENS_TURNS + 1)
#define UD_GIVENS_PLAIN(turn) (0x112120 >> 4 * (turn)&3)
#define UD_GIVENS_PHASED(turn) (0x020331 >> 4 * (turn)&3)

typedef struct {
    u64 controls, ones; /* it acts where the bits in `controls` are as in `ones` */
    u64 reads[2];
    u32 kind;
    u32 target_count; /* 0 for a sparse matrix */
    u32 targets[2];
    u32 coefficients[2]; /* where they start in the plan's list; the second is for rotations */
    u32 flips;
    u32 is_real; /* a matrix's coefficients */
} ud_step;

#endif
