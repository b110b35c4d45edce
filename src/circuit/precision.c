#include "circuit/precision.h"

#include <math.h>

#include "base/memory.h"
#include "circuit/dense/density/density.h"
#include "circuit/dense/rounding.h"
#include "circuit/task.h"

#define DEFAULT_TOLERANCE 1e-4
/* On a state, whose error is taken to be small wherever it is used. */
#define MOST_TOLERANCE 0.1
/* Below this, single precision could not run enough gates to pay for leaving it. */
#define LEAST_TOLERANCE_FOR_SINGLE (16 * UD_SINGLE_ROUNDING)

static bool has_policy(const ud_circuit_task *task)
{
    return task->settings->in_double.dtype != 0;
}

/* What keeps a run in double throughout; or NULL. */
static const char *obstacle_to_mixing(const ud_circuit_task *task)
{
    if (task->settings->gradient) return "gradients";
    return task->method == UD_METHOD_DISTRIBUTED ? "adaptive runs on several ranks" : NULL;
}

static bool may_mix(const ud_circuit_task *task, const ud_job *job)
{
    return (ud_run_is_adaptive(job->options) || has_policy(task)) && !obstacle_to_mixing(task);
}

double ud_tolerance_of(const ud_circuit_task *task, const ud_job *job)
{
    double given = task->settings->tolerance;
    return isnan(given) && ud_run_is_adaptive(job->options) ? DEFAULT_TOLERANCE : given;
}

undula_status ud_policy_read(const undula_circuit *circuit, const undula_array *given, bool **out)
{
    *out = NULL;
    size_t count = circuit->operations.count;
    if (!given->dtype) return UNDULA_OK;
    if (given->rank > 1 || ud_array_count(given) != count)
        return ud_fail_because(UNDULA_EINVAL, "in_double",
                               "in_double has the shape %s, but the circuit has %zu operations; "
                               "give a 0 or a 1 for each",
                               ud_shape_label(given).text, count);
    for (size_t i = 0; i < count; i++) {
        double value = ud_array_real(given, i);
        if (value != 0 && value != 1)
            return ud_fail_because(UNDULA_EINVAL, "in_double",
                                   "in_double holds %s; use 0 for single and 1 for double",
                                   ud_real_label(value).text);
    }
    bool *wants = *out = ud_alloc(count + 1, sizeof *wants);
    if (!wants) return UNDULA_ENOMEM;
    for (size_t i = 0, call_end = 0; i < count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        wants[i] = i < call_end || ud_array_real(given, i) == 1;
        if (wants[i] && operation->kind == UD_OPERATION_CALL)
            call_end = UD_MAX(call_end, i + 1 + operation->call.length);
    }
    return UNDULA_OK;
}

void ud_policy_spread(undula_circuit *circuit)
{
    ud_operation *operations = circuit->operations.items;
    size_t count = circuit->operations.count, first = 0;
    while (first < count && !ud_operation_is_unitary(&operations[first])) first++;
    for (size_t i = 0, gate = first; first < count && i < count; i++) {
        if (ud_operation_is_unitary(&operations[i])) gate = i;
        operations[i].wants_double |= operations[gate].wants_double;
    }
}

undula_status ud_precision_wish(const ud_circuit_task *task, const ud_job *job, ud_job_wish *wish)
{
    /* Only a choice that is made for the user gives both answers. */
    ud_precision forced = ud_run_precision(job->options, UD_SINGLE);
    if (has_policy(task) && forced == ud_run_precision(job->options, UD_DOUBLE))
        return ud_fail_because(UNDULA_EINVAL, "precision",
                               "precision is %s, but in_double chooses it for each operation; "
                               "leave out one of them",
                               ud_precision_name(forced));
    wish->precision = may_mix(task, job) ? UD_SINGLE : UD_DOUBLE;
    wish->single_suffices = task->question == UD_ASK_COUNTS && isnan(task->settings->tolerance) &&
                            task->method != UD_METHOD_DISTRIBUTED; /* whose ranks must agree */
    return UNDULA_OK;
}

/* ---- The rule ---- */

/* The most that the answer's error is to a state's. */
static undula_status find_sensitivity(const ud_circuit_task *task, double *sensitivity)
{
    *sensitivity = ud_task_sensitivity(task);
    if (task->method != UD_METHOD_DENSITY_MATRIX) return UNDULA_OK;
    ud_density_cost cost;
    UD_TRY(ud_density_find_cost(task, &cost));
    *sensitivity *= cost.gain;
    return UNDULA_OK;
}

static undula_status make_rule(const ud_circuit_task *task, const ud_job *job, bool mixes,
                               ud_precision_rule *rule)
{
    *rule = (ud_precision_rule){.may_mix = mixes};
    /* A branch of chance p magnifies its error by 1 / sqrt(p), which is lost in a mean over
     * branches that gives it the weight p. But a shot that takes it weighs 1 / shots. */
    if (task->method != UD_METHOD_DENSITY_MATRIX && task->shots)
        rule->gain_weight = 1 / (double)task->shots;
    if (!mixes) return UNDULA_OK;
    if (ud_run_is_adaptive(job->options)) {
        double sensitivity;
        UD_TRY(find_sensitivity(task, &sensitivity));
        rule->tolerance = fmin(ud_tolerance_of(task, job) / sensitivity, MOST_TOLERANCE);
        rule->starts_in_double = rule->tolerance < LEAST_TOLERANCE_FOR_SINGLE;
    }
    const undula_circuit *circuit = task->wiring->circuit;
    if (circuit->operations.count && circuit->operations.items[0].wants_double)
        rule->starts_in_double = true;
    return UNDULA_OK;
}

static undula_status attempt_under(ud_precision_rule *rule, ud_circuit_task *task, ud_job *job,
                                   ud_attempt_fn attempt, void *context)
{
    task->precision = rule;
    undula_status status = attempt(job, context);
    task->precision = NULL;
    return status;
}

/* ---- Reporting ---- */

static void explain_mix(const ud_circuit_task *task, ud_job *job, const ud_precision_rule *rule)
{
    uint64_t in_single = rule->operations[UD_SINGLE], in_double = rule->operations[UD_DOUBLE];
    char reason[80] = "by the policy given";
    if (ud_run_is_adaptive(job->options))
        ud_format(reason, sizeof reason, "adaptive to a tolerance of %g%s",
                  ud_tolerance_of(task, job), has_policy(task) ? ", and by the policy given" : "");
    if (obstacle_to_mixing(task)) {
        ud_job_explain(job, "precision: double throughout, as %s always are",
                       obstacle_to_mixing(task));
        return;
    }
    ud_job_explain(job, "precision: %s: %llu gates in single and %llu in double", reason,
                   (unsigned long long)in_single, (unsigned long long)in_double);
    job->is_mixed = in_single && in_double;
    if (!in_double && (in_single || (rule->may_mix && !rule->starts_in_double)))
        job->precision = UD_SINGLE;
}

static void mention_miss(const ud_circuit_task *task, const ud_job *job,
                         const ud_precision_rule *rule)
{
    double tolerance = ud_tolerance_of(task, job), error = task->result->error_bound;
    if (!(error > tolerance)) return;
    bool had_single = job->precision == UD_SINGLE || rule->operations[UD_SINGLE];
    ud_notice(
        &job->monitor, "the error may be as much as %.1e, which is over the tolerance of %g; %s",
        error, tolerance,
        had_single ? "use adaptive or double precision" : "double precision can do no better");
}

/* Why an adaptive attempt must be made again in double, or NULL. */
static const char *reason_to_repeat(const ud_circuit_task *task, const ud_job *job,
                                    const ud_precision_rule *rule)
{
    if (!rule->tolerance || !rule->operations[UD_SINGLE]) return NULL;
    if (task->result->error_bound <= ud_tolerance_of(task, job)) return NULL;
    if (rule->has_drifted) return "the norm drifted further than the estimate";
    return "the answer's error went over the tolerance";
}

undula_status ud_precision_attempt(ud_circuit_task *task, ud_job *job, ud_attempt_fn attempt,
                                   void *context)
{
    ud_precision_rule rule;
    bool mixes = may_mix(task, job);
    if (mixes) job->precision = UD_DOUBLE;
    UD_TRY(make_rule(task, job, mixes, &rule));
    size_t explained = job->explanation.length;
    UD_TRY(attempt_under(&rule, task, job, attempt, context));

    const char *reason = reason_to_repeat(task, job, &rule);
    if (rule.has_drifted)
        ud_notice(&job->monitor, "in single precision the norm drifted further than the estimate "
                                 "of the error allows, so the run went to double");
    if (reason) {
        if (job->device && !ud_device_traits_of(job->device)->has_double)
            return ud_fail(UNDULA_EUNSUPPORTED, "the device has no double precision");
        ud_job_retract(job, explained);
        UD_TRY(make_rule(task, job, false, &rule));
        UD_TRY(attempt_under(&rule, task, job, attempt, context));
        ud_job_explain(job, "run again: with single precision %s", reason);
    }
    const undula_circuit_result *result = task->result;
    if (job->engine == UD_REFERENCE && job->precision == UD_SINGLE &&
        (result->amplitudes.data || result->density_matrix.data))
        task->result->error_bound += UD_SINGLE_ROUNDING; /* it rounds what it returns */
    if (ud_run_is_adaptive(job->options) || has_policy(task)) explain_mix(task, job, &rule);
    ud_job_explain(job, "error: at most %.1e, by an estimate of the rounding",
                   task->result->error_bound);
    mention_miss(task, job, &rule);
    return UNDULA_OK;
}
