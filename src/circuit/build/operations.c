/* Adding single operations, and reading them back. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "circuit/build/builder.h"
#include "circuit/build/rewrite.h"
#include "circuit/noise/channels.h"
#include "circuit/qasm/formula_text.h"

/* What the gates that are still to come will take. The angles are numbers or else formulas. */
typedef struct arguments {
    const uint32_t *qubits;
    size_t qubit_count;
    const double *numbers;
    const char *const *formulas;
    size_t angle_count;
} arguments;

undula_status ud_circuit_add_formula_gate(undula_circuit *circuit, const ud_gate *gate,
                                          const uint32_t *qubits, const ud_formula *angles)
{
    ud_operation operation = {.kind = UD_OPERATION_GATE,
                              .qubit_count = (uint32_t)(gate->controls + gate->targets),
                              .gate = {(uint32_t)(gate - ud_gates), circuit->angles.count}};
    for (int i = 0; i < gate->parameters; i++)
        operation.has_formulas |= circuit->formulas.nodes[angles[i]].kind != UD_NODE_NUMBER;
    for (int i = 0; i < gate->parameters; i++) {
        ud_angle angle = {.formula = angles[i]};
        if (!operation.has_formulas)
            UD_TRY(ud_formula_angle(&circuit->formulas, angles[i], &(ud_values){0}, &angle.value));
        UD_TRY(UD_LIST_ADD(circuit->angles, &angle, 1));
    }
    return ud_circuit_add(circuit, operation, qubits);
}

static undula_status add_gate(undula_circuit *circuit, const ud_gate *gate, const arguments *given)
{
    if (!given->formulas) {
        for (int i = 0; i < gate->parameters; i++)
            if (!isfinite(given->numbers[i]))
                return ud_fail(UNDULA_EINVAL, "an angle of '%s' is %s; it must be finite",
                               gate->name, ud_real_label(given->numbers[i]).text);
        return ud_circuit_add_gate(circuit, gate, given->qubits, given->numbers);
    }
    ud_formula angles[UD_GATE_MAX_ANGLES];
    for (int i = 0; i < gate->parameters; i++) {
        if (!given->formulas[i]) return ud_fail(UNDULA_EINVAL, "an angle must not be NULL");
        UD_TRY(ud_formula_parse(circuit, given->formulas[i], true, &angles[i]));
    }
    return ud_circuit_add_formula_gate(circuit, gate, given->qubits, angles);
}

static undula_status refuse_arguments(const ud_gate *gate, size_t qubits, size_t angles)
{
    return ud_fail(UNDULA_EINVAL, "'%s' takes %d qubits and %d angles, not %zu and %zu", gate->name,
                   gate->controls + gate->targets, gate->parameters, qubits, angles);
}

static undula_status add_each_gate(undula_circuit *circuit, const char *names, arguments left)
{
    for (names += strspn(names, " "); *names;) {
        size_t length = 0;
        while (names[length] && names[length] != ' ') length++;
        const ud_gate *gate = ud_gate_find(names, length);
        if (!gate)
            return ud_fail(
                UNDULA_EINVAL,
                "there is no gate '%s'; use a name such as h, cx or rz, or give its matrix",
                ud_excerpt(names, length).text);
        for (names += length; *names == ' ';) names++;

        const size_t qubits = (size_t)gate->controls + (size_t)gate->targets;
        const size_t angles = (size_t)gate->parameters;
        const bool is_short = qubits > left.qubit_count || angles > left.angle_count;
        if (is_short || (!*names && (qubits < left.qubit_count || angles < left.angle_count)))
            return refuse_arguments(gate, left.qubit_count, left.angle_count);
        UD_TRY(ud_qubits_check_distinct(left.qubits, qubits));
        UD_TRY(add_gate(circuit, gate, &left));
        if (qubits) left.qubits += qubits;
        if (left.numbers) left.numbers += angles;
        if (left.formulas) left.formulas += angles;
        left.qubit_count -= qubits;
        left.angle_count -= angles;
    }
    if (left.qubit_count || left.angle_count)
        return ud_fail(UNDULA_EINVAL, "there are qubits or angles, but no gate's name");
    return UNDULA_OK;
}

static undula_status add_gates(undula_circuit *circuit, const char *names, arguments given)
{
    if (!names || (given.angle_count && !given.numbers && !given.formulas))
        return ud_fail(UNDULA_EINVAL, "names and angles must not be NULL");
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, NULL, 0, &edit));
    UD_TRY(ud_qubits_check_range(circuit, given.qubits, given.qubit_count));
    return ud_edit_end(circuit, &edit, add_each_gate(circuit, names, given));
}

undula_status undula_circuit_add_gates(undula_circuit *circuit, const char *names,
                                       const uint32_t *qubits, size_t qubit_count,
                                       const double *angles, size_t angle_count)
{
    return add_gates(circuit, names, (arguments){qubits, qubit_count, angles, NULL, angle_count});
}

undula_status undula_circuit_add_formula_gates(undula_circuit *circuit, const char *names,
                                               const uint32_t *qubits, size_t qubit_count,
                                               const char *const *angles, size_t angle_count)
{
    return add_gates(circuit, names, (arguments){qubits, qubit_count, NULL, angles, angle_count});
}

/* The caller's numbers pass over the bits of variables. */
static undula_status add_measurement(undula_circuit *circuit, uint32_t qubit, uint32_t bit)
{
    uint32_t passed = 0;
    for (size_t i = 0; i < circuit->registers.count; i++) {
        const ud_register *bits = &circuit->registers.items[i];
        if (bits->is_hidden) continue;
        if (bit - passed < bits->info.bits)
            return ud_circuit_add_measurement(circuit, qubit, bits->first + bit - passed);
        passed += (uint32_t)bits->info.bits;
    }
    return ud_fail(UNDULA_EINVAL,
                   "there is no classical bit %u; the circuit has %u, numbered from 0", bit,
                   passed);
}

undula_status undula_circuit_add_measurements(undula_circuit *circuit, const uint32_t *qubits,
                                              const uint32_t *bits, size_t count)
{
    if (count && !bits) return ud_fail(UNDULA_EINVAL, "bits must not be NULL");
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, NULL, 0, &edit));
    undula_status status = ud_qubits_check_range(circuit, qubits, count);
    for (size_t i = 0; !status && i < count; i++)
        status = add_measurement(circuit, qubits[i], bits[i]);
    return ud_edit_end(circuit, &edit, status);
}

undula_status undula_circuit_add_resets(undula_circuit *circuit, const uint32_t *qubits,
                                        size_t count)
{
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, NULL, 0, &edit));
    const ud_operation reset = {.kind = UD_OPERATION_RESET, .qubit_count = 1};
    undula_status status = ud_qubits_check_range(circuit, qubits, count);
    for (size_t i = 0; !status && i < count; i++)
        status = ud_circuit_add(circuit, reset, &qubits[i]);
    return ud_edit_end(circuit, &edit, status);
}

undula_status undula_circuit_add_error(undula_circuit *circuit, const char *json,
                                       const uint32_t *qubits, size_t count)
{
    if (!json) return ud_fail(UNDULA_EINVAL, "json must not be NULL");
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    return ud_edit_end(circuit, &edit, ud_circuit_add_error(circuit, json, qubits, count));
}

static undula_status add_assignment(undula_circuit *circuit, const char *target, const char *value)
{
    ud_formula place, formula;
    UD_TRY(ud_formula_parse(circuit, target, false, &place));
    UD_TRY(ud_formula_parse(circuit, value, false, &formula));
    const ud_node *bits = &circuit->formulas.nodes[place];
    if (bits->kind != UD_NODE_BITS)
        return ud_fail(UNDULA_EINVAL,
                       "'%s' cannot be assigned to; name a variable, a register or one of its bits",
                       ud_quoted(target).text);
    if (circuit->formulas.nodes[formula].is_real)
        return ud_fail(UNDULA_EINVAL,
                       "'%s' is real, and only an integer can be assigned; cast it with int()",
                       ud_quoted(value).text);
    const ud_operation operation = {.kind = UD_OPERATION_ASSIGN,
                                    .assign = {bits->first, bits->count, formula}};
    return ud_circuit_add(circuit, operation, NULL);
}

undula_status undula_circuit_add_assignment(undula_circuit *circuit, const char *target,
                                            const char *value)
{
    if (!target || !value) return ud_fail(UNDULA_EINVAL, "target and value must not be NULL");
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, NULL, 0, &edit));
    return ud_edit_end(circuit, &edit, add_assignment(circuit, target, value));
}

const undula_circuit_operation_info *undula_circuit_operation(const undula_circuit *circuit,
                                                              size_t index)
{
    static const char *const names[UD_OPERATION_CALL + 1] = {[UD_OPERATION_MATRIX] = "unitary",
                                                             [UD_OPERATION_DIAGONAL] = "diagonal",
                                                             [UD_OPERATION_ORACLE] = "phase_oracle",
                                                             [UD_OPERATION_DIFFUSION] = "diffusion",
                                                             [UD_OPERATION_MEASURE] = "measure",
                                                             [UD_OPERATION_RESET] = "reset",
                                                             [UD_OPERATION_CHANNEL] = "error",
                                                             [UD_OPERATION_ASSIGN] = "assign",
                                                             [UD_OPERATION_JUMP] = "jump"};
    static _Thread_local undula_circuit_operation_info answer;
    static _Thread_local double angles[UD_GATE_MAX_ANGLES];
    if (!circuit || index >= circuit->operations.count) return NULL;
    const ud_operation *operation = &circuit->operations.items[index];
    undula_circuit_operation_info *info = &answer;
    *info = (undula_circuit_operation_info){
        .name = names[operation->kind],
        .qubits = operation->qubit_count ? ud_operation_qubits(circuit, operation) : NULL,
        .qubit_count = operation->qubit_count,
        .controls = operation->controls,
        .angles = angles,
        .is_gate = ud_operation_is_unitary(operation),
        .is_inverse = operation->is_inverse};
    if (operation->kind == UD_OPERATION_CALL) {
        info->name = circuit->names.items[operation->call.name];
        info->parts = operation->call.length;
    } else if (operation->kind == UD_OPERATION_GATE) {
        info->name = ud_gates[operation->gate.index].name;
        info->angle_count = (size_t)ud_gates[operation->gate.index].parameters;
    }
    for (size_t i = 0; i < info->angle_count; i++)
        angles[i] =
            operation->has_formulas ? NAN : circuit->angles.items[operation->gate.angles + i].value;
    return info;
}
