/* A response as propagator.kernel reads it. */
#ifndef UD_WAVE_DEVICE_RESPONSE_TABLE_H
#define UD_WAVE_DEVICE_RESPONSE_TABLE_H

#include "wave/device/store.h"

typedef struct ud_wave_response_table {
    ud_wave_response response;
    double stretch; /* of the transforms, for a diffraction to undo; its user sets this */
    ud_wave_multiply_params params;
    ud_wave_room room;
} ud_wave_response_table;

/* With `slots` slots in use, and the blur. */
double ud_wave_response_bytes(const ud_wave_setting *setting, int slots);

/* Gives its form and sizes, for the last `components` components of each member. */
ud_wave_multiply_params ud_wave_response_params(const ud_wave_store *store,
                                                ud_wave_response_kind kind, size_t components);
undula_status ud_wave_response_table_set(const ud_wave_store *store, ud_wave_response response,
                                         size_t components, ud_wave_response_table *table);

#endif
