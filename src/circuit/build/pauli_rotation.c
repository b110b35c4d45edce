/* A rotation about a Pauli string, as one library rotation between Clifford gates. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "circuit/build/builder.h"
#include "circuit/build/rewrite.h"
#include "circuit/qasm/formula_text.h"

/* The qubits that the string acts on, and its letters there. */
typedef struct support {
    uint32_t *qubits;
    char *letters;
    size_t count;
} support;

static undula_status add_phase(undula_circuit *circuit, ud_formula angle)
{
    ud_formula factor;
    UD_TRY(ud_formula_real(&circuit->formulas, -0.5, &factor));
    UD_TRY(ud_formula_combine(&circuit->formulas, UD_NODE_MULTIPLY, factor, angle, &angle));
    return ud_circuit_add_formula_gate(circuit, ud_gate_of(UD_ACTION_GLOBAL_PHASE, 0), NULL,
                                       &angle);
}

/* Turns every letter into Z, and gathers the parity of all but the last qubit in the one before. */
static undula_status add_way_in(undula_circuit *circuit, const support *on)
{
    for (size_t i = 0; i < on->count; i++) {
        const ud_gate *turn = ud_gate_of(on->letters[i] == 'X' ? UD_ACTION_H : UD_ACTION_SX, 0);
        if (on->letters[i] != 'Z') UD_TRY(ud_circuit_add_gate(circuit, turn, &on->qubits[i], NULL));
    }
    for (size_t i = 0; i + 2 < on->count; i++)
        UD_TRY(ud_circuit_add_gate(circuit, ud_gate_of(UD_ACTION_X, 1), &on->qubits[i], NULL));
    return UNDULA_OK;
}

static undula_status write_rotation(undula_circuit *circuit, const support *on, ud_formula angle)
{
    static const ud_action direct[2][3] = {{UD_ACTION_RX, UD_ACTION_RY, UD_ACTION_RZ},
                                           {UD_ACTION_RXX, UD_ACTION_RYY, UD_ACTION_RZZ}};
    if (!on->count) return add_phase(circuit, angle);
    if (on->count <= 2 && on->letters[0] == on->letters[on->count - 1]) {
        const ud_gate *gate = ud_gate_of(direct[on->count - 1][on->letters[0] - 'X'], 0);
        return ud_circuit_add_formula_gate(circuit, gate, on->qubits, &angle);
    }
    const size_t first = circuit->operations.count;
    UD_TRY(add_way_in(circuit, on));
    const size_t middle = circuit->operations.count;
    UD_TRY(ud_circuit_add_formula_gate(circuit, ud_gate_of(UD_ACTION_RZZ, 0),
                                       on->qubits + on->count - 2, &angle));
    for (size_t i = middle; i-- > first;) {
        ud_operation back = circuit->operations.items[i];
        const ud_gate *gate = &ud_gates[back.gate.index];
        back.gate.index =
            (uint32_t)(ud_gate_of(ud_action_inverse(gate->action), (size_t)gate->controls) -
                       ud_gates);
        UD_TRY(ud_rewrite_add(circuit, back));
    }
    return UNDULA_OK;
}

undula_status undula_circuit_add_pauli_rotation(undula_circuit *circuit, const char *paulis,
                                                const char *angle, const uint32_t *qubits,
                                                size_t count)
{
    if (!paulis || !angle) return ud_fail(UNDULA_EINVAL, "paulis and angle must not be NULL");
    if (strlen(paulis) != count || strspn(paulis, "IXYZ") != count)
        return ud_fail(UNDULA_EINVAL, "'%s' must have one of I, X, Y and Z for each of %zu qubits",
                       ud_quoted(paulis).text, count);
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    support on = {.qubits = ud_alloc(count + 1, sizeof(uint32_t) + sizeof(char))};
    if (!on.qubits) return UNDULA_ENOMEM;
    on.letters = (char *)(on.qubits + count);
    for (size_t i = 0; i < count; i++) {
        on.qubits[on.count] = qubits[i];
        on.letters[on.count] = paulis[count - 1 - i];
        on.count += paulis[count - 1 - i] != 'I';
    }
    ud_formula formula;
    undula_status status = ud_formula_parse(circuit, angle, true, &formula);
    if (!status) status = write_rotation(circuit, &on, formula);
    ud_free(on.qubits);
    return ud_edit_end(circuit, &edit, status);
}
