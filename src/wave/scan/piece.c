#include "wave/scan/piece.h"

#include <string.h>

static void note_down(void *notices, const char *message)
{
    ud_text_append(notices, message, strlen(message) + 1);
}

static undula_status set_up(const ud_wave_scan *scan, ud_wave_range range, ud_wave_run *run)
{
    const ud_wave_run *whole = scan->run;
    UD_TRY(ud_array_allocate(run->out));
    UD_TRY(ud_wave_model_narrow(&whole->model, range, run->out, &run->model));
    ud_wave_model_set_batch(&run->model, &scan->terms.batch,
                            whole->model.equation.first_member + range.first);
    /* The values that the whole has seen last only until the next call. */
    if (run->on_potential.function) UD_TRY(ud_wave_potential_call(&run->model, 0));
    run->survey = whole->survey;
    ud_wave_run_staff(run);
    UD_TRY(ud_wave_run_sum_power(run, &run->model.input, &run->summary.power_in));
    return ud_wave_records_read(run);
}

static void collect(ud_wave_run *run, ud_wave_yield *yield)
{
    undula_array *results = run->records.results;
    yield->steps = (uint64_t)run->summary.steps;
    yield->measures = (uint64_t)results[UD_WAVE_POSITIONS].shape[0];
    yield->delta_z = run->summary.delta_z;
    yield->power_in = run->summary.power_in;
    yield->resumed_at = run->summary.resumed_at;
    memcpy(yield->results, results, sizeof yield->results);
    memset(results, 0, sizeof yield->results);
    yield->powers =
        (undula_array){run->powers, UNDULA_FLOAT64, 1, {(int64_t)run->model.input.count}};
    run->powers = NULL;
}

undula_status ud_wave_run_piece(const ud_wave_scan *scan, ud_wave_keeper keeper, ud_text *letter)
{
    const ud_wave_run *whole = scan->run;
    const ud_wave_cover cover = ud_wave_letter_cover(letter);
    ud_wave_yield yield = {.field = ud_wave_members_like(whole, cover.range.count)};
    ud_wave_run run = {whole->job, whole->plan, &yield.field, .on_potential = whole->on_potential};
    ud_callbacks *callbacks = &whole->job->monitor.callbacks;
    callbacks->notice = scan->terms.is_heard ? note_down : NULL;
    callbacks->notice_context = &yield.notices;
    letter->length -= UD_WAVE_COVER_BYTES;
    keeper.saved = cover.subject == UD_WAVE_SAVED ? letter : NULL;

    undula_status status = set_up(scan, cover.range, &run);
    if (!status && scan->journal && !scan->errand->relaxes)
        status = ud_wave_checkpoint_entrust(&run, scan->journal, keeper);
    if (!status) status = (scan->errand->relaxes ? ud_wave_relax : ud_wave_propagate)(&run);
    if (!status) collect(&run, &yield);
    if (!status) status = ud_wave_yield_write(cover.range, &yield, letter);
    callbacks->notice = NULL;
    whole->plan->crew.monitor = &whole->job->monitor; /* the checkpoint's ends here */
    ud_wave_run_free(&run);
    ud_wave_yield_free(&yield);
    return status;
}
