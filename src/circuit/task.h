/* What a method is asked, and the result that it fills in. */
#ifndef UD_CIRCUIT_TASK_H
#define UD_CIRCUIT_TASK_H

#include "circuit/precision.h"
#include "circuit/wiring.h"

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

    const double *inputs; /* `bindings` rows of them */
    size_t bindings;      /* 1, but for expectation values */
    ud_wiring *wiring;
    ud_circuit_method method;     /* never auto */
    uint64_t shots, seed;         /* for counts, `collapse` and trajectories; else 0 */
    ud_precision_rule *precision; /* of the attempt in hand */

    undula_circuit_result *result; /* an attempt fills in its answer and `error_bound` */
} ud_circuit_task;

static inline bool ud_task_asks_amplitudes(const ud_circuit_task *task)
{
    return task->question == UD_ASK_STATEVECTOR || task->question == UD_ASK_AMPLITUDES;
}

#endif
