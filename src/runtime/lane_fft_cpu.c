/* The line filter of lane_fft.h and its two halves, a line to a lane. */
#include "runtime/lane_fft_butterflies.h"

#define MAX_RADIX 8
#define CACHE_LINE 64
/* A block this small goes through all its remaining stages in the first-level cache. */
#define RESIDENT_BYTES 16384

UD_INLINE cvec times(cvec a, cvec b)
{
    return cvec_times(a, b.re, b.im);
}

UD_INLINE cvec entry_at(const real *table, size_t index)
{
    return (cvec){vec_fill(table[2 * index]), vec_fill(table[2 * index + 1])};
}

UD_INLINE cvec twiddled(cvec a, const real *twiddles, int leg)
{
    return leg == 0 ? a : times(a, entry_at(twiddles, leg - 1));
}

/* One forward stage: each block of radix * span points becomes `radix` shorter problems. */
UD_INLINE void split_blocks(int radix, size_t span, const real *twiddles, cvec *points,
                            size_t count)
{
    for (cvec *block = points; block < points + count; block += radix * span) {
        for (size_t j = 0; j < span; j++) {
            cvec x[MAX_RADIX];
            UD_UNROLL
            for (int leg = 0; leg < radix; leg++) x[leg] = cvec_load(block + j + leg * span);
            butterfly(x, radix);
            UD_UNROLL
            for (int leg = 0; leg < radix; leg++)
                cvec_store(block + j + leg * span,
                           twiddled(x[leg], twiddles + 2 * j * (radix - 1), leg));
        }
    }
}

/* Undoes split_blocks, but for a factor of `radix`. */
UD_INLINE void merge_blocks(int radix, size_t span, const real *twiddles, cvec *points,
                            size_t count)
{
    for (cvec *block = points; block < points + count; block += radix * span) {
        for (size_t j = 0; j < span; j++) {
            cvec x[MAX_RADIX];
            UD_UNROLL
            for (int leg = 0; leg < radix; leg++)
                x[leg] = twiddled(exchanged(cvec_load(block + j + leg * span)),
                                  twiddles + 2 * j * (radix - 1), leg);
            butterfly(x, radix);
            UD_UNROLL
            for (int leg = 0; leg < radix; leg++)
                cvec_store(block + j + leg * span, exchanged(x[leg]));
        }
    }
}

UD_INLINE void prefetch_run(ud_lane_prefetch *ahead)
{
    if (ahead->runs == 0) return;
    for (size_t at = 0; at < ahead->run_bytes; at += CACHE_LINE)
        __builtin_prefetch(ahead->next + at, 0, 2);
    if (--ahead->runs > 0) ahead->next += ahead->pitch;
}

/* The innermost stage, the response and the innermost inverse stage, without leaving registers. */
UD_INLINE void respond_blocks(int radix, bool by_lane, real scale, const real *table, cvec *points,
                              size_t count, ud_lane_prefetch *ahead)
{
    for (size_t at = 0; at < count; at += radix) {
        cvec x[MAX_RADIX];
        prefetch_run(ahead);
        UD_UNROLL
        for (int leg = 0; leg < radix; leg++) x[leg] = cvec_load(points + at + leg);
        butterfly(x, radix);
        UD_UNROLL
        for (int leg = 0; leg < radix; leg++) {
            cvec entry =
                by_lane ? cvec_load((const cvec *)table + at + leg) : entry_at(table, at + leg);
            x[leg] = exchanged(add_scaled(times(x[leg], entry), x[leg], scale));
        }
        butterfly(x, radix);
        UD_UNROLL
        for (int leg = 0; leg < radix; leg++) cvec_store(points + at + leg, exchanged(x[leg]));
    }
}

typedef enum twist_form { NO_TWIST, WHOLE_TWIST, FACTORED_TWIST } twist_form;

UD_INLINE cvec twisted(cvec a, twist_form form, cvec of_block, const cvec *factors, int leg)
{
    if (form == NO_TWIST) return a;
    if (form == WHOLE_TWIST) return times(a, cvec_load(factors + leg));
    return times(a, leg == 0 ? of_block : times(of_block, cvec_load(factors + leg)));
}

/* The innermost stage alone, or its inverse, on the points from `first`. */
UD_INLINE void end_blocks(int radix, bool inverse, twist_form form, const ud_lane_twist *twist,
                          cvec *points, size_t first, size_t count, ud_lane_prefetch *ahead)
{
    const ud_lane_twist by = form == NO_TWIST ? (ud_lane_twist){0} : *twist;
    for (size_t at = first, block = first / radix; at < first + count; at += radix, block++) {
        cvec x[MAX_RADIX], of_block = {0};
        const cvec *factors = form == WHOLE_TWIST ? (const cvec *)by.whole + at : by.lanes_by_leg;
        if (form != WHOLE_TWIST) prefetch_run(ahead);
        if (form == FACTORED_TWIST)
            of_block = times(cvec_load((const cvec *)by.lanes_by_block + block),
                             entry_at(by.by_block, block));
        UD_UNROLL
        for (int leg = 0; leg < radix; leg++) {
            x[leg] = cvec_load(points + at + leg);
            if (inverse) x[leg] = twisted(exchanged(x[leg]), form, of_block, factors, leg);
        }
        butterfly(x, radix);
        UD_UNROLL
        for (int leg = 0; leg < radix; leg++)
            cvec_store(points + at + leg,
                       inverse ? exchanged(x[leg]) : twisted(x[leg], form, of_block, factors, leg));
    }
}

/* Calls `loop` with the radix as a constant. */
#define WITH_RADIX(radix, loop, ...)     \
    switch (radix) {                     \
    case 2: loop(2, __VA_ARGS__); break; \
    case 3: loop(3, __VA_ARGS__); break; \
    case 4: loop(4, __VA_ARGS__); break; \
    case 5: loop(5, __VA_ARGS__); break; \
    case 7: loop(7, __VA_ARGS__); break; \
    default: loop(8, __VA_ARGS__);       \
    }

static void split(const ud_lane_fft *fft, int stage, cvec *points, size_t count)
{
    size_t span = fft->span[stage];
    const real *twiddles = (const real *)fft->twiddles + 2 * span;
    WITH_RADIX(fft->radix[stage], split_blocks, span, twiddles, points, count)
}

static void merge(const ud_lane_fft *fft, int stage, cvec *points, size_t count)
{
    size_t span = fft->span[stage];
    const real *twiddles = (const real *)fft->twiddles + 2 * span;
    WITH_RADIX(fft->radix[stage], merge_blocks, span, twiddles, points, count)
}

static size_t block_size(const ud_lane_fft *fft, int stage)
{
    return (size_t)fft->radix[stage] * fft->span[stage];
}

/* Lines go depth first, this many points at a time: a larger block is split on reaching its start
 * and merged on reaching its end. */
UD_INLINE size_t resident_points(const ud_lane_fft *fft)
{
    int stage = 0;
    while (stage < fft->stages - 1 && block_size(fft, stage) * sizeof(cvec) > RESIDENT_BYTES)
        stage++;
    return block_size(fft, stage);
}

UD_INLINE void descend(const ud_lane_fft *fft, cvec *points, size_t at, size_t count)
{
    for (int stage = 0; stage < fft->stages - 1; stage++) {
        size_t size = UD_MAX(count, block_size(fft, stage));
        if (size == count || at % size == 0) split(fft, stage, points + at, size);
    }
}

UD_INLINE void ascend(const ud_lane_fft *fft, cvec *points, size_t at, size_t count)
{
    for (int stage = fft->stages - 2; stage >= 0; stage--) {
        size_t size = UD_MAX(count, block_size(fft, stage)), end = at + count;
        if (size == count || end % size == 0) merge(fft, stage, points + end - size, size);
    }
}

static void filter(const ud_lane_fft *fft, void *line, const void *table, ud_lane_prefetch *ahead)
{
    if (fft->stages == 0) return;
    cvec *points = line;
    memset(points + fft->size, 0, (fft->padded - fft->size) * sizeof(cvec));
    for (size_t at = 0, count = resident_points(fft); at < fft->padded; at += count) {
        descend(fft, points, at, count);
        WITH_RADIX(fft->radix[fft->stages - 1], respond_blocks, false, (real)fft->scale,
                   (const real *)table + 2 * at, points + at, count, ahead)
        ascend(fft, points, at, count);
    }
}

/* Bluestein's transform: a convolution with a chirp, between two products with one. */
static void transform_by_chirp(const ud_lane_dft *dft, bool inverse, cvec *points,
                               ud_lane_prefetch *ahead)
{
    for (size_t i = 0; i < dft->fft.size; i++) {
        cvec x = cvec_load(points + i);
        cvec_store(points + i, times(inverse ? exchanged(x) : x, entry_at(dft->chirp, i)));
    }
    filter(&dft->fft, points, dft->chirp_table, ahead);
    for (size_t i = 0; i < dft->fft.size; i++) {
        cvec x = times(cvec_load(points + i), entry_at(dft->chirp, i));
        cvec_store(points + i, inverse ? exchanged(x) : x);
    }
}

UD_INLINE void transform(const ud_lane_dft *dft, bool inverse, cvec *points,
                         const ud_lane_twist *twist, ud_lane_prefetch *ahead)
{
    const ud_lane_fft *fft = &dft->fft;
    if (dft->chirp) transform_by_chirp(dft, inverse, points, ahead);
    if (dft->chirp || fft->stages == 0) return;
    int radix = fft->radix[fft->stages - 1];
    for (size_t at = 0, count = resident_points(fft); at < fft->size; at += count) {
        if (!inverse) descend(fft, points, at, count);
        if (!twist) {
            WITH_RADIX(radix, end_blocks, inverse, NO_TWIST, twist, points, at, count, ahead)
        } else if (twist->whole) {
            WITH_RADIX(radix, end_blocks, inverse, WHOLE_TWIST, twist, points, at, count, ahead)
        } else {
            WITH_RADIX(radix, end_blocks, inverse, FACTORED_TWIST, twist, points, at, count, ahead)
        }
        if (inverse) ascend(fft, points, at, count);
    }
}

static void forward(const ud_lane_dft *dft, void *points, const ud_lane_twist *twist,
                    ud_lane_prefetch *ahead)
{
    transform(dft, false, points, twist, ahead);
}

static void backward(const ud_lane_dft *dft, void *points, const ud_lane_twist *twist,
                     ud_lane_prefetch *ahead)
{
    transform(dft, true, points, twist, ahead);
}

static void filter_lanes(const ud_lane_dft *dft, void *first, size_t lines, const void *table,
                         double scale, ud_lane_prefetch *ahead)
{
    const ud_lane_fft *fft = &dft->fft;
    const cvec *entries = table;
    cvec *points = first;
    size_t total = lines * fft->size;
    if (dft->chirp || fft->stages == 0) {
        forward(dft, points, NULL, ahead);
        for (size_t i = 0; i < total; i++) {
            cvec x = cvec_load(points + i);
            cvec_store(points + i, add_scaled(times(x, cvec_load(entries + i)), x, (real)scale));
        }
        backward(dft, points, NULL, ahead);
        return;
    }
    for (size_t at = 0, count = lines > 1 ? total : resident_points(fft); at < total; at += count) {
        descend(fft, points, at, count);
        WITH_RADIX(fft->radix[fft->stages - 1], respond_blocks, true, (real)scale,
                   (const real *)(entries + at), points + at, count, ahead)
        ascend(fft, points, at, count);
    }
}

const ud_lane_fft_loops UD_VARIANT(ud_lane_fft_cpu) = {UD_LANES, filter, forward, backward,
                                                       filter_lanes};
