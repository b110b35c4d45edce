/* The CPU loop of String-Length. Its time goes to the sort, so it has no single precision. */
#include "period/sorted/string_length.h"

#if UD_REAL_BITS == 64

#define GATHERED(lane, field) placed[(uint32_t)items[lane]].field
#define PREVIOUS(lane, unused) ((lane) + UD_LANES - 1)

/* The line from *last through the `count` points of the run just sorted; moves *last to its end. */
static double run_length(const ud_phase_sorter *sorter, size_t count, ud_placed_point *last)
{
    const ud_placed_point *placed = sorter->placed;
    const uint64_t *items = sorter->items, *end = items + count;
    vec last_phase = vec_fill(last->phase), last_height = vec_fill(last->value), sum = vec_fill(0);
    *last = placed[(uint32_t)end[-1]];
    /* Repeating that point, into the padding, adds steps of no length. */
    for (size_t i = count; i % UD_LANES; i++) sorter->items[i] = end[-1];
    for (; items < end; items += UD_LANES) {
        vec phase = {UD_EACH_LANE(GATHERED, phase)}, height = {UD_EACH_LANE(GATHERED, value)};
        vec across = phase - vec_shuffle(last_phase, phase, PREVIOUS, 0);
        vec up = height - vec_shuffle(last_height, height, PREVIOUS, 0);
        sum += vec_sqrt(across * across + up * up);
        last_phase = phase;
        last_height = height;
    }
    return vec_sum(sum);
}

static double length_at(const ud_phase_sorter *sorter, const double *height, double period)
{
    ud_phase_deal(sorter, period, height);
    /* The earliest point has phase 0, so the first run is never empty. */
    size_t count = ud_phase_sort_run(sorter, 0);
    ud_placed_point first = sorter->placed[(uint32_t)sorter->items[0]], last = first;
    double length = run_length(sorter, count, &last);
    for (uint32_t run = 1; run < sorter->runs; run++) {
        count = ud_phase_sort_run(sorter, run);
        if (count) length += run_length(sorter, count, &last);
    }
    double across = first.phase + 1 - last.phase, up = first.value - last.value;
    return length + sqrt(across * across + up * up);
}

const ud_string_loops UD_VARIANT(ud_string_length_cpu) = {length_at};
#else
const ud_string_loops UD_VARIANT(ud_string_length_cpu) = {NULL};
#endif
