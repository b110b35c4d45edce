/* The options of a circuit's run. */
#ifndef UD_CIRCUIT_SETTINGS_H
#define UD_CIRCUIT_SETTINGS_H

#include "runtime/job.h"

typedef enum ud_circuit_method {
    UD_METHOD_AUTO,
    UD_METHOD_STATEVECTOR,
    UD_METHOD_DENSITY_MATRIX,
    UD_METHOD_TRAJECTORIES
} ud_circuit_method;

typedef struct ud_circuit_settings {
    int64_t shots, seed;
    int method;
    bool probabilities;
    int64_t max_outcomes;
    bool memory, collapse, gradient;
    undula_array inputs;
    const char *noise;
    double tolerance;
    undula_array in_double;
    bool fusion;
    int64_t tile_qubits;
} ud_circuit_settings;

extern const ud_option_group ud_circuit_options;

undula_status ud_circuit_job_begin(ud_job *job, const undula_options *options);

#endif
