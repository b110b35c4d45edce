#include "formats/table_lines.h"

#include <string.h>

#include "base/memory.h"
#include "formats/table_cells.h"

#define CHUNK_BYTES ((size_t)1 << 16)
#define MAX_LINE_BYTES ((size_t)1 << 20)

static undula_status refill(ud_lines *lines)
{
    if (!lines->keeping && lines->next) {
        lines->filled -= lines->next;
        memmove(lines->buffer, lines->buffer + lines->next, lines->filled);
        lines->next = 0;
    }
    UD_TRY(ud_grow((void *)&lines->buffer, &lines->capacity, lines->filled + CHUNK_BYTES, 1));
    size_t got = 0;
    UD_TRY(ud_stream_read(&lines->stream, lines->buffer + lines->filled, CHUNK_BYTES, &got));
    lines->filled += got;
    lines->drained = got < CHUNK_BYTES;
    /* Here too, since there may be no end of comments between two rows. */
    bool reports = lines->monitor && !lines->keeping;
    return reports ? ud_progress(lines->monitor, ud_stream_progress(&lines->stream)) : UNDULA_OK;
}

bool ud_lines_start_with(const ud_lines *lines, const char *prefix)
{
    size_t length = strlen(prefix);
    return lines->filled >= length && memcmp(lines->buffer, prefix, length) == 0;
}

undula_status ud_lines_open(const char *path, ud_monitor *monitor, ud_lines *lines)
{
    *lines = (ud_lines){.monitor = monitor, .keeping = true};
    UD_TRY(ud_stream_open(path, &lines->stream));
    UD_TRY(refill(lines));
    if (ud_lines_start_with(lines, "\xef\xbb\xbf")) lines->next = 3;
    return UNDULA_OK;
}

undula_status ud_lines_next(ud_lines *lines, ud_cell *line)
{
    for (size_t length = 0;;) {
        const char *start = lines->buffer + lines->next;
        size_t left = lines->filled - lines->next;
        length = (size_t)(ud_find_either(start + length, start + left, '\n', '\r') - start);
        if (length > MAX_LINE_BYTES)
            return ud_fail(UNDULA_ELIMIT,
                           "%s, line %zu is longer than 1 MiB, the limit for a table's row",
                           lines->stream.source, lines->number + 1);
        /* A CR at the end of the buffer may be half of a CRLF. */
        if (length + 1 >= left && !lines->drained) {
            UD_TRY(refill(lines));
            continue;
        }
        *line = (ud_cell){left ? start : NULL, length};
        bool is_crlf = length + 1 < left && start[length] == '\r' && start[length + 1] == '\n';
        lines->next += UD_MIN(length + 1 + is_crlf, left);
        lines->number += left > 0;
        return UNDULA_OK;
    }
}

void ud_lines_close(ud_lines *lines)
{
    ud_stream_close(&lines->stream);
    ud_free(lines->buffer);
}
