#include "period/batch/batch_text.h"

#include <math.h>

#include "base/printable.h"

enum { DIGITS = 17, LEAST_EXPONENT = -4 };

/* The 17 leading digits of a value from 1e-4 to 1e15, with the last one or two made zero if it
 * still reads back the same; or 0. The product with a power of ten is exact as a sum of two
 * doubles. printf takes twenty times as long, which would be a third of the time of a small search.
 */
static int64_t leading_digits(double value, int *exponent)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9, 1e10,
                                  1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20};
    if (!(value >= 1e-4 && value < 1e15)) return 0;
    size_t shift = UD_COUNT(tens) - 1;
    while (value * tens[shift] >= 1e17) shift--;
    double high = value * tens[shift], low = fma(value, tens[shift], -high);
    double slack = 0.499 * (value - nextafter(value, 0)) * tens[shift];
    int64_t whole = (int64_t)high, digits = whole + llrint(low);
    for (int64_t unit = 100; unit > 1; unit /= 10) {
        int64_t rounded = (digits + unit / 2) / unit * unit;
        if (fabs((double)(rounded - whole) - low) >= slack) continue;
        digits = rounded;
        break;
    }
    *exponent = DIGITS - 1 - (int)shift;
    return digits >= (int64_t)1e16 && digits < (int64_t)1e17 ? digits : 0;
}

void ud_batch_put_real(ud_text *out, double value)
{
    int exponent = 0;
    int64_t digits = leading_digits(fabs(value), &exponent);
    if (!digits && (isnan(value) || value == 0)) {
        ud_batch_put(out, isnan(value) ? "nan" : "0.0");
        return;
    }
    if (!digits) {
        char text[32];
        ud_format(text, sizeof text, "%.17g", value);
        ud_batch_put(out, text);
        if (!strpbrk(text, ".en")) ud_batch_put(out, ".0");
        return;
    }
    char room[DIGITS - LEAST_EXPONENT + 2], *end = room + sizeof room, *at = end;
    for (int place = exponent - DIGITS + 1; digits || place <= 0; place++, digits /= 10) {
        if (place == 0) *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (value < 0) *--at = '-';
    while (end[-1] == '0' && end[-2] != '.') end--;
    ud_text_append(out, at, (size_t)(end - at));
}

void ud_batch_put_count(ud_text *out, size_t count)
{
    char room[24], *at = room + sizeof room;
    do *--at = (char)('0' + count % 10);
    while (count /= 10);
    ud_text_append(out, at, (size_t)(room + sizeof room - at));
}

/* The number that `count` hexadecimal digits spell, or -1. */
static int hexadecimal(const char *at, int count)
{
    int value = 0;
    for (int i = 0; i < count; i++) {
        char letter = ud_lower(at[i]);
        if (!ud_is_digit(letter) && (letter < 'a' || letter > 'f')) return -1;
        value = 16 * value + (ud_is_digit(letter) ? letter - '0' : letter - 'a' + 10);
    }
    return value;
}

static bool starts_escape(const char *at)
{
    return at[0] == '\\' && at[1] == 'x' && hexadecimal(at + 2, 2) > 0;
}

/* Here and below, `width` is 0 for a byte that must be written as \xNN. */
static void put_json_character(ud_text *out, const char *at, size_t width)
{
    if (!width)
        ud_text_add(out, "\\\\x%02x", (unsigned char)*at);
    else if (*at == '\t' || !ud_printable_length(at, width)) /* whose last byte is its code */
        ud_text_add(out, "\\u%04x", (unsigned char)at[width - 1]);
    else
        ud_text_add(out, "%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", (int)width, at);
}

static void put_cell_character(ud_text *out, const char *at, size_t width)
{
    if (ud_printable_length(at, width) || *at == '\r' || *at == '\n')
        ud_text_add(out, "%s%.*s", *at == '"' ? "\"" : "", (int)width, at);
    else
        for (size_t i = 0; i < UD_MAX(width, 1); i++)
            ud_text_add(out, "\\x%02x", (unsigned char)at[i]);
}

static void put_quoted(ud_text *out, const char *guard, const char *string, bool as_json)
{
    const char *end = string + strlen(string), *pending = string;
    ud_batch_put(out, "\"");
    ud_batch_put(out, guard);
    for (const char *at = string; at < end;) {
        unsigned byte = (unsigned char)*at;
        if (byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\') {
            at++;
            continue;
        }
        ud_text_append(out, pending, (size_t)(at - pending));
        size_t width = starts_escape(at) ? 0 : ud_utf8_length(at, (size_t)(end - at));
        if (as_json)
            put_json_character(out, at, width);
        else
            put_cell_character(out, at, width);
        pending = at += UD_MAX(width, 1);
    }
    ud_batch_put(out, pending);
    ud_batch_put(out, "\"");
}

static bool looks_like_formula(const char *string)
{
    if (!*string || !strchr("=+-@\t\r\n", *string)) return false;
    return *string != '-' || string[1 + strspn(string + 1, "0123456789")]; /* "-" and "-7" do not */
}

void ud_batch_put_cell(ud_text *out, const char *string, bool is_path)
{
    bool is_guarded = looks_like_formula(string) || (!is_path && *string == '\'');
    put_quoted(out, !is_guarded ? "" : is_path ? "./" : "'", string, false);
}

void ud_batch_put_json(ud_text *out, const char *string)
{
    put_quoted(out, "", string, true);
}

static void restore_bytes(ud_text *text, size_t from, size_t to)
{
    if (!text->data || text->failed) return;
    for (; from < text->length; from++) {
        const char *at = text->data + from;
        bool is_escape = starts_escape(at);
        text->data[to++] = (char)(is_escape ? hexadecimal(at + 2, 2) : *at);
        if (is_escape) from += 3;
    }
    text->data[text->length = to] = '\0';
}

const char *ud_batch_take_cell(const char *at, bool is_path, ud_text *out)
{
    size_t start = out ? out->length : 0;
    bool is_quoted = *at == '"';
    for (at += is_quoted;;) {
        size_t length = strcspn(at, is_quoted ? "\"" : ",\r\n");
        bool is_doubled = is_quoted && at[length] && at[length + 1] == '"';
        if (out) ud_text_append(out, at, length + is_doubled);
        at += length + is_doubled + (is_quoted && at[length]);
        if (!is_doubled) break;
    }
    if (out) restore_bytes(out, start + (!is_path && ud_text_string(out)[start] == '\''), start);
    return at;
}

static void put_utf8(ud_text *out, unsigned code)
{
    static const unsigned leads[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned more = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    ud_text_add(out, "%c", leads[more] | code >> 6 * more);
    while (more--) ud_text_add(out, "%c", 0x80 | (code >> 6 * more & 0x3F));
}

/* `at` follows a backslash. */
static const char *take_json_escape(const char *at, ud_text *out)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    int code = *at == 'u' ? hexadecimal(at + 1, 4) : -1;
    if (code < 0) {
        const char *known = strchr(letters, *at);
        if (out) ud_text_append(out, known ? &meanings[known - letters] : at, 1);
        return at + 1;
    }
    at += 5;
    int second = code >> 10 == 0x36 && at[0] == '\\' && at[1] == 'u' ? hexadecimal(at + 2, 4) : -1;
    if (second >= 0) code = 0x10000 + ((code & 0x3FF) << 10) + (second & 0x3FF);
    if (out) put_utf8(out, (unsigned)code);
    return second >= 0 ? at + 6 : at;
}

const char *ud_batch_take_json(const char *at, ud_text *out)
{
    size_t start = out ? out->length : 0;
    for (at++;;) {
        size_t length = strcspn(at, "\"\\");
        if (out) ud_text_append(out, at, length);
        at += length;
        if (*at == '"') break;
        if (!at[0] || !at[1]) return NULL;
        at = take_json_escape(at + 1, out);
    }
    if (out) restore_bytes(out, start, start);
    return at + 1;
}
