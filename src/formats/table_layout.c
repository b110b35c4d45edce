#include "formats/table_layout.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/table_ecsv.h"
#include "formats/units.h"

#define NO_LINE SIZE_MAX

/* Splits a possible header into s->row, less the marks of a comment. */
static undula_status split_header(ud_sample *s, size_t line)
{
    ud_cell text = ud_sample_text(s, line), trimmed = ud_cell_trim(text);
    if (!s->lines[line].is_comment) return ud_row_split(&s->row, text, s->delimiter);
    if (s->delimiter != ' ') { /* "#" may itself head a column of row numbers */
        UD_TRY(ud_row_split(&s->row, trimmed, s->delimiter));
        if (s->row.count == s->width && s->row.cells[0].length == 1) return UNDULA_OK;
    }
    for (text = trimmed; text.length && *text.text == *trimmed.text; text.length--) text.text++;
    text = ud_cell_trim(text);
    const char delimiters[] = {s->delimiter, ',', '\t', ' '};
    for (size_t i = 0; i < sizeof delimiters; i++) {
        UD_TRY(ud_row_split(&s->row, text, delimiters[i]));
        if (s->row.count == s->width) break;
    }
    return UNDULA_OK;
}

/* How well the row just split would serve as the header: its count of different names, or 0. Rows
 * of units, types or dashes repeat themselves or bracket their words, and so count for less. */
static size_t count_names(const ud_sample *s)
{
    const ud_row *row = &s->row;
    ud_sampled_line line;
    ud_row_tally(row, &line);
    if (line.numbers || row->filled > s->width) return 0;
    if (row->count < s->width && row->count < s->lines[s->first_data].filled) return 0;
    size_t names = 0;
    for (size_t c = 0; c < UD_MIN(row->count, UD_SAMPLE_ROWS); c++) {
        ud_cell cell = row->cells[c];
        bool counts = cell.length && !strchr("([-=", *cell.text);
        for (size_t other = 0; counts && other < c; other++)
            counts = row->cells[other].length != cell.length ||
                     memcmp(row->cells[other].text, cell.text, cell.length) != 0;
        names += counts;
    }
    return names < UD_MIN(s->width, 2) ? 0 : names;
}

/* Whether the row just split gives units, and not just names that are also units, as "MJD mag". */
static bool is_units(const ud_sample *s)
{
    size_t filled = 0, units = 0, plain = 0;
    for (size_t c = 0; c < s->row.count; c++) {
        ud_cell cell = s->row.cells[c];
        if (!cell.length) continue;
        ud_unit unit = ud_unit_read(cell);
        bool is_bracketed = *cell.text == '(' || *cell.text == '[';
        filled++;
        units += is_bracketed || unit.kind != UD_UNIT_UNKNOWN;
        plain += is_bracketed || (unit.kind != UD_UNIT_UNKNOWN && !unit.names_column);
    }
    if (s->row.filled > s->width) return false;
    return count_names(s) == filled ? plain && 2 * units >= filled : units != 0;
}

/* Of the rows or of the comments above the data, the last with the most names. */
static undula_status find_header(ud_sample *s, bool in_comments, size_t *header)
{
    size_t most = 1;
    for (size_t i = 0; i < s->first_data; i++) {
        if (s->lines[i].is_comment != in_comments) continue;
        UD_TRY(split_header(s, i));
        size_t names = count_names(s);
        if (names < most || (*header + 1 == i && i && is_units(s))) continue;
        most = names;
        *header = i;
    }
    return UNDULA_OK;
}

/* Whether the line's cells are 0, 1, 2 and so on, which pandas writes for columns without names. An
 * empty cell before them heads its index. */
static undula_status is_numbering(ud_sample *s, size_t line, bool *answer)
{
    UD_TRY(ud_row_split(&s->row, ud_sample_text(s, line), s->delimiter));
    size_t first = s->row.count && !s->row.cells[0].length;
    *answer = s->row.count >= 3;
    for (size_t c = first; *answer && c < s->row.count; c++)
        *answer = ud_same_word(s->row.cells[c].text, s->row.cells[c].length,
                               ud_real_label((double)(c - first)).text);
    return UNDULA_OK;
}

/* Whether the rows start with their own numbers, from 0 or 1, as pandas and R write them. */
static undula_status is_indexed(ud_sample *s, bool *answer)
{
    double start = 0;
    *answer = s->count - s->first_data >= 3;
    for (size_t row = 0; *answer && row < 3; row++) {
        UD_TRY(ud_row_split(&s->row, ud_sample_text(s, s->first_data + row), s->delimiter));
        double number = NAN;
        if (s->row.count) ud_cell_read(s->row.cells[0], false, &number);
        if (!row && number == 1) start = 1;
        *answer = number == start + (double)row;
    }
    return UNDULA_OK;
}

/* The headers of pandas and R that find_header misses. *unnamed counts the columns at the left that
 * the header passes over. */
static undula_status find_frame_header(ud_sample *s, size_t *header, size_t *unnamed)
{
    bool found;
    UD_TRY(is_numbering(s, s->first_data, &found));
    if (found && s->first_data + 1 < s->count) {
        *header = s->first_data++;
        return UNDULA_OK;
    }
    const ud_sampled_line *above = s->first_data ? &s->lines[s->first_data - 1] : NULL;
    if (!above || above->words < 2 || above->words != above->cells || above->cells + 1 != s->width)
        return UNDULA_OK;
    UD_TRY(is_indexed(s, &found));
    if (found) *header = s->first_data - 1;
    *unnamed = found;
    return UNDULA_OK;
}

/* A delimiter that ends every row starts no column. */
static size_t count_filled_columns(const ud_sample *s)
{
    size_t filled = 0;
    for (size_t i = s->first_data; i < s->count; i++)
        if (ud_is_data(&s->lines[i])) filled = UD_MAX(filled, s->lines[i].filled);
    return UD_MIN(filled, s->width);
}

static undula_status keep_names(ud_sample *s, size_t header, size_t unnamed,
                                ud_table_layout *layout)
{
    UD_TRY(split_header(s, header));
    layout->columns = UD_MIN(unnamed + s->row.count, UD_MAX(layout->columns, s->row.filled));
    layout->names_guessed = s->lines[header].is_comment;
    layout->names = ud_alloc_zeroed(layout->columns, sizeof *layout->names);
    if (!layout->names) return UNDULA_ENOMEM;
    for (size_t c = 0; c < layout->columns; c++) {
        ud_cell name = c < unnamed ? (ud_cell){"", 0} : s->row.cells[c - unnamed];
        /* ZTF's forced photometry has commas between its names, and none between its numbers. */
        if (s->delimiter == ' ' && name.length && name.text[name.length - 1] == ',') name.length--;
        layout->names[c] = ud_copy_string(name.text, name.length);
        if (!layout->names[c]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}

/* From the line below the header. Sets *line if it is. */
static undula_status keep_row_of_units(ud_sample *s, size_t header, ud_table_layout *layout,
                                       size_t *line)
{
    size_t below = header + 1;
    if (layout->units || below >= s->first_data || ud_is_data(&s->lines[below])) return UNDULA_OK;
    UD_TRY(split_header(s, below));
    if (s->row.count < layout->columns || !is_units(s)) return UNDULA_OK;
    *line = below;
    layout->units = ud_alloc_zeroed(layout->columns, sizeof *layout->units);
    if (!layout->units) return UNDULA_ENOMEM;
    for (size_t c = 0; c < layout->columns; c++) {
        layout->units[c] = ud_copy_string(s->row.cells[c].text, s->row.cells[c].length);
        if (!layout->units[c]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}

/* Such as the dashes under a header. */
static bool is_rule(ud_cell line, char delimiter)
{
    size_t strokes = 0;
    for (size_t i = 0; i < line.length; i++) {
        if (line.text[i] != delimiter && !strchr("-=+| \t", line.text[i])) return false;
        strokes += line.text[i] == '-' || line.text[i] == '=';
    }
    return strokes != 0;
}

/* The data start at the first row with a number below the header, so that a damaged first row is
 * reported and not taken for a title. Without a header, that row must have no words. */
static size_t find_start(const ud_sample *s, size_t header, size_t units, ud_table_layout *layout)
{
    for (size_t i = 0; i < s->first_data; i++) {
        const ud_sampled_line *line = &s->lines[i];
        if (line->is_comment || i == header || i == units || !line->filled) continue;
        if (is_rule(ud_sample_text(s, i), s->delimiter)) continue;
        bool below_header = header != NO_LINE && i > header;
        if (below_header ? line->numbers || !line->words : !line->words) return i;
        layout->titles++;
        layout->title_line = line->number;
        bool no_blank_follows = s->lines[s->first_data].number - line->number == s->first_data - i;
        layout->title_is_suspect |= no_blank_follows || (line->numbers && line->cells == s->width);
    }
    return s->first_data;
}

/* Commas are decimal marks if more cells need that than need a point. */
static undula_status find_decimal_mark(ud_sample *s, ud_table_layout *layout)
{
    long lead = 0;
    if (!memchr(s->source->buffer, ',', s->source->next)) return UNDULA_OK;
    for (size_t i = s->first_data; i < s->count; i++) {
        if (!ud_is_data(&s->lines[i])) continue;
        UD_TRY(ud_row_split(&s->row, ud_sample_text(s, i), s->delimiter));
        for (size_t c = 0; c < s->row.count; c++)
            lead += (ud_cell_kind_of(s->row.cells[c], true) == UD_CELL_NUMBER) -
                    (ud_cell_kind_of(s->row.cells[c], false) == UD_CELL_NUMBER);
    }
    layout->decimal_comma = lead > 0;
    return UNDULA_OK;
}

static undula_status find_numeric_columns(ud_sample *s, ud_table_layout *layout)
{
    layout->numeric = ud_alloc(layout->columns, sizeof *layout->numeric);
    int *lead = layout->numeric ? ud_alloc_zeroed(layout->columns, sizeof *lead) : NULL;
    if (!lead) return UNDULA_ENOMEM;
    undula_status status = UNDULA_OK;
    for (size_t i = s->first_data; !status && i < s->count; i++) {
        if (!ud_is_data(&s->lines[i])) continue;
        status = ud_row_split(&s->row, ud_sample_text(s, i), s->delimiter);
        for (size_t c = 0; c < UD_MIN(s->row.count, layout->columns); c++) {
            ud_cell_kind kind = ud_cell_kind_of(s->row.cells[c], layout->decimal_comma);
            lead[c] += (kind == UD_CELL_NUMBER) - (kind == UD_CELL_TEXT);
        }
    }
    for (size_t c = 0; c < layout->columns; c++) layout->numeric[c] = lead[c] >= 0;
    ud_free(lead);
    return status;
}

static undula_status examine(ud_sample *s, ud_table_layout *layout)
{
    UD_TRY(ud_sample_take(s));
    layout->columns = count_filled_columns(s);

    size_t header = NO_LINE, units = NO_LINE, unnamed = 0;
    UD_TRY(find_header(s, false, &header));
    if (header == NO_LINE) UD_TRY(find_frame_header(s, &header, &unnamed));
    if (header == NO_LINE) UD_TRY(find_header(s, true, &header));
    if (header != NO_LINE) UD_TRY(keep_names(s, header, unnamed, layout));
    if (header != NO_LINE) UD_TRY(ud_ecsv_keep_units(s, header, layout));
    if (header != NO_LINE) UD_TRY(keep_row_of_units(s, header, layout, &units));
    s->first_data = find_start(s, header, units, layout);
    UD_TRY(find_decimal_mark(s, layout));
    UD_TRY(find_numeric_columns(s, layout));

    const ud_sampled_line *start = &s->lines[s->first_data];
    s->source->next = start->at;
    s->source->number = start->number - 1;
    s->source->keeping = false;
    return UNDULA_OK;
}

undula_status ud_layout_find(ud_lines *lines, ud_table_layout *layout, char *delimiter)
{
    ud_sample s = {.source = lines};
    undula_status status = examine(&s, layout);
    *delimiter = s.delimiter;
    ud_free(s.lines);
    ud_row_free(&s.row);
    return status;
}
