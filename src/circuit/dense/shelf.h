/* Keeping measured qubits out of a state vector until a gate needs them again.
 *
 * Each one halves the work on all that follows, which cancels the doubling of the branches. The
 * qubit on the highest bit moves into its place. Where the qubits are follows from the branch
 * alone, and so do a seed's samples. */
#ifndef UD_CIRCUIT_DENSE_SHELF_H
#define UD_CIRCUIT_DENSE_SHELF_H

#include "circuit/dense/queue.h"

typedef struct ud_shelf {
    int qubits, active;
    int bits[UD_MASK_BITS]; /* by qubit; or UD_NOWHERE, and then it has its bit of `values` */
    uint64_t values;
    bool is_used;
} ud_shelf;

/* For a state that has just been opened. */
void ud_shelf_open(ud_shelf *shelf, const ud_state *state);
/* These two come before the state is restarted, and before it is copied into. */
void ud_shelf_clear(ud_shelf *shelf, ud_state *state);
void ud_shelf_copy(ud_shelf *shelf, ud_state *state, const ud_shelf *from, const ud_state *source);

bool ud_shelf_can_shrink(const ud_shelf *shelf, const ud_state *state);
/* Flushes the queue, after which the state is no larger than it needs to be. */
undula_status ud_shelf_flush(const ud_shelf *shelf, ud_queue *queue, ud_flush how);
/* Brings a qubit back if it is shelved. */
undula_status ud_shelf_fetch(ud_shelf *shelf, ud_queue *queue, int qubit);
/* As a carrier's `act`. */
undula_status ud_shelf_act(ud_shelf *shelf, ud_queue *queue, const ud_operator *gate);

/* As a carrier's `reduce`. It fetches nothing, as a branch that is made again does not look. */
undula_status ud_shelf_reduce(const ud_shelf *shelf, const ud_state *state, const int *qubits,
                              int count, ud_complex *matrix);

undula_status ud_shelf_collapse(ud_shelf *shelf, ud_queue *queue, const ud_collapse *collapse);
/* Whether so little is left that picking it out costs less than a copy and a pass. */
bool ud_shelf_should_pick(const ud_shelf *shelf, const ud_state *state,
                          const ud_collapse *collapse);
/* Makes one state what another would collapse to. They may be the same. */
undula_status ud_shelf_pick(ud_shelf *shelf, ud_queue *queue, const ud_shelf *from,
                            ud_queue *source, const ud_collapse *collapse);

/* Puts every qubit on its own bit. */
undula_status ud_shelf_restore(ud_shelf *shelf, ud_queue *queue);
/* Moves those of the lowest `*hidden` qubits that are in the state to its low bits, and counts
 * them.
 */
undula_status ud_shelf_hide(ud_shelf *shelf, ud_queue *queue, int *hidden);
/* Turns that state's outcomes into those of all qubits from `hidden`, which need not rise. */
void ud_shelf_translate(const ud_shelf *shelf, int hidden, int hidden_bits, ud_tally *outcomes);

#endif
