#include "wave/checkpoint/file.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "wave/run/run.h"

#define NAME "undula wave checkpoint\n"
#define VERSION 1
#define MOST_STEPS 0x1p53
#define CAUSE "checkpoint"

static void pass_finding(ud_tape *tape, ud_wave_finding *finding)
{
    uint64_t words[] = {finding->evidence, finding->plane, finding->axis};
    for (size_t i = 0; i < UD_COUNT(words); i++) ud_tape_word(tape, &words[i]);
    ud_tape_real(tape, &finding->z);
    ud_tape_real(tape, &finding->share);
    finding->evidence = (ud_wave_evidence)UD_MIN(words[0], (uint64_t)UD_WAVE_EVIDENCES);
    finding->plane = words[1];
    finding->axis = words[2];
}

static void pass_state(ud_tape *tape, ud_wave_state *state)
{
    ud_wave_identity_pass(tape, &state->identity);
    ud_wave_course *course = &state->course;
    uint64_t *words[] = {&state->real_bytes,    &state->seed,      &course->steps,
                         &course->since_anchor, &state->snapshots, &state->measures,
                         &state->rejected_steps};
    double *reals[] = {&course->z,        &course->anchor,     &course->step,
                       &state->owed_from, &state->owed_length, &state->delta_z};
    for (size_t i = 0; i < UD_COUNT(words); i++) ud_tape_word(tape, words[i]);
    for (size_t i = 0; i < UD_COUNT(reals); i++) ud_tape_real(tape, reals[i]);
    _Static_assert(UD_WAVE_TOPICS == 3, "another topic needs another version");
    for (size_t i = 0; i < UD_WAVE_TOPICS; i++) pass_finding(tape, &state->findings[i]);
    ud_tape_seal(tape);
}

static void pass_arrays(ud_tape *tape, const ud_wave_run *run, const ud_wave_state *state,
                        const undula_array *field)
{
    ud_tape_array(tape, field, state->real_bytes == sizeof(float) ? UD_SINGLE : UD_DOUBLE);
    for (size_t i = 0; i < state->snapshots; i++) {
        undula_array snapshot = ud_wave_snapshot_at(run, i);
        ud_tape_array(tape, &snapshot, ud_dtype_precision(snapshot.dtype));
    }
    for (int result = UD_WAVE_POSITIONS; state->measures && result <= UD_WAVE_WIDTHS; result++)
        ud_tape_array(tape, &run->records.results[result], UD_DOUBLE);
    ud_tape_seal(tape);
}

static undula_status refuse_damaged(const char *path)
{
    return ud_fail_because(UNDULA_EINVAL, CAUSE,
                           "the checkpoint %s is damaged or cut short; restore it from a copy, or "
                           "delete it to start again",
                           path);
}

static undula_status status_of(const ud_tape *tape, const char *path)
{
    if (tape->fault == UD_TAPE_CANCELLED) return ud_fail(UNDULA_ECANCELLED, "cancelled");
    if (tape->fault == UD_TAPE_DAMAGED) return refuse_damaged(path);
    if (!tape->fault) return UNDULA_OK;
    return ud_fail_because(UNDULA_EFAILED, CAUSE, "cannot %s %s: %s",
                           tape->reads ? "read" : "write", path, strerror(errno));
}

static undula_status read_name(ud_tape *tape, const char *path)
{
    char name[sizeof NAME] = "";
    uint64_t version = 0;
    ud_tape_bytes(tape, name, sizeof name);
    if (tape->fault != UD_TAPE_FAILED && memcmp(name, NAME, sizeof name) != 0)
        return ud_fail_because(UNDULA_EINVAL, CAUSE,
                               "%s is there already, and is not a wave checkpoint; name another "
                               "file, or delete that one",
                               path);
    ud_tape_word(tape, &version);
    UD_TRY(status_of(tape, path));
    if (version == 0 || version > UINT16_MAX) return refuse_damaged(path);
    if (version <= VERSION) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, CAUSE,
                           "the checkpoint %s has format version %d, and this release reads %d; "
                           "use the newer release that wrote it",
                           path, (int)version, VERSION);
}

static double size_of(const ud_tape *tape)
{
    struct stat file;
    if (tape->memory) return (double)tape->memory->length;
    return fstat(fileno(tape->stream), &file) == 0 ? (double)file.st_size : -1;
}

/* A right checksum proves no good faith, and these numbers size and index arrays. */
static bool fits_run(const ud_wave_run *run, const ud_wave_state *state, const ud_tape *tape)
{
    const ud_wave_course *course = &state->course;
    double measures = (double)state->measures * (double)run->model.input.count * sizeof(double);
    bool fits = measures <= size_of(tape) &&
                (state->measures == 0) == (run->records.measure_every == 0) &&
                state->snapshots <= run->records.snapshot_count &&
                (state->real_bytes == sizeof(float) || state->real_bytes == sizeof(double)) &&
                course->since_anchor <= course->steps && (double)course->steps < MOST_STEPS &&
                0 <= course->anchor && course->anchor <= course->z && course->z <= run->model.z &&
                isfinite(course->step) && (course->step > 0 || course->z == run->model.z) &&
                0 <= state->owed_from && state->owed_from <= course->z && 0 <= state->owed_length &&
                isfinite(state->owed_length);
    for (size_t i = 0; i < UD_WAVE_TOPICS; i++) {
        const ud_wave_finding *finding = &state->findings[i];
        fits &= finding->evidence < UD_WAVE_EVIDENCES && finding->plane < run->model.input.count &&
                finding->axis < run->model.solver->rank;
    }
    return fits;
}

undula_status ud_wave_checkpoint_read_state(const ud_wave_run *run, ud_tape *tape,
                                            ud_wave_state *state)
{
    const char *path = run->checkpoint.path;
    *state = (ud_wave_state){0};
    *tape = (ud_tape){
        .reads = true, .monitor = run->plan->crew.monitor, .memory = run->checkpoint.keeper.saved};
    if (!tape->memory) UD_TRY(ud_input_open(path, &tape->stream));
    UD_TRY(read_name(tape, path));
    pass_state(tape, state);
    UD_TRY(status_of(tape, path));
    const char *differs =
        ud_wave_difference(run->job->options, &state->identity, &run->checkpoint.identity);
    if (differs)
        return ud_fail_because(UNDULA_EINVAL, CAUSE,
                               "the checkpoint %s is of another run, with a different %s; repeat "
                               "that run's call exactly, name another file, or delete that one",
                               path, differs);
    return fits_run(run, state, tape) ? UNDULA_OK : refuse_damaged(path);
}

undula_status ud_wave_checkpoint_read_arrays(ud_wave_run *run, ud_tape *tape,
                                             const ud_wave_state *state, const undula_array *field)
{
    UD_TRY(ud_wave_records_resume(&run->records, state->snapshots, state->measures));
    pass_arrays(tape, run, state, field);
    bool has_more = tape->memory ? tape->at < tape->memory->length : fgetc(tape->stream) != EOF;
    if (!tape->fault && has_more) tape->fault = UD_TAPE_DAMAGED;
    return status_of(tape, run->checkpoint.path);
}

static undula_status write_tape(ud_tape tape, const ud_wave_run *run, ud_wave_state *state,
                                const undula_array *field)
{
    tape.monitor = run->plan->crew.monitor;
    tape.done = run->plan->crew.done;
    ud_tape_bytes(&tape, (char[]){NAME}, sizeof NAME);
    ud_tape_word(&tape, &(uint64_t){VERSION});
    pass_state(&tape, state);
    pass_arrays(&tape, run, state, field);
    return status_of(&tape, run->checkpoint.path);
}

undula_status ud_wave_checkpoint_write(const ud_wave_run *run, ud_wave_state *state,
                                       const undula_array *field)
{
    const ud_wave_keeper *keeper = &run->checkpoint.keeper;
    if (keeper->keep) {
        ud_text bytes = {0};
        undula_status status = write_tape((ud_tape){.memory = &bytes}, run, state, field);
        if (!status) status = keeper->keep(keeper->context, &bytes);
        ud_text_free(&bytes);
        return status;
    }
    ud_output output;
    UD_TRY(ud_output_open(run->checkpoint.path, &output));
    return ud_output_close(&output,
                           write_tape((ud_tape){.stream = output.stream}, run, state, field));
}
