#include "period/method.h"
#include "period/transit_settings.h"

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)job, (void)curve;
    return ud_fail_because(UNDULA_EINVAL, "method", "MHAOV is not available");
}

const ud_method ud_mhaov_method = {
    .name = "MHAOV",
    .summary = "multiharmonic analysis of variance, for pulsators and binaries",
    .min_detections = 20,
    .options = {&ud_spacing_options},
    .check = check};
