#include "formats/table_layout.h"

#include <string.h>

#include "base/memory.h"
#include "formats/table_cells.h"

#define SAMPLE_ROWS 256
#define SAMPLE_BYTES ((size_t)16 << 20)
#define NO_LINE SIZE_MAX

typedef struct sampled_line {
    size_t at, length, number;
    bool is_comment;
    /* With the delimiter last tried. */
    size_t cells, filled, numbers, words;
} sampled_line;

/* The lines at the top of the file that are not blank. */
typedef struct sample {
    ud_lines *source;
    sampled_line *lines;
    size_t count, capacity;
    char delimiter;
    size_t width;      /* the commonest count of cells in a row with numbers */
    size_t first_data; /* at first, the first row that is plainly data */
    ud_row row;
} sample;

static ud_cell text_of(const sample *s, size_t line)
{
    return (ud_cell){s->source->buffer + s->lines[line].at, s->lines[line].length};
}

static undula_status take_sample(sample *s)
{
    for (size_t rows = 0; rows < SAMPLE_ROWS && s->source->next < SAMPLE_BYTES;) {
        size_t at = s->source->next;
        ud_cell line;
        UD_TRY(ud_lines_next(s->source, &line));
        if (!line.text) break;
        if (!ud_cell_trim(line).length) continue;
        UD_TRY(ud_grow((void *)&s->lines, &s->capacity, s->count + 1, sizeof *s->lines));
        bool is_comment = ud_line_is_comment(line);
        s->lines[s->count++] = (sampled_line){
            .at = at, .length = line.length, .number = s->source->number, .is_comment = is_comment};
        rows += !is_comment;
    }
    return UNDULA_OK;
}

static ud_cell_kind kind_of(ud_cell cell, bool decimal_comma)
{
    double value;
    return ud_cell_read(cell, decimal_comma, &value);
}

/* Counts what the row last split holds, with either decimal mark. */
static void tally(const ud_row *row, sampled_line *line)
{
    line->cells = row->count;
    line->filled = row->filled;
    line->numbers = line->words = 0;
    for (size_t c = 0; c < row->count; c++) {
        ud_cell_kind kind = kind_of(row->cells[c], false);
        if (kind == UD_CELL_TEXT) kind = kind_of(row->cells[c], true);
        line->numbers += kind == UD_CELL_NUMBER;
        line->words += kind == UD_CELL_TEXT;
    }
}

/* More numbers make a better reading; between equals, fewer words do. */
static undula_status try_delimiter(sample *s, char delimiter, double *score)
{
    s->delimiter = delimiter;
    *score = 0;
    for (size_t i = 0; i < s->count; i++) {
        sampled_line *line = &s->lines[i];
        if (line->is_comment) continue;
        UD_TRY(ud_row_split(&s->row, text_of(s, i), delimiter));
        tally(&s->row, line);
        if (line->numbers) *score += (double)line->numbers - 1e-6 * (double)line->words;
    }
    return UNDULA_OK;
}

static bool is_data(const sampled_line *line)
{
    return !line->is_comment && line->numbers > 0;
}

/* Sets the width, and says whether all the rows with numbers have it. */
static bool find_width(sample *s)
{
    size_t widths[SAMPLE_ROWS], rows = 0, most = 0;
    for (size_t i = 0; i < s->count; i++)
        if (is_data(&s->lines[i])) widths[rows++] = s->lines[i].cells;
    s->width = 0;
    for (size_t i = 0; i < rows && 2 * most <= rows; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < rows; j++) alike += widths[j] == widths[i];
        if (alike <= most) continue;
        most = alike;
        s->width = widths[i];
    }
    return most == rows;
}

static undula_status choose_delimiter(sample *s)
{
    char best = ',';
    double best_score = 0, score;
    for (const char *delimiter = "\t;,| "; *delimiter; delimiter++) {
        if (*delimiter != ' ' && !memchr(s->source->buffer, *delimiter, s->source->next)) continue;
        UD_TRY(try_delimiter(s, *delimiter, &score));
        /* Tabs that only line up the columns leave rows of different lengths. */
        if (!find_width(s)) score *= 0.999;
        if (score <= best_score) continue;
        best = *delimiter;
        best_score = score;
    }
    if (best != s->delimiter) UD_TRY(try_delimiter(s, best, &score));
    find_width(s);
    if (s->width) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s %s; expected a table of numbers", s->source->stream.source,
                   s->count ? "has no row with a number in it" : "is empty");
}

/* A title may hold a number too, but seldom two and as many cells as the data. */
static void find_first_data(sample *s)
{
    for (size_t least = 2; least > 0; least--) {
        for (s->first_data = 0; s->first_data < s->count; s->first_data++) {
            const sampled_line *line = &s->lines[s->first_data];
            if (is_data(line) && line->cells == s->width && line->numbers >= least) return;
        }
    }
}

/* Splits a possible header into s->row, less the marks of a comment or of an IPAC table. */
static undula_status split_header(sample *s, size_t line)
{
    ud_cell text = text_of(s, line), trimmed = ud_cell_trim(text);
    if (s->delimiter == ' ' && trimmed.length > 1 && *trimmed.text == '|')
        return ud_row_split(&s->row, (ud_cell){trimmed.text + 1, trimmed.length - 2}, '|');
    if (!s->lines[line].is_comment) return ud_row_split(&s->row, text, s->delimiter);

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
static size_t count_names(const sample *s)
{
    const ud_row *row = &s->row;
    sampled_line line;
    tally(row, &line);
    if (line.numbers || row->filled > s->width) return 0;
    if (row->count < s->width && row->count < s->lines[s->first_data].filled) return 0;
    size_t names = 0;
    for (size_t c = 0; c < UD_MIN(row->count, SAMPLE_ROWS); c++) {
        ud_cell cell = row->cells[c];
        bool counts = cell.length && !strchr("([-=", *cell.text);
        for (size_t other = 0; counts && other < c; other++)
            counts = row->cells[other].length != cell.length ||
                     memcmp(row->cells[other].text, cell.text, cell.length) != 0;
        names += counts;
    }
    return names < UD_MIN(s->width, 2) ? 0 : names;
}

/* Of the rows or of the comments above the data, the last with the most names. */
static undula_status find_header(sample *s, bool in_comments, size_t *header)
{
    size_t most = 1;
    for (size_t i = 0; i < s->first_data; i++) {
        if (s->lines[i].is_comment != in_comments) continue;
        UD_TRY(split_header(s, i));
        size_t names = count_names(s);
        if (names < most) continue;
        most = names;
        *header = i;
    }
    return UNDULA_OK;
}

/* A delimiter that ends every row starts no column. */
static size_t count_filled_columns(const sample *s)
{
    size_t filled = 0;
    for (size_t i = s->first_data; i < s->count; i++)
        if (is_data(&s->lines[i])) filled = UD_MAX(filled, s->lines[i].filled);
    return UD_MIN(filled, s->width);
}

static undula_status keep_names(sample *s, size_t header, ud_table_layout *layout)
{
    UD_TRY(split_header(s, header));
    layout->columns = UD_MIN(s->row.count, UD_MAX(layout->columns, s->row.filled));
    layout->names_guessed = s->lines[header].is_comment;
    layout->names = ud_alloc_zeroed(layout->columns, sizeof *layout->names);
    if (!layout->names) return UNDULA_ENOMEM;
    for (size_t c = 0; c < layout->columns; c++) {
        layout->names[c] = ud_copy_string(s->row.cells[c].text, s->row.cells[c].length);
        if (!layout->names[c]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}

/* Takes `prefix` off the text, if it starts so. */
static bool skip(ud_cell *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->text, prefix, length) != 0) return false;
    *text = (ud_cell){text->text + length, text->length - length};
    return true;
}

/* ECSV describes each column in turn, as "# - {name: time, unit: h, ...}" or with a line for each
 * key. The text is NULL if this line has no unit. */
static ud_cell ecsv_unit(ud_cell line, size_t *columns_seen)
{
    if (skip(&line, "# - {name: ")) {
        ++*columns_seen;
        while (line.length && !skip(&line, ", unit: "))
            line = (ud_cell){line.text + 1, line.length - 1};
    } else if (!skip(&line, "#   unit: ")) {
        *columns_seen += skip(&line, "# - name: ");
        line.length = 0;
    }
    size_t length = 0;
    while (length < line.length && !strchr(",}", line.text[length])) length++;
    return (ud_cell){length ? line.text : NULL, length};
}

static undula_status keep_units(const sample *s, size_t header, ud_table_layout *layout)
{
    ud_cell first = text_of(s, 0);
    if (!skip(&first, "# %ECSV")) return UNDULA_OK;
    layout->units = ud_alloc_zeroed(layout->columns, sizeof *layout->units);
    if (!layout->units) return UNDULA_ENOMEM;
    for (size_t i = 0, seen = 0; i < header; i++) {
        ud_cell line = text_of(s, i), unit = ecsv_unit(line, &seen);
        if (skip(&line, "# meta:")) break;
        if (!unit.text || !seen || seen > layout->columns || layout->units[seen - 1]) continue;
        layout->units[seen - 1] = ud_copy_string(unit.text, unit.length);
        if (!layout->units[seen - 1]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}

/* The data start at the first row with a number below the header, so that a damaged first row is
 * reported and not taken for a title. Without a header, that row must have no words. */
static size_t find_start(const sample *s, size_t header, ud_table_layout *layout)
{
    for (size_t i = 0; i < s->first_data; i++) {
        const sampled_line *line = &s->lines[i];
        if (line->is_comment || i == header || !line->filled) continue;
        bool below_header = header != NO_LINE && i > header;
        if (below_header ? line->numbers || !line->words : !line->words) return i;
        if (below_header && s->delimiter == ' ' && *text_of(s, i).text == '|') continue;
        layout->titles++;
        layout->title_line = line->number;
    }
    return s->first_data;
}

/* Commas are decimal marks if more cells need that than need a point. */
static undula_status find_decimal_mark(sample *s, ud_table_layout *layout)
{
    long lead = 0;
    if (!memchr(s->source->buffer, ',', s->source->next)) return UNDULA_OK;
    for (size_t i = s->first_data; i < s->count; i++) {
        if (!is_data(&s->lines[i])) continue;
        UD_TRY(ud_row_split(&s->row, text_of(s, i), s->delimiter));
        for (size_t c = 0; c < s->row.count; c++)
            lead += (kind_of(s->row.cells[c], true) == UD_CELL_NUMBER) -
                    (kind_of(s->row.cells[c], false) == UD_CELL_NUMBER);
    }
    layout->decimal_comma = lead > 0;
    return UNDULA_OK;
}

static undula_status find_numeric_columns(sample *s, ud_table_layout *layout)
{
    layout->numeric = ud_alloc(layout->columns, sizeof *layout->numeric);
    int *lead = layout->numeric ? ud_alloc_zeroed(layout->columns, sizeof *lead) : NULL;
    if (!lead) return UNDULA_ENOMEM;
    undula_status status = UNDULA_OK;
    for (size_t i = s->first_data; !status && i < s->count; i++) {
        if (!is_data(&s->lines[i])) continue;
        status = ud_row_split(&s->row, text_of(s, i), s->delimiter);
        for (size_t c = 0; c < UD_MIN(s->row.count, layout->columns); c++) {
            ud_cell_kind kind = kind_of(s->row.cells[c], layout->decimal_comma);
            lead[c] += (kind == UD_CELL_NUMBER) - (kind == UD_CELL_TEXT);
        }
    }
    for (size_t c = 0; c < layout->columns; c++) layout->numeric[c] = lead[c] >= 0;
    ud_free(lead);
    return status;
}

static undula_status examine(sample *s, ud_table_layout *layout)
{
    UD_TRY(take_sample(s));
    UD_TRY(choose_delimiter(s));
    find_first_data(s);
    layout->columns = count_filled_columns(s);

    size_t header = NO_LINE;
    UD_TRY(find_header(s, false, &header));
    if (header == NO_LINE) UD_TRY(find_header(s, true, &header));
    if (header != NO_LINE) UD_TRY(keep_names(s, header, layout));
    if (header != NO_LINE) UD_TRY(keep_units(s, header, layout));
    s->first_data = find_start(s, header, layout);
    UD_TRY(find_decimal_mark(s, layout));
    UD_TRY(find_numeric_columns(s, layout));

    const sampled_line *start = &s->lines[s->first_data];
    s->source->next = start->at;
    s->source->number = start->number - 1;
    s->source->keeping = false;
    return UNDULA_OK;
}

undula_status ud_layout_find(ud_lines *lines, ud_table_layout *layout, char *delimiter)
{
    sample s = {.source = lines};
    layout->source = lines->stream.source;
    undula_status status = examine(&s, layout);
    *delimiter = s.delimiter;
    ud_free(s.lines);
    ud_free(s.row.cells);
    return status;
}
