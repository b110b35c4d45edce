/* Working out trials one at a time, on all threads, with progress. */
#ifndef UD_PERIOD_TRIALS_H
#define UD_PERIOD_TRIALS_H

#include "period/grid.h"

typedef struct ud_trials {
    double (*power_at)(const void *problem, double frequency);
    const void *problem;
    size_t points; /* the work in one trial */
    const ud_grid *grid;
    double *power;
} ud_trials;

undula_status ud_trials_run(ud_job *job, const ud_trials *trials);
/* Runs only the trials whose power is NaN, and says how many there were. */
undula_status ud_trials_mend(ud_job *job, const ud_trials *trials, size_t *mended);

/* The same for a loop that takes a run of trials at once, or needs memory of its own. */
typedef struct ud_trial_blocks {
    /* `scratch` belongs to one thread, is aligned for any vector, and starts zeroed. */
    void (*work)(const void *problem, size_t first, size_t count, void *scratch);
    const void *problem;
    size_t count;
    size_t per_block; /* few enough to take a small part of a second */
    size_t scratch_bytes;
} ud_trial_blocks;

undula_status ud_trial_blocks_run(ud_job *job, const ud_trial_blocks *blocks);

#endif
