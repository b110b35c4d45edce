#include "base/array.h"
#include "suite/jobs/job.h"
#include "wave/parts.h"

static void prepare(job_run *run)
{
    job_make_options(run, undula_wave_options_create);
    STEP(run, undula_array_read(run->job->input, &run->arrays[0]));
    STEP(run, undula_wave_create(&run->wave));
}

static void keep_run(job_run *run)
{
    static const char *const names[] = {"snapshots", "z",     "power",
                                        "peak",      "width", "chemical_potential"};
    const undula_wave_summary *summary = undula_wave_summarize(run->wave);
    job_keep_report(run, summary->report);
    job_keep_text(run, "%d steps", (int)summary->steps);
    job_keep_array(run, &run->arrays[0]);
    for (size_t i = 0; i < UD_COUNT(names); i++) {
        STEP(run, undula_wave_take(run->wave, names[i], &run->arrays[1]));
        job_keep_array(run, &run->arrays[1]);
        undula_array_free(&run->arrays[1]);
    }
}

static undula_status advance(job_run *run)
{
    const undula_array *in = job_input_array(run->job->input);
    return undula_wave_propagate(run->wave, in, run->options, &run->arrays[0]);
}

static void propagate(job_run *run)
{
    prepare(run);
    STEP(run, advance(run));
    keep_run(run);
}

/* The solver has a plan to replace. */
static void change_precision(job_run *run)
{
    propagate(run);
    STEP(run, undula_options_set(run->options, "precision", "single"));
    STEP(run, advance(run));
    keep_run(run);
    STEP(run, undula_array_write(job_path(run, "ramp.npy").text, job_input_array("ramp.npy")));
}

static void relax(job_run *run)
{
    prepare(run);
    const undula_array *in = job_input_array(run->job->input);
    STEP(run, undula_wave_ground_state(run->wave, in, run->options, &run->arrays[0]));
    keep_run(run);
}

/* What it says depends on how far an earlier try came, so only the field is kept. */
static void resume(job_run *run)
{
    prepare(run);
    undula_options_on_notice(run->options, NULL, NULL);
    for (int i = 0; i < 2; i++) STEP(run, advance(run));
    STEP(run, undula_options_set(run->options, "shard", NULL));
    STEP(run, advance(run));
    job_keep_array(run, &run->arrays[0]);
}

static void run_as_part(job_run *run)
{
    double description[16];
    prepare(run);
    STEP(run, ud_wave_describe_batch(run->wave, job_input_array(run->job->input), run->options,
                                     &run->arrays[0], 0, description));
    STEP(run, (ud_wave_run_as_part(run->wave, description, 0), advance(run)));
    keep_run(run);
}

/* ---- Callbacks ---- */

typedef struct watcher {
    job_run *run;
    undula_status status;
    char message[UD_MESSAGE_BYTES];
    double potential;
} watcher;

static undula_status meddle(job_run *run, undula_wave_step *step)
{
    double gap;
    UD_TRY(undula_wave_estimate_error(run->wave, &gap));
    UD_TRY(undula_wave_fetch_field(run->wave));
    KEEP(run, gap);
    if (step->index != 1) return UNDULA_OK;
    ((double *)run->arrays[0].data)[0] = 0;
    step->field_changed = step->options_changed = 1;
    step->delta_z /= 2;
    return undula_options_set(run->options, "alpha", "3");
}

static int on_step(void *context, undula_wave_step *step)
{
    watcher *w = context;
    w->status = meddle(w->run, step);
    ud_format(w->message, sizeof w->message, "%s", undula_last_error());
    return w->status != UNDULA_OK;
}

static int on_potential(void *context, double z, undula_array *potential)
{
    watcher *w = context;
    w->potential = 1e-4 * z;
    *potential = (undula_array){.data = &w->potential, .dtype = UNDULA_FLOAT64};
    return 0;
}

static undula_status advance_watched(job_run *run)
{
    watcher w = {.run = run};
    UD_TRY(undula_options_set(run->options, "alpha", "1"));
    undula_wave_on_step(run->wave, on_step, &w);
    undula_wave_on_potential(run->wave, on_potential, &w);
    undula_status status = advance(run);
    return w.status ? ud_fail(w.status, "%s", w.message) : status;
}

static void watch(job_run *run)
{
    prepare(run);
    STEP(run, advance_watched(run));
    keep_run(run);
}

#define BEAM "window=2e-3 z=3e-3 n2=-1e-10 power=0.01 "
#define STEPS BEAM "delta_z=1e-3 "
#define CLOUD "window=2e-5 atoms=100 g=1e-12 "
#define CAVITY \
    "solver=ddgpe window=200 omega=7 omega_exc=2270 omega_cav=2267 k_z=27 gamma=1 z=0.03 "
#define ENGINES "backend=|reference"

static const job jobs[] = {
    {propagate, "beam.npy", BEAM "splitting=lie|yoshida " ENGINES},
    {propagate, "beam.npy", STEPS "method=rk4 nl_length=0|2e-4 " ENGINES},
    {propagate, "beam.npy",
     STEPS "absorber=0.2 isat=1e5 alpha=2 L=2e-3 potential=bowl.npy " ENGINES},
    {propagate, "beam.npy", STEPS "nl_kernel=bowl.npy " ENGINES},
    {propagate, "beam.npy", STEPS "alpha=bowl.npy potential=beam.npy precision=single|double"},
    {propagate, "beam.npy", STEPS "potential_frames=0,1e-5,0 frame_positions=|0,1e-3,3e-3"},
    {propagate, "beam.npy", STEPS "snapshots=1.5e-3,3e-3 measure_every=1 " ENGINES},
    {propagate, "beam.npy", BEAM "tolerance=1e-3 splitting=strang " ENGINES},
    {propagate, "odd.npy", STEPS "nl_length=0|2e-4 precision=single|double"},
    {propagate, "prime.npy", STEPS "nl_length=2e-4"},
    {resume, "pair.npy", STEPS "potential=two.npy checkpoint=@kept shard=1/2"},
    {propagate, "large.npy", STEPS "nl_length=0|2e-4 threads=2"},
    {propagate, "line.npy", STEPS "solver=nlse_1d"},
    {propagate, "beam.npy", STEPS "solver=nlse_1d nl_length=0|2e-4"},
    {propagate, "pair.npy", STEPS "solver=cnlse n12=1e-9 omega=10 method=split_step|rk4"},
    {propagate, "pair.npy", STEPS "alpha=scan.npy measure_every=2 threads=1|2"},
    {propagate, "pair.npy",
     "solver=nlse_3d window=2e-3,1e-11 energy=1e-15 dispersion=1e-23 z=1e-3"},
    {propagate, "pair.npy", CLOUD "solver=gpe|gpe_3d|gpe_1d z=1e-5"},
    {propagate, "pair.npy",
     CAVITY "delta_z=0.01 pump=bowl.npy pump_profile=1,2,3 probe=1 noise=1 seed=1 " ENGINES},
    {propagate, "beam.npy", "window=2e-3 z=1 delta_z=0.5 n2=1e-6 power=10"},
    {propagate, "beam.npy", STEPS "potential=line.npy", .is_refused = true},
    {change_precision, "beam.npy", STEPS},
    {relax, "beam.npy", CLOUD "solver=gpe potential=trap.npy tolerance=1e-3 " ENGINES},
    {relax, "pair.npy", CLOUD "solver=gpe potential=trap.npy tolerance=1e-3 measure_every=5"},
    {watch, "beam.npy", STEPS "method=split_step|rk4 " ENGINES},
    {resume, "beam.npy",
     STEPS "checkpoint=@kept checkpoint_seconds=0 snapshots=1e-3 measure_every=1"},
    {resume, "pair.npy",
     STEPS "checkpoint=@kept checkpoint_seconds=0 shard=0/2 snapshots=1e-3 measure_every=1"},
    {run_as_part, "pair.npy", BEAM},
};

const job_list wave_jobs = {jobs, UD_COUNT(jobs)};
