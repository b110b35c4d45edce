/* A program's names for qubits and classical values, and where those values are kept. */
#ifndef UD_CIRCUIT_QASM_VARIABLES_H
#define UD_CIRCUIT_QASM_VARIABLES_H

#include "circuit/qasm/reader.h"

static inline ud_selection ud_selection_run(uint32_t first, uint32_t count)
{
    return (ud_selection){first, count, 1, false, false};
}

static inline uint32_t ud_selection_at(const ud_reader *r, ud_selection items, uint32_t index)
{
    uint32_t at = items.first + index * (uint32_t)items.step;
    return items.is_listed ? r->listed.items[at] : at;
}

/* ---- Symbols ---- */

/* Adds one that has no name yet. */
undula_status ud_symbol_add(ud_reader *r, ud_symbol symbol, uint32_t *number);
undula_status ud_symbol_add_cells(ud_reader *r, const char *at, ud_type type, uint64_t count,
                                  uint32_t *number);
/* A local variable, in hidden bits if it is too wide for a cell or `is_measured`. It starts as 0.
 */
undula_status ud_symbol_add_local(ud_reader *r, const char *at, ud_type type, bool is_measured,
                                  uint32_t *number);
undula_status ud_symbol_add_register(ud_reader *r, const ud_token *name, uint32_t size,
                                     bool is_single, uint32_t *number);
undula_status ud_symbol_bind(ud_reader *r, uint32_t number, const ud_token *name);
/* Ends the symbols from this one on. */
undula_status ud_symbols_drop(ud_reader *r, size_t first);

/* UD_NONE if none of this name is in sight. */
static inline uint32_t ud_symbol_find(const ud_reader *r, const ud_token *name)
{
    uint32_t number = ud_qasm_name(r, name)->symbol;
    while (number < r->frame && !r->symbols.items[number].is_global)
        number = r->symbols.items[number].shadowed;
    return number;
}

/* ---- What lasts for one statement ---- */

typedef struct ud_mark {
    size_t symbols, listed, words, borrowed_bits;
} ud_mark;

static inline ud_mark ud_qasm_mark(const ud_reader *r)
{
    return (ud_mark){r->symbols.count, r->listed.count, r->calculator.words.count,
                     r->borrowed_bits.count};
}

undula_status ud_qasm_release(ud_reader *r, const ud_mark *mark);
/* Hidden bits, which may hold anything. */
undula_status ud_qasm_take_bits(ud_reader *r, const char *at, uint32_t count, uint32_t *first);
undula_status ud_qasm_borrow_bits(ud_reader *r, const char *at, uint32_t count, ud_selection *bits);
/* Lets a symbol's hidden bits outlast it, to the end of the statement. */
undula_status ud_symbol_lend_bits(ud_reader *r, uint32_t number);

/* ---- Places ---- */

ud_place ud_place_of(const ud_reader *r, uint32_t symbol, const ud_token *name);
/* Reads a name and its indices. If `late_index` is given, the last index may wait for a run: it is
 * then left there, unapplied. */
undula_status ud_place_parse(ud_reader *r, ud_place *place, ud_datum *late_index);
/* Reads a place that holds qubits, or a physical qubit. */
undula_status ud_place_parse_qubits(ud_reader *r, ud_place *place);
ud_type ud_place_type(const ud_reader *r, const ud_place *place);

undula_status ud_place_read(ud_reader *r, const ud_place *place, ud_datum *value);
undula_status ud_place_write(ud_reader *r, const ud_place *place, ud_datum value);
/* Reads the element or bit at an index that waits for a run. */
undula_status ud_place_read_at(ud_reader *r, const ud_place *place, ud_datum index,
                               ud_datum *value);
/* One bit of a value, at an index that may wait for a run. */
ud_datum ud_qasm_bit_of(ud_calculator *c, ud_datum value, ud_datum index);
ud_datum ud_qasm_read_bits(ud_reader *r, ud_selection bits, ud_type type);
/* Makes a value proof against later assignments, for the rest of the statement. */
undula_status ud_qasm_snapshot(ud_reader *r, const char *at, ud_datum *value);
/* Puts what is known of a symbol into bits, where a run finds it. */
undula_status ud_symbol_store(ud_reader *r, const char *at, uint32_t number, bool then_forget);

#endif
