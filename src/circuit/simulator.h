/* A method, as the router sees it: what it would cost, and running it. */
#ifndef UD_CIRCUIT_SIMULATOR_H
#define UD_CIRCUIT_SIMULATOR_H

#include "circuit/carrier.h"

/* Times are modelled seconds (effort.h), for all shots, rows of inputs and observables. */
typedef struct ud_estimate {
    double seconds, bytes;
    /* Then those two are only upper bounds, which may be infinite, and `least_seconds` is what it
     * takes if its state stays small. The router finds out more by trying it. */
    bool is_loose;
    double least_seconds;
    bool needs_shots; /* probabilities or expectation values would be means over trajectories */
    /* Of `distributed`: one rank cannot do without the others; and the time by which it competes,
     * which is about that of one process, so that a seed meets the same method on any ranks. */
    bool needs_ranks;
    double racing_seconds;
    char note[160];   /* what decides the cost, as in "at most 4 active qubits" */
    ud_workload work; /* of a dense method, for the choice of backend */
    void *plan;       /* work that `answer` can use again; it is the task's `plan` then */
} ud_estimate;

typedef struct ud_simulator {
    /* Fills in a zeroed estimate, for a task that has no `shots` yet: the settings have them. If it
     * cannot answer, it fails with ud_unable. A job that is too large is no failure here.
     *
     * `rival` is the least sure time of another method, or INFINITY. As soon as it is plain that
     * this one takes longer, it may stop, with any `seconds` above that and no plan. */
    undula_status (*estimate)(const ud_circuit_task *task, const ud_job *job, double rival,
                              ud_estimate *estimate);
    /* Fills in the task's result with its `error_bound`, and explains itself. It may be called
     * again with the same plan, after a failure too. */
    undula_status (*answer)(const ud_circuit_task *task, ud_job *job);
    void (*forget)(void *plan); /* may be NULL */
    bool runs_on_devices;
} ud_simulator;

/* The message goes on from the method's name, as in "cannot take the gate 't', which is no Clifford
 * gate". */
#define ud_unable(...) ud_fail_because(UNDULA_EINVAL, "method", __VA_ARGS__)

extern const ud_simulator ud_stabilizer, ud_near_clifford, ud_stabilizer_mps, ud_mps,
    ud_pauli_propagation, ud_sparse;

/* Answers any question by taking a carrier through the circuit's branches and rows of inputs. */
undula_status ud_answer_by_walk(const ud_carrier_kind *kind, const ud_circuit_task *task,
                                ud_job *job);
/* About how many times that takes a pure state through the whole circuit: for its branches, its
 * trajectories, its rows of inputs and its gradient. At least 1. */
double ud_walk_runs(const ud_circuit_task *task);
/* The same for its rows and its gradient alone. */
double ud_walk_passes(const ud_circuit_task *task);
/* For one row: the shots, or as many branches as an exact walk follows. */
double ud_most_branches(const ud_circuit_task *task);

#endif
