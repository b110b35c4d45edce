#include "circuit/stabilizer/frames/frames.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/bits.h"
#include "circuit/shots/shots.h"
#include "circuit/stabilizer/frames/cost.h"
#include "circuit/stabilizer/reference.h"

/* A step has 29 bits for a line. */
#define MOST_LINES 0x1p29

typedef struct sampler {
    const ud_circuit_task *task;
    ud_job *job;
    ud_shots *shots;
    ud_frame_sources sources;
    ud_frame_program forwards;
    ud_effects effects;

    const ud_frame_program *program; /* `forwards`, or the coins of the effects */
    int shift;
    size_t row_words, worker_words;
    uint64_t *room; /* each worker's lines, and then its rows */
} sampler;

/* ---- The run without noise ---- */

static bool misreads_unevenly(const ud_circuit_task *task, const ud_script *script)
{
    for (size_t i = 0; i < script->recordings.count; i++) {
        ud_misreading chances =
            ud_recording_misreading(task->wiring->circuit, &script->recordings.items[i]);
        if (chances.of[0] != chances.of[1]) return true;
    }
    return false;
}

bool ud_frames_need_reference(const ud_circuit_task *task, const ud_script *script)
{
    return !task->wants_detectors || misreads_unevenly(task, script);
}

/* For counts, whose columns are the classical bits. */
static undula_status find_bits(const sampler *s, uint64_t *bits)
{
    const ud_script *script = s->sources.script;
    UD_TRY(ud_stabilizer_reference_bits(script, s->task, s->job, bits));
    for (size_t i = 0; i < script->recordings.count; i++) {
        const ud_recording *recording = &script->recordings.items[i];
        bits[recording->bit / 64] ^= (uint64_t)recording->is_inverted << recording->bit % 64;
    }
    for (size_t bit = 0; bit < s->sources.columns->sums.count; bit++)
        if (!s->sources.columns->sums.items[bit].count) ud_set_bit(bits, bit, false);
    return UNDULA_OK;
}

static undula_status prepare(sampler *s, const ud_script *script)
{
    const ud_parities *columns = ud_shots_columns(s->shots);
    s->row_words = ud_bit_words(columns->sums.count);
    uint64_t *constant =
        ud_alloc_zeroed(s->row_words + ud_bit_words(script->recordings.count), sizeof *constant);
    if (!constant) return UNDULA_ENOMEM;
    uint64_t *found = constant + s->row_words;
    s->sources = (ud_frame_sources){.circuit = s->task->wiring->circuit,
                                    .script = script,
                                    .columns = columns,
                                    .columns_are_bits = !s->task->wants_detectors,
                                    .shots = s->task->shots,
                                    .found = found,
                                    .constant = constant};
    if (misreads_unevenly(s->task, script))
        UD_TRY(ud_stabilizer_reference(script, s->task, s->job, found));
    if (s->sources.columns_are_bits) UD_TRY(find_bits(s, constant));
    ud_mishap *mishaps;
    UD_TRY(ud_mishaps_make(s->sources.circuit, &mishaps));
    s->sources.mishaps = mishaps;
    return UNDULA_OK;
}

/* ---- Choosing a way ---- */

static undula_status choose(sampler *s, ud_frame_load *load)
{
    const uint64_t shots = s->task->shots;
    s->program = &s->forwards;
    *load = ud_load_of_program(&s->forwards, &s->sources);
    double work = ud_load_worth_tracing(load, shots),
           held = ud_frames_bytes(s->task, s->sources.script);
    while (work >= 1 && !ud_job_could_hold(s->job, held + work * UD_EFFECT_BYTES)) work /= 2;
    if (work < 1) return UNDULA_OK;
    UD_TRY(ud_effects_find(&s->effects, &s->forwards, &s->sources, s->job, work));
    const ud_frame_load traced = ud_load_of_effects(&s->effects, &s->sources);
    if (!s->effects.is_whole || ud_load_seconds(&traced, shots) >= ud_load_seconds(load, shots)) {
        ud_effects_free(&s->effects);
        return UNDULA_OK;
    }
    s->program = &s->effects.coins;
    *load = traced;
    return UNDULA_OK;
}

static void explain(const sampler *s, const ud_frame_load *load)
{
    if (s->effects.is_whole)
        ud_job_explain(s->job,
                       "frames: traced back to each error's effect and %zu fair coins; %.3g errors "
                       "a shot, in blocks of %zu shots",
                       s->effects.coin_count, load->errors + load->faults, (size_t)1 << s->shift);
    else
        ud_job_explain(s->job,
                       "frames: %.0f steps on %.0f bits and %.3g errors a shot, in blocks of %zu "
                       "shots",
                       load->steps, load->lines, load->errors, (size_t)1 << s->shift);
}

/* ---- Drawing ---- */

static undula_status draw_block(void *context, ud_shots *shots, ud_shot_block block)
{
    const sampler *s = context;
    ud_dice dice = ud_dice_start(s->task->seed, block.first >> s->shift);
    ud_frame_pace pace = {.job = s->job};
    ud_lines lines = {.words = s->room + (size_t)block.worker * s->worker_words,
                      .length = ud_bit(s->shift) / 64};
    uint64_t *rows = lines.words + s->program->lines * lines.length;
    int shift = 0;
    while (ud_bit(shift) < block.count) shift++;
    if (s->program->steps.count) {
        for (size_t k = 0; k < 4; k++)
            for (size_t i = 0; i < UD_LINE_GENERATORS; i++)
                lines.generators[k][i] = ud_dice_bits(&dice);
        UD_TRY(ud_frame_program_run(s->program, &pace, &lines, shift, &dice));
        const ud_shot_columns columns = {lines.words, s->sources.columns->sums.count, lines.length,
                                         block.count};
        ud_shots_turn(s->job, &columns, rows, s->row_words);
    } else {
        memset(rows, 0, block.count * s->row_words * sizeof *rows);
    }
    UD_TRY(ud_faults_strike(&s->effects.faults, &pace, rows, s->row_words, &dice));
    UD_TRY(ud_effects_strike(&s->effects, &pace, rows, s->row_words, shift, &dice));
    return ud_shots_put_rows(shots, block.worker, block.first, block.count, rows);
}

static undula_status sample(sampler *s, const ud_script *script)
{
    const ud_circuit_task *task = s->task;
    static const char what[] = "the Pauli frames", remedy[] = "use fewer threads, or fewer shots";
    UD_TRY(ud_effort_spend(task->effort, ud_frames_seconds(task, script)));
    UD_TRY(ud_shots_open(task, s->job, &s->shots));
    double bytes = ud_frames_bytes(task, script);
    UD_TRY(ud_job_reserve(s->job, bytes, 0, what, remedy));
    UD_TRY(prepare(s, script));
    UD_TRY(ud_frame_program_compile(&s->forwards, &s->sources, s->job));
    if ((double)s->forwards.lines >= MOST_LINES)
        return ud_fail(UNDULA_ELIMIT, "the circuit has over %.0f detectors", MOST_LINES);
    ud_frame_load load;
    UD_TRY(choose(s, &load));
    s->shift = ud_load_shift(&load, task->shots);
    ud_faults_set_block(&s->effects.faults, s->shift);
    s->worker_words = (s->program->lines + 64 * s->row_words) << s->shift >> 6;
    size_t workers = (size_t)ud_shots_threads(task, s->job, ud_bit(s->shift));
    if (workers > UD_FRAME_CORES)
        UD_TRY(ud_job_reserve(s->job,
                              bytes + (double)workers * ud_load_worker_bytes(&load, task->shots), 0,
                              what, remedy));
    s->room = ud_alloc_zeroed(workers * s->worker_words, sizeof *s->room);
    if (!s->room) return UNDULA_ENOMEM;
    explain(s, &load);
    const ud_blocking blocking = {ud_bit(s->shift), ud_bit(s->shift), (int)workers};
    return ud_shots_draw(s->shots, blocking, draw_block, s);
}

undula_status ud_frames_answer(const ud_circuit_task *task, ud_job *job, const ud_script *script)
{
    sampler s = {.task = task, .job = job};
    undula_status status = sample(&s, script);
    ud_free(s.room);
    ud_effects_free(&s.effects);
    ud_frame_program_close(&s.forwards);
    ud_free(s.sources.mishaps);
    ud_free(s.sources.constant);
    ud_shots_close(s.shots);
    return status;
}
