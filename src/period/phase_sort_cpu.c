/* The CPU's sort: two counting passes over the leading bits of the phase, whose cost does not
 * depend on how the phases cluster, and then the whole phase wherever those bits agree. */
#include "period/phase_sort.h"

#if UD_REAL_BITS == 64

/* Points whose loads all go before their stores. Where a processor may not guess that a load and an
 * earlier store differ, as in many virtual machines, each point otherwise waits for the last. */
#define BATCH 4
/* With more digits than this, the places being written no longer stay in the cache. */
#define FAR_DIGITS 4096

typedef int32_t key_vec __attribute__((vector_size(UD_LANES * sizeof(int32_t))));

static void set_keys(const ud_phase_sorter *s, double period)
{
    const double *time = s->time;
    uint32_t *keys = s->keys;
    double scale = (double)(1u << 2 * s->digit_bits);
    for (size_t j = 0, points = s->points; j < points; j += UD_LANES) {
        vec phase = vec_phase_of(vec_load(time + j), period);
        key_vec key = __builtin_convertvector(phase * scale, key_vec);
        memcpy(keys + j, &key, sizeof key);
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

/* Moves `count` items to their digits' next places. An item is a key above an index; without
 * `from`, they come from the keys in input order. */
UD_INLINE void place(const uint32_t *keys, const uint64_t *from, size_t first, size_t count,
                     int shift, uint32_t mask, uint32_t *next, uint64_t *to)
{
    uint64_t item[BATCH];
    uint32_t at[BATCH];
    UD_UNROLL
    for (size_t i = 0; i < count; i++)
        item[i] = from ? from[first + i] : (uint64_t)keys[first + i] << 32 | (first + i);
    UD_UNROLL
    for (size_t i = 0; i < count; i++) at[i] = next[item[i] >> (32 + shift) & mask]++;
    UD_UNROLL
    for (size_t i = 0; i < count; i++) to[at[i]] = item[i];
    if (mask < FAR_DIGITS) return;
    UD_UNROLL
    for (size_t i = 0; i < count; i++) __builtin_prefetch(to + at[i] + 4, 1);
}

UD_INLINE void place_all(const uint32_t *keys, const uint64_t *from, size_t points, int shift,
                         uint32_t mask, uint32_t *next, uint64_t *to)
{
    size_t i = 0;
    for (; i + BATCH <= points; i += BATCH) place(keys, from, i, BATCH, shift, mask, next, to);
    for (; i < points; i++) place(keys, from, i, 1, shift, mask, next, to);
}

static void settle_ties(const ud_phase_sorter *s, double period)
{
    const uint64_t *items = s->items;
    size_t points = s->points;
    uint32_t *order = s->order;
    for (size_t i = 0; i < points; i++) order[i] = (uint32_t)items[i];
    uint32_t last = (uint32_t)(items[0] >> 32);
    for (size_t i = 1; i < points; i++) {
        uint32_t key = (uint32_t)(items[i] >> 32);
        if (__builtin_expect(key == last, 0)) {
            size_t first = i - 1;
            while (i + 1 < points && items[i + 1] >> 32 == key) i++;
            ud_phase_sort_run(s, period, first, i + 1 - first);
        }
        last = key;
    }
}

void ud_phase_sort_fast(const ud_phase_sorter *sorter, double period)
{
    const ud_phase_sorter s = *sorter;
    uint32_t mask = (1u << s.digit_bits) - 1, *low = s.counts, *high = low + mask + 1;
    set_keys(&s, period);
    count_digits(s.keys, s.points, s.digit_bits, low, high);
    place_all(s.keys, NULL, s.points, 0, mask, low, s.halfway);
    place_all(NULL, s.halfway, s.points, s.digit_bits, mask, high, s.items);
    settle_ties(sorter, period);
}

#endif
