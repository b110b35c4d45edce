/* The lines of a text file, ended by LF, CRLF or CR. */
#ifndef UD_FORMATS_TABLE_LINES_H
#define UD_FORMATS_TABLE_LINES_H

#include "formats/stream.h"
#include "formats/table.h"

typedef struct ud_lines {
    ud_stream stream;
    ud_monitor *monitor; /* may be NULL */
    char *buffer;
    size_t capacity, filled;
    size_t next;   /* where the next line starts in the buffer */
    size_t number; /* of the line last given */
    bool keeping; /* while set, no line leaves the buffer, so `next` and `number` may be set back */
    bool drained;
} ud_lines;

/* Starts out keeping. Close it after a failure too. */
undula_status ud_lines_open(const char *path, ud_monitor *monitor, ud_lines *lines);
/* Only before the first line is taken. */
bool ud_lines_start_with(const ud_lines *lines, const char *prefix);
/* line->text is NULL at the end, and otherwise valid until the next call. */
undula_status ud_lines_next(ud_lines *lines, ud_cell *line);
void ud_lines_close(ud_lines *lines);

#endif
