/* Tables as text. */

#include "base/memory.h"
#include "formats/table_cells.h"
#include "formats/table_files.h"
#include "formats/table_ipac.h"
#include "formats/table_layout.h"

typedef struct text_table {
    ud_table base;
    ud_lines lines;
    char delimiter;
    ud_ipac ipac;
    ud_row row;
} text_table;

static undula_status check_row(const text_table *table, ud_cell line)
{
    const ud_row *row = &table->row;
    const ud_table_layout *layout = &table->base.layout;
    if (row->open_quote)
        return ud_fail(UNDULA_EINVAL,
                       "%s, line %zu: a quote is not closed in \"%s\"; keep each row on one line",
                       layout->source, table->lines.number,
                       ud_excerpt(line.text, line.length).text);
    if (row->count < layout->columns || row->filled > layout->columns)
        return ud_fail(UNDULA_EINVAL,
                       "%s, line %zu: \"%s\" has %zu cell(s) but the table has %zu columns; mend "
                       "the row, or start it with # to skip it",
                       layout->source, table->lines.number, ud_excerpt(line.text, line.length).text,
                       row->count, layout->columns);
    return UNDULA_OK;
}

static undula_status next_row(ud_table *base, bool *found)
{
    text_table *table = (text_table *)base;
    for (*found = false;;) {
        ud_cell line;
        UD_TRY(ud_lines_next(&table->lines, &line));
        if (!line.text) return UNDULA_OK;
        if (ud_line_is_comment(line)) continue;
        UD_TRY(table->ipac.columns ? ud_ipac_split(&table->ipac, line, &table->row)
                                   : ud_row_split(&table->row, line, table->delimiter));
        *found = table->row.filled != 0;
        if (*found) return check_row(table, line);
    }
}

static undula_status read_cell(ud_table *base, size_t column, ud_cell *cell)
{
    const ud_row *row = &((text_table *)base)->row;
    *cell = column < row->count ? row->cells[column] : (ud_cell){"", 0};
    return UNDULA_OK;
}

static undula_status read_real(ud_table *base, size_t column, double *value)
{
    const text_table *table = (text_table *)base;
    const ud_table_layout *layout = &base->layout;
    ud_cell cell = table->row.cells[column];
    if (ud_cell_read(cell, layout->decimal_comma, value) != UD_CELL_TEXT) return UNDULA_OK;

    const char *name = layout->names && !layout->names_guessed ? layout->names[column] : "";
    return ud_fail(UNDULA_EINVAL,
                   "%s, line %zu: \"%s\" in column %zu%s%s%s is not a number; write it as %s, or "
                   "start the row with # to skip it",
                   layout->source, table->lines.number, ud_excerpt(cell.text, cell.length).text,
                   column + 1, *name ? " (" : "", ud_quoted(name).text, *name ? ")" : "",
                   layout->decimal_comma ? "1234,5" : "1234.5");
}

static double progress(const ud_table *base)
{
    return ud_stream_progress(&((const text_table *)base)->lines.stream);
}

static void release(ud_table *base)
{
    text_table *table = (text_table *)base;
    ud_lines_close(&table->lines);
    ud_ipac_free(&table->ipac);
    ud_row_free(&table->row);
}

undula_status ud_text_table_open(const ud_lines *lines, ud_table **out)
{
    static const ud_table_format format = {next_row, read_cell, read_real, progress, release};
    text_table *table = ud_alloc(1, sizeof *table);
    if (!table) return UNDULA_ENOMEM;
    *table = (text_table){.base = {&format, {.source = lines->stream.source}}, .lines = *lines};
    *out = &table->base;
    UD_TRY(ud_ipac_open(&table->ipac, &table->lines, &table->base.layout));
    if (table->ipac.columns) return UNDULA_OK;
    return ud_layout_find(&table->lines, &table->base.layout, &table->delimiter);
}
