/* A state that is kept on a device. */
#include "base/memory.h"
#include "circuit/dense/pass/submission.h"

/* One transaction of a GPU's memory. */
#define RUN_BYTES 128
#define SEARCH_FROM_QUBITS 26

static size_t group_size(const ud_state *state)
{
    return ud_job_group_size(state->job, UD_PASS_GROUP_SIZE);
}

static void lay_out(ud_state *state, int tile_bits)
{
    ud_tiling *tiling = &state->plan.tiling;
    const ud_job *job = state->job;
    if (!tile_bits) tile_bits = ud_device_tile_bits(state, job->device) + job->setup.tile_shift;
    tile_bits = UD_MIN(tile_bits, ud_device_most_tile_bits(state, job->device));
    tiling->run_bits = ud_state_bits_in(state, RUN_BYTES);
    tile_bits = UD_MAX(tile_bits, tiling->run_bits + UD_OPERATOR_MAX_TARGETS);
    tiling->tile_bits = UD_MIN(tile_bits, tiling->width);
    tiling->search = tiling->width >= SEARCH_FROM_QUBITS;
}

static undula_status open_state(ud_state *state)
{
    if (group_size(state) < UD_BLOCK_THREADS)
        return ud_fail(UNDULA_EUNSUPPORTED,
                       "circuits need work-groups of %d threads, and %s has %zu", UD_BLOCK_THREADS,
                       ud_device_traits_of(state->job->device)->name, group_size(state));
    double run[RUN_BYTES / sizeof(double)];
    ud_state_write_first_run(state, run);
    UD_TRY(ud_buffer_create(state->job->device, ud_state_bytes(state), &state->buffer));
    return ud_buffer_write(state->buffer, 0, run, sizeof run);
}

static undula_status apply(ud_state *state, const ud_plan_request *request, ud_span span)
{
    const ud_plan *plan = &state->plan;
    ud_submission queue = {state, .device = state->job->device};
    undula_status status = ud_state_plan(state, request);
    if (status || !plan->pass_count) return status;
    for (size_t i = 0; !status && i < plan->pass_count; i++)
        status = ud_submit_pass(&queue, i, state->buffer, ud_pass_tiles(&plan->passes[i]),
                                ud_span_part(span, i, i + 1, plan->pass_count));
    if (!status) status = ud_device_finish(state->job->device);
    if (!status) status = ud_progress(&state->job->monitor, span.to);
    ud_submission_close(&queue);
    return status;
}

/* Runs a kernel that has `threads` per block, from the state and `input` into a new buffer, and
 * reads that back. */
static undula_status read_blocks(const ud_state *state, const char *kernel, size_t blocks,
                                 size_t threads, ud_buffer *input, void *to, size_t bytes)
{
    ud_buffer *output;
    UD_TRY(ud_buffer_create(state->job->device, bytes, &output));
    const ud_block_params params = {blocks};
    const ud_launch request = {
        .groups = (blocks * threads + group_size(state) - 1) / group_size(state),
        .local_bytes = input ? 0 : group_size(state) * ud_amplitude_bytes(state),
        .params = &params,
        .params_bytes = sizeof params,
        .buffers = {state->buffer, input ? input : output, input ? output : NULL},
        .toil.bytes = (double)(blocks * UD_BLOCK * ud_amplitude_bytes(state) + bytes)};
    undula_status status =
        ud_state_launch(state, state->job->device, group_size(state), kernel, &request);
    if (!status) status = ud_buffer_read(output, 0, to, bytes);
    ud_buffer_destroy(output);
    return status;
}

static undula_status weigh(const ud_state *state, double *weights)
{
    size_t blocks = ud_state_blocks(state), bytes = blocks * ud_amplitude_bytes(state);
    void *parts = ud_alloc(bytes, 1);
    if (!parts) return UNDULA_ENOMEM;
    undula_status status =
        read_blocks(state, "weigh_blocks", blocks, UD_BLOCK_THREADS, NULL, parts, bytes);
    for (size_t i = 0; !status && i < blocks; i++)
        weights[i] = ud_real_get(parts, state->precision, 2 * i) +
                     ud_real_get(parts, state->precision, 2 * i + 1);
    ud_free(parts);
    return status;
}

static undula_status fetch(const ud_state *state, const uint64_t *blocks, size_t count, void *to)
{
    ud_buffer *list;
    UD_TRY(ud_buffer_upload(state->job->device, blocks, count * sizeof *blocks, &list));
    undula_status status = read_blocks(state, "fetch_blocks", count, UD_BLOCK / 2, list, to,
                                       count * UD_BLOCK * ud_amplitude_bytes(state));
    ud_buffer_destroy(list);
    return status;
}

const ud_state_engine ud_device_state = {lay_out, open_state, apply, weigh, .fetch = fetch};
