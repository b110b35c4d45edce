#include "circuit/shots/long_runs.h"

#include "circuit/lottery.h"

static const ud_option table[] = {
    UD_OPTION(ud_long_run_settings, shard, TEXT,
              .help = "I/N, with I from 0: draw only one of N even parts of the shots, with luck "
                      "of its own. The counts of all N add up to a sample of all the shots."),
    UD_OPTION(ud_long_run_settings, checkpoint, TEXT,
              .help = "Save the shots drawn so far to this file now and then, and resume from it "
                      "if it is there."),
    UD_OPTION(ud_long_run_settings, checkpoint_seconds, REAL, .initial = "60", .range = "[0, inf)",
              .help = "Seconds of work between checkpoints."),
};

const ud_option_group ud_long_run_options =
    UD_OPTION_GROUP("Long runs", ud_long_run_settings, table);

undula_status ud_shard_of_options(const undula_options *options, ud_shard *shard)
{
    const ud_long_run_settings *settings = ud_options_values(options, &ud_long_run_options);
    return ud_shard_parse(settings->shard, shard);
}

undula_status ud_shard_shots(ud_shard shard, int64_t shots, int64_t *own)
{
    const int64_t count = (int64_t)UD_MAX(shard.count, 1);
    *own = shots / count + ((int64_t)shard.index < shots % count);
    if (shots >= count) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "shard",
                           "%zu shards are more than the %lld shots, which are those of all shards "
                           "together; ask for more shots or fewer shards",
                           shard.count, (long long)shots);
}

/* From the job's seed to the shard's, and back. Both stay below 2^53 if one is. */
static uint64_t turned_seed(ud_shard shard, uint64_t seed)
{
    return seed ^ ud_seed_after(ud_seed_after(0, shard.count), shard.index) >> 11;
}

undula_status ud_task_answer_call(ud_circuit_task *task, ud_job *job)
{
    task->is_call = true;
    ud_shard shard;
    UD_TRY(ud_shard_of_options(job->options, &shard));
    if (shard.count < 2) return ud_task_answer(task, job);
    const ud_circuit_settings *whole = task->settings;
    ud_circuit_settings own = *whole;
    UD_TRY(ud_shard_shots(shard, whole->shots, &own.shots));
    task->settings = &own;
    task->seed = turned_seed(shard, task->seed);
    undula_status status = ud_task_answer(task, job);
    task->settings = whole;
    UD_TRY(status);
    if (!task->shots) {
        if (!whole->analyze && !ud_task_asks_amplitudes(task))
            ud_notice(&job->monitor, "the answer is exact, so every shard gives all of it");
        return UNDULA_OK;
    }
    task->result->seed = (int64_t)turned_seed(shard, (uint64_t)task->result->seed);
    ud_job_explain(job, "shard: %zu/%zu, whose seed above is made from the job's, %lld",
                   shard.index, shard.count, (long long)task->result->seed);
    return UNDULA_OK;
}
