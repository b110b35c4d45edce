/* Names with indices, ranges and sets. */
#include "circuit/qasm/expression.h"
#include "circuit/qasm/variables.h"

ud_place ud_place_of(const ud_reader *r, uint32_t symbol, const ud_token *name)
{
    const ud_symbol *whole = &r->symbols.items[symbol];
    return (ud_place){.name = *name, .symbol = symbol, .items = whole->items, .rank = whole->rank};
}

ud_type ud_place_type(const ud_reader *r, const ud_place *place)
{
    const ud_symbol *symbol = &r->symbols.items[place->symbol];
    if (symbol->kind == UD_SYMBOL_CELLS && !place->has_bits) return symbol->type;
    ud_selection bits = place->has_bits ? place->bits : place->items;
    return (ud_type){.base = UD_BITS, .width = bits.is_single ? 0 : bits.count};
}

static undula_status check_index(const ud_reader *r, const ud_place *place, const char *at,
                                 uint32_t size, int64_t *index)
{
    if (*index < 0 && *index >= -(int64_t)size && r->version > 2) *index += size;
    if (*index >= 0 && *index < size) return UNDULA_OK;
    return ud_qasm_fail(r, at,
                        "index %s is outside register '%s', which has size %u and counts "
                        "from 0",
                        ud_real_label((double)*index).text, ud_token_label(&place->name).text,
                        size);
}

static undula_status parse_index(ud_reader *r, const ud_place *place, uint32_t size, int64_t *index)
{
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_known_integer(r, "an index", index));
    return check_index(r, place, at, size, index);
}

static undula_status parse_set(ud_reader *r, const ud_place *place, ud_selection *items)
{
    /* Reading an index may list things too, so these wait on another list. */
    size_t first = r->qubits.count;
    do {
        int64_t index = 0;
        UD_TRY(ud_qasm_advance(r));
        if (ud_qasm_next(r) == '}' && r->qubits.count > first) break;
        UD_TRY(parse_index(r, place, items->count, &index));
        UD_QASM_PUSH(r->qubits, ud_selection_at(r, *items, (uint32_t)index));
    } while (ud_qasm_next(r) == ',');
    size_t count = r->qubits.count - first;
    if (count > (place->has_bits ? 64 : UD_CIRCUIT_MAX_BITS))
        return ud_qasm_over_limit(r, place->name.text, "a set of %zu indices is too large", count);
    *items = (ud_selection){(uint32_t)r->listed.count, (uint32_t)count, 1, true, false};
    r->qubits.count = first;
    UD_TRY(UD_LIST_ADD(r->listed, r->qubits.items + first, count));
    return ud_qasm_expect(r, '}', "',' or '}'");
}

static bool bound_is_left_out(const ud_reader *r)
{
    return ud_qasm_next(r) == ':' || ud_qasm_next(r) == ']' || ud_qasm_next(r) == ',';
}

/* From its first colon on. `start` is negative if it was left out. */
static undula_status parse_range(ud_reader *r, const ud_place *place, int64_t start,
                                 ud_selection *items)
{
    int64_t step = 1, stop = 0;
    UD_TRY(ud_qasm_advance(r));
    const char *at = ud_qasm_here(r);
    bool has_stop = !bound_is_left_out(r);
    if (has_stop) UD_TRY(ud_qasm_known_integer(r, "an index", &stop));
    if (ud_qasm_next(r) == ':') {
        if (has_stop && !stop) return ud_qasm_fail(r, at, "the step of a range cannot be 0");
        if (has_stop) step = UD_MAX(UD_MIN(stop, INT32_MAX), -INT32_MAX);
        UD_TRY(ud_qasm_advance(r));
        at = ud_qasm_here(r);
        has_stop = !bound_is_left_out(r);
        if (has_stop) UD_TRY(ud_qasm_known_integer(r, "an index", &stop));
    }
    int64_t last = (int64_t)items->count - 1;
    if (has_stop) UD_TRY(check_index(r, place, at, items->count, &stop));
    if (!has_stop) stop = step > 0 ? last : 0;
    if (start < 0) start = step > 0 ? 0 : last;
    if (last < 0 || (stop - start) * step < 0)
        return ud_qasm_fail(r, at,
                            "this range picks nothing from '%s'; to count down, give a step, "
                            "as in [3:-1:0]",
                            ud_token_label(&place->name).text);
    items->first += (uint32_t)start * (uint32_t)items->step;
    items->count = (uint32_t)((stop - start) / step + 1);
    items->step = items->count > 1 ? items->step * (int32_t)step : 1;
    items->is_single = false;
    return UNDULA_OK;
}

/* Narrows `items`, unless the index waits for a run. */
static undula_status parse_subscript(ud_reader *r, const ud_place *place, ud_selection *items,
                                     ud_datum *late_index)
{
    if (ud_qasm_next(r) == '{') return parse_set(r, place, items);
    if (ud_qasm_next(r) == ':') return parse_range(r, place, -1, items);
    const char *at = ud_qasm_here(r);
    ud_datum value;
    UD_TRY(ud_qasm_integer(r, "an index", &value));
    if (late_index && !ud_datum_is_number(value) && ud_qasm_next(r) == ']') {
        *late_index = value;
        return UNDULA_OK;
    }
    UD_TRY(ud_qasm_require_known(r, at, "this index", value));
    int64_t index = value.number.integer;
    UD_TRY(check_index(r, place, at, items->count, &index));
    if (ud_qasm_next(r) == ':') return parse_range(r, place, index, items);
    *items = (ud_selection){ud_selection_at(r, *items, (uint32_t)index), 1, 1, false, true};
    return UNDULA_OK;
}

static undula_status index_array(ud_reader *r, ud_place *place, ud_datum *late_index)
{
    if (place->rank == 1) {
        UD_TRY(parse_subscript(r, place, &place->items, late_index));
        place->rank = !place->items.is_single;
        return UNDULA_OK;
    }
    const ud_symbol *symbol = &r->symbols.items[place->symbol];
    uint32_t rows = symbol->shape[symbol->rank - place->rank--];
    int64_t row = 0;
    UD_TRY(parse_index(r, place, rows, &row));
    if (ud_qasm_next(r) == ':')
        return ud_qasm_fail(r, ud_qasm_here(r),
                            "a range is supported only on an array's last axis");
    place->items.count /= rows;
    place->items.first += (uint32_t)row * place->items.count;
    return UNDULA_OK;
}

static undula_status index_place(ud_reader *r, ud_place *place, ud_datum *late_index)
{
    const ud_symbol *symbol = &r->symbols.items[place->symbol];
    if (place->rank) return index_array(r, place, late_index);
    if (symbol->kind != UD_SYMBOL_CELLS)
        return parse_subscript(r, place, &place->items, late_index);
    if (ud_type_is_real(symbol->type))
        return ud_qasm_fail(r, place->name.text, "'%s' is a real number, so it takes no index",
                            ud_token_label(&place->name).text);
    if (!place->has_bits) place->bits = ud_selection_run(0, ud_type_bits(symbol->type));
    place->has_bits = true;
    return parse_subscript(r, place, &place->bits, late_index);
}

static undula_status parse_indices(ud_reader *r, ud_place *place, ud_datum *late_index)
{
    while (ud_qasm_next(r) == '[' && (!late_index || ud_datum_is_number(*late_index))) {
        do {
            UD_TRY(ud_qasm_advance(r));
            UD_TRY(index_place(r, place, late_index));
        } while (place->rank && ud_qasm_next(r) == ',');
        UD_TRY(ud_qasm_expect(r, ']', "']'"));
    }
    return UNDULA_OK;
}

static undula_status start_place(ud_reader *r, const char *wanted, const char *remedy,
                                 ud_place *place)
{
    const ud_token *name = &r->lexer.token;
    if (name->kind != UD_TOKEN_NAME) return ud_qasm_unexpected(r, wanted);
    uint32_t number = ud_symbol_find(r, name);
    if (r->defining && (number == UD_NONE || (r->symbols.items[number].is_global &&
                                              !r->symbols.items[number].is_constant)))
        return ud_qasm_fail(r, name->text,
                            "a gate's body can use only that gate's own qubits and parameters, and "
                            "constants; '%s' is none of them",
                            ud_token_label(name).text);
    if (number == UD_NONE)
        return ud_qasm_fail(r, name->text, "register '%s' is not declared; declare it with '%s'",
                            ud_token_label(name).text, remedy);
    *place = ud_place_of(r, number, name);
    return ud_qasm_advance(r);
}

undula_status ud_place_parse(ud_reader *r, ud_place *place, ud_datum *late_index)
{
    UD_TRY(start_place(r, "a variable", r->version < 3 ? "creg" : "bit", place));
    return parse_indices(r, place, late_index);
}

/* A physical qubit keeps its number, by which noise models and observables know it. */
static undula_status parse_physical(ud_reader *r, ud_place *place)
{
    const ud_token *token = &r->lexer.token;
    if (r->defining)
        return ud_qasm_fail(r, token->text, "a gate's body can use only its own qubits");
    if (r->circuit->qubits && !r->has_physical_qubits)
        return ud_qasm_fail(r, token->text,
                            "a program cannot have both declared qubits and "
                            "physical ones such as %s",
                            ud_token_label(token).text);
    uint32_t qubit = 0;
    for (size_t i = 1; i < token->length && qubit < UD_CIRCUIT_MAX_BITS; i++)
        if (token->text[i] != '_') qubit = 10 * qubit + (uint32_t)(token->text[i] - '0');
    if (qubit >= UD_CIRCUIT_MAX_BITS)
        return ud_qasm_over_limit(r, token->text,
                                  "%s takes the circuit over the limit of %d qubits",
                                  ud_token_label(token).text, UD_CIRCUIT_MAX_BITS);
    r->has_physical_qubits = true;
    r->circuit->qubits = UD_MAX(r->circuit->qubits, qubit + 1);
    *place = (ud_place){.name = *token, .symbol = UD_NONE, .items = {qubit, 1, 1, false, true}};
    return ud_qasm_advance(r);
}

/* Nearly every operand of a large file is as plain as "q[12]", and is taken as one token. */
static bool take_plain_qubit(ud_reader *r, ud_place *place)
{
    ud_token *name = &r->lexer.token;
    const char *at = name->text + name->length;
    if (name->kind != UD_TOKEN_NAME || r->defining || r->lexer.end - at < 10 || *at != '[')
        return false;
    uint32_t number = ud_symbol_find(r, name), index = 0;
    size_t length = 1;
    for (; length < 8 && ud_is_digit(at[length]); length++)
        index = 10 * index + (uint32_t)(at[length] - '0');
    if (length == 1 || at[length] != ']' || number == UD_NONE) return false;
    const ud_symbol *symbol = &r->symbols.items[number];
    if (symbol->kind != UD_SYMBOL_QUBITS || index >= symbol->items.count) return false;
    place->name = *name;
    place->symbol = number;
    place->items = (ud_selection){ud_selection_at(r, symbol->items, index), 1, 1, false, true};
    place->rank = 0;
    place->has_bits = false;
    name->length += length + 1;
    return true;
}

undula_status ud_place_parse_qubits(ud_reader *r, ud_place *place)
{
    if (take_plain_qubit(r, place)) {
        UD_TRY(ud_qasm_advance(r));
        return ud_qasm_next(r) == '[' ? parse_indices(r, place, NULL) : UNDULA_OK;
    }
    if (ud_qasm_next(r) == UD_TOKEN_PHYSICAL) return parse_physical(r, place);
    UD_TRY(start_place(r, "a qubit", r->version < 3 ? "qreg" : "qubit", place));
    if (r->symbols.items[place->symbol].kind != UD_SYMBOL_QUBITS)
        return ud_qasm_fail(r, place->name.text, "'%s' is classical, but qubits are needed here",
                            ud_token_label(&place->name).text);
    return parse_indices(r, place, NULL);
}
