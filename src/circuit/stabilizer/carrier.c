#include "circuit/stabilizer/carrier.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"
#include "circuit/observe/terms.h"
#include "circuit/simulator.h"
#include "circuit/stabilizer/admission.h"
#include "circuit/stabilizer/costs.h"
#include "circuit/stabilizer/support.h"

#define SECONDS_BETWEEN_REPORTS 5e-5

typedef struct carrier {
    ud_carrier base;
    const ud_carrier_setup *setup;
    ud_stabilizer_state state;
    ud_lowered own; /* where the angles vary */
    double error;
    double seconds; /* that are not yet reported */
    size_t rank;    /* of the outcomes that it gave, or SIZE_MAX */
} carrier;

static undula_status report(carrier *c)
{
    double seconds = c->seconds;
    c->seconds = 0;
    UD_TRY(ud_effort_spend(c->setup->task->effort, seconds));
    return seconds < SECONDS_BETWEEN_REPORTS ? UNDULA_OK
                                             : ud_progress_again(&c->setup->job->monitor);
}

static undula_status spend(carrier *c, double seconds)
{
    c->seconds += seconds;
    return c->seconds < SECONDS_BETWEEN_REPORTS ? UNDULA_OK : report(c);
}

static undula_status reserve(const ud_carrier_setup *setup, double *bytes)
{
    const ud_circuit_task *task = setup->task;
    uint32_t qubits = task->wiring->circuit->qubits;
    *bytes = ud_stabilizer_bytes(qubits);
    if (task->question <= UD_ASK_PROBABILITIES)
        *bytes += ud_support_bytes(qubits, qubits - (size_t)task->wiring->hidden);
    ud_effort_hold(task->effort, *bytes);
    return ud_job_reserve(setup->job, *bytes, 0, "the tableau", "use fewer qubits");
}

static void close_carrier(ud_carrier *base)
{
    carrier *c = (carrier *)base;
    if (!c) return;
    ud_stabilizer_close(&c->state);
    ud_lowered_free(&c->own);
    ud_free(c);
}

static undula_status open_carrier(const ud_carrier_setup *setup, ud_carrier **out)
{
    uint32_t qubits = setup->task->wiring->circuit->qubits;
    carrier *c = ud_alloc(1, sizeof *c);
    *out = NULL;
    if (!c) return UNDULA_ENOMEM;
    *c = (carrier){.base.kind = &ud_tableau_carrier,
                   .setup = setup,
                   .own = {.snap = setup->task->snap, .monitor = setup->task->monitor},
                   .rank = SIZE_MAX};
    undula_status status = spend(c, ud_cost_of_tableau(qubits));
    if (!status) status = ud_stabilizer_open(&c->state, setup->job, qubits);
    if (status)
        close_carrier(&c->base);
    else
        *out = &c->base;
    return status;
}

static undula_status restart(ud_carrier *base)
{
    carrier *c = (carrier *)base;
    ud_tableau_restart(c->state.tableau);
    c->error = 0;
    return spend(c, ud_cost_of_copy(c->state.qubits));
}

static undula_status copy(ud_carrier *to_base, ud_carrier *from_base)
{
    carrier *to = (carrier *)to_base, *from = (carrier *)from_base;
    ud_tableau_copy(to->state.tableau, from->state.tableau);
    to->error = from->error;
    return spend(to, ud_cost_of_copy(to->state.qubits));
}

static undula_status apply(carrier *c, const ud_lowered *lowered, ud_milestone from,
                           ud_milestone to)
{
    size_t count = to.primitives - from.primitives;
    c->error += to.error - from.error;
    UD_TRY(spend(c, UD_COST_OF_STEP + (double)count * ud_cost_of_gate(c->state.qubits)));
    if (!count) return UNDULA_OK;
    return ud_stabilizer_apply(&c->state, lowered->primitives.items + from.primitives, count);
}

static undula_status lower_and_apply(carrier *c, size_t begin, size_t end, const ud_values *values)
{
    const ud_circuit_task *task = c->setup->task;
    ud_lowered_clear(&c->own);
    c->own.error = 0;
    UD_TRY(spend(c, (double)(end - begin) * UD_COST_OF_LOWERING));
    UD_TRY(ud_lower_gates(&c->own, task->wiring->circuit, begin, end, values));
    if (!c->own.rotations.count)
        return apply(c, &c->own, (ud_milestone){0},
                     (ud_milestone){c->own.primitives.count, 0, c->own.error});
    undula_status status = ud_stabilizer_blame(task, begin, end, values, UD_NO_QUBIT);
    if (status != UNDULA_EINVAL) return status;
    /* A trial that fails in this way makes room for another method. */
    if (task->is_on_trial) return ud_fail(UNDULA_ELIMIT, "%s", undula_last_error());
    return ud_unable("the method stabilizer %s", undula_last_error());
}

static undula_status evolve(ud_carrier *base, size_t begin, size_t end, const ud_values *values)
{
    carrier *c = (carrier *)base;
    const ud_admission *admission = c->setup->task->plan;
    const ud_milestone *before = admission->stretches.before;
    if (admission->angles_vary || (before && before[begin].rotations != before[end].rotations))
        return lower_and_apply(c, begin, end, values);
    if (before) return apply(c, &admission->stretches.lowered, before[begin], before[end]);
    const ud_script *script = admission->script;
    return apply(c, &script->lowered, (ud_milestone){0},
                 (ud_milestone){script->first_final, 0, script->lowered.error});
}

/* With no Kraus operators, the walk applies only Pauli letters. */
static undula_status act(ud_carrier *base, const ud_operator *gate)
{
    const ud_complex *matrix = gate->matrix;
    bool has_x = matrix[1] != 0, has_z = has_x ? matrix[1] != matrix[2] : matrix[0] != matrix[3];
    ud_stabilizer_flip(&((carrier *)base)->state, (uint32_t)gate->targets[0],
                       UD_LETTER_X * has_x + UD_LETTER_Z * has_z);
    return UNDULA_OK;
}

static undula_status collapse(ud_carrier *to, ud_carrier *from, const ud_collapse *found)
{
    carrier *c = (carrier *)to;
    if (to != from) UD_TRY(copy(to, from));
    for (int k = 0; k < found->count; k++) {
        bool was_random;
        ud_stabilizer_measure(&c->state, (uint32_t)found->qubits[k], found->values >> k & 1,
                              &was_random);
        if (was_random) UD_TRY(spend(c, ud_cost_of_collapse(c->state.qubits)));
    }
    return UNDULA_OK;
}

static undula_status marginal(ud_carrier *base, const int *qubits, int count, double *chances)
{
    carrier *c = (carrier *)base;
    ud_stabilizer_marginal(&c->state, qubits, count, chances);
    return spend(c, count * UD_COST_OF_OBSERVING);
}

static undula_status merge(ud_carrier *to, ud_carrier *from, double share, double *distance)
{
    (void)share;
    carrier *c = (carrier *)from;
    double qubits = c->state.qubits;
    size_t compared;
    *distance = ud_stabilizer_is_same(&((carrier *)to)->state, &c->state, &compared) ? 0 : INFINITY;
    return spend(c, (double)compared * qubits * ud_cost_of_gate(qubits));
}

/* Lists the outcomes if there are no shots. */
static undula_status give_outcomes(carrier *c, uint64_t shots, uint64_t seed, size_t most,
                                   ud_ledger *ledger)
{
    const ud_carrier_setup *setup = c->setup;
    uint32_t hidden = (uint32_t)setup->task->wiring->hidden, measured = c->state.qubits - hidden;
    ud_support support;
    undula_status status = ud_support_find(&support, &c->state, NULL, hidden, measured);
    c->rank = support.basis.count;
    double count = ldexp(1, (int)UD_MIN(c->rank, 64));
    count = shots ? fmin(count, (double)shots) : count > (double)most ? 0 : count;
    c->seconds += count * ud_cost_of_outcome(setup->task->wiring->circuit->clbits, (double)c->rank);
    c->seconds += ud_cost_of_support(c->state.qubits, measured, (double)c->rank);
    if (!status) status = report(c);
    if (!status)
        status = shots ? ud_support_draw(&support, setup->job, setup->threads, shots, seed, ledger)
                       : ud_support_list(&support, setup->job, setup->threads, most, ledger);
    ud_support_free(&support);
    return status;
}

static undula_status draw(ud_carrier *base, uint64_t shots, uint64_t seed, ud_ledger *counts)
{
    return shots ? give_outcomes((carrier *)base, shots, seed, 0, counts) : UNDULA_OK;
}

static undula_status list_all(ud_carrier *base, size_t most, ud_ledger *probabilities)
{
    return give_outcomes((carrier *)base, 0, 0, most, probabilities);
}

static undula_status expect(ud_carrier *base, const ud_pauli_sums *sums, double *values)
{
    (void)sums;
    carrier *c = (carrier *)base;
    const ud_terms *terms = c->setup->task->terms;
    for (size_t sum = 0; sum < terms->sums; sum++) {
        values[sum] = terms->constants[sum];
        for (size_t i = terms->first[sum]; i < terms->first[sum + 1]; i++) {
            const ud_observable_term *term = &terms->terms.items[i];
            UD_TRY(spend(c, ud_cost_of_values(c->state.qubits, 1, (double)term->count)));
            values[sum] +=
                term->coefficient *
                ud_stabilizer_value(&c->state, terms->factors.items + term->first, term->count);
        }
    }
    return report(c);
}

static double error(const ud_carrier *base)
{
    return ((const carrier *)base)->error;
}

static void explain(const ud_carrier *base)
{
    const carrier *c = (const carrier *)base;
    ud_job *job = c->setup->job;
    ud_job_explain(job, "tableau: %u qubits in %s", c->state.qubits,
                   ud_bytes_label(ud_tableau_bytes(c->state.qubits)).text);
    const ud_wiring *wiring = c->setup->task->wiring;
    if (c->rank != SIZE_MAX && !wiring->is_dynamic && !wiring->has_channels)
        ud_job_explain(job, "outcomes: 2^%zu, all as likely, found by one elimination", c->rank);
}

const ud_carrier_kind ud_tableau_carrier = {.is_wide = true,
                                            .most_observed = UD_STABILIZER_OBSERVED,
                                            .reserve = reserve,
                                            .open = open_carrier,
                                            .close = close_carrier,
                                            .restart = restart,
                                            .copy = copy,
                                            .evolve = evolve,
                                            .act = act,
                                            .collapse = collapse,
                                            .marginal = marginal,
                                            .merge = merge,
                                            .draw = draw,
                                            .list_all = list_all,
                                            .expect = expect,
                                            .error = error,
                                            .explain = explain};
