#include "suite/allocations/commands.h"

#include <stdio.h>

int __real_main(int count, char **arguments); /* NOLINT(clang-diagnostic-reserved-*) */

static void keep_output(job_run *run, char *output)
{
    char *rest;
    for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        for (char *timed = line; (timed = strstr(timed, "\"seconds\": ")); timed++) {
            const char *after = strpbrk(timed, ",}");
            memmove(timed, after, strlen(after) + 1);
        }
        if (strstr(line, "undula: notice"))
            job_keep_notice(run, line);
        else if (strstr(line, "ran on ") || strstr(run->job->settings, "--explain"))
            job_keep_prose(&run->answer->text, line);
        else
            job_keep_text(run, "%s", line);
    }
}

static undula_status call(job_run *run, const char *more)
{
    job_words words = job_settings(run);
    ud_format(strchr(words.text, '\0'), sizeof words.text - strlen(words.text), " %s", more);
    char *arguments[64] = {"undula", (char *)run->job->input}, *rest, *output;
    int count = 2;
    for (char *word = strtok_r(words.text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        arguments[count++] = word;

    size_t length;
    FILE *own_output = stdout, *own_errors = stderr;
    stdout = stderr = open_memstream(&output, &length);
    int exit_status = __real_main(count, arguments);
    fclose(stdout);
    stdout = own_output;
    stderr = own_errors;

    /* The exit status 1 is also that of a batch in which a curve failed. */
    undula_status status = exit_status == 4 ? UNDULA_ENOMEM
                           : exit_status    ? UNDULA_EFAILED
                                            : UNDULA_OK;
    const char *error = strstr(output, "undula: error");
    if (status) ud_error_set("", "%s", error ? error : "it printed no error");
    if (exit_status == 1 && error && strstr(error, "out of memory")) status = UNDULA_ENOMEM;
    /* What a run that can be resumed says depends on how far an earlier try came. */
    const char *settings = run->job->settings;
    if (!status && !strstr(settings, "kept") && !strstr(settings, "batch"))
        keep_output(run, output);
    free(output);
    return status;
}

static void command(job_run *run)
{
    STEP(run, call(run, ""));
}

static void join_shards(job_run *run)
{
    STEP(run, call(run, "--shard=0/2"));
    STEP(run, call(run, "--shard=1/2"));
    STEP(run, call(run, ""));
}

#define FEW "--period=2.1,2.73,2.5,3.3,2.9 --n-best=2 "
#define BEAM "--window=2e-3 --z=2e-3 --delta-z=1e-3 --n2=-1e-9 "
#define SHOTS "--seed=1 --shots=20 "
#define FORMS " --json|--quiet"

static const job jobs[] = {
    {command, "methods", "--json|--help"},
    {command, "period", "--help"},
    {command, "period", "star.csv --unknown", .is_refused = true},
    {command, "period", "star.csv " FEW "--plot=@plot.svg" FORMS},
    {command, "period", "star.csv " FEW "--method=bls --plot=@plot.svg"},
    {command, "period", "star.csv " FEW "--method=gls,bls --output=@batch.csv"},
    {command, "period", "star.csv " FEW "--save-periodogram=@all.csv --explain" FORMS},
    {command, "period", "stars star.txt " FEW FORMS},
    {join_shards, "period", "stars " FEW "--output=@batch.csv|@kept.jsonl"},
    {command, "wave",
     BEAM "--waist=4e-4 --nx=16 --power=0.1,0.2 --plot=@plot.svg --output=@out.npy" FORMS},
    {command, "wave",
     BEAM "--input=beam.npy --potential=bowl.npy --snapshots=1e-3 --save-snapshots=@some.npy "
          "--save-measures=@rows.csv" FORMS},
    {command, "wave", BEAM "--solver=cnlse|nlse_1d --input=pair.npy --plot=@plot.svg"},
    {command, "wave",
     "--solver=gpe --ground-state --input=beam.npy --window=2e-5 --atoms=100 --potential=trap.npy "
     "--tolerance=1e-2" FORMS},
    {join_shards, "wave",
     BEAM "--input=pair.npy --checkpoint=@kept --output=@out.npy --snapshots=1e-3 "
          "--save-snapshots=@some.npy --save-measures=@rows.csv"},
    {command, "circuit", "bell.qasm " SHOTS "--memory --plot=@plot.svg --output=@out.json" FORMS},
    {command, "circuit", "bell.qasm --probabilities --describe" FORMS},
    {command, "circuit", "bell.qasm --amplitudes=0000,0011" FORMS},
    {command, "circuit",
     "ansatz.qasm --input=a=1 --input=b=2 --observable=ZZII --observable=X0 --gradient" FORMS},
    {command, "circuit", "code.stim " SHOTS "--detectors=@rows.b8 --logicals=@others.b8" FORMS},
    {command, "circuit", "code.stim " SHOTS "--records=@rows.txt"},
};

const job_list command_jobs = {jobs, UD_COUNT(jobs)};
