/* The CPU loop of String-Length. Its time goes to the sort, so it has no single precision. */
#include "period/string_length.h"

#if UD_REAL_BITS == 64

#define GATHERED(lane, from) (from)[order[lane]]
#define PREVIOUS(lane, unused) ((lane) + UD_LANES - 1)

static double length_at(const ud_phase_sorter *sorter, const double *height, double period)
{
    ud_phase_sort_fast(sorter, period);
    const double *time = sorter->time;
    const uint32_t *order = sorter->order, *end = order + sorter->points;

    /* The string starts at its last point, a cycle earlier. */
    vec last_phase = vec_fill(ud_phase_of(time[end[-1]], period) - 1);
    vec last_height = vec_fill(height[end[-1]]), sum = vec_fill(0);
    /* Repeating that point, into the padding, adds steps of no length. */
    for (size_t i = sorter->points; i % UD_LANES; i++) sorter->order[i] = end[-1];
    for (; order < end; order += UD_LANES) {
        vec phase = vec_phase_of((vec){UD_EACH_LANE(GATHERED, time)}, period);
        vec level = {UD_EACH_LANE(GATHERED, height)};
        vec across = phase - vec_shuffle(last_phase, phase, PREVIOUS, 0);
        vec up = level - vec_shuffle(last_height, level, PREVIOUS, 0);
        sum += vec_sqrt(across * across + up * up);
        last_phase = phase;
        last_height = level;
    }
    return vec_sum(sum);
}

const ud_string_loops UD_VARIANT(ud_string_length_cpu) = {length_at};
#else
const ud_string_loops UD_VARIANT(ud_string_length_cpu) = {NULL};
#endif
