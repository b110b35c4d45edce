/* One run of `undula wave`: what its parts share. */
#ifndef UD_CLI_WAVE_RUN_H
#define UD_CLI_WAVE_RUN_H

#include "cli/command.h"
#include "undula/wave.h"
#include "wave/model/solver.h"

/* A list of numbers given for a parameter. List k runs along axis k of the field. */
typedef struct cli_wave_list {
    const char *name;
    const undula_array *values;
} cli_wave_list;

/* The library's arrays of the same names. */
enum { CLI_Z, CLI_POWER, CLI_PEAK, CLI_CENTRE, CLI_WIDTH, CLI_MEASURES };

typedef struct cli_wave_run {
    const cli_call *call;
    const ud_wave_solver *solver;
    double window[UD_WAVE_AXES]; /* along the axes of wave/grid.h */
    bool is_ground_state;
    ud_ranks *ranks; /* the call's for a batch, and otherwise rank 0 alone */
    bool is_lean;    /* it may go in pieces, so nothing of the batch's size is made beforehand */

    cli_wave_list lists[UNDULA_MAX_RANK];
    size_t list_count;
    undula_array field; /* its shape is settled before it has values */

    /* What the library gave; an array that it did not make has dtype 0. */
    undula_wave *wave;
    undula_array measures[CLI_MEASURES], chemical_potential;
} cli_wave_run;

/* Of one member of a batch. */
static inline int cli_wave_member_rank(const ud_wave_solver *solver)
{
    return (int)solver->rank + (solver->components > 1);
}

static inline int cli_wave_batch_rank(const cli_wave_run *run)
{
    return run->field.rank - cli_wave_member_rank(run->solver);
}

#endif
