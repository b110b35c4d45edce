#include "wave/scan/letters.h"

#include "base/memory.h"
#include "wave/scan/scan.h"

undula_status ud_wave_letter_close(ud_text *letter, ud_wave_cover cover)
{
    uint64_t words[] = {cover.subject, cover.range.first, cover.range.count};
    ud_tape tape = {.memory = letter};
    for (size_t i = 0; i < UD_COUNT(words); i++) ud_tape_word(&tape, &words[i]);
    return ud_text_status(letter);
}

ud_wave_cover ud_wave_letter_cover(const ud_text *letter)
{
    if (letter->length < UD_WAVE_COVER_BYTES) return (ud_wave_cover){.subject = UD_WAVE_STOP};
    uint64_t words[3];
    ud_text end = {letter->data + letter->length - UD_WAVE_COVER_BYTES,
                   .length = UD_WAVE_COVER_BYTES};
    ud_tape tape = {.memory = &end, .reads = true};
    for (size_t i = 0; i < UD_COUNT(words); i++) ud_tape_word(&tape, &words[i]);
    return (ud_wave_cover){(ud_wave_subject)UD_MIN(words[0], (uint64_t)UD_WAVE_STOP),
                           {words[1], words[2]}};
}

static undula_array list_of(undula_dtype dtype, size_t count)
{
    return (undula_array){.dtype = dtype, .rank = 1, .shape = {(int64_t)count}};
}

static void shape_arrays(const ud_wave_run *whole, bool relaxes, size_t members,
                         ud_wave_yield *yield)
{
    const ud_wave_solver *solver = whole->model.solver;
    size_t planes = members * solver->components, rows = yield->measures;
    undula_array *results = yield->results;
    yield->field = ud_wave_members_like(whole, members);
    yield->powers = list_of(UNDULA_FLOAT64, planes);
    results[UD_WAVE_SNAPSHOTS] =
        list_of(yield->field.dtype, whole->records.snapshot_count * ud_array_count(&yield->field));
    results[UD_WAVE_POSITIONS] = list_of(UNDULA_FLOAT64, rows);
    results[UD_WAVE_POWERS] = results[UD_WAVE_PEAKS] = list_of(UNDULA_FLOAT64, rows * planes);
    results[UD_WAVE_CENTRES] = results[UD_WAVE_WIDTHS] =
        list_of(UNDULA_FLOAT64, rows * planes * solver->rank);
    results[UD_WAVE_CHEMICAL_POTENTIALS] = list_of(UNDULA_FLOAT64, relaxes ? planes : 0);
}

static void pass_numbers(ud_tape *tape, ud_wave_yield *yield, uint64_t *notice_bytes)
{
    uint64_t *words[] = {&yield->steps, &yield->measures, notice_bytes};
    double *reals[] = {&yield->delta_z, &yield->power_in, &yield->resumed_at};
    for (size_t i = 0; i < UD_COUNT(words); i++) ud_tape_word(tape, words[i]);
    for (size_t i = 0; i < UD_COUNT(reals); i++) ud_tape_real(tape, reals[i]);
}

static undula_status pass_array(ud_tape *tape, undula_array *array)
{
    if (!array->dtype || !ud_array_count(array)) return UNDULA_OK;
    if (tape->reads) UD_TRY(ud_array_allocate(array));
    ud_tape_array(tape, array, ud_dtype_precision(array->dtype));
    return UNDULA_OK;
}

static undula_status pass_arrays(ud_tape *tape, ud_wave_yield *yield)
{
    UD_TRY(pass_array(tape, &yield->field));
    UD_TRY(pass_array(tape, &yield->powers));
    for (size_t i = 0; i < UD_WAVE_RESULTS; i++) UD_TRY(pass_array(tape, &yield->results[i]));
    return UNDULA_OK;
}

undula_status ud_wave_yield_write(ud_wave_range range, ud_wave_yield *yield, ud_text *letter)
{
    ud_tape tape = {.memory = letter};
    letter->length = 0;
    pass_numbers(&tape, yield, &(uint64_t){yield->notices.length});
    ud_text_append(letter, ud_text_string(&yield->notices), yield->notices.length);
    letter->failed |= yield->notices.failed;
    UD_TRY(pass_arrays(&tape, yield));
    return ud_wave_letter_close(letter, (ud_wave_cover){UD_WAVE_FINISHED, range});
}

static undula_status refuse_yield(void)
{
    return ud_fail_because(UNDULA_EINVAL, "checkpoint", "a piece of the scan does not fit it");
}

undula_status ud_wave_yield_read(const ud_wave_run *whole, bool relaxes, ud_text *letter,
                                 ud_wave_yield *yield)
{
    *yield = (ud_wave_yield){0};
    size_t members = ud_wave_letter_cover(letter).range.count;
    ud_tape tape = {.memory = letter, .reads = true};
    uint64_t notice_bytes = 0;
    pass_numbers(&tape, yield, &notice_bytes);
    if (tape.fault || !members || notice_bytes > letter->length - tape.at ||
        yield->steps > INT64_MAX || yield->measures > letter->length / sizeof(double) / members ||
        (yield->measures == 0) != (whole->records.measure_every == 0))
        return refuse_yield();
    ud_text_append(&yield->notices, letter->data + tape.at, notice_bytes);
    UD_TRY(ud_text_status(&yield->notices));
    tape.at += notice_bytes;
    shape_arrays(whole, relaxes, members, yield);
    UD_TRY(pass_arrays(&tape, yield));
    return tape.fault || letter->length - tape.at != UD_WAVE_COVER_BYTES ? refuse_yield()
                                                                         : UNDULA_OK;
}

void ud_wave_yield_free(ud_wave_yield *yield)
{
    ud_text_free(&yield->notices);
    ud_free(yield->field.data);
    ud_free(yield->powers.data);
    for (size_t i = 0; i < UD_WAVE_RESULTS; i++) ud_free(yield->results[i].data);
    *yield = (ud_wave_yield){0};
}
