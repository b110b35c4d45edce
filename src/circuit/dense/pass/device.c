/* Running plans on a device. Steps are data, so one program per precision serves every circuit. */
#include "base/memory.h"
#include "circuit/dense/state.h"
#include "runtime/kernel.h"

extern const char ud_source_pass_state[];

#define GROUP_SIZE 256
/* Larger tiles would mean fewer passes, but too few groups on a compute unit to hide latency. */
#define TILE_BYTES 32768
/* One transaction of a GPU's memory. */
#define RUN_BYTES 128
#define SEARCH_FROM_QUBITS 26
/* Amplitudes times steps between waits for the device: about a tenth of a second. */
#define WORK_BETWEEN_WAITS_GPU 20000000000
#define WORK_BETWEEN_WAITS_CPU 100000000
#define COST_OF_A_STEP 12 /* in multiply-adds; a wide matrix counts as several */
#define LEAST_GROUPS_PER_UNIT 8

static const ud_device_traits *traits_of(const ud_state *state)
{
    return ud_device_traits_of(state->job->device);
}

static size_t group_size(const ud_state *state)
{
    return ud_group_size(state->job->device, GROUP_SIZE);
}

static void lay_out(ud_state *state, int tile_bits)
{
    ud_tiling *tiling = &state->plan.tiling;
    size_t local = traits_of(state)->local_bytes;
    if (!tile_bits) tile_bits = ud_state_bits_in(state, UD_MIN(TILE_BYTES, local / 3 * 2));
    tile_bits = UD_MIN(tile_bits, ud_state_bits_in(state, local));
    tiling->run_bits = ud_state_bits_in(state, RUN_BYTES);
    tile_bits = UD_MAX(tile_bits, tiling->run_bits + UD_OPERATOR_MAX_TARGETS);
    tiling->tile_bits = UD_MIN(tile_bits, tiling->width);
    tiling->search = tiling->width >= SEARCH_FROM_QUBITS;
}

static undula_status launch(const ud_state *state, const char *name, const ud_launch *request)
{
    const ud_program_spec spec = {ud_source_pass_state, state->precision, group_size(state), NULL};
    ud_kernel *kernel;
    UD_TRY(ud_kernel_get(state->job->device, &spec, name, &kernel));
    return ud_kernel_launch(kernel, request);
}

static undula_status open_state(ud_state *state)
{
    if (group_size(state) < UD_BLOCK_THREADS)
        return ud_fail(UNDULA_EUNSUPPORTED,
                       "circuits need work-groups of %d threads, and %s has %zu", UD_BLOCK_THREADS,
                       traits_of(state)->name, group_size(state));
    double run[RUN_BYTES / sizeof(double)];
    ud_state_write_first_run(state, run);
    UD_TRY(ud_buffer_create(state->job->device, ud_state_bytes(state), &state->buffer));
    return ud_buffer_write(state->buffer, 0, run, sizeof run);
}

/* A plan on its way through the device. */
typedef struct submission {
    ud_buffer *steps, *coefficients, *pattern;
    u32 steps_done;
    uint64_t work_queued;
} submission;

/* A buffer cannot be empty. */
static undula_status upload(const ud_state *state, const void *items, size_t bytes, ud_buffer **to)
{
    static const ud_step none = {0};
    return ud_buffer_upload(state->job->device, bytes ? items : &none, bytes ? bytes : sizeof none,
                            to);
}

/* How many times the kernel takes a step: see sparse_round. */
static u32 rounds_of(const ud_state *state, const ud_step *step)
{
    if (step->kind != UD_STEP_SPARSE) return 1;
    uint64_t places = ud_low_bits(state->plan.tiling.tile_bits);
    uint64_t last_group = places >> ud_bit_count((step->controls & places) | step->targets[0]);
    return 2 + (u32)(last_group / (UD_ROWS_PER_THREAD * group_size(state) / step->targets[1]));
}

static size_t rounds_in(const ud_state *state, size_t first_step, size_t step_count)
{
    size_t rounds = 0;
    for (size_t i = 0; i < step_count; i++)
        rounds += rounds_of(state, &state->plan.steps[first_step + i]);
    return rounds;
}

static undula_status upload_steps(const ud_state *state, ud_buffer **to)
{
    const ud_plan *plan = &state->plan;
    size_t count = rounds_in(state, 0, plan->step_count);
    ud_step *rounds = ud_alloc(count, sizeof *rounds), *next = rounds;
    if (!rounds) return UNDULA_ENOMEM;
    for (const ud_step *step = plan->steps; next < rounds + count; step++) {
        for (u32 round = 0; round < rounds_of(state, step); round++, next++) {
            *next = *step;
            next->flips += round;
        }
    }
    undula_status status = upload(state, rounds, count * sizeof *rounds, to);
    ud_free(rounds);
    return status;
}

static undula_status upload_plan(const ud_state *state, submission *queue)
{
    const ud_plan *plan = &state->plan;
    UD_TRY(upload_steps(state, &queue->steps));
    UD_TRY(upload(state, plan->pattern, plan->pattern_count * sizeof(u32), &queue->pattern));
    size_t bytes = (plan->coefficient_count + 1) * ud_amplitude_bytes(state);
    void *rounded = ud_alloc_zeroed(bytes, 1);
    if (!rounded) return UNDULA_ENOMEM;
    for (size_t i = 0; i < plan->coefficient_count; i++) {
        ud_real_put(rounded, state->precision, 2 * i, creal(plan->coefficients[i]));
        ud_real_put(rounded, state->precision, 2 * i + 1, cimag(plan->coefficients[i]));
    }
    undula_status status =
        ud_buffer_upload(state->job->device, rounded, bytes, &queue->coefficients);
    ud_free(rounded);
    return status;
}

static ud_pass_params params_of(const ud_state *state, const ud_pass *pass, u32 first_step)
{
    uint64_t by_thread = ud_deposit_bits(group_size(state) - 1, pass->tile >> 1);
    return (ud_pass_params){.by_thread = by_thread,
                            .by_lap = pass->tile >> 1 & ~by_thread,
                            .outer = pass->outer >> 1,
                            .unfilled = ~pass->filled >> 1,
                            .factor_re = ud_scalar_of(state->precision, creal(pass->factor)),
                            .factor_im = ud_scalar_of(state->precision, cimag(pass->factor)),
                            .first_step = first_step,
                            .step_count = (u32)rounds_in(state, pass->first_step, pass->step_count),
                            .tile_bits = (u32)state->plan.tiling.tile_bits};
}

/* A long pass goes in several launches, so that it can be stopped and no watchdog fires. */
static undula_status launch_pass(const ud_state *state, const ud_pass *pass, submission *queue,
                                 ud_span span)
{
    const ud_device_traits *traits = traits_of(state);
    ud_pass_params params = params_of(state, pass, queue->steps_done);
    queue->steps_done += params.step_count;
    uint64_t most = traits->is_gpu ? WORK_BETWEEN_WAITS_GPU : WORK_BETWEEN_WAITS_CPU;
    uint64_t tiles = ud_pass_tiles(pass), steps = pass->step_count + 1;
    steps = UD_MAX(steps, (uint64_t)(ud_pass_cost(&state->plan, pass) / COST_OF_A_STEP));
    uint64_t tile_work = steps << params.tile_bits;
    uint64_t at_once =
        UD_MAX(most / tile_work, LEAST_GROUPS_PER_UNIT * UD_MAX(traits->compute_units, 1));
    ud_launch request = {
        .local_bytes = ud_amplitude_bytes(state) << params.tile_bits,
        .params = &params,
        .params_bytes = sizeof params,
        .buffers = {state->buffer, queue->steps, queue->coefficients, queue->pattern}};
    for (uint64_t first = 0; first < tiles; first += at_once) {
        if (queue->work_queued >= most) {
            queue->work_queued = 0;
            UD_TRY(ud_device_finish(state->job->device));
            UD_TRY(ud_progress(&state->job->monitor, ud_span_part(span, 0, first, tiles).to));
        }
        params.first_tile = (u32)first;
        request.groups = UD_MIN(at_once, tiles - first);
        UD_TRY(launch(state, "run_pass", &request));
        queue->work_queued += request.groups * tile_work;
    }
    return UNDULA_OK;
}

static undula_status apply(ud_state *state, const ud_plan_request *request, ud_span span)
{
    const ud_plan *plan = &state->plan;
    submission queue = {0};
    undula_status status = ud_state_plan(state, request);
    if (status || !plan->pass_count) return status;
    status = upload_plan(state, &queue);
    for (size_t i = 0; !status && i < plan->pass_count; i++)
        status = launch_pass(state, &plan->passes[i], &queue,
                             ud_span_part(span, i, i + 1, plan->pass_count));
    if (!status) status = ud_device_finish(state->job->device);
    if (!status) status = ud_progress(&state->job->monitor, span.to);
    ud_buffer_destroy(queue.steps);
    ud_buffer_destroy(queue.coefficients);
    ud_buffer_destroy(queue.pattern);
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
        .buffers = {state->buffer, input ? input : output, input ? output : NULL}};
    undula_status status = launch(state, kernel, &request);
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

const ud_state_engine ud_device_state = {lay_out, open_state, apply, weigh, fetch};
