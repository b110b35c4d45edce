/* The CPU loops of the non-uniform FFT. */
#include "period/harmonic/sums_loops.h"
#include "period/phase_simd.h"

enum {
    TAPS = UD_WINDOW_TAPS(UD_REAL_BITS),
    TERMS = UD_WINDOW_TERMS(UD_REAL_BITS),
    TAP_VECTORS = (TAPS + UD_LANES - 1) / UD_LANES, /* the table has zeros past the last tap */
    TILE = 64                                       /* points that are spread together */
};

/* Where a tile's points fall on the ring at one harmonic. */
typedef struct footprint {
    /* Each point's taps, with a vector of zeros on either side, so that they can be read at any
     * shift and added to whole, aligned vectors of cells. */
    vec weights[TILE * (TAP_VECTORS + 1) + 1];
    real cosine[TILE], sine[TILE];
    size_t first_cell[TILE];
} footprint;

static size_t taps_at(size_t point)
{
    return point * (TAP_VECTORS + 1) + 1;
}

static const real *window_table(const ud_sums_work *work)
{
    return (const real *)&work->request->window.table;
}

#define LANE_REVERSED(lane, last) ((last) - (lane))

/* The window is symmetric, so the even and odd powers for one vector of taps also give its mirror
 * image. Their coefficients stay in registers throughout. */
UD_INLINE void weigh(footprint *tile, const real *offsets, size_t count, const real *table,
                     size_t part)
{
    _Static_assert(TERMS % 2 == 1, "the highest power must be even");
    vec c[TERMS];
    UD_UNROLL
    for (size_t power = 0; power < TERMS; power++)
        c[power] = vec_load(table + power * UD_WINDOW_PITCH + part * UD_LANES);
    for (size_t j = 0; j < count; j++) {
        vec squared = vec_fill(offsets[j] * offsets[j]), even = c[TERMS - 1], odd = c[TERMS - 2];
        UD_UNROLL
        for (int power = TERMS - 3; power >= 0; power -= 2) {
            even = even * squared + c[power];
            if (power > 0) odd = odd * squared + c[power - 1];
        }
        odd *= offsets[j];
        vec *taps = tile->weights + taps_at(j), mirror = even - odd;
        taps[TAP_VECTORS - 1 - part] = vec_shuffle(mirror, mirror, LANE_REVERSED, UD_LANES - 1);
        taps[part] = even + odd; /* last, since a lone vector is its own mirror image */
    }
}

static void place(const ud_sums_work *work, const double *time, size_t count, int harmonic,
                  double middle_frequency, footprint *tile)
{
    for (size_t j = 0; j < count; j += UD_LANES) {
        vec sine, cosine;
        vec_sincos_turns(vec_phase(time + j, harmonic * middle_frequency), &sine, &cosine);
        vec_store(tile->cosine + j, cosine);
        vec_store(tile->sine + j, sine);
    }

    size_t cells = work->plan->length * work->plan->rows;
    double cells_per_day = harmonic * work->request->grid->step * (double)cells;
    real offsets[TILE];
    for (size_t j = 0; j < count; j++) {
        double position = time[j] * cells_per_day;
        int64_t whole = (int64_t)position;
        offsets[j] = (real)(2 * (position - (double)whole) - 1);
        tile->first_cell[j] = ((size_t)whole & (cells - 1)) + (UD_RING_MARGIN - (TAPS / 2 - 1));
    }
    for (size_t part = 0; 2 * part < TAP_VECTORS; part++)
        weigh(tile, offsets, count, window_table(work), part);
}

/* Kahan's sum, if `compensated`: what a cell has lost to rounding lies `lost` reals after it. */
UD_INLINE void add_to_cells(real *cells, vec value, size_t lost, bool compensated)
{
    vec before = vec_load(cells), owed = value;
    if (compensated) owed += vec_load(cells + lost);
    vec after = before + owed;
    vec_store(cells, after);
    if (compensated) vec_store(cells + lost, owed - (after - before));
}

UD_INLINE void deposit(const footprint *tile, const double *strength, size_t count, real *cells,
                       size_t pitch, bool compensated)
{
    for (size_t j = 0; j < count; j++) {
        real along = (real)strength[j] * tile->cosine[j],
             across = (real)strength[j] * tile->sine[j];
        size_t shift = tile->first_cell[j] % UD_LANES, first = tile->first_cell[j] - shift;
        const real *taps = (const real *)(tile->weights + taps_at(j)) - shift;
        UD_UNROLL
        for (size_t part = 0; part <= TAP_VECTORS; part++) {
            size_t at = first + part * UD_LANES;
            vec weight = vec_load(taps + part * UD_LANES);
            add_to_cells(cells + at, weight * along, 2 * pitch, compensated);
            add_to_cells(cells + pitch + at, weight * across, 2 * pitch, compensated);
        }
    }
}

static size_t reach_of(const ud_sums_work *work, size_t term)
{
    return ud_sums_reach(work->request, work->plan->length * work->plan->rows,
                         work->request->terms[term].harmonic);
}

/* The real parts of a term's cells, their imaginary parts, and perhaps what each has lost. */
static size_t parts_of(const ud_sums_work *work)
{
    return work->plan->compensated ? 4 : 2;
}

static real *cells_of(const ud_sums_work *work, size_t term)
{
    return (real *)work->cells + parts_of(work) * term * work->plan->reach;
}

static void spread(const ud_sums_work *work, size_t first, double middle_frequency)
{
    const ud_sums_term *terms = work->request->terms;
    size_t pitch = work->plan->reach, end = ud_sums_run_end(work->request, first);
    for (size_t t = first; t < end; t++)
        for (size_t part = 0; part < parts_of(work); part++)
            memset(cells_of(work, t) + part * pitch, 0, reach_of(work, t) * sizeof(real));
    footprint tile;
    memset(tile.weights, 0, sizeof tile.weights);
    size_t stop = terms[first].first + ud_round_up(terms[first].count, UD_LANES);
    for (size_t point = terms[first].first; point < stop; point += TILE) {
        size_t count = UD_MIN(stop - point, (size_t)TILE);
        place(work, work->request->time + point, count, terms[first].harmonic, middle_frequency,
              &tile);
        for (size_t t = first; t < end; t++) {
            if (work->plan->compensated)
                deposit(&tile, terms[t].strength + point, count, cells_of(work, t), pitch, true);
            else
                deposit(&tile, terms[t].strength + point, count, cells_of(work, t), pitch, false);
        }
    }
}

/* The twists of cells that are `gap` apart, from `first`. Their angles are exact. */
UD_INLINE void twists_from(const ud_sums_plan *plan, size_t row, size_t first, size_t gap, vec *re,
                           vec *im)
{
    size_t cells = plan->length * plan->rows;
    vec steps = vec_lane_numbers() * (real)(row * gap) + (real)(row * first & (cells - 1));
    vec_sincos_turns(steps * (R(1.0) / (real)cells), im, re);
}

/* For one line's length of cells. Each cell's is that of its stretch's first cell, times that of
 * its place in the stretch. */
static void make_twist(const ud_sums_work *work, size_t row)
{
    enum { STRETCH = 4 * UD_RING_MARGIN, VECTORS = STRETCH / UD_LANES };
    size_t length = work->plan->length;
    real *re = work->twist, *im = re + length;
    vec near_re[VECTORS], near_im[VECTORS], far_re = {0}, far_im = {0};
    for (size_t i = 0; i < VECTORS; i++)
        twists_from(work->plan, row, i * UD_LANES, 1, &near_re[i], &near_im[i]);
    for (size_t at = 0, lane = 0; at < length; lane = (lane + 1) % UD_LANES) {
        if (lane == 0) twists_from(work->plan, row, at - UD_RING_MARGIN, STRETCH, &far_re, &far_im);
        real cosine = far_re[lane], sine = far_im[lane];
        for (size_t i = 0; i < VECTORS && at < length; i++, at += UD_LANES) {
            vec_store(re + at, near_re[i] * cosine - near_im[i] * sine);
            vec_store(im + at, near_re[i] * sine + near_im[i] * cosine);
        }
    }
}

/* What a cell's twist gains with each further line's length. */
typedef struct laps {
    real re[UD_SUMS_MOST_ROWS + 2 * UD_LANES], im[UD_SUMS_MOST_ROWS + 2 * UD_LANES];
} laps;

static void make_laps(const ud_sums_plan *plan, size_t row, laps *out)
{
    for (size_t lap = 0; lap * plan->length < plan->reach; lap += UD_LANES) {
        vec steps, re, im;
        for (size_t lane = 0; lane < UD_LANES; lane++)
            steps[lane] = (real)(row * (lap + lane) & (plan->rows - 1));
        vec_sincos_turns(steps * (R(1.0) / (real)plan->rows), &im, &re);
        vec_store(out->re + lap, re);
        vec_store(out->im + lap, im);
    }
}

/* Adds up the cells that lie a line's length apart, twisted unless `turns` is NULL. */
UD_INLINE void fold(const ud_sums_work *work, size_t term, const laps *turns)
{
    enum { VECTORS = UD_MIN(UD_RING_MARGIN / UD_LANES, 4) }; /* `reach` is a multiple of these */
    size_t length = work->plan->length, pitch = work->plan->reach, reach = reach_of(work, term);
    const real *cells = cells_of(work, term), *twist = work->twist;
    real *line = work->line;
    for (size_t start = 0; start < length; start += VECTORS * UD_LANES) {
        vec sum_re[VECTORS], sum_im[VECTORS];
        UD_UNROLL
        for (size_t i = 0; i < VECTORS; i++) {
            sum_re[i] = start < reach ? vec_load(cells + start + i * UD_LANES) : vec_fill(0);
            sum_im[i] =
                start < reach ? vec_load(cells + pitch + start + i * UD_LANES) : vec_fill(0);
        }
        for (size_t at = start + length, lap = 1; at < reach; at += length, lap++) {
            UD_UNROLL
            for (size_t i = 0; i < VECTORS; i++) {
                vec re = vec_load(cells + at + i * UD_LANES);
                vec im = vec_load(cells + pitch + at + i * UD_LANES);
                sum_re[i] =
                    turns ? sum_re[i] + re * turns->re[lap] - im * turns->im[lap] : sum_re[i] + re;
                sum_im[i] =
                    turns ? sum_im[i] + re * turns->im[lap] + im * turns->re[lap] : sum_im[i] + im;
            }
        }
        real *to = line + 2 * ((start - UD_RING_MARGIN) & (length - 1));
        UD_UNROLL
        for (size_t i = 0; i < VECTORS; i++) {
            vec re = sum_re[i], im = sum_im[i];
            if (turns) {
                vec cosine = vec_load(twist + start + i * UD_LANES);
                vec sine = vec_load(twist + length + start + i * UD_LANES);
                re = sum_re[i] * cosine - sum_im[i] * sine;
                im = sum_re[i] * sine + sum_im[i] * cosine;
            }
            vec_store_complex(to + 2 * i * UD_LANES, re, im);
        }
    }
}

/* Several vectors go through the polynomial together, since each step waits for the one before. */
static void make_correction(const ud_sums_work *work, size_t row)
{
    enum {
        VECTORS = UD_MIN(UD_SUMS_ROW_MULTIPLE / UD_LANES, 8),
        LAST = UD_CORRECTION_TERMS(UD_REAL_BITS) - 1
    };
    const ud_sums_plan *plan = work->plan;
    real scale = (real)(2 / (work->request->window.band * (double)plan->length));
    real first = (real)row / (real)plan->rows - (real)plan->row_trials / 2;
    const real *coefficients = window_table(work) + (ptrdiff_t)UD_CORRECTION_AT;
    real *correction = work->correction;
    for (size_t j = 0, count = plan->row_trials; j < count; j += VECTORS * UD_LANES) {
        vec argument[VECTORS], sum[VECTORS];
        UD_UNROLL
        for (size_t i = 0; i < VECTORS; i++) {
            size_t at = j + i * UD_LANES;
            vec x = (vec_lane_numbers() + (first + (real)at)) * scale;
            argument[i] = x * x * 2 - 1;
            sum[i] = vec_fill(coefficients[LAST]);
        }
        for (int power = LAST - 1; power >= 0; power--) {
            UD_UNROLL
            for (size_t i = 0; i < VECTORS; i++)
                sum[i] = sum[i] * argument[i] + coefficients[power];
        }
        UD_UNROLL
        for (size_t i = 0; i < VECTORS; i++) vec_store(correction + j + i * UD_LANES, sum[i]);
    }
}

static void correct(const ud_sums_work *work, size_t term)
{
    size_t count = work->plan->row_trials, length = work->plan->length;
    const real *spectrum = work->spectrum, *correction = work->correction;
    real *sums = (real *)work->sums + 2 * term * count;
    for (size_t j = 0; j < count; j += UD_LANES) {
        vec re, im, factor = vec_load(correction + j);
        vec_load_complex(spectrum + 2 * ((j - count / 2) & (length - 1)), &re, &im);
        vec_store(sums + j, re * factor);
        vec_store(sums + count + j, im * factor);
    }
}

static void transform(const ud_sums_work *work, const ud_host_fft *fft, size_t row)
{
    make_correction(work, row);
    laps turns;
    if (row > 0) {
        make_twist(work, row);
        make_laps(work->plan, row, &turns);
    }
    for (size_t term = 0; term < work->request->term_count; term++) {
        if (row > 0)
            fold(work, term, &turns);
        else
            fold(work, term, NULL);
        ud_host_fft_run(fft, work->line, work->spectrum);
        correct(work, term);
    }
}

const ud_sums_loops UD_VARIANT(ud_sums_cpu) = {spread, transform};
