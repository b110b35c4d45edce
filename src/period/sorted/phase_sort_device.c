#include "period/sorted/phase_sort_device.h"

#include <string.h>

/* Beyond this many points few groups fit into a processor, so each needs more threads. */
#define SHORT_CURVE 4096
/* More points to a bucket than this cost more than going through global memory. */
#define MOST_LOCAL_CROWDING 6

static size_t odd_at_most(size_t count)
{
    return (UD_MAX(count, 1) - 1) | 1;
}

void ud_phase_sort_prepare(ud_job *job, undula_periodogram *const *results, size_t count,
                           size_t own_words, ud_sort_params *params, ud_sweep *sweep)
{
    size_t points = 0;
    for (size_t i = 0; i < count; i++) points = UD_MAX(points, results[i]->curve->info.count);
    points = ud_round_up(points, 4);
    size_t words = ud_device_traits_of(job->device)->local_bytes / sizeof(u32);
    size_t wanted = points <= SHORT_CURVE ? 128 : 512;
    size_t threads = ud_group_size(job->device, UD_MAX(UD_MIN(wanted, words / 32), 1));
    size_t fixed = UD_SORT_WORK_WORDS * threads + 4, lists = 2 * points;
    bool is_local = fixed + lists + 2 * threads + points / MOST_LOCAL_CROWDING <= words;

    size_t used = fixed + (is_local ? lists : 0), room = words - UD_MIN(used, words);
    size_t buckets = odd_at_most(UD_MIN(room, points / (is_local ? 1 : 2) + 2 * threads) / threads);
    size_t own_start = is_local ? 0 : lists;
    size_t workspace = own_start + ud_round_up(UD_MAX(own_words, 1), 4);
    *params = (ud_sort_params){(u32)points, (u32)buckets, (u32)workspace, (u32)own_start};

    sweep->program.precision = job->precision;
    sweep->program.group_size = threads;
    sweep->program.defines = is_local ? "SORT_IN_LOCAL=1" : "SORT_IN_LOCAL=0";
    sweep->params = params;
    sweep->params_bytes = sizeof *params;
    sweep->trials_per_group = 1;
    sweep->local_bytes = (used + buckets * threads) * sizeof(u32);
    sweep->workspace_bytes = workspace * sizeof(u32);
    sweep->has_tables = true;
    ud_job_explain(job, "one group sorts each trial, in %s memory", is_local ? "local" : "global");
}

void ud_phase_sort_fill_times(const undula_light_curve *curve, ud_precision precision, u64 *times)
{
    for (size_t j = 0; precision == UD_DOUBLE && j < curve->info.count; j++) {
        double time = curve->info.time[j] - curve->first_time;
        memcpy(&times[j], &time, sizeof time);
    }
}
