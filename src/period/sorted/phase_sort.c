#include "period/sorted/phase_sort.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* With about this many bits of phase beyond those of the count, few points share a key. */
#define SPARE_BITS 6
#define MOST_DIGIT_BITS 15
#define FEW_ITEMS 16
/* Up to this many points are sorted as one run; more are dealt into runs of at most the second. */
#define LONGEST_WHOLE 131072
#define RUN_POINTS 4096
#define MOST_RUNS 1024 /* more would write to more places than the cache holds */

int ud_phase_digit_bits(size_t points)
{
    int count_bits = ilogb((double)points) + 1;
    return UD_MIN((count_bits + SPARE_BITS) / 2, MOST_DIGIT_BITS);
}

/* A power of two, so that a phase's place within its part is exact. */
static uint32_t runs_for(size_t points)
{
    uint32_t runs = 1;
    while (points > LONGEST_WHOLE && points / runs > RUN_POINTS && runs < MOST_RUNS) runs *= 2;
    return runs;
}

/* A run's first page and its last may be all but empty. */
static size_t pages_for(size_t points)
{
    return points / UD_SORT_PAGE + 2 * (size_t)runs_for(points);
}

size_t ud_phase_sorter_bytes(size_t points)
{
    size_t padded = ud_round_up(points, UD_POINT_PADDING), pages = pages_for(points);
    size_t words =
        6 * padded + ((size_t)2 << ud_phase_digit_bits(points)) + runs_for(points) + pages;
    return ud_round_up(pages * UD_SORT_PAGE * sizeof(ud_placed_point) + words * sizeof(uint32_t),
                       64);
}

ud_phase_sorter ud_phase_sorter_in(void *memory, const double *time, size_t points)
{
    size_t padded = ud_round_up(points, UD_POINT_PADDING);
    ud_phase_sorter sorter = {time, points, .runs = runs_for(points), .placed = memory};
    sorter.halfway = (uint64_t *)(sorter.placed + pages_for(points) * UD_SORT_PAGE);
    sorter.items = sorter.halfway + padded;
    sorter.order = (uint32_t *)(sorter.items + padded);
    sorter.keys = sorter.order + padded; /* its second half is free until the order is set */
    sorter.counts = sorter.order + 2 * padded;
    sorter.ends = sorter.counts + ((size_t)2 << ud_phase_digit_bits(points));
    sorter.links = sorter.ends + sorter.runs;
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
    return (a->value > b->value) - (a->value < b->value);
}

void ud_phase_sort_reference(const ud_phase_sorter *sorter, double period)
{
    for (uint32_t j = 0; j < sorter->points; j++)
        sorter->placed[j] = (ud_placed_point){ud_phase_of(sorter->time[j], period), j};
    qsort(sorter->placed, sorter->points, sizeof *sorter->placed, compare_places);
    for (size_t i = 0; i < sorter->points; i++)
        sorter->order[i] = (uint32_t)sorter->placed[i].value;
}

static bool precedes(const ud_placed_point *placed, uint64_t item, uint64_t other)
{
    return placed[(uint32_t)item].phase < placed[(uint32_t)other].phase;
}

static void sort_by_insertion(const ud_placed_point *placed, uint64_t *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t moving = items[i];
        size_t at = i;
        for (; at > 0 && precedes(placed, moving, items[at - 1]); at--) items[at] = items[at - 1];
        items[at] = moving;
    }
}

static void merge(const ud_phase_sorter *s, uint64_t *items, size_t middle, size_t count)
{
    if (!precedes(s->placed, items[middle], items[middle - 1])) return;
    const uint64_t *left = memcpy(s->halfway, items, middle * sizeof *items);
    for (size_t a = 0, b = middle; a < middle;) {
        size_t to = a + b - middle;
        items[to] = b < count && precedes(s->placed, items[b], left[a]) ? items[b++] : left[a++];
    }
}

void ud_phase_sort_items(const ud_phase_sorter *sorter, size_t first, size_t count)
{
    uint64_t *items = sorter->items + first;
    for (size_t at = 0; at < count; at += FEW_ITEMS)
        sort_by_insertion(sorter->placed, items + at, UD_MIN(count - at, FEW_ITEMS));
    for (size_t half = FEW_ITEMS; half < count; half *= 2)
        for (size_t at = 0; at + half < count; at += 2 * half)
            merge(sorter, items + at, half, UD_MIN(count - at, 2 * half));
}
