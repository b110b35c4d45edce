#include "circuit/propagation/carrier.h"

#include <math.h>
#include <sched.h>
#include <time.h>

#include "base/memory.h"
#include "base/threads.h"
#include "circuit/propagation/costs.h"

#define SHARED_STRINGS 4096
#define MOST_SHARED_DOUBLINGS 6
/* With fewer observables, the threads are better spent within each. */
#define SIDE_BY_SIDE 4
#define PRIMITIVES_WORTH_A_THREAD 4096
#define SMALL_TABLE_BYTES 65536
#define SECONDS_AWAKE 1e-3
#define NAP_NANOSECONDS 200000

typedef struct propagator {
    ud_carrier carrier;
    const ud_carrier_setup *setup;
    ud_pauli_tape tape;
    ud_descent *descents;   /* one for each thread, opened on first use */
    UD_LIST(size_t) groups; /* where each starts among the sums, and where the last ends */
    ud_descent_report report;

    /* Of the values in hand. */
    ud_descent_order order;
    double *values;
    _Atomic size_t started, ended; /* groups, when they go side by side */
    ud_first_failure failure;
} propagator;

undula_status ud_lower_with_channels(ud_lowered *lowered, const undula_circuit *circuit,
                                     size_t begin, size_t end, const ud_values *values)
{
    while (begin < end) {
        size_t at = begin;
        while (at < end && ud_operation_is_unitary(&circuit->operations.items[at])) at++;
        if (at > begin) UD_TRY(ud_lower_gates(lowered, circuit, begin, at, values));
        const ud_primitive channel = {UD_PRIMITIVE_CHANNEL, 0, (uint32_t)at, 0};
        if (at < end) UD_TRY(UD_LIST_ADD(lowered->primitives, &channel, 1));
        begin = at + 1;
    }
    return UNDULA_OK;
}

size_t ud_terms_sharing_a_table(const ud_circuit_settings *settings, double doublings)
{
    const bool has_limits =
        settings->max_terms || settings->max_weight || settings->min_coefficient > 0;
    return doublings > (has_limits ? 0 : MOST_SHARED_DOUBLINGS) ? 0
                                                                : SHARED_STRINGS >> (int)doublings;
}

static undula_status reserve(const ud_carrier_setup *setup, double *bytes)
{
    const undula_circuit *circuit = setup->task->wiring->circuit;
    const double of_operation =
        2 * sizeof(ud_primitive) + sizeof(ud_backstep) + 2 * sizeof(ud_spot);
    *bytes = SMALL_TABLE_BYTES + (double)circuit->operations.count * of_operation +
             (double)circuit->qubits * sizeof(ud_cone_qubit);
    return ud_job_reserve(setup->job, *bytes, 0, "the list of the circuit's steps",
                          "raise memory_limit");
}

static void close_propagator(ud_carrier *carrier)
{
    propagator *p = (propagator *)carrier;
    if (!p) return;
    for (int i = 0; p->descents && i < p->setup->threads; i++) ud_descent_close(&p->descents[i]);
    ud_free(p->descents);
    ud_free(p->groups.items);
    ud_lowered_free(&p->tape.lowered);
    ud_free(p);
}

static undula_status open_propagator(const ud_carrier_setup *setup, ud_carrier **out)
{
    propagator *p = ud_alloc_zeroed(1, sizeof *p);
    *out = (ud_carrier *)p;
    if (!p) return UNDULA_ENOMEM;
    const ud_propagation_stock *stock = setup->task->plan;
    p->carrier.kind = &ud_propagation_carrier;
    p->setup = setup;
    p->tape = (ud_pauli_tape){setup->task->wiring->circuit,
                              &stock->transfers,
                              {.snap = setup->task->snap, .monitor = setup->task->monitor}};
    p->descents = ud_alloc_zeroed((size_t)setup->threads, sizeof *p->descents);
    return p->descents ? UNDULA_OK : UNDULA_ENOMEM;
}

static undula_status restart(ud_carrier *carrier)
{
    propagator *p = (propagator *)carrier;
    ud_lowered_clear(&p->tape.lowered);
    p->tape.lowered.error = 0;
    return UNDULA_OK;
}

static undula_status evolve(ud_carrier *carrier, size_t begin, size_t end, const ud_values *values)
{
    propagator *p = (propagator *)carrier;
    ud_lowered *lowered = &p->tape.lowered;
    UD_TRY(ud_lower_with_channels(lowered, p->tape.circuit, begin, end, values));
    return ud_effort_spend(p->setup->task->effort,
                           UD_SECONDS_OF_A_PRIMITIVE * (double)lowered->primitives.count +
                               UD_SECONDS_OF_A_LOWERED_ROTATION * (double)lowered->rotations.count);
}

static double doublings_of(const ud_pauli_tape *tape)
{
    double doublings = (double)tape->lowered.rotations.count;
    for (size_t i = 0; i < tape->transfers->count; i++)
        if (tape->transfers->items[i].splits) doublings = INFINITY;
    return doublings;
}

static undula_status make_groups(propagator *p, size_t shared_terms)
{
    const ud_terms *terms = p->setup->task->terms;
    p->groups.count = 0;
    for (size_t sum = 0; sum < terms->sums;) {
        UD_TRY(UD_LIST_ADD(p->groups, &sum, 1));
        const size_t limit = terms->first[sum] + shared_terms;
        do sum++;
        while (shared_terms && sum < terms->sums && terms->first[sum + 1] <= limit);
    }
    return UD_LIST_ADD(p->groups, &terms->sums, 1);
}

static undula_status descend(propagator *p, size_t group, int worker)
{
    ud_propagation_stock *stock = p->setup->task->plan;
    ud_descent *descent = &p->descents[worker];
    if (!descent->sheet_count)
        UD_TRY(ud_descent_open(descent, p->setup, &stock->purse, worker ? 1 : p->setup->threads));
    ud_descent_order order = p->order;
    order.first = p->groups.items[group];
    order.end = p->groups.items[group + 1];
    order.span = ud_span_part(p->carrier.span, group, group + 1, p->groups.count - 1);
    return ud_descend(descent, &order, p->values);
}

static void work(void *context, size_t task, int worker)
{
    (void)task;
    propagator *p = context;
    const size_t groups = p->groups.count - 1;
    for (size_t group; (group = p->started++) < groups; p->ended++)
        if (!p->failure.status) ud_failure_note(&p->failure, descend(p, group, worker));
    /* Only the calling thread hears a request to stop, so it listens until the others are done. */
    for (const double start = ud_clock(); worker == 0 && p->ended < groups;) {
        ud_failure_note(&p->failure, ud_progress_again(&p->setup->job->monitor));
        if (ud_clock() - start > SECONDS_AWAKE)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        else
            sched_yield();
    }
}

static undula_status expect(ud_carrier *carrier, const ud_pauli_sums *sums, double *values)
{
    (void)sums;
    propagator *p = (propagator *)carrier;
    const ud_circuit_task *task = p->setup->task;
    const size_t shared_terms = ud_terms_sharing_a_table(task->settings, doublings_of(&p->tape));
    UD_TRY(make_groups(p, shared_terms));
    const size_t groups = p->groups.count - 1;
    const int threads = p->setup->threads;
    const bool are_many = groups >= SIDE_BY_SIDE &&
                          groups * p->tape.lowered.primitives.count >= PRIMITIVES_WORTH_A_THREAD;
    const bool are_side_by_side = are_many && groups >= (size_t)threads;
    const bool has_rows = task->bindings > 1 || task->settings->gradient;
    p->order = (ud_descent_order){.tape = &p->tape,
                                  .is_exact = shared_terms,
                                  .threads = are_side_by_side ? 1 : threads,
                                  .gain = are_many || has_rows ? UD_SHARED_GAIN : 1};
    p->values = values;
    for (size_t i = 0; i < task->terms->sums; i++) values[i] = task->terms->constants[i];
    for (int i = 0; i < threads; i++) p->descents[i].report = (ud_descent_report){0};
    for (size_t group = 0; !are_side_by_side && group < groups; group++)
        UD_TRY(descend(p, group, 0));
    p->started = p->ended = 0;
    if (are_side_by_side) ud_parallel_for(threads, (size_t)threads, work, p);
    p->report = (ud_descent_report){0};
    for (int i = 0; i < threads; i++) ud_descent_report_join(&p->report, &p->descents[i].report);
    return ud_failure_raise(&p->failure);
}

static double error_of(const ud_carrier *carrier)
{
    const propagator *p = (const propagator *)carrier;
    return p->report.error + p->tape.lowered.error * ud_task_sensitivity(p->setup->task);
}

static void explain(const ud_carrier *carrier)
{
    const propagator *p = (const propagator *)carrier;
    const ud_descent_report *report = &p->report;
    ud_job *job = p->setup->job;
    ud_job_explain(job, "strings: at most %zu kept, in a light cone of %u qubits and %zu steps",
                   report->most_strings, report->qubits, report->steps);
    if (report->squares > 0)
        ud_job_explain(job,
                       "dropped: coefficients that add up to %.3g, which bounds the error; their "
                       "root sum of squares, %.3g, is an estimate of it",
                       report->dropped, sqrt(report->squares));
}

const ud_carrier_kind ud_propagation_carrier = {.is_mixed = true,
                                                .is_wide = true,
                                                .bounds_values = true,
                                                .reserve = reserve,
                                                .open = open_propagator,
                                                .close = close_propagator,
                                                .restart = restart,
                                                .evolve = evolve,
                                                .expect = expect,
                                                .error = error_of,
                                                .explain = explain};
