/* The CPU's hot loops for sweeps, built once per instruction set and precision. They work on the
 * state in place. A set of places is `base` with each subset of the bits in `over`. */
#ifndef UD_CIRCUIT_DENSE_SWEEP_LOOPS_H
#define UD_CIRCUIT_DENSE_SWEEP_LOOPS_H

#include "circuit/dense/sweep/engine.h"

/* A run is the amplitudes that differ in the lowest bits alone. */
#define UD_RUN_BITS 4
#define UD_RUN (1 << UD_RUN_BITS)
#define UD_RUN_MASK ((uint64_t)UD_RUN - 1)
/* The rows of a matrix that are multiplied together. */
#define UD_BAND_ROWS 4

/* A number for each real of a run. */
typedef struct ud_run_values {
    _Alignas(64) double of[2 * UD_RUN];
} ud_run_values;

/* Part of a state as a matrix, copied into strips of one vector's columns. */
typedef struct ud_panel {
    void *state;
    uint64_t base, over;  /* the columns */
    const uint64_t *rows; /* the index bits of each */
    size_t row_count;
    void *strips;
} ud_panel;

typedef struct ud_sweep_loops {
    int lane_bits;
    /* `from` has the other precision. */
    void (*convert)(void *to, const void *from, size_t amplitudes);
    void (*negate)(void *state, uint64_t base, uint64_t over);
    /* As ud_state_trade, between the same places of two parts of a state. */
    void (*trade)(void *zeros, void *ones, uint64_t over);

    /* For these the places are runs. */
    void (*sum)(const void *state, uint64_t base, uint64_t over, bool squares, ud_run_values *sums);
    void (*reflect)(void *state, uint64_t base, uint64_t over, const ud_run_values *scale,
                    const ud_run_values *shift);
    void (*scale)(void *state, uint64_t base, uint64_t over, const ud_run_values *factors);

    void (*fill_panel)(const ud_panel *panel);
    /* Adds the panel times its adjoint to the upper triangle of `matrix`. */
    void (*correlate)(const ud_panel *panel, ud_complex *matrix);
    /* Writes to the state one band of rows of the matrix times the panel. `band` is room for it. */
    void (*multiply)(const ud_panel *panel, const ud_sweep_site *site, const ud_complex *matrix,
                     size_t first_row, void *band);
} ud_sweep_loops;

#endif
