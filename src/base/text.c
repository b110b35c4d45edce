#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/memory.h"
#include "base/printable.h"

static bool make_room(ud_text *text, size_t extra)
{
    if (!text->failed && ud_grow(&text->data, &text->capacity, text->length + extra + 1, 1))
        text->failed = true;
    return !text->failed;
}

void ud_text_append(ud_text *text, const char *bytes, size_t length)
{
    if (!make_room(text, length)) return;
    if (length) memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void ud_text_add_list(ud_text *text, const char *format, va_list arguments)
{
    char line[256];
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)ud_format_list(line, sizeof line, format, arguments);
    if (length < sizeof line) {
        ud_text_append(text, line, length);
    } else if (make_room(text, length)) {
        ud_format_list(text->data + text->length, length + 1, format, again);
        text->length += length;
    }
    va_end(again);
}

void ud_text_add(ud_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ud_text_add_list(text, format, arguments);
    va_end(arguments);
}

const char *ud_text_string(const ud_text *text)
{
    return text->data ? text->data : "";
}

undula_status ud_text_status(const ud_text *text)
{
    return text->failed ? ud_fail(UNDULA_ENOMEM, "out of memory while building text") : UNDULA_OK;
}

void ud_text_free(ud_text *text)
{
    ud_free(text->data);
    *text = (ud_text){0};
}

int ud_format_list(char *out, size_t size, const char *format, va_list arguments)
{
    locale_t previous = ud_c_locale_enter();
    int length = vsnprintf(out, size, format, arguments);
    uselocale(previous);
    if (length < 0 && size) out[0] = '\0';
    return UD_MAX(length, 0);
}

int ud_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = ud_format_list(out, size, format, arguments);
    va_end(arguments);
    return length;
}

ud_label ud_bytes_label(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    ud_label label;
    if (!isfinite(bytes)) {
        ud_format(label.text, sizeof label.text, "more than 1e308 bytes");
    } else if (bytes < 1024 || bytes >= 0x1p70) {
        ud_format(label.text, sizeof label.text, "%.4g bytes", bytes);
    } else {
        int unit = ilogb(bytes) / 10;
        ud_format(label.text, sizeof label.text, "%.4g %s (%.0f bytes)", ldexp(bytes, -10 * unit),
                  units[unit - 1], bytes);
    }
    return label;
}

ud_label ud_seconds_label(double seconds)
{
    ud_label label;
    bool is_brief = seconds < 0.9995;
    ud_format(label.text, sizeof label.text, seconds < 999.5 ? "%.3g %s" : "%.0f %s",
              is_brief ? 1e3 * seconds : seconds, is_brief ? "ms" : "s");
    return label;
}

ud_label ud_real_label(double value)
{
    ud_label label;
    for (int digits = 15; digits <= 17; digits++) {
        int length = ud_format(label.text, sizeof label.text, "%.*g", digits, value);
        double back = NAN;
        ud_scan_real(label.text, label.text + length, &back);
        if (back == value) break;
    }
    return label;
}

size_t ud_utf8_length(const char *bytes, size_t length)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!length) return 0;
    unsigned first = (unsigned char)bytes[0];
    if (first < 0x80) return 1;
    if (first < 0xC0 || first >= 0xF8) return 0;
    size_t needed = 2 + (size_t)(first >= 0xE0) + (size_t)(first >= 0xF0);
    if (needed > length) return 0;
    uint32_t code = first & (0x7FU >> needed);
    for (size_t i = 1; i < needed; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[needed] || code > 0x10FFFF || surrogate ? 0 : needed;
}

ud_label ud_quoted(const char *text)
{
    return ud_excerpt(text, strlen(text));
}

ud_label ud_excerpt(const char *bytes, size_t length)
{
    ud_label label;
    size_t used = 0, at = 0;
    while (at < length && used + 8 < sizeof label.text) {
        size_t width = ud_printable_length(bytes + at, length - at);
        if (!width) {
            used += (size_t)ud_format(label.text + used, 5, "\\x%02x", (unsigned char)bytes[at++]);
        } else {
            memcpy(label.text + used, bytes + at, width);
            used += width;
            at += width;
        }
    }
    ud_format(label.text + used, 4, "%s", at < length ? "..." : "");
    return label;
}

bool ud_same_word(const char *bytes, size_t length, const char *word)
{
    for (size_t i = 0; i < length; i++)
        if (!word[i] || ud_lower(bytes[i]) != ud_lower(word[i])) return false;
    return word[length] == '\0';
}
