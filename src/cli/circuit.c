/* undula circuit: the counts, probabilities or amplitudes of an OpenQASM file. */
#include <inttypes.h>

#include "circuit/settings.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "formats/npy.h"
#include "undula/circuit.h"

static const char *key_of(const undula_circuit_result *result, size_t outcome)
{
    return result->keys + outcome * result->key_stride;
}

static json_t *outcomes_json(const undula_circuit_result *result)
{
    json_t *outcomes = json_object();
    for (size_t i = 0; i < result->outcome_count; i++) {
        json_t *amount = result->counts ? json_integer(result->counts[i])
                                        : cli_json_real(result->probabilities[i]);
        if (json_object_set_new_nocheck(outcomes, key_of(result, i), amount) == 0) continue;
        json_decref(outcomes);
        return NULL;
    }
    return outcomes;
}

static json_t *result_json(const cli_call *call, const undula_circuit_result *result)
{
    json_t *object = json_pack("{so sI ss sf}", "file", cli_json_text(call->operands[0]), "qubits",
                               (json_int_t)result->qubits, "method", result->method, "error_bound",
                               result->error_bound);
    json_t *answer;
    if (result->counts)
        answer = json_pack("{sI sI so}", "shots", (json_int_t)result->shots, "seed",
                           (json_int_t)result->seed, "counts", outcomes_json(result));
    else if (result->probabilities)
        answer = json_pack("{so}", "probabilities", outcomes_json(result));
    else
        answer = json_pack("{so}", "output", cli_json_text(call->output));
    if (json_object_update_new(object, answer) == 0) return object;
    json_decref(object);
    return NULL;
}

static void print_text(FILE *stream, const cli_call *call, const undula_circuit_result *result)
{
    for (size_t i = 0; i < result->outcome_count; i++) {
        if (result->counts)
            fprintf(stream, "%s  %" PRId64 "\n", key_of(result, i), result->counts[i]);
        else
            fprintf(stream, "%s  %.12g\n", key_of(result, i), result->probabilities[i]);
    }
    fprintf(stream, "%" PRId64 " qubit%s by %s", result->qubits, result->qubits == 1 ? "" : "s",
            result->method);
    if (result->counts)
        fprintf(stream, ", %" PRId64 " shot%s, seed %" PRId64, result->shots,
                result->shots == 1 ? "" : "s", result->seed);
    if (call->output) fprintf(stream, ", amplitudes in %s", call->output);
    fputc('\n', stream);
}

static undula_status write_amplitudes(const cli_call *call, const undula_circuit *circuit,
                                      undula_circuit_result **result)
{
    ud_output output;
    UD_TRY(cli_output_open(call->output, &output));
    undula_status status = undula_circuit_statevector(circuit, call->options, result);
    if (!status) ud_npy_write(output.stream, &(*result)->amplitudes);
    undula_status closed = ud_output_close(&output, status);
    return status ? status : closed;
}

static undula_status answer(const cli_call *call, const undula_circuit *circuit,
                            undula_circuit_result **result)
{
    if (call->output) {
        UD_TRY(write_amplitudes(call, circuit, result));
        const ud_circuit_settings *settings = ud_options_values(call->options, &ud_circuit_options);
        if (!settings->probabilities && !ud_options_given(call->options, "shots")) return UNDULA_OK;
        undula_circuit_result_destroy(*result);
    }
    return undula_circuit_simulate(circuit, call->options, result);
}

static undula_status run(const cli_call *call)
{
    if (call->operand_count != 1)
        return ud_fail(UNDULA_EINVAL, "give one OpenQASM file, or - for standard input; not %d",
                       call->operand_count);
    if (ud_same_file(call->operands[0], call->output))
        return ud_fail(UNDULA_EINVAL,
                       "%s is both the circuit and the output; name a .npy file for the amplitudes",
                       call->output);
    undula_circuit *circuit;
    undula_circuit_result *result = NULL;
    UD_TRY(undula_circuit_read(call->operands[0], call->options, &circuit));
    undula_status status = answer(call, circuit, &result);
    if (!status) {
        if (!call->json) print_text(cli_results(call), call, result);
        status =
            cli_print_result(call, call->json ? result_json(call, result) : NULL, result->report);
    }
    undula_circuit_result_destroy(result);
    undula_circuit_destroy(circuit);
    return status;
}

const cli_command cli_circuit_command = {
    .name = "circuit",
    .summary = "Simulate a quantum circuit.",
    .usage = "FILE [OPTIONS]",
    .output_help = "Write the amplitudes before the final measurements to this .npy file. Outcomes "
                   "are then printed only with --shots or --probabilities.",
    .create_options = undula_circuit_options_create,
    .run = run,
};
