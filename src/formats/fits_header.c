#include "formats/fits_header.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define CARD_BYTES 80
#define MOST_COLUMNS 999
#define LARGEST_COUNT 0x1p62
#define LONGEST_VALUE 68 /* that a card has room for between its quotes */

static int read_card(const ud_fits_file *file, uint64_t at, char card[CARD_BYTES + 1])
{
    if (at > file->unpadded_size || file->unpadded_size - at < CARD_BYTES)
        return UD_FITS_END_OF_FILE;
    if (file->bytes)
        memcpy(card, (const char *)file->bytes + at, CARD_BYTES);
    else if (pread(file->descriptor, card, CARD_BYTES, (off_t)at) != CARD_BYTES)
        return UD_FITS_READ_ERROR;
    card[CARD_BYTES] = '\0';
    return 0;
}

/* NaN unless the card has this key, and a whole number that is not negative. */
static double count_on(const char *card, const char *key)
{
    enum { VALUE_AT = 9 };
    char start[VALUE_AT + 1];
    ud_format(start, sizeof start, "%-8s=", key);
    if (memcmp(card, start, VALUE_AT) != 0) return NAN;
    const char *digits = card + VALUE_AT + strspn(card + VALUE_AT, " ");
    digits += *digits == '+';
    double count = 0;
    const char *at = digits;
    while (ud_is_digit(*at)) count = 10 * count + (*at++ - '0');
    return at > digits && strchr(" /", *at) ? count : NAN;
}

/* CFITSIO copies a column's name into room for the longest that the standard allows. */
static bool has_overlong_name(const char *card)
{
    const char *value = strchr(card, '=');
    if (!value || !strstr(card, "TTYPE")) return false;
    value += 1 + strspn(value + 1, " ");
    const char *ends = *value == '\'' ? "'" : *value == '(' ? ")" : " /";
    return *value && strcspn(value + 1, ends) > LONGEST_VALUE - (*value != '\'');
}

/* CFITSIO makes room for as many columns as a header claims, and for any number at all if a card
 * before that claim is amiss. The standard fixes those cards and their order. */
int ud_fits_check_header(const ud_fits_file *file, uint64_t at)
{
    static const char *const keys[] = {"BITPIX", "NAXIS",  "NAXIS1", "NAXIS2",
                                       "PCOUNT", "GCOUNT", "TFIELDS"};
    char card[CARD_BYTES + 1];
    int status = read_card(file, at, card);
    if (status) return status;
    card[strcspn(card, "/")] = '\0';
    if (!strstr(card, "TABLE")) return 0;
    double count = 0;
    for (size_t i = 0; i < UD_COUNT(keys); i++) {
        status = read_card(file, at += CARD_BYTES, card);
        if (status) return status;
        count = count_on(card, keys[i]);
        if (!(count <= LARGEST_COUNT)) return UD_FITS_BAD_ORDER;
    }
    if (count > MOST_COLUMNS) return UD_FITS_BAD_COLUMN_COUNT;
    while (!read_card(file, at += CARD_BYTES, card) && strncmp(card, "END     ", 8) != 0)
        if (has_overlong_name(card)) return UD_FITS_NO_QUOTE;
    return 0;
}
