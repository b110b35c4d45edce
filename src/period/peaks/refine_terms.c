#include "period/peaks/refine_terms.h"

#include <math.h>
#include <string.h>

#include "period/grid.h"

/* The least shares of a pivot, and of the squares left, that single precision resolves. */
#define SINGLE_PIVOT 0.01
#define SINGLE_SQUARES 1e-3

/* Keeps the terms finite where a fold leaves phases empty. */
#define RIDGE 1e-10

/* An RR Lyrae star or a Cepheid has about 0.1 of its first harmonic's gain askew. */
#define LOPSIDED_SHARE 0.03
#define LOPSIDED_GAIN 14

void ud_series_begin(ud_series *s, ud_fitter *fitter, ud_precision precision)
{
    s->fitter = fitter;
    s->precision = precision;
    s->is_delicate = false;
    s->frequency = NAN;
    s->tallied = 0;
}

static int harmonics_of(const ud_fit_band *band, ud_series_order wanted)
{
    int room = (int)UD_MIN(UD_MAX(band->count / 4, band->count > 3), UD_MOST_HARMONICS);
    return wanted.stride * UD_MIN(wanted.harmonics, room / wanted.reserve);
}

static ud_series_points points_of(const ud_series *s, const ud_fit_band *band)
{
    const ud_fitter *f = s->fitter;
    bool is_single = s->precision == UD_SINGLE;
    double *scratch = f->scratch + band->first;
    return (ud_series_points){
        .count = ud_round_up(band->count, UD_SERIES_PADDING),
        .time = f->time + band->first,
        .time_scale = 1 / f->baseline,
        .weight = is_single ? (void *)(f->single_weight + band->first) : f->weight + band->first,
        .value = is_single ? (void *)(f->single_value + band->first) : f->value + band->first,
        .cosine = scratch,
        .sine = scratch + f->padded,
        .residual = scratch + 2 * f->padded,
        .change = scratch + 3 * f->padded,
        .pull = scratch + 4 * f->padded};
}

static double *weight_sums(const ud_series *s, size_t band)
{
    return s->fitter->band_scratch + band * UD_FIT_BAND_SCRATCH;
}

static double *value_sums(const ud_series *s, size_t band)
{
    return weight_sums(s, band) + 4 * UD_MOST_HARMONICS + 1;
}

static void tally(ud_series *s, double frequency, int harmonics)
{
    if (harmonics > UD_SINGLE_HARMONICS && s->precision == UD_SINGLE) {
        s->precision = UD_DOUBLE;
        s->frequency = NAN;
    }
    if (frequency == s->frequency && harmonics <= s->tallied) return;
    s->frequency = frequency;
    s->tallied = harmonics;
    for (size_t k = 0; k < s->fitter->band_count; k++) {
        const ud_fit_band *band = &s->fitter->bands[k];
        ud_series_points points = points_of(s, band);
        s->fitter->loops[s->precision]->tally(
            &points, frequency, harmonics_of(band, (ud_series_order){harmonics, 1, 1}),
            weight_sums(s, k), value_sums(s, k));
    }
}

/* Factors a band's normal matrix, which products of waves make from sums of waves, and sets `terms`
 * to the values' parts along the orthogonal terms. Returns how many terms there are. */
static int orthogonalise(ud_series *s, size_t band, int harmonics, double *terms)
{
    const double *w = weight_sums(s, band);
    int size = 2 * harmonics + 1;
    s->factor[0] = w[0];
    for (int j = 1; j <= harmonics; j++) {
        double *of_cos = s->factor + (2 * j - 1) * size, *of_sin = of_cos + size;
        of_cos[0] = w[2 * j - 1], of_sin[0] = w[2 * j];
        for (int k = 1; k <= j; k++) {
            double cos_sum = w[2 * (j + k) - 1], sin_sum = w[2 * (j + k)];
            double cos_gap = k < j ? w[2 * (j - k) - 1] : w[0],
                   sin_gap = k < j ? w[2 * (j - k)] : 0;
            of_cos[2 * k - 1] = (cos_gap + cos_sum) / 2, of_cos[2 * k] = (sin_sum - sin_gap) / 2;
            of_sin[2 * k - 1] = (sin_sum + sin_gap) / 2, of_sin[2 * k] = (cos_gap - cos_sum) / 2;
        }
    }
    for (int i = 1; i < size; i++) s->factor[i * size + i] += RIDGE * w[0];
    double pivot = ud_factor(s->factor, size, size, 0);
    s->is_delicate |= s->precision == UD_SINGLE && !(pivot > SINGLE_PIVOT * w[0]);
    memcpy(terms, value_sums(s, band), (size_t)size * sizeof *terms);
    ud_solve_forward(s->factor, size, size, terms);
    return size;
}

void ud_series_weigh_orders(ud_series *s, double frequency, int most, ud_fit *fit)
{
    const ud_fitter *f = s->fitter;
    double gains[UD_MOST_HARMONICS + 1] = {0}, added[UD_MOST_HARMONICS + 1] = {0};
    tally(s, frequency, most);
    for (size_t k = 0; k < f->band_count; k++) {
        double terms[UD_MOST_TERMS];
        int size =
            orthogonalise(s, k, harmonics_of(&f->bands[k], (ud_series_order){most, 1, 1}), terms);
        for (int i = 1; i < size; i++) {
            gains[(i + 1) / 2] += terms[i] * terms[i];
            added[(i + 1) / 2]++;
        }
    }
    double gain = 0, parameters = (double)f->band_count + 1;
    for (int h = 1; h <= most; h++) {
        gain += gains[h];
        parameters += added[h];
        double cost = ud_fit_cost(f, f->squares - gain, parameters);
        if (h > 1 && !(cost < fit->cost)) continue;
        fit->cost = cost;
        fit->gain = gain;
        fit->harmonics = h;
    }
    s->is_delicate |= s->precision == UD_SINGLE && f->squares - gain < SINGLE_SQUARES * f->squares;
}

void ud_series_choose_order(ud_series *s, double frequency, int most, ud_fit *fit)
{
    for (;; most *= 2) {
        ud_series_weigh_orders(s, frequency, most = UD_MIN(most, UD_MOST_HARMONICS), fit);
        if (2 * fit->harmonics <= most || most == UD_MOST_HARMONICS) return;
    }
}

ud_series_misfit ud_series_compare(ud_series *s, double frequency, ud_series_order wanted,
                                   ud_pulls *pulls)
{
    const ud_fitter *f = s->fitter;
    tally(s, frequency, wanted.harmonics * wanted.stride);
    const ud_series_loops *loops = f->loops[s->precision];
    ud_series_misfit total = {.parameters = 1};
    for (size_t k = 0; k < f->band_count; k++) {
        const ud_fit_band *band = &f->bands[k];
        ud_series_points points = points_of(s, band);
        double terms[UD_MOST_TERMS], changes[UD_MOST_TERMS];
        int harmonics = harmonics_of(band, wanted), size = orthogonalise(s, k, harmonics, terms);
        ud_solve_backward(s->factor, size, size, terms);
        double swing = 0;
        for (int i = 0; i < size; i++) swing += terms[i] * terms[i] * band->weight;
        s->is_delicate |= s->precision == UD_SINGLE && SINGLE_PIVOT * swing > band->squares;
        ud_series_sums sums = loops->compare(&points, terms, harmonics, changes);
        ud_solve_forward(s->factor, size, size, changes);
        double own = sums.curvature;
        for (int i = 0; i < size; i++) own -= changes[i] * changes[i];
        s->is_delicate |= s->precision == UD_SINGLE && own < SINGLE_PIVOT * sums.curvature;
        total.sums.squares += sums.squares;
        total.sums.gradient += sums.gradient;
        total.sums.curvature += own > 1e-9 * sums.curvature ? own : 0;
        total.parameters += size;
        if (!pulls) continue;
        ud_solve_backward(s->factor, size, size, changes);
        loops->pull(&points, changes, harmonics);
        ud_pulls_add(pulls, points.pull, f->block + band->first, band->count);
    }
    s->is_delicate |= s->precision == UD_SINGLE && total.sums.squares < SINGLE_SQUARES * f->squares;
    return total;
}

/* In a symmetric curve the second harmonic is in line with the square of the first. */
bool ud_series_is_lopsided(ud_series *s, double frequency, int harmonics, double noise)
{
    const ud_fitter *f = s->fitter;
    double first = 0, second = 0, askew = 0;
    tally(s, frequency, harmonics);
    for (size_t k = 0; k < f->band_count; k++) {
        double c[UD_MOST_TERMS], half_weight = f->bands[k].weight / 2;
        int size =
            orthogonalise(s, k, harmonics_of(&f->bands[k], (ud_series_order){harmonics, 1, 1}), c);
        if (size < 5) continue;
        ud_solve_backward(s->factor, size, size, c);
        double angle = 2 * atan2(c[2], c[1]), across = c[4] * cos(angle) - c[3] * sin(angle);
        first += half_weight * (c[1] * c[1] + c[2] * c[2]);
        second += half_weight * (c[3] * c[3] + c[4] * c[4]);
        askew += half_weight * across * across;
    }
    double by_chance = (LOPSIDED_GAIN + 2 * (double)f->band_count) * noise;
    return askew > LOPSIDED_SHARE * first && askew * first > by_chance * (first + 4 * second);
}

static double *kept_residuals(const ud_fitter *f, const ud_fit_band *band)
{
    return f->scratch + 5 * f->padded + band->first;
}

void ud_series_keep_residuals(const ud_series *s)
{
    const ud_fitter *f = s->fitter;
    for (const ud_fit_band *band = f->bands; band < f->bands + f->band_count; band++) {
        const void *residuals = points_of(s, band).residual;
        double *kept = kept_residuals(f, band);
        for (size_t j = 0; j < band->count; j++) kept[j] = ud_real_get(residuals, s->precision, j);
    }
}

ud_pulls ud_series_pulls_of_change(const ud_series *s)
{
    const ud_fitter *f = s->fitter;
    ud_pulls pulls = {0};
    for (const ud_fit_band *band = f->bands; band < f->bands + f->band_count; band++) {
        ud_series_points points = points_of(s, band);
        const double *kept = kept_residuals(f, band), *weight = f->weight + band->first;
        for (size_t j = 0; j < band->count; j++) {
            double residual = ud_real_get(points.residual, s->precision, j);
            points.pull[j] = weight[j] * residual * (kept[j] - residual);
        }
        ud_pulls_add(&pulls, points.pull, f->block + band->first, band->count);
    }
    return pulls;
}
