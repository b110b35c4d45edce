/* The ephemeris and shape of a transit. An error from the curvature holds only while the ramps are
 * longer than the error and hold enough points, so the ephemeris is fitted with ramps at least that
 * long. Being symmetric, they do not bias it. */
#include <float.h>
#include <math.h>

#include "period/peaks/refine_trapezoid.h"

/* In widths. */
#define REACH 2.0
#define LEASH 2.0
#define SCAN_REACH 16
#define BINS_IN_WIDTH 4

/* Rounding must decide nothing, or the fit would start elsewhere for another order of the rows or
 * origin of time. But many boxes hold the same points, and a search's epoch and width often put a
 * point exactly on the edge of a bin or of the reach. */
#define TIE 1e-9
#define OFF_EDGE 1e-4

#define MOST_PARTS 8

#define FIRST_RAMP 0.8
#define SHARPEST_RAMP 0.02
#define FEWEST_ON_RAMPS 48.0
/* The ramp at which the timing is a fifth of its length, times gain over noise. */
#define LINEAR_RAMP 100.0

/* In standard deviations. */
#define CYCLES_DIFFER 4.0
#define PARTS_AGREE 2.6
#define BOUND 2.0 /* above a difference, for the most that it could be */
/* Detrending alone can change a depth by this share. */
#define LEAST_DIFFERENCE 0.03

#define EPHEMERIS (1U << UD_SHIFT | 1U << UD_DRIFT)
#define OUTLINE (1U << UD_WIDTH | 1U << UD_RAMP)

typedef struct transit {
    ud_transit_points points;
    ud_trapezoid shape;
    ud_trapezoid_sums sums;
} transit;

/* Far enough to see the level, and short of a secondary eclipse. */
static double reach_of(double width, double period)
{
    return fmin(REACH * width, fmax(period / 4, width)) + OFF_EDGE * width;
}

/* Takes the shape's shift and drift into the ephemeris. */
static void gather_again(transit *t)
{
    double *of = t->shape.of, period = t->points.period + of[UD_DRIFT];
    t->points = ud_transit_gather(t->points.fitter, period, t->points.t0 + of[UD_SHIFT],
                                  reach_of(of[UD_WIDTH], period));
    of[UD_SHIFT] = of[UD_DRIFT] = 0;
}

/* If the best box at this drift beats *best, it becomes the shape's. */
static void try_drift(transit *t, double drift, int half_bins, double *best)
{
    enum { MOST_BINS = 2 * BINS_IN_WIDTH * (SCAN_REACH + 2) };
    const ud_transit_points *p = &t->points;
    double weights[MOST_BINS] = {0}, values[MOST_BINS] = {0};
    double per_day = BINS_IN_WIDTH / t->shape.of[UD_WIDTH];
    for (size_t j = 0; j < p->count; j++) {
        double bin = (p->offset[j] - p->epoch[j] * drift) * per_day + half_bins + OFF_EDGE;
        if (!(bin >= 0 && bin < 2 * half_bins)) continue;
        weights[(int)bin] += p->weight[j];
        values[(int)bin] += p->weight[j] * p->value[j];
    }
    for (int first = 0; first + BINS_IN_WIDTH <= 2 * half_bins; first++) {
        double weight = 0, value = 0;
        for (int bin = first; bin < first + BINS_IN_WIDTH; bin++)
            weight += weights[bin], value += values[bin];
        if (value >= 0 || value * value <= (1 + TIE) * *best * weight) continue;
        *best = value * value / weight;
        t->shape.of[UD_DRIFT] = drift;
        t->shape.of[UD_SHIFT] = (first + BINS_IN_WIDTH / 2.0 - half_bins) / per_day;
    }
}

/* Between two trials a narrow transit can slide by more than its width, and a fit would not find
 * the way. `slide` is how far, in widths, the first and last transits may lie from the trial's. */
static void scan(transit *t, double slide)
{
    ud_fitter *f = t->points.fitter;
    double width = t->shape.of[UD_WIDTH], period = t->points.period, best = 0;
    int steps = (int)(slide * BINS_IN_WIDTH);
    if (steps < 2) return;
    t->points = ud_transit_gather(f, period, t->points.t0, (2 * slide + 1) * width);
    double step = width / BINS_IN_WIDTH / (f->baseline / 2 / period);
    for (int i = -steps; i <= steps && !ud_progress(f->monitor, 0); i++)
        try_drift(t, i * step, steps + BINS_IN_WIDTH, &best);
}

static double noise_of(const ud_trapezoid_sums *sums)
{
    return sums->squares / sums->freedom;
}

/* Returns the variance of the period. */
static double fit_ephemeris(transit *t, double *correlation)
{
    double least_ramp = fmax(fmax(LINEAR_RAMP * noise_of(&t->sums) / t->sums.gain, SHARPEST_RAMP),
                             FEWEST_ON_RAMPS / 2 / (double)t->sums.inside);
    for (;; least_ramp *= 2) {
        least_ramp = fmin(least_ramp, 1);
        t->sums = ud_trapezoid_improve(&t->points, &t->shape, EPHEMERIS | OUTLINE, least_ramp);
        double variance = ud_trapezoid_drift_variance(&t->points, &t->shape, &t->sums, correlation);
        bool is_sound = variance < INFINITY && (double)t->sums.on_ramps >= FEWEST_ON_RAMPS / 2;
        if (is_sound || least_ramp == 1) return t->sums.on_ramps < 5 ? INFINITY : variance;
    }
}

static void fit_outline(transit *t)
{
    t->shape.is_rounded = false;
    t->shape.of[UD_RAMP] /= 1.3; /* the straight ramp that is most like a rounded one */
    t->sums = ud_trapezoid_improve(&t->points, &t->shape, OUTLINE, SHARPEST_RAMP);
    /* Ramps that fall between the points could be of any length, up to the gap. */
    ud_trapezoid box = t->shape;
    box.of[UD_RAMP] = SHARPEST_RAMP;
    ud_trapezoid_sums sums = ud_trapezoid_compare(&t->points, &box);
    if (sums.squares <= t->sums.squares) t->shape = box;
    t->sums = ud_trapezoid_compare(&t->points, &t->shape);
}

/* That of the band in which the transit stands out most. */
static double depth_of(const ud_transit_points *points)
{
    double depth = 0, most = 0;
    for (size_t k = 0; k < points->fitter->band_count; k++) {
        const ud_transit_band *band = &points->bands[k];
        double gain = band->slope * band->slope * band->dip_squares;
        if (gain > most) most = gain, depth = -band->slope;
    }
    return depth * points->fitter->unit;
}

static bool has_strayed(const transit *t, const ud_fit_start *start, double t0, double slide)
{
    const double *of = t->shape.of;
    double period = t->points.period + of[UD_DRIFT], leash = (slide + LEASH) * start->duration;
    double at_ends = (period * start->frequency - 1) * t->points.fitter->baseline / 2;
    return !(period > 0 && fabs(at_ends) <= leash && of[UD_WIDTH] < period / 2 &&
             fabs(t->points.t0 + of[UD_SHIFT] - t0) <= leash);
}

ud_fit ud_fit_transit(ud_fitter *f, const ud_fit_start *start)
{
    double period = 1 / start->frequency, t0 = remainder(start->t0 - f->middle, period);
    if (!(start->duration > 0 && start->duration < period) || isnan(t0)) return UD_NO_FIT;
    double gap = fmax(start->below, start->above) * f->baseline * period / 2 / start->duration;
    double slide = fmin(gap, fmin(SCAN_REACH, period / 4 / start->duration));
    transit t = {.points = {.fitter = f, .period = period, .t0 = t0},
                 .shape = {.of = {[UD_WIDTH] = start->duration, [UD_RAMP] = FIRST_RAMP},
                           .is_rounded = true}};
    scan(&t, slide);
    gather_again(&t);
    t.sums = ud_trapezoid_improve(&t.points, &t.shape, EPHEMERIS | 1U << UD_WIDTH, FIRST_RAMP);
    if (has_strayed(&t, start, t0, slide) || t.sums.freedom < 3) return UD_NO_FIT;
    gather_again(&t);

    ud_fit fit = {.correlation = 1};
    double variance = fit_ephemeris(&t, &fit.correlation);
    if (variance == INFINITY || has_strayed(&t, start, t0, slide)) return UD_NO_FIT;
    fit.frequency = 1 / (t.points.period + t.shape.of[UD_DRIFT]);
    fit.error = fmax(sqrt(variance) * fit.frequency, 4 * DBL_EPSILON) * fit.frequency;
    if (!ud_fit_is_determined(f, &fit)) return UD_NO_FIT;
    fit.t0 = t.points.t0 + t.shape.of[UD_SHIFT];

    fit_outline(&t);
    fit.width = t.shape.of[UD_WIDTH];
    fit.ramp = t.shape.of[UD_RAMP];
    fit.depth = depth_of(&t.points);
    fit.gain = t.sums.gain;
    fit.terms = (double)f->band_count;
    fit.freedom = t.sums.freedom;
    fit.noise = noise_of(&t.sums) * fit.correlation;
    fit.cost = ud_fit_cost(f, t.sums.squares + t.sums.squares_outside, 0);
    bool is_credible = (gap > 0 && slide == gap) || fit.gain > UD_SIGNIFICANT_GAIN * fit.noise;
    return is_credible && fit.depth > 0 && fit.width < period / 2 ? fit : UD_NO_FIT;
}

/* ---- Longer and shorter periods ---- */

typedef struct depth_ratio {
    double value, variance;
} depth_ratio;

/* Of the transits `cycles` of the fit's apart, and `phase` of a cycle late, to the fit's own. */
static depth_ratio depth_at(ud_fitter *f, const ud_fit *fit, int cycles, double phase, bool keeps)
{
    double period = 1 / fit->frequency;
    ud_transit_points points = ud_transit_gather(f, cycles * period, fit->t0 + phase * period,
                                                 reach_of(fit->width, period));
    const ud_trapezoid shape = {.of = {[UD_WIDTH] = fit->width, [UD_RAMP] = fit->ramp}};
    ud_trapezoid_sums sums = ud_trapezoid_compare(&points, &shape);
    for (size_t k = 0; keeps && k < f->band_count; k++)
        points.bands[k].kept_slope = points.bands[k].slope;
    depth_ratio ratio;
    ratio.variance = ud_trapezoid_depth_ratio(&points, &shape, &sums, &ratio.value);
    return ratio;
}

static bool differ(depth_ratio a, depth_ratio b, double deviations)
{
    return fabs(a.value - b.value) >
           fmax(deviations * sqrt(a.variance + b.variance), LEAST_DIFFERENCE);
}

/* If all the parts hold like transits, sets the mean depths of the even and the odd ones. */
static bool repeats_within(ud_fitter *f, const ud_fit *fit, depth_ratio own, int parts,
                           depth_ratio means[2])
{
    if (2 * parts * fit->width * fit->frequency > 1) return false;
    double share = 2.0 / parts;
    means[0] = means[1] = (depth_ratio){0, 0};
    for (int part = 0; part < parts; part++) {
        depth_ratio other = part ? depth_at(f, fit, 1, (double)part / parts, false) : own;
        bool is_there = other.value > fmax(0.6, CYCLES_DIFFER * sqrt(other.variance));
        if (part && (!is_there || differ(own, other, CYCLES_DIFFER))) return false;
        means[part % 2].value += share * other.value;
        means[part % 2].variance += share * share * other.variance;
    }
    return true;
}

/* An even number of like parts may yet be pairs of eclipses. */
static ud_cycle weigh_pairs(depth_ratio even, depth_ratio odd, int parts)
{
    double most = fabs(even.value - odd.value) + BOUND * sqrt(even.variance + odd.variance);
    if (most < UD_UNLIKE_ECLIPSES && !differ(even, odd, PARTS_AGREE))
        return (ud_cycle){1.0 / parts, false};
    return (ud_cycle){2.0 / parts, !differ(even, odd, CYCLES_DIFFER)};
}

ud_cycle ud_transit_cycle(ud_fitter *fitter, const ud_fit *fit)
{
    depth_ratio own = depth_at(fitter, fit, 1, 0, true), means[2];
    for (int parts = MOST_PARTS; parts > 1; parts--) {
        if (!repeats_within(fitter, fit, own, parts, means)) continue;
        return parts % 2 ? (ud_cycle){1.0 / parts, false} : weigh_pairs(means[0], means[1], parts);
    }
    depth_ratio even = depth_at(fitter, fit, 2, 0, false), odd = depth_at(fitter, fit, 2, 1, false);
    return (ud_cycle){differ(even, odd, CYCLES_DIFFER) ? 2 : 1, false};
}
