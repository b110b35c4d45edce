/* Reading back what a batch wrote, far enough to resume it. */
#ifndef UD_PERIOD_BATCH_RECORDS_H
#define UD_PERIOD_BATCH_RECORDS_H

#include <stdio.h>

#include "base/text.h"

typedef enum ud_record_field {
    UD_RECORD_KEY,
    UD_RECORD_FILE,
    UD_RECORD_METHOD,
    UD_RECORD_SETTINGS,
    UD_RECORD_FORMAT,
    UD_RECORD_CHECKSUM,
    UD_RECORD_RANK, /* this and the next only in CSV with a row for each peak */
    UD_RECORD_PEAKS,
    UD_RECORD_FIELDS
} ud_record_field;

typedef struct ud_records {
    FILE *stream;
    const char *path;
    bool is_ours, is_empty, is_json;
    bool may_be_torn; /* the caller's to set: its last row counts only with its line's end */
    char **names;     /* of a CSV file's columns */
    size_t name_count, name_capacity;
    size_t places[UD_RECORD_FIELDS];

    /* The row last read, without its line's end; at the end, what is left of a torn one. */
    ud_text row;
    bool ends_in_return;
    ud_text fields[UD_RECORD_FIELDS];
    size_t line;
    char *buffer;
    size_t buffer_bytes;
} ud_records;

/* A file that is absent counts as empty. Close it after a failure too. */
undula_status ud_records_open(const char *path, ud_records *records);
undula_status ud_records_next(ud_records *records, bool *found);
void ud_records_close(ud_records *records);

static inline const char *ud_record_text(const ud_records *records, ud_record_field field)
{
    return ud_text_string(&records->fields[field]);
}

/* Whether a batch wrote the file. */
bool ud_records_are_ours(const char *path);

#endif
