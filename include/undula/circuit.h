/* Quantum circuits: reading or building them, and asking them questions. */
#ifndef UNDULA_CIRCUIT_H
#define UNDULA_CIRCUIT_H

#include "undula/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Wherever a call takes options, NULL means the defaults. */
UNDULA_API undula_status undula_circuit_options_create(undula_options **out);

/* ---- Circuits ---- */

/* Threads may run one circuit at once. It keeps the plan of its last run, which the next uses
 * again whatever the values of its inputs. */
typedef struct undula_circuit undula_circuit;

/* Both read OpenQASM 2 and 3. `name` stands for the text in messages and may be NULL; the path "-" is
 * standard input. On failure *out is NULL. */
UNDULA_API undula_status undula_circuit_parse(const char *text, size_t length, const char *name,
                                              const undula_options *options, undula_circuit **out);
UNDULA_API undula_status undula_circuit_read(const char *path, const undula_options *options,
                                             undula_circuit **out);
UNDULA_API void undula_circuit_destroy(undula_circuit *circuit); /* accepts NULL */

/* A register of classical bits. Later releases may append fields. */
typedef struct undula_register_info {
    const char *name;
    int64_t bits;
} undula_register_info;

UNDULA_API int64_t undula_circuit_qubits(const undula_circuit *circuit);
/* Both go in the order declared, return NULL past the last, and last until the circuit changes.
 * The option `inputs` gives the inputs' values, in this order. */
UNDULA_API const undula_register_info *undula_circuit_register(const undula_circuit *circuit,
                                                               size_t index);
UNDULA_API const char *undula_circuit_input(const undula_circuit *circuit, size_t index);

/* ---- Building ---- */

/* ---- Observables ---- */

/* A sum of Pauli strings with real coefficients. */
typedef struct undula_observable undula_observable;

UNDULA_API undula_status undula_observable_create(undula_observable **out); /* an empty sum */
/* A label is dense, as "ZZI" with qubit 0 rightmost, or sparse, as "Z0 Z57". */
UNDULA_API undula_status undula_observable_add(undula_observable *observable, const char *label,
                                               double coefficient);
/* Adds all of `count` terms, or none. The labels follow one another, each ended by its NUL. */
UNDULA_API undula_status undula_observable_add_terms(undula_observable *observable,
                                                     const char *labels, const double *coefficients,
                                                     size_t count);
/* Reads a sum such as "0.5 ZZI - 2*X0 X2 + 3". On failure *out is NULL. */
UNDULA_API undula_status undula_observable_parse(const char *text, undula_observable **out);
UNDULA_API void undula_observable_destroy(undula_observable *observable); /* accepts NULL */

/* ---- Results ---- */

/* Made and owned by the library, with all that it points to. Later releases may append fields. */
typedef struct undula_circuit_result {
    const undula_report *report;
    const char *method;
    /* On the 2-norm distance from the true state, or on the error of an expectation value. It
     * leaves out the scatter of samples. */
    double error_bound;
    int64_t qubits;
    int64_t shots; /* 0 if nothing was sampled */
    int64_t seed;  /* with which the samples repeat */

    /* Outcomes, in the order of their keys. Key i is the string at keys + i * key_stride: every
     * classical register, the last declared leftmost and bit 0 rightmost, one space between. */
    size_t outcome_count;
    const char *keys;
    size_t key_stride;
    const int64_t *counts;       /* or NULL */
    const double *probabilities; /* or NULL */
    const int64_t *records;      /* by the option `memory`: each shot's outcome, as its index */

    /* An array that was not asked for has NULL `data`. The caller may write to the values. Qubit 0
     * is the least significant bit of an index. "..." is the rows of `inputs`, if it has two axes.
     */
    undula_array amplitudes;      /* (2^qubits), or one for each basis state asked for */
    undula_array density_matrix;  /* (2^qubits, 2^qubits) */
    undula_array values;          /* (..., observables) */
    undula_array standard_errors; /* of `values`; 0 unless they are means over trajectories */
    undula_array gradient;        /* (..., observables, inputs), by the option `gradient` */
} undula_circuit_result;

/* On failure, these all leave *out NULL. */

/* Gives counts, or exact probabilities if the option `probabilities` is set. A circuit that
 * measures nothing has all its qubits measured. */
UNDULA_API undula_status undula_circuit_simulate(const undula_circuit *circuit,
                                                 const undula_options *options,
                                                 undula_circuit_result **out);

/* The rest ask about the state before the final measurements. */

/* Gives all amplitudes, in the memory that the run worked in. */
UNDULA_API undula_status undula_circuit_statevector(const undula_circuit *circuit,
                                                    const undula_options *options,
                                                    undula_circuit_result **out);
/* Gives the amplitudes of some basis states, each a string of 0 and 1 with qubit 0 rightmost. */
UNDULA_API undula_status undula_circuit_amplitudes(const undula_circuit *circuit,
                                                   const char *const *states, size_t count,
                                                   const undula_options *options,
                                                   undula_circuit_result **out);
UNDULA_API undula_status undula_circuit_density_matrix(const undula_circuit *circuit,
                                                       const undula_options *options,
                                                       undula_circuit_result **out);
UNDULA_API undula_status undula_circuit_expectation(const undula_circuit *circuit,
                                                    const undula_observable *const *observables,
                                                    size_t count, const undula_options *options,
                                                    undula_circuit_result **out);
UNDULA_API void undula_circuit_result_destroy(undula_circuit_result *result); /* accepts NULL */

#ifdef __cplusplus
}
#endif
#endif
