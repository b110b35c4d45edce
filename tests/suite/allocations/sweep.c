/* Each allocation of each job fails in turn: once alone, after which the call is made again, and
 * once with all that follow, after which the job gives up. The job must end with a status and a
 * message or with the right answer, and leave no block, open file or partial output.
 *
 *     test_suite_allocations [--thorough | --every] [--alone] [--sites FILE] [LIST] [PART]
 *
 * LIST is such as wave_jobs, and PART is part of a job's input and settings.
 * The first two choose more of the allocations; see is_chosen. --alone gives each failure a process
 * of its own, to tell which one leaks. --sites lists the callers of those that failed, for
 * unreached.py. UNDULA_BACKEND may name a device. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/choice/store.h"
#include "runtime/fft.h"
#include "suite/allocations/commands.h"
#include "suite/allocations/scarcity.h"

/* NOLINTBEGIN(clang-diagnostic-reserved-*): the names are others' */
int __lsan_do_recoverable_leak_check(void);
int __wrap_main(int count, char **arguments);
/* NOLINTEND(clang-diagnostic-reserved-*) */

enum { BRIEF, THOROUGH, EVERY };
enum { BRIEF_DEPTH = 4, SEEN_SLOTS = 1 << 19, SECONDS_OF_A_HANG = 60 };

static struct {
    int breadth;
    bool alone;
    int sites;
    const char *part;
} asked = {.sites = -1, .part = ""};

/* Jobs run in child processes, so that the sweep goes on past a crash. This is how far it is. */
static struct progress {
    size_t job, variant;
    bool is_counted;
    size_t place;
    uint32_t visit;
    bool lasts;

    census census;
    bool is_new[MOST_PLACES];
    job_answer wanted;
    uint64_t seen[SEEN_SLOTS];
    long failures, faults;
} * at;

static const job_list *list;

static job_run this_run(job_answer *answer)
{
    return (job_run){
        .job = &list->jobs[at->job], .variant = at->variant, .folder = "out/", .answer = answer};
}

static void blame(const char *fault)
{
    job_run run = this_run(NULL);
    at->faults++;
    fprintf(stderr, "FAULT in %s\n  %s\n", job_name(&run).text, fault);
    if (!at->is_counted) return;
    fprintf(stderr, "  after failing visit %u%s\n", at->visit,
            at->lasts ? " and all later ones" : "");
    scarcity_print_place(&at->census.places[at->place]);
}

/* ---- One run ---- */

/* Counting and failing go through the same calls, since a place is known by its stack. */
static void *perform(void *run)
{
    if (at->is_counted)
        scarcity_begin(&at->census.places[at->place], at->visit, at->lasts);
    else
        scarcity_count(&at->census);
    job_perform(run);
    return NULL;
}

/* A thread's workers and blocks end with it, so the next run has to make them again. */
static void perform_afresh(job_run *run)
{
    pthread_t thread;
    alarm(SECONDS_OF_A_HANG);
    assert_int_equal(pthread_create(&thread, NULL, perform, run), 0);
    pthread_join(thread, NULL);
    ud_host_fft_drop_idle();
}

static int open_files(void)
{
    int count = 0;
    for (int file = 0; file < 32; file++) count += fcntl(file, F_GETFD) >= 0;
    return count;
}

/* Any that is there after a failure must be whole. A batch has no rows for the curves that failed.
 */
static void check_files(const job_run *run)
{
    static job_text files;
    files.data[files.length = 0] = '\0';
    job_list_files(run, &files);
    char *rest;
    for (char *line = strtok_r(files.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (!strstr(at->wanted.text.data, line) && !strstr(line, "batch"))
            blame("it left a partial file");
}

static bool has_stopped;

static bool takes_again(job_run *run, undula_status status)
{
    char fault[UD_MESSAGE_BYTES + 256];
    const char *message = undula_last_error();
    ud_format(fault, sizeof fault, "%s gave status %d: %s", run->step, (int)status, message);
    bool has_failed = scarcity_end(), is_ours = strstr(message, "out of memory");
    bool is_clear = status == UNDULA_ENOMEM
                        ? job_tells_of_shortage(message) || strstr(message, "thread")
                        : !is_ours;
    if (!has_failed || !is_clear) blame(fault);
    check_files(run);
    at->failures += has_failed;
    has_stopped = at->lasts || !has_failed;
    return !has_stopped;
}

/* Not where it tells of times, of a device's start, or of a checkpoint, which may have been lost
 * with a notice. */
static bool explains_alike(const job *work, const job_answer *got)
{
    return !work->starts_cold && !strstr(work->settings, "checkpoint") &&
           !strstr(at->wanted.explanation.data, " to start") &&
           !job_tells_of_shortage(got->explanation.data);
}

static void fail_one(void)
{
    static job_answer got;
    job_run run = this_run(&got);
    run.takes_again = takes_again;
    has_stopped = false;
    int files = open_files();
    long failures = at->failures;
    perform_afresh(&run);
    bool went_on = scarcity_end(); /* a second try may find a plan, and explain itself otherwise */
    at->failures += went_on;
    const char *fault = has_stopped ? NULL : job_difference(&got, &at->wanted);
    if (went_on && !fault && explains_alike(run.job, &got))
        fault = job_text_difference(&got.explanation, &at->wanted.explanation);
    if (fault) blame(fault);
    if (open_files() > files) blame("it left a file open");
    const place *failed = &at->census.places[at->place];
    if (asked.sites >= 0 && at->failures > failures)
        for (size_t i = 0; i < BRIEF_DEPTH; i++)
            dprintf(asked.sites, "%td\n", (char *)failed->callers[i] - (char *)__wrap_main);
}

/* ---- Which to fail ---- */

static bool is_brief(void)
{
    return asked.breadth == BRIEF || list->jobs[at->job].is_slow;
}

static bool is_first_sight(const place *of, size_t depth)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < depth; i++) hash = 1000003 * hash + (uintptr_t)of->callers[i];
    size_t slot = hash % SEEN_SLOTS;
    while (at->seen[slot] && at->seen[slot] != hash) slot = (slot + 1) % SEEN_SLOTS;
    bool is_first = !at->seen[slot];
    at->seen[slot] = hash;
    return is_first;
}

/* Places that an earlier job has had are left out. A brief sweep tells them apart by their
 * innermost calls, and takes one visit. A thorough one goes by whole stacks, and takes the first
 * two and the last. */
static bool is_chosen(void)
{
    uint32_t last = at->census.places[at->place].visits - 1;
    if (asked.breadth == EVERY) return true;
    if (!at->is_new[at->place]) return false;
    if (!is_brief()) return at->visit < 2 || at->visit == last;
    return at->visit == (at->lasts ? 0 : last);
}

static void count_allocations(void)
{
    job_run run = this_run(&at->wanted);
    perform_afresh(&run);
    scarcity_end();
    ud_store_save(); /* lest each run measure the machine again */
    if (at->wanted.is_refusal != run.job->is_refused) {
        blame(at->wanted.text.data);
        at->census.count = 0;
    }
    for (size_t i = 0; i < at->census.count; i++) {
        bool is_new_inside = is_first_sight(&at->census.places[i], BRIEF_DEPTH);
        at->is_new[i] = is_brief()
                            ? is_new_inside
                            : is_first_sight(&at->census.places[i], PLACE_DEPTH) || is_new_inside;
    }
    at->is_counted = at->census.count > 0;
}

static void advance(void)
{
    if (at->is_counted) {
        if ((at->lasts = !at->lasts)) return;
        if (++at->visit < at->census.places[at->place].visits) return;
        at->visit = 0;
        if (++at->place < at->census.count) return;
    }
    at->place = 0;
    at->is_counted = false;
    if (++at->variant < job_variant_count(&list->jobs[at->job])) return;
    at->variant = 0;
    at->job++;
}

/* Moves on to the next run to make, if there is one. */
static bool find_work(void)
{
    for (; at->job < list->count; advance()) {
        job_run run = this_run(NULL);
        if (run.job->is_slow && asked.breadth == BRIEF) continue;
        if (at->is_counted ? is_chosen() : strstr(job_name(&run).text, asked.part) != NULL)
            return true;
    }
    return false;
}

/* ---- Processes ---- */

static bool needs_own_process(void)
{
    return asked.alone || list->jobs[at->job].starts_cold;
}

static void work(void)
{
    setenv("UNDULA_TUNING", list->jobs[at->job].starts_cold ? "1" : "0", 1);
    if (at->is_counted)
        fail_one();
    else
        count_allocations();
}

static void serve(void)
{
    for (bool is_last = false; !is_last;) {
        bool was_counted = at->is_counted;
        is_last = needs_own_process();
        work();
        if (asked.alone && __lsan_do_recoverable_leak_check()) blame("it leaked");
        if (was_counted || !at->is_counted) advance();
        is_last = !find_work() || is_last || needs_own_process();
    }
    bool is_checked = asked.alone || (at->job < list->count && list->jobs[at->job].starts_cold);
    if (!is_checked && __lsan_do_recoverable_leak_check()) {
        fputs("FAULT: a leak; --alone tells after which failure\n", stderr);
        at->faults++;
    }
}

static void each_allocation_fails_cleanly(void **state)
{
    list = *state;
    at->job = 0;
    at->failures = at->faults = 0;
    while (find_work()) {
        fflush(NULL);
        pid_t child = fork();
        if (child == 0) {
            job_let_crashes_through();
            serve();
            _exit(0);
        }
        int ending;
        assert_int_equal(waitpid(child, &ending, 0), child);
        if (!ending) continue;
        blame(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGALRM ? "it hung" : "it crashed");
        job_run run = this_run(NULL);
        job_remove_files(&run);
        advance();
    }
    print_message("%ld allocations failed in turn\n", at->failures);
    assert_int_equal(at->faults, 0);
    assert_true(at->failures > 0 || *asked.part);
}

/* The program's own `main` is the command's. */
int __wrap_main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (strcmp(arguments[i], "--thorough") == 0)
            asked.breadth = THOROUGH;
        else if (strcmp(arguments[i], "--every") == 0)
            asked.breadth = EVERY;
        else if (strcmp(arguments[i], "--alone") == 0)
            asked.alone = true;
        else if (strcmp(arguments[i], "--sites") == 0 && i + 1 < count)
            asked.sites = open(arguments[++i], O_WRONLY | O_CREAT | O_APPEND, 0666);
        else if (strstr(arguments[i], "_jobs"))
            cmocka_set_test_filter(arguments[i]);
        else
            asked.part = arguments[i];
    }
    setenv("OMP_NUM_THREADS", "1", 1);
    setenv("UNDULA_CACHE_DIR", test_path("cache"), 1);
    setenv("UNDULA_BACKEND", "cpu", 0);
    job_prepare_inputs();
    job_let_crashes_through();
    mkdir("out", 0700);
    at = mmap(NULL, sizeof *at, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
#define SWEEP(jobs)                                                       \
    {                                                                     \
#jobs, each_allocation_fails_cleanly, NULL, NULL, (void *)&(jobs) \
    }
    const struct CMUnitTest tests[] = {SWEEP(period_jobs),  SWEEP(catalogue_jobs),
                                       SWEEP(wave_jobs),    SWEEP(circuit_jobs),
                                       SWEEP(command_jobs), SWEEP(runtime_jobs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
