#include "period/sweep.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "period/sweep_load.h"
#include "period/workload.h"

/* The work in one launch: a fraction of a second on each kind of device. */
#define LAUNCH_WORK_GPU 4e9
#define LAUNCH_WORK_CPU 2e7
#define LAUNCH_WORK_HOT 1e4 /* so that a brief test reaches the governor */
#define MOST_OUTPUT_BYTES ((size_t)16 << 20)
#define MOST_WORKSPACE_BYTES ((size_t)512 << 20)
#define MOST_PIECES 16384
#define MOST_PIECE_TRIALS ((size_t)1 << 16) /* so that threads share the taking */
#define SPARE_GROUPS 4096 /* that may find nothing to do, beyond as many as find something */
#define TRIALS_PER_THREAD 16384

typedef struct launch_plan {
    ud_sweep_piece *pieces;
    const ud_span **spans; /* of each piece */
    ud_fixed_rate *rates;
    size_t piece_capacity, span_capacity, rate_capacity;
    size_t count, rate_count, trials;
    size_t widest, busy_groups;
    double work, flops;
} launch_plan;

typedef struct room {
    ud_buffer *buffer;
    size_t bytes;
} room;

typedef struct sweeper {
    ud_job *job;
    const ud_sweep *sweep;
    double launched_at;
    double most_work;
    size_t least_groups, most_trials, most_groups;

    ud_sweep_load load;
    /* The host takes one launch's outputs while the device works on the next. */
    launch_plan next, running, finished;
    room pieces, rates, outputs, workspace;
    char *staged;
    size_t staged_capacity;
    double trials_done, trials_in_all;
} sweeper;

static undula_status make_room(const sweeper *s, room *r, size_t bytes)
{
    if (r->buffer && bytes <= r->bytes) return UNDULA_OK;
    ud_buffer_destroy(r->buffer);
    *r = (room){NULL, ud_round_up(bytes + 1, 256)};
    return ud_buffer_create(s->job->device, r->bytes, &r->buffer);
}

static undula_status start_launch(sweeper *s, const launch_plan *plan)
{
    const ud_sweep *sweep = s->sweep;
    size_t piece_bytes = plan->count * sizeof *plan->pieces;
    size_t rate_bytes = plan->rate_count * sizeof *plan->rates;
    UD_TRY(make_room(s, &s->pieces, piece_bytes));
    UD_TRY(make_room(s, &s->rates, rate_bytes));
    UD_TRY(make_room(s, &s->outputs, plan->trials * sweep->output_bytes));
    if (sweep->workspace_bytes)
        UD_TRY(make_room(s, &s->workspace, plan->count * plan->widest * sweep->workspace_bytes));
    UD_TRY(ud_buffer_write(s->pieces.buffer, 0, plan->pieces, piece_bytes));
    if (rate_bytes) UD_TRY(ud_buffer_write(s->rates.buffer, 0, plan->rates, rate_bytes));

    ud_launch launch = {.groups = plan->widest,
                        .groups_y = plan->count,
                        .local_bytes = sweep->local_bytes,
                        .params = sweep->params,
                        .params_bytes = sweep->params_bytes,
                        .buffers = {s->pieces.buffer, s->rates.buffer, s->load.times,
                                    s->load.records, s->outputs.buffer, s->load.tables}};
    launch.buffers[sweep->has_tables ? 6 : 5] = s->workspace.buffer;
    launch.toil = (ud_toil){(double)(plan->trials * sweep->output_bytes + piece_bytes + rate_bytes),
                            plan->flops};
    ud_program_spec program = sweep->program;
    if (sweep->governed_group)
        program.group_size =
            UD_MIN(ud_job_group_size(s->job, sweep->governed_group), program.group_size);
    ud_kernel *kernel;
    UD_TRY(ud_kernel_get(s->job->device, &program, sweep->kernel, &kernel));
    s->launched_at = ud_clock();
    return ud_kernel_launch(kernel, &launch);
}

static void take_piece(void *context, size_t i, int worker)
{
    (void)worker;
    const sweeper *s = context;
    const ud_sweep_piece *piece = &s->finished.pieces[i];
    const ud_span *span = s->finished.spans[i];
    s->sweep->take(s->sweep->context, span, span->first + piece->first_trial, piece->trials,
                   s->staged + piece->first_output * s->sweep->output_bytes);
}

/* Reads the running launch's outputs, starts the next launch if there is one, and takes them. */
static undula_status advance(sweeper *s)
{
    launch_plan spent = s->finished;
    s->finished = s->running;
    s->running = s->next;
    s->next = spent;
    s->next.count = s->next.rate_count = s->next.trials = s->next.widest = s->next.busy_groups = 0;
    s->next.work = s->next.flops = 0;

    const launch_plan *done = &s->finished;
    size_t bytes = done->trials * s->sweep->output_bytes;
    if (bytes) UD_TRY(ud_grow(&s->staged, &s->staged_capacity, bytes, 1));
    if (bytes) UD_TRY(ud_buffer_read(s->outputs.buffer, 0, s->staged, bytes));
    if (bytes && s->sweep->governed_group)
        ud_job_govern(s->job, ilogb(done->work), done->work, ud_clock() - s->launched_at);
    if (s->running.count) UD_TRY(start_launch(s, &s->running));
    size_t threads = UD_MIN((size_t)s->job->threads, done->trials / TRIALS_PER_THREAD + 1);
    if (bytes) ud_parallel_for((int)UD_MIN(threads, done->count), done->count, take_piece, s);
    s->trials_done += (double)done->trials;
    return ud_progress(&s->job->monitor, s->trials_done / s->trials_in_all);
}

/* How many of `left` trials the next launch still has room for; always some if it is empty. */
static size_t trials_that_fit(const sweeper *s, size_t left, double work)
{
    const launch_plan *plan = &s->next;
    size_t per_group = s->sweep->trials_per_group;
    double by_work = UD_MAX(s->most_work - plan->work, 0) / (work * (double)per_group);
    size_t groups = (size_t)UD_MIN(by_work, 1e9);
    if (plan->busy_groups < s->least_groups)
        groups = UD_MAX(groups, s->least_groups - plan->busy_groups);
    groups = UD_MIN(groups, (UD_MIN(left, MOST_PIECE_TRIALS) - 1) / per_group + 1);
    groups = UD_MIN(groups, (s->most_trials - UD_MIN(plan->trials, s->most_trials)) / per_group);
    groups = UD_MIN(groups, s->most_groups);
    if (!plan->count) return UD_MIN(UD_MAX(groups, 1) * per_group, left);

    size_t launched = (plan->count + 1) * UD_MAX(plan->widest, groups);
    bool fits = plan->count < MOST_PIECES && launched <= s->most_groups &&
                launched <= 2 * (plan->busy_groups + groups) + SPARE_GROUPS;
    return fits ? UD_MIN(groups * per_group, left) : 0;
}

static undula_status set_rates(launch_plan *plan, const ud_span *span, ud_sweep_piece *piece)
{
    const ud_grid *grid = &span->result->grid;
    size_t first = span->first + piece->first_trial;
    double unit = ud_fixed_unit(span->result->curve->info.baseline), step;
    memcpy(&piece->grid_first, &grid->first, sizeof piece->grid_first);
    memcpy(&piece->grid_step, &grid->step, sizeof piece->grid_step);
    if (ud_grid_is_even(grid, first, piece->trials, &step)) {
        piece->first_rate = ud_fixed_rate_of(ud_grid_frequency(grid, first), unit);
        piece->rate_step = ud_fixed_rate_of(piece->trials > 1 ? step : 0, unit);
        piece->first_listed = UD_SWEEP_EVEN;
        return UNDULA_OK;
    }
    UD_TRY(ud_grow(&plan->rates, &plan->rate_capacity, plan->rate_count + piece->trials,
                   sizeof *plan->rates));
    piece->first_listed = (u32)plan->rate_count;
    for (size_t i = 0; i < piece->trials; i++)
        plan->rates[plan->rate_count++] =
            ud_fixed_rate_of(ud_grid_frequency(grid, first + i), unit);
    return UNDULA_OK;
}

static undula_status add_span(sweeper *s, const ud_span *span, ud_span_place place)
{
    size_t points = span->result->curve->info.count;
    double work = span->work > 0 ? span->work : (double)points;
    launch_plan *plan = &s->next;
    for (size_t first = 0, count; first < span->count; first += count) {
        count = trials_that_fit(s, span->count - first, work);
        if (!count) {
            UD_TRY(advance(s));
            continue;
        }
        UD_TRY(
            ud_grow(&plan->pieces, &plan->piece_capacity, plan->count + 1, sizeof *plan->pieces));
        UD_TRY(ud_grow(&plan->spans, &plan->span_capacity, plan->count + 1, sizeof(ud_span *)));
        plan->spans[plan->count] = span;
        plan->pieces[plan->count] = (ud_sweep_piece){.first_point = place.first_point,
                                                     .points = (u32)points,
                                                     .first_output = (u32)plan->trials,
                                                     .trials = (u32)count,
                                                     .table_offset = place.table_offset,
                                                     .tag = span->tag,
                                                     .first_trial = (u32)first};
        UD_TRY(set_rates(plan, span, &plan->pieces[plan->count++]));
        size_t groups = (count - 1) / s->sweep->trials_per_group + 1;
        plan->widest = UD_MAX(plan->widest, groups);
        plan->busy_groups += groups;
        plan->trials += count;
        plan->work += work * (double)count;
        plan->flops += ud_search_flops_per_pair(span->result) * (double)points * (double)count;
    }
    return UNDULA_OK;
}

static undula_status run_loads(sweeper *s, const ud_span *spans, size_t count)
{
    for (size_t first = 0; first < count; first += s->load.count) {
        ud_sweep_unload(&s->load);
        UD_TRY(ud_sweep_upload(s->job, s->sweep, spans + first, count - first, &s->load));
        for (size_t i = 0; i < s->load.count; i++)
            UD_TRY(add_span(s, &s->load.spans[i], s->load.places[i]));
        UD_TRY(advance(s));
    }
    return advance(s);
}

static void release(sweeper *s)
{
    ud_sweep_unload(&s->load);
    const launch_plan *plans[] = {&s->next, &s->running, &s->finished};
    for (size_t i = 0; i < UD_COUNT(plans); i++) {
        ud_free(plans[i]->pieces);
        ud_free(plans[i]->spans);
        ud_free(plans[i]->rates);
    }
    const room *rooms[] = {&s->pieces, &s->rates, &s->outputs, &s->workspace};
    for (size_t i = 0; i < UD_COUNT(rooms); i++) ud_buffer_destroy(rooms[i]->buffer);
    ud_free(s->staged);
}

undula_status ud_sweep_run(ud_job *job, const ud_sweep *sweep, const ud_span *spans, size_t count)
{
    const ud_device_traits *traits = ud_device_traits_of(job->device);
    size_t share = (size_t)UD_MIN(traits->max_buffer_bytes / 2, traits->memory_bytes / 8);
    size_t workspace = UD_MIN(MOST_WORKSPACE_BYTES / (traits->shares_memory ? 8 : 1), share);
    sweeper s = {
        .job = job,
        .sweep = sweep,
        .most_work = traits->runs_hot ? LAUNCH_WORK_HOT
                     : traits->is_gpu ? LAUNCH_WORK_GPU
                                      : LAUNCH_WORK_CPU,
        .least_groups = UD_MAX(traits->compute_units, 1),
        .most_trials = UD_MIN(MOST_OUTPUT_BYTES, share / 4) / UD_MAX(sweep->output_bytes, 4),
        .most_groups = sweep->workspace_bytes ? workspace / sweep->workspace_bytes : SIZE_MAX};
    for (size_t i = 0; i < count; i++) s.trials_in_all += (double)spans[i].count;
    undula_status status = run_loads(&s, spans, count);
    release(&s);
    return status;
}
