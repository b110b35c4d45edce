#include "circuit/clifford/script.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/bits.h"
#include "circuit/clifford/script_parity.h"
#include "circuit/simulator.h"

/* A gate under many controls comes to thousands of rotations. These keep a script's time and memory
 * in proportion to its circuit's. */
#define SPARE_ROTATIONS (1 << 18)
#define ROTATIONS_OF_AN_OPERATION 32

/* The shots that come to an operation. Only one condition is open at a time, so they are told by
 * the value of its parity: any other set of shots would be no parity. */
enum { NEVER, IF_FALSE, IF_TRUE, ALWAYS };

typedef struct writer {
    const ud_circuit_task *task;
    const undula_circuit *circuit;
    ud_script *script;
    ud_parity_finder finder;
    uint64_t *varying;
    uint8_t *arrivals; /* for each operation, the shots that jump to it */
    unsigned shots;
    ud_bit_sum condition;
} writer;

static undula_status emit(writer *w, ud_primitive_kind kind, uint32_t a, size_t b)
{
    ud_lowered *lowered = &w->script->lowered;
    const ud_primitive primitive = {.kind = (uint8_t)kind, .a = a, .b = (uint32_t)b};
    return UD_LIST_ADD(lowered->primitives, &primitive, 1);
}

static void give_up(writer *w)
{
    w->script->is_fixed = false;
    w->shots = ALWAYS;
}

/* ---- Conditions ---- */

static undula_status find_parity(writer *w, ud_formula formula, int place)
{
    UD_TRY(ud_parity_find(&w->finder, formula, place));
    bool varies = w->task->bindings > 1 && w->circuit->formulas.nodes[formula].reads_inputs;
    if (varies || !w->finder.is_parity) give_up(w);
    return UNDULA_OK;
}

static bool reads(const writer *w, ud_bit_sum sum, uint32_t bit)
{
    for (uint32_t i = 0; i < sum.count; i++)
        if (w->script->parities.bits.items[sum.first + i] == bit) return true;
    return false;
}

static bool found_the_condition(const writer *w)
{
    if (w->finder.bits.count != w->condition.count) return false;
    const uint32_t *bits = w->script->parities.bits.items + w->condition.first;
    for (uint32_t i = 0; i < w->condition.count; i++)
        if (bits[i] != w->finder.bits.items[i]) return false;
    return true;
}

static undula_status jump(writer *w, const ud_operation *operation)
{
    unsigned staying = NEVER;
    if (operation->jump.unless != UD_NO_FORMULA) {
        UD_TRY(find_parity(w, operation->jump.unless, UD_PARITY_OF_TRUTH));
        const ud_parity_finder *found = &w->finder;
        if (!w->script->is_fixed) return UNDULA_OK;
        if (!found->bits.count) {
            staying = found->is_inverted ? ALWAYS : NEVER;
        } else if (w->shots == ALWAYS) {
            ud_parities *parities = &w->script->parities;
            w->condition = (ud_bit_sum){parities->bits.count, (uint32_t)found->bits.count, false};
            UD_TRY(UD_LIST_ADD(parities->bits, found->bits.items, found->bits.count));
        } else if (!found_the_condition(w)) {
            give_up(w);
            return UNDULA_OK;
        }
        if (found->bits.count) staying = found->is_inverted ? IF_FALSE : IF_TRUE;
    }
    w->arrivals[operation->jump.to] |= (uint8_t)(w->shots & ~staying);
    w->shots &= staying;
    return UNDULA_OK;
}

/* ---- Gates ---- */

static bool is_pauli(const ud_primitive *gate)
{
    const unsigned signs = UD_LOCAL(UD_LETTER_MINUS, UD_LETTER_MINUS);
    return gate->kind == UD_PRIMITIVE_LOCAL && (gate->local & ~signs) == UD_LOCAL_I;
}

static undula_status make_feedback(writer *w, size_t first)
{
    ud_primitive *gates = w->script->lowered.primitives.items;
    size_t end = w->script->lowered.primitives.count, kept = first;
    for (size_t i = first; i < end; i++) {
        if (is_pauli(&gates[i])) continue;
        give_up(w);
        return UNDULA_OK;
    }
    ud_parities *parities = &w->script->parities;
    for (size_t i = first; i < end; i++) {
        /* X negates Z, and Z negates X. */
        unsigned letter = (gates[i].local >> 3 & UD_LETTER_MINUS ? UD_LETTER_X : 0) |
                          (gates[i].local & UD_LETTER_MINUS ? UD_LETTER_Z : 0);
        if (letter)
            gates[kept++] = (ud_primitive){UD_PRIMITIVE_FEEDBACK, (ud_local)letter, gates[i].a,
                                           (uint32_t)parities->sums.count};
    }
    w->script->lowered.primitives.count = kept;
    ud_bit_sum sum = w->condition;
    sum.is_inverted = w->shots == IF_FALSE;
    return UD_LIST_ADD(parities->sums, &sum, 1);
}

/* Gives false for a gate whose angle has no value here, and which it may be that no shot meets with
 * these values, as in `if (a > 0) rx(sqrt(a))`. */
static bool note_angles(writer *w, const ud_operation *operation)
{
    if (operation->kind != UD_OPERATION_GATE || !operation->has_formulas) return true;
    bool reads_bits = ud_angles_read_bits(w->circuit, operation);
    if (reads_bits) give_up(w);
    w->script->has_angles_that_vary |= reads_bits || w->task->bindings > 1;
    if (w->script->is_fixed && w->shots == ALWAYS) return true;
    double angles[UD_GATE_MAX_ANGLES];
    const ud_values values = {w->task->inputs, w->finder.values};
    if (!ud_operation_angles(w->circuit, operation, &values, angles)) return true;
    give_up(w);
    return false;
}

/* Takes the run of gates that starts at *at, and moves that on. */
static undula_status lower_run(writer *w, size_t *at)
{
    const ud_operation *operations = w->circuit->operations.items;
    size_t begin = *at, end = begin, first = w->script->lowered.primitives.count;
    while (end < w->circuit->operations.count && ud_operation_is_unitary(&operations[end]) &&
           (end == begin || !w->arrivals[end]) && note_angles(w, &operations[end]))
        end++;
    *at = UD_MAX(end, begin + 1);
    UD_TRY(ud_lower_gates(&w->script->lowered, w->circuit, begin, end,
                          &(ud_values){w->task->inputs, w->finder.values}));
    return w->shots == ALWAYS ? UNDULA_OK : make_feedback(w, first);
}

/* ---- Classical bits ---- */

static undula_status record(writer *w, uint32_t qubit, ud_recording recording)
{
    ud_set_bit(w->varying, recording.bit, true);
    UD_TRY(emit(w, UD_PRIMITIVE_MEASURE, qubit, w->script->recordings.count));
    return UD_LIST_ADD(w->script->recordings, &recording, 1);
}

typedef enum change { KEEPS, FLIPS, REPLACES } change;

/* What it would do to the bit to store what was found. */
static change change_to(const writer *w, uint32_t bit)
{
    const ud_parity_finder *found = &w->finder;
    bool varies = ud_get_bit(w->varying, bit);
    if (found->bits.count != varies || (varies && found->bits.items[0] != bit)) return REPLACES;
    return found->is_inverted == (!varies && ud_get_bit(found->values, bit)) ? KEEPS : FLIPS;
}

/* Under a condition only a flip is a parity: that of the bit and the condition. */
static undula_status add_condition(writer *w, uint32_t bit)
{
    if (change_to(w, bit) != FLIPS || reads(w, w->condition, bit)) {
        give_up(w);
        return UNDULA_OK;
    }
    w->finder.is_inverted ^= w->shots == IF_TRUE;
    return UD_LIST_ADD(w->finder.bits, w->script->parities.bits.items + w->condition.first,
                       w->condition.count);
}

static undula_status assign(writer *w, const ud_operation *operation)
{
    const ud_parity_finder *found = &w->finder;
    uint32_t first = operation->assign.first, count = operation->assign.count;
    uint64_t changed = 0, varying = 0, values = 0;
    for (uint32_t i = 0; i < count; i++) {
        UD_TRY(find_parity(w, operation->assign.value, (int)i));
        if (!w->script->is_fixed) return UNDULA_OK;
        if (change_to(w, first + i) == KEEPS) continue;
        if (w->shots != ALWAYS) UD_TRY(add_condition(w, first + i));
        /* The bits are written one by one, and each must read the old values. */
        for (size_t k = 0; k < found->bits.count; k++) {
            uint32_t place = found->bits.items[k] - first;
            if (place < i && changed >> place & 1) give_up(w);
        }
        if (!w->script->is_fixed) return UNDULA_OK;
        changed |= ud_bit((int)i);
        varying |= (uint64_t)(found->bits.count != 0) << i;
        values |= (uint64_t)found->is_inverted << i;
        UD_TRY(emit(w, UD_PRIMITIVE_ASSIGN, first + i, w->script->parities.sums.count));
        UD_TRY(ud_parities_add(&w->script->parities, found->bits.items, found->bits.count,
                               found->is_inverted));
    }
    while (changed) {
        int i = ud_pop_bit(&changed);
        ud_set_bit(w->varying, first + (uint32_t)i, varying >> i & 1);
        ud_set_bit(found->values, first + (uint32_t)i, values >> i & 1);
    }
    return UNDULA_OK;
}

/* ---- The whole circuit ---- */

#define STEPS_BETWEEN_REPORTS 1024

static undula_status write_other(writer *w, size_t at)
{
    const ud_operation *operation = &w->circuit->operations.items[at];
    const uint32_t *qubits = ud_operation_qubits(w->circuit, operation);
    if (operation->kind == UD_OPERATION_JUMP)
        return w->script->is_fixed ? jump(w, operation) : UNDULA_OK;
    if (operation->kind == UD_OPERATION_ASSIGN)
        return w->script->is_fixed ? assign(w, operation) : UNDULA_OK;
    if (w->shots != ALWAYS) give_up(w);
    if (operation->kind == UD_OPERATION_RESET) return emit(w, UD_PRIMITIVE_RESET, qubits[0], 0);
    if (operation->kind == UD_OPERATION_MEASURE)
        return record(w, qubits[0],
                      (ud_recording){operation->measure.bit, operation->measure.misreading, false});
    w->script->has_kraus |= !w->circuit->channels.items[operation->channel].is_pauli;
    return emit(w, UD_PRIMITIVE_CHANNEL, (uint32_t)at, 0);
}

static bool has_loops(const undula_circuit *circuit)
{
    for (size_t i = 0; i < circuit->operations.count; i++) {
        const ud_operation *operation = &circuit->operations.items[i];
        if (operation->kind == UD_OPERATION_JUMP && operation->jump.to <= i) return true;
    }
    return false;
}

static undula_status write_all(writer *w)
{
    if (w->task->wiring->is_dynamic && has_loops(w->circuit)) give_up(w);
    for (size_t at = 0, steps = 0; at < w->circuit->operations.count;) {
        if (++steps % STEPS_BETWEEN_REPORTS == 0) UD_TRY(ud_progress_again(w->task->monitor));
        w->shots |= w->arrivals[at];
        if (w->shots == NEVER)
            at++;
        else if (ud_operation_is_unitary(&w->circuit->operations.items[at]))
            UD_TRY(lower_run(w, &at));
        else
            UD_TRY(write_other(w, at++));
    }
    const ud_wiring *wiring = w->task->wiring;
    w->script->first_final = w->script->lowered.primitives.count;
    for (size_t i = 0; i < wiring->finals.count; i++) {
        const ud_final_measurement *last = &wiring->finals.items[i];
        uint32_t qubit =
            last->source == UD_NOWHERE ? UD_NO_QUBIT : (uint32_t)(last->source + wiring->hidden);
        UD_TRY(record(w, qubit, (ud_recording){last->bit, last->misreading, last->is_inverted}));
    }
    return UNDULA_OK;
}

static undula_status make(const ud_circuit_task *task, ud_script *script)
{
    const undula_circuit *circuit = task->wiring->circuit;
    size_t words = ud_bit_words(circuit->clbits);
    uint64_t *room =
        ud_alloc_zeroed(2 * words + circuit->operations.count / sizeof *room + 1, sizeof *room);
    if (!room) return UNDULA_ENOMEM;
    *script =
        (ud_script){.lowered = {.snap = task->snap, .monitor = task->monitor}, .is_fixed = true};
    script->lowered.most_rotations =
        SPARE_ROTATIONS + ROTATIONS_OF_AN_OPERATION * circuit->operations.count;
    writer w = {.task = task,
                .circuit = circuit,
                .script = script,
                .finder = {&circuit->formulas, task->inputs, room, .values = room + words},
                .arrivals = (uint8_t *)(room + 2 * words),
                .varying = room,
                .shots = ALWAYS};
    undula_status status = write_all(&w);
    ud_free(w.finder.bits.items);
    ud_free(room);
    return status;
}

static void empty(ud_script *script)
{
    ud_lowered_free(&script->lowered);
    ud_free(script->recordings.items);
    ud_parities_free(&script->parities);
    *script = (ud_script){0};
}

undula_status ud_script_of(const ud_circuit_task *task, const ud_script **out)
{
    ud_script *script = *task->script;
    *out = NULL;
    if (!script) {
        script = ud_alloc_zeroed(1, sizeof *script);
        undula_status status = script ? make(task, script) : UNDULA_ENOMEM;
        if (status == UNDULA_EINVAL && !strcmp(undula_last_error_cause(), "method")) {
            empty(script);
            ud_format(script->refusal, sizeof script->refusal, "%s", undula_last_error());
        } else if (status) {
            ud_script_destroy(script);
            return status;
        }
        *task->script = script;
    }
    if (script->refusal[0]) return ud_unable("%s", script->refusal);
    *out = script;
    return UNDULA_OK;
}

void ud_script_destroy(ud_script *script)
{
    if (!script) return;
    empty(script);
    ud_free(script);
}
