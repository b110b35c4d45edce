/* Scopes: controls, powers, names, conditions and loops around what is added within them. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "circuit/build/builder.h"
#include "circuit/build/modify.h"
#include "circuit/build/rewrite.h"
#include "circuit/qasm/formula_text.h"

#define NO_JUMP UINT32_MAX
#define RECENT_NAMES 64

typedef enum scope_kind { CONTROL, POWER, GATE, NOISELESS, IF, ELSE, WHILE, BLOCK } scope_kind;

typedef struct scope {
    scope_kind kind;
    ud_edit start;
    /* The last jump to its end. Until then, each such jump's `to` is the one before. */
    uint32_t exits;
    union {
        double power;
        size_t controls; /* they, and then their values, are the first operands after `start` */
        uint32_t test;   /* of an `else`: the jump at the head of its `if` */
    };
} scope;

struct ud_builder {
    size_t depth;
    /* Of an `if` that has just ended: its first jump, or NO_JUMP, and where it ended. */
    uint32_t last_test;
    size_t last_end;
    ud_builder_notes notes;
    scope scopes[UD_CIRCUIT_MAX_NESTING];
};

static struct ud_builder *builder_of(undula_circuit *circuit)
{
    if (circuit->builder) return circuit->builder;
    struct ud_builder *builder = circuit->builder = ud_alloc(1, sizeof *builder);
    if (!builder) return NULL;
    builder->depth = 0;
    builder->notes = (ud_builder_notes){0};
    builder->last_test = NO_JUMP;
    return builder;
}

ud_builder_notes *ud_builder_notes_of(undula_circuit *circuit)
{
    struct ud_builder *builder = builder_of(circuit);
    return builder ? &builder->notes : NULL;
}

void ud_builder_destroy(struct ud_builder *builder)
{
    if (builder) ud_names_free(&builder->notes.declared);
    ud_free(builder);
}

static size_t depth_of(const undula_circuit *circuit)
{
    return circuit->builder ? circuit->builder->depth : 0;
}

undula_status ud_builder_check_closed(const undula_circuit *circuit)
{
    if (!depth_of(circuit)) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "the circuit is still being built: end its open scopes (%zu) first",
                   depth_of(circuit));
}

undula_status ud_builder_check_added(const undula_circuit *circuit, size_t first)
{
    static const char *const modifiers[] = {"be controlled", "be inverted or raised to a power",
                                            "be part of a named gate"};
    for (size_t level = depth_of(circuit); level-- > 0;) {
        const scope_kind kind = circuit->builder->scopes[level].kind;
        if (kind <= GATE)
            return ud_rewrite_check(circuit, (ud_stretch){first, circuit->operations.count},
                                    modifiers[kind]);
    }
    return UNDULA_OK;
}

undula_status ud_call_open(undula_circuit *circuit, const char *name, const uint32_t *qubits,
                           size_t count)
{
    ud_operation call = {.kind = UD_OPERATION_CALL, .qubit_count = (uint32_t)count};
    const size_t known = circuit->names.count;
    size_t at = known - UD_MIN(known, RECENT_NAMES);
    while (at < known && strcmp(circuit->names.items[at], name) != 0) at++;
    call.call.name = (uint32_t)at;
    if (at == known) UD_TRY(ud_circuit_add_name(circuit, name, strlen(name), &call.call.name));
    return ud_circuit_add(circuit, call, qubits);
}

void ud_call_close(undula_circuit *circuit, size_t call)
{
    circuit->operations.items[call].call.length = (uint32_t)(circuit->operations.count - call - 1);
}

/* Fills in the next scope, which `enter` then makes the innermost. */
static undula_status prepare(undula_circuit *circuit, scope_kind kind, const uint32_t *qubits,
                             size_t count, scope **out)
{
    ud_edit start;
    UD_TRY(ud_edit_begin(circuit, qubits, count, &start));
    struct ud_builder *builder = builder_of(circuit);
    if (!builder) return UNDULA_ENOMEM;
    if (builder->depth == UD_CIRCUIT_MAX_NESTING)
        return ud_fail(UNDULA_ELIMIT, "scopes nest more than %d deep, which is the limit",
                       UD_CIRCUIT_MAX_NESTING);
    *out = &builder->scopes[builder->depth];
    **out = (scope){.kind = kind, .start = start, .exits = NO_JUMP};
    return UNDULA_OK;
}

static undula_status enter(undula_circuit *circuit, const scope *next, undula_status status)
{
    UD_TRY(ud_edit_end(circuit, &next->start, status));
    circuit->builder->depth++;
    circuit->builder->last_test = NO_JUMP;
    return UNDULA_OK;
}

static undula_status keep_controls(undula_circuit *circuit, const uint32_t *controls,
                                   const uint8_t *values, size_t count)
{
    if (count) UD_TRY(UD_LIST_ADD(circuit->operands, controls, count));
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = values ? values[i] : 1;
        if (value > 1) return ud_fail(UNDULA_EINVAL, "a control's value is 0 or 1, not %u", value);
        UD_TRY(UD_LIST_ADD(circuit->operands, &value, 1));
    }
    return UNDULA_OK;
}

undula_status undula_circuit_begin_control(undula_circuit *circuit, const uint32_t *controls,
                                           const uint8_t *values, size_t count)
{
    scope *next;
    UD_TRY(prepare(circuit, CONTROL, controls, count, &next));
    next->controls = count;
    return enter(circuit, next, keep_controls(circuit, controls, values, count));
}

undula_status undula_circuit_begin_power(undula_circuit *circuit, double power)
{
    scope *next;
    UD_TRY(prepare(circuit, POWER, NULL, 0, &next));
    next->power = power;
    /* A power of nothing, which checks the number. */
    return enter(circuit, next, ud_modify_power(circuit, circuit->operations.count, power));
}

undula_status undula_circuit_begin_gate(undula_circuit *circuit, const char *name,
                                        const uint32_t *qubits, size_t count)
{
    if (!name || !*name) return ud_fail(UNDULA_EINVAL, "a gate's name must not be empty");
    scope *next;
    UD_TRY(prepare(circuit, GATE, qubits, count, &next));
    return enter(circuit, next, ud_call_open(circuit, name, qubits, count));
}

static undula_status begin_plain(undula_circuit *circuit, scope_kind kind)
{
    scope *next;
    UD_TRY(prepare(circuit, kind, NULL, 0, &next));
    return enter(circuit, next, UNDULA_OK);
}

undula_status undula_circuit_begin_noiseless(undula_circuit *circuit)
{
    return begin_plain(circuit, NOISELESS);
}

undula_status undula_circuit_begin_block(undula_circuit *circuit)
{
    return begin_plain(circuit, BLOCK);
}

static undula_status add_jump(undula_circuit *circuit, uint32_t to, ud_formula unless)
{
    return ud_circuit_add(circuit, (ud_operation){.kind = UD_OPERATION_JUMP, .jump = {to, unless}},
                          NULL);
}

static undula_status begin_test(undula_circuit *circuit, scope_kind kind, const char *condition)
{
    if (!condition) return ud_fail(UNDULA_EINVAL, "condition must not be NULL");
    scope *next;
    UD_TRY(prepare(circuit, kind, NULL, 0, &next));
    next->exits = (uint32_t)circuit->operations.count;
    ud_formula formula;
    undula_status status = ud_formula_parse(circuit, condition, false, &formula);
    if (!status && circuit->formulas.nodes[formula].is_real)
        status =
            ud_fail(UNDULA_EINVAL, "the condition '%s' is a real number; compare it with another",
                    ud_quoted(condition).text);
    return enter(circuit, next, status ? status : add_jump(circuit, NO_JUMP, formula));
}

undula_status undula_circuit_begin_if(undula_circuit *circuit, const char *condition)
{
    return begin_test(circuit, IF, condition);
}

undula_status undula_circuit_begin_while(undula_circuit *circuit, const char *condition)
{
    return begin_test(circuit, WHILE, condition);
}

undula_status undula_circuit_begin_else(undula_circuit *circuit)
{
    scope *next;
    UD_TRY(prepare(circuit, ELSE, NULL, 0, &next));
    const struct ud_builder *builder = circuit->builder;
    if (builder->last_test == NO_JUMP || builder->last_end != circuit->operations.count)
        return ud_fail(UNDULA_EINVAL, "an 'else' must come straight after the end of an 'if'");
    next->test = builder->last_test;
    next->exits = (uint32_t)circuit->operations.count;
    UD_TRY(enter(circuit, next, add_jump(circuit, NO_JUMP, UD_NO_FORMULA)));
    circuit->operations.items[next->test].jump.to++;
    return UNDULA_OK;
}

undula_status undula_circuit_add_exit(undula_circuit *circuit, size_t scopes)
{
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, NULL, 0, &edit));
    const size_t depth = depth_of(circuit);
    if (scopes < 1 || scopes > depth)
        return ud_fail(UNDULA_EINVAL, "%zu scopes cannot be left: %zu are open", scopes, depth);
    scope *left = &circuit->builder->scopes[depth - scopes];
    UD_TRY(ud_edit_end(circuit, &edit, add_jump(circuit, left->exits, UD_NO_FORMULA)));
    left->exits = (uint32_t)edit.operations;
    return UNDULA_OK;
}

static undula_status end_control(undula_circuit *circuit, const scope *open)
{
    const size_t count = open->controls;
    uint32_t *controls = ud_alloc(count + 1, sizeof(uint32_t) + sizeof(uint8_t));
    if (!controls) return UNDULA_ENOMEM;
    uint8_t *values = (uint8_t *)(controls + count);
    for (size_t i = 0; i < count; i++) {
        controls[i] = circuit->operands.items[open->start.operands + i];
        values[i] = (uint8_t)circuit->operands.items[open->start.operands + count + i];
    }
    const undula_status status =
        ud_modify_control(circuit, open->start.operations, controls, values, count);
    ud_free(controls);
    return status;
}

static undula_status end_gate(undula_circuit *circuit, size_t at)
{
    uint64_t *own = ud_alloc_zeroed(ud_bit_words(circuit->qubits) + 1, sizeof *own);
    if (!own) return UNDULA_ENOMEM;
    const ud_operation *call = &circuit->operations.items[at];
    undula_status status = UNDULA_OK;
    for (const ud_operation *part = call;
         part < circuit->operations.items + circuit->operations.count; part++)
        for (size_t k = 0; !status && k < part->qubit_count; k++) {
            const uint32_t qubit = ud_operation_qubits(circuit, part)[k];
            if (part == call) ud_set_bit(own, qubit, true);
            if (ud_get_bit(own, qubit)) continue;
            const char *name = circuit->names.items[call->call.name];
            status =
                ud_fail(UNDULA_EINVAL,
                        "the gate '%s' acts on qubit %u, which is not among those given for it",
                        ud_quoted(name).text, qubit);
        }
    ud_free(own);
    if (!status) ud_call_close(circuit, at);
    return status;
}

static undula_status finish(undula_circuit *circuit, const scope *open)
{
    const size_t first = open->start.operations;
    switch (open->kind) {
    case CONTROL: return end_control(circuit, open);
    case POWER: return ud_modify_power(circuit, first, open->power);
    case GATE: return end_gate(circuit, first);
    case WHILE: return add_jump(circuit, (uint32_t)first, UD_NO_FORMULA);
    case NOISELESS:
        for (size_t i = first; i < circuit->operations.count; i++)
            circuit->operations.items[i].is_noiseless = true;
        return UNDULA_OK;
    default: return UNDULA_OK;
    }
}

static undula_status innermost(undula_circuit *circuit, scope **out)
{
    if (!circuit || !depth_of(circuit)) return ud_fail(UNDULA_EINVAL, "no scope is open");
    *out = &circuit->builder->scopes[circuit->builder->depth - 1];
    return UNDULA_OK;
}

undula_status undula_circuit_end(undula_circuit *circuit)
{
    scope *open;
    UD_TRY(innermost(circuit, &open));
    UD_TRY(finish(circuit, open));
    for (uint32_t at = open->exits; at != NO_JUMP;) {
        ud_operation *jump = &circuit->operations.items[at];
        at = jump->jump.to;
        jump->jump.to = (uint32_t)circuit->operations.count;
    }
    struct ud_builder *builder = circuit->builder;
    builder->depth--;
    builder->last_test = open->kind == IF ? (uint32_t)open->start.operations : NO_JUMP;
    builder->last_end = circuit->operations.count;
    return UNDULA_OK;
}

undula_status undula_circuit_cancel(undula_circuit *circuit)
{
    scope *open;
    UD_TRY(innermost(circuit, &open));
    struct ud_builder *builder = circuit->builder;
    for (scope *outer = builder->scopes; outer < open; outer++)
        while (outer->exits != NO_JUMP && outer->exits >= open->start.operations)
            outer->exits = circuit->operations.items[outer->exits].jump.to;
    if (open->kind == ELSE) circuit->operations.items[open->test].jump.to--;

    /* Declarations stay, as the caller may go on to use them. */
    open->start.registers = circuit->registers.count;
    open->start.inputs = circuit->inputs.count;
    open->start.clbits = circuit->clbits;
    ud_edit_undo(circuit, &open->start);
    builder->depth--;
    builder->last_test = NO_JUMP;
    return UNDULA_OK;
}
