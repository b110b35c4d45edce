/* Outcomes, each with its shots or its probability. */
#ifndef UD_CIRCUIT_TALLY_H
#define UD_CIRCUIT_TALLY_H

#include "base/memory.h"

typedef struct ud_outcome {
    uint64_t bits;
    double amount; /* shots are whole, and far below 2^53 */
} ud_outcome;

/* Start it as {0}. */
typedef struct ud_tally {
    ud_outcome *items;
    size_t count, capacity;
    size_t unlisted; /* outcomes that were left out for being the least likely */
} ud_tally;

/* Outcomes arrive in rising order, so a repeat is always of the last. */
static inline undula_status ud_tally_add(ud_tally *tally, uint64_t bits, double amount)
{
    if (tally->count && tally->items[tally->count - 1].bits == bits) {
        tally->items[tally->count - 1].amount += amount;
        return UNDULA_OK;
    }
    UD_TRY(ud_grow(&tally->items, &tally->capacity, tally->count + 1, sizeof *tally->items));
    tally->items[tally->count++] = (ud_outcome){bits, amount};
    return UNDULA_OK;
}

/* Keeps the `most` with the highest amounts, in their order. Of equals, the first stay. If it drops
 * any, *least becomes the lowest amount that is left. */
undula_status ud_tally_keep_likeliest(ud_tally *tally, size_t most, double *least);

/* Of all a state's probabilities. Noise that is drawn unseen leaves it some way off 1. */
undula_status ud_check_total(double total);

#endif
