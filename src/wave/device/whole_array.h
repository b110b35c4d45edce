/* Filtering by whole-array transforms. The response is a kernel between the two, or is folded into
 * the second where the driver can do that. */
#ifndef UD_WAVE_DEVICE_WHOLE_ARRAY_H
#define UD_WAVE_DEVICE_WHOLE_ARRAY_H

#include "runtime/fft.h"
#include "runtime/fft_fused.h"
#include "wave/device/response_table.h"

typedef struct ud_wave_transform {
    const ud_wave_store *store;
    size_t components; /* how many planes of each member it takes */
    ud_fft_shape shape;
    ud_device_fft *fft; /* NULL for a grid of one point */
    double stretch;     /* the mean gain of going there and back, less 1 */
    ud_fused_fft *fused;
    ud_label refusal; /* why there is no fused transform, if one was tried */
    bool fuses;       /* in this run */
} ud_wave_transform;

/* Before each run; it keeps the plans that still serve. It may overwrite field 0. */
undula_status ud_wave_transform_begin(ud_wave_transform *transform, const ud_wave_store *store,
                                      size_t components);
void ud_wave_transform_free(ud_wave_transform *transform); /* accepts a zeroed one */
void ud_wave_transform_explain(const ud_wave_transform *transform, ud_job *job);

undula_status ud_wave_transform_filter(const ud_wave_transform *transform, ud_buffer *planes,
                                       const ud_wave_response_table *table);

#endif
