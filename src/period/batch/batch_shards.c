#include "period/batch/batch_shards.h"

#include "base/memory.h"
#include "period/batch/batch_sink.h"
#include "period/batch/batch_text.h"

#define IN_THE_OUTPUT UINT32_MAX
#define OR_MOVE_IT "move it away, or name another output"

typedef struct ud_set_aside {
    uint64_t at;
    size_t length; /* 0 once it is written */
    size_t next;   /* the place of more rows of the same result, or 0 */
} set_aside;

bool ud_shard_has(ud_shard shard, const char *key)
{
    if (!shard.count) return true;
    uint64_t digest = 0;
    for (; *key; key++) digest = ud_batch_mix(digest, (uint8_t)*key);
    return digest % shard.count == shard.index;
}

/* ---- Reading ---- */

static undula_status list_files(ud_sink *sink, const char *suffix)
{
    ud_text *files = &sink->shards.files;
    ud_shard *found;
    size_t count;
    undula_status status = ud_shards_find(sink->whole.data, suffix, &found, &count);
    for (size_t i = 0; i < count; i++) {
        ud_shard_name(sink->whole.data, found[i], files);
        ud_text_append(files, suffix, strlen(suffix) + 1);
    }
    ud_free(found);
    return status ? status : ud_text_status(files);
}

/* A shard that was cut short has its rows in its journal. */
undula_status ud_shards_list(ud_sink *sink)
{
    UD_TRY(list_files(sink, ""));
    return list_files(sink, UD_JOURNAL_SUFFIX);
}

typedef undula_status (*visit_fn)(void *context, ud_records *from);

static undula_status visit_file(const ud_sink *sink, const char *path, visit_fn visit,
                                void *context)
{
    ud_records from;
    undula_status status = ud_records_open(path, &from);
    from.may_be_torn = strstr(path, UD_JOURNAL_SUFFIX) != NULL;
    if (!status && from.is_ours && from.is_json == sink->is_json)
        status = visit(context, &from);
    else if (!status && !from.is_empty && !from.may_be_torn)
        status = ud_fail_because(
            UNDULA_EINVAL, "resume", "%s is not a table of results to join (%s); " OR_MOVE_IT, path,
            sink->is_json ? "JSON Lines"
                          : "UTF-8, with commas and the first line that it was written with");
    ud_records_close(&from);
    return status;
}

static undula_status visit_shards(const ud_sink *sink, visit_fn visit, void *context)
{
    const ud_text *files = &sink->shards.files;
    for (size_t at = 0; at < files->length; at += strlen(files->data + at) + 1)
        UD_TRY(visit_file(sink, files->data + at, visit, context));
    return UNDULA_OK;
}

static undula_status add_columns(void *context, ud_records *from)
{
    ud_batch_layout *layout = context;
    for (size_t i = 0; i < from->name_count; i++) {
        size_t k = 0;
        while (k < layout->count && strcmp(layout->columns[k].name, from->names[i]) != 0) k++;
        if (k == layout->count) UD_TRY(ud_batch_layout_add(layout, from->names[i]));
    }
    return UNDULA_OK;
}

undula_status ud_shards_add_columns(ud_sink *sink)
{
    return visit_shards(sink, add_columns, &sink->layout);
}

undula_status ud_shards_pass_over(ud_shard_rows *shards, const ud_group *group)
{
    return shards->files.length ? ud_ledger_mark(&shards->places, group->result, IN_THE_OUTPUT)
                                : UNDULA_OK;
}

typedef struct reading {
    ud_group_reader reader;
    ud_sink *sink;
    size_t earlier; /* how many the files before this one gave */
} reading;

/* The first file that has a result gives it, in several groups if its rows have been sorted. */
static undula_status set_group_aside(void *context, const ud_group *group)
{
    const reading *own = context;
    ud_shard_rows *shards = &own->sink->shards;
    const uint32_t place = ud_ledger_marks(&shards->places, group->result);
    if (place && (place == IN_THE_OUTPUT || place <= own->earlier)) return UNDULA_OK;
    UD_TRY(ud_grow(&shards->list, &shards->capacity, shards->count + 1, sizeof *shards->list));
    shards->list[shards->count++] = (set_aside){shards->rows.size, group->rows.length, 0};
    UD_TRY(ud_spool_write(&shards->rows, shards->rows.size, group->rows.data, group->rows.length));
    if (place) {
        set_aside *last = &shards->list[place - 1];
        while (last->next) last = &shards->list[last->next - 1];
        last->next = shards->count;
        return UNDULA_OK;
    }
    shards->results++;
    shards->are_read = true;
    UD_TRY(ud_ledger_mark(&shards->places, group->result, (uint32_t)shards->count));
    return ud_sink_note(own->sink, group);
}

static undula_status note_group(void *context, const ud_group *group)
{
    const reading *own = context;
    own->sink->shards.are_read = true;
    return ud_sink_note(own->sink, group);
}

static undula_status read_groups(void *context, ud_records *from)
{
    reading *own = context;
    own->earlier = own->sink->shards.count;
    return ud_groups_read(&own->reader, from);
}

undula_status ud_shards_read(const ud_sink_request *request, ud_sink *sink)
{
    const bool is_shard = request->shard.count > 0;
    reading own = {{request->searches, &sink->layout, request->monitor,
                    is_shard ? note_group : set_group_aside, &own, OR_MOVE_IT},
                   .sink = sink};
    return is_shard ? visit_file(sink, request->path, read_groups, &own)
                    : visit_shards(sink, read_groups, &own);
}

/* ---- Writing ---- */

static undula_status fetch_rows(ud_shard_rows *shards, size_t place, ud_text *text)
{
    while (place && shards->list[place - 1].length) {
        set_aside *rows = &shards->list[place - 1];
        UD_TRY(ud_grow(&text->data, &text->capacity, text->length + rows->length, 1));
        UD_TRY(ud_spool_read(&shards->rows, rows->at, text->data + text->length, rows->length));
        text->length += rows->length;
        rows->length = 0;
        place = rows->next;
    }
    return UNDULA_OK;
}

static undula_status write_rows(ud_sink *sink, size_t place)
{
    ud_text text = {0};
    undula_status status = fetch_rows(&sink->shards, place, &text);
    if (!status && text.length) status = ud_sink_write(sink, &text);
    ud_text_free(&text);
    return status;
}

undula_status ud_shards_write(ud_sink *sink, const char *key, const char *file, const char *method,
                              uint32_t checksum)
{
    ud_shard_rows *shards = &sink->shards;
    if (!shards->count) return UNDULA_OK;
    ud_ledger_entry curve;
    const bool is_gone = !ud_ledger_identify(key, file, &curve) && *file;
    uint32_t place =
        is_gone ? 0 : ud_ledger_marks(&shards->places, ud_group_result(curve, method, 0));
    if (!place) {
        ud_ledger_identify(key, "", &curve);
        place = ud_ledger_marks(&shards->places, ud_group_result(curve, method, checksum));
    }
    if (!place || place == IN_THE_OUTPUT) return UNDULA_OK;
    shards->in_order++;
    return write_rows(sink, place);
}

undula_status ud_shards_write_the_rest(ud_sink *sink)
{
    for (size_t place = 1; place <= sink->shards.count; place++) UD_TRY(write_rows(sink, place));
    return UNDULA_OK;
}

void ud_shards_sum_up(const ud_sink *sink, const ud_monitor *monitor)
{
    const ud_shard_rows *shards = &sink->shards;
    if (!shards->results) return;
    ud_notice(monitor, "took up %zu result(s) from shards; their files, such as %s, can be removed",
              shards->results, shards->files.data);
    if (shards->results > shards->in_order)
        ud_notice(
            monitor,
            "%zu of those match no curve and method of this run, and come last; if the shards "
            "are of another job, remove them and those rows",
            shards->results - shards->in_order);
}

void ud_shards_free(ud_shard_rows *shards)
{
    ud_text_free(&shards->files);
    ud_spool_free(&shards->rows);
    ud_free(shards->list);
    ud_ledger_free(&shards->places);
}
