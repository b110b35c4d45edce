#include "circuit/walk/liveness.h"

#include <string.h>

/* Past this many words the sets are not worth their memory, and every bit counts as live. */
#define MOST_LIVE_WORDS (1 << 22)

/* The bits that an operation writes. */
typedef struct stretch {
    size_t first, end;
} stretch;

static stretch written_by(const ud_operation *operation)
{
    if (operation->kind == UD_OPERATION_MEASURE)
        return (stretch){operation->measure.bit, operation->measure.bit + 1};
    if (operation->kind != UD_OPERATION_ASSIGN) return (stretch){0};
    return (stretch){operation->assign.first, operation->assign.first + operation->assign.count};
}

bool ud_is_dead(const ud_course *course, size_t at)
{
    if (!course->live) return false;
    stretch written = written_by(&course->circuit->operations.items[at]);
    for (size_t bit = written.first; bit < written.end; bit++)
        if (ud_get_bit(course->live + (at + 1) * course->bit_words, bit)) return false;
    return true;
}

static void find_reported(ud_course *course)
{
    const undula_circuit *circuit = course->circuit;
    for (size_t i = 0; i < circuit->registers.count; i++) {
        const ud_register *shown = &circuit->registers.items[i];
        for (int64_t k = 0; !shown->is_hidden && k < shown->info.bits; k++)
            ud_set_bit(course->shown, shown->first + (size_t)k, true);
    }
    memcpy(course->reported, course->shown, course->bit_words * sizeof *course->shown);
    const ud_wiring *wiring = course->task->wiring;
    for (size_t i = 0; i < wiring->finals.count; i++)
        ud_set_bit(course->reported, wiring->finals.items[i].bit, false);
}

static void write_live_before(const ud_course *course, size_t at, uint64_t *live)
{
    const ud_operation *operation = &course->circuit->operations.items[at];
    size_t words = course->bit_words;
    bool jumps = operation->kind == UD_OPERATION_JUMP;
    bool goes_on = !jumps || operation->jump.unless != UD_NO_FORMULA;
    for (size_t w = 0; w < words; w++)
        live[w] = (goes_on ? course->live[(at + 1) * words + w] : 0) |
                  (jumps ? course->live[operation->jump.to * words + w] : 0);
    if (operation->kind == UD_OPERATION_ASSIGN && ud_is_dead(course, at)) return;
    stretch written = written_by(operation);
    for (size_t bit = written.first; bit < written.end; bit++) ud_set_bit(live, bit, false);
    ud_operation_mark_reads(course->circuit, operation, live);
}

static undula_status find_live(ud_course *course)
{
    size_t count = course->circuit->operations.count, words = course->bit_words;
    size_t bytes = words * sizeof *course->live;
    if ((count + 2) * words > MOST_LIVE_WORDS) return UNDULA_OK;
    course->live = ud_alloc_zeroed(count + 2, bytes);
    if (!course->live) return UNDULA_ENOMEM;
    memcpy(course->live + count * words, course->reported, bytes);
    uint64_t *fresh = course->live + (count + 1) * words;
    for (bool has_changed = true; has_changed;) {
        UD_TRY(ud_progress_again(&course->job->monitor));
        has_changed = false;
        for (size_t at = count; at-- > 0;) {
            write_live_before(course, at, fresh);
            has_changed |= memcmp(course->live + at * words, fresh, bytes) != 0;
            memcpy(course->live + at * words, fresh, bytes);
        }
    }
    return UNDULA_OK;
}

static undula_status find_late(ud_course *course)
{
    const undula_circuit *circuit = course->circuit;
    const ud_operation *begin = circuit->operations.items, *end = begin + circuit->operations.count;
    uint64_t *read = ud_alloc_zeroed(course->bit_words, sizeof *read);
    course->late = read ? ud_alloc_zeroed(circuit->clbits, sizeof *course->late) : NULL;
    for (const ud_operation *at = begin; course->late && at < end; at++)
        ud_operation_mark_reads(circuit, at, read);
    for (const ud_operation *at = begin; course->late && at < end; at++)
        if (at->kind == UD_OPERATION_MEASURE && at->measure.misreading &&
            !ud_get_bit(read, at->measure.bit))
            course->late[at->measure.bit] = at->measure.misreading;
    ud_free(read);
    return course->late ? UNDULA_OK : UNDULA_ENOMEM;
}

static undula_status find_needed(ud_course *course)
{
    const undula_circuit *circuit = course->circuit;
    uint32_t *until = course->needed_until = ud_alloc_zeroed(circuit->qubits, sizeof *until);
    if (!until) return UNDULA_ENOMEM;
    for (uint32_t at = 0; at < circuit->operations.count; at++) {
        const ud_operation *operation = &circuit->operations.items[at];
        for (uint32_t k = 0; ud_operation_is_unitary(operation) && k < operation->qubit_count; k++)
            until[ud_operation_qubits(circuit, operation)[k]] = at + 1;
        if (operation->kind != UD_OPERATION_JUMP || operation->jump.to > at) continue;
        for (uint32_t qubit = 0; qubit < circuit->qubits; qubit++)
            if (until[qubit] > operation->jump.to) until[qubit] = at + 1;
    }
    return UNDULA_OK;
}

/* `written` has the bits that were measured into, and `seen` the qubits that nothing has touched
 * since their measurement. */
static bool may_forget(const ud_course *course, size_t at, uint64_t *written, uint64_t *seen)
{
    const ud_operation *operation = &course->circuit->operations.items[at];
    const uint32_t *qubits = ud_operation_qubits(course->circuit, operation);
    bool measures = operation->kind == UD_OPERATION_MEASURE, forgets = false;
    stretch bits = written_by(operation);
    for (size_t bit = bits.first; bit < bits.end; bit++) forgets |= ud_get_bit(written, bit);
    if (measures) {
        ud_set_bit(written, bits.first, true);
        forgets |= !ud_get_bit(course->reported, bits.first) || operation->measure.misreading;
    }
    if (operation->kind == UD_OPERATION_JUMP) forgets = operation->jump.to <= at;
    if (operation->kind == UD_OPERATION_RESET)
        forgets = !course->kind->is_mixed && !ud_get_bit(seen, qubits[0]);
    for (uint32_t k = 0; k < operation->qubit_count; k++) ud_set_bit(seen, qubits[k], measures);
    return forgets;
}

/* Branches can only meet again if something about how they parted is forgotten. */
static undula_status find_whether_they_meet(ud_course *course)
{
    uint64_t *sets = ud_alloc_zeroed(course->bit_words + course->qubit_words, sizeof *sets);
    if (!sets) return UNDULA_ENOMEM;
    for (size_t at = 0; !course->may_merge && at < course->circuit->operations.count; at++)
        course->may_merge = may_forget(course, at, sets, sets + course->bit_words);
    ud_free(sets);
    return UNDULA_OK;
}

undula_status ud_liveness_find(ud_course *course)
{
    course->shown = ud_alloc_zeroed(2 * course->bit_words, sizeof *course->shown);
    if (!course->shown) return UNDULA_ENOMEM;
    course->reported = course->shown + course->bit_words;
    bool is_lone = course->task->settings->collapse;
    if (ud_course_gives_outcomes(course) || is_lone) find_reported(course);
    if (!course->task->wiring->is_dynamic) return UNDULA_OK;
    UD_TRY(find_needed(course));
    if (course->circuit->misreadings.count && !is_lone) UD_TRY(find_late(course));
    if (course->is_exact || course->kind->is_mixed) UD_TRY(find_live(course));
    return course->is_exact && course->kind->merge ? find_whether_they_meet(course) : UNDULA_OK;
}
