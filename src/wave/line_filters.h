/* Diffraction along each axis, as the tables of runtime/lane_fft.h, for a shape that does not bend.
 */
#ifndef UD_WAVE_LINE_FILTERS_H
#define UD_WAVE_LINE_FILTERS_H

#include "runtime/lane_fft.h"
#include "wave/engine.h"

typedef struct ud_wave_filters {
    const ud_wave_shape *shape;
    ud_lane_fft fft[UD_WAVE_AXES];
    char *tables[UD_WAVE_AXES]; /* one after another, by slot and then by component */
} ud_wave_filters;

double ud_wave_filters_bytes(const ud_wave_shape *shape);
undula_status ud_wave_filters_init(ud_wave_filters *filters, const ud_wave_setting *setting);
void ud_wave_filters_free(ud_wave_filters *filters); /* accepts zeroed filters */

undula_status ud_wave_filters_set(ud_wave_filters *filters, int slot,
                                  const ud_wave_equation *equation, double distance);

size_t ud_wave_table_bytes(const ud_wave_filters *filters, size_t axis);
/* NULL for UD_WAVE_NO_SLOT. */
void *ud_wave_table(const ud_wave_filters *filters, size_t axis, int slot, size_t component);

#endif
