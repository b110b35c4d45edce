/* Refining ranked peaks, and flagging the doubtful ones. */
#ifndef UD_PERIOD_PEAK_REVIEW_H
#define UD_PERIOD_PEAK_REVIEW_H

#include "period/peaks/peak_maxima.h"

/* Cycles per day. */
#define UD_SIDEREAL_DAILY 1.0027379
#define UD_YEARLY (1 / 365.25)

/* The maxima that may be weighed against the best peak. */
#define UD_RIVALS 8

typedef struct ud_flag_words {
    char text[128];
} ud_flag_words;

typedef struct ud_ranking {
    undula_peak *peaks;
    ud_flag_words *words; /* one for each peak's flags */
    size_t count;
    const ud_maximum *maxima; /* the best, however close together */
    size_t maximum_count;
} ud_ranking;

/* What it says of a peak does not depend on those ranked below. */
undula_status ud_peaks_review(ud_job *job, const undula_periodogram *result,
                              const ud_ranking *ranking, int harmonic_max);

#endif
