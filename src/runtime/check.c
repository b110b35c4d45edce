#include "runtime/check.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "runtime/job.h"

undula_status ud_check_keep(ud_check_answer *answer, const undula_array *values,
                            const undula_report *report)
{
    size_t count = ud_array_count(values) * (ud_dtype_is_complex(values->dtype) ? 2 : 1);
    UD_TRY(ud_grow(&answer->values, &answer->capacity, answer->count + count, sizeof(double)));
    for (size_t i = 0; i < count; i++)
        answer->values[answer->count++] =
            ud_real_get(values->data, ud_dtype_precision(values->dtype), i);
    ud_report_handover(report, &answer->handover);
    return ud_text_status(&answer->handover);
}

static void free_answer(ud_check_answer *answer)
{
    ud_free(answer->values);
    ud_text_free(&answer->handover);
}

static int relay_progress(void *context, double done)
{
    (void)done;
    const ud_trial *trial = context;
    return ud_progress(trial->monitor, trial->done) != UNDULA_OK;
}

static undula_status run_on(ud_trial *trial, const char *backend, ud_check_answer *answer)
{
    UD_TRY(ud_progress(trial->monitor, trial->done));
    undula_options *options;
    UD_TRY(trial->list->create_options(&options));
    undula_options_on_progress(options, relay_progress, trial);
    undula_status status = undula_options_set(options, "backend", backend);
    if (!status)
        status = undula_options_set(options, "precision", ud_precision_name(trial->precision));
    if (!status && trial->threads)
        status = undula_options_set_integer(options, "threads", trial->threads);
    if (!status) status = trial->check->run(trial->check, options, answer);
    undula_options_destroy(options);
    return status;
}

/* Infinite if the answers differ in length or hold a NaN. */
static double relative_error(const ud_check_answer *answer, const ud_check_answer *reference)
{
    if (answer->count != reference->count || !answer->count) return INFINITY;
    double worst = 0, largest = 0;
    for (size_t i = 0; i < answer->count; i++) {
        double gap = fabs(answer->values[i] - reference->values[i]);
        if (!isfinite(gap)) return INFINITY;
        worst = fmax(worst, gap);
        largest = fmax(largest, fabs(reference->values[i]));
    }
    return worst == 0 ? 0 : worst / largest;
}

static void conclude(ud_trial *trial, ud_verdict outcome, const char *reason)
{
    trial->outcome = outcome;
    ud_format(trial->reason, sizeof trial->reason, "%s", reason);
}

static undula_status compare(ud_trial *trial, const ud_check_answer *answer, bool answered)
{
    ud_check_answer reference = {0};
    undula_status status = run_on(trial, "reference", &reference);
    if (!status && answered) {
        double tolerance = trial->check->tolerance[trial->precision];
        trial->error = relative_error(answer, &reference);
        if (trial->error <= tolerance)
            trial->outcome = UD_PASSED;
        else
            ud_format(trial->reason, sizeof trial->reason,
                      "the error is %.2g, and the tolerance %.2g", trial->error, tolerance);
    }
    free_answer(&reference);
    return status;
}

static undula_status judge(ud_trial *trial, undula_status status, const ud_check_answer *answer)
{
    if (status == UNDULA_ECANCELLED) return status;
    bool is_wrong = status && strcmp(undula_last_error_cause(), "wrong_answer") == 0;
    if ((status == UNDULA_EBACKEND && !is_wrong) || status == UNDULA_ENOMEM ||
        status == UNDULA_ELIMIT) {
        conclude(trial, UD_FAILED, undula_last_error());
    } else if (!status && answer->handover.length) {
        conclude(trial, UD_DECLINED, answer->handover.data);
    } else {
        /* Any other error, in a job that the reference completes, is the solver refusing the
         * numbers that it got: a field that is not finite, say. Its remedy does not apply. */
        conclude(trial, UD_MISMATCH, status ? undula_last_error() : "");
        trial->reason[strcspn(trial->reason, ";")] = '\0';
        return compare(trial, answer, !status);
    }
    return UNDULA_OK;
}

undula_status ud_trial_run(ud_trial *trial)
{
    ud_check_answer answer = {0};
    double start = ud_clock();
    undula_status status = run_on(trial, trial->backend, &answer);
    trial->seconds = ud_clock() - start;
    trial->error = NAN;
    status = judge(trial, status, &answer);
    free_answer(&answer);
    return status;
}

ud_label ud_trial_name(const ud_trial *trial)
{
    ud_label name;
    ud_format(name.text, sizeof name.text, "%s check '%s' in %s precision", trial->list->solver,
              trial->check->name, ud_precision_name(trial->precision));
    return name;
}
