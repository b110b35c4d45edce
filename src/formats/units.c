#include "formats/units.h"

#include <math.h>
#include <string.h>

#include "formats/table_cells.h"

typedef struct known_unit {
    const char *spellings; /* between bars */
    const char *base;
    double per_base;
    ud_unit_kind kind;
    bool names_column;
} known_unit;

static const known_unit known_units[] = {
    {"d|day|days|mjdate", "days", 1, UD_UNIT_TIME, false},
    {"jd|mjd|hjd|bjd|btjd|bkjd", "days", 1, UD_UNIT_TIME, true},
    {"ns|nanoseconds", "nanoseconds", 86400e9, UD_UNIT_TIME, false},
    {"us|\xc2\xb5s|\xce\xbcs|microseconds", "microseconds", 86400e6, UD_UNIT_TIME, false},
    {"ks|ksec", "kiloseconds", 86.4, UD_UNIT_TIME, false},
    {"ms|msec|milliseconds", "milliseconds", 86400e3, UD_UNIT_TIME, false},
    {"s|sec|secs|second|seconds", "seconds", 86400, UD_UNIT_TIME, false},
    {"min|mins|minute|minutes", "minutes", 1440, UD_UNIT_TIME, false},
    {"h|hr|hrs|hour|hours", "hours", 24, UD_UNIT_TIME, false},
    {"yr|yrs|year|years", "years", 1 / 365.25, UD_UNIT_TIME, false},
    {"mag|mags|magnitude|magnitudes|abmag|mag(ab)|mag(st)", "mag", 1, UD_UNIT_MAGNITUDE, true},
    {"mmag|millimag", "mag", 1e3, UD_UNIT_MAGNITUDE, false},
    {"ratio", "ratio", 1, UD_UNIT_RATIO, true},
    {"%|percent", "ratio", 1e2, UD_UNIT_RATIO, false},
    {"ppt", "ratio", 1e3, UD_UNIT_RATIO, false},
    {"ppm", "ratio", 1e6, UD_UNIT_RATIO, false},
    {"jy", "Jy", 1, UD_UNIT_FLUX, true},
    {"mjy", "Jy", 1e3, UD_UNIT_FLUX, true},
    {"ujy|\xc2\xb5jy|\xce\xbcjy", "Jy", 1e6, UD_UNIT_FLUX, true},
    {"njy", "Jy", 1e9, UD_UNIT_FLUX, true},
    {"e-/s|e/s|electron/s|electrons/s|electron / s|electron s-1", "e/s", 1, UD_UNIT_FLUX, false},
    {"ct/s|count/s|counts/s|ct / s", "counts/s", 1, UD_UNIT_FLUX, false},
    {"adu|ct|count|counts", "counts", 1, UD_UNIT_FLUX, true},
};

static bool spells(const char *spellings, ud_cell text)
{
    while (*spellings) {
        size_t length = strcspn(spellings, "|"), same = 0;
        while (length == text.length && same < length &&
               ud_lower(text.text[same]) == spellings[same])
            same++;
        if (same == length) return true;
        spellings += length + (spellings[length] == '|');
    }
    return false;
}

/* Such as 1e-3, or 10**-3 as FITS has it. Returns where it ends. */
static const char *read_factor(ud_cell text, double *factor)
{
    const char *end = text.text + text.length;
    if (!ud_cell_skip(&text, "10**") && !ud_cell_skip(&text, "10^"))
        return ud_scan_real(text.text, end, factor);
    bool is_bracketed = ud_cell_skip(&text, "(");
    double power = NAN;
    const char *rest = ud_scan_real(text.text, end, &power);
    *factor = pow(10, power);
    return rest + (is_bracketed && rest < end);
}

ud_unit ud_unit_read(ud_cell text)
{
    text = ud_cell_trim(text);
    if (text.length > 2 && (*text.text == '(' || *text.text == '['))
        text = ud_cell_trim((ud_cell){text.text + 1, text.length - 2});
    if (!text.length) return (ud_unit){.kind = UD_UNIT_UNKNOWN};

    double factor = 1;
    const char *end = text.text + text.length, *rest = read_factor(text, &factor);
    bool has_factor = rest != text.text && rest < end && *rest == ' ' && isnormal(factor);
    if (has_factor) text = ud_cell_trim((ud_cell){rest, (size_t)(end - rest)});
    if (!has_factor) factor = 1;
    /* A lone capital is a band, as in MJD(H); and mega is not milli. */
    bool is_other = (text.length == 1 && *text.text >= 'A' && *text.text <= 'Z') ||
                    (text.length == 3 && memcmp(text.text, "MJy", 3) == 0) ||
                    (text.length == 2 && memcmp(text.text, "Ms", 2) == 0);
    for (size_t i = 0; !is_other && i < UD_COUNT(known_units); i++) {
        const known_unit *known = &known_units[i];
        if (!spells(known->spellings, text)) continue;
        return (ud_unit){known->kind, ud_quoted(known->base), known->per_base / factor,
                         known->names_column};
    }
    if (!has_factor) return (ud_unit){.kind = UD_UNIT_UNKNOWN};
    return (ud_unit){UD_UNIT_FLUX, ud_excerpt(text.text, text.length), 1 / factor, false};
}

bool ud_unit_may_be_days(ud_cell text)
{
    bool has_letters = false;
    for (size_t i = 0; i < text.length; i++) {
        if (i + 2 <= text.length && ud_same_word(text.text + i, 2, "jd")) return true;
        if (i + 3 <= text.length && ud_same_word(text.text + i, 3, "day")) return true;
        has_letters |= ud_lower(text.text[i]) >= 'a' && ud_lower(text.text[i]) <= 'z';
    }
    return !has_letters;
}
