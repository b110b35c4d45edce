/* The first rows of a text table, and what parts their cells. */
#ifndef UD_FORMATS_TABLE_SAMPLE_H
#define UD_FORMATS_TABLE_SAMPLE_H

#include "formats/table_cells.h"
#include "formats/table_lines.h"

#define UD_SAMPLE_ROWS 256
#define UD_SAMPLE_BYTES ((size_t)16 << 20)

typedef struct ud_sampled_line {
    size_t at, length, number;
    bool is_comment;
    /* With the delimiter last tried. */
    size_t cells, filled, numbers, words;
} ud_sampled_line;

/* The lines at the top of the file that are not blank. */
typedef struct ud_sample {
    ud_lines *source;
    ud_sampled_line *lines;
    size_t count, capacity;
    size_t rows; /* the lines that are no comments */
    char delimiter;
    size_t width;      /* the commonest count of cells in a row with numbers */
    size_t first_data; /* at first, the first row that is plainly data */
    ud_row row;
} ud_sample;

static inline ud_cell ud_sample_text(const ud_sample *s, size_t line)
{
    return (ud_cell){s->source->buffer + s->lines[line].at, s->lines[line].length};
}

static inline bool ud_is_data(const ud_sampled_line *line)
{
    return !line->is_comment && line->numbers > 0;
}

static inline ud_cell_kind ud_cell_kind_of(ud_cell cell, bool decimal_comma)
{
    double value;
    return ud_cell_read(cell, decimal_comma, &value);
}

/* Fills a sample that is zeroed but for its source. Free its lines and its row after a failure too.
 */
undula_status ud_sample_take(ud_sample *s);
/* Counts what a row holds, with either decimal mark. */
void ud_row_tally(const ud_row *row, ud_sampled_line *line);

#endif
