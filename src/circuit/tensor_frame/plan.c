#include "circuit/tensor_frame/plan.h"

#include <math.h>

#include "base/memory.h"
#include "circuit/clifford/lowering/writer.h"
#include "circuit/observe/terms.h"
#include "circuit/tensor_frame/costs.h"
#include "circuit/tensor_frame/placement.h"
#include "circuit/tensor_frame/readout.h"
#include "circuit/tensor_frame/unwinding.h"

/* A rehearsal may take this share of a rival's time. One that is nearly as quick as the frame alone
 * leaves too little to gain. */
#define REHEARSAL_SHARE 0.4
#define MOST_SECONDS 1e9
#define SECONDS_BETWEEN_REPORTS 1e-3
/* An estimate is sure if the least that it may take is within this of the most. */
#define SURE_RATIO 2
/* Any angle that cancels no other. */
#define KRAUS_ANGLE 0.1

typedef struct rehearsal {
    const ud_circuit_task *task;
    ud_job *job;
    const ud_script *script;
    double rival, runs;
    ud_tensor_plan *plan;

    ud_tensor_frame frame;
    ud_string_list probes;
    size_t done;              /* primitives */
    uint32_t most_tied;       /* at one time */
    double steps, held, fair; /* of the walk; measurements by their verdicts */
    double holders, coins;    /* of the final measurements */
    double probe_scale;       /* all terms, to those among the probes */
    double unwinding;         /* its seconds, which may be infinite */
} rehearsal;

double ud_tensor_fixed_bytes(const ud_circuit_task *task)
{
    uint32_t qubits = task->wiring->circuit->qubits;
    if (task->question == UD_ASK_EXPECTATION) return ud_tensor_frame_bytes(qubits);
    return ud_tensor_frame_bytes(qubits) +
           ud_readout_bytes(qubits, qubits - (size_t)task->wiring->hidden);
}

void ud_tensor_plan_destroy(void *plan)
{
    ud_tensor_plan *p = plan;
    ud_tensor_frame_close(&p->frame);
    ud_stretches_free(&p->stretches);
    ud_free(p->ranks);
    ud_free(p);
}

/* ---- The frame ---- */

static undula_status open_frame(const rehearsal *r, ud_tensor_frame *frame)
{
    /* The backend is not yet chosen. */
    ud_job on_cpu = {.isa = r->job->isa, .engine = UD_CPU};
    undula_status status = ud_tensor_frame_open(frame, &on_cpu, r->task->wiring->circuit->qubits,
                                                ud_tensor_may_defer(r->task));
    frame->job = r->job;
    return status;
}

static undula_status tie_initial(rehearsal *r)
{
    const ud_wiring *wiring = r->task->wiring;
    ud_tensor_frame *frame = &r->frame;
    uint32_t count = wiring->circuit->initial_qubits;
    for (uint32_t given = 0; given < count; given++) {
        frame->letters[given] = ud_letter_on(UD_LETTER_X, (uint32_t)wiring->start[given]);
        ud_tensor_frame_tie(frame, frame->letters[given].qubit);
    }
    return ud_string_list_add(&frame->waiting, r->job, 0, frame->letters, count);
}

static void count_tied(rehearsal *r)
{
    uint32_t tied = 0;
    for (size_t w = 0; w < r->frame.words; w++) tied += (uint32_t)ud_bit_count(r->frame.tied[w]);
    r->most_tied = UD_MAX(r->most_tied, tied);
}

/* Any outcome that can happen will do: others differ by signs, until a gate depends on them. */
static undula_status measure(rehearsal *r, uint32_t qubit, bool resets)
{
    ud_tensor_frame *frame = &r->frame;
    ud_verdict_of_frame verdict;
    UD_TRY(ud_tensor_frame_examine(frame, qubit, &verdict));
    count_tied(r);
    r->held += verdict.kind == UD_OUTCOME_HELD && ud_get_bit(frame->tied, verdict.qubit);
    r->fair += verdict.kind != UD_OUTCOME_SURE;
    ud_tensor_frame_collapse(frame, verdict, verdict.value);
    const ud_pauli_factor x = ud_letter_on(UD_LETTER_X, qubit);
    ud_tensor_frame_flip(frame, &x, resets && verdict.value);
    return UNDULA_OK;
}

/* What damping usually does has the form of a rotation about Z. */
static undula_status damp(rehearsal *r, const ud_operation *operation)
{
    const undula_circuit *circuit = r->task->wiring->circuit;
    if (circuit->channels.items[operation->channel].is_pauli) return UNDULA_OK;
    for (uint32_t k = 0; k < operation->qubit_count; k++) {
        ud_pauli_factor z = ud_letter_on(UD_LETTER_Z, ud_operation_qubits(circuit, operation)[k]);
        UD_TRY(ud_tensor_frame_rotate(&r->frame, &z, 1, KRAUS_ANGLE));
    }
    return UNDULA_OK;
}

static undula_status take_step(rehearsal *r)
{
    const ud_lowered *lowered = &r->script->lowered;
    const ud_primitive step = lowered->primitives.items[r->done];
    if (step.kind <= UD_PRIMITIVE_ROTATION)
        return ud_tensor_frame_advance(&r->frame, lowered, &r->done, r->script->first_final);
    r->done++;
    r->steps++;
    if (step.kind == UD_PRIMITIVE_CHANNEL)
        return damp(r, &r->task->wiring->circuit->operations.items[step.a]);
    if (step.kind != UD_PRIMITIVE_MEASURE && step.kind != UD_PRIMITIVE_RESET) return UNDULA_OK;
    return measure(r, step.a, step.kind == UD_PRIMITIVE_RESET);
}

/* By the letters that wait, of which each but the first of a string is at least one cut. */
static double least_so_far(const rehearsal *r)
{
    const ud_string_list *waiting = &r->frame.waiting;
    double cuts = (double)(waiting->factors.count - waiting->strings.count);
    return r->runs * (r->frame.seconds + cuts * UD_COST_OF_A_CUT);
}

static undula_status take_steps(rehearsal *r)
{
    if (r->task->wiring->circuit->initial_qubits) UD_TRY(tie_initial(r));
    for (double reported = 0; r->done < r->script->first_final;) {
        if (r->frame.waiting.factors.count > UD_MOST_WAITING || least_so_far(r) > r->rival) break;
        UD_TRY(take_step(r));
        if (r->frame.seconds < reported + SECONDS_BETWEEN_REPORTS) continue;
        reported = r->frame.seconds;
        UD_TRY(ud_progress_again(&r->job->monitor));
    }
    return UNDULA_OK;
}

/* ---- The question ---- */

static bool may_prune(const rehearsal *r)
{
    return ud_tensor_may_prune(r->task) && !r->task->wiring->circuit->initial &&
           !r->script->has_kraus;
}

static undula_status rehearse_values(rehearsal *r)
{
    const ud_terms *terms = r->task->terms;
    size_t count = UD_MIN(terms->terms.count, UD_MOST_PROBES);
    double before = r->frame.seconds,
           scale = count ? (double)terms->terms.count / (double)count : 0;
    for (const ud_observable_term *term = terms->terms.items; term < terms->terms.items + count;
         term++)
        UD_TRY(ud_tensor_probe(&r->frame, &r->probes, 1, terms->factors.items + term->first,
                               term->count));
    r->frame.seconds = before + scale * (r->frame.seconds - before);
    r->probe_scale = scale;
    if (may_prune(r))
        UD_TRY(ud_string_list_prune(&r->frame.waiting, &r->probes, r->job, r->frame.qubits));
    return ud_rank_qubits(&r->frame.waiting, r->frame.qubits, r->plan->ranks);
}

/* What is measured must lie close along the chain too. */
static undula_status rehearse_outcomes(rehearsal *r)
{
    ud_tensor_frame *frame = &r->frame;
    uint32_t hidden = (uint32_t)r->task->wiring->hidden;
    size_t strings = frame->waiting.strings.count, factors = frame->waiting.factors.count;
    for (uint32_t qubit = hidden; qubit < frame->qubits; qubit++) {
        const ud_pauli_factor z = ud_letter_on(UD_LETTER_Z, qubit);
        if (frame->waiting.factors.count < factors + UD_MOST_WAITING)
            UD_TRY(ud_tensor_probe(frame, &frame->waiting, 1, &z, 1));
    }
    UD_TRY(ud_rank_qubits(&frame->waiting, frame->qubits, r->plan->ranks));
    frame->waiting.strings.count = strings;
    frame->waiting.factors.count = factors;

    ud_readout readout;
    undula_status status = ud_readout_make(&readout, frame, r->plan->ranks, hidden, may_prune(r));
    r->holders = (double)readout.holders.count;
    r->coins = (double)readout.coins.count;
    ud_readout_free(&readout);
    for (size_t w = 0; w < frame->words; w++) frame->tied[w] = frame->active[w];
    return status;
}

/* ---- The estimate ---- */

static double run_seconds(const rehearsal *r, double steps)
{
    const ud_lowered *lowered = &r->script->lowered;
    double lowering = (double)r->task->wiring->circuit->operations.count * UD_COST_OF_LOWERING +
                      (double)lowered->rotations.count * UD_COST_TO_LOWER_A_ROTATION;
    return (r->plan->angles_vary ? lowering : 0) + steps * UD_COST_OF_A_WALKED_STEP;
}

/* Of the frame alone, before anything is known of its strings. */
static double floor_seconds(const rehearsal *r)
{
    double qubits = r->task->wiring->circuit->qubits;
    double rotations = (double)r->script->lowered.rotations.count;
    double gates = (double)r->script->first_final;
    double seconds = ud_cost_of_tableau(qubits) + gates * ud_cost_of_gate(qubits) +
                     rotations * (ud_cost_of_pull(qubits, 1, 1) + UD_COST_OF_A_MIX);
    if (r->task->question == UD_ASK_EXPECTATION)
        return seconds + (double)r->task->terms->terms.count * ud_cost_of_pull(qubits, 1, 0);
    return seconds + 2 * (qubits - r->task->wiring->hidden) * ud_cost_of_pull(qubits, 1, 1);
}

static void give_up(double seconds, ud_estimate *estimate)
{
    estimate->is_loose = true;
    estimate->seconds = estimate->bytes = INFINITY;
    estimate->least_seconds = seconds;
    ud_format(estimate->note, sizeof estimate->note, "by its Clifford frame alone");
}

/* For the answer, with the tensors at their largest and at their smallest. */
static void weigh_answer(const rehearsal *r, double branches, double seconds[2])
{
    const ud_circuit_task *task = r->task;
    const ud_growth *g = &r->plan->growth;
    if (task->question == UD_ASK_EXPECTATION) {
        double letters = g->sites > 0 ? (double)r->probes.factors.count : 0;
        seconds[0] = branches * r->probe_scale * ud_probe_passes(&r->probes, g->sites) * g->reading;
        seconds[1] = r->probe_scale * letters * UD_COST_OF_A_READ_LETTER;
        return;
    }
    double most = task->question == UD_ASK_COUNTS ? (double)task->settings->shots
                                                  : branches * UD_WIDE_OUTCOMES;
    double readings = fmin(branches * exp2(r->holders), most);
    double rows = fmin(readings * exp2(r->coins), most);
    double words = (double)ud_bit_words(r->frame.qubits - (size_t)task->wiring->hidden);
    double alone = fmax(r->holders - g->sites, 0) * ud_cost_of_drawing(1, 1);
    /* Shots that start alike share that part. */
    double unshared = 1 - fmin(log2(readings / branches) / (r->holders + 1), 0.9);
    seconds[0] = ud_cost_of_keys(readings, rows, words, r->holders, r->coins) +
                 readings * unshared * (g->drawing + alone) + branches * g->reading;
    seconds[1] = ud_cost_of_keys(1, fmin(exp2(r->coins), most), words, r->holders, r->coins);
}

static void conclude(const rehearsal *r, ud_estimate *estimate)
{
    const ud_circuit_task *task = r->task;
    const ud_script *script = r->script;
    const ud_growth *g = &r->plan->growth;
    bool is_whole = r->done == script->first_final, forks = ud_tensor_forks(task);
    double runs = r->runs, copying = ud_cost_of_copy(r->frame.qubits);
    if (!task->wiring->has_channels && script->is_fixed &&
        !task->wiring->circuit->misreadings.count)
        runs = fmin(runs, exp2(r->fair) * ud_walk_passes(task));
    double answer[2], frame = r->frame.seconds + run_seconds(r, r->steps) + r->fair * copying;
    weigh_answer(r, runs, answer);
    double most = frame + g->seconds + r->held * g->reading / 2;
    double least_runs = task->wiring->has_channels ? runs : ud_walk_passes(task);
    estimate->seconds = UD_COST_OF_SETTING_UP + runs * most + answer[0];
    estimate->least_seconds = UD_COST_OF_SETTING_UP + least_runs * (frame + g->least) + answer[1];
    estimate->bytes = 2 * ud_tensor_fixed_bytes(task) + ud_chain_bytes(g->entries, g->bond);
    if (isfinite(r->unwinding)) {
        double trial = UD_CHAIN_TRIAL_SHARE * r->unwinding;
        double whole = r->unwinding + (g->least < trial ? trial : 0);
        estimate->seconds = UD_COST_OF_SETTING_UP + runs * (frame + whole);
        estimate->least_seconds =
            UD_COST_OF_SETTING_UP + least_runs * (frame + (g->least < trial ? g->least : whole));
        estimate->bytes = 2 * ud_tensor_fixed_bytes(task);
    }

    bool may_differ = script->has_kraus || script->has_angles_that_vary ||
                      (!script->is_fixed && script->lowered.rotations.count);
    if (may_differ || !is_whole) estimate->seconds = estimate->bytes = INFINITY;
    estimate->is_loose = (forks && script->lowered.rotations.count) ||
                         !(estimate->seconds <= SURE_RATIO * estimate->least_seconds);
    char bond[40];
    ud_format(bond, sizeof bond, g->bond < 1e6 ? "%.0f" : "2^%.0f",
              g->bond < 1e6 ? g->bond : g->bits);
    ud_format(estimate->note, sizeof estimate->note,
              "%s%zu rotations that entangle, and bonds %s %s", is_whole ? "" : "over ",
              r->frame.entanglers, may_differ || !is_whole ? "that may pass" : "of at most", bond);
}

static undula_status weigh_unwinding(rehearsal *r)
{
    const ud_growth *g = &r->plan->growth;
    double reading = g->reading * ud_probe_passes(&r->probes, g->sites);
    ud_unwinding unwinding;
    undula_status status =
        ud_unwinding_make(&unwinding, &r->frame, &r->probes, fmin(g->seconds + reading, r->rival));
    r->unwinding = unwinding.seconds;
    ud_unwinding_free(&unwinding);
    return status;
}

static undula_status rehearse(rehearsal *r, ud_estimate *estimate)
{
    const ud_circuit_task *task = r->task;
    ud_tensor_plan *plan = r->plan;
    uint32_t qubits = task->wiring->circuit->qubits;
    UD_TRY(ud_job_reserve(r->job, 2 * ud_tensor_fixed_bytes(task), 0, "the Clifford frame",
                          "use fewer qubits"));
    plan->ranks = ud_alloc(qubits, sizeof *plan->ranks);
    if (!plan->ranks) return UNDULA_ENOMEM;
    UD_TRY(open_frame(r, &r->frame));
    UD_TRY(take_steps(r));
    if (least_so_far(r) > r->rival) {
        give_up(least_so_far(r), estimate);
        return UNDULA_OK;
    }
    bool is_whole = r->done == r->script->first_final;
    plan->has_frame = is_whole && may_prune(r) && !ud_tensor_forks(task) && !plan->angles_vary;
    if (plan->has_frame) {
        UD_TRY(open_frame(r, &plan->frame));
        UD_TRY(ud_tensor_frame_copy(&plan->frame, &r->frame));
        plan->frame.error += r->script->lowered.error;
    }
    if (!is_whole)
        UD_TRY(ud_rank_qubits(&r->frame.waiting, qubits, plan->ranks));
    else
        UD_TRY(task->question == UD_ASK_EXPECTATION ? rehearse_values(r) : rehearse_outcomes(r));
    count_tied(r);

    const ud_growth_limits limits = {r->most_tied, ud_tensor_most_bond(task),
                                     fmin(r->rival, MOST_SECONDS),
                                     task->wiring->circuit->initial_qubits > 0};
    UD_TRY(ud_growth_bound(&r->frame.waiting, plan->ranks, qubits, limits, &plan->growth));
    if (!is_whole) {
        double scale = (double)r->script->first_final / (double)r->done;
        plan->growth.cuts *= scale;
        plan->growth.least *= scale;
    }
    if (r->probe_scale == 1 && may_prune(r)) UD_TRY(weigh_unwinding(r));
    conclude(r, estimate);
    estimate->plan = plan;
    return UNDULA_OK;
}

undula_status ud_tensor_plan_make(const ud_circuit_task *task, const ud_job *job, double rival,
                                  ud_estimate *estimate)
{
    if (ud_task_asks_amplitudes(task))
        return ud_unable("gives no amplitudes, as a Clifford frame has no phase");
    rehearsal r = {task, (ud_job *)job, .rival = rival, .unwinding = INFINITY};
    UD_TRY(ud_script_of(task, &r.script));
    r.runs = ud_walk_runs(task);
    estimate->needs_shots = task->wiring->has_channels;
    double floor = UD_COST_OF_SETTING_UP + floor_seconds(&r);
    if (floor > REHEARSAL_SHARE * rival) {
        give_up(floor / REHEARSAL_SHARE, estimate);
        return UNDULA_OK;
    }
    r.plan = ud_alloc_zeroed(1, sizeof *r.plan);
    if (!r.plan) return UNDULA_ENOMEM;
    r.plan->angles_vary = r.script->has_angles_that_vary || task->settings->gradient;
    undula_status status = rehearse(&r, estimate);
    if (!estimate->plan) ud_tensor_plan_destroy(r.plan);
    ud_tensor_frame_close(&r.frame);
    ud_string_list_free(&r.probes);
    return status;
}
