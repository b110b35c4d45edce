#include "period/method.h"
#include "period/transit_settings.h"

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)job, (void)curve;
    return ud_fail_because(UNDULA_EINVAL, "method", "CE is not available");
}

const ud_method ud_ce_method = {.name = "CE",
                                .summary =
                                    "conditional entropy, for sparse data with daily aliases",
                                .min_detections = 20,
                                .options = {&ud_spacing_options, &ud_phase_bin_options},
                                .check = check};
