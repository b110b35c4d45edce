/* The operations that return values. engine.h defines them. */
#ifndef UD_WAVE_DEVICE_SUMS_H
#define UD_WAVE_DEVICE_SUMS_H

#include "wave/device/store.h"

typedef struct ud_wave_sums {
    const ud_wave_store *store;
    ud_wave_room results, firsts;
} ud_wave_sums;

double ud_wave_sums_bytes(const ud_wave_setting *setting);
void ud_wave_sums_free(ud_wave_sums *sums); /* accepts a zeroed one */

undula_status ud_wave_sums_measure(ud_wave_sums *sums, ud_wave_moments *planes);
undula_status ud_wave_sums_dot(ud_wave_sums *sums, int x, int y, double *pairs);
undula_status ud_wave_sums_fetch(ud_wave_sums *sums, const ud_wave_lines *lines, double *pairs);

#endif
