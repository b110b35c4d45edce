/* What the files that write a plan share: plan.c its passes, phases.c its diagonals and rotations,
 * and matrices.c and givens.c the other gates. */
#ifndef UD_CIRCUIT_DENSE_PLAN_PLANNER_H
#define UD_CIRCUIT_DENSE_PLAN_PLANNER_H

#include "circuit/dense/plan/plan.h"

typedef struct ud_twiddle {
    ud_complex constant;
    uint64_t qubits;
    ud_complex factor[UD_MASK_BITS];
} ud_twiddle;

typedef struct ud_rotation {
    int target;
    double tangent;
    bool flips;
    ud_twiddle phase;
} ud_rotation;

typedef struct ud_planner {
    ud_plan *plan;
    bool fuse;
    int position[UD_MASK_BITS], qubit_at[UD_MASK_BITS]; /* between qubits and the virtual index */
    uint64_t asleep;                                    /* the qubits that are still 0 */

    /* What has been put off. Couplings have modulus 1, and a qubit's phase is not far from that. */
    ud_complex factor;
    ud_complex phase[UD_MASK_BITS];
    uint64_t scaled; /* the qubits whose phase may have another modulus */
    uint64_t coupled[UD_MASK_BITS];
    ud_complex coupling[UD_MASK_BITS][UD_MASK_BITS]; /* valid where `coupled` says */
    ud_rotation held[2];                             /* two share one trip through the tile */
    int held_count;
} ud_planner;

static inline uint64_t ud_positions_of(const ud_planner *p, uint64_t qubits)
{
    uint64_t positions = 0;
    while (qubits) positions |= ud_bit(p->position[ud_pop_bit(&qubits)]);
    return positions;
}

/* Whether diag(zero, one) may be put off: each qubit's takes up to 1.5 bits of a float's range. */
static inline bool ud_may_wait(ud_complex zero, ud_complex one)
{
    return ud_norm(one) < 8 * ud_norm(zero) && ud_norm(zero) < 8 * ud_norm(one);
}

/* Within the room that the latest step was given. */
static inline void ud_put_coefficient(ud_planner *p, ud_complex coefficient)
{
    p->plan->coefficients[p->plan->coefficient_count++] = coefficient;
}

/* Appends a step after any held rotations, with room for `room` coefficients. */
undula_status ud_add_step(ud_planner *p, u32 kind, ud_controls controls, size_t room,
                          ud_step **step);
undula_status ud_release_rotations(ud_planner *p);

undula_status ud_plan_diagonal(ud_planner *p, const ud_piece *piece, const ud_complex *entries);
/* Sets `taken` if the matrix, which has no controls, is a rotation between diagonals. */
undula_status ud_plan_rotation(ud_planner *p, const ud_piece *piece, const ud_complex *matrix,
                               bool *taken);
/* Likewise, if a unitary on a pair with no couplings has a well-scaled form as Givens rotations. */
undula_status ud_plan_givens(ud_planner *p, uint64_t pair, const ud_complex *matrix, bool *taken);
undula_status ud_plan_matrix(ud_planner *p, const ud_piece *piece, const ud_complex *entries);

/* These apply what was put off: all that involves a qubit; the factor, if it is near the end of a
 * float's range; and all but the factor. */
undula_status ud_settle_qubit(ud_planner *p, int qubit);
undula_status ud_settle_extreme_factor(ud_planner *p);
undula_status ud_settle_all(ud_planner *p, bool moduli_only);

#endif
