#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "wave/checkpoint/file.h"
#include "wave/model/settings.h"
#include "wave/run/run.h"

#define PATIENCE 0.7         /* seconds, for a step and a save after Ctrl-C */
#define BYTES_PER_SECOND 2e8 /* until a save has been timed */

static bool exists(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0;
}

/* Fails unless the file is this run's. */
static undula_status peek(const ud_wave_run *run, ud_wave_state *state)
{
    ud_tape tape;
    undula_status status = ud_wave_checkpoint_read_state(run, &tape, state);
    ud_input_close(tape.stream);
    return status;
}

static undula_status check_path(const char *path)
{
    struct stat file;
    bool is_file = *path && strcmp(path, "-") != 0 && (stat(path, &file) || S_ISREG(file.st_mode));
    ud_output trial = {0};
    undula_status status = is_file ? ud_output_open(path, &trial) : UNDULA_OK;
    if (status) return ud_fail_because(status, "checkpoint", "checkpoint: %s", undula_last_error());
    is_file &= trial.draft != NULL;
    ud_output_close(&trial, UNDULA_ECANCELLED); /* which discards it */
    if (is_file) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "checkpoint",
                           "checkpoint is '%s'; name a file, not a folder, a stream or a device",
                           ud_quoted(path).text);
}

static const ud_wave_record_settings *settings_of(const ud_wave_run *run)
{
    return ud_options_values(run->job->options, &ud_wave_record_options);
}

undula_status ud_wave_checkpoint_check(const ud_wave_run *run)
{
    if (settings_of(run)->checkpoint) return check_path(settings_of(run)->checkpoint);
    if (!ud_options_given(run->job->options, "checkpoint_seconds")) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "checkpoint_seconds",
                           "checkpoint_seconds goes with checkpoint; name the file too");
}

undula_status ud_wave_checkpoint_entrust(ud_wave_run *run, const char *path, ud_wave_keeper keeper)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    own->keeper = keeper;
    own->interval = settings_of(run)->checkpoint_seconds;
    ud_callbacks notices = run->job->monitor.callbacks;
    notices.progress = NULL;
    ud_monitor_start(&own->deaf, &notices, false);
    own->path = ud_copy_string(path, strlen(path));
    return own->path ? UNDULA_OK : UNDULA_ENOMEM;
}

undula_status ud_wave_checkpoint_open(ud_wave_run *run)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    if (!settings_of(run)->checkpoint) return UNDULA_OK;
    UD_TRY(ud_wave_checkpoint_entrust(run, settings_of(run)->checkpoint, (ud_wave_keeper){0}));
    UD_TRY(ud_wave_identify(run, &own->identity));
    if (!exists(own->path)) return UNDULA_OK;
    ud_wave_state state;
    UD_TRY(peek(run, &state));
    run->model.equation.seed = state.seed;
    return UNDULA_OK;
}

/* The field passes through `out`, unless that would round it. */
static bool needs_buffer(const ud_wave_run *run)
{
    return ud_wave_arithmetic(run) == UD_DOUBLE && run->out->dtype == UNDULA_COMPLEX64;
}

double ud_wave_checkpoint_bytes(const ud_wave_run *run)
{
    if (!run->checkpoint.path || !needs_buffer(run)) return 0;
    return (double)ud_array_count(run->out) * (double)ud_dtype_bytes(UNDULA_COMPLEX128);
}

static undula_status borrow_field(ud_wave_run *run, undula_array *field)
{
    *field = *run->out;
    if (!needs_buffer(run)) {
        run->is_committed |= run->out->data == run->model.in.data;
        return UNDULA_OK;
    }
    field->data = NULL;
    field->dtype = UNDULA_COMPLEX128;
    return ud_array_allocate(field);
}

static void return_field(const ud_wave_run *run, const undula_array *field)
{
    if (needs_buffer(run)) ud_free(field->data);
}

static void take_up(ud_wave_run *run, const ud_wave_state *state)
{
    const ud_wave_model *model = &run->model;
    run->course = state->course;
    run->rejected_steps = state->rejected_steps;
    run->summary.delta_z = state->delta_z;
    run->summary.resumed_at = state->course.z;
    run->checkpoint.saved_steps = state->course.steps;
    ud_wave_looks_schedule(run);
    if (state->owed_length > 0) {
        run->last_step = (ud_wave_step){.scheme = model->scheme,
                                        .from = state->owed_from,
                                        .length = state->owed_length,
                                        .in_medium = state->owed_from < model->medium_length,
                                        .is_noisy = true,
                                        .index = state->course.steps - 1};
        ud_wave_owe_end_of(&run->stepper, &run->last_step);
    }
    for (int topic = 0; topic < UD_WAVE_TOPICS; topic++)
        ud_wave_report_finding(run, (ud_wave_topic)topic, state->findings[topic]);
    ud_job_explain(run->job, "checkpoint: resumed at %s = %g%s, after %llu steps",
                   model->solver->position, run->course.z, model->solver->unit,
                   (unsigned long long)run->course.steps);
    if (run->on_step.function || run->on_potential.function)
        ud_notice(&run->job->monitor,
                  "the run resumes at %s = %g%s, and its callbacks are not called for what came "
                  "before; if they have changed, delete %s",
                  model->solver->position, run->course.z, model->solver->unit,
                  run->checkpoint.path);
}

undula_status ud_wave_checkpoint_resume(ud_wave_run *run, bool *resumed)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    own->saved_steps = UINT64_MAX;
    *resumed = own->keeper.keep ? own->keeper.saved != NULL : own->path && exists(own->path);
    undula_status status = UNDULA_OK;
    if (*resumed) {
        ud_tape tape;
        ud_wave_state state;
        undula_array field = {0};
        status = ud_wave_checkpoint_read_state(run, &tape, &state);
        if (!status) status = borrow_field(run, &field);
        if (!status) status = ud_wave_checkpoint_read_arrays(run, &tape, &state, &field);
        if (!status) status = ud_wave_run_reload(run, &field);
        if (!status) take_up(run, &state);
        return_field(run, &field);
        ud_input_close(tape.stream);
    }
    own->saved_at = own->paused_at = ud_clock();
    return status;
}

static ud_wave_state state_of(const ud_wave_run *run)
{
    const ud_wave_records *records = &run->records;
    ud_wave_state state = {.identity = run->checkpoint.identity,
                           .real_bytes = ud_real_bytes(ud_wave_arithmetic(run)),
                           .seed = run->model.equation.has_noise ? run->model.equation.seed : 0,
                           .course = run->course,
                           .delta_z = run->summary.delta_z,
                           .rejected_steps = run->rejected_steps,
                           .snapshots = records->snapshots_taken,
                           .measures = (uint64_t)records->results[UD_WAVE_POSITIONS].shape[0]};
    if (run->stepper.owes)
        state.owed_from = run->last_step.from, state.owed_length = run->last_step.length;
    memcpy(state.findings, run->looks.findings, sizeof state.findings);
    return state;
}

/* A checkpoint only guards a run, so one that cannot be written does not end it. */
static undula_status write_or_warn(ud_wave_run *run, ud_wave_state *state,
                                   const undula_array *field)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    /* Another program may have put a file there since the run began. */
    bool has_file = !own->keeper.keep && exists(own->path);
    undula_status status = has_file ? peek(run, &(ud_wave_state){0}) : UNDULA_OK;
    if (!status) status = ud_wave_checkpoint_write(run, state, field);
    if (!status) own->saved_steps = run->course.steps;
    if (!status || status == UNDULA_ECANCELLED) return status;
    if (!own->has_failed) {
        ud_notice(&run->job->monitor, "the run goes on without its latest checkpoint: %s",
                  undula_last_error());
        ud_job_explain(run->job, "checkpoint: not saved: %s", undula_last_error());
    }
    own->has_failed = true;
    return UNDULA_OK;
}

static undula_status save(ud_wave_run *run)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    if (own->has_stopped || own->saved_steps == run->course.steps) return UNDULA_OK;
    double started = ud_clock();
    UD_TRY(ud_wave_end_diffraction(&run->stepper));
    UD_TRY(ud_wave_check_all_finite(run)); /* NaN must not replace a sound field */
    ud_wave_state state = state_of(run);
    undula_array field;
    undula_status status = borrow_field(run, &field);
    if (!status && (needs_buffer(run) || !run->is_fetched))
        status = run->plan->engine->store(run->plan->state, &field);
    if (!status) status = write_or_warn(run, &state, &field);
    return_field(run, &field);
    own->saved_at = ud_clock();
    own->save_seconds = own->saved_at - started;
    return status;
}

static double seconds_to_save(const ud_wave_run *run)
{
    if (run->checkpoint.save_seconds > 0) return run->checkpoint.save_seconds;
    double fields = 1 + (double)run->records.snapshots_taken;
    return fields * (double)ud_array_count(run->out) * 2 *
           (double)ud_real_bytes(ud_wave_arithmetic(run)) / BYTES_PER_SECOND;
}

undula_status ud_wave_checkpoint_pause(ud_wave_run *run, undula_status progress)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    if (!own->path) return progress;
    /* A step that is cancelled midway leaves nothing to save, so a quick one is let finish. */
    double now = ud_clock();
    bool is_quick = now - own->paused_at + seconds_to_save(run) < PATIENCE;
    run->plan->crew.monitor = is_quick ? &own->deaf : &run->job->monitor;
    bool is_due = now - own->saved_at >= own->interval && run->course.z < run->model.z;
    if (progress ? is_quick : is_due) UD_TRY(save(run));
    own->paused_at = ud_clock();
    if (!progress) return UNDULA_OK;
    if (own->saved_steps != run->course.steps || own->keeper.keep)
        return ud_fail(progress, "cancelled");
    return ud_fail(progress, "cancelled; saved at %s = %g%s in %s", run->model.solver->position,
                   run->course.z, run->model.solver->unit, own->path);
}

undula_status ud_wave_checkpoint_finish(ud_wave_run *run)
{
    return run->checkpoint.path && !run->checkpoint.keeper.keep ? save(run) : UNDULA_OK;
}

void ud_wave_checkpoint_stop(ud_wave_run *run)
{
    ud_wave_checkpoint *own = &run->checkpoint;
    if (own->path && !own->has_stopped)
        ud_notice(&run->job->monitor,
                  "a callback has changed a parameter, which the same call would not know to do "
                  "on resuming, so %s is not written after %s = %g%s; make each stretch a run of "
                  "its own",
                  own->path, run->model.solver->position, run->course.z, run->model.solver->unit);
    own->has_stopped = true;
}
