#include "circuit/shots/keys.h"

#include <string.h>

#include "base/random.h"
#include "base/threads.h"
#include "circuit/lottery.h"
#include "circuit/shots/detectors.h"
#include "circuit/tally.h"

#define ITEMS_BETWEEN_REPORTS (1 << 18)
/* Each thread should touch its own huge pages. */
#define BYTES_OF_A_PART (4 << 20)
/* No branch makes a choice with a number this high. */
#define SEED_OF_RECORDS ((uint64_t)1 << 61)

static double bytes_of_records(const ud_circuit_task *task)
{
    return task->settings->memory ? (double)task->shots * sizeof(int64_t) : 0;
}

undula_status ud_keys_reserve(const ud_circuit_task *task, const ud_job *job)
{
    if (task->wants_detectors) return ud_detectors_reserve(task, job);
    return ud_job_reserve(job, bytes_of_records(task), 0, "the record of every shot",
                          "ask for fewer shots, or leave memory out");
}

static undula_status keep_likeliest(ud_ledger *ledger, size_t most)
{
    if (ledger->count <= most) return UNDULA_OK;
    ud_tally rows = {ud_alloc(ledger->count, sizeof *rows.items), .count = ledger->count};
    if (!rows.items) return UNDULA_ENOMEM;
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i] = (ud_outcome){i, ud_ledger_row(ledger, i)->amount};
    undula_status status = ud_tally_keep_likeliest(&rows, most, &(double){0});
    for (size_t i = 0; i < rows.count; i++)
        memmove(ud_ledger_row(ledger, i), ud_ledger_row(ledger, rows.items[i].bits),
                (ledger->words + 1) * sizeof(ud_cell));
    ledger->count = rows.count;
    ud_free(rows.items);
    return status;
}

/* With the terminating NUL. */
static size_t key_bytes(const undula_circuit *circuit)
{
    size_t bytes = 0;
    for (size_t i = 0; i < circuit->registers.count; i++) {
        const ud_register *shown = &circuit->registers.items[i];
        if (!shown->is_hidden && shown->info.bits) bytes += (size_t)shown->info.bits + 1;
    }
    return UD_MAX(bytes, 1);
}

/* The product has bit 7 - k of the byte at the top of its byte k. */
static char *write_digits(uint8_t byte, char *to)
{
    uint64_t digits = (byte * 0x8040201008040201 >> 7 & 0x0101010101010101) | 0x3030303030303030;
    memcpy(to, &digits, sizeof digits);
    return to + sizeof digits;
}

static void write_key(const undula_circuit *circuit, const ud_cell *row, char *key, size_t bytes)
{
    const uint8_t *bits = (const uint8_t *)(row + 1);
    char *to = key;
    for (size_t i = circuit->registers.count; i-- > 0;) {
        const ud_register *shown = &circuit->registers.items[i];
        if (shown->is_hidden || !shown->info.bits) continue;
        size_t first = shown->first, bit = first + (size_t)shown->info.bits;
        while (bit > first && bit % 8) *to++ = (char)('0' + ud_row_bit(row, --bit));
        for (; bit >= first + 8; bit -= 8) to = write_digits(bits[bit / 8 - 1], to);
        while (bit > first) *to++ = (char)('0' + ud_row_bit(row, --bit));
        *to++ = ' ';
    }
    key[bytes - 1] = '\0';
}

typedef struct listing {
    const undula_circuit *circuit;
    ud_job *job;
    const ud_ledger *ledger;
    char *keys;
    size_t stride, parts;
    int64_t *counts;
    double *probabilities;
} listing;

static void write_part(void *context, size_t part, int worker)
{
    (void)worker;
    const listing *l = context;
    if (part && ud_progress(&l->job->monitor, 1)) return;
    size_t end = ud_share_begin(l->ledger->count, part + 1, l->parts);
    for (size_t i = ud_share_begin(l->ledger->count, part, l->parts); i < end; i++) {
        const ud_cell *row = ud_ledger_row(l->ledger, i);
        write_key(l->circuit, row, l->keys + i * l->stride, l->stride);
        if (l->counts) l->counts[i] = (int64_t)row->amount;
        if (l->probabilities) l->probabilities[i] = row->amount;
    }
}

static undula_status report(ud_job *job, size_t item)
{
    return (item + 1) % ITEMS_BETWEEN_REPORTS ? UNDULA_OK : ud_progress(&job->monitor, 1);
}

static undula_status write_outcomes(const ud_circuit_task *task, ud_job *job,
                                    const ud_ledger *ledger)
{
    size_t stride = key_bytes(task->wiring->circuit), count = ledger->count;
    double held = (double)count * (double)((ledger->words + 1) * sizeof(ud_cell));
    double more = (double)count * (double)(stride + sizeof(double)) + bytes_of_records(task);
    UD_TRY(ud_job_reserve_more(job, held, held + more, "the list of outcomes",
                               "ask for fewer shots or outcomes"));
    bool is_sampled = task->question != UD_ASK_PROBABILITIES;
    char *keys = ud_alloc(count, stride);
    int64_t *counts = is_sampled ? ud_alloc(count, sizeof *counts) : NULL;
    double *probabilities = is_sampled ? NULL : ud_alloc(count, sizeof *probabilities);
    undula_circuit_result *result = task->result;
    result->outcome_count = count;
    result->keys = keys;
    result->key_stride = stride;
    result->counts = counts;
    result->probabilities = probabilities;
    if (!keys || (!counts && !probabilities)) return UNDULA_ENOMEM;
    size_t parts = count * (stride + sizeof(double)) / BYTES_OF_A_PART + 1;
    listing l = {task->wiring->circuit, job, ledger, keys, stride, parts, counts, probabilities};
    ud_parallel_for(parts > 1 ? job->threads : 1, parts, write_part, &l);
    return parts > 1 ? ud_progress(&job->monitor, 1) : UNDULA_OK;
}

/* Shots are independent, so given the counts every order is as likely: Fisher and Yates's shuffle.
 */
static undula_status shuffle(const ud_circuit_task *task, ud_job *job, const ud_ledger *ledger,
                             int64_t *records)
{
    uint64_t seed = ud_seed_after(task->seed, SEED_OF_RECORDS);
    size_t shot = 0;
    for (size_t outcome = 0; outcome < ledger->count; outcome++) {
        for (int64_t left = (int64_t)ud_ledger_row(ledger, outcome)->amount; left > 0;
             left--, shot++) {
            size_t place = (size_t)(ud_random_uniform(seed, 0, shot) * (double)(shot + 1));
            if (place < shot) records[shot] = records[place];
            records[UD_MIN(place, shot)] = (int64_t)outcome;
            UD_TRY(report(job, shot));
        }
    }
    return UNDULA_OK;
}

static undula_status write_records(const ud_circuit_task *task, ud_job *job,
                                   const ud_ledger *ledger)
{
    int64_t *records = ud_alloc(task->shots, sizeof *records);
    task->result->memory = records;
    return records ? shuffle(task, job, ledger, records) : UNDULA_ENOMEM;
}

/* `rows` has room for one more than the outcomes. */
static undula_status deal_detectors(const ud_circuit_task *task, ud_job *job,
                                    const ud_ledger *ledger, uint64_t *rows, int64_t *records)
{
    size_t words = ud_bit_words(ud_detectors_width(task->circuit));
    uint64_t *noiseless = rows + ledger->count * words;
    UD_TRY(ud_detectors_noiseless(task, job, noiseless));
    for (size_t i = 0; i < ledger->count; i++) {
        ud_detectors_of_bits(task->circuit, &ud_ledger_row(ledger, i)[1].bits, rows + i * words);
        for (size_t w = 0; w < words; w++) rows[i * words + w] ^= noiseless[w];
        UD_TRY(report(job, i));
    }
    UD_TRY(shuffle(task, job, ledger, records));
    UD_TRY(ud_detectors_open(task, job));
    for (size_t shot = 0; shot < task->shots; shot++) {
        ud_detectors_put(task->result, shot, 1, rows + (size_t)records[shot] * words, words);
        UD_TRY(report(job, shot));
    }
    return UNDULA_OK;
}

static undula_status write_detectors(const ud_circuit_task *task, ud_job *job,
                                     const ud_ledger *ledger)
{
    size_t words = (ledger->count + 1) * ud_bit_words(ud_detectors_width(task->circuit));
    double bytes = ((double)words + (double)task->shots) * sizeof(uint64_t);
    UD_TRY(ud_job_reserve(job, bytes + ud_detectors_bytes(task), 0,
                          "the table of every shot's detectors", "ask for fewer shots at a time"));
    uint64_t *rows = ud_alloc(words, sizeof *rows);
    int64_t *records = rows ? ud_alloc(task->shots, sizeof *records) : NULL;
    undula_status status =
        records ? deal_detectors(task, job, ledger, rows, records) : UNDULA_ENOMEM;
    ud_free(records);
    ud_free(rows);
    return status;
}

undula_status ud_keys_write(const ud_circuit_task *task, ud_job *job, ud_ledger *ledger,
                            size_t unlisted)
{
    if (task->wants_detectors) return write_detectors(task, job, ledger);
    bool is_sampled = task->question != UD_ASK_PROBABILITIES;
    size_t found = ledger->count + unlisted;
    if (!is_sampled) UD_TRY(keep_likeliest(ledger, (size_t)task->settings->max_outcomes));
    UD_TRY(write_outcomes(task, job, ledger));
    if (found > ledger->count)
        ud_notice(&job->monitor,
                  "listing the %zu likeliest of %zu outcomes; raise max_outcomes for more",
                  ledger->count, found);
    return is_sampled && task->settings->memory ? write_records(task, job, ledger) : UNDULA_OK;
}
