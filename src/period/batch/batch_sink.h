/* Where a batch's rows go, so that a run killed at any moment can be resumed.
 *
 * Rows are appended to a locked journal beside the output. It starts as a copy of what is resumed,
 * made whole or not at all, and is renamed to the output at the end. So a journal that is not empty
 * always holds every row so far, and only its end can be torn. If a user has sorted or removed
 * rows, the copy may end amid a curve's peaks; it then ends in CR LF, to show that it is not torn.
 * Pipes are written directly. */
#ifndef UD_PERIOD_BATCH_SINK_H
#define UD_PERIOD_BATCH_SINK_H

#include "base/file.h"
#include "period/batch/batch_rows.h"
#include "period/batch/batch_shards.h"

#define UD_JOURNAL_SUFFIX ".undula-journal"

typedef struct ud_sink_request {
    const char *path;
    const ud_batch_settings *settings;
    const ud_batch_searches *searches;
    ud_monitor *monitor;
    /* Or NULL. Of the only curve: results that hold no other curve are replaced. */
    const char *lone_key, *lone_file;
    ud_shard shard;
} ud_sink_request;

typedef struct ud_sink {
    bool is_json;
    ud_batch_layout layout;
    ud_ledger ledger;   /* of the rows that were there already */
    ud_ledger versions; /* the same by checksum; unchanged once open, so any thread may read it */
    ud_shard_rows shards;
    ud_output pipe;
    ud_text whole, name;   /* the output as it was given, and the same or else its shard's */
    ud_text path, journal; /* empty for a pipe */
    FILE *stream;          /* of the journal, and holding its lock */
    bool is_ahead;         /* the journal has rows that the output lacks */
    bool replaces_unasked;
} ud_sink;

/* Close it after a failure too. */
undula_status ud_sink_open(const ud_sink_request *request, ud_sink *sink);
/* While it opens: these rows count as held. */
undula_status ud_sink_note(ud_sink *sink, const ud_group *group);
/* A bit for each search whose rows are of these very points, or do not say. For any thread. */
uint32_t ud_sink_holds(const ud_sink *sink, const char *key, const char *file, uint32_t checksum);
/* The text of one result, which any thread may make. */
void ud_sink_render(const ud_sink *sink, const ud_batch_result *result, ud_text *out);
undula_status ud_sink_write(ud_sink *sink, const ud_text *rows);
undula_status ud_sink_publish(ud_sink *sink, const ud_monitor *monitor);
void ud_sink_close(ud_sink *sink); /* accepts a zeroed sink */

#endif
