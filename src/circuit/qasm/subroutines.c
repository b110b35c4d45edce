/* Subroutines, whose bodies are read anew at each call. */
#include "circuit/qasm/expression.h"
#include "circuit/qasm/jumps.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

/* A call that may expand to more statements than this has no end in sight. */
#define MANY_STATEMENTS 1e7

/* ---- Definitions ---- */

static undula_status parse_size_if_any(ud_reader *r, ud_selection *items)
{
    *items = (ud_selection){.count = 1, .is_single = ud_qasm_next(r) != '['};
    return items->is_single ? UNDULA_OK : ud_qasm_size(r, "qubits", &items->count);
}

static undula_status parse_parameter(ud_reader *r, ud_parameter *parameter)
{
    ud_symbol *pattern = &parameter->pattern;
    ud_word word = ud_qasm_word(r);
    *pattern = (ud_symbol){.kind = UD_SYMBOL_CELLS};
    pattern->is_constant = ud_token_is(&r->lexer.token, "readonly") || word == UD_WORD_CONST;
    if (pattern->is_constant || ud_token_is(&r->lexer.token, "mutable")) {
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(ud_qasm_array_type(r, pattern));
    } else if (word == UD_WORD_QUBIT || word == UD_WORD_QREG || word == UD_WORD_CREG) {
        UD_TRY(ud_qasm_advance(r));
        if (word == UD_WORD_QUBIT) UD_TRY(parse_size_if_any(r, &pattern->items));
    } else {
        UD_TRY(ud_qasm_type(r, &pattern->type));
    }
    UD_TRY(ud_qasm_new_name(r, "a parameter's name", &parameter->name));
    if (word == UD_WORD_QREG || word == UD_WORD_CREG) UD_TRY(parse_size_if_any(r, &pattern->items));
    if (word == UD_WORD_CREG)
        pattern->type = (ud_type){.base = UD_BITS, .width = pattern->items.count};
    if (word == UD_WORD_QUBIT || word == UD_WORD_QREG) pattern->kind = UD_SYMBOL_QUBITS;
    return UNDULA_OK;
}

static undula_status parse_signature(ud_reader *r, ud_subroutine *subroutine)
{
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    while (ud_qasm_next(r) != ')') {
        ud_parameter parameter;
        UD_TRY(parse_parameter(r, &parameter));
        UD_TRY(UD_LIST_ADD(r->parameters, &parameter, 1));
        subroutine->parameter_count++;
        subroutine->changes_arrays |= parameter.pattern.rank && !parameter.pattern.is_constant;
        if (ud_qasm_next(r) != ')') UD_TRY(ud_qasm_expect(r, ',', "',' or ')'"));
    }
    UD_TRY(ud_qasm_advance(r));
    subroutine->has_result = ud_qasm_next(r) == UD_TOKEN_ARROW;
    if (!subroutine->has_result) return UNDULA_OK;
    UD_TRY(ud_qasm_advance(r));
    return ud_qasm_type(r, &subroutine->result);
}

undula_status ud_subroutine_define(ud_reader *r)
{
    ud_subroutine subroutine = {.first_parameter = r->parameters.count};
    ud_token name;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_new_name(r, "the subroutine's name", &name));
    if (ud_qasm_name(r, &name)->subroutine != UD_NONE)
        return ud_qasm_fail(r, name.text,
                            "subroutine '%s' is already defined; give this one "
                            "another name",
                            ud_token_label(&name).text);
    UD_TRY(parse_signature(r, &subroutine));
    if (ud_qasm_next(r) != '{') return ud_qasm_unexpected(r, "'{'");
    subroutine.body = r->lexer;
    UD_TRY(ud_subroutine_skip_body(r, &subroutine));
    ud_name *meanings = ud_qasm_name(r, &name);
    *meanings = (ud_name){
        meanings->text,  meanings->length, UD_WORD_NONE, UD_NONE, (uint32_t)r->subroutines.count,
        meanings->symbol};
    return UD_LIST_ADD(r->subroutines, &subroutine, 1);
}

undula_status ud_subroutines_check(ud_reader *r)
{
    for (size_t i = 0; i < r->subroutines.count; i++) {
        r->lexer = r->subroutines.items[i].body;
        UD_TRY(ud_qasm_skip_statement(r));
    }
    return UNDULA_OK;
}

/* ---- Calls ---- */

static undula_status pass_qubits(ud_reader *r, const ud_parameter *parameter)
{
    ud_symbol symbol = parameter->pattern;
    ud_place given;
    uint32_t number = 0;
    UD_TRY(ud_place_parse_qubits(r, &given));
    if (given.items.count != symbol.items.count)
        return ud_qasm_fail(r, given.name.text, "parameter '%s' takes %u qubit%s, not %u",
                            ud_token_label(&parameter->name).text, symbol.items.count,
                            ud_qasm_plural(symbol.items.count), given.items.count);
    given.items.is_single = symbol.items.is_single;
    symbol.items = given.items;
    return ud_symbol_add(r, symbol, &number);
}

static undula_status pass_array(ud_reader *r, const ud_parameter *parameter)
{
    ud_symbol symbol = parameter->pattern;
    ud_place given;
    uint32_t number = 0;
    UD_TRY(ud_place_parse(r, &given, NULL));
    const ud_symbol *array = &r->symbols.items[given.symbol];
    bool fits = given.rank == symbol.rank && array->type.base == symbol.type.base &&
                (symbol.is_constant || !array->is_constant);
    for (uint32_t i = 0; fits && i < symbol.rank; i++) {
        uint32_t size =
            given.rank > 1 ? array->shape[array->rank - given.rank + i] : given.items.count;
        fits = !symbol.shape[i] || symbol.shape[i] == size;
        symbol.shape[i] = size;
    }
    if (!fits)
        return ud_qasm_fail(r, given.name.text,
                            "'%s' is not the kind of array that parameter '%s' "
                            "takes",
                            ud_token_label(&given.name).text,
                            ud_token_label(&parameter->name).text);
    symbol.items = given.items;
    symbol.type = array->type;
    return ud_symbol_add(r, symbol, &number);
}

static undula_status pass_value(ud_reader *r, const ud_parameter *parameter)
{
    const ud_token start = r->lexer.token;
    ud_datum value;
    uint32_t number = 0;
    UD_TRY(ud_qasm_value_for(r, parameter->pattern.type, &value));
    UD_TRY(ud_symbol_add_local(r, start.text, parameter->pattern.type, false, &number));
    const ud_place place = ud_place_of(r, number, &start);
    return ud_place_write(r, &place, value);
}

/* Adds a symbol for each, as yet without its name, which would hide the caller's. */
static undula_status pass_arguments(ud_reader *r, const ud_token *name, const ud_subroutine *called)
{
    size_t given = 0;
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    for (; ud_qasm_next(r) != ')' && given < called->parameter_count; given++) {
        const ud_parameter *parameter = &r->parameters.items[called->first_parameter + given];
        if (parameter->pattern.kind == UD_SYMBOL_QUBITS)
            UD_TRY(pass_qubits(r, parameter));
        else
            UD_TRY(parameter->pattern.rank ? pass_array(r, parameter) : pass_value(r, parameter));
        if (ud_qasm_next(r) != ')') UD_TRY(ud_qasm_expect(r, ',', "',' or ')'"));
    }
    if (ud_qasm_next(r) == ')' && given == called->parameter_count) return ud_qasm_advance(r);
    return ud_qasm_fail(r, name->text, "subroutine '%s' takes %zu argument%s, in its brackets",
                        ud_token_label(name).text, called->parameter_count,
                        ud_qasm_plural(called->parameter_count));
}

static undula_status run_body(ud_reader *r, ud_region *region)
{
    const ud_exits outer_exits = r->exits;
    ud_target on_return = {.region = region};
    if (r->result != UD_NONE) UD_TRY(UD_LIST_ADD(region->assigned, &r->result, 1));
    r->exits = (ud_exits){.on_return = &on_return, .on_end = outer_exits.on_end};
    undula_status status = ud_qasm_body(r);
    r->exits = outer_exits;
    if (!status && r->result != UD_NONE && !r->leaving && !on_return.jumps)
        return ud_qasm_fail(r, r->lexer.previous_end - 1, "the subroutine ends without a 'return'");
    return status ? status : ud_jump_land(r, &on_return);
}

static undula_status run_call(ud_reader *r, ud_subroutine *called, uint32_t result)
{
    const ud_lexer caller = r->lexer;
    const size_t outer_frame = r->frame, first = r->symbols.count - called->parameter_count;
    const uint32_t outer_result = r->result;
    const uint64_t open_call_from = r->open_call_from;
    const bool was_running = called->is_running;
    if (!open_call_from && (was_running || called->most_statements > MANY_STATEMENTS))
        r->open_call_from = ud_qasm_work(r);
    called->is_running = true;
    r->lexer = called->body;
    r->frame = r->scope;
    r->result = result;
    for (size_t i = 0; i < called->parameter_count; i++)
        UD_TRY(ud_symbol_bind(r, (uint32_t)(first + i),
                              &r->parameters.items[called->first_parameter + i].name));
    UD_TRY(ud_region_run(r, run_body));
    ud_qasm_count_rereading(r, called->body.token.text);
    called->is_running = was_running;
    r->open_call_from = open_call_from;
    r->lexer = caller;
    r->frame = outer_frame;
    r->result = outer_result;
    return ud_symbols_drop(r, first);
}

undula_status ud_subroutine_call(ud_reader *r, ud_datum *value)
{
    const ud_token name = r->lexer.token;
    ud_subroutine *called = &r->subroutines.items[ud_qasm_name(r, &name)->subroutine];
    if (value && !called->has_result)
        return ud_qasm_fail(r, name.text, "subroutine '%s' returns nothing",
                            ud_token_label(&name).text);
    if (called->least_statements > UD_CIRCUIT_MAX_OPERATIONS)
        return ud_qasm_over_limit(r, name.text,
                                  "this call expands to %.10g statements or more; the "
                                  "limit is %d",
                                  called->least_statements, UD_CIRCUIT_MAX_OPERATIONS);
    if (r->open_call_from && ud_qasm_is_out_of_patience(r, r->open_call_from))
        return ud_qasm_over_limit(r, name.text,
                                  "the calls of '%s' have not ended within the limit of %d steps; "
                                  "if they do end, write them as a 'for' loop",
                                  ud_token_label(&name).text, UD_QASM_PATIENCE);
    size_t outer = 0;
    uint32_t result = UD_NONE;
    UD_TRY(ud_qasm_enter(r, &outer));
    if (called->has_result)
        UD_TRY(ud_symbol_add_local(r, name.text, called->result, false, &result));
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(pass_arguments(r, &name, called));
    UD_TRY(run_call(r, called, result));
    if (value) {
        const ud_place place = ud_place_of(r, result, &name);
        UD_TRY(ud_place_read(r, &place, value));
        UD_TRY(ud_symbol_lend_bits(r, result));
    }
    return ud_qasm_leave(r, outer);
}

undula_status ud_subroutine_return(ud_reader *r)
{
    const ud_token word = r->lexer.token;
    if (!r->exits.on_return) return ud_qasm_fail(r, word.text, "this 'return' is in no subroutine");
    UD_TRY(ud_qasm_advance(r));
    if (r->result != UD_NONE) {
        const ud_place place = ud_place_of(r, r->result, &word);
        ud_datum value;
        UD_TRY(ud_qasm_value_for(r, ud_place_type(r, &place), &value));
        UD_TRY(ud_place_write(r, &place, value));
    }
    r->leaving = r->exits.on_return;
    return ud_qasm_expect(r, ';', "';'");
}
