/* Scopes, and the hidden bits that their variables share. */
#include "circuit/qasm/variables.h"

#define MAX_CELLS 10000000

/* ---- Bits ---- */

static undula_status add_bits(ud_reader *r, const ud_token *name, uint32_t count, bool is_hidden,
                              uint32_t *first)
{
    *first = r->circuit->clbits;
    if (count > UD_CIRCUIT_MAX_BITS - *first)
        return ud_qasm_over_limit(r, name->text,
                                  "this takes the circuit over the limit of %d classical bits",
                                  UD_CIRCUIT_MAX_BITS);
    UD_TRY(ud_circuit_add_register(r->circuit, name->text, name->length, count, is_hidden));
    if (!count) return UNDULA_OK;
    UD_TRY(UD_LIST_ADD(r->bit_values, NULL, count));
    /* A loop's second round finds what its first left. In OpenQASM 2 nothing needs to be known,
     * and so every statement is read, whatever its condition. */
    memset(r->bit_values.items + *first, r->open_loops || r->version < 3 ? UD_BIT_UNKNOWN : 0,
           count);
    return UNDULA_OK;
}

undula_status ud_qasm_take_bits(ud_reader *r, const char *at, uint32_t count, uint32_t *first)
{
    UD_TRY(ud_qasm_count(r, at, 0));
    for (size_t i = r->spare_bits.count; i--;) {
        ud_bit_run *spare = &r->spare_bits.items[i];
        if (spare->count != count) continue;
        *first = spare->first;
        *spare = r->spare_bits.items[--r->spare_bits.count];
        return UNDULA_OK;
    }
    return add_bits(r, &(const ud_token){.text = at}, count, true, first);
}

static undula_status give_back(ud_reader *r, ud_bit_run bits)
{
    if (bits.count) memset(r->bit_values.items + bits.first, UD_BIT_UNKNOWN, bits.count);
    return UD_LIST_ADD(r->spare_bits, &bits, 1);
}

static undula_status lend(ud_reader *r, ud_bit_run bits)
{
    return UD_LIST_ADD(r->borrowed_bits, &bits, 1);
}

undula_status ud_qasm_borrow_bits(ud_reader *r, const char *at, uint32_t count, ud_selection *bits)
{
    *bits = ud_selection_run(0, count);
    UD_TRY(ud_qasm_take_bits(r, at, count, &bits->first));
    return lend(r, (ud_bit_run){bits->first, count});
}

undula_status ud_qasm_release(ud_reader *r, const ud_mark *mark)
{
    if (r->symbols.count == mark->symbols) r->listed.count = mark->listed; /* or it is an alias's */
    r->calculator.words.count = mark->words;
    while (r->borrowed_bits.count > mark->borrowed_bits)
        UD_TRY(give_back(r, r->borrowed_bits.items[--r->borrowed_bits.count]));
    return UNDULA_OK;
}

/* Hands on all that a symbol owns, which is the last of its kind. */
static undula_status disown(ud_reader *r, ud_symbol *symbol,
                            undula_status (*hand_on)(ud_reader *, ud_bit_run))
{
    if (!symbol->is_owner) return UNDULA_OK;
    symbol->is_owner = false;
    if (symbol->kind == UD_SYMBOL_BITS)
        return hand_on(r, (ud_bit_run){symbol->items.first, symbol->items.count});
    while (r->cells.count > symbol->items.first) {
        uint32_t first = r->cells.items[--r->cells.count].first_bit;
        if (first != UD_NONE) UD_TRY(hand_on(r, (ud_bit_run){first, ud_type_bits(symbol->type)}));
    }
    return UNDULA_OK;
}

undula_status ud_symbol_lend_bits(ud_reader *r, uint32_t number)
{
    return disown(r, &r->symbols.items[number], lend);
}

/* ---- Symbols ---- */

undula_status ud_symbol_add(ud_reader *r, ud_symbol symbol, uint32_t *number)
{
    symbol.name = symbol.shadowed = UD_NONE;
    symbol.is_global = !r->block_depth;
    *number = (uint32_t)r->symbols.count;
    UD_QASM_PUSH(r->symbols, symbol);
    return UNDULA_OK;
}

undula_status ud_symbol_add_cells(ud_reader *r, const char *at, ud_type type, uint64_t count,
                                  uint32_t *number)
{
    if (count > MAX_CELLS - r->cells.count)
        return ud_qasm_over_limit(r, at, "this takes the program over the limit of %d values",
                                  MAX_CELLS);
    const ud_symbol symbol = {.kind = UD_SYMBOL_CELLS,
                              .is_owner = true,
                              .type = type,
                              .items = ud_selection_run((uint32_t)r->cells.count, (uint32_t)count)};
    const ud_qasm_cell zero = {{type, UD_NO_FORMULA, {0}}, true, UD_NONE};
    for (uint64_t i = 0; i < count; i++) UD_QASM_PUSH(r->cells, zero);
    r->statements += count / 16;
    r->work += count / 4;
    return ud_symbol_add(r, symbol, number);
}

undula_status ud_symbol_add_local(ud_reader *r, const char *at, ud_type type, bool is_measured,
                                  uint32_t *number)
{
    if (!ud_type_is_wide(type) && !is_measured) return ud_symbol_add_cells(r, at, type, 1, number);
    ud_symbol symbol = {.kind = UD_SYMBOL_BITS,
                        .is_owner = true,
                        .type = type,
                        .items = {0, ud_type_bits(type), 1, false, !type.width}};
    UD_TRY(ud_qasm_take_bits(r, at, symbol.items.count, &symbol.items.first));
    UD_TRY(ud_symbol_add(r, symbol, number));
    ud_place place = ud_place_of(r, *number, &(const ud_token){.text = at});
    return ud_place_write(r, &place, ud_datum_integer(0));
}

undula_status ud_symbol_add_register(ud_reader *r, const ud_token *name, uint32_t size,
                                     bool is_single, uint32_t *number)
{
    ud_symbol symbol = {.kind = UD_SYMBOL_BITS, .items = {0, size, 1, false, is_single}};
    UD_TRY(add_bits(r, name, size, false, &symbol.items.first));
    return ud_symbol_add(r, symbol, number);
}

undula_status ud_symbol_bind(ud_reader *r, uint32_t number, const ud_token *name)
{
    ud_name *meanings = ud_qasm_name(r, name);
    if (meanings->symbol != UD_NONE && meanings->symbol >= r->scope)
        return ud_qasm_fail(r, name->text, "'%s' is already declared; choose another name",
                            ud_token_label(name).text);
    r->symbols.items[number].name = name->detail;
    r->symbols.items[number].shadowed = meanings->symbol;
    meanings->symbol = number;
    return UNDULA_OK;
}

undula_status ud_symbols_drop(ud_reader *r, size_t first)
{
    while (r->symbols.count > first) {
        ud_symbol *symbol = &r->symbols.items[--r->symbols.count];
        if (symbol->name != UD_NONE) r->names.all.items[symbol->name].symbol = symbol->shadowed;
        UD_TRY(disown(r, symbol, give_back));
    }
    return UNDULA_OK;
}
