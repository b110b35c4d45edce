/* The methods in the running for a task, and what is known of each. */
#ifndef UD_CIRCUIT_ROUTE_CANDIDATES_H
#define UD_CIRCUIT_ROUTE_CANDIDATES_H

#include "circuit/simulator.h"

typedef enum ud_standing {
    UD_UNSEEN,
    UD_UNABLE,
    UD_TOO_LARGE, /* for the memory, or for its own limits */
    UD_SURE,      /* to finish within its estimate */
    UD_HOPEFUL    /* it may not fit, or may be far quicker than its bound */
} ud_standing;

typedef struct ud_candidate {
    ud_standing standing;
    ud_estimate estimate;
    double most_seconds;  /* INFINITY unless it surely fits */
    double least_seconds; /* rises with each trial that is given up */
    double last_spent;    /* on such a trial */
    double rival;         /* that its estimate was given */
    int trials;
    bool has_failed; /* in a run, and not for the time that it took */
    char why_out[400];
} ud_candidate;

/* Start it with `task` and `job`, and the rest as zeros. */
typedef struct ud_candidates {
    ud_circuit_task *task;
    ud_job *job;
    ud_candidate of[UD_METHOD_COUNT];
    bool accepts_means; /* over trajectories, for expectation values */
    double wasted;      /* on all trials that were given up */
    int failures;
} ud_candidates;

bool ud_surely_fits(const ud_job *job, double bytes); /* whatever is free just now */

/* Estimates a method, unless that has been done. One that cannot answer is no failure. */
undula_status ud_candidates_consider(ud_candidates *all, ud_circuit_method method, double rival);
/* Rules out one whose run failed, with the last error as the reason. Estimates that stopped short
 * because of it are forgotten. */
void ud_candidates_note_failure(ud_candidates *all, ud_circuit_method method);
void ud_candidates_forget(ud_candidates *all, ud_circuit_method method); /* it is unseen again */
void ud_candidates_free(ud_candidates *all);

/* The method with the lowest `most_seconds`, `other_than` left out; or auto if none is finite. */
ud_circuit_method ud_safest_method(const ud_candidates *all, ud_circuit_method other_than);
double ud_safest_seconds(const ud_candidates *all, ud_circuit_method other_than);

#endif
