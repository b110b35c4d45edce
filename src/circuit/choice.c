#include "circuit/choice.h"

#include <math.h>

/* A density matrix of more qubits takes over 4 GiB in double precision. */
#define MOST_SAMPLED_DENSITY_QUBITS 14

const char *ud_method_name(ud_circuit_method method)
{
    static const char *const names[] = {"auto", "statevector", "density_matrix", "trajectories"};
    return names[method];
}

static bool asks_amplitudes(const ud_circuit_task *task)
{
    return task->question == UD_ASK_STATEVECTOR || task->question == UD_ASK_AMPLITUDES;
}

/* By sizes alone, so that a seed always meets the same method. */
static bool density_is_cheaper(const ud_circuit_task *task)
{
    uint32_t qubits = task->wiring->circuit->qubits;
    return qubits <= MOST_SAMPLED_DENSITY_QUBITS &&
           ldexp(1, (int)qubits) <= (double)task->settings->shots;
}

static ud_circuit_method cheapest(const ud_circuit_task *task, const char **reason)
{
    if (task->question == UD_ASK_DENSITY_MATRIX) {
        *reason = "which is what was asked for";
        return UD_METHOD_DENSITY_MATRIX;
    }
    if (!task->wiring->has_channels) {
        *reason = "which is exact and fits in memory";
        return UD_METHOD_STATEVECTOR;
    }
    if (task->question != UD_ASK_COUNTS) {
        *reason = "which is exact with noise";
        return UD_METHOD_DENSITY_MATRIX;
    }
    if (density_is_cheaper(task)) {
        *reason = "as one run of it costs less than the trajectories of these shots";
        return UD_METHOD_DENSITY_MATRIX;
    }
    *reason = "as those of these shots cost less than a density matrix";
    return UD_METHOD_TRAJECTORIES;
}

undula_status ud_choose_method(ud_circuit_task *task, const ud_job *job, const char **reason)
{
    (void)job;
    bool is_noisy = task->wiring->has_channels;
    if (is_noisy && asks_amplitudes(task))
        return ud_fail(UNDULA_EINVAL, "a circuit with noise has no amplitudes; ask for its density "
                                      "matrix, counts, probabilities or expectation values");
    *reason = "as asked";
    task->method = task->settings->method;
    if (task->method == UD_METHOD_AUTO) task->method = cheapest(task, reason);
    if (is_noisy && task->method == UD_METHOD_STATEVECTOR)
        return ud_fail_because(UNDULA_EINVAL, "method",
                               "the method statevector cannot take noise; use density_matrix, "
                               "trajectories or auto");
    if (asks_amplitudes(task) && task->method != UD_METHOD_STATEVECTOR)
        return ud_fail_because(UNDULA_EINVAL, "method",
                               "the method %s gives no amplitudes; use statevector or auto",
                               ud_method_name(task->method));
    return UNDULA_OK;
}
