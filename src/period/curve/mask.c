#include "period/curve/mask.h"

#include <math.h>

#include "base/memory.h"
#include "period/curve/curve_copy.h"

static size_t entries(const undula_array *array)
{
    return array->dtype ? ud_array_count(array) : 0;
}

static undula_status check(ud_mask mask)
{
    size_t count = entries(mask.period);
    if (entries(mask.t0) != count || entries(mask.duration) != count)
        return ud_fail(UNDULA_EINVAL,
                       "mask_period, mask_t0 and mask_duration have %zu, %zu and %zu entries; "
                       "give one of each for every signal",
                       count, entries(mask.t0), entries(mask.duration));
    for (size_t i = 0; i < count; i++) {
        double period = ud_array_real(mask.period, i), duration = ud_array_real(mask.duration, i);
        if (duration >= period)
            return ud_fail(UNDULA_EINVAL,
                           "mask_duration %s covers the whole of mask_period %s; give both in days",
                           ud_real_label(duration).text, ud_real_label(period).text);
    }
    return UNDULA_OK;
}

/* An epoch on another time scale, BJD for BJD - 2457000 say, masks the wrong points. */
static void notice_far_epoch(const ud_job *job, const undula_light_curve *curve, double t0)
{
    double distance = fabs(t0 - curve->first_time) - curve->info.baseline;
    if (distance > 36525)
        ud_notice(&job->monitor,
                  "%smask_t0 is %.10g, over a century from times that start at %.10g; check that "
                  "both count from the same date",
                  curve->source.text, t0, curve->first_time);
}

static void clear_transits(const undula_light_curve_info *info, double period, double t0,
                           double duration, bool *keep)
{
    for (size_t j = 0; j < info->count; j++) {
        double since = info->time[j] - t0;
        if (fabs(since - period * rint(since / period)) <= duration / 2) keep[j] = false;
    }
}

undula_status ud_curve_mask(ud_job *job, const undula_light_curve *curve, ud_mask mask,
                            undula_light_curve **out)
{
    UD_TRY(check(mask));
    size_t signals = entries(mask.period), count = curve->info.count;
    if (!signals) {
        *out = ud_curve_share(curve);
        return UNDULA_OK;
    }
    bool *keep = ud_alloc(count, sizeof *keep);
    if (!keep) return UNDULA_ENOMEM;
    for (size_t j = 0; j < count; j++) keep[j] = true;
    undula_status status = UNDULA_OK;
    for (size_t i = 0; i < signals && !status; i++) {
        double t0 = ud_array_real(mask.t0, i);
        notice_far_epoch(job, curve, t0);
        clear_transits(&curve->info, ud_array_real(mask.period, i), t0,
                       ud_array_real(mask.duration, i), keep);
        status = ud_progress(&job->monitor, 0);
    }
    if (!status) status = ud_curve_copy(curve, keep, out);
    ud_free(keep);
    UD_TRY(status);
    size_t masked = count - (*out)->info.count;
    ud_job_explain(job, "masked %zu of %zu rows, in the transits of %zu signal(s)", masked, count,
                   signals);
    if (!masked)
        ud_notice(&job->monitor, "%sthe mask covers no point; check mask_t0 and mask_duration",
                  curve->source.text);
    return UNDULA_OK;
}
