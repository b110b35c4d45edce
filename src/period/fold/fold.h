/* What PDM and CE share: at each trial they sum integers into the cells of a folded curve. Integer
 * sums are exact, so their order does not matter. */
#ifndef UD_PERIOD_FOLD_H
#define UD_PERIOD_FOLD_H

#include <math.h>

#include "period/method.h"
#include "runtime/kernel_types.h"

#define UD_FOLD_TRIALS 16 /* folded together */
#define UD_FOLD_MOST_CELLS ((size_t)1 << 20)
#define UD_FOLD_MOST_POINTS ((size_t)1 << 25) /* with more, 64 bits hold too little of a sum */

/* The edges of `covers` shifted sets of bins cut the cycle into bins x covers equal cells. */
typedef struct ud_fold_shape {
    size_t bins, covers, cells;
} ud_fold_shape;

/* ---- The definitions ---- */

static inline double ud_fold_phase(double time, double period)
{
    double cycles = time / period;
    return cycles - floor(cycles);
}

/* Of `bins` equal ones from 0 to 1. */
static inline size_t ud_fold_bin(double share, size_t bins)
{
    return UD_MIN((size_t)(share * (double)bins), bins - 1);
}

size_t ud_fold_bin_in_cover(const ud_fold_shape *shape, double phase, size_t cover);
/* The cell that agrees with the bins of all covers, however they were rounded. */
size_t ud_fold_cell(const ud_fold_shape *shape, double time, double period);

/* A plain statement of a statistic, for one period. */
typedef struct ud_fold_reference {
    double (*power_at)(const void *problem, double period, void *scratch);
    const void *problem;
    size_t scratch_bytes;
    size_t work; /* in one trial, counted in points */
} ud_fold_reference;

/* Runs the listed trials, or all of them if `chosen` is NULL. */
undula_status ud_fold_by_reference(ud_job *job, const ud_fold_reference *reference,
                                   undula_periodogram *result, const u32 *chosen, size_t count);

/* Whether the job is for the reference, as it is too for a curve of too many points. */
bool ud_fold_needs_reference(ud_job *job, const undula_light_curve *curve);

/* Refuses a table of more than UD_FOLD_MOST_CELLS. */
undula_status ud_fold_check_cells(const char *name, size_t size, const char *other_name,
                                  size_t other_size);

/* ---- The CPU ---- */

/* A point adds `amount` to one word of its cell. */
typedef struct ud_fold_point {
    double time; /* from 0 */
    u64 amount;
    size_t word;
} ud_fold_point;

/* Turns the sums, laid out as [word][cell][trial], into the power of each trial. */
typedef void (*ud_fold_score)(const void *problem, const u64 *table, double power[UD_FOLD_TRIALS]);

typedef struct ud_fold {
    ud_fold_shape shape;
    size_t words; /* in a cell */
    ud_fold_point *points;
    size_t count;
    ud_fold_score score;
    const void *problem;
} ud_fold;

/* Sets the points' times, reorders the points, and fills in result->power. */
undula_status ud_fold_on_cpu(ud_job *job, const ud_fold *fold, undula_periodogram *result);

#endif
