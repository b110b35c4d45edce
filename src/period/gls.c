/* GLS: its options, scaling the curve, and the choice of loop. */
#include "period/gls.h"

#include <math.h>

#include "base/memory.h"
#include "period/false_alarm.h"
#include "period/gls_params.h"
#include "period/scaling.h"
#include "period/trials.h"

UD_VARIANT_TABLE(ud_gls_loops, ud_gls_cpu);

/* In the units of ud_sums_plan's forecast. */
#define DIRECT_COST_PER_POINT 2.5
#define DIRECT_COST_PER_TRIAL 40.0

/* With less weight than this away from one time, rounding there hides all the other points. */
#define LEAST_SPREAD 1e-40

typedef struct gls_settings {
    bool fit_mean;
    int fap_method;
    double nufft_eps;
} gls_settings;

static const ud_option option_table[] = {
    UD_OPTION(gls_settings, fit_mean, BOOL, .initial = "true",
              .help = "Fit a constant together with each sinusoid."),
    UD_OPTION(gls_settings, fap_method, CHOICE, .initial = "baluev",
              .range = "baluev|davies|naive|none",
              .help = "How to estimate a peak's false-alarm probability."),
    UD_OPTION(gls_settings, nufft_eps, REAL, .initial = "1e-9", .range = "[1e-12, 1)",
              .help = "The transform's accuracy in double precision; the power is good to five "
                      "times this."),
};

const ud_option_group ud_gls_options = UD_OPTION_GROUP("GLS", gls_settings, option_table);

static void set_signal(const undula_light_curve_info *curve, const double *weight, size_t origin,
                       double *signal)
{
    ud_curve_residuals(curve, weight, origin, signal);
    for (size_t j = 0; j < curve->count; j++) signal[j] *= weight[j];
}

/* Sets times from 0, and returns their weighted variance. */
static double set_times(const undula_light_curve *curve, const double *weight, double *time)
{
    double mean = 0, variance = 0, first = curve->first_time;
    for (size_t j = 0; j < curve->info.count; j++) {
        time[j] = curve->info.time[j] - first;
        mean += weight[j] * time[j];
    }
    for (size_t j = 0; j < curve->info.count; j++)
        variance += weight[j] * (time[j] - mean) * (time[j] - mean);
    return variance;
}

static double weight_at_other_times(const undula_light_curve_info *curve, const double *weight,
                                    double time)
{
    double total = 0;
    for (size_t j = 0; j < curve->count; j++) total += curve->time[j] == time ? 0 : weight[j];
    return total;
}

static undula_status check_spread(const undula_light_curve *curve, const ud_gls_problem *problem)
{
    if (problem->spread >= LEAST_SPREAD) return UNDULA_OK;
    double least = curve->info.error[0];
    for (size_t j = 1; j < curve->info.count; j++) least = UD_MIN(least, curve->info.error[j]);
    return ud_fail(UNDULA_EINVAL,
                   "%san error of %g leaves the other points no weight; correct it or drop its row",
                   curve->source.text, least);
}

/* Fills three padded arrays at `block`, and returns the weighted variance of the times. */
static double prepare(const undula_light_curve *curve, double *block, size_t padded,
                      ud_gls_problem *problem)
{
    double *time = block, *weight = block + padded, *signal = block + 2 * padded;
    for (size_t j = curve->info.count; j < padded; j++) time[j] = weight[j] = signal[j] = 0;
    size_t heaviest = ud_curve_weights(&curve->info, weight);
    set_signal(&curve->info, weight, heaviest, signal);
    problem->spread = weight_at_other_times(&curve->info, weight, curve->info.time[heaviest]);
    problem->time = time;
    problem->weight = weight;
    problem->signal = signal;
    return set_times(curve, weight, time);
}

/* Whether a transform beats direct sums; if so, `plan` is the CPU's way to do it. */
static bool choose_transform(const ud_job *job, const ud_sums_request *sums, ud_sums_plan *plan)
{
    if (job->engine == UD_REFERENCE || !sums->grid->is_even || sums->grid->count < 2) return false;
    *plan = ud_sums_plan_for(sums, job->threads);
    double per_trial = DIRECT_COST_PER_TRIAL + DIRECT_COST_PER_POINT * (double)sums->points;
    return plan->nanoseconds < per_trial * (double)sums->grid->count / job->threads;
}

/* `plan` is NULL for direct sums. */
static undula_status solve(ud_job *job, const ud_gls_problem *problem, const ud_sums_request *sums,
                           const ud_sums_plan *plan)
{
    const ud_gls_loops *fast = ud_gls_cpu[job->isa][job->precision];
    ud_trials trials = {job->engine == UD_REFERENCE ? ud_gls_reference : fast->direct, problem,
                        problem->points, problem->grid, problem->power};
    if (!plan)
        ud_job_explain(job, "direct sums, as %s",
                       job->engine == UD_REFERENCE ? "the reference always uses"
                       : problem->grid->is_even    ? "they cost less than a transform here"
                                                   : "the frequencies are not evenly spaced");
    if (job->engine == UD_DEVICE)
        UD_TRY(ud_gls_on_device(job, problem, plan ? sums : NULL));
    else if (plan)
        UD_TRY(ud_sums_run(job, sums, plan, fast->from_sums, problem));
    else
        UD_TRY(ud_trials_run(job, &trials));

    size_t mended;
    trials.power_at = ud_gls_cpu[job->isa][UD_DOUBLE]->direct;
    UD_TRY(ud_trials_mend(job, &trials, &mended));
    if (mended)
        ud_job_explain(job, "%zu nearly singular fit(s) redone on the CPU in double precision",
                       mended);
    return UNDULA_OK;
}

static undula_status offer_false_alarms(undula_periodogram *result, ud_alarm_rule rule,
                                        double time_variance)
{
    static const char *const names[] = {"fap"};
    if (rule == UD_ALARM_NONE) return UNDULA_OK;
    ud_false_alarm *alarm = result->state = ud_alloc(1, sizeof *alarm);
    if (!alarm) return UNDULA_ENOMEM;
    undula_periodogram_info *info = &result->info;
    *alarm = ud_false_alarm_for(rule, info->n_samples, info->baseline, time_variance,
                                info->maximum_frequency);
    info->extra_names = names;
    info->extra_count = UD_COUNT(names);
    return UNDULA_OK;
}

static undula_status run(ud_job *job, undula_periodogram *result)
{
    const undula_light_curve *curve = result->curve;
    const gls_settings *settings = ud_options_values(job->options, &ud_gls_options);
    ud_sums_term terms[] = {[UD_GLS_TWICE] = {.harmonic = 2},
                            [UD_GLS_SIGNAL] = {.harmonic = 1},
                            [UD_GLS_WEIGHT] = {.harmonic = 1}};
    ud_sums_request sums = {.points = curve->info.count,
                            .baseline = curve->info.baseline,
                            .terms = terms,
                            .term_count = settings->fit_mean ? 3 : 2,
                            .grid = &result->grid};
    ud_window_design(job->precision, settings->nufft_eps / 10, &sums.window);
    ud_sums_plan plan = {0};
    bool by_transform = choose_transform(job, &sums, &plan);

    size_t padded = ud_round_up(sums.points, UD_POINT_PADDING);
    double work_bytes = by_transform && job->engine == UD_CPU ? ud_sums_bytes(&plan) : 0;
    UD_TRY(ud_periodogram_reserve(job, result, work_bytes + 3.0 * sizeof(double) * (double)padded));
    double *block = ud_alloc(padded, 3 * sizeof *block);
    if (!block) return UNDULA_ENOMEM;

    ud_gls_problem problem = {.points = sums.points,
                              .baseline = sums.baseline,
                              .fit_mean = settings->fit_mean,
                              .sum_accuracy = sums.window.accuracy,
                              .grid = &result->grid,
                              .power = result->power};
    double time_variance = prepare(curve, block, padded, &problem);
    sums.time = problem.time;
    terms[UD_GLS_TWICE].strength = terms[UD_GLS_WEIGHT].strength = problem.weight;
    terms[UD_GLS_SIGNAL].strength = problem.signal;
    undula_status status = check_spread(curve, &problem);
    if (!status) status = solve(job, &problem, &sums, by_transform ? &plan : NULL);
    ud_free(block);
    return status ? status : offer_false_alarms(result, settings->fap_method, time_variance);
}

static double false_alarm(const undula_periodogram *result, size_t extra, size_t trial)
{
    (void)extra;
    if (!ud_periodogram_is_peak(result, trial)) return NAN;
    return ud_false_alarm_at(result->state, result->power[trial]);
}

static undula_status run_on_device(ud_job *job, undula_periodogram *const *results, size_t count)
{
    for (size_t i = 0; i < count; i++) UD_TRY(run(job, results[i]));
    return UNDULA_OK;
}

const ud_method ud_gls_method = {.name = "GLS",
                                 .summary = "generalised Lomb-Scargle, for smooth variation",
                                 .statistic = "share of variance",
                                 .min_detections = 10,
                                 .options = {&ud_spacing_options, &ud_gls_options},
                                 .default_grid = ud_grid_by_mean_nyquist,
                                 .run_on_host = run,
                                 .run_on_device = run_on_device,
                                 .extra = false_alarm};
