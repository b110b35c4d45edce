#include "period/grid.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "period/order.h"

/* With more cycles in the baseline than this, a double holds too little of the phase. */
#define MAX_CYCLES 1e12
/* Sampling is regular if this share of its gaps lie this near to a multiple of the cadence. */
#define REGULAR_SHARE 0.9
#define REGULAR_SLACK 0.01
/* Exposures in bursts have a tiny median gap, which alone would call for a huge grid. */
#define BURST_CYCLES 1e5

typedef struct sampling {
    double median_gap; /* of those that are positive */
    bool is_regular;
} sampling;

static undula_status find_sampling(const undula_light_curve_info *curve, sampling *out)
{
    double *gaps = ud_alloc(curve->count, sizeof *gaps);
    if (!gaps) return UNDULA_ENOMEM;
    for (size_t i = 0; i < curve->count; i++) gaps[i] = curve->time[i];
    ud_sort_rising(gaps, curve->count);
    size_t count = 0, regular = 0;
    for (size_t i = 1; i < curve->count; i++)
        if (gaps[i] > gaps[i - 1]) gaps[count++] = gaps[i] - gaps[i - 1];

    double median = ud_median(gaps, count);
    for (size_t i = 0; i < count; i++) {
        double multiple = gaps[i] / median;
        regular += multiple > 0.5 && fabs(multiple - rint(multiple)) <= REGULAR_SLACK;
    }
    ud_free(gaps);
    *out = (sampling){median, (double)regular >= REGULAR_SHARE * (double)count};
    return UNDULA_OK;
}

undula_status ud_grid_given_limits(const ud_job *job, double *low, double *high)
{
    const ud_search_settings *settings = ud_options_values(job->options, &ud_search_options);
    if (!isnan(settings->max_period) && !isnan(settings->minimum_frequency))
        return ud_fail_because(UNDULA_EINVAL, "max_period",
                               "max_period and minimum_frequency set the same limit; give one");
    if (!isnan(settings->min_period) && !isnan(settings->maximum_frequency))
        return ud_fail_because(UNDULA_EINVAL, "min_period",
                               "min_period and maximum_frequency set the same limit; give one");
    *low = isnan(settings->max_period) ? settings->minimum_frequency : 1 / settings->max_period;
    *high = isnan(settings->min_period) ? settings->maximum_frequency : 1 / settings->min_period;
    return UNDULA_OK;
}

undula_status ud_grid_check_count(const undula_light_curve *curve, double count, double low,
                                  double high, const char *remedy)
{
    if (count <= UD_MAX_TRIALS) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT,
                   "%speriods of %.6g to %.6g d over a baseline of %.6g d need %.3g trials, "
                   "and the limit is %.3g; raise min_period or %s",
                   curve->source.text, 1 / high, 1 / low, curve->info.baseline, count,
                   (double)UD_MAX_TRIALS, remedy);
}

static undula_status mean_nyquist(ud_job *job, const undula_light_curve *curve, double *high)
{
    const ud_spacing_settings *settings = ud_options_values(job->options, &ud_spacing_options);
    *high = settings->nyquist_factor * (double)curve->info.count / (2 * curve->info.baseline);
    sampling found = {0};
    if (!ud_options_given(job->options, "nyquist_factor"))
        UD_TRY(find_sampling(&curve->info, &found));
    if (found.is_regular && 0.5 / found.median_gap < *high) {
        *high = 0.5 / found.median_gap;
        ud_job_explain(job, "the search stops at two samples a cycle, as they come every %.6g d",
                       found.median_gap);
    } else {
        ud_job_explain(job, "the search stops at %g times the mean Nyquist frequency",
                       settings->nyquist_factor);
    }
    return UNDULA_OK;
}

static undula_status median_nyquist(ud_job *job, const undula_light_curve *curve, double *high)
{
    const ud_spacing_settings *settings = ud_options_values(job->options, &ud_spacing_options);
    sampling found;
    UD_TRY(find_sampling(&curve->info, &found));
    *high = settings->nyquist_factor / (2 * found.median_gap);
    double cycles = UD_MAX(BURST_CYCLES, settings->nyquist_factor * (double)curve->info.count / 2);
    if (*high * curve->info.baseline > cycles &&
        !ud_options_given(job->options, "nyquist_factor")) {
        *high = cycles / curve->info.baseline;
        ud_job_explain(job,
                       "the search stops at %.6g cycles in the baseline, far short of what "
                       "the median gap of %.6g d would allow",
                       cycles, found.median_gap);
    } else {
        ud_job_explain(job, "the search stops at %g times the Nyquist frequency of the median gap",
                       settings->nyquist_factor);
    }
    return UNDULA_OK;
}

typedef undula_status (*highest_rule)(ud_job *job, const undula_light_curve *curve, double *high);

static undula_status step_evenly(ud_job *job, const undula_light_curve *curve, highest_rule highest,
                                 double (*round_steps)(double), ud_grid *grid)
{
    const ud_spacing_settings *settings = ud_options_values(job->options, &ud_spacing_options);
    double low, high, baseline = curve->info.baseline;
    UD_TRY(ud_grid_given_limits(job, &low, &high));
    bool by_default = isnan(low) || isnan(high);
    if (isnan(low)) low = 1 / baseline;
    if (isnan(high)) UD_TRY(highest(job, curve, &high));
    if (high < low)
        return ud_fail_because(
            UNDULA_EINVAL, "min_period",
            "%sthe shortest period, %.9g d, is longer than the longest, %.9g d; %s",
            curve->source.text, 1 / high, 1 / low,
            by_default ? "give both min_period and max_period" : "exchange the limits");

    double step = 1 / (settings->samples_per_peak * baseline);
    double count = 1 + round_steps((high - low) / step);
    UD_TRY(ud_grid_check_count(curve, count, low, high, "lower samples_per_peak"));
    *grid = (ud_grid){.count = (size_t)count, .is_even = true, .first = low, .step = step};
    return UNDULA_OK;
}

undula_status ud_grid_by_mean_nyquist(ud_job *job, const undula_light_curve *curve, ud_grid *grid)
{
    return step_evenly(job, curve, mean_nyquist, rint, grid);
}

undula_status ud_grid_by_median_gap(ud_job *job, const undula_light_curve *curve, ud_grid *grid)
{
    return step_evenly(job, curve, median_nyquist, ceil, grid);
}

/* Even means that no frequency strays further than the rounding in making such a list explains. */
bool ud_grid_is_even(const ud_grid *grid, size_t first, size_t count, double *step)
{
    *step = grid->step;
    if (grid->is_even) return true;
    if (count < 2) return false;
    double low = ud_grid_frequency(grid, first), high = ud_grid_frequency(grid, first + count - 1);
    double gap = (high - low) / (double)(count - 1), slack = 4 * DBL_EPSILON * high;
    const double *listed = grid->listed + first;
    for (int trial = 1; trial < (int)count; trial++) {
        double frequency = grid->lists_periods ? 1 / listed[trial] : listed[trial];
        if (!(fabs(frequency - (low + trial * gap)) <= slack)) return false;
    }
    *step = gap;
    return gap > 0;
}

static void notice_unused_limits(const ud_job *job, const char *list)
{
    static const char *const names[] = {"min_period",        "max_period",
                                        "minimum_frequency", "maximum_frequency",
                                        "samples_per_peak",  "nyquist_factor"};
    for (size_t i = 0; i < UD_COUNT(names); i++)
        if (ud_options_given(job->options, names[i]))
            ud_notice(&job->monitor, "%s has no effect, as %s lists the trials", names[i], list);
}

static undula_status take_list(ud_job *job, const undula_array *list, bool periods, ud_grid *grid)
{
    const char *name = periods ? "period" : "frequency";
    size_t count = ud_array_count(list);
    if (list->rank > 1 || count == 0)
        return ud_fail(UNDULA_EINVAL, "%s has shape %s; give a list of one or more trials", name,
                       ud_shape_label(list).text);
    if (count > UD_MAX_TRIALS)
        return ud_fail(UNDULA_ELIMIT, "%s lists %zu trials, and the limit is %d; split the search",
                       name, count, UD_MAX_TRIALS);
    UD_TRY(ud_job_reserve(job, 2.0 * sizeof(double) * (double)count, 0, "the periodogram",
                          "split the search"));
    notice_unused_limits(job, name);

    double *listed = ud_alloc(count, sizeof *listed);
    if (!listed) return UNDULA_ENOMEM;
    const undula_array given = *list;
    /* Adding zero turns -0 into 0. */
    for (size_t i = 0; i < count; i++) listed[i] = ud_array_real(&given, i) + 0.0;
    ud_sort_rising(listed, count);
    if (periods) ud_reverse(listed, count);
    *grid = (ud_grid){.count = count, .listed = listed, .lists_periods = periods};
    grid->first = ud_grid_frequency(grid, 0);
    grid->is_even = ud_grid_is_even(grid, 0, count, &grid->step);
    return UNDULA_OK;
}

undula_status ud_grid_from_list(ud_job *job, ud_grid *grid)
{
    const ud_search_settings *settings = ud_options_values(job->options, &ud_search_options);
    *grid = (ud_grid){0};
    if (settings->frequency.dtype && settings->period.dtype)
        return ud_fail_because(UNDULA_EINVAL, "period",
                               "frequency and period both list the trials; give one");
    if (settings->frequency.dtype) return take_list(job, &settings->frequency, false, grid);
    return settings->period.dtype ? take_list(job, &settings->period, true, grid) : UNDULA_OK;
}

undula_status ud_grid_create(ud_job *job, const undula_light_curve *curve, ud_grid_rule rule,
                             const ud_grid *shared, ud_grid *grid)
{
    if (shared) {
        *grid = *shared;
        grid->is_borrowed = grid->count > 0;
    } else {
        UD_TRY(ud_grid_from_list(job, grid));
    }
    if (!grid->count) UD_TRY(rule(job, curve, grid));

    double highest = ud_grid_frequency(grid, grid->count - 1);
    if (!(highest * curve->info.baseline <= MAX_CYCLES))
        return ud_fail(UNDULA_EINVAL,
                       "%sa period of %.6g d fits more than %g times into the baseline of %.6g d, "
                       "which leaves no phase; search longer periods",
                       curve->source.text, 1 / highest, MAX_CYCLES, curve->info.baseline);
    return UNDULA_OK;
}

void ud_grid_free(ud_grid *grid)
{
    if (!grid->is_borrowed) ud_free(grid->listed);
    grid->listed = NULL;
}
