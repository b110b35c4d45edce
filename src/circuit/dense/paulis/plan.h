/* Pauli strings, ordered into few trips through a state; step.h says how. */
#ifndef UD_CIRCUIT_DENSE_PAULIS_PLAN_H
#define UD_CIRCUIT_DENSE_PAULIS_PLAN_H

#include "circuit/dense/paulis/step.h"
#include "circuit/model.h"
#include "runtime/job.h"

/* The most bins of a group, as a power of two. A device has one for each thread of a work-group. */
#define UD_PAULI_BIN_BITS 7
/* The CPU takes this many vectors of a bin at a time, as a power of two. */
#define UD_PAULI_UNROLL_BITS 2

/* X and Z on the qubits of each mask, and so Y on those of both, where every control is 1. */
typedef struct ud_pauli_string {
    uint64_t x, z, controls;
    double weight;
    size_t slot; /* the sum that it belongs to */
} ud_pauli_string;

typedef enum ud_pauli_use {
    UD_PAULI_EXPECT, /* <ket|P|ket> */
    UD_PAULI_REAL,   /* a part of <bra|P|ket> */
    UD_PAULI_IMAGINARY,
    UD_PAULI_APPLY /* P|ket> */
} ud_pauli_use;

/* Start it as {0}. Threads may share it. */
typedef struct ud_pauli_plan {
    ud_pauli_use use;
    int bits, tile_bits, run_bits; /* of the reals in the state, in a tile, and in a run of both */
    int lane_bits, bin_bits;
    UD_LIST(ud_pauli_pass) passes;
    UD_LIST(ud_pauli_group) groups;
    UD_LIST(ud_pauli_term) terms;
    UD_LIST(size_t) slots;            /* of each term */
    UD_LIST(ud_pauli_string) strings; /* for the reference, which has nothing else */
} ud_pauli_plan;

/* About the most that a plan takes for each string, while it is made. */
#define UD_PAULI_PLAN_BYTES 512

/* The states that a plan is for, in either precision. */
typedef struct ud_pauli_subject {
    ud_job *job;
    int qubits;
    bool is_mixed; /* they are density matrices, and strings act on their rows */
} ud_pauli_subject;

undula_status ud_pauli_plan_make(ud_pauli_plan *plan, const ud_pauli_subject *subject,
                                 ud_pauli_use use, const ud_pauli_string *strings, size_t count);
void ud_pauli_plan_free(ud_pauli_plan *plan);

static inline uint64_t ud_pauli_tiles(const ud_pauli_plan *plan)
{
    return ud_bit(plan->bits - plan->tile_bits);
}

static inline bool ud_parity(uint64_t mask)
{
    return __builtin_parityll(mask);
}

#endif
