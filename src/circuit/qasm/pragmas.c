/* Braket's pragmas. In its matrices the first qubit is the most significant. */
#include <math.h>

#include "base/memory.h"
#include "circuit/build/modify.h"
#include "circuit/noise/channels.h"
#include "circuit/qasm/calls.h"
#include "circuit/qasm/expression.h"
#include "circuit/qasm/statements.h"

typedef struct matrices {
    UD_LIST(ud_complex) entries;
    size_t count, rows;
} matrices;

/* ---- Matrices ---- */

/* Such as "0.5 - 0.5im". */
static undula_status parse_entry(ud_reader *r, ud_complex *entry)
{
    const ud_token *token = &r->lexer.token;
    *entry = 0;
    do {
        double sign = 1, size = 0;
        while (token->kind == '-' || token->kind == '+') {
            sign = token->kind == '-' ? -sign : sign;
            UD_TRY(ud_qasm_advance(r));
        }
        const char *end = token->text + token->length;
        if ((token->kind != UD_TOKEN_INTEGER && token->kind != UD_TOKEN_REAL) ||
            ud_scan_real(token->text, end, &size) != end || !isfinite(size))
            return ud_qasm_unexpected(r, "a number");
        UD_TRY(ud_qasm_advance(r));
        bool is_imaginary = ud_token_is(token, "im");
        if (is_imaginary) UD_TRY(ud_qasm_advance(r));
        *entry += is_imaginary ? I * sign * size : sign * size;
    } while (token->kind == '-' || token->kind == '+');
    return ud_qasm_tick(r);
}

static undula_status parse_row(ud_reader *r, matrices *m)
{
    const char *at = ud_qasm_here(r);
    size_t length = 0;
    if (ud_qasm_next(r) != '[') return ud_qasm_unexpected(r, "'['");
    do {
        ud_complex entry;
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(parse_entry(r, &entry));
        UD_QASM_PUSH(m->entries, entry);
        length++;
    } while (ud_qasm_next(r) == ',');
    if (!m->rows) m->rows = length;
    if (length == m->rows) return ud_qasm_expect(r, ']', "',' or ']'");
    return ud_qasm_fail(r, at, "this row has length %zu, but the first has %zu", length, m->rows);
}

static undula_status parse_matrix(ud_reader *r, matrices *m)
{
    const char *at = ud_qasm_here(r);
    size_t rows = 0;
    if (ud_qasm_next(r) != '[') return ud_qasm_unexpected(r, "'['");
    do {
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(parse_row(r, m));
        rows++;
    } while (ud_qasm_next(r) == ',');
    m->count++;
    if (rows == m->rows) return ud_qasm_expect(r, ']', "',' or ']'");
    return ud_qasm_fail(r, at, "this matrix is %zu by %zu; it must be square", rows, m->rows);
}

/* Leaves them on the reader's list, the least significant first. */
static undula_status parse_targets(ud_reader *r)
{
    size_t first = r->operands.count, start = r->qubits.count;
    UD_TRY(ud_call_parse_operands(r));
    UD_TRY(ud_call_list_qubits(r, first, UD_NONE));
    r->operands.count = first;
    for (size_t low = start, high = r->qubits.count; low + 1 < high--; low++) {
        uint32_t qubit = r->qubits.items[low];
        r->qubits.items[low] = r->qubits.items[high];
        r->qubits.items[high] = qubit;
    }
    return UNDULA_OK;
}

static undula_status add_channel(ud_reader *r, const char *at, uint32_t channel, size_t first,
                                 size_t count)
{
    const ud_operation operation = {
        .kind = UD_OPERATION_CHANNEL, .qubit_count = (uint32_t)count, .channel = channel};
    return ud_qasm_emit(r, at, operation, r->qubits.items + first);
}

static undula_status apply_matrices(ud_reader *r, bool is_unitary, matrices *m)
{
    const char *at = ud_qasm_here(r);
    UD_TRY(ud_qasm_advance(r));
    if (ud_qasm_next(r) != '(') return ud_qasm_unexpected(r, "'('");
    do {
        UD_TRY(ud_qasm_advance(r));
        UD_TRY(parse_matrix(r, m));
    } while (!is_unitary && ud_qasm_next(r) == ',');
    UD_TRY(ud_qasm_expect(r, ')', "')'"));
    size_t first = r->qubits.count;
    UD_TRY(parse_targets(r));
    size_t count = r->qubits.count - first;
    r->qubits.count = first;
    if (!count || count > 31 || m->rows != (size_t)1 << count)
        return ud_qasm_fail(r, at, "a matrix with %zu rows does not fit %zu qubit%s", m->rows,
                            count, ud_qasm_plural(count));
    UD_TRY(ud_qasm_count(r, at, is_unitary));
    if (is_unitary && ud_qasm_is_counting(r)) return UNDULA_OK;
    if (is_unitary)
        return ud_qasm_blame(
            r, at,
            ud_circuit_add_matrix(r->circuit, m->entries.items, r->qubits.items + first, count));
    uint32_t channel = 0;
    UD_TRY(ud_qasm_blame(
        r, at,
        ud_channel_kraus(r->circuit, (uint32_t)count, m->entries.items, m->count, &channel)));
    return add_channel(r, at, channel, first, count);
}

static undula_status parse_matrix_pragma(ud_reader *r, bool is_unitary)
{
    matrices m = {0};
    undula_status status = apply_matrices(r, is_unitary, &m);
    ud_free(m.entries.items);
    return status;
}

/* ---- Noise ---- */

typedef enum noise_kind { PAULI, DAMPING, GENERALIZED_DAMPING, PHASE_DAMPING } noise_kind;

/* `paulis` has bit x + 4z for each error. One probability is the total, which they share. */
static const struct noise {
    const char *name;
    noise_kind kind;
    uint32_t qubits, parameters, paulis;
} noises[] = {
    {"bit_flip", PAULI, 1, 1, 0x0002},
    {"phase_flip", PAULI, 1, 1, 0x0010},
    {"depolarizing", PAULI, 1, 1, 0x0032},
    {"pauli_channel", PAULI, 1, 3, 0x0032},
    {"two_qubit_depolarizing", PAULI, 2, 1, 0xFFFE},
    {"two_qubit_dephasing", PAULI, 2, 1, 0x1110},
    {"amplitude_damping", DAMPING, 1, 1, 0},
    {"generalized_amplitude_damping", GENERALIZED_DAMPING, 1, 2, 0},
    {"phase_damping", PHASE_DAMPING, 1, 1, 0},
};

static undula_status make_channel(undula_circuit *circuit, const struct noise *noise,
                                  const double p[3], uint32_t *channel)
{
    if (noise->kind == PHASE_DAMPING) return ud_channel_phase_damping(circuit, p[0], channel);
    if (noise->kind != PAULI)
        return ud_channel_amplitude_damping(circuit, p[0], noise->kind == DAMPING ? 0 : 1 - p[1],
                                            channel);
    ud_pauli_error errors[15];
    size_t count = 0;
    for (uint32_t pauli = 1; pauli < 16; pauli++) {
        if (!(noise->paulis >> pauli & 1)) continue;
        uint32_t x = pauli % 4, z = pauli / 4;
        double share = p[0] / __builtin_popcount(noise->paulis);
        errors[count++] = (ud_pauli_error){x, z, noise->parameters == 1 ? share : p[x ? z : 2]};
    }
    return ud_channel_pauli(circuit, noise->qubits, errors, count, channel);
}

static undula_status parse_probability(ud_reader *r, double *probability)
{
    const char *at = ud_qasm_here(r);
    ud_datum value;
    UD_TRY(ud_qasm_angle(r, UD_DIVIDE_REAL, &value));
    UD_TRY(ud_qasm_require_known(r, at, "the strength of this noise", value));
    *probability = value.number.real;
    if (*probability >= 0 && *probability <= 1) return UNDULA_OK;
    return ud_qasm_fail(r, at, "a probability is from 0 to 1, not %s",
                        ud_real_label(*probability).text);
}

static undula_status parse_noise(ud_reader *r)
{
    const ud_token name = r->lexer.token;
    if (ud_token_is(&name, "kraus")) return parse_matrix_pragma(r, false);
    const struct noise *noise = noises;
    while (!ud_token_is(&name, noise->name))
        if (++noise == noises + UD_COUNT(noises))
            return ud_qasm_unexpected(r, "one of Braket's kinds of noise, such as depolarizing");
    double p[3] = {0};
    UD_TRY(ud_qasm_advance(r));
    for (uint32_t i = 0; i < noise->parameters; i++) {
        UD_TRY(ud_qasm_expect(r, i ? ',' : '(', i ? "','" : "'('"));
        UD_TRY(parse_probability(r, &p[i]));
    }
    UD_TRY(ud_qasm_expect(r, ')', "')'"));
    size_t first = r->qubits.count;
    UD_TRY(parse_targets(r));
    size_t count = r->qubits.count - first;
    if (!count || (noise->qubits > 1 && count != noise->qubits))
        return ud_qasm_fail(r, name.text, "%s takes %u qubit%s, not %zu", noise->name,
                            noise->qubits, ud_qasm_plural(noise->qubits), count);
    uint32_t channel = 0;
    UD_TRY(ud_qasm_blame(r, name.text, make_channel(r->circuit, noise, p, &channel)));
    for (size_t i = 0; i < count; i += noise->qubits)
        UD_TRY(add_channel(r, name.text, channel, first + i, noise->qubits));
    r->qubits.count = first;
    return UNDULA_OK;
}

/* ---- The rest ---- */

static undula_status notice_result(ud_reader *r, const char *at)
{
    static const char *const results[][2] = {
        {"state_vector", "call statevector(), or give --output"},
        {"density_matrix", "call density_matrix()"},
        {"amplitude", "list the states in the option 'amplitudes', with qubit 0 rightmost"},
        {"probability", "set the option 'probabilities'"},
        {"expectation", "call expectation() with the observable"},
        {"variance", "call expectation() with the observable and its square"},
        {"sample", "turn the qubits to the observable's basis, and set the option 'memory'"},
        {"adjoint_gradient", "call expectation() with the observable and the option 'gradient'"},
    };
    for (unsigned i = 0; i < UD_COUNT(results); i++) {
        if (!ud_token_is(&r->lexer.token, results[i][0])) continue;
        ud_qasm_notice(r, UD_NOTICE_RESULT + i, at,
                       "this pragma does not choose the question; for its result '%s', %s",
                       results[i][0], results[i][1]);
        return ud_lexer_skip_line(&r->lexer);
    }
    return ud_qasm_unexpected(r, "one of Braket's kinds of result, such as probability");
}

static undula_status parse_braket(ud_reader *r, const char *at)
{
    const ud_token *token = &r->lexer.token;
    UD_TRY(ud_qasm_advance(r));
    if (ud_token_is(token, "verbatim")) return ud_qasm_advance(r);
    if (ud_token_is(token, "unitary")) return parse_matrix_pragma(r, true);
    bool is_noise = ud_token_is(token, "noise");
    if (!is_noise && !ud_token_is(token, "result"))
        return ud_qasm_unexpected(r, "noise, unitary, result or verbatim");
    UD_TRY(ud_qasm_advance(r));
    return is_noise ? parse_noise(r) : notice_result(r, at);
}

/* The lexer ends where the line does. */
static undula_status parse_line(ud_reader *r)
{
    const char *at = ud_qasm_here(r);
    if (ud_qasm_next(r) == '#') UD_TRY(ud_qasm_advance(r));
    if (!ud_token_is(&r->lexer.token, "pragma"))
        return ud_qasm_fail(r, at, "'#' can only start a pragma; a comment starts with '//'");
    ud_lexer ahead = r->lexer;
    if (ud_lexer_advance(&ahead) || !ud_token_is(&ahead.token, "braket")) {
        ud_qasm_notice(r, UD_NOTICE_PRAGMA, at, "this pragma is ignored, as are all but Braket's");
        return ud_lexer_skip_line(&r->lexer);
    }
    r->lexer = ahead;
    UD_TRY(parse_braket(r, at));
    if (ud_qasm_next(r) == ';') UD_TRY(ud_qasm_advance(r));
    return ud_qasm_next(r) == UD_TOKEN_END ? UNDULA_OK
                                           : ud_qasm_unexpected(r, "the end of the line");
}

undula_status ud_qasm_pragma(ud_reader *r)
{
    const char *end = r->lexer.end;
    r->lexer.end = ud_lexer_line_end(&r->lexer);
    UD_TRY(parse_line(r));
    r->lexer.end = end;
    return ud_qasm_advance(r);
}
