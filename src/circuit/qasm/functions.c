/* The language's constants and functions, with the names that exporters give them too. */
#include "circuit/qasm/expression.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

#define EULER 2.71828182845904523536

static const struct {
    const char *name;
    double value;
} constants[] = {{"\xCF\x80", UD_QASM_PI},
                 {"tau", 2 * UD_QASM_PI},
                 {"\xCF\x84", 2 * UD_QASM_PI},
                 {"euler", EULER},
                 {"\xE2\x84\x87", EULER}};

typedef enum function_kind {
    OF_A_REAL,
    CEILING,
    ABS,
    SIGN,
    POPCOUNT,
    /* Of two arguments. */
    MOD,
    POW,
    ROTL,
    ROTR
} function_kind;

typedef struct function {
    const char *name;
    function_kind kind;
    ud_node_kind node;
} function;

static const function functions[] = {
    {"sin", OF_A_REAL, UD_NODE_SIN},
    {"cos", OF_A_REAL, UD_NODE_COS},
    {"tan", OF_A_REAL, UD_NODE_TAN},
    {"arcsin", OF_A_REAL, UD_NODE_ASIN},
    {"asin", OF_A_REAL, UD_NODE_ASIN},
    {"arccos", OF_A_REAL, UD_NODE_ACOS},
    {"acos", OF_A_REAL, UD_NODE_ACOS},
    {"arctan", OF_A_REAL, UD_NODE_ATAN},
    {"atan", OF_A_REAL, UD_NODE_ATAN},
    {"exp", OF_A_REAL, UD_NODE_EXP},
    {"log", OF_A_REAL, UD_NODE_LOG},
    {"ln", OF_A_REAL, UD_NODE_LOG},
    {"sqrt", OF_A_REAL, UD_NODE_SQRT},
    {"floor", OF_A_REAL, UD_NODE_FLOOR},
    {"conj", OF_A_REAL, UD_NODE_TO_REAL},
    {"conjugate", OF_A_REAL, UD_NODE_TO_REAL},
    {"real", OF_A_REAL, UD_NODE_TO_REAL},
    {"ceiling", .kind = CEILING},
    {"abs", .kind = ABS},
    {"Abs", .kind = ABS},
    {"sign", .kind = SIGN},
    {"popcount", .kind = POPCOUNT},
    {"mod", .kind = MOD},
    {"pow", .kind = POW},
    {"rotl", .kind = ROTL},
    {"rotr", .kind = ROTR},
};

static ud_datum apply(ud_calculator *c, const function *called, ud_datum x, ud_datum y)
{
    const ud_datum zero = ud_datum_integer(0);
    switch (called->kind) {
    case OF_A_REAL: return ud_datum_apply_one(c, called->node, x);
    case CEILING:
        return ud_datum_unary(c, '-',
                              ud_datum_apply_one(c, UD_NODE_FLOOR, ud_datum_unary(c, '-', x)));
    case ABS: return ud_datum_apply_one(c, UD_NODE_ABS, x);
    case SIGN:
        y = ud_datum_apply(c, UD_NODE_LESS, x, zero);
        y = ud_datum_apply(c, UD_NODE_SUBTRACT, ud_datum_apply(c, UD_NODE_LESS, zero, x), y);
        return ud_type_is_real(x.type) ? ud_datum_apply_one(c, UD_NODE_TO_REAL, y) : y;
    case POPCOUNT: return ud_datum_popcount(c, x);
    case MOD: return ud_datum_binary(c, '%', x, y);
    case POW: return ud_datum_binary(c, UD_TOKEN_POWER, x, y);
    case ROTL: return ud_datum_rotate_left(c, x, y);
    case ROTR: return ud_datum_rotate_left(c, x, ud_datum_unary(c, '-', y));
    }
    return zero;
}

/* Where a function takes only reals, a fraction is one: the language's own examples have
 * arccos(3 / 5). */
static undula_status parse_argument(ud_reader *r, const function *called, ud_datum *value)
{
    if (called->kind <= CEILING || r->caret_is_power)
        return ud_qasm_angle(r, UD_DIVIDE_REAL, value);
    return ud_qasm_expression(r, r->calculator.division, value);
}

static undula_status parse_call(ud_reader *r, const function *called, ud_datum *value)
{
    const char *at = ud_qasm_here(r);
    ud_datum second = ud_datum_integer(0);
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    UD_TRY(parse_argument(r, called, value));
    if (called->kind >= MOD) {
        UD_TRY(ud_qasm_expect(r, ',', "','"));
        UD_TRY(parse_argument(r, called, &second));
    }
    *value = apply(&r->calculator, called, *value, second);
    UD_TRY(ud_qasm_settle(r, at));
    return ud_qasm_expect(r, ')', "')'");
}

static undula_status parse_sizeof(ud_reader *r, ud_datum *value)
{
    ud_place place;
    int64_t axis = 0;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    UD_TRY(ud_place_parse(r, &place, NULL));
    if (ud_qasm_next(r) == ',') {
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(ud_qasm_known_integer(r, "an axis", &axis));
    }
    const ud_symbol *symbol = &r->symbols.items[place.symbol];
    if (axis < 0 || axis >= (symbol->kind == UD_SYMBOL_CELLS ? place.rank : 1))
        return ud_qasm_fail(r, place.name.text, "'%s' has no axis %s",
                            ud_token_label(&place.name).text, ud_real_label((double)axis).text);
    *value = ud_datum_integer(place.rank > 1 ? symbol->shape[symbol->rank - place.rank + axis]
                                             : place.items.count);
    return ud_qasm_expect(r, ')', "')'");
}

/* Gates take no time here. */
static undula_status parse_durationof(ud_reader *r, ud_datum *value)
{
    *value = ud_datum_real(0);
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, '(', "'('"));
    UD_TRY(ud_qasm_skip_statement(r));
    return ud_qasm_expect(r, ')', "')'");
}

undula_status ud_qasm_built_in(ud_reader *r, ud_datum *value, bool *is_found)
{
    const ud_token *name = &r->lexer.token;
    *is_found = true;
    for (size_t i = 0; i < UD_COUNT(constants); i++) {
        if (!ud_token_is(name, constants[i].name)) continue;
        *value = ud_datum_real(constants[i].value);
        return ud_qasm_advance(r);
    }
    if (ud_token_is(name, "true") || ud_token_is(name, "false")) {
        *value = ud_datum_as(ud_datum_integer(*name->text == 't'), UD_BOOL, 0);
        return ud_qasm_advance(r);
    }
    for (size_t i = 0; i < UD_COUNT(functions); i++)
        if (ud_token_is(name, functions[i].name)) return parse_call(r, &functions[i], value);
    if (ud_token_is(name, "sizeof")) return parse_sizeof(r, value);
    if (ud_token_is(name, "durationof")) return parse_durationof(r, value);
    *is_found = false;
    return UNDULA_OK;
}
