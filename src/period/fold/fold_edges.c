#include "period/fold/fold_edges.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "period/order.h"

#define BUCKET ((u64)1 << 32)
#define CROWDED ((u64)1 << 63)
#define MOST_BUCKETS_PER_POINT 8
#define MOST_WORDS 16
#define MOST_CACHE_BYTES \
    ((size_t)32 << 20) /* near one core; some processors report all of theirs */

/* Costs, where folding one point at one trial is 1. */
#define EDGE_COST 1.7
#define EDGE_WORD_COST 0.3
#define SEARCH_COST 30.0
#define SEARCH_STEP_COST 10.0
#define BEYOND_CACHE_FACTOR 1.5
#define BEYOND_ALL_CACHES_FACTOR 4.0 /* on top of that; making the index costs so much more too */
/* The trials, each saving half its cost, that repay making an index, and sorting for it. */
#define TRIALS_TO_INDEX 128
#define TRIALS_TO_SORT 1024

static int by_time(const void *a, const void *b)
{
    double first = ((const ud_fold_point *)a)->time, second = ((const ud_fold_point *)b)->time;
    return (first > second) - (first < second);
}

static bool is_sorted(const ud_fold *fold)
{
    for (size_t j = 1; j < fold->count; j++)
        if (fold->points[j].time < fold->points[j - 1].time) return false;
    return true;
}

/* So many that most points have one to themselves. */
static undula_status count_buckets(const ud_fold *fold, double baseline, double *buckets)
{
    size_t count = fold->count - 1;
    double *gaps = ud_alloc(count, sizeof *gaps);
    if (!gaps) return UNDULA_ENOMEM;
    for (size_t j = 0; j < count; j++) gaps[j] = fold->points[j + 1].time - fold->points[j].time;
    double width = 0.95 * ud_select_rank(gaps, (ptrdiff_t)count, (ptrdiff_t)count / 4);
    ud_free(gaps);
    *buckets = baseline / UD_MAX(width, baseline / (MOST_BUCKETS_PER_POINT * (double)count));
    return UNDULA_OK;
}

static u64 position_of(const ud_edge_index *index, double time)
{
    return (u64)(i64)(time * index->scale);
}

/* Where the stretch begins in which an edge may be on either side of the point. */
static u64 doubt_begins(const ud_edge_index *index, const ud_fold_point *point)
{
    u64 position = position_of(index, point->time);
    return position - UD_MIN(position, index->margin);
}

/* Returns the mean cost of searches, for an edge that falls anywhere. */
static double fill_entries(const ud_fold *fold, ud_edge_index *index, size_t buckets)
{
    double search_cost = 0;
    u64 doubt_ends = 0;
    for (size_t bucket = 0, next = 0; bucket < buckets; bucket++) {
        u64 start = bucket * BUCKET, last = start;
        size_t first = next;
        for (; next < fold->count; next++) {
            u64 begins = doubt_begins(index, &fold->points[next]);
            if (begins >= start + BUCKET) break;
            last = begins;
        }
        if (next > first + 1 || (next > first && doubt_ends > start)) {
            index->entries[bucket] = CROWDED + first * BUCKET - start;
            search_cost += SEARCH_COST + SEARCH_STEP_COST * ilogb(2.0 * (double)(next - first));
        } else {
            index->entries[bucket] = next * BUCKET - last;
        }
        if (next > first) doubt_ends = last + 2 * index->margin;
    }
    return search_cost / (double)buckets;
}

static void fill_running_sums(const ud_fold *fold, ud_edge_index *index)
{
    u64 *sums = index->running;
    memset(sums, 0, index->pitch * sizeof *sums);
    for (size_t j = 0; j < fold->count; j++, sums += index->pitch) {
        for (size_t word = 0; word < index->pitch; word++) sums[index->pitch + word] = sums[word];
        sums[index->pitch + fold->points[j].word] += fold->points[j].amount;
    }
}

static size_t index_bytes(const ud_fold *fold, size_t pitch, size_t entries)
{
    return (entries + fold->count * pitch) * sizeof(u64);
}

/* For the share of an index that comes from main memory. Others use half of the last cache. */
static double memory_factor(size_t bytes)
{
    double uncached = 1 - (double)UD_MIN(ud_cache_bytes(3), MOST_CACHE_BYTES) / 2 / (double)bytes;
    return 1 + (BEYOND_ALL_CACHES_FACTOR - 1) * UD_MAX(uncached, 0);
}

/* The frequency whose edges cost as much as the points, and so are fewer. `entries` may be 0. */
static double break_even(const ud_fold *fold, size_t pitch, size_t entries, double search_cost,
                         double baseline)
{
    double cells = (double)fold->shape.cells;
    double cost = EDGE_COST + EDGE_WORD_COST * (double)pitch + search_cost;
    size_t bytes = index_bytes(fold, pitch, entries);
    if (bytes > ud_cache_bytes(2)) cost *= BEYOND_CACHE_FACTOR * memory_factor(bytes);
    return ((double)fold->count - 2 * cells * (double)pitch) / (cost * cells * baseline);
}

static bool repays(const ud_fold *fold, const undula_periodogram *result, size_t pitch,
                   size_t entries, bool sorted)
{
    size_t trials = (size_t)(TRIALS_TO_INDEX * memory_factor(index_bytes(fold, pitch, entries)));
    if (!sorted) trials = UD_MAX(trials, TRIALS_TO_SORT);
    return result->grid.count > trials &&
           2 * ud_grid_frequency(&result->grid, trials) <
               break_even(fold, pitch, entries, 0, result->info.baseline);
}

undula_status ud_edge_index_create(ud_job *job, const ud_fold *fold,
                                   const undula_periodogram *result, ud_edge_index *index)
{
    double baseline = result->curve->info.baseline;
    size_t pitch = fold->words == 1 ? 1 : ud_round_up(fold->words, UD_EDGE_WORDS);
    *index = (ud_edge_index){.pitch = pitch};
    bool sorted = is_sorted(fold);
    if (pitch > MOST_WORDS || !repays(fold, result, pitch, 0, sorted)) return UNDULA_OK;

    UD_TRY(ud_job_reserve(job, 8.0 * (double)(fold->count * (pitch + MOST_BUCKETS_PER_POINT)), 0,
                          "an index of the times", "bin the curve"));
    if (!sorted)
        UD_TRY(ud_sort(&job->monitor, fold->points, fold->count, sizeof *fold->points, by_time));
    double buckets;
    UD_TRY(count_buckets(fold, baseline, &buckets));
    if (!repays(fold, result, pitch, (size_t)buckets, true)) return UNDULA_OK;
    index->scale = buckets * (double)BUCKET / baseline;
    u64 last = position_of(index, baseline);
    /* Each edge adds under a unit of error; the rest is the definition's own rounding. */
    index->margin =
        fold->count + (u64)((double)last * DBL_EPSILON * (double)(16 + 2 * fold->shape.cells));
    index->end = last + index->margin;

    size_t entries = index->end / BUCKET + 2;
    index->entries = ud_alloc(entries, sizeof(u64));
    index->running = ud_alloc(fold->count + 1, pitch * sizeof(u64));
    if (!index->entries || !index->running) return UNDULA_ENOMEM;
    fill_running_sums(fold, index);
    double search_cost = fill_entries(fold, index, entries);
    index->highest = break_even(fold, pitch, entries, search_cost, baseline);
    return UNDULA_OK;
}

void ud_edge_index_free(ud_edge_index *index)
{
    ud_free(index->entries);
    ud_free(index->running);
}

static size_t points_before(const ud_edge_index *index, u64 bucket)
{
    return ((bucket * BUCKET + index->entries[bucket]) & ~CROWDED) / BUCKET;
}

size_t ud_edge_search(const ud_fold *fold, const ud_edge_index *index, u64 position, size_t cell,
                      double period)
{
    u64 bucket = position / BUCKET;
    size_t low = bucket ? points_before(index, bucket - 1) : 0;
    size_t high = points_before(index, bucket + 1);
    while (low < high) {
        size_t middle = (low + high) / 2;
        double time = fold->points[middle].time;
        u64 point = position_of(index, time);
        bool is_before = point < position;
        if (point + index->margin - position <= 2 * index->margin)
            is_before = ud_fold_cell(&fold->shape, time, period) != cell;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}
