/* --input NAME=VALUE. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/wording.h"
#include "cli/circuit_answers.h"

enum { MOST_LISTED = 8 };

/* Names the inputs whose `values` are still NaN; without `values`, all of them. */
static size_t list_inputs(const undula_circuit *circuit, const double *values, ud_text *list)
{
    size_t count = 0;
    const char *name;
    for (size_t i = 0; (name = undula_circuit_input(circuit, i)); i++)
        if ((!values || isnan(values[i])) && count++ < MOST_LISTED)
            ud_text_add(list, "%s%s", count > 1 ? ", " : "", ud_quoted(name).text);
    if (count > MOST_LISTED) ud_text_add(list, " and %zu more", count - MOST_LISTED);
    return count;
}

static undula_status find_input(const undula_circuit *circuit, const char *name, size_t length,
                                size_t *index)
{
    const char *own;
    for (*index = 0; (own = undula_circuit_input(circuit, *index)); ++*index)
        if (strncmp(own, name, length) == 0 && !own[length]) return UNDULA_OK;
    ud_text list = {0};
    bool has_any = list_inputs(circuit, NULL, &list) > 0;
    ud_error_set("inputs", "--input gives '%s', but the circuit %s%s",
                 ud_excerpt(name, length).text, has_any ? "has the input(s) " : "has no inputs",
                 ud_wording(&list));
    ud_text_free(&list);
    return UNDULA_EINVAL;
}

static undula_status assign(const undula_circuit *circuit, const char *text, double *values)
{
    const char *equals = strrchr(text, '='), *end = text + strlen(text);
    double value = NAN;
    if (!equals || ud_scan_real(equals + 1, end, &value) != end || !isfinite(value) || !equals[1])
        return ud_fail(UNDULA_EINVAL, "--input is '%s'; give a name and a number, as in theta=0.5",
                       ud_quoted(text).text);
    size_t index, length = (size_t)(equals - text);
    UD_TRY(find_input(circuit, text, length, &index));
    if (!isnan(values[index]))
        return ud_fail(UNDULA_EINVAL, "--input gives %s twice; give it once",
                       ud_excerpt(text, length).text);
    values[index] = value;
    return UNDULA_OK;
}

static undula_status refuse_missing(const undula_circuit *circuit, const double *values)
{
    ud_text list = {0};
    undula_status status = UNDULA_OK;
    if (list_inputs(circuit, values, &list))
        status = ud_fail(UNDULA_EINVAL,
                         "the circuit's input(s) %s have no value; give each with --input "
                         "NAME=VALUE",
                         ud_wording(&list));
    ud_text_free(&list);
    return status;
}

undula_status cli_circuit_bind(undula_options *options, const undula_circuit *circuit,
                               const cli_words *assignments)
{
    if (!assignments->count)
        return ud_options_given(options, "inputs") ? UNDULA_OK : refuse_missing(circuit, NULL);
    size_t count = 0;
    while (undula_circuit_input(circuit, count)) count++;
    undula_array array = {NULL, UNDULA_FLOAT64, 1, {(int64_t)count}};
    UD_TRY(ud_array_allocate(&array));
    double *values = array.data;
    for (size_t i = 0; i < count; i++) values[i] = NAN;
    undula_status status = UNDULA_OK;
    for (size_t i = 0; i < assignments->count && !status; i++)
        status = assign(circuit, assignments->items[i], values);
    if (!status) status = refuse_missing(circuit, values);
    if (!status) return ud_options_adopt_array(options, "inputs", &array);
    undula_array_free(&array);
    return status;
}
