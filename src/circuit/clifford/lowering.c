#include "circuit/clifford/lowering.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "circuit/clifford/lowering/lineage.h"

/* Beyond it, subtracting quarter turns would lose digits. */
#define LARGEST_ANGLE 32
#define OPERATIONS_BETWEEN_REPORTS 64

/* By action, and by whether it is inverted. */
static const ud_local locals[UD_ACTION_COUNT][2] = {
    [UD_ACTION_X] = {UD_LOCAL_X, UD_LOCAL_X},      [UD_ACTION_Y] = {UD_LOCAL_Y, UD_LOCAL_Y},
    [UD_ACTION_Z] = {UD_LOCAL_Z, UD_LOCAL_Z},      [UD_ACTION_H] = {UD_LOCAL_H, UD_LOCAL_H},
    [UD_ACTION_S] = {UD_LOCAL_S, UD_LOCAL_SDG},    [UD_ACTION_SDG] = {UD_LOCAL_SDG, UD_LOCAL_S},
    [UD_ACTION_SX] = {UD_LOCAL_SX, UD_LOCAL_SXDG}, [UD_ACTION_SXDG] = {UD_LOCAL_SXDG, UD_LOCAL_SX}};

/* By action: the primitive that it is on two qubits, or 0. */
static const uint8_t pairs[UD_ACTION_COUNT] = {[UD_ACTION_X] = UD_PRIMITIVE_CX,
                                               [UD_ACTION_Z] = UD_PRIMITIVE_CZ,
                                               [UD_ACTION_SWAP] = UD_PRIMITIVE_SWAP};

/* Copies the gates from `begin` that are primitives already, into room that is there. It gives the
 * first that is not. */
static size_t copy_plain_gates(ud_lowered *lowered, const undula_circuit *circuit, size_t begin,
                               size_t end)
{
    ud_primitive *next = lowered->primitives.items + lowered->primitives.count;
    const ud_operation *operations = circuit->operations.items;
    const uint32_t *operands = circuit->operands.items;
    size_t at = begin;
    for (; at < end && operations[at].kind == UD_OPERATION_GATE; at++) {
        const ud_operation *operation = &operations[at];
        const ud_action action = ud_gates[operation->gate.index].action;
        const uint32_t count = operation->qubit_count, is_pair = count == 2;
        const uint8_t kind = pairs[action] * is_pair;
        const ud_local local = locals[action][operation->is_inverse] * (count == 1);
        if (!(kind | local)) break;
        const uint32_t *qubits = operands + operation->operands;
        *next++ = (ud_primitive){kind, local, qubits[0], qubits[is_pair] * is_pair};
    }
    lowered->primitives.count += at - begin;
    return at;
}

/* Z or iZ under all controls but the last, and then iX under all. */
static void write_relative_x(ud_writer *w, ud_site site, const ud_gate *gate, bool is_inverse)
{
    if (site.controls >= UD_LOWERED_QUBITS) {
        ud_writer_refuse(w, "a controlled gate", site.controls + 1);
        return;
    }
    uint32_t qubits[UD_LOWERED_QUBITS];
    for (uint32_t i = 0; i < site.controls; i++) qubits[i] = site.qubits[i];
    qubits[site.controls - 1] = site.qubits[site.controls];
    const ud_site fewer = {qubits, site.controls - 1, 1};
    if (is_inverse) ud_write_gate(w, site, gate->action, NULL, true);
    ud_write_gate(w, fewer, gate->controls == 2 ? UD_ACTION_Z : UD_ACTION_RZ, &(double){-UD_PI},
                  is_inverse);
    if (!is_inverse) ud_write_gate(w, site, gate->action, NULL, false);
}

static void write_library_gate(ud_writer *w, const undula_circuit *circuit,
                               const ud_operation *operation, const ud_values *values)
{
    const ud_gate *gate = &ud_gates[operation->gate.index];
    const uint32_t targets = (uint32_t)gate->targets;
    const ud_site site = {ud_operation_qubits(circuit, operation), operation->qubit_count - targets,
                          targets};
    double angles[UD_GATE_MAX_ANGLES] = {0};
    w->status = ud_operation_angles(circuit, operation, values, angles);
    if (w->status) return;
    for (int i = 0; i < gate->parameters; i++) {
        if (fabs(angles[i]) > LARGEST_ANGLE) {
            angles[i] = 2 * atan2(sin(angles[i] / 2), cos(angles[i] / 2));
            w->out->error += 8 * DBL_EPSILON;
        }
        w->out->error += 2 * DBL_EPSILON * fabs(angles[i]);
    }
    if (gate->action == UD_ACTION_RELATIVE_X)
        write_relative_x(w, site, gate, operation->is_inverse);
    else
        ud_write_gate(w, site, gate->action, angles, operation->is_inverse);
}

static void write_operation(ud_writer *w, const undula_circuit *circuit,
                            const ud_operation *operation, const ud_values *values)
{
    const ud_site site = {ud_operation_qubits(circuit, operation), operation->controls,
                          operation->qubit_count - operation->controls};
    w->out->error += ud_operation_slack(operation);
    if (operation->kind == UD_OPERATION_GATE)
        write_library_gate(w, circuit, operation, values);
    else if (operation->kind == UD_OPERATION_MATRIX)
        ud_write_matrix(w, site, circuit->entries.items + operation->entries);
    else
        ud_write_table(w, site, circuit, operation);
}

static void close_gaps(const ud_writer *w)
{
    ud_lowered *out = w->out;
    size_t primitives = w->first, rotations = w->first_rotation, factors = w->first_factor;
    for (size_t i = w->first; i < out->primitives.count; i++) {
        ud_primitive primitive = out->primitives.items[i];
        if (primitive.kind == UD_PRIMITIVE_LOCAL && primitive.local == UD_LOCAL_I) continue;
        if (primitive.kind == UD_PRIMITIVE_ROTATION) {
            ud_pauli_rotation rotation = out->rotations.items[primitive.a];
            if (rotation.angle == 0) continue;
            for (uint32_t k = 0; k < rotation.count; k++)
                out->factors.items[factors + k] = out->factors.items[rotation.first + k];
            rotation.first = (uint32_t)factors;
            factors += rotation.count;
            primitive.a = (uint32_t)rotations;
            out->rotations.items[rotations++] = rotation;
        }
        out->primitives.items[primitives++] = primitive;
    }
    out->primitives.count = primitives;
    out->rotations.count = rotations;
    out->factors.count = factors;
}

undula_status ud_lower_gates(ud_lowered *lowered, const undula_circuit *circuit, size_t begin,
                             size_t end, const ud_values *values)
{
    ud_writer w = {.out = lowered,
                   .qubits = circuit->qubits,
                   .first = lowered->primitives.count,
                   .first_rotation = lowered->rotations.count,
                   .first_factor = lowered->factors.count};
    ud_lineage_restart(lowered->lineage);
    for (size_t at = begin, written = 0; at < end && !w.status; at++) {
        if (lowered->monitor && ++written % OPERATIONS_BETWEEN_REPORTS == 0)
            UD_TRY(ud_progress_again(lowered->monitor));
        const size_t needed = lowered->primitives.count + end - at;
        if (needed > lowered->primitives.capacity)
            UD_TRY(ud_grow(&lowered->primitives.items, &lowered->primitives.capacity, needed,
                           sizeof(ud_primitive)));
        at = copy_plain_gates(lowered, circuit, at, end);
        if (at < end) write_operation(&w, circuit, &circuit->operations.items[at], values);
    }
    if (w.has_gaps && !w.status) close_gaps(&w);
    return w.status;
}

void ud_lowered_clear(ud_lowered *lowered)
{
    lowered->primitives.count = lowered->rotations.count = lowered->factors.count = 0;
}

void ud_lowered_free(ud_lowered *lowered)
{
    ud_free(lowered->primitives.items);
    ud_free(lowered->rotations.items);
    ud_free(lowered->factors.items);
    ud_lineage_destroy(lowered->lineage);
    *lowered = (ud_lowered){0};
}
