/* The best local maxima of a periodogram. */
#ifndef UD_PERIOD_PEAK_MAXIMA_H
#define UD_PERIOD_PEAK_MAXIMA_H

#include "period/method.h"

typedef struct ud_maximum {
    double score; /* larger is better */
    size_t trial;
} ud_maximum;

/* Fills `out` with up to `room` of them, the best first, and returns how many. */
size_t ud_best_maxima(const undula_periodogram *result, size_t room, ud_maximum *out);

#endif
