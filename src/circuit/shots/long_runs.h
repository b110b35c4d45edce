/* The options of a run with many shots: its shard of a job array, and its checkpoint. */
#ifndef UD_CIRCUIT_SHOTS_LONG_RUNS_H
#define UD_CIRCUIT_SHOTS_LONG_RUNS_H

#include "base/shard.h"
#include "circuit/task.h"

typedef struct ud_long_run_settings {
    const char *shard, *checkpoint;
    double checkpoint_seconds;
} ud_long_run_settings;

extern const ud_option_group ud_long_run_options;

undula_status ud_shard_of_options(const undula_options *options, ud_shard *shard);
/* How many of all the shots are the shard's. It fails if some shard would have none. */
undula_status ud_shard_shots(ud_shard shard, int64_t shots, int64_t *own);

/* As ud_task_answer, for the user's call: with its shard and its checkpoint. */
undula_status ud_task_answer_call(ud_circuit_task *task, ud_job *job);

#endif
