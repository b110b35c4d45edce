/* undula circuit: asks questions of an OpenQASM or Stim file. */
#include <string.h>

#include "base/memory.h"
#include "circuit/shots/long_runs.h"
#include "cli/circuit_request.h"
#include "cli/circuit_rows.h"
#include "cli/outputs.h"
#include "formats/npy.h"

typedef struct invocation {
    const cli_call *call;
    cli_circuit_request asked;
    const ud_circuit_settings *settings;
    cli_words assignments;
    UD_LIST(undula_observable *) observables;
    ud_output files[FILE_COUNT]; /* zeroed if not asked for */

    undula_circuit *circuit;
    undula_circuit_result *state, *result; /* of the first run, and of the second */
    ud_text explanation;
    cli_circuit_answers answers;
} invocation;

static undula_status add_observable(invocation *own, const char *text)
{
    undula_observable *observable;
    UD_TRY(UD_LIST_ADD(own->answers.observables, &text, 1));
    UD_TRY(undula_observable_parse(text, &observable));
    undula_status status = UD_LIST_ADD(own->observables, &observable, 1);
    if (status) undula_observable_destroy(observable);
    return status;
}

static undula_status add_states(cli_words *states, const char *text)
{
    for (;; text++) {
        size_t length = strcspn(text, ",");
        UD_TRY(UD_LIST_ADD(*states, NULL, 1));
        const char *state = states->items[states->count - 1] = ud_copy_string(text, length);
        if (!state) return UNDULA_ENOMEM;
        text += length;
        if (!*text) return UNDULA_OK;
    }
}

static undula_status gather_repeated_flags(invocation *own)
{
    const cli_call *call = own->call;
    for (const cli_text_flag *flag = call->texts; flag < call->texts + call->text_count; flag++) {
        if (strcmp(flag->name, "observable") == 0) UD_TRY(add_observable(own, flag->value));
        if (strcmp(flag->name, "input") == 0)
            UD_TRY(UD_LIST_ADD(own->assignments, &flag->value, 1));
        if (strcmp(flag->name, "amplitudes") == 0)
            UD_TRY(add_states(&own->answers.states, flag->value));
    }
    return UNDULA_OK;
}

static undula_status open_files(invocation *own)
{
    ud_shard shard;
    UD_TRY(ud_shard_of_options(own->call->options, &shard));
    for (size_t k = 0; k < FILE_COUNT && !own->call->ranks->rank; k++) {
        if (!own->asked.paths[k]) continue;
        ud_text path = {0};
        ud_shard_name(own->asked.paths[k], shard, &path);
        undula_status status = ud_text_status(&path);
        if (!status) status = cli_output_open(ud_text_string(&path), &own->files[k]);
        ud_text_free(&path);
        UD_TRY(status);
        if (strcmp(own->asked.paths[k], "-") == 0) cli_take_standard_output();
    }
    return UNDULA_OK;
}

/* Only rank 0 has a standard input. */
static undula_status read_circuit(const cli_call *call, undula_circuit **out)
{
    const char *path = call->operands[0];
    if (call->ranks->count == 1 || strcmp(path, "-") != 0)
        return undula_circuit_read(path, call->options, out);
    ud_text text = {0};
    undula_status status =
        call->ranks->rank ? UNDULA_OK : ud_input_read(path, UD_CIRCUIT_MAX_TEXT, &text);
    if (!status) status = ud_ranks_broadcast_text(call->ranks, 0, &text);
    if (!status)
        status = undula_circuit_parse(ud_text_string(&text), text.length, ud_input_name(path),
                                      call->options, out);
    ud_text_free(&text);
    return status;
}

static undula_status prepare(invocation *own)
{
    const cli_call *call = own->call;
    UD_TRY(cli_circuit_request_read(call, &own->asked));
    UD_TRY(gather_repeated_flags(own));
    UD_TRY(read_circuit(call, &own->circuit));
    own->answers.circuit = own->circuit;
    UD_TRY(cli_circuit_bind(call->options, own->circuit, &own->assignments));
    if (call->explain) UD_TRY(undula_options_set(call->options, "describe", "true"));
    own->answers.is_analysis = own->settings->analyze;
    return own->settings->analyze ? UNDULA_OK : open_files(own);
}

static undula_status take_in(invocation *own, const undula_circuit_result *result)
{
    cli_circuit_answers *answers = &own->answers;
    double earlier_seconds = answers->report.seconds;
    ud_text_add(&own->explanation, "%s%s", own->explanation.length ? "\n" : "",
                result->report->explanation);
    answers->last = result;
    answers->error_bound = UD_MAX(answers->error_bound, result->error_bound);
    answers->report = *result->report;
    answers->report.seconds += earlier_seconds;
    answers->report.explanation = ud_text_string(&own->explanation);
    return ud_text_status(&own->explanation);
}

static undula_status ask_for_state(invocation *own)
{
    const undula_options *options = own->call->options;
    const cli_words *states = &own->answers.states;
    bool is_mixed = !states->count && !own->settings->collapse &&
                    (own->settings->noise || own->settings->method == UD_METHOD_DENSITY_MATRIX);
    if (states->count) {
        UD_TRY(undula_circuit_amplitudes(own->circuit, states->items, states->count, options,
                                         &own->state));
        if (!own->settings->analyze) own->answers.chosen = own->state;
    } else if (is_mixed) {
        UD_TRY(undula_circuit_density_matrix(own->circuit, options, &own->state));
    } else {
        UD_TRY(undula_circuit_statevector(own->circuit, options, &own->state));
    }
    if (own->files[STATE_FILE].stream) {
        ud_npy_write(own->files[STATE_FILE].stream,
                     is_mixed ? &own->state->density_matrix : &own->state->amplitudes);
        own->answers.written = is_mixed ? "density matrix" : "amplitudes";
    }
    return take_in(own, own->state);
}

/* The library refuses, or remarks on, options that only the second run has a use for. */
static undula_status ask_for_state_first(invocation *own)
{
    undula_options *options = own->call->options;
    const ud_circuit_settings asked = *own->settings;
    bool hides_shots = ud_options_given(options, "shots") && asked.method != UD_METHOD_TRAJECTORIES;
    UD_TRY(undula_options_set(options, "memory", NULL));
    UD_TRY(undula_options_set(options, "gradient", NULL));
    if (hides_shots) UD_TRY(undula_options_set(options, "shots", NULL));
    UD_TRY(ask_for_state(own));
    if (asked.memory) UD_TRY(undula_options_set(options, "memory", "true"));
    if (asked.gradient) UD_TRY(undula_options_set(options, "gradient", "true"));
    return hides_shots ? undula_options_set_integer(options, "shots", asked.shots) : UNDULA_OK;
}

static undula_status ask_for_outcomes_or_values(invocation *own)
{
    const undula_options *options = own->call->options;
    if (!own->answers.chosen) { /* two whole states may not fit */
        undula_circuit_result_destroy(own->state);
        own->state = NULL;
    }
    if (own->observables.count)
        UD_TRY(undula_circuit_expectation(own->circuit,
                                          (const undula_observable *const *)own->observables.items,
                                          own->observables.count, options, &own->result));
    else if (own->asked.given->save_detectors || own->asked.given->save_logicals)
        UD_TRY(undula_circuit_sample_detectors(own->circuit, options, &own->result));
    else
        UD_TRY(undula_circuit_simulate(own->circuit, options, &own->result));
    if (own->files[PLOT_FILE].stream)
        cli_circuit_plot(own->files[PLOT_FILE].stream, ud_input_name(own->call->operands[0]),
                         own->result);
    return take_in(own, own->result);
}

static undula_status ask_for_rows(invocation *own)
{
    const bool is_shared = own->asked.given->save_logicals && !own->asked.paths[LOGICALS_FILE];
    const cli_row_streams streams = {own->files[DETECTORS_FILE].stream,
                                     own->files[is_shared ? DETECTORS_FILE : LOGICALS_FILE].stream,
                                     own->files[RECORDS_FILE].stream, own->asked.is_packed,
                                     own->asked.given->save_records};
    own->answers.has_rows = true;
    UD_TRY(cli_circuit_write_rows(&own->answers, &streams, &own->result));
    return take_in(own, own->result);
}

static undula_status ask(invocation *own)
{
    if (own->asked.wants_rows && !own->settings->analyze) return ask_for_rows(own);
    if (own->asked.wants_rows)
        UD_TRY(cli_circuit_ask_one_batch(&own->answers, own->asked.given->save_records,
                                         &own->explanation));
    if (own->settings->collapse) return ask_for_state(own);
    if (own->asked.wants_state) UD_TRY(ask_for_state_first(own));
    return own->asked.wants_outcomes_or_values ? ask_for_outcomes_or_values(own) : UNDULA_OK;
}

static void release(invocation *own)
{
    undula_circuit_result_destroy(own->state);
    undula_circuit_result_destroy(own->result);
    undula_circuit_destroy(own->circuit);
    for (size_t i = 0; i < own->observables.count; i++)
        undula_observable_destroy(own->observables.items[i]);
    for (size_t i = 0; i < own->answers.states.count; i++) ud_free(own->answers.states.items[i]);
    ud_free(own->observables.items);
    ud_free(own->assignments.items);
    ud_free(own->answers.observables.items);
    ud_free(own->answers.states.items);
    ud_text_free(&own->explanation);
}

static undula_status run(const cli_call *asked)
{
    const ud_circuit_settings *settings = ud_options_values(asked->options, &ud_circuit_options);
    cli_call described = *asked;
    described.explain |= settings->describe;
    const cli_call *call = &described;
    invocation own = {.call = call, .settings = settings, .answers.call = call};
    undula_status status = ud_ranks_agree(call->ranks, prepare(&own));
    if (!status) status = ask(&own);
    undula_status closed = cli_outputs_close(own.files, FILE_COUNT, status);
    if (!status) status = closed;
    if (!status && !call->ranks->rank)
        status = call->json ? cli_circuit_print_json(&own.answers)
                            : cli_circuit_print_text(&own.answers);
    release(&own);
    return status;
}

const cli_command cli_circuit_command = {
    .name = "circuit",
    .summary = "Simulate a quantum circuit.",
    .usage = "FILE [OPTIONS]",
    .examples =
        "Counts with noise, a value with its gradient, detectors, and what a run would cost:\n"
        "  undula circuit bell.qasm --shots 1000 --noise device.json --plot counts.svg\n"
        "  undula circuit ansatz.qasm --input theta=0.3 --observable 'ZZ + 0.5 XI' "
        "--gradient\n"
        "  undula circuit memory.stim --shots 1000000 --save-detectors d.b8 --save-logicals l.b8\n"
        "  undula circuit wide.qasm --analyze\n",
    .output_help = "Write the state before the final measurements to this .npy file: its "
                   "amplitudes, or with --noise or --method density_matrix its density matrix. "
                   "With this or --amplitudes, outcomes are given only with --shots, "
                   "--probabilities, --memory or --plot.",
    .create_options = undula_circuit_options_create,
    .first_flags = &cli_circuit_flag_group,
    .runs_on_every_rank = true,
    .run = run,
};
