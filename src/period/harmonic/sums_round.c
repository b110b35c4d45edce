#include "period/harmonic/sums_round.h"

#include "base/memory.h"
#include "period/harmonic/sums_sites.h"

#define WORK_PER_THREAD 16384
/* Rough counts for a profile: of a point, twice, and of a sum. */
#define FLOPS_TO_TURN 40.0
#define FLOPS_TO_GATHER 400.0
#define FLOPS_TO_FINISH 30.0

static undula_status make_device_room(ud_device_sums *s, int which, size_t bytes)
{
    mirror *m = &s->mirrors[which];
    if (m->device && bytes <= m->device_bytes) return UNDULA_OK;
    ud_buffer_destroy(m->device);
    m->device = NULL;
    return ud_buffer_create(s->job->device, m->device_bytes = bytes, &m->device);
}

undula_status ud_sums_make_room(ud_device_sums *s, int which, size_t bytes)
{
    return ud_grow(&s->mirrors[which].host, &s->mirrors[which].host_bytes, bytes, 1);
}

undula_status ud_sums_send(ud_device_sums *s, int which, size_t bytes)
{
    UD_TRY(make_device_room(s, which, bytes));
    return ud_buffer_write(s->mirrors[which].device, 0, s->mirrors[which].host, bytes);
}

void ud_sums_share_out(ud_device_sums *s, size_t work, size_t tasks, ud_task_fn task)
{
    size_t threads = UD_MIN((size_t)s->job->threads, work / WORK_PER_THREAD + 1);
    ud_parallel_for((int)UD_MIN(threads, tasks), tasks, task, s);
}

static size_t pieces_in_block(const ud_device_sums *s)
{
    return (s->params.block_trials - 1) / WORK_PER_THREAD + 1;
}

static void take_piece(void *context, size_t task, int worker)
{
    (void)worker;
    const ud_device_sums *s = context;
    size_t index = task / pieces_in_block(s), first = task % pieces_in_block(s) * WORK_PER_THREAD;
    const ud_sums_block *block = (const ud_sums_block *)s->mirrors[BLOCKS].host + index;
    if (first >= block->trials) return;
    s->method->take(s->method->context, s->blocks[index].tag, s->blocks[index].first_trial + first,
                    UD_MIN(block->trials - first, WORK_PER_THREAD),
                    s->outputs + (block->first_output + first) * s->real_bytes);
}

/* Those of a single curve go straight to its result. */
static undula_status find_room_for_outputs(ud_device_sums *s)
{
    const placed_block *first = s->blocks, *last = first + s->block_count - 1;
    char *home = first->tag == last->tag ? s->method->home(s->method->context, first->tag) : NULL;
    if (!home) UD_TRY(ud_sums_make_room(s, OUTPUTS, s->output_count * s->real_bytes));
    s->outputs = home ? home + first->first_trial * s->real_bytes : s->mirrors[OUTPUTS].host;
    return UNDULA_OK;
}

static undula_status launch_round(ud_device_sums *s)
{
    const mirror *m = s->mirrors;
    size_t group = s->method->program.group_size;
    double sums = (double)s->ring_count * s->params.block_trials;
    ud_launch turn = {.groups = (s->widest - 1) / group + 1,
                      .groups_y = s->ring_count,
                      .params = &s->params,
                      .params_bytes = sizeof s->params,
                      .buffers = {m[LAYOUTS].device, m[SITES].device, m[TURNED].device},
                      .toil = {(double)(s->turned_count * 8 * s->real_bytes),
                               FLOPS_TO_TURN * (double)s->turned_count}};
    ud_launch gather = {
        .groups = s->params.cells / group,
        .groups_y = s->ring_count,
        .local_bytes = (size_t)UD_CORRECTION_AT * s->real_bytes,
        .params = &s->params,
        .params_bytes = sizeof s->params,
        .buffers = {m[LAYOUTS].device, m[TURNED].device, m[STARTS].device, s->window, s->rings},
        .toil = {
            (double)((s->turned_count * 4 + s->ring_count * s->params.cells * 2) * s->real_bytes),
            FLOPS_TO_GATHER * (double)s->turned_count}};
    ud_launch finish = {
        .groups = (s->params.block_trials - 1) / group + 1,
        .groups_y = s->block_count,
        .params = &s->params,
        .params_bytes = sizeof s->params,
        .buffers = {m[BLOCKS].device, s->rings, s->window, m[TABLES].device, m[OUTPUTS].device},
        .toil = {(sums * 2 + (double)s->output_count) * (double)s->real_bytes,
                 FLOPS_TO_FINISH * sums}};
    UD_TRY(ud_kernel_launch(s->turn, &turn));
    UD_TRY(ud_kernel_launch(s->gather, &gather));
    UD_TRY(ud_device_fft_run(s->fft, s->rings, UD_FFT_BACKWARD));
    return ud_kernel_launch(s->finish, &finish);
}

undula_status ud_sums_run_round(ud_device_sums *s)
{
    size_t output_bytes = s->output_count * s->real_bytes;
    UD_TRY(ud_sums_send(s, LAYOUTS, s->ring_count * sizeof(ud_sums_ring)));
    UD_TRY(ud_sums_send(s, BLOCKS, s->block_count * sizeof(ud_sums_block)));
    UD_TRY(make_device_room(s, TURNED, s->turned_count * 4 * s->real_bytes));
    UD_TRY(make_device_room(s, OUTPUTS, output_bytes));
    UD_TRY(find_room_for_outputs(s));
    UD_TRY(launch_round(s));
    UD_TRY(ud_buffer_read(s->mirrors[OUTPUTS].device, 0, s->outputs, output_bytes));
    ud_sums_share_out(s, s->output_count, s->block_count * pieces_in_block(s), take_piece);
    s->trials_done += (double)s->output_count;
    s->ring_count = s->block_count = s->turned_count = s->output_count = s->widest = 0;
    return ud_progress(&s->job->monitor, s->trials_done / s->trials_in_all);
}

void ud_sums_add_block(ud_device_sums *s, const ud_sums_item *item, size_t first_trial,
                       size_t first_term, size_t table_at)
{
    const ud_sums_request *request = item->request;
    const ud_grid *grid = request->grid;
    size_t trials = UD_MIN(s->params.block_trials, grid->count - first_trial);
    size_t middle = first_trial + s->params.block_trials / 2;
    s->blocks[s->block_count] = (placed_block){item->tag, first_trial};
    ((ud_sums_block *)s->mirrors[BLOCKS].host)[s->block_count++] = (ud_sums_block){
        (u32)s->ring_count, (u32)s->output_count, (u32)trials, (u32)(table_at / 16)};
    s->output_count += trials;

    ud_sums_ring ring = {.middle = ud_sums_rate(request, grid->first + (double)middle * grid->step),
                         .step = ud_sums_rate(request, grid->step)};
    for (size_t t = 0; t < request->term_count; t++) {
        ring.harmonic = (u32)request->terms[t].harmonic;
        ring.first_site = (u32)s->terms[first_term + t].first_site;
        ring.points = (u32)request->terms[t].count;
        ring.first_turned = (u32)s->turned_count;
        ring.term = (u32)(first_term + t);
        ((ud_sums_ring *)s->mirrors[LAYOUTS].host)[s->ring_count++] = ring;
        s->turned_count += ring.points;
        s->widest = UD_MAX(s->widest, ring.points);
    }
}
