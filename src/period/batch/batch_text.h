/* Numbers and users' text, as a batch writes them and reads them back.
 *
 * Outputs are always UTF-8. Any other byte is written as \xNN, and so is a backslash that could be
 * taken for the start of one. CSV has no escapes of its own, so there the same goes for control
 * characters other than tabs and the ends of lines. */
#ifndef UD_PERIOD_BATCH_TEXT_H
#define UD_PERIOD_BATCH_TEXT_H

#include <string.h>

#include "base/text.h"

static inline void ud_batch_put(ud_text *out, const char *string)
{
    ud_text_append(out, string, strlen(string));
}

/* Empties the text, and keeps its memory. */
static inline void ud_batch_clear(ud_text *text)
{
    text->length = 0;
    if (text->data) text->data[0] = '\0';
}

/* Digits that read back as the same double, and never as an integer. */
void ud_batch_put_real(ud_text *out, double value);
void ud_batch_put_count(ud_text *out, size_t count);

/* A quoted CSV cell. One that a spreadsheet would run as a formula gets an apostrophe, or for a
 * path "./", which names the same file. */
void ud_batch_put_cell(ud_text *out, const char *string, bool is_path);
void ud_batch_put_json(ud_text *out, const char *string);

/* These append the text of the cell or string at `at` to `out`, unless that is NULL, and return
 * where it ends. NULL for a JSON string that has no end. */
const char *ud_batch_take_cell(const char *at, bool is_path, ud_text *out);
const char *ud_batch_take_json(const char *at, ud_text *out);

/* One step of a digest. Stored settings hold its results, so it must never change. */
static inline uint64_t ud_batch_mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    digest = (digest ^ digest >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return digest ^ digest >> 32;
}

#endif
