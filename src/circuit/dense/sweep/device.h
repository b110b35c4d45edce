/* What a device's sweeps share. Kernels take qubits in rising order, so tables and sums are put in
 * that order on the host. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_DEVICE_H
#define UD_CIRCUIT_DENSE_SWEEP_DEVICE_H

#include "circuit/dense/sweep/engine.h"
#include "circuit/dense/sweep/launch.h"

/* It bounds the scratch: the sums, or the entries of a table, in one launch. */
#define UD_MOST_SUMS_BITS 18

enum { UD_PLAIN_MODE, UD_OTHER_MODE };

/* `state` gives the program's precision. */
undula_status ud_sweep_launch(const ud_state *state, const char *name,
                              const ud_sweep_params *params, ud_buffer *first, ud_buffer *second,
                              ud_buffer *third);
/* The places with any of `bits` set, where a thread's laps go over `count` of `lap_choice`. */
ud_sweep_params ud_sweep_places(uint64_t base, uint64_t bits, uint64_t lap_choice, int count);
ud_sweep_params ud_sweep_every_place(uint64_t base, uint64_t bits);
/* Writes the first `count` complex numbers of a buffer. */
undula_status ud_upload_filled(const ud_state *state, ud_buffer *buffer, uint64_t count,
                               ud_fill_fn fill, const void *context);

undula_status ud_device_marginal(const ud_state *state, const int *qubits, int count,
                                 double *chances);
undula_status ud_device_reduce(const ud_state *state, const int *qubits, int count,
                               ud_complex *matrix);
undula_status ud_device_diffuse(ud_state *state, const ud_sweep_site *site);
undula_status ud_device_diagonal(ud_state *state, const ud_sweep_site *site,
                                 const ud_complex *factors);
undula_status ud_device_multiply(ud_state *state, const ud_sweep_site *site,
                                 const ud_complex *matrix);

/* The basis state of `qubits` that is number `sorted` when they are in rising order. */
static inline uint64_t ud_unsorted_state(uint64_t sorted, const int *qubits, int count)
{
    return ud_basis_state_of(ud_deposit_bits(sorted, ud_mask_of(qubits, count)), qubits, count);
}

static inline ud_complex ud_complex_at(const void *parts, ud_precision precision, size_t index)
{
    return CMPLX(ud_real_get(parts, precision, 2 * index),
                 ud_real_get(parts, precision, 2 * index + 1));
}

#endif
