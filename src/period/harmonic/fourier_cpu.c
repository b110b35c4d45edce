/* The CPU loops of a Fourier fit. The fast ones give each lane a trial. */
#include "period/harmonic/fourier_simd.h"

#define STRETCH 256       /* points between additions to the totals, which are double */
#define TILE_NUMBERS 2304 /* in the careful loop's tile, which stays in the first cache */
#define MOST_TERMS (3 * (UD_FOURIER_MOST_COLUMNS / 2))

static void from_sums(const void *context, const ud_sums_row *row)
{
    const ud_harmonic_problem *problem = context;
    const ud_fourier_series *series = problem->model->settings;
    if (series->base_size == 7 && series->band_size == 0)
        UD_VARIANT(ud_fourier_fit_7_0)(problem, row);
    else if (series->base_size == 3 && series->band_size == 3)
        UD_VARIANT(ud_fourier_fit_3_3)(problem, row);
    else
        fit_row(problem, row);
}

/* ---- Direct sums ---- */

typedef struct wave {
    vec c, s;
} wave;

UD_INLINE wave wave_at(const double *many, double one)
{
    wave value;
    vec_sincos_turns(vec_phase(many, one), &value.s, &value.c);
    return value;
}

UD_INLINE wave turned(wave a, wave by)
{
    return (wave){a.c * by.c - a.s * by.s, a.s * by.c + a.c * by.s};
}

UD_INLINE void add_wave(vec *sum, wave value, real strength)
{
    sum[0] += value.c * strength;
    sum[1] += value.s * strength;
}

static void sum_band(const ud_harmonic_curve *curve, const ud_harmonic_band *band, size_t harmonics,
                     const double *frequencies, vec *sums)
{
    wide_vec totals[2 * MOST_TERMS];
    size_t parts = 6 * harmonics, end = band->first + band->count;
    memset(totals, 0, parts * sizeof *totals);
    for (size_t first = band->first; first < end; first += STRETCH) {
        memset(sums, 0, parts * sizeof *sums);
        for (size_t j = first; j < UD_MIN(first + STRETCH, end); j++) {
            real weight = (real)curve->weight[j], signal = (real)curve->signal[j];
            wave lowest = wave_at(frequencies, curve->time[j]), value = lowest;
            for (size_t h = 1; h <= 2 * harmonics; h++, value = turned(value, lowest)) {
                add_wave(sums + 2 * UD_WEIGHT_TERM(h, harmonics), value, weight);
                if (h <= harmonics) add_wave(sums + 2 * UD_SIGNAL_TERM(h), value, signal);
            }
        }
        for (size_t i = 0; i < parts; i++) totals[i] += __builtin_convertvector(sums[i], wide_vec);
    }
    for (size_t i = 0; i < parts; i++) sums[i] = __builtin_convertvector(totals[i], vec);
}

static void direct(const void *context, size_t first, size_t count, void *scratch)
{
    const ud_harmonic_problem *problem = context;
    const ud_harmonic_curve *curve = &problem->curve;
    size_t harmonics = problem->model->harmonics, end = first + count;
    for (; first < end; first += UD_LANES) {
        double frequencies[UD_LANES];
        for (size_t lane = 0; lane < UD_LANES; lane++)
            frequencies[lane] = ud_grid_frequency(problem->grid, UD_MIN(first + lane, end - 1));
        for (size_t k = 0; k < curve->band_count; k++)
            sum_band(curve, &curve->bands[k], harmonics, frequencies,
                     (vec *)scratch + 6 * harmonics * k);
        from_sums(problem, &(ud_sums_row){first, 1, UD_MIN(end - first, (size_t)UD_LANES), scratch,
                                          UD_LANES});
    }
}

/* ---- The careful loop, which gives each lane a point ---- */

#if UD_REAL_BITS == 64
enum { STEP = UD_POINT_PADDING / UD_LANES }; /* a column's vectors are a multiple of this */

UD_INLINE double dot(const vec *a, const vec *b, size_t vectors)
{
    vec sums[STEP] = {0};
    for (size_t i = 0; i < vectors; i += STEP) {
        UD_UNROLL
        for (size_t part = 0; part < STEP; part++) sums[part] += a[i + part] * b[i + part];
    }
    UD_UNROLL
    for (size_t part = 1; part < STEP; part++) sums[0] += sums[part];
    return vec_sum(sums[0]);
}

static void fill_tile(const ud_harmonic_curve *curve, size_t first, double frequency,
                      size_t columns, size_t vectors, vec *tile)
{
    for (size_t i = 0, j = first; i < vectors; i++, j += UD_LANES) {
        vec root = vec_sqrt(vec_load(curve->weight + j));
        wave lowest = wave_at(curve->time + j, frequency), value = {root, vec_fill(0)};
        tile[i] = root;
        for (size_t column = 2; column < columns; column += 2) {
            value = turned(value, lowest);
            tile[(column - 1) * vectors + i] = value.c;
            tile[column * vectors + i] = value.s;
        }
        tile[(columns - 1) * vectors + i] =
            vec_load(curve->signal + j) / vec_max(root, vec_fill(1e-160));
    }
}

/* Householder's reflections take the tile's rows into the triangle, whose diagonal stays >= 0. */
static void reflect_in(ud_triangle *triangle, size_t vectors, vec *tile)
{
    for (size_t j = 0; j < triangle->size; j++) {
        const vec *column = tile + j * vectors;
        double *row = triangle->at[j], squared = dot(column, column, vectors);
        if (squared < 1e-280) continue;
        double length = sqrt(row[j] * row[j] + squared), head = row[j] + length;
        double scale = 1 / (length * head);
        row[j] = length;
        for (size_t k = j + 1; k < triangle->size; k++) {
            vec *other = tile + k * vectors;
            double along = (head * row[k] + dot(column, other, vectors)) * scale;
            row[k] = along * head - row[k];
            for (size_t i = 0; i < vectors; i++) other[i] -= column[i] * along;
        }
    }
}

static void reduce_band(const ud_harmonic_curve *curve, const ud_harmonic_band *band,
                        double frequency, ud_triangle *triangle)
{
    vec tile[TILE_NUMBERS / UD_LANES];
    size_t rows = TILE_NUMBERS / triangle->size / UD_POINT_PADDING * UD_POINT_PADDING;
    size_t end = band->first + ud_round_up(band->count, UD_POINT_PADDING);
    for (size_t first = band->first; first < end; first += rows) {
        size_t vectors = UD_MIN(rows, end - first) / UD_LANES;
        fill_tile(curve, first, frequency, triangle->size, vectors, tile);
        reflect_in(triangle, vectors, tile);
    }
}

static double careful(const void *context, double frequency)
{
    return ud_fourier_power(context, frequency, reduce_band);
}
#endif

const ud_harmonic_loops UD_VARIANT(ud_fourier_cpu) = {from_sums, direct,
                                                      UD_BY_PRECISION(NULL, careful)};
