/* One task's part of a job array, "I/N", and the file that it writes in place of the output. */
#ifndef UD_BASE_SHARD_H
#define UD_BASE_SHARD_H

#include "base/text.h"

#define UD_MOST_SHARDS 1000000

typedef struct ud_shard {
    size_t index, count; /* a count of 0 stands for the whole job */
} ud_shard;

/* `text` is NULL for the whole job. */
undula_status ud_shard_parse(const char *text, ud_shard *shard);

/* Whether the path is "-", a pipe or a device, beside which no file belongs. */
bool ud_output_is_stream(const char *path);

/* Appends "peaks.shard-3-of-8.csv" for "peaks.csv"; or the path as it is for the whole job, a pipe
 * or a device. */
void ud_shard_name(const char *output, ud_shard shard, ud_text *path);

/* Whether the path is the name that some shard of this output has, with `suffix` after it. */
bool ud_shard_is_named(const char *path, const char *output, const char *suffix);

/* The shards that have such a file beside the output, in order of count and index. Release the list
 * with ud_free. */
undula_status ud_shards_find(const char *output, const char *suffix, ud_shard **found,
                             size_t *count);

#endif
