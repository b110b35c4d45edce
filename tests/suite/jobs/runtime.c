/* What spans the solvers. */
#include "period/checks.h"
#include "runtime/choice/store.h"
#include "suite/jobs/job.h"

static void describe_all(job_run *run)
{
    for (size_t i = 0; undula_period_method_describe(i); i++)
        job_keep_text(run, "%s", undula_period_method_describe(i)->options);
    for (size_t i = 0; undula_circuit_method_describe(i); i++)
        job_keep_text(run, "%s", undula_circuit_method_describe(i)->options);
}

static void set_option(job_run *run)
{
    job_make_options(run, undula_wave_options_create);
    STEP(run, undula_options_set_real(run->options, "n2", 2));
    STEP(run, undula_options_set_integer(run->options, "seed", 2));
}

static void read_array(job_run *run)
{
    STEP(run, undula_array_read(run->job->input, &run->arrays[0]));
    job_keep_array(run, &run->arrays[0]);
}

static undula_status tune_afresh(const job_run *run)
{
    UD_TRY(undula_tune_clear());
    return undula_tune(run->options, NULL, NULL);
}

/* Its answer is times, which it may fail to store, so only its status counts. */
static void tune(job_run *run)
{
    job_make_options(run, undula_tune_options_create);
    undula_options_on_notice(run->options, NULL, NULL);
    STEP(run, tune_afresh(run));
}

/* The store may lose a sample, but must never give a wrong one. */
static void store_samples(job_run *run)
{
    const ud_record_key key = {.site = 1, .kind = 2};
    for (int i = 0; i < 2; i++) {
        ud_store_add(key, 3);
        ud_store_save();
    }
    ud_samples found = ud_store_find(key);
    for (size_t i = 0; i < found.count; i++)
        if (found.values[i] != 3) KEEP(run, found.values[i]);
    STEP(run, undula_tune_clear());
}

static undula_status run_trial(ud_trial *trial)
{
    UD_TRY(ud_trial_run(trial));
    return trial->outcome == UD_FAILED ? ud_fail(UNDULA_ENOMEM, "%s", trial->reason) : UNDULA_OK;
}

/* A want of memory must not count as a device's wrong answer. */
static void check_itself(job_run *run)
{
    ud_monitor monitor = {0};
    ud_trial trial = {&ud_period_checks, .precision = UD_DOUBLE, .backend = "cpu",
                      .monitor = &monitor};
    for (trial.check = trial.list->checks; strcmp(trial.check->name, run->job->input) != 0;)
        trial.check++;
    STEP(run, run_trial(&trial));
    job_keep_text(run, "outcome %d", (int)trial.outcome);
}

static const job jobs[] = {
    {describe_all, "methods", "", .starts_cold = true},
    {set_option, "options", "potential=1e-5,3 window=1,2"},
    {set_option, "options", "wavelenght=1", .is_refused = true},
    {read_array, "swapped.npy", ""},
    {store_samples, "the store", "", .starts_cold = true},
    {check_itself, "String-Length", ""},
    {tune, "tuning", "backend=cpu precision=single longest=1e-4", .starts_cold = true,
     .is_slow = true},
};

const job_list runtime_jobs = {jobs, UD_COUNT(jobs)};
