/* What rank 0 knows of a scan: which members are finished, and which come next. */
#ifndef UD_WAVE_SCAN_LEDGER_H
#define UD_WAVE_SCAN_LEDGER_H

#include "base/failure.h"
#include "wave/scan/harvest.h"
#include "wave/scan/journal.h"

typedef struct ud_wave_ledger {
    ud_wave_scan *scan;
    atomic_size_t finished; /* members */
    atomic_bool is_stopping;
    ud_first_failure failure; /* its own */

    pthread_mutex_t lock; /* of the rest */
    ud_wave_harvest harvest;
    size_t notices_told; /* in bytes */
    ud_wave_journal journal;
    bool is_journal_broken;
    size_t kept;           /* members that a rerun would find finished */
    unsigned char *stages; /* by member of the scan */
    size_t next, piece_size;
} ud_wave_ledger;

/* Takes up the journal, if the scan has one, with its seed. Close it after a failure too. */
undula_status ud_wave_ledger_open(ud_wave_ledger *ledger, ud_wave_scan *scan);
/* Takes up the finished pieces in another journal, which it leaves as it is. */
undula_status ud_wave_ledger_take_up(ud_wave_ledger *ledger, const char *path);
void ud_wave_ledger_close(ud_wave_ledger *ledger);

/* Replaces a letter by its answer, from any thread. If that fails, the scan stops. */
void ud_wave_ledger_answer(ud_wave_ledger *ledger, ud_text *letter);
/* Gives the notices that have come since it last did. From the calling thread. */
void ud_wave_ledger_tell(ud_wave_ledger *ledger, const ud_callbacks *callbacks);

#endif
