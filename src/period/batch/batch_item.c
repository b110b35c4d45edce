#include "period/batch/batch_item.h"

#include <string.h>

#include "base/memory.h"

void ud_batch_fail(ud_batch_failure *failure, undula_status status)
{
    const char *message = undula_last_error(), *cause = undula_last_error_cause();
    *failure = (ud_batch_failure){status, cause, ud_copy_string(message, strlen(message)),
                                  status == UNDULA_EBACKEND || status == UNDULA_ECANCELLED};
    if (!failure->message && status == UNDULA_EINVAL) failure->status = UNDULA_ENOMEM;
}

void ud_batch_task_drop_results(ud_batch_task *task)
{
    undula_peaks_destroy(task->peaks);
    undula_periodogram_destroy(task->periodogram);
    task->peaks = NULL;
    task->periodogram = NULL;
}

static void drop_tasks(ud_batch_item *item)
{
    for (ud_batch_task *task = item->tasks; task < item->tasks + item->task_count; task++) {
        ud_batch_task_drop_results(task);
        ud_text *texts[] = {&task->notices, &task->asides, &task->stored, &task->shown};
        for (size_t i = 0; i < UD_COUNT(texts); i++) ud_text_free(texts[i]);
        ud_free(task->failure.message);
    }
}

ud_batch_item *ud_batch_item_create(const ud_batch_searches *searches)
{
    return ud_alloc_zeroed(1, sizeof(ud_batch_item) + searches->count * sizeof(ud_batch_task));
}

void ud_batch_item_assign(ud_batch_item *item, const ud_batch_searches *searches, uint32_t stored)
{
    drop_tasks(item);
    item->task_count = searches->count;
    for (size_t k = 0; k < searches->count; k++)
        item->tasks[k] = (ud_batch_task){
            .item = item, .search = &searches->list[k], .is_stored = stored >> k & 1};
    item->pending = 1;
}

uint32_t ud_batch_item_stored(const ud_batch_item *item)
{
    uint32_t stored = 0;
    for (size_t k = 0; k < item->task_count; k++) stored |= (uint32_t)item->tasks[k].is_stored << k;
    return stored;
}

bool ud_batch_item_is_all_stored(const ud_batch_item *item)
{
    return item->task_count && ud_batch_item_stored(item) == (1U << item->task_count) - 1;
}

void ud_batch_item_destroy(ud_batch_item *item)
{
    if (!item) return;
    drop_tasks(item);
    undula_light_curve_destroy(item->curve);
    ud_text_free(&item->notices);
    ud_free(item->failure.message);
    ud_free(item->key);
    ud_free(item->file);
    ud_free(item);
}
