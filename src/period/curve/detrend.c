/* The trend joins the values, at knots, of straight lines fitted with Tukey's biweight. A line
 * rather than a level, so that a steep trend neither hides a transit from the weights nor bends the
 * ends. Knots are a fixed share of a window apart, so the time does not grow with the window. */
#include "period/curve/detrend.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "period/curve/curve_copy.h"
#include "period/order.h"

#define KNOTS_IN_WINDOW 8
#define GAP_IN_WINDOWS 0.5
#define FEWEST_FOR_LEVEL 5
#define FEWEST_FOR_SLOPE 12
#define CUTOFF_IN_MEDIAN_DEVIATIONS 5
#define ROUNDS_WITH_NEW_SCALE 3
#define ROUNDS 6
#define POINTS_BETWEEN_REPORTS 65536

typedef struct point {
    double time, value;
    size_t row;
    uint32_t band;
} point;

typedef struct smoother {
    ud_monitor *monitor;
    double window;
    double unit;   /* a power of two that brings the values near 1 */
    point *points; /* by band, and then by time */
    double *scratch;
    double *trend; /* by row; NaN where there is none */
    size_t unreported;
} smoother;

typedef struct line {
    double time, level, slope;
} line;

static int compare_points(const void *left, const void *right)
{
    const point *a = left, *b = right;
    if (a->band != b->band) return a->band < b->band ? -1 : 1;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static undula_status list_points(const undula_light_curve_info *info, smoother *s)
{
    double largest = DBL_MIN;
    for (size_t j = 0; j < info->count; j++) largest = UD_MAX(largest, fabs(info->value[j]));
    s->unit = ldexp(1, ilogb(largest));
    bool in_order = true;
    for (size_t j = 0; j < info->count; j++) {
        s->points[j] =
            (point){info->time[j], info->value[j] / s->unit, j, info->band ? info->band[j] : 0};
        in_order &= j == 0 || compare_points(&s->points[j - 1], &s->points[j]) <= 0;
    }
    if (in_order) return UNDULA_OK;
    return ud_sort(s->monitor, s->points, info->count, sizeof *s->points, compare_points);
}

static inline double line_at(line fit, double time)
{
    return fit.level + fit.slope * (time - fit.time);
}

static double median_value(const point *points, size_t count, double *scratch)
{
    for (size_t j = 0; j < count; j++) scratch[j] = points[j].value;
    return ud_median(scratch, count);
}

static double median_deviation(const point *points, size_t count, line fit, double *scratch)
{
    for (size_t j = 0; j < count; j++)
        scratch[j] = fabs(points[j].value - line_at(fit, points[j].time));
    return ud_median(scratch, count);
}

static line reweigh(const point *points, size_t count, line fit, double cutoff)
{
    double w = 0, wt = 0, wtt = 0, wr = 0, wtr = 0, inverse = 1 / cutoff;
    for (size_t j = 0; j < count; j++) {
        double t = points[j].time - fit.time, r = points[j].value - line_at(fit, points[j].time);
        double root = 1 - (r * inverse) * (r * inverse), weight = root > 0 ? root * root : 0;
        w += weight;
        wt += weight * t;
        wtt += weight * t * t;
        wr += weight * r;
        wtr += weight * t * r;
    }
    if (w == 0) return fit;
    double spread = wtt - wt * wt / w;
    bool has_slope = count >= FEWEST_FOR_SLOPE && spread > 0.01 * wtt;
    double slope = has_slope ? (wtr - wt * wr / w) / spread : 0;
    return (line){fit.time, fit.level + (wr - slope * wt) / w, fit.slope + slope};
}

static double robust_level(const point *points, size_t count, double time, double *scratch)
{
    if (count < FEWEST_FOR_LEVEL) return NAN;
    line fit = {time, median_value(points, count, scratch), 0};
    double cutoff = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (round < ROUNDS_WITH_NEW_SCALE)
            cutoff = CUTOFF_IN_MEDIAN_DEVIATIONS * median_deviation(points, count, fit, scratch);
        if (cutoff < DBL_MIN) break;
        fit = reweigh(points, count, fit, cutoff);
    }
    return fit.level;
}

/* Sets the trend after one knot, up to the next. Beside a knot with no level, the other's holds. */
static void join_knots(smoother *s, const point *from, const point *to, double before, double after)
{
    for (const point *p = from + 1; p < to; p++) {
        double share = to->time > from->time ? (p->time - from->time) / (to->time - from->time) : 0;
        double level = before + share * (after - before);
        s->trend[p->row] = (isnan(level) ? fmax(before, after) : level) * s->unit;
    }
    s->trend[to->row] = after * s->unit;
}

/* A stretch has no gap. Near its ends the window stays whole, or a transit could fill it. */
static undula_status smooth_stretch(smoother *s, const point *points, size_t count)
{
    double first = points[0].time, last = points[count - 1].time, before = NAN;
    size_t low = 0, high = 0, previous = 0;
    for (size_t knot = 0; knot < count;) {
        double time = points[knot].time;
        double start = fmax(first, fmin(time - s->window / 2, last - s->window));
        while (low < knot && points[low].time < start) low++;
        while (high < count && (high <= knot || points[high].time <= start + s->window)) high++;
        double level = robust_level(points + low, high - low, time, s->scratch);
        join_knots(s, points + previous, points + knot, before, level);
        if ((s->unreported += high - low) > POINTS_BETWEEN_REPORTS) {
            s->unreported = 0;
            UD_TRY(ud_progress(s->monitor, 0));
        }
        before = level;
        previous = knot++;
        double reach = time + s->window / KNOTS_IN_WINDOW;
        while (knot + 1 < count && points[knot + 1].time <= reach) knot++;
    }
    return UNDULA_OK;
}

static undula_status smooth(smoother *s, size_t count)
{
    const point *points = s->points;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && points[end].band == points[first].band &&
            points[end].time - points[end - 1].time <= GAP_IN_WINDOWS * s->window)
            continue;
        UD_TRY(smooth_stretch(s, points + first, end - first));
        first = end;
    }
    return UNDULA_OK;
}

/* Makes the trend one about each band's median, so that subtracting it leaves that in place. */
static void centre_trend(smoother *s, size_t count)
{
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && s->points[end].band == s->points[first].band) continue;
        double median = median_value(s->points + first, end - first, s->scratch) * s->unit;
        for (; first < end; first++) s->trend[s->points[first].row] -= median;
    }
}

static bool can_divide(const ud_job *job, const undula_light_curve *curve, const double *trend)
{
    if (strcmp(curve->info.domain, "flux") != 0) return false;
    for (size_t j = 0; j < curve->info.count; j++) {
        if (isnan(trend[j]) || trend[j] > 1e-6 * fabs(curve->info.value[j])) continue;
        ud_notice(&job->monitor,
                  "%sthe trend of the flux falls to %.3g, so it was subtracted, not divided by",
                  curve->source.text, trend[j]);
        return false;
    }
    return true;
}

static undula_status check_lonely(const ud_job *job, const undula_light_curve *curve, double window,
                                  size_t lonely)
{
    size_t count = curve->info.count;
    if (lonely > count / 2)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%sdetrend is %s d, and %zu of %zu points lie in windows with fewer "
                               "than %d; give a longer window",
                               curve->source.text, ud_real_label(window).text, lonely, count,
                               FEWEST_FOR_LEVEL);
    if (lonely)
        ud_notice(&job->monitor,
                  "%sleft out %zu of %zu rows: they lie in windows with fewer than %d points, and "
                  "have no trend; a longer detrend keeps them",
                  curve->source.text, lonely, count, FEWEST_FOR_LEVEL);
    return UNDULA_OK;
}

static undula_status remove_trend(ud_job *job, const undula_light_curve *curve, smoother *s,
                                  bool *keep, undula_light_curve **out)
{
    size_t count = curve->info.count, lonely = 0;
    for (size_t j = 0; j < count; j++) lonely += !(keep[j] = isfinite(s->trend[j]));
    UD_TRY(check_lonely(job, curve, s->window, lonely));
    bool divides = can_divide(job, curve, s->trend);
    if (!divides) centre_trend(s, count);

    undula_light_curve *flat;
    UD_TRY(ud_curve_copy(curve, keep, &flat));
    double *value = (double *)flat->info.value, *error = (double *)flat->info.error;
    for (size_t row = 0, j = 0; row < count; row++) {
        if (!keep[row]) continue;
        value[j] = divides ? value[j] / s->trend[row] : value[j] - s->trend[row];
        if (divides && error) error[j] /= s->trend[row];
        j++;
    }
    ud_job_explain(job, "%s a robust trend, in windows of %.6g d",
                   divides ? "divided by" : "subtracted", s->window);
    return ud_curve_deliver(flat, UNDULA_OK, out);
}

undula_status ud_curve_detrend(ud_job *job, const undula_light_curve *curve, double window,
                               undula_light_curve **out)
{
    size_t count = curve->info.count;
    UD_TRY(ud_job_reserve(job, (double)count * (sizeof(point) + 6 * sizeof(double)), 0,
                          "detrending", "bin the curve or split it"));
    smoother s = {.monitor = &job->monitor,
                  .window = window,
                  .points = ud_alloc(count + 1, sizeof *s.points),
                  .scratch = ud_alloc(count + 1, sizeof *s.scratch),
                  .trend = ud_alloc(count + 1, sizeof *s.trend)};
    bool *keep = ud_alloc(count + 1, sizeof *keep);
    undula_status status = s.points && s.scratch && s.trend && keep ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) status = list_points(&curve->info, &s);
    if (!status) status = smooth(&s, count);
    if (!status) status = remove_trend(job, curve, &s, keep, out);
    ud_free(s.points);
    ud_free(s.scratch);
    ud_free(s.trend);
    ud_free(keep);
    return status;
}
