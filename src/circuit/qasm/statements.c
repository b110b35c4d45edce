#include "circuit/qasm/statements.h"

#include "circuit/qasm/calls.h"
#include "circuit/qasm/variables.h"

typedef enum allowed { ANYWHERE, OUTSIDE_GATES, AT_TOP_LEVEL } allowed;

static undula_status refuse_else(ud_reader *r)
{
    return ud_qasm_fail(r, ud_qasm_here(r), "this 'else' follows no 'if'");
}

static const struct {
    undula_status (*run)(ud_reader *r);
    allowed where;
} by_word[] = {
    [UD_WORD_OPENQASM] = {ud_qasm_version, AT_TOP_LEVEL},
    [UD_WORD_INCLUDE] = {ud_qasm_include, AT_TOP_LEVEL},
    [UD_WORD_BARRIER] = {ud_qasm_barrier, ANYWHERE},
    [UD_WORD_IF] = {ud_qasm_if, ANYWHERE},
    [UD_WORD_MEASURE] = {ud_qasm_measure, OUTSIDE_GATES},
    [UD_WORD_RESET] = {ud_qasm_reset, ANYWHERE},
    [UD_WORD_GATE] = {ud_definition_parse, AT_TOP_LEVEL},
    [UD_WORD_OPAQUE] = {ud_definition_parse, AT_TOP_LEVEL},
    [UD_WORD_QREG] = {ud_qasm_declare_register, AT_TOP_LEVEL},
    [UD_WORD_CREG] = {ud_qasm_declare_register, AT_TOP_LEVEL},
    [UD_WORD_PI] = {ud_call_parse, ANYWHERE},
    [UD_WORD_QUBIT] = {ud_qasm_declare_register, AT_TOP_LEVEL},
    [UD_WORD_BOOL] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_BIT] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_UINT] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_INT] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_ANGLE] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_FLOAT] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_DURATION] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_ARRAY] = {ud_qasm_declare_array, ANYWHERE},
    [UD_WORD_CONST] = {ud_qasm_declare_variable, ANYWHERE},
    [UD_WORD_INPUT] = {ud_qasm_declare_input, AT_TOP_LEVEL},
    [UD_WORD_OUTPUT] = {ud_qasm_declare_output, AT_TOP_LEVEL},
    [UD_WORD_LET] = {ud_qasm_declare_alias, ANYWHERE},
    [UD_WORD_DEF] = {ud_subroutine_define, AT_TOP_LEVEL},
    [UD_WORD_FOR] = {ud_qasm_for, ANYWHERE},
    [UD_WORD_WHILE] = {ud_qasm_while, ANYWHERE},
    [UD_WORD_SWITCH] = {ud_qasm_switch, ANYWHERE},
    [UD_WORD_BREAK] = {ud_qasm_exit, ANYWHERE},
    [UD_WORD_CONTINUE] = {ud_qasm_exit, ANYWHERE},
    [UD_WORD_RETURN] = {ud_subroutine_return, ANYWHERE},
    [UD_WORD_END] = {ud_qasm_exit, OUTSIDE_GATES},
    [UD_WORD_BOX] = {ud_qasm_box, ANYWHERE},
    [UD_WORD_NOP] = {ud_qasm_barrier, ANYWHERE},
    [UD_WORD_PRAGMA] = {ud_qasm_pragma, ANYWHERE},
    [UD_WORD_CTRL] = {ud_call_parse, ANYWHERE},
    [UD_WORD_NEGCTRL] = {ud_call_parse, ANYWHERE},
    [UD_WORD_INV] = {ud_call_parse, ANYWHERE},
    [UD_WORD_POW] = {ud_call_parse, ANYWHERE},
    [UD_WORD_CALIBRATION] = {ud_qasm_refuse_word, ANYWHERE},
    [UD_WORD_EXTERN] = {ud_qasm_refuse_word, ANYWHERE},
    [UD_WORD_COMPLEX] = {ud_qasm_refuse_word, ANYWHERE},
    [UD_WORD_DELAY] = {ud_qasm_delay, ANYWHERE},
    [UD_WORD_ELSE] = {refuse_else, ANYWHERE},
};

undula_status ud_qasm_refuse_word(ud_reader *r)
{
    ud_word word = ud_qasm_word(r);
    const char *reason = word == UD_WORD_CALIBRATION
                             ? "pulses cannot be simulated, so give the gate a 'gate' statement"
                         : word == UD_WORD_EXTERN ? "write the function as a subroutine with 'def'"
                                                  : "keep the real and imaginary parts as floats";
    return ud_qasm_fail(r, ud_qasm_here(r), "'%s' is not supported; %s",
                        ud_token_label(&r->lexer.token).text, reason);
}

static undula_status run_word(ud_reader *r, ud_word word)
{
    const ud_token *token = &r->lexer.token;
    if (r->defining && by_word[word].where != ANYWHERE)
        return ud_qasm_fail(r, token->text, "'%s' cannot stand in the body of gate '%s'",
                            ud_token_label(token).text, ud_token_label(&r->defining->name).text);
    if (r->block_depth && by_word[word].where == AT_TOP_LEVEL)
        return ud_qasm_fail(r, token->text, "'%s' can stand only outside all blocks",
                            ud_token_label(token).text);
    return by_word[word].run(r);
}

/* As in "x[20ns] q", where an index could stand too. */
static bool is_duration(ud_lexer ahead)
{
    if (ahead.token.kind != '[') return false;
    while (ahead.token.kind != ']')
        if (ahead.token.kind == UD_TOKEN_END || ud_lexer_advance(&ahead)) return false;
    return !ud_lexer_advance(&ahead) &&
           (ahead.token.kind == UD_TOKEN_NAME || ahead.token.kind == UD_TOKEN_PHYSICAL);
}

/* Gates and variables have names apart, so that a register may be called x. */
static undula_status run_name(ud_reader *r)
{
    const ud_name *name = ud_qasm_name(r, &r->lexer.token);
    if (name->word && ud_qasm_word(r)) return run_word(r, name->word);
    if (name->symbol == UD_NONE && name->gate != UD_NONE) return ud_call_parse(r);
    bool is_subroutine = name->subroutine != UD_NONE, is_variable = name->symbol != UD_NONE;
    ud_lexer ahead = r->lexer;
    UD_TRY(ud_lexer_advance(&ahead));
    if (!is_variable && is_duration(ahead)) return ud_call_parse(r);
    int kind = ahead.token.kind;
    bool may_call =
        kind == '(' || kind == ';' || kind == UD_TOKEN_NAME || kind == UD_TOKEN_PHYSICAL;
    if (ud_token_starts_assignment(&ahead.token) || (is_variable && !may_call))
        return ud_qasm_assign(r);
    if (!is_subroutine) return ud_call_parse(r);
    UD_TRY(ud_subroutine_call(r, NULL));
    return ud_qasm_expect(r, ';', "';'");
}

static undula_status run(ud_reader *r)
{
    while (ud_qasm_next(r) == '@') UD_TRY(ud_lexer_skip_line(&r->lexer)); /* an annotation */
    switch (ud_qasm_next(r)) {
    case UD_TOKEN_NAME: return run_name(r);
    case ';': return ud_qasm_advance(r);
    case '{': return ud_qasm_block(r);
    case '#': return ud_qasm_pragma(r);
    default: return ud_qasm_unexpected(r, "an OpenQASM statement");
    }
}

static undula_status read_statement(ud_reader *r)
{
    if (r->leaving) return ud_qasm_skip_statement(r);
    r->statements++;
    UD_TRY(ud_qasm_tick(r));
    const ud_mark mark = ud_qasm_mark(r);
    UD_TRY(run(r));
    return ud_qasm_release(r, &mark);
}

undula_status ud_qasm_statements(ud_reader *r)
{
    const char *last = r->lexer.end;
    while (last > r->lexer.begin && *--last != ';') continue;
    while (ud_qasm_next(r) != UD_TOKEN_END) {
        UD_TRY(read_statement(r));
        UD_TRY(ud_call_read_plain(r, last));
    }
    return UNDULA_OK;
}

undula_status ud_qasm_body(ud_reader *r)
{
    if (ud_qasm_next(r) != '{') return read_statement(r);
    UD_TRY(ud_qasm_advance(r));
    while (ud_qasm_next(r) != '}') {
        if (ud_qasm_next(r) == UD_TOKEN_END) return ud_qasm_unexpected(r, "'}'");
        UD_TRY(read_statement(r));
    }
    return ud_qasm_advance(r);
}

undula_status ud_qasm_enter(ud_reader *r, size_t *outer)
{
    *outer = r->scope;
    r->scope = r->symbols.count;
    return ud_qasm_deepen(r, &r->block_depth, "blocks and calls");
}

undula_status ud_qasm_leave(ud_reader *r, size_t outer)
{
    size_t first = r->scope;
    r->scope = outer;
    r->block_depth--;
    return ud_symbols_drop(r, first);
}

undula_status ud_qasm_block(ud_reader *r)
{
    size_t outer = 0;
    UD_TRY(ud_qasm_enter(r, &outer));
    UD_TRY(ud_qasm_body(r));
    return ud_qasm_leave(r, outer);
}
