#include "circuit/walk/misreading.h"

#include <string.h>

#include "circuit/lottery.h"

/* No branch makes a choice with a number this high. */
#define SEED_OF_BITS ((uint64_t)1 << 62)
/* Unless max_outcomes is higher, exact probabilities are spread over no more outcomes. */
#define MOST_SPREAD (1 << 24)

static undula_status check_spread(const ud_course *course, const ud_ledger *ledger)
{
    size_t most = UD_MAX((size_t)course->task->settings->max_outcomes, MOST_SPREAD);
    if (course->task->question == UD_ASK_COUNTS ||
        ledger->count <= UD_MAX(most, course->most_listed))
        return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT,
                   "readout errors spread the probabilities over more than %zu outcomes; ask for "
                   "shots instead",
                   most);
}

/* If `is_flagged`, only in the rows that await it. */
static undula_status misread_bit(const ud_course *course, ud_ledger *ledger, uint32_t bit,
                                 uint32_t misreading, bool is_flagged)
{
    const double *chances = course->circuit->misreadings.items[misreading - 1].of;
    uint64_t seed = ud_seed_after(course->task->seed, SEED_OF_BITS + bit);
    ud_coin coins[2] = {{seed, .chance = chances[0]},
                        {ud_seed_after(seed, 0), .chance = chances[1]}};
    bool is_sampled = course->task->question == UD_ASK_COUNTS;
    size_t word = 1 + bit / 64, flag_word = word + course->bit_words;
    uint64_t mask = ud_bit((int)(bit % 64));
    for (size_t i = 0, count = ledger->count; i < count; i++) {
        ud_cell *row = ud_ledger_row(ledger, i);
        if (is_flagged && !(row[flag_word].bits & mask)) continue;
        if (is_flagged) row[flag_word].bits ^= mask;
        bool value = row[word].bits & mask;
        double misread = is_sampled ? (double)ud_coin_toss(&coins[value], (uint64_t)row->amount)
                                    : chances[value] * row->amount;
        if (misread == 0) continue;
        row->amount -= misread;
        UD_TRY(ud_ledger_make_room(ledger, course->job, 1));
        ud_cell *fresh = ud_ledger_row(ledger, ledger->count++);
        memcpy(fresh, ud_ledger_row(ledger, i), (ledger->words + 1) * sizeof *fresh);
        fresh->amount = misread;
        fresh[word].bits ^= mask;
    }
    UD_TRY(ud_progress(&course->job->monitor, 1));
    if (!ud_ledger_is_untidy(ledger)) return UNDULA_OK;
    UD_TRY(ud_ledger_settle(ledger, course->job));
    return check_spread(course, ledger);
}

undula_status ud_misread(const ud_course *course, ud_ledger *ledger)
{
    for (uint32_t bit = 0; course->late && bit < course->circuit->clbits; bit++)
        if (course->late[bit] && ud_get_bit(course->reported, bit))
            UD_TRY(misread_bit(course, ledger, bit, course->late[bit], true));
    const ud_wiring *wiring = course->task->wiring;
    for (size_t i = 0; i < wiring->finals.count; i++) {
        const ud_final_measurement *last = &wiring->finals.items[i];
        if (last->misreading && ud_get_bit(course->shown, last->bit))
            UD_TRY(misread_bit(course, ledger, last->bit, last->misreading, false));
    }
    return ud_ledger_settle(ledger, course->job);
}
