/* Reading files, and writing them whole or not at all. The path "-" is standard input or output. */
#ifndef UD_BASE_FILE_H
#define UD_BASE_FILE_H

#include <stdio.h>

#include "base/text.h"

const char *ud_input_name(const char *path); /* for messages */

/* Whether writing to one path would replace the other's file. Either may be NULL. */
bool ud_same_file(const char *one, const char *other);

/* A file that is missing, unreadable or a folder is UNDULA_EINVAL. */
undula_status ud_input_open(const char *path, FILE **out);
void ud_input_close(FILE *stream); /* accepts NULL */
/* Reads all of a file or pipe; more than `limit` bytes is UNDULA_ELIMIT. On success out->data is
 * not NULL. */
undula_status ud_input_read(const char *path, uint64_t limit, ud_text *out);

/* Open before a long run, so that a bad path fails early; write to `stream`; then close. */
typedef struct ud_output {
    FILE *stream;
    char *path;
    char *draft; /* where the bytes wait; NULL for pipes and devices, which are written directly */
    bool is_expendable; /* so it need not outlast a power cut, and closing does not wait for the
                           disk */
    bool named;         /* whether `draft` exists in its folder yet */
} ud_output;

undula_status ud_output_open(const char *path, ud_output *output);
/* Publishes the file if `status` is UNDULA_OK and all was written; otherwise discards it and leaves
 * any older file as it was. Returns the first failure. Accepts a zeroed output. */
undula_status ud_output_close(ud_output *output, undula_status status);
/* Opens, writes and closes. */
undula_status ud_output_save(const char *path, const char *bytes, size_t length);

/* False, with the reason in errno, if this or any earlier write to the stream has failed. */
bool ud_flush(FILE *stream);

#endif
