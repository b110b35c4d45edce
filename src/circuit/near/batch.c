#include "circuit/near/batch.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/bits.h"
#include "circuit/near/cost.h"
#include "circuit/shots/shots.h"

#define MOST_CHUNK 16384
#define LEAST_CHUNKS 16
#define CHUNK_BYTES (512 << 10)
/* A larger batch shares more vectors, and leaves the cache. */
#define LEAST_BATCH_BYTES 2e6
#define MOST_BATCH_BYTES 1.28e8
#define BATCH_BYTES_PER_SECOND 2e12 /* that one shot takes */
/* Keeps planes off the same lines of the cache. */
#define PADDING_WORDS 8
#define SQUARE_WORDS UD_NEAR_SQUARE_WORDS
#define DIGIT_BITS 8
#define FEW_TO_SORT 24
#define STREAM_OF_LATES ((uint64_t)1 << 62)

/* ---- Sizes ---- */

static size_t most_words(const ud_near_program *p)
{
    size_t words = 0;
    for (size_t i = 0; i < p->episodes.count; i++)
        words = UD_MAX(words, p->episodes.items[i].words);
    return words;
}

static double bytes_per_shot(const ud_near_program *p)
{
    double planes = (double)(p->tape.planes - p->tape.first_kept + 1) / 8;
    return planes + (p->episodes.count ? 8 * (double)most_words(p) + 3 * sizeof(uint32_t) : 0);
}

void ud_near_sampling_divide(ud_near_sampling *sampling, int threads)
{
    const ud_near_program *p = sampling->program;
    size_t chunk = MOST_CHUNK;
    while (chunk > 512 && (double)chunk / 8 * p->tape.planes > CHUNK_BYTES) chunk /= 2;
    while (chunk > 64 && (chunk * LEAST_CHUNKS > sampling->shots ||
                          (double)chunk * bytes_per_shot(p) > MOST_BATCH_BYTES))
        chunk /= 2;
    double seconds = 0;
    for (size_t i = 0; i < p->episodes.count; i++) seconds += p->episodes.items[i].seconds;
    double bytes =
        fmin(fmax(seconds * BATCH_BYTES_PER_SECOND, LEAST_BATCH_BYTES), MOST_BATCH_BYTES);
    uint64_t chunks = (sampling->shots + chunk - 1) / chunk;
    uint64_t most = (uint64_t)fmax(bytes / bytes_per_shot(p) / (double)chunk, 1);

    /* Threads that take batches repeat the work that their shots have in common. */
    bool shares_passes = p->peak >= UD_NEAR_SHARED_WIDTH + (ud_near_is_noisy(p) ? 4 : 1);
    double each = seconds + UD_NEAR_SHOT_SECONDS + p->tape.hazard * UD_NEAR_ERROR_SECONDS;
    bool is_brief = (double)sampling->shots * each < UD_NEAR_THREAD_SECONDS;
    uint64_t workers = shares_passes || is_brief ? 1 : UD_MAX(UD_MIN(chunks, (uint64_t)threads), 1);
    uint64_t batches = UD_MAX((chunks + most * workers - 1) / (most * workers), 1) * workers;
    sampling->chunk = chunk;
    sampling->batch = chunk * UD_MAX((chunks + batches - 1) / batches, 1);
    batches = (sampling->shots + sampling->batch - 1) / sampling->batch;
    sampling->workers = workers > 1 ? (int)UD_MIN(batches, (uint64_t)threads) : 1;
}

static void *carve(char *block, size_t *used, size_t count, size_t size)
{
    void *piece = block ? block + *used : NULL;
    *used += (count * size + 63) / 64 * 64;
    return piece;
}

/* Gives the bytes of its block, which may be NULL. */
static size_t lay_out(ud_near_batch *b, char *block)
{
    const ud_near_sampling *s = b->sampling;
    const ud_near_program *p = s->program;
    size_t used = 0, words = most_words(p), shots = p->episodes.count ? s->batch : 0;
    ud_near_planes *planes = &b->planes;
    size_t padding = s->chunk > 512 ? PADDING_WORDS : 0;
    planes->passing_stride = s->chunk / 64 + padding;
    planes->kept_stride = s->batch / 64 + padding;
    planes->passing = carve(block, &used, p->tape.first_kept, 8 * planes->passing_stride);
    planes->kept =
        carve(block, &used, p->tape.planes - p->tape.first_kept, 8 * planes->kept_stride);
    /* The last square of signs may read a little past the last plane, and uses none of that. */
    b->square = carve(block, &used, 64 * words, sizeof *b->square);
    b->signs = carve(block, &used, shots, 8 * words);
    b->touched = carve(block, &used, shots / 64, 8);
    b->seeds = carve(block, &used, p->outcomes.count, sizeof *b->seeds);
    b->outcomes = carve(block, &used, p->outcomes.count, sizeof *b->outcomes);
    b->lanes =
        carve(block, &used, 1, ud_near_flock_bytes(UD_MIN(p->peak, UD_NEAR_LANE_WIDTH), words));
    b->tree.flips = carve(block, &used, UD_NEAR_DEPTHS + 1, 8 * words);
    b->tree.order = carve(block, &used, shots, sizeof(uint32_t));
    b->tree.spare = carve(block, &used, shots, sizeof(uint32_t));
    b->tree.strays = carve(block, &used, shots, sizeof(uint32_t));
    return used;
}

double ud_near_batch_bytes(const ud_near_sampling *sampling)
{
    return (double)lay_out(&(ud_near_batch){.sampling = sampling}, NULL);
}

static undula_status open_batch(ud_near_batch *b)
{
    const ud_near_program *p = b->sampling->program;
    double bytes = b->engine.held = ud_near_batch_bytes(b->sampling);
    UD_TRY(ud_job_reserve(b->engine.job, bytes * b->engine.siblings, 0, "the batch of shots",
                          "ask for fewer shots, or use fewer threads"));
    b->block = ud_alloc((size_t)bytes, 1);
    if (!b->block) return UNDULA_ENOMEM;
    lay_out(b, b->block);
    b->tree.engine = &b->engine;
    for (size_t i = 0; i < p->outcomes.count; i++) {
        b->seeds[i] = ud_seed_after(ud_seed_after(b->sampling->seed, 0), i);
        b->outcomes[i] = ud_near_plane(&p->tape, &b->planes, p->outcomes.items[i].plane);
    }
    return UNDULA_OK;
}

void ud_near_batch_close(ud_near_batch *batch)
{
    for (size_t i = 0; i < UD_NEAR_DEPTHS; i++) ud_free(batch->tree.rooms[i].reals);
    ud_near_engine_close(&batch->engine);
    ud_free(batch->block);
}

/* ---- Signs ---- */

/* Turns the episode's planes into a row for each shot, and marks the shots that have any sign.
 * Gives the number of signs. */
static size_t gather_signs(ud_near_batch *b, const ud_near_episode *e, size_t count)
{
    const ud_near_program *p = b->sampling->program;
    const uint32_t *planes = e->words ? p->signs.items + 64 * e->first_word : NULL;
    size_t signs = 64 * e->words;
    while (signs && planes[signs - 1] == UD_NEAR_NONE) signs--;
    memset(b->touched, 0, ud_bit_words(count) * sizeof *b->touched);
    memset(b->square, 0, 64 * e->words * sizeof *b->square);
    for (size_t done = 0; signs && done < count; done += 64 * SQUARE_WORDS) {
        const ud_shot_columns columns = {b->square[0], 64 * e->words, SQUARE_WORDS,
                                         UD_MIN(count - done, 64 * SQUARE_WORDS)};
        uint64_t touched[SQUARE_WORDS] = {0};
        for (size_t tag = 0; tag < signs; tag++) {
            const uint64_t *from = ud_near_plane(&p->tape, &b->planes, planes[tag]) + done / 64;
            for (size_t w = 0; w < SQUARE_WORDS; w++) touched[w] |= from[w];
            memcpy(b->square[tag ^ 63], from, sizeof *b->square);
        }
        memcpy(b->touched + done / 64, touched, sizeof touched);
        ud_shots_turn(b->engine.job, &columns, b->signs + done * e->words, e->words);
    }
    return signs;
}

static size_t list_shots(const uint64_t *touched, uint64_t inverted, size_t count, uint32_t *to)
{
    size_t listed = 0;
    for (size_t w = 0; w < ud_bit_words(count); w++) {
        uint64_t left = touched[w] ^ inverted;
        if (64 * w + 64 > count) left &= ud_low_bits((int)(count % 64));
        while (left) to[listed++] = (uint32_t)(64 * w) + (uint32_t)ud_pop_bit(&left);
    }
    return listed;
}

static bool is_before(const uint64_t *a, const uint64_t *b, size_t words)
{
    for (size_t w = 0; w < words; w++)
        if (a[w] != b[w]) return a[w] < b[w];
    return false;
}

/* A radix sort from the first digit, so that long rows are read only until they differ. */
static void sort_shots(const ud_near_batch *b, uint32_t *shots, size_t count, size_t words,
                       size_t tag, size_t end)
{
    for (; count > FEW_TO_SORT && tag < end; tag += DIGIT_BITS) {
        const uint64_t *column = b->signs + tag / 64;
        const int shift = 64 - DIGIT_BITS - (int)(tag % 64);
        uint32_t places[(1 << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++) places[(uint8_t)(column[shots[i] * words] >> shift)]++;
        size_t largest = 0;
        for (size_t digit = 0; digit < 1 << DIGIT_BITS; digit++)
            if (places[digit] > places[largest]) largest = digit;
        if (places[largest] == count) continue;
        for (size_t digit = 0; digit < 1 << DIGIT_BITS; digit++) places[digit + 1] += places[digit];
        for (size_t i = count; i-- > 0;)
            b->tree.spare[--places[(uint8_t)(column[shots[i] * words] >> shift)]] = shots[i];
        memcpy(shots, b->tree.spare, count * sizeof *shots);
        for (size_t digit = 0; digit < 1 << DIGIT_BITS; digit++)
            if (digit != largest && places[digit + 1] - places[digit] > 1)
                sort_shots(b, shots + places[digit], places[digit + 1] - places[digit], words,
                           tag + DIGIT_BITS, end);
        shots += places[largest];
        count = places[largest + 1] - places[largest];
    }
    for (size_t i = 1; tag < end && i < count; i++) {
        uint32_t shot = shots[i];
        size_t at = i;
        for (; at && is_before(b->signs + shot * words, b->signs + shots[at - 1] * words, words);
             at--)
            shots[at] = shots[at - 1];
        shots[at] = shot;
    }
}

/* ---- Drawing ---- */

static undula_status fly(ud_near_batch *b, const ud_near_episode *e)
{
    ud_near_flock flock = b->tree.flock;
    size_t piece = 16 * (size_t)(1e-5 / e->lane_seconds + 1);
    for (size_t left = flock.count; left; left -= flock.count, flock.shots += flock.count) {
        flock.count = UD_MIN(left, piece);
        UD_TRY(ud_near_spend(&b->engine, (double)flock.count * e->lane_seconds));
        b->engine.loops->fly(&flock);
    }
    return UNDULA_OK;
}

static undula_status run_episode(ud_near_batch *b, const ud_near_episode *e, uint64_t first,
                                 size_t count)
{
    const ud_near_program *p = b->sampling->program;
    const ud_near_vector start = e->first_step ? ud_near_initial(NULL) : b->sampling->start;
    ud_near_tree *t = &b->tree;
    t->episode = e;
    t->count = count;
    t->has_lanes = b->engine.loops->fly && !start.width && e->peak <= UD_NEAR_LANE_WIDTH;
    t->flock = (ud_near_flock){.steps = p->steps.items + e->first_step,
                               .step_count = e->step_count,
                               .shots = t->strays,
                               .words = e->words,
                               .signs = b->signs,
                               .flips = p->flips.items + e->first_flip,
                               .first_outcome = e->first_outcome,
                               .seeds = b->seeds + e->first_outcome,
                               .first_shot = first,
                               .outcomes = b->outcomes + e->first_outcome,
                               .room = b->lanes};
    size_t signs = gather_signs(b, e, count);
    if (t->has_lanes && e->lane_seconds < UD_NEAR_SORTING_SECONDS) {
        for (uint32_t shot = 0; shot < count; shot++) t->strays[t->flock.count++] = shot;
        return fly(b, e);
    }
    size_t plain = list_shots(b->touched, UINT64_MAX, count, t->order);
    size_t others = list_shots(b->touched, 0, count, t->order + plain);
    sort_shots(b, t->order + plain, others, e->words, 0, signs);
    b->engine.unspent +=
        (double)count * UD_NEAR_DEAL_SECONDS + (double)others * UD_NEAR_SORTING_SECONDS;
    UD_TRY(ud_near_tree_grow(t, start));
    return fly(b, e);
}

static void follow_links(ud_near_batch *b, const ud_near_episode *e, size_t words)
{
    const ud_near_program *p = b->sampling->program;
    size_t bits = p->bits.count, later = bits + 64 * (e->first_word + e->words);
    for (uint32_t i = e->first_outcome; i < e->first_outcome + e->outcome_count; i++) {
        const ud_near_source *source = &p->outcomes.items[i];
        for (size_t k = source->first; k < source->first + source->count; k++) {
            size_t sink = p->links.items[k];
            if (sink >= bits && sink < later) continue;
            uint64_t *plane = ud_near_plane(&p->tape, &b->planes, ud_near_sink_plane(p, sink));
            b->engine.loops->toggle(plane, b->outcomes[i], words);
        }
        b->engine.unspent += (double)source->count * ud_near_plane_seconds(words);
    }
}

/* Draws at the greater chance, and keeps a share of those that have the other value. */
static void misread_late(const ud_near_program *p, const ud_near_planes *planes, ud_dice dice)
{
    for (size_t i = 0; i < p->lates.count; i++) {
        const ud_near_late *late = &p->lates.items[i];
        uint64_t *plane = ud_near_plane(&p->tape, planes, late->bit.plane),
                 end = 64 * planes->words;
        double most = fmax(late->of[0], late->of[1]);
        const ud_rarity rarity = ud_rarity_of(most);
        for (uint64_t at = 0; (at = ud_dice_next(&dice, rarity, at, end)) < end; at++) {
            double chance = late->of[ud_get_bit(plane, at) ^ late->bit.is_inverted];
            plane[at / 64] ^= (uint64_t)(ud_dice_uniform(&dice) * most < chance) << at % 64;
        }
    }
}

double ud_near_chunk_seconds(const ud_near_program *program, size_t words)
{
    size_t planes = program->tape.moves.count + 2 * program->coins.count + program->outcomes.count;
    return (double)planes * ud_near_plane_seconds(words) +
           64 * (double)words * program->tape.hazard * UD_NEAR_ERROR_SECONDS;
}

void ud_near_play_chunk(const ud_near_program *program, const ud_near_loops *loops,
                        const ud_near_planes *planes, ud_dice *dice)
{
    const ud_near_tape *tape = &program->tape;
    for (size_t i = 0; i < program->coins.count; i++) {
        uint64_t *plane = ud_near_plane(tape, planes, program->coins.items[i].plane);
        for (size_t w = 0; w < planes->words; w++) plane[w] = ud_dice_bits(dice);
    }
    for (size_t i = 0; i < program->outcomes.count; i++)
        memset(ud_near_plane(tape, planes, program->outcomes.items[i].plane), 0, 8 * planes->words);
    ud_near_tape_play(tape, loops, planes, dice);
}

static ud_near_planes chunk_at(const ud_near_batch *b, size_t done, size_t count)
{
    ud_near_planes planes = b->planes;
    planes.kept += done / 64;
    planes.words = ud_bit_words(UD_MIN(count - done, b->sampling->chunk));
    return planes;
}

undula_status ud_near_batch_draw(ud_near_batch *batch, uint64_t first, size_t count)
{
    const ud_near_sampling *s = batch->sampling;
    const ud_near_program *p = s->program;
    if (!batch->block) UD_TRY(open_batch(batch));
    for (size_t done = 0; done < count; done += s->chunk) {
        const ud_near_planes planes = chunk_at(batch, done, count);
        UD_TRY(ud_near_spend(&batch->engine, ud_near_chunk_seconds(p, planes.words)));
        ud_dice dice = ud_dice_start(s->seed, (first + done) / s->chunk);
        ud_near_play_chunk(p, batch->engine.loops, &planes, &dice);
    }
    for (size_t i = 0; i < p->episodes.count; i++) {
        UD_TRY(run_episode(batch, &p->episodes.items[i], first, count));
        follow_links(batch, &p->episodes.items[i], ud_bit_words(count));
    }
    for (size_t done = 0; p->lates.count && done < count; done += s->chunk) {
        const ud_near_planes planes = chunk_at(batch, done, count);
        misread_late(p, &planes,
                     ud_dice_start(s->seed, STREAM_OF_LATES + (first + done) / s->chunk));
    }
    return UNDULA_OK;
}

void ud_near_batch_read(const ud_near_batch *batch, uint32_t bit, size_t first, size_t words,
                        uint64_t *to)
{
    const ud_near_program *p = batch->sampling->program;
    const ud_near_bit *own = &p->bits.items[bit];
    if (own->plane != UD_NEAR_NONE)
        batch->engine.loops->toggle(to, ud_near_plane(&p->tape, &batch->planes, own->plane) + first,
                                    words);
    for (size_t w = 0; own->is_inverted && w < words; w++) to[w] = ~to[w];
}
