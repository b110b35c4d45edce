#include "circuit/noise/fields.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/memory.h"

undula_status ud_json_parse(const char *text, size_t length, const char *name, json_t **out)
{
    json_error_t error;
    size_t mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; /* of byte order */
    locale_t previous = ud_c_locale_enter(); /* Jansson aborts on a decimal mark of two bytes */
    errno = 0;
    *out = json_loadb(text + mark, length - mark, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL,
                      &error);
    bool is_short = errno == ENOMEM; /* which Jansson reports as a bad token, or with no reason */
    uselocale(previous);
    if (*out) return UNDULA_OK;
    if (is_short) return ud_fail(UNDULA_ENOMEM, "out of memory while reading %s", name);
    return ud_fail(UNDULA_EINVAL, "%s, line %d, column %d: this is not JSON: %s", name,
                   UD_MAX(error.line, 1), UD_MAX(error.column, 1), ud_quoted(error.text).text);
}

void ud_json_complain(const json_t *value, const char *name, const char *wanted)
{
    if (!value) {
        ud_error_set("", "%s is missing; give %s", name, wanted);
    } else if (json_is_number(value)) {
        ud_error_set("", "%s is %s; give %s", name, ud_real_label(json_number_value(value)).text,
                     wanted);
    } else {
        char start[sizeof(ud_label)] = "";
        locale_t previous = ud_c_locale_enter();
        json_dumpb(value, start, sizeof start - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
        uselocale(previous);
        ud_error_set("", "%s is %s; give %s", name, ud_quoted(start).text, wanted);
    }
}

static bool lists(const char *words, const char *word)
{
    size_t wanted = strlen(word);
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == wanted && memcmp(words, word, length) == 0) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

undula_status ud_json_check_keys(json_t *object, const char *keys, const char *more_keys)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (!lists(keys, key) && !lists(more_keys, key))
            return ud_fail(UNDULA_EINVAL, "the key \"%s\" is unknown; those here are: %s%s%s",
                           ud_quoted(key).text, keys, *more_keys ? " " : "", more_keys);
    }
    return UNDULA_OK;
}

undula_status ud_json_number(const json_t *value, const char *name, double *out)
{
    if (!json_is_number(value)) return ud_json_refuse(value, name, "a number");
    *out = json_number_value(value);
    return UNDULA_OK;
}

undula_status ud_json_field(const json_t *object, const char *key, double *out)
{
    return ud_json_number(json_object_get(object, key), key, out);
}

undula_status ud_json_optional_field(const json_t *object, const char *key, double *out)
{
    return json_object_get(object, key) ? ud_json_field(object, key, out) : UNDULA_OK;
}

undula_status ud_json_numbers(const json_t *value, const char *name, size_t count, double *out)
{
    bool fits = json_is_array(value) && json_array_size(value) == count;
    for (size_t i = 0; i < count; i++) {
        fits = fits && json_is_number(json_array_get(value, i));
        out[i] = json_number_value(json_array_get(value, i));
    }
    if (fits) return UNDULA_OK;
    char wanted[48];
    ud_format(wanted, sizeof wanted, "a list of %zu number%s", count, count == 1 ? "" : "s");
    return ud_json_refuse(value, name, wanted);
}

static int by_value(const void *a, const void *b)
{
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    return (one > other) - (one < other);
}

static void copy_indices(const json_t *value, uint32_t *to)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        to[i] = (uint32_t)json_number_value(json_array_get(value, i));
}

undula_status ud_json_indices(const json_t *value, const char *name, uint32_t limit,
                              ud_index_list *list)
{
    size_t count = json_array_size(value);
    bool fits = count > 0;
    for (size_t i = 0; fits && i < count; i++) {
        double index = json_number_value(json_array_get(value, i));
        fits = json_is_number(json_array_get(value, i)) && index >= 0 && index < limit &&
               index == floor(index);
    }
    if (fits) {
        UD_TRY(UD_LIST_ADD(*list, NULL, count));
        uint32_t *added = list->items + list->count - count;
        copy_indices(value, added);
        qsort(added, count, sizeof *added, by_value);
        for (size_t i = 1; i < count; i++) fits = fits && added[i] != added[i - 1];
        copy_indices(value, added);
    }
    if (fits) return UNDULA_OK;
    char wanted[64];
    ud_format(wanted, sizeof wanted, "a list of different whole numbers from 0 to %u", limit - 1);
    return ud_json_refuse(value, name, wanted);
}

static undula_status read_entry(const json_t *value, ud_complex *entry)
{
    double parts[2] = {json_number_value(value), 0};
    if (!json_is_number(value) && ud_json_numbers(value, "", 2, parts))
        return ud_json_refuse(value, "an entry of a matrix", "a number, or [real, imaginary]");
    *entry = parts[0] + I * parts[1];
    return UNDULA_OK;
}

static undula_status read_matrix(const json_t *matrix, size_t rows, ud_kraus_set *set)
{
    bool is_square = json_array_size(matrix) == rows;
    for (size_t i = 0; is_square && i < rows; i++)
        is_square = json_array_size(json_array_get(matrix, i)) == rows;
    if (!is_square) return ud_json_refuse(matrix, "a matrix", "square ones, all of one size");
    UD_TRY(UD_LIST_ADD(set->entries, NULL, rows * rows));
    ud_complex *entries = set->entries.items + set->entries.count - rows * rows;
    for (size_t i = 0; i < rows * rows; i++)
        UD_TRY(read_entry(json_array_get(json_array_get(matrix, i / rows), i % rows), entries + i));
    return UNDULA_OK;
}

undula_status ud_json_matrices(const json_t *value, const char *name, ud_kraus_set *set)
{
    size_t rows = json_array_size(json_array_get(value, 0));
    if (rows < 2 || rows & (rows - 1))
        return ud_json_refuse(value, name, "a list of matrices, each a list of 2, 4, 8, ... rows");
    set->qubits = (uint32_t)ud_lowest_bit(rows);
    UD_TRY(ud_kraus_check_width(set->qubits));
    for (size_t k = 0; k < json_array_size(value); k++)
        UD_TRY(read_matrix(json_array_get(value, k), rows, set));
    return UNDULA_OK;
}

undula_status ud_check_pauli_label(const char *label, size_t qubits)
{
    if (qubits && strspn(label, "IXYZ") == qubits && !label[qubits]) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "\"%s\" is no Pauli string on %zu qubit%s; give I, X, Y or Z for each, the "
                   "first qubit rightmost",
                   ud_quoted(label).text, UD_MAX(qubits, 1), qubits > 1 ? "s" : "");
}
