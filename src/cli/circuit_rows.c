#include "cli/circuit_rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "circuit/shots/long_runs.h"
#include "cli/terminal.h"

/* The batches depend on the circuit alone, so that a seed repeats them. */
#define BATCH_BYTES 0x1p25
#define LEAST_BATCH 1024
/* What a shot takes besides its key, when each has an outcome of its own. */
#define BYTES_OF_AN_OUTCOME 32
#define BUFFER_BYTES (1 << 18)

/* Rows on their way to a stream. */
typedef struct writer {
    FILE *stream;
    bool is_packed;
    uint8_t *buffer; /* with room for a row beyond BUFFER_BYTES */
    size_t bits;     /* in it; as text, a byte for each */
} writer;

static void flush(writer *w)
{
    fwrite(w->buffer, 1, w->is_packed ? w->bits / 8 : w->bits, w->stream);
    w->bits = 0;
}

static void end_row(writer *w)
{
    if (w->is_packed)
        w->bits += -w->bits % 8;
    else
        w->buffer[w->bits++] = '\n';
    if (w->bits >= (size_t)BUFFER_BYTES * (w->is_packed ? 8 : 1)) flush(w);
}

/* The spare bits of the last byte are 0. */
static void put_bits(writer *w, const uint8_t *bytes, size_t count)
{
    const size_t shift = w->bits % 8, length = (count + 7) / 8;
    uint8_t *to = w->buffer + (w->is_packed ? w->bits / 8 : w->bits);
    w->bits += count;
    if (w->is_packed && !shift) {
        memcpy(to, bytes, length);
    } else if (w->is_packed) {
        for (size_t i = 0; i < length; i++) {
            to[i] |= (uint8_t)(bytes[i] << shift);
            to[i + 1] = (uint8_t)(bytes[i] >> (8 - shift));
        }
    } else {
        for (size_t i = 0; i < length; i++) {
            /* Byte k keeps bit k, which the sum carries to its top. */
            const uint64_t spread = bytes[i] * 0x0101010101010101U & 0x8040201008040201U;
            const uint64_t digits =
                ((spread + 0x7F7F7F7F7F7F7F7FU) >> 7 & 0x0101010101010101U) | 0x3030303030303030U;
            memcpy(to + 8 * i, &digits, sizeof digits);
        }
    }
}

static void write_parities(writer *w, const undula_circuit_result *result, bool has_detectors,
                           bool has_logicals)
{
    const size_t detectors = result->detector_count, logicals = result->logical_count;
    for (size_t shot = 0; shot < (size_t)result->shots; shot++) {
        if (has_detectors) put_bits(w, result->detectors + shot * ((detectors + 7) / 8), detectors);
        if (has_logicals) put_bits(w, result->logicals + shot * ((logicals + 7) / 8), logicals);
        end_row(w);
    }
    flush(w);
}

/* A key has the first bit rightmost, and spaces between registers. Returns how many bits it has. */
static size_t pack_key(const char *key, size_t length, uint8_t *bytes)
{
    size_t count = 0;
    memset(bytes, 0, length / 8 + 1);
    for (uint64_t digits; length >= 8; length -= 8, count += 8) {
        memcpy(&digits, key + length - 8, sizeof digits);
        if (~digits & 0x1010101010101010U) break; /* a space */
        bytes[count / 8] = (uint8_t)((digits & 0x0101010101010101U) * 0x8040201008040201U >> 56);
    }
    while (length-- > 0) {
        bytes[count / 8] |= (uint8_t)((key[length] & 1) << count % 8);
        count += key[length] != ' ';
    }
    return count;
}

static void write_records(writer *w, const undula_circuit_result *result, uint8_t *row)
{
    const size_t length = strlen(result->keys);
    for (size_t shot = 0; shot < (size_t)result->shots; shot++) {
        const char *key = cli_circuit_key(result, (size_t)result->memory[shot]);
        put_bits(w, row, pack_key(key, length, row));
        end_row(w);
    }
    flush(w);
}

static undula_status write_batch(const cli_row_streams *to, const undula_circuit_result *result)
{
    const size_t room = result->key_stride + result->detector_count + result->logical_count + 16;
    uint8_t *buffer = ud_alloc(BUFFER_BYTES + 2 * room, 1);
    if (!buffer) return UNDULA_ENOMEM;
    const bool is_shared = to->detectors == to->logicals;
    writer w = {.is_packed = to->is_packed, .buffer = buffer};
    cli_terminal_clear();
    if ((w.stream = to->records)) write_records(&w, result, buffer + BUFFER_BYTES + room);
    if ((w.stream = to->detectors)) write_parities(&w, result, true, is_shared);
    if ((w.stream = to->logicals) && !is_shared) write_parities(&w, result, false, true);
    ud_free(buffer);
    return UNDULA_OK;
}

/* Closing the stream then tells of it. */
static bool has_failed(const cli_row_streams *to)
{
    return (to->records && ferror(to->records)) || (to->detectors && ferror(to->detectors)) ||
           (to->logicals && ferror(to->logicals));
}

static int64_t batch_size(const undula_circuit *circuit, bool has_records)
{
    const size_t parities = circuit->detectors.sums.count + circuit->logicals.sums.count;
    const uint32_t key = circuit->clbits ? circuit->clbits : circuit->qubits;
    const double row = has_records ? 1.25 * key + BYTES_OF_AN_OUTCOME : (double)parities / 8 + 2;
    return UD_MAX((int64_t)(BATCH_BYTES / row) / LEAST_BATCH, 1) * LEAST_BATCH;
}

/* The shots of this run, which may be a shard. */
typedef struct batches {
    int64_t shots, size, shards;
} batches;

static undula_status plan_batches(const cli_circuit_answers *answers, bool has_records,
                                  batches *out)
{
    undula_options *options = answers->call->options;
    const ud_circuit_settings *settings = ud_options_values(options, &ud_circuit_options);
    ud_shard shard;
    UD_TRY(ud_shard_of_options(options, &shard));
    *out = (batches){0, batch_size(answers->circuit, has_records), (int64_t)UD_MAX(shard.count, 1)};
    UD_TRY(ud_shard_shots(shard, settings->shots, &out->shots));
    if (out->shots > out->size && ud_options_given(options, "checkpoint"))
        return ud_fail_because(UNDULA_EINVAL, "checkpoint",
                               "a checkpoint holds one batch of rows, which is %" PRId64
                               " shots of this circuit, not %" PRId64
                               "; divide the job with --shard, or leave --checkpoint out",
                               out->size, out->shots);
    return has_records ? undula_options_set(options, "memory", "true") : UNDULA_OK;
}

/* The library takes its shard's part of what it is asked. */
static undula_status ask_for(undula_options *options, const batches *all, int64_t count)
{
    if (all->shots <= all->size) return UNDULA_OK;
    return undula_options_set_integer(options, "shots", count * all->shards);
}

undula_status cli_circuit_ask_one_batch(const cli_circuit_answers *answers, bool has_records,
                                        ud_text *explanation)
{
    batches all;
    UD_TRY(plan_batches(answers, has_records, &all));
    if (all.shots > all.size)
        ud_text_add(explanation,
                    "batches: %" PRId64 " shots are drawn %" PRId64
                    " at a time; what follows is for one batch",
                    all.shots, all.size);
    return ask_for(answers->call->options, &all, all.size);
}

static undula_status draw(cli_circuit_answers *answers, const cli_row_streams *to,
                          undula_circuit_result **result)
{
    const undula_options *options = answers->call->options;
    UD_TRY(to->has_records ? undula_circuit_simulate(answers->circuit, options, result)
                           : undula_circuit_sample_detectors(answers->circuit, options, result));
    answers->error_bound = UD_MAX(answers->error_bound, (*result)->error_bound);
    return write_batch(to, *result);
}

undula_status cli_circuit_write_rows(cli_circuit_answers *answers, const cli_row_streams *to,
                                     undula_circuit_result **first)
{
    undula_options *options = answers->call->options;
    batches all;
    UD_TRY(plan_batches(answers, to->has_records, &all));
    const int64_t shots = all.shots;
    for (int64_t done = 0; done < shots; done += all.size) {
        uint64_t stops = has_failed(to);
        UD_TRY(ud_ranks_largest(answers->call->ranks, &stops, 1));
        if (stops) break;
        const int64_t count = UD_MIN(all.size, shots - done);
        cli_terminal_narrow((double)done / (double)shots, (double)count / (double)shots);
        UD_TRY(ask_for(options, &all, count));
        if (!done) {
            UD_TRY(draw(answers, to, first));
            continue;
        }
        const double seed = 0x1p53 * ud_random_uniform((uint64_t)(*first)->seed, 0, (uint64_t)done);
        UD_TRY(undula_options_set_integer(options, "seed", (int64_t)seed));
        UD_TRY(undula_options_set(options, "describe", NULL));
        undula_options_on_notice(options, NULL, NULL);
        undula_circuit_result *later;
        const undula_status status = draw(answers, to, &later);
        if (!status) answers->report.seconds += later->report->seconds;
        undula_circuit_result_destroy(later);
        UD_TRY(status);
    }
    (*first)->shots = shots;
    return UNDULA_OK;
}
