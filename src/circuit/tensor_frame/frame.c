#include "circuit/tensor_frame/frame.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/clifford/lowering/writer.h"
#include "circuit/tensor_frame/costs.h"

#define GATES_AT_ONCE 4096
#define ROUNDING_OF_A_MIX (4 * DBL_EPSILON)
/* From a stabilizer state: what a few dozen rotations that cancel may leave. */
#define NEAR_DISTANCE (32 * DBL_EPSILON)

double ud_tensor_frame_bytes(uint32_t qubits)
{
    return ud_tableau_bytes(qubits) + ud_deferral_bytes(qubits) + 64.0 * qubits;
}

undula_status ud_tensor_frame_open(ud_tensor_frame *frame, ud_job *job, uint32_t qubits,
                                   bool defers)
{
    *frame = (ud_tensor_frame){job, qubits, .seconds = ud_cost_of_tableau(qubits)};
    UD_TRY(ud_tableau_open(job, qubits, &frame->tableau));
    if (defers && job->engine != UD_REFERENCE)
        UD_TRY(ud_deferral_open(&frame->deferral, frame->tableau));
    UD_TRY(ud_string_open(frame->tableau, &frame->string));
    frame->words = ud_tableau_words(frame->tableau);
    frame->active = ud_alloc_zeroed(2 * frame->words, sizeof *frame->active);
    frame->states = ud_alloc_zeroed(qubits, sizeof *frame->states);
    frame->letters = ud_alloc(qubits, sizeof *frame->letters);
    if (!frame->active || !frame->states || !frame->letters) return UNDULA_ENOMEM;
    frame->tied = frame->active + frame->words;
    return UNDULA_OK;
}

void ud_tensor_frame_close(ud_tensor_frame *frame)
{
    ud_tableau_close(frame->tableau);
    ud_deferral_close(&frame->deferral);
    ud_string_close(&frame->string);
    ud_string_list_free(&frame->waiting);
    ud_free(frame->active);
    ud_free(frame->states);
    ud_free(frame->letters);
    *frame = (ud_tensor_frame){0};
}

void ud_tensor_frame_restart(ud_tensor_frame *frame)
{
    ud_tableau_restart(frame->tableau);
    ud_deferral_clear(&frame->deferral);
    memset(frame->active, 0, 2 * frame->words * sizeof *frame->active);
    ud_string_list_clear(&frame->waiting);
    frame->error = 0;
    frame->activations = frame->entanglers = 0;
    frame->seconds += ud_cost_of_copy(frame->qubits);
}

undula_status ud_tensor_frame_copy(ud_tensor_frame *to, const ud_tensor_frame *from)
{
    ud_tableau_copy(to->tableau, from->tableau);
    ud_deferral_copy(&to->deferral, to->tableau, &from->deferral);
    memcpy(to->active, from->active, 2 * from->words * sizeof *to->active);
    memcpy(to->states, from->states, from->qubits * sizeof *to->states);
    to->error = from->error;
    to->activations = from->activations;
    to->entanglers = from->entanglers;
    to->seconds += ud_cost_of_copy(to->qubits);
    return ud_string_list_copy(&to->waiting, &from->waiting, to->job);
}

static void charge_for_rows(ud_tensor_frame *frame)
{
    if (frame->deferral.rows == 0) return;
    frame->seconds +=
        frame->deferral.rows * ud_cost_of_collapse(frame->qubits) / (2.0 * frame->qubits);
    frame->deferral.rows = 0;
}

ud_tableau *ud_tensor_frame_settle(ud_tensor_frame *frame)
{
    ud_deferral_settle(&frame->deferral, frame->tableau);
    charge_for_rows(frame);
    return frame->tableau;
}

/* ---- Strings ---- */

static unsigned letter_at(const ud_string *string, uint32_t qubit)
{
    return ud_get_bit(string->x, qubit) | (unsigned)ud_get_bit(string->z, qubit) << 1;
}

static void set_letter(ud_string *string, uint32_t qubit, unsigned letter)
{
    ud_set_bit(string->x, qubit, letter & UD_LETTER_X);
    ud_set_bit(string->z, qubit, letter & UD_LETTER_Z);
}

/* The circuit's own qubit is preferred, so that what is local there stays local. */
static uint32_t find_pivot(const ud_tensor_frame *frame, uint32_t preferred)
{
    const uint64_t *x = frame->string.x;
    if (ud_get_bit(x, preferred) && !ud_get_bit(frame->active, preferred)) return preferred;
    for (size_t w = 0; w < frame->words; w++) {
        uint64_t dormant = x[w] & ~frame->active[w];
        if (dormant) return (uint32_t)(64 * w) + (uint32_t)ud_lowest_bit(dormant);
    }
    return UD_NO_PIVOT;
}

uint32_t ud_tensor_frame_pull(ud_tensor_frame *frame, const ud_pauli_factor *factors, size_t count)
{
    ud_string *string = &frame->string;
    ud_deferral_pull(&frame->deferral, frame->tableau, factors, count, string);
    charge_for_rows(frame);
    uint32_t pivot = find_pivot(frame, count ? factors->qubit : 0);
    frame->weight = 0;
    for (size_t w = 0; pivot == UD_NO_PIVOT && w < frame->words; w++)
        for (uint64_t left = (string->x[w] | string->z[w]) & frame->active[w]; left;) {
            uint32_t qubit = (uint32_t)(64 * w) + (uint32_t)ud_pop_bit(&left);
            frame->letters[frame->weight++] = ud_letter_on(letter_at(string, qubit), qubit);
        }
    frame->seconds += ud_cost_of_pull(frame->qubits, (double)count, (double)frame->weight);
    return pivot;
}

static bool is_identity(const ud_string *string, size_t words)
{
    uint64_t any = 0;
    for (size_t w = 0; w < words; w++) any |= string->x[w] | string->z[w];
    return !any;
}

void ud_tensor_frame_enclose(ud_tensor_frame *frame, const ud_pauli_factor *factors, size_t count)
{
    uint32_t pivot = ud_tensor_frame_pull(frame, factors, count);
    if (pivot == UD_NO_PIVOT) return;
    ud_string rest = {frame->string.x, frame->string.z, false};
    frame->letters[frame->weight++] = ud_letter_on(letter_at(&rest, pivot), pivot);
    set_letter(&rest, pivot, 0);
    if (!is_identity(&rest, frame->words)) {
        ud_deferral_add(&frame->deferral, frame->tableau, pivot, &rest);
        charge_for_rows(frame);
    }
    ud_set_bit(frame->active, pivot, true);
    frame->states[pivot] = (ud_qubit_state){{1, 0}};
    frame->activations++;
}

void ud_tensor_frame_tie(ud_tensor_frame *frame, uint32_t qubit)
{
    ud_set_bit(frame->active, qubit, true);
    ud_set_bit(frame->tied, qubit, true);
}

/* ---- Lone qubits ---- */

void ud_letter_matrix(ud_complex a, ud_complex b, ud_pauli_factor letter, ud_complex matrix[4])
{
    matrix[0] = letter.x ? a : a + b;
    matrix[3] = letter.x ? a : letter.z ? a - b : a + b;
    matrix[2] = !letter.x ? 0 : letter.z ? CMPLX(-cimag(b), creal(b)) : b;
    matrix[1] = letter.z ? -matrix[2] : matrix[2];
}

void ud_qubit_state_mix(ud_qubit_state *state, const ud_complex matrix[4])
{
    ud_complex zero = ud_times(matrix[0], state->of[0]) + ud_times(matrix[1], state->of[1]);
    ud_complex one = ud_times(matrix[2], state->of[0]) + ud_times(matrix[3], state->of[1]);
    double scale = 1 / sqrt(ud_norm(zero) + ud_norm(one));
    *state = (ud_qubit_state){{scale * zero, scale * one}};
}

double ud_letter_value(const ud_qubit_state *state, ud_pauli_factor letter)
{
    if (!letter.x) return ud_norm(state->of[0]) - ud_norm(state->of[1]);
    ud_complex coherence = 2 * ud_times(conj(state->of[0]), state->of[1]);
    return letter.z ? cimag(coherence) : creal(coherence);
}

/* The qubit is in the state that this gate makes of 0. */
static void make_dormant(ud_tensor_frame *frame, uint32_t qubit, ud_local gate)
{
    ud_set_bit(frame->active, qubit, false);
    ud_set_bit(frame->tied, qubit, false);
    if (gate == UD_LOCAL_I) return;
    ud_tableau_absorb(ud_tensor_frame_settle(frame),
                      (ud_primitive){UD_PRIMITIVE_LOCAL, gate, .a = qubit});
    frame->seconds += ud_cost_of_collapse(frame->qubits) / 2;
}

void ud_tensor_frame_mix(ud_tensor_frame *frame, uint32_t qubit, const ud_complex matrix[4])
{
    static const ud_local makers[] = {
        UD_LOCAL_I,    UD_LOCAL_X, UD_LOCAL_H, UD_LOCAL(UD_LETTER_Z, UD_LETTER_X | UD_LETTER_MINUS),
        UD_LOCAL_SXDG, UD_LOCAL_SX};
    ud_qubit_state_mix(&frame->states[qubit], matrix);
    frame->error += ROUNDING_OF_A_MIX;
    frame->seconds += UD_COST_OF_A_MIX;
    ud_complex zero = frame->states[qubit].of[0], one = frame->states[qubit].of[1];
    ud_complex turned = CMPLX(-cimag(zero), creal(zero));
    /* The chance of the state opposite each one. */
    const double misses[] = {ud_norm(one),
                             ud_norm(zero),
                             ud_norm(one - zero) / 2,
                             ud_norm(one + zero) / 2,
                             ud_norm(one - turned) / 2,
                             ud_norm(one + turned) / 2};
    for (size_t i = 0; i < UD_COUNT(makers); i++) {
        if (!(misses[i] <= NEAR_DISTANCE * NEAR_DISTANCE)) continue;
        frame->error += sqrt(misses[i]);
        make_dormant(frame, qubit, makers[i]);
    }
}

/* ---- Gates ---- */

/* About `letters`, with the sign of `string`. */
static undula_status turn(ud_tensor_frame *frame, double angle)
{
    const ud_pauli_factor *letters = frame->letters;
    if (frame->string.is_negative) angle = -angle;
    if (!frame->weight) return UNDULA_OK;
    if (frame->weight == 1 && !ud_get_bit(frame->tied, letters->qubit)) {
        ud_complex matrix[4];
        ud_letter_matrix(cos(angle / 2), CMPLX(0, -sin(angle / 2)), *letters, matrix);
        ud_tensor_frame_mix(frame, letters->qubit, matrix);
        return UNDULA_OK;
    }
    for (size_t k = 0; k < frame->weight; k++) ud_tensor_frame_tie(frame, letters[k].qubit);
    frame->entanglers += frame->weight > 1;
    return ud_string_list_add(&frame->waiting, frame->job, angle, letters, frame->weight);
}

undula_status ud_tensor_frame_rotate(ud_tensor_frame *frame, const ud_pauli_factor *factors,
                                     size_t count, double angle)
{
    ud_tensor_frame_enclose(frame, factors, count);
    return turn(frame, angle);
}

static void apply_gates(ud_tensor_frame *frame, const ud_primitive *gates, size_t count)
{
    ud_tableau_apply(frame->tableau, gates, count);
    frame->seconds += (double)count * ud_cost_of_gate(frame->qubits);
}

undula_status ud_tensor_frame_advance(ud_tensor_frame *frame, const ud_lowered *lowered, size_t *at,
                                      size_t end)
{
    const ud_primitive *next = lowered->primitives.items + *at;
    size_t count = 0, most = UD_MIN(end - *at, GATES_AT_ONCE);
    while (count < most && next[count].kind < UD_PRIMITIVE_ROTATION) count++;
    apply_gates(frame, next, count);
    *at += count;
    if (count == most || next[count].kind != UD_PRIMITIVE_ROTATION) return UNDULA_OK;
    ++*at;
    const ud_pauli_rotation *rotation = &lowered->rotations.items[next[count].a];
    return ud_tensor_frame_rotate(frame, lowered->factors.items + rotation->first, rotation->count,
                                  rotation->angle);
}

void ud_tensor_frame_flip(ud_tensor_frame *frame, const ud_pauli_factor *factors, size_t count)
{
    static const ud_local gates[] = {UD_LOCAL_I, UD_LOCAL_X, UD_LOCAL_Z, UD_LOCAL_Y};
    for (const ud_pauli_factor *factor = factors; factor < factors + count; factor++)
        apply_gates(frame,
                    &(ud_primitive){UD_PRIMITIVE_LOCAL, gates[ud_factor_letter(*factor)],
                                    .a = factor->qubit},
                    1);
}

/* ---- Measuring ---- */

/* Makes `string` the R of ud_turn_is_reversed, and C into C exp(-i pi R / 4). */
static void absorb_turn_to(ud_tensor_frame *frame, uint32_t qubit, unsigned to)
{
    unsigned from = letter_at(&frame->string, qubit);
    set_letter(&frame->string, qubit, from ^ to);
    frame->string.is_negative ^= ud_turn_is_reversed(from, to);
    ud_tableau_absorb_turn(ud_tensor_frame_settle(frame), &frame->string);
    frame->seconds += ud_cost_of_collapse(frame->qubits);
}

/* Takes the string to Z on one of its qubits; or to X, if it has nothing but Z. */
static undula_status gather(ud_tensor_frame *frame)
{
    ud_pauli_factor *last = frame->letters + frame->weight - 1, *chosen = frame->letters;
    while (chosen < last && !chosen->x) chosen++;
    unsigned to = chosen->x ? UD_LETTER_Z : UD_LETTER_X;
    for (size_t w = 0; w < frame->words; w++) frame->string.z[w] &= frame->active[w];
    absorb_turn_to(frame, chosen->qubit, to);
    *chosen = ud_letter_on(ud_factor_letter(*chosen) ^ to, chosen->qubit);
    return turn(frame, -UD_QUARTER_TURN);
}

undula_status ud_tensor_frame_examine(ud_tensor_frame *frame, uint32_t qubit,
                                      ud_verdict_of_frame *verdict)
{
    for (const ud_pauli_factor z = ud_letter_on(UD_LETTER_Z, qubit);;) {
        uint32_t pivot = ud_tensor_frame_pull(frame, &z, 1);
        *verdict = (ud_verdict_of_frame){pivot == UD_NO_PIVOT ? UD_OUTCOME_SURE : UD_OUTCOME_FAIR,
                                         pivot, frame->string.is_negative};
        if (!frame->weight) return UNDULA_OK;
        verdict->kind = UD_OUTCOME_HELD;
        verdict->qubit = frame->letters->qubit;
        if (frame->weight == 1 && !frame->letters->x) return UNDULA_OK;
        UD_TRY(gather(frame));
    }
}

void ud_tensor_frame_collapse(ud_tensor_frame *frame, ud_verdict_of_frame verdict, bool outcome)
{
    if (verdict.kind == UD_OUTCOME_HELD)
        make_dormant(frame, verdict.qubit, outcome != verdict.value ? UD_LOCAL_X : UD_LOCAL_I);
    if (verdict.kind != UD_OUTCOME_FAIR) return;
    frame->string.is_negative ^= outcome;
    absorb_turn_to(frame, verdict.qubit, UD_LETTER_Z);
}
