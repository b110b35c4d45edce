#include "circuit/walk/crew.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <time.h>

#include "base/failure.h"
#include "base/threads.h"

/* Passes over a larger state keep the threads busy themselves. */
#define LARGEST_BYTES (6 << 20)
#define LEAST_CARRIERS 3
/* Threads start after about a third of a millisecond of work, reckoned as operations times bytes.
 * Planning one costs as much as applying it to PLANNING_BYTES. */
#define WORK_ALONE 1.6e7
#define PLANNING_BYTES 16384
#define LOADS_PER_THREAD 16
#define LOADS_OF_A_TICKET 4 /* likewise; a heavier branch is left to the calling thread */
#define MOST_IN_A_LOAD 64
#define MOST_OUTCOMES 65536 /* of one branch, as each load has a ledger */
#define MOST_MOVES_WAITING (1 << 20)

/* A branch's moves are the first `shared` of the one before it in its load, and then its own. */
typedef struct errand {
    size_t shared, first_move, move_count;
} errand;

typedef struct load {
    size_t first, count; /* errands */
    double weight;
    ud_harvest harvest;
} load;

typedef struct member {
    ud_carrier_setup setup;
    ud_schedule_store *schedules;
    ud_walker walker;
} member;

struct ud_crew {
    ud_course *course;
    int threads;
    size_t carriers; /* for each */
    double grain;    /* the weight of a full load */
    member *members;

    UD_LIST(load) loads;
    UD_LIST(errand) errands;
    UD_LIST(ud_move) moves;
    UD_LIST(char) branches;

    atomic_size_t next, ended; /* loads */
    ud_first_failure failure;
};

static bool is_harvest_small(const ud_course *course, double grain)
{
    const ud_circuit_task *task = course->task;
    if (!ud_course_gives_outcomes(course)) return task->question == UD_ASK_EXPECTATION;
    return ldexp(1, (int)course->circuit->qubits - task->wiring->hidden) <= MOST_OUTCOMES ||
           (task->question == UD_ASK_COUNTS && grain <= MOST_OUTCOMES);
}

undula_status ud_crew_open(ud_course *course, ud_crew **out, size_t *carriers)
{
    *out = NULL;
    *carriers = course->most_carriers;
    int threads = (int)UD_MIN((size_t)course->setup->threads + 1, *carriers / LEAST_CARRIERS) - 1;
    if (!course->may_fork || course->may_merge || threads < 2 || course->job->engine != UD_CPU ||
        course->carrier_bytes > LARGEST_BYTES)
        return UNDULA_OK;
    double grain = fmax(course->total / threads / LOADS_PER_THREAD, course->is_exact ? 0 : 1);
    if (!is_harvest_small(course, grain)) return UNDULA_OK;
    ud_crew *crew = ud_alloc_zeroed(1, sizeof *crew);
    if (!crew) return UNDULA_ENOMEM;
    crew->course = course;
    crew->threads = threads;
    crew->carriers = *carriers /= (size_t)threads + 1;
    crew->grain = grain;
    *out = crew;
    return UNDULA_OK;
}

void ud_crew_close(ud_crew *crew)
{
    if (!crew) return;
    for (int i = 0; crew->members && i < crew->threads; i++) {
        ud_walker_close(&crew->members[i].walker);
        ud_schedule_store_free(crew->members[i].schedules);
    }
    for (size_t i = 0; i < crew->loads.count; i++) ud_harvest_free(&crew->loads.items[i].harvest);
    ud_free(crew->members);
    ud_free(crew->loads.items);
    ud_free(crew->errands.items);
    ud_free(crew->moves.items);
    ud_free(crew->branches.items);
    ud_free(crew);
}

int ud_crew_size(const ud_crew *crew)
{
    return crew ? crew->threads : 1;
}

void ud_crew_expect(ud_crew *crew, double shots)
{
    double whole = crew->course->total / LOADS_PER_THREAD;
    crew->grain = fmax(fmin(shots / LOADS_OF_A_TICKET, whole) / crew->threads, 1);
}

int ud_crew_threads(const ud_crew *crew)
{
    return crew && crew->members ? crew->threads : 1;
}

size_t ud_crew_carriers(const ud_crew *crew)
{
    size_t count = 0;
    for (int i = 0; crew && crew->members && i < crew->threads; i++)
        count += crew->members[i].walker.track.opened;
    return count;
}

/* Marks the places that later errands of the load start from. */
static undula_status mark_returns(ud_track *track, const errand *next, const errand *end)
{
    size_t returns[MOST_IN_A_LOAD], count = 0;
    for (; next < end; next++)
        if (!count || next->shared < returns[count - 1]) returns[count++] = next->shared;
    track->marks.count = 0;
    while (count) UD_TRY(UD_LIST_ADD(track->marks, &returns[--count], 1));
    return UNDULA_OK;
}

static undula_status carry(ud_crew *crew, load *own, member *self)
{
    ud_walker *walker = &self->walker;
    size_t bytes = crew->course->branch_bytes, end = own->first + own->count;
    if (!walker->course) {
        self->setup =
            (ud_carrier_setup){crew->course->task, crew->course->job, 1, &self->schedules};
        UD_TRY(ud_walker_open(walker, crew->course, &self->setup, crew->carriers));
    }
    walker->harvest = &own->harvest;
    for (size_t i = own->first; i < end; i++) {
        const errand *now = &crew->errands.items[i];
        ud_track_return(&walker->track, now->shared);
        if (now->move_count)
            UD_TRY(UD_LIST_ADD(walker->track.moves, crew->moves.items + now->first_move,
                               now->move_count));
        UD_TRY(mark_returns(&walker->track, now + 1, crew->errands.items + end));
        memcpy(walker->branch, crew->branches.items + i * bytes, bytes);
        UD_TRY(ud_walker_run(walker));
    }
    return UNDULA_OK;
}

static void note_failure(ud_crew *crew, undula_status status)
{
    if (!status || atomic_exchange(&crew->course->has_failed, true)) return;
    ud_failure_note(&crew->failure, status);
}

static void work(void *context, size_t task, int worker)
{
    (void)task;
    ud_crew *crew = context;
    ud_course *course = crew->course;
    for (size_t i; (i = crew->next++) < crew->loads.count; crew->ended++)
        if (!course->has_failed)
            note_failure(crew, carry(crew, &crew->loads.items[i], &crew->members[worker]));
    /* Only the calling thread hears a request to stop. Every load that is left is under way. */
    for (double start = ud_clock(); worker == 0 && crew->ended < crew->loads.count;) {
        note_failure(crew, ud_progress(&course->job->monitor, ud_course_progress(course, 0)));
        if (ud_clock() - start > 1e-3)
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        else
            sched_yield();
    }
}

undula_status ud_crew_finish(ud_crew *crew, ud_harvest *harvest)
{
    if (!crew->loads.count) return UNDULA_OK;
    if (!crew->members) crew->members = ud_alloc_zeroed((size_t)crew->threads, sizeof(member));
    if (!crew->members) return UNDULA_ENOMEM;
    crew->next = crew->ended = 0;
    ud_parallel_for(crew->threads, UD_MIN((size_t)crew->threads, crew->loads.count), work, crew);
    UD_TRY(ud_failure_raise(&crew->failure));
    for (size_t i = 0; i < crew->loads.count; i++) {
        UD_TRY(ud_harvest_add(harvest, &crew->loads.items[i].harvest, crew->course));
        ud_harvest_free(&crew->loads.items[i].harvest);
    }
    crew->loads.count = crew->errands.count = crew->moves.count = crew->branches.count = 0;
    return UNDULA_OK;
}

static undula_status start_load(ud_crew *crew, ud_walker *walker)
{
    size_t loads = crew->loads.count, threads = (size_t)crew->threads;
    if (loads >= 4 * threads * LOADS_PER_THREAD ||
        (loads >= threads && crew->moves.count > MOST_MOVES_WAITING))
        UD_TRY(ud_crew_finish(crew, walker->harvest));
    walker->track.unchanged = 0;
    return UD_LIST_ADD(crew->loads, &(load){.first = crew->errands.count}, 1);
}

undula_status ud_crew_offer(ud_crew *crew, ud_walker *walker, bool *is_taken)
{
    ud_track *track = &walker->track;
    double work_done = (double)track->operations * (crew->course->carrier_bytes + PLANNING_BYTES);
    *is_taken =
        walker->branch->weight <= crew->grain && work_done > WORK_ALONE && !ud_track_has_gap(track);
    if (!*is_taken) return UNDULA_OK;

    load *last = crew->loads.count ? &crew->loads.items[crew->loads.count - 1] : NULL;
    if (!last || last->weight >= crew->grain || last->count == MOST_IN_A_LOAD)
        UD_TRY(start_load(crew, walker));
    errand fresh = {track->unchanged, crew->moves.count, track->moves.count - track->unchanged};
    if (fresh.move_count)
        UD_TRY(UD_LIST_ADD(crew->moves, track->moves.items + fresh.shared, fresh.move_count));
    UD_TRY(UD_LIST_ADD(crew->branches, walker->branch, crew->course->branch_bytes));
    UD_TRY(UD_LIST_ADD(crew->errands, &fresh, 1));
    track->unchanged = track->moves.count;
    last = &crew->loads.items[crew->loads.count - 1];
    last->count++;
    last->weight += walker->branch->weight;
    return UNDULA_OK;
}
