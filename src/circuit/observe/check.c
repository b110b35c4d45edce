#include "circuit/observe/check.h"

/* Between them: every flip within a vector, terms that cancel in some bins, and several passes. */
static const char *const sums[] = {
    "X0 X14 + Y0 Y14 + X3 Z4 Z9 X12 + Y3 Z4 Z9 Y12 - 0.5 Y1 + X0 X1 Z13 + X2 + X5 X6 + Y7 + X8 X9 "
    "+ "
    "X10 + Y11 X13 + X4 + X6 + X9 Y13 + 2 Z0 Z14 + Z7",
    "Z0 + Z1 Z2 + Z3 + Z4 + Z5 Z13 + Z6 + Z7 + Z8 + Z9 + Z10 + Z11 + Y0 + X1 + X0 Y1 - Y0 Y14"};

/* One qubit turns under each number of controls. */
static undula_status add_turns(undula_circuit *circuit, uint32_t count)
{
    static const uint32_t qubits[] = {14, 0, 9, 1, 12, 5};
    for (uint32_t i = 0; i < count; i++) {
        const char name = (char)('a' + i);
        ud_angle angle;
        UD_TRY(ud_circuit_add_input(circuit, &name, 1));
        UD_TRY(ud_formula_input(&circuit->formulas, i, &angle.formula));
        const ud_gate *gate = ud_gate_of(i % 2 ? UD_ACTION_RX : UD_ACTION_RY, 0);
        const ud_operation turn = {.kind = UD_OPERATION_GATE,
                                   .has_formulas = true,
                                   .qubit_count = i + 1,
                                   .controls = i,
                                   .gate = {(uint32_t)(gate - ud_gates), circuit->angles.count}};
        UD_TRY(UD_LIST_ADD(circuit->angles, &angle, 1));
        UD_TRY(ud_circuit_add(circuit, turn, qubits));
    }
    return UNDULA_OK;
}

static undula_status ask(const undula_circuit *circuit, undula_observable *const *observables,
                         size_t count, const undula_options *options, ud_check_answer *answer)
{
    undula_circuit_result *result;
    UD_TRY(undula_circuit_expectation(circuit, (const undula_observable *const *)observables, count,
                                      options, &result));
    undula_status status = ud_check_keep(answer, &result->values, result->report);
    if (!status && result->gradient.data)
        status = ud_check_keep(answer, &result->gradient, result->report);
    undula_circuit_result_destroy(result);
    return status;
}

undula_status ud_check_observables(undula_circuit *circuit, undula_options *options,
                                   ud_check_answer *answer)
{
    static double angles[] = {0.9, 2.1, -1.3, 0.4, 2.6, -0.7};
    const undula_array inputs = {angles, UNDULA_FLOAT64, 1, {UD_COUNT(angles)}};
    UD_TRY(add_turns(circuit, UD_COUNT(angles)));
    UD_TRY(undula_options_set_array(options, "inputs", &inputs));

    undula_observable *observables[UD_COUNT(sums)] = {0};
    undula_status status = UNDULA_OK;
    for (size_t i = 0; !status && i < UD_COUNT(sums); i++)
        status = undula_observable_parse(sums[i], &observables[i]);
    if (!status) status = ask(circuit, observables, UD_COUNT(sums), options, answer);
    if (!status) status = undula_options_set(options, "gradient", "true");
    if (!status) status = ask(circuit, observables, 1, options, answer);
    for (size_t i = 0; i < UD_COUNT(sums); i++) undula_observable_destroy(observables[i]);
    return status;
}
