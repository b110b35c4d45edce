#include "circuit/dense/state.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/mixed.h"
#include "runtime/host_copy.h"

void ud_state_lay_out(ud_state *state, ud_precision precision)
{
    state->precision = precision;
    state->plan = (ud_plan){.tiling.width = UD_MAX(state->qubits, UD_BLOCK_BITS)};
    state->amplitudes = state->tiles = NULL;
    state->buffer = NULL;
    state->threads = state->most_threads;
    state->engine->lay_out(state, state->tile_wish);
    state->filled = ud_low_bits(state->plan.tiling.run_bits);
    state->room = state->plan.tiling;
}

void ud_state_resize(ud_state *state, int qubits)
{
    ud_tiling *tiling = &state->plan.tiling;
    state->qubits = tiling->width = qubits;
    tiling->tile_bits = UD_MIN(state->room.tile_bits, qubits);
    tiling->search = state->room.search && qubits + 2 > state->room.width;
    state->filled &= ud_low_bits(qubits);
}

void ud_state_prepare(ud_state *state, ud_job *job, int qubits, int tile_bits, int threads)
{
    static const ud_state_engine *const engines[] = {
        [UD_REFERENCE] = &ud_reference_state,
        [UD_CPU] = &ud_cpu_state,
        [UD_DEVICE] = &ud_device_state,
    };
    *state = (ud_state){.engine = engines[job->engine],
                        .job = job,
                        .qubits = qubits,
                        .tile_wish = tile_bits,
                        .most_threads = threads,
                        .progress.squared_norm = 1,
                        .allowed = INFINITY};
    ud_state_lay_out(state, job->precision);
}

void ud_state_obey(ud_state *state, ud_precision_rule *rule)
{
    state->rule = rule;
    ud_precision first = ud_first_precision(state->job, rule);
    if (first != state->precision) ud_state_lay_out(state, first);
}

void ud_state_release(ud_state *state)
{
    if (state->engine && state->engine->release) state->engine->release(state);
    ud_plan_free(&state->plan);
    ud_free(state->amplitudes);
    ud_free(state->tiles);
    ud_buffer_destroy(state->buffer);
}

void ud_state_close(ud_state *state)
{
    for (int precision = UD_SINGLE; state->rule && precision <= UD_DOUBLE; precision++)
        atomic_fetch_add(&state->rule->operations[precision], state->operations[precision]);
    ud_state_release(state);
}

int ud_state_bits_in(const ud_state *state, size_t bytes)
{
    int bits = 0;
    while (ud_amplitude_bytes(state) << (bits + 1) <= bytes) bits++;
    return bits;
}

/* Adds the plan's roundings to the state's, if they are allowed. */
static bool accept_plan(ud_state *state)
{
    if (isinf(state->allowed)) {
        ud_rounding_add_plan(&state->progress.rounding, &state->plan);
        return true;
    }
    ud_rounding trial = state->progress.rounding;
    ud_rounding_add_plan(&trial, &state->plan);
    double error = ud_rounding_error(&trial);
    if (error > state->allowed)
        state->refused = error;
    else
        state->progress.rounding = trial;
    return !state->refused;
}

undula_status ud_state_plan(ud_state *state, const ud_plan_request *request)
{
    ud_plan *plan = &state->plan;
    uint64_t filled = state->filled;
    UD_TRY(ud_plan_make(plan, request, &filled));
    if (state->precision == UD_DOUBLE || accept_plan(state))
        state->filled = filled;
    else
        plan->pass_count = plan->step_count = plan->coefficient_count = 0;
    state->passes += plan->pass_count;
    state->steps += plan->step_count;
    return UNDULA_OK;
}

ud_toil ud_pass_toil(const ud_state *state, const ud_pass *pass, uint64_t tiles)
{
    double written = (double)(tiles << state->plan.tiling.tile_bits);
    double read = written / (double)ud_bit(ud_bit_count(pass->tile & ~pass->filled));
    return (ud_toil){(written + read) * (double)ud_amplitude_bytes(state),
                     2 * written * ud_pass_cost(&state->plan, pass)};
}

void ud_state_note(const ud_state *state, const char *kernel, double start, double trips,
                   double flops)
{
    if (!state->job->profile) return;
    const ud_toil toil = {trips * (double)ud_state_bytes(state),
                          flops * (double)ud_bit(state->qubits)};
    ud_job_note(state->job, state->precision,
                (ud_stint){kernel, start, toil, .threads = state->threads});
}

void ud_state_write_first_run(const ud_state *state, void *to)
{
    memset(to, 0, ud_amplitude_bytes(state) << state->plan.tiling.run_bits);
    ud_real_put(to, state->precision, 0, 1);
}

static void narrow_in_place(char *reals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double wide;
        memcpy(&wide, reals + i * sizeof wide, sizeof wide);
        float narrow = (float)wide;
        memcpy(reals + i * sizeof narrow, &narrow, sizeof narrow);
    }
}

undula_status ud_state_take(ud_state *state, undula_array *amplitudes)
{
    size_t count = ud_bit(state->qubits);
    if (state->buffer) {
        state->amplitudes = ud_alloc(count, ud_amplitude_bytes(state));
        if (!state->amplitudes) return UNDULA_ENOMEM;
        ud_host_touch(state->amplitudes, count * ud_amplitude_bytes(state));
        UD_TRY(
            ud_buffer_read(state->buffer, 0, state->amplitudes, count * ud_amplitude_bytes(state)));
    }
    ud_precision precision =
        state->job->engine == UD_REFERENCE ? state->job->precision : state->precision;
    if (precision != state->precision) narrow_in_place(state->amplitudes, 2 * count);
    *amplitudes = (undula_array){.data = state->amplitudes,
                                 .dtype = ud_complex_dtype(precision),
                                 .rank = 1,
                                 .shape = {(int64_t)count}};
    state->amplitudes = NULL;
    return UNDULA_OK;
}
