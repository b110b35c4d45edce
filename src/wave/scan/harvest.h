/* The results of a scan, as its pieces come in, in any order. They go to the run's own. */
#ifndef UD_WAVE_SCAN_HARVEST_H
#define UD_WAVE_SCAN_HARVEST_H

#include "wave/scan/letters.h"
#include "wave/scan/scan.h"

/* Start it with `scan` alone. */
typedef struct ud_wave_harvest {
    const ud_wave_scan *scan;
    double *powers;  /* by plane */
    double power_in; /* of the pieces so far */
    size_t pieces;
    ud_text notices; /* one of each kind, each with a zero at its end */
} ud_wave_harvest;

/* Makes room for the results on a rank that is to have them. */
undula_status ud_wave_harvest_prepare(const ud_wave_scan *scan);

undula_status ud_wave_harvest_take(ud_wave_harvest *harvest, ud_wave_range range,
                                   const ud_wave_yield *yield);
/* Once all have come. */
void ud_wave_harvest_sum_up(const ud_wave_harvest *harvest);
void ud_wave_harvest_free(ud_wave_harvest *harvest);

#endif
