/* The points and tables of some of a sweep's spans, on the device. */
#ifndef UD_PERIOD_SWEEP_LOAD_H
#define UD_PERIOD_SWEEP_LOAD_H

#include "period/sweep.h"

typedef struct ud_span_place {
    u32 first_point, table_offset; /* as in ud_sweep_piece */
} ud_span_place;

typedef struct ud_sweep_load {
    const ud_span *spans;
    size_t count;
    ud_span_place *places;
    ud_buffer *times, *records, *tables;
} ud_sweep_load;

/* Takes as many of the spans as make a fair load, and always whole curves. Release it with
 * ud_sweep_unload, after a failure too. */
undula_status ud_sweep_upload(ud_job *job, const ud_sweep *sweep, const ud_span *spans,
                              size_t count, ud_sweep_load *load);
void ud_sweep_unload(ud_sweep_load *load);

#endif
