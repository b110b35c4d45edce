#include "period/preparation.h"

#include <math.h>
#include <string.h>

#include "period/curve_copy.h"

const ud_option_group ud_preparation_options = {"Before the search", NULL, 0, 1};

undula_status ud_curve_prepare(ud_job *job, const undula_light_curve *curve, bool for_transits,
                               undula_light_curve **out)
{
    if (!for_transits || strcmp(curve->info.domain, "flux") == 0) {
        *out = ud_curve_share(curve);
        return UNDULA_OK;
    }
    undula_light_curve *flux;
    UD_TRY(ud_curve_copy(curve, NULL, &flux));
    double *value = (double *)flux->info.value, *error = (double *)flux->info.error;
    for (size_t j = 0; j < flux->info.count; j++) {
        value[j] = pow(10, -0.4 * value[j]);
        if (error) error[j] *= 0.4 * log(10) * value[j];
    }
    flux->info.domain = "flux";
    ud_job_explain(job, "magnitudes converted to flux");
    return ud_curve_deliver(flux, UNDULA_OK, out);
}
