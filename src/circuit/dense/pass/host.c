/* Running plans on the CPU: each thread takes whole tiles through a buffer in its own cache. */
#include "base/memory.h"
#include "base/threads.h"
#include "circuit/dense/pass/hybrid.h"
#include "circuit/dense/pass/loops.h"

UD_VARIANT_TABLE(ud_transfer_loops, ud_circuit_transfer);
UD_VARIANT_TABLE(ud_step_loops, ud_circuit_steps);
UD_VARIANT_TABLE(ud_step_loops, ud_circuit_matrices);

/* Memory is slow to read in shorter runs. */
#define RUN_BYTES 256
/* A smaller tile is not worth a thread. */
#define LEAST_SHARED_TILE_BYTES 65536
/* A tile takes half the second cache, or all of a small one, whose third is close behind. */
#define SMALL_CACHE (512 << 10)
/* The third cache is often reported for the whole package, of which a core reaches a part. */
#define MOST_CACHED_BYTES (32 << 20)
#define SEARCH_FROM_QUBITS 21
#define STEPS_BETWEEN_REPORTS 256
#define BLOCKS_PER_TASK 256

static const ud_transfer_loops *transfer_loops(const ud_state *state)
{
    return ud_circuit_transfer[state->job->isa][state->precision];
}

static int best_tile_bits(const ud_state *state)
{
    int shared = state->plan.tiling.width;
    for (int tiles = 1; tiles < state->threads; tiles *= 2) shared--;
    shared = UD_MAX(shared, ud_state_bits_in(state, LEAST_SHARED_TILE_BYTES));
    size_t cache = ud_cache_bytes(2);
    int cached = ud_state_bits_in(state, UD_MAX(cache / 2, UD_MIN(cache, SMALL_CACHE)));
    return UD_MIN(shared, cached + state->job->setup.tile_shift);
}

static void lay_out(ud_state *state, int tile_bits)
{
    ud_tiling *tiling = &state->plan.tiling;
    int lane_bits = transfer_loops(state)->lane_bits;
    int least = lane_bits + UD_MAX(lane_bits + 2, UD_OPERATOR_MAX_TARGETS);
    tiling->width = UD_MAX(tiling->width, least);
    tiling->lane_bits = lane_bits;
    if (!tile_bits) tile_bits = best_tile_bits(state);
    tile_bits = UD_MAX(UD_MIN(tile_bits, ud_hybrid_tile_bits(state)), least);
    tiling->tile_bits = UD_MIN(UD_MIN(tile_bits, tiling->width), lane_bits + UD_MAX_VECTOR_BITS);
    tiling->run_bits =
        UD_MIN(ud_state_bits_in(state, RUN_BYTES), tiling->tile_bits - UD_OPERATOR_MAX_TARGETS);
    tiling->search = tiling->width >= SEARCH_FROM_QUBITS;
}

static size_t tile_bytes(const ud_state *state)
{
    return ud_amplitude_bytes(state) << state->plan.tiling.tile_bits;
}

static undula_status open_state(ud_state *state)
{
    size_t tiles = ud_state_bytes(state) / tile_bytes(state);
    state->threads = (int)UD_MIN((size_t)state->threads, tiles);
    state->amplitudes = ud_alloc(ud_state_bytes(state), 1);
    state->tiles = ud_alloc((size_t)state->threads, tile_bytes(state));
    if (!state->amplitudes || !state->tiles) return UNDULA_ENOMEM;
    ud_state_write_first_run(state, state->amplitudes);
    return UNDULA_OK;
}

typedef struct pass_run {
    const ud_state *state;
    const ud_pass *pass;
    uint64_t first;
    ud_span span;
    bool streams;
} pass_run;

static void run_steps(const ud_state *state, const ud_tile_task *task, size_t first, size_t end)
{
    ud_isa isa = state->job->isa;
    uint64_t mode = ud_subnormals_flush(); /* which long damping leaves everywhere */
    for (size_t i = first; i < end; i++) {
        const ud_step *step = &state->plan.steps[task->pass->first_step + i];
        if (step->kind == UD_STEP_EXCHANGE)
            transfer_loops(state)->exchange(task, step);
        else if (step->kind < UD_STEP_MATRIX)
            ud_circuit_steps[isa][state->precision]->apply(task, step);
        else
            ud_circuit_matrices[isa][state->precision]->apply(task, step);
    }
    ud_subnormals_restore(mode);
}

static void run_tile(void *context, size_t index, int worker)
{
    const pass_run *run = context;
    uint64_t number = run->first + index;
    const ud_state *state = run->state;
    const ud_tile_task task = {&state->plan,
                               run->pass,
                               number,
                               state->amplitudes,
                               (char *)state->tiles + (size_t)worker * tile_bytes(state),
                               run->streams};
    double done = ud_span_at(run->span, (double)number / (double)ud_pass_tiles(run->pass));
    if (ud_progress(&state->job->monitor, done)) return;
    transfer_loops(state)->load(&task);
    size_t count = run->pass->step_count;
    for (size_t first = 0; first < count; first += STEPS_BETWEEN_REPORTS) {
        if (first && ud_progress(&state->job->monitor, done)) return;
        run_steps(state, &task, first, UD_MIN(first + STEPS_BETWEEN_REPORTS, count));
    }
    transfer_loops(state)->store(&task);
}

undula_status ud_host_run_pass(const ud_state *state, size_t pass, uint64_t first, ud_span span)
{
    bool streams = ud_state_bytes(state) > UD_MIN(ud_cache_bytes(3), MOST_CACHED_BYTES);
    pass_run run = {state, &state->plan.passes[pass], first, span, streams};
    size_t tiles = ud_pass_tiles(run.pass) - first;
    int threads = (int)UD_MIN((size_t)state->threads, tiles);
    double start = ud_job_clock(state->job);
    ud_parallel_for(threads, tiles, run_tile, &run);
    if (state->job->profile)
        ud_job_note(
            state->job, state->precision,
            (ud_stint){"pass", start, ud_pass_toil(state, run.pass, tiles), .threads = threads});
    return ud_progress(&state->job->monitor, span.to);
}

static undula_status apply(ud_state *state, const ud_plan_request *request, ud_span span)
{
    UD_TRY(ud_state_plan(state, request));
    if (ud_hybrid_suits(state)) return ud_hybrid_run(state, span);
    size_t count = state->plan.pass_count;
    for (size_t i = 0; i < count; i++)
        UD_TRY(ud_host_run_pass(state, i, 0, ud_span_part(span, i, i + 1, count)));
    return UNDULA_OK;
}

typedef struct weighing {
    const ud_state *state;
    double *weights;
} weighing;

static void weigh_blocks(void *context, size_t task, int worker)
{
    (void)worker;
    const weighing *w = context;
    const char *amplitudes = w->state->amplitudes;
    size_t end = UD_MIN((task + 1) * BLOCKS_PER_TASK, ud_state_blocks(w->state));
    for (size_t block = task * BLOCKS_PER_TASK; block < end; block++)
        w->weights[block] = transfer_loops(w->state)->weigh(
            amplitudes + block * UD_BLOCK * ud_amplitude_bytes(w->state), UD_BLOCK);
}

static undula_status weigh(const ud_state *state, double *weights)
{
    size_t tasks = (ud_state_blocks(state) + BLOCKS_PER_TASK - 1) / BLOCKS_PER_TASK;
    double start = ud_job_clock(state->job);
    ud_parallel_for((int)UD_MIN((size_t)state->threads, tasks), tasks, weigh_blocks,
                    &(weighing){state, weights});
    ud_state_note(state, "weighing blocks", start, 1, 4);
    return UNDULA_OK;
}

const ud_state_engine ud_cpu_state = {lay_out, open_state, apply, .weigh = weigh};
