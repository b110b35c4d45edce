/* The CPU's sort. A long curve is first dealt into runs that fit the cache. Each run takes two
 * counting passes over the leading bits of the phase, whose cost does not depend on how the phases
 * cluster, and then the whole phase wherever those bits agree. */
#include "period/sorted/phase_sort.h"

#if UD_REAL_BITS == 64

/* Points whose loads all go before their stores. Where a processor may not guess that a load and an
 * earlier store differ, as in many virtual machines, each point otherwise waits for the last. */
#define BATCH 8
#define PAGE UD_SORT_PAGE
#define LINE_POINTS 4 /* in a line of the cache */

typedef double vec_pair __attribute__((vector_size(sizeof(ud_placed_point))));
typedef int32_t key_vec __attribute__((vector_size(UD_LANES * sizeof(int32_t))));

UD_INLINE vec vec_phase_of(vec time, double period)
{
    vec cycles = time / period, rest = cycles - vec_round(cycles);
    return rest + (vec)((ivec)(rest < 0) & (ivec)vec_fill(1));
}

UD_INLINE void store_keys(uint32_t *to, vec keys)
{
    key_vec whole = __builtin_convertvector(keys, key_vec);
    memcpy(to, &whole, sizeof whole);
}

/* Returns the phases. */
UD_INLINE vec place_points(const double *time, const double *values, size_t first, double period,
                           ud_placed_point *to)
{
    vec phase = vec_phase_of(vec_load(time + first), period);
    vec value = vec_lane_numbers() + (double)(int32_t)first;
    if (values) value = vec_load(values + first);
    vec_store_complex((double *)to, phase, value);
    return phase;
}

/* Runs start at different places in their pages, or they would compete for the same few lines. */
UD_INLINE uint32_t start_of(uint32_t run)
{
    return run * PAGE + run * 2 * LINE_POINTS % PAGE;
}

UD_INLINE void deal_points(const ud_phase_sorter *s, const ud_placed_point *from,
                           const uint32_t *runs, size_t count, uint32_t *unused)
{
    uint32_t run[BATCH], at[BATCH];
    vec_pair point[BATCH];
    UD_UNROLL
    for (size_t i = 0; i < count; i++) {
        run[i] = runs[i];
        memcpy(&point[i], from + i, sizeof *from);
    }
    UD_UNROLL
    for (size_t i = 0; i < count; i++) {
        at[i] = s->ends[run[i]]++;
        if (__builtin_expect(at[i] % PAGE == PAGE - 1, 0)) {
            s->ends[run[i]] = s->links[at[i] / PAGE] = *unused;
            *unused += PAGE;
        }
    }
    UD_UNROLL
    for (size_t i = 0; i < count; i++) {
        memcpy(s->placed + at[i], &point[i], sizeof *from);
        __builtin_prefetch(s->placed + at[i] + 2 * LINE_POINTS, 1);
    }
}

/* Pages are taken in rising order, so within a run the places rise as the indices do. */
void ud_phase_deal(const ud_phase_sorter *sorter, double period, const double *values)
{
    const ud_phase_sorter s = *sorter;
    if (s.runs == 1) {
        double scale = (double)(1u << 2 * ud_phase_digit_bits(s.points));
        for (size_t j = 0; j < s.points; j += UD_LANES)
            store_keys(s.keys + j, scale * place_points(s.time, values, j, period, s.placed + j));
        return;
    }
    for (uint32_t run = 0; run < s.runs; run++) s.ends[run] = start_of(run);
    uint32_t unused = s.runs * PAGE;
    for (size_t first = 0; first < s.points; first += PAGE) {
        ud_placed_point points[PAGE];
        uint32_t runs[PAGE];
        size_t count = UD_MIN(s.points - first, PAGE), i = 0;
        for (size_t j = 0; j < count; j += UD_LANES)
            store_keys(runs + j, (double)s.runs *
                                     place_points(s.time, values, first + j, period, points + j));
        for (; i + BATCH <= count; i += BATCH)
            deal_points(&s, points + i, runs + i, BATCH, &unused);
        for (; i < count; i++) deal_points(&s, points + i, runs + i, 1, &unused);
    }
}

/* A run's points in one page, or all of a curve that is one run. */
typedef struct stretch {
    uint32_t first, count;
} stretch;

UD_INLINE stretch stretch_from(const ud_phase_sorter *s, uint32_t run, uint32_t first)
{
    return (stretch){first, UD_MIN(s->ends[run] - first, PAGE - first % PAGE)};
}

UD_INLINE stretch first_stretch(const ud_phase_sorter *s, uint32_t run)
{
    return s->runs == 1 ? (stretch){0, (uint32_t)s->points} : stretch_from(s, run, start_of(run));
}

/* Empty after the last. */
UD_INLINE stretch next_stretch(const ud_phase_sorter *s, uint32_t run, stretch last)
{
    if (s->runs == 1 || last.first / PAGE == s->ends[run] / PAGE) return (stretch){0, 0};
    return stretch_from(s, run, s->links[last.first / PAGE]);
}

static void set_keys(const ud_phase_sorter *s, uint32_t run, int bits, uint32_t *keys)
{
    double runs = s->runs, scale = (double)(1u << 2 * bits);
    for (stretch part = first_stretch(s, run); part.count; part = next_stretch(s, run, part)) {
        const ud_placed_point *from = s->placed + part.first;
        for (size_t j = 0; j < part.count; j += UD_LANES) {
            vec phase, value;
            vec_load_complex((const double *)(from + j), &phase, &value);
            store_keys(keys + j, (phase * runs - (double)run) * scale);
        }
        keys += part.count;
    }
}

UD_INLINE void tally(const uint32_t *keys, size_t count, int bits, uint32_t *low, uint32_t *high)
{
    uint32_t key[BATCH];
    UD_UNROLL
    for (size_t i = 0; i < count; i++) key[i] = keys[i];
    UD_UNROLL
    for (size_t i = 0; i < count; i++) {
        low[key[i] & ((1u << bits) - 1)]++;
        high[key[i] >> bits]++;
    }
}

/* Sets where each value of the low digit starts, and each of the high digit. */
UD_INLINE void count_digits(const uint32_t *keys, size_t points, int bits, uint32_t *low,
                            uint32_t *high)
{
    uint32_t values = 1u << bits;
    memset(low, 0, values * sizeof *low);
    memset(high, 0, values * sizeof *high);
    size_t j = 0;
    for (; j + BATCH <= points; j += BATCH) tally(keys + j, BATCH, bits, low, high);
    for (; j < points; j++) tally(keys + j, 1, bits, low, high);
    for (uint32_t value = 0, low_sum = 0, high_sum = 0; value < values; value++) {
        uint32_t low_count = low[value], high_count = high[value];
        low[value] = low_sum;
        high[value] = high_sum;
        low_sum += low_count;
        high_sum += high_count;
    }
}

/* Moves `count` items to their digits' next places. Without `from`, they come from the keys of the
 * points that lie from `origin` on. */
UD_INLINE void move(const uint32_t *keys, size_t origin, const uint64_t *from, size_t first,
                    size_t count, int shift, uint32_t mask, uint32_t *next, uint64_t *to)
{
    uint64_t item[BATCH];
    uint32_t at[BATCH];
    UD_UNROLL
    for (size_t i = 0; i < count; i++)
        item[i] = from ? from[first + i] : (uint64_t)keys[first + i] << 32 | (origin + first + i);
    UD_UNROLL
    for (size_t i = 0; i < count; i++) at[i] = next[item[i] >> (32 + shift) & mask]++;
    UD_UNROLL
    for (size_t i = 0; i < count; i++) to[at[i]] = item[i];
}

UD_INLINE void move_all(const uint32_t *keys, size_t origin, const uint64_t *from, size_t count,
                        int shift, uint32_t mask, uint32_t *next, uint64_t *to)
{
    size_t i = 0;
    for (; i + BATCH <= count; i += BATCH)
        move(keys, origin, from, i, BATCH, shift, mask, next, to);
    for (; i < count; i++) move(keys, origin, from, i, 1, shift, mask, next, to);
}

static void settle_ties(const ud_phase_sorter *s, size_t count)
{
    const uint64_t *items = s->items;
    uint32_t last = (uint32_t)(items[0] >> 32);
    for (size_t i = 1; i < count; i++) {
        uint32_t key = (uint32_t)(items[i] >> 32);
        if (__builtin_expect(key == last, 0)) {
            size_t first = i - 1;
            while (i + 1 < count && items[i + 1] >> 32 == key) i++;
            ud_phase_sort_items(s, first, i + 1 - first);
        }
        last = key;
    }
}

size_t ud_phase_sort_run(const ud_phase_sorter *sorter, uint32_t run)
{
    const ud_phase_sorter s = *sorter;
    size_t count = 0;
    for (stretch part = first_stretch(&s, run); part.count; part = next_stretch(&s, run, part))
        count += part.count;
    if (count == 0) return 0;

    int bits = ud_phase_digit_bits(count);
    uint32_t mask = (1u << bits) - 1, *low = s.counts, *high = low + mask + 1;
    uint32_t *keys = s.keys;
    if (s.runs > 1) set_keys(&s, run, bits, keys);
    count_digits(keys, count, bits, low, high);
    for (stretch part = first_stretch(&s, run); part.count; part = next_stretch(&s, run, part)) {
        move_all(keys, part.first, NULL, part.count, 0, mask, low, s.halfway);
        keys += part.count;
    }
    move_all(NULL, 0, s.halfway, count, bits, mask, high, s.items);
    settle_ties(sorter, count);
    return count;
}

void ud_phase_sort_fast(const ud_phase_sorter *sorter, double period)
{
    const ud_phase_sorter s = *sorter;
    ud_phase_deal(sorter, period, NULL);
    uint32_t *order = s.order;
    for (uint32_t run = 0; run < s.runs; run++) {
        size_t count = ud_phase_sort_run(sorter, run);
        if (s.runs == 1)
            for (size_t i = 0; i < count; i++) order[i] = (uint32_t)s.items[i];
        else
            for (size_t i = 0; i < count; i++)
                order[i] = (uint32_t)s.placed[(uint32_t)s.items[i]].value;
        order += count;
    }
}

#endif
