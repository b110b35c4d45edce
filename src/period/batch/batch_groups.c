#include "period/batch/batch_groups.h"

#include <stdlib.h>

#include "base/memory.h"
#include "period/batch/batch_text.h"

/* The settings from the first that the others lack or have otherwise. */
static ud_label difference(const char *settings, const char *others)
{
    for (size_t length; *settings; settings += length, others += length) {
        settings += strspn(settings, " ");
        others += strspn(others, " ");
        length = strcspn(settings, " ");
        if (length != strcspn(others, " ") || memcmp(settings, others, length) != 0) break;
    }
    return ud_quoted(*settings ? settings : "the defaults");
}

static undula_status check_record(const ud_group_reader *reader, const ud_records *from,
                                  uint32_t *search_bit)
{
    const char *format = ud_record_text(from, UD_RECORD_FORMAT);
    const char *ours = ud_batch_format_name(reader->layout);
    if (strcmp(format, ours) != 0)
        return ud_fail(UNDULA_EINVAL,
                       "%s holds rows in the format %s, and this run writes %s (see the option "
                       "wide); %s",
                       from->path, ud_quoted(format).text, ours, reader->remedy);
    *search_bit = 0;
    for (size_t i = 0; i < reader->searches->count; i++) {
        const ud_batch_search *search = &reader->searches->list[i];
        const char *method = ud_record_text(from, UD_RECORD_METHOD);
        if (!ud_same_word(method, strlen(method), search->method->name)) continue;
        const char *then = ud_record_text(from, UD_RECORD_SETTINGS);
        const char *now = ud_text_string(&search->settings);
        if (strcmp(then, now) != 0)
            return ud_fail_because(UNDULA_EINVAL, "resume",
                                   "%s holds %s results for other settings (%s, and now %s); give "
                                   "the same ones, %s",
                                   from->path, search->method->name, difference(then, now).text,
                                   difference(now, then).text, reader->remedy);
        *search_bit = 1U << i;
    }
    return UNDULA_OK;
}

ud_ledger_entry ud_group_result(ud_ledger_entry curve, const char *method, uint32_t checksum)
{
    for (; *method; method++) curve = ud_ledger_version(curve, (uint8_t)ud_lower(*method));
    return ud_ledger_version(curve, checksum);
}

static void start_group(const ud_records *from, uint32_t marks, ud_group *group)
{
    const char *file = ud_record_text(from, UD_RECORD_FILE);
    const bool is_gone =
        !ud_ledger_identify(ud_record_text(from, UD_RECORD_KEY), file, &group->curve) && *file;
    group->marks = marks | (marks && is_gone ? UD_LEDGER_FILE_GONE : 0);
    group->checksum = (uint32_t)strtoul(ud_record_text(from, UD_RECORD_CHECKSUM), NULL, 10);
    group->result = ud_group_result(group->curve, ud_record_text(from, UD_RECORD_METHOD),
                                    is_gone ? group->checksum : 0);
}

static undula_status end_group(const ud_group_reader *reader, ud_group *group)
{
    UD_TRY(ud_text_status(&group->rows));
    if (group->rows.length) UD_TRY(reader->keep(reader->context, group));
    ud_batch_clear(&group->rows);
    return UNDULA_OK;
}

/* Whether the layout starts with the columns of the file, as an output's does with its own. */
static bool is_in_order(const ud_batch_layout *layout, const ud_records *from)
{
    for (size_t i = 0; i < from->name_count; i++)
        if (i == layout->count || strcmp(layout->columns[i].name, from->names[i]) != 0)
            return false;
    return true;
}

static void put_cell_named(ud_text *out, const ud_records *from, const char *name)
{
    size_t place = 0;
    while (place < from->name_count && strcmp(from->names[place], name) != 0) place++;
    if (place == from->name_count) return;
    const char *at = from->row.data;
    while (place--) at = ud_batch_take_cell(at, false, NULL) + 1;
    ud_text_append(out, at, (size_t)(ud_batch_take_cell(at, false, NULL) - at));
}

static void put_row(ud_text *out, const ud_batch_layout *layout, const ud_records *from,
                    bool as_it_is)
{
    if (as_it_is) ud_text_append(out, from->row.data, from->row.length);
    for (size_t i = as_it_is ? from->name_count : 0; !from->is_json && i < layout->count; i++) {
        if (i) ud_batch_put(out, ",");
        if (!as_it_is) put_cell_named(out, from, layout->columns[i].name);
    }
    ud_batch_put(out, "\n");
}

static undula_status read_rows(const ud_group_reader *reader, ud_records *from, ud_group *last)
{
    const bool as_it_is = is_in_order(reader->layout, from);
    for (;;) {
        bool found;
        UD_TRY(ud_records_next(from, &found));
        if (!found) return UNDULA_OK;
        UD_TRY(ud_progress(reader->monitor, 0));
        uint32_t marks;
        UD_TRY(check_record(reader, from, &marks));
        long rank = strtol(ud_record_text(from, UD_RECORD_RANK), NULL, 10);
        if (rank <= 1 || rank != last->rank + 1) UD_TRY(end_group(reader, last));
        last->rank = rank;
        if (!last->rows.length) start_group(from, marks, last);
        put_row(&last->rows, reader->layout, from, as_it_is);
        if (!rank || rank >= strtol(ud_record_text(from, UD_RECORD_PEAKS), NULL, 10))
            UD_TRY(end_group(reader, last));
    }
}

undula_status ud_groups_read(const ud_group_reader *reader, ud_records *from)
{
    ud_group last = {0};
    undula_status status = read_rows(reader, from, &last);
    /* The last curve lacks some of its peaks, and not by being torn. */
    if (!status && last.rows.length && (!from->may_be_torn || from->ends_in_return)) {
        last.rows.length--;
        ud_batch_put(&last.rows, "\r\n");
        status = end_group(reader, &last);
    }
    ud_text_free(&last.rows);
    return status;
}
