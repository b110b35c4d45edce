/* Dworetsky's string length: that of a closed line through the folded points. */
#ifndef UD_PERIOD_STRING_LENGTH_H
#define UD_PERIOD_STRING_LENGTH_H

#include "period/sorted/phase_sort.h"

/* Sets the values' heights, which span half a unit. */
void ud_string_heights(const undula_light_curve_info *curve, double *height);

typedef struct ud_string_loops {
    double (*length)(const ud_phase_sorter *sorter, const double *height, double period);
} ud_string_loops;

undula_status ud_string_length_on_device(ud_job *job, undula_periodogram *const *results,
                                         size_t count);

#endif
