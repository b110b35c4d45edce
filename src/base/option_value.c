#include "base/option_value.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/bounds.h"
#include "base/memory.h"
#include "base/wording.h"

size_t ud_option_value_bytes(const undula_option_info *info)
{
    switch (info->type) {
    case UNDULA_OPTION_BOOL: return sizeof(bool);
    case UNDULA_OPTION_CHOICE: return sizeof(int);
    case UNDULA_OPTION_TEXT: return sizeof(const char *);
    case UNDULA_OPTION_ARRAY: return sizeof(undula_array);
    default: return sizeof(int64_t);
    }
}

static const char *skip_punctuation(const char *at)
{
    return at + strspn(at, "-_ ");
}

int ud_find_word(const char *list, const char *word)
{
    for (int index = 0; list; index++) {
        const char *ours = skip_punctuation(list), *theirs = skip_punctuation(word);
        while (*theirs && *ours != '|' && ud_lower(*ours) == ud_lower(*theirs)) {
            ours = skip_punctuation(ours + 1);
            theirs = skip_punctuation(theirs + 1);
        }
        if (!*theirs && (!*ours || *ours == '|')) return index;
        list = strchr(ours, '|');
        if (list) list++;
    }
    return -1;
}

typedef struct interval {
    double low, high;
    bool has_low, has_high;
} interval;

static interval range_of(const undula_option_info *info)
{
    interval range = {-INFINITY, INFINITY, false, false};
    if (!info->range) return range;
    const char *end = info->range + strlen(info->range);
    const char *comma = ud_scan_real(info->range + 1, end, &range.low);
    ud_scan_real(comma + strspn(comma, ", "), end, &range.high);
    range.has_low = info->range[0] == '[';
    range.has_high = end[-1] == ']';
    return range;
}

static bool holds(interval range, double value)
{
    return (value > range.low || (range.has_low && value == range.low)) &&
           (value < range.high || (range.has_high && value == range.high));
}

static void describe_wanted(const undula_option_info *info, ud_text *wanted)
{
    static const char *const kinds[] = {
        [UNDULA_OPTION_BOOL] = "true or false",
        [UNDULA_OPTION_INTEGER] = "a whole number",
        [UNDULA_OPTION_REAL] = "a number",
        [UNDULA_OPTION_CHOICE] = "one of: ",
        [UNDULA_OPTION_TEXT] = "text",
        [UNDULA_OPTION_BYTES] = "a positive number of bytes, such as 500MB or 1.5GiB",
        [UNDULA_OPTION_ARRAY] = "numbers",
    };
    bool just_finite = info->type == UNDULA_OPTION_REAL && !info->range;
    ud_text_add(wanted, "%s", just_finite ? "a finite number" : kinds[info->type]);
    if (info->type == UNDULA_OPTION_CHOICE) {
        for (const char *at = info->range; *at; at++)
            ud_text_append(wanted, *at == '|' ? ", " : at, *at == '|' ? 2 : 1);
    } else if (info->range) {
        ud_text_add(wanted, " in %s", info->range);
    }
}

static undula_status refuse(const undula_option_info *info, const char *verb, const char *found)
{
    ud_text wanted = {0};
    describe_wanted(info, &wanted);
    ud_error_set(info->name, "%s %s %s; use %s", info->name, verb, found, ud_wording(&wanted));
    ud_text_free(&wanted);
    return UNDULA_EINVAL;
}

static undula_status refuse_text(const undula_option_info *info, const char *text)
{
    char quoted[sizeof(ud_label) + 2];
    ud_format(quoted, sizeof quoted, "'%s'", ud_quoted(text).text);
    return refuse(info, "is", quoted);
}

/* A quick look, for doubles alone. */
static bool all_hold(interval range, const undula_array *array)
{
    return array->dtype == UNDULA_FLOAT64 &&
           ud_all_within(array->data, ud_array_count(array),
                         range.has_low ? range.low : nextafter(range.low, INFINITY),
                         range.has_high ? range.high : nextafter(range.high, -INFINITY));
}

undula_status ud_option_from_array(const undula_option_info *info, const undula_array *array,
                                   ud_option_value *out)
{
    UD_TRY(ud_array_check(array, info->name));
    if (info->type != UNDULA_OPTION_ARRAY) return refuse(info, "is", "an array");
    if (info->range) {
        if (ud_dtype_is_complex(array->dtype)) return refuse(info, "is", "complex");
        interval range = range_of(info);
        size_t count = all_hold(range, array) ? 0 : ud_array_count(array);
        for (size_t i = 0; i < count; i++) {
            double value = ud_array_real(array, i);
            if (!holds(range, value))
                return refuse(info, array->rank ? "holds" : "is", ud_real_label(value).text);
        }
    }
    *out = (ud_option_value){.as.array = *array};
    return UNDULA_OK;
}

/* Takes over `values`. One value makes an array of rank 0. */
static undula_status from_own_list(const undula_option_info *info, double *values, size_t count,
                                   ud_option_value *out)
{
    undula_array array = {values, UNDULA_FLOAT64, count != 1, {(int64_t)count}};
    undula_status status = ud_option_from_array(info, &array, out);
    if (status)
        ud_free(values);
    else
        out->owned = values;
    return status;
}

undula_status ud_option_from_real(const undula_option_info *info, double real, ud_option_value *out)
{
    *out = (ud_option_value){0};
    if (info->type == UNDULA_OPTION_ARRAY) {
        double *value = ud_alloc(1, sizeof *value);
        if (!value) return UNDULA_ENOMEM;
        *value = real;
        return from_own_list(info, value, 1, out);
    }
    bool allowed = info->type != UNDULA_OPTION_CHOICE && holds(range_of(info), real);
    if (allowed && info->type == UNDULA_OPTION_REAL)
        out->as.real = real;
    else if (allowed && info->type == UNDULA_OPTION_INTEGER && real == floor(real) &&
             fabs(real) <= 0x1p53)
        out->as.integer = (int64_t)real;
    else if (info->type == UNDULA_OPTION_BYTES && real >= 1 && real < 0x1p63)
        out->as.bytes = (uint64_t)real;
    else if (info->type == UNDULA_OPTION_BOOL && (real == 0 || real == 1))
        out->as.flag = real == 1;
    else
        return refuse(info, "is", ud_real_label(real).text);
    return UNDULA_OK;
}

undula_status ud_option_from_integer(const undula_option_info *info, int64_t integer,
                                     ud_option_value *out)
{
    if (info->type != UNDULA_OPTION_INTEGER || !holds(range_of(info), (double)integer))
        return ud_option_from_real(info, (double)integer, out);
    *out = (ud_option_value){.as.integer = integer};
    return UNDULA_OK;
}

/* Returns what follows the number and the spaces around it, or NULL. */
static const char *scan_number(const char *text, const char *end, double *value)
{
    text += strspn(text, " ");
    const char *stop = ud_scan_real(text, end, value);
    return stop == text ? NULL : stop + strspn(stop, " ");
}

static undula_status from_list_text(const undula_option_info *info, const char *text,
                                    ud_option_value *out)
{
    const char *end = text + strlen(text);
    size_t count = 1;
    for (const char *at = text; at < end; at++) count += *at == ',';
    double *values = ud_alloc(count, sizeof *values);
    if (!values) return UNDULA_ENOMEM;
    const char *at = text;
    for (size_t i = 0; i < count; i++) {
        at = scan_number(at, end, &values[i]);
        if (!at || *at++ != (i + 1 < count ? ',' : '\0')) {
            ud_free(values);
            return refuse_text(info, text);
        }
    }
    return from_own_list(info, values, count, out);
}

/* Digit by digit, since a seed may be too large for a double to hold. */
static bool scan_integer(const char *text, int64_t *value)
{
    *value = 0;
    const char *at = text;
    for (; ud_is_digit(*at); at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return false;
    return at > text && !*at;
}

/* A bare letter is binary, as in Slurm's and Docker's limits. NaN for no known unit. */
static double unit_bytes(const char *unit)
{
    if (!*unit || ud_find_word("b", unit) == 0) return 1;
    int binary = UD_MAX(ud_find_word("k|m|g|t", unit), ud_find_word("kib|mib|gib|tib", unit));
    if (binary >= 0) return pow(1024, binary + 1);
    int decimal = ud_find_word("kb|mb|gb|tb", unit);
    return decimal >= 0 ? pow(1000, decimal + 1) : NAN;
}

static undula_status from_number_text(const undula_option_info *info, const char *text,
                                      ud_option_value *out)
{
    int64_t integer;
    if (scan_integer(text, &integer)) return ud_option_from_integer(info, integer, out);
    double real;
    const char *rest = scan_number(text, text + strlen(text), &real);
    if (!rest || (*rest && info->type != UNDULA_OPTION_BYTES)) return refuse_text(info, text);
    return ud_option_from_real(info, real * unit_bytes(rest), out) ? refuse_text(info, text)
                                                                   : UNDULA_OK;
}

undula_status ud_option_from_text(const undula_option_info *info, const char *text,
                                  ud_option_value *out)
{
    memset(out, 0, sizeof *out);
    if (!text) text = info->initial;
    if (!text) {
        if (info->type == UNDULA_OPTION_REAL) out->as.real = NAN;
        if (info->type == UNDULA_OPTION_CHOICE) out->as.choice = -1;
        return UNDULA_OK;
    }
    switch (info->type) {
    case UNDULA_OPTION_BOOL: {
        int word = ud_find_word("false|true|no|yes|off|on|0|1", text);
        out->as.flag = word % 2 == 1;
        return word < 0 ? refuse_text(info, text) : UNDULA_OK;
    }
    case UNDULA_OPTION_CHOICE:
        out->as.choice = ud_find_word(info->range, text);
        return out->as.choice < 0 ? refuse_text(info, text) : UNDULA_OK;
    case UNDULA_OPTION_TEXT:
        out->as.text = out->owned = ud_copy_string(text, strlen(text));
        return out->owned ? UNDULA_OK : UNDULA_ENOMEM;
    case UNDULA_OPTION_ARRAY: return from_list_text(info, text, out);
    default: return from_number_text(info, text, out);
    }
}
