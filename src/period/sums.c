/* Planning trigonometric sums for the CPU, and sharing their blocks among threads. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "period/sums_loops.h"

UD_VARIANT_TABLE(ud_sums_loops, ud_sums_cpu);

#define SHORTEST_LINE 64
#define MOST_CELLS ((size_t)1 << 21)
#define ROW_MULTIPLE 32
/* Like terms round alike, so a crowded cell drifts by about this share of epsilon for each. */
#define DRIFT_PER_POINT 0.01

/* Rough costs in nanoseconds. Only their ratios matter. */
#define COST_PER_POINT_AND_HARMONIC 12.0
#define COST_PER_POINT_AND_TERM 5.0
#define COST_PER_TWIST 0.8
#define COST_PER_SUM 1.0
#define COST_PER_TRANSFORM 100.0
#define COST_OF_THREADS 30e3

typedef struct sums_run {
    ud_job *job;
    const ud_sums_request *request;
    const ud_sums_plan *plan;
    const ud_sums_loops *loops;
    ud_host_fft *fft;
    char *memory; /* the twist, then each worker's share */
    size_t twist_bytes;
    ud_sums_consumer consume;
    const void *context;
    atomic_size_t rows_done;
} sums_run;

size_t ud_sums_reach(const ud_sums_request *request, size_t cells, int harmonic)
{
    double share = fmin(harmonic * request->grid->step * request->baseline, 1);
    return ud_round_up((size_t)(share * (double)cells) + 2, UD_RING_MARGIN) +
           2 * (size_t)UD_RING_MARGIN;
}

/* A transform runs at about half its speed once it has left the first cache. */
static double transform_cost(size_t length, size_t real_bytes)
{
    double spilled = (double)(2 * real_bytes * length) / (double)ud_cache_bytes(1);
    double per_stage = spilled <= 1 ? 0.25 : spilled <= 2 ? 0.4 : 0.55;
    return COST_PER_TRANSFORM + per_stage * (double)length * log2((double)length);
}

ud_sums_plan ud_sums_lay_out(const ud_sums_request *request, size_t length, size_t rows,
                             int threads)
{
    size_t trials = request->grid->count, real_bytes = ud_real_bytes(request->window.precision);
    size_t usable = (size_t)(request->window.band * (double)length) / ROW_MULTIPLE * ROW_MULTIPLE;
    ud_sums_plan plan = {.length = length, .rows = rows};
    plan.blocks = (trials + usable * rows - 1) / (usable * rows);
    plan.row_trials = ud_round_up((trials - 1) / (plan.blocks * rows) + 1, ROW_MULTIPLE);
    plan.blocks = (trials - 1) / (plan.row_trials * rows) + 1;
    plan.threads = (int)UD_MIN((size_t)threads, plan.blocks);
    double epsilon = request->window.precision == UD_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
    plan.compensated =
        DRIFT_PER_POINT * epsilon * (double)request->points > request->window.accuracy;

    double spreading = 0, per_row = 0, per_transform = transform_cost(length, real_bytes);
    for (size_t t = 0; t < request->term_count; t++) {
        const ud_sums_term *term = &request->terms[t];
        size_t reach = ud_sums_reach(request, length * rows, term->harmonic);
        plan.reach = UD_MAX(plan.reach, reach);
        bool shared = t > 0 && ud_sums_terms_alike(term - 1, term);
        spreading += (double)term->count *
                     (COST_PER_POINT_AND_TERM + (shared ? 0 : COST_PER_POINT_AND_HARMONIC));
        per_row +=
            per_transform + COST_PER_TWIST * (double)reach + COST_PER_SUM * (double)plan.row_trials;
    }
    size_t turns = (plan.blocks - 1) / (size_t)plan.threads + 1;
    plan.nanoseconds = (double)turns * (spreading + per_row * (double)rows) +
                       (plan.threads > 1 ? COST_OF_THREADS : 0);
    size_t per_term = (plan.compensated ? 2 : 1) * plan.reach + plan.row_trials;
    plan.worker_bytes =
        real_bytes * (2 * request->term_count * per_term + 4 * length + plan.row_trials);
    return plan;
}

ud_sums_plan ud_sums_plan_for(const ud_sums_request *request, int threads)
{
    /* Every twist of the cells adds a rounding error. */
    size_t most_rows = request->window.precision == UD_DOUBLE ? 128 : 8;
    double enough = 4.0 * (double)request->grid->count + SHORTEST_LINE;
    ud_sums_plan best = ud_sums_lay_out(request, SHORTEST_LINE, 1, 1);
    for (size_t cells = SHORTEST_LINE; cells <= MOST_CELLS && (double)cells < enough; cells *= 2) {
        for (size_t rows = 1; rows <= most_rows && cells / rows >= SHORTEST_LINE; rows *= 2) {
            ud_sums_plan plan = ud_sums_lay_out(request, cells / rows, rows, threads);
            if (plan.nanoseconds < best.nanoseconds) best = plan;
        }
    }
    return best;
}

double ud_sums_bytes(const ud_sums_plan *plan)
{
    return (double)plan->worker_bytes * plan->threads + 2.0 * sizeof(double) * (double)plan->reach;
}

static ud_sums_work work_of(const sums_run *run, int worker)
{
    const ud_sums_plan *plan = run->plan;
    size_t real_bytes = ud_real_bytes(run->request->window.precision);
    char *line = run->memory + run->twist_bytes + (size_t)worker * plan->worker_bytes;
    char *spectrum = line + 2 * real_bytes * plan->length;
    char *correction = spectrum + 2 * real_bytes * plan->length;
    char *sums = correction + real_bytes * plan->row_trials;
    char *cells = sums + 2 * real_bytes * plan->row_trials * run->request->term_count;
    return (ud_sums_work){run->request, plan, run->memory, cells, line, spectrum, correction, sums};
}

static void run_block(void *context, size_t block, int worker)
{
    sums_run *run = context;
    const ud_sums_plan *plan = run->plan;
    const ud_grid *grid = run->request->grid;
    if (run->job->monitor.cancelled) return;

    ud_sums_work work = work_of(run, worker);
    size_t trials = plan->rows * plan->row_trials, first = block * trials;
    size_t middle = first + trials / 2;
    run->loops->spread(&work, grid->first + (double)middle * grid->step);
    for (size_t row = 0; row < plan->rows && first + row < grid->count; row++) {
        run->loops->transform(&work, run->fft, row);
        size_t left = (grid->count - 1 - first - row) / plan->rows + 1;
        run->consume(run->context, &(ud_sums_row){.first = first + row,
                                                  .stride = plan->rows,
                                                  .count = UD_MIN(left, plan->row_trials),
                                                  .sums = work.sums,
                                                  .pitch = plan->row_trials});
        double done = (double)++run->rows_done / (double)(plan->blocks * plan->rows);
        if (ud_progress(&run->job->monitor, done)) return;
    }
}

undula_status ud_sums_run(ud_job *job, const ud_sums_request *request, const ud_sums_plan *plan,
                          ud_sums_consumer consume, const void *context)
{
    ud_precision precision = request->window.precision;
    sums_run run = {.job = job,
                    .request = request,
                    .plan = plan,
                    .loops = ud_sums_cpu[job->isa][precision],
                    .twist_bytes = plan->rows > 1 ? 2 * ud_real_bytes(precision) * plan->reach : 0,
                    .consume = consume,
                    .context = context};
    ud_fft_shape shape = {.precision = precision, .rank = 1, .size = {plan->length}, .batch = 1};
    UD_TRY(ud_host_fft_create(&shape, UD_FFT_BACKWARD, false, &run.fft));
    run.memory = ud_alloc(run.twist_bytes + plan->worker_bytes * (size_t)plan->threads, 1);
    if (run.memory) {
        if (run.twist_bytes) run.loops->make_twist(plan, run.memory);
        ud_parallel_for(plan->threads, plan->blocks, run_block, &run);
    }
    undula_status status = run.memory ? ud_progress(&job->monitor, 1) : UNDULA_ENOMEM;
    ud_free(run.memory);
    ud_host_fft_destroy(run.fft);
    ud_job_explain(job, "non-uniform FFT to %.0e: %zu block(s), each %zu x %zu transforms of %zu",
                   request->window.accuracy, plan->blocks, request->term_count, plan->rows,
                   plan->length);
    return status;
}
