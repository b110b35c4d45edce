/* Reading and writing variables. Bits always hold their values; a cell only when a run needs it. */
#include "circuit/qasm/variables.h"

/* How many items from `index` on lie next to each other, within one word of the whole. */
static uint32_t run_length(const ud_reader *r, ud_selection items, uint32_t index)
{
    uint32_t most = UD_MIN(items.count - index, 64 - index % 64), length = 1;
    if (!items.is_listed && items.step == 1) return most;
    uint32_t first = ud_selection_at(r, items, index);
    while (length < most && ud_selection_at(r, items, index + length) == first + length) length++;
    return length;
}

static ud_datum cut(ud_calculator *c, ud_datum word, uint32_t from, uint32_t count)
{
    word = ud_datum_apply_integer(c, UD_NODE_SHIFT_RIGHT, word, from);
    return ud_datum_wrap(c, word, (ud_type){.base = UD_UINT, .width = count});
}

/* Sets bits of a word that has none at `from` or above. */
static ud_datum extend(ud_calculator *c, ud_datum word, ud_datum part, uint32_t from)
{
    if (!from) return part;
    return ud_datum_apply(c, UD_NODE_OR, word,
                          ud_datum_apply_integer(c, UD_NODE_SHIFT_LEFT, part, from));
}

/* ---- Classical bits ---- */

static bool recall(const ud_reader *r, uint32_t first, uint32_t count, uint64_t *value)
{
    *value = 0;
    if (first >= r->bit_values.count) return false;
    for (uint32_t i = 0; i < count; i++) {
        if (r->bit_values.items[first + i] == UD_BIT_UNKNOWN) return false;
        *value |= (uint64_t)r->bit_values.items[first + i] << i;
    }
    return true;
}

static ud_datum read_run(ud_reader *r, uint32_t first, uint32_t count)
{
    ud_calculator *c = &r->calculator;
    ud_formula formula = 0;
    if (!c->trouble) c->trouble = ud_formula_bits(c->formulas, first, count, &formula);
    return ud_datum_as(ud_datum_of_formula(c, formula), UD_UINT, count);
}

ud_datum ud_qasm_read_bits(ud_reader *r, ud_selection bits, ud_type type)
{
    ud_calculator *c = &r->calculator;
    ud_datum word = ud_datum_integer(0);
    for (uint32_t i = 0, length; i < bits.count; i += length) {
        length = run_length(r, bits, i);
        uint32_t first = ud_selection_at(r, bits, i);
        uint64_t known;
        ud_datum part = recall(r, first, length, &known) ? ud_datum_integer((int64_t)known)
                                                         : read_run(r, first, length);
        word = extend(c, word, part, i % 64);
        if ((i + length) % 64 == 0 || i + length == bits.count) ud_datum_add_word(c, word);
    }
    r->work += bits.count / 64;
    return bits.count ? ud_datum_of_words(c, type) : word;
}

static undula_status assign(ud_reader *r, const char *at, ud_bit_run bits, ud_datum value)
{
    if (ud_type_is_real(value.type))
        value = ud_datum_apply_one(&r->calculator, UD_NODE_BITS_OF_REAL, value);
    const ud_operation operation = {
        .kind = UD_OPERATION_ASSIGN,
        .assign = {bits.first, bits.count, ud_datum_formula(&r->calculator, value)}};
    return ud_qasm_emit(r, at, operation, NULL);
}

static undula_status write_run(ud_reader *r, const char *at, ud_bit_run bits, ud_datum value)
{
    uint64_t held, wanted = (uint64_t)value.number.integer;
    bool is_known = ud_datum_is_number(value) && r->version > 2;
    if (is_known && recall(r, bits.first, bits.count, &held) && held == wanted) return UNDULA_OK;
    for (uint32_t i = 0; i < bits.count; i++)
        r->bit_values.items[bits.first + i] = is_known ? wanted >> i & 1 : UD_BIT_UNKNOWN;
    return assign(r, at, bits, value);
}

static undula_status write_bits(ud_reader *r, const char *at, ud_selection bits, ud_datum value)
{
    ud_calculator *c = &r->calculator;
    if (!bits.count) return UNDULA_OK;
    if (run_length(r, bits, 0) == bits.count)
        return write_run(r, at, (ud_bit_run){ud_selection_at(r, bits, 0), bits.count}, value);
    UD_TRY(ud_qasm_snapshot(r, at, &value)); /* it may read the bits that are written first */
    for (uint32_t i = 0, length; i < bits.count; i += length) {
        length = run_length(r, bits, i);
        ud_datum part = cut(c, ud_datum_word(c, value, i / 64), i % 64, length);
        UD_TRY(write_run(r, at, (ud_bit_run){ud_selection_at(r, bits, i), length}, part));
    }
    return UNDULA_OK;
}

/* ---- Cells ---- */

static ud_datum load(ud_reader *r, uint32_t first_bit, ud_type type)
{
    ud_datum value = read_run(r, first_bit, ud_type_bits(type));
    if (type.base == UD_INT) return ud_datum_wrap(&r->calculator, value, type);
    if (ud_type_is_real(type))
        value = ud_datum_apply_one(&r->calculator, UD_NODE_REAL_OF_BITS, value);
    return ud_datum_as(value, type.base, type.width);
}

static ud_datum read_cell(ud_reader *r, uint32_t number)
{
    const ud_qasm_cell *cell = &r->cells.items[number];
    return cell->is_known ? cell->value : load(r, cell->first_bit, cell->value.type);
}

static undula_status store(ud_reader *r, const char *at, ud_qasm_cell *cell, ud_datum value)
{
    uint32_t count = ud_type_bits(value.type);
    if (cell->first_bit == UD_NONE) UD_TRY(ud_qasm_take_bits(r, at, count, &cell->first_bit));
    return assign(r, at, (ud_bit_run){cell->first_bit, count}, value);
}

static undula_status write_cell(ud_reader *r, const char *at, ud_qasm_cell *cell, ud_datum value)
{
    cell->is_known = !ud_datum_reads_bits(&r->calculator, value);
    cell->value = value;
    return cell->is_known ? UNDULA_OK : store(r, at, cell, value);
}

undula_status ud_symbol_store(ud_reader *r, const char *at, uint32_t number, bool then_forget)
{
    const ud_symbol *symbol = &r->symbols.items[number];
    if (symbol->kind == UD_SYMBOL_BITS && !then_forget) return UNDULA_OK;
    r->work += symbol->items.count / 64;
    for (uint32_t i = 0; i < symbol->items.count; i++) {
        uint32_t item = ud_selection_at(r, symbol->items, i);
        if (symbol->kind == UD_SYMBOL_BITS) {
            r->bit_values.items[item] = UD_BIT_UNKNOWN;
        } else if (r->cells.items[item].is_known) {
            ud_qasm_cell *cell = &r->cells.items[item];
            UD_TRY(store(r, at, cell, cell->value));
            cell->is_known = !then_forget;
        }
    }
    return UNDULA_OK;
}

undula_status ud_qasm_snapshot(ud_reader *r, const char *at, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    UD_TRY(ud_qasm_settle(r, at));
    if (ud_type_is_wide(value->type)) {
        for (size_t i = 0; i < ud_bit_words(value->type.width); i++)
            UD_TRY(ud_qasm_snapshot(r, at, &c->words.items[(size_t)value->number.integer + i]));
    } else if (ud_datum_reads_bits(c, *value)) {
        ud_selection bits;
        UD_TRY(ud_qasm_borrow_bits(r, at, ud_type_bits(value->type), &bits));
        UD_TRY(write_run(r, at, (ud_bit_run){bits.first, bits.count}, *value));
        *value = load(r, bits.first, value->type);
    }
    return UNDULA_OK;
}

/* ---- Places ---- */

static undula_status check_classical(const ud_reader *r, const ud_place *place)
{
    if (r->symbols.items[place->symbol].kind == UD_SYMBOL_QUBITS)
        return ud_qasm_fail(r, place->name.text,
                            "'%s' holds qubits, but a classical value is "
                            "needed here",
                            ud_token_label(&place->name).text);
    if (!place->rank) return UNDULA_OK;
    return ud_qasm_fail(r, place->name.text, "'%s' is an array; name one of its elements",
                        ud_token_label(&place->name).text);
}

undula_status ud_place_read(ud_reader *r, const ud_place *place, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    UD_TRY(check_classical(r, place));
    if (r->symbols.items[place->symbol].kind == UD_SYMBOL_BITS) {
        *value = ud_qasm_read_bits(r, place->items, ud_place_type(r, place));
        return ud_qasm_settle(r, place->name.text);
    }
    *value = read_cell(r, ud_selection_at(r, place->items, 0));
    if (place->has_bits) {
        ud_datum picked = ud_datum_integer(0);
        for (uint32_t i = 0, length; i < place->bits.count; i += length) {
            length = run_length(r, place->bits, i);
            ud_datum part = cut(c, *value, ud_selection_at(r, place->bits, i), length);
            picked = extend(c, picked, part, i);
        }
        *value = picked;
        value->type = ud_place_type(r, place);
    }
    return ud_qasm_settle(r, place->name.text);
}

/* Element `index` if it is among `count` from `first`, and otherwise 0. */
static ud_datum pick(ud_reader *r, ud_selection cells, ud_datum index, uint32_t first,
                     uint32_t count)
{
    ud_calculator *c = &r->calculator;
    if (count == 1) {
        ud_datum is_it = ud_datum_apply_integer(c, UD_NODE_EQUAL, index, first);
        return ud_datum_apply(c, UD_NODE_MULTIPLY, is_it,
                              read_cell(r, ud_selection_at(r, cells, first)));
    }
    ud_datum low = pick(r, cells, index, first, count / 2);
    return ud_datum_apply(c, UD_NODE_ADD, low,
                          pick(r, cells, index, first + count / 2, count - count / 2));
}

/* Counts a negative index from the end, and makes the run fail on one that is outside. */
static ud_datum checked_index(ud_calculator *c, ud_datum index, uint32_t size)
{
    ud_datum below_end = ud_datum_apply_integer(c, UD_NODE_LESS, index, size);
    ud_datum inside = ud_datum_apply(c, UD_NODE_LESS, ud_datum_integer(-1 - (int64_t)size), index);
    inside = ud_datum_apply(c, UD_NODE_BOTH, below_end, inside);
    index = ud_datum_apply_integer(c, UD_NODE_MODULO, index, size);
    return ud_datum_apply(c, UD_NODE_DIVIDE, index, inside);
}

ud_datum ud_qasm_bit_of(ud_calculator *c, ud_datum value, ud_datum index)
{
    const int64_t size = ud_type_bits(value.type), at = index.number.integer;
    if (!ud_datum_is_number(index)) {
        index = checked_index(c, index, (uint32_t)size);
    } else if (at < -size || at >= size) {
        return ud_datum_refuse(c, "this index is outside a value of %u bits", (uint32_t)size);
    } else {
        index = ud_datum_integer((at + size) % size % 64);
        value = ud_datum_word(c, value, (size_t)((at + size) % size / 64));
    }
    value = ud_datum_apply(c, UD_NODE_SHIFT_RIGHT, value, index);
    return ud_datum_wrap(c, value, (ud_type){.base = UD_BITS});
}

undula_status ud_place_read_at(ud_reader *r, const ud_place *place, ud_datum index, ud_datum *value)
{
    ud_calculator *c = &r->calculator;
    if (place->rank == 1 && place->items.count) {
        index = checked_index(c, index, place->items.count);
        *value = pick(r, place->items, index, 0, place->items.count);
        value->type = r->symbols.items[place->symbol].type;
    } else {
        UD_TRY(ud_place_read(r, place, value));
        *value = ud_qasm_bit_of(c, *value, index);
    }
    return ud_qasm_settle(r, place->name.text);
}

static ud_datum replace_bits(ud_reader *r, ud_datum whole, ud_selection bits, ud_datum value)
{
    ud_calculator *c = &r->calculator;
    ud_type type = whole.type;
    for (uint32_t i = 0, length; i < bits.count; i += length) {
        length = run_length(r, bits, i);
        uint32_t to = ud_selection_at(r, bits, i);
        uint64_t mask = UINT64_MAX >> (64 - length) << to;
        ud_datum part = ud_datum_apply_integer(c, UD_NODE_SHIFT_LEFT, cut(c, value, i, length), to);
        whole = ud_datum_apply_integer(c, UD_NODE_AND, whole, (int64_t)~mask);
        whole = ud_datum_apply(c, UD_NODE_OR, whole, part);
    }
    return ud_datum_wrap(c, whole, type);
}

undula_status ud_place_write(ud_reader *r, const ud_place *place, ud_datum value)
{
    const char *at = place->name.text;
    const ud_symbol *symbol = &r->symbols.items[place->symbol];
    UD_TRY(check_classical(r, place));
    if (symbol->is_constant)
        return ud_qasm_fail(r, at, "'%s' is a constant, so it cannot be changed",
                            ud_token_label(&place->name).text);
    ud_type type = ud_place_type(r, place);
    if (r->version > 2 && type.base == UD_BITS && value.type.base == UD_BITS &&
        ud_type_bits(value.type) > ud_type_bits(type))
        return ud_qasm_fail(r, at, "%u bits do not fit in %u; take a slice of them",
                            ud_type_bits(value.type), ud_type_bits(type));
    value = ud_datum_convert(&r->calculator, value, type);
    UD_TRY(ud_qasm_settle(r, at));
    r->assignments++;
    if (symbol->kind == UD_SYMBOL_BITS) return write_bits(r, at, place->items, value);
    uint32_t cell = ud_selection_at(r, place->items, 0);
    if (place->has_bits) value = replace_bits(r, read_cell(r, cell), place->bits, value);
    UD_TRY(ud_qasm_settle(r, at));
    return write_cell(r, at, &r->cells.items[cell], value);
}
