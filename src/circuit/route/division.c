#include "circuit/route/division.h"

#include <math.h>

#include "base/wording.h"
#include "circuit/lottery.h"
#include "circuit/result.h"
#include "circuit/route/running.h"
#include "circuit/shots/sharing.h"

/* In seconds: what a part costs beside its own work. */
#define OF_A_PART 30e-6
#define OF_A_SHOT 20e-9
#define OF_A_COPIED_BYTE 0.2e-9
#define OF_A_WORD_OF_BITS 1e-9

static double overhead(const ud_circuit_task *task, size_t parts)
{
    const undula_circuit *wired = task->wiring->circuit;
    double shots = task->question == UD_ASK_COUNTS ? (double)task->settings->shots : 0;
    double copied = (double)(wired->entries.count * sizeof(ud_complex) +
                             wired->formulas.count * sizeof(ud_node) +
                             wired->pauli_errors.count * sizeof(ud_pauli_error));
    return (double)parts * (OF_A_PART + OF_A_SHOT * shots + OF_A_COPIED_BYTE * copied);
}

static bool may_divide(const ud_circuit_task *task, const ud_job *job, double rival)
{
    const ud_circuit_settings *settings = task->settings;
    const undula_circuit *wired = task->wiring->circuit;
    if (task->ruling || wired->initial || settings->collapse || settings->in_double.dtype ||
        task->question == UD_ASK_STATEVECTOR || task->question == UD_ASK_DENSITY_MATRIX)
        return false;
    /* The means of one part's observables scatter together, which products would not show. */
    if (task->question == UD_ASK_EXPECTATION && task->wiring->has_channels &&
        ud_options_given(job->options, "shots"))
        return false;
    double words = (double)ud_bit_words(wired->clbits);
    double shots = task->question == UD_ASK_COUNTS ? (double)settings->shots : 0;
    return overhead(task, 2) + OF_A_WORD_OF_BITS * words * (double)wired->formulas.count < rival &&
           ud_job_could_hold(job, 4 * shots * (words + 2) * sizeof(uint64_t));
}

/* Small parts are exact but for rounding, so the others share the tolerance. */
static bool takes_tolerance(const ud_division *division, size_t index)
{
    return ud_run_is_adaptive(division->job->options) ||
           division->parts.of[index].qubits > UD_BUNDLED_QUBITS;
}

static void take_note(ud_division *division, const ud_ruling *ruling)
{
    ud_job *job = division->job;
    division->uses[ruling->method]++;
    division->seconds += ruling->seconds;
    division->bytes = fmax(division->bytes, ruling->bytes);
    bool is_refused = division->explanation.data && !division->costliest.method;
    if (!is_refused && !(ruling->seconds <= division->costliest.seconds)) {
        division->costliest = *ruling;
        ud_text kept = division->explanation;
        division->explanation = job->explanation;
        job->explanation = kept;
    }
    ud_job_retract(job, 0);
}

undula_status ud_division_ask(ud_division *division, size_t index, ud_circuit_task subjects,
                              undula_circuit_result **out)
{
    const ud_circuit_task *whole = division->task;
    ud_circuit_settings settings = *whole->settings;
    settings.noise = NULL;
    settings.memory = whole->question == UD_ASK_COUNTS;
    settings.tolerance = takes_tolerance(division, index)
                             ? division->tolerance / (double)division->large_parts
                             : NAN;
    undula_report *report;
    UD_TRY(ud_result_create(out, &report));
    undula_circuit *circuit;
    undula_status status = ud_part_circuit(whole->wiring, &division->parts, index, &circuit);
    ud_ruling ruling;
    ud_circuit_task task = {.circuit = circuit,
                            .settings = &settings,
                            .question = whole->question,
                            .states = subjects.states,
                            .observables = subjects.observables,
                            .count = subjects.count,
                            .inputs = whole->inputs,
                            .bindings = whole->bindings,
                            .seed = ud_seed_after(whole->seed, index) >> 1,
                            .checkpoint = whole->checkpoint,
                            .ruling = &ruling,
                            .result = *out};
    ud_monitor *monitor = &division->job->monitor;
    ud_progress_range outer = ud_progress_narrow(monitor, index, division->parts.count);
    if (!status) status = ud_progress(monitor, 0);
    if (!status) status = ud_task_answer(&task, division->job);
    ud_progress_restore(monitor, outer);
    undula_circuit_destroy(circuit);
    if (!status) status = ud_text_status(&division->job->explanation);
    if (!status) take_note(division, &ruling);
    return status;
}

static undula_status join(ud_division *division)
{
    ud_circuit_task *task = division->task;
    for (size_t i = 0; i < division->parts.count; i++)
        division->large_parts += takes_tolerance(division, i);
    ud_task_take_shots(task, false);
    task->result->error_bound = 0;
    switch (task->question) {
    case UD_ASK_COUNTS: return ud_join_counts(division);
    case UD_ASK_PROBABILITIES: return ud_join_probabilities(division);
    case UD_ASK_AMPLITUDES: return ud_join_amplitudes(division);
    default: return ud_join_values(division);
    }
}

static undula_status conclude(ud_division *division, ud_ruling *ruling)
{
    ud_job *job = division->job;
    ud_text uses = {0};
    for (ud_circuit_method method = UD_METHOD_STATEVECTOR; method < UD_METHOD_COUNT; method++)
        if (division->uses[method])
            ud_text_add(&uses, "%s%zu by %s", uses.length ? ", " : "", division->uses[method],
                        ud_method_name(method));
    *ruling = division->costliest;
    ruling->is_by_parts = true;
    ruling->seconds = division->seconds + overhead(division->task, division->parts.count);
    ruling->bytes = division->bytes;
    if (ruling->method)
        ud_format(ruling->reason, sizeof ruling->reason,
                  "for the costliest of the circuit's independent parts: %s", ud_wording(&uses));
    ud_text_append(&job->explanation, division->explanation.data, division->explanation.length);
    ud_job_explain(job, "parts: that was the costliest of %zu that nothing joins: %s",
                   division->parts.count, ud_wording(&uses));
    if (!division->task->settings->analyze) ud_explain_samples(division->task, job);
    undula_status status = ud_text_status(&uses);
    ud_text_free(&uses);
    return status;
}

undula_status ud_answer_by_parts(ud_circuit_task *task, ud_job *job, double rival,
                                 ud_ruling *ruling)
{
    if (!may_divide(task, job, rival)) return UNDULA_OK;
    ud_division division = {task, job, .tolerance = ud_tolerance_of(task, job),
                            .costliest = {.seconds = -1}};
    undula_status status = ud_parts_find(task->wiring, &division.parts);
    if (!status && division.parts.count > 1 && overhead(task, division.parts.count) < rival) {
        status = ud_sharing_meet_before_parts(task, job, rival);
        if (!status) status = join(&division);
        if (!status && division.explanation.data) status = conclude(&division, ruling);
    }
    ud_parts_free(&division.parts);
    ud_text_free(&division.explanation);
    return status;
}
