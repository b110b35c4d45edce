/* Running one circuit many times. Small states take a thread each, and large ones all of them. */
#ifndef UD_CIRCUIT_OBSERVE_ROWS_H
#define UD_CIRCUIT_OBSERVE_ROWS_H

#include "circuit/carrier.h"

/* What one thread keeps from run to run. */
typedef struct ud_runner {
    ud_carrier_setup setup;
    ud_carrier **carriers; /* NULL until first asked for */
    ud_span span;          /* of the run in hand */
    double error;          /* the largest that a run has noted */
} ud_runner;

typedef struct ud_runs {
    const ud_carrier_kind *kind;
    const ud_carrier_setup *setup;
    size_t count;
    size_t carriers;   /* that a run needs at once */
    double host_bytes; /* of all else that they need */
    const char *what;  /* they are, for messages */
    undula_status (*run)(const struct ud_runs *runs, ud_runner *runner, size_t number);
    const void *context;
    const struct ud_value_table *table; /* each of whose rows takes as many runs, in order */
} ud_runs;

/* Whether one carrier can take the task's circuit straight from its start to its end. */
bool ud_is_straight(const ud_carrier_kind *kind, const ud_wiring *wiring);

/* Whether carriers of this many bytes in all fit, with the rest. */
undula_status ud_runs_reserve(const ud_runs *runs, double bytes);
/* Reserves the memory, and unless the job is repeating lets a first carrier explain itself. */
undula_status ud_runs_make(const ud_runs *runs, double *error);
/* For a run: one of its carriers, in the circuit's first state. */
undula_status ud_runner_start(const ud_runs *runs, ud_runner *runner, size_t which,
                              ud_carrier **out);

/* A setup like another, but for a circuit on the same qubits. It must not be moved. */
typedef struct ud_stand_in {
    ud_carrier_setup setup;
    ud_circuit_task task;
    ud_wiring wiring;
} ud_stand_in;

const ud_carrier_setup *ud_stand_in_for(ud_stand_in *stand_in, const ud_carrier_setup *setup,
                                        undula_circuit *circuit);

/* The values of the sums for rows of `width` inputs, and their standard errors, for any circuit. */
typedef struct ud_value_table {
    const ud_pauli_sums *sums;
    const double *inputs;
    size_t rows, width;
    double *values, *standard_errors;
    double host_bytes; /* that the caller holds */
    size_t first_row;  /* among the task's inputs */
    bool is_made_up;   /* so its rows are not the task's, and messages do not name them */
} ud_value_table;

/* If the task's inputs have rows, and caused the failure, this names one in its message, once. */
undula_status ud_blame_row(const ud_circuit_task *task, size_t row, undula_status status);

undula_status ud_values_by_row(const ud_carrier_kind *kind, const ud_carrier_setup *setup,
                               const ud_value_table *table, double *error);

#endif
