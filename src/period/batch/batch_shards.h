/* The shards of a catalogue: which curves each has, and joining their rows into one output.
 *
 * A shard writes a file of its own. A run of the whole sets aside the rows of such files that its
 * output lacks, counts them as held, and writes each when its curve comes by. It only reads them.
 */
#ifndef UD_PERIOD_BATCH_SHARDS_H
#define UD_PERIOD_BATCH_SHARDS_H

#include "base/shard.h"
#include "formats/spool.h"
#include "period/batch/batch_groups.h"

struct ud_sink;
struct ud_sink_request;

/* By the key alone, so that no other curve and no folder bears on it. It must never change. */
bool ud_shard_has(ud_shard shard, const char *key);

typedef struct ud_shard_rows {
    ud_text files; /* their names, each with its NUL */
    ud_spool rows;
    struct ud_set_aside *list;
    size_t count, capacity;
    ud_ledger places;         /* by result: 1 more than its place in the list */
    size_t results, in_order; /* set aside; and written as their curves came by */
    bool are_read;            /* rows count as held that the sink's own file lacks */
} ud_shard_rows;

/* While the sink opens, in this order. Without the first, there are none to join. */
undula_status ud_shards_list(struct ud_sink *sink);
undula_status ud_shards_add_columns(struct ud_sink *sink);
/* For each group that the output has. */
undula_status ud_shards_pass_over(ud_shard_rows *shards, const ud_group *group);
/* A shard reads the whole output instead, so as not to search again what has been joined. */
undula_status ud_shards_read(const struct ud_sink_request *request, struct ud_sink *sink);

/* For a result that counts as held. */
undula_status ud_shards_write(struct ud_sink *sink, const char *key, const char *file,
                              const char *method, uint32_t checksum);
undula_status ud_shards_write_the_rest(struct ud_sink *sink);
void ud_shards_sum_up(const struct ud_sink *sink, const ud_monitor *monitor);
void ud_shards_free(ud_shard_rows *shards);

#endif
