/* The run of one piece of a scan, within the job of the whole. */
#ifndef UD_WAVE_SCAN_PIECE_H
#define UD_WAVE_SCAN_PIECE_H

#include "wave/scan/letters.h"
#include "wave/scan/scan.h"

/* `letter` deals the piece, and is replaced by the one that it is finished. `keeper` gets its
 * checkpoints, if the scan has a journal. */
undula_status ud_wave_run_piece(const ud_wave_scan *scan, ud_wave_keeper keeper, ud_text *letter);

#endif
