/* The bytes of a file or pipe, unpacked if they are gzip. */
#ifndef UD_FORMATS_STREAM_H
#define UD_FORMATS_STREAM_H

#include <stdio.h>

#include "base/status.h"

typedef struct ud_stream {
    FILE *file;
    const char *source;       /* for messages */
    struct ud_gzip *gzip;     /* NULL for plain bytes */
    uint64_t file_bytes;      /* 0 for a pipe */
    uint64_t taken, unpacked; /* from the file, and by inflating that */
} ud_stream;

/* "-" is standard input. Close it after a failure too. */
undula_status ud_stream_open(const char *path, ud_stream *stream);
/* Gets fewer than `size` bytes only at the end. */
undula_status ud_stream_read(ud_stream *stream, char *bytes, size_t size, size_t *got);
/* The share of the file read so far; 0 for a pipe. */
double ud_stream_progress(const ud_stream *stream);
void ud_stream_close(ud_stream *stream);

#endif
