/* A circuit's answers, for people. */
#include <inttypes.h>

#include "cli/circuit_answers.h"

void cli_circuit_amplitude(const undula_circuit_result *result, size_t index, double parts[2])
{
    const undula_array *array = &result->amplitudes;
    for (size_t i = 0; i < 2; i++)
        parts[i] = array->dtype == UNDULA_COMPLEX64 ? ((const float *)array->data)[2 * index + i]
                                                    : ((const double *)array->data)[2 * index + i];
}

static void print_amplitudes(FILE *stream, const cli_circuit_answers *answers)
{
    int digits = answers->chosen->amplitudes.dtype == UNDULA_COMPLEX64 ? 7 : 12;
    for (size_t i = 0; i < answers->states.count; i++) {
        double parts[2];
        cli_circuit_amplitude(answers->chosen, i, parts);
        fprintf(stream, "%s  %.*g%+.*gj\n", answers->states.items[i], digits, parts[0] + 0.0,
                digits, parts[1] + 0.0);
    }
}

static void print_outcomes(FILE *stream, const undula_circuit_result *result)
{
    for (int64_t shot = 0; result->memory && shot < result->shots; shot++) {
        fputs(cli_circuit_key(result, (size_t)result->memory[shot]), stream);
        fputc('\n', stream);
    }
    if (result->memory) fputc('\n', stream);
    for (size_t i = 0; i < result->outcome_count; i++) {
        if (result->counts)
            fprintf(stream, "%s  %" PRId64 "\n", cli_circuit_key(result, i), result->counts[i]);
        else
            fprintf(stream, "%s  %.12g\n", cli_circuit_key(result, i), result->probabilities[i]);
    }
}

static void print_derivatives(FILE *stream, const cli_circuit_answers *answers, size_t value)
{
    const undula_array *gradient = &answers->last->gradient;
    size_t count = (size_t)gradient->shape[gradient->rank - 1];
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  d/d%s  %.12g\n",
                ud_quoted(undula_circuit_input(answers->circuit, i)).text,
                ((const double *)gradient->data)[value * count + i] + 0.0);
}

static void print_values(FILE *stream, const cli_circuit_answers *answers)
{
    const undula_circuit_result *result = answers->last;
    const double *values = result->values.data, *errors = result->standard_errors.data;
    bool has_rows = result->values.rank > 1;
    size_t count = answers->observables.count, rows = has_rows ? result->values.shape[0] : 1;
    for (size_t i = 0; i < rows * count; i++) {
        if (has_rows) fprintf(stream, "row %zu  ", i / count);
        fprintf(stream, "%s  %.12g", ud_quoted(answers->observables.items[i % count]).text,
                values[i] + 0.0);
        if (errors[i] > 0) fprintf(stream, " +- %.2g", errors[i]);
        fputc('\n', stream);
        if (result->gradient.data) print_derivatives(stream, answers, i);
    }
}

static void print_summary(FILE *stream, const cli_circuit_answers *answers)
{
    const undula_circuit_result *result = answers->last;
    fprintf(stream, "%" PRId64 " qubit%s by %s", result->qubits, result->qubits == 1 ? "" : "s",
            result->method);
    if (result->shots)
        fprintf(stream, ", %" PRId64 " shot%s, seed %" PRId64, result->shots,
                result->shots == 1 ? "" : "s", result->seed);
    fprintf(stream, ", error bound %.2g", answers->error_bound);
    if (result->detectors)
        fprintf(stream, ", %zu detector%s, %zu observable%s", result->detector_count,
                result->detector_count == 1 ? "" : "s", result->logical_count,
                result->logical_count == 1 ? "" : "s");
    if (answers->written) {
        fprintf(stream, ", %s in ", answers->written);
        cli_print_plainly(stream, answers->call->output);
    }
    fputc('\n', stream);
}

undula_status cli_circuit_print_text(const cli_circuit_answers *answers)
{
    FILE *stream = cli_results(answers->call);
    if (answers->is_analysis) {
        cli_print_plainly(stream, answers->report.explanation);
        return UNDULA_OK;
    }
    if (answers->chosen) print_amplitudes(stream, answers);
    if (answers->chosen && (answers->chosen != answers->last || answers->last->counts))
        fputc('\n', stream);
    if (!answers->has_rows) print_outcomes(stream, answers->last);
    if (answers->last->values.data) print_values(stream, answers);
    print_summary(stream, answers);
    return cli_print_result(answers->call, NULL, &answers->report);
}
