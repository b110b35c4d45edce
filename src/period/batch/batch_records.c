#include "period/batch/batch_records.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "period/batch/batch_rows.h"
#include "period/batch/batch_text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const char *const field_names[UD_RECORD_FIELDS] = {
    "key", "file", "method", "settings", UD_FORMAT_COLUMN, "checksum", "rank", "n_peaks"};

static undula_status cannot_read(const ud_records *records)
{
    return ud_fail(UNDULA_EINVAL, "cannot read %s: %s", records->path, strerror(errno));
}

/* A row of CSV goes on past a line's end that lies between quotes. */
static undula_status read_row(ud_records *records, bool *is_whole)
{
    ud_text *row = &records->row;
    ud_batch_clear(row);
    *is_whole = false;
    for (bool in_quotes = false; !*is_whole;) {
        ssize_t length = getline(&records->buffer, &records->buffer_bytes, records->stream);
        if (length < 0 && !feof(records->stream)) return cannot_read(records);
        if (length < 0) {
            *is_whole = row->length && !in_quotes && !records->may_be_torn;
            return UNDULA_OK;
        }
        records->line++;
        ud_text_append(row, records->buffer, (size_t)length);
        UD_TRY(ud_text_status(row));
        for (const char *at = records->buffer; !records->is_json && (at = strchr(at, '"')); at++)
            in_quotes = !in_quotes;
        *is_whole = !in_quotes && records->buffer[length - 1] == '\n';
    }
    records->ends_in_return = row->length > 1 && row->data[row->length - 2] == '\r';
    row->length -= 1 + (size_t)records->ends_in_return;
    row->data[row->length] = '\0';
    return UNDULA_OK;
}

static bool split_csv(ud_records *records)
{
    const char *at = records->row.data;
    for (size_t place = 0; place < records->name_count; place++) {
        ud_record_field field = 0;
        while (field < UD_RECORD_FIELDS && records->places[field] != place) field++;
        at = ud_batch_take_cell(at, field == UD_RECORD_FILE,
                                field < UD_RECORD_FIELDS ? &records->fields[field] : NULL);
        if (place + 1 < records->name_count && *at++ != ',') return false;
    }
    return at == records->row.data + records->row.length;
}

/* No object within a row has a member of these names, so their depth need not be followed. */
static bool split_json(ud_records *records)
{
    const char *at = records->row.data;
    if (*at != '{' || at[records->row.length - 1] != '}') return false;
    while ((at = strchr(at, '"'))) {
        const char *name = at + 1;
        if (!(at = ud_batch_take_json(at, NULL))) return false;
        size_t length = (size_t)(at - 1 - name);
        const char *next = at + strspn(at, ": ");
        if (*at == ':' && ud_same_word(name, length, field_names[UD_RECORD_CHECKSUM]))
            ud_text_append(&records->fields[UD_RECORD_CHECKSUM], next, strspn(next, "0123456789"));
        for (ud_record_field field = 0; *at == ':' && field <= UD_RECORD_FORMAT; field++) {
            if (*next != '"' || !ud_same_word(name, length, field_names[field])) continue;
            if (records->fields[field].length) return false; /* two rows run together */
            if (!(at = ud_batch_take_json(next, &records->fields[field]))) return false;
        }
    }
    return true;
}

static bool split(ud_records *records)
{
    for (size_t i = 0; i < UD_RECORD_FIELDS; i++) ud_batch_clear(&records->fields[i]);
    return (records->is_json ? split_json(records) : split_csv(records)) &&
           records->fields[UD_RECORD_FORMAT].length;
}

/* A field that could not be kept says nothing about its row. */
static undula_status check_fields(const ud_records *records)
{
    for (size_t i = 0; i < UD_RECORD_FIELDS; i++) UD_TRY(ud_text_status(&records->fields[i]));
    return UNDULA_OK;
}

static undula_status read_names(ud_records *records)
{
    for (size_t i = 0; i < UD_RECORD_FIELDS; i++) records->places[i] = SIZE_MAX;
    const char *at = records->row.data;
    if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) at += strlen(BYTE_ORDER_MARK);
    do {
        UD_TRY(ud_grow(&records->names, &records->name_capacity, records->name_count + 1,
                       sizeof *records->names));
        ud_text name = {0};
        at = ud_batch_take_cell(at, false, &name);
        records->names[records->name_count++] = name.data;
        UD_TRY(ud_text_status(&name));
        for (size_t i = 0; i < UD_RECORD_FIELDS; i++)
            if (strcmp(name.data, field_names[i]) == 0)
                records->places[i] = records->name_count - 1;
    } while (*at++ == ',');
    records->is_ours = at > records->row.data + records->row.length; /* or rows hide behind a CR */
    for (size_t i = 0; i <= UD_RECORD_FORMAT; i++)
        records->is_ours &= records->places[i] != SIZE_MAX;
    return UNDULA_OK;
}

undula_status ud_records_open(const char *path, ud_records *records)
{
    *records = (ud_records){.path = path, .stream = fopen(path, "rbe"), .is_empty = true};
    if (!records->stream) return errno == ENOENT ? UNDULA_OK : cannot_read(records);
    int first = fgetc(records->stream);
    if (first == EOF) return ferror(records->stream) ? cannot_read(records) : UNDULA_OK;
    ungetc(first, records->stream);
    records->is_empty = false;
    records->is_json = first == '{';
    bool is_whole;
    UD_TRY(read_row(records, &is_whole));
    if (!is_whole) return UNDULA_OK;
    if (!records->is_json) return read_names(records);
    records->is_ours = split(records);
    UD_TRY(check_fields(records));
    records->line = 0;
    return fseek(records->stream, 0, SEEK_SET) ? cannot_read(records) : UNDULA_OK;
}

undula_status ud_records_next(ud_records *records, bool *found)
{
    size_t line;
    do {
        line = records->line + 1;
        UD_TRY(read_row(records, found));
    } while (*found && !records->row.data[strspn(records->row.data, ", \t\r")]);
    /* A torn row can hold a few lines of a user's text, but not another row's last cell. */
    const char *rest = ud_text_string(&records->row);
    bool is_torn =
        records->may_be_torn && !strstr(rest, ",peaks-1\n") && !strstr(rest, ",wide-1\n");
    bool is_damaged = *found ? !split(records) : *rest && !is_torn;
    UD_TRY(check_fields(records));
    if (is_damaged)
        return ud_fail(UNDULA_EINVAL,
                       "%s, line %zu is not a row of results; mend it or remove it, or turn "
                       "resume off (--no-resume) to start again",
                       records->path, line);
    return UNDULA_OK;
}

void ud_records_close(ud_records *records)
{
    if (records->stream) fclose(records->stream);
    for (size_t i = 0; i < records->name_count; i++) ud_free(records->names[i]);
    for (size_t i = 0; i < UD_RECORD_FIELDS; i++) ud_text_free(&records->fields[i]);
    ud_free(records->names);
    ud_text_free(&records->row);
    free(records->buffer);
    *records = (ud_records){0};
}

bool ud_records_are_ours(const char *path)
{
    ud_records records;
    bool are_ours = !ud_records_open(path, &records) && records.is_ours;
    ud_records_close(&records);
    return are_ours;
}
