/* The CPU's hot loops, built once per instruction set and precision. */
#ifndef UD_CIRCUIT_DENSE_PASS_LOOPS_H
#define UD_CIRCUIT_DENSE_PASS_LOOPS_H

#include "circuit/dense/plan/plan.h"

/* A tile has at most this many bits above its lanes. */
#define UD_MAX_VECTOR_BITS 14

/* One tile's turn in one pass. */
typedef struct ud_tile_task {
    const ud_plan *plan;
    const ud_pass *pass;
    uint64_t number;
    void *state;
    void *tile;   /* the thread's own room: a vector of real parts, one of imaginary parts, ... */
    bool streams; /* the state is too large for any cache, so stores go around them */
} ud_tile_task;

typedef struct ud_transfer_loops {
    int lane_bits;
    void (*load)(const ud_tile_task *task);
    void (*exchange)(const ud_tile_task *task, const ud_step *step);
    void (*store)(const ud_tile_task *task);
    /* The sum of squares of whole vectors of (re, im) pairs, taken in double. */
    double (*weigh)(const void *amplitudes, size_t count);
} ud_transfer_loops;

/* One takes the kinds of step below UD_STEP_MATRIX, and one the rest but for exchanges. */
typedef struct ud_step_loops {
    void (*apply)(const ud_tile_task *task, const ud_step *step);
} ud_step_loops;

#endif
