#include "circuit/model.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/build/builder.h"
#include "circuit/wiring.h"

undula_status ud_list_add(void *items, size_t *count, size_t *capacity, const void *from,
                          size_t more, size_t size)
{
    /* Never empty, so that what has no items still has somewhere to point. */
    UD_TRY(ud_grow(items, capacity, UD_MAX(*count + more, 1), size));
    char *start;
    memcpy(&start, items, sizeof start);
    if (from && more) memcpy(start + *count * size, from, more * size);
    *count += more;
    return UNDULA_OK;
}

undula_status ud_parities_add(ud_parities *list, const uint32_t *bits, size_t count,
                              bool is_inverted)
{
    const ud_bit_sum sum = {list->bits.count, (uint32_t)count, is_inverted};
    UD_TRY(UD_LIST_ADD(list->bits, bits, count));
    return UD_LIST_ADD(list->sums, &sum, 1);
}

void ud_parities_free(ud_parities *list)
{
    ud_free(list->sums.items);
    ud_free(list->bits.items);
    *list = (ud_parities){0};
}

undula_status ud_circuit_create(undula_circuit **out)
{
    undula_circuit *circuit = ud_alloc_zeroed(1, sizeof *circuit);
    *out = circuit;
    if (!circuit) return UNDULA_ENOMEM;
    UD_TRY(UD_LIST_ADD(circuit->operands, NULL, 0));
    return UD_LIST_ADD(circuit->angles, NULL, 0);
}

#define COPY_LIST(list) \
    if (from->list.count) UD_TRY(UD_LIST_ADD(circuit->list, from->list.items, from->list.count))

undula_status ud_circuit_derive(const undula_circuit *from, undula_circuit **out)
{
    UD_TRY(ud_circuit_create(out));
    undula_circuit *circuit = *out;
    circuit->origin = from;
    circuit->qubits = from->qubits;
    circuit->clbits = from->clbits;
    circuit->initial = from->initial;
    circuit->initial_qubits = from->initial_qubits;
    COPY_LIST(registers);
    COPY_LIST(inputs);
    COPY_LIST(names);
    COPY_LIST(angles);
    COPY_LIST(entries);
    COPY_LIST(marks);
    COPY_LIST(channels);
    COPY_LIST(pauli_errors);
    COPY_LIST(misreadings);
    return ud_formulas_copy(&circuit->formulas, &from->formulas);
}

void ud_circuit_forget(undula_circuit *circuit)
{
    if (circuit->kept) ud_wiring_destroy(atomic_exchange(&circuit->kept, NULL));
}

static void free_own_parts(undula_circuit *circuit)
{
    for (size_t i = 0; i < circuit->registers.count; i++)
        ud_free(circuit->registers.items[i].info.name);
    for (size_t i = 0; i < circuit->inputs.count; i++) ud_free(circuit->inputs.items[i]);
    for (size_t i = 0; i < circuit->names.count; i++) ud_free(circuit->names.items[i]);
    ud_free(circuit->initial);
}

void undula_circuit_destroy(undula_circuit *circuit)
{
    if (!circuit) return;
    ud_circuit_forget(circuit);
    if (!circuit->origin) free_own_parts(circuit);
    ud_free(circuit->registers.items);
    ud_free(circuit->inputs.items);
    ud_free(circuit->names.items);
    ud_free(circuit->operations.items);
    ud_free(circuit->operands.items);
    ud_free(circuit->angles.items);
    ud_free(circuit->entries.items);
    ud_free(circuit->marks.items);
    ud_free(circuit->channels.items);
    ud_free(circuit->pauli_errors.items);
    ud_free(circuit->misreadings.items);
    ud_formulas_free(&circuit->formulas);
    ud_parities_free(&circuit->detectors);
    ud_parities_free(&circuit->logicals);
    ud_builder_destroy(circuit->builder);
    ud_free(circuit);
}

undula_status ud_circuit_add_register(undula_circuit *circuit, const char *name, size_t length,
                                      uint32_t bits, bool is_hidden)
{
    const ud_register added = {{ud_copy_string(name, length), bits}, circuit->clbits, is_hidden};
    undula_status status =
        added.info.name ? UD_LIST_ADD(circuit->registers, &added, 1) : UNDULA_ENOMEM;
    if (status)
        ud_free(added.info.name);
    else
        circuit->clbits += bits;
    return status;
}

undula_status ud_circuit_add_input(undula_circuit *circuit, const char *name, size_t length)
{
    char *copy = ud_copy_string(name, length);
    undula_status status = copy ? UD_LIST_ADD(circuit->inputs, &copy, 1) : UNDULA_ENOMEM;
    if (status) ud_free(copy);
    return status;
}

undula_status ud_circuit_add_name(undula_circuit *circuit, const char *name, size_t length,
                                  uint32_t *index)
{
    *index = (uint32_t)circuit->names.count;
    char *copy = ud_copy_string(name, length);
    undula_status status = copy ? UD_LIST_ADD(circuit->names, &copy, 1) : UNDULA_ENOMEM;
    if (status) ud_free(copy);
    return status;
}

undula_status ud_circuit_add(undula_circuit *circuit, ud_operation operation,
                             const uint32_t *qubits)
{
    operation.operands = circuit->operands.count;
    UD_TRY(UD_LIST_ADD(circuit->operands, qubits, operation.qubit_count));
    return UD_LIST_ADD(circuit->operations, &operation, 1);
}

undula_status ud_circuit_add_gate(undula_circuit *circuit, const ud_gate *gate,
                                  const uint32_t *qubits, const double *angles)
{
    const size_t first_angle = circuit->angles.count, first_operand = circuit->operands.count;
    const uint32_t count = (uint32_t)(gate->controls + gate->targets);
    if (gate->parameters || !circuit->angles.items)
        UD_TRY(UD_LIST_ADD(circuit->angles, angles, (size_t)gate->parameters));
    /* Calls would take longer than all the rest, so they are made only where there is no room. */
    if (first_operand + count < circuit->operands.capacity)
        for (uint32_t k = 0; k < count; k++)
            circuit->operands.items[circuit->operands.count++] = qubits[k];
    else
        UD_TRY(UD_LIST_ADD(circuit->operands, qubits, count));
    if (circuit->operations.count < circuit->operations.capacity)
        circuit->operations.count++;
    else
        UD_TRY(UD_LIST_ADD(circuit->operations, NULL, 1));
    /* Written in place: a copy of what was just put together would stall the processor. */
    circuit->operations.items[circuit->operations.count - 1] =
        (ud_operation){.kind = UD_OPERATION_GATE,
                       .qubit_count = count,
                       .operands = first_operand,
                       .gate = {(uint32_t)(gate - ud_gates), first_angle}};
    return UNDULA_OK;
}

undula_status ud_circuit_add_measurement(undula_circuit *circuit, uint32_t qubit, uint32_t clbit)
{
    const ud_operation operation = {
        .kind = UD_OPERATION_MEASURE, .qubit_count = 1, .measure.bit = clbit};
    return ud_circuit_add(circuit, operation, &qubit);
}

void ud_circuit_move_jumps(undula_circuit *circuit, const uint32_t *moved)
{
    for (size_t i = 0; i < circuit->operations.count; i++) {
        ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind == UD_OPERATION_JUMP) operation->jump.to = moved[operation->jump.to];
    }
}

static size_t formula_count(const ud_operation *operation)
{
    bool has_some = operation->kind == UD_OPERATION_GATE && operation->has_formulas;
    return has_some ? (size_t)ud_gates[operation->gate.index].parameters : 0;
}

bool ud_angles_read_bits(const undula_circuit *circuit, const ud_operation *operation)
{
    for (size_t i = 0; i < formula_count(operation); i++) {
        ud_formula angle = circuit->angles.items[operation->gate.angles + i].formula;
        if (circuit->formulas.nodes[angle].reads_bits) return true;
    }
    return false;
}

void ud_operation_mark_reads(const undula_circuit *circuit, const ud_operation *operation,
                             uint64_t *read)
{
    const ud_formulas *formulas = &circuit->formulas;
    if (operation->kind == UD_OPERATION_ASSIGN)
        ud_formula_mark_bits(formulas, operation->assign.value, read);
    if (operation->kind == UD_OPERATION_JUMP && operation->jump.unless != UD_NO_FORMULA)
        ud_formula_mark_bits(formulas, operation->jump.unless, read);
    for (size_t i = 0; i < formula_count(operation); i++)
        ud_formula_mark_bits(formulas, circuit->angles.items[operation->gate.angles + i].formula,
                             read);
}

undula_status ud_operation_angles(const undula_circuit *circuit, const ud_operation *operation,
                                  const ud_values *values, double angles[UD_GATE_MAX_ANGLES])
{
    const ud_angle *written = circuit->angles.items + operation->gate.angles;
    for (int i = 0; i < ud_gates[operation->gate.index].parameters; i++) {
        if (operation->has_formulas)
            UD_TRY(ud_formula_angle(&circuit->formulas, written[i].formula, values, &angles[i]));
        else
            angles[i] = written[i].value;
    }
    return UNDULA_OK;
}

int64_t undula_circuit_qubits(const undula_circuit *circuit)
{
    return circuit ? circuit->qubits : 0;
}

const undula_circuit_register_info *undula_circuit_register(const undula_circuit *circuit,
                                                            size_t index)
{
    for (size_t i = 0; circuit && i < circuit->registers.count; i++)
        if (!circuit->registers.items[i].is_hidden && !index--)
            return &circuit->registers.items[i].info;
    return NULL;
}

const char *undula_circuit_input(const undula_circuit *circuit, size_t index)
{
    return circuit && index < circuit->inputs.count ? circuit->inputs.items[index] : NULL;
}
