/* Which methods an output holds for which curves, in 16 bytes a curve. */
#ifndef UD_PERIOD_BATCH_LEDGER_H
#define UD_PERIOD_BATCH_LEDGER_H

#include "base/status.h"
#include "undula/period_curve.h"

/* Marks. Each of the batch's searches has a bit. */
enum { UD_LEDGER_SEARCHES = 0xFF, UD_LEDGER_SEEN = 1 << 8, UD_LEDGER_FILE_GONE = 1 << 9 };

/* A 96-bit digest of a key and of the file that it came from. */
typedef struct ud_ledger_entry {
    uint64_t high;
    uint32_t low, marks;
} ud_ledger_entry;

typedef struct ud_ledger {
    ud_ledger_entry *entries;
    size_t count, capacity;
} ud_ledger;

/* Any spelling of a file's path gives the same. False, and the digest of the key alone, if there is
 * no such file. */
bool ud_ledger_identify(const char *key, const char *file, ud_ledger_entry *curve);

/* Of a curve's points. Outputs hold it, so it must never change. It is never 0, which stands for an
 * unknown one, and is short enough for a spreadsheet to keep. */
uint32_t ud_ledger_checksum(const undula_light_curve_info *curve);
/* The entry for a curve as it was when it had this checksum. */
ud_ledger_entry ud_ledger_version(ud_ledger_entry curve, uint32_t checksum);

uint32_t ud_ledger_marks(const ud_ledger *ledger, ud_ledger_entry curve);
undula_status ud_ledger_mark(ud_ledger *ledger, ud_ledger_entry curve, uint32_t marks);
void ud_ledger_free(ud_ledger *ledger);

#endif
