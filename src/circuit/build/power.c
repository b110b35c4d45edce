/* Inverses and powers of operations. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "circuit/build/modify.h"
#include "circuit/build/unitary.h"

#define MOST_ENTRIES_MULTIPLIED 0x1p26
/* Writing them out cannot be interrupted, and this many take under a second. */
#define MOST_REPEATED (1 << 24)

/* A rotation is exp(i a H) in each of its `angles`, a mask. With one such angle, H has no
 * eigenvalues but 0 and +-`rate`. */
typedef struct rotation {
    unsigned angles;
    double rate;
} rotation;

static const rotation rotations[UD_ACTION_COUNT] = {
    [UD_ACTION_GLOBAL_PHASE] = {1, 1},  [UD_ACTION_PHASE] = {1, 1},
    [UD_ACTION_PHASE_00] = {1, 1},      [UD_ACTION_PHASE_01] = {1, 1},
    [UD_ACTION_PHASE_10] = {1, 1},      [UD_ACTION_RX] = {1, 0.5},
    [UD_ACTION_RY] = {1, 0.5},          [UD_ACTION_RZ] = {1, 0.5},
    [UD_ACTION_R] = {1, 0.5},           [UD_ACTION_RXX] = {1, 0.5},
    [UD_ACTION_RYY] = {1, 0.5},         [UD_ACTION_RZZ] = {1, 0.5},
    [UD_ACTION_RZX] = {1, 0.5},         [UD_ACTION_XX_PLUS_YY] = {1, 0.5},
    [UD_ACTION_XX_MINUS_YY] = {1, 0.5}, [UD_ACTION_XY] = {1, 0.5},
    [UD_ACTION_MS] = {4, 0.5},          [UD_ACTION_RXXYYZZ] = {7, 0}};

static bool is_whole(double power)
{
    return power == floor(power);
}

/* The angle, less whole periods, at which rate * angle is in (-pi, pi], as ud_principal_phase has
 * it. */
static undula_status wrap_formula(ud_formulas *list, double rate, ud_formula *angle)
{
    ud_formula half, period, turns;
    UD_TRY(ud_formula_real(list, 0.5 + UD_PHASE_FUZZ / (2 * UD_PI), &half));
    UD_TRY(ud_formula_real(list, 2 * UD_PI / rate, &period));
    UD_TRY(ud_formula_combine(list, UD_NODE_DIVIDE, *angle, period, &turns));
    UD_TRY(ud_formula_combine(list, UD_NODE_SUBTRACT, half, turns, &turns));
    UD_TRY(ud_formula_combine(list, UD_NODE_FLOOR, turns, UD_NO_FORMULA, &turns));
    UD_TRY(ud_formula_combine(list, UD_NODE_MULTIPLY, turns, period, &turns));
    return ud_formula_combine(list, UD_NODE_ADD, *angle, turns, angle);
}

static undula_status scale_formula(ud_formulas *list, double factor, ud_formula *formula)
{
    ud_formula number;
    UD_TRY(ud_formula_real(list, factor, &number));
    return ud_formula_combine(list, UD_NODE_MULTIPLY, number, *formula, formula);
}

static undula_status scale_angle(undula_circuit *circuit, bool is_formula, double rate,
                                 double power, ud_angle *angle)
{
    if (!is_formula) {
        if (!is_whole(power) && fabs(rate * angle->value) >= UD_PI)
            angle->value = ud_principal_phase(cexp(I * (rate * angle->value))) / rate;
        angle->value *= power;
        return isfinite(angle->value) ? UNDULA_OK
                                      : ud_fail(UNDULA_EINVAL, "the power makes an angle infinite");
    }
    if (!is_whole(power)) UD_TRY(wrap_formula(&circuit->formulas, rate, &angle->formula));
    return scale_formula(&circuit->formulas, power, &angle->formula);
}

/* Adds a phase under all the controls of a rotation, on the states that it turns. */
static undula_status add_phase_on_turned(undula_circuit *circuit, ud_operation operation,
                                         ud_formula phase)
{
    const ud_gate *gate = &ud_gates[operation.gate.index];
    const ud_gate *parts[2] = {NULL, NULL};
    if (gate->action == UD_ACTION_XX_PLUS_YY || gate->action == UD_ACTION_XY) {
        parts[0] = ud_gate_of(UD_ACTION_PHASE_01, 0);
        parts[1] = ud_gate_of(UD_ACTION_PHASE_10, 0);
    } else if (gate->action == UD_ACTION_XX_MINUS_YY) {
        parts[0] = ud_gate_of(UD_ACTION_PHASE_00, 0);
        parts[1] = ud_gate_of(UD_ACTION_PHASE, 1);
    } else {
        const uint32_t controls = operation.qubit_count -= (uint32_t)gate->targets;
        operation.controls = controls ? controls - 1 : 0;
        parts[0] = ud_gate_of(controls ? UD_ACTION_PHASE : UD_ACTION_GLOBAL_PHASE, 0);
    }
    operation.is_noiseless = true;
    operation.gate.angles = circuit->angles.count;
    UD_TRY(UD_LIST_ADD(circuit->angles, &(ud_angle){.formula = phase}, 1));
    for (int i = 0; i < 2 && parts[i]; i++) {
        operation.gate.index = (uint32_t)(parts[i] - ud_gates);
        UD_TRY(ud_rewrite_add(circuit, operation));
    }
    return UNDULA_OK;
}

/* At a full turn both eigenvalues of a rotation are -1, and its root is a phase instead. So there
 * `scaled`, the root's angle, loses that turn. */
static undula_status mend_full_turn(undula_circuit *circuit, ud_operation operation, double power,
                                    ud_formula angle, ud_formula *scaled)
{
    ud_formulas *list = &circuit->formulas;
    ud_formula edge, is_full;
    UD_TRY(wrap_formula(list, 0.5, &angle));
    UD_TRY(ud_formula_real(list, 2 * (UD_PI - UD_PHASE_FUZZ), &edge));
    UD_TRY(ud_formula_combine(list, UD_NODE_LESS, edge, angle, &is_full));
    ud_formula turn = is_full, phase = is_full;
    UD_TRY(scale_formula(list, 2 * UD_PI * power, &turn));
    UD_TRY(scale_formula(list, UD_PI * power, &phase));
    UD_TRY(ud_formula_combine(list, UD_NODE_SUBTRACT, *scaled, turn, scaled));
    return add_phase_on_turned(circuit, operation, phase);
}

static bool can_scale(const undula_circuit *circuit, const ud_operation *operation, double power)
{
    if (operation->kind != UD_OPERATION_GATE) return false;
    const rotation r = rotations[ud_gates[operation->gate.index].action];
    if (!r.angles || is_whole(power)) return r.angles;
    if (operation->has_formulas || r.rate == 0) return r.rate != 0;
    /* Where two eigenvalues meet at -1, the root is no rotation. */
    const size_t at = operation->gate.angles + (size_t)ud_lowest_bit(r.angles);
    return r.rate == 1 || cos(r.rate * circuit->angles.items[at].value) > -1 + 1e-12;
}

static undula_status add_scaled(undula_circuit *circuit, ud_operation operation, double power)
{
    const ud_gate *gate = &ud_gates[operation.gate.index];
    const rotation r = rotations[gate->action];
    ud_angle angles[UD_GATE_MAX_ANGLES];
    for (int i = 0; i < gate->parameters; i++) {
        angles[i] = circuit->angles.items[operation.gate.angles + (size_t)i];
        if (!(r.angles >> i & 1)) continue;
        const ud_angle given = angles[i];
        UD_TRY(scale_angle(circuit, operation.has_formulas, r.rate, power, &angles[i]));
        if (operation.has_formulas && !is_whole(power) && r.rate != 1)
            UD_TRY(mend_full_turn(circuit, operation, power, given.formula, &angles[i].formula));
    }
    operation.gate.angles = circuit->angles.count;
    UD_TRY(UD_LIST_ADD(circuit->angles, angles, (size_t)gate->parameters));
    return ud_rewrite_add(circuit, operation);
}

/* Of a diagonal, any power; of a matrix, the inverse. */
static undula_status add_with_entries(undula_circuit *circuit, ud_operation operation, double power)
{
    const size_t rows = (size_t)1 << (operation.qubit_count - operation.controls);
    const bool is_matrix = operation.kind == UD_OPERATION_MATRIX;
    const size_t at = circuit->entries.count, count = is_matrix ? rows * rows : rows;
    UD_TRY(UD_LIST_ADD(circuit->entries, NULL, count));
    const ud_complex *from = circuit->entries.items + operation.entries;
    for (size_t i = 0; i < count; i++) {
        const ud_complex entry = from[is_matrix ? i % rows * rows + i / rows : i];
        circuit->entries.items[at + i] =
            power == -1 ? conj(entry) : cexp(I * (power * ud_principal_phase(entry)));
    }
    operation.entries = at;
    if (fabs(power) > 1) operation.slack = fabs(power) * (operation.slack + 4 * DBL_EPSILON);
    return ud_rewrite_add(circuit, operation);
}

static undula_status add_inverse(undula_circuit *circuit, ud_operation operation)
{
    if (can_scale(circuit, &operation, -1)) return add_scaled(circuit, operation, -1);
    if (operation.kind == UD_OPERATION_MATRIX || operation.kind == UD_OPERATION_DIAGONAL)
        return add_with_entries(circuit, operation, -1);
    if (operation.kind == UD_OPERATION_GATE) {
        const ud_gate *gate = &ud_gates[operation.gate.index];
        const ud_action undoing = ud_action_inverse(gate->action);
        const ud_gate *named =
            undoing == UD_ACTION_COUNT ? NULL : ud_gate_of(undoing, (size_t)gate->controls);
        if (named && undoing != gate->action) operation.gate.index = (uint32_t)(named - ud_gates);
        if (!named && gate->action != UD_ACTION_IDENTITY) operation.is_inverse ^= 1;
    }
    return ud_rewrite_add(circuit, operation);
}

/* Reverses the order, but for each call, which goes back before its operations. */
static undula_status write_inverse(undula_circuit *circuit, ud_stretch old)
{
    const size_t base = circuit->operations.count, length = old.end - old.first;
    UD_TRY(UD_LIST_ADD(circuit->operations, NULL, length));
    UD_LIST(size_t) ends = {0}; /* of the calls that are open */
    undula_status status = UNDULA_OK;
    for (size_t i = old.first; !status && i < old.end; i++) {
        while (ends.count && ends.items[ends.count - 1] <= i) ends.count--;
        ud_operation operation = circuit->operations.items[i];
        const bool is_call = operation.kind == UD_OPERATION_CALL;
        const size_t end = i + 1 + (is_call ? operation.call.length : 0);
        const size_t place = base + old.end - end + ends.count;
        operation.is_inverse ^= is_call;
        if (is_call) status = UD_LIST_ADD(ends, &end, 1);
        if (!status) status = add_inverse(circuit, operation);
        if (!status)
            circuit->operations.items[place] =
                circuit->operations.items[--circuit->operations.count];
    }
    ud_free(ends.items);
    return status;
}

/* A number of times after which one operation is the identity, or 0 if none is known. */
static double order_of(const ud_operation *operation)
{
    if (operation->kind == UD_OPERATION_ORACLE || operation->kind == UD_OPERATION_DIFFUSION)
        return 2;
    if (operation->kind != UD_OPERATION_GATE) return 0;
    const ud_gate *gate = &ud_gates[operation->gate.index];
    if (gate->action == UD_ACTION_DCX) return 3;
    if (gate->action == UD_ACTION_IDENTITY || ud_action_inverse(gate->action) == gate->action)
        return 2;
    return gate->parameters ? 0 : 8;
}

static undula_status write_repeats(undula_circuit *circuit, ud_stretch old, double power)
{
    const size_t length = old.end - old.first;
    const double order = length == 1 ? order_of(&circuit->operations.items[old.first]) : 0;
    if (order > 0) power = fmod(power, order);
    if (power == 0) return UNDULA_OK;
    UD_TRY(ud_rewrite_allow(circuit, fabs(power) * (double)length, 0));
    if (fabs(power) > 1 && fabs(power) * (double)length > MOST_REPEATED)
        return ud_fail(UNDULA_ELIMIT,
                       "a power would make %.4g operations, and the limit is %d; repeat them in a "
                       "loop, or raise them as one matrix",
                       fabs(power) * (double)length, MOST_REPEATED);
    const size_t first = circuit->operations.count;
    UD_TRY(power < 0 ? write_inverse(circuit, old) : ud_rewrite_copy(circuit, old));
    const size_t more = ((size_t)fabs(power) - 1) * length;
    UD_TRY(UD_LIST_ADD(circuit->operations, NULL, more));
    ud_operation *items = circuit->operations.items + first;
    for (size_t i = 0; i < more; i++) items[length + i] = items[i];
    return UNDULA_OK;
}

/* The controls of a lone operation, which stay controls of its power. */
static uint32_t controls_of(const undula_circuit *circuit, ud_stretch old)
{
    const ud_operation *operation = &circuit->operations.items[old.first];
    if (old.end - old.first > 1) return 0;
    const ud_gate *gate =
        operation->kind == UD_OPERATION_GATE ? &ud_gates[operation->gate.index] : NULL;
    const bool has_own = gate && gate->action != UD_ACTION_RELATIVE_X;
    return operation->controls + (has_own ? (uint32_t)gate->controls : 0);
}

static undula_status gather_qubits(const undula_circuit *circuit, ud_stretch old, size_t skipped,
                                   uint32_t qubits[UD_POWER_MAX_QUBITS], size_t *count)
{
    for (size_t i = old.first; i < old.end; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->has_formulas)
            return ud_fail(UNDULA_EINVAL,
                           "only a single rotation can have a fractional power while an angle is "
                           "not yet known; give the angles as numbers");
        for (size_t k = skipped; operation->kind != UD_OPERATION_CALL && k < operation->qubit_count;
             k++) {
            const uint32_t qubit = ud_operation_qubits(circuit, operation)[k];
            size_t at = 0;
            while (at < *count && qubits[at] != qubit) at++;
            if (at == UD_POWER_MAX_QUBITS)
                return ud_fail(UNDULA_ELIMIT,
                               "a fractional power acts on more than %d qubits, which is the "
                               "limit; take the power before adding controls",
                               UD_POWER_MAX_QUBITS);
            if (at == *count) qubits[(*count)++] = qubit;
        }
    }
    if (ldexp((double)(old.end - old.first), 2 * (int)*count) > MOST_ENTRIES_MULTIPLIED)
        return ud_fail(UNDULA_ELIMIT,
                       "%zu operations on %zu qubits are too many for a fractional power; give "
                       "them as one matrix",
                       old.end - old.first, *count);
    return UNDULA_OK;
}

static undula_status write_as_matrix(undula_circuit *circuit, ud_stretch old, double power)
{
    const uint32_t controls = controls_of(circuit, old);
    uint32_t qubits[UD_POWER_MAX_QUBITS] = {0};
    size_t count = 0;
    UD_TRY(gather_qubits(circuit, old, controls, qubits, &count));
    const size_t rows = (size_t)1 << count;
    ud_complex *matrix = ud_alloc(rows * rows, sizeof *matrix);
    if (!matrix) return UNDULA_ENOMEM;
    undula_status status = ud_stretch_matrix(circuit, old, qubits, count, matrix);
    if (!status) status = ud_unitary_power(matrix, rows, power);
    if (!status) status = ud_circuit_add_matrix(circuit, matrix, qubits, count);
    ud_free(matrix);
    UD_TRY(status);

    ud_operation *items = circuit->operations.items, *added = &items[circuit->operations.count - 1];
    added->is_noiseless = true;
    double slack = 0;
    for (size_t i = old.first; i < old.end; i++) {
        slack += ud_operation_slack(&items[i]) + DBL_EPSILON * (double)rows;
        added->is_noiseless &= items[i].is_noiseless;
        added->wants_double |= items[i].wants_double;
    }
    if (count) added->slack += fmax(fabs(power), 1) * slack;
    if (controls) {
        added->controls = controls;
        added->qubit_count += controls;
        added->operands = items[old.first].operands;
    }
    return UNDULA_OK;
}

static undula_status write_bare_power(undula_circuit *circuit, ud_stretch old, double power)
{
    if (old.first == old.end) return UNDULA_OK;
    const ud_operation head = circuit->operations.items[old.first];
    if (old.end - old.first == 1) {
        if (can_scale(circuit, &head, power)) return add_scaled(circuit, head, power);
        if (head.kind == UD_OPERATION_DIAGONAL) return add_with_entries(circuit, head, power);
        if (head.kind == UD_OPERATION_MATRIX && fabs(power) > 1 &&
            head.qubit_count - head.controls <= UD_POWER_MAX_QUBITS)
            return write_as_matrix(circuit, old, power);
    }
    return is_whole(power) ? write_repeats(circuit, old, power)
                           : write_as_matrix(circuit, old, power);
}

/* Whether the last operation of a stretch is outside every call in it. */
static bool ends_outside_calls(const undula_circuit *circuit, ud_stretch stretch)
{
    for (size_t i = stretch.first; i < stretch.end; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind == UD_OPERATION_CALL && i + operation->call.length + 1 >= stretch.end)
            return false;
    }
    return true;
}

/* The power of A B A^-1 is A B^power A^-1. A whole power leaves the user's own gates and calls to
 * be repeated, so that a noise model sees each; a fraction keeps no calls. */
static undula_status write_power(undula_circuit *circuit, ud_stretch old, double power)
{
    ud_stretch inner = old;
    for (bool whole = is_whole(power); inner.first < inner.end;) {
        const ud_operation head = circuit->operations.items[inner.first];
        if (head.kind == UD_OPERATION_CALL && !whole) {
            inner.first++;
            continue;
        }
        if (!ud_stretch_is_wrapped(circuit, inner)) break;
        if (whole && !(head.is_noiseless && ends_outside_calls(circuit, inner))) break;
        UD_TRY(ud_rewrite_add(circuit, head));
        inner.first++;
        inner.end--;
    }
    UD_TRY(write_bare_power(circuit, inner, power));
    return ud_rewrite_copy(circuit, (ud_stretch){inner.end, old.end});
}

undula_status ud_modify_power(undula_circuit *circuit, size_t first, double power)
{
    const ud_stretch old = {first, circuit->operations.count};
    if (!isfinite(power))
        return ud_fail(UNDULA_EINVAL, "a power must be finite, not %s", ud_real_label(power).text);
    UD_TRY(ud_rewrite_check(circuit, old, power == -1 ? "be inverted" : "be raised to a power"));
    if (power == 1) return UNDULA_OK;
    return ud_rewrite_end(circuit, old, power == 0 ? UNDULA_OK : write_power(circuit, old, power));
}
