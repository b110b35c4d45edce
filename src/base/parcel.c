#include "base/parcel.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum { SUM_BYTES = 4, DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

bool ud_parcel_note(ud_parcel *parcel, undula_status status)
{
    if (!parcel->status) parcel->status = status;
    return !parcel->status;
}

bool ud_parcel_require(ud_parcel *parcel, bool holds)
{
    if (holds || parcel->status) return !parcel->status;
    const char *kind = parcel->kind;
    parcel->status = parcel->reads
                         ? ud_fail(UNDULA_EINVAL, "the stored %s is damaged; store it anew", kind)
                         : ud_fail(UNDULA_EFAILED, "this %s does not fit its stored form", kind);
    return false;
}

static size_t bytes_left(const ud_parcel *parcel)
{
    return (size_t)(parcel->end - parcel->next);
}

static void pass_bytes(ud_parcel *parcel, void *bytes, size_t count)
{
    if (!parcel->reads) {
        ud_text_append(&parcel->written, bytes, count);
    } else if (ud_parcel_require(parcel, count <= bytes_left(parcel))) {
        memcpy(bytes, parcel->next, count);
        parcel->next += count;
    } else {
        memset(bytes, 0, count);
    }
}

void ud_parcel_bytes(ud_parcel *parcel, void *bytes, size_t count)
{
    if (count) pass_bytes(parcel, bytes, count);
}

/* The least significant byte comes first. */
static uint64_t pass_word(ud_parcel *parcel, uint64_t word, size_t width)
{
    unsigned char bytes[sizeof word];
    for (size_t i = 0; i < width; i++) bytes[i] = (unsigned char)(word >> 8 * i);
    pass_bytes(parcel, bytes, width);
    word = 0;
    for (size_t i = 0; i < width; i++) word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

static void write_number(ud_parcel *parcel, uint64_t value)
{
    char digits[10];
    size_t count = 0;
    for (; value >= MORE_DIGITS; value >>= DIGIT_BITS)
        digits[count++] = (char)(value | MORE_DIGITS);
    digits[count++] = (char)value;
    ud_text_append(&parcel->written, digits, count);
}

uint64_t ud_parcel_number(ud_parcel *parcel, uint64_t value)
{
    if (!parcel->reads) {
        write_number(parcel, value);
        return value;
    }
    value = 0;
    for (int shift = 0; ud_parcel_require(parcel, shift < 64 && bytes_left(parcel));
         shift += DIGIT_BITS) {
        const uint64_t digit = *parcel->next++;
        value |= digit % MORE_DIGITS << shift;
        if (digit < MORE_DIGITS) return value;
    }
    return 0;
}

uint64_t ud_parcel_below(ud_parcel *parcel, uint64_t value, uint64_t limit)
{
    value = ud_parcel_number(parcel, value);
    return ud_parcel_require(parcel, value < limit) ? value : 0;
}

bool ud_parcel_flag(ud_parcel *parcel, bool value)
{
    return ud_parcel_below(parcel, value, 2);
}

size_t ud_parcel_count(ud_parcel *parcel, size_t count, size_t bytes)
{
    return ud_parcel_below(parcel, count,
                           parcel->reads ? bytes_left(parcel) / bytes + 1 : SIZE_MAX);
}

double ud_parcel_real(ud_parcel *parcel, double value)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    word = pass_word(parcel, word, sizeof word);
    memcpy(&value, &word, sizeof word);
    return value;
}

void ud_parcel_reals(ud_parcel *parcel, double *values, size_t count)
{
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        if (count) pass_bytes(parcel, values, count * sizeof *values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const double value = ud_parcel_real(parcel, parcel->reads ? 0 : values[i]);
        if (parcel->reads) values[i] = value;
    }
}

const char *ud_parcel_text(ud_parcel *parcel, const char *text)
{
    if (!parcel->reads) {
        ud_text_append(&parcel->written, text, strlen(text) + 1);
        return text;
    }
    const unsigned char *last = parcel->status ? NULL : memchr(parcel->next, 0, bytes_left(parcel));
    if (!ud_parcel_require(parcel, last) || !last) return "";
    text = (const char *)parcel->next;
    parcel->next = last + 1;
    return text;
}

static ud_label heading_of(const char *kind)
{
    ud_label heading;
    ud_format(heading.text, sizeof heading.text, "undula %s", kind);
    return heading;
}

static uint64_t sum_of(const char *bytes, size_t length)
{
    return crc32_z(0, (const Bytef *)bytes, length);
}

ud_parcel ud_parcel_start(const char *kind, uint64_t version)
{
    ud_parcel parcel = {.kind = kind, .version = version};
    ud_parcel_text(&parcel, heading_of(kind).text);
    ud_parcel_number(&parcel, version);
    return parcel;
}

undula_status ud_parcel_seal(ud_parcel *parcel, char **bytes, size_t *length)
{
    ud_text *written = &parcel->written;
    pass_word(parcel, sum_of(ud_text_string(written), written->length), SUM_BYTES);
    if (!ud_parcel_note(parcel, ud_text_status(written))) ud_text_free(written);
    *bytes = written->data;
    *length = written->length;
    return parcel->status;
}

ud_parcel ud_parcel_open(const char *kind, uint64_t newest, const char *bytes, size_t length)
{
    const unsigned char *first = (const unsigned char *)bytes;
    const size_t summed = length - UD_MIN(length, SUM_BYTES);
    ud_parcel parcel = {.kind = kind, .reads = true, .next = first + summed, .end = first + length};
    ud_parcel_require(&parcel, pass_word(&parcel, 0, SUM_BYTES) == sum_of(bytes, summed));
    parcel.next = first;
    parcel.end = first + summed;
    ud_parcel_require(&parcel, strcmp(ud_parcel_text(&parcel, ""), heading_of(kind).text) == 0);
    parcel.version = ud_parcel_number(&parcel, 0);
    if (ud_parcel_require(&parcel, parcel.version) && parcel.version > newest)
        parcel.status = ud_fail(UNDULA_EINVAL,
                                "the stored %s is of version %" PRIu64 ", and this release reads "
                                "up to %" PRIu64 "; use the release of Undula that wrote it",
                                kind, parcel.version, newest);
    return parcel;
}

undula_status ud_parcel_close(ud_parcel *parcel)
{
    ud_parcel_require(parcel, !bytes_left(parcel));
    return parcel->status;
}
