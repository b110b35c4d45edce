/* A frame with its chain. A tied qubit gets a site only when an operator reaches it. */
#ifndef UD_CIRCUIT_TENSOR_FRAME_CORE_H
#define UD_CIRCUIT_TENSOR_FRAME_CORE_H

#include "circuit/mps/reading.h"
#include "circuit/tensor_frame/frame.h"

#define UD_NO_SITE UINT32_MAX

typedef struct ud_tensor_core {
    ud_carrier carrier;
    const ud_carrier_setup *setup;
    ud_tensor_frame frame;
    ud_chain *chain;
    const uint32_t *ranks; /* of each virtual qubit: sites are in this order */
    uint32_t *sites;       /* of each virtual qubit, or UD_NO_SITE */
    uint32_t *seated;      /* on each site */
    size_t unwound;        /* rotations that the last values were taken back through */
    double unreported;     /* modelled seconds since it last saw to progress */

    /* Scratch. */
    ud_lowered lowered;
    ud_string_list probes;
    ud_trains trains;
    UD_LIST(ud_chain_string) asked;
    UD_LIST(double) values;
} ud_tensor_core;

/* `cuts` is as for a chain. It leaves `carrier` alone. Always pair it with ud_tensor_core_close. */
undula_status ud_tensor_core_open(ud_tensor_core *core, const ud_carrier_setup *setup,
                                  const uint32_t *ranks, double cuts);
void ud_tensor_core_close(ud_tensor_core *core);
undula_status ud_tensor_core_restart(ud_tensor_core *core);
undula_status ud_tensor_core_copy(ud_tensor_core *to, ud_tensor_core *from);

/* Spends what the frame has taken, and reports this share of the carrier's span. */
undula_status ud_tensor_core_account(ud_tensor_core *core, double share);
undula_status ud_tensor_core_seat(ud_tensor_core *core, uint32_t qubit);
/* Applies the rotations that wait. */
undula_status ud_tensor_core_flush(ud_tensor_core *core);
/* The same, but it fails with UNDULA_ELIMIT once that would take over *seconds, which it lowers. */
undula_status ud_tensor_core_flush_within(ud_tensor_core *core, double *seconds);
/* Whether rotations wait until the answer, which may prune them. Otherwise a state is flushed when
 * it is copied, so that its branches share that work; when that happens depends on the threads. */
bool ud_tensor_may_prune(const ud_circuit_task *task);
/* Branches would each settle what was deferred before they parted. */
bool ud_tensor_may_defer(const ud_circuit_task *task);
double ud_tensor_most_bond(const ud_circuit_task *task); /* may be infinite */

/* Of measuring one of the circuit's qubits: the chance of each outcome, and taking one. */
undula_status ud_tensor_core_weigh(ud_tensor_core *core, uint32_t qubit, double chances[2]);
undula_status ud_tensor_core_collapse(ud_tensor_core *core, uint32_t qubit, bool outcome);

/* ---- values.c and operators.c ---- */

/* Adds a string on the circuit's qubits to the probes. One whose value is surely 0 has no factors,
 * and no coefficient. */
undula_status ud_tensor_probe(ud_tensor_frame *frame, ud_string_list *probes, double coefficient,
                              const ud_pauli_factor *factors, size_t count);

/* As a carrier's `act`, `reduce` and `expect`. The norm stays 1. */
undula_status ud_tensor_core_act(ud_tensor_core *core, const ud_operator *gate);
undula_status ud_tensor_core_reduce(ud_tensor_core *core, const int *qubits, int count,
                                    ud_complex *matrix);
undula_status ud_tensor_core_expect(ud_tensor_core *core, double *values);

/* Renames factors on qubits that have sites by those, and sorts them. */
void ud_tensor_core_place(const ud_tensor_core *core, ud_pauli_factor *factors, size_t count);

#endif
