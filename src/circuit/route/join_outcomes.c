/* The outcomes and the amplitudes of a circuit, from those of its independent parts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "circuit/result.h"
#include "circuit/route/division.h"
#include "circuit/route/running.h"
#include "circuit/shots/keys.h"
#include "circuit/tally.h"

/* What a part's answer adds to the rows so far. `own` has its outcomes in their order. */
typedef undula_status (*combiner)(ud_division *division, ud_ledger *rows, ud_ledger *own,
                                  const undula_circuit_result *answer);

static undula_status add_blank_rows(ud_ledger *ledger, const ud_job *job, size_t count)
{
    UD_TRY(ud_ledger_make_room(ledger, job, count));
    memset(ledger->cells, 0, count * (ledger->words + 1) * sizeof(ud_cell));
    for (size_t i = 0; i < count; i++) ud_ledger_row(ledger, i)->amount = 1;
    ledger->count = count;
    return UNDULA_OK;
}

static undula_status read_keys(const ud_division *division, const ud_part *part,
                               const undula_circuit_result *answer, ud_ledger *own)
{
    UD_TRY(add_blank_rows(own, division->job, answer->outcome_count));
    for (size_t i = 0; i < own->count; i++) {
        ud_cell *row = ud_ledger_row(own, i);
        const uint32_t *bit = part->shown.items + part->shown.count;
        for (const char *digit = answer->keys + i * answer->key_stride; *digit; digit++) {
            if (*digit == ' ') continue;
            bit--;
            row[1 + *bit / 64].bits |= (uint64_t)(*digit == '1') << *bit % 64;
        }
        if (answer->probabilities) row->amount = answer->probabilities[i];
    }
    return UNDULA_OK;
}

static undula_status join_part(ud_division *division, size_t index, combiner combine,
                               ud_ledger *rows)
{
    undula_circuit_result *answer = NULL;
    ud_ledger own = {.words = rows->words};
    undula_status status = ud_division_ask(division, index, (ud_circuit_task){0}, &answer);
    if (!status && answer->outcome_count) {
        division->task->result->error_bound += answer->error_bound;
        status = read_keys(division, &division->parts.of[index], answer, &own);
        if (!status) status = combine(division, rows, &own, answer);
    }
    ud_free(own.cells);
    undula_circuit_result_destroy(answer);
    return status;
}

static undula_status join_rows(ud_division *division, size_t first_rows, combiner combine,
                               ud_ledger *rows)
{
    const ud_circuit_task *task = division->task;
    bool wants_answer = !task->settings->analyze;
    rows->words = UD_MAX(ud_bit_words(task->wiring->circuit->clbits), 1);
    if (wants_answer) UD_TRY(add_blank_rows(rows, division->job, first_rows));
    for (size_t i = 0; i < division->parts.count; i++)
        if (division->parts.of[i].shown.count) UD_TRY(join_part(division, i, combine, rows));
    if (!wants_answer) return UNDULA_OK;
    UD_TRY(ud_ledger_settle(rows, division->job));
    return ud_keys_write(task, division->job, rows, 0);
}

/* A part's records are in a random order of their own, so shot i of each make a fair shot. */
static undula_status pair_shots(ud_division *division, ud_ledger *rows, ud_ledger *own,
                                const undula_circuit_result *answer)
{
    (void)division;
    for (size_t word = 1; word <= rows->words; word++) {
        uint64_t written = 0;
        for (size_t i = 0; i < own->count; i++) written |= ud_ledger_row(own, i)[word].bits;
        for (size_t shot = 0; written && shot < rows->count; shot++)
            ud_ledger_row(rows, shot)[word].bits |=
                ud_ledger_row(own, (size_t)answer->memory[shot])[word].bits;
    }
    return UNDULA_OK;
}

undula_status ud_join_counts(ud_division *division)
{
    ud_ledger rows = {0};
    undula_status status = join_rows(division, division->task->shots, pair_shots, &rows);
    ud_free(rows.cells);
    return status;
}

/* ---- Probabilities ---- */

static int likelier_first(const void *left, const void *right)
{
    const ud_cell *a = left, *b = right;
    return (a->amount < b->amount) - (a->amount > b->amount);
}

/* With both lists falling, the pair (i, j) has (i + 1) (j + 1) - 1 others ahead of it. */
static undula_status list_pairs(const ud_ledger *rows, const ud_ledger *own, size_t most,
                                ud_tally *pairs)
{
    double least = 0;
    for (size_t j = 0; j < own->count; j++) {
        for (size_t i = 0; i < UD_MIN(rows->count, most / (j + 1)); i++) {
            double chance = ud_ledger_row(rows, i)->amount * ud_ledger_row(own, j)->amount;
            if (chance <= least) break;
            UD_TRY(ud_tally_add(pairs, j * rows->count + i, chance));
        }
        if (pairs->count >= 2 * most) UD_TRY(ud_tally_keep_likeliest(pairs, most, &least));
    }
    return ud_tally_keep_likeliest(pairs, most, &least);
}

static undula_status multiply_chances(ud_division *division, ud_ledger *rows, ud_ledger *own,
                                      const undula_circuit_result *answer)
{
    (void)answer;
    if (!rows->count || !own->count) {
        rows->count = 0;
        return UNDULA_OK;
    }
    size_t most = (size_t)division->task->settings->max_outcomes;
    size_t bytes = (rows->words + 1) * sizeof(ud_cell);
    double all = (double)rows->count * (double)own->count;
    division->has_left_out |= all > (double)most;
    qsort(rows->cells, rows->count, bytes, likelier_first);
    qsort(own->cells, own->count, bytes, likelier_first);
    ud_ledger joined = {.words = rows->words};
    ud_tally pairs = {0};
    undula_status status =
        ud_ledger_make_room(&joined, division->job, (size_t)fmin(all, (double)most));
    if (!status) status = list_pairs(rows, own, most, &pairs);
    for (; !status && joined.count < pairs.count; joined.count++) {
        const ud_outcome *pair = &pairs.items[joined.count];
        const ud_cell *a = ud_ledger_row(rows, pair->bits % rows->count);
        const ud_cell *b = ud_ledger_row(own, pair->bits / rows->count);
        ud_cell *row = ud_ledger_row(&joined, joined.count);
        row->amount = pair->amount;
        for (size_t word = 1; word <= rows->words; word++)
            row[word].bits = a[word].bits | b[word].bits;
    }
    ud_free(pairs.items);
    ud_free(rows->cells);
    *rows = joined;
    return status;
}

undula_status ud_join_probabilities(ud_division *division)
{
    ud_ledger rows = {0};
    undula_status status = join_rows(division, 1, multiply_chances, &rows);
    ud_free(rows.cells);
    if (status || !division->has_left_out) return status;
    if (!rows.count)
        return ud_fail(UNDULA_ELIMIT, "there are too many outcomes for any to be likely enough to "
                                      "list; ask for shots instead");
    ud_notice(&division->job->monitor,
              "listing only the %zu likeliest outcomes; raise max_outcomes for more", rows.count);
    return UNDULA_OK;
}

/* ---- Amplitudes ---- */

/* Writes each basis state as one part sees it, and makes the amplitude 0 if the state is at odds
 * with a qubit that is not stored. */
static void write_states(const ud_division *division, size_t index, char *digits,
                         const char **states, ud_complex *amplitudes)
{
    const ud_circuit_task *task = division->task;
    size_t qubits = task->circuit->qubits, own = division->parts.of[index].qubits + 1;
    for (size_t i = 0; i < task->count; i++, digits += own + 1) {
        states[i] = digits;
        digits[0] = '0';
        digits[own] = '\0';
        for (size_t qubit = 0; qubit < qubits; qubit++) {
            char digit = task->states[i][qubits - 1 - qubit];
            int wired = task->wiring->end[qubit];
            if (wired == UD_NOWHERE && digit == '1') amplitudes[i] = 0;
            if (wired >= 0 && division->parts.owner[wired] == index)
                digits[own - 1 - division->parts.place[wired]] = digit;
        }
    }
}

static undula_status multiply_amplitudes(ud_division *division, size_t index,
                                         ud_complex *amplitudes)
{
    size_t count = division->task->count;
    char *digits = ud_alloc(count + 1, division->parts.of[index].qubits + 2);
    const char **states = ud_alloc(count + 1, sizeof *states);
    undula_circuit_result *answer = NULL;
    undula_status status = digits && states ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) {
        write_states(division, index, digits, states, amplitudes);
        status = ud_division_ask(division, index,
                                 (ud_circuit_task){.states = states, .count = count}, &answer);
    }
    for (size_t i = 0; !status && answer->amplitudes.data && i < count; i++)
        amplitudes[i] *=
            CMPLX(ud_array_real(&answer->amplitudes, i), ud_array_imag(&answer->amplitudes, i));
    if (!status) division->task->result->error_bound += answer->error_bound;
    undula_circuit_result_destroy(answer);
    ud_free(digits);
    ud_free(states);
    return status;
}

undula_status ud_join_amplitudes(ud_division *division)
{
    size_t count = division->task->count;
    ud_complex *amplitudes = ud_alloc(count + 1, sizeof *amplitudes);
    if (!amplitudes) return UNDULA_ENOMEM;
    division->task->result->amplitudes =
        (undula_array){amplitudes, UNDULA_COMPLEX128, 1, {(int64_t)count}};
    for (size_t i = 0; i < count; i++) amplitudes[i] = 1;
    for (size_t i = 0; i < division->parts.count; i++)
        UD_TRY(multiply_amplitudes(division, i, amplitudes));
    ud_narrow_amplitudes(division->task, division->job);
    return UNDULA_OK;
}
