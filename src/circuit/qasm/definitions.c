/* The gates that a program can name. A body is read once, and kept as a list of calls. */
#include "circuit/qasm/calls.h"
#include "circuit/qasm/statements.h"
#include "circuit/qasm/variables.h"

/* The library's gates under other names: those of stdgates.inc, of Braket and of hqslib1.inc. */
static const char *const spellings[][2] = {
    {"phase", "p"},         {"cphase", "cp"},      {"i", "id"},   {"cnot", "cx"},  {"ccnot", "ccx"},
    {"si", "sdg"},          {"ti", "tdg"},         {"v", "sx"},   {"vi", "sxdg"},  {"cv", "csx"},
    {"phaseshift", "p"},    {"cphaseshift", "cp"}, {"xx", "rxx"}, {"yy", "ryy"},   {"zz", "rzz"},
    {"prx", "r"},           {"Rz", "rz"},          {"U1q", "r"},  {"ZZ", "zzmax"}, {"RZZ", "rzz"},
    {"Rxxyyzz", "rxxyyzz"},
};

/* Qiskit numbers each further length of a delay, as in delay_140512. */
static bool is_numbered_delay(const ud_token *name)
{
    if (name->length <= 6 || memcmp(name->text, "delay_", 6) != 0) return false;
    for (size_t i = 6; i < name->length; i++)
        if (!ud_is_digit(name->text[i])) return false;
    return true;
}

static const ud_gate *library_gate(const ud_token *name)
{
    if (is_numbered_delay(name)) return ud_gate_find("delay", 5);
    for (size_t i = 0; i < UD_COUNT(spellings); i++)
        if (ud_token_is(name, spellings[i][0]))
            return ud_gate_find(spellings[i][1], strlen(spellings[i][1]));
    return ud_gate_find(name->text, name->length);
}

static undula_status add_definition(ud_reader *r, const ud_definition *definition)
{
    ud_name *meanings = ud_qasm_name(r, &definition->name);
    meanings->gate = (uint32_t)r->definitions.count;
    if (!definition->gate) meanings->word = UD_WORD_NONE;
    return UD_LIST_ADD(r->definitions, definition, 1);
}

static undula_status fail_undefined(const ud_reader *r, const ud_token *name)
{
    for (size_t i = 0; i < ud_gate_count; i++)
        if (ud_same_word(name->text, name->length, ud_gates[i].name))
            return ud_qasm_fail(r, name->text, "gate '%s' is not defined; did you mean '%s'?",
                                ud_token_label(name).text, ud_gates[i].name);
    return ud_qasm_fail(r, name->text,
                        "gate '%s' is not defined; give it a 'gate' statement before its first use",
                        ud_token_label(name).text);
}

/* The qubits of tket's order2, group5 and their like, which only guide a compiler; or 0. */
static uint32_t hint_qubits(const ud_token *name)
{
    if (name->length < 6 || name->length > 7 ||
        (memcmp(name->text, "order", 5) != 0 && memcmp(name->text, "group", 5) != 0))
        return 0;
    uint32_t qubits = 0;
    for (size_t i = 5; i < name->length; i++) {
        if (!ud_is_digit(name->text[i])) return 0;
        qubits = 10 * qubits + (uint32_t)(name->text[i] - '0');
    }
    return qubits;
}

undula_status ud_definition_find(ud_reader *r, const ud_token *name, uint32_t *number)
{
    if (r->defining && name->detail == r->defining->name.detail)
        return ud_qasm_fail(r, name->text, "gate '%s' calls itself, so it would expand without end",
                            ud_token_label(name).text);
    *number = ud_qasm_name(r, name)->gate;
    if (*number != UD_NONE) return UNDULA_OK;

    ud_definition found = {
        .name = *name, .gate = library_gate(name), .operations = 1, .stored_name = UD_NONE};
    if (found.gate) {
        found.parameters = (uint32_t)found.gate->parameters;
        found.qubits = (uint32_t)(found.gate->controls + found.gate->targets);
        found.gates = 1;
        found.uses_parameters = true;
    } else if (r->has_hqslib) {
        found.parameters = ud_token_is(name, "sleep");
        found.qubits = found.parameters ? 1 : hint_qubits(name);
    }
    if (!found.gate && !found.qubits) return fail_undefined(r, name);
    *number = (uint32_t)r->definitions.count;
    return add_definition(r, &found);
}

undula_status ud_definition_of_reset(ud_reader *r, const ud_token *word, uint32_t *number)
{
    const ud_definition reset = {
        .name = *word, .qubits = 1, .gates = 1, .operations = 1, .is_reset = true};
    *number = (uint32_t)r->definitions.count;
    return UD_LIST_ADD(r->definitions, &reset, 1);
}

/* ---- A program's own ---- */

static undula_status declare_formal(ud_reader *r, bool is_qubit, uint32_t index)
{
    ud_token name = r->lexer.token;
    uint32_t number = 0;
    bool may_be_word = r->version < 3 && ud_qasm_word(r) != UD_WORD_PI;
    UD_TRY(may_be_word ? ud_qasm_expect(r, UD_TOKEN_NAME, "a name")
                       : ud_qasm_new_name(r, "a name", &name));
    if (is_qubit) {
        const ud_symbol qubit = {.kind = UD_SYMBOL_QUBITS, .items = {index, 1, 1, false, true}};
        UD_TRY(ud_symbol_add(r, qubit, &number));
    } else {
        UD_TRY(ud_symbol_add_cells(r, name.text, (ud_type){.base = UD_FLOAT}, 1, &number));
        UD_TRY(ud_formula_input(&r->body_formulas, index,
                                &r->cells.items[r->cells.count - 1].value.formula));
    }
    return ud_symbol_bind(r, number, &name);
}

static undula_status declare_formals(ud_reader *r, bool are_qubits, uint32_t *count)
{
    for (;;) {
        UD_TRY(declare_formal(r, are_qubits, (*count)++));
        if (ud_qasm_next(r) != ',') return UNDULA_OK;
        UD_TRY(ud_qasm_advance(r));
        if (ud_qasm_next(r) == ')' || ud_qasm_next(r) == '{') return UNDULA_OK;
    }
}

static undula_status parse_signature(ud_reader *r, ud_definition *definition)
{
    if (ud_qasm_next(r) == '(') {
        UD_TRY(ud_qasm_advance(r));
        if (ud_qasm_next(r) != ')') UD_TRY(declare_formals(r, false, &definition->parameters));
        UD_TRY(ud_qasm_expect(r, ')', "',' or ')'"));
    }
    /* Qiskit writes its global phase as a gate on no qubits. */
    return ud_qasm_next(r) == '{' ? UNDULA_OK : declare_formals(r, true, &definition->qubits);
}

static undula_status parse_body(ud_reader *r, ud_definition *definition)
{
    if (ud_qasm_next(r) != '{') return ud_qasm_unexpected(r, "'{'");
    size_t angles = r->angles.count, modifiers = r->modifiers.count;
    r->defining = definition;
    r->calculator.formulas = &r->body_formulas;
    undula_status status = ud_qasm_body(r);
    r->calculator.formulas = &r->circuit->formulas;
    r->defining = NULL;
    definition->call_count = r->calls.count - definition->first_call;
    for (size_t i = modifiers; i < r->modifiers.count; i++)
        definition->uses_parameters |= r->modifiers.items[i].amount.formula != UD_NO_FORMULA;
    for (size_t i = angles; i < r->angles.count; i++)
        definition->uses_parameters |= r->angles.items[i].formula != UD_NO_FORMULA;
    return status;
}

static bool may_define(const ud_reader *r, const ud_token *name)
{
    const ud_name *meanings = ud_qasm_name(r, name);
    if (meanings->subroutine != UD_NONE) return false;
    if (meanings->gate != UD_NONE && !r->definitions.items[meanings->gate].gate) return false;
    const ud_gate *gate = ud_gate_find(name->text, name->length);
    if (!gate) return true;
    if (gate->origin == UD_GATE_LANGUAGE) return r->version > 2 && !ud_token_is(name, "U");
    return gate->origin != UD_GATE_QELIB || !r->has_qelib;
}

static bool is_in_library(const ud_definition *definition)
{
    const ud_gate *gate = library_gate(&definition->name);
    return gate && (uint32_t)gate->parameters == definition->parameters &&
           (uint32_t)(gate->controls + gate->targets) == definition->qubits;
}

undula_status ud_definition_parse(ud_reader *r)
{
    bool is_opaque = ud_qasm_word(r) == UD_WORD_OPAQUE;
    ud_definition definition = {
        .first_call = r->calls.count, .operations = 1, .depth = 1, .stored_name = UD_NONE};
    size_t outer = 0;
    UD_TRY(ud_qasm_advance(r));
    UD_TRY(ud_qasm_new_name(r, "the gate's name", &definition.name));
    if (!may_define(r, &definition.name))
        return ud_qasm_fail(r, definition.name.text,
                            "gate '%s' is already defined; give this one another name",
                            ud_token_label(&definition.name).text);
    UD_TRY(ud_qasm_enter(r, &outer));
    UD_TRY(parse_signature(r, &definition));
    UD_TRY(is_opaque ? ud_qasm_expect(r, ';', "';'") : parse_body(r, &definition));
    UD_TRY(ud_qasm_leave(r, outer));
    if (is_opaque && is_in_library(&definition)) return UNDULA_OK;
    if (is_opaque) definition.opaque = definition.name;
    return add_definition(r, &definition);
}
