#include "formats/table_dates.h"

#include "formats/table_cells.h"
#include "formats/table_numbers.h"

static bool take_digits(ud_cell *text, size_t count, int most, int *value)
{
    if (text->length < count) return false;
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!ud_is_digit(text->text[i])) return false;
        *value = 10 * *value + (text->text[i] - '0');
    }
    *text = (ud_cell){text->text + count, text->length - count};
    return *value <= most;
}

/* Of the Gregorian calendar. Years start in March here, so that the leap day is their last. */
static int day_number(int year, int month, int day)
{
    int years = year + 4800 - (month < 3), months = (month + 9) % 12;
    int leap_days = years / 4 - years / 100 + years / 400;
    return day + (153 * months + 2) / 5 + 365 * years + leap_days - 32045;
}

static bool take_day(ud_cell *text, int *number)
{
    int year, month, day;
    if (!take_digits(text, 4, 9999, &year) || !ud_cell_skip(text, "-") ||
        !take_digits(text, 2, 12, &month) || !ud_cell_skip(text, "-") ||
        !take_digits(text, 2, 31, &day) || !month || !day)
        return false;
    *number = day_number(year, month, day);
    return *number < day_number(year + month / 12, month % 12 + 1, 1);
}

static bool take_clock(ud_cell *text, double *seconds)
{
    int hour, minute, second;
    if (!take_digits(text, 2, 23, &hour) || !ud_cell_skip(text, ":") ||
        !take_digits(text, 2, 59, &minute))
        return false;
    *seconds = 3600.0 * hour + 60.0 * minute;
    if (!ud_cell_skip(text, ":")) return true;
    const char *start = text->text;
    if (!take_digits(text, 2, 60, &second)) return false;
    if (ud_cell_skip(text, "."))
        while (take_digits(text, 1, 9, &second)) continue;
    double exact = 0;
    bool is_number = ud_cell_is_number((ud_cell){start, (size_t)(text->text - start)}, &exact);
    *seconds += exact;
    return is_number;
}

static bool take_zone(ud_cell *text, double *seconds)
{
    if (!text->length || ud_cell_skip(text, "Z")) return true;
    int sign = ud_cell_skip(text, "-") ? -1 : 1, hours, minutes = 0;
    if ((sign > 0 && !ud_cell_skip(text, "+")) || !take_digits(text, 2, 23, &hours)) return false;
    if ((ud_cell_skip(text, ":") || text->length) && !take_digits(text, 2, 59, &minutes))
        return false;
    *seconds -= sign * (3600.0 * hours + 60.0 * minutes);
    return true;
}

bool ud_cell_is_date(ud_cell cell, double *julian_date)
{
    int day;
    double seconds = 0;
    if (!take_day(&cell, &day)) return false;
    bool has_clock = ud_cell_skip(&cell, "T") || ud_cell_skip(&cell, " ");
    if (has_clock && !(take_clock(&cell, &seconds) && take_zone(&cell, &seconds))) return false;
    *julian_date = day - 0.5 + seconds / 86400;
    return !cell.length;
}
