/* Quantum circuits: reading or building them, and asking them questions. */
#ifndef UNDULA_CIRCUIT_H
#define UNDULA_CIRCUIT_H

#include "undula/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Wherever a call takes options, NULL means the defaults. */
UNDULA_API undula_status undula_circuit_options_create(undula_options **out);

/* Owned by the library. Later releases may append fields. */
typedef struct undula_circuit_method_info {
    const char *name;    /* as the option `method` takes it */
    const char *summary; /* what it is good for */
    const char *options; /* those that not every method has, as "a|b"; or "" */
} undula_circuit_method_info;

/* Describes the method at `index`; NULL past the last. */
UNDULA_API const undula_circuit_method_info *undula_circuit_method_describe(size_t index);

/* ---- Circuits ---- */

/* Threads may run one circuit at once. It keeps the plan of its last run, which the next uses
 * again whatever the values of its inputs. */
typedef struct undula_circuit undula_circuit;

/* Both read OpenQASM 2 and 3, and Stim's format: by the name's extension, or else by the text.
 * `name` stands for the text in messages and may be NULL; the path "-" is standard input. On
 * failure *out is NULL. */
UNDULA_API undula_status undula_circuit_parse(const char *text, size_t length, const char *name,
                                              const undula_options *options, undula_circuit **out);
UNDULA_API undula_status undula_circuit_read(const char *path, const undula_options *options,
                                             undula_circuit **out);
UNDULA_API void undula_circuit_destroy(undula_circuit *circuit); /* accepts NULL */

/* A register of classical bits. Later releases may append fields. */
typedef struct undula_circuit_register_info {
    const char *name;
    int64_t bits;
} undula_circuit_register_info;

UNDULA_API int64_t undula_circuit_qubits(const undula_circuit *circuit);
/* Both go in the order declared, return NULL past the last, and last until the circuit changes.
 * The option `inputs` gives the inputs' values, in this order. */
UNDULA_API const undula_circuit_register_info *
undula_circuit_register(const undula_circuit *circuit, size_t index);
UNDULA_API const char *undula_circuit_input(const undula_circuit *circuit, size_t index);

/* ---- Building ---- */

/* These add to a circuit, whether it was created or read, while nothing else uses it. One that
 * fails leaves the circuit as it was. The first of `qubits` is the least significant bit of a
 * matrix's or a state's index. Conditions and formulas are OpenQASM 3 expressions over the
 * registers, variables and inputs, in which a name that is no identifier stands between backticks.
 */

UNDULA_API undula_status undula_circuit_create(uint32_t qubits, undula_circuit **out);
/* Measurements number the bits of all registers in a row, in the order added. */
UNDULA_API undula_status undula_circuit_add_register(undula_circuit *circuit, const char *name,
                                                     uint32_t bits);
/* An unsigned integer of up to 64 bits, at first 0, which results leave out. */
UNDULA_API undula_status undula_circuit_add_variable(undula_circuit *circuit, const char *name,
                                                     uint32_t bits);
UNDULA_API undula_status undula_circuit_add_input(undula_circuit *circuit, const char *name);
/* The circuit starts with these 2^k amplitudes on its first k qubits, and the others 0. */
UNDULA_API undula_status undula_circuit_set_initial_state(undula_circuit *circuit,
                                                          const undula_array *state);

/* One library gate, or several with spaces between, as in "h cx rz". Each takes its qubits and its
 * angles in turn. */
UNDULA_API undula_status undula_circuit_add_gates(undula_circuit *circuit, const char *names,
                                                  const uint32_t *qubits, size_t qubit_count,
                                                  const double *angles, size_t angle_count);
UNDULA_API undula_status undula_circuit_add_formula_gates(undula_circuit *circuit,
                                                          const char *names, const uint32_t *qubits,
                                                          size_t qubit_count,
                                                          const char *const *angles,
                                                          size_t angle_count);
/* A matrix of shape (2^count, 2^count), or a diagonal of shape (2^count). */
UNDULA_API undula_status undula_circuit_add_unitary(undula_circuit *circuit,
                                                    const undula_array *matrix,
                                                    const uint32_t *qubits, size_t count);
/* A unitary that takes the qubits from 0 to this state. */
UNDULA_API undula_status undula_circuit_add_preparation(undula_circuit *circuit,
                                                        const undula_array *state,
                                                        const uint32_t *qubits, size_t count);
/* Takes |j> to the sum of exp(2 pi i j k / 2^count) |k>, normalised. */
UNDULA_API undula_status undula_circuit_add_qft(undula_circuit *circuit, const uint32_t *qubits,
                                                size_t count);
/* -1 on each marked basis state of up to 64 qubits. */
UNDULA_API undula_status undula_circuit_add_phase_oracle(undula_circuit *circuit,
                                                         const uint64_t *marked,
                                                         size_t marked_count,
                                                         const uint32_t *qubits, size_t count);
/* 2|s><s| - 1, where s is the uniform superposition. */
UNDULA_API undula_status undula_circuit_add_diffusion(undula_circuit *circuit,
                                                      const uint32_t *qubits, size_t count);
/* exp(-i angle P / 2). `paulis` has one of I, X, Y and Z for each qubit, the first qubit's
 * rightmost. The angle is a formula, which may be just a number. */
UNDULA_API undula_status undula_circuit_add_pauli_rotation(undula_circuit *circuit,
                                                           const char *paulis, const char *angle,
                                                           const uint32_t *qubits, size_t count);

UNDULA_API undula_status undula_circuit_add_measurements(undula_circuit *circuit,
                                                         const uint32_t *qubits,
                                                         const uint32_t *bits, size_t count);
UNDULA_API undula_status undula_circuit_add_resets(undula_circuit *circuit, const uint32_t *qubits,
                                                   size_t count);
/* `json` is one error, written as in a noise model. */
UNDULA_API undula_status undula_circuit_add_error(undula_circuit *circuit, const char *json,
                                                  const uint32_t *qubits, size_t count);
/* `target` is a variable, or up to 64 bits of a register, as in "c" or "c[2]". */
UNDULA_API undula_status undula_circuit_add_assignment(undula_circuit *circuit, const char *target,
                                                       const char *value);
/* Adds all that `other` does, on these qubits, or with NULL on the same ones. Its registers and
 * inputs are those of the same name, which are added if they are missing. */
UNDULA_API undula_status undula_circuit_append(undula_circuit *circuit, const undula_circuit *other,
                                               const uint32_t *qubits, size_t count);

/* A scope governs all that is added until it ends. Scopes nest, and a circuit cannot run while one
 * is open. The first three hold only what is unitary. */

/* `values` has the 0 or 1 at which each control lets the scope act; NULL is all 1. */
UNDULA_API undula_status undula_circuit_begin_control(undula_circuit *circuit,
                                                      const uint32_t *controls,
                                                      const uint8_t *values, size_t count);
/* -1 is the inverse. A fraction takes the eigenphases in (-pi, pi]. */
UNDULA_API undula_status undula_circuit_begin_power(undula_circuit *circuit, double power);
/* One gate on these qubits, under a name to which a noise model can attach errors. */
UNDULA_API undula_status undula_circuit_begin_gate(undula_circuit *circuit, const char *name,
                                                   const uint32_t *qubits, size_t count);
/* What no noise model sees. */
UNDULA_API undula_status undula_circuit_begin_noiseless(undula_circuit *circuit);
UNDULA_API undula_status undula_circuit_begin_if(undula_circuit *circuit, const char *condition);
/* Straight after the end of an `if`. */
UNDULA_API undula_status undula_circuit_begin_else(undula_circuit *circuit);
UNDULA_API undula_status undula_circuit_begin_while(undula_circuit *circuit, const char *condition);
/* Changes nothing, but can be left or cancelled. */
UNDULA_API undula_status undula_circuit_begin_block(undula_circuit *circuit);
/* Jumps past the ends of the innermost `scopes` scopes: out of a loop to break it, or out of a
 * block that fills the loop to continue it. */
UNDULA_API undula_status undula_circuit_add_exit(undula_circuit *circuit, size_t scopes);
/* Both close the innermost scope, and the second drops the operations in it. */
UNDULA_API undula_status undula_circuit_end(undula_circuit *circuit);
UNDULA_API undula_status undula_circuit_cancel(undula_circuit *circuit);

/* Later releases may append fields. */
typedef struct undula_circuit_operation_info {
    /* A library gate's, a named gate's, or one of unitary, diagonal, phase_oracle, diffusion,
     * measure, reset, error, assign and jump. */
    const char *name;
    const uint32_t *qubits;
    size_t qubit_count;
    size_t controls;      /* how many of the first qubits are controls beyond what the name says */
    const double *angles; /* NaN for a formula */
    size_t angle_count;
    size_t parts;    /* of a named gate: how many of the next operations make it up */
    int32_t is_gate; /* it is unitary, and has no parts */
    int32_t is_inverse;
} undula_circuit_operation_info;

/* Returns NULL past the last. The answer lasts until a change, or this thread's next such call. */
UNDULA_API const undula_circuit_operation_info *
undula_circuit_operation(const undula_circuit *circuit, size_t index);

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

/* What a circuit is like, as it was given. Later releases may append fields. */
typedef struct undula_circuit_traits {
    int64_t qubits;
    int64_t simulated_qubits; /* that are left once it is simplified for the question */
    int64_t gates, depth;
    int64_t non_clifford; /* gates, by their matrices */
    double clifford_share;
    int64_t entanglement_bound; /* on log2 of the Schmidt rank, across any cut in qubit order */
    int64_t parts;              /* sets of qubits that no operation joins, idle ones left out */
    int64_t coupled_pairs, max_degree;
    const char *connectivity; /* its shape in a word, such as "line" or "all-to-all" */
    const char *symmetries;   /* what its gates conserve, with ", " between; or "" */
} undula_circuit_traits;

/* What one method would cost, by a model of two cores. Later releases may append fields. */
typedef struct undula_circuit_method_estimate {
    const char *method;
    int32_t is_out;        /* it cannot answer, fit or meet the tolerance */
    double seconds, bytes; /* NaN where they are not known */
    const char *note;      /* why it is out, or what decides its cost */
} undula_circuit_method_estimate;

/* Later releases may append fields. */
typedef struct undula_circuit_analysis {
    const undula_circuit_traits *traits;
    const char *reason; /* for the result's method, or for there being none */
    double seconds, bytes;
    size_t estimate_count;
    const undula_circuit_method_estimate *const *estimates;
} undula_circuit_analysis;

/* Made and owned by the library, with all that it points to. Later releases may append fields. */
typedef struct undula_circuit_result {
    const undula_report *report;
    const char *method; /* NULL if the option `analyze` found none that can answer */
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
    const int64_t *memory;       /* by the option of that name: each shot's outcome, as its index */

    /* An array that was not asked for has NULL `data`. The caller may write to the values. Qubit 0
     * is the least significant bit of an index. "..." is the rows of `inputs`, if it has two axes.
     */
    undula_array amplitudes;      /* (2^qubits), or one for each basis state asked for */
    undula_array density_matrix;  /* (2^qubits, 2^qubits) */
    undula_array values;          /* (..., observables) */
    undula_array standard_errors; /* of `values`; 0 unless they are means over trajectories */
    undula_array gradient;        /* (..., observables, inputs), by the option `gradient` */

    /* By undula_circuit_sample_detectors: a row for each shot, of (count + 7) / 8 bytes with the
     * low bit first. A bit is 1 where a parity differs from its value without noise. */
    size_t detector_count, logical_count;
    uint8_t *detectors, *logicals; /* the second are Stim's observables */

    const undula_circuit_analysis *analysis; /* by the option `analyze` or `describe`; or NULL */
} undula_circuit_result;

/* On failure, these all leave *out NULL. */

/* Gives counts, or exact probabilities if the option `probabilities` is set. A circuit that
 * neither measures nor stores to a register has all its qubits measured. */
UNDULA_API undula_status undula_circuit_simulate(const undula_circuit *circuit,
                                                 const undula_options *options,
                                                 undula_circuit_result **out);

/* Samples the detectors and the logical observables of a circuit that was read from Stim's format.
 */
UNDULA_API undula_status undula_circuit_sample_detectors(const undula_circuit *circuit,
                                                         const undula_options *options,
                                                         undula_circuit_result **out);

/* The rest ask about the state before the final measurements. But with the option `collapse` the
 * first two follow one shot to its end, and give the state that it leaves, and its outcome. */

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
