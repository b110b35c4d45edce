#include "circuit/walk/moves.h"

static undula_status apply_pauli(ud_carrier *carrier, uint32_t qubit, bool x, bool z)
{
    ud_operator gate = {.target_count = 1, .targets = {(int)qubit}};
    gate.matrix[x ? 1 : 0] = x && z ? -I : 1;
    gate.matrix[x ? 2 : 3] = !z ? 1 : x ? I : -1;
    return carrier->kind->act(carrier, &gate);
}

static undula_status apply_error(const ud_course *course, const ud_move *move, ud_carrier *carrier)
{
    const undula_circuit *circuit = course->circuit;
    const ud_operation *operation = &circuit->operations.items[move->subject];
    const ud_channel *channel = &circuit->channels.items[operation->channel];
    const uint32_t *qubits = ud_operation_qubits(circuit, operation);
    if (channel->is_pauli) {
        const ud_pauli_error *error = &circuit->pauli_errors.items[channel->first + move->choice];
        for (uint64_t left = error->x | error->z; left;) {
            int k = ud_pop_bit(&left);
            UD_TRY(apply_pauli(carrier, qubits[k], error->x >> k & 1, error->z >> k & 1));
        }
        return UNDULA_OK;
    }

    ud_complex wide[1 << 2 * UD_OPERATOR_MAX_TARGETS];
    ud_operator gate = {.target_count = (int)channel->qubits,
                        .is_general = !course->odds[operation->channel].of[move->choice].is_unitary,
                        .wide = channel->qubits > 2 ? wide : NULL};
    for (int k = 0; k < gate.target_count; k++) gate.targets[k] = (int)qubits[k];
    size_t entries = ud_bit(2 * gate.target_count);
    const ud_complex *from = circuit->entries.items + channel->first + move->choice * entries;
    ud_complex *to = gate.wide ? wide : gate.matrix;
    for (size_t i = 0; i < entries; i++) to[i] = move->scale * from[i];
    return carrier->kind->act(carrier, &gate);
}

undula_status ud_move_collapse(const ud_move *move, ud_carrier *to, ud_carrier *from)
{
    ud_collapse found = {(int)move->subject, .values = move->choice, .scale = move->scale};
    for (int k = 0; k < found.count; k++) {
        found.qubits[k] = (int)move[1 + k].subject;
        found.finished |= move[1 + k].choice << k;
    }
    if (to->kind->collapse) return to->kind->collapse(to, from, &found);
    if (to != from) UD_TRY(to->kind->copy(to, from));
    for (int k = 0; k < found.count; k++) {
        ud_operator gate = {.target_count = 1, .targets = {found.qubits[k]}, .is_general = true};
        gate.matrix[3 * (found.values >> k & 1)] = k ? 1 : found.scale;
        UD_TRY(to->kind->act(to, &gate));
    }
    return UNDULA_OK;
}

undula_status ud_move_make(const ud_course *course, const ud_move *move, uint64_t *bits,
                           ud_carrier *carrier)
{
    switch (move->kind) {
    case UD_MOVE_EVOLVE:
        return carrier->kind->evolve(carrier, move->subject, move->choice,
                                     &(ud_values){course->inputs, bits});
    case UD_MOVE_WORD: bits[move->subject] = move->choice; return UNDULA_OK;
    case UD_MOVE_COLLAPSE: return ud_move_collapse(move, carrier, carrier);
    case UD_MOVE_QUBIT: return UNDULA_OK;
    case UD_MOVE_FLIP: return apply_pauli(carrier, move->subject, true, false);
    case UD_MOVE_ERROR: return apply_error(course, move, carrier);
    case UD_MOVE_GAP: break;
    }
    return ud_fail(UNDULA_EFAILED, "the state of a branch was lost");
}
