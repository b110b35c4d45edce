/* How many threads to use. */
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/environment.h"
#include "base/launch.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/threads.h"

static double quota_cores;

static void read_quota(void)
{
    quota_cores = ceil(ud_cgroup_read("").cores);
}

static double allowed_cores(void)
{
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Ranks on one machine may be bound to the same cores, or to none. */
static double usable_cores(void)
{
    int neighbours = ud_launch_place_of_process().local_count;
    if (neighbours == 1) return fmin(allowed_cores(), quota_cores);
    double all = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), quota_cores);
    return fmin(allowed_cores(), floor(all / neighbours));
}

int ud_default_threads(void)
{
    const char *asked = ud_environment("OMP_NUM_THREADS");
    double threads = 0;
    if (asked) ud_scan_real(asked, asked + strlen(asked), &threads);
    if (!(threads >= 1)) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, read_quota);
        threads = usable_cores();
    }
    return (int)fmin(fmax(threads, 1), UD_MAX_THREADS);
}

int ud_threads_that_fit(int wanted)
{
    struct rlimit space;
    if (wanted == 1 || getrlimit(RLIMIT_AS, &space) || space.rlim_cur == RLIM_INFINITY)
        return wanted;
    const uint64_t arena_bytes = 64 << 20; /* the addresses that glibc's malloc takes per thread */
    uint64_t fitting = 1 + ud_memory_available() / 4 / (UD_WORKER_STACK_BYTES + arena_bytes);
    return (int)UD_MIN((uint64_t)wanted, fitting);
}
