#include "circuit/build/rewrite.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define FEW_QUBITS 16
#define BYTES_NOT_WORTH_ASKING 0x1p26

undula_status ud_rewrite_check(const undula_circuit *circuit, ud_stretch old, const char *modifier)
{
    static const char *const what[] = {
        [UD_OPERATION_MEASURE] = "a measurement",    [UD_OPERATION_RESET] = "a reset",
        [UD_OPERATION_CHANNEL] = "an error",         [UD_OPERATION_ASSIGN] = "an assignment",
        [UD_OPERATION_JUMP] = "a condition or loop", [UD_OPERATION_CALL] = NULL};
    for (size_t i = old.first; i < old.end; i++) {
        const char *refused = what[circuit->operations.items[i].kind];
        if (refused)
            return ud_fail(UNDULA_EINVAL, "%s cannot %s; only gates can", refused, modifier);
    }
    return UNDULA_OK;
}

undula_status ud_rewrite_allow(const undula_circuit *circuit, double operations, double operands)
{
    const double total = (double)circuit->operations.count + operations;
    if (total > UD_CIRCUIT_MAX_OPERATIONS)
        return ud_fail(UNDULA_ELIMIT, "the circuit would have %.4g operations; the limit is %d",
                       total, UD_CIRCUIT_MAX_OPERATIONS);
    const double bytes = operations * sizeof(ud_operation) + operands * sizeof(uint32_t);
    if (bytes > BYTES_NOT_WORTH_ASKING && bytes > 0.8 * (double)ud_memory_available())
        return ud_fail(UNDULA_ELIMIT, "%.4g more operations need %s, more than is available",
                       operations, ud_bytes_label(bytes).text);
    return UNDULA_OK;
}

undula_status ud_rewrite_add(undula_circuit *circuit, ud_operation operation)
{
    return UD_LIST_ADD(circuit->operations, &operation, 1);
}

undula_status ud_rewrite_copy(undula_circuit *circuit, ud_stretch stretch)
{
    for (size_t i = stretch.first; i < stretch.end; i++)
        UD_TRY(ud_rewrite_add(circuit, circuit->operations.items[i]));
    return UNDULA_OK;
}

undula_status ud_rewrite_end(undula_circuit *circuit, ud_stretch old, undula_status status)
{
    const size_t written = circuit->operations.count - old.end;
    ud_operation *items = circuit->operations.items;
    if (!status && written) memmove(items + old.first, items + old.end, written * sizeof *items);
    circuit->operations.count = status ? old.end : old.first + written;
    return status;
}

ud_action ud_action_inverse(ud_action action)
{
    switch (action) {
    case UD_ACTION_X:
    case UD_ACTION_Y:
    case UD_ACTION_Z:
    case UD_ACTION_H:
    case UD_ACTION_SWAP:
    case UD_ACTION_ECR: return action;
    case UD_ACTION_S: return UD_ACTION_SDG;
    case UD_ACTION_SDG: return UD_ACTION_S;
    case UD_ACTION_T: return UD_ACTION_TDG;
    case UD_ACTION_TDG: return UD_ACTION_T;
    case UD_ACTION_SX: return UD_ACTION_SXDG;
    case UD_ACTION_SXDG: return UD_ACTION_SX;
    default: return UD_ACTION_COUNT;
    }
}

bool ud_stretch_is_wrapped(const undula_circuit *circuit, ud_stretch stretch)
{
    if (stretch.end - stretch.first < 3) return false;
    const ud_operation *a = &circuit->operations.items[stretch.first];
    const ud_operation *b = &circuit->operations.items[stretch.end - 1];
    if (a->kind != UD_OPERATION_GATE || b->kind != UD_OPERATION_GATE) return false;
    if (ud_action_inverse(ud_gates[a->gate.index].action) != ud_gates[b->gate.index].action)
        return false;
    if (a->is_inverse || b->is_inverse || a->qubit_count != b->qubit_count) return false;
    const size_t bytes = a->qubit_count * sizeof(uint32_t);
    return memcmp(ud_operation_qubits(circuit, a), ud_operation_qubits(circuit, b), bytes) == 0;
}

static undula_status refuse_repeat(uint32_t qubit)
{
    return ud_fail(UNDULA_EINVAL,
                   "qubit %u comes twice; an operation's qubits and controls must all differ",
                   qubit);
}

undula_status ud_qubits_check_distinct(const uint32_t *qubits, size_t count)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest = UD_MAX(highest, qubits[i]);
        for (size_t k = 0; count <= FEW_QUBITS && k < i; k++)
            if (qubits[k] == qubits[i]) return refuse_repeat(qubits[i]);
    }
    if (count <= FEW_QUBITS) return UNDULA_OK;

    uint64_t *seen = ud_alloc_zeroed(ud_bit_words((size_t)highest + 1), sizeof *seen);
    if (!seen) return UNDULA_ENOMEM;
    size_t at = 0;
    for (; at < count && !ud_get_bit(seen, qubits[at]); at++) ud_set_bit(seen, qubits[at], true);
    ud_free(seen);
    return at < count ? refuse_repeat(qubits[at]) : UNDULA_OK;
}
