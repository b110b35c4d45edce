/* The quantum statements that are no gate. */
#include "circuit/qasm/calls.h"
#include "circuit/qasm/expression.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

static undula_status parse_measured(ud_reader *r, ud_place *qubits)
{
    UD_TRY(ud_qasm_advance(r));
    return ud_place_parse_qubits(r, qubits);
}

static undula_status add_measurements(ud_reader *r, const ud_place *qubits, ud_selection bits)
{
    UD_TRY(ud_qasm_count(r, qubits->name.text, bits.count));
    r->assignments++;
    for (uint32_t i = 0; i < bits.count; i++) {
        uint32_t bit = ud_selection_at(r, bits, i);
        r->bit_values.items[bit] = UD_BIT_UNKNOWN;
        if (ud_qasm_is_counting(r)) continue;
        UD_TRY(ud_circuit_add_measurement(r->circuit, ud_selection_at(r, qubits->items, i), bit));
    }
    r->work += bits.count;
    return UNDULA_OK;
}

static undula_status measure_to_value(ud_reader *r, const ud_place *qubits, ud_datum *value)
{
    ud_selection bits;
    UD_TRY(ud_qasm_borrow_bits(r, qubits->name.text, qubits->items.count, &bits));
    UD_TRY(add_measurements(r, qubits, bits));
    if (value)
        *value = ud_qasm_read_bits(
            r, bits, (ud_type){.base = UD_BITS, .width = qubits->items.is_single ? 0 : bits.count});
    return ud_qasm_settle(r, qubits->name.text);
}

static undula_status measure_to_place(ud_reader *r, const ud_place *qubits, const ud_place *place)
{
    const ud_symbol *symbol = &r->symbols.items[place->symbol];
    ud_type type = ud_place_type(r, place);
    uint32_t size = symbol->kind == UD_SYMBOL_CELLS ? ud_type_bits(type) : place->items.count;
    if (type.base == UD_BITS && size != qubits->items.count)
        return ud_qasm_fail(r, place->name.text,
                            "%u qubit%s cannot be measured into %u bit%s; the sizes must match",
                            qubits->items.count, ud_qasm_plural(qubits->items.count), size,
                            ud_qasm_plural(size));
    if (symbol->kind == UD_SYMBOL_BITS && !symbol->is_constant)
        return add_measurements(r, qubits, place->items);
    ud_datum value;
    UD_TRY(measure_to_value(r, qubits, &value));
    return ud_place_write(r, place, value);
}

undula_status ud_qasm_measure_value(ud_reader *r, ud_datum *value)
{
    ud_place qubits;
    UD_TRY(parse_measured(r, &qubits));
    return measure_to_value(r, &qubits, value);
}

undula_status ud_qasm_measure_into(ud_reader *r, const ud_place *place)
{
    ud_place qubits;
    UD_TRY(parse_measured(r, &qubits));
    return measure_to_place(r, &qubits, place);
}

undula_status ud_qasm_measure(ud_reader *r)
{
    ud_place qubits, place;
    UD_TRY(parse_measured(r, &qubits));
    if (ud_qasm_next(r) == ';' && r->version > 2) {
        UD_TRY(measure_to_value(r, &qubits, NULL));
    } else {
        UD_TRY(ud_qasm_expect(r, UD_TOKEN_ARROW, "'->'"));
        UD_TRY(ud_place_parse(r, &place, NULL));
        UD_TRY(measure_to_place(r, &qubits, &place));
    }
    return ud_qasm_expect(r, ';', "';'");
}

static undula_status reset_in_body(ud_reader *r)
{
    const ud_token word = r->lexer.token;
    ud_call call = {.modifiers = r->modifiers.count, .angles = r->angles.count};
    ud_place qubits;
    UD_TRY(parse_measured(r, &qubits));
    UD_TRY(ud_definition_of_reset(r, &word, &call.definition));
    UD_QASM_PUSH(r->operands, qubits);
    UD_TRY(ud_call_broadcast(r, word.text, call, r->operands.count - 1));
    return ud_qasm_expect(r, ';', "';'");
}

undula_status ud_qasm_reset(ud_reader *r)
{
    if (r->defining) return reset_in_body(r);
    const ud_operation reset = {.kind = UD_OPERATION_RESET, .qubit_count = 1};
    ud_place qubits;
    UD_TRY(parse_measured(r, &qubits));
    UD_TRY(ud_qasm_count(r, qubits.name.text, qubits.items.count));
    for (uint32_t i = 0; i < qubits.items.count && !ud_qasm_is_counting(r); i++) {
        uint32_t qubit = ud_selection_at(r, qubits.items, i);
        UD_TRY(ud_circuit_add(r->circuit, reset, &qubit));
        r->work++;
    }
    return ud_qasm_expect(r, ';', "';'");
}

/* It changes nothing. tket's may name bits. */
undula_status ud_qasm_barrier(ud_reader *r)
{
    do {
        ud_place place;
        UD_TRY(ud_qasm_advance(r));
        if (ud_qasm_next(r) == ';') break;
        bool is_declared =
            ud_qasm_next(r) == UD_TOKEN_NAME && ud_symbol_find(r, &r->lexer.token) != UD_NONE;
        UD_TRY(is_declared ? ud_place_parse(r, &place, NULL) : ud_place_parse_qubits(r, &place));
    } while (ud_qasm_next(r) == ',');
    return ud_qasm_expect(r, ';', "';'");
}

/* The gate `delay` takes seconds, or minus a number of time steps. */
static ud_datum delay_angle(ud_calculator *c, ud_datum duration)
{
    ud_datum steps = ud_datum_binary(c, '/', duration, ud_datum_real(-UD_QASM_DT));
    ud_datum in_steps = ud_datum_binary(c, '>', duration, ud_datum_real(UD_QASM_DT * 0x1p-30));
    ud_datum seconds = ud_datum_binary(c, '*', duration, ud_datum_unary(c, '!', in_steps));
    return ud_datum_binary(c, '+', seconds, ud_datum_binary(c, '*', steps, in_steps));
}

static undula_status delay_operand(ud_reader *r, const ud_token *word, ud_datum angle,
                                   ud_place qubits)
{
    ud_call call = {.modifiers = r->modifiers.count, .angles = r->angles.count};
    UD_TRY(ud_definition_find(r, word, &call.definition));
    UD_QASM_PUSH(r->angles, angle);
    UD_QASM_PUSH(r->operands, qubits);
    return ud_call_broadcast(r, word->text, call, r->operands.count - 1);
}

undula_status ud_qasm_delay(ud_reader *r)
{
    const ud_lexer start = r->lexer;
    UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_next(r) != '[') {
        r->lexer = start;
        return ud_call_parse(r);
    }
    ud_datum angle;
    UD_TRY(ud_qasm_duration(r, &angle));
    if (ud_datum_is_number(angle) && angle.number.real < 0)
        return ud_qasm_fail(r, start.token.text, "a delay cannot be negative");
    angle = delay_angle(&r->calculator, angle);
    UD_TRY(ud_qasm_settle(r, start.token.text));

    size_t first = r->operands.count;
    UD_TRY(ud_call_parse_operands(r));
    if (r->operands.count == first) {
        uint32_t all = r->defining ? r->defining->qubits : r->circuit->qubits;
        UD_QASM_PUSH(r->operands, ((ud_place){.items = ud_selection_run(0, all)}));
    }
    for (size_t i = first; i < r->operands.count; i++)
        UD_TRY(delay_operand(r, &start.token, angle, r->operands.items[i]));
    r->operands.count = first;
    return ud_qasm_expect(r, ';', "';'");
}

undula_status ud_qasm_box(ud_reader *r)
{
    ud_datum duration;
    UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_next(r) == '[') UD_TRY(ud_qasm_duration(r, &duration));
    return ud_qasm_next(r) == '{' ? ud_qasm_block(r) : ud_qasm_unexpected(r, "'{'");
}
