#include "runtime/ranks/link.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "base/launch.h"
#include "runtime/module.h"

/* Then it sleeps. Yielding would lose a whole time slice to any other process on the core. */
#define SECONDS_AWAKE 50e-6
#define LONGEST_NAP 1e-3
/* A longer message may move in fragments, and only while it is tested. */
#define LEAST_POLLED_BYTES (256 << 10)

const ud_transport *ud_link;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_borrowed, is_running, is_broken;
static void (*_Atomic late_farewell)(void);

static undula_status load(void)
{
    if (ud_link) return UNDULA_OK;
    if (ud_module_load_transport(&ud_link))
        return ud_fail_because(UNDULA_EBACKEND, "ranks",
                               "this is one of %d ranks, but %s. With ranks=one (--ranks one), "
                               "each works by itself",
                               ud_launch_place_of_process().count, undula_last_error());
    return UNDULA_OK;
}

bool ud_link_is_borrowed(void)
{
    if (!is_running && !is_broken && !load()) is_borrowed = ud_link->is_started();
    return is_borrowed;
}

void ud_link_stop(void)
{
    bool is_forked = ud_launch_place_of_process().count == 1;
    if (!is_running || is_broken || is_forked) return;
    ud_link->stop();
    is_running = false;
}

static void end_well(void)
{
    bool is_awaited = late_farewell && ud_launch_place_of_process().count > 1;
    if (is_awaited && !ud_link_is_borrowed()) ud_link_start(late_farewell);
    ud_link_stop();
}

/* A process that fails does not wait for the others: its launcher then ends them. */
#ifdef __GLIBC__
static void at_exit(int exit_status, void *unused)
{
    (void)unused;
    if (!exit_status) end_well();
}
#endif

static void watch_for_exit(void)
{
#ifdef __GLIBC__
    on_exit(at_exit, NULL);
#else
    atexit(end_well);
#endif
}

void ud_link_stand_by(void (*at_end)(void))
{
    if (!atomic_exchange(&late_farewell, at_end)) watch_for_exit();
}

undula_status ud_link_start(void (*at_end)(void))
{
    if (is_running || is_broken) return ud_link_release(ud_link_take());
    UD_TRY(load());
    is_borrowed = ud_link->is_started();
    int rank, count;
    UD_TRY(ud_link->start(at_end, &rank, &count));
    ud_launch_place place = ud_launch_place_of_process();
    if (rank != place.rank || count != place.count) {
        is_broken = true;
        return ud_fail_because(
            UNDULA_EBACKEND, "ranks",
            "the launcher made this rank %d of %d, but MPI takes it for rank %d of %d; start it "
            "with the mpirun of the MPI that Undula was built with, or with srun --mpi=pmix; or "
            "set UNDULA_RANKS=one",
            place.rank, place.count, rank, count);
    }
    is_running = true;
    watch_for_exit(); /* again, so as to come before whatever MPI does at exit */
    return UNDULA_OK;
}

undula_status ud_link_take(void)
{
    pthread_mutex_lock(&lock);
    return is_broken ? ud_fail(UNDULA_EFAILED, "the link to the other ranks is lost") : UNDULA_OK;
}

undula_status ud_link_release(undula_status status)
{
    is_broken |= status != UNDULA_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

void ud_link_give_up(void)
{
    pthread_mutex_lock(&lock);
    ud_link_release(UNDULA_EFAILED);
}

void ud_link_pause(double since)
{
    double waited = ud_clock() - since;
    if (waited < SECONDS_AWAKE) return;
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(waited / 32, LONGEST_NAP))}, NULL);
}

undula_status ud_link_finish(ud_request *requests, size_t count, size_t bytes)
{
    double since = ud_clock();
    for (size_t i = 0; i < count;) {
        bool is_done = false;
        UD_TRY(UD_LINK(test(&requests[i], &is_done)));
        if (is_done)
            i++;
        else if (bytes < LEAST_POLLED_BYTES)
            ud_link_pause(since);
        else
            sched_yield();
    }
    return UNDULA_OK;
}
