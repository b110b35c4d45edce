/* A Fourier series of free frequency. The terms are solved for at each frequency, which leaves
 * Newton's method one unknown. */
#include <float.h>
#include <math.h>

#include "period/peaks/refine_terms.h"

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

/* In standard deviations. */
#define CYCLES_DIFFER 4.2
#define PARTS_AGREE 2.4
#define PAIRS_SURELY_DIFFER 6.0
#define BOUND 2.0 /* above a difference, for the most that it could be */
/* The share of the gain that a few per cent between odd and even cycles makes. */
#define LEAST_DIFFERENCE 2e-4
#define LEAST_SHARE_OF_PART 0.7

static void finish(const ud_fitter *f, ud_series_misfit last, const ud_pulls *pulls, ud_fit *fit)
{
    double freedom = (double)f->count - last.parameters, curvature = last.sums.curvature;
    double plain = last.sums.squares / freedom * curvature;
    /* Squared, as in the jackknife: the series bends most towards the points that pull most. */
    double shrinkage = freedom / (double)f->count;
    double variance = ud_pulls_variance(pulls, plain, shrinkage * shrinkage, &fit->correlation);
    fit->terms = last.parameters - 1 - (double)f->band_count;
    fit->freedom = freedom;
    fit->noise = last.sums.squares / freedom * fit->correlation;
    /* Student's widening, since the noise is itself an estimate. */
    double error = sqrt(variance * freedom / (freedom - 2)) / curvature / (TWO_PI * f->baseline);
    fit->error = fmax(error, 4 * DBL_EPSILON * fit->frequency);
}

/* Moves fit->frequency to the nearest minimum of the squares, and sets its error. */
static bool descend(ud_series *s, ud_fit *fit)
{
    const ud_fitter *f = s->fitter;
    double per_angle = 1 / (TWO_PI * f->baseline), longest = LONGEST_STEP * TWO_PI, step = 0;
    ud_series_sums before = {.squares = INFINITY};
    for (int count = 0; count < MOST_STEPS && !s->is_delicate; count++) {
        if (f->count * (size_t)fit->harmonics > 100000 && ud_progress(f->monitor, 0)) break;
        ud_pulls pulls = {0};
        ud_series_misfit now =
            ud_series_compare(s, fit->frequency, (ud_series_order){fit->harmonics, 1, 1}, &pulls);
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
static double scan(ud_series *s, const ud_fit_start *start)
{
    double baseline = s->fitter->baseline, best = NAN, least = INFINITY;
    int low = -(int)(fmin(start->below * baseline / 2 + LEASH, SCAN_REACH) / SCAN_STEP);
    int high = (int)(fmin(start->above * baseline / 2 + LEASH, SCAN_REACH) / SCAN_STEP);
    int margin = (int)(LEASH / SCAN_STEP);
    for (int i = low - margin; i <= high + margin && !ud_progress(s->fitter->monitor, 0); i++) {
        double frequency = start->frequency + i * SCAN_STEP / baseline;
        ud_fit fit = UD_NO_FIT;
        if (frequency <= 0) continue;
        ud_series_weigh_orders(s, frequency, UD_MIN(start->harmonics, UD_SINGLE_HARMONICS), &fit);
        if (!(fit.cost < least)) continue;
        least = fit.cost;
        best = i >= low && i <= high ? frequency : NAN; /* outside, it is another peak's flank */
    }
    return best;
}

static ud_fit fit_from(ud_series *s, const ud_fit_start *start)
{
    double baseline = s->fitter->baseline, gap = fmax(start->below, start->above) * baseline;
    bool is_coarse = gap == 0 || gap > COARSE_GRID;
    double origin = is_coarse ? scan(s, start) : start->frequency;
    if (isnan(origin)) return UD_NO_FIT;
    ud_fit fit = {.frequency = origin};
    ud_series_choose_order(s, origin, start->harmonics, &fit);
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
        ud_series_choose_order(s, fit.frequency, UD_MAX(2 * fit.harmonics, start->harmonics),
                               &again);
        fit.cost = again.cost, fit.gain = again.gain;
        if (again.harmonics == fit.harmonics || round == MOST_CHOICES) break;
        fit = again;
    }
    bool is_credible = !is_coarse || fit.gain > UD_SIGNIFICANT_GAIN * fit.noise;
    return is_credible && ud_fit_is_determined(s->fitter, &fit) ? fit : UD_NO_FIT;
}

ud_fit ud_fit_series(ud_fitter *fitter, const ud_fit_start *start)
{
    ud_series s;
    ud_series_begin(&s, fitter, UD_SINGLE);
    ud_fit fit = fit_from(&s, start);
    if (!s.is_delicate) return fit;
    ud_series_begin(&s, fitter, UD_DOUBLE);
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
    double most; /* that the gain could be, without the noise */
} difference;

/* What a series at `frequency` explains beyond one at `parts` times that. */
static difference between_parts(ud_series *s, double frequency, int parts, int harmonics)
{
    ud_fitter *f = s->fitter;
    harmonics = UD_MIN(harmonics, UD_MOST_HARMONICS / parts);
    const ud_series_order short_cycle = {harmonics, 1, parts},
                          long_cycle = {harmonics, parts, parts};
    ud_series_misfit brief = ud_series_compare(s, parts * frequency, short_cycle, NULL);
    ud_series_keep_residuals(s);
    ud_series_misfit full = ud_series_compare(s, frequency, long_cycle, NULL);
    ud_pulls pulls = ud_series_pulls_of_change(s);

    double gain = brief.sums.squares - full.sums.squares;
    double added = full.parameters - brief.parameters, freedom = (double)f->count - full.parameters;
    if (added < 1 || freedom < 3) return (difference){NAN, NAN, NAN};
    double noise = full.sums.squares / freedom;
    if (gain > 0)
        noise = ud_pulls_variance(&pulls, noise * gain, freedom / (double)f->count, NULL) / gain;
    double squares = gain > 0 ? gain / noise : 0;
    /* A true gain of g in units of the noise is seen as added + g +- sqrt(2 added + 4 g). */
    double spread = 2 * (BOUND + sqrt(BOUND * BOUND + fmax(squares, added) - added / 2));
    return (difference){gain, normal_score(squares / added, added, freedom),
                        noise * (spread * spread - 2 * added) / 4};
}

static bool is_within(difference d, const ud_fit *fit, double deviations)
{
    return d.gain < LEAST_DIFFERENCE * fit->gain || d.score < deviations;
}

/* The harmonics that one of so many like parts needs, or 0 if the parts are not alike. */
static int harmonics_of_part(ud_series *s, const ud_fit *fit, int parts)
{
    ud_fit part = UD_NO_FIT;
    ud_series_weigh_orders(s, parts * fit->frequency, fit->harmonics / parts, &part);
    if (part.gain < LEAST_SHARE_OF_PART * fit->gain) return 0;
    ud_series_choose_order(s, parts * fit->frequency, 2 * part.harmonics, &part);
    difference d = between_parts(s, fit->frequency, parts, part.harmonics);
    return is_within(d, fit, CYCLES_DIFFER) ? part.harmonics : 0;
}

/* An even number of like parts may yet be pairs of eclipses. */
static ud_cycle weigh_pairs(ud_series *s, const ud_fit *fit, int parts, int harmonics)
{
    double frequency = parts * fit->frequency;
    double contrast = UD_UNLIKE_ECLIPSES / (2 - UD_UNLIKE_ECLIPSES);
    difference d = between_parts(s, frequency / 2, 2, harmonics);
    if (!is_within(d, fit, PAIRS_SURELY_DIFFER)) return (ud_cycle){2.0 / parts, false};
    if ((is_within(d, fit, PARTS_AGREE) && d.most < contrast * contrast * fit->gain) ||
        (is_within(d, fit, CYCLES_DIFFER) &&
         ud_series_is_lopsided(s, frequency, harmonics, fit->noise)))
        return (ud_cycle){1.0 / parts, false};
    return (ud_cycle){2.0 / parts, true};
}

static ud_cycle cycle_of(ud_series *s, const ud_fit *fit, int most_parts)
{
    for (int parts = UD_MIN(fit->harmonics, most_parts); parts > 1; parts--) {
        int harmonics = harmonics_of_part(s, fit, parts);
        if (!harmonics) continue;
        return parts % 2 ? (ud_cycle){1.0 / parts, false} : weigh_pairs(s, fit, parts, harmonics);
    }
    /* It takes two of the longer cycles. */
    if (fit->frequency * s->fitter->baseline < 4) return (ud_cycle){1, false};
    difference d = between_parts(s, fit->frequency / 2, 2, fit->harmonics);
    bool doubles = d.score > CYCLES_DIFFER && d.gain > LEAST_DIFFERENCE * fit->gain;
    return (ud_cycle){doubles ? 2 : 1, false};
}

ud_cycle ud_series_cycle(ud_fitter *fitter, const ud_fit *fit, int most_parts)
{
    ud_series s;
    ud_series_begin(&s, fitter, UD_SINGLE);
    ud_cycle cycle = cycle_of(&s, fit, most_parts);
    if (!s.is_delicate) return cycle;
    ud_series_begin(&s, fitter, UD_DOUBLE);
    return cycle_of(&s, fit, most_parts);
}
