#include "circuit/qasm/expression.h"

#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

/* How tightly the operators of two operands bind; a power binds tighter than all, and than a sign.
 */
enum { OR = 1, AND, BIT_OR, BIT_XOR, BIT_AND, EQUALITY, ORDER, SHIFT, SUM, PRODUCT };

static inline int binding(int kind)
{
    switch (kind) {
    case '*':
    case '/':
    case '%': return PRODUCT;
    case '+':
    case '-': return SUM;
    case UD_TOKEN_SHIFT_LEFT:
    case UD_TOKEN_SHIFT_RIGHT: return SHIFT;
    case '<':
    case '>':
    case UD_TOKEN_AT_MOST:
    case UD_TOKEN_AT_LEAST: return ORDER;
    case UD_TOKEN_EQUAL:
    case UD_TOKEN_UNEQUAL: return EQUALITY;
    case '&': return BIT_AND;
    case '^': return BIT_XOR;
    case '|': return BIT_OR;
    case UD_TOKEN_AND: return AND;
    case UD_TOKEN_OR: return OR;
    default: return 0;
    }
}

static undula_status parse_binary(ud_reader *r, int loosest, ud_datum *value);
static undula_status parse_factor(ud_reader *r, ud_datum *value);

static undula_status parse_inner(ud_reader *r, bool is_factor, ud_datum *value)
{
    UD_TRY(ud_qasm_deepen(r, &r->expression_depth, "expressions"));
    UD_TRY(is_factor ? parse_factor(r, value) : parse_binary(r, OR, value));
    r->expression_depth--;
    return UNDULA_OK;
}

static undula_status parse_cast(ud_reader *r, ud_datum *value)
{
    const char *at = ud_qasm_here(r);
    ud_type type = {0};
    UD_TRY(ud_qasm_type(r, &type));
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    UD_TRY(ud_qasm_value_for(r, type, value));
    *value = ud_datum_convert(&r->calculator, *value, type);
    UD_TRY(ud_qasm_settle(r, at));
    return ud_qasm_expect(r, ')', "')'");
}

static undula_status parse_variable(ud_reader *r, ud_datum *value)
{
    ud_place place;
    ud_datum index = ud_datum_integer(0);
    UD_TRY(ud_place_parse(r, &place, &index));
    if (ud_datum_is_number(index)) return ud_place_read(r, &place, value);
    return ud_place_read_at(r, &place, index, value);
}

static undula_status parse_name(ud_reader *r, ud_datum *value)
{
    const ud_token *name = &r->lexer.token;
    ud_word word = ud_qasm_word(r);
    if (word == UD_WORD_PI && (r->caret_is_power || ud_symbol_find(r, name) == UD_NONE)) {
        *value = ud_datum_real(UD_QASM_PI);
        return ud_qasm_advance(r);
    }
    if (!r->job) UD_TRY(ud_qasm_adopt_name(r));
    /* A variable may have the name of a function, as in sin(sin). */
    bool is_called = name->text + name->length < r->lexer.end && name->text[name->length] == '(';
    if (!is_called && ud_symbol_find(r, name) != UD_NONE) return parse_variable(r, value);
    if (ud_qasm_name(r, name)->subroutine != UD_NONE) return ud_subroutine_call(r, value);
    if (ud_word_is_type(word)) return parse_cast(r, value);
    if (word == UD_WORD_MEASURE) return ud_qasm_measure_value(r, value);
    bool is_found = false;
    UD_TRY(ud_qasm_built_in(r, value, &is_found));
    if (is_found) return UNDULA_OK;
    if (ud_symbol_find(r, name) != UD_NONE) return parse_variable(r, value);
    return ud_qasm_fail(r, name->text,
                        "'%s' is not defined; it is not declared above, and is no function or "
                        "constant of the language",
                        ud_token_label(name).text);
}

static inline undula_status parse_operand(ud_reader *r, ud_datum *value)
{
    switch (ud_qasm_next(r)) {
    case UD_TOKEN_INTEGER:
    case UD_TOKEN_REAL: return ud_qasm_number(r, value);
    case UD_TOKEN_NAME: return parse_name(r, value);
    case UD_TOKEN_STRING: return ud_qasm_bit_string(r, value);
    case '(':
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(parse_inner(r, false, value));
        return ud_qasm_expect(r, ')', "')'");
    default: return ud_qasm_unexpected(r, "a value");
    }
}

/* As in (a ^ b)[2]. */
static undula_status parse_bit_index(ud_reader *r, ud_datum *value)
{
    ud_datum index;
    UD_TRY(ud_qasm_advance(r));
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_integer(r, "an index", &index));
    *value = ud_qasm_bit_of(&r->calculator, *value, index);
    UD_TRY(ud_qasm_settle(r, at));
    return ud_qasm_expect(r, ']', "']'");
}

static undula_status parse_factor(ud_reader *r, ud_datum *value)
{
    const char *at = ud_qasm_here(r);
    int kind = ud_qasm_next(r);
    if (kind == '-' || kind == '+' || kind == '!' || kind == '~') {
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(parse_inner(r, true, value));
        if (kind == '-' && value->type.base == UD_FLOAT && value->formula == UD_NO_FORMULA)
            value->number.real = -value->number.real;
        else
            *value = ud_datum_unary(&r->calculator, kind, *value);
        return ud_qasm_settle(r, at);
    }
    UD_TRY(parse_operand(r, value));
    if (ud_qasm_next(r) == '[') UD_TRY(parse_bit_index(r, value));
    kind = ud_qasm_next(r);
    if (kind != UD_TOKEN_POWER && (kind != '^' || !r->caret_is_power)) return UNDULA_OK;
    ud_datum exponent;
    at = ud_qasm_here(r);
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(parse_inner(r, true, &exponent));
    *value = ud_datum_binary(&r->calculator, UD_TOKEN_POWER, *value, exponent);
    return ud_qasm_settle(r, at);
}

/* Passes over the right side of an operator, and says if it calls a subroutine. */
static undula_status skip_operand(ud_reader *r, int strength, bool *has_call)
{
    for (size_t depth = 0;;) {
        int kind = ud_qasm_next(r);
        bool closes = kind == ')' || kind == ']' || kind == '}';
        bool ends =
            closes || kind == ',' || kind == ':' || (binding(kind) && binding(kind) <= strength);
        if (kind == ';' || kind == UD_TOKEN_END || (ends && !depth)) return UNDULA_OK;
        depth += kind == '(' || kind == '[' || kind == '{';
        depth -= closes;
        *has_call |=
            kind == UD_TOKEN_NAME && ud_qasm_name(r, &r->lexer.token)->subroutine != UD_NONE;
        UD_TRY(ud_qasm_advance(r));
    }
}

static undula_status parse_logical(ud_reader *r, const char *at, int kind, ud_datum *value)
{
    *value = ud_datum_convert(&r->calculator, *value, (ud_type){.base = UD_BOOL});
    bool is_known = ud_datum_is_number(*value), has_call = false;
    if (is_known && value->number.integer == (kind == UD_TOKEN_OR))
        return skip_operand(r, binding(kind), &has_call);
    double operations = r->operations;
    uint64_t assignments = r->assignments;
    ud_datum right;
    UD_TRY(parse_binary(r, binding(kind) + 1, &right));
    if (!is_known && (r->operations != operations || r->assignments != assignments))
        return ud_qasm_fail(r, at,
                            "a measurement or a subroutine is not supported on the right of "
                            "'&&' or '||' when the left waits for a run; use an 'if'");
    *value = ud_datum_binary(&r->calculator, kind, *value, right);
    return UNDULA_OK;
}

/* A subroutine on the right of an operator may change what the left has read. */
static undula_status keep_left(ud_reader *r, const char *at, int strength, ud_datum *left)
{
    const ud_lexer right = r->lexer;
    bool has_call = false;
    UD_TRY(skip_operand(r, strength, &has_call));
    r->lexer = right;
    return has_call ? ud_qasm_snapshot(r, at, left) : UNDULA_OK;
}

static undula_status parse_binary(ud_reader *r, int loosest, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    UD_TRY(parse_factor(r, value));
    for (int kind; binding(kind = ud_qasm_next(r)) >= loosest;) {
        const char *at = ud_qasm_here(r);
        UD_TRY(ud_qasm_tick(r));
        UD_TRY(ud_qasm_advance(r));
        if (kind == '+' && ud_qasm_here(r) == at + 1 && ud_qasm_next(r) == '+' && r->job &&
            r->version > 2)
            return ud_qasm_fail(r, at, "'++' is supported only in 'let' and between arrays");
        if (binding(kind) <= AND) {
            UD_TRY(parse_logical(r, at, kind, value));
        } else {
            ud_datum right;
            if (r->subroutines.count && !ud_datum_is_number(*value))
                UD_TRY(keep_left(r, at, binding(kind), value));
            UD_TRY(parse_binary(r, binding(kind) + 1, &right));
            *value = ud_datum_binary(c, kind, *value, right);
        }
        UD_TRY(ud_qasm_settle(r, at));
        if (!c->has_lost_remainder) continue;
        c->has_lost_remainder = false;
        ud_qasm_notice(r, UD_NOTICE_DIVISION, at,
                       "OpenQASM 3 divides integers as integers, so that 1/2 is 0; for a fraction, "
                       "write 1.0/2");
    }
    return UNDULA_OK;
}

static inline undula_status parse_whole(ud_reader *r, ud_division division, bool caret_is_power,
                                        ud_datum *value)
{
    ud_division outer_division = r->calculator.division;
    bool outer_caret = r->caret_is_power;
    r->calculator.division = division;
    r->caret_is_power = caret_is_power;
    UD_TRY(parse_inner(r, false, value));
    r->calculator.division = outer_division;
    r->caret_is_power = outer_caret;
    return UNDULA_OK;
}

undula_status ud_qasm_expression(ud_reader *r, ud_division division, ud_datum *value)
{
    return parse_whole(r, division, false, value);
}

undula_status ud_qasm_value_for(ud_reader *r, ud_type type, ud_datum *value)
{
    return parse_whole(r, type.base >= UD_ANGLE ? UD_DIVIDE_WARILY : UD_DIVIDE_WHOLE, false, value);
}

undula_status ud_qasm_angle(ud_reader *r, ud_division division, ud_datum *value)
{
    const char *at = ud_qasm_here(r);
    UD_TRY(parse_whole(r, r->version < 3 ? UD_DIVIDE_REAL : division, r->version < 3, value));
    if (value->type.base == UD_FLOAT) return UNDULA_OK;
    *value = ud_datum_convert(&r->calculator, *value, (ud_type){.base = UD_FLOAT});
    return ud_qasm_settle(r, at);
}

undula_status ud_qasm_duration(ud_reader *r, ud_datum *value)
{
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_angle(r, UD_DIVIDE_WHOLE, value));
    return ud_qasm_expect(r, ']', "']'");
}

undula_status ud_qasm_condition(ud_reader *r, ud_datum *value)
{
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_expression(r, UD_DIVIDE_WHOLE, value));
    *value = ud_datum_convert(&r->calculator, *value, (ud_type){.base = UD_BOOL});
    UD_TRY(ud_qasm_settle(r, at));
    return ud_qasm_expect(r, ')', "')'");
}

undula_status ud_qasm_integer(ud_reader *r, const char *what, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_expression(r, UD_DIVIDE_WHOLE, value));
    if (value->type.base >= UD_ANGLE) return ud_qasm_fail(r, at, "%s must be a whole number", what);
    if (value->type.base == UD_INT || value->type.width < 64) {
        value->type = (ud_type){.base = UD_INT};
        return UNDULA_OK;
    }
    const ud_datum largest = ud_datum_integer(INT64_MAX);
    ud_datum too_large = ud_datum_unary(c, '-', ud_datum_binary(c, '>', *value, largest));
    *value = ud_datum_apply(c, UD_NODE_OR, ud_datum_word(c, *value, 0), too_large);
    *value = ud_datum_apply(c, UD_NODE_AND, *value, largest);
    return ud_qasm_settle(r, at);
}

undula_status ud_qasm_require_known(const ud_reader *r, const char *at, const char *what,
                                    ud_datum value)
{
    if (value.formula == UD_NO_FORMULA) return UNDULA_OK;
    const char *cause = r->defining                                  ? "a gate's parameter"
                        : ud_datum_reads_bits(&r->calculator, value) ? "what happens in a run"
                                                                     : "an input";
    return ud_qasm_fail(r, at,
                        "%s depends on %s, which is not supported; it must be known when the "
                        "program is read",
                        what, cause);
}

undula_status ud_qasm_known_integer(ud_reader *r, const char *what, int64_t *value)
{
    const char *at = ud_qasm_here(r);
    ud_datum given;
    UD_TRY(ud_qasm_integer(r, what, &given));
    *value = given.number.integer;
    return ud_qasm_require_known(r, at, what, given);
}

undula_status ud_qasm_size(ud_reader *r, const char *what, uint32_t *size)
{
    UD_TRY(ud_qasm_expect(r, '[', "'['"));
    const char *at = ud_qasm_here(r);
    int64_t given = 0;
    UD_TRY(ud_qasm_known_integer(r, "a size", &given));
    if (given < 0) return ud_qasm_fail(r, at, "a size cannot be negative");
    if (given > UD_CIRCUIT_MAX_BITS)
        return ud_qasm_over_limit(r, at, "a size of %s is over the limit of %d %s",
                                  ud_excerpt(at, (size_t)(r->lexer.previous_end - at)).text,
                                  UD_CIRCUIT_MAX_BITS, what);
    *size = (uint32_t)given;
    return ud_qasm_expect(r, ']', "']'");
}

undula_status ud_qasm_type(ud_reader *r, ud_type *type)
{
    const char *at = ud_qasm_here(r);
    ud_word word = ud_qasm_word(r);
    if (word == UD_WORD_COMPLEX) return ud_qasm_refuse_word(r);
    if (!ud_word_is_type(word)) return ud_qasm_unexpected(r, "a type, such as int or float");
    *type = (ud_type){.base = UD_MIN(word, UD_WORD_FLOAT) - UD_WORD_BOOL};
    UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_next(r) != '[' || word == UD_WORD_BOOL) return UNDULA_OK;
    uint32_t width = 0;
    UD_TRY(ud_qasm_size(r, "classical bits", &width));
    if (!width) return ud_qasm_fail(r, at, "a type's width cannot be 0");
    if (width > 64 && (word == UD_WORD_INT || word == UD_WORD_ANGLE))
        return ud_qasm_fail(r, at, "an int or an angle of more than 64 bits is not supported");
    if (type->base != UD_FLOAT) type->width = width;
    return UNDULA_OK;
}
