#include "circuit/hoisting.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/roles.h"

/* With more, or with one that no later gate needs, a branch's state may shrink, and then its gates
 * can cost less where they are. */
#define MOST_OBSERVED 2

typedef struct qubit_use {
    size_t needed_until;
    bool is_held; /* by an operation that stays where it is */
    bool is_observed;
} qubit_use;

static void find_needed(const undula_circuit *circuit, qubit_use *uses)
{
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        for (uint32_t k = 0; ud_operation_is_unitary(operation) && k < operation->qubit_count; k++)
            uses[ud_operation_qubits(circuit, operation)[k]].needed_until = i + 1;
    }
}

/* Returns how many it has given that role. */
static size_t mark_hoisted(const undula_circuit *circuit, qubit_use *uses, uint8_t *roles)
{
    size_t hoisted = 0, observed = 0;
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        const uint32_t *qubits = ud_operation_qubits(circuit, operation);
        if (operation->kind == UD_OPERATION_MEASURE || operation->kind == UD_OPERATION_RESET) {
            qubit_use *use = &uses[qubits[0]];
            observed += !use->is_observed;
            use->is_observed = true;
            if (observed > MOST_OBSERVED || use->needed_until <= i) break;
        }
        bool stays = roles[i] == UD_ROLE_GUARDED || !ud_operation_is_unitary(operation) ||
                     ud_angles_read_bits(circuit, operation);
        for (uint32_t k = 0; k < operation->qubit_count; k++) stays |= uses[qubits[k]].is_held;
        for (uint32_t k = 0; k < operation->qubit_count; k++) uses[qubits[k]].is_held = stays;
        if (!stays) roles[i] = UD_ROLE_HOISTED;
        hoisted += !stays;
    }
    return hoisted;
}

static undula_status reorder(undula_circuit *circuit, const uint8_t *roles, size_t hoisted)
{
    size_t count = circuit->operations.count, early = 0, late = 0;
    ud_operation *operations = circuit->operations.items;
    ud_operation *staying = ud_alloc(count - hoisted, sizeof *staying);
    uint32_t *moved = staying ? ud_alloc(count + 1, sizeof *moved) : NULL;
    undula_status status = moved ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) {
        for (size_t i = 0; i < count; i++) {
            moved[i] = (uint32_t)(hoisted + late);
            *(roles[i] == UD_ROLE_HOISTED ? &operations[early++] : &staying[late++]) =
                operations[i];
        }
        moved[count] = (uint32_t)count;
        memcpy(operations + hoisted, staying, late * sizeof *staying);
        ud_circuit_move_jumps(circuit, moved);
    }
    ud_free(staying);
    ud_free(moved);
    return status;
}

undula_status ud_hoist_gates(undula_circuit *circuit)
{
    qubit_use *uses = ud_alloc_zeroed(circuit->qubits, sizeof *uses);
    uint8_t *roles = uses ? ud_alloc(circuit->operations.count, sizeof *roles) : NULL;
    undula_status status = UNDULA_ENOMEM;
    if (roles) {
        find_needed(circuit, uses);
        ud_roles_mark_guarded(circuit, roles);
        status = reorder(circuit, roles, mark_hoisted(circuit, uses, roles));
    }
    ud_free(uses);
    ud_free(roles);
    return status;
}
