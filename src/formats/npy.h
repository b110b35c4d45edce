/* NumPy's .npy format. undula_array_read and undula_array_write are its public face. */
#ifndef UD_FORMATS_NPY_H
#define UD_FORMATS_NPY_H

#include <stdio.h>

#include "formats/npy_header.h"

/* A file whose shape and dtype, in header.array, are known before its values take any memory. */
typedef struct ud_npy_file {
    const char *path;
    FILE *stream;
    ud_npy_header header;
    void *map; /* or NULL */
    size_t map_bytes;
} ud_npy_file;

/* Close it after a failure too. */
undula_status ud_npy_open(const char *path, ud_npy_file *file);
undula_status ud_npy_load(ud_npy_file *file, undula_array *out);
/* In its place, if the file holds the values just as memory would: a view that cannot be written,
 * and lasts until the file is closed. The processes of a machine share its pages. */
bool ud_npy_map(ud_npy_file *file, undula_array *view);
void ud_npy_close(ud_npy_file *file); /* accepts a zeroed file */

/* Writes a checked array. Errors stay on the stream, for ud_output_close to report. */
void ud_npy_write(FILE *stream, const undula_array *array);
void ud_npy_write_header(FILE *stream, const undula_array *array); /* all but the values */

#endif
