/* Asking a circuit a question. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "circuit/build/builder.h"
#include "circuit/observe/observable.h"
#include "circuit/observe/rows.h"
#include "circuit/result.h"
#include "circuit/shots/detectors.h"
#include "circuit/shots/long_runs.h"
#include "circuit/stim/stim.h"
#include "circuit/task.h"

/* ---- Checking the question ---- */

static undula_status refuse_inputs(const undula_circuit *circuit, size_t given)
{
    size_t count = circuit->inputs.count;
    if (!count)
        return ud_fail_because(UNDULA_EINVAL, "inputs",
                               "the circuit has no inputs, but values were given for %zu", given);
    const char *first = circuit->inputs.items[0];
    return ud_fail_because(UNDULA_EINVAL, "inputs",
                           "the circuit has %zu input%s '%s', but %zu value%s given; set inputs",
                           count, count == 1 ? "," : "s, starting with", ud_quoted(first).text,
                           given, given == 1 ? " was" : "s were");
}

static undula_status read_inputs(ud_circuit_task *task)
{
    const undula_array *given = &task->settings->inputs;
    int most_axes = task->question == UD_ASK_EXPECTATION ? 2 : 1;
    if (given->dtype >= UNDULA_COMPLEX64 || given->rank > most_axes)
        return ud_fail_because(UNDULA_EINVAL, "inputs",
                               "inputs must be one row of real numbers, or for expectation values "
                               "a table of such rows");
    size_t width = given->rank ? (size_t)given->shape[given->rank - 1] : given->dtype != 0;
    if (width != task->circuit->inputs.count) return refuse_inputs(task->circuit, width);
    task->bindings = given->rank == 2 ? (size_t)given->shape[0] : 1;
    if (!width) return UNDULA_OK;

    double *inputs = ud_alloc(task->bindings * width + 1, sizeof *inputs);
    task->inputs = inputs;
    if (!inputs) return UNDULA_ENOMEM;
    for (size_t i = 0; i < task->bindings * width; i++) {
        inputs[i] =
            ud_real_get(given->data, given->dtype == UNDULA_FLOAT32 ? UD_SINGLE : UD_DOUBLE, i);
        const char *name = task->circuit->inputs.items[i % width];
        if (isfinite(inputs[i])) continue;
        ud_error_set("inputs", "the input '%s' is %g; it must be finite", ud_quoted(name).text,
                     inputs[i]);
        return ud_blame_row(task, i / width, UNDULA_EINVAL);
    }
    return UNDULA_OK;
}

static undula_status check_subjects(const ud_circuit_task *task)
{
    size_t qubits = task->circuit->qubits;
    for (size_t i = 0; i < task->count; i++) {
        if (task->question == UD_ASK_EXPECTATION) {
            if (task->observables && task->observables[i]) continue;
            return ud_fail(UNDULA_EINVAL, "observable %zu is NULL", i);
        }
        const char *bits = task->states ? task->states[i] : NULL;
        if (!bits) return ud_fail(UNDULA_EINVAL, "basis state %zu is NULL", i);
        if (strspn(bits, "01") != qubits || bits[qubits])
            return ud_fail(UNDULA_EINVAL,
                           "the basis state '%s' must be %zu digits, each 0 or 1, with qubit 0 "
                           "rightmost",
                           ud_quoted(bits).text, qubits);
    }
    if (task->question != UD_ASK_EXPECTATION) return UNDULA_OK;
    return ud_observables_check(task->observables, task->count, task->circuit->qubits);
}

static undula_status check_options(const ud_circuit_task *task, const ud_job *job)
{
    if (task->wants_detectors) UD_TRY(ud_detectors_check(task));
    if (task->settings->memory && task->question != UD_ASK_COUNTS)
        return ud_fail_because(UNDULA_EINVAL, "memory",
                               "memory lists shots, so it goes with counts alone");
    if (task->settings->collapse &&
        (!ud_task_asks_amplitudes(task) || task->settings->probabilities))
        return ud_fail_because(UNDULA_EINVAL, "collapse",
                               "collapse gives the state that one shot leaves, so it goes with "
                               "amplitudes alone");
    if (task->settings->collapse && ud_options_given(job->options, "shots") &&
        task->settings->shots != 1)
        return ud_fail_because(UNDULA_EINVAL, "shots",
                               "collapse follows one shot, not %lld; leave shots out",
                               (long long)task->settings->shots);
    if (task->settings->rank_count && !task->settings->analyze)
        return ud_fail_because(UNDULA_EINVAL, "rank_count",
                               "rank_count goes with analyze; a run has the ranks that mpirun -n "
                               "starts");
    if (task->settings->gradient && task->question != UD_ASK_EXPECTATION)
        return ud_fail_because(UNDULA_EINVAL, "gradient",
                               "gradient is of an expectation value, so it needs an observable");
    return UNDULA_OK;
}

/* ---- Answering it ---- */

static undula_status answer(ud_circuit_task *task, ud_job *job)
{
    task->settings = ud_options_values(job->options, &ud_circuit_options);
    if (task->question == UD_ASK_COUNTS && task->settings->probabilities)
        task->question = UD_ASK_PROBABILITIES;
    UD_TRY(check_options(task, job));
    UD_TRY(check_subjects(task));
    UD_TRY(read_inputs(task));
    task->seed = ud_options_given(job->options, "seed") ? (uint64_t)task->settings->seed
                                                        : ud_random_fresh_seed();
    task->result->qubits = task->circuit->qubits;
    UD_TRY(ud_task_answer_call(task, job));
    if (!task->shots && !task->settings->analyze && ud_options_given(job->options, "shots"))
        ud_notice(&job->monitor, "the %s exact, so no shots were drawn",
                  task->question == UD_ASK_PROBABILITIES ? "probabilities are" : "answer is");
    return UNDULA_OK;
}

static undula_status ask(ud_circuit_task task, const undula_options *options,
                         undula_circuit_result **out)
{
    if (out) *out = NULL;
    if (!task.circuit || !out) return ud_fail(UNDULA_EINVAL, "circuit and out must not be NULL");
    UD_TRY(ud_builder_check_closed(task.circuit));
    undula_report *report;
    UD_TRY(ud_result_create(&task.result, &report));
    ud_job job;
    undula_status status = ud_circuit_job_begin(&job, options);
    if (!status) status = answer(&task, &job);
    ud_free(task.inputs);
    status = ud_job_end(&job, status, report);
    if (status)
        undula_circuit_result_destroy(task.result);
    else
        *out = task.result;
    return status;
}

undula_status undula_circuit_simulate(const undula_circuit *circuit, const undula_options *options,
                                      undula_circuit_result **out)
{
    return ask((ud_circuit_task){circuit, .question = UD_ASK_COUNTS}, options, out);
}

undula_status undula_circuit_sample_detectors(const undula_circuit *circuit,
                                              const undula_options *options,
                                              undula_circuit_result **out)
{
    if (out) *out = NULL;
    undula_circuit *shown;
    undula_status status = ud_stim_show_witnesses(circuit, &shown);
    const ud_circuit_task task = {shown ? shown : circuit, .question = UD_ASK_COUNTS,
                                  .wants_detectors = true};
    if (!status) status = ask(task, options, out);
    undula_circuit_destroy(shown);
    return status;
}

undula_status undula_circuit_statevector(const undula_circuit *circuit,
                                         const undula_options *options, undula_circuit_result **out)
{
    return ask((ud_circuit_task){circuit, .question = UD_ASK_STATEVECTOR}, options, out);
}

undula_status undula_circuit_amplitudes(const undula_circuit *circuit, const char *const *states,
                                        size_t count, const undula_options *options,
                                        undula_circuit_result **out)
{
    const ud_circuit_task task = {circuit, .question = UD_ASK_AMPLITUDES, .states = states,
                                  .count = count};
    return ask(task, options, out);
}

undula_status undula_circuit_density_matrix(const undula_circuit *circuit,
                                            const undula_options *options,
                                            undula_circuit_result **out)
{
    return ask((ud_circuit_task){circuit, .question = UD_ASK_DENSITY_MATRIX}, options, out);
}

undula_status undula_circuit_expectation(const undula_circuit *circuit,
                                         const undula_observable *const *observables, size_t count,
                                         const undula_options *options, undula_circuit_result **out)
{
    const ud_circuit_task task = {circuit, .question = UD_ASK_EXPECTATION,
                                  .observables = observables, .count = count};
    return ask(task, options, out);
}
