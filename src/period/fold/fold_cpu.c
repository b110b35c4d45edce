/* The CPU loops that fold a curve. Each lane is a trial with a table of its own, so that points in
 * a row do not queue on one cell. Whatever is too near an edge to call goes to ud_fold_cell. */
#include <float.h>

#include "base/simd.h"
#include "period/fold/fold_loops.h"

#define TRIALS UD_FOLD_TRIALS
#define VECTORS (TRIALS / UD_WIDE_LANES)
#define PAIRS (TRIALS / 2)
#define STRETCH 32       /* points whose cells are found before any is added */
#define POINTS_AHEAD 128 /* fetched early, for a curve that is larger than the caches */
#define WORD_VECTOR_BYTES (UD_VECTOR_BYTES < 32 ? UD_VECTOR_BYTES : 32)

/* Adding this to fewer than FEW_CYCLES leaves their fraction in a double's lower half. */
#define FRACTION_SHIFT 0x1.8p20
#define FEW_CYCLES 5e5

typedef u32 u32_vec __attribute__((vector_size(UD_VECTOR_BYTES)));
typedef u64 word_vec __attribute__((vector_size(WORD_VECTOR_BYTES), may_alias, aligned(8)));

/* A point's cells, times TRIALS. Pair i has trial i in its lower half, and trial i + PAIRS above.
 */
typedef union places {
    u64_vec vectors[VECTORS / 2];
    u64 pairs[PAIRS];
} places;

typedef struct phaser {
    f64_vec frequency[VECTORS];
    u64_vec factor; /* cells x TRIALS */
    double shift;
    u32 doubt;
} phaser;

UD_INLINE u64_vec multiply_lower_halves(u64_vec a, u64_vec b)
{
#if defined(__x86_64__) && UD_VECTOR_BYTES == 64
    return (u64_vec)_mm512_mul_epu32((__m512i)a, (__m512i)b);
#elif defined(__x86_64__) && UD_VECTOR_BYTES == 32
    return (u64_vec)_mm256_mul_epu32((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (u64_vec)_mm_mul_epu32((__m128i)a, (__m128i)b);
#elif defined(__aarch64__)
    return (u64_vec)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

UD_INLINE u32_vec lesser(u32_vec a, u32_vec b)
{
#if defined(__x86_64__) && UD_VECTOR_BYTES == 64
    return (u32_vec)_mm512_min_epu32((__m512i)a, (__m512i)b);
#elif defined(__x86_64__) && UD_VECTOR_BYTES == 32
    return (u32_vec)_mm256_min_epu32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (u32_vec)(a < b));
#endif
}

/* The upper half over TRIALS is the cell. If the point may be on an edge, the lower half is no more
 * than the phaser's `doubt`. */
UD_INLINE u64_vec scaled_phase(const phaser *by, double time, int vector, bool many_cycles)
{
    f64_vec cycles = time * by->frequency[vector];
    if (many_cycles) cycles -= (cycles + 0x1.8p52) - 0x1.8p52;
    return multiply_lower_halves((u64_vec)(cycles + by->shift), by->factor);
}

/* Returns whether any is in doubt. */
UD_INLINE bool find_places(const phaser *given, const ud_fold_point *points, size_t count,
                           bool many_cycles, places *out)
{
    const phaser by = *given;
    const u64 whole_cells = (u32)-TRIALS;
    u32_vec least = ~(u32_vec){0};
    for (size_t j = 0; j < count; j++) {
        double time = points[j].time;
        UD_UNROLL
        for (int v = 0; v < VECTORS / 2; v++) {
            u64_vec lower = scaled_phase(&by, time, v, many_cycles);
            u64_vec upper = scaled_phase(&by, time, v + VECTORS / 2, many_cycles);
            least = lesser(least, lesser((u32_vec)lower, (u32_vec)upper));
            out[j].vectors[v] = ((lower >> 32) & whole_cells) | (upper & (whole_cells << 32));
        }
    }
    return vec_any((ivec)((u64_vec)(least <= by.doubt) & UINT32_MAX));
}

static void settle_doubts(const phaser *by, const ud_fold_shape *shape, const double *period,
                          const ud_fold_point *point, places *found)
{
    u64 place[TRIALS];
    for (int v = 0; v < VECTORS; v++) {
        u64_vec scaled = scaled_phase(by, point->time, v, true);
        for (int lane = 0, i = v * UD_WIDE_LANES; lane < UD_WIDE_LANES; lane++, i++)
            place[i] = (u32)scaled[lane] <= by->doubt ? ud_fold_cell(shape, point->time, period[i])
                                                      : (scaled[lane] >> 32) / TRIALS;
    }
    for (int i = 0; i < PAIRS; i++) found->pairs[i] = (place[i] | place[i + PAIRS] << 32) * TRIALS;
}

UD_INLINE void add_points(const ud_fold_point *points, size_t count, const places *found,
                          size_t word_pitch, u64 *table)
{
    for (size_t j = 0; j < count; j++) {
        u64 *sums = table + points[j].word * word_pitch, amount = points[j].amount;
        __builtin_prefetch(points + j + POINTS_AHEAD);
        __asm__("" : "+r"(sums)); /* or the compiler adds the word's offset to every place */
        UD_UNROLL
        for (size_t i = 0; i < PAIRS; i++) {
            u64 pair = found[j].pairs[i];
            (sums + i)[(u32)pair] += amount;
            (sums + i + PAIRS)[pair >> 32] += amount;
        }
    }
}

/* Phases move on by more than their error, so that a point on an edge ends up just past it. */
static phaser phaser_for(const ud_fold_trials *trials, size_t cells)
{
    double error = (double)(i64)(2 + 0x1p32 * 4 * DBL_EPSILON * trials->most_cycles);
    phaser by = {.factor = (u64_vec){0} + cells * TRIALS,
                 .shift = FRACTION_SHIFT + error * 0x1p-32,
                 .doubt = (u32)UD_MIN(2 * error * (double)(cells * TRIALS), (double)UINT32_MAX)};
    memcpy(by.frequency, trials->frequency, sizeof by.frequency);
    return by;
}

static void by_points(const ud_fold *fold, const ud_fold_trials *trials, u64 *table)
{
    const size_t cells = fold->shape.cells, word_pitch = cells * TRIALS;
    const ud_fold_point *points = fold->points, *end = points + fold->count;
    memset(table, 0, fold->words * word_pitch * sizeof *table);
    for (; points->time == 0; points++) /* always on an edge, and never in doubt */
        for (size_t i = 0; i < TRIALS; i++) table[points->word * word_pitch + i] += points->amount;

    const phaser by = phaser_for(trials, cells);
    _Alignas(64) places found[STRETCH];
    for (size_t count; (count = UD_MIN((size_t)(end - points), STRETCH)); points += count) {
        bool in_doubt = trials->most_cycles < FEW_CYCLES
                            ? find_places(&by, points, count, false, found)
                            : find_places(&by, points, count, true, found);
        for (size_t j = 0; in_doubt && j < count; j++)
            if (find_places(&by, &points[j], 1, true, &found[j]))
                settle_doubts(&by, &fold->shape, trials->period, &points[j], &found[j]);
        add_points(points, count, found, word_pitch, table);
    }
}

/* ---- By edges ---- */

typedef struct edge_walk {
    const ud_fold *fold;
    const ud_edge_index *index;
    const double *period;
    u64 step[TRIALS];    /* from one edge's position to the next */
    size_t last[TRIALS]; /* edge that may be before a point; edge 0 is at time 0 */
} edge_walk;

UD_INLINE void add_words(u64 *restrict to, const u64 *restrict from, size_t pitch)
{
    if (pitch == 1)
        *to += *from;
    else
        for (size_t word = 0; word < pitch; word += sizeof(word_vec) / sizeof *to)
            *(word_vec *)(to + word) += *(const word_vec *)(from + word);
}

/* For some of the trials, adds the running sum at each edge to the cell that the edge begins. */
UD_INLINE void add_edges(const edge_walk *walk, size_t first_edge, size_t first_trial,
                         size_t trial_count, size_t pitch, u64 *work)
{
    const u64 *entries = walk->index->entries, *running = walk->index->running;
    const size_t cells = walk->fold->shape.cells, last = walk->last[first_trial];
    const u32 doubt = (u32)(2 * walk->index->margin);
    for (size_t edge = first_edge, cell = edge % cells; edge <= last; edge++) {
        u64 *sums = work + cell * TRIALS * pitch;
        UD_UNROLL
        for (size_t k = 0; k < trial_count; k++) {
            size_t i = first_trial + k;
            u64 position = edge * walk->step[i], found = position + entries[position >> 32];
            size_t before = found >> 32;
            if (__builtin_expect((i64)found < 0 || (u32)found < doubt, 0))
                before = ud_edge_search(walk->fold, walk->index, position, cell, walk->period[i]);
            add_words(sums + i * pitch, running + before * pitch, pitch);
        }
        cell = cell + 1 < cells ? cell + 1 : 0;
    }
}

/* Nearby trials read nearby memory, so they go together as far as the first has edges. */
UD_INLINE void add_all_edges(const edge_walk *walk, size_t pitch, u64 *work)
{
    add_edges(walk, 1, 0, TRIALS, pitch, work);
    for (size_t i = 1; i < TRIALS; i++) add_edges(walk, walk->last[0] + 1, i, 1, pitch, work);
}

static void take_differences(const edge_walk *walk, const u64 *work, u64 *table)
{
    const size_t cells = walk->fold->shape.cells, pitch = walk->index->pitch;
    const u64 *total = walk->index->running + walk->fold->count * pitch;
    size_t last_cell[TRIALS];
    for (size_t i = 0; i < TRIALS; i++) last_cell[i] = walk->last[i] % cells;
    for (size_t word = 0; word < walk->fold->words; word++, table += cells * TRIALS) {
        for (size_t cell = 0; cell < cells; cell++) {
            const u64 *begins = work + cell * TRIALS * pitch + word;
            const u64 *ends = cell + 1 < cells ? begins + TRIALS * pitch : work + word;
            for (size_t i = 0; i < TRIALS; i++)
                table[cell * TRIALS + i] = ends[i * pitch] - begins[i * pitch];
        }
        for (size_t i = 0; i < TRIALS; i++) table[last_cell[i] * TRIALS + i] += total[word];
    }
}

static void by_edges(const ud_fold *fold, const ud_edge_index *index, const ud_fold_trials *trials,
                     u64 *work, u64 *table)
{
    edge_walk walk = {fold, index, trials->period, {0}, {0}};
    for (size_t i = 0; i < TRIALS; i++) {
        double step = index->scale * trials->period[i] / (double)fold->shape.cells;
        walk.step[i] = (u64)UD_MIN(step, 0x1p62);
        walk.last[i] = index->end / walk.step[i];
    }
    memset(work, 0, fold->shape.cells * TRIALS * index->pitch * sizeof *work);
    if (index->pitch == 1)
        add_all_edges(&walk, 1, work);
    else if (index->pitch == UD_EDGE_WORDS)
        add_all_edges(&walk, UD_EDGE_WORDS, work);
    else
        add_all_edges(&walk, index->pitch, work);
    take_differences(&walk, work, table);
}

const ud_fold_loops UD_VARIANT(ud_fold_cpu) = {by_points, by_edges};
