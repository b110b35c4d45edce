/* Between the planner of trigonometric sums and their CPU loops. */
#ifndef UD_PERIOD_SUMS_LOOPS_H
#define UD_PERIOD_SUMS_LOOPS_H

#include "period/harmonic/sums.h"

/* Cells are stored unwrapped, from this many before cell 0, so that no point's taps are split. */
#define UD_RING_MARGIN 16
#define UD_SUMS_MOST_ROWS 128
#define UD_SUMS_ROW_MULTIPLE 32 /* of a row's trials */

/* How many stored cells the points can touch at this harmonic; a multiple of UD_RING_MARGIN. */
size_t ud_sums_reach(const ud_sums_request *request, size_t cells, int harmonic);

/* Where the run of alike terms that starts at `first` ends. */
size_t ud_sums_run_end(const ud_sums_request *request, size_t first);

/* A block's cells and one worker's memory, in the window's precision. */
typedef struct ud_sums_work {
    const ud_sums_request *request;
    const ud_sums_plan *plan;
    void *cells; /* for each term, `reach` real parts and then the imaginary ones */
    void *twist; /* exp(2 pi i row cell / cells), as `length` real parts, then imaginary */
    void *line, *spectrum; /* `length` complex numbers each */
    void *correction;      /* `row_trials` reals */
    void *sums;            /* as in ud_sums_row, with a pitch of `row_trials` */
} ud_sums_work;

typedef struct ud_sums_loops {
    /* Fills the cells of the run of alike terms that starts at `first`. */
    void (*spread)(const ud_sums_work *work, size_t first, double middle_frequency);
    /* Only reads the cells, so threads may share them. */
    void (*transform)(const ud_sums_work *work, const ud_host_fft *fft, size_t row);
} ud_sums_loops;

#endif
