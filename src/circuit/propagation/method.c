/* The method pauli_propagation. */
#include <math.h>

#include "circuit/clifford/script.h"
#include "circuit/observe/rounds.h"
#include "circuit/propagation/carrier.h"
#include "circuit/propagation/costs.h"
#include "circuit/propagation/deferral.h"
#include "circuit/propagation/reading.h"
#include "circuit/simulator.h"

#define SECONDS_OF_A_RUN 3e-6
#define SECONDS_OF_A_TABLE 0.5e-6
/* Bounds that are this close, or this small, are as good as a prediction. */
#define SURE_RATIO 2
#define SURE_SECONDS 50e-6

typedef struct census {
    double primitives, steps, rotations;
    double doublings; /* how often a string can become two */
} census;

/* A reset or a measurement, as deferral writes it, takes each string to one. */
static double doublings_in(const undula_circuit *circuit, const ud_operation *operation,
                           size_t given_channels)
{
    const bool is_plain = circuit->channels.items[operation->channel].is_pauli ||
                          operation->channel - given_channels < 2;
    return (is_plain ? 0 : 2.0 * (operation->qubit_count - operation->controls)) +
           operation->controls;
}

static census count_primitives(const ud_lowered *lowered, const undula_circuit *circuit,
                               size_t given_channels)
{
    const double rotations = (double)lowered->rotations.count;
    census c = {(double)lowered->primitives.count, 0, rotations, rotations};
    size_t steps = 0;
    for (size_t i = 0; i < lowered->primitives.count; i++) {
        const ud_primitive primitive = lowered->primitives.items[i];
        steps += primitive.kind != UD_PRIMITIVE_LOCAL;
        if (primitive.kind == UD_PRIMITIVE_CHANNEL)
            c.doublings +=
                doublings_in(circuit, &circuit->operations.items[primitive.a], given_channels);
    }
    c.steps = (double)steps;
    return c;
}

/* The plan is the circuit with its measurements deferred, if it is dynamic. */
static undula_status take_census(const ud_circuit_task *task, census *c, undula_circuit **plan)
{
    const undula_circuit *circuit = task->wiring->circuit;
    bool has_inputs = task->bindings > 1 || task->settings->gradient;
    if (!task->wiring->is_dynamic) {
        const ud_script *script;
        UD_TRY(ud_script_of(task, &script));
        *c = count_primitives(&script->lowered, circuit, circuit->channels.count);
    } else {
        UD_TRY(ud_defer_measurements(circuit, plan));
        ud_lowered lowered = {.snap = task->snap, .monitor = task->monitor};
        const undula_status status = ud_lower_with_channels(
            &lowered, *plan, 0, (*plan)->operations.count, &(ud_values){task->inputs, NULL});
        if (!status) *c = count_primitives(&lowered, *plan, circuit->channels.count);
        ud_lowered_free(&lowered);
        UD_TRY(status);
    }
    /* Angles that are Cliffords in the first row need not be in the others. */
    for (size_t i = 0; has_inputs && i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (ud_angles_with_inputs(circuit, operation))
            c->doublings += ldexp(1, (int)UD_MIN(operation->qubit_count, 16) + 1) - 1;
    }
    return UNDULA_OK;
}

/* No run branches. */
static double runs_of(const ud_circuit_task *task)
{
    ud_wiring wiring = *task->wiring;
    wiring.is_dynamic = wiring.has_channels = false;
    ud_circuit_task straight = *task;
    straight.wiring = &wiring;
    return ud_walk_runs(&straight);
}

static void fill_in(const ud_circuit_task *task, census c, ud_estimate *estimate)
{
    const ud_circuit_settings *settings = task->settings;
    const undula_circuit *circuit = task->wiring->circuit;
    const double terms = (double)task->terms->terms.count, sums = (double)task->terms->sums;
    const double shared = (double)ud_terms_sharing_a_table(settings, c.doublings);
    const double tables = fmin(shared > 0 ? ceil(terms / shared) : sums, fmin(sums, terms));
    double strings = terms * exp2(fmin(c.doublings, 900));
    if (!task->wiring->is_dynamic)
        strings = fmin(strings, fmax(terms, sums * exp2(fmin(2.0 * circuit->qubits, 900))));
    if (settings->max_terms && c.doublings > 0)
        strings = fmin(strings, terms + 2 * sums * (double)settings->max_terms);

    const double runs = runs_of(task), gain = runs > 1 || tables > 3 ? UD_SHARED_GAIN : 1;
    const double of_table = SECONDS_OF_A_TABLE + UD_SECONDS_OF_A_PRIMITIVE * c.primitives;
    const double of_cone = (UD_SECONDS_OF_A_CONE_STEP + UD_SECONDS_OF_A_STEP) * c.steps;
    const double fixed = SECONDS_OF_A_RUN + UD_SECONDS_OF_A_PRIMITIVE * c.primitives +
                         UD_SECONDS_OF_A_LOWERED_ROTATION * c.rotations + tables * of_table;
    double of_string = UD_SECONDS_TO_CONJUGATE * c.steps + UD_SECONDS_TO_DEAL;
    if (circuit->initial) of_string += ldexp(UD_SECONDS_TO_MOVE, (int)circuit->initial_qubits);
    const double of_splits = UD_SECONDS_TO_ROTATE * c.doublings * strings / 2;
    estimate->seconds = runs / gain * (fixed + tables * of_cone + strings * of_string + of_splits);
    estimate->least_seconds = runs / gain * fixed;
    if (c.doublings == 0) estimate->least_seconds = estimate->seconds;
    estimate->is_loose =
        estimate->seconds > fmax(SURE_RATIO * estimate->least_seconds, SURE_SECONDS);

    const double words = ceil((double)circuit->qubits / UD_LETTERS_IN_WORD) + 3;
    estimate->bytes = 4 * 8 * words * strings / fmax(tables, 1) +
                      c.primitives * (sizeof(ud_primitive) + sizeof(ud_backstep));
    if (c.doublings == 0)
        ud_format(estimate->note, sizeof estimate->note, "%.0f strings, which never split", terms);
    else if (strings < 1e15)
        ud_format(estimate->note, sizeof estimate->note, "at most %.3g strings", strings);
    else
        ud_format(estimate->note, sizeof estimate->note, "strings may double %.0f times",
                  c.doublings);
}

static undula_status estimate_cost(const ud_circuit_task *task, const ud_job *job, double rival,
                                   ud_estimate *estimate)
{
    (void)job, (void)rival;
    const undula_circuit *circuit = task->wiring->circuit;
    if (task->question != UD_ASK_EXPECTATION) return ud_unable("gives only expectation values");
    if (circuit->initial && circuit->initial_qubits > UD_MOST_INITIAL_QUBITS)
        return ud_unable("cannot take a first state of over %d qubits", UD_MOST_INITIAL_QUBITS);
    census c;
    undula_circuit *deferred = NULL;
    const undula_status status = take_census(task, &c, &deferred);
    if (status) {
        undula_circuit_destroy(deferred);
        return status;
    }
    estimate->plan = deferred;
    fill_in(task, c, estimate);
    return UNDULA_OK;
}

static undula_status answer(const ud_circuit_task *task, ud_job *job)
{
    ud_propagation_stock stock = {.purse = {job, task->effort, 0}};
    ud_wiring wiring = *task->wiring;
    if (task->plan) wiring.circuit = task->plan;
    wiring.is_dynamic = false;
    ud_circuit_task straight = *task;
    straight.wiring = &wiring;
    straight.plan = &stock;
    undula_status status = ud_pauli_transfers_make(&stock.transfers, wiring.circuit, &stock.purse);
    if (!status) status = ud_answer_by_walk(&ud_propagation_carrier, &straight, job);
    ud_pauli_transfers_free(&stock.transfers);
    return status;
}

static void forget(void *plan)
{
    undula_circuit_destroy(plan);
}

const ud_simulator ud_pauli_propagation = {estimate_cost, answer, forget, false};
