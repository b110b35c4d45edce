#include "circuit/qasm/formula_text.h"

#include "circuit/qasm/expression.h"
#include "circuit/qasm/variables.h"

static undula_status adopt_input(ud_reader *r, uint32_t input)
{
    uint32_t number = 0;
    ud_formula formula = 0;
    UD_TRY(ud_symbol_add_cells(r, ud_qasm_here(r), (ud_type){.base = UD_FLOAT}, 1, &number));
    UD_TRY(ud_formula_input(r->calculator.formulas, input, &formula));
    r->cells.items[r->cells.count - 1].value.formula = formula;
    return ud_symbol_bind(r, number, &r->lexer.token);
}

static undula_status adopt_register(ud_reader *r, const ud_register *bits)
{
    const ud_symbol symbol = {.kind = UD_SYMBOL_BITS,
                              .items = ud_selection_run(bits->first, (uint32_t)bits->info.bits)};
    uint32_t number = 0;
    UD_TRY(ud_symbol_add(r, symbol, &number));
    return ud_symbol_bind(r, number, &r->lexer.token);
}

static bool is_called(const char *text, const ud_token *name)
{
    return strncmp(text, name->text, name->length) == 0 && strlen(text) == name->length;
}

/* Thousands of inputs tend to be used in their order, so a search starts at the last one used. */
static size_t recent_input(const ud_formulas *formulas)
{
    for (size_t back = 1; back <= UD_MIN(formulas->count, 16); back++) {
        const ud_node *node = &formulas->nodes[formulas->count - back];
        if (node->kind == UD_NODE_INPUT) return node->first;
    }
    return 0;
}

undula_status ud_qasm_adopt_name(ud_reader *r)
{
    const undula_circuit *circuit = r->circuit;
    ud_token name = r->lexer.token;
    if (ud_symbol_find(r, &name) != UD_NONE) return UNDULA_OK;
    if (*name.text == '`')
        name = (ud_token){.text = name.text + 1, .length = name.length - 2};
    else if (name.text + name.length < r->lexer.end && name.text[name.length] == '(')
        return UNDULA_OK;
    for (size_t i = 0, input = recent_input(&circuit->formulas); i < circuit->inputs.count; i++) {
        if (is_called(circuit->inputs.items[input], &name)) return adopt_input(r, (uint32_t)input);
        if (++input == circuit->inputs.count) input = 0;
    }
    for (size_t i = 0; i < circuit->registers.count; i++)
        if (is_called(circuit->registers.items[i].info.name, &name))
            return adopt_register(r, &circuit->registers.items[i]);
    return UNDULA_OK;
}

static undula_status parse_formula(ud_reader *r, const char *text, bool is_angle, ud_formula *out)
{
    ud_calculator *c = &r->calculator;
    ud_datum value;
    UD_TRY(ud_reader_start(r, "the formula", text, strlen(text)));
    const char *at = ud_qasm_here(r);
    UD_TRY(is_angle ? ud_qasm_angle(r, UD_DIVIDE_REAL, &value)
                    : ud_qasm_expression(r, UD_DIVIDE_WHOLE, &value));
    if (ud_qasm_next(r) != UD_TOKEN_END) return ud_qasm_unexpected(r, "the formula's end");
    if (ud_type_is_wide(value.type)) value = ud_datum_convert(c, value, (ud_type){.base = UD_BOOL});
    *out = ud_datum_formula(c, value);
    return ud_qasm_settle(r, at);
}

undula_status ud_formula_parse(undula_circuit *circuit, const char *text, bool is_angle,
                               ud_formula *out)
{
    ud_reader r = {.circuit = circuit, .calculator.keeps_carries = true};
    undula_status status = parse_formula(&r, text, is_angle, out);
    ud_reader_free(&r);
    return status;
}
