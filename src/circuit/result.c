#include "circuit/result.h"

#include "base/memory.h"
#include "circuit/route/analysis.h"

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

void ud_result_clear(undula_circuit_result *result)
{
    ud_free(result->keys);
    ud_free(result->counts);
    ud_free(result->probabilities);
    ud_free(result->memory);
    ud_free(result->detectors);
    ud_free(result->logicals);
    result->detectors = result->logicals = NULL;
    result->outcome_count = 0;
    result->keys = NULL;
    result->counts = result->memory = NULL;
    result->probabilities = NULL;
    undula_array *arrays[] = {&result->amplitudes, &result->density_matrix, &result->values,
                              &result->standard_errors, &result->gradient};
    for (size_t i = 0; i < UD_COUNT(arrays); i++) {
        undula_array_free(arrays[i]);
        *arrays[i] = (undula_array){0};
    }
}

void undula_circuit_result_destroy(undula_circuit_result *result)
{
    if (!result) return;
    ud_report_free(&((owned_result *)result)->report);
    ud_result_clear(result);
    ud_analysis_destroy(result->analysis);
    ud_free(result);
}
