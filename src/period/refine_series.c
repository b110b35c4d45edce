/* A Fourier series of free frequency. Each band has terms of its own, so that neither colour nor a
 * lag between bands can bias the frequency. The terms are solved for at each frequency, which
 * leaves Newton's method one unknown. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "period/grid.h"
#include "period/refine.h"

#define MOST_TERMS (2 * UD_MOST_HARMONICS + 1)
#define TWO_PI 6.283185307179586

/* Distances in frequency are in units of 1 / baseline, the width of a peak. */
#define LONGEST_STEP 0.25
#define LEASH 1.0
#define COARSE_GRID 0.5
#define SCAN_STEP 0.2
#define SCAN_REACH 32.0

#define MOST_STEPS 24
#define MOST_CHOICES 6
#define SETTLED_IN_ERRORS 0.25

/* Single precision serves a short, well-conditioned series in noisy data: most peaks. */
#define SINGLE_HARMONICS 8
#define SINGLE_PIVOT 0.01
#define SINGLE_SQUARES 1e-3

/* In standard deviations. Between the two, neither period is preferred. */
#define CYCLES_DIFFER 4.2
#define PARTS_AGREE 3.0
/* The share of the gain that a few per cent between odd and even cycles makes. */
#define LEAST_DIFFERENCE 2e-4

/* `harmonics` x `stride` harmonics, or as many as leave a band room for `reserve` times as many. */
typedef struct order {
    int harmonics, stride, reserve;
} order;

typedef struct series {
    ud_fitter *fitter;
    ud_precision precision;
    bool is_delicate; /* single precision has met what it cannot serve */
    double frequency; /* of the tallies */
    int tallied;      /* harmonics */
    double factor[MOST_TERMS * MOST_TERMS];
} series;

typedef struct comparison {
    ud_series_sums sums;
    double parameters;
} comparison;

static void begin(series *s, ud_fitter *fitter, ud_precision precision)
{
    s->fitter = fitter;
    s->precision = precision;
    s->is_delicate = false;
    s->frequency = NAN;
    s->tallied = 0;
}

static int harmonics_of(const ud_fit_band *band, order wanted)
{
    int room = (int)UD_MIN(UD_MAX(band->count / 4, band->count > 3), UD_MOST_HARMONICS);
    return wanted.stride * UD_MIN(wanted.harmonics, room / wanted.reserve);
}

static ud_series_points points_of(const series *s, const ud_fit_band *band)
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

static double *weight_sums(const series *s, size_t band)
{
    return s->fitter->band_scratch + band * UD_FIT_BAND_SCRATCH;
}

static double *value_sums(const series *s, size_t band)
{
    return weight_sums(s, band) + 4 * UD_MOST_HARMONICS + 1;
}

static void tally(series *s, double frequency, int harmonics)
{
    if (harmonics > SINGLE_HARMONICS && s->precision == UD_SINGLE) begin(s, s->fitter, UD_DOUBLE);
    if (frequency == s->frequency && harmonics <= s->tallied) return;
    s->frequency = frequency;
    s->tallied = harmonics;
    for (size_t k = 0; k < s->fitter->band_count; k++) {
        const ud_fit_band *band = &s->fitter->bands[k];
        ud_series_points points = points_of(s, band);
        s->fitter->loops[s->precision]->tally(&points, frequency,
                                              harmonics_of(band, (order){harmonics, 1, 1}),
                                              weight_sums(s, k), value_sums(s, k));
    }
}

/* Factors a band's normal matrix, which products of waves make from sums of waves, and sets `terms`
 * to the values' parts along the orthogonal terms. Returns how many terms there are. */
static int orthogonalise(series *s, size_t band, int harmonics, double *terms)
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
    double pivot = ud_factor(s->factor, size, size, 1e-8 * w[0]);
    s->is_delicate |= s->precision == UD_SINGLE && !(pivot > SINGLE_PIVOT * w[0]);
    memcpy(terms, value_sums(s, band), (size_t)size * sizeof *terms);
    ud_solve_forward(s->factor, size, size, terms);
    return size;
}

/* Sets the gain, cost and harmonics of the best series with up to `most`. */
static void weigh_orders(series *s, double frequency, int most, ud_fit *fit)
{
    const ud_fitter *f = s->fitter;
    double gains[UD_MOST_HARMONICS + 1] = {0}, added[UD_MOST_HARMONICS + 1] = {0};
    tally(s, frequency, most);
    for (size_t k = 0; k < f->band_count; k++) {
        double terms[MOST_TERMS];
        int size = orthogonalise(s, k, harmonics_of(&f->bands[k], (order){most, 1, 1}), terms);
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
        fit->fundamental = gains[1] / gain;
    }
    s->is_delicate |= s->precision == UD_SINGLE && f->squares - gain < SINGLE_SQUARES * f->squares;
}

/* Looks at least twice as far as the last harmonic that it keeps. */
static void choose_order(series *s, double frequency, int most, ud_fit *fit)
{
    for (;; most = 4 * fit->harmonics) {
        weigh_orders(s, frequency, most = UD_MIN(most, UD_MOST_HARMONICS), fit);
        if (2 * fit->harmonics <= most || most == UD_MOST_HARMONICS) return;
    }
}

/* Fits the terms. The curvature is what they cannot absorb. `pulls` may be NULL. */
static comparison compare(series *s, double frequency, order wanted, ud_pulls *pulls)
{
    const ud_fitter *f = s->fitter;
    tally(s, frequency, wanted.harmonics * wanted.stride);
    const ud_series_loops *loops = f->loops[s->precision];
    comparison total = {.parameters = 1};
    for (size_t k = 0; k < f->band_count; k++) {
        const ud_fit_band *band = &f->bands[k];
        ud_series_points points = points_of(s, band);
        double terms[MOST_TERMS], changes[MOST_TERMS];
        int harmonics = harmonics_of(band, wanted), size = orthogonalise(s, k, harmonics, terms);
        ud_solve_backward(s->factor, size, size, terms);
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
    return total;
}

static void finish(const ud_fitter *f, comparison last, const ud_pulls *pulls, ud_fit *fit)
{
    double freedom = (double)f->count - last.parameters, curvature = last.sums.curvature;
    double plain = last.sums.squares / freedom * curvature;
    double variance =
        ud_pulls_variance(pulls, plain, freedom / (double)f->count, &fit->correlation);
    fit->noise = last.sums.squares / freedom * fit->correlation;
    /* Student's widening, since the noise is itself an estimate. */
    double error = sqrt(variance * freedom / (freedom - 2)) / curvature / (TWO_PI * f->baseline);
    fit->error = fmax(error, 4 * DBL_EPSILON * fit->frequency);
}

/* Moves fit->frequency to the nearest minimum of the squares, and sets its error. */
static bool descend(series *s, ud_fit *fit)
{
    const ud_fitter *f = s->fitter;
    double per_angle = 1 / (TWO_PI * f->baseline), longest = LONGEST_STEP * TWO_PI, step = 0;
    ud_series_sums before = {.squares = INFINITY};
    for (int count = 0; count < MOST_STEPS && !s->is_delicate; count++) {
        if (f->count * (size_t)fit->harmonics > 100000 && ud_progress(f->monitor, 0)) break;
        ud_pulls pulls = {0};
        comparison now = compare(s, fit->frequency, (order){fit->harmonics, 1, 1}, &pulls);
        double freedom = (double)f->count - now.parameters, curvature = now.sums.curvature;
        if (freedom < 3 || !(curvature > 0)) break;
        double settled = SETTLED_IN_ERRORS * sqrt(now.sums.squares / freedom / curvature) +
                         4 * DBL_EPSILON * fit->frequency / per_angle;
        if (now.sums.squares > before.squares * (1 + 1e-6) && fabs(step) > settled) {
            step /= 2;
            fit->frequency -= step * per_angle;
            continue;
        }
        /* Where the model is poor, the gradient's own change is the better curvature. */
        double secant = count ? (before.gradient - now.sums.gradient) / step : curvature;
        step = now.sums.gradient / fmin(fmax(secant, curvature / 8), 4 * curvature);
        step = fmin(fmax(step, -longest), longest);
        fit->frequency += step * per_angle;
        before = now.sums;
        if (fabs(step) > settled) continue;
        finish(f, now, &pulls, fit);
        return true;
    }
    return false;
}

/* A coarse grid's trial stands for all that lies nearer to it than to the next. */
static double scan(series *s, const ud_fit_start *start)
{
    double baseline = s->fitter->baseline, best = NAN, least = INFINITY;
    int low = -(int)(fmin(start->below * baseline / 2 + LEASH, SCAN_REACH) / SCAN_STEP);
    int high = (int)(fmin(start->above * baseline / 2 + LEASH, SCAN_REACH) / SCAN_STEP);
    int margin = (int)(LEASH / SCAN_STEP);
    for (int i = low - margin; i <= high + margin && !ud_progress(s->fitter->monitor, 0); i++) {
        double frequency = start->frequency + i * SCAN_STEP / baseline;
        ud_fit fit = UD_NO_FIT;
        if (frequency <= 0) continue;
        weigh_orders(s, frequency, UD_MIN(start->harmonics, SINGLE_HARMONICS), &fit);
        if (!(fit.cost < least)) continue;
        least = fit.cost;
        best = i >= low && i <= high ? frequency : NAN; /* outside, it is another peak's flank */
    }
    return best;
}

static ud_fit fit_from(series *s, const ud_fit_start *start)
{
    double baseline = s->fitter->baseline, gap = fmax(start->below, start->above) * baseline;
    bool is_coarse = gap == 0 || gap > COARSE_GRID;
    double origin = is_coarse ? scan(s, start) : start->frequency;
    if (isnan(origin)) return UD_NO_FIT;
    ud_fit fit = {.frequency = origin};
    choose_order(s, origin, start->harmonics, &fit);
    for (int round = 1;; round++) {
        ud_fit chosen = fit;
        if (!descend(s, &fit) || !(fit.frequency > 0) ||
            !(fabs(fit.frequency - origin) * baseline <= LEASH))
            return UD_NO_FIT;
        /* A move of a few errors changes the gain by little, and so leaves the order alone. */
        double moved = (fit.frequency - chosen.frequency) / fit.error;
        if (fabs(moved) < 2) {
            fit.cost -= moved * moved;
            break;
        }
        ud_fit again = fit;
        choose_order(s, fit.frequency, UD_MAX(2 * fit.harmonics, start->harmonics), &again);
        fit.cost = again.cost, fit.gain = again.gain;
        if (again.harmonics == fit.harmonics || round == MOST_CHOICES) break;
        fit = again;
    }
    bool is_credible = !is_coarse || fit.gain > UD_SIGNIFICANT_GAIN * fit.noise;
    return is_credible && fit.error < fit.frequency ? fit : UD_NO_FIT;
}

ud_fit ud_fit_series(ud_fitter *fitter, const ud_fit_start *start)
{
    series s;
    begin(&s, fitter, UD_SINGLE);
    ud_fit fit = fit_from(&s, start);
    if (!s.is_delicate) return fit;
    begin(&s, fitter, UD_DOUBLE);
    return fit_from(&s, start);
}

/* ---- Longer and shorter periods ---- */

/* Paulson's approximation to Fisher's F, as standard deviations of a normal variable. */
static double normal_score(double ratio, double added, double freedom)
{
    double a = 2 / (9 * added), b = 2 / (9 * freedom), root = cbrt(ratio);
    return ((1 - b) * root - (1 - a)) / sqrt(a + b * root * root);
}

typedef struct difference {
    double gain, score;
} difference;

/* What a series at `frequency` explains beyond one at `parts` times that. */
static difference between_parts(ud_fitter *f, double frequency, int parts, int harmonics)
{
    series s;
    begin(&s, f, UD_DOUBLE);
    harmonics = UD_MIN(harmonics, UD_MOST_HARMONICS / parts);
    double *residual = f->scratch + 2 * f->padded, *pull = f->scratch + 5 * f->padded;
    comparison brief = compare(&s, parts * frequency, (order){harmonics, 1, parts}, NULL);
    memcpy(pull, residual, f->padded * sizeof *pull);
    comparison full = compare(&s, frequency, (order){harmonics, parts, parts}, NULL);
    for (size_t j = 0; j < f->padded; j++)
        pull[j] = f->weight[j] * residual[j] * (pull[j] - residual[j]);
    ud_pulls pulls = {0};
    for (const ud_fit_band *band = f->bands; band < f->bands + f->band_count; band++)
        ud_pulls_add(&pulls, pull + band->first, f->block + band->first, band->count);

    double gain = brief.sums.squares - full.sums.squares;
    double added = full.parameters - brief.parameters, freedom = (double)f->count - full.parameters;
    if (added < 1 || freedom < 3) return (difference){NAN, NAN};
    if (gain <= 0) return (difference){0, 0};
    double variance = ud_pulls_variance(&pulls, full.sums.squares / freedom * gain,
                                        freedom / (double)f->count, NULL);
    return (difference){gain, normal_score(gain * gain / variance / added, added, freedom)};
}

double ud_series_period_factor(ud_fitter *fitter, const ud_fit *fit)
{
    double slight = LEAST_DIFFERENCE * fit->gain;
    int most = fit->fundamental < 0.3 ? UD_MIN(fit->harmonics, UD_MOST_PARTS) : 1;
    for (int parts = most; parts > 1; parts--) {
        difference d =
            between_parts(fitter, fit->frequency, parts, (fit->harmonics - 1) / parts + 1);
        if (d.gain < slight || (d.score < PARTS_AGREE && d.gain < 0.3 * fit->gain))
            return 1.0 / parts;
    }
    if (fit->frequency * fitter->baseline < 4) return 1; /* two of the longer cycles */
    difference d = between_parts(fitter, fit->frequency / 2, 2, fit->harmonics);
    return d.score > CYCLES_DIFFER && d.gain > slight ? 2 : 1;
}
