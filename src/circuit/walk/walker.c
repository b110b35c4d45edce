#include "circuit/walk/walker.h"

#include <math.h>
#include <string.h>

#include "circuit/walk/census.h"
#include "circuit/walk/chance.h"
#include "circuit/walk/claim.h"
#include "circuit/walk/crew.h"
#include "circuit/walk/liveness.h"
#include "circuit/walk/meeting.h"

#define WORK_BETWEEN_REPORTS 1024
/* An exact walk leaves a loop once a branch is far below the rounding of a sum of 1. */
#define LEAST_LOOPING_WEIGHT 0x1p-60

undula_status ud_walker_open(ud_walker *walker, ud_course *course, const ud_carrier_setup *setup,
                             size_t carriers)
{
    *walker = (ud_walker){.course = course,
                          .track = {course, setup, .most = carriers},
                          .branch = ud_alloc_zeroed(1, course->branch_bytes)};
    if (!walker->branch) return UNDULA_ENOMEM;
    walker->branch->seed = course->task->seed;
    walker->branch->weight = course->total;
    if (!course->task->circuit->initial)
        memset(ud_branch_known(course, walker->branch), 0xFF, course->qubit_words * 8);
    return UNDULA_OK;
}

void ud_walker_close(ud_walker *walker)
{
    if (!walker->course) return;
    ud_track_close(&walker->track);
    ud_free(walker->branch);
    ud_free(walker->forks.items);
    ud_free(walker->forked.items);
    ud_free(walker->choices.items);
    ud_free(walker->chances.items);
    ud_free(walker->dealt.items);
}

ud_span ud_walker_span(ud_walker *walker)
{
    ud_course *course = walker->course;
    double done = ud_course_progress(course, 0);
    if (course->branches) return (ud_span){done, done};
    /* What follows may be done many times over. */
    double share = (double)walker->branch->at / (double)course->circuit->operations.count;
    course->trunk_progress = fmax(done, share / 2);
    return (ud_span){done, course->trunk_progress};
}

static bool keeps_basis_states(const ud_operation *operation)
{
    if (operation->kind != UD_OPERATION_GATE)
        return operation->kind == UD_OPERATION_DIAGONAL || operation->kind == UD_OPERATION_ORACLE ||
               operation->kind == UD_OPERATION_MEASURE;
    return ud_action_is_diagonal(ud_gates[operation->gate.index].action);
}

static void update_known(ud_walker *w, const ud_operation *operation)
{
    if (keeps_basis_states(operation)) return;
    uint64_t *known = ud_branch_known(w->course, w->branch);
    uint64_t *values = ud_branch_values(w->course, w->branch);
    const uint32_t *qubits = ud_operation_qubits(w->course->circuit, operation);
    const ud_gate *gate =
        operation->kind == UD_OPERATION_GATE ? &ud_gates[operation->gate.index] : NULL;
    uint32_t controls = operation->controls + (gate ? (uint32_t)gate->controls : 0);
    bool are_controls_known = true;
    for (uint32_t k = 0; k < controls; k++) {
        bool is_known = ud_get_bit(known, qubits[k]);
        if (is_known && !ud_get_bit(values, qubits[k])) return;
        are_controls_known &= is_known;
    }
    bool flips = gate && (gate->action == UD_ACTION_X || gate->action == UD_ACTION_Y);
    for (uint32_t k = controls; k < operation->qubit_count; k++) {
        bool value = ud_get_bit(values, qubits[k]), resets = operation->kind == UD_OPERATION_RESET;
        ud_set_bit(values, qubits[k], !resets && !value);
        if (!flips || !are_controls_known) ud_set_bit(known, qubits[k], resets);
    }
}

static undula_status evolve(ud_walker *w)
{
    const ud_course *course = w->course;
    const undula_circuit *circuit = course->circuit;
    size_t begin = w->branch->at, end = circuit->operations.count, at = begin;
    bool reads_bits = false;
    for (; at < end && ud_is_evolution(course, at); at++) {
        if (!course->task->wiring->is_dynamic) continue;
        update_known(w, &circuit->operations.items[at]);
        reads_bits |= ud_angles_read_bits(circuit, &circuit->operations.items[at]);
    }
    for (uint32_t word = 0; reads_bits && word < course->bit_words; word++)
        UD_TRY(ud_track_add(&w->track,
                            (ud_move){UD_MOVE_WORD, word, .choice = w->branch->words[word]}));
    w->branch->at = at;
    w->work += at - begin;
    return ud_track_add(&w->track, (ud_move){UD_MOVE_EVOLVE, (uint32_t)begin, .choice = at});
}

static undula_status evaluate(const ud_walker *w, ud_formula formula, int64_t *value)
{
    const ud_values values = {w->course->inputs, ud_branch_bits(w->branch)};
    ud_number number = {0};
    UD_TRY(ud_formula_evaluate(&w->course->circuit->formulas, formula, &values, &number));
    *value = number.integer;
    return UNDULA_OK;
}

static void write_bit(ud_walker *w, size_t bit, bool value, bool is_blurred)
{
    ud_set_bit(ud_branch_bits(w->branch), bit, value);
    ud_set_bit(ud_branch_blurred(w->course, w->branch), bit, is_blurred);
}

static undula_status assign(ud_walker *w, const ud_operation *operation)
{
    if (ud_is_dead(w->course, w->branch->at++)) return UNDULA_OK;
    int64_t value;
    UD_TRY(evaluate(w, operation->assign.value, &value));
    for (uint32_t k = 0; k < operation->assign.count; k++)
        write_bit(w, operation->assign.first + k, (uint64_t)value >> k & 1, false);
    return UNDULA_OK;
}

static undula_status jump(ud_walker *w, const ud_operation *operation, bool *has_ended)
{
    ud_branch *branch = w->branch;
    int64_t stays = 0;
    if (operation->jump.unless != UD_NO_FORMULA)
        UD_TRY(evaluate(w, operation->jump.unless, &stays));
    bool goes_back = !stays && operation->jump.to <= branch->at;
    branch->at = stays ? branch->at + 1 : operation->jump.to;
    if (!goes_back) return UNDULA_OK;
    if (++branch->laps > UD_WALK_MAX_LAPS)
        return ud_fail(UNDULA_ELIMIT,
                       "a shot has gone round loops %d times, which is the limit; check that each "
                       "loop's condition can become false",
                       UD_WALK_MAX_LAPS);
    *has_ended = branch->weight < LEAST_LOOPING_WEIGHT;
    if (!*has_ended) return ud_track_shorten(&w->track);
    w->harvest->lost += branch->weight;
    return UNDULA_OK;
}

/* A branch with one choice goes on. Otherwise it ends, and leaves a fork. */
static undula_status decide(ud_walker *w, ud_event_kind kind, bool *has_ended)
{
    ud_fork fork = {{.kind = kind}, w->choices.count, w->choices.count};
    UD_TRY(ud_chance_split(w, &fork.event));
    if (w->choices.count == fork.first + 1) w->choices.items[fork.first].weight = w->branch->weight;
    if (w->histories > 0) ud_census_choose(w);
    size_t count = w->choices.count - fork.first;
    *has_ended = count != 1;
    if (!count) return UNDULA_OK;
    ud_choice *choices = w->choices.items + fork.first, *last = choices + count - 1;
    if (count == 1) {
        w->choices.count--;
        return ud_chance_follow(w, &fork.event, last);
    }

    ud_choice *heaviest = last;
    for (ud_choice *choice = choices; choice < last; choice++)
        if (choice->weight > heaviest->weight) heaviest = choice;
    ud_choice moved = *heaviest;
    *heaviest = *last;
    *last = moved;
    UD_TRY(ud_census_add(w, count - 1));
    UD_TRY(UD_LIST_ADD(w->forked, w->branch, w->course->branch_bytes));
    UD_TRY(UD_LIST_ADD(w->track.marks, &w->track.moves.count, 1));
    return UD_LIST_ADD(w->forks, &fork, 1);
}

static undula_status observe(ud_walker *w, bool *has_ended)
{
    if (w->meeting && !w->has_waited) UD_TRY(ud_meeting_offer(w->meeting, w, has_ended));
    w->has_waited = false;
    return *has_ended ? UNDULA_OK : decide(w, UD_EVENT_OBSERVATION, has_ended);
}

static undula_status measure_or_reset(ud_walker *w, const ud_operation *operation, bool *has_ended)
{
    const ud_course *course = w->course;
    uint32_t qubit = ud_operation_qubits(course->circuit, operation)[0];
    if (!ud_get_bit(ud_branch_known(course, w->branch), qubit)) return observe(w, has_ended);
    bool value = ud_get_bit(ud_branch_values(course, w->branch), qubit);
    if (operation->kind == UD_OPERATION_RESET) {
        ud_set_bit(ud_branch_values(course, w->branch), qubit, false);
        w->branch->at++;
        return value ? ud_track_add(&w->track, (ud_move){UD_MOVE_FLIP, .subject = qubit})
                     : UNDULA_OK;
    }
    uint32_t bit = operation->measure.bit, misreading = operation->measure.misreading;
    bool is_late = misreading && course->late && course->late[bit] == misreading;
    write_bit(w, bit, value, is_late);
    if (misreading && !is_late && !ud_is_dead(course, w->branch->at))
        return decide(w, UD_EVENT_MISREADING, has_ended);
    w->branch->at++;
    return UNDULA_OK;
}

static undula_status step(ud_walker *w, bool *has_ended)
{
    const ud_course *course = w->course;
    if (w->branch->at == course->circuit->operations.count) {
        *has_ended = true;
        w->work += WORK_BETWEEN_REPORTS / 8;
        return w->claim ? ud_claim_harvest(w) : ud_harvest_branch(w->harvest, &w->track, w->branch);
    }
    if (ud_is_evolution(course, w->branch->at)) return evolve(w);
    const ud_operation *operation = &course->circuit->operations.items[w->branch->at];
    if (operation->kind == UD_OPERATION_CHANNEL) return decide(w, UD_EVENT_CHANNEL, has_ended);
    if (operation->kind == UD_OPERATION_ASSIGN) return assign(w, operation);
    if (operation->kind == UD_OPERATION_JUMP) return jump(w, operation, has_ended);
    return measure_or_reset(w, operation, has_ended);
}

static undula_status take_next_choice(ud_walker *w, bool *has_ended)
{
    size_t bytes = w->course->branch_bytes;
    ud_fork *fork = &w->forks.items[w->forks.count - 1];
    memcpy(w->branch, w->forked.items + w->forked.count - bytes, bytes);
    ud_track_return(&w->track, w->track.marks.items[w->track.marks.count - 1]);
    UD_TRY(ud_chance_follow(w, &fork->event, &w->choices.items[fork->next++]));
    if (fork->next == w->choices.count) {
        w->choices.count = fork->first;
        w->forked.count -= bytes;
        w->track.marks.count--;
        w->forks.count--;
    }
    *has_ended = false;
    if (w->claim) return ud_claim_offer(w, has_ended);
    return w->crew ? ud_crew_offer(w->crew, w, has_ended) : UNDULA_OK;
}

undula_status ud_walker_run(ud_walker *walker)
{
    ud_course *course = walker->course;
    for (bool has_ended = false; !has_ended || walker->forks.count;) {
        bool is_last_step = !has_ended && walker->branch->at == course->circuit->operations.count;
        if (walker->histories > 0 && (is_last_step || ud_census_has_seen_enough(walker))) break;
        UD_TRY(has_ended ? take_next_choice(walker, &has_ended) : step(walker, &has_ended));
        if (is_last_step) ud_course_finish(course, walker->branch->weight);
        if (++walker->work < WORK_BETWEEN_REPORTS) continue;
        walker->work = 0;
        UD_TRY(ud_progress(&course->job->monitor, ud_course_progress(course, 0)));
        if (course->has_failed) return UNDULA_ECANCELLED;
    }
    return UNDULA_OK;
}
