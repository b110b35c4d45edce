#include "circuit/stabilizer/admission.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/clifford/lowering/writer.h"
#include "circuit/observe/rounds.h"
#include "circuit/observe/rows.h"
#include "circuit/simulator.h"

/* ---- Naming what it cannot take ---- */

typedef struct label {
    char text[200];
} label;

static label name_of(const undula_circuit *circuit, const ud_operation *operation,
                     const ud_values *values)
{
    static const char *const tables[] = {[UD_OPERATION_MATRIX] = "a matrix",
                                         [UD_OPERATION_DIAGONAL] = "a diagonal",
                                         [UD_OPERATION_ORACLE] = "a phase oracle",
                                         [UD_OPERATION_DIFFUSION] = "a diffusion"};
    label name;
    if (operation->kind != UD_OPERATION_GATE) {
        ud_format(name.text, sizeof name.text, "%s on %u qubit%s", tables[operation->kind],
                  operation->qubit_count, operation->qubit_count == 1 ? "" : "s");
        return name;
    }
    const ud_gate *gate = &ud_gates[operation->gate.index];
    double angles[UD_GATE_MAX_ANGLES];
    char list[UD_GATE_MAX_ANGLES * 24] = "", controls[32] = "";
    int count =
        values && !ud_operation_angles(circuit, operation, values, angles) ? gate->parameters : 0;
    for (int i = 0; i < count; i++)
        ud_format(list + strlen(list), sizeof list - strlen(list), "%s%.12g%s", i ? ", " : "(",
                  angles[i], i + 1 == count ? ")" : "");
    if (operation->controls)
        ud_format(controls, sizeof controls, " under %u control%s", operation->controls,
                  operation->controls == 1 ? "" : "s");
    ud_format(name.text, sizeof name.text, "the gate '%s%s'%s", gate->name, list, controls);
    return name;
}

static bool touches(const undula_circuit *circuit, const ud_operation *operation, uint32_t qubit)
{
    for (uint32_t k = 0; k < operation->qubit_count; k++)
        if (ud_operation_qubits(circuit, operation)[k] == qubit) return true;
    return qubit == UD_NO_QUBIT;
}

/* Lowers one operation into `scratch`, and refuses it if that leaves a rotation. */
static undula_status try_one(const ud_circuit_task *task, size_t at, const ud_values *values,
                             ud_lowered *scratch)
{
    const undula_circuit *circuit = task->wiring->circuit;
    ud_lowered_clear(scratch);
    UD_TRY(ud_lower_gates(scratch, circuit, at, at + 1, values));
    if (!scratch->rotations.count) return UNDULA_OK;
    return ud_unable("cannot take %s, which is no Clifford gate",
                     name_of(circuit, &circuit->operations.items[at], values).text);
}

undula_status ud_stabilizer_blame(const ud_circuit_task *task, size_t begin, size_t end,
                                  const ud_values *values, uint32_t qubit)
{
    const undula_circuit *circuit = task->wiring->circuit;
    ud_lowered scratch = {.snap = task->snap};
    undula_status status = UNDULA_OK;
    for (size_t at = begin; !status && at < end; at++) {
        const ud_operation *operation = &circuit->operations.items[at];
        if (ud_operation_is_unitary(operation) && touches(circuit, operation, qubit))
            status = try_one(task, at, values, &scratch);
    }
    ud_lowered_free(&scratch);
    if (status) return status;
    if (qubit != UD_NO_QUBIT) return ud_stabilizer_blame(task, begin, end, values, UD_NO_QUBIT);
    return ud_unable("cannot take gates that add up to no Clifford gate");
}

static undula_status check_lowered(const ud_circuit_task *task, const ud_lowered *lowered,
                                   const ud_values *values)
{
    if (!lowered->rotations.count) return UNDULA_OK;
    return ud_stabilizer_blame(task, 0, task->wiring->circuit->operations.count, values,
                               lowered->factors.items[lowered->rotations.items->first].qubit);
}

static undula_status check_channels(const undula_circuit *circuit)
{
    const ud_operation *operations = circuit->operations.items;
    for (size_t at = 0; at < circuit->operations.count; at++) {
        if (operations[at].kind != UD_OPERATION_CHANNEL) continue;
        const ud_channel *channel = &circuit->channels.items[operations[at].channel];
        if (channel->is_pauli) continue;
        size_t before = at;
        while (before && operations[before].kind == UD_OPERATION_CHANNEL) before--;
        bool follows =
            ud_operation_is_unitary(&operations[before]) &&
            touches(circuit, &operations[before], ud_operation_qubits(circuit, &operations[at])[0]);
        return ud_unable("cannot take the channel of %zu Kraus operators%s%s, which is no mixture "
                         "of Pauli errors",
                         channel->count, follows ? " after " : "",
                         follows ? name_of(circuit, &operations[before], NULL).text : "");
    }
    return UNDULA_OK;
}

/* ---- Angles that vary ---- */

/* A gradient shifts each of their angles by a quarter turn. */
static bool stays_clifford_when_shifted(const ud_circuit_task *task, const ud_operation *operation,
                                        const ud_values *values)
{
    static const bool is_simple[UD_ACTION_COUNT] = {
        [UD_ACTION_PHASE] = true, [UD_ACTION_RX] = true,      [UD_ACTION_RY] = true,
        [UD_ACTION_RZ] = true,    [UD_ACTION_U2] = true,      [UD_ACTION_U3] = true,
        [UD_ACTION_RXX] = true,   [UD_ACTION_RYY] = true,     [UD_ACTION_RZZ] = true,
        [UD_ACTION_RZX] = true,   [UD_ACTION_RXXYYZZ] = true, [UD_ACTION_GLOBAL_PHASE] = true};
    const ud_gate *gate = &ud_gates[operation->gate.index];
    double angles[UD_GATE_MAX_ANGLES];
    if (!is_simple[gate->action] || gate->controls || operation->controls ||
        ud_operation_angles(task->wiring->circuit, operation, values, angles))
        return false;
    for (int i = 0; gate->targets && i < gate->parameters; i++)
        if (fabs(ud_split_angle(angles[i], &(unsigned){0})) > task->snap) return false;
    return true;
}

static undula_status check_formulas(const ud_circuit_task *task, size_t at, const uint64_t *zeros,
                                    ud_admission *admission, ud_lowered *scratch)
{
    const undula_circuit *circuit = task->wiring->circuit;
    const ud_operation *operation = &circuit->operations.items[at];
    bool reads_inputs = ud_angles_with_inputs(circuit, operation);
    bool is_shifted = reads_inputs && task->settings->gradient;
    bool has_rows = reads_inputs && task->bindings > 1;
    admission->angles_read_bits |= ud_angles_read_bits(circuit, operation);
    admission->angles_vary |= is_shifted || has_rows || admission->angles_read_bits;
    for (size_t row = 0; (is_shifted || has_rows) && row < task->bindings; row++) {
        const ud_values values = {task->inputs + row * task->circuit->inputs.count, zeros};
        UD_TRY(ud_blame_row(task, row, try_one(task, at, &values, scratch)));
        if (is_shifted && !stays_clifford_when_shifted(task, operation, &values))
            return ud_unable("gives no gradient for %s, whose shifts are no Clifford gates",
                             name_of(circuit, operation, &values).text);
    }
    return UNDULA_OK;
}

static undula_status check_angles(const ud_circuit_task *task, const uint64_t *zeros,
                                  ud_admission *admission)
{
    const undula_circuit *circuit = task->wiring->circuit;
    if (!admission->script->has_angles_that_vary && !task->settings->gradient) return UNDULA_OK;
    ud_lowered scratch = {.snap = task->snap};
    undula_status status = UNDULA_OK;
    for (size_t at = 0; !status && at < circuit->operations.count; at++) {
        const ud_operation *operation = &circuit->operations.items[at];
        if (operation->kind == UD_OPERATION_GATE && operation->has_formulas)
            status = check_formulas(task, at, zeros, admission, &scratch);
    }
    ud_lowered_free(&scratch);
    return status;
}

/* ---- Stretches ---- */

static undula_status lower_stretches(ud_stretches *s, const ud_circuit_task *task,
                                     const uint64_t *zeros, uint64_t *landings)
{
    const undula_circuit *circuit = task->wiring->circuit;
    const ud_operation *operations = circuit->operations.items;
    size_t count = circuit->operations.count;
    for (size_t at = 0; at < count; at++)
        if (operations[at].kind == UD_OPERATION_JUMP)
            ud_set_bit(landings, operations[at].jump.to, true);
    for (size_t at = 0, end;; at = end) {
        s->before[at] = (ud_milestone){s->lowered.primitives.count, s->lowered.rotations.count,
                                       s->lowered.error};
        if (at == count) return UNDULA_OK;
        end = at + 1;
        if (!ud_operation_is_unitary(&operations[at])) continue;
        while (end < count && ud_operation_is_unitary(&operations[end]) &&
               !ud_get_bit(landings, end))
            end++;
        UD_TRY(ud_lower_gates(&s->lowered, circuit, at, end, &(ud_values){task->inputs, zeros}));
    }
}

undula_status ud_stretches_lower(ud_stretches *stretches, const ud_circuit_task *task)
{
    const undula_circuit *circuit = task->wiring->circuit;
    size_t count = circuit->operations.count, bit_words = ud_bit_words(circuit->clbits);
    stretches->lowered.snap = task->snap;
    stretches->lowered.monitor = task->monitor;
    stretches->before = ud_alloc(count + 1, sizeof *stretches->before);
    uint64_t *sets = ud_alloc_zeroed(bit_words + ud_bit_words(count + 1), sizeof *sets);
    undula_status status = stretches->before && sets
                               ? lower_stretches(stretches, task, sets, sets + bit_words)
                               : UNDULA_ENOMEM;
    ud_free(sets);
    if (status) ud_stretches_free(stretches);
    return status;
}

void ud_stretches_free(ud_stretches *stretches)
{
    ud_lowered_free(&stretches->lowered);
    ud_free(stretches->before);
    stretches->before = NULL;
}

static undula_status check_gates(const ud_circuit_task *task, const uint64_t *zeros,
                                 ud_admission *admission)
{
    const ud_values values = {task->inputs, zeros};
    UD_TRY(check_lowered(task, &admission->script->lowered, &values));
    UD_TRY(check_angles(task, zeros, admission));
    if (admission->script->is_fixed) return UNDULA_OK;
    /* Such a script may have merged rotations that a branch parts. */
    UD_TRY(ud_stretches_lower(&admission->stretches, task));
    return check_lowered(task, &admission->stretches.lowered, &values);
}

undula_status ud_stabilizer_admit(const ud_circuit_task *task, ud_admission *admission)
{
    const undula_circuit *circuit = task->wiring->circuit;
    if (task->question == UD_ASK_DENSITY_MATRIX) return ud_unable("gives no density matrix");
    if (ud_task_asks_amplitudes(task))
        return ud_unable("gives no amplitudes, as a tableau has no phase");
    if (circuit->initial) return ud_unable("cannot start from a state given by its amplitudes");
    if (task->wiring->has_channels) UD_TRY(check_channels(circuit));
    UD_TRY(ud_script_of(task, &admission->script));
    uint64_t *zeros = ud_alloc_zeroed(ud_bit_words(circuit->clbits), sizeof *zeros);
    undula_status status = zeros ? check_gates(task, zeros, admission) : UNDULA_ENOMEM;
    ud_free(zeros);
    return status;
}
