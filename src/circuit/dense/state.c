#include "circuit/dense/state.h"

#include <string.h>

#include "base/memory.h"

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
                        .threads = threads,
                        .precision = job->precision,
                        .plan.tiling.width = UD_MAX(qubits, UD_BLOCK_BITS)};
    state->engine->lay_out(state, tile_bits);
    state->filled = ud_low_bits(state->plan.tiling.run_bits);
}

void ud_state_close(ud_state *state)
{
    ud_plan_free(&state->plan);
    ud_free(state->amplitudes);
    ud_free(state->tiles);
    ud_buffer_destroy(state->buffer);
}

int ud_state_bits_in(const ud_state *state, size_t bytes)
{
    int bits = 0;
    while (ud_amplitude_bytes(state) << (bits + 1) <= bytes) bits++;
    return bits;
}

undula_status ud_state_plan(ud_state *state, const ud_plan_request *request)
{
    UD_TRY(ud_plan_make(&state->plan, request, &state->filled));
    state->passes += state->plan.pass_count;
    state->steps += state->plan.step_count;
    return UNDULA_OK;
}

void ud_state_write_first_run(const ud_state *state, void *to)
{
    memset(to, 0, ud_amplitude_bytes(state) << state->plan.tiling.run_bits);
    ud_real_put(to, state->precision, 0, 1);
}

undula_status ud_state_fetch_from_host(const ud_state *state, const uint64_t *blocks, size_t count,
                                       void *to)
{
    size_t bytes = UD_BLOCK * ud_amplitude_bytes(state);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + i * bytes, (const char *)state->amplitudes + blocks[i] * bytes, bytes);
    return UNDULA_OK;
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
        UD_TRY(
            ud_buffer_read(state->buffer, 0, state->amplitudes, count * ud_amplitude_bytes(state)));
    }
    if (state->precision != state->job->precision) narrow_in_place(state->amplitudes, 2 * count);
    *amplitudes = (undula_array){.data = state->amplitudes,
                                 .dtype = ud_complex_dtype(state->job->precision),
                                 .rank = 1,
                                 .shape = {(int64_t)count}};
    state->amplitudes = NULL;
    return UNDULA_OK;
}
