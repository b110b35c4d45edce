#include "period/peaks/peak_maxima.h"

#include <math.h>

#define BLOCK 8

/* What is not finite, or lies off the grid, loses to anything. */
static inline double score_of(const undula_periodogram *result, size_t trial)
{
    if (trial >= result->grid.count || !isfinite(result->power[trial])) return -INFINITY;
    return result->method->smaller_is_better ? -result->power[trial] : result->power[trial];
}

static inline bool stands_out(const undula_periodogram *result, size_t trial)
{
    double score = score_of(result, trial);
    return score > score_of(result, trial - 1) && score >= score_of(result, trial + 1) &&
           ud_grid_frequency(&result->grid, trial) > 0;
}

bool ud_periodogram_is_peak(const undula_periodogram *result, size_t trial)
{
    return !result->is_flat && stands_out(result, trial);
}

static inline bool is_worse(ud_maximum a, ud_maximum b)
{
    return a.score < b.score || (a.score == b.score && a.trial > b.trial);
}

/* The heap has its worst at the top. */
static void sift_down(ud_maximum *heap, size_t count, size_t at, ud_maximum sinking)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && is_worse(heap[child + 1], heap[child])) child++;
        if (!is_worse(heap[child], sinking)) break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void sift_up(ud_maximum *heap, size_t at, ud_maximum rising)
{
    for (; at > 0 && is_worse(rising, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = rising;
}

static inline bool any_above(const double *power, double sign, double bar)
{
    double best = bar;
    for (int i = 0; i < BLOCK; i++) best = UD_MAX(sign * power[i], best);
    return best > bar;
}

size_t ud_best_maxima(const undula_periodogram *result, size_t room, ud_maximum *out)
{
    const double *power = result->power;
    double sign = result->method->smaller_is_better ? -1 : 1, bar = -INFINITY;
    size_t trials = result->grid.count, count = 0;
    for (size_t first = 0; first < trials; first += BLOCK) {
        if (first + BLOCK <= trials && !any_above(power + first, sign, bar)) continue;
        for (size_t trial = first; trial < UD_MIN(first + BLOCK, trials); trial++) {
            ud_maximum found = {sign * power[trial], trial};
            if (!(found.score > bar) || !stands_out(result, trial)) continue;
            if (count < room)
                sift_up(out, count++, found);
            else
                sift_down(out, count, 0, found);
            if (count == room) bar = out[0].score;
        }
    }
    for (size_t left = count; left-- > 1;) {
        ud_maximum last = out[left];
        out[left] = out[0];
        sift_down(out, left, 0, last);
    }
    return count;
}
