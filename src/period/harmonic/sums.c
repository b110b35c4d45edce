/* Planning trigonometric sums for the CPU, and sharing their blocks among threads. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "period/harmonic/sums_loops.h"

UD_VARIANT_TABLE(ud_sums_loops, ud_sums_cpu);

#define SHORTEST_LINE 64
#define TERM_PAIRS_AT_ONCE ((size_t)1 << 24)
#define MOST_CELLS ((size_t)1 << 21)
/* Like terms round alike, so a crowded cell drifts by about this share of epsilon for each. */
#define DRIFT_PER_POINT 0.01

/* Rough costs in nanoseconds. Only their ratios matter. */
#define COST_PER_POINT_AND_HARMONIC 12.0
#define COST_PER_POINT_AND_TERM 5.0
#define COST_PER_TWIST 0.8
#define COST_PER_SUM 1.0
#define COST_PER_TRANSFORM 100.0
#define COST_PER_THREAD 40e3 /* the least work that is worth one */

/* Rough counts for a profile: of a point, a cell, and a trial over the square of the terms. */
#define FLOPS_TO_SPREAD 300.0
#define FLOPS_TO_TWIST 10.0
#define FLOPS_TO_FIT 5.0

typedef struct sums_run {
    ud_job *job;
    const ud_sums_request *request;
    const ud_sums_plan *plan;
    const ud_sums_loops *loops;
    ud_host_fft *fft;
    char *memory; /* each worker's share, then the cells of the blocks in hand */
    size_t threads;
    size_t first_shared; /* the blocks from here on are too few for a thread to have one each */
    size_t row_parts;    /* into which each of those is cut */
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

size_t ud_sums_run_end(const ud_sums_request *request, size_t first)
{
    size_t end = first + 1;
    while (end < request->term_count &&
           ud_sums_terms_alike(&request->terms[first], &request->terms[end]))
        end++;
    return end;
}

/* A transform runs at about half its speed once it has left the first cache. */
static double transform_cost(size_t length, size_t real_bytes)
{
    double spilled = (double)(2 * real_bytes * length) / (double)ud_cache_bytes(1);
    double per_stage = spilled <= 1 ? 0.25 : spilled <= 2 ? 0.4 : 0.55;
    return COST_PER_TRANSFORM + per_stage * (double)length * log2((double)length);
}

ud_sums_plan ud_sums_lay_out(const ud_sums_request *request, size_t length, size_t rows)
{
    size_t trials = request->grid->count, real_bytes = ud_real_bytes(request->window.precision);
    size_t usable = (size_t)(request->window.band * (double)length) / UD_SUMS_ROW_MULTIPLE *
                    UD_SUMS_ROW_MULTIPLE;
    ud_sums_plan plan = {.length = length, .rows = rows};
    plan.blocks = (trials + usable * rows - 1) / (usable * rows);
    plan.row_trials = ud_round_up((trials - 1) / (plan.blocks * rows) + 1, UD_SUMS_ROW_MULTIPLE);
    plan.blocks = (trials - 1) / (plan.row_trials * rows) + 1;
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
    plan.nanoseconds = (double)plan.blocks * (spreading + per_row * (double)rows);
    plan.cell_bytes = real_bytes * request->term_count * (plan.compensated ? 4 : 2) * plan.reach;
    plan.worker_bytes = real_bytes * ((2 * request->term_count + 1) * plan.row_trials + 4 * length +
                                      (rows > 1 ? 2 * length : 0));
    return plan;
}

ud_sums_plan ud_sums_plan_for(const ud_sums_request *request)
{
    double enough = 4.0 * (double)request->grid->count + SHORTEST_LINE;
    ud_sums_plan best = ud_sums_lay_out(request, SHORTEST_LINE, 1);
    for (size_t cells = SHORTEST_LINE; cells <= MOST_CELLS && (double)cells < enough; cells *= 2) {
        for (size_t rows = 1; rows <= UD_SUMS_MOST_ROWS && cells / rows >= SHORTEST_LINE;
             rows *= 2) {
            ud_sums_plan plan = ud_sums_lay_out(request, cells / rows, rows);
            if (plan.nanoseconds < best.nanoseconds) best = plan;
        }
    }
    return best;
}

static size_t threads_for(const ud_job *job, const ud_sums_plan *plan)
{
    size_t worth = (size_t)fmin(plan->nanoseconds / COST_PER_THREAD, job->threads);
    return UD_MIN(UD_MAX(worth, 1), UD_MAX(plan->blocks * plan->rows, 2));
}

double ud_sums_bytes(const ud_job *job, const ud_sums_plan *plan)
{
    size_t threads = threads_for(job, plan);
    return (double)plan->worker_bytes * (double)threads +
           (double)plan->cell_bytes * (double)UD_MIN(threads, plan->blocks);
}

static ud_sums_work work_of(const sums_run *run, int worker, size_t cell_place)
{
    const ud_sums_plan *plan = run->plan;
    size_t real_bytes = ud_real_bytes(run->request->window.precision);
    char *line = run->memory + (size_t)worker * plan->worker_bytes;
    char *spectrum = line + 2 * real_bytes * plan->length;
    char *correction = spectrum + 2 * real_bytes * plan->length;
    char *sums = correction + real_bytes * plan->row_trials;
    char *twist = sums + 2 * real_bytes * plan->row_trials * run->request->term_count;
    char *cells = run->memory + run->threads * plan->worker_bytes + cell_place * plan->cell_bytes;
    return (ud_sums_work){run->request, plan, cells, twist, line, spectrum, correction, sums};
}

/* For a profile. It is all in the cache, so the bytes are those of the points or of the results. */
static void note(const sums_run *run, const char *kernel, double start, ud_toil toil)
{
    ud_job_note(run->job, run->request->window.precision,
                (ud_stint){kernel, start, toil, 1, (int)run->threads});
}

static void spread(const sums_run *run, const ud_sums_work *work, size_t block, size_t first_term)
{
    const ud_grid *grid = run->request->grid;
    size_t trials = run->plan->rows * run->plan->row_trials, middle = block * trials + trials / 2;
    double done = (double)run->rows_done / (double)(run->plan->blocks * run->plan->rows);
    if (ud_progress(&run->job->monitor, done)) return;
    double start = ud_job_clock(run->job), points = (double)run->request->terms[first_term].count;
    run->loops->spread(work, first_term, grid->first + (double)middle * grid->step);
    note(run, "spreading points", start,
         (ud_toil){2 * sizeof(double) * points, FLOPS_TO_SPREAD * points});
}

/* With many harmonics a whole row takes seconds, which is too long not to be cancelled. */
static void fit_row(const sums_run *run, const ud_sums_work *work, size_t first, size_t count)
{
    const size_t terms = run->request->term_count, stride = run->plan->rows;
    const size_t most = ud_round_up(TERM_PAIRS_AT_ONCE / (terms * terms) + 1, UD_SUMS_ROW_MULTIPLE);
    const size_t real_bytes = ud_real_bytes(run->request->window.precision);
    for (size_t done = 0; done < count; done += most) {
        if (done && ud_progress_again(&run->job->monitor)) return;
        run->consume(run->context, &(ud_sums_row){.first = first + done * stride,
                                                  .stride = stride,
                                                  .count = UD_MIN(most, count - done),
                                                  .sums = (char *)work->sums + done * real_bytes,
                                                  .pitch = run->plan->row_trials});
    }
}

static void run_rows(sums_run *run, const ud_sums_work *work, size_t block, size_t row, size_t end)
{
    const ud_sums_plan *plan = run->plan;
    size_t first = block * plan->rows * plan->row_trials, trials = run->request->grid->count;
    for (; row < end && first + row < trials; row++) {
        double done = (double)run->rows_done++ / (double)(plan->blocks * plan->rows);
        if (ud_progress(&run->job->monitor, done)) return;
        double start = ud_job_clock(run->job), terms = (double)run->request->term_count;
        run->loops->transform(work, run->fft, row);
        if (run->job->profile)
            note(run, "FFT", start,
                 (ud_toil){0, terms * (double)plan->length *
                                  (5 * log2((double)plan->length) + FLOPS_TO_TWIST)});
        start = ud_job_clock(run->job);
        size_t left = (trials - 1 - first - row) / plan->rows + 1;
        fit_row(run, work, first + row, UD_MIN(left, plan->row_trials));
        double count = (double)UD_MIN(left, plan->row_trials);
        note(run, "fits", start,
             (ud_toil){sizeof(double) * count, FLOPS_TO_FIT * terms * terms * count});
    }
}

static void run_own_block(void *context, size_t block, int worker)
{
    sums_run *run = context;
    ud_sums_work work = work_of(run, worker, (size_t)worker);
    for (size_t t = 0; t < run->request->term_count; t = ud_sums_run_end(run->request, t))
        spread(run, &work, block, t);
    run_rows(run, &work, block, 0, run->plan->rows);
}

static void spread_shared_term(void *context, size_t task, int worker)
{
    sums_run *run = context;
    size_t place = task / run->request->term_count, t = task % run->request->term_count;
    if (t > 0 && ud_sums_terms_alike(&run->request->terms[t - 1], &run->request->terms[t])) return;
    ud_sums_work work = work_of(run, worker, place);
    spread(run, &work, run->first_shared + place, t);
}

/* A thread has neighbouring rows, since their trials are neighbours too. */
static void run_shared_rows(void *context, size_t task, int worker)
{
    sums_run *run = context;
    size_t place = task / run->row_parts, part = task % run->row_parts;
    ud_sums_work work = work_of(run, worker, place);
    run_rows(run, &work, run->first_shared + place,
             ud_share_begin(run->plan->rows, part, run->row_parts),
             ud_share_begin(run->plan->rows, part + 1, run->row_parts));
}

static void run_blocks(sums_run *run)
{
    size_t shared = run->plan->blocks % run->threads;
    int threads = (int)run->threads;
    run->first_shared = run->plan->blocks - shared;
    if (run->first_shared) ud_parallel_for(threads, run->first_shared, run_own_block, run);
    if (!shared) return;
    run->row_parts = UD_MIN((run->threads - 1) / shared + 1, run->plan->rows);
    ud_parallel_for(threads, shared * run->request->term_count, spread_shared_term, run);
    ud_parallel_for(threads, shared * run->row_parts, run_shared_rows, run);
}

undula_status ud_sums_run(ud_job *job, const ud_sums_request *request, const ud_sums_plan *plan,
                          ud_sums_consumer consume, const void *context)
{
    ud_precision precision = request->window.precision;
    sums_run run = {.job = job,
                    .request = request,
                    .plan = plan,
                    .loops = ud_sums_cpu[job->isa][precision],
                    .threads = threads_for(job, plan),
                    .consume = consume,
                    .context = context};
    ud_fft_shape shape = {.precision = precision, .rank = 1, .size = {plan->length}, .batch = 1};
    UD_TRY(job->setup.other_fft ? ud_host_fft_measure(&shape, UD_FFT_BACKWARD, false,
                                                      job->setup.is_rehearsed, &run.fft)
                                : ud_host_fft_create(&shape, UD_FFT_BACKWARD, false, &run.fft));
    run.memory = ud_alloc((size_t)ud_sums_bytes(job, plan), 1);
    if (run.memory) run_blocks(&run);
    undula_status status = run.memory ? ud_progress(&job->monitor, 1) : UNDULA_ENOMEM;
    ud_free(run.memory);
    ud_host_fft_destroy(run.fft);
    ud_job_explain(job, "non-uniform FFT to %.0e: %zu block(s), each %zu x %zu transforms of %zu",
                   request->window.accuracy, plan->blocks, request->term_count, plan->rows,
                   plan->length);
    return status;
}
