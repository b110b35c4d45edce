#include "circuit/wiring.h"

#include "base/memory.h"

/* Marks a wire that needs a position, until it has one. */
#define USED (-2)

static bool is_renaming(const ud_gate *gate)
{
    return gate->action == UD_ACTION_SWAP && !gate->controls;
}

static void swap_entries(int *list, const uint32_t *pair)
{
    int first = list[pair[0]];
    list[pair[0]] = list[pair[1]];
    list[pair[1]] = first;
}

static int *list_of_nowhere(size_t count)
{
    int *list = ud_alloc(count + 1, sizeof *list);
    for (size_t i = 0; list && i < count; i++) list[i] = UD_NOWHERE;
    return list;
}

/* A wire is named after the qubit that it starts on. Returns the wire that ends on each qubit,
 * marks the used ones in `position`, and notes in `source` the wire that each bit reads. */
static int *trace_wires(const undula_circuit *circuit, ud_wiring *wiring)
{
    wiring->position = list_of_nowhere(circuit->qubits);
    wiring->source = list_of_nowhere(UD_MAX(circuit->clbits, circuit->qubits));
    int *wire = wiring->position && wiring->source ? ud_alloc(circuit->qubits, sizeof *wire) : NULL;
    if (!wire) return NULL;
    for (uint32_t qubit = 0; qubit < circuit->qubits; qubit++) wire[qubit] = (int)qubit;

    wiring->measures_all = true;
    for (size_t i = 0; i < circuit->operation_count; i++) {
        const ud_operation *operation = &circuit->operations[i];
        const uint32_t *operands = circuit->operands + operation->operands;
        const ud_gate *gate = &ud_gates[operation->gate];
        if (operation->kind == UD_OPERATION_MEASURE) {
            wiring->source[operands[1]] = wire[operands[0]];
            wiring->measures_all = false;
        } else if (is_renaming(gate)) {
            swap_entries(wire, operands);
        } else if (gate->action != UD_ACTION_IDENTITY) {
            for (int k = 0; k < gate->controls + gate->targets; k++)
                wiring->position[wire[operands[k]]] = USED;
        }
    }
    return wire;
}

undula_status ud_wiring_for_amplitudes(const undula_circuit *circuit, ud_wiring *wiring)
{
    *wiring = (ud_wiring){.qubits = (int)circuit->qubits};
    int *wire = trace_wires(circuit, wiring);
    if (!wire) return UNDULA_ENOMEM;
    for (int qubit = 0; qubit < wiring->qubits; qubit++) wiring->position[wire[qubit]] = qubit;
    ud_free(wire);
    return UNDULA_OK;
}

static void place_used_wires(ud_wiring *wiring, uint32_t wires)
{
    int *position = wiring->position, *source = wiring->source;
    for (uint32_t wire = 0; wire < wires; wire++) wiring->qubits += position[wire] == USED;
    wiring->hidden = wiring->qubits;
    for (uint32_t bit = wiring->clbits; bit-- > 0;)
        if (source[bit] != UD_NOWHERE && position[source[bit]] == USED)
            position[source[bit]] = --wiring->hidden;

    int next = 0;
    for (uint32_t wire = 0; wire < wires; wire++)
        if (position[wire] == USED) position[wire] = next++;
    for (uint32_t bit = 0; bit < wiring->clbits; bit++) {
        int at = source[bit] == UD_NOWHERE ? UD_NOWHERE : position[source[bit]];
        source[bit] = at == UD_NOWHERE ? UD_NOWHERE : at - wiring->hidden;
    }
}

undula_status ud_wiring_for_outcomes(const undula_circuit *circuit, ud_wiring *wiring)
{
    *wiring = (ud_wiring){.clbits = circuit->clbits,
                          .register_sizes = circuit->register_sizes,
                          .register_count = circuit->register_count};
    int *wire = trace_wires(circuit, wiring);
    if (!wire) return UNDULA_ENOMEM;
    if (wiring->measures_all) {
        wiring->clbits = circuit->qubits;
        wiring->register_sizes = &circuit->qubits;
        wiring->register_count = 1;
        for (uint32_t qubit = 0; qubit < circuit->qubits; qubit++)
            wiring->source[qubit] = wire[qubit];
    }
    ud_free(wire);
    place_used_wires(wiring, circuit->qubits);
    return UNDULA_OK;
}

void ud_wiring_free(ud_wiring *wiring)
{
    ud_free(wiring->position);
    ud_free(wiring->source);
    *wiring = (ud_wiring){0};
}

undula_status ud_wiring_translate(ud_wiring *wiring, const undula_circuit *circuit, size_t begin,
                                  size_t end, ud_operator_list *gates)
{
    gates->count = 0;
    for (size_t i = begin; i < end; i++) {
        const ud_operation *operation = &circuit->operations[i];
        const uint32_t *operands = circuit->operands + operation->operands;
        const ud_gate *gate = &ud_gates[operation->gate];
        if (operation->kind != UD_OPERATION_GATE) continue;
        if (is_renaming(gate)) {
            swap_entries(wiring->position, operands);
            continue;
        }
        int qubits[UD_GATE_MAX_QUBITS];
        for (int k = 0; k < gate->controls + gate->targets; k++)
            qubits[k] = wiring->position[operands[k]];
        UD_TRY(ud_grow(&gates->items, &gates->capacity, gates->count + UD_GATE_MAX_PARTS,
                       sizeof *gates->items));
        gates->count += (size_t)ud_gate_operators(gate, circuit->parameters + operation->parameters,
                                                  qubits, gates->items + gates->count);
    }
    return UNDULA_OK;
}

size_t ud_wiring_key_bytes(const ud_wiring *wiring)
{
    size_t bytes = 0;
    for (size_t i = 0; i < wiring->register_count; i++)
        if (wiring->register_sizes[i]) bytes += wiring->register_sizes[i] + 1;
    return bytes;
}

void ud_wiring_write_key(const ud_wiring *wiring, uint64_t outcome, char *key)
{
    uint32_t bit = wiring->clbits;
    for (size_t i = wiring->register_count; i-- > 0;) {
        if (!wiring->register_sizes[i]) continue;
        for (uint32_t left = wiring->register_sizes[i]; left > 0; left--) {
            int source = wiring->source[--bit];
            *key++ = (char)('0' + (source == UD_NOWHERE ? 0 : outcome >> source & 1));
        }
        *key++ = bit ? ' ' : '\0';
    }
}
