/* The adjoint method: the final state, and the observable applied to it, go back together. */
#include <math.h>

#include "base/memory.h"
#include "circuit/dense/pauli_engine.h"
#include "circuit/dense/paulis.h"
#include "circuit/dense/statevector.h"
#include "circuit/observe/gradient.h"
#include "circuit/observe/rounds.h"

/* The share of a run that the way forward stands for. */
#define FORWARD_SHARE 0.25

typedef struct adjoint {
    const ud_gradient_job *asked;
    const undula_circuit *circuit;
    ud_rounds rounds;
    ud_pauli_plan *observables; /* each applies one sum */
    ud_pauli_plan overlap;
} adjoint;

static undula_status undo(const adjoint *a, size_t round, const ud_values *values, ud_queue *queue)
{
    const ud_round *rounds = a->rounds.rounds.items;
    size_t begin = round ? rounds[round - 1].end : 0;
    if (begin == rounds[round].end) return UNDULA_OK;
    for (size_t i = begin; i < rounds[round].end; i++)
        UD_TRY(ud_queue_operation(queue, &a->circuit->operations.items[a->rounds.undone.items[i]],
                                  values, UD_UNDONE));
    return ud_queue_flush(queue, UD_FLUSH_WHOLE);
}

static undula_status go_back(const adjoint *a, ud_span span, const ud_values *values,
                             ud_carrier *const both[2], double *slots)
{
    size_t count = a->rounds.rounds.count;
    const ud_state *ket = &ud_vector_queue(both[0])->state, *bra = &ud_vector_queue(both[1])->state;
    for (size_t round = 0; round < count; round++) {
        for (size_t i = 0; i < 2; i++) {
            both[i]->span = ud_span_part(span, 2 * round + i, 2 * round + i + 1, 2 * count);
            UD_TRY(undo(a, round, values, ud_vector_queue(both[i])));
        }
        UD_TRY(ud_pauli_engine_of(ket->job)->measure(&a->rounds.rounds.items[round].plan, bra, ket, slots));
    }
    return UNDULA_OK;
}

/* One row of inputs, and one sum. */
static undula_status run(const ud_runs *runs, ud_runner *runner, size_t number)
{
    const adjoint *a = runs->context;
    const ud_value_table *table = &a->asked->table;
    size_t sum = number % table->sums->count, row = number / table->sums->count;
    const ud_values values = {table->width ? table->inputs + row * table->width : NULL, NULL};
    const ud_span back = {ud_span_at(runner->span, FORWARD_SHARE), runner->span.to};
    ud_carrier *both[2];
    for (size_t i = 0; i < 2; i++) UD_TRY(ud_runner_start(runs, runner, i, &both[i]));
    ud_queue *ket = ud_vector_queue(both[0]), *bra = ud_vector_queue(both[1]);

    both[0]->span.to = back.from;
    UD_TRY(runs->kind->evolve(both[0], 0, a->circuit->operations.count, &values));
    UD_TRY(ud_queue_flush(ket, UD_FLUSH_WHOLE));
    runner->error = fmax(runner->error, runs->kind->error(both[0]));
    table->values[number] = table->sums->constants[sum];
    table->standard_errors[number] = 0;
    if (!a->observables[sum].terms.count && !a->observables[sum].strings.count) return UNDULA_OK;

    const ud_pauli_engine *engine = ud_pauli_engine_of(runner->setup.job);
    UD_TRY(runs->kind->copy(both[1], both[0]));
    UD_TRY(engine->apply(&a->observables[sum], &bra->state, &ket->state));
    UD_TRY(engine->measure(&a->overlap, &bra->state, &ket->state, &table->values[number]));

    double *slots = ud_alloc_zeroed(a->rounds.slots + 1, sizeof *slots);
    undula_status status = slots ? go_back(a, back, &values, both, slots) : UNDULA_ENOMEM;
    if (!status)
        status = ud_rounds_differentiate(&a->rounds, a->circuit, &values, slots,
                                         a->asked->gradient + number * table->width);
    ud_free(slots);
    return status;
}

static undula_status plan(adjoint *a, ud_job *job)
{
    const ud_pauli_sums *sums = a->asked->table.sums;
    const ud_pauli_string *strings = sums->strings.items, identity = {.weight = 1};
    int qubits = (int)a->circuit->qubits;
    for (size_t sum = 0; sum < sums->count; sum++) {
        size_t count = 0;
        while (strings[count].slot == sum) count++;
        UD_TRY(ud_pauli_plan_make(&a->observables[sum], job, qubits, UD_PAULI_APPLY, strings, count));
        strings += count;
    }
    UD_TRY(ud_pauli_plan_make(&a->overlap, job, qubits, UD_PAULI_REAL, &identity, 1));
    return ud_rounds_plan(&a->rounds, a->circuit, job, false);
}

undula_status ud_gradient_by_adjoint(const ud_gradient_job *asked, double *error)
{
    ud_job *job = asked->setup->job;
    size_t sums = asked->table.sums->count;
    adjoint a = {.asked = asked, .circuit = asked->setup->task->wiring->circuit};
    const ud_runs runs = {asked->kind, asked->setup, asked->table.rows * sums, 2,
                          asked->table.host_bytes + ud_rounds_bytes(a.circuit),
                          "the gradient, with its two states,", run, &a};
    UD_TRY(ud_job_reserve(job, runs.host_bytes, 0, "the plan of the gradient", "use fewer gates"));
    a.observables = ud_alloc_zeroed(sums, sizeof *a.observables);
    undula_status status = a.observables ? plan(&a, job) : UNDULA_ENOMEM;
    if (!status) status = ud_runs_make(&runs, error);
    if (!status)
        ud_job_explain(job, "gradient: by the adjoint method on two states, %zu gates with inputs in %zu rounds",
                       a.rounds.probes.count, a.rounds.rounds.count);
    for (size_t sum = 0; a.observables && sum < sums; sum++) ud_pauli_plan_free(&a.observables[sum]);
    ud_free(a.observables);
    ud_pauli_plan_free(&a.overlap);
    ud_rounds_free(&a.rounds);
    return status;
}
