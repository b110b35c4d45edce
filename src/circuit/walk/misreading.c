#include "circuit/walk/misreading.h"

#include <string.h>

#include "circuit/lottery.h"

/* No branch makes a choice with a number this high. */
#define SEED_OF_BITS ((uint64_t)1 << 62)
/* Unless max_outcomes is higher, exact probabilities are spread over no more outcomes. */
#define MOST_SPREAD (1 << 24)
#define ROWS_BETWEEN_REPORTS 65536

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

typedef struct blur {
    const double *chances;
    size_t cell, flag_cell; /* of the bit, and of the flag that a row awaits it; or 0 if all do */
    uint64_t mask;
    ud_coin coins[2];
} blur;

static undula_status split_row(const ud_course *course, ud_ledger *ledger, size_t index, blur *b)
{
    ud_cell *row = ud_ledger_row(ledger, index);
    if (b->flag_cell && !(row[b->flag_cell].bits & b->mask)) return UNDULA_OK;
    if (b->flag_cell) row[b->flag_cell].bits ^= b->mask;
    bool value = row[b->cell].bits & b->mask;
    double misread = course->task->question == UD_ASK_COUNTS
                         ? (double)ud_coin_toss(&b->coins[value], (uint64_t)row->amount)
                         : b->chances[value] * row->amount;
    if (misread == 0) return UNDULA_OK;
    if (misread == row->amount) {
        row[b->cell].bits ^= b->mask;
        return UNDULA_OK;
    }
    row->amount -= misread;
    UD_TRY(ud_ledger_make_room(ledger, course->job, 1));
    ud_cell *fresh = ud_ledger_row(ledger, ledger->count++);
    memcpy(fresh, ud_ledger_row(ledger, index), (ledger->words + 1) * sizeof *fresh);
    fresh->amount = misread;
    fresh[b->cell].bits ^= b->mask;
    return UNDULA_OK;
}

/* Whether each row with a 0 has its partner with a 1 as far on as in a list of all keys. */
static bool is_paired(const ud_ledger *ledger, const blur *b, size_t *distance)
{
    size_t count = ledger->count, gap = 1;
    while (gap < count && !(ud_ledger_row(ledger, gap)[b->cell].bits & b->mask)) gap++;
    if (count % (2 * gap)) return false;
    for (size_t first = 0; first < count; first += 2 * gap) {
        for (size_t i = first; i < first + gap; i++) {
            const ud_cell *low = ud_ledger_row(ledger, i), *high = ud_ledger_row(ledger, i + gap);
            if (low[b->cell].bits & b->mask) return false;
            for (size_t w = 1; w <= ledger->words; w++)
                if ((low[w].bits ^ high[w].bits) != (w == b->cell ? b->mask : 0)) return false;
        }
    }
    *distance = gap;
    return true;
}

/* Probabilities then move between rows that exist, which stay in order. */
static void exchange(ud_ledger *ledger, const blur *b, size_t distance)
{
    for (size_t first = 0; first < ledger->count; first += 2 * distance) {
        for (size_t i = first; i < first + distance; i++) {
            ud_cell *low = ud_ledger_row(ledger, i), *high = ud_ledger_row(ledger, i + distance);
            double up = b->chances[0] * low->amount, down = b->chances[1] * high->amount;
            low->amount = low->amount - up + down;
            high->amount = high->amount - down + up;
        }
    }
}

/* If `is_flagged`, only in the rows that await it. */
static undula_status misread_bit(const ud_course *course, ud_ledger *ledger, uint32_t bit,
                                 uint32_t misreading, bool is_flagged)
{
    UD_TRY(ud_progress(&course->job->monitor, 1));
    const double *chances = course->circuit->misreadings.items[misreading - 1].of;
    uint64_t seed = ud_seed_after(course->task->seed, SEED_OF_BITS + bit);
    size_t cell = 1 + bit / 64, distance;
    blur b = {chances,
              cell,
              is_flagged ? cell + course->bit_words : 0,
              ud_bit((int)(bit % 64)),
              {{seed, .chance = chances[0]}, {ud_seed_after(seed, 0), .chance = chances[1]}}};
    if (course->task->question != UD_ASK_COUNTS && !is_flagged &&
        is_paired(ledger, &b, &distance)) {
        exchange(ledger, &b, distance);
        return UNDULA_OK;
    }
    for (size_t i = 0, count = ledger->count; i < count; i++) {
        UD_TRY(split_row(course, ledger, i, &b));
        if ((i + 1) % ROWS_BETWEEN_REPORTS == 0) UD_TRY(ud_progress(&course->job->monitor, 1));
    }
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
