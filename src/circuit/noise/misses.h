/* Notices of where a noise model and a circuit fail to meet. */
#ifndef UD_CIRCUIT_NOISE_MISSES_H
#define UD_CIRCUIT_NOISE_MISSES_H

#include "circuit/noise/rules.h"

#define UD_NAMES_IN_A_NOTICE 6

/* The first few different names of some kind. */
typedef struct ud_name_list {
    ud_label names[UD_NAMES_IN_A_NOTICE];
    size_t count;
    bool has_more;
} ud_name_list;

/* Start it as {0}. */
typedef struct ud_noise_misses {
    bool has_attached;
    ud_name_list unknown;   /* gates that the model does not name */
    ud_name_list misplaced; /* gates that have errors only on other qubits */
} ud_noise_misses;

void ud_note_name(ud_name_list *list, const char *name);
/* Of a gate on one or two qubits. */
void ud_note_misplaced(ud_noise_misses *misses, const char *name, const uint32_t *qubits,
                       size_t count);

void ud_noise_give_notices(const ud_noise_misses *misses, const ud_noise_model *model,
                           const undula_circuit *circuit, const ud_monitor *monitor);

#endif
