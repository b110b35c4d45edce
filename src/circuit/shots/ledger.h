/* Classical bits of any width, each setting with its shots or its probability. */
#ifndef UD_CIRCUIT_SHOTS_LEDGER_H
#define UD_CIRCUIT_SHOTS_LEDGER_H

#include "base/parcel.h"
#include "runtime/job.h"

/* A row is its amount, and then the words of its key, the least significant first. */
typedef union ud_cell {
    double amount;
    uint64_t bits;
} ud_cell;

/* Start it as {0}, and set `words` before the first row. */
typedef struct ud_ledger {
    size_t words;
    ud_cell *cells;
    size_t count, capacity; /* in rows */
    size_t settled;         /* rows after the last settling */
} ud_ledger;

static inline ud_cell *ud_ledger_row(const ud_ledger *ledger, size_t index)
{
    return ledger->cells + index * (ledger->words + 1);
}

static inline bool ud_row_bit(const ud_cell *row, size_t bit)
{
    return row[1 + bit / 64].bits >> bit % 64 & 1;
}

static inline int ud_row_compare(const ud_cell *a, const ud_cell *b, size_t words)
{
    for (size_t w = words; w > 0; w--)
        if (a[w].bits != b[w].bits) return a[w].bits < b[w].bits ? -1 : 1;
    return 0;
}

/* Fails unless the job's budget holds this many rows like the ledger's. */
undula_status ud_ledger_reserve(const ud_ledger *ledger, const ud_job *job, size_t rows);
/* For this many more rows, within the job's budget. */
undula_status ud_ledger_make_room(ud_ledger *ledger, const ud_job *job, size_t rows);
/* Sorts the rows, adds up those with one key, and drops those that are empty or mere rounding. */
undula_status ud_ledger_settle(ud_ledger *ledger, ud_job *job);

/* Writes the rows, or reads some and adds them. Those that are read must add up to `shots`, unless
 * that is 0. */
void ud_ledger_pass(ud_parcel *parcel, ud_ledger *ledger, ud_job *job, uint64_t shots);

/* Whether it has grown enough for settling to pay. */
static inline bool ud_ledger_is_untidy(const ud_ledger *ledger)
{
    return ledger->count > 2 * ledger->settled + 65536;
}

#endif
