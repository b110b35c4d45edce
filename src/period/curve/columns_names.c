#include "period/curve/columns_names.h"

#include <string.h>

#include "base/wording.h"

#define MOST_LISTED 40

static char stem_letter(char letter)
{
    return (char)(letter == ' ' || letter == '-' ? '_' : ud_lower(letter));
}

ud_label ud_column_stem(const char *name)
{
    ud_label stem = {""};
    size_t length = UD_MIN(strcspn(name, "(["), sizeof stem.text - 1);
    while (length && name[length - 1] == ' ') length--;
    for (size_t i = 0; i < length; i++) stem.text[i] = stem_letter(name[i]);
    return stem;
}

static bool has_stem(const char *name, const char *stem, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (stem_letter(*name++) != stem[i]) return false;
    while (*name == ' ') name++;
    if (*name == '-' && length >= 2 && memcmp(stem + length - 2, "jd", 2) == 0)
        name += strspn(name, "- 0123456789."); /* as in HJD-2450000 */
    return !*name || *name == '(' || *name == '[';
}

static size_t find_among(const ud_table_layout *layout, size_t first, size_t end, const char *names,
                         bool numeric)
{
    while (layout->names && *names) {
        size_t length = 0;
        while (names[length] && names[length] != ' ') length++;
        for (size_t c = first; c < end; c++)
            if ((layout->numeric[c] || !numeric) && has_stem(layout->names[c], names, length))
                return c;
        names += length + (names[length] == ' ');
    }
    return UD_NO_COLUMN;
}

bool ud_column_is(const ud_table_layout *layout, size_t column, const char *names)
{
    return find_among(layout, column, column + 1, names, false) == column;
}

size_t ud_column_find(const ud_table_layout *layout, const char *names, bool numeric)
{
    return find_among(layout, 0, layout->columns, names, numeric);
}

bool ud_column_name_holds(const ud_table_layout *layout, size_t column, const char *word)
{
    const char *name = layout->names ? layout->names[column] : "";
    size_t length = strlen(word);
    for (size_t left = strlen(name); left >= length; left--)
        if (ud_same_word(name++, length, word)) return true;
    return false;
}

static size_t look_up(const ud_table_layout *layout, const char *wanted)
{
    size_t length = strlen(wanted);
    for (size_t c = 0; layout->names && c < layout->columns; c++)
        if (strcmp(layout->names[c], wanted) == 0) return c;
    for (size_t c = 0; layout->names && c < layout->columns; c++)
        if (ud_same_word(wanted, length, layout->names[c])) return c;
    size_t column = strpbrk(wanted, "([")
                        ? UD_NO_COLUMN
                        : ud_column_find(layout, ud_column_stem(wanted).text, false);
    double number = 0;
    if (column == UD_NO_COLUMN && strspn(wanted, "0123456789") == length)
        ud_scan_real(wanted, wanted + length, &number);
    return number >= 1 && number <= (double)layout->columns ? (size_t)number - 1 : column;
}

undula_status ud_column_take(const ud_table_layout *layout, const char *wanted, const char *option,
                             size_t *column)
{
    if (!wanted) return UNDULA_OK;
    *column = look_up(layout, wanted);
    if (*column != UD_NO_COLUMN) return UNDULA_OK;
    char problem[160];
    ud_format(problem, sizeof problem, "there is no column \"%s\"", ud_quoted(wanted).text);
    return ud_column_refuse(layout, problem, option, NULL);
}

ud_unit ud_column_unit_in_name(const ud_table_layout *layout, size_t column)
{
    const char *bracket = layout->names ? strpbrk(layout->names[column], "([") : NULL;
    if (!bracket) return (ud_unit){.kind = UD_UNIT_UNKNOWN};
    return ud_unit_read((ud_cell){bracket + 1, strcspn(bracket + 1, ")]")});
}

ud_unit ud_column_unit(const ud_table_layout *layout, size_t column)
{
    const char *stated = layout->units ? layout->units[column] : NULL;
    if (stated && *stated) return ud_unit_read((ud_cell){stated, strlen(stated)});
    return layout->source ? ud_column_unit_in_name(layout, column)
                          : (ud_unit){.kind = UD_UNIT_UNKNOWN};
}

ud_label ud_column_label(const ud_table_layout *layout, size_t column)
{
    const char *name = layout->names ? layout->names[column] : "";
    ud_label label = ud_quoted(name);
    if (!*name) ud_format(label.text, sizeof label.text, "%zu", column + 1);
    return label;
}

undula_status ud_column_refuse(const ud_table_layout *layout, const char *problem,
                               const char *option, ud_column_test serves)
{
    ud_text list = {0};
    for (size_t c = 0, listed = 0; c < layout->columns && listed <= MOST_LISTED; c++) {
        if (serves && !serves(layout, c)) continue;
        ud_text_add(&list, "%s%s", listed ? ", " : "",
                    listed < MOST_LISTED ? ud_column_label(layout, c).text : "...");
        listed++;
    }
    ud_error_set("columns", "%s%s; set the option \"%s\" to one of: %s",
                 ud_curve_source(layout->source).text, problem, option,
                 list.length || list.failed ? ud_wording(&list) : "(no column would serve)");
    ud_text_free(&list);
    return UNDULA_EINVAL;
}
