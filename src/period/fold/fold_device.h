/* Launching the kernels of fold.kernel. */
#ifndef UD_PERIOD_FOLD_DEVICE_H
#define UD_PERIOD_FOLD_DEVICE_H

#include "period/fold/fold.h"
#include "period/sweep.h"

typedef struct ud_fold_kernel {
    const char *name;
    ud_fold_shape shape;
    size_t words; /* of 32 bits, in a cell */
    size_t record_bytes;
    /* Fills in a record for each point. Called from any thread. */
    undula_status (*fill)(const ud_job *job, const undula_light_curve *curve, void *records);
    const void *table; /* one for all curves; or NULL */
    size_t table_bytes;
} ud_fold_kernel;

/* Reserves each result, and fills in its power. */
undula_status ud_fold_on_device(ud_job *job, const ud_fold_kernel *kernel,
                                undula_periodogram *const *results, size_t count);

#endif
