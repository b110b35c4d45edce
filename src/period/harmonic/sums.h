/* Trigonometric sums on an even grid of frequencies, by non-uniform FFT:
 *
 *     sum[term][k] = sum over j of strength[term][j] exp(2 pi i harmonic[term] f[k] time[j])
 *
 * The grid is cut into blocks. For each, the strengths are turned to the block's middle frequency
 * and spread over a ring of cells, whose transform holds the block's sums. Those go straight to a
 * method's consumer, so that no array of sums is ever as long as the grid. */
#ifndef UD_PERIOD_SUMS_H
#define UD_PERIOD_SUMS_H

#include "period/grid.h"
#include "period/harmonic/window.h"
#include "runtime/fft.h"

typedef struct ud_sums_term {
    const double *strength;
    int harmonic;
    size_t first, count; /* the points that it sums; `first` is a multiple of UD_POINT_PADDING */
} ud_sums_term;

/* Whether two terms put the same points in the same cells, and so can share work. */
static inline bool ud_sums_terms_alike(const ud_sums_term *a, const ud_sums_term *b)
{
    return a->harmonic == b->harmonic && a->first == b->first && a->count == b->count;
}

/* Each term's times and strengths are padded with zeros to a multiple of UD_POINT_PADDING. */
typedef struct ud_sums_request {
    const double *time; /* from 0 to `baseline` */
    size_t points;
    double baseline;
    const ud_sums_term *terms; /* neighbours that are alike share work */
    size_t term_count;
    const ud_grid *grid;
    ud_window window; /* sets the precision too */
} ud_sums_request;

/* ---- On the CPU ---- */

/* The sums at `count` trials, `stride` apart, in the window's precision. Those of term t start
 * 2 t `pitch` reals in, with their imaginary parts `pitch` later; whole vectors can be read. */
typedef struct ud_sums_row {
    size_t first, stride, count;
    const void *sums;
    size_t pitch;
} ud_sums_row;

typedef void (*ud_sums_consumer)(const void *context, const ud_sums_row *row);

/* The ring has rows x length cells. Every rows-th output of its transform comes from one transform
 * of `length`, of the cells folded to that length. That keeps transforms in cache, and costs little
 * where a fine grid leaves most of the ring empty. */
typedef struct ud_sums_plan {
    size_t length, rows;
    size_t row_trials; /* the outputs used from each transform; a multiple of 32 */
    size_t blocks;
    size_t reach;                    /* the most cells that any term touches, padding included */
    bool compensated;                /* whether spreading keeps what each addition rounds away */
    size_t cell_bytes, worker_bytes; /* for each block in hand, and each thread */
    double nanoseconds;              /* a rough forecast, for one thread */
} ud_sums_plan;

/* `length` and `rows` are powers of two, and `length` is 64 or more. */
ud_sums_plan ud_sums_lay_out(const ud_sums_request *request, size_t length, size_t rows);
/* The layout with the least forecast. It takes no account of threads, and so neither do the sums.
 */
ud_sums_plan ud_sums_plan_for(const ud_sums_request *request);
double ud_sums_bytes(const ud_job *job, const ud_sums_plan *plan);
/* Calls `consume` from several threads, until each trial has been in one row. */
undula_status ud_sums_run(ud_job *job, const ud_sums_request *request, const ud_sums_plan *plan,
                          ud_sums_consumer consume, const void *context);

#endif
