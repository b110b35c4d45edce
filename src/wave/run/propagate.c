/* The loop of a propagation. */
#include <math.h>

#include "wave/run/growth.h"

#define RUINOUS_E_FOLDS 7 /* a thousandfold */

static bool is_controlled(const ud_wave_model *model)
{
    return !isnan(model->tolerance);
}

static undula_status check_profile(const ud_wave_model *model, size_t drive)
{
    const char *name = drive == UD_WAVE_PUMP ? "pump_profile" : "probe_profile";
    if (!model->profiles[drive].dtype) return UNDULA_OK;
    if (isnan(model->delta_z) || is_controlled(model))
        return ud_fail_because(UNDULA_EINVAL, name,
                               "%s has a factor for each step, so it needs fixed steps; give "
                               "delta_z and no tolerance",
                               name);
    double needed = fmax(1, ceil(model->z / fabs(model->delta_z) - UD_WAVE_STEP_SLACK));
    if ((double)model->profiles[drive].shape[0] >= needed) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, name,
                           "%s has %lld factors, and the run has %.0f steps; give one for each",
                           name, (long long)model->profiles[drive].shape[0], needed);
}

static undula_status check_stepping(const ud_wave_model *model)
{
    if (isnan(model->z))
        return ud_fail_because(UNDULA_EINVAL, "z",
                               "z is missing; give the distance or the time to propagate");
    if (is_controlled(model) && model->equation.has_noise)
        return ud_fail_because(UNDULA_EINVAL, "tolerance",
                               "noise leaves no smooth error to control; give delta_z in place of "
                               "tolerance");
    UD_TRY(check_profile(model, UD_WAVE_PUMP));
    return check_profile(model, UD_WAVE_PROBE);
}

/* Python always names a splitting, so the default one does not count. */
static void warn_of_idle_options(const ud_wave_run *run)
{
    const undula_options *options = run->job->options;
    const ud_wave_stepping_settings *stepping =
        ud_options_values(options, &ud_wave_stepping_options);
    if (run->model.scheme == UD_WAVE_RK4 && stepping->splitting != UD_WAVE_LIE)
        ud_notice(&run->job->monitor,
                  "RK4 does not split its steps, so splitting plays no part; leave out splitting "
                  "or method");
    if (ud_options_given(options, "max_steps"))
        ud_notice(&run->job->monitor,
                  "max_steps limits only the search for a ground state, and not this run; leave it "
                  "out");
}

static void warn_if_unsafe(ud_wave_run *run, double step)
{
    const ud_wave_model *model = &run->model;
    double end = ud_wave_is_exact(model, false) ? fmin(model->z, model->medium_length) : model->z;
    double taken = fmin(fabs(step), end - run->course.z);
    if (run->warned_of_step || is_controlled(model) || taken <= run->safe_step.step) return;
    run->warned_of_step = true;
    double e_folds = taken * ud_wave_backward_gain(model);
    if (e_folds > RUINOUS_E_FOLDS)
        ud_notice(&run->job->monitor,
                  "delta_z = %g%s is used as given, but Yoshida's backward steps then multiply "
                  "whatever is in the absorber, rounding too, by up to e^%.3g in power, which can "
                  "swamp the result; use strang, or a step below %.3g%s",
                  step, model->solver->unit, e_folds, run->safe_step.step, model->solver->unit);
    else
        ud_notice(
            &run->job->monitor,
            "delta_z = %g%s is used as given, but is above %.3g%s, where %s; compare the result "
            "with that of a shorter step",
            step, model->solver->unit, run->safe_step.step, model->solver->unit,
            run->safe_step.reason);
}

static undula_status load(ud_wave_run *run)
{
    ud_wave_scheme scheme = run->model.scheme;
    int fields = 1 + (scheme == UD_WAVE_RK4 ? UD_WAVE_RK4_FIELDS : 0);
    if (is_controlled(&run->model)) fields += 2;
    run->safe_step = ud_wave_safe_step(&run->model, &run->survey);
    return ud_wave_run_load(run, scheme == UD_WAVE_RK4, fields,
                            scheme == UD_WAVE_YOSHIDA ? UD_WAVE_SLOTS : 2);
}

/* Goes on from the field in `out`, under the options as they are now. */
static undula_status reread_options(ud_wave_run *run)
{
    ud_wave_model *model = &run->model;
    const ud_wave_model before = *model;
    if (ud_wave_solver_of(run->job->options) != before.solver)
        return ud_fail_because(UNDULA_EINVAL, "solver",
                               "a callback changed solver; change it between runs");
    ud_wave_checkpoint_stop(run);
    ud_wave_model_free(model);
    UD_TRY(ud_wave_model_read(run->job->options, run->out, run->out, run->on_potential, model));
    model->z = before.z;
    model->delta_z = before.delta_z;
    if (model->medium_length != before.medium_length)
        run->course.anchor = run->course.z, run->course.since_anchor = 0;
    if (before.equation.has_noise) model->equation.seed = before.equation.seed;
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) model->norms[j].dtype = 0;
    UD_TRY(check_stepping(model));
    UD_TRY(ud_wave_survey_input(model, &run->plan->crew, &run->survey));
    return load(run);
}

static undula_status call_back(ud_wave_run *run, const ud_wave_step *taken)
{
    double sign = run->stepper.sign, step = run->course.step;
    undula_wave_step seen = {.index = (int64_t)taken->index,
                             .z = run->course.z,
                             .taken = sign * taken->length,
                             .safe_delta_z = run->safe_step.step,
                             .delta_z = sign * step};
    run->is_committed = run->in_callback = true;
    int stops = run->on_step.function(run->on_step.context, &seen);
    run->in_callback = false;
    UD_TRY(run->callback_failure);
    if (stops) return ud_fail(UNDULA_ECANCELLED, "cancelled");

    if ((seen.field_changed || seen.options_changed) && !run->is_fetched)
        return ud_fail(UNDULA_EINVAL, "a callback changed the field or the options; it must call "
                                      "undula_wave_fetch_field first");
    /* A cavity's callbacks add drives and noise, which may fill the box and the spectrum. */
    if (seen.field_changed && run->model.solver->family == UD_WAVE_POLARITONS)
        ud_wave_looks_free(&run->looks);
    if (seen.options_changed)
        UD_TRY(reread_options(run));
    else if (seen.field_changed)
        UD_TRY(ud_wave_run_reload(run, run->out));
    if (seen.delta_z == sign * step) return UNDULA_OK;
    if (!(seen.delta_z * sign > 0) || isinf(seen.delta_z))
        return ud_fail_because(UNDULA_EINVAL, "delta_z",
                               "a callback set the step to %g; give a finite one of the same sign "
                               "as before",
                               seen.delta_z);
    warn_if_unsafe(run, seen.delta_z);
    ud_wave_course_set_step(&run->course, fabs(seen.delta_z));
    return UNDULA_OK;
}

static undula_status advance(ud_wave_run *run)
{
    ud_wave_step step;
    ud_wave_course after;
    run->is_fetched = false;
    bool leaps = ud_wave_may_leap(run);
    if (leaps) ud_wave_course_set_step(&run->course, run->model.z);
    if (is_controlled(&run->model) && !leaps) {
        UD_TRY(ud_wave_take_controlled_step(run, &step, &after));
    } else {
        UD_TRY(ud_wave_course_next(&run->course, &run->model, &step, &after));
        UD_TRY(ud_wave_record_within(run, &step));
        UD_TRY(ud_wave_take_step(&run->stepper, &step));
    }
    if (!leaps || run->course.steps == 0)
        run->summary.delta_z = run->stepper.sign * run->course.step;
    run->course = after;
    run->last_step = step;
    run->plan->crew.done = run->course.z / run->model.z;
    UD_TRY(ud_wave_watch_step(run));
    UD_TRY(ud_wave_look_if_due(run));
    if (run->on_step.function) UD_TRY(call_back(run, &step));
    UD_TRY(ud_wave_record_here(run));
    return ud_wave_checkpoint_pause(run, ud_progress(&run->job->monitor, run->plan->crew.done));
}

/* It has no reason if it was given. */
static ud_wave_bound first_step(const ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    if (ud_wave_may_leap(run))
        return (ud_wave_bound){model->z, "one step is exact for this linear equation"};
    if (!isnan(model->delta_z)) return (ud_wave_bound){fabs(model->delta_z), NULL};
    ud_wave_bound own = ud_wave_default_step(model, &run->survey);
    if (!model->batch.axes.dtype || model->batch.step == own.step) return own;
    return (ud_wave_bound){model->batch.step, "it is that of the whole batch"};
}

static void choose_step(ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    const ud_wave_bound step = first_step(run);
    if (step.reason)
        ud_job_explain(run->job, "step: %g%s, chosen because %s", step.step, model->solver->unit,
                       step.reason);
    else
        warn_if_unsafe(run, model->delta_z);
    ud_wave_course_set_step(&run->course, step.step);
    run->summary.delta_z = run->stepper.sign * step.step;
}

static void explain_steps(const ud_wave_run *run)
{
    static const char *const names[] = {"Lie", "Strang", "Yoshida", "RK4"};
    const ud_wave_model *model = &run->model;
    unsigned long long steps = run->course.steps;
    ud_job_explain(run->job, "run: %llu %s step%s", steps, names[model->scheme],
                   steps == 1 ? "" : "s");
    if (model->medium_length < model->z)
        ud_job_explain(run->job, "medium: a step ends with it, at %g%s", model->medium_length,
                       model->solver->unit);
    if (is_controlled(model))
        ud_job_explain(run->job, "tolerance: %g for each step; %llu more were tried and rejected",
                       model->tolerance, (unsigned long long)run->rejected_steps);
}

static undula_status attempt(ud_wave_run *run)
{
    UD_TRY(load(run));
    ud_wave_run_explain_grid(run);
    UD_TRY(ud_wave_records_begin(run));
    choose_step(run);
    run->rejected_steps = 0;
    ud_wave_warn_if_slow(run, run->model.z > 0 ? run->model.z / run->course.step : 0);
    UD_TRY(ud_wave_looks_begin(run));
    bool resumed = false;
    UD_TRY(ud_wave_checkpoint_resume(run, &resumed));
    if (!resumed) UD_TRY(ud_wave_record_here(run));
    ud_wave_watch_begin(run);
    while (run->course.z < run->model.z) UD_TRY(advance(run));
    explain_steps(run);
    UD_TRY(ud_wave_run_finish(run));
    return ud_wave_checkpoint_finish(run);
}

undula_status ud_wave_prepare_to_propagate(ud_wave_run *run)
{
    UD_TRY(ud_wave_foresee_growth(run));
    UD_TRY(check_stepping(&run->model));
    warn_of_idle_options(run);
    return ud_wave_records_read(run);
}

double ud_wave_steps_to_propagate(const ud_wave_run *run)
{
    return run->model.z > 0 ? ceil(run->model.z / first_step(run).step) : 0;
}

undula_status ud_wave_propagate(ud_wave_run *run)
{
    UD_TRY(ud_wave_run_on_backend(run, false, ud_wave_steps_to_propagate(run), attempt));
    return ud_wave_warn_if_outgrown(run);
}
