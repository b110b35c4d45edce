/* The sweeps on a device that sum: marginals, reduced density matrices and diffusion. */
#include <math.h>

#include "base/memory.h"
#include "circuit/dense/sweep/device.h"
#include "runtime/kernel.h"

#define SUM_LAP_BITS 6

/* Sums over the bits in `summed`, for each subset of `kept`. */
typedef struct summing {
    const ud_state *state;
    uint64_t kept, summed;
    ud_sweep_params first; /* the launch that reads the state */
    ud_buffer *sums[2];    /* the first ends with the result: a long sum is two complex numbers */
} summing;

static undula_status begin_sums(summing *s)
{
    uint64_t bits = s->kept | s->summed;
    s->first = ud_sweep_places(0, bits, s->summed,
                               UD_MAX(SUM_LAP_BITS, ud_bit_count(bits) - UD_MOST_SUMS_BITS));
    size_t bytes = s->first.threads * 2 * ud_amplitude_bytes(s->state);
    UD_TRY(ud_buffer_create(s->state->job->device, bytes, &s->sums[0]));
    if (s->first.by_lap == s->summed) return UNDULA_OK;
    return ud_buffer_create(s->state->job->device, bytes, &s->sums[1]);
}

static undula_status take_sums(summing *s)
{
    UD_TRY(
        ud_sweep_launch(s->state, "sum_amplitudes", &s->first, s->state->buffer, s->sums[0], NULL));
    ud_sweep_params params = s->first;
    for (uint64_t left = ud_extract_bits(s->summed, params.by_thread); left;
         left = ud_extract_bits(left, params.by_thread)) {
        params = ud_sweep_places(0, params.threads - 1, left, SUM_LAP_BITS);
        ud_buffer *parts = s->sums[0];
        s->sums[0] = s->sums[1];
        s->sums[1] = parts;
        UD_TRY(ud_sweep_launch(s->state, "fold_sums", &params, parts, s->sums[0], NULL));
    }
    return UNDULA_OK;
}

static undula_status end_sums(summing *s, undula_status status)
{
    ud_buffer_destroy(s->sums[0]);
    ud_buffer_destroy(s->sums[1]);
    return status;
}

/* Gives the diagonal of the qubits' density matrix, or all of it. */
static undula_status correlate(const ud_state *state, const int *qubits, int count, double *chances,
                               ud_complex *matrix)
{
    summing s = {state, .kept = ud_mask_of(qubits, count)};
    s.summed = ud_low_bits(state->qubits) & ~s.kept;
    size_t rows = ud_bit(count), bytes = rows * 2 * ud_amplitude_bytes(state);
    void *read = ud_alloc(bytes, 1);
    undula_status status = read ? begin_sums(&s) : UNDULA_ENOMEM;
    s.first.mode = UD_OTHER_MODE;
    for (size_t apart = 0; !status && apart < (matrix ? rows : 1); apart++) {
        s.first.partner = ud_index_of(apart, qubits, count);
        status = take_sums(&s);
        if (!status) status = ud_buffer_read(s.sums[0], 0, read, bytes);
        for (size_t i = 0; !status && i < rows; i++) {
            ud_complex sum = ud_complex_at(read, state->precision, 2 * i) +
                             ud_complex_at(read, state->precision, 2 * i + 1);
            size_t row = ud_unsorted_state(i, qubits, count);
            if (matrix) matrix[row * rows + (row ^ apart)] = apart ? sum : creal(sum);
            if (chances) chances[row] = creal(sum);
        }
    }
    ud_free(read);
    return end_sums(&s, status);
}

undula_status ud_device_marginal(const ud_state *state, const int *qubits, int count,
                                 double *chances)
{
    return correlate(state, qubits, count, chances, NULL);
}

undula_status ud_device_reduce(const ud_state *state, const int *qubits, int count,
                               ud_complex *matrix)
{
    return correlate(state, qubits, count, NULL, matrix);
}

undula_status ud_device_diffuse(ud_state *state, const ud_sweep_site *site)
{
    uint64_t spectators = ud_spectators(state, site), slab = 0;
    summing s = {state, .kept = ud_lowest_bits(spectators, UD_MOST_SUMS_BITS),
                 ud_mask_of(site->targets, site->target_count)};
    ud_sweep_params params = ud_sweep_every_place(0, s.kept | s.summed);
    params.keys = s.kept;
    params.weight = ud_scalar_of(state->precision, ldexp(2, -site->target_count));
    params.mode = UD_OTHER_MODE;
    undula_status status = begin_sums(&s);
    while (!status) {
        params.base = s.first.base = site->controls | slab;
        status = take_sums(&s);
        if (!status)
            status = ud_sweep_launch(state, "apply_table", &params, state->buffer, s.sums[0], NULL);
        slab = ud_next_subset(slab, spectators ^ s.kept);
        if (!slab) break;
    }
    return end_sums(&s, status);
}
