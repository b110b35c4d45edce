/* A state vector whose highest bits are a rank's number.
 *
 * It is one more engine of a ud_state, so the carrier, the queue and the shelf above it are those
 * of one process, and so are a seed's samples. Each rank keeps its slice in a state of the job's
 * own engine. All ranks make the same calls in the same order. */
#ifndef UD_CIRCUIT_DENSE_DISTRIBUTED_DISTRIBUTED_H
#define UD_CIRCUIT_DENSE_DISTRIBUTED_DISTRIBUTED_H

#include "circuit/dense/paulis/paulis.h"

/* The qubits of a slice, on a power of two of ranks. A slice keeps a block of amplitudes, and room
 * for the widest matrix; ranks that this leaves over repeat the work of others. */
int ud_local_qubits(const ud_circuit_task *task, int64_t ranks);

/* For a state that is prepared, and not yet open. */
void ud_state_distribute(ud_state *state, const ud_circuit_task *task, int64_t ranks);

/* As ud_sample, ud_list_probabilities, ud_vector_expect and ud_state_take. Every rank gets the
 * whole answer, and the state is used up. */
undula_status ud_distributed_sample(const ud_state *state, int hidden, uint64_t shots,
                                    uint64_t seed, ud_span span, ud_tally *counts);
undula_status ud_distributed_list(const ud_state *state, int hidden, size_t most, ud_span span,
                                  ud_tally *listed);
undula_status ud_distributed_expect(const ud_state *state, const ud_pauli_sums *sums,
                                    double *values);
undula_status ud_distributed_take(ud_state *state, undula_array *amplitudes);

void ud_distributed_explain(const ud_state *state);

typedef struct ud_traffic {
    size_t exchanges;
    double slices; /* that each rank sends in them */
} ud_traffic;

/* Plans the circuit's gates, each once and without its measurements, for so many ranks. */
undula_status ud_distributed_foresee(const ud_circuit_task *task, const ud_job *job, int64_t ranks,
                                     ud_traffic *traffic);

/* Adds to the last error, of a state that is over the budget, how many ranks would hold it. */
void ud_suggest_ranks(const ud_circuit_task *task, const ud_job *job);

#endif
