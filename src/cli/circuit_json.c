/* A circuit's answers as one line of JSON. What may be long comes last, and is written straight
 * from the result, since a tree of a million outcomes takes longer to build than they to find. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/circuit_answers.h"

static void print_real(FILE *stream, double value)
{
    char digits[32];
    ud_format(digits, sizeof digits, "%.17g", value);
    fputs(isfinite(value) ? digits : "null", stream);
    if (isfinite(value) && !strpbrk(digits, ".e")) fputs(".0", stream);
}

static const char *comma(size_t index)
{
    return index ? ", " : "";
}

/* Returns the values that are left. */
static const double *print_nested(FILE *stream, const double *values, const int64_t *shape,
                                  int rank)
{
    if (!rank) {
        print_real(stream, *values);
        return values + 1;
    }
    fputc('[', stream);
    for (size_t i = 0; i < (size_t)*shape; i++) {
        fputs(comma(i), stream);
        values = print_nested(stream, values, shape + 1, rank - 1);
    }
    fputc(']', stream);
    return values;
}

/* A lone observable has no axis of its own. */
static void print_by_observable(FILE *stream, const char *name, const undula_array *array,
                                int observable_axis)
{
    int64_t shape[UNDULA_MAX_RANK];
    int rank = 0;
    for (int axis = 0; axis < array->rank; axis++)
        if (axis != observable_axis || array->shape[axis] != 1) shape[rank++] = array->shape[axis];
    fprintf(stream, ", \"%s\": ", name);
    print_nested(stream, array->data, shape, rank);
}

static void print_values(FILE *stream, const undula_circuit_result *result)
{
    int axis = result->values.rank - 1;
    print_by_observable(stream, "value", &result->values, axis);
    print_by_observable(stream, "standard_error", &result->standard_errors, axis);
    if (result->gradient.data) print_by_observable(stream, "gradient", &result->gradient, axis);
}

/* The library has taken each state, so it holds nothing but 0 and 1. */
static void print_amplitudes(FILE *stream, const cli_circuit_answers *answers)
{
    fputs(", \"amplitudes\": {", stream);
    for (size_t i = 0; i < answers->states.count; i++) {
        double parts[2];
        cli_circuit_amplitude(answers->chosen, i, parts);
        fprintf(stream, "%s\"%s\": ", comma(i), answers->states.items[i]);
        print_nested(stream, parts, (const int64_t[]){2}, 1);
    }
    fputc('}', stream);
}

static void print_outcomes(FILE *stream, const undula_circuit_result *result)
{
    fprintf(stream, ", \"%s\": {", result->counts ? "counts" : "probabilities");
    for (size_t i = 0; i < result->outcome_count; i++) {
        fprintf(stream, "%s\"%s\": ", comma(i), cli_circuit_key(result, i));
        if (result->counts)
            fprintf(stream, "%" PRId64, result->counts[i]);
        else
            print_real(stream, result->probabilities[i]);
    }
    fputc('}', stream);
}

static void print_records(FILE *stream, const undula_circuit_result *result)
{
    fputs(", \"memory\": [", stream);
    for (size_t shot = 0; shot < (size_t)result->shots; shot++)
        fprintf(stream, "%s\"%s\"", comma(shot),
                cli_circuit_key(result, (size_t)result->memory[shot]));
    fputc(']', stream);
}

static json_t *input_names(const undula_circuit *circuit)
{
    json_t *names = json_array();
    const char *name;
    for (size_t i = 0; (name = undula_circuit_input(circuit, i)); i++) {
        if (json_array_append_new(names, cli_json_text(name)) == 0) continue;
        json_decref(names);
        return NULL;
    }
    return names;
}

static json_t *estimates_json(const undula_circuit_analysis *analysis)
{
    json_t *list = json_array();
    for (size_t i = 0; i < analysis->estimate_count; i++) {
        const undula_circuit_method_estimate *estimate = analysis->estimates[i];
        json_t *item =
            json_pack("{ss sb so so so}", "method", estimate->method, "is_out", estimate->is_out,
                      "seconds", cli_json_real(estimate->seconds), "bytes",
                      cli_json_real(estimate->bytes), "note", cli_json_text(estimate->note));
        if (json_array_append_new(list, item) == 0) continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

#define INTEGER_MEMBER(name) #name, (json_int_t)traits->name

static json_t *analysis_json(const undula_circuit_analysis *analysis)
{
    const undula_circuit_traits *traits = analysis->traits;
    return json_pack(
        "{so so so sI sI sI sI sI so sI sI sI sI ss so so}", "reason",
        cli_json_text(analysis->reason), "seconds", cli_json_real(analysis->seconds), "bytes",
        cli_json_real(analysis->bytes), INTEGER_MEMBER(qubits), INTEGER_MEMBER(simulated_qubits),
        INTEGER_MEMBER(gates), INTEGER_MEMBER(depth), INTEGER_MEMBER(non_clifford),
        "clifford_share", cli_json_real(traits->clifford_share), INTEGER_MEMBER(entanglement_bound),
        INTEGER_MEMBER(parts), INTEGER_MEMBER(coupled_pairs), INTEGER_MEMBER(max_degree),
        "connectivity", traits->connectivity, "symmetries",
        cli_json_words(traits->symmetries, ", "), "estimates", estimates_json(analysis));
}

static json_t *short_members(const cli_circuit_answers *answers)
{
    const cli_call *call = answers->call;
    const undula_circuit_result *result = answers->last;
    json_t *object = json_pack("{so sI ss? so}", "file", cli_json_text(call->operands[0]), "qubits",
                               (json_int_t)result->qubits, "method", result->method, "error_bound",
                               cli_json_real(answers->is_analysis ? NAN : answers->error_bound));
    int failed = 0;
    if (result->shots && !answers->is_analysis) {
        failed |= json_object_set_new(object, "shots", json_integer(result->shots));
        failed |= json_object_set_new(object, "seed", json_integer(result->seed));
    }
    if (result->detectors)
        failed |= json_object_update_new(
            object, json_pack("{sI sI}", "detectors", (json_int_t)result->detector_count,
                              "logicals", (json_int_t)result->logical_count));
    if (result->analysis)
        failed |= json_object_set_new(object, "analysis", analysis_json(result->analysis));
    if (answers->written)
        failed |= json_object_set_new(object, "output", cli_json_text(call->output));
    if (result->gradient.data)
        failed |= json_object_set_new(object, "inputs", input_names(answers->circuit));
    if (!failed) return cli_json_with_report(call, object, &answers->report);
    json_decref(object);
    return NULL;
}

undula_status cli_circuit_print_json(const cli_circuit_answers *answers)
{
    json_t *object = short_members(answers);
    char *members = object ? json_dumps(object, JSON_EMBED | JSON_ENSURE_ASCII) : NULL;
    json_decref(object);
    if (!members) return ud_fail(UNDULA_ENOMEM, "out of memory while writing JSON");
    FILE *stream = cli_results(answers->call);
    fprintf(stream, "{%s", members);
    free(members);
    const undula_circuit_result *result = answers->last;
    if (answers->chosen) print_amplitudes(stream, answers);
    if (result->values.data) print_values(stream, result);
    if (!answers->has_rows && (result->counts || result->probabilities))
        print_outcomes(stream, result);
    if (!answers->has_rows && result->memory) print_records(stream, result);
    fputs("}\n", stream);
    return UNDULA_OK;
}
