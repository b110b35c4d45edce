/* The work goes in passes. First the threads read and plan a curve each, and finish at once what is
 * brief. The rest waits, until it fills the budget or the curves run out. The runtime then says
 * where each method's searches go: to a device in one launch, to the CPU and devices together, or
 * to the host alone. On the host, a search that is a large share of it gets all the
 * threads, and the others get one each. */
#include "period/batch/batch_work.h"

#include "base/memory.h"
#include "base/threads.h"
#include "base/wording.h"
#include "period/batch/batch_ledger.h"
#include "period/batch/batch_text.h"
#include "period/search.h"
#include "period/workload.h"
#include "runtime/spread.h"

static const double BRIEF_FLOPS = 2.25e8;      /* about 10 ms */
static const double TASKS_FOR_EACH_THREAD = 4; /* below which idle threads cost more than sharing */

typedef struct pass {
    ud_batch_crew *crew;
    ud_batch_item **items; /* NULL once opened, unless tasks are held */
    size_t item_count;
    atomic_size_t held_bytes;
    ud_batch_task **tasks; /* those that a loop is working on */
    undula_periodogram **periodograms;

    pthread_mutex_t lock;
    ud_workload work[UD_METHOD_COUNT]; /* of all that this pass has planned, by search */
    size_t planned[UD_METHOD_COUNT];
} pass;

/* Where searches run. Unless it is chosen, each has its own choice. */
typedef struct place {
    int threads;
    bool is_chosen;
    ud_device *device;
} place;

/* The options' callbacks serve every thread, so each says here whom it is working for. */
static _Thread_local ud_text *own_notices;
static _Thread_local ud_batch_task *const *own_tasks;
static _Thread_local size_t own_task_count;

static void keep_notice(void *context, const char *message)
{
    (void)context;
    ud_text_add(own_notices, "%s\n", message);
    if (strstr(message, UD_LOST_WORDS)) own_notices->failed = true; /* a row is kept for good */
}

static int keep_progress(void *context, double done)
{
    for (size_t i = 0; i < own_task_count; i++)
        if (done > own_tasks[i]->done) own_tasks[i]->done = done;
    return ((ud_batch_crew *)context)->cancelled;
}

void ud_batch_crew_connect(ud_batch_crew *crew)
{
    for (size_t i = 0; i < crew->searches->count; i++) {
        undula_options_on_notice(crew->searches->list[i].options, keep_notice, NULL);
        undula_options_on_progress(crew->searches->list[i].options, keep_progress, crew);
        crew->uses_devices[i] = crew->searches->list[i].on_device;
    }
}

void ud_batch_crew_free(ud_batch_crew *crew)
{
    ud_free(crew->powers);
}

static undula_status begin(ud_job *job, const ud_batch_search *search, int threads,
                           ud_text *notices)
{
    own_notices = notices;
    undula_status status = ud_period_job_begin(job, search->options);
    job->threads = threads;
    return status;
}

static void join_lines(ud_text *joined, const ud_text *lines)
{
    joined->failed |= lines->failed;
    for (const char *at = ud_text_string(lines); *at;) {
        size_t length = strcspn(at, "\n");
        if (joined->length) ud_batch_put(joined, " | ");
        ud_text_append(joined, at, length);
        at += length + (at[length] != '\0');
    }
}

static undula_status render(const ud_batch_crew *crew, ud_batch_task *task)
{
    ud_text notices = {0};
    join_lines(&notices, &task->item->notices);
    join_lines(&notices, &task->notices);
    const ud_batch_result result = {
        task->item->key,   task->item->file, ud_text_string(&notices), task->search,
        task->periodogram, task->peaks,      task->item->checksum};
    crew->render(crew->context, task, &result);
    task->shown.failed |= notices.failed || task->stored.failed;
    ud_text_free(&notices);
    return ud_text_status(&task->shown);
}

/* Ranks the peaks of a search that has run, and makes its rows. */
static void conclude(const ud_batch_crew *crew, ud_batch_task *task)
{
    if (!task->failure.status) {
        own_notices = &task->notices;
        undula_status status =
            undula_peaks_find(task->periodogram, task->search->options, &task->peaks);
        if (!status) status = render(crew, task);
        if (status) ud_batch_fail(&task->failure, status);
    }
    if (!crew->keeps_results) ud_batch_task_drop_results(task);
    task->cost = 0;
}

/* Completes the report of the plan with that of a run of `count` searches. */
static undula_status complete_report(undula_report *report, const undula_report *run, size_t count)
{
    ud_text explanation = {0};
    ud_batch_put(&explanation, run->explanation);
    ud_batch_put(&explanation, report->explanation);
    double seconds = report->seconds + run->seconds / (double)count;
    ud_report_free(report);
    *report = *run;
    report->explanation = explanation.data;
    report->seconds = seconds;
    return ud_text_status(&explanation);
}

/* `periodograms` has room for those of the tasks, which have one method. */
static void run_together(const ud_batch_crew *crew, ud_batch_task *const *tasks, size_t count,
                         undula_periodogram **periodograms, place where)
{
    const ud_batch_search *search = tasks[0]->search;
    for (size_t i = 0; i < count; i++) periodograms[i] = tasks[i]->periodogram;
    ud_job job;
    undula_report report = {0};
    bool is_aside = where.is_chosen ? where.device != NULL : search->on_device;
    undula_status status =
        begin(&job, search, where.threads, is_aside ? &tasks[0]->asides : &tasks[0]->notices);
    job.is_placed = where.is_chosen;
    job.device = where.device;
    own_tasks = tasks;
    own_task_count = count;
    if (!status && crew->cancelled) status = ud_fail(UNDULA_ECANCELLED, "cancelled");
    if (!status) status = ud_search_run(&job, periodograms, count);
    own_task_count = 0;
    if (count > 1) ud_job_explain(&job, "%zu curves went to the device together", count);
    status = ud_job_end(&job, status, &report);
    if (status && count > 1 && status != UNDULA_ECANCELLED && status != UNDULA_EBACKEND) {
        /* One curve's fault must not fail the others, nor keep them from the device. */
        ud_batch_clear(&tasks[0]->asides);
        run_together(crew, tasks, count / 2, periodograms, where);
        run_together(crew, tasks + count / 2, count - count / 2, periodograms, where);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        undula_status own =
            status ? status : complete_report(&periodograms[i]->report, &report, count);
        if (own) ud_batch_fail(&tasks[i]->failure, own);
    }
    ud_report_free(&report);
}

static void run_alone(const ud_batch_crew *crew, ud_batch_task *task, place where)
{
    undula_periodogram *room;
    run_together(crew, &task, 1, &room, where);
    conclude(crew, task);
    task->item->pending--;
}

/* The curve, the grid, the powers and what a search for transits keeps beside them. */
static size_t bytes_of(const undula_periodogram *planned)
{
    size_t columns =
        (planned->method->finds_transits ? 4 : 1) * (1 + planned->curve->info.band_count);
    return sizeof(double) *
           (4 * planned->info.n_samples +
            (columns + (planned->grid.listed && !planned->grid.is_borrowed)) * planned->grid.count);
}

static size_t number_of(const ud_batch_crew *crew, const ud_batch_search *search)
{
    return (size_t)(search - crew->searches->list);
}

static undula_status plan(pass *own, ud_batch_task *task, int threads)
{
    const ud_grid *shared = task->search->grid.count ? &task->search->grid : NULL;
    ud_job job;
    undula_status status = begin(&job, task->search, threads, &task->notices);
    if (!status)
        status = ud_search_plan_sharing(&job, task->search->method, task->item->curve, shared,
                                        &task->periodogram);
    if (!status) {
        size_t number = number_of(own->crew, task->search);
        pthread_mutex_lock(&own->lock);
        ud_workload_add_search(&own->work[number], own->planned[number]++, &job, task->periodogram);
        pthread_mutex_unlock(&own->lock);
    }
    status = ud_job_end(&job, status, task->periodogram ? &task->periodogram->report : NULL);
    if (!status) return UNDULA_OK;
    ud_batch_failure *failure = &task->failure;
    ud_batch_fail(failure, status);
    if (status == UNDULA_EINVAL && failure->message)
        failure->is_fatal = ud_batch_is_bad_option(task->search, task->item->curve, failure->cause,
                                                   failure->message);
    return status;
}

static undula_status read_curve(const ud_batch_crew *crew, ud_batch_item *item, int threads)
{
    ud_job job;
    undula_status status = begin(&job, &crew->searches->list[0], threads, &item->notices);
    if (!status)
        status = item->fetch ? item->fetch(item->table, &job, item->index, &item->curve)
                             : ud_curve_read(&job, item->file, &item->curve);
    return ud_job_end(&job, status, NULL);
}

undula_status ud_batch_take_up(const ud_batch_crew *crew, ud_batch_item *item, int threads)
{
    undula_status status = item->curve ? UNDULA_OK : read_curve(crew, item, threads);
    if (!status) item->checksum = ud_ledger_checksum(&item->curve->info);
    if (!status) status = crew->recall(crew->context, item);
    if (status) ud_batch_fail(&item->failure, status);
    return status;
}

static void open_item(void *context, size_t index, int worker)
{
    (void)worker;
    pass *own = context;
    const ud_batch_crew *crew = own->crew;
    ud_batch_item *item = own->items[index];
    if (!item || crew->cancelled || (double)own->held_bytes > crew->budget) return;
    item->is_opened = true;
    int threads = own->item_count == 1 ? crew->threads : 1;
    bool has_curve = !ud_batch_take_up(crew, item, threads);
    for (ud_batch_task *task = item->tasks; has_curve && task < item->tasks + item->task_count;
         task++) {
        if ((task->is_stored && !crew->keeps_results) || plan(own, task, threads)) continue;
        task->cost = ud_search_flops(task->periodogram);
        item->pending++;
        if (task->cost < BRIEF_FLOPS && !crew->uses_devices[number_of(crew, task->search)] &&
            !crew->keeps_results)
            run_alone(crew, task, (place){1, .is_chosen = own->item_count > 1});
        else
            own->held_bytes += bytes_of(task->periodogram);
    }
    undula_light_curve_destroy(item->curve);
    item->curve = NULL;
    if (item->pending == 1) own->items[index] = NULL;
    item->pending--;
}

static void run_task(void *context, size_t index, int worker)
{
    (void)worker;
    const pass *own = context;
    run_alone(own->crew, own->tasks[index], (place){1, .is_chosen = own->item_count > 1});
}

static void conclude_task(void *context, size_t index, int worker)
{
    (void)worker;
    const pass *own = context;
    conclude(own->crew, own->tasks[index]);
    own->tasks[index]->item->pending--;
}

/* Lists the tasks that wait, and lets go of their items. */
static size_t list_held(pass *own)
{
    size_t count = 0;
    for (size_t i = 0; i < own->item_count; i++) {
        ud_batch_item *item = own->items[i];
        if (!item || !item->is_opened) continue;
        for (size_t k = 0; k < item->task_count; k++)
            if (item->tasks[k].cost > 0) own->tasks[count++] = &item->tasks[k];
        own->items[i] = NULL;
    }
    return count;
}

static void run_spread(void *context, size_t first, size_t count, ud_device *device, int seat)
{
    (void)seat;
    const pass *own = context;
    run_together(own->crew, own->tasks + first, count, own->periodograms + first,
                 (place){1, true, device});
}

typedef struct launching {
    pass pass;
    size_t count;
    bool is_whole; /* none of what the choice was made for has run yet */
} launching;

static undula_status share_out(ud_job *job, void *context)
{
    launching *launch = context;
    job->is_disturbed |= !launch->is_whole;
    if (job->helper_count && launch->count)
        ud_spread(job, launch->count, launch->pass.crew->threads, run_spread, &launch->pass);
    return UNDULA_OK;
}

/* Fresh pages for each launch would take longer than a GPU takes to fill them. Where there is no
 * such room, each search asks for its own. */
static void lend_powers(ud_batch_crew *crew, ud_batch_task *const *tasks, size_t count)
{
    size_t needed = 0;
    for (size_t i = 0; i < count; i++)
        needed += ud_round_up(tasks[i]->periodogram->grid.count, UD_POINT_PADDING);
    if (crew->keeps_results || (double)(needed * sizeof *crew->powers) > 2 * crew->budget) return;
    if (needed > crew->power_room) {
        ud_free(crew->powers);
        crew->powers = ud_alloc(needed + needed / 8, sizeof *crew->powers);
        crew->power_room = crew->powers ? needed + needed / 8 : 0;
    }
    for (size_t i = 0, at = 0; crew->powers && i < count; i++) {
        tasks[i]->periodogram->lent_power = crew->powers + at;
        at += ud_round_up(tasks[i]->periodogram->grid.count, UD_POINT_PADDING);
    }
}

/* Moves the tasks of one search to the end, and returns how many others there are. */
static size_t set_apart(pass *own, size_t count, const ud_batch_search *search)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        ud_batch_task *task = own->tasks[i];
        if (task->search == search) continue;
        own->tasks[i] = own->tasks[left];
        own->tasks[left++] = task;
    }
    return left;
}

/* Runs the tasks of one search if devices have a part in it, and returns how many are left. The
 * brief ones that have run count towards the choice, which then holds for the next pass's. */
static size_t run_on_devices(pass *own, size_t count, const ud_batch_search *search)
{
    ud_batch_crew *crew = own->crew;
    size_t number = number_of(crew, search), left = set_apart(own, count, search);
    bool has_one_choice = own->item_count > 1 || search->is_spread;
    if (!own->planned[number] || (!has_one_choice && !search->on_device)) return count;
    ud_text unheard = {0};
    ud_job job;
    undula_status status =
        begin(&job, search, crew->threads, left < count ? &own->tasks[left]->asides : &unheard);
    launching launch = {
        {.crew = crew, .tasks = own->tasks + left, .periodograms = own->periodograms},
        count - left,
        left < count && crew->uses_devices[number]};
    if (!status && has_one_choice)
        status = ud_search_place(&job, own->work[number], share_out, &launch);
    bool is_chosen = !ud_job_end(&job, status, NULL) && has_one_choice;
    ud_text_free(&unheard);
    if (is_chosen) crew->uses_devices[number] = job.device || job.helper_count;
    if (left == count || !crew->uses_devices[number]) return count;

    if (!is_chosen || !job.helper_count) {
        lend_powers(crew, launch.pass.tasks, count - left);
        run_together(crew, launch.pass.tasks, count - left, own->periodograms,
                     (place){crew->threads, is_chosen, is_chosen ? job.device : NULL});
    }
    ud_parallel_for(crew->threads, count - left, conclude_task, &launch.pass);
    return left;
}

static void run_on_host(pass *own, size_t count)
{
    int threads = own->crew->threads;
    double total = 0;
    for (size_t i = 0; i < count; i++) total += own->tasks[i]->cost;
    size_t small = 0;
    for (size_t i = 0; i < count; i++) {
        ud_batch_task *task = own->tasks[i];
        if (task->cost * TASKS_FOR_EACH_THREAD * threads > total)
            run_alone(own->crew, task, (place){threads, .is_chosen = own->item_count > 1});
        else
            own->tasks[small++] = task;
    }
    ud_parallel_for(threads, small, run_task, own);
}

undula_status ud_batch_work(ud_batch_crew *crew, ud_batch_item **items, size_t count)
{
    const ud_batch_searches *searches = crew->searches;
    pass own = {.crew = crew,
                .items = items,
                .item_count = count,
                .tasks = ud_alloc(count * searches->count, sizeof *own.tasks),
                .periodograms = ud_alloc(count, sizeof *own.periodograms),
                .lock = PTHREAD_MUTEX_INITIALIZER};
    undula_status status = own.tasks && own.periodograms ? UNDULA_OK : UNDULA_ENOMEM;
    while (!status && own.item_count && !crew->cancelled) {
        own.held_bytes = 0;
        memset(own.work, 0, sizeof own.work);
        memset(own.planned, 0, sizeof own.planned);
        ud_parallel_for(crew->threads, own.item_count, open_item, &own);
        size_t held = list_held(&own);
        for (const ud_batch_search *each = searches->list; each < searches->list + searches->count;
             each++)
            held = run_on_devices(&own, held, each);
        run_on_host(&own, held);
        for (; own.item_count && !*own.items; own.item_count--) own.items++;
    }
    ud_free(own.tasks);
    ud_free(own.periodograms);
    return status;
}
