/* A circuit, whatever it came from: a flat list of operations on qubits and classical bits. */
#ifndef UD_CIRCUIT_MODEL_H
#define UD_CIRCUIT_MODEL_H

#include "circuit/formula.h"
#include "circuit/gates.h"
#include "undula/circuit.h"

/* The stated limits. */
#define UD_CIRCUIT_MAX_TEXT ((uint64_t)1 << 30)
#define UD_CIRCUIT_MAX_OPERATIONS 1000000000
#define UD_CIRCUIT_MAX_BITS 1000000 /* of either kind */
#define UD_CIRCUIT_MAX_NESTING 256

/* An operation's qubits are all different: its added controls, and then its own. Of a matrix,
 * a table or a channel, the first own qubit is the least significant bit. */
typedef enum ud_operation_kind {
    /* Unitary. */
    UD_OPERATION_GATE,
    UD_OPERATION_MATRIX,    /* row by row */
    UD_OPERATION_DIAGONAL,  /* one phase factor for each basis state */
    UD_OPERATION_ORACLE,    /* -1 on the marked basis states of at most 64 qubits */
    UD_OPERATION_DIFFUSION, /* 2|s><s| - 1, where s is the uniform superposition */

    UD_OPERATION_MEASURE,
    UD_OPERATION_RESET,
    UD_OPERATION_CHANNEL,

    /* Classical. */
    UD_OPERATION_ASSIGN,
    UD_OPERATION_JUMP,
    /* Does nothing, but says that the operations after it make up one named gate on its qubits,
     * to which a noise model can attach errors. Calls nest. */
    UD_OPERATION_CALL
} ud_operation_kind;

typedef union ud_angle {
    double value;
    ud_formula formula;
} ud_angle;

typedef struct ud_operation {
    uint8_t kind;
    bool is_inverse : 1;   /* of a gate */
    bool has_formulas : 1; /* of a gate: every angle is one */
    bool is_noiseless : 1; /* the user did not write it, so no noise model sees it */
    bool wants_double : 1; /* by the user's policy */
    bool is_left_out : 1;  /* a final measurement, when the state before it is asked for */
    uint32_t qubit_count, controls;
    size_t operands; /* where its qubits start */
    union {
        struct {
            uint32_t index; /* in ud_gates */
            size_t angles;  /* where they start */
        } gate;
        struct {
            size_t entries; /* where those of a matrix or a diagonal start */
            double slack;   /* what it adds to the error, as it is not quite unitary */
        };
        struct {
            size_t first, count; /* in `marks`, rising */
        } oracle;
        struct {
            uint32_t bit;
            uint32_t misreading; /* 0, or one more than its place in `misreadings` */
        } measure;
        uint32_t channel;
        struct {
            uint32_t first, count; /* at most 64 bits, which take the low ones of an integer */
            ud_formula value;
        } assign;
        struct {
            uint32_t to;       /* an operation, or the end */
            ud_formula unless; /* an integer; without one it always jumps */
        } jump;
        struct {
            uint32_t name;   /* in `names` */
            uint32_t length; /* in operations, this one left out */
        } call;
    };
} ud_operation;

/* X and Z on the qubits of each mask, and so Y on those of both. */
typedef struct ud_pauli_error {
    uint32_t x, z;
    double probability;
} ud_pauli_error;

/* A mixture of Pauli strings, the identity among them, or else a list of Kraus matrices. */
typedef struct ud_channel {
    uint32_t qubits; /* Kraus matrices have at most UD_OPERATOR_MAX_TARGETS */
    bool is_pauli;
    size_t first, count; /* in `pauli_errors`, or matrices from `first` in `entries` */
} ud_channel;

/* The chance that each true value is recorded as the other. */
typedef struct ud_misreading {
    double of[2];
} ud_misreading;

typedef struct ud_register {
    undula_circuit_register_info info;
    uint32_t first;
    bool is_hidden; /* a program's variable, which keys leave out */
} ud_register;

/* A list that starts as {0} and grows by UD_LIST_ADD. */
#define UD_LIST(type)           \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
/* Appends `more` items, or that much room if `from` is NULL. */
#define UD_LIST_ADD(list, from, more) \
    ud_list_add(&(list).items, &(list).count, &(list).capacity, from, more, sizeof *(list).items)
undula_status ud_list_add(void *items, size_t *count, size_t *capacity, const void *from,
                          size_t more, size_t size);

/* The exclusive or of some classical bits, and of a constant. */
typedef struct ud_bit_sum {
    size_t first; /* in `bits` */
    uint32_t count;
    bool is_inverted;
} ud_bit_sum;

/* Start it as {0}. */
typedef struct ud_parities {
    UD_LIST(ud_bit_sum) sums;
    UD_LIST(uint32_t) bits;
} ud_parities;

undula_status ud_parities_add(ud_parities *list, const uint32_t *bits, size_t count,
                              bool is_inverted);
void ud_parities_free(ud_parities *list);

struct undula_circuit {
    uint32_t qubits, clbits; /* the bits of all registers, which start as 0 */
    UD_LIST(ud_register) registers;
    UD_LIST(char *) inputs, names;
    /* The first state, normalised, of `initial_qubits`, with any later ones 0; or NULL. */
    ud_complex *initial;
    uint32_t initial_qubits;

    UD_LIST(ud_operation) operations;
    UD_LIST(uint32_t) operands;
    UD_LIST(ud_angle) angles;
    UD_LIST(ud_complex) entries;
    UD_LIST(uint64_t) marks;
    UD_LIST(ud_channel) channels;
    UD_LIST(ud_pauli_error) pauli_errors;
    UD_LIST(ud_misreading) misreadings;
    ud_formulas formulas;
    /* Of bits that keys show, as they end. A derived circuit has none. */
    ud_parities detectors, logicals;

    const undula_circuit *origin;   /* of a derived circuit: the owner of its names and `initial` */
    struct ud_builder *builder;     /* or NULL */
    struct ud_wiring *_Atomic kept; /* the last run's, which a run takes and gives back */
};

/* About the most that one gate takes, with its operands and angles. */
#define UD_OPERATION_BYTES (sizeof(ud_operation) + 2 * sizeof(uint32_t) + 4 * sizeof(ud_angle))

undula_status ud_circuit_create(undula_circuit **out);
/* A circuit with all that `from` has but its operations. `from` must outlive it. */
undula_status ud_circuit_derive(const undula_circuit *from, undula_circuit **out);
/* Call it before changing a circuit that may have run. */
void ud_circuit_forget(undula_circuit *circuit);

/* These copy their text. A register's bits follow all earlier ones. */
undula_status ud_circuit_add_register(undula_circuit *circuit, const char *name, size_t length,
                                      uint32_t bits, bool is_hidden);
undula_status ud_circuit_add_input(undula_circuit *circuit, const char *name, size_t length);
/* Each call adds a name, so remember the index of one that comes often. */
undula_status ud_circuit_add_name(undula_circuit *circuit, const char *name, size_t length,
                                  uint32_t *index);

/* Appends an operation, whose `operands` it sets. `qubits` must not point into this circuit. */
undula_status ud_circuit_add(undula_circuit *circuit, ud_operation operation,
                             const uint32_t *qubits);
undula_status ud_circuit_add_gate(undula_circuit *circuit, const ud_gate *gate,
                                  const uint32_t *qubits, const double *angles);
undula_status ud_circuit_add_measurement(undula_circuit *circuit, uint32_t qubit, uint32_t clbit);

/* For passes that write a derived circuit. `moved` has, for each old operation and for the end,
 * where the new ones that stand for it start. */
void ud_circuit_move_jumps(undula_circuit *circuit, const uint32_t *moved);

static inline const uint32_t *ud_operation_qubits(const undula_circuit *circuit,
                                                  const ud_operation *operation)
{
    return circuit->operands.items + operation->operands;
}

static inline bool ud_operation_is_unitary(const ud_operation *operation)
{
    return operation->kind <= UD_OPERATION_DIFFUSION;
}

static inline double ud_operation_slack(const ud_operation *operation)
{
    bool has_entries =
        operation->kind == UD_OPERATION_MATRIX || operation->kind == UD_OPERATION_DIAGONAL;
    return has_entries ? operation->slack : 0;
}

bool ud_angles_read_bits(const undula_circuit *circuit, const ud_operation *operation);
/* Adds the classical bits that it reads to a set. */
void ud_operation_mark_reads(const undula_circuit *circuit, const ud_operation *operation,
                             uint64_t *read);

/* The angles of a gate. `values` may be NULL if it has no formulas. */
undula_status ud_operation_angles(const undula_circuit *circuit, const ud_operation *operation,
                                  const ud_values *values, double angles[UD_GATE_MAX_ANGLES]);

#endif
