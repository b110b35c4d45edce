#include "period/phase_sort.h"

#include <stdlib.h>

#include "base/memory.h"

/* With this many bits of phase beyond those of the count, under 1% of points share a key. */
#define SPARE_BITS 6
#define MOST_DIGIT_BITS 15
#define SHORT_RUN 24

static int digit_bits_for(size_t points)
{
    int count_bits = ilogb((double)points) + 1;
    return UD_MIN((count_bits + SPARE_BITS + 1) / 2, MOST_DIGIT_BITS);
}

size_t ud_phase_sorter_bytes(size_t points)
{
    size_t padded = ud_round_up(points, UD_POINT_PADDING);
    size_t counts = (size_t)2 << digit_bits_for(points);
    return (6 * padded + counts) * sizeof(uint32_t) + padded * sizeof(ud_placed_point);
}

ud_phase_sorter ud_phase_sorter_in(void *memory, const double *time, size_t points)
{
    size_t padded = ud_round_up(points, UD_POINT_PADDING);
    ud_phase_sorter sorter = {time, points, .digit_bits = digit_bits_for(points), .placed = memory};
    sorter.halfway = (uint64_t *)(sorter.placed + padded);
    sorter.items = sorter.halfway + padded;
    sorter.order = sorter.keys = (uint32_t *)(sorter.items + padded);
    sorter.counts = sorter.order + 2 * padded;
    return sorter;
}

double *ud_phase_sort_times(const undula_light_curve *curve)
{
    double *time = ud_alloc_zeroed(ud_round_up(curve->info.count, UD_POINT_PADDING), sizeof *time);
    for (size_t j = 0; time && j < curve->info.count; j++)
        time[j] = curve->info.time[j] - curve->first_time;
    return time;
}

static int compare_places(const void *left, const void *right)
{
    const ud_placed_point *a = left, *b = right;
    if (a->phase != b->phase) return a->phase < b->phase ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

void ud_phase_sort_reference(const ud_phase_sorter *sorter, double period)
{
    for (uint32_t j = 0; j < sorter->points; j++)
        sorter->placed[j] = (ud_placed_point){ud_phase_of(sorter->time[j], period), j};
    qsort(sorter->placed, sorter->points, sizeof *sorter->placed, compare_places);
    for (size_t i = 0; i < sorter->points; i++) sorter->order[i] = sorter->placed[i].index;
}

static void sort_by_insertion(ud_placed_point *placed, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        ud_placed_point moving = placed[i];
        size_t at = i;
        for (; at > 0 && moving.phase < placed[at - 1].phase; at--) placed[at] = placed[at - 1];
        placed[at] = moving;
    }
}

void ud_phase_sort_run(const ud_phase_sorter *sorter, double period, size_t first, size_t count)
{
    uint32_t *order = sorter->order + first;
    ud_placed_point *placed = sorter->placed;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        placed[i] = (ud_placed_point){ud_phase_of(sorter->time[order[i]], period), order[i]};
        is_sorted &= i == 0 || placed[i - 1].phase <= placed[i].phase;
    }
    if (is_sorted) return;
    if (count <= SHORT_RUN)
        sort_by_insertion(placed, count);
    else
        qsort(placed, count, sizeof *placed, compare_places);
    for (size_t i = 0; i < count; i++) order[i] = placed[i].index;
}
