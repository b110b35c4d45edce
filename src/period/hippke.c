#include "period/method.h"
#include "period/transit_settings.h"

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)job, (void)curve;
    return ud_fail_because(UNDULA_EINVAL, "method", "TLS is not available");
}

const ud_method ud_hippke_method = {.name = "TLS",
                                    .summary = "",
                                    .min_detections = 20,
                                    .options = {&ud_transit_options, &ud_tls_kind_options},
                                    .check = check};
