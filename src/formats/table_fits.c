/* Tables in FITS files. A column is fetched, a stretch of rows at a time, only if it is read. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "formats/fits_file.h"
#include "formats/table_cells.h"
#include "formats/table_columns.h"
#include "formats/table_files.h"

/* A stretch should stay in CFITSIO's own buffers while its columns are fetched in turn. */
#define STRETCH_BYTES 100000
#define LONGEST_TEXT 4096

typedef struct fits_column {
    undula_column stretch;
    size_t first_row;            /* of the stretch, from 1; 0 before any */
    size_t width;                /* of text */
    bool is_pair;                /* a time in two parts, to be added */
    long long first_byte, bytes; /* of a number in an ASCII table, from 1; else 0 */
    ud_label null;
} fits_column;

typedef struct fits_table {
    ud_table base;
    ud_lines lines;
    ud_fits_file file;
    fits_column *columns;
    size_t rows, row;               /* the current one, from 1 */
    size_t stretch_rows, first_row; /* of the stretch that holds it */
    ud_label room;
} fits_table;

static undula_status next_row(ud_table *base, bool *found)
{
    fits_table *table = (fits_table *)base;
    *found = table->row < table->rows;
    table->row += *found;
    if (table->row >= table->first_row + table->stretch_rows) table->first_row = table->row;
    return UNDULA_OK;
}

/* One allocation: the values or pointers to text, the marks of the missing, and the text. */
static undula_status allocate_stretch(fits_column *column, size_t rows)
{
    if (column->is_pair) rows *= 2;
    char *block = ud_alloc_zeroed(rows, sizeof(double) + 1 + column->width + 1);
    if (!block) return UNDULA_ENOMEM;
    column->stretch.data = block;
    column->stretch.missing = (uint8_t *)block + rows * sizeof(double);
    for (size_t i = 0; column->stretch.type == UNDULA_COLUMN_TEXT && i < rows; i++)
        ((char **)block)[i] = block + rows * (sizeof(double) + 1) + i * (column->width + 1);
    return UNDULA_OK;
}

/* Reads `count` entries into the stretch from its entry `first`, and returns CFITSIO's status. */
static int read_entries(const fits_table *table, size_t index, size_t first, size_t count)
{
    static const int types[] = {[UNDULA_COLUMN_FLOAT64] = UD_FITS_DOUBLE,
                                [UNDULA_COLUMN_INT64] = UD_FITS_LONGLONG,
                                [UNDULA_COLUMN_UINT64] = UD_FITS_ULONGLONG,
                                [UNDULA_COLUMN_TEXT] = UD_FITS_STRING};
    const undula_column *stretch = &table->columns[index].stretch;
    int status = 0, any_missing;
    return table->file.library->read_column(
        table->file.handle, types[stretch->type], (int)index + 1,
        (long long)table->first_row + (long long)first, 1, (long long)count,
        (char *)stretch->data + first * sizeof(double), (char *)stretch->missing + first,
        &any_missing, &status);
}

static int read_pairs(const fits_table *table, size_t index, size_t count)
{
    double *values = (double *)table->columns[index].stretch.data;
    uint8_t *missing = (uint8_t *)table->columns[index].stretch.missing;
    int status = read_entries(table, index, 0, 2 * count);
    for (size_t i = 0; i < count; i++) {
        values[i] = values[2 * i] + values[2 * i + 1];
        missing[i] = missing[2 * i] || missing[2 * i + 1];
    }
    return status;
}

/* CFITSIO takes a blank for 0, and knows a null only at the left of its field. */
static int read_ascii_numbers(const fits_table *table, size_t index, size_t count)
{
    const fits_column *column = &table->columns[index];
    const char *null = column->null.text + strspn(column->null.text, " ");
    int status = 0;
    for (size_t i = 0; !status && i < count; i++) {
        char field[LONGEST_TEXT];
        if (table->file.library->read_bytes(
                table->file.handle, (long long)table->first_row + (long long)i, column->first_byte,
                column->bytes, (unsigned char *)field, &status))
            break;
        ud_cell cell = ud_cell_trim((ud_cell){field, (size_t)column->bytes});
        double value;
        bool is_missing = ud_same_word(cell.text, cell.length, null) ||
                          (ud_cell_read(cell, false, &value) != UD_CELL_TEXT && !isfinite(value));
        ((uint8_t *)column->stretch.missing)[i] = is_missing;
        if (!is_missing) status = read_entries(table, index, i, 1);
    }
    return status;
}

static undula_status fetch(fits_table *table, size_t index)
{
    fits_column *column = &table->columns[index];
    if (!column->stretch.data) UD_TRY(allocate_stretch(column, table->stretch_rows));
    size_t count = UD_MIN(table->stretch_rows, table->rows - table->first_row + 1);
    ud_cfitsio_enter(false);
    int status = column->bytes     ? read_ascii_numbers(table, index, count)
                 : column->is_pair ? read_pairs(table, index, count)
                                   : read_entries(table, index, 0, count);
    undula_status outcome = ud_fits_check(&table->file, status);
    ud_cfitsio_leave();
    if (!outcome) column->first_row = table->first_row;
    return outcome;
}

static undula_status find_entry(fits_table *table, size_t index, ud_entry *entry)
{
    const fits_column *column = &table->columns[index];
    *entry = (ud_entry){&column->stretch, table->row - table->first_row, table->file.source,
                        table->row - 1};
    bool is_there =
        column->first_row == table->first_row || column->stretch.type == UNDULA_COLUMN_OTHER;
    return is_there ? UNDULA_OK : fetch(table, index);
}

static undula_status read_cell(ud_table *base, size_t column, ud_cell *cell)
{
    fits_table *table = (fits_table *)base;
    ud_entry entry;
    UD_TRY(find_entry(table, column, &entry));
    return ud_entry_cell(&entry, &table->room, cell);
}

static undula_status read_real(ud_table *base, size_t column, double *value)
{
    ud_entry entry;
    UD_TRY(find_entry((fits_table *)base, column, &entry));
    return ud_entry_real(&entry, value);
}

static double progress(const ud_table *base)
{
    const fits_table *table = (const fits_table *)base;
    return (double)table->row / (double)UD_MAX(table->rows, 1);
}

static void release(ud_table *base)
{
    fits_table *table = (fits_table *)base;
    ud_fits_close(&table->file);
    ud_lines_close(&table->lines);
    for (size_t c = 0; table->columns && c < base->layout.columns; c++)
        ud_free(table->columns[c].stretch.data);
    ud_free(table->columns);
}

static undula_column_type type_of(int type, long long repeat, long long width)
{
    if (type == UD_FITS_STRING)
        return repeat >= 1 && repeat <= width && width <= LONGEST_TEXT ? UNDULA_COLUMN_TEXT
                                                                       : UNDULA_COLUMN_OTHER;
    if (repeat != 1) return UNDULA_COLUMN_OTHER;
    if (type == UD_FITS_LOGICAL) return UNDULA_COLUMN_TEXT; /* T or F */
    if (type == UD_FITS_DOUBLE) return UNDULA_COLUMN_FLOAT64;
    if (type == UD_FITS_FLOAT) return UNDULA_COLUMN_FLOAT32;
    if (type == UD_FITS_ULONGLONG) return UNDULA_COLUMN_UINT64;
    bool is_whole = type == UD_FITS_BYTE || type == UD_FITS_SIGNED_BYTE ||
                    (type >= UD_FITS_USHORT && type <= UD_FITS_LONG) || type == UD_FITS_LONGLONG;
    return is_whole ? UNDULA_COLUMN_INT64 : UNDULA_COLUMN_OTHER;
}

static ud_label column_key(const fits_table *table, const char *stem, size_t column)
{
    char key[32];
    ud_format(key, sizeof key, "%s%zu", stem, column + 1);
    return ud_fits_text(&table->file, key);
}

static undula_status place_ascii_number(fits_table *table, size_t index, long long width)
{
    fits_column *column = &table->columns[index];
    char key[32];
    int status = 0;
    ud_format(key, sizeof key, "TBCOL%zu", index + 1);
    table->file.library->read_key(table->file.handle, UD_FITS_LONGLONG, key, &column->first_byte,
                                  NULL, &status);
    column->bytes = width;
    if (width < 1 || width > LONGEST_TEXT) status = UD_FITS_BAD_FORM;
    column->null = column_key(table, "TNULL", index);
    return ud_fits_check(&table->file, status);
}

static undula_status describe_column(fits_table *table, size_t index)
{
    ud_table_layout *layout = &table->base.layout;
    int status = 0, code = 0;
    long long repeat = 0, width = 0;
    table->file.library->column_type(table->file.handle, (int)index + 1, &code, &repeat, &width,
                                     &status);
    UD_TRY(ud_fits_check(&table->file, status));
    ud_label name = column_key(table, "TTYPE", index), unit = column_key(table, "TUNIT", index);
    ud_label axis_unit = column_key(table, "TCUNI", index);
    if (!*unit.text) unit = axis_unit;
    layout->names[index] = ud_copy_string(name.text, strlen(name.text));
    layout->units[index] = ud_copy_string(unit.text, strlen(unit.text));
    if (!layout->names[index] || !layout->units[index]) return UNDULA_ENOMEM;

    /* The standard lets a time axis have two doubles in a row, and astropy writes its Time so. */
    bool is_pair = code == UD_FITS_DOUBLE && repeat == 2 && *axis_unit.text;
    undula_column_type type = type_of(code, is_pair ? 1 : repeat, width);
    layout->numeric[index] = type != UNDULA_COLUMN_OTHER && type != UNDULA_COLUMN_TEXT;
    /* Scaled integers and decimal text count as floats, yet may hold more digits than those. */
    layout->single[index] = type == UNDULA_COLUMN_FLOAT32 && width == sizeof(float) &&
                            strchr(column_key(table, "TFORM", index).text, 'E') &&
                            !*column_key(table, "TZERO", index).text;
    if (type == UNDULA_COLUMN_FLOAT32) type = UNDULA_COLUMN_FLOAT64;
    table->columns[index] = (fits_column){.stretch = {.name = layout->names[index], .type = type},
                                          .width = type == UNDULA_COLUMN_TEXT ? (size_t)width : 0,
                                          .is_pair = is_pair};
    bool is_ascii_number = table->file.is_ascii && layout->numeric[index];
    return is_ascii_number ? place_ascii_number(table, index, width) : UNDULA_OK;
}

static undula_status describe_table(fits_table *table, const char *hdu)
{
    ud_fits_file *file = &table->file;
    ud_table_layout *layout = &table->base.layout;
    UD_TRY(ud_fits_find_table(file, hdu, layout));
    int status = 0, columns = 0;
    long long rows = 0, row_bytes = 0;
    file->library->count_rows(file->handle, &rows, &status);
    file->library->count_columns(file->handle, &columns, &status);
    file->library->read_key(file->handle, UD_FITS_LONGLONG, "NAXIS1", &row_bytes, NULL, &status);
    if (!status && rows && row_bytes < 1)
        status = UD_FITS_BAD_ROW_WIDTH; /* CFITSIO divides by it */
    UD_TRY(ud_fits_check(file, status));
    table->rows = (size_t)rows;
    table->stretch_rows = 1 + STRETCH_BYTES / (size_t)UD_MAX(row_bytes, 16);
    UD_TRY(ud_table_layout_allocate(layout, (size_t)columns));
    table->columns = ud_alloc_zeroed(layout->columns, sizeof *table->columns);
    if (!table->columns) return UNDULA_ENOMEM;
    for (size_t c = 0; c < layout->columns; c++) UD_TRY(describe_column(table, c));
    return UNDULA_OK;
}

undula_status ud_fits_table_open(const ud_lines *lines, const char *hdu, ud_table **out)
{
    static const ud_table_format format = {next_row, read_cell, read_real, progress, release};
    fits_table *table = ud_alloc(1, sizeof *table);
    if (!table) return UNDULA_ENOMEM;
    *table = (fits_table){
        .base = {&format, {.source = lines->stream.source}}, .lines = *lines, .first_row = 1};
    *out = &table->base;
    UD_TRY(ud_fits_open(&table->file, &table->lines));
    ud_cfitsio_enter(false);
    undula_status status = describe_table(table, hdu);
    ud_cfitsio_leave();
    return status;
}
