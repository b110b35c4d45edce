#include "circuit/qasm/calls.h"

#include <math.h>

#include "circuit/qasm/expression.h"
#include "circuit/qasm/variables.h"

/* Up to this many qubits are checked for repeats pair by pair. */
#define FEW_QUBITS 8

/* ---- Operands ---- */

undula_status ud_call_parse_operands(ud_reader *r)
{
    while (ud_qasm_next(r) != ';') {
        ud_place place;
        UD_TRY(ud_place_parse_qubits(r, &place));
        UD_QASM_PUSH(r->operands, place);
        if (ud_qasm_next(r) != ',') break;
        UD_TRY(ud_qasm_advance(r));
    }
    return UNDULA_OK;
}

/* Gives the place of a qubit that has come before, or `count`. */
static undula_status find_repeat(ud_reader *r, const uint32_t *qubits, size_t count, size_t *place)
{
    if (count <= FEW_QUBITS) {
        for (*place = 0; *place < count; ++*place)
            for (size_t i = 0; i < *place; i++)
                if (qubits[i] == qubits[*place]) return UNDULA_OK;
        return UNDULA_OK;
    }
    size_t known = r->flags.count, needed = r->defining ? r->defining->qubits : r->circuit->qubits;
    if (needed > known) {
        UD_TRY(UD_LIST_ADD(r->flags, NULL, needed - known));
        memset(r->flags.items + known, 0, needed - known);
    }
    for (*place = 0; *place < count && !r->flags.items[qubits[*place]]; ++*place)
        r->flags.items[qubits[*place]] = 1;
    for (size_t i = 0; i < *place; i++) r->flags.items[qubits[i]] = 0;
    r->work += count / 16;
    return UNDULA_OK;
}

static undula_status fail_repeat(const ud_reader *r, const ud_place *operand, uint32_t qubit)
{
    const ud_token *name = &operand->name;
    if (operand->symbol == UD_NONE || r->symbols.items[operand->symbol].items.is_single)
        return ud_qasm_fail(r, name->text, "qubit '%s' is given twice to one gate",
                            ud_token_label(name).text);
    uint32_t index = 0;
    while (ud_selection_at(r, r->symbols.items[operand->symbol].items, index) != qubit) index++;
    return ud_qasm_fail(r, name->text, "%s[%u] is given twice to one gate",
                        ud_token_label(name).text, index);
}

undula_status ud_call_list_qubits(ud_reader *r, size_t first, uint32_t index)
{
    size_t start = r->qubits.count, repeat = 0;
    for (size_t i = first; i < r->operands.count; i++) {
        ud_selection items = r->operands.items[i].items;
        if (index != UD_NONE)
            UD_QASM_PUSH(r->qubits, ud_selection_at(r, items, items.is_single ? 0 : index));
        for (uint32_t k = 0; index == UD_NONE && k < items.count; k++)
            UD_QASM_PUSH(r->qubits, ud_selection_at(r, items, k));
    }
    size_t count = r->qubits.count - start;
    if (count < 2) return UNDULA_OK;
    UD_TRY(find_repeat(r, r->qubits.items + start, count, &repeat));
    if (repeat == count) return UNDULA_OK;
    uint32_t qubit = r->qubits.items[start + repeat];
    const ud_place *operand = &r->operands.items[first];
    for (size_t length; repeat >= (length = index == UD_NONE ? operand->items.count : 1); operand++)
        repeat -= length;
    return fail_repeat(r, operand, qubit);
}

/* How many times a statement applies: once, or once for each qubit of its registers. */
static undula_status find_width(const ud_reader *r, size_t first, uint32_t *width)
{
    const ud_place *whole = NULL;
    for (size_t i = first; i < r->operands.count; i++) {
        const ud_place *next = &r->operands.items[i];
        if (next->items.is_single) continue;
        if (whole && whole->items.count != next->items.count)
            return ud_qasm_fail(r, next->name.text,
                                "registers '%s' and '%s' have sizes %u and %u; whole registers "
                                "in one statement must match",
                                ud_token_label(&whole->name).text, ud_token_label(&next->name).text,
                                whole->items.count, next->items.count);
        whole = next;
    }
    *width = whole ? whole->items.count : 1;
    return UNDULA_OK;
}

/* ---- Adding a call ---- */

/* A whole power repeats its gate, unless that is as simple as a rotation. */
static double cost_of(const ud_reader *r, const ud_call *call)
{
    const ud_definition *callee = &r->definitions.items[call->definition];
    double operations = callee->operations;
    if (callee->gate && callee->parameters < 2) return operations;
    for (size_t i = 0; i < call->modifier_count; i++) {
        const ud_modifier *modifier = &r->modifiers.items[call->modifiers + i];
        if (modifier->word == UD_WORD_POW && ud_datum_is_number(modifier->amount))
            operations *= fmax(1, fabs(modifier->amount.number.real));
    }
    return operations;
}

static undula_status add_to_body(ud_reader *r, const char *at, const ud_call *call)
{
    ud_definition *body = r->defining;
    const ud_definition *callee = &r->definitions.items[call->definition];
    if (callee->depth >= UD_CIRCUIT_MAX_NESTING)
        return ud_qasm_over_limit(r, at, "gate definitions nest deeper than the limit of %d",
                                  UD_CIRCUIT_MAX_NESTING);
    body->depth = UD_MAX(body->depth, callee->depth + 1);
    if (callee->opaque.text) body->opaque = callee->opaque;
    /* A gate made only of empty ones is left out: a tower of them could take for ever to expand. */
    if (callee->gates == 0 && callee->depth > 1) return UNDULA_OK;
    body->gates += callee->gates;
    body->operations += cost_of(r, call);
    UD_QASM_PUSH(r->calls, *call);
    return UNDULA_OK;
}

undula_status ud_call_broadcast(ud_reader *r, const char *at, ud_call call, size_t first)
{
    const ud_token *opaque = &r->definitions.items[call.definition].opaque;
    uint32_t width = 1;
    UD_TRY(find_width(r, first, &width));
    if (!r->defining && opaque->text)
        return ud_qasm_fail(r, at, "gate '%s' is opaque, so it cannot be simulated; give it a body",
                            ud_token_label(opaque).text);
    if (!r->defining) UD_TRY(ud_qasm_count(r, at, cost_of(r, &call) * width));
    for (uint32_t i = 0; i < width && (r->defining || !ud_qasm_is_counting(r)); i++) {
        call.qubits = r->qubits.count;
        UD_TRY(ud_call_list_qubits(r, first, i));
        UD_TRY(r->defining ? add_to_body(r, at, &call)
                           : ud_qasm_blame(r, at, ud_call_expand(r, &call)));
        if (!r->defining) r->qubits.count = call.qubits;
    }
    r->operands.count = first;
    if (r->defining) return UNDULA_OK;
    r->modifiers.count = call.modifiers;
    r->angles.count = call.angles;
    return UNDULA_OK;
}

/* ---- The statement ---- */

static undula_status parse_amount(ud_reader *r, ud_modifier *modifier)
{
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    const char *at = ud_qasm_here(r);
    if (modifier->word == UD_WORD_POW) {
        UD_TRY(ud_qasm_angle(r, UD_DIVIDE_REAL, &modifier->amount));
    } else {
        int64_t *count = &modifier->amount.number.integer;
        UD_TRY(ud_qasm_known_integer(r, "a number of controls", count));
        if (*count < 0 || *count > UD_CIRCUIT_MAX_BITS)
            return ud_qasm_fail(r, at, "a number of controls is from 0 to %d", UD_CIRCUIT_MAX_BITS);
    }
    return ud_qasm_expect(r, ')', "')'");
}

static undula_status parse_modifiers(ud_reader *r, ud_call *call)
{
    for (ud_word word; (word = ud_qasm_word(r)) >= UD_WORD_CTRL && word <= UD_WORD_POW;) {
        ud_modifier modifier = {word, ud_datum_integer(1)};
        UD_TRY(ud_qasm_advance(r));
        if (word == UD_WORD_INV)
            modifier = (ud_modifier){UD_WORD_POW, ud_datum_real(-1)};
        else if (word == UD_WORD_POW || ud_qasm_next(r) == '(')
            UD_TRY(parse_amount(r, &modifier));
        if (modifier.word != UD_WORD_POW)
            call->controls =
                (uint32_t)UD_MIN(call->controls + modifier.amount.number.integer, INT32_MAX);
        UD_QASM_PUSH(r->modifiers, modifier);
        call->modifier_count++;
        UD_TRY(ud_qasm_expect(r, '@', "'@'"));
    }
    return UNDULA_OK;
}

/* Qiskit gives some gates complex numbers or a Pauli label, which their bodies do not use. This
 * passes over one, if it comes next. */
static bool skip_label(ud_reader *r)
{
    ud_lexer ahead = r->lexer;
    const ud_token *token = &ahead.token;
    bool is_label = token->kind == UD_TOKEN_NAME && ud_symbol_find(r, token) == UD_NONE;
    for (size_t i = 0; is_label && i < token->length; i++)
        is_label = strchr("IXYZ", token->text[i]);
    if (is_label && ud_lexer_advance(&ahead)) return false;
    while (token->kind == UD_TOKEN_REAL || token->kind == UD_TOKEN_INTEGER || token->kind == '+' ||
           token->kind == '-' || ud_token_is(token, "j")) {
        is_label |= token->kind == UD_TOKEN_NAME && token->text == ahead.previous_end;
        if (ud_lexer_advance(&ahead)) return false;
    }
    if (!is_label || (token->kind != ',' && token->kind != ')')) return false;
    r->lexer = ahead;
    return true;
}

static undula_status parse_angles(ud_reader *r, bool are_used)
{
    if (ud_qasm_next(r) != '(') return UNDULA_OK;
    UD_TRY(ud_qasm_advance(r));
    while (ud_qasm_next(r) != ')') {
        ud_datum angle = ud_datum_real(0);
        if (are_used || !skip_label(r)) UD_TRY(ud_qasm_angle(r, UD_DIVIDE_WARILY, &angle));
        UD_QASM_PUSH(r->angles, angle);
        if (ud_qasm_next(r) != ')') UD_TRY(ud_qasm_expect(r, ',', "',' or ')'"));
    }
    return ud_qasm_advance(r);
}

static inline undula_status check_count(const ud_reader *r, const ud_token *name, const char *what,
                                        size_t wanted, size_t given)
{
    if (given == wanted) return UNDULA_OK;
    return ud_qasm_fail(r, name->text, "gate '%s' takes %zu %s%s, not %zu",
                        ud_token_label(name).text, wanted, what, ud_qasm_plural(wanted), given);
}

undula_status ud_call_parse(ud_reader *r)
{
    ud_call call = {.modifiers = r->modifiers.count, .angles = r->angles.count};
    size_t first = r->operands.count;
    UD_TRY(parse_modifiers(r, &call));
    const ud_token name = r->lexer.token;
    if (name.kind != UD_TOKEN_NAME) return ud_qasm_unexpected(r, "a gate");
    UD_TRY(ud_definition_find(r, &name, &call.definition));
    const ud_gate *gate = r->definitions.items[call.definition].gate;
    bool is_delay = gate && *gate->name == 'd' && strcmp(gate->name, "delay") == 0;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(parse_angles(r, r->definitions.items[call.definition].uses_parameters));
    UD_TRY(check_count(r, &name, "parameter", r->definitions.items[call.definition].parameters,
                       r->angles.count - call.angles));
    if (is_delay) { /* which is in time steps, and those count down from 0 */
        ud_datum *steps = &r->angles.items[call.angles];
        *steps = ud_datum_unary(&r->calculator, '-', *steps);
    }
    ud_datum duration;
    if (ud_qasm_next(r) == '[' && r->version > 2) UD_TRY(ud_qasm_duration(r, &duration));
    UD_TRY(ud_call_parse_operands(r));
    UD_TRY(ud_qasm_expect(r, ';', "';'"));

    uint32_t own = r->definitions.items[call.definition].qubits;
    /* A global phase may name the qubits that it is meant for. */
    if (!own && gate) r->operands.count = UD_MIN(r->operands.count, first + call.controls);
    UD_TRY(check_count(r, &name, "qubit", (size_t)own + call.controls, r->operands.count - first));
    return ud_call_broadcast(r, name.text, call, first);
}
