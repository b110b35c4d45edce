/* Running a kernel over the trials of many curves at once, for methods whose trials stand alone.
 * It packs the curves into shared buffers, cuts the work into launches short enough to cancel, and
 * hands back each trial's output. sweep.kernel has the device's side. */
#ifndef UD_PERIOD_SWEEP_H
#define UD_PERIOD_SWEEP_H

#include "period/method.h"
#include "period/sweep_piece.h"
#include "runtime/kernel.h"

/* A run of one result's trials. The spans of one result follow each other. */
typedef struct ud_span {
    undula_periodogram *result;
    size_t first, count;
    double work;        /* in one trial, counted in points folded; 0 for the curve's points */
    const void *table;  /* what the kernel must know of this span beyond its points; or NULL */
    size_t table_bytes; /* neighbours with the same `table` share one copy */
    u32 tag;            /* the method's own */
} ud_span;

typedef struct ud_sweep {
    ud_program_spec program;
    const char *kernel;
    const void *params;
    size_t params_bytes;
    size_t trials_per_group;
    size_t governed_group; /* its usual size, if all else would serve smaller groups too; or 0 */
    size_t local_bytes;
    size_t workspace_bytes; /* of global memory for each group, a multiple of 16; or 0 */
    bool has_tables;

    size_t record_bytes, output_bytes; /* for each point, and for each trial */
    /* Fills in a curve's records. `times` holds its fixed-point times from first_time, in the unit
     * of ud_fixed_unit(baseline), and may be reordered with them. Each curve starts at a multiple
     * of UD_POINT_PADDING points, and zeros follow it up to the next. Called from any thread. */
    undula_status (*fill)(void *context, const ud_span *span, u64 *times, void *records);
    /* Takes the outputs of `count` trials, from `first` in the result's grid. From any thread. */
    void (*take)(void *context, const ud_span *span, size_t first, size_t count,
                 const void *outputs);
    void *context;
} ud_sweep;

undula_status ud_sweep_run(ud_job *job, const ud_sweep *sweep, const ud_span *spans, size_t count);

#endif
