/* For *_cpu.c files in single precision: folding points into bins, and the bins' high words.
 *
 * A high word is its sum rounded down to a unit of 2^32. So a dip made of high words is no
 * shallower and no heavier than the true one, and its score is a bound from above. */
#ifndef UD_PERIOD_BINS_SIMD_H
#define UD_PERIOD_BINS_SIMD_H

#include <float.h>

#include "base/simd.h"
#include "period/box/bins.h"

#define HIGH_WHOLE ((real)(UD_BIN_WHOLE >> 32))
/* More than rounding can take from a bound, as a share of it. */
#define ROUNDING 1e-5
/* How far the best score may lie below the highest bound before a second pass is needed. */
#define MARGIN R(0x1p-7)
#define SLICE_POINTS ((size_t)8192) /* which stay in cache while several periods take them */
#define RING_POINTS (2 * UD_BINS_AHEAD)
/* Adding this leaves a place's bin in a double's high word, and its fraction in the low word. */
#define FIXED_POINT 0x1.8p20
#define FIXED_POINT_BINS (1 << 19)

enum { HIGH = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ }; /* which word of two is the high one */

typedef double time_vec __attribute__((vector_size(UD_VECTOR_BYTES)));
typedef uint32_t word_vec __attribute__((vector_size(UD_VECTOR_BYTES)));
typedef uint64_t bin_pair __attribute__((vector_size(16), may_alias));
typedef uint32_t bin_words __attribute__((vector_size(16), may_alias));

/* Bit i is the sign of lane i. */
UD_INLINE unsigned sign_bits(ivec lanes)
{
#if defined(UD_X86) && UD_VECTOR_BYTES == 64
    return _mm512_movepi32_mask((__m512i)lanes);
#elif defined(UD_X86)
    return (unsigned)UD_X86(movemask)((vec)lanes);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < UD_LANES; lane++) bits |= (unsigned)(lanes[lane] < 0) << lane;
    return bits;
#endif
}

/* One period's bins. A point that is within rounding of an edge is left to `exact_bin`, so that the
 * bins are always the reference's. */
typedef struct folding {
    ud_bin *bins;
    u32 count;
    double period, bin_days, cycle; /* which is in bins */
    u32 split; /* among so many bins, a point that ud_bls_place calls late goes `count` further */
    u32 (*exact_bin)(const struct folding *f, double time);
} folding;

/* The same, ready for vectors. Fractions are offset by 2^31, for signed comparison. */
typedef struct locator {
    double rate, bins_per_day, cycle, offset;
    int32_t split, shift, late_from, edge_width;
} locator;

UD_INLINE time_vec fixed_places(const locator *l, const double *from)
{
    time_vec time;
    memcpy(&time, from, sizeof time);
    time_vec cycles = ((time * l->rate - 0.5) + 0x1.8p52) - 0x1.8p52;
    return (time * l->bins_per_day + l->offset) - cycles * l->cycle;
}

/* Takes one word from each double of two vectors, in an order that crosses no 16 bytes. */
#define POINT_IN_LANE(lane) ((lane) / 4 * 2 + (lane) % 2 + (lane) % 4 / 2 * (UD_LANES / 2))
#define LANE_OF_WORD(lane, word) (2 * POINT_IN_LANE(lane) + (word))

/* Gives twice the bins of UD_LANES points, and marks those near an edge. */
UD_INLINE ivec locate(const locator *l, const double *time, bool splits, ivec *doubts)
{
    vec early = (vec)fixed_places(l, time), late = (vec)fixed_places(l, time + UD_LANES / 2);
    word_vec fraction = (word_vec)vec_shuffle(early, late, LANE_OF_WORD, 1 - HIGH) + (1u << 31);
    ivec bin = (ivec)vec_shuffle(early, late, LANE_OF_WORD, HIGH) & (FIXED_POINT_BINS - 1);
    *doubts = (ivec)fraction < l->edge_width;
    if (splits) {
        *doubts |= (ivec)(fraction - ((u32)l->late_from + (1u << 31))) < l->edge_width;
        bin += (bin < l->split) & ~((ivec)fraction < l->late_from) & l->shift;
    }
    return bin + bin;
}

UD_INLINE void locate_some(const folding *f, const locator *l, const double *time, bool splits,
                           u32 *words)
{
    UD_UNROLL
    for (size_t j = 0; j < UD_POINT_PADDING; j += UD_LANES) {
        ivec doubts, twice = locate(l, time + j, splits, &doubts);
        memcpy(words + j, &twice, sizeof twice);
        for (unsigned lanes = sign_bits(doubts); __builtin_expect(lanes, 0); lanes &= lanes - 1) {
            size_t lane = (size_t)__builtin_ctz(lanes);
            words[j + lane] = 2 * f->exact_bin(f, time[j + POINT_IN_LANE(lane)]);
        }
    }
}

/* Bins are found in vectors, some points ahead of the adding, so that the two overlap. */
UD_INLINE void fold_points(const ud_binned_curve *curve, const folding *f, bool splits)
{
    ud_bin *bins = f->bins;
    double bins_per_day = 1 / f->bin_days, late_share = f->cycle - (f->count - 1);
    /* In units of 2^-32 bins. Places are moved on by this, and the rate puts a point at the very
     * end of a cycle at the start of the next, so that every doubtful fraction is small. */
    double blur = floor(4 + 0x1p36 * DBL_EPSILON * curve->baseline * bins_per_day);
    if (blur > 0x1p28 || f->cycle >= FIXED_POINT_BINS - 1) {
        for (size_t j = 0; j < curve->count; j++)
            ud_bin_add(&bins[f->exact_bin(f, curve->time[j])], curve->points[j]);
        return;
    }
    locator l = {(1 + 6 * DBL_EPSILON) / f->period,
                 bins_per_day,
                 f->cycle,
                 FIXED_POINT + blur * 0x1p-32,
                 (int32_t)f->split,
                 (int32_t)f->count,
                 (int32_t)UD_MIN((0.5 - late_share) * 0x1p32, INT32_MAX),
                 INT32_MIN + 2 * (int32_t)blur};

    const double *time = curve->time;
    const bin_pair *points = (const bin_pair *)curve->points;
    _Alignas(vec)
        u32 ring[RING_POINTS]; /* places in words of 8 bytes, which an address can scale */
    for (size_t j = 0; j < UD_BINS_AHEAD; j += UD_POINT_PADDING)
        locate_some(f, &l, time + j, splits, ring + j);
    for (size_t j = 0, count = curve->count; j < count; j += UD_POINT_PADDING) {
        size_t ahead = j + UD_BINS_AHEAD;
        locate_some(f, &l, time + ahead, splits, ring + ahead % RING_POINTS);
        const u32 *words = ring + j % RING_POINTS;
        UD_UNROLL
        for (size_t k = 0; k < UD_POINT_PADDING; k++)
            *(bin_pair *)((uint64_t *)bins + words[k]) +=
                points[j + k - k % UD_LANES + POINT_IN_LANE(k % UD_LANES)];
    }
}

UD_INLINE void fold_together(const ud_binned_curve *curve, const folding *foldings, size_t count,
                             bool splits)
{
    size_t step = count > 1 ? SLICE_POINTS : curve->count;
    for (size_t first = 0; first < curve->count; first += step) {
        ud_binned_curve slice = {UD_MIN(step, curve->count - first), curve->baseline,
                                 curve->points + first, curve->time + first};
        for (size_t i = 0; i < count; i++) fold_points(&slice, &foldings[i], splits);
    }
}

/* The high words of four bins' weights, and of their signals. */
UD_INLINE void split_high_words(const bin_words bins[4], bin_words *weight, bin_words *signal)
{
#ifdef __x86_64__ /* compilers do not find these four shuffles */
    __m128 low = _mm_shuffle_ps((__m128)bins[0], (__m128)bins[1], 0xdd);
    __m128 high = _mm_shuffle_ps((__m128)bins[2], (__m128)bins[3], 0xdd);
    *weight = (bin_words)_mm_shuffle_ps(low, high, 0x88);
    *signal = (bin_words)_mm_shuffle_ps(low, high, 0xdd);
#else
    for (int k = 0; k < 4; k++) {
        (*weight)[k] = bins[k][HIGH];
        (*signal)[k] = bins[k][2 + HIGH];
    }
#endif
}

UD_INLINE void store_as_reals(real *to, bin_words words)
{
    typedef int32_t four_ints __attribute__((vector_size(16)));
    typedef real four_reals __attribute__((vector_size(16)));
    four_reals reals = __builtin_convertvector((four_ints)words, four_reals);
    memcpy(to, &reals, sizeof reals);
}

#define LANE_ACROSS(lane, distance) (((lane) ^ (distance)) % UD_LANES)

UD_INLINE real largest_lane(vec value)
{
    if (UD_LANES > 8) value = vec_max(value, vec_shuffle(value, value, LANE_ACROSS, 8));
    if (UD_LANES > 4) value = vec_max(value, vec_shuffle(value, value, LANE_ACROSS, 4));
    value = vec_max(value, vec_shuffle(value, value, LANE_ACROSS, 2));
    return vec_max(value, vec_shuffle(value, value, LANE_ACROSS, 1))[0];
}

#endif
