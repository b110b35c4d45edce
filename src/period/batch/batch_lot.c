#include "period/batch/batch_lot.h"

#include <sys/stat.h>

#include "base/failure.h"
#include "base/memory.h"
#include "period/batch/batch_text.h"
#include "period/packing.h"

#define LOT "lot of curves"
#define RESULTS "lot of rows"

enum { VERSION = 1, LOT_BYTES = 16 << 20 };

/* ---- What goes either way ---- */

static void pass_text(ud_parcel *parcel, ud_text *text)
{
    const char *string = ud_parcel_text(parcel, ud_text_string(text));
    if (!parcel->reads) return;
    ud_batch_clear(text);
    if (*string) ud_batch_put(text, string);
    ud_parcel_note(parcel, ud_text_status(text));
}

static void pass_string(ud_parcel *parcel, char **own)
{
    const char *string = ud_parcel_text(parcel, *own ? *own : "out of memory");
    if (!parcel->reads) return;
    *own = ud_copy_string(string, strlen(string));
    ud_parcel_note(parcel, *own ? UNDULA_OK : UNDULA_ENOMEM);
}

static void pass_failure(ud_parcel *parcel, ud_batch_failure *failure)
{
    failure->status = (undula_status)ud_parcel_number(parcel, failure->status);
    if (!failure->status) return;
    failure->is_fatal = ud_parcel_flag(parcel, failure->is_fatal);
    failure->cause = ud_lasting_cause(ud_parcel_text(parcel, failure->cause));
    pass_string(parcel, &failure->message);
}

static void pass_outcome(ud_parcel *parcel, ud_batch_item *item)
{
    item->checksum = (uint32_t)ud_parcel_number(parcel, item->checksum);
    pass_text(parcel, &item->notices);
    pass_failure(parcel, &item->failure);
    for (ud_batch_task *task = item->tasks; task < item->tasks + item->task_count; task++) {
        ud_text *texts[] = {&task->notices, &task->asides, &task->stored, &task->shown};
        for (size_t i = 0; i < UD_COUNT(texts); i++) pass_text(parcel, texts[i]);
        pass_failure(parcel, &task->failure);
    }
}

static uint64_t fingerprint_of(const undula_period_batch *batch)
{
    const bool flags[] = {batch->has_sink, batch->layout.wide};
    uint64_t fingerprint = ud_fingerprint(ud_fingerprint_text(0, UD_VERSION), flags, sizeof flags);
    for (size_t i = 0; i < batch->searches.count; i++) {
        const ud_batch_search *search = &batch->searches.list[i];
        fingerprint = ud_fingerprint_text(fingerprint, search->method->name);
        fingerprint = ud_fingerprint_text(fingerprint, ud_text_string(&search->settings));
    }
    return fingerprint;
}

/* An older output may have columns of its own. */
static void pass_heading(ud_parcel *parcel, undula_period_batch *batch)
{
    const uint64_t fingerprint = fingerprint_of(batch);
    if (ud_parcel_number(parcel, fingerprint) != fingerprint && !parcel->status)
        parcel->status = ud_fail(UNDULA_EINVAL, "a worker has other settings, or another release "
                                                "of Undula; install the same one everywhere");
    ud_batch_layout *layout = &batch->sink.layout;
    const bool is_json = ud_parcel_flag(parcel, batch->sink.is_json);
    const bool is_new = parcel->reads && !layout->count;
    if (is_new) {
        batch->sink.is_json = is_json;
        *layout = (ud_batch_layout){batch->layout.wide, .raw_points = batch->layout.raw_points};
    }
    const size_t columns = ud_parcel_count(parcel, layout->count, 1);
    for (size_t i = 0; i < columns; i++) {
        const char *name =
            ud_parcel_text(parcel, i < layout->count ? layout->columns[i].name : NULL);
        if (is_new) ud_parcel_note(parcel, ud_batch_layout_add(layout, name));
    }
}

/* Tells a file from another of the same path, on another machine's disk or from another folder. It
 * is 0 for what only one process can read, such as a pipe. */
static uint64_t stamp_of(const char *path)
{
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return 0;
    const uint64_t marks[] = {about.st_ino, (uint64_t)about.st_size, (uint64_t)about.st_mtime};
    return ud_fingerprint(0, marks, sizeof marks) | 1;
}

/* ---- The batch's side ---- */

/* Returns whether the item went into the lot. */
static bool lend(undula_period_batch *batch, ud_batch_item *item, ud_parcel *lot)
{
    const bool goes_by_name = !item->curve && !item->fetch && !item->is_unseen;
    const uint64_t stamp = goes_by_name ? stamp_of(item->file) : 0;
    if (goes_by_name && !stamp) {
        ud_batch_roster_keep(&batch->roster, item);
        return false;
    }
    const bool is_needed =
        stamp || (!ud_batch_take_up(&batch->crew, item, 1) && !ud_batch_item_is_all_stored(item));
    if (is_needed) {
        ud_parcel_flag(lot, true);
        ud_parcel_number(lot, item->serial);
        pass_string(lot, &item->key);
        pass_string(lot, &item->file);
        pass_text(lot, &item->notices);
        ud_parcel_number(lot, ud_batch_item_stored(item));
        if (!ud_parcel_number(lot, stamp)) ud_curve_write(lot, item->curve);
    } else {
        ud_batch_roster_finish(&batch->roster, item);
    }
    undula_light_curve_destroy(item->curve);
    item->curve = NULL;
    return is_needed;
}

undula_status ud_lot_lend(undula_period_batch *batch, size_t most, ud_text *lot, size_t *count)
{
    *lot = (ud_text){0};
    *count = 0;
    ud_parcel parcel = ud_parcel_start(LOT, VERSION);
    pass_heading(&parcel, batch);
    for (size_t i = 0; i < UD_LOT_ITEMS && *count < most && parcel.written.length < LOT_BYTES;
         i++) {
        ud_batch_item *item = ud_batch_roster_draw(&batch->roster);
        if (!item) break;
        *count += lend(batch, item, &parcel);
    }
    if (*count) return ud_lot_seal(&parcel, lot);
    ud_text_free(&parcel.written);
    return UNDULA_OK;
}

/* Only here is it known what the output holds, so the helper may have left out a search that the
 * points turn out to need. Returns whether the item is done. */
static bool review(undula_period_batch *batch, ud_batch_item *item)
{
    if (item->failure.status) return true;
    const uint32_t presumed = ud_batch_item_stored(item);
    const undula_status status = ud_batch_recall(batch, item);
    if (status) ud_batch_fail(&item->failure, status);
    if (ud_batch_item_stored(item) == presumed) return true;
    ud_batch_item_assign(item, &batch->searches, ud_batch_item_stored(item));
    if (!status) ud_batch_clear(&item->notices);
    return status != UNDULA_OK;
}

static void tell_of_unseen(undula_period_batch *batch, const ud_batch_item *item)
{
    if (batch->roster.has_unseen) return;
    batch->roster.has_unseen = true;
    ud_notice(&batch->job.monitor,
              "a %s does not see this very %s, so such files are read for it; a shared file system "
              "is faster",
              batch->delegate ? "worker" : "rank", item->file);
}

undula_status ud_lot_take_back(undula_period_batch *batch, const char *bytes, size_t length,
                               size_t *count, size_t *again)
{
    ud_batch_roster *roster = &batch->roster;
    ud_parcel parcel = ud_parcel_open(RESULTS, VERSION, bytes, length);
    for (*count = *again = 0; ud_parcel_flag(&parcel, false); ++*count) {
        ud_batch_item *item = ud_batch_roster_find_lent(roster, ud_parcel_number(&parcel, 0));
        if (!ud_parcel_require(&parcel, item) || !item) break;
        const bool is_unseen = ud_parcel_flag(&parcel, false);
        item->is_unseen |= is_unseen;
        if (is_unseen)
            tell_of_unseen(batch, item);
        else
            pass_outcome(&parcel, item);
        UD_TRY(parcel.status);
        if (!is_unseen && review(batch, item)) {
            ud_batch_roster_finish(roster, item);
            continue;
        }
        ud_batch_roster_put_back(roster, item);
        ++*again;
    }
    return ud_parcel_close(&parcel);
}

/* ---- The helper's side ---- */

static void read_item(const undula_period_batch *helper, ud_parcel *lot, ud_batch_item *item)
{
    item->serial = ud_parcel_number(lot, 0);
    pass_string(lot, &item->key);
    pass_string(lot, &item->file);
    pass_text(lot, &item->notices);
    const uint32_t stored = (uint32_t)ud_parcel_number(lot, 0);
    const uint64_t stamp = ud_parcel_number(lot, 0);
    if (!stamp) item->curve = ud_curve_read_back(lot);
    item->is_unseen = stamp && !lot->status && stamp != stamp_of(item->file);
    if (!item->is_unseen) ud_batch_item_assign(item, &helper->searches, stored);
}

undula_status ud_lot_accept(undula_period_batch *helper, const char *bytes, size_t length)
{
    ud_batch_queue *queue = &helper->queue;
    ud_parcel lot = ud_parcel_open(LOT, VERSION, bytes, length);
    pass_heading(&lot, helper);
    while (ud_parcel_flag(&lot, false)) {
        ud_batch_item *item = ud_batch_item_create(&helper->searches);
        if (!item) return UNDULA_ENOMEM;
        read_item(helper, &lot, item);
        if (ud_parcel_require(&lot, queue->added - queue->taken < UD_QUEUE_ITEMS))
            ud_batch_queue_add(queue, item);
        else
            ud_batch_item_destroy(item);
    }
    return ud_parcel_close(&lot);
}

/* A backend that fails is this helper's fault, and no curve's. */
static undula_status check_backend(const ud_batch_item *item)
{
    for (size_t k = 0; k < item->task_count; k++) {
        const ud_batch_failure *failure = &item->tasks[k].failure;
        if (failure->status == UNDULA_EBACKEND && failure->message)
            return ud_fail_because(UNDULA_EBACKEND, failure->cause, "%s", failure->message);
    }
    return UNDULA_OK;
}

undula_status ud_lot_gather(undula_period_batch *helper, ud_parcel *results)
{
    for (ud_batch_item *item; !results->status && (item = ud_batch_queue_take(&helper->queue));) {
        if (!results->kind) *results = ud_parcel_start(RESULTS, VERSION);
        ud_parcel_flag(results, true);
        ud_parcel_number(results, item->serial);
        if (!ud_parcel_flag(results, item->is_unseen)) pass_outcome(results, item);
        ud_parcel_note(results, check_backend(item));
        ud_batch_item_destroy(item);
    }
    return results->status;
}

undula_status ud_lot_seal(ud_parcel *list, ud_text *bytes)
{
    ud_parcel_flag(list, false);
    *bytes = (ud_text){0};
    const undula_status status = ud_parcel_seal(list, &bytes->data, &bytes->length);
    bytes->capacity = bytes->length;
    *list = (ud_parcel){0};
    return status;
}
