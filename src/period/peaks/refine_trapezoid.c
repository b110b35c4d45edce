#include "period/peaks/refine_trapezoid.h"

#include <math.h>
#include <string.h>

#define MOST_STEPS 16
/* A fall in the squares, in units of the noise, that is worth no further step: when the error will
 * be taken from the fit, and otherwise. */
#define SETTLED 0.1
#define ROUGHLY_SETTLED 0.5
#define LEAST_PIVOT 1e-6
#define FEWEST_FOR_DEPTH 4

/* The columns of one band's normal matrix. */
enum { ONE, DIP, SHAPE, VALUE = SHAPE + UD_SHAPE_SIZE, COLUMNS };

_Static_assert(sizeof(ud_transit_band) <= UD_FIT_BAND_SCRATCH * sizeof(double), "a band's scratch");

ud_transit_points ud_transit_gather(ud_fitter *f, double period, double t0, double reach)
{
    ud_transit_points p = {.fitter = f,
                           .period = period,
                           .t0 = t0,
                           .offset = f->scratch,
                           .epoch = f->scratch + f->padded,
                           .weight = f->scratch + 2 * f->padded,
                           .value = f->scratch + 3 * f->padded,
                           .pull = f->scratch + 4 * f->padded,
                           .block = f->block_scratch,
                           .bands = (void *)f->band_scratch};
    const double *time = f->time, frequency = 1 / period;
    for (size_t k = 0; k < f->band_count; k++) {
        for (size_t j = f->bands[k].first, end = j + f->bands[k].count; j < end; j++) {
            double epoch = ((time[j] - t0) * frequency + 0x1.8p52) - 0x1.8p52; /* rounds */
            double offset = time[j] - t0 - epoch * period;
            if (!(fabs(offset) <= reach)) continue;
            p.offset[p.count] = offset;
            p.epoch[p.count] = epoch;
            p.weight[p.count] = f->weight[j];
            p.value[p.count] = f->value[j];
            p.block[p.count++] = f->block[j];
        }
        p.bands[k].end = p.count;
    }
    return p;
}

/* A shape in the form that is quickest to evaluate. */
typedef struct outline {
    double shift, drift, top, steepness, per_width, per_ramp;
    bool is_rounded;
} outline;

static outline outline_of(const ud_trapezoid *shape)
{
    double per_width = 1 / shape->of[UD_WIDTH], per_ramp = 1 / shape->of[UD_RAMP];
    return (outline){shape->of[UD_SHIFT],  shape->of[UD_DRIFT], (per_ramp + 1) / 2,
                     per_width * per_ramp, per_width,           per_ramp,
                     shape->is_rounded};
}

/* The dip at a point. On a ramp, where that is between 0 and 1, sets its change with the shape. */
static inline double dip_at(const ud_transit_points *p, size_t j, outline o, double *change)
{
    double offset = p->offset[j] - o.shift - p->epoch[j] * o.drift;
    double fall = fabs(offset) * o.steepness, dip = o.top - fall;
    if (dip <= 0) return 0;
    if (dip >= 1) return 1;
    double slope = o.is_rounded ? 6 * dip * (1 - dip) : 1;
    change[UD_WIDTH] = slope * fall * o.per_width;
    change[UD_SHIFT] = slope * copysign(o.steepness, offset);
    change[UD_DRIFT] = change[UD_SHIFT] * p->epoch[j];
    change[UD_RAMP] = slope * (0.5 - dip) * o.per_ramp;
    return o.is_rounded ? dip * dip * (3 - 2 * dip) : dip;
}

/* Fills the lower triangle. */
static void tally(const ud_transit_points *p, size_t first, size_t end, outline o,
                  double m[restrict COLUMNS][COLUMNS], ud_trapezoid_sums *restrict sums)
{
    double weights = 0, values = 0, squares = 0, bottom = 0, bottom_values = 0;
    for (size_t j = first; j < end; j++) {
        double x[COLUMNS] = {0}, w = p->weight[j], y = p->value[j],
               dip = dip_at(p, j, o, x + SHAPE);
        weights += w;
        values += w * y;
        squares += w * y * y;
        if (dip == 0) continue;
        sums->inside += dip >= 0.5;
        if (dip == 1) {
            bottom += w;
            bottom_values += w * y;
            continue;
        }
        sums->on_ramps++;
        x[ONE] = 1, x[DIP] = dip, x[VALUE] = y;
        for (int row = DIP; row < COLUMNS; row++)
            for (int column = 0; column <= row; column++) m[row][column] += w * x[row] * x[column];
    }
    m[ONE][ONE] = weights, m[VALUE][ONE] = values, m[VALUE][VALUE] = squares;
    m[DIP][ONE] += bottom, m[DIP][DIP] += bottom, m[VALUE][DIP] += bottom_values;
}

static void eliminate(double m[COLUMNS][COLUMNS], int pivot)
{
    for (int row = pivot + 1; row < COLUMNS; row++)
        for (int column = pivot + 1; column <= row; column++)
            m[row][column] -= m[row][pivot] / m[pivot][pivot] * m[column][pivot];
}

static void add_band(double m[COLUMNS][COLUMNS], ud_transit_band *band, ud_trapezoid_sums *sums)
{
    band->level = band->slope = band->mean_dip = band->dip_squares = 0;
    if (!(m[ONE][ONE] > 0)) return;
    double uncentred = m[DIP][DIP], least_squares = 1e-14 * m[VALUE][VALUE];
    eliminate(m, ONE);
    if (m[DIP][DIP] > 1e-9 * uncentred) {
        eliminate(m, DIP);
        band->dip_squares = m[DIP][DIP];
        band->slope = m[VALUE][DIP] / m[DIP][DIP];
    }
    band->mean_dip = m[DIP][ONE] / m[ONE][ONE];
    band->level = m[VALUE][ONE] / m[ONE][ONE] - band->slope * band->mean_dip;
    sums->freedom -= 2;
    sums->squares += fmax(m[VALUE][VALUE], least_squares);
    sums->gain += band->slope * m[VALUE][DIP];
    for (int i = 0; i < UD_SHAPE_SIZE; i++) {
        sums->gradient[i] += band->slope * m[VALUE][SHAPE + i];
        for (int k = 0; k <= i; k++)
            sums->matrix[i][k] += band->slope * band->slope * m[SHAPE + i][SHAPE + k];
    }
}

ud_trapezoid_sums ud_trapezoid_compare(ud_transit_points *points, const ud_trapezoid *shape)
{
    ud_trapezoid_sums sums = {.freedom = (double)points->count - UD_SHAPE_SIZE};
    for (size_t k = 0, first = 0; k < points->fitter->band_count; first = points->bands[k++].end) {
        double m[COLUMNS][COLUMNS] = {0};
        tally(points, first, points->bands[k].end, outline_of(shape), m, &sums);
        const ud_fit_band *whole = &points->fitter->bands[k];
        double outside = whole->weight - m[ONE][ONE], sum = m[VALUE][ONE];
        if (outside > 1e-9 * whole->weight)
            sums.squares_outside += whole->squares - m[VALUE][VALUE] - sum * sum / outside;
        add_band(m, &points->bands[k], &sums);
    }
    return sums;
}

/* Solves in place, with Marquardt's damping. What is fixed or undetermined comes out as 0. */
static void solve(const ud_trapezoid_sums *sums, unsigned free, double damping, double *vector)
{
    double scale[UD_SHAPE_SIZE], factor[UD_SHAPE_SIZE * UD_SHAPE_SIZE];
    for (int i = 0; i < UD_SHAPE_SIZE; i++) {
        scale[i] = free >> i & 1 && sums->matrix[i][i] > 0 ? 1 / sqrt(sums->matrix[i][i]) : 0;
        vector[i] *= scale[i];
        for (int k = 0; k <= i; k++)
            factor[i * UD_SHAPE_SIZE + k] = sums->matrix[i][k] * scale[i] * scale[k];
        factor[i * UD_SHAPE_SIZE + i] *= 1 + damping;
    }
    ud_factor(factor, UD_SHAPE_SIZE, UD_SHAPE_SIZE, LEAST_PIVOT);
    ud_solve_forward(factor, UD_SHAPE_SIZE, UD_SHAPE_SIZE, vector);
    ud_solve_backward(factor, UD_SHAPE_SIZE, UD_SHAPE_SIZE, vector);
    for (int i = 0; i < UD_SHAPE_SIZE; i++) vector[i] *= scale[i];
}

/* Takes a step, and returns the fall in the squares that it promises. */
static double step_from(const ud_trapezoid_sums *sums, unsigned free, double damping,
                        double least_ramp, ud_trapezoid *shape)
{
    double step[UD_SHAPE_SIZE], width = shape->of[UD_WIDTH], ramp = shape->of[UD_RAMP], fall = 0;
    memcpy(step, sums->gradient, sizeof step);
    solve(sums, free, damping, step);
    if ((ramp <= least_ramp && step[UD_RAMP] < 0) || (ramp >= 1 && step[UD_RAMP] > 0))
        return step_from(sums, free & ~(1U << UD_RAMP), damping, least_ramp, shape);
    for (int i = 0; i < UD_SHAPE_SIZE; i++) {
        shape->of[i] += step[i];
        fall += step[i] * sums->gradient[i];
    }
    shape->of[UD_WIDTH] = fmin(fmax(shape->of[UD_WIDTH], width / 1.5), 1.5 * width);
    shape->of[UD_RAMP] = fmin(fmax(shape->of[UD_RAMP], fmax(least_ramp, ramp / 2)), 1);
    return fall;
}

ud_trapezoid_sums ud_trapezoid_improve(ud_transit_points *points, ud_trapezoid *shape,
                                       unsigned free, double least_ramp)
{
    shape->of[UD_RAMP] = fmax(shape->of[UD_RAMP], least_ramp);
    ud_trapezoid_sums best = ud_trapezoid_compare(points, shape);
    double damping = 0, settled = free == (1U << UD_SHAPE_SIZE) - 1 ? SETTLED : ROUGHLY_SETTLED;
    for (int count = 0; count < MOST_STEPS && !ud_progress(points->fitter->monitor, 0); count++) {
        ud_trapezoid tried = *shape;
        double fall = step_from(&best, free, damping, least_ramp, &tried);
        if (!(fall * best.freedom > settled * best.squares)) break;
        ud_trapezoid_sums sums = ud_trapezoid_compare(points, &tried);
        bool is_better = sums.squares < best.squares;
        damping = is_better ? damping / 4 : fmax(4 * damping, 1);
        if (is_better) best = sums, *shape = tried;
    }
    return damping > 0 ? ud_trapezoid_compare(points, shape) : best;
}

static double variance_of_pulls(const ud_transit_points *p, const ud_trapezoid_sums *sums,
                                double per_noise, double *correlation)
{
    if (!(per_noise > 0 && per_noise < INFINITY) || sums->freedom < 3) return INFINITY;
    ud_pulls pulls = {0};
    ud_pulls_add(&pulls, p->pull, p->block, p->count);
    return ud_pulls_variance(&pulls, sums->squares / sums->freedom * per_noise,
                             sums->freedom / (double)p->count, correlation);
}

/* Few points may lie on the ramps, and the fit bends towards each of them. So a point's pull is how
 * far the drift would move without it: the jackknife. */
double ud_trapezoid_drift_variance(const ud_transit_points *p, const ud_trapezoid *shape,
                                   const ud_trapezoid_sums *sums, double *correlation)
{
    double inverse[UD_RAMP][UD_SHAPE_SIZE] = {0};
    for (int i = 0; i < UD_RAMP; i++) {
        inverse[i][i] = 1;
        solve(sums, ~(1U << UD_RAMP), 0, inverse[i]);
    }
    outline o = outline_of(shape);
    for (size_t k = 0, j = 0; k < p->fitter->band_count; k++) {
        for (const ud_transit_band *band = &p->bands[k]; j < band->end; j++) {
            double change[UD_SHAPE_SIZE] = {0}, dip = dip_at(p, j, o, change), moves[UD_RAMP] = {0};
            double leverage = 0, strength = p->weight[j] * band->slope;
            for (int i = 0; dip > 0 && dip < 1 && i < UD_RAMP; i++) {
                for (int c = 0; c < UD_RAMP; c++) moves[i] += strength * inverse[i][c] * change[c];
                leverage += band->slope * change[i] * moves[i];
            }
            double residual = p->value[j] - band->level - band->slope * dip;
            p->pull[j] = moves[UD_DRIFT] * residual / fmax(1 - leverage, 0.2);
        }
    }
    return variance_of_pulls(p, sums, inverse[UD_DRIFT][UD_DRIFT], correlation);
}

double ud_trapezoid_depth_ratio(const ud_transit_points *p, const ud_trapezoid *shape,
                                const ud_trapezoid_sums *sums, double *ratio)
{
    const ud_transit_band *bands = p->bands, *end = bands + p->fitter->band_count;
    double overlap = 0, norm = 0;
    for (const ud_transit_band *band = bands; band < end; band++) {
        overlap += band->kept_slope * band->slope * band->dip_squares;
        norm += band->kept_slope * band->kept_slope * band->dip_squares;
    }
    *ratio = overlap / norm;
    if (sums->inside < FEWEST_FOR_DEPTH) return INFINITY;
    outline o = outline_of(shape);
    size_t j = 0;
    for (const ud_transit_band *band = bands; band < end; band++) {
        for (double share = band->kept_slope / norm; j < band->end; j++) {
            double change[UD_SHAPE_SIZE], dip = dip_at(p, j, o, change);
            double residual = p->value[j] - band->level - band->slope * dip;
            p->pull[j] = p->weight[j] * residual * share * (dip - band->mean_dip);
        }
    }
    return variance_of_pulls(p, sums, 1 / norm, NULL);
}
