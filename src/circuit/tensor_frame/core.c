#include "circuit/tensor_frame/core.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/clifford/lowering/writer.h"
#include "circuit/tensor_frame/growth.h"

#define SECONDS_BETWEEN_REPORTS 1e-4

static int compare_factors(const void *first, const void *second)
{
    const ud_pauli_factor *a = first, *b = second;
    return (a->qubit > b->qubit) - (a->qubit < b->qubit);
}

void ud_tensor_core_place(const ud_tensor_core *core, ud_pauli_factor *factors, size_t count)
{
    bool is_sorted = true;
    for (size_t k = 0; k < count; k++) {
        factors[k] = ud_letter_on(ud_factor_letter(factors[k]), core->sites[factors[k].qubit]);
        is_sorted &= !k || factors[k - 1].qubit < factors[k].qubit;
    }
    if (!is_sorted) qsort(factors, count, sizeof *factors, compare_factors);
}

static void renumber_sites(ud_tensor_core *core, uint32_t first)
{
    for (uint32_t site = first, end = ud_chain_sites(core->chain); site < end; site++)
        core->sites[core->seated[site]] = site;
}

undula_status ud_tensor_core_seat(ud_tensor_core *core, uint32_t qubit)
{
    if (core->sites[qubit] != UD_NO_SITE) return UNDULA_OK;
    uint32_t count = ud_chain_sites(core->chain), site = count;
    while (site && core->ranks[core->seated[site - 1]] > core->ranks[qubit]) site--;
    UD_TRY(ud_chain_insert(core->chain, site, core->frame.states[qubit].of));
    memmove(core->seated + site + 1, core->seated + site, (count - site) * sizeof *core->seated);
    core->seated[site] = qubit;
    renumber_sites(core, site);
    ud_tensor_frame_tie(&core->frame, qubit);
    return UNDULA_OK;
}

/* ---- Starting ---- */

static undula_status load_initial(ud_tensor_core *core)
{
    const ud_wiring *wiring = core->setup->task->wiring;
    uint32_t count = wiring->circuit->initial_qubits, sites[UD_MASK_BITS];
    for (uint32_t given = 0; given < count; given++) {
        core->frame.states[wiring->start[given]] = (ud_qubit_state){{1, 0}};
        UD_TRY(ud_tensor_core_seat(core, (uint32_t)wiring->start[given]));
    }
    for (uint32_t given = 0; given < count; given++)
        sites[given] = core->sites[wiring->start[given]];
    return ud_chain_load(core->chain, count, sites, wiring->circuit->initial);
}

static undula_status start(ud_tensor_core *core)
{
    memset(core->sites, 0xFF, core->frame.qubits * sizeof *core->sites);
    return core->setup->task->wiring->circuit->initial ? load_initial(core) : UNDULA_OK;
}

undula_status ud_tensor_core_open(ud_tensor_core *core, const ud_carrier_setup *setup,
                                  const uint32_t *ranks, double cuts)
{
    uint32_t qubits = setup->task->wiring->circuit->qubits;
    *core =
        (ud_tensor_core){core->carrier, setup, .ranks = ranks,
                         .lowered = {.snap = setup->task->snap, .monitor = setup->task->monitor}};
    UD_TRY(
        ud_tensor_frame_open(&core->frame, setup->job, qubits, ud_tensor_may_defer(setup->task)));
    UD_TRY(ud_chain_open(setup, 0, cuts, &core->chain));
    core->sites = ud_alloc(2 * (size_t)qubits, sizeof *core->sites);
    if (!core->sites) return UNDULA_ENOMEM;
    core->seated = core->sites + qubits;
    return start(core);
}

void ud_tensor_core_close(ud_tensor_core *core)
{
    ud_tensor_frame_close(&core->frame);
    ud_chain_close(core->chain);
    ud_lowered_free(&core->lowered);
    ud_string_list_free(&core->probes);
    ud_trains_free(&core->trains);
    ud_free(core->sites);
    ud_free(core->asked.items);
    ud_free(core->values.items);
}

undula_status ud_tensor_core_restart(ud_tensor_core *core)
{
    ud_tensor_frame_restart(&core->frame);
    UD_TRY(ud_chain_restart(core->chain));
    return start(core);
}

undula_status ud_tensor_core_copy(ud_tensor_core *to, ud_tensor_core *from)
{
    if (!ud_tensor_may_prune(from->setup->task)) UD_TRY(ud_tensor_core_flush(from));
    UD_TRY(ud_tensor_frame_copy(&to->frame, &from->frame));
    memcpy(to->sites, from->sites, from->frame.qubits * sizeof *to->sites);
    memcpy(to->seated, from->seated, ud_chain_sites(from->chain) * sizeof *to->seated);
    return ud_chain_copy(to->chain, from->chain);
}

/* ---- Working ---- */

undula_status ud_tensor_core_account(ud_tensor_core *core, double share)
{
    double seconds = core->frame.seconds;
    core->frame.seconds = 0;
    core->unreported += seconds;
    UD_TRY(ud_effort_spend(core->setup->task->effort, seconds));
    if (core->unreported < SECONDS_BETWEEN_REPORTS) return UNDULA_OK;
    core->unreported = 0;
    return ud_progress(&core->setup->job->monitor, ud_span_at(core->carrier.span, share));
}

static undula_status apply_rotation(ud_tensor_core *core, double angle, ud_pauli_factor *factors,
                                    size_t count, double *seconds)
{
    core->frame.error += 2 * DBL_EPSILON;
    if (count == 1) {
        uint32_t site = core->sites[factors->qubit];
        ud_complex matrix[4];
        ud_letter_matrix(cos(angle / 2), CMPLX(0, -sin(angle / 2)), *factors, matrix);
        if (site != UD_NO_SITE) return ud_chain_apply_one(core->chain, site, matrix);
        ud_qubit_state_mix(&core->frame.states[factors->qubit], matrix);
        core->frame.error += 2 * DBL_EPSILON;
        return UNDULA_OK;
    }
    for (size_t k = 0; k < count; k++) UD_TRY(ud_tensor_core_seat(core, factors[k].qubit));
    ud_tensor_core_place(core, factors, count);
    if (isfinite(*seconds))
        *seconds -= ud_growth_turning_of(core->chain, factors->qubit, factors[count - 1].qubit);
    if (*seconds < 0) return ud_fail(UNDULA_ELIMIT, "its trial is over");
    core->unreported += SECONDS_BETWEEN_REPORTS / 16;
    return ud_chain_rotate(core->chain, angle, factors, count);
}

undula_status ud_tensor_core_flush_within(ud_tensor_core *core, double *seconds)
{
    ud_string_list *waiting = &core->frame.waiting;
    for (size_t i = 0; i < waiting->strings.count; i++) {
        const ud_pauli_rotation *rotation = &waiting->strings.items[i];
        UD_TRY(apply_rotation(core, rotation->angle, ud_string_list_factors(waiting, i),
                              rotation->count, seconds));
        UD_TRY(ud_tensor_core_account(core, (double)i / (double)waiting->strings.count));
    }
    ud_string_list_clear(waiting);
    return UNDULA_OK;
}

undula_status ud_tensor_core_flush(ud_tensor_core *core)
{
    return ud_tensor_core_flush_within(core, &(double){INFINITY});
}

bool ud_tensor_may_prune(const ud_circuit_task *task)
{
    return !task->wiring->is_dynamic &&
           (!task->wiring->has_channels || task->question == UD_ASK_EXPECTATION);
}

bool ud_tensor_may_defer(const ud_circuit_task *task)
{
    return task->question == UD_ASK_EXPECTATION && !task->wiring->is_dynamic &&
           !task->wiring->has_channels;
}

double ud_tensor_most_bond(const ud_circuit_task *task)
{
    return task->settings->max_bond > 0 ? (double)task->settings->max_bond : INFINITY;
}

/* ---- Measuring ---- */

static undula_status examine(ud_tensor_core *core, uint32_t qubit, ud_verdict_of_frame *verdict)
{
    UD_TRY(ud_tensor_frame_examine(&core->frame, qubit, verdict));
    bool is_tied = verdict->kind == UD_OUTCOME_HELD && ud_get_bit(core->frame.tied, verdict->qubit);
    if (is_tied) UD_TRY(ud_tensor_core_flush(core));
    return ud_tensor_core_account(core, 0);
}

undula_status ud_tensor_core_weigh(ud_tensor_core *core, uint32_t qubit, double chances[2])
{
    ud_verdict_of_frame verdict;
    UD_TRY(examine(core, qubit, &verdict));
    double own[2] = {1, 0};
    if (verdict.kind == UD_OUTCOME_FAIR) own[0] = own[1] = 0.5;
    if (verdict.kind == UD_OUTCOME_HELD) {
        uint32_t site = core->sites[verdict.qubit];
        ud_complex density[4];
        if (site != UD_NO_SITE) UD_TRY(ud_chain_reduce(core->chain, &site, 1, density));
        for (size_t s = 0; s < 2; s++)
            own[s] = site != UD_NO_SITE ? creal(density[3 * s])
                                        : ud_norm(core->frame.states[verdict.qubit].of[s]);
    }
    chances[verdict.value] = own[0];
    chances[!verdict.value] = own[1];
    return UNDULA_OK;
}

undula_status ud_tensor_core_collapse(ud_tensor_core *core, uint32_t qubit, bool outcome)
{
    ud_verdict_of_frame verdict;
    UD_TRY(examine(core, qubit, &verdict));
    uint32_t site = verdict.kind == UD_OUTCOME_HELD ? core->sites[verdict.qubit] : UD_NO_SITE;
    if (site != UD_NO_SITE) {
        UD_TRY(ud_chain_remove(core->chain, site, outcome != verdict.value));
        memmove(core->seated + site, core->seated + site + 1,
                (ud_chain_sites(core->chain) - site) * sizeof *core->seated);
        renumber_sites(core, site);
        core->sites[verdict.qubit] = UD_NO_SITE;
    }
    ud_tensor_frame_collapse(&core->frame, verdict, outcome);
    return UNDULA_OK;
}
