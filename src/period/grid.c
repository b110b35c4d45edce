#include "period/grid.h"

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

static undula_status find_sampling(ud_job *job, const undula_light_curve_info *curve, sampling *out)
{
    double *gaps = ud_alloc(curve->count, sizeof *gaps);
    if (!gaps) return UNDULA_ENOMEM;
    for (size_t i = 0; i < curve->count; i++) gaps[i] = curve->time[i];
    undula_status status = ud_sort_rising(&job->monitor, gaps, curve->count);
    if (status) {
        ud_free(gaps);
        return status;
    }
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
        UD_TRY(find_sampling(job, &curve->info, &found));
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
    UD_TRY(find_sampling(job, &curve->info, &found));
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
