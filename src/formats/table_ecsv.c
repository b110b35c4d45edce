#include "formats/table_ecsv.h"

#include "base/memory.h"

/* Each column is described in turn, as "# - {name: time, unit: h, ...}" or with a line for each
 * key. The text is NULL if this line has no unit. */
static ud_cell stated_unit(ud_cell line, size_t *columns_seen)
{
    if (ud_cell_skip(&line, "# - {name: ")) {
        ++*columns_seen;
        while (line.length && !ud_cell_skip(&line, ", unit: "))
            line = (ud_cell){line.text + 1, line.length - 1};
    } else if (!ud_cell_skip(&line, "#   unit: ")) {
        *columns_seen += ud_cell_skip(&line, "# - name: ");
        line.length = 0;
    }
    size_t length = 0;
    while (length < line.length && !strchr(",}", line.text[length])) length++;
    return (ud_cell){length ? line.text : NULL, length};
}

/* An astropy Time has a format instead of a unit. */
static ud_cell unit_of_format(ud_cell format)
{
    static const char *const units[][2] = {
        {"unix", "s"},     {"unix_tai", "s"},     {"gps", "s"},    {"cxcsec", "s"}, {"sec", "s"},
        {"galexsec", "s"}, {"decimalyear", "yr"}, {"jyear", "yr"}, {"byear", "yr"}};
    for (size_t i = 0; i < UD_COUNT(units); i++)
        if (ud_same_word(format.text, format.length, units[i][0]))
            return (ud_cell){units[i][1], strlen(units[i][1])};
    return (ud_cell){NULL, 0};
}

/* In the metadata, a line with a column's name and a colon starts what is said of it. */
static ud_cell implied_unit(ud_cell line, const ud_table_layout *layout, size_t *column_from_1)
{
    ud_cell_skip(&line, "#");
    line = ud_cell_trim(line);
    if (ud_cell_skip(&line, "format: ")) return unit_of_format(line);
    if (!line.length || line.text[line.length - 1] != ':') return (ud_cell){NULL, 0};
    for (size_t c = 0; c < layout->columns; c++)
        if (ud_same_word(line.text, line.length - 1, layout->names[c])) *column_from_1 = c + 1;
    return (ud_cell){NULL, 0};
}

undula_status ud_ecsv_keep_units(const ud_sample *s, size_t header, ud_table_layout *layout)
{
    ud_cell first = ud_sample_text(s, 0);
    if (!ud_cell_skip(&first, "# %ECSV")) return UNDULA_OK;
    layout->units = ud_alloc_zeroed(layout->columns, sizeof *layout->units);
    if (!layout->units) return UNDULA_ENOMEM;
    bool in_metadata = false;
    for (size_t i = 0, place = 0; i < header; i++) {
        ud_cell line = ud_sample_text(s, i);
        if (ud_cell_skip(&line, "# meta:")) {
            in_metadata = true;
            place = 0;
        }
        ud_cell unit = in_metadata ? implied_unit(line, layout, &place) : stated_unit(line, &place);
        if (!unit.text || !place || place > layout->columns || layout->units[place - 1]) continue;
        layout->units[place - 1] = ud_copy_string(unit.text, unit.length);
        if (!layout->units[place - 1]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}
