#include "circuit/route/dense_cost.h"

#include <math.h>

#include "circuit/dense/density/density.h"
#include "circuit/dense/pass/hybrid.h"
#include "circuit/kinds.h"
#include "circuit/observe/terms.h"
#include "runtime/choice/model.h"

/* In seconds. Those of amplitudes are for double precision, and single takes half. */
#define VECTOR_GATE 160e-9
#define MULTIPLY_ADD 0.02e-9
#define VECTOR_AMPLITUDE 1.5e-9 /* to allocate it, and to read the answer */
#define BRANCH_AMPLITUDE 4e-9   /* to copy it for a trajectory, and to look at it */
#define KRAUS_AMPLITUDE 10e-9   /* the same, where the chances of errors depend on it */
#define STRING_AMPLITUDE 0.1e-9
#define DENSITY_GATE 5000e-9
#define DENSITY_ENTRY 0.9e-9
#define OUTCOME 60e-9
/* Multiply-adds for each amplitude, with what moving it is worth. */
#define PHASE_WORK 0.3
#define FLIP_WORK 1.5
#define SINGLE_WORK 4
#define PAIR_WORK 10
#define LOOK_WORK 10
#define SECONDS_OF_A_PASS 2e-9 /* for each entry */
#define LAUNCHES_OF_A_RUN 20
#define LEAST_TILED 0x1p16
/* The adjoint method takes about this many runs. */
#define GRADIENT_RUNS 4

typedef enum effect { ON_PHASES, FLIPS, MIXES } effect;

static effect effect_of(const ud_operation *operation)
{
    if (operation->kind != UD_OPERATION_GATE)
        return operation->kind == UD_OPERATION_DIAGONAL || operation->kind == UD_OPERATION_ORACLE
                   ? ON_PHASES
                   : MIXES;
    ud_action action = ud_gates[operation->gate.index].action;
    if (ud_action_is_diagonal(action)) return ON_PHASES;
    return action == UD_ACTION_X || action == UD_ACTION_Y || action == UD_ACTION_SWAP ? FLIPS
                                                                                      : MIXES;
}

/* A stand-in for the planner, which fuses runs on a qubit or a pair, and leaves a qubit out of the
 * state until a gate needs it. */
typedef struct fuser {
    uint64_t stored, has_mixed;     /* the second since the qubit's last gate with others */
    uint32_t partner[UD_MASK_BITS]; /* one more than it, in the run on a pair that is open */
    double run_work[UD_MASK_BITS];
} fuser;

static double work_in_run(fuser *f, uint32_t qubit, double work)
{
    uint32_t partner = f->partner[qubit];
    if (!partner || f->partner[partner - 1] != qubit + 1) return work;
    double *so_far = &f->run_work[UD_MIN(qubit, partner - 1)];
    work = fmin(work, PAIR_WORK - *so_far);
    *so_far += work;
    return work;
}

static double work_of(fuser *f, const ud_operation *operation, const uint32_t *qubits)
{
    uint32_t count = operation->qubit_count;
    if (!count || operation->kind == UD_OPERATION_CHANNEL) return 0;
    if (!ud_operation_is_unitary(operation)) return LOOK_WORK;
    effect does = effect_of(operation);
    uint64_t mask = 0;
    for (uint32_t k = 0; k < count; k++) mask |= ud_bit((int)qubits[k]);
    if (count == 1) {
        if (does != MIXES || f->has_mixed & mask) return 0;
        f->has_mixed |= mask;
        f->stored |= mask;
        return work_in_run(f, qubits[0], SINGLE_WORK);
    }
    if (does == MIXES || (does == FLIPS && f->stored & mask)) f->stored |= mask;
    f->has_mixed &= ~mask;
    double work = does == MIXES ? PAIR_WORK : does == FLIPS ? FLIP_WORK : PHASE_WORK;
    if (count > 2) {
        for (uint32_t k = 0; k < count; k++) f->partner[qubits[k]] = 0;
        bool is_matrix = operation->kind == UD_OPERATION_MATRIX;
        return is_matrix ? ldexp(SINGLE_WORK, (int)count - 2 * (int)operation->controls) : work;
    }
    if (f->partner[qubits[0]] != qubits[1] + 1 || f->partner[qubits[1]] != qubits[0] + 1) {
        f->partner[qubits[0]] = qubits[1] + 1;
        f->partner[qubits[1]] = qubits[0] + 1;
        f->run_work[UD_MIN(qubits[0], qubits[1])] = 0;
    }
    return work_in_run(f, qubits[0], work);
}

static double multiply_adds(const undula_circuit *circuit)
{
    if (circuit->qubits >= UD_MASK_BITS) return INFINITY;
    fuser f = {.stored = circuit->initial ? ud_low_bits((int)circuit->qubits) : 0};
    double total = 0;
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        double work = work_of(&f, operation, ud_operation_qubits(circuit, operation));
        total += work * (double)ud_bit(ud_bit_count(f.stored));
    }
    return total;
}

static bool may_mix(const ud_circuit_task *task, const ud_job *job)
{
    return ud_run_is_adaptive(job->options) || task->settings->in_double.dtype;
}

/* Adaptive precision may stay in single. */
static double share_of_double(const ud_circuit_task *task, const ud_job *job)
{
    return may_mix(task, job) || ud_run_precision(job->options, UD_DOUBLE) == UD_SINGLE ? 0.5 : 1;
}

static double outcome_seconds(const ud_circuit_task *task)
{
    if (task->question > UD_ASK_PROBABILITIES) return 0;
    const ud_circuit_settings *settings = task->settings;
    double asked =
        (double)(task->question == UD_ASK_COUNTS ? settings->shots : settings->max_outcomes);
    double possible = ldexp(1, (int)task->wiring->circuit->qubits - task->wiring->hidden);
    return task->question == UD_ASK_COUNTS ? OUTCOME * fmin(asked, possible) : 0;
}

/* Of `runs` that each take so long on the state's entries, and on all else. */
static void describe_work(const ud_circuit_task *task, const ud_job *job, const ud_job_kind *kind,
                          double entries, double runs, double on_state, double on_host,
                          ud_estimate *estimate)
{
    double passes = 1 + on_state / entries / SECONDS_OF_A_PASS;
    bool is_returned =
        task->question == UD_ASK_STATEVECTOR || task->question == UD_ASK_DENSITY_MATRIX;
    bool has_rows = task->question == UD_ASK_EXPECTATION && task->bindings > 1 &&
                    kind != &ud_branching_kind && !task->wiring->is_dynamic && !may_mix(task, job);
    estimate->work = (ud_workload){
        kind,
        entries,
        .flops = ud_flops_in(on_state, 2),
        .bytes = passes * estimate->bytes,
        .launches = passes + LAUNCHES_OF_A_RUN,
        .serial_seconds = on_host,
        .transfers = is_returned ? estimate->bytes : 0,
        .device_bytes = estimate->bytes,
        .varies = UD_VARIES_GROUP |
                  (task->settings->tile_qubits || entries < LEAST_TILED ? 0 : UD_VARIES_TILE),
        .sharing = has_rows                                  ? UD_SHARES_ITEMS
                   : estimate->bytes < UD_LEAST_SHARED_BYTES ? UD_UNSHARED
                                                             : UD_SHARES_MEMORY};
    estimate->work = ud_workload_times(estimate->work, fmax(runs, 1));
    estimate->work.serial_seconds += outcome_seconds(task);
}

static double branch_seconds(const undula_circuit *circuit)
{
    for (size_t i = 0; i < circuit->channels.count; i++)
        if (!circuit->channels.items[i].is_pauli) return KRAUS_AMPLITUDE;
    return BRANCH_AMPLITUDE;
}

static void estimate_vector(const ud_circuit_task *task, const ud_job *job, ud_estimate *estimate)
{
    const undula_circuit *circuit = task->wiring->circuit;
    double amplitudes = ldexp(1, (int)circuit->qubits), share = share_of_double(task, job);
    double strings = (double)task->terms->terms.count;
    double of_state = MULTIPLY_ADD * multiply_adds(circuit) +
                      amplitudes * (VECTOR_AMPLITUDE + STRING_AMPLITUDE * strings);
    if (task->wiring->has_channels) of_state += branch_seconds(circuit) * amplitudes;
    double run = VECTOR_GATE * (double)circuit->operations.count + share * of_state;
    bool is_straight = !task->wiring->is_dynamic && !task->wiring->has_channels;
    double runs = is_straight && task->settings->gradient
                      ? (double)task->bindings * GRADIENT_RUNS * (double)task->count
                      : ud_walk_runs(task);
    estimate->seconds = fmax(runs, 1) * run + outcome_seconds(task);
    estimate->bytes = share * sizeof(ud_complex) * amplitudes;
    if (task->settings->gradient) estimate->bytes *= 2;
    describe_work(task, job, is_straight ? &ud_vector_kind : &ud_branching_kind, amplitudes, runs,
                  of_state, VECTOR_GATE * (double)circuit->operations.count, estimate);
    if (runs >= 2 && !is_straight)
        ud_format(estimate->note, sizeof estimate->note, "2^%u amplitudes, in up to %.3g runs",
                  circuit->qubits, runs);
    else
        ud_format(estimate->note, sizeof estimate->note, "2^%u amplitudes", circuit->qubits);
}

static undula_status estimate_density(const ud_circuit_task *task, const ud_job *job,
                                      ud_estimate *estimate)
{
    const undula_circuit *circuit = task->wiring->circuit;
    ud_density_cost cost;
    UD_TRY(ud_density_find_cost(task, &cost));
    double gates = 1, branches = 1, share = share_of_double(task, job);
    for (size_t i = 0; i < circuit->operations.count; i++) {
        gates += ud_operation_is_unitary(&circuit->operations.items[i]);
        if (circuit->operations.items[i].kind == UD_OPERATION_MEASURE)
            branches = fmin(2 * branches, ud_most_branches(task));
    }
    double entries = ldexp(1, (int)cost.bits), rows = (double)task->bindings;
    if (task->settings->gradient) rows *= GRADIENT_RUNS * (double)task->count;
    double of_state = DENSITY_ENTRY * cost.work + VECTOR_AMPLITUDE * entries;
    estimate->seconds = fmax(rows, 1) * branches * (DENSITY_GATE * gates + share * of_state) +
                        outcome_seconds(task);
    estimate->bytes = share * sizeof(ud_complex) * entries;
    describe_work(task, job, &ud_density_kind, entries, fmax(rows, 1) * branches, of_state,
                  DENSITY_GATE * gates, estimate);
    ud_format(estimate->note, sizeof estimate->note, "2^%lld entries", (long long)cost.bits);
    return UNDULA_OK;
}

undula_status ud_dense_estimate(const ud_circuit_task *task, const ud_job *job,
                                ud_circuit_method method, ud_estimate *estimate)
{
    if (method == UD_METHOD_STATEVECTOR && task->wiring->has_channels)
        return ud_unable("cannot take noise");
    bool gives_amplitudes = method == UD_METHOD_STATEVECTOR ||
                            (method == UD_METHOD_TRAJECTORIES && task->settings->collapse);
    if (ud_task_asks_amplitudes(task) && !gives_amplitudes) return ud_unable("gives no amplitudes");
    if (method == UD_METHOD_DENSITY_MATRIX) return estimate_density(task, job, estimate);
    estimate->needs_shots = method == UD_METHOD_TRAJECTORIES;
    estimate_vector(task, job, estimate);
    return UNDULA_OK;
}
