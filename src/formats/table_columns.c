/* Tables in memory. */
#include "formats/table_columns.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/table_cells.h"

#define SAMPLE_ROWS 256

static undula_status refuse_type(const ud_entry *entry)
{
    const char *name = entry->column->name, *source = entry->source;
    return ud_fail_because(UNDULA_EINVAL, "columns",
                           "%s%scolumn \"%s\" does not hold one real number or word in each row; "
                           "convert it, or choose another",
                           source ? source : "", source ? ": " : "", ud_quoted(name).text);
}

static bool is_missing(const ud_entry *entry)
{
    return entry->column->missing && entry->column->missing[entry->index];
}

static ud_cell text_of(const ud_entry *entry)
{
    const char *text = ((const char *const *)entry->column->data)[entry->index];
    return text ? ud_cell_trim((ud_cell){text, strlen(text)}) : (ud_cell){"", 0};
}

undula_status ud_entry_real(const ud_entry *entry, double *value)
{
    const undula_column *column = entry->column;
    *value = NAN;
    if (is_missing(entry)) return UNDULA_OK;
    switch (column->type) {
    case UNDULA_COLUMN_FLOAT64: *value = ((const double *)column->data)[entry->index]; break;
    case UNDULA_COLUMN_FLOAT32: *value = ((const float *)column->data)[entry->index]; break;
    case UNDULA_COLUMN_INT64: *value = (double)((const int64_t *)column->data)[entry->index]; break;
    case UNDULA_COLUMN_UINT64:
        *value = (double)((const uint64_t *)column->data)[entry->index];
        break;
    case UNDULA_COLUMN_TEXT: {
        ud_cell cell = text_of(entry);
        if (ud_cell_read(cell, false, value) != UD_CELL_TEXT) break;
        return ud_fail(UNDULA_EINVAL,
                       "%s%srow %zu: \"%s\" in column \"%s\" is not a number; write it as 1234.5, "
                       "or leave the row out",
                       entry->source ? entry->source : "", entry->source ? ", " : "",
                       entry->row + 1, ud_excerpt(cell.text, cell.length).text,
                       ud_quoted(column->name).text);
    }
    default: return refuse_type(entry);
    }
    return UNDULA_OK;
}

static ud_cell whole_number(uint64_t size, bool negative, ud_label *room)
{
    char *end = room->text + sizeof room->text, *at = end;
    do *--at = (char)('0' + size % 10);
    while (size /= 10);
    if (negative) *--at = '-';
    return (ud_cell){at, (size_t)(end - at)};
}

undula_status ud_entry_cell(const ud_entry *entry, ud_label *room, ud_cell *cell)
{
    const undula_column *column = entry->column;
    *cell = (ud_cell){"", 0};
    if (is_missing(entry)) return UNDULA_OK;
    if (column->type == UNDULA_COLUMN_TEXT) {
        *cell = text_of(entry);
    } else if (column->type == UNDULA_COLUMN_INT64 || column->type == UNDULA_COLUMN_UINT64) {
        uint64_t bits = ((const uint64_t *)column->data)[entry->index];
        bool negative = column->type == UNDULA_COLUMN_INT64 && bits >> 63;
        *cell = whole_number(negative ? 0 - bits : bits, negative, room);
    } else {
        double value;
        UD_TRY(ud_entry_real(entry, &value));
        if (fabs(value) >= (column->type == UNDULA_COLUMN_FLOAT32 ? 0x1p24 : 0x1p53))
            return ud_fail_because(UNDULA_EINVAL, "columns",
                                   "column \"%s\" holds %.17g in floating point, which may have "
                                   "rounded it into another; store ids as integers or text",
                                   ud_quoted(column->name).text, value);
        if (value == floor(value)) {
            *cell = whole_number((uint64_t)fabs(value), value < 0, room);
        } else if (!isnan(value)) {
            *room = ud_real_label(value);
            *cell = (ud_cell){room->text, strlen(room->text)};
        }
    }
    return UNDULA_OK;
}

typedef struct memory_table {
    ud_table base;
    const undula_column *columns;
    size_t rows, rows_seen; /* of this part */
    size_t earlier_rows;
    undula_table_part_fn next_part; /* NULL if none follows */
    void *context;
    ud_label room;
} memory_table;

static undula_status check_columns(const undula_column *columns, size_t count, size_t rows)
{
    for (size_t c = 0; c < count; c++) {
        const undula_column *column = &columns[c];
        if (!column->name) return ud_fail(UNDULA_EINVAL, "the name of column %zu is NULL", c + 1);
        if ((unsigned)column->type > UNDULA_COLUMN_TEXT)
            return ud_fail(UNDULA_EINVAL, "column %zu has no valid type", c + 1);
        if (!column->data && rows && column->type != UNDULA_COLUMN_OTHER)
            return ud_fail(UNDULA_EINVAL, "the data of column %zu are NULL", c + 1);
    }
    return UNDULA_OK;
}

static undula_status take_part(memory_table *table, size_t count)
{
    table->earlier_rows += table->rows;
    table->rows = table->rows_seen = 0;
    table->columns = NULL;
    size_t rows = 0;
    if (table->next_part(table->context, &table->columns, &rows))
        return ud_fail(UNDULA_ECANCELLED, "the source of the table stopped its reading");
    if (!table->columns) {
        table->next_part = NULL;
        return UNDULA_OK;
    }
    table->rows = rows;
    return check_columns(table->columns, count, rows);
}

static undula_status next_row(ud_table *base, bool *found)
{
    memory_table *table = (memory_table *)base;
    *found = false;
    while (table->next_part && table->rows_seen == table->rows)
        UD_TRY(take_part(table, base->layout.columns));
    *found = table->rows_seen < table->rows;
    table->rows_seen += *found;
    return UNDULA_OK;
}

static ud_entry entry_at(const ud_table *base, size_t column)
{
    const memory_table *table = (const memory_table *)base;
    size_t index = table->rows_seen - 1;
    return (ud_entry){&table->columns[column], index, NULL, table->earlier_rows + index};
}

static undula_status read_cell(ud_table *base, size_t column, ud_cell *cell)
{
    ud_entry entry = entry_at(base, column);
    return ud_entry_cell(&entry, &((memory_table *)base)->room, cell);
}

static undula_status read_real(ud_table *base, size_t column, double *value)
{
    ud_entry entry = entry_at(base, column);
    return ud_entry_real(&entry, value);
}

static double progress(const ud_table *base)
{
    const memory_table *table = (const memory_table *)base;
    if (table->next_part) return 0;
    return (double)table->rows_seen / (double)UD_MAX(table->rows, 1);
}

static void release(ud_table *base)
{
    (void)base;
}

/* Text counts if it is mostly numbers, as when a reader met one limit such as ">17.2". */
static bool is_numeric(const undula_column *column, size_t rows)
{
    if (column->type != UNDULA_COLUMN_TEXT) return column->type != UNDULA_COLUMN_OTHER;
    int lead = 0;
    for (ud_entry entry = {.column = column}; entry.index < UD_MIN(rows, SAMPLE_ROWS);
         entry.index++) {
        double value;
        if (is_missing(&entry)) continue;
        ud_cell_kind kind = ud_cell_read(text_of(&entry), false, &value);
        lead += (kind == UD_CELL_NUMBER) - (kind == UD_CELL_TEXT);
    }
    return lead > 0;
}

static undula_status describe_columns(memory_table *table, size_t count)
{
    ud_table_layout *layout = &table->base.layout;
    UD_TRY(ud_table_layout_allocate(layout, count));
    for (size_t c = 0; c < count; c++) {
        const undula_column *column = &table->columns[c];
        layout->names[c] = ud_copy_string(column->name, strlen(column->name));
        if (column->unit) layout->units[c] = ud_copy_string(column->unit, strlen(column->unit));
        if (!layout->names[c] || (column->unit && !layout->units[c])) return UNDULA_ENOMEM;
        layout->numeric[c] = is_numeric(column, table->rows);
        layout->single[c] = column->type == UNDULA_COLUMN_FLOAT32;
    }
    return UNDULA_OK;
}

static undula_status open_table(memory_table start, size_t count, ud_table **out)
{
    static const ud_table_format format = {next_row, read_cell, read_real, progress, release};
    if (!start.columns) return ud_fail(UNDULA_EINVAL, "columns must not be NULL");
    UD_TRY(check_columns(start.columns, count, start.rows));
    memory_table *table = ud_alloc(1, sizeof *table);
    if (!table) return UNDULA_ENOMEM;
    *table = start;
    table->base.format = &format;
    undula_status status = describe_columns(table, count);
    if (status) ud_table_close(&table->base);
    *out = status ? NULL : &table->base;
    return status;
}

undula_status ud_table_of_columns(const undula_column *columns, size_t count, size_t rows,
                                  ud_table **out)
{
    *out = NULL;
    return open_table((memory_table){.columns = columns, .rows = rows}, count, out);
}

undula_status ud_table_of_parts(size_t count, undula_table_part_fn next, void *context,
                                ud_table **out)
{
    *out = NULL;
    if (!next) return ud_fail(UNDULA_EINVAL, "next must not be NULL");
    memory_table start = {.next_part = next, .context = context};
    UD_TRY(take_part(&start, count));
    return open_table(start, count, out);
}
