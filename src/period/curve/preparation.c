#include "period/curve/preparation.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "period/curve/curve_copy.h"
#include "period/curve/detrend.h"
#include "period/curve/mask.h"
#include "period/order.h"

/* No star is fainter than this, or varies by as much. */
#define MAGNITUDE_LIMIT 35.0
#define SCATTER_LIMIT 5.0
/* About three standard deviations. */
#define FAR_IN_MEDIAN_DEVIATIONS 4.5

typedef struct ud_preparation_settings {
    double detrend;
    undula_array mask_period, mask_t0, mask_duration;
} ud_preparation_settings;

static const ud_option preparation_table[] = {
    UD_OPTION(ud_preparation_settings, detrend, REAL, .range = "(0, inf)",
              .help = "Remove changes slower than this many days. For transits, give at least "
                      "three times their duration."),
    UD_OPTION(ud_preparation_settings, mask_period, ARRAY, .range = "(0, inf)",
              .help = "Leave out the transits of signals with these periods."),
    UD_OPTION(ud_preparation_settings, mask_t0, ARRAY, .range = "(-inf, inf)",
              .help = "The middle of any one transit of each masked signal."),
    UD_OPTION(ud_preparation_settings, mask_duration, ARRAY, .range = "(0, inf)",
              .help = "The days to leave out around each transit of each masked signal."),
};

const ud_option_group ud_preparation_options =
    UD_OPTION_GROUP("Before the search", ud_preparation_settings, preparation_table);

typedef struct value_summary {
    double median, least;
    size_t scattered;            /* points further from the median than magnitudes usually lie */
    double far_below, far_above; /* points well out of the noise */
} value_summary;

static undula_status summarise(const undula_light_curve_info *info, value_summary *out)
{
    double *values = ud_alloc(info->count, sizeof *values);
    if (!values) return UNDULA_ENOMEM;
    memcpy(values, info->value, info->count * sizeof *values);
    *out = (value_summary){.median = ud_median(values, info->count), .least = INFINITY};
    for (size_t j = 0; j < info->count; j++) {
        out->least = UD_MIN(out->least, values[j]);
        values[j] = fabs(values[j] - out->median);
        out->scattered += values[j] > SCATTER_LIMIT;
    }
    double far = FAR_IN_MEDIAN_DEVIATIONS * ud_median(values, info->count);
    for (size_t j = 0; j < info->count; j++) {
        out->far_below += info->value[j] < out->median - far;
        out->far_above += info->value[j] > out->median + far;
    }
    ud_free(values);
    return UNDULA_OK;
}

/* Flux taken for magnitudes turns dips into bumps, and the search then finds a wrong period. */
static bool looks_like_flux(const ud_job *job, const undula_light_curve *curve,
                            value_summary values)
{
    bool is_flux = fabs(values.median) > MAGNITUDE_LIMIT ||
                   values.scattered > curve->info.count / 2 ||
                   (values.median <= 1.5 && (values.median >= 0.5 || values.least > 0));
    /* An eclipse makes magnitudes larger, and flux smaller. */
    bool dips = values.far_below - values.far_above > 3 * sqrt(values.far_below + values.far_above);
    if (is_flux || values.median < 0.5 || dips)
        ud_notice(&job->monitor,
                  "%sthe values, of median %.4g, were taken as %s; set domain to flux or magnitude "
                  "to say which they are",
                  curve->source.text, values.median, is_flux ? "flux" : "magnitudes");
    return is_flux;
}

/* A placeholder such as 99.99 would become a flux of zero with all the weight. */
static undula_status copy_plausible(const ud_job *job, const undula_light_curve *curve,
                                    double median, undula_light_curve **out)
{
    size_t count = curve->info.count, wild = 0;
    bool *keep = ud_alloc(count, sizeof *keep);
    if (!keep) return UNDULA_ENOMEM;
    for (size_t j = 0; j < count; j++)
        wild += !(keep[j] = fabs(curve->info.value[j] - median) <= MAGNITUDE_LIMIT);
    if (wild)
        ud_notice(&job->monitor,
                  "%sleft out %zu of %zu rows, which lie over %g magnitudes from the median; if "
                  "the values are flux, set domain to flux",
                  curve->source.text, wild, count, MAGNITUDE_LIMIT);
    undula_status status = ud_curve_copy(curve, keep, out);
    ud_free(keep);
    return status;
}

static void convert(ud_job *job, undula_light_curve *curve, double median)
{
    double zero_point = fabs(median) > 2 * MAGNITUDE_LIMIT ? median : 0;
    if (zero_point != 0)
        ud_notice(&job->monitor,
                  "%sthe median magnitude is %.4g, so flux is relative to that; if the values are "
                  "flux, set domain to flux",
                  curve->source.text, median);
    double *value = (double *)curve->info.value, *error = (double *)curve->info.error;
    for (size_t j = 0; j < curve->info.count; j++) {
        value[j] = pow(10, -0.4 * (value[j] - zero_point));
        if (error) error[j] = fmin(fmax(error[j] * (0.4 * log(10) * value[j]), 1e-300), 1e300);
    }
    ud_job_explain(job, "magnitudes converted to flux");
}

static undula_status to_flux(ud_job *job, const undula_light_curve *curve, undula_light_curve **out)
{
    value_summary values;
    UD_TRY(summarise(&curve->info, &values));
    undula_light_curve *flux;
    if (curve->domain_is_assumed && looks_like_flux(job, curve, values)) {
        UD_TRY(ud_curve_copy(curve, NULL, &flux));
    } else {
        UD_TRY(copy_plausible(job, curve, values.median, &flux));
        convert(job, flux, values.median);
    }
    flux->info.domain = "flux";
    flux->domain_is_assumed = false;
    return ud_curve_deliver(flux, UNDULA_OK, out);
}

undula_status ud_curve_prepare(ud_job *job, const undula_light_curve *curve, bool for_transits,
                               undula_light_curve **out)
{
    const ud_preparation_settings *settings =
        ud_options_values(job->options, &ud_preparation_options);
    const ud_mask mask = {&settings->mask_period, &settings->mask_t0, &settings->mask_duration};
    undula_light_curve *flux = NULL, *masked = NULL;
    if (for_transits && strcmp(curve->info.domain, "flux") != 0) UD_TRY(to_flux(job, curve, &flux));
    undula_status status = ud_curve_mask(job, flux ? flux : curve, mask, &masked);
    if (!status && isnan(settings->detrend))
        *out = ud_curve_share(masked);
    else if (!status)
        status = ud_curve_detrend(job, masked, settings->detrend, out);
    undula_light_curve_destroy(flux);
    undula_light_curve_destroy(masked);
    return status;
}
