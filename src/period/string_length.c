#include "period/method.h"
#include "period/transit_settings.h"

static undula_status check(ud_job *job, const undula_light_curve *curve)
{
    (void)job, (void)curve;
    return ud_fail_because(UNDULA_EINVAL, "method", "STRINGLENGTH is not available");
}

const ud_method ud_string_length_method = {
    .name = "STRINGLENGTH",
    .summary = "Dworetsky's string length, for few points and sharp shapes",
    .min_detections = 20,
    .options = {&ud_spacing_options},
    .check = check};
