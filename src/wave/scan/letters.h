/* What ranks tell each other of a scan, and what its journal keeps. A letter is some contents, and
 * then its subject and the first and the count of its members, as the words of a tape. */
#ifndef UD_WAVE_SCAN_LETTERS_H
#define UD_WAVE_SCAN_LETTERS_H

#include "wave/run/run.h"

/* Journals hold the first two. */
typedef enum ud_wave_subject {
    UD_WAVE_FINISHED, /* it holds a yield */
    UD_WAVE_SAVED,    /* it holds the piece's checkpoint; from rank 0, it says to go on from that */
    UD_WAVE_READY,    /* for a piece; from rank 0, it is a fresh one, or has no members */
    UD_WAVE_STOP      /* the only one that gets no answer */
} ud_wave_subject;

typedef struct ud_wave_cover {
    ud_wave_subject subject;
    ud_wave_range range;
} ud_wave_cover;

#define UD_WAVE_COVER_BYTES 24

undula_status ud_wave_letter_close(ud_text *letter, ud_wave_cover cover);
/* One that makes no sense reads as UD_WAVE_STOP. */
ud_wave_cover ud_wave_letter_cover(const ud_text *letter);

/* What a piece has made. */
typedef struct ud_wave_yield {
    uint64_t steps, measures; /* the rows of the latter */
    double delta_z, power_in, resumed_at;
    ud_text notices; /* each ends with a zero */
    undula_array field;
    undula_array powers; /* of its planes */
    undula_array results[UD_WAVE_RESULTS];
} ud_wave_yield;

undula_status ud_wave_yield_write(ud_wave_range range, ud_wave_yield *yield, ud_text *letter);
/* Of some members of `whole`. Its results have one axis each. Free it after a failure too. */
undula_status ud_wave_yield_read(const ud_wave_run *whole, bool relaxes, ud_text *letter,
                                 ud_wave_yield *yield);
void ud_wave_yield_free(ud_wave_yield *yield);

#endif
