#include "circuit/observe/observable.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct stretch {
    const char *begin, *end;
} stretch;

static bool is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static bool is_pauli(char letter)
{
    return letter == 'I' || letter == 'X' || letter == 'Y' || letter == 'Z';
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && is_space(*at)) at++;
    return at;
}

static ud_label shown(stretch text)
{
    return ud_excerpt(text.begin, (size_t)(text.end - text.begin));
}

static undula_status fail_label(stretch text)
{
    return ud_fail(UNDULA_EINVAL,
                   "'%s' is not a Pauli label; write one of I, X, Y and Z for each qubit, as in "
                   "'ZZI', or each with its qubit's number, as in 'Z0 Z57'",
                   shown(text).text);
}

static ud_pauli_factor factor_of(char letter, size_t qubit)
{
    return (ud_pauli_factor){(uint32_t)qubit, letter == 'X' || letter == 'Y', letter >= 'Y'};
}

static undula_status read_dense(undula_observable *sum, stretch text, ud_pauli_factor *factors,
                                size_t *count)
{
    size_t letters = (size_t)(text.end - text.begin);
    if (letters > UD_CIRCUIT_MAX_BITS)
        return ud_fail(UNDULA_ELIMIT, "the label '%s' has %zu letters; the limit is %d qubits",
                       shown(text).text, letters, UD_CIRCUIT_MAX_BITS);
    if (sum->letters && letters != sum->letters)
        return ud_fail(UNDULA_EINVAL,
                       "the label '%s' is for %zu qubits, but an earlier one is for %zu; give each "
                       "a letter for every qubit",
                       shown(text).text, letters, sum->letters);
    size_t kept = 0;
    for (size_t qubit = 0; qubit < letters; qubit++) {
        char letter = text.begin[letters - 1 - qubit];
        factors[kept] = factor_of(letter, qubit);
        kept += letter != 'I';
    }
    *count = kept;
    sum->letters = letters;
    return UNDULA_OK;
}

static int by_qubit(const void *a, const void *b)
{
    return (int)((const ud_pauli_factor *)a)->qubit - (int)((const ud_pauli_factor *)b)->qubit;
}

static undula_status read_factor(stretch text, const char **at, ud_pauli_factor *factor)
{
    char letter = *(*at)++;
    if (!is_pauli(letter) || *at == text.end || !ud_is_digit(**at)) return fail_label(text);
    size_t qubit = 0;
    for (; *at < text.end && ud_is_digit(**at); ++*at) {
        qubit = 10 * qubit + (size_t)(**at - '0');
        if (qubit >= UD_CIRCUIT_MAX_BITS)
            return ud_fail(UNDULA_ELIMIT, "the label '%s' names a qubit beyond the limit of %d",
                           shown(text).text, UD_CIRCUIT_MAX_BITS);
    }
    *factor = factor_of(letter, qubit);
    *at = skip_spaces(*at, text.end);
    if (*at + 1 < text.end && **at == '*') *at = skip_spaces(*at + 1, text.end);
    return UNDULA_OK;
}

static undula_status read_sparse(undula_observable *sum, stretch text, ud_pauli_factor *factors,
                                 size_t *count)
{
    size_t named = 0;
    bool rises = true;
    for (const char *at = text.begin; at < text.end; named++) {
        UD_TRY(read_factor(text, &at, &factors[named]));
        if (named && factors[named].qubit < factors[named - 1].qubit) rises = false;
    }
    if (!rises) qsort(factors, named, sizeof *factors, by_qubit);
    for (size_t i = 1; i < named; i++)
        if (factors[i].qubit == factors[i - 1].qubit)
            return ud_fail(UNDULA_EINVAL,
                           "the label '%s' names qubit %u twice; give each qubit one letter",
                           shown(text).text, (unsigned)factors[i].qubit);
    if (named) sum->reach = UD_MAX(sum->reach, (uint32_t)factors[named - 1].qubit + 1);
    for (size_t i = 0; i < named; i++)
        if (factors[i].x || factors[i].z) factors[(*count)++] = factors[i];
    return UNDULA_OK;
}

static undula_status add_term(undula_observable *sum, stretch text, double coefficient)
{
    text.begin = skip_spaces(text.begin, text.end);
    while (text.end > text.begin && is_space(text.end[-1])) text.end--;
    if (!isfinite(coefficient))
        return ud_fail(UNDULA_EINVAL, "the coefficient of '%s' is %s; use a finite number",
                       shown(text).text, ud_real_label(coefficient).text);
    size_t length = (size_t)(text.end - text.begin), letters = 0;
    UD_TRY(ud_grow(&sum->terms.items, &sum->terms.capacity, sum->terms.count + 1,
                   sizeof *sum->terms.items));
    UD_TRY(ud_grow(&sum->factors.items, &sum->factors.capacity, sum->factors.count + length + 1,
                   sizeof *sum->factors.items));

    ud_observable_term term = {coefficient, sum->factors.count, 0};
    ud_pauli_factor *factors = sum->factors.items + term.first;
    while (letters < length && is_pauli(text.begin[letters])) letters++;
    bool suits_any_width = !length || (length == 1 && *text.begin == 'I');
    if (!suits_any_width)
        UD_TRY((letters == length ? read_dense : read_sparse)(sum, text, factors, &term.count));
    sum->factors.count += term.count;
    sum->terms.items[sum->terms.count++] = term;
    return UNDULA_OK;
}

undula_status undula_observable_create(undula_observable **out)
{
    if (!out) return ud_fail(UNDULA_EINVAL, "out must not be NULL");
    *out = ud_alloc_zeroed(1, sizeof **out);
    return *out ? UNDULA_OK : UNDULA_ENOMEM;
}

void undula_observable_destroy(undula_observable *observable)
{
    if (!observable) return;
    ud_free(observable->terms.items);
    ud_free(observable->factors.items);
    ud_free(observable);
}

undula_status undula_observable_add_terms(undula_observable *observable, const char *labels,
                                          const double *coefficients, size_t count)
{
    if (!observable || (count && (!labels || !coefficients)))
        return ud_fail(UNDULA_EINVAL, "the observable, its labels and its coefficients must not be "
                                      "NULL");
    const undula_observable before = *observable;
    for (size_t i = 0; i < count; i++) {
        const stretch text = {labels, labels + strlen(labels)};
        undula_status status = add_term(observable, text, coefficients[i]);
        if (status) {
            observable->terms.count = before.terms.count;
            observable->factors.count = before.factors.count;
            observable->letters = before.letters;
            observable->reach = before.reach;
            return status;
        }
        labels = text.end + 1;
    }
    return UNDULA_OK;
}

undula_status undula_observable_add(undula_observable *observable, const char *label,
                                    double coefficient)
{
    return undula_observable_add_terms(observable, label, &coefficient, 1);
}

/* Reads the signs, the number and the label of one term, up to the next sign. */
static undula_status parse_term(undula_observable *sum, stretch whole, const char **at)
{
    const char *next = *at, *end = whole.end;
    double sign = 1, number = 1;
    for (; next < end && (*next == '+' || *next == '-'); next = skip_spaces(next + 1, end))
        if (*next == '-') sign = -sign;
    const char *after = next;
    if (next < end && (ud_is_digit(*next) || *next == '.'))
        after = ud_scan_real(next, end, &number);
    bool needs_label = after == next;
    next = skip_spaces(after, end);
    if (!needs_label && next < end && *next == '*') {
        needs_label = true;
        next = skip_spaces(next + 1, end);
    }
    stretch text = {next, next + strcspn(next, "+-")};
    if (needs_label && text.begin == text.end)
        return ud_fail(UNDULA_EINVAL,
                       "the observable '%s' lacks a term at character %zu; write a sum such as "
                       "'0.5 ZZI - 2 X0 X2 + 3'",
                       shown(whole).text, (size_t)(next - whole.begin) + 1);
    *at = text.end;
    return add_term(sum, text, sign * number);
}

undula_status undula_observable_parse(const char *text, undula_observable **out)
{
    if (out) *out = NULL;
    if (!text || !out) return ud_fail(UNDULA_EINVAL, "text and out must not be NULL");
    undula_observable *sum;
    UD_TRY(undula_observable_create(&sum));
    const stretch whole = {text, text + strlen(text)};
    const char *at = skip_spaces(text, whole.end);
    undula_status status;
    do status = parse_term(sum, whole, &at);
    while (!status && at < whole.end);
    if (status)
        undula_observable_destroy(sum);
    else
        *out = sum;
    return status;
}

double ud_observable_weight(const undula_observable *observable)
{
    double weight = 0;
    for (size_t i = 0; i < observable->terms.count; i++)
        if (observable->terms.items[i].count)
            weight += fabs(observable->terms.items[i].coefficient);
    return weight;
}

undula_status ud_observables_check(const undula_observable *const *observables, size_t count,
                                   uint32_t qubits)
{
    for (size_t i = 0; i < count; i++) {
        const undula_observable *sum = observables[i];
        bool has_wrong_length = sum && sum->letters && sum->letters != qubits;
        if (sum && !has_wrong_length && sum->reach <= qubits) continue;

        char name[48] = "the observable";
        if (count > 1) ud_format(name, sizeof name, "observable %zu", i);
        if (!sum) return ud_fail(UNDULA_EINVAL, "%s is NULL", name);
        if (has_wrong_length)
            return ud_fail(UNDULA_EINVAL,
                           "%s is for %zu qubits, but the circuit has %u; give a letter for every "
                           "qubit, or number the letters, as in 'Z0 Z1'",
                           name, sum->letters, qubits);
        return ud_fail(UNDULA_EINVAL,
                       "%s names qubit %u, but the circuit has only %u; qubits count from 0", name,
                       sum->reach - 1, qubits);
    }
    return UNDULA_OK;
}
