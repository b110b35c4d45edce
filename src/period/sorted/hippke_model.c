/* Preparing a curve for Hippke and Heller's search: its dips and weights, and the windows' widths.
 */
#include <string.h>

#include "base/memory.h"
#include "period/order.h"
#include "period/scaling.h"
#include "period/sorted/hippke.h"

#define MOST_POINTS ((size_t)1 << 24) /* so that 32 bits count the blocks of all widths */
#define NARROWEST 3                   /* a window's ends are the contacts, where nothing dips */
/* With a dip this many times the weighted scatter, rounding hides the others from a window's sum.
 */
#define LARGEST_DIP 1e12

static undula_status median_flux(const undula_light_curve *curve, double *work, double *median)
{
    memcpy(work, curve->info.value, curve->info.count * sizeof *work);
    *median = ud_median(work, curve->info.count);
    if (*median > 0) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "samples",
                           "%sthe median flux is %g, and algorithm hippke measures dips as shares "
                           "of it; add the star's own flux back, or use algorithm binned",
                           curve->source.text, *median);
}

/* Without errors, the values' scatter stands for them. */
static double chi2_unit_of(const undula_light_curve_info *curve, const ud_hippke_model *model,
                           double median, size_t heaviest)
{
    if (!curve->error) return pow(ud_spread_of(model->dip, curve->count).deviation, -2);
    double in_errors = model->dip_unit * (median / curve->error[heaviest]);
    return in_errors * in_errors / model->weight[heaviest];
}

static undula_status set_dips(const undula_light_curve *curve, ud_hippke_model *model)
{
    const undula_light_curve_info *info = &curve->info;
    double *dip = model->dip = ud_alloc(info->count, sizeof *dip);
    double *weight = model->weight = ud_alloc(info->count, sizeof *weight);
    if (!dip || !weight) return UNDULA_ENOMEM;
    double median, largest = 0, mean_square = 0;
    UD_TRY(median_flux(curve, dip, &median));
    size_t heaviest = ud_curve_weights(info, weight), furthest = 0;
    for (size_t j = 0; j < info->count; j++) {
        dip[j] = 1 - info->value[j] / median;
        mean_square += weight[j] * dip[j] * dip[j];
        weight[j] = info->error ? weight[j] * (double)info->count : 1;
        if (fabs(dip[j]) > largest) largest = fabs(dip[furthest = j]);
    }
    if (largest == 0) return UNDULA_OK;
    model->dip_unit = sqrt(mean_square);
    if (!isfinite(mean_square) || largest > LARGEST_DIP * model->dip_unit)
        return ud_fail_because(UNDULA_EINVAL, "samples",
                               "%sthe flux %g lies over %g times the weighted scatter from the "
                               "median; drop its row, or correct the smallest errors",
                               curve->source.text, info->value[furthest], LARGEST_DIP);
    for (size_t j = 0; j < info->count; j++) dip[j] /= model->dip_unit;
    model->chi2_unit = chi2_unit_of(info, model, median, heaviest);
    model->least_dip = model->settings.transit_depth_min / model->dip_unit;
    return UNDULA_OK;
}

undula_status ud_hippke_check_flux(const undula_light_curve *curve)
{
    if (curve->info.count > MOST_POINTS)
        return ud_fail(UNDULA_ELIMIT,
                       "%salgorithm hippke takes at most %zu points, and has %zu; bin them, or use "
                       "algorithm binned",
                       curve->source.text, MOST_POINTS, curve->info.count);
    ud_hippke_model model = {0};
    undula_status status = set_dips(curve, &model);
    ud_hippke_model_free(&model);
    return status;
}

static undula_status add_width(ud_hippke_model *model, size_t *capacity, double wanted)
{
    u32 points = (u32)UD_MIN(UD_MAX(wanted, NARROWEST), (double)model->points);
    if (model->width_count && model->widths[model->width_count - 1].points == points)
        return UNDULA_OK;
    UD_TRY(ud_grow(&model->widths, capacity, model->width_count + 1, sizeof *model->widths));
    double margin = model->settings.T0_fit_margin;
    u32 stride = margin > 0 ? (u32)(points / (1 / margin)) : 0;
    model->widths[model->width_count++] = (ud_hippke_width){
        .points = points, .stride = UD_MAX(stride, 1), .first_shape = (u32)model->shape_count};
    model->shape_count += ud_round_up(points, UD_SHAPE_PADDING);
    return UNDULA_OK;
}

/* From the shortest duty of the longest period to the longest of the shortest. As in
 * transitleastsquares, widths are shares of the widest, which is made even. */
static undula_status list_widths(const ud_grid *grid, ud_hippke_model *model)
{
    const ud_hippke_settings *settings = &model->settings;
    double least = ud_hippke_duties(settings, ud_grid_period(grid, 0)).least;
    double most = ud_hippke_duties(settings, ud_grid_period(grid, grid->count - 1)).most;
    double widest = (double)ud_round_up((size_t)(most * (double)model->points), 2);
    size_t capacity = 0;
    double duty = least > 0 ? least : 1 / (double)model->points;
    while (duty < most) {
        UD_TRY(add_width(model, &capacity, duty / most * widest));
        duty *= settings->duration_grid_step;
    }
    return add_width(model, &capacity, widest);
}

undula_status ud_hippke_model_create(const ud_job *job, const undula_periodogram *result,
                                     const ud_transit_template *transit, double *held,
                                     ud_hippke_model *model)
{
    const undula_light_curve *curve = result->curve;
    *model = (ud_hippke_model){.settings = ud_hippke_settings_of(job),
                               .points = curve->info.count,
                               .baseline = curve->info.baseline};
    UD_TRY(list_widths(&result->grid, model));
    *held += sizeof(double) * (4.0 * (double)model->points + 1.5 * (double)model->shape_count);
    UD_TRY(ud_job_reserve(job, *held, 0, "the transit templates",
                          "raise duration_grid_step, or bin the curve"));
    UD_TRY(set_dips(curve, model));
    model->time = ud_phase_sort_times(curve);
    model->shapes = ud_alloc_zeroed(model->shape_count, sizeof *model->shapes);
    if (!model->time || !model->shapes) return UNDULA_ENOMEM;
    for (size_t w = 0; w < model->width_count; w++)
        model->widths[w].area = (float)ud_template_sample(
            transit, model->widths[w].points, model->shapes + model->widths[w].first_shape);
    return job->engine == UD_REFERENCE ? UNDULA_OK : ud_hippke_plan_bounds(model);
}

void ud_hippke_model_free(ud_hippke_model *model)
{
    const void *blocks[] = {model->time,   model->dip,           model->weight,
                            model->widths, model->shapes,        model->taps,
                            model->pairs,  model->narrow_shapes, model->closer};
    for (size_t i = 0; i < UD_COUNT(blocks); i++) ud_free(blocks[i]);
}

/* The longest allows for one transit more than the baseline holds periods. Never empty. */
ud_hippke_range ud_hippke_widths_at(const ud_hippke_model *model, double period)
{
    ud_duty_limits duty = ud_hippke_duties(&model->settings, period);
    double least = floor(duty.least * (double)model->points);
    double most = ceil(duty.most * (double)model->points * (1 + period / model->baseline));
    u32 first = 0, count = (u32)model->width_count;
    while (first + 1 < count && model->widths[first].points < least) first++;
    u32 end = first + 1;
    while (end < count && model->widths[end].points <= most) end++;
    return (ud_hippke_range){first, end};
}
