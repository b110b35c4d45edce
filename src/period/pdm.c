#include "period/method.h"
#include "period/transit_settings.h"

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)job, (void)curve;
    return ud_fail_because(UNDULA_EINVAL, "method", "PDM is not available");
}

const ud_method ud_pdm_method = {.name = "PDM",
                                 .summary =
                                     "phase dispersion minimisation, for any repeating shape",
                                 .min_detections = 20,
                                 .options = {&ud_spacing_options},
                                 .check = check};
