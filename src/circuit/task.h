/* What a method is asked, and the result that it fills in. */
#ifndef UD_CIRCUIT_TASK_H
#define UD_CIRCUIT_TASK_H

#include "circuit/effort.h"
#include "circuit/precision.h"
#include "circuit/wiring.h"
#include "runtime/ranks/ranks.h"

typedef enum ud_question {
    UD_ASK_COUNTS,
    UD_ASK_PROBABILITIES,
    UD_ASK_STATEVECTOR,
    UD_ASK_AMPLITUDES,
    UD_ASK_DENSITY_MATRIX,
    UD_ASK_EXPECTATION
} ud_question;

typedef struct ud_circuit_task {
    const undula_circuit *circuit; /* as the user gave it */
    const ud_circuit_settings *settings;
    ud_question question;
    const char *const *states;                   /* checked, for UD_ASK_AMPLITUDES */
    const undula_observable *const *observables; /* for UD_ASK_EXPECTATION */
    size_t count;                                /* of either */
    bool wants_detectors; /* with UD_ASK_COUNTS: each shot's parities, in place of counts */
    bool is_call;         /* the user's own, and no task within one */

    const double *inputs; /* `bindings` rows of them */
    size_t bindings;      /* 1, but for expectation values */
    ud_wiring *wiring;
    ud_circuit_method method; /* never auto */
    uint64_t shots;           /* for counts, `collapse` and trajectories; else 0 */
    uint64_t seed;
    ud_precision_rule *precision; /* of the attempt in hand */
    ud_ranks *ranks;              /* likewise; see joining.h */
    /* See shots/instalments.h: the modelled time of one drawing, or 0 if it must be whole. */
    double instalment_seconds;
    bool has_met;                     /* the other ranks; see shots/sharing.h */
    struct ud_checkpoint *checkpoint; /* or NULL */

    /* For the wide methods. */
    const struct ud_terms *terms; /* the observables, wired */
    struct ud_script **script;    /* see ud_script_of */
    void *plan;                   /* from the method's estimate */
    ud_effort *effort;
    double snap;         /* see ud_lowered */
    ud_monitor *monitor; /* likewise */
    /* What truncation may add to the error: of a state, and of any expectation value. Both are 0
     * without a tolerance. Limits such as max_bond may go beyond them, unless the method is on
     * trial: then it fails with UNDULA_ELIMIT as soon as they would. */
    double allowed_error, allowed_value_error;
    bool is_on_trial;

    struct ud_ruling *ruling;      /* of a task that is a part of another: how it was answered */
    undula_circuit_result *result; /* an attempt fills in its answer and `error_bound` */
} ud_circuit_task;

static inline bool ud_task_asks_amplitudes(const ud_circuit_task *task)
{
    return task->question == UD_ASK_STATEVECTOR || task->question == UD_ASK_AMPLITUDES;
}

/* The most that the error of the answer is to that of a pure state. */
double ud_task_sensitivity(const ud_circuit_task *task);

/* Wires the circuit, chooses a method and runs it. All above `wiring` is set and checked, and so
 * are `seed` and `result`. */
undula_status ud_task_answer(ud_circuit_task *task, ud_job *job);

#endif
