#include "circuit/soundness.h"

#include <math.h>

#include "base/memory.h"
#include "base/norm.h"
#include "circuit/bits.h"

/* Far wider than a circuit is allowed when it is made, so that none of those is refused here. */
#define SLACK 1e-3

typedef struct inspection {
    const undula_circuit *circuit;
    size_t *last_user; /* of each qubit: one more than the place of an operation */
    /* For each entry: the qubits of the sound diagonal and matrix that start there, or 0. Powers
     * and loops repeat an operation without its entries. */
    uint8_t (*passed)[2];
} inspection;

static bool is_probability(double value)
{
    return value >= 0 && value <= 1 + SLACK;
}

static bool is_about_one(double value, double slack)
{
    return fabs(value - 1) <= SLACK + 3 * slack;
}

/* The share of its squared norm that one lopsided vector keeps, summed over some matrices. It takes
 * one reading of them, where a product would take one for each row. */
static double kept_norm(const ud_complex *matrices, size_t count, uint32_t qubits)
{
    const size_t columns = (size_t)1 << qubits;
    double before = 0, after = 0;
    for (size_t column = 0; column < columns; column++) before += ud_norm(CMPLX(column + 1, 1));
    for (size_t row = 0; row < count * columns; row++) {
        ud_complex sum = 0;
        for (size_t column = 0; column < columns; column++)
            sum += matrices[row * columns + column] * CMPLX(column + 1, 1);
        after += ud_norm(sum);
    }
    return after / before;
}

static bool channel_is_sound(const undula_circuit *circuit, const ud_channel *channel)
{
    if (!channel->qubits || !channel->count) return false;
    if (!channel->is_pauli)
        return is_about_one(
            kept_norm(circuit->entries.items + channel->first, channel->count, channel->qubits), 0);
    const ud_pauli_error *errors = circuit->pauli_errors.items + channel->first;
    double sum = 0;
    for (size_t i = 0; i < channel->count; i++) {
        if ((uint64_t)(errors[i].x | errors[i].z) >> channel->qubits) return false;
        if (!is_probability(errors[i].probability)) return false;
        sum += errors[i].probability;
    }
    return is_about_one(sum, 0);
}

static bool tables_are_sound(const undula_circuit *circuit)
{
    bool is_sound = true;
    for (size_t i = 0; i < circuit->channels.count; i++)
        is_sound &= channel_is_sound(circuit, &circuit->channels.items[i]);
    for (size_t i = 0; i < 2 * circuit->misreadings.count; i++)
        is_sound &= is_probability(circuit->misreadings.items[i / 2].of[i % 2]);
    if (!circuit->initial) return is_sound;
    double norm = 0;
    for (size_t i = 0; i < (size_t)1 << circuit->initial_qubits; i++)
        norm += ud_norm(circuit->initial[i]);
    return is_sound && is_about_one(norm, 0);
}

static bool entries_are_sound(inspection *own, const ud_operation *operation, uint32_t qubits)
{
    const ud_complex *entries = own->circuit->entries.items + operation->entries;
    const bool is_matrix = operation->kind == UD_OPERATION_MATRIX;
    uint8_t *passed = &own->passed[operation->entries][is_matrix];
    if (!qubits || !(operation->slack >= 0) || isinf(operation->slack)) return false;
    if (*passed == qubits) return true;
    *passed = (uint8_t)qubits;
    if (is_matrix) return is_about_one(kept_norm(entries, 1, qubits), operation->slack);
    for (size_t i = 0; i < (size_t)1 << qubits; i++)
        if (!is_about_one(ud_norm(entries[i]), operation->slack)) return false;
    return true;
}

static bool marks_are_sound(const undula_circuit *circuit, const ud_operation *oracle,
                            uint32_t qubits)
{
    if (!qubits || qubits > UD_MASK_BITS || !oracle->oracle.count) return false;
    const uint64_t *marks = circuit->marks.items + oracle->oracle.first;
    for (size_t i = 1; i < oracle->oracle.count; i++)
        if (marks[i] <= marks[i - 1]) return false;
    return qubits == UD_MASK_BITS || !(marks[oracle->oracle.count - 1] >> qubits);
}

static bool angles_are_sound(const undula_circuit *circuit, const ud_operation *gate)
{
    for (size_t i = 0; !gate->has_formulas && i < (size_t)ud_gates[gate->gate.index].parameters;
         i++)
        if (!isfinite(circuit->angles.items[gate->gate.angles + i].value)) return false;
    return true;
}

static bool is_integer(const undula_circuit *circuit, ud_formula formula)
{
    return formula == UD_NO_FORMULA || !circuit->formulas.nodes[formula].is_real;
}

static bool particulars_are_sound(inspection *own, const ud_operation *operation)
{
    const undula_circuit *circuit = own->circuit;
    const uint32_t qubits = operation->qubit_count - operation->controls;
    if (operation->kind == UD_OPERATION_GATE) return angles_are_sound(circuit, operation);
    if (operation->has_formulas) return false;
    if (operation->kind == UD_OPERATION_CALL) return true;
    if (operation->controls && !ud_operation_is_unitary(operation)) return false;
    switch (operation->kind) {
    case UD_OPERATION_MATRIX:
    case UD_OPERATION_DIAGONAL: return entries_are_sound(own, operation, qubits);
    case UD_OPERATION_ORACLE: return marks_are_sound(circuit, operation, qubits);
    case UD_OPERATION_DIFFUSION: return qubits;
    case UD_OPERATION_CHANNEL: return qubits == circuit->channels.items[operation->channel].qubits;
    case UD_OPERATION_ASSIGN:
        return !qubits && operation->assign.count && is_integer(circuit, operation->assign.value);
    case UD_OPERATION_JUMP: return !qubits && is_integer(circuit, operation->jump.unless);
    default: return qubits == 1;
    }
}

static bool operations_are_sound(inspection *own)
{
    for (size_t place = 0; place < own->circuit->operations.count; place++) {
        const ud_operation *operation = &own->circuit->operations.items[place];
        for (uint32_t k = 0; k < operation->qubit_count; k++) {
            size_t *user = &own->last_user[ud_operation_qubits(own->circuit, operation)[k]];
            if (*user == place + 1) return false;
            *user = place + 1;
        }
        if (!particulars_are_sound(own, operation)) return false;
    }
    return true;
}

undula_status ud_circuit_is_sound(const undula_circuit *circuit, bool *is_sound)
{
    inspection own = {circuit, ud_alloc_zeroed(circuit->qubits, sizeof *own.last_user),
                      ud_alloc_zeroed(circuit->entries.count, sizeof *own.passed)};
    const bool has_room = own.last_user && own.passed;
    *is_sound = has_room && tables_are_sound(circuit) && operations_are_sound(&own);
    ud_free(own.last_user);
    ud_free(own.passed);
    return has_room ? UNDULA_OK : UNDULA_ENOMEM;
}
