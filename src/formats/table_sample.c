#include "formats/table_sample.h"

#include "base/memory.h"

#define GLANCE_ROWS 24

static undula_status take_sample(ud_sample *s, size_t rows)
{
    while (s->rows < rows && s->source->next < UD_SAMPLE_BYTES) {
        size_t at = s->source->next;
        ud_cell line;
        UD_TRY(ud_lines_next(s->source, &line));
        if (!line.text) break;
        if (!ud_cell_trim(line).length) continue;
        UD_TRY(ud_grow((void *)&s->lines, &s->capacity, s->count + 1, sizeof *s->lines));
        bool is_comment = ud_line_is_comment(line);
        s->lines[s->count++] = (ud_sampled_line){
            .at = at, .length = line.length, .number = s->source->number, .is_comment = is_comment};
        s->rows += !is_comment;
    }
    return UNDULA_OK;
}

void ud_row_tally(const ud_row *row, ud_sampled_line *line)
{
    line->cells = row->count;
    line->filled = row->filled;
    line->numbers = line->words = 0;
    for (size_t c = 0; c < row->count; c++) {
        ud_cell_kind kind = ud_cell_kind_of(row->cells[c], false);
        if (kind == UD_CELL_TEXT) kind = ud_cell_kind_of(row->cells[c], true);
        line->numbers += kind == UD_CELL_NUMBER;
        line->words += kind == UD_CELL_TEXT;
    }
}

/* Cells such as "5;12", which show that the commas around them are decimal marks. */
static size_t count_straddling(const ud_row *row)
{
    size_t count = 0;
    for (size_t c = 0; c < row->count; c++) {
        const char *start = row->cells[c].text, *end = start + row->cells[c].length;
        count += start < end && ud_is_digit(*start) && ud_find_either(start, end, ';', '\t') < end;
    }
    return count;
}

/* More numbers make a better reading; between equals, fewer words do. */
static undula_status try_delimiter(ud_sample *s, char delimiter, double *score)
{
    s->delimiter = delimiter;
    *score = 0;
    for (size_t i = 0; i < s->count; i++) {
        ud_sampled_line *line = &s->lines[i];
        if (line->is_comment) continue;
        UD_TRY(ud_row_split(&s->row, ud_sample_text(s, i), delimiter));
        ud_row_tally(&s->row, line);
        if (line->numbers) *score += (double)line->numbers - 1e-6 * (double)line->words;
        if (delimiter == ',' && line->words) *score -= (double)count_straddling(&s->row);
    }
    return UNDULA_OK;
}

/* Sets the width, and says whether all the rows with numbers have it. */
static bool find_width(ud_sample *s)
{
    size_t widths[UD_SAMPLE_ROWS], rows = 0, most = 0;
    for (size_t i = 0; i < s->count; i++)
        if (ud_is_data(&s->lines[i])) widths[rows++] = s->lines[i].cells;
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

static undula_status choose_delimiter(ud_sample *s)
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
    return UNDULA_OK;
}

/* Whether the sample ends in so many full and like rows that more would tell nothing new. */
static bool is_settled(const ud_sample *s)
{
    if (s->rows < GLANCE_ROWS) return false;
    for (size_t i = s->count - GLANCE_ROWS * 2 / 3; i < s->count; i++) {
        const ud_sampled_line *line = &s->lines[i];
        if (line->numbers < 2 || line->cells != s->width || line->numbers + line->words != s->width)
            return false;
    }
    size_t data = s->lines[s->count - GLANCE_ROWS * 2 / 3].at;
    return s->delimiter == ',' || !memchr(s->source->buffer + data, ',', s->source->filled - data);
}

static undula_status find_rows(ud_sample *s)
{
    UD_TRY(take_sample(s, GLANCE_ROWS));
    UD_TRY(choose_delimiter(s));
    if (is_settled(s)) return UNDULA_OK;
    UD_TRY(take_sample(s, UD_SAMPLE_ROWS));
    UD_TRY(choose_delimiter(s));
    if (s->width) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s %s; expected a table of numbers", s->source->stream.source,
                   s->count ? "has no row with a number in it" : "is empty");
}

/* A title may hold a number too, but seldom two and as many cells as the data. */
static void find_first_data(ud_sample *s)
{
    for (size_t least = 2; least > 0; least--) {
        for (s->first_data = 0; s->first_data < s->count; s->first_data++) {
            const ud_sampled_line *line = &s->lines[s->first_data];
            if (ud_is_data(line) && line->cells == s->width && line->numbers >= least) return;
        }
    }
}

undula_status ud_sample_take(ud_sample *s)
{
    UD_TRY(find_rows(s));
    find_first_data(s);
    return UNDULA_OK;
}
