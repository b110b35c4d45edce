/* let: another name for some qubits or bits. */
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

static undula_status parse_aliased(ud_reader *r, ud_symbol *alias)
{
    ud_place place;
    bool is_physical = ud_qasm_next(r) == UD_TOKEN_PHYSICAL;
    UD_TRY(is_physical ? ud_place_parse_qubits(r, &place) : ud_place_parse(r, &place, NULL));
    *alias = (ud_symbol){.kind = UD_SYMBOL_QUBITS, .items = place.items};
    if (is_physical) return UNDULA_OK;
    alias->kind = r->symbols.items[place.symbol].kind;
    alias->is_constant = r->symbols.items[place.symbol].is_constant;
    if (alias->kind != UD_SYMBOL_CELLS) return UNDULA_OK;
    return ud_qasm_fail(r, place.name.text,
                        "'let' is supported only on qubits, and on bits that "
                        "are global or declared without a value");
}

static undula_status list_items(ud_reader *r, ud_selection items)
{
    for (uint32_t i = 0; i < items.count; i++)
        UD_QASM_PUSH(r->qubits, ud_selection_at(r, items, i));
    r->work += items.count / 16;
    return ud_qasm_tick(r);
}

/* Joins on all that follows after "++", or after "," in a list. */
static undula_status parse_joined(ud_reader *r, bool is_list, ud_symbol *alias)
{
    size_t first = r->qubits.count;
    UD_TRY(list_items(r, alias->items));
    while (ud_qasm_next(r) == (is_list ? ',' : '+')) {
        ud_symbol more;
        UD_TRY(ud_qasm_advance(r));
        if (!is_list) UD_TRY(ud_qasm_expect(r, '+', "'++'"));
        const char *at = ud_qasm_here(r);
        UD_TRY(parse_aliased(r, &more));
        if (more.kind != alias->kind)
            return ud_qasm_fail(r, at, "an alias cannot join qubits and bits");
        alias->is_constant |= more.is_constant;
        UD_TRY(list_items(r, more.items));
        if (r->qubits.count - first > UD_CIRCUIT_MAX_BITS)
            return ud_qasm_over_limit(r, at, "this alias is longer than the limit of %d",
                                      UD_CIRCUIT_MAX_BITS);
    }
    size_t count = r->qubits.count - first;
    alias->items = (ud_selection){(uint32_t)r->listed.count, (uint32_t)count, 1, true, false};
    r->qubits.count = first;
    return count ? UD_LIST_ADD(r->listed, r->qubits.items + first, count) : UNDULA_OK;
}

undula_status ud_qasm_declare_alias(ud_reader *r)
{
    ud_token name;
    ud_symbol alias;
    uint32_t number = 0;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_new_name(r, "the alias's name", &name));
    UD_TRY(ud_qasm_expect(r, '=', "'='"));
    bool is_list = ud_qasm_next(r) == '{'; /* as Qiskit writes registers that overlap */
    if (is_list) UD_TRY(ud_qasm_advance(r));
    UD_TRY(parse_aliased(r, &alias));
    if (is_list || ud_qasm_next(r) == '+') UD_TRY(parse_joined(r, is_list, &alias));
    if (is_list) UD_TRY(ud_qasm_expect(r, '}', "',' or '}'"));
    UD_TRY(ud_symbol_add(r, alias, &number));
    UD_TRY(ud_symbol_bind(r, number, &name));
    return ud_qasm_expect(r, ';', "';'");
}
