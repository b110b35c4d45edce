/* Putting operations under controls. */
#include <string.h>

#include "circuit/build/modify.h"
#include "circuit/build/rewrite.h"

/* Takes the library's name for a controlled gate, where there is one. */
static void rename_gate(ud_operation *operation)
{
    const ud_gate *gate = &ud_gates[operation->gate.index];
    if (gate->action == UD_ACTION_GLOBAL_PHASE) {
        gate = ud_gate_of(UD_ACTION_PHASE, 0);
        operation->controls--;
    }
    const ud_gate *named = ud_gate_of(gate->action, operation->controls + (size_t)gate->controls);
    if (named && gate->action != UD_ACTION_RELATIVE_X) {
        gate = named;
        operation->controls = 0;
    }
    operation->gate.index = (uint32_t)(gate - ud_gates);
}

static undula_status add_controlled(undula_circuit *circuit, ud_operation operation,
                                    const uint32_t *controls, size_t count)
{
    const size_t at = circuit->operands.count;
    UD_TRY(UD_LIST_ADD(circuit->operands, NULL, count + operation.qubit_count));
    uint32_t *qubits = circuit->operands.items + at;
    memcpy(qubits, controls, count * sizeof *qubits);
    memcpy(qubits + count, ud_operation_qubits(circuit, &operation),
           operation.qubit_count * sizeof *qubits);
    UD_TRY(ud_qubits_check_distinct(qubits, count + operation.qubit_count));

    const bool is_gate = operation.kind == UD_OPERATION_GATE;
    if (is_gate && ud_gates[operation.gate.index].action == UD_ACTION_IDENTITY)
        return ud_rewrite_add(circuit, operation);
    operation.operands = at;
    operation.qubit_count += (uint32_t)count;
    operation.controls += (uint32_t)count;
    if (is_gate) rename_gate(&operation);
    return ud_rewrite_add(circuit, operation);
}

static undula_status flip_open_controls(undula_circuit *circuit, const uint32_t *controls,
                                        const uint8_t *values, size_t count)
{
    const ud_operation flip = {.kind = UD_OPERATION_GATE,
                               .is_noiseless = true,
                               .qubit_count = 1,
                               .gate.index = (uint32_t)(ud_gate_of(UD_ACTION_X, 0) - ud_gates)};
    for (size_t i = 0; values && i < count; i++)
        if (!values[i]) UD_TRY(ud_circuit_add(circuit, flip, &controls[i]));
    return UNDULA_OK;
}

static undula_status write_controlled(undula_circuit *circuit, ud_stretch old,
                                      const uint32_t *controls, const uint8_t *values, size_t count)
{
    UD_TRY(flip_open_controls(circuit, controls, values, count));
    const ud_stretch flips = {old.end, circuit->operations.count};
    for (size_t i = old.first; i < old.end; i++)
        UD_TRY(add_controlled(circuit, circuit->operations.items[i], controls, count));
    /* In the opposite order, so that a power sees them wrap what is between. */
    for (size_t i = flips.end; i-- > flips.first;)
        UD_TRY(ud_rewrite_add(circuit, circuit->operations.items[i]));
    return UNDULA_OK;
}

undula_status ud_modify_control(undula_circuit *circuit, size_t first, const uint32_t *controls,
                                const uint8_t *values, size_t count)
{
    const ud_stretch old = {first, circuit->operations.count};
    UD_TRY(ud_rewrite_check(circuit, old, "be controlled"));
    if (!count || first == old.end) return UNDULA_OK;
    const double length = (double)(old.end - first);
    UD_TRY(ud_rewrite_allow(circuit, length, length * ((double)count + 2)));
    return ud_rewrite_end(circuit, old, write_controlled(circuit, old, controls, values, count));
}
