/* Declarations and assignments. */
#include "circuit/qasm/expression.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

static undula_status add_qubits(ud_reader *r, const ud_token *name, ud_selection qubits,
                                uint32_t *number)
{
    if (r->has_physical_qubits)
        return ud_qasm_fail(r, name->text,
                            "a program cannot have both declared qubits and physical ones");
    qubits.first = r->circuit->qubits;
    if (qubits.count > UD_CIRCUIT_MAX_BITS - qubits.first)
        return ud_qasm_over_limit(r, name->text,
                                  "this takes the circuit over the limit of %d qubits",
                                  UD_CIRCUIT_MAX_BITS);
    r->circuit->qubits += qubits.count;
    return ud_symbol_add(r, (ud_symbol){.kind = UD_SYMBOL_QUBITS, .items = qubits}, number);
}

static undula_status parse_register_size(ud_reader *r, bool is_quantum, ud_selection *items)
{
    if (ud_qasm_next(r) != '[') return UNDULA_OK;
    items->is_single = false;
    return ud_qasm_size(r, is_quantum ? "qubits" : "classical bits", &items->count);
}

undula_status ud_qasm_declare_register(ud_reader *r)
{
    ud_word word = ud_qasm_word(r);
    bool is_quantum = word == UD_WORD_QREG || word == UD_WORD_QUBIT;
    ud_selection items = {0, 1, 1, false, true};
    ud_token name;
    uint32_t number = 0;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(parse_register_size(r, is_quantum, &items));
    name = r->lexer.token;
    UD_TRY(r->version < 3 ? ud_qasm_expect(r, UD_TOKEN_NAME, "the register's name")
                          : ud_qasm_new_name(r, "the register's name", &name));
    if (items.is_single) UD_TRY(parse_register_size(r, is_quantum, &items));
    UD_TRY(ud_qasm_expect(r, ';', "';'"));
    UD_TRY(is_quantum ? add_qubits(r, &name, items, &number)
                      : ud_symbol_add_register(r, &name, items.count, items.is_single, &number));
    return ud_symbol_bind(r, number, &name);
}

/* ---- Variables ---- */

static undula_status parse_value_into(ud_reader *r, const ud_place *place)
{
    if (ud_qasm_word(r) == UD_WORD_MEASURE) return ud_qasm_measure_into(r, place);
    ud_datum value;
    UD_TRY(ud_qasm_value_for(r, ud_place_type(r, place), &value));
    return ud_place_write(r, place, value);
}

static undula_status add_variable(ud_reader *r, const ud_token *name, ud_type type,
                                  bool is_constant, uint32_t *number)
{
    bool are_bits = type.base == UD_BITS && !is_constant;
    if (are_bits && !r->block_depth)
        return ud_symbol_add_register(r, name, ud_type_bits(type), !type.width, number);
    /* Bits that start with a value are seldom measured into, and need no run if kept in a cell. */
    ud_lexer ahead = r->lexer;
    bool has_value = ud_qasm_next(r) == '=' && !ud_lexer_advance(&ahead) &&
                     !ud_token_is(&ahead.token, "measure");
    return ud_symbol_add_local(r, name->text, type, are_bits && !has_value, number);
}

static undula_status make_constant(ud_reader *r, const ud_place *place)
{
    ud_datum value;
    r->symbols.items[place->symbol].is_constant = true;
    UD_TRY(ud_place_read(r, place, &value));
    for (size_t i = 0; ud_type_is_wide(value.type) && i < ud_bit_words(value.type.width); i++)
        UD_TRY(ud_qasm_require_known(r, place->name.text, "this constant",
                                     ud_datum_word(&r->calculator, value, i)));
    return ud_qasm_require_known(r, place->name.text, "this constant", value);
}

/* Qiskit writes a register of no bits as "bit[0]", which is no type. */
static bool is_empty_register(const ud_reader *r)
{
    const char *at = ud_qasm_here(r);
    return !r->block_depth && r->lexer.end - at > 6 && memcmp(at, "bit[0]", 6) == 0;
}

undula_status ud_qasm_declare_variable(ud_reader *r)
{
    if (is_empty_register(r)) return ud_qasm_declare_register(r);
    bool is_constant = ud_qasm_word(r) == UD_WORD_CONST;
    ud_type type;
    ud_token name;
    uint32_t number = 0;
    if (is_constant) UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_word(r) == UD_WORD_ARRAY) {
        number = (uint32_t)r->symbols.count;
        UD_TRY(ud_qasm_declare_array(r));
        r->symbols.items[number].is_constant = true;
        return UNDULA_OK;
    }
    UD_TRY(ud_qasm_type(r, &type));
    UD_TRY(ud_qasm_new_name(r, "the variable's name", &name));
    UD_TRY(add_variable(r, &name, type, is_constant, &number));
    const ud_place place = ud_place_of(r, number, &name);
    if (is_constant || ud_qasm_next(r) == '=') {
        UD_TRY(ud_qasm_expect(r, '=', "'='"));
        UD_TRY(parse_value_into(r, &place));
    }
    if (is_constant) UD_TRY(make_constant(r, &place));
    UD_TRY(ud_symbol_bind(r, number, &name));
    return ud_qasm_expect(r, ';', "';'");
}

undula_status ud_qasm_declare_input(ud_reader *r)
{
    ud_type type;
    ud_token name;
    uint32_t number = 0;
    ud_formula input = 0;
    UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_word(r) == UD_WORD_ARRAY)
        return ud_qasm_fail(r, ud_qasm_here(r),
                            "an 'array' is not supported as an input; declare "
                            "one input for each element");
    UD_TRY(ud_qasm_type(r, &type));
    UD_TRY(ud_qasm_new_name(r, "the input's name", &name));
    if (type.base == UD_ANGLE) type = (ud_type){.base = UD_FLOAT}; /* so that it has a gradient */
    UD_TRY(ud_symbol_add_local(r, name.text, type, false, &number));
    UD_TRY(ud_symbol_bind(r, number, &name));
    UD_TRY(ud_formula_input(r->calculator.formulas, (uint32_t)r->circuit->inputs.count, &input));
    UD_TRY(ud_circuit_add_input(r->circuit, name.text, name.length));
    const ud_place place = ud_place_of(r, number, &name);
    UD_TRY(ud_place_write(r, &place, ud_datum_of_formula(&r->calculator, input)));
    return ud_qasm_expect(r, ';', "';'");
}

undula_status ud_qasm_declare_output(ud_reader *r)
{
    UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_word(r) != UD_WORD_BIT)
        ud_qasm_notice(r, UD_NOTICE_OUTPUT, ud_qasm_here(r),
                       "keys show only bits, so this output is not reported; to see it, assign it "
                       "to a 'bit' register");
    return ud_qasm_word(r) == UD_WORD_ARRAY ? ud_qasm_declare_array(r)
                                            : ud_qasm_declare_variable(r);
}

/* ---- Arrays ---- */

static undula_status parse_rank(ud_reader *r, ud_symbol *array)
{
    int64_t rank = 0;
    UD_TRY(ud_qasm_advance(r));
    if (!ud_token_is(&r->lexer.token, "dim")) return ud_qasm_unexpected(r, "'dim'");
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, '=', "'='"));
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_known_integer(r, "a number of axes", &rank));
    if (rank < 1 || rank > UD_QASM_MAX_RANK)
        return ud_qasm_fail(r, at, "an array has from 1 to %d axes", UD_QASM_MAX_RANK);
    array->rank = (uint32_t)rank;
    return ud_qasm_expect(r, ']', "']'");
}

undula_status ud_qasm_array_type(ud_reader *r, ud_symbol *array)
{
    const char *at = ud_qasm_here(r);
    if (ud_qasm_word(r) != UD_WORD_ARRAY) return ud_qasm_unexpected(r, "'array'");
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_expect(r, '[', "'['"));
    UD_TRY(ud_qasm_type(r, &array->type));
    if (ud_type_is_wide(array->type))
        return ud_qasm_fail(r, at, "an array's elements can have at most 64 bits");
    do {
        int64_t size = 0;
        UD_TRY(ud_qasm_expect(r, ',', "','"));
        if (ud_qasm_next(r) == '#' && !array->rank) return parse_rank(r, array);
        UD_TRY(ud_qasm_known_integer(r, "a size", &size));
        if (size < 1 || size > UD_CIRCUIT_MAX_BITS || array->rank == UD_QASM_MAX_RANK)
            return ud_qasm_fail(r, at, "an array has at most %d axes, each of size 1 to %d",
                                UD_QASM_MAX_RANK, UD_CIRCUIT_MAX_BITS);
        array->shape[array->rank++] = (uint32_t)size;
    } while (ud_qasm_next(r) == ',');
    return ud_qasm_expect(r, ']', "']'");
}

static ud_place element_of(const ud_reader *r, ud_place array, uint32_t index)
{
    array.items = (ud_selection){ud_selection_at(r, array.items, index), 1, 1, false, true};
    array.rank = 0;
    return array;
}

static bool have_like_rows(const ud_reader *r, const ud_place *a, const ud_place *b)
{
    const ud_symbol *x = &r->symbols.items[a->symbol], *y = &r->symbols.items[b->symbol];
    if (a->rank != b->rank) return false;
    for (uint32_t back = 1; back < a->rank; back++)
        if (x->shape[x->rank - back] != y->shape[y->rank - back]) return false;
    return true;
}

/* Reads "a ++ b[1:2]". All is read before any is written, as the two sides may overlap. */
static undula_status copy_arrays(ud_reader *r, const ud_place *place)
{
    const char *at = ud_qasm_here(r);
    const size_t first = r->angles.count, end = first + place->items.count;
    bool fits = true;
    for (;;) {
        ud_place part;
        UD_TRY(ud_place_parse(r, &part, NULL));
        fits = have_like_rows(r, place, &part) && r->angles.count + part.items.count <= end;
        for (uint32_t i = 0; fits && i < part.items.count; i++) {
            const ud_place element = element_of(r, part, i);
            ud_datum value;
            UD_TRY(ud_place_read(r, &element, &value));
            UD_TRY(ud_qasm_snapshot(r, at, &value));
            UD_QASM_PUSH(r->angles, value);
        }
        if (!fits || ud_qasm_next(r) != '+') break;
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(ud_qasm_expect(r, '+', "'++'"));
    }
    if (!fits || r->angles.count != end)
        return ud_qasm_fail(r, at, "this is no array of the shape that '%s' has here",
                            ud_token_label(&place->name).text);
    for (uint32_t i = 0; i < place->items.count; i++) {
        const ud_place element = element_of(r, *place, i);
        UD_TRY(ud_place_write(r, &element, r->angles.items[first + i]));
    }
    r->angles.count = first;
    r->work += place->items.count;
    return UNDULA_OK;
}

/* Reads other arrays, or nested lists as many deep as `place` has axes. */
static undula_status parse_elements(ud_reader *r, const ud_place *place)
{
    if (!place->rank) return parse_value_into(r, place);
    if (ud_qasm_next(r) == UD_TOKEN_NAME) return copy_arrays(r, place);
    const ud_symbol *array = &r->symbols.items[place->symbol];
    uint32_t rows = place->rank > 1 ? array->shape[array->rank - place->rank] : place->items.count;
    const char *at = ud_qasm_here(r);
    ud_place row = *place;
    row.rank--;
    uint32_t given = 0, length = place->items.count / rows;
    UD_TRY(ud_qasm_expect(r, '{', "an array, or a list in braces"));
    for (; ud_qasm_next(r) != '}' && given < rows; given++) {
        row.items = ud_selection_run(ud_selection_at(r, place->items, given * length), length);
        UD_TRY(parse_elements(r, &row));
        if (ud_qasm_next(r) != '}') UD_TRY(ud_qasm_expect(r, ',', "',' or '}'"));
    }
    if (ud_qasm_next(r) == '}' && given == rows) return ud_qasm_advance(r);
    return ud_qasm_fail(r, at, "this list must have %u element%s", rows, ud_qasm_plural(rows));
}

undula_status ud_qasm_declare_array(ud_reader *r)
{
    ud_symbol pattern = {0};
    ud_token name;
    uint32_t number = 0;
    UD_TRY(ud_qasm_array_type(r, &pattern));
    UD_TRY(ud_qasm_new_name(r, "the array's name", &name));
    uint64_t count = 1;
    for (uint32_t i = 0; i < pattern.rank; i++)
        count = UD_MIN(count, UINT32_MAX) * pattern.shape[i];
    if (!count) return ud_qasm_fail(r, name.text, "an array's declaration must give its sizes");
    UD_TRY(ud_symbol_add_cells(r, name.text, pattern.type, count, &number));
    r->symbols.items[number].rank = pattern.rank;
    memcpy(r->symbols.items[number].shape, pattern.shape, sizeof pattern.shape);
    if (ud_qasm_next(r) == '=') {
        const ud_place place = ud_place_of(r, number, &name);
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(parse_elements(r, &place));
    }
    UD_TRY(ud_symbol_bind(r, number, &name));
    return ud_qasm_expect(r, ';', "';'");
}

/* ---- Assignments ---- */

static undula_status parse_update(ud_reader *r, const ud_place *place)
{
    const ud_token sign = r->lexer.token;
    ud_datum old, change;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_value_for(r, ud_place_type(r, place), &change));
    UD_TRY(ud_place_read(r, place, &old));
    ud_datum value = ud_datum_binary(&r->calculator, (int)sign.detail, old, change);
    UD_TRY(ud_qasm_settle(r, sign.text));
    return ud_place_write(r, place, value);
}

undula_status ud_qasm_assign(ud_reader *r)
{
    ud_place place;
    UD_TRY(ud_place_parse(r, &place, NULL));
    if (ud_qasm_next(r) == UD_TOKEN_UPDATE) {
        UD_TRY(parse_update(r, &place));
    } else {
        UD_TRY(ud_qasm_expect(r, '=', "'='"));
        UD_TRY(parse_elements(r, &place));
    }
    return ud_qasm_expect(r, ';', "';'");
}
