/* A call as operations. Failures here are given their place by the statement. */
#include <math.h>

#include "base/memory.h"
#include "circuit/build/modify.h"
#include "circuit/qasm/calls.h"

static const uint32_t *qubits_from(const ud_reader *r, size_t first)
{
    return r->qubits.items ? r->qubits.items + first : NULL;
}

static undula_status add_with_formulas(ud_reader *r, const ud_gate *gate, const ud_call *call)
{
    undula_circuit *circuit = r->circuit;
    const ud_operation operation = {.kind = UD_OPERATION_GATE,
                                    .has_formulas = true,
                                    .qubit_count = (uint32_t)(gate->controls + gate->targets),
                                    .gate = {(uint32_t)(gate - ud_gates), circuit->angles.count}};
    for (size_t i = 0; i < (size_t)gate->parameters; i++) {
        const ud_angle angle = {
            .formula = ud_datum_formula(&r->calculator, r->angles.items[call->angles + i])};
        UD_QASM_PUSH(circuit->angles, angle);
    }
    UD_TRY(r->calculator.trouble);
    return ud_circuit_add(circuit, operation, qubits_from(r, call->qubits + call->controls));
}

static undula_status add_gate(ud_reader *r, const ud_gate *gate, const ud_call *call)
{
    double angles[UD_GATE_MAX_ANGLES];
    for (size_t i = 0; i < (size_t)gate->parameters; i++) {
        const ud_datum *angle = &r->angles.items[call->angles + i];
        if (angle->formula != UD_NO_FORMULA) return add_with_formulas(r, gate, call);
        angles[i] = angle->number.real;
    }
    return ud_circuit_add_gate(r->circuit, gate, qubits_from(r, call->qubits + call->controls),
                               angles);
}

static ud_datum bind(ud_reader *r, ud_datum value, const ud_call *outer)
{
    if (value.formula == UD_NO_FORMULA) return value;
    return ud_datum_substitute(&r->calculator, &r->body_formulas, value.formula,
                               r->angles.items + outer->angles);
}

static undula_status expand_inner(ud_reader *r, const ud_call *written, const ud_call *outer)
{
    const ud_definition *callee = &r->definitions.items[written->definition];
    const ud_call call = {written->definition, written->modifier_count, written->controls,
                          r->modifiers.count,  r->angles.count,         r->qubits.count};
    for (size_t i = 0; i < call.modifier_count; i++) {
        ud_modifier modifier = r->modifiers.items[written->modifiers + i];
        modifier.amount = bind(r, modifier.amount, outer);
        UD_QASM_PUSH(r->modifiers, modifier);
    }
    for (size_t i = 0; i < callee->parameters; i++)
        UD_QASM_PUSH(r->angles, bind(r, r->angles.items[written->angles + i], outer));
    if (r->calculator.trouble)
        return ud_fail(r->calculator.trouble, "in a parameter of gate '%s', %s",
                       ud_token_label(&callee->name).text, undula_last_error());
    size_t own = outer->qubits + outer->controls;
    for (size_t i = 0; i < (size_t)call.controls + callee->qubits; i++)
        UD_QASM_PUSH(r->qubits, r->qubits.items[own + r->qubits.items[written->qubits + i]]);
    UD_TRY(ud_call_expand(r, &call));
    r->modifiers.count = call.modifiers;
    r->angles.count = call.angles;
    r->qubits.count = call.qubits;
    return UNDULA_OK;
}

static undula_status expand_body(ud_reader *r, ud_definition *callee, const ud_call *call)
{
    undula_circuit *circuit = r->circuit;
    if (callee->stored_name == UD_NONE)
        UD_TRY(ud_circuit_add_name(circuit, callee->name.text, callee->name.length,
                                   &callee->stored_name));
    const ud_operation marker = {
        .kind = UD_OPERATION_CALL, .qubit_count = callee->qubits, .call.name = callee->stored_name};
    size_t first = circuit->operations.count;
    r->work += callee->qubits / 16;
    UD_TRY(ud_circuit_add(circuit, marker, qubits_from(r, call->qubits + call->controls)));
    for (size_t i = 0; i < callee->call_count; i++)
        UD_TRY(expand_inner(r, &r->calls.items[callee->first_call + i], call));
    circuit->operations.items[first].call.length =
        (uint32_t)(circuit->operations.count - first - 1);
    return UNDULA_OK;
}

static undula_status add_controls(ud_reader *r, const ud_call *call, size_t first)
{
    uint8_t *values = ud_alloc(call->controls, 1);
    if (!values) return UNDULA_ENOMEM;
    for (size_t i = 0, done = 0; i < call->modifier_count; i++) {
        const ud_modifier *modifier = &r->modifiers.items[call->modifiers + i];
        if (modifier->word == UD_WORD_POW) continue;
        memset(values + done, modifier->word == UD_WORD_CTRL,
               (size_t)modifier->amount.number.integer);
        done += (size_t)modifier->amount.number.integer;
    }
    undula_status status =
        ud_modify_control(r->circuit, first, qubits_from(r, call->qubits), values, call->controls);
    ud_free(values);
    return status;
}

/* Powers and controls commute, and a power is cheaper taken first. */
static undula_status modify(ud_reader *r, const ud_call *call, size_t first)
{
    for (size_t i = call->modifier_count; i--;) {
        const ud_modifier *modifier = &r->modifiers.items[call->modifiers + i];
        if (modifier->word != UD_WORD_POW) continue;
        if (!ud_datum_is_number(modifier->amount))
            return ud_fail(UNDULA_EINVAL,
                           "a 'pow' that depends on an input or a measurement is not "
                           "supported; put the factor into the gate's angle");
        const size_t before = r->circuit->entries.count;
        UD_TRY(ud_modify_power(r->circuit, first, modifier->amount.number.real));
        /* A matrix is raised to a fraction by diagonalising it. */
        const double entries = (double)(r->circuit->entries.count - before);
        r->work += (size_t)(entries * (16 + sqrt(entries)));
    }
    r->work += r->circuit->operations.count - first;
    return call->controls ? add_controls(r, call, first) : UNDULA_OK;
}

undula_status ud_call_expand(ud_reader *r, const ud_call *call)
{
    ud_definition *callee = &r->definitions.items[call->definition];
    size_t first = r->circuit->operations.count;
    UD_TRY(ud_qasm_tick(r));
    if (callee->is_reset)
        return ud_circuit_add(r->circuit, (ud_operation){UD_OPERATION_RESET, .qubit_count = 1},
                              qubits_from(r, call->qubits));
    UD_TRY(callee->gate ? add_gate(r, callee->gate, call) : expand_body(r, callee, call));
    return call->modifier_count ? modify(r, call, first) : UNDULA_OK;
}
