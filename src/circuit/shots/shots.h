/* Where a method that draws shots one by one puts them. */
#ifndef UD_CIRCUIT_SHOTS_SHOTS_H
#define UD_CIRCUIT_SHOTS_SHOTS_H

#include "circuit/shots/loops.h"
#include "circuit/task.h"

/* A shot is a row of *columns*, each a parity of the classical bits as they end. For counts those
 * are the bits themselves, and otherwise the detectors and then the logical observables. */
typedef struct ud_shots ud_shots;

/* Reserves the memory for the task's shots. Always pair it with ud_shots_close. */
undula_status ud_shots_open(const ud_circuit_task *task, ud_job *job, ud_shots **out);
void ud_shots_close(ud_shots *shots); /* accepts NULL */
const ud_parities *ud_shots_columns(const ud_shots *shots);

/* Each takes `count` shots from number `first`, on the thread that ud_parallel_for calls `worker`.
 * For detectors, a column is 1 where it differs from its value without noise. */

/* Shot after shot, each of ud_bit_words(columns) words, in which spare bits are 0. */
undula_status ud_shots_put_rows(ud_shots *shots, int worker, uint64_t first, size_t count,
                                const uint64_t *rows);
/* Column after column, `stride` words apart, with shot i in bit i. */
undula_status ud_shots_put_columns(ud_shots *shots, int worker, uint64_t first, size_t count,
                                   const uint64_t *columns, size_t stride);

typedef struct ud_shot_block {
    uint64_t first;
    size_t count;
    int worker; /* below `threads` */
} ud_shot_block;

/* A block is whole grains, each with dice of its own, so for a seed to repeat `grain` must not
 * depend on the machine. It has at most `size` shots. */
typedef struct ud_blocking {
    size_t grain, size;
    int threads;
} ud_blocking;

/* Calls `draw`, which puts its shots, for each block, and then fills in the result. It sees to the
 * threads and the ranks, to the checkpoint, to progress and to a failure's message. */
typedef undula_status (*ud_block_fn)(void *context, ud_shots *shots, ud_shot_block block);
undula_status ud_shots_draw(ud_shots *shots, ud_blocking blocking, ud_block_fn draw, void *context);
int ud_shots_threads(const ud_circuit_task *task, const ud_job *job, size_t size);

/* Transposes any table of bits, as the job's backend does. `stride` is ud_bit_words(width). */
void ud_shots_turn(const ud_job *job, const ud_shot_columns *from, uint64_t *rows, size_t stride);

#endif
