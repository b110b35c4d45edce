/* The options of the wave solvers, as the structs that receive them. */
#ifndef UD_WAVE_MODEL_SETTINGS_H
#define UD_WAVE_MODEL_SETTINGS_H

#include "base/options.h"

typedef struct ud_wave_box_settings {
    int solver;
    undula_array window, potential, potential_frames, frame_positions;
    double medium_length, absorber, absorber_rate, nl_length;
    undula_array nl_kernel, isat;
} ud_wave_box_settings;

typedef struct ud_wave_optics_settings {
    double wavelength, background_index, dispersion;
    undula_array power, energy, n2, alpha;
} ud_wave_optics_settings;

typedef struct ud_wave_pair_settings {
    double wavelength2;
    undula_array power2, n12, n22, alpha2, isat2, omega;
} ud_wave_pair_settings;

typedef struct ud_wave_matter_settings {
    double mass;
    undula_array atoms, g, gamma;
} ud_wave_matter_settings;

typedef struct ud_wave_polariton_settings {
    double omega_cav, k_z;
    undula_array omega_exc, detuning, g12, g2, gamma2;
    undula_array pump, pump_profile, probe, probe_profile, noise;
    int64_t seed;
} ud_wave_polariton_settings;

typedef struct ud_wave_stepping_settings {
    double z, delta_z, tolerance;
    int splitting, method;
    int64_t max_steps;
    bool fuse_propagator;
} ud_wave_stepping_settings;

#define UD_WAVE_ENDS_ONLY 1000000000000 /* the largest measure_every */

typedef struct ud_wave_record_settings {
    undula_array snapshots;
    int64_t measure_every;
    const char *checkpoint, *shard;
    double checkpoint_seconds;
} ud_wave_record_settings;

extern const ud_option_group ud_wave_box_options, ud_wave_optics_options, ud_wave_pair_options,
    ud_wave_matter_options, ud_wave_polariton_options, ud_wave_stepping_options,
    ud_wave_record_options;

#endif
