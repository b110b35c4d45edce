#include "circuit/qasm/definitions.h"

#include "base/memory.h"

#define GATES_BETWEEN_REPORTS 4096

struct ud_body_call {
    size_t definition, code, operands;
};

/* The names that a definition's body may use. */
typedef struct scope {
    ud_names parameters, qubits;
    size_t *last_use; /* per qubit: the call that last named it, counted from 1 */
    size_t calls_read;
} scope;

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static undula_status add_definition(ud_definitions *all, const ud_definition *definition)
{
    UD_TRY(ud_grow(&all->items, &all->capacity, all->count + 1, sizeof *definition));
    all->items[all->count] = *definition;
    return ud_names_set(&all->names, &definition->name, all->count++);
}

undula_status ud_definitions_start(ud_definitions *definitions)
{
    for (const ud_gate *gate = ud_gates; gate < ud_gates + ud_gate_count; gate++) {
        ud_definition definition = {.name = {UD_TOKEN_NAME, gate->name, strlen(gate->name)},
                                    .gate = gate,
                                    .parameters = (size_t)gate->parameters,
                                    .qubits = (size_t)gate->controls + (size_t)gate->targets,
                                    .operations = 1};
        UD_TRY(add_definition(definitions, &definition));
    }
    return UNDULA_OK;
}

void ud_definitions_free(ud_definitions *definitions)
{
    ud_names_free(&definitions->names);
    ud_free(definitions->items);
    ud_free(definitions->calls);
    ud_free(definitions->operands);
    ud_free(definitions->code.items);
    ud_free(definitions->angles);
    ud_free(definitions->qubits);
}

/* ---- Calls ---- */

static undula_status fail_undefined(const ud_definitions *all, const ud_lexer *lexer,
                                    const ud_token *name)
{
    for (size_t i = 0; i < ud_gate_count; i++)
        if (ud_same_word(name->text, name->length, all->items[i].gate->name))
            return ud_lexer_fail(lexer, name->text, "gate '%s' is not defined; did you mean '%s'?",
                                 ud_token_label(name).text, all->items[i].gate->name);
    return ud_lexer_fail(
        lexer, name->text,
        "gate '%s' is not defined; give it a 'gate' statement before its first use",
        ud_token_label(name).text);
}

undula_status ud_call_head_parse(ud_definitions *definitions, ud_lexer *lexer,
                                 const ud_names *parameters, ud_call_head *head)
{
    *head = (ud_call_head){.name = lexer->token, .code = definitions->code.count};
    head->definition = ud_names_find(&definitions->names, &head->name);
    if (head->definition == UD_NO_NAME) return fail_undefined(definitions, lexer, &head->name);
    UD_TRY(ud_lexer_advance(lexer));
    size_t given, wanted = definitions->items[head->definition].parameters;
    UD_TRY(ud_expressions_parse(lexer, parameters, &definitions->code, &given));
    if (given == wanted) return UNDULA_OK;
    return ud_lexer_fail(lexer, head->name.text, "gate '%s' takes %zu parameter%s, not %zu",
                         ud_token_label(&head->name).text, wanted, plural(wanted), given);
}

undula_status ud_call_check_qubits(const ud_definitions *definitions, const ud_lexer *lexer,
                                   const ud_call_head *head, size_t given)
{
    size_t wanted = definitions->items[head->definition].qubits;
    if (given == wanted) return UNDULA_OK;
    return ud_lexer_fail(lexer, head->name.text, "gate '%s' takes %zu qubit%s, not %zu",
                         ud_token_label(&head->name).text, wanted, plural(wanted), given);
}

/* ---- Reading a definition ---- */

static undula_status parse_formals(ud_lexer *lexer, scope *names, ud_names *into)
{
    for (;;) {
        ud_token name = lexer->token;
        UD_TRY(ud_lexer_expect(lexer, UD_TOKEN_NAME, "a name"));
        if (ud_token_is(&name, "pi") || ud_names_find(&names->parameters, &name) != UD_NO_NAME ||
            ud_names_find(&names->qubits, &name) != UD_NO_NAME)
            return ud_lexer_fail(lexer, name.text, "the name '%s' is taken; choose another",
                                 ud_token_label(&name).text);
        UD_TRY(ud_names_set(into, &name, into->count));
        if (lexer->token.kind != ',') return UNDULA_OK;
        UD_TRY(ud_lexer_advance(lexer));
    }
}

static undula_status parse_signature(ud_lexer *lexer, scope *names)
{
    if (lexer->token.kind == '(') {
        UD_TRY(ud_lexer_advance(lexer));
        if (lexer->token.kind != ')') UD_TRY(parse_formals(lexer, names, &names->parameters));
        UD_TRY(ud_lexer_expect(lexer, ')', "',' or ')'"));
    }
    UD_TRY(parse_formals(lexer, names, &names->qubits));
    names->last_use = ud_alloc_zeroed(names->qubits.count, sizeof *names->last_use);
    return names->last_use ? UNDULA_OK : UNDULA_ENOMEM;
}

/* Reads "a, b;" onto the end of all->operands. */
static undula_status parse_body_operands(ud_definitions *all, ud_lexer *lexer, scope *names,
                                         bool distinct)
{
    names->calls_read++;
    for (;;) {
        ud_token name = lexer->token;
        UD_TRY(ud_lexer_expect(lexer, UD_TOKEN_NAME, "a qubit's name"));
        size_t qubit = ud_names_find(&names->qubits, &name);
        if (qubit == UD_NO_NAME || lexer->token.kind == '[')
            return ud_lexer_fail(lexer, name.text,
                                 "a gate's body can use only that gate's own qubits, by name and "
                                 "without an index; '%s' is not such a use",
                                 ud_token_label(&name).text);
        if (distinct && names->last_use[qubit] == names->calls_read)
            return ud_lexer_fail(lexer, name.text, "qubit '%s' is given twice to one gate",
                                 ud_token_label(&name).text);
        names->last_use[qubit] = names->calls_read;
        UD_TRY(ud_grow(&all->operands, &all->operand_capacity, all->operand_count + 1,
                       sizeof *all->operands));
        all->operands[all->operand_count++] = (uint32_t)qubit;
        if (lexer->token.kind != ',') return ud_lexer_expect(lexer, ';', "';'");
        UD_TRY(ud_lexer_advance(lexer));
    }
}

static undula_status parse_body_call(ud_definitions *all, ud_lexer *lexer, scope *names,
                                     ud_definition *definition)
{
    ud_call_head head;
    size_t operands = all->operand_count;
    UD_TRY(ud_call_head_parse(all, lexer, &names->parameters, &head));
    UD_TRY(parse_body_operands(all, lexer, names, true));
    UD_TRY(ud_call_check_qubits(all, lexer, &head, all->operand_count - operands));

    const ud_definition *callee = &all->items[head.definition];
    if (callee->depth >= UD_CIRCUIT_MAX_NESTING)
        return ud_lexer_over_limit(lexer, head.name.text,
                                   "gate definitions nest deeper than the limit of %d",
                                   UD_CIRCUIT_MAX_NESTING);
    definition->depth = UD_MAX(definition->depth, callee->depth + 1);
    definition->operations += callee->operations;
    if (callee->opaque.text) definition->opaque = callee->opaque;
    /* Calls that come to nothing are left out: a tower of them could take for ever to expand. */
    if (callee->operations == 0) return UNDULA_OK;
    UD_TRY(ud_grow(&all->calls, &all->call_capacity, all->call_count + 1, sizeof *all->calls));
    all->calls[all->call_count++] = (ud_body_call){head.definition, head.code, operands};
    definition->call_count++;
    return UNDULA_OK;
}

static undula_status parse_body_statement(ud_definitions *all, ud_lexer *lexer, scope *names,
                                          ud_definition *definition)
{
    static const char *const barred[] = {"measure", "reset", "if",  "gate",
                                         "opaque",  "qreg",  "creg"};
    const ud_token *token = &lexer->token;
    if (token->kind == ';') return ud_lexer_advance(lexer);
    if (token->kind != UD_TOKEN_NAME) return ud_lexer_unexpected(lexer, "a gate or '}'");
    if (ud_token_is(token, "barrier")) {
        UD_TRY(ud_lexer_advance(lexer));
        return parse_body_operands(all, lexer, names, false);
    }
    for (size_t i = 0; i < UD_COUNT(barred); i++)
        if (ud_token_is(token, barred[i]))
            return ud_lexer_fail(lexer, token->text, "'%s' cannot stand in the body of gate '%s'",
                                 barred[i], ud_token_label(&definition->name).text);
    if (token->length == definition->name.length &&
        memcmp(token->text, definition->name.text, token->length) == 0)
        return ud_lexer_fail(lexer, token->text,
                             "gate '%s' calls itself, so it would expand without end",
                             ud_token_label(token).text);
    return parse_body_call(all, lexer, names, definition);
}

static bool may_replace(const ud_definitions *all, const ud_definition *known)
{
    if (!known->gate || known->gate->origin == UD_GATE_LANGUAGE) return false;
    return known->gate->origin == UD_GATE_ADDITION || !all->has_qelib;
}

static undula_status parse_definition(ud_definitions *all, ud_lexer *lexer, scope *names)
{
    bool opaque = ud_token_is(&lexer->token, "opaque");
    UD_TRY(ud_lexer_advance(lexer));
    ud_definition definition = {.name = lexer->token, .first_call = all->call_count, .depth = 1};
    UD_TRY(ud_lexer_expect(lexer, UD_TOKEN_NAME, "the gate's name"));
    size_t known = ud_names_find(&all->names, &definition.name);
    if (known != UD_NO_NAME && !may_replace(all, &all->items[known]))
        return ud_lexer_fail(lexer, definition.name.text,
                             "gate '%s' is already defined; give this one another name",
                             ud_token_label(&definition.name).text);
    UD_TRY(parse_signature(lexer, names));
    definition.parameters = names->parameters.count;
    definition.qubits = names->qubits.count;

    if (opaque) {
        UD_TRY(ud_lexer_expect(lexer, ';', "';'"));
        bool in_library = known != UD_NO_NAME && all->items[known].qubits == definition.qubits &&
                          all->items[known].parameters == definition.parameters;
        definition.opaque = definition.name;
        return in_library ? UNDULA_OK : add_definition(all, &definition);
    }
    UD_TRY(ud_lexer_expect(lexer, '{', "'{'"));
    while (lexer->token.kind != '}') UD_TRY(parse_body_statement(all, lexer, names, &definition));
    UD_TRY(ud_lexer_advance(lexer));
    return add_definition(all, &definition);
}

undula_status ud_definitions_parse(ud_definitions *definitions, ud_lexer *lexer)
{
    scope names = {0};
    undula_status status = parse_definition(definitions, lexer, &names);
    ud_names_free(&names.parameters);
    ud_names_free(&names.qubits);
    ud_free(names.last_use);
    return status;
}

/* ---- Expanding a call ---- */

typedef struct expansion {
    ud_definitions *all;
    const ud_lexer *lexer;
    const ud_call_head *head;
    undula_circuit *circuit;
    ud_monitor *monitor;
} expansion;

/* Where a call's arguments start in all->angles and all->qubits. */
typedef struct frame {
    size_t angles, qubits;
} frame;

/* Makes room for a call's arguments at `inner`, and evaluates its angles there. */
static undula_status enter(const expansion *e, const ud_definition *callee, size_t code,
                           frame outer, frame inner)
{
    ud_definitions *all = e->all;
    UD_TRY(ud_grow(&all->angles, &all->angle_capacity, inner.angles + callee->parameters + 1,
                   sizeof *all->angles));
    UD_TRY(ud_grow(&all->qubits, &all->qubit_capacity, inner.qubits + callee->qubits,
                   sizeof *all->qubits));
    if (ud_expressions_evaluate(&all->code, code, callee->parameters, all->angles + outer.angles,
                                all->angles + inner.angles))
        return UNDULA_OK;
    return ud_lexer_fail(
        e->lexer, e->head->name.text,
        "a parameter of gate '%s' is not a finite real number; look for a division "
        "by zero, an overflow, or a root or logarithm of a negative number",
        ud_token_label(&callee->name).text);
}

static undula_status expand(const expansion *e, const ud_definition *definition, frame outer)
{
    ud_definitions *all = e->all;
    if (definition->gate) {
        if ((e->circuit->operations.count + 1) % GATES_BETWEEN_REPORTS == 0)
            UD_TRY(ud_progress(e->monitor, 0));
        return ud_circuit_add_gate(e->circuit, definition->gate, all->qubits + outer.qubits,
                                   all->angles + outer.angles);
    }
    frame inner = {outer.angles + definition->parameters, outer.qubits + definition->qubits};
    for (size_t i = 0; i < definition->call_count; i++) {
        const ud_body_call *call = &all->calls[definition->first_call + i];
        const ud_definition *callee = &all->items[call->definition];
        UD_TRY(enter(e, callee, call->code, outer, inner));
        for (size_t k = 0; k < callee->qubits; k++)
            all->qubits[inner.qubits + k] =
                all->qubits[outer.qubits + all->operands[call->operands + k]];
        UD_TRY(expand(e, callee, inner));
    }
    return UNDULA_OK;
}

undula_status ud_call_expand(ud_definitions *definitions, const ud_lexer *lexer,
                             const ud_call_head *head, const uint32_t *qubits,
                             undula_circuit *circuit, ud_monitor *monitor)
{
    const expansion e = {definitions, lexer, head, circuit, monitor};
    const ud_definition *definition = &definitions->items[head->definition];
    const frame top = {0, 0};
    UD_TRY(enter(&e, definition, head->code, top, top));
    memcpy(definitions->qubits, qubits, definition->qubits * sizeof *qubits);
    return expand(&e, definition, top);
}
