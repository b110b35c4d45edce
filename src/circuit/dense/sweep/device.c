/* The launching of sweeps on a device, and those that move amplitudes. */
#include "circuit/dense/sweep/device.h"

#include "base/memory.h"
#include "runtime/kernel.h"

extern const char ud_source_sweep_sweeps[];

#define GROUP_SIZE 256
/* Threads that run in step read neighbouring amplitudes, so laps leave these bits to them. */
#define NEIGHBOURS 31
#define LAP_BITS 3
/* Amplitudes or places that are uploaded at once. */
#define STRETCH 65536

undula_status ud_sweep_launch(const ud_state *state, const char *name,
                              const ud_sweep_params *params, ud_buffer *first, ud_buffer *second,
                              ud_buffer *third)
{
    size_t group_size = ud_group_size(state->job->device, GROUP_SIZE);
    const ud_program_spec spec = {ud_source_sweep_sweeps, state->precision, group_size, NULL};
    ud_kernel *kernel;
    UD_TRY(ud_kernel_get(state->job->device, &spec, name, &kernel));
    return ud_kernel_launch(kernel,
                            &(ud_launch){.groups = (params->threads + group_size - 1) / group_size,
                                         .params = params,
                                         .params_bytes = sizeof *params,
                                         .buffers = {first, second, third}});
}

ud_sweep_params ud_sweep_places(uint64_t base, uint64_t bits, uint64_t lap_choice, int count)
{
    uint64_t laps = ud_lowest_bits(lap_choice & ~(uint64_t)NEIGHBOURS, count);
    laps |= ud_lowest_bits(lap_choice & NEIGHBOURS, count - ud_bit_count(laps));
    return (ud_sweep_params){.threads = ud_bit(ud_bit_count(bits ^ laps)),
                             .base = base,
                             .by_thread = bits ^ laps,
                             .by_lap = laps};
}

ud_sweep_params ud_sweep_every_place(uint64_t base, uint64_t bits)
{
    return ud_sweep_places(base, bits, bits & ~(uint64_t)NEIGHBOURS, LAP_BITS);
}

undula_status ud_upload_filled(const ud_state *state, ud_buffer *buffer, uint64_t count,
                               ud_fill_fn fill, const void *context)
{
    size_t bytes = ud_amplitude_bytes(state), most = UD_MIN(count, STRETCH);
    ud_complex *values = ud_alloc(most, 2 * sizeof *values);
    undula_status status = values ? UNDULA_OK : UNDULA_ENOMEM;
    for (uint64_t first = 0; !status && first < count; first += most) {
        void *rounded = values + most;
        fill(context, first, most, values);
        for (size_t i = 0; i < 2 * most; i++)
            ud_real_put(rounded, state->precision, i, ((const double *)values)[i]);
        status = ud_buffer_write(buffer, first * bytes, rounded, most * bytes);
        if (!status) status = ud_state_poll(state);
    }
    ud_free(values);
    return status;
}

/* ---- Moving amplitudes ---- */

static undula_status restart(ud_state *state)
{
    ud_complex run[UD_BLOCK];
    ud_state_write_first_run(state, run);
    return ud_buffer_write(state->buffer, 0, run,
                           ud_amplitude_bytes(state) << state->plan.tiling.run_bits);
}

static undula_status copy(ud_state *to, const ud_state *from, uint64_t bits)
{
    ud_sweep_params params = ud_sweep_every_place(0, bits);
    params.columns = ud_low_bits(to->plan.tiling.width);
    if (to->precision != from->precision)
        params.mode = to->precision == UD_DOUBLE ? UD_COPY_WIDENING : UD_COPY_NARROWING;
    return ud_sweep_launch(to->precision == UD_DOUBLE ? to : from, "copy_amplitudes", &params,
                           from->buffer, to->buffer, NULL);
}

static undula_status trade(ud_state *state, int qubit)
{
    ud_sweep_params params = ud_sweep_every_place(0, state->filled ^ ud_bit(qubit));
    params.partner = ud_bit(qubit);
    return ud_sweep_launch(state, "trade_parts", &params, state->buffer, NULL, NULL);
}

static undula_status load(ud_state *state, ud_fill_fn fill, const void *context)
{
    return ud_upload_filled(state, state->buffer, ud_bit(state->qubits), fill, context);
}

/* Reads the amplitudes at these places into `read`, or without it negates them and those that
 * differ in `spectators`. */
static undula_status visit(const ud_state *state, const uint64_t *listed, size_t count,
                           uint64_t spectators, void *read)
{
    ud_sweep_params params = ud_sweep_every_place(0, spectators);
    params.threads *= count;
    params.mode = read ? UD_PLAIN_MODE : UD_OTHER_MODE;
    size_t bytes = read ? count * ud_amplitude_bytes(state) : 0;
    ud_buffer *list, *output = NULL;
    UD_TRY(ud_buffer_upload(state->job->device, listed, count * sizeof *listed, &list));
    undula_status status = ud_buffer_create(state->job->device, bytes, &output);
    if (!status)
        status = ud_sweep_launch(state, "visit_listed", &params, state->buffer, list, output);
    if (!status) status = ud_buffer_read(output, 0, read, bytes);
    ud_buffer_destroy(list);
    ud_buffer_destroy(output);
    return status;
}

static undula_status gather(const ud_state *state, const uint64_t *indices, size_t count,
                            ud_complex *to)
{
    void *read = ud_alloc(UD_MIN(count, STRETCH), ud_amplitude_bytes(state));
    undula_status status = read ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t first = 0; !status && first < count; first += STRETCH) {
        size_t length = UD_MIN(count - first, STRETCH);
        status = visit(state, indices + first, length, 0, read);
        for (size_t i = 0; !status && i < length; i++)
            to[first + i] =
                indices[first + i] & ~state->filled ? 0 : ud_complex_at(read, state->precision, i);
    }
    ud_free(read);
    return status;
}

static undula_status oracle(ud_state *state, const ud_sweep_site *site, const uint64_t *marks,
                            size_t count)
{
    uint64_t *listed = ud_alloc(UD_MIN(count, STRETCH), sizeof *listed);
    undula_status status = listed ? UNDULA_OK : UNDULA_ENOMEM;
    for (size_t first = 0; !status && first < count; first += STRETCH) {
        size_t length = UD_MIN(count - first, STRETCH);
        for (size_t i = 0; i < length; i++)
            listed[i] =
                site->controls | ud_index_of(marks[first + i], site->targets, site->target_count);
        status = visit(state, listed, length, ud_spectators(state, site), NULL);
    }
    ud_free(listed);
    return status;
}

const ud_sweep_engine ud_device_sweeps = {restart,
                                          copy,
                                          load,
                                          gather,
                                          ud_device_marginal,
                                          ud_device_reduce,
                                          ud_device_multiply,
                                          ud_device_diagonal,
                                          oracle,
                                          ud_device_diffuse,
                                          trade};
