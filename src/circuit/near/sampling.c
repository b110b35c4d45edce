#include "circuit/near/sampling.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/near/cost.h"
#include "circuit/near/listing.h"
#include "circuit/shots/detectors.h"
#include "circuit/shots/shots.h"

/* Columns are formed for as many shots as make about these bytes. */
#define PIECE_BYTES 16384
#define LEAST_PIECE_WORDS 8

static size_t piece_words(size_t columns)
{
    size_t words = PIECE_BYTES / sizeof(uint64_t) / UD_MAX(columns, 1) / LEAST_PIECE_WORDS;
    return LEAST_PIECE_WORDS * UD_MAX(words, 1);
}

/* ---- Into a ledger ---- */

/* `room` is for the columns of the least piece, and for its rows. */
static undula_status enter_batch(ud_near_batch *batch, size_t count, uint64_t *room,
                                 ud_ledger *counts)
{
    ud_job *job = batch->engine.job;
    const size_t bits = batch->sampling->program->bits.count, words = counts->words;
    uint64_t *rows = room + bits * LEAST_PIECE_WORDS;
    for (size_t done = 0; done < count; done += 64 * LEAST_PIECE_WORDS) {
        const ud_shot_columns columns = {room, bits, LEAST_PIECE_WORDS,
                                         UD_MIN(count - done, 64 * LEAST_PIECE_WORDS)};
        memset(room, 0, bits * LEAST_PIECE_WORDS * sizeof *room);
        for (uint32_t bit = 0; bit < bits; bit++)
            ud_near_batch_read(batch, bit, done / 64, ud_bit_words(columns.shots),
                               room + bit * LEAST_PIECE_WORDS);
        ud_shots_turn(job, &columns, rows, words);
        if (ud_ledger_is_untidy(counts)) UD_TRY(ud_ledger_settle(counts, job));
        UD_TRY(ud_ledger_make_room(counts, job, columns.shots));
        for (size_t shot = 0; shot < columns.shots; shot++) {
            ud_cell *row = ud_ledger_row(counts, counts->count++);
            row->amount = 1;
            for (size_t w = 0; w < words; w++) row[1 + w].bits = rows[shot * words + w];
        }
        UD_TRY(ud_near_spend(&batch->engine, (double)columns.shots * UD_NEAR_ROW_SECONDS));
    }
    return UNDULA_OK;
}

undula_status ud_near_draw(ud_near_program *program, ud_near_engine *engine, ud_near_vector start,
                           uint64_t shots, uint64_t seed, ud_ledger *counts)
{
    if (ud_near_deals(program, shots))
        return ud_near_deal(program, engine, start, shots, seed, counts);
    ud_near_sampling sampling = {program, start, seed, .shots = shots};
    ud_near_sampling_divide(&sampling, 1);
    ud_near_batch batch = {
        &sampling, .engine = ud_near_engine_for(engine->job, engine->effort, engine->threads)};
    batch.engine.share = engine->share;
    uint64_t *room =
        ud_alloc(program->bits.count + 64 * counts->words, LEAST_PIECE_WORDS * sizeof *room);
    undula_status status = room ? UNDULA_OK : UNDULA_ENOMEM;
    for (uint64_t first = 0; !status && first < shots; first += sampling.batch) {
        size_t count = (size_t)UD_MIN(shots - first, sampling.batch);
        status = ud_near_batch_draw(&batch, first, count);
        if (!status) status = enter_batch(&batch, count, room, counts);
    }
    engine->unspent += batch.engine.unspent;
    ud_near_batch_close(&batch);
    ud_free(room);
    return status;
}

/* ---- Into a task's result ---- */

typedef struct crew {
    const ud_circuit_task *task;
    ud_near_sampling sampling;
    ud_near_batch *batches;
    const ud_parities *columns;
    uint64_t *noiseless; /* a bit for each column */
    size_t piece;        /* words */
    uint64_t *pieces;    /* one for each worker */
} crew;

static void form_columns(const crew *c, const ud_near_batch *batch, size_t first, size_t words,
                         uint64_t *to)
{
    for (size_t i = 0; i < c->columns->sums.count; i++, to += c->piece) {
        const ud_bit_sum *sum = &c->columns->sums.items[i];
        memset(to, sum->is_inverted != ud_get_bit(c->noiseless, i) ? 0xFF : 0, words * sizeof *to);
        for (uint32_t k = 0; k < sum->count; k++)
            ud_near_batch_read(batch, c->columns->bits.items[sum->first + k], first, words, to);
    }
}

static undula_status draw_block(void *context, ud_shots *shots, ud_shot_block block)
{
    const crew *c = context;
    ud_near_batch *batch = &c->batches[block.worker];
    size_t columns = c->columns->sums.count;
    uint64_t *piece = c->pieces + (size_t)block.worker * columns * c->piece;
    UD_TRY(ud_near_batch_draw(batch, block.first, block.count));
    for (size_t done = 0; done < block.count; done += 64 * c->piece) {
        size_t count = UD_MIN(block.count - done, 64 * c->piece);
        form_columns(c, batch, done / 64, ud_bit_words(count), piece);
        UD_TRY(
            ud_shots_put_columns(shots, block.worker, block.first + done, count, piece, c->piece));
        UD_TRY(ud_near_spend(&batch->engine,
                             (double)(count * ud_bit_words(columns)) * UD_NEAR_SHOT_SECONDS));
    }
    return UNDULA_OK;
}

static undula_status find_noiseless(crew *c, ud_near_engine *engine)
{
    const ud_near_program *program = c->sampling.program;
    uint64_t *bits = ud_alloc(ud_bit_words(program->bits.count), sizeof *bits);
    if (!bits) return UNDULA_ENOMEM;
    bool is_sure;
    undula_status status = ud_near_sure_shot(program, engine, c->sampling.start, bits, &is_sure);
    if (!status && is_sure) ud_detectors_of_bits(c->task->circuit, bits, c->noiseless);
    ud_free(bits);
    return status || is_sure ? status : ud_detectors_noiseless(c->task, engine->job, c->noiseless);
}

static undula_status draw_all(crew *c, ud_shots *shots, ud_near_engine *engine)
{
    size_t columns = c->columns->sums.count, workers = (size_t)c->sampling.workers;
    c->piece = piece_words(columns);
    c->noiseless = ud_alloc_zeroed(ud_bit_words(columns), sizeof *c->noiseless);
    c->pieces = ud_alloc(workers * columns * c->piece, sizeof *c->pieces);
    c->batches = ud_alloc_zeroed(workers, sizeof *c->batches);
    if (!c->noiseless || !c->pieces || !c->batches) return UNDULA_ENOMEM;
    if (c->task->wants_detectors) UD_TRY(find_noiseless(c, engine));
    for (size_t i = 0; i < workers; i++) {
        ud_near_batch *batch = &c->batches[i];
        batch->sampling = &c->sampling;
        batch->engine =
            ud_near_engine_for(engine->job, engine->effort, workers > 1 ? 1 : engine->threads);
        batch->engine.siblings = (int)workers;
        batch->engine.share = workers > 1 ? UD_NEAR_SHARE_OF_TWO : 1;
    }
    const ud_blocking blocking = {c->sampling.chunk, c->sampling.batch, c->sampling.workers};
    return ud_shots_draw(shots, blocking, draw_block, c);
}

/* Each worker has vectors of its own: at worst, one for each halving of its batch. */
static void divide_within_memory(ud_near_sampling *sampling, const ud_near_engine *engine)
{
    ud_near_sampling_divide(sampling, engine->threads);
    while (sampling->workers > 1) {
        double vectors = log2((double)sampling->batch) + 2;
        double each =
            ud_near_batch_bytes(sampling) + vectors * ud_near_vector_bytes(sampling->program->peak);
        if (ud_job_could_hold(engine->job, sampling->workers * each)) return;
        ud_near_sampling_divide(sampling, sampling->workers / 2);
    }
}

undula_status ud_near_answer_shots(const ud_circuit_task *task, const ud_near_program *program,
                                   ud_near_engine *engine)
{
    crew c = {task, .sampling = {program, ud_near_initial(task->wiring->circuit), task->seed,
                                 .shots = task->shots}};
    divide_within_memory(&c.sampling, engine);
    ud_shots *shots;
    undula_status status = ud_shots_open(task, engine->job, &shots);
    if (!status) c.columns = ud_shots_columns(shots);
    if (!status) status = draw_all(&c, shots, engine);
    ud_job_explain(engine->job, "shots: in batches of %zu on %d thread%s", c.sampling.batch,
                   c.sampling.workers, c.sampling.workers == 1 ? "" : "s");
    for (int i = 0; c.batches && i < c.sampling.workers; i++) ud_near_batch_close(&c.batches[i]);
    ud_shots_close(shots);
    ud_free(c.batches);
    ud_free(c.pieces);
    ud_free(c.noiseless);
    return status;
}
