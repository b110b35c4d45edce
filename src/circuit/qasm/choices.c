/* if and switch, and the statements that leave early. */
#include "circuit/qasm/expression.h"
#include "circuit/qasm/jumps.h"
#include "circuit/qasm/statements.h"

/* Runs the block that comes next under a condition. If others follow, it then leaves for `end`. */
static undula_status run_choice(ud_reader *r, ud_datum condition, ud_target *end, bool is_case)
{
    ud_target otherwise = {.region = end->region};
    UD_TRY(ud_jump_unless(r, condition, &otherwise));
    UD_TRY(r->leaving ? ud_qasm_skip_statement(r) : ud_qasm_block(r));
    bool others_follow = is_case ? ud_qasm_next(r) != '}' : ud_qasm_word(r) == UD_WORD_ELSE;
    if (others_follow && !r->leaving) r->leaving = end;
    return ud_jump_land(r, &otherwise);
}

static undula_status run_if(ud_reader *r, ud_region *region)
{
    ud_target end = {.region = region};
    bool has_else;
    do {
        ud_datum condition;
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(ud_qasm_condition(r, &condition));
        UD_TRY(run_choice(r, condition, &end, false));
        has_else = ud_qasm_word(r) == UD_WORD_ELSE;
        if (has_else) UD_TRY(ud_qasm_advance(r));
    } while (has_else && !r->leaving && ud_qasm_word(r) == UD_WORD_IF);
    if (has_else) UD_TRY(ud_qasm_block(r));
    return ud_jump_land(r, &end);
}

undula_status ud_qasm_if(ud_reader *r)
{
    return ud_region_run(r, run_if);
}

static undula_status parse_case(ud_reader *r, ud_datum value, ud_datum *matches)
{
    ud_calculator *c = &r->calculator;
    bool is_default = ud_token_is(&r->lexer.token, "default");
    *matches = ud_datum_as(ud_datum_integer(is_default), UD_BOOL, 0);
    if (is_default) return ud_qasm_advance(r);
    if (!ud_token_is(&r->lexer.token, "case")) return ud_qasm_unexpected(r, "'case' or 'default'");
    do {
        ud_datum label;
        UD_TRY(ud_qasm_advance(r));
        if (ud_qasm_next(r) == '{') break;
        const char *at = ud_qasm_here(r);
        UD_TRY(ud_qasm_expression(r, UD_DIVIDE_WHOLE, &label));
        *matches =
            ud_datum_binary(c, '|', *matches, ud_datum_binary(c, UD_TOKEN_EQUAL, value, label));
        UD_TRY(ud_qasm_settle(r, at));
    } while (ud_qasm_next(r) == ',');
    return UNDULA_OK;
}

static undula_status run_switch(ud_reader *r, ud_region *region)
{
    ud_target end = {.region = region};
    ud_datum value;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    UD_TRY(ud_qasm_expression(r, UD_DIVIDE_WHOLE, &value));
    UD_TRY(ud_qasm_expect(r, ')', "')'"));
    UD_TRY(ud_qasm_expect(r, '{', "'{'"));
    for (bool had_default = false; ud_qasm_next(r) != '}';) {
        ud_datum matches;
        if (had_default) return ud_qasm_unexpected(r, "'}' after the default");
        had_default = ud_token_is(&r->lexer.token, "default");
        UD_TRY(parse_case(r, value, &matches));
        if (ud_qasm_next(r) != '{') return ud_qasm_unexpected(r, "'{'");
        UD_TRY(r->leaving ? ud_qasm_skip_statement(r) : run_choice(r, matches, &end, true));
    }
    UD_TRY(ud_qasm_advance(r));
    return ud_jump_land(r, &end);
}

undula_status ud_qasm_switch(ud_reader *r)
{
    return ud_region_run(r, run_switch);
}

undula_status ud_qasm_exit(ud_reader *r)
{
    ud_word word = ud_qasm_word(r);
    ud_target *target = word == UD_WORD_BREAK      ? r->exits.on_break
                        : word == UD_WORD_CONTINUE ? r->exits.on_continue
                                                   : r->exits.on_end;
    if (!target)
        return ud_qasm_fail(r, ud_qasm_here(r), "this '%s' is in no loop",
                            ud_token_label(&r->lexer.token).text);
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, ';', "';'"));
    /* The statement that called a subroutine is read to its end, whatever happens in there. */
    if (word == UD_WORD_END && r->exits.on_return) {
        UD_TRY(ud_jump(r, target));
        target = r->exits.on_return;
    }
    r->leaving = target;
    return UNDULA_OK;
}
