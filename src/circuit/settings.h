/* The options of a circuit's run. */
#ifndef UD_CIRCUIT_SETTINGS_H
#define UD_CIRCUIT_SETTINGS_H

#include "runtime/job.h"

typedef enum ud_circuit_method {
    UD_METHOD_AUTO,
    UD_METHOD_STATEVECTOR,
    UD_METHOD_DENSITY_MATRIX,
    UD_METHOD_TRAJECTORIES,
    UD_METHOD_DISTRIBUTED,
    /* These never hold 2^n amplitudes. */
    UD_METHOD_STABILIZER,
    UD_METHOD_NEAR_CLIFFORD,
    UD_METHOD_STABILIZER_MPS,
    UD_METHOD_MPS,
    UD_METHOD_PAULI_PROPAGATION,
    UD_METHOD_SPARSE,
    UD_METHOD_COUNT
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
    int64_t max_bond, max_terms, max_weight; /* 0 for no limit */
    double min_coefficient;                  /* NaN for none */
    bool analyze, describe;
    undula_array in_double;
    bool fusion;
    int64_t tile_qubits, rank_count;
} ud_circuit_settings;

const char *ud_method_name(ud_circuit_method method);

static inline bool ud_method_is_wide(ud_circuit_method method)
{
    return method >= UD_METHOD_STABILIZER;
}

extern const ud_option_group ud_circuit_options;

undula_status ud_circuit_job_begin(ud_job *job, const undula_options *options);

#endif
