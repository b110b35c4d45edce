/* The operations that go point by point. engine.h defines them. */
#ifndef UD_WAVE_DEVICE_POINTS_H
#define UD_WAVE_DEVICE_POINTS_H

#include "wave/device/store.h"

ud_wave_local_params ud_wave_step_params(const ud_wave_store *store, const ud_wave_local *local);

/* For a field in C order. */
undula_status ud_wave_points_step(const ud_wave_store *store, int field,
                                  const ud_wave_local *local);

/* It leaves the blur to its caller. */
undula_status ud_wave_points_average(const ud_wave_store *store, int field, double length,
                                     bool first);
undula_status ud_wave_points_apply(const ud_wave_store *store, int field, double length);
undula_status ud_wave_points_add_rates(const ud_wave_store *store, int to, int from,
                                       const ud_wave_terms *terms);
undula_status ud_wave_points_combine(const ud_wave_store *store, int to, int x, int y,
                                     const double *factors, bool per_plane);
/* With a real factor for each component. */
undula_status ud_wave_points_copy(const ud_wave_store *store, int to, int from,
                                  const double factors[UD_WAVE_COMPONENTS]);
undula_status ud_wave_points_blend(const ud_wave_store *store, const double weights[2]);

#endif
