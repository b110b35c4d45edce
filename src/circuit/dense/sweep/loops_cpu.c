/* Sweeps over runs, which stay (re, im) pairs, and products of panels, which do not. */
#include "circuit/dense/pass/tile.h"
#include "circuit/dense/sweep/launch.h"
#include "circuit/dense/sweep/loops.h"

/* Like terms round alike, so no running sum takes more than this many. */
#define RUNS_IN_A_SUM_BITS UD_BY_PRECISION(6, 4)

/* A vector of doubles, and as many reals. */
#define WIDE_LANES (UD_VECTOR_BYTES / 8)
#define WIDES_IN_RUN (2 * UD_RUN / WIDE_LANES)
typedef double wide __attribute__((vector_size(UD_VECTOR_BYTES), may_alias));
typedef real narrow __attribute__((vector_size(WIDE_LANES * sizeof(real)), may_alias));
typedef UD_BY_PRECISION(double, float) other_real;

UD_INLINE wide wide_load(const real *from)
{
#if UD_REAL_BITS == 32 && defined(__x86_64__) && UD_VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm_load_ps(from)); /* GCC would convert each half by itself */
#elif UD_REAL_BITS == 32 && defined(__x86_64__) && UD_VECTOR_BYTES == 64
    return _mm512_cvtps_pd(_mm256_load_ps(from));
#else
    return __builtin_convertvector(*(const narrow *)from, wide);
#endif
}

UD_INLINE double wide_sum(wide value)
{
    double sum = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++) sum += value[lane];
    return sum;
}

static void convert(void *to, const void *from, size_t amplitudes)
{
    real *restrict converted = to;
    const other_real *restrict parts = from;
    for (size_t i = 0; i < 2 * amplitudes; i++) converted[i] = (real)parts[i];
}

#define LANE_OF_PART(lane, part) ((lane) / 2 * 2 + (part) + (lane) % 2 * UD_LANES)

static void trade(void *zeros, void *ones, uint64_t over)
{
    uint64_t together = over & ~(over + 1), at = 0;
    if (2 * (together + 1) < UD_LANES) together = 0;
    do {
        real *low = (real *)zeros + 2 * at, *high = (real *)ones + 2 * at;
        if (!together) {
            real imaginary = low[1];
            low[1] = high[0];
            high[0] = imaginary;
        }
        for (size_t i = 0; together && i < 2 * (together + 1); i += UD_LANES) {
            vec zero = vec_load(low + i), one = vec_load(high + i);
            vec_store(low + i, vec_shuffle(zero, one, LANE_OF_PART, 0));
            vec_store(high + i, vec_shuffle(zero, one, LANE_OF_PART, 1));
        }
        at = ud_next_subset(at, over ^ together);
    } while (at);
}

static void negate(void *state, uint64_t base, uint64_t over)
{
    uint64_t together = over & ~(over + 1), apart = over ^ together, at = 0;
    do {
        real *parts = (real *)state + 2 * (base | at);
        if (2 * (together + 1) < UD_LANES)
            for (size_t i = 0; i < 2 * (together + 1); i++) parts[i] = -parts[i];
        else
            for (size_t i = 0; i < 2 * (together + 1); i += UD_LANES)
                vec_store(parts + i, -vec_load(parts + i));
        at = ud_next_subset(at, apart);
    } while (at);
}

/* ---- Runs ---- */

UD_INLINE void sum_few(const real *first, uint64_t over, bool squares, wide *sums)
{
    wide sum[WIDES_IN_RUN] = {0};
    uint64_t at = 0;
    do {
        UD_UNROLL
        for (int k = 0; k < WIDES_IN_RUN; k++) {
            wide value = wide_load(first + 2 * at + k * WIDE_LANES);
            if (squares) value *= value;
            sum[k] += value;
        }
        at = ud_next_subset(at, over);
    } while (at);
    UD_UNROLL
    for (int k = 0; k < WIDES_IN_RUN; k++) sums[k] = sum[k];
}

static void sum(const void *state, uint64_t base, uint64_t over, bool squares, ud_run_values *sums)
{
    wide *total = (wide *)sums->of;
    if (ud_bit_count(over) > RUNS_IN_A_SUM_BITS) {
        uint64_t top = ud_bit(UD_MASK_BITS - 1 - __builtin_clzll(over));
        ud_run_values upper;
        sum(state, base, over ^ top, squares, sums);
        sum(state, base | top, over ^ top, squares, &upper);
        UD_UNROLL
        for (int k = 0; k < WIDES_IN_RUN; k++) total[k] += ((const wide *)upper.of)[k];
    } else if (squares) {
        sum_few((const real *)state + 2 * base, over, true, total);
    } else {
        sum_few((const real *)state + 2 * base, over, false, total);
    }
}

static void reflect(void *state, uint64_t base, uint64_t over, const ud_run_values *scale,
                    const ud_run_values *shift)
{
    real times[2 * UD_RUN], plus[2 * UD_RUN];
    for (int i = 0; i < 2 * UD_RUN; i++) {
        times[i] = (real)scale->of[i];
        plus[i] = (real)shift->of[i];
    }
    uint64_t at = 0;
    do { /* downwards, as what the sum read last is still in the cache */
        real *run = (real *)state + 2 * (base | (over ^ at));
        UD_UNROLL
        for (int k = 2 * UD_RUN - UD_LANES; k >= 0; k -= UD_LANES)
            vec_store(run + k, vec_load(run + k) * vec_load(times + k) + vec_load(plus + k));
        at = ud_next_subset(at, over);
    } while (at);
}

#if WIDE_LANES == 2
#define WIDE_PAIRS(first, second) first, second
#elif WIDE_LANES == 4
#define WIDE_PAIRS(first, second) first, second, (first) + 2, (second) + 2
#else
#define WIDE_PAIRS(first, second) \
    first, second, (first) + 2, (second) + 2, (first) + 4, (second) + 4, (first) + 6, (second) + 6
#endif
#if defined(__clang__) || __GNUC__ >= 12
#define WITHIN_PAIRS(value, first, second) \
    __builtin_shufflevector(value, value, WIDE_PAIRS(first, second))
#else
typedef int64_t wide_lanes __attribute__((vector_size(UD_VECTOR_BYTES)));
#define WITHIN_PAIRS(value, first, second) \
    __builtin_shuffle(value, (wide_lanes){WIDE_PAIRS(first, second)})
#endif

/* In double, which costs nothing beside the trip through memory. */
static void scale(void *state, uint64_t base, uint64_t over, const ud_run_values *factors)
{
    wide re[WIDES_IN_RUN], im[WIDES_IN_RUN], signs;
    for (int lane = 0; lane < WIDE_LANES; lane++) signs[lane] = lane % 2 ? 1 : -1;
    UD_UNROLL
    for (int k = 0; k < WIDES_IN_RUN; k++) {
        wide factor = ((const wide *)factors->of)[k];
        re[k] = WITHIN_PAIRS(factor, 0, 0);
        im[k] = WITHIN_PAIRS(factor, 1, 1) * signs;
    }
    uint64_t at = 0;
    do {
        real *run = (real *)state + 2 * (base | at);
        UD_UNROLL
        for (int k = 0; k < WIDES_IN_RUN; k++) {
            wide value = wide_load(run + k * WIDE_LANES);
            value = value * re[k] + WITHIN_PAIRS(value, 1, 0) * im[k];
            ((narrow *)run)[k] = __builtin_convertvector(value, narrow);
        }
        at = ud_next_subset(at, over);
    } while (at);
}

/* ---- Panels ---- */

/* Where the columns of a strip are. */
typedef struct strip_lanes {
    uint64_t strips; /* the bits that number them */
    uint64_t of[UD_LANES];
    int count;
    bool are_adjacent;
} strip_lanes;

UD_INLINE strip_lanes find_lanes(const ud_panel *panel)
{
    uint64_t bits = ud_lowest_bits(panel->over, LANE_BITS);
    strip_lanes lanes = {.strips = panel->over ^ bits,
                         .count = 1 << ud_bit_count(bits),
                         .are_adjacent = bits == UD_LANES - 1};
    for (int lane = 1; lane < UD_LANES; lane++)
        lanes.of[lane] = ud_next_subset(lanes.of[lane - 1], bits);
    return lanes;
}

#define LANE_PART(lane, part) from[2 * lanes.of[lane] + (part)]

static void fill_panel(const ud_panel *panel)
{
    const strip_lanes lanes = find_lanes(panel);
    const ivec used = (ivec){UD_EACH_LANE(UD_LANE_PLUS, 0)} < lanes.count;
    vec *to = panel->strips;
    uint64_t at = 0;
    do {
        for (size_t row = 0; row < panel->row_count; row++, to += 2) {
            const real *from = (real *)panel->state + 2 * (panel->base | at | panel->rows[row]);
            if (lanes.are_adjacent) {
                vec_load_complex(from, &to[0], &to[1]);
            } else {
                to[0] = (vec)(used & (ivec)(vec){UD_EACH_LANE(LANE_PART, 0)});
                to[1] = (vec)(used & (ivec)(vec){UD_EACH_LANE(LANE_PART, 1)});
            }
        }
        at = ud_next_subset(at, lanes.strips);
    } while (at);
}

/* The sum over the columns of one row times the conjugate of another. */
UD_INLINE ud_complex correlate_rows(const real *a, const real *b, size_t strips, size_t stride)
{
    enum { HALVES = UD_LANES / WIDE_LANES };
    wide sums[HALVES][4] = {0};
    for (; strips; strips--, a += stride, b += stride) {
        UD_UNROLL
        for (int k = 0; k < HALVES; k++) {
            wide a_re = wide_load(a + k * WIDE_LANES), b_re = wide_load(b + k * WIDE_LANES);
            wide a_im = wide_load(a + k * WIDE_LANES + UD_LANES);
            wide b_im = wide_load(b + k * WIDE_LANES + UD_LANES);
            sums[k][0] += a_re * b_re;
            sums[k][1] += a_im * b_im;
            sums[k][2] += a_im * b_re;
            sums[k][3] += a_re * b_im;
        }
    }
    wide re = {0}, im = {0};
    UD_UNROLL
    for (int k = 0; k < HALVES; k++) {
        re += sums[k][0] + sums[k][1];
        im += sums[k][2] - sums[k][3];
    }
    return CMPLX(wide_sum(re), wide_sum(im));
}

static void correlate(const ud_panel *panel, ud_complex *matrix)
{
    size_t strips = ud_bit(UD_MAX(ud_bit_count(panel->over) - LANE_BITS, 0));
    size_t rows = panel->row_count, stride = 2 * UD_LANES * rows;
    for (size_t row = 0; row < rows; row++) {
        const real *a = (const real *)panel->strips + 2 * UD_LANES * row;
        matrix[row * rows + row] += creal(correlate_rows(a, a, strips, stride));
        for (size_t column = row + 1; column < rows; column++)
            matrix[row * rows + column] +=
                correlate_rows(a, a + 2 * UD_LANES * (column - row), strips, stride);
    }
}

static void fill_band(const ud_sweep_site *site, const ud_complex *matrix, size_t first_row,
                      real *band)
{
    size_t rows = ud_bit(site->target_count), across = site->transpose ? rows : 1;
    const ud_complex *from[UD_BAND_ROWS];
    for (size_t i = 0; i < UD_BAND_ROWS; i++)
        from[i] = matrix + (first_row + i) % rows * (site->transpose ? 1 : rows);
    double sign = site->conjugate ? -1 : 1;
    for (size_t column = 0; column < rows; column++) {
        UD_UNROLL
        for (int i = 0; i < UD_BAND_ROWS; i++) {
            *band++ = (real)creal(from[i][column * across]);
            *band++ = (real)(sign * cimag(from[i][column * across]));
        }
    }
}

UD_INLINE void add_products(const real *band, const vec *strip, size_t terms, cvec *totals)
{
    vec re[UD_BAND_ROWS] = {0}, im[UD_BAND_ROWS] = {0};
    for (; terms; terms--, strip += 2, band += 2 * UD_BAND_ROWS) {
        UD_UNROLL
        for (int i = 0; i < UD_BAND_ROWS; i++) {
            re[i] += strip[0] * band[2 * i];
            im[i] += strip[1] * band[2 * i];
        }
        UD_UNROLL
        for (int i = 0; i < UD_BAND_ROWS; i++) {
            re[i] -= strip[1] * band[2 * i + 1];
            im[i] += strip[0] * band[2 * i + 1];
        }
    }
    UD_UNROLL
    for (int i = 0; i < UD_BAND_ROWS; i++) {
        totals[i].re += re[i];
        totals[i].im += im[i];
    }
}

UD_INLINE void store_strip(real *to, const strip_lanes *lanes, const cvec *value)
{
    if (lanes->are_adjacent) {
        vec_store_complex(to, value->re, value->im);
        return;
    }
    for (int lane = 0; lane < lanes->count; lane++) {
        to[2 * lanes->of[lane]] = value->re[lane];
        to[2 * lanes->of[lane] + 1] = value->im[lane];
    }
}

static void multiply(const ud_panel *panel, const ud_sweep_site *site, const ud_complex *matrix,
                     size_t first_row, void *band)
{
    fill_band(site, matrix, first_row, band);
    const strip_lanes lanes = find_lanes(panel);
    const size_t rows = panel->row_count, terms = UD_MIN(rows, UD_TERMS_IN_A_SUM);
    const vec *strip = panel->strips;
    uint64_t at = 0;
    do {
        cvec totals[UD_BAND_ROWS];
        UD_UNROLL
        for (int i = 0; i < UD_BAND_ROWS; i++) totals[i].re = totals[i].im = vec_fill(0);
        for (size_t first = 0; first < rows; first += terms, strip += 2 * terms)
            add_products((const real *)band + 2 * UD_BAND_ROWS * first, strip, terms, totals);
        for (size_t i = 0; i < UD_MIN(rows, UD_BAND_ROWS); i++) {
            uint64_t index = panel->base | at | panel->rows[first_row + i];
            store_strip((real *)panel->state + 2 * index, &lanes, &totals[i]);
        }
        at = ud_next_subset(at, lanes.strips);
    } while (at);
}

const ud_sweep_loops UD_VARIANT(ud_circuit_sweeps) = {
    LANE_BITS, convert, negate, trade, sum, reflect, scale, fill_panel, correlate, multiply};
