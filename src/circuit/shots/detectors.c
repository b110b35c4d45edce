#include "circuit/shots/detectors.h"

#include <string.h>

#include "base/memory.h"

static size_t bytes_of(size_t bits)
{
    return (bits + 7) / 8;
}

undula_status ud_detectors_check(const ud_circuit_task *task)
{
    if (task->settings->probabilities)
        return ud_fail_because(UNDULA_EINVAL, "probabilities",
                               "detectors are sampled shot by shot; leave probabilities out");
    if (task->settings->memory)
        return ud_fail_because(UNDULA_EINVAL, "memory",
                               "detectors always come shot by shot; leave memory out");
    if (ud_detectors_width(task->circuit)) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "the circuit has no detectors or observables; declare them in "
                                  "Stim's format, with DETECTOR or OBSERVABLE_INCLUDE");
}

double ud_detectors_bytes(const ud_circuit_task *task)
{
    const undula_circuit *circuit = task->circuit;
    size_t row = bytes_of(circuit->detectors.sums.count) + bytes_of(circuit->logicals.sums.count);
    return (double)task->settings->shots * (double)row;
}

undula_status ud_detectors_reserve(const ud_circuit_task *task, const ud_job *job)
{
    const double copies = task->checkpoint ? 3 : 1; /* its entry, and the file's bytes */
    return ud_job_reserve(job, copies * ud_detectors_bytes(task), 0,
                          "the table of every shot's detectors", "ask for fewer shots at a time");
}

undula_status ud_detectors_open(const ud_circuit_task *task, const ud_job *job)
{
    UD_TRY(ud_detectors_reserve(task, job));
    undula_circuit_result *result = task->result;
    result->detector_count = task->circuit->detectors.sums.count;
    result->logical_count = task->circuit->logicals.sums.count;
    result->detectors = ud_alloc(task->shots, bytes_of(result->detector_count));
    if (result->detectors)
        result->logicals = ud_alloc(task->shots, bytes_of(result->logical_count));
    return result->logicals ? UNDULA_OK : UNDULA_ENOMEM;
}

/* `count` bits from `first`, at most 64. */
static uint64_t bits_at(const uint64_t *row, size_t first, size_t count)
{
    size_t shift = first % 64;
    uint64_t word = row[first / 64] >> shift;
    if (shift + count > 64) word |= row[first / 64 + 1] << (64 - shift);
    return word & UINT64_MAX >> (64 - count);
}

/* Words are little-endian, as the result's bytes are. A row's last word runs on into the next rows,
 * which are written later; so the last few rows, and only they, end byte by byte. */
static void put_bits(uint8_t *to, size_t count, const uint64_t *rows, size_t stride, size_t first,
                     size_t bits)
{
    if (!bits) return;
    const size_t bytes = bytes_of(bits), whole = (bits - 1) / 64, rest = bytes - 8 * whole;
    const size_t careful = UD_MIN(count, (8 - rest + bytes - 1) / bytes);
    if (first % 64 + bits <= 64) {
        const uint64_t *words = rows + first / 64, mask = UINT64_MAX >> (64 - bits);
        for (; count > careful; count--, to += bytes, words += stride)
            memcpy(to, &(uint64_t){*words >> first % 64 & mask}, 8);
        rows = words - first / 64;
    }
    for (; count; count--, to += bytes, rows += stride) {
        if (whole && !first) memcpy(to, rows, 8 * whole);
        for (size_t w = 0; first && w < whole; w++)
            memcpy(to + 8 * w, &(uint64_t){bits_at(rows, first + 64 * w, 64)}, 8);
        uint64_t last = bits_at(rows, first + 64 * whole, bits - 64 * whole);
        if (count > careful)
            memcpy(to + 8 * whole, &last, 8);
        else
            for (size_t i = 0; i < rest; i++) to[8 * whole + i] = (uint8_t)(last >> 8 * i);
    }
}

void ud_detectors_put(const undula_circuit_result *result, uint64_t first, size_t count,
                      const uint64_t *rows, size_t stride)
{
    const size_t detectors = result->detector_count, logicals = result->logical_count;
    put_bits(result->detectors + first * bytes_of(detectors), count, rows, stride, 0, detectors);
    put_bits(result->logicals + first * bytes_of(logicals), count, rows, stride, detectors,
             logicals);
}

void ud_detectors_pass(ud_parcel *parcel, const undula_circuit_result *result,
                       const ud_tickets *shots)
{
    const size_t detectors = bytes_of(result->detector_count);
    const size_t logicals = bytes_of(result->logical_count);
    for (size_t i = 0; i < shots->count; i++) {
        const uint64_t first = shots->items[i].first, count = ud_ticket_size(shots->items[i]);
        ud_parcel_bytes(parcel, result->detectors + first * detectors, count * detectors);
        ud_parcel_bytes(parcel, result->logicals + first * logicals, count * logicals);
    }
}

undula_status ud_detectors_broadcast(const ud_circuit_task *task, ud_ranks *ranks)
{
    const undula_circuit_result *result = task->result;
    UD_TRY(ud_ranks_broadcast(ranks, 0, result->detectors,
                              task->shots * bytes_of(result->detector_count)));
    return ud_ranks_broadcast(ranks, 0, result->logicals,
                              task->shots * bytes_of(result->logical_count));
}

static void set_parities(const ud_parities *list, const uint64_t *bits, uint64_t *row, size_t at)
{
    for (size_t i = 0; i < list->sums.count; i++, at++) {
        const ud_bit_sum *sum = &list->sums.items[i];
        bool value = sum->is_inverted;
        for (size_t k = 0; k < sum->count; k++)
            value ^= ud_get_bit(bits, list->bits.items[sum->first + k]);
        row[at / 64] |= (uint64_t)value << at % 64;
    }
}

void ud_detectors_of_bits(const undula_circuit *circuit, const uint64_t *bits, uint64_t *row)
{
    memset(row, 0, ud_bit_words(ud_detectors_width(circuit)) * sizeof *row);
    set_parities(&circuit->detectors, bits, row, 0);
    set_parities(&circuit->logicals, bits, row, circuit->detectors.sums.count);
}
