#include "circuit/result.h"

#include "base/memory.h"
#include "runtime/job.h"

typedef struct owned_result {
    undula_circuit_result result; /* first, so that the two pointers are one */
    undula_report report;
} owned_result;

undula_status ud_result_create(undula_circuit_result **out, undula_report **report)
{
    owned_result *owned = ud_alloc_zeroed(1, sizeof *owned);
    if (!owned) return UNDULA_ENOMEM;
    owned->result.report = *report = &owned->report;
    *out = &owned->result;
    return UNDULA_OK;
}

void undula_circuit_result_destroy(undula_circuit_result *result)
{
    if (!result) return;
    ud_report_free(&((owned_result *)result)->report);
    ud_free(result->keys);
    ud_free(result->counts);
    ud_free(result->probabilities);
    ud_free(result->records);
    undula_array_free(&result->amplitudes);
    undula_array_free(&result->density_matrix);
    undula_array_free(&result->values);
    undula_array_free(&result->standard_errors);
    undula_array_free(&result->gradient);
    ud_free(result);
}
