#include "circuit/observe/adjoint.h"

#include <math.h>

#include "base/memory.h"
#include "circuit/dense/paulis/engine.h"
#include "circuit/dense/statevector.h"

/* The share of a run that the way forward stands for. */
#define FORWARD_SHARE 0.25

/* ---- For either kind of state ---- */

undula_status ud_adjoint_plan(ud_adjoint *adjoint, const ud_gradient_job *asked)
{
    ud_job *job = asked->setup->job;
    const ud_pauli_sums *sums = asked->table.sums;
    adjoint->asked = asked;
    adjoint->circuit = asked->setup->task->wiring->circuit;
    adjoint->host_bytes = asked->table.host_bytes + ud_rounds_bytes(adjoint->circuit);
    UD_TRY(
        ud_job_reserve(job, adjoint->host_bytes, 0, "the plan of the gradient", "use fewer gates"));
    adjoint->observables = ud_alloc_zeroed(sums->count, sizeof *adjoint->observables);
    if (!adjoint->observables) return UNDULA_ENOMEM;

    const ud_pauli_string *strings = sums->strings.items, identity = {.weight = 1};
    const ud_pauli_subject subject = {job, (int)adjoint->circuit->qubits, asked->kind->is_mixed};
    for (size_t sum = 0; sum < sums->count; sum++) {
        const ud_pauli_string nothing = {0};
        size_t count = 0;
        while (strings[count].slot == sum) count++;
        UD_TRY(ud_pauli_plan_make(&adjoint->observables[sum], &subject, UD_PAULI_APPLY,
                                  count ? strings : &nothing, UD_MAX(count, 1)));
        strings += count;
    }
    UD_TRY(ud_pauli_plan_make(&adjoint->overlap, &subject, UD_PAULI_REAL, &identity, 1));
    return ud_rounds_plan(&adjoint->rounds, adjoint->circuit, &subject);
}

void ud_adjoint_free(ud_adjoint *adjoint)
{
    for (size_t sum = 0; adjoint->observables && sum < adjoint->asked->table.sums->count; sum++)
        ud_pauli_plan_free(&adjoint->observables[sum]);
    ud_free(adjoint->observables);
    ud_pauli_plan_free(&adjoint->overlap);
    ud_rounds_free(&adjoint->rounds);
}

ud_values ud_adjoint_inputs(const ud_adjoint *adjoint, size_t number)
{
    const ud_value_table *table = &adjoint->asked->table;
    return (ud_values){table->inputs + number / table->sums->count * table->width, NULL};
}

undula_status ud_adjoint_start_bra(const ud_adjoint *adjoint, size_t number, ud_state *bra,
                                   const ud_state *ket)
{
    bra->progress.squared_norm = NAN;
    const ud_pauli_plan *sum = &adjoint->observables[number % adjoint->asked->table.sums->count];
    return ud_pauli_engine_of(ket->job)->apply(sum, bra, ket);
}

undula_status ud_adjoint_set_value(const ud_adjoint *adjoint, size_t number, const ud_state *bra,
                                   const ud_state *ket)
{
    const ud_value_table *table = &adjoint->asked->table;
    size_t sum = number % table->sums->count;
    double overlap = 0;
    UD_TRY(ud_pauli_engine_of(ket->job)->measure(&adjoint->overlap, bra, ket, &overlap));
    table->values[number] =
        table->sums->constants[sum] + ldexp(overlap, table->sums->exponents[sum]);
    return UNDULA_OK;
}

undula_status ud_adjoint_set_gradient(const ud_adjoint *adjoint, size_t number, const double *slots)
{
    const ud_value_table *table = &adjoint->asked->table;
    const ud_values values = ud_adjoint_inputs(adjoint, number);
    double *gradient = adjoint->asked->gradient + number * table->width;
    UD_TRY(ud_rounds_differentiate(&adjoint->rounds, adjoint->circuit, &values, slots, gradient));
    for (size_t i = 0; i < table->width; i++)
        gradient[i] = ldexp(gradient[i], table->sums->exponents[number % table->sums->count]);
    return UNDULA_OK;
}

/* ---- A pure state goes back together with the bra ---- */

static undula_status undo(const ud_adjoint *a, size_t round, const ud_values *values,
                          ud_queue *queue)
{
    const ud_rounds *rounds = &a->rounds;
    for (size_t i = ud_round_begin(rounds, round); i < rounds->rounds.items[round].end; i++)
        UD_TRY(ud_queue_operation(queue, &a->circuit->operations.items[rounds->undone.items[i]],
                                  values, UD_UNDONE));
    return ud_queue_flush(queue, UD_FLUSH_WHOLE);
}

static undula_status go_back(const ud_adjoint *a, ud_span span, const ud_values *values,
                             ud_carrier *const both[2], double *slots)
{
    size_t count = a->rounds.rounds.count;
    const ud_state *ket = &ud_vector_queue(both[0])->state, *bra = &ud_vector_queue(both[1])->state;
    for (size_t round = 0; round < count; round++) {
        for (size_t i = 0; i < 2; i++) {
            both[i]->span = ud_span_part(span, 2 * round + i, 2 * round + i + 1, 2 * count);
            UD_TRY(undo(a, round, values, ud_vector_queue(both[i])));
        }
        UD_TRY(ud_pauli_engine_of(ket->job)->measure(&a->rounds.rounds.items[round].plan, bra, ket,
                                                     slots));
    }
    return UNDULA_OK;
}

static undula_status run(const ud_runs *runs, ud_runner *runner, size_t number)
{
    const ud_adjoint *a = runs->context;
    const ud_values values = ud_adjoint_inputs(a, number);
    const ud_span back = {ud_span_at(runner->span, FORWARD_SHARE), runner->span.to};
    ud_carrier *both[2];
    for (size_t i = 0; i < 2; i++) UD_TRY(ud_runner_start(runs, runner, i, &both[i]));
    ud_queue *ket = ud_vector_queue(both[0]), *bra = ud_vector_queue(both[1]);

    both[0]->span.to = back.from;
    UD_TRY(runs->kind->evolve(both[0], 0, a->circuit->operations.count, &values));
    UD_TRY(ud_queue_flush(ket, UD_FLUSH_WHOLE));
    runner->error = fmax(runner->error, runs->kind->error(both[0]));
    UD_TRY(runs->kind->copy(both[1], both[0]));
    UD_TRY(ud_adjoint_start_bra(a, number, &bra->state, &ket->state));
    UD_TRY(ud_adjoint_set_value(a, number, &bra->state, &ket->state));

    double *slots = ud_alloc_zeroed(a->rounds.slots + 1, sizeof *slots);
    undula_status status = slots ? go_back(a, back, &values, both, slots) : UNDULA_ENOMEM;
    if (!status) status = ud_adjoint_set_gradient(a, number, slots);
    ud_free(slots);
    return status;
}

undula_status ud_gradient_by_adjoint(const ud_gradient_job *asked, double *error)
{
    ud_adjoint a = {0};
    undula_status status = ud_adjoint_plan(&a, asked);
    const ud_runs runs = {asked->kind, asked->setup, asked->table.rows * asked->table.sums->count,
                          2,           a.host_bytes, "the gradient, with its two states,",
                          run,         &a,           &asked->table};
    if (!status) status = ud_runs_make(&runs, error);
    if (!status)
        ud_job_explain(
            asked->setup->job,
            "gradient: by the adjoint method on 2 states, %zu gates with inputs in %zu rounds",
            a.rounds.probes.count, a.rounds.rounds.count);
    ud_adjoint_free(&a);
    return status;
}
