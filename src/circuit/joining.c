#include "circuit/joining.h"

#include "circuit/observe/terms.h"

/* Field by field, since padding and the idle part of a union may hold anything. */
#define WITH(print, ...) \
    ud_fingerprint(print, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
#define WITH_ALL(print, items, count) \
    ud_fingerprint(print, items, (size_t)(count) * sizeof *(items))

static uint64_t with_operation(uint64_t print, const undula_circuit *circuit, const ud_operation *o)
{
    print = WITH(print, o->kind, o->is_inverse, o->has_formulas, o->is_left_out, o->controls);
    print = WITH_ALL(print, ud_operation_qubits(circuit, o), o->qubit_count);
    switch (o->kind) {
    case UD_OPERATION_GATE:
        for (int i = 0; i < ud_gates[o->gate.index].parameters; i++) {
            const ud_angle *angle = &circuit->angles.items[o->gate.angles + (size_t)i];
            if (o->has_formulas)
                print = WITH(print, angle->formula);
            else
                print = WITH_ALL(print, &angle->value, 1);
        }
        return WITH(print, o->gate.index);
    case UD_OPERATION_MATRIX:
    case UD_OPERATION_DIAGONAL: return WITH(print, o->entries);
    case UD_OPERATION_ORACLE: return WITH(print, o->oracle.first, o->oracle.count);
    case UD_OPERATION_MEASURE: return WITH(print, o->measure.bit, o->measure.misreading);
    case UD_OPERATION_CHANNEL: return WITH(print, o->channel);
    case UD_OPERATION_ASSIGN: return WITH(print, o->assign.first, o->assign.count, o->assign.value);
    case UD_OPERATION_JUMP: return WITH(print, o->jump.to, o->jump.unless);
    default: return print;
    }
}

static uint64_t with_node(uint64_t print, const ud_node *node)
{
    print = WITH(print, node->kind, node->is_real);
    if (node->kind == UD_NODE_NUMBER) return WITH_ALL(print, &node->number, 1);
    bool has_two = node->kind == UD_NODE_BITS || node->kind >= UD_NODE_ADD;
    return WITH(print, node->left, has_two ? node->right : 0);
}

static uint64_t with_circuit(uint64_t print, const undula_circuit *c)
{
    print = WITH(print, c->qubits, c->clbits);
    for (size_t i = 0; i < c->operations.count; i++)
        print = with_operation(print, c, &c->operations.items[i]);
    for (size_t i = 0; i < c->formulas.count; i++) print = with_node(print, &c->formulas.nodes[i]);
    for (const ud_channel *at = c->channels.items; at < c->channels.items + c->channels.count; at++)
        print = WITH(print, at->qubits, at->is_pauli, at->first, at->count);
    for (size_t i = 0; i < c->registers.count; i++)
        print = WITH(print, c->registers.items[i].first, c->registers.items[i].is_hidden);
    print = WITH_ALL(print, c->entries.items, c->entries.count);
    print = WITH_ALL(print, c->marks.items, c->marks.count);
    print = WITH_ALL(print, c->pauli_errors.items, c->pauli_errors.count);
    print = WITH_ALL(print, c->misreadings.items, c->misreadings.count);
    return WITH_ALL(print, c->initial, c->initial ? ud_bit((int)c->initial_qubits) : 0);
}

static uint64_t with_parities(uint64_t print, const ud_parities *list)
{
    for (size_t i = 0; i < list->sums.count; i++)
        print = WITH(print, list->sums.items[i].count, list->sums.items[i].is_inverted);
    return WITH_ALL(print, list->bits.items, list->bits.count);
}

static uint64_t with_wiring(uint64_t print, const ud_wiring *wiring, const undula_circuit *given)
{
    print = with_circuit(print, wiring->circuit);
    print = WITH(print, (uint64_t)wiring->hidden);
    print = WITH_ALL(print, wiring->start, given->qubits);
    print = WITH_ALL(print, wiring->end, given->qubits);
    print = WITH_ALL(print, wiring->ones, wiring->ones ? ud_bit_words(given->qubits) : 0);
    for (size_t i = 0; i < wiring->finals.count; i++) {
        const ud_final_measurement *final = &wiring->finals.items[i];
        print = WITH(print, final->bit, (uint64_t) final->source, final->misreading,
                     final->is_inverted);
    }
    return with_parities(with_parities(print, &given->detectors), &given->logicals);
}

uint64_t ud_task_fingerprint(const ud_circuit_task *task)
{
    uint64_t print = with_wiring(0, task->wiring, task->circuit);
    for (size_t i = 0; i < task->count; i++) {
        if (task->question != UD_ASK_EXPECTATION) {
            print = ud_fingerprint_text(print, task->states[i]);
            continue;
        }
        const undula_observable *sum = task->observables[i];
        print = WITH_ALL(print, sum->terms.items, sum->terms.count);
        print = WITH_ALL(print, sum->factors.items, sum->factors.count);
    }
    return WITH(print, task->question, task->wants_detectors, task->method, task->shots);
}

undula_status ud_task_join(ud_circuit_task *task, ud_job *job, double seconds, bool is_needed)
{
    bool pays = seconds >= UD_SECONDS_TO_JOIN || ud_run_ranks(job->options) == UD_RANKS_ALL;
    if (!(is_needed || pays) || ud_ranks_on_offer(job->options, is_needed) == 1) return UNDULA_OK;
    uint64_t print = ud_task_fingerprint(task);
    print = WITH(print, job->engine == UD_REFERENCE ? UD_DOUBLE : job->precision);
    UD_TRY(ud_ranks_join(task->ranks, job, print, is_needed));
    UD_TRY(ud_ranks_broadcast(task->ranks, 0, &task->seed, sizeof task->seed));
    if (task->shots) task->result->seed = (int64_t)task->seed;
    return UNDULA_OK;
}
