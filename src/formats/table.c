#include "formats/table.h"

#include <string.h>

#include "base/memory.h"
#include "formats/table_files.h"

static undula_status refuse_other_formats(const ud_lines *lines)
{
    static const char *const formats[][2] = {
        {"\xff\xfe", "is UTF-16 text; save it as UTF-8"},
        {"\xfe\xff", "is UTF-16 text; save it as UTF-8"},
        {"\x1f\x8b", "is packed with gzip twice; unpack it once"},
        {"BZh9", "is packed with bzip2; unpack it first"},
        {"\xfd\x37zXZ", "is packed with xz; unpack it first"},
        {"\x28\xb5\x2f\xfd", "is packed with zstd; unpack it first"},
        {"PK\x03\x04", "is a zip archive or a spreadsheet; save the table as CSV"},
        {"PAR1\x15",
         "is Parquet, which only the Python package reads; use that, or save it as CSV"},
        {"\x89HDF", "is HDF5; save the table as CSV or FITS"},
        {"<?xml", "is XML, such as a VOTable; save the table as CSV or FITS"},
    };
    for (size_t i = 0; i < UD_COUNT(formats); i++)
        if (ud_lines_start_with(lines, formats[i][0]))
            return ud_fail(UNDULA_EINVAL, "%s %s", lines->stream.source, formats[i][1]);
    if (memchr(lines->buffer, 0, lines->filled))
        return ud_fail(UNDULA_EINVAL, "%s holds binary data, not a table; save it as CSV or FITS",
                       lines->stream.source);
    return UNDULA_OK;
}

static undula_status open_by_format(const ud_lines *lines, const char *hdu, ud_table **out)
{
    if (ud_lines_start_with(lines, "SIMPLE  =")) return ud_fits_table_open(lines, hdu, out);
    UD_TRY(refuse_other_formats(lines));
    return ud_text_table_open(lines, out);
}

undula_status ud_table_open(const char *path, const char *hdu, ud_monitor *monitor, ud_table **out)
{
    ud_table *table = NULL;
    ud_lines lines;
    undula_status status = ud_lines_open(path, monitor, &lines);
    if (!status) status = open_by_format(&lines, hdu, &table);
    if (!table) ud_lines_close(&lines);
    if (status) ud_table_close(table);
    *out = status ? NULL : table;
    return status;
}

undula_status ud_table_layout_allocate(ud_table_layout *layout, size_t columns)
{
    layout->columns = columns;
    layout->names = ud_alloc_zeroed(columns, sizeof *layout->names);
    layout->units = ud_alloc_zeroed(columns, sizeof *layout->units);
    layout->numeric = ud_alloc_zeroed(columns, sizeof *layout->numeric);
    layout->single = ud_alloc_zeroed(columns, sizeof *layout->single);
    bool has_all = layout->names && layout->units && layout->numeric && layout->single;
    return has_all ? UNDULA_OK : UNDULA_ENOMEM;
}

void ud_table_close(ud_table *table)
{
    if (!table) return;
    table->format->release(table);
    ud_table_layout *layout = &table->layout;
    for (size_t c = 0; layout->names && c < layout->columns; c++) ud_free(layout->names[c]);
    for (size_t c = 0; layout->units && c < layout->columns; c++) ud_free(layout->units[c]);
    ud_free((void *)layout->names);
    ud_free((void *)layout->units);
    ud_free(layout->numeric);
    ud_free(layout->single);
    ud_free(table);
}
