/* Reading a table a row at a time, in constant memory: text or FITS, packed with gzip or not, or a
 * caller's columns.
 *
 * In text, cells are parted by commas, semicolons, tabs, bars or spaces, and may be quoted. The
 * names of the columns may stand in a row, in a comment or nowhere. All of that is found from the
 * first rows. */
#ifndef UD_FORMATS_TABLE_H
#define UD_FORMATS_TABLE_H

#include "base/monitor.h"
#include "base/text.h"
#include "undula/period_curve.h"

typedef struct ud_table ud_table;

typedef struct ud_cell {
    const char *text; /* without its quotes or the spaces around it; not NUL-terminated */
    size_t length;
} ud_cell;

typedef struct ud_table_layout {
    const char *source; /* the file's name for messages, or NULL for a table in memory */
    size_t columns;
    char **names;       /* NULL without a header */
    char **units;       /* NULL, or with NULL for a column that has none */
    bool *numeric;      /* whether a column's first rows are mostly numbers */
    bool *single;       /* NULL, or whether a column is stored as float32 */
    bool names_guessed; /* they come from a comment, which may be mere prose */
    bool decimal_comma;
    size_t titles;         /* rows above the data that are neither comments nor the header */
    size_t title_line;     /* the last of them */
    bool title_is_suspect; /* one of them may be a damaged header or row */
    ud_label telescope;    /* what a FITS header says, or "" */
    ud_label time_unit;    /* likewise, for times whose column states none */
    ud_label time_system;  /* likewise, as "BJD - 2457000 (TDB)" */
} ud_table_layout;

/* What each format provides. Its own struct starts with a ud_table. */
typedef struct ud_table_format {
    undula_status (*next)(ud_table *table, bool *found);
    undula_status (*cell)(ud_table *table, size_t column, ud_cell *cell);
    undula_status (*real)(ud_table *table, size_t column, double *value);
    double (*progress)(const ud_table *table);
    void (*release)(ud_table *table); /* all but the layout and the struct itself */
} ud_table_format;

struct ud_table {
    const ud_table_format *format;
    ud_table_layout layout;
};

/* "-" is standard input. `path` must outlive the table. `hdu` is the name or number of a FITS
 * extension, or NULL for the first table. `monitor` may be NULL. */
undula_status ud_table_open(const char *path, const char *hdu, ud_monitor *monitor, ud_table **out);
/* The columns must outlive the table. */
undula_status ud_table_of_columns(const undula_column *columns, size_t count, size_t rows,
                                  ud_table **out);
/* Likewise for columns that `next` gives a part at a time. */
undula_status ud_table_of_parts(size_t count, undula_table_part_fn next, void *context,
                                ud_table **out);
void ud_table_close(ud_table *table); /* accepts NULL */

/* Makes room for a name, a unit and a type in each of `columns` columns. */
undula_status ud_table_layout_allocate(ud_table_layout *layout, size_t columns);

/* Moves to the next row that is not blank or a comment. A failure with *found set concerns that row
 * alone: its cells may be read as far as they go, and the rows after it too. */
static inline undula_status ud_table_next(ud_table *table, bool *found)
{
    return table->format->next(table, found);
}

/* Any cell as text, which is empty if the cell is. Valid until the next call. */
static inline undula_status ud_table_cell(ud_table *table, size_t column, ud_cell *cell)
{
    return table->format->cell(table, column, cell);
}

/* NaN for a cell that is empty, says that it has no value, or gives only a limit. */
static inline undula_status ud_table_real(ud_table *table, size_t column, double *value)
{
    return table->format->real(table, column, value);
}

/* The share read so far; 0 for a pipe. */
static inline double ud_table_progress(const ud_table *table)
{
    return table->format->progress(table);
}

#endif
