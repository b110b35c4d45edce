#include "circuit/dense/sweep/sweeps.h"

#include <math.h>
#include <string.h>

#include "circuit/dense/mixed.h"
#include "circuit/dense/sweep/engine.h"
#include "circuit/dense/sweep/launch.h"

#define KEY_STEPS 256
/* All diagonals share one, since any may turn an amplitude by too little to change it. */
#define DIAGONAL_KEY UINT64_MAX
#define DIFFUSION_KEY (UINT64_MAX - 1)

const ud_sweep_engine *ud_sweeps_of(const ud_state *state)
{
    static const ud_sweep_engine *const engines[] = {
        [UD_REFERENCE] = &ud_reference_sweeps,
        [UD_CPU] = &ud_cpu_sweeps,
        [UD_DEVICE] = &ud_device_sweeps,
    };
    return state->engine->sweeps ? state->engine->sweeps : engines[state->job->engine];
}

static void forget_history(ud_state *state)
{
    state->progress = (ud_state_progress){.squared_norm = 1};
    state->error = 0;
}

/* Runs one of the engine's sweeps, which a profile lists as so many trips and flops on each entry.
 */
#define SWEEP(status, state, kernel, trips, flops, call, ...)             \
    double start = ud_job_clock((state)->job);                            \
    undula_status status = ud_sweeps_of(state)->call(state, __VA_ARGS__); \
    ud_state_note(state, kernel, start, trips, flops)

undula_status ud_state_restart(ud_state *state)
{
    forget_history(state);
    ud_precision first = ud_first_precision(state->job, state->rule);
    if (state->job->engine != UD_REFERENCE && state->precision != first)
        return ud_state_convert(state, first, false);
    state->filled = ud_low_bits(state->plan.tiling.run_bits);
    return ud_sweeps_of(state)->restart(state);
}

undula_status ud_state_copy(ud_state *to, const ud_state *from)
{
    if (to->precision != from->precision) UD_TRY(ud_state_convert(to, from->precision, false));
    to->filled = from->filled;
    to->progress = from->progress;
    to->error = from->error;
    SWEEP(status, to, "copying a state", 2, 0, copy, from, from->filled);
    return status;
}

undula_status ud_state_load(ud_state *state, ud_fill_fn fill, const void *context)
{
    forget_history(state);
    UD_TRY(ud_state_admit(state, (ud_sweep_cost){.scatter = 2}));
    state->progress.squared_norm = NAN;
    state->filled = ud_low_bits(state->plan.tiling.width);
    size_t used = ud_amplitude_bytes(state) << state->qubits;
    size_t padding = ud_state_bytes(state) - used;
    if (state->buffer)
        UD_TRY(ud_buffer_clear(state->buffer, used, padding));
    else if (state->amplitudes)
        memset((char *)state->amplitudes + used, 0, padding);
    return ud_sweeps_of(state)->load(state, fill, context);
}

undula_status ud_state_gather(const ud_state *state, const uint64_t *indices, size_t count,
                              ud_complex *to)
{
    return count ? ud_sweeps_of(state)->gather(state, indices, count, to) : UNDULA_OK;
}

undula_status ud_state_marginal(const ud_state *state, const int *qubits, int count,
                                double *chances)
{
    SWEEP(status, state, "marginal", 1, 4, marginal, qubits, count, chances);
    return status;
}

undula_status ud_state_reduce(const ud_state *state, const int *qubits, int count,
                              ud_complex *matrix)
{
    SWEEP(status, state, "reduced density matrix", 1, 4.0 * (double)ud_bit(count), reduce, qubits,
          count, matrix);
    return status;
}

/* A device is waited for, so that a long run of sweeps can be stopped. */
static undula_status finish(ud_state *state, undula_status status)
{
    state->operations[state->precision]++;
    if (!status && state->buffer) status = ud_device_finish(state->job->device);
    return status ? status : ud_state_poll(state);
}

undula_status ud_state_trade(ud_state *state, int qubit)
{
    return finish(state, ud_sweeps_of(state)->trade(state, qubit));
}

/* Matrices that are roughly the same, as all near the identity are, round the same way. */
static uint64_t rough_key(const ud_complex *matrix, size_t rows)
{
    const ud_complex some[] = {matrix[0], matrix[1], matrix[rows * rows / 2 + rows / 2],
                               matrix[rows * rows - 1]};
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof some / sizeof *some; i++)
        key = key << 16 | (uint64_t)lround(cabs(some[i]) * KEY_STEPS);
    return key;
}

undula_status ud_state_multiply(ud_state *state, const ud_sweep_site *site,
                                const ud_complex *matrix)
{
    /* Small like terms that follow a large one all round the same way, and half of a sum does. */
    double rows = (double)ud_bit(site->target_count), additions = rows;
    if (state->job->engine != UD_REFERENCE)
        additions = fmin(rows, UD_TERMS_IN_A_SUM) + rows / UD_TERMS_IN_A_SUM;
    const ud_sweep_cost cost = {4, 2 + 0.6 * additions,
                                rough_key(matrix, ud_bit(site->target_count)), site->wants_double};
    UD_TRY(ud_state_admit(state, cost));
    SWEEP(status, state, "wide matrix", 2, 8 * rows, multiply, site, matrix);
    return finish(state, status);
}

undula_status ud_state_diagonal(ud_state *state, const ud_sweep_site *site,
                                const ud_complex *factors)
{
    const ud_sweep_cost cost = {3, 1.5, DIAGONAL_KEY, site->wants_double};
    UD_TRY(ud_state_admit(state, cost));
    SWEEP(status, state, "wide diagonal", 2, 6, diagonal, site, factors);
    return finish(state, status);
}

undula_status ud_state_oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                              size_t count)
{
    if (!count) return UNDULA_OK;
    if (site->wants_double) UD_TRY(ud_state_admit(state, (ud_sweep_cost){.wants_double = true}));
    state->progress.has_begun = true;
    return finish(state, ud_sweeps_of(state)->oracle(state, site, marks, count));
}

undula_status ud_state_diffuse(ud_state *state, const ud_sweep_site *site)
{
    UD_TRY(ud_state_admit(state, (ud_sweep_cost){4, 1, DIFFUSION_KEY, site->wants_double}));
    SWEEP(status, state, "diffusion", 3, 6, diffuse, site);
    return finish(state, status);
}
