#include "formats/fits_file.h"

#include <string.h>
#include <unistd.h>

#include "formats/fits_header.h"

#define BLOCK_BYTES 2880

static undula_status take_bytes(ud_fits_file *file, ud_lines *lines)
{
    ud_stream *stream = &lines->stream;
    bool is_as_needed =
        !stream->gzip && stream->file != stdin && stream->file_bytes % BLOCK_BYTES == 0;
    if (is_as_needed && stream->file_bytes > UD_SPOOL_MEMORY_BYTES) {
        file->descriptor = fileno(stream->file);
        file->unpadded_size = stream->file_bytes;
        return UNDULA_OK;
    }
    ud_spool *spool = &file->spool;
    for (size_t got = lines->filled; got;) {
        UD_TRY(ud_spool_write(spool, spool->size, lines->buffer, got));
        UD_TRY(ud_stream_read(stream, lines->buffer, lines->capacity, &got));
        if (lines->monitor) UD_TRY(ud_progress(lines->monitor, 0));
    }
    /* Some writers leave the last block short, and CFITSIO reads whole ones. */
    static const char padding[BLOCK_BYTES];
    uint64_t size = file->unpadded_size = spool->size;
    UD_TRY(ud_spool_write(spool, size, padding, (BLOCK_BYTES - size % BLOCK_BYTES) % BLOCK_BYTES));
    file->bytes = spool->memory;
    file->size = spool->size;
    file->descriptor = spool->file;
    return UNDULA_OK;
}

undula_status ud_fits_open(ud_fits_file *file, ud_lines *lines)
{
    file->source = lines->stream.source;
    UD_TRY(ud_cfitsio_load(file->source, &file->library));
    UD_TRY(take_bytes(file, lines));
    char path[32];
    ud_format(path, sizeof path, "/dev/fd/%d", file->descriptor);
    /* Where that path shares the descriptor's position, CFITSIO expects it at the start. */
    if (!file->bytes) lseek(file->descriptor, 0, SEEK_SET);
    int status = 0;
    ud_cfitsio_enter(true);
    if (file->bytes)
        file->library->open_memory(&file->handle, "table", 0, &file->bytes, &file->size, 0, NULL,
                                   &status);
    else
        file->library->open_file(&file->handle, path, 0, &status);
    undula_status outcome = ud_fits_check(file, status);
    ud_cfitsio_leave();
    return outcome;
}

void ud_fits_close(ud_fits_file *file)
{
    if (file->handle) {
        int status = 0;
        ud_cfitsio_enter(true);
        file->library->close(file->handle, &status);
        ud_cfitsio_leave();
    }
    ud_spool_free(&file->spool);
}

undula_status ud_fits_check(const ud_fits_file *file, int status)
{
    if (!status) return UNDULA_OK;
    char reason[UD_FITS_VALUE_BYTES];
    file->library->describe(status, reason);
    file->library->clear_messages();
    return ud_fail(UNDULA_EINVAL,
                   "%s is a FITS file that is damaged or cut short (%s); fetch it again",
                   file->source, reason);
}

ud_label ud_fits_text(const ud_fits_file *file, const char *key)
{
    ud_label value = {""};
    int status = 0;
    file->library->read_key(file->handle, UD_FITS_STRING, key, value.text, NULL, &status);
    return status ? (ud_label){""} : value;
}

static bool read_number(const ud_fits_file *file, const char *key, double *value)
{
    int status = 0;
    double found = 0;
    file->library->read_key(file->handle, UD_FITS_DOUBLE, key, &found, NULL, &status);
    *value = status ? 0 : found;
    return !status;
}

/* Adds what the current header says, over what an earlier one did. */
static void note_header(const ud_fits_file *file, ud_table_layout *layout)
{
    static const char *const origins[][4] = {{"BJD", "BJDREFI", "BJDREFF", "BJDREF"},
                                             {"MJD", "MJDREFI", "MJDREFF", "MJDREF"},
                                             {"JD", "JDREFI", "JDREFF", "JDREF"}};
    ud_label telescope = ud_fits_text(file, "TELESCOP"), scale = ud_fits_text(file, "TIMESYS");
    ud_label unit = ud_fits_text(file, "TIMEUNIT");
    if (*telescope.text) layout->telescope = telescope;
    if (*unit.text) layout->time_unit = unit;
    scale = ud_quoted(scale.text);
    for (size_t i = 0; i < UD_COUNT(origins); i++) {
        double whole, fraction = 0;
        if (read_number(file, origins[i][1], &whole))
            read_number(file, origins[i][2], &fraction);
        else if (!read_number(file, origins[i][3], &whole))
            continue;
        char offset[32] = "";
        if (whole + fraction != 0) ud_format(offset, sizeof offset, " - %.15g", whole + fraction);
        ud_format(layout->time_system.text, sizeof layout->time_system.text, "%s%s%s%.16s%s",
                  origins[i][0], offset, *scale.text ? " (" : "", scale.text,
                  *scale.text ? ")" : "");
        return;
    }
}

static undula_status check_whole(const ud_fits_file *file)
{
    int status = 0;
    long long header, data = 0, end;
    double row_bytes, rows;
    file->library->extent(file->handle, &header, &data, &end, &status);
    UD_TRY(ud_fits_check(file, status));
    read_number(file, "NAXIS1", &row_bytes);
    read_number(file, "NAXIS2", &rows);
    double needed = (double)data + UD_MAX(row_bytes, 1) * rows;
    double size = (double)file->unpadded_size;
    if (needed <= size) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "%s is cut short: its table needs %.0f bytes, and it has %.0f; fetch it again",
                   file->source, needed, size);
}

static bool is_wanted(const char *hdu, int number, const char *name)
{
    if (!hdu) return true;
    ud_label digits = ud_real_label(number);
    return strcmp(hdu, digits.text) == 0 || ud_same_word(hdu, strlen(hdu), name);
}

static undula_status refuse_without_table(const ud_fits_file *file, const char *hdu,
                                          const ud_text *tables)
{
    if (!tables->length)
        return ud_fail(UNDULA_EINVAL,
                       "%s is a FITS file with no table: it holds images only, or is cut short",
                       file->source);
    return ud_fail_because(UNDULA_EINVAL, "hdu", "%s has no table \"%s\"; set hdu to one of: %s",
                           file->source, ud_quoted(hdu).text, tables->data);
}

static int move_on(const ud_fits_file *file, int hdu_from_1, int *kind)
{
    int status = 0;
    long long header, data, next = 0;
    if (file->library->extent(file->handle, &header, &data, &next, &status)) return status;
    status = ud_fits_check_header(file, (uint64_t)next);
    return status ? status : file->library->move_to(file->handle, hdu_from_1, kind, &status);
}

undula_status ud_fits_find_table(ud_fits_file *file, const char *hdu, ud_table_layout *layout)
{
    note_header(file, layout);
    ud_text tables = {0};
    int status = 0;
    for (int number = 1, kind = 0;; number++) {
        status = move_on(file, number + 1, &kind);
        if (status) break;
        file->is_ascii = kind == UD_FITS_ASCII_TABLE;
        if (kind == UD_FITS_IMAGE) continue;
        ud_label name = ud_fits_text(file, "EXTNAME");
        if (is_wanted(hdu, number, name.text)) break;
        ud_text_add(&tables, "%s%d %s", tables.length ? ", " : "", number,
                    ud_quoted(name.text).text);
    }
    bool ran_out = status == UD_FITS_END_OF_FILE || status == UD_FITS_READ_ERROR;
    undula_status outcome =
        ran_out ? refuse_without_table(file, hdu ? hdu : "", &tables) : ud_fits_check(file, status);
    ud_text_free(&tables);
    UD_TRY(outcome);
    note_header(file, layout);
    return check_whole(file);
}
