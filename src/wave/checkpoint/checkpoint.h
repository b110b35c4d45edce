/* Saving a run, and going on from where it was saved. Without the option, these do nothing. */
#ifndef UD_WAVE_CHECKPOINT_CHECKPOINT_H
#define UD_WAVE_CHECKPOINT_CHECKPOINT_H

#include "wave/checkpoint/identity.h"

/* What stands for the file, in a piece of a scan. */
typedef struct ud_wave_keeper {
    undula_status (*keep)(void *context, ud_text *bytes); /* which it may change */
    void *context;
    ud_text *saved; /* to resume from, or NULL */
} ud_wave_keeper;

typedef struct ud_wave_checkpoint {
    char *path; /* NULL for none */
    ud_wave_keeper keeper;
    ud_wave_identity identity;
    double interval;
    bool has_failed, has_stopped;

    uint64_t saved_steps;       /* UINT64_MAX before the first */
    double saved_at, paused_at; /* on ud_clock */
    double save_seconds;        /* of the last save, or 0 */
    ud_monitor deaf;            /* the crew's, while a step and a save are too short to cut short */
} ud_wave_checkpoint;

struct ud_wave_run;

/* Before any work. The first refuses a bad path; the second a file that is not this run's, and
 * takes up its seed. */
undula_status ud_wave_checkpoint_check(const struct ud_wave_run *run);
undula_status ud_wave_checkpoint_open(struct ud_wave_run *run);
/* In place of both. The keeper vouches for whose run it is, and `path` serves only in messages. */
undula_status ud_wave_checkpoint_entrust(struct ud_wave_run *run, const char *path,
                                         ud_wave_keeper keeper);
/* Of the host memory that saving and resuming need. */
double ud_wave_checkpoint_bytes(const struct ud_wave_run *run);
/* Moves a run that is ready for its first step to where the file has it, if there is a file. */
undula_status ud_wave_checkpoint_resume(struct ud_wave_run *run, bool *resumed);
/* Between steps: saves if it is time to, or if `progress` has just cancelled the run and saving is
 * quick. Returns the first failure, `progress` included. */
undula_status ud_wave_checkpoint_pause(struct ud_wave_run *run, undula_status progress);
/* Saves the finished run, so that the result outlives a program that dies before it keeps it. */
undula_status ud_wave_checkpoint_finish(struct ud_wave_run *run);
/* For a run that the same call could no longer resume. */
void ud_wave_checkpoint_stop(struct ud_wave_run *run);

#endif
