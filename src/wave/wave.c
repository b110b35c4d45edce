/* The public functions of a solver. */
#include "undula/wave.h"

#include <string.h>

#include "base/memory.h"
#include "wave/run/growth.h"

struct undula_wave {
    ud_wave_plan plan;
    ud_wave_step_callback on_step;
    ud_wave_potential_callback on_potential;
    ud_wave_run *running;

    undula_report report;
    undula_wave_summary summary;
    ud_wave_records records;
};

static undula_status run_solver(undula_wave *wave, const undula_options *options,
                                const undula_array *in, undula_array *out,
                                undula_status (*solve)(ud_wave_run *))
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
                       .on_potential = wave->on_potential};
    wave->running = &run;
    undula_status status = ud_job_begin(&job, options, "wave", undula_wave_options_create);
    if (!status) status = ud_wave_run_read(&run, in);
    if (!status) status = solve(&run);
    status = ud_job_end(&job, status, &wave->report);
    if (!status) {
        wave->summary = run.summary;
        wave->records = run.records;
        run.records = (ud_wave_records){0};
    }
    ud_wave_run_free(&run);
    wave->running = NULL;
    return status;
}

static undula_status propagate(ud_wave_run *run)
{
    UD_TRY(ud_wave_foresee_growth(run));
    UD_TRY(ud_wave_propagate(run));
    return ud_wave_warn_if_outgrown(run);
}

undula_status undula_wave_propagate(undula_wave *wave, const undula_options *options,
                                    const undula_array *in, undula_array *out)
{
    return run_solver(wave, options, in, out, propagate);
}

undula_status undula_wave_ground_state(undula_wave *wave, const undula_options *options,
                                       const undula_array *in, undula_array *out)
{
    return run_solver(wave, options, in, out, ud_wave_relax);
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

const undula_report *undula_wave_report(const undula_wave *wave)
{
    return wave && wave->report.backend ? &wave->report : NULL;
}

const undula_wave_summary *undula_wave_summarize(const undula_wave *wave)
{
    return undula_wave_report(wave) ? &wave->summary : NULL;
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
