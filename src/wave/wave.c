/* The public functions of a solver. */
#include "undula/wave.h"

#include <string.h>

#include "base/memory.h"
#include "wave/parts.h"
#include "wave/scan/scan.h"

struct undula_wave {
    ud_wave_plan plan;
    ud_wave_step_callback on_step;
    ud_wave_potential_callback on_potential;
    ud_wave_run *running;
    ud_wave_batch batch; /* of which the next run is a part, if it is */
    size_t first_member;

    undula_report report;
    undula_wave_summary summary;
    ud_wave_records records;
};

/* For an `out` that need have no data, which reading does not touch. */
static undula_status read_by_shape(ud_wave_run *run, const undula_array *in)
{
    void *data = run->out->data;
    run->out->data = in->data;
    undula_status status = ud_wave_run_read(run, in);
    run->out->data = run->model.whole.data = data;
    return status;
}

undula_status ud_wave_run_errand(undula_wave *wave, const undula_options *options,
                                 const undula_array *in, undula_array *out, ud_wave_errand *errand)
{
    if (!wave || !in || !out) return ud_fail(UNDULA_EINVAL, "wave, in and out must not be NULL");
    if (wave->running)
        return ud_fail(UNDULA_EINVAL, "this solver is running; a callback must use another");
    ud_wave_records_free(&wave->records);
    ud_job job;
    ud_wave_run run = {.job = &job,
                       .plan = &wave->plan,
                       .out = out,
                       .on_step = wave->on_step,
                       .on_potential = wave->on_potential,
                       .batch = wave->batch,
                       .first_member = wave->first_member};
    wave->batch = (ud_wave_batch){0};
    wave->running = &run;
    undula_status status = ud_job_begin(&job, options, "wave", undula_wave_options_create);
    if (!status) status = (errand->program ? read_by_shape : ud_wave_run_read)(&run, in);
    if (!status) status = ud_wave_solve_run(&run, errand);
    status = ud_job_end(&job, status, &wave->report);
    if (!status) {
        wave->summary = run.summary;
        wave->summary.report = &wave->report;
        wave->records = run.records;
        run.records = (ud_wave_records){0};
    }
    ud_wave_run_free(&run);
    wave->running = NULL;
    return status;
}

static undula_status run_call(undula_wave *wave, const undula_options *options,
                              const undula_array *in, undula_array *out, bool relaxes)
{
    ud_wave_errand errand = {.relaxes = relaxes};
    undula_status status = ud_wave_run_errand(wave, options, in, out, &errand);
    ud_text_free(&errand.journal);
    return status;
}

undula_status undula_wave_propagate(undula_wave *wave, const undula_array *in,
                                    const undula_options *options, undula_array *out)
{
    return run_call(wave, options, in, out, false);
}

undula_status undula_wave_ground_state(undula_wave *wave, const undula_array *in,
                                       const undula_options *options, undula_array *out)
{
    return run_call(wave, options, in, out, true);
}

/* The numbers of a description. */
enum { STEP, IS_EXACT, SEED = IS_EXACT + 2, RANK, SHAPE };

static undula_status describe(ud_wave_run *run, bool relaxes, double *description)
{
    UD_TRY((relaxes ? ud_wave_prepare_to_relax : ud_wave_prepare_to_propagate)(run));
    if (!relaxes && (run->on_step.function || !isnan(run->model.tolerance)))
        return ud_fail(UNDULA_EINVAL,
                       "a batch with %s cannot run in parts; leave that out, or run it whole",
                       run->on_step.function ? "a step callback" : "a tolerance");
    const ud_wave_batch batch = ud_wave_batch_of(run);
    description[STEP] = batch.step;
    for (size_t i = 0; i < 2; i++) description[IS_EXACT + i] = batch.is_exact[i];
    description[SEED] = (double)batch.seed;
    description[RANK] = batch.axes.rank;
    for (int axis = 0; axis < batch.axes.rank; axis++)
        description[SHAPE + axis] = (double)batch.axes.shape[axis];
    return UNDULA_OK;
}

undula_status ud_wave_describe_batch(undula_wave *wave, const undula_array *in,
                                     const undula_options *options, const undula_array *out,
                                     int relaxes, double *description)
{
    ud_job job;
    undula_array shape = *out;
    ud_wave_run run = {.job = &job,
                       .plan = &wave->plan,
                       .out = &shape,
                       .on_step = wave->on_step,
                       .on_potential = wave->on_potential};
    undula_status status = ud_job_begin(&job, options, "wave", undula_wave_options_create);
    if (!status) status = read_by_shape(&run, in);
    if (!status) status = describe(&run, relaxes, description);
    ud_wave_run_free(&run);
    return ud_job_end(&job, status, NULL);
}

void ud_wave_run_as_part(undula_wave *wave, const double *description, int64_t first)
{
    wave->first_member = (size_t)first;
    wave->batch = (ud_wave_batch){{.dtype = UNDULA_FLOAT64, .rank = (int)description[RANK]},
                                  description[STEP],
                                  {description[IS_EXACT] != 0, description[IS_EXACT + 1] != 0},
                                  (uint64_t)description[SEED]};
    for (int axis = 0; axis < wave->batch.axes.rank; axis++)
        wave->batch.axes.shape[axis] = (int64_t)description[SHAPE + axis];
}

undula_status undula_wave_create(undula_wave **out)
{
    if (!out) return ud_fail(UNDULA_EINVAL, "out must not be NULL");
    *out = ud_alloc_zeroed(1, sizeof **out);
    return *out ? UNDULA_OK : UNDULA_ENOMEM;
}

void undula_wave_destroy(undula_wave *wave)
{
    if (!wave) return;
    ud_wave_plan_drop(&wave->plan);
    ud_wave_records_free(&wave->records);
    ud_report_free(&wave->report);
    ud_free(wave);
}

const undula_wave_summary *undula_wave_summarize(const undula_wave *wave)
{
    return wave && wave->report.backend ? &wave->summary : NULL;
}

undula_status undula_wave_take(undula_wave *wave, const char *name, undula_array *out)
{
    static const char *const names[UD_WAVE_RESULTS] = {
        "snapshots", "z", "power", "peak", "centre", "width", "chemical_potential"};
    if (!wave || !name || !out)
        return ud_fail(UNDULA_EINVAL, "wave, name and out must not be NULL");
    *out = (undula_array){0};
    for (size_t i = 0; i < UD_WAVE_RESULTS; i++) {
        if (strcmp(name, names[i]) != 0) continue;
        *out = wave->records.results[i];
        wave->records.results[i] = (undula_array){0};
        return UNDULA_OK;
    }
    return ud_fail(UNDULA_EINVAL, "a run has no result called '%s'; undula/wave.h lists them",
                   ud_quoted(name).text);
}

void undula_wave_on_step(undula_wave *wave, undula_wave_step_fn callback, void *context)
{
    if (wave) wave->on_step = (ud_wave_step_callback){callback, context};
}

void undula_wave_on_potential(undula_wave *wave, undula_wave_potential_fn callback, void *context)
{
    if (!wave) return;
    wave->on_potential = (ud_wave_potential_callback){callback, context};
    if (wave->running) wave->running->on_potential = wave->on_potential; /* for options_changed */
}

static undula_status check_in_callback(const undula_wave *wave, const char *function)
{
    if (wave && wave->running && wave->running->in_callback) return wave->running->callback_failure;
    return ud_fail(UNDULA_EINVAL, "%s can be called only from its solver's step callback",
                   function);
}

undula_status undula_wave_fetch_field(undula_wave *wave)
{
    UD_TRY(check_in_callback(wave, __func__));
    return wave->running->callback_failure = ud_wave_run_fetch(wave->running);
}

undula_status undula_wave_estimate_error(undula_wave *wave, double *gap)
{
    UD_TRY(check_in_callback(wave, __func__));
    if (!gap) return ud_fail(UNDULA_EINVAL, "gap must not be NULL");
    return wave->running->callback_failure = ud_wave_estimate_error(wave->running, gap);
}
