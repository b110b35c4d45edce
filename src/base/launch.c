#include "base/launch.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "base/environment.h"

/* A child inherits the launcher's variables, and would take its parent's place if it started MPI.
 * The Python package sets this one on import. */
#define RANK_PROCESS "UNDULA_RANK_PROCESS"

static const struct launcher {
    const char *sign, *rank, *count, *local_rank, *local_count;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PMIX_RANK", "PMIX_RANK", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL},
    {"PMI_SIZE", "PMI_RANK", "PMI_SIZE", "SLURM_LOCALID", NULL},
};

static ud_launch_place place = {0, 1, 0, 1};
static pid_t first_process;

__attribute__((constructor)) static void note_process(void)
{
    first_process = getpid();
}

static int number_in(const char *name, int otherwise)
{
    const char *text = name ? ud_environment(name) : NULL;
    char *end;
    long number = text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT_MAX && !*end ? (int)number : otherwise;
}

/* Slurm lists the tasks of each node as in "4(x2),3". */
static int tasks_on_slurm_node(void)
{
    char *list = (char *)ud_environment("SLURM_STEP_TASKS_PER_NODE");
    for (long node = number_in("SLURM_NODEID", 0); list; list++) {
        long tasks = strtol(list, &list, 10), nodes = 1;
        if (list[0] == '(' && list[1] == 'x') nodes = strtol(list + 2, &list, 10);
        if (node < nodes) return (int)UD_MIN(tasks, INT_MAX);
        if (nodes < 0) break;
        node -= nodes;
        list += *list == ')';
        if (*list != ',') break;
    }
    return 1;
}

static void read_place(void)
{
    for (size_t i = 0; i < UD_COUNT(launchers); i++) {
        const struct launcher *from = &launchers[i];
        int rank = number_in(from->rank, 0), count = number_in(from->count, 0);
        if (!ud_environment(from->sign) || rank >= count) continue;
        int neighbours = number_in(from->local_count, tasks_on_slurm_node());
        neighbours = UD_MAX(UD_MIN(neighbours, count), 1);
        place =
            (ud_launch_place){rank, count, number_in(from->local_rank, 0) % neighbours, neighbours};
        first_process = number_in(RANK_PROCESS, first_process);
        return;
    }
}

ud_launch_place ud_launch_place_of_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_place);
    if (place.count == 1 || getpid() == first_process) return place;
    return (ud_launch_place){0, 1, place.local_rank, place.local_count};
}
