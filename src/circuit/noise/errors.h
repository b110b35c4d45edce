/* The quantum errors of a noise model: reading one, and putting it on a gate's qubits. */
#ifndef UD_CIRCUIT_NOISE_ERRORS_H
#define UD_CIRCUIT_NOISE_ERRORS_H

#include "circuit/noise/channels.h"
#include "circuit/noise/fields.h"

typedef enum ud_error_kind {
    UD_ERROR_FIXED,
    UD_ERROR_DEPOLARIZING, /* as wide as its gate */
    UD_ERROR_IDLING        /* relaxation, as long as its delay */
} ud_error_kind;

typedef struct ud_index_range {
    size_t first, count;
} ud_index_range;

/* A channel on some of an error's qubits, or on all if it lists none. */
typedef struct ud_error_part {
    uint32_t channel;
    ud_index_range qubits;
} ud_error_part;

typedef struct ud_noise_error {
    ud_error_kind kind;
    size_t width;
    ud_index_range on; /* which of a gate's qubits it is on; all if it lists none */
    ud_index_range parts;
    double strength;
    ud_relaxation relaxation;
    double time; /* that its channel was last made for */
} ud_noise_error;

/* Start it as {circuit}, which gets the channels. */
typedef struct ud_noise_errors {
    undula_circuit *circuit;
    UD_LIST(ud_noise_error) errors;
    UD_LIST(ud_error_part) parts;
    ud_index_list indices, scratch;
} ud_noise_errors;

void ud_noise_errors_free(ud_noise_errors *list);

/* The keys that say where an error is attached. */
typedef struct ud_attachment_keys {
    const char *gates, *qubits, *all;
} ud_attachment_keys;

/* Whether it is written as in Aer's dictionaries. */
bool ud_noise_error_is_aers(const json_t *error);
const ud_attachment_keys *ud_noise_error_attachment(const json_t *error);

/* Adds it to the list. `other_keys` are the caller's to read. */
undula_status ud_noise_error_read(ud_noise_errors *list, json_t *error, const char *other_keys);
/* Appends it to the circuit. `time` is for UD_ERROR_IDLING. */
undula_status ud_noise_error_add(ud_noise_errors *list, size_t error, const uint32_t *qubits,
                                 size_t count, double time);

#endif
