#include "circuit/simulator.h"

#include <math.h>

#include "circuit/observe/expectation.h"
#include "circuit/observe/rounds.h"
#include "circuit/shots/dice.h"
#include "circuit/walk/walk.h"

/* The runs that a shift rule usually takes. */
#define RUNS_PER_ANGLE 2
#define READING_SHARE 0.1
#define MOST_EXACT_BRANCHES 0x1p20
#define MOST_SHARED_ERRORS 4 /* shots with more are taken to differ from all others */
#define SURE_ERRORS 16
#define LOOKS_AT_BRANCHES 16

undula_status ud_answer_by_walk(const ud_carrier_kind *kind, const ud_circuit_task *task,
                                ud_job *job)
{
    /* Ranks that hold one state between them walk in step. Its slices still use the threads. */
    int threads = task->method == UD_METHOD_DISTRIBUTED ? 1 : job->threads;
    const ud_walk walk = {kind, {task, job, threads, &task->wiring->schedules}, task->inputs};
    if (task->question == UD_ASK_EXPECTATION) return ud_expectation_answer(kind, &walk.setup);
    if (task->question <= UD_ASK_PROBABILITIES)
        return ud_walk_outcomes(&walk, &task->result->error_bound);
    return ud_walk_state(&walk, &task->result->error_bound);
}

double ud_most_branches(const ud_circuit_task *task)
{
    if (task->settings->collapse) return 1;
    bool has_shots = task->question == UD_ASK_COUNTS || task->wiring->has_channels;
    return has_shots ? (double)task->settings->shots : MOST_EXACT_BRANCHES;
}

/* About the chance that a channel does what it usually does. */
static double usual_chance(const undula_circuit *circuit, const ud_channel *channel)
{
    if (channel->is_pauli) return 1 - ud_mishap_chance(circuit, channel);
    size_t size = ud_bit(2 * (int)channel->qubits);
    double most = 0;
    for (size_t k = 0; k < channel->count && most < 0.5; k++) {
        const ud_complex *matrix = circuit->entries.items + channel->first + k * size;
        double weight = 0;
        for (size_t i = 0; i < size; i++) weight += ud_norm(matrix[i]);
        most = fmax(most, ldexp(weight, -(int)channel->qubits));
    }
    return most;
}

/* How many different sets of errors the shots draw, if each has a Poisson number of them out of so
 * many kinds. */
static double distinct_histories(double shots, double errors, double kinds)
{
    double chance = exp(-errors), sets = 1, histories = 0, left = 1;
    for (int k = 1; k <= MOST_SHARED_ERRORS && k <= kinds; k++) {
        left -= chance;
        chance *= errors / k;
        sets *= (kinds - k + 1) / k;
        histories += -sets * expm1(-shots * chance / sets);
    }
    return histories + shots * fmax(left - chance, 0);
}

/* The mean, over the operations, of the branches that there are by then. */
static double mean_branches(const ud_circuit_task *task)
{
    const undula_circuit *circuit = task->wiring->circuit;
    size_t count = circuit->operations.count, stride = count / LOOKS_AT_BRANCHES + 1;
    double most = ud_most_branches(task), forks = 1, errors = 0, kinds = 0, noisy = 0, total = 1;
    for (size_t i = 0; i < count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        total += fmin(forks + noisy, most);
        if (operation->kind == UD_OPERATION_MEASURE || operation->kind == UD_OPERATION_RESET)
            forks = fmin(2 * forks, most);
        if (operation->kind == UD_OPERATION_CHANNEL && errors < SURE_ERRORS) {
            const ud_channel *channel = &circuit->channels.items[operation->channel];
            errors += 1 - usual_chance(circuit, channel);
            kinds += fmax((double)channel->count - 1, 1);
        }
        if (kinds > 0 && (count - 1 - i) % stride == 0)
            noisy = distinct_histories(most / forks, errors, kinds) * forks;
    }
    /* Each branch has an answer to be read too. */
    return fmax(total / (double)(count + 1), READING_SHARE * fmin(forks + noisy, most));
}

static double angles_with_inputs(const undula_circuit *circuit)
{
    double angles = 0;
    for (size_t i = 0; i < circuit->operations.count; i++)
        angles += ud_bit_count(ud_angles_with_inputs(circuit, &circuit->operations.items[i]));
    return angles;
}

double ud_walk_passes(const ud_circuit_task *task)
{
    double shifted = task->settings->gradient ? angles_with_inputs(task->wiring->circuit) : 0;
    return (double)UD_MAX(task->bindings, 1) * (1 + RUNS_PER_ANGLE * shifted);
}

double ud_walk_runs(const ud_circuit_task *task)
{
    const ud_wiring *wiring = task->wiring;
    double runs = ud_walk_passes(task);
    return wiring->is_dynamic || wiring->has_channels ? runs * mean_branches(task) : runs;
}
