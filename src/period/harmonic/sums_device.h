/* Trigonometric sums on a device, for one curve or many at once. */
#ifndef UD_PERIOD_SUMS_DEVICE_H
#define UD_PERIOD_SUMS_DEVICE_H

#include "period/harmonic/sums.h"
#include "period/harmonic/sums_params.h"
#include "runtime/kernel.h"

typedef struct ud_sums_item {
    const ud_sums_request *request; /* all items have the same window */
    const void *table;              /* what the method's kernel must know of the curve */
    size_t table_bytes;             /* a multiple of 16 */
    size_t tag;                     /* the method's own */
} ud_sums_item;

/* The kernel has a thread for each trial of blocks[GROUP_ID_Y], and gives one real for each:
 *
 *     KERNEL name(PARAMS(ud_sums_params), CONST_BUF(ud_sums_block, blocks, 1),
 *                 CONST_BUF(cplx, rings, 2), CONST_BUF(real, window, 3),
 *                 CONST_BUF(u32x4, tables, 4), BUF(real, outputs, 5) IDS)
 *
 * sums_place.kernel finds the trial's sums in the rings. */
typedef struct ud_sums_method {
    ud_program_spec program;
    const char *kernel;
    /* Takes the outputs of `count` trials, from `first` in an item's grid. From any thread. */
    void (*take)(void *context, size_t tag, size_t first, size_t count, const void *outputs);
    /* Where the outputs of an item's trials may be read to before `take`, or NULL. */
    void *(*home)(void *context, size_t tag);
    void *context;
} ud_sums_method;

/* Reorders the items. */
undula_status ud_sums_on_device(ud_job *job, const ud_sums_method *method, ud_sums_item *items,
                                size_t count);

#endif
