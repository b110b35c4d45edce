/* The thread of rank 0 that answers the other ranks, while the calling one works on pieces too. It
 * has the post until it ends. */
#ifndef UD_WAVE_SCAN_DEALER_H
#define UD_WAVE_SCAN_DEALER_H

#include "wave/scan/ledger.h"

typedef struct ud_wave_dealer {
    ud_wave_scan *scan;
    pthread_t thread;
    atomic_bool is_over; /* the others have all closed, or the post has failed */
    ud_first_failure failure;
} ud_wave_dealer;

undula_status ud_wave_dealer_start(ud_wave_dealer *dealer, ud_wave_scan *scan);
/* Waits for it. A failure is the post's. */
undula_status ud_wave_dealer_end(ud_wave_dealer *dealer);

#endif
