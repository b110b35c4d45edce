#include "circuit/noise/attach.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/noise/misses.h"

/* Fewer are added without asking for their memory. */
#define UNASKED_OPERATIONS (1 << 20)

/* What an operation is called, and the model's rules for that. */
typedef struct naming {
    bool is_made;
    char name[40];
    ud_rule_range rules;
} naming;

typedef struct attacher {
    const undula_circuit *from;
    undula_circuit *to;
    const char *model_name;
    const ud_job *job;
    size_t operations_reserved;
    ud_noise_model model;
    naming *gates; /* of the library's, unmodified */
    uint32_t *moved;
    ud_rule_range measure, reset, readout;

    /* The outermost open call that the model knows. */
    const ud_operation *call;
    ud_rule_range call_rules;

    ud_noise_misses misses;
} attacher;

/* ---- Names ---- */

static const ud_gate *inverse_of(const ud_gate *gate)
{
    static const ud_action pairs[][2] = {
        {UD_ACTION_S, UD_ACTION_SDG}, {UD_ACTION_T, UD_ACTION_TDG}, {UD_ACTION_SX, UD_ACTION_SXDG}};
    for (size_t i = 0; i < 2 * UD_COUNT(pairs); i++) {
        if (gate->action != pairs[i / 2][i % 2]) continue;
        const ud_gate *other = ud_gate_of(pairs[i / 2][1 - i % 2], (size_t)gate->controls);
        return other ? other : gate;
    }
    return gate;
}

/* Qiskit calls these by the other's name. */
static bool is_spelling(const ud_gate *gate, const ud_gate *other)
{
    return other == ud_gate_of(gate->action, (size_t)gate->controls) &&
           (gate->origin == UD_GATE_LANGUAGE || gate->controls > 2);
}

static ud_rule_range rules_of_gate(const ud_noise_model *model, const ud_gate *gate)
{
    ud_rule_range rules = ud_rules_named(model, gate->name);
    if (gate->action == UD_ACTION_IDENTITY) return rules;
    for (size_t i = ud_gate_count; !rules.begin && i-- > 0;) {
        const ud_gate *other = &ud_gates[i];
        if (other->action != gate->action || other->controls != gate->controls) continue;
        rules = ud_rules_named(model, other->name);
        if (rules.begin && rules.begin->is_exact && !is_spelling(gate, other))
            rules = (ud_rule_range){0};
    }
    return rules;
}

static naming name_gate(const ud_noise_model *model, const ud_operation *operation)
{
    const ud_gate *gate = &ud_gates[operation->gate.index];
    if (operation->is_inverse) gate = inverse_of(gate);
    size_t controls = operation->controls + (size_t)gate->controls;
    const ud_gate *bare = ud_gate_of(gate->action, 0);
    const ud_gate *whole = operation->controls ? ud_gate_of(gate->action, controls) : gate;
    naming made = {.is_made = true};
    if (whole) made.rules = rules_of_gate(model, whole);
    if (!made.rules.begin && (controls > 1 || !whole)) {
        ud_format(made.name, sizeof made.name, controls > 1 ? "mc%s" : "c%s",
                  (bare ? bare : gate)->name);
        made.rules = ud_rules_named(model, made.name);
        bool is_qiskits = !whole || controls > 2;
        if (made.rules.begin && made.rules.begin->is_exact && !is_qiskits)
            made.rules = (ud_rule_range){0};
    }
    if (whole) ud_format(made.name, sizeof made.name, "%s", whole->name);
    return made;
}

static const naming *name_unitary(attacher *a, const ud_operation *operation, naming *room)
{
    static const char *const names[] = {[UD_OPERATION_MATRIX] = "unitary",
                                        [UD_OPERATION_DIAGONAL] = "diagonal",
                                        [UD_OPERATION_ORACLE] = "phase_oracle",
                                        [UD_OPERATION_DIFFUSION] = "diffusion"};
    if (operation->kind != UD_OPERATION_GATE) {
        ud_format(room->name, sizeof room->name, "%s", names[operation->kind]);
        room->rules = ud_rules_named(&a->model, room->name);
        return room;
    }
    if (!operation->controls && !operation->is_inverse) room = &a->gates[operation->gate.index];
    if (!room->is_made) *room = name_gate(&a->model, operation);
    return room;
}

/* ---- Errors ---- */

static undula_status duration_of(const attacher *a, const ud_operation *delay, double *seconds)
{
    double angles[UD_GATE_MAX_ANGLES] = {0};
    if (delay->kind != UD_OPERATION_GATE || delay->has_formulas)
        return ud_fail(UNDULA_EINVAL, "the length of a delay is not known before the run; fix it, "
                                      "or give the error a time");
    UD_TRY(ud_operation_angles(a->from, delay, NULL, angles));
    if (angles[0] < 0 && !(a->model.dt > 0))
        return ud_fail(UNDULA_EINVAL, "a delay is counted in dt; give the model \"dt\" in seconds");
    *seconds = angles[0] < 0 ? -angles[0] * a->model.dt : angles[0];
    return UNDULA_OK;
}

static undula_status add_error(attacher *a, const ud_noise_rule *rule,
                               const ud_operation *operation)
{
    double seconds = NAN;
    if (a->model.errors.errors.items[rule->error].kind == UD_ERROR_IDLING)
        UD_TRY(duration_of(a, operation, &seconds));
    size_t first = a->to->operations.count;
    UD_TRY(ud_noise_error_add(&a->model.errors, rule->error,
                              ud_operation_qubits(a->from, operation), operation->qubit_count,
                              seconds));
    /* An error has the precision of what it follows. */
    for (size_t i = first; first && i < a->to->operations.count; i++)
        a->to->operations.items[i].wants_double = a->to->operations.items[first - 1].wants_double;
    return UNDULA_OK;
}

static undula_status add_errors(attacher *a, ud_rule_range named, const ud_operation *operation)
{
    if (!named.begin || !operation->qubit_count) return UNDULA_OK;
    const uint32_t *qubits = ud_operation_qubits(a->from, operation);
    const ud_rule_range rules = ud_rules_on(named, qubits, operation->qubit_count);
    bool has_errors = false;
    for (const ud_noise_rule *rule = rules.begin; rule != rules.end; rule++) {
        if (rule->kind != UD_RULE_ERROR) continue;
        has_errors = a->misses.has_attached = true;
        undula_status status = add_error(a, rule, operation);
        if (status)
            return ud_fail(status, "%s, errors[%zu], on \"%s\": %s", a->model_name, rule->entry,
                           ud_quoted(rule->name).text, undula_last_error());
    }
    if (!has_errors && named.end[-1].range.count && operation->qubit_count <= 2)
        ud_note_misplaced(&a->misses, named.begin->name, qubits, operation->qubit_count);
    return UNDULA_OK;
}

static ud_misreading followed(ud_misreading first, ud_misreading second)
{
    return (ud_misreading){{first.of[0] * (1 - second.of[1]) + (1 - first.of[0]) * second.of[0],
                            first.of[1] * (1 - second.of[0]) + (1 - first.of[1]) * second.of[1]}};
}

static undula_status add_measurement(attacher *a, const ud_operation *operation)
{
    UD_TRY(add_errors(a, a->measure, operation));
    const uint32_t *qubit = ud_operation_qubits(a->from, operation);
    const ud_rule_range rules = ud_rules_on(a->readout, qubit, 1);
    ud_operation measurement = *operation;
    uint32_t *index = &measurement.measure.misreading;
    ud_misreading chances = *index ? a->to->misreadings.items[*index - 1] : (ud_misreading){{0}};
    for (const ud_noise_rule *rule = rules.begin; rule != rules.end; rule++)
        chances = followed(chances, rule->misreading);
    if (rules.begin) {
        a->misses.has_attached = true;
        bool is_perfect = chances.of[0] == 0 && chances.of[1] == 0;
        if (!is_perfect) UD_TRY(UD_LIST_ADD(a->to->misreadings, &chances, 1));
        *index = is_perfect ? 0 : (uint32_t)a->to->misreadings.count;
    }
    return ud_circuit_add(a->to, measurement, qubit);
}

static undula_status add_operation(attacher *a, const ud_operation *operation)
{
    bool is_seen = !operation->is_noiseless && operation->qubit_count;
    if (is_seen && operation->kind == UD_OPERATION_MEASURE) return add_measurement(a, operation);
    UD_TRY(ud_circuit_add(a->to, *operation, ud_operation_qubits(a->from, operation)));
    if (!is_seen || a->call) return UNDULA_OK;
    if (operation->kind == UD_OPERATION_RESET) return add_errors(a, a->reset, operation);
    if (operation->kind == UD_OPERATION_CALL && !operation->controls) {
        a->call_rules = ud_rules_named(&a->model, a->from->names.items[operation->call.name]);
        if (a->call_rules.begin && a->call_rules.begin != a->readout.begin) a->call = operation;
    }
    if (!ud_operation_is_unitary(operation)) return UNDULA_OK;
    naming room = {0};
    const naming *named = name_unitary(a, operation, &room);
    if (!named->rules.begin) ud_note_name(&a->misses.unknown, named->name);
    return add_errors(a, named->rules, operation);
}

static undula_status reserve_more(attacher *a)
{
    const size_t count = a->to->operations.count;
    if (count > UD_CIRCUIT_MAX_OPERATIONS)
        return ud_fail(UNDULA_ELIMIT, "with its noise the circuit has more than %d operations",
                       UD_CIRCUIT_MAX_OPERATIONS);
    a->operations_reserved = UD_MIN(count + count / 8, UD_CIRCUIT_MAX_OPERATIONS);
    return ud_job_reserve_more(a->job, (double)(count * sizeof(ud_operation)),
                               (double)(a->operations_reserved * UD_OPERATION_BYTES),
                               "the circuit with its noise, so far,",
                               "shorten it, or give each gate fewer errors");
}

static undula_status add_operations(attacher *a)
{
    const ud_operation *operations = a->from->operations.items;
    size_t count = a->from->operations.count;
    for (size_t i = 0; i < count; i++) {
        UD_TRY(add_operation(a, &operations[i]));
        if (a->call && a->call + a->call->call.length == &operations[i]) {
            UD_TRY(add_errors(a, a->call_rules, a->call));
            a->call = NULL;
        }
        if (a->to->operations.count > a->operations_reserved) UD_TRY(reserve_more(a));
        a->moved[i + 1] = (uint32_t)a->to->operations.count;
    }
    for (size_t i = 0; i < count; i++)
        if (operations[i].kind == UD_OPERATION_CALL)
            a->to->operations.items[a->moved[i]].call.length =
                a->moved[i + 1 + operations[i].call.length] - a->moved[i] - 1;
    ud_circuit_move_jumps(a->to, a->moved);
    return UNDULA_OK;
}

static undula_status attach(attacher *a, const char *json, size_t length, const ud_monitor *monitor)
{
    UD_TRY(ud_circuit_derive(a->from, &a->to));
    a->model.errors.circuit = a->to;
    UD_TRY(ud_noise_model_read(&a->model, json, length, a->model_name, monitor));
    a->measure = ud_rules_named(&a->model, "measure");
    a->reset = ud_rules_named(&a->model, "reset");
    a->readout = ud_rules_named(&a->model, "");
    a->gates = ud_alloc_zeroed(ud_gate_count, sizeof *a->gates);
    a->moved = ud_alloc_zeroed(a->from->operations.count + 1, sizeof *a->moved);
    if (!a->gates || !a->moved) return UNDULA_ENOMEM;
    UD_TRY(add_operations(a));
    ud_noise_give_notices(&a->misses, &a->model, a->from, monitor);
    return UNDULA_OK;
}

undula_status ud_noise_attach(const undula_circuit *circuit, const char *json, size_t length,
                              const char *name, const ud_job *job, const ud_monitor *monitor,
                              undula_circuit **out)
{
    attacher a = {
        .from = circuit, .model_name = name, .job = job, .operations_reserved = UNASKED_OPERATIONS};
    undula_status status = attach(&a, json, length, monitor);
    ud_noise_model_free(&a.model);
    ud_free(a.gates);
    ud_free(a.moved);
    if (status) undula_circuit_destroy(a.to);
    *out = status ? NULL : a.to;
    return status;
}
