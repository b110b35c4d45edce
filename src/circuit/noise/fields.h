/* Checked reading of the JSON of a noise model. `name` stands for a value in messages. */
#ifndef UD_CIRCUIT_NOISE_FIELDS_H
#define UD_CIRCUIT_NOISE_FIELDS_H

#include <jansson.h>

#include "base/text.h"
#include "circuit/noise/kraus.h"

typedef UD_LIST(uint32_t) ud_index_list;

undula_status ud_json_parse(const char *text, size_t length, const char *name, json_t **out);

/* "<name> is <value>; give <wanted>". `value` is NULL if it is missing. */
void ud_json_complain(const json_t *value, const char *name, const char *wanted);
#define ud_json_refuse(value, name, wanted) (ud_json_complain(value, name, wanted), UNDULA_EINVAL)

/* Refuses a key that is in neither list, whose words have a space between them. */
undula_status ud_json_check_keys(json_t *object, const char *keys, const char *more_keys);

undula_status ud_json_number(const json_t *value, const char *name, double *out);
undula_status ud_json_field(const json_t *object, const char *key, double *out);
/* Leaves *out as it is if the key is missing. */
undula_status ud_json_optional_field(const json_t *object, const char *key, double *out);
/* A list of exactly `count`. */
undula_status ud_json_numbers(const json_t *value, const char *name, size_t count, double *out);
/* Appends a list of different whole numbers below `limit`, which is not empty. */
undula_status ud_json_indices(const json_t *value, const char *name, uint32_t limit,
                              ud_index_list *list);
/* Fills an empty set from a list of matrices, whose entries are numbers or [re, im]. */
undula_status ud_json_matrices(const json_t *value, const char *name, ud_kraus_set *set);
/* The label of a Pauli string, whose last letter is that of the first qubit. */
undula_status ud_check_pauli_label(const char *label, size_t qubits);

static inline void ud_pauli_error_flip(ud_pauli_error *error, char letter, uint32_t qubit)
{
    error->x ^= (uint32_t)(letter == 'X' || letter == 'Y') << qubit;
    error->z ^= (uint32_t)(letter == 'Z' || letter == 'Y') << qubit;
}

#endif
