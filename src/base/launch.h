/* This process's place among those that mpirun or srun started, as the environment tells it. */
#ifndef UD_BASE_LAUNCH_H
#define UD_BASE_LAUNCH_H

typedef struct ud_launch_place {
    int rank, count;             /* 0 and 1 for a process that is no rank, a rank's child too */
    int local_rank, local_count; /* among the ranks that share this machine's cores and memory */
} ud_launch_place;

ud_launch_place ud_launch_place_of_process(void);

#endif
