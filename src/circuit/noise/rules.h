/* A noise model, read from JSON: which errors go with which gates on which qubits. */
#ifndef UD_CIRCUIT_NOISE_RULES_H
#define UD_CIRCUIT_NOISE_RULES_H

#include "base/monitor.h"
#include "circuit/noise/errors.h"

typedef enum ud_rule_kind { UD_RULE_ERROR, UD_RULE_READOUT, UD_RULE_BASIS } ud_rule_kind;

typedef struct ud_noise_rule {
    const char *name; /* of a gate; "" for a readout error */
    ud_index_range range;
    const uint32_t *qubits; /* none stands for all */
    ud_rule_kind kind;
    bool is_exact; /* its gate's other names are not meant */
    size_t entry;  /* in the model's "errors" */
    union {
        size_t error;
        ud_misreading misreading;
    };
} ud_noise_rule;

typedef struct ud_rule_range {
    const ud_noise_rule *begin, *end;
} ud_rule_range;

/* Start it as {.errors.circuit}. */
typedef struct ud_noise_model {
    ud_noise_errors errors;
    json_t *json;
    UD_LIST(ud_noise_rule) rules; /* by name, then by qubits, then as written */
    ud_index_list qubits;
    bool has_basis;
    double dt; /* or 0 */
} ud_noise_model;

undula_status ud_noise_model_read(ud_noise_model *model, const char *json, size_t length,
                                  const char *name, const ud_monitor *monitor);
void ud_noise_model_free(ud_noise_model *model);

/* Whether an operation may have this name without the circuit giving it. */
bool ud_noise_name_is_standard(const char *name);

/* Both are {NULL, NULL} if there are none. */
ud_rule_range ud_rules_named(const ud_noise_model *model, const char *name);
/* Those on just these qubits, or else those on all. */
ud_rule_range ud_rules_on(ud_rule_range named, const uint32_t *qubits, size_t count);

#endif
