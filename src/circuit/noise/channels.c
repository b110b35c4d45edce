#include "circuit/noise/channels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "circuit/noise/kraus.h"

/* It is kept as a list of 4^qubits strings. */
#define MOST_DEPOLARIZED_QUBITS 10

undula_status ud_check_probability(const char *name, double value)
{
    if (value >= 0 && value <= 1) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "%s is %s; use a number from 0 to 1", name,
                   ud_real_label(value).text);
}

static undula_status add(undula_circuit *circuit, ud_channel made, uint32_t *channel)
{
    *channel = (uint32_t)circuit->channels.count;
    return UD_LIST_ADD(circuit->channels, &made, 1);
}

undula_status ud_circuit_add_channel(undula_circuit *circuit, uint32_t channel,
                                     const uint32_t *qubits)
{
    const ud_channel *added = &circuit->channels.items[channel];
    if (added->is_pauli && added->count == 1) {
        const ud_pauli_error *only = &circuit->pauli_errors.items[added->first];
        if (!(only->x | only->z)) return UNDULA_OK;
    }
    ud_operation operation = {
        .kind = UD_OPERATION_CHANNEL, .qubit_count = added->qubits, .channel = channel};
    return ud_circuit_add(circuit, operation, qubits);
}

/* ---- Pauli mixtures ---- */

static int by_string(const void *a, const void *b)
{
    const ud_pauli_error *one = a, *other = b;
    if (one->z != other->z) return one->z < other->z ? -1 : 1;
    if (one->x != other->x) return one->x < other->x ? -1 : 1;
    return (one->probability > other->probability) - (one->probability < other->probability);
}

/* Sorts the errors, adds up those of one string, and returns how many are left. */
static size_t merge_strings(ud_pauli_error *errors, size_t count, double scale)
{
    qsort(errors, count, sizeof *errors, by_string);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        ud_pauli_error next = {errors[i].x, errors[i].z, scale * errors[i].probability};
        if (kept && errors[kept - 1].x == next.x && errors[kept - 1].z == next.z)
            errors[kept - 1].probability += next.probability;
        else if (next.probability > 0)
            errors[kept++] = next;
    }
    return kept;
}

undula_status ud_channel_pauli(undula_circuit *circuit, uint32_t qubits,
                               const ud_pauli_error *errors, size_t count, uint32_t *channel)
{
    if (qubits < 1 || qubits > UD_PAULI_ERROR_MAX_QUBITS)
        return ud_fail(UNDULA_EINVAL,
                       "a Pauli error acts on 1 to %d qubits, not %u; write it as narrower errors",
                       UD_PAULI_ERROR_MAX_QUBITS, qubits);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        UD_TRY(ud_check_probability("the probability of a Pauli error", errors[i].probability));
        total += errors[i].probability;
    }
    if (total > 1 + UD_PROBABILITY_SLACK)
        return ud_fail(UNDULA_EINVAL,
                       "the probabilities of the Pauli errors add up to %s; make that at most 1",
                       ud_real_label(total).text);

    ud_channel made = {qubits, true, circuit->pauli_errors.count, 0};
    const ud_pauli_error rest = {0, 0, fmax(1 - total, 0)};
    UD_TRY(UD_LIST_ADD(circuit->pauli_errors, &rest, 1));
    if (count) UD_TRY(UD_LIST_ADD(circuit->pauli_errors, errors, count));
    made.count =
        merge_strings(circuit->pauli_errors.items + made.first, count + 1, 1 / fmax(total, 1));
    circuit->pauli_errors.count = made.first + made.count;
    return add(circuit, made, channel);
}

/* The probability of X^x Z^z is at x + (z << qubits), or is `each` if there is no table. */
static undula_status add_every_string(undula_circuit *circuit, uint32_t qubits, const double *table,
                                      double each, uint32_t *channel)
{
    size_t size = ud_kraus_size(qubits);
    ud_pauli_error *errors = ud_alloc(size, sizeof *errors);
    if (!errors) return UNDULA_ENOMEM;
    for (size_t i = 0; i < size; i++)
        errors[i] = (ud_pauli_error){(uint32_t)(i & ud_low_bits((int)qubits)),
                                     (uint32_t)(i >> qubits), table ? fmin(table[i], 1) : each};
    undula_status status = ud_channel_pauli(circuit, qubits, errors + 1, size - 1, channel);
    ud_free(errors);
    return status;
}

undula_status ud_channel_depolarizing(undula_circuit *circuit, uint32_t qubits, double strength,
                                      uint32_t *channel)
{
    if (qubits < 1 || qubits > MOST_DEPOLARIZED_QUBITS)
        return ud_fail(UNDULA_EINVAL,
                       "a depolarizing error acts on 1 to %d qubits at once, not %u; give each "
                       "qubit its own",
                       MOST_DEPOLARIZED_QUBITS, qubits);
    double strings = (double)ud_kraus_size(qubits);
    if (!(strength >= 0 && strength <= strings / (strings - 1) + DBL_EPSILON))
        return ud_fail(UNDULA_EINVAL,
                       "the depolarizing strength is %s; on %u qubit%s use a number from 0 to "
                       "%.0f/%.0f",
                       ud_real_label(strength).text, qubits, qubits > 1 ? "s" : "", strings,
                       strings - 1);
    return add_every_string(circuit, qubits, NULL, strength / strings, channel);
}

undula_status ud_channel_phase_damping(undula_circuit *circuit, double strength, uint32_t *channel)
{
    UD_TRY(ud_check_probability("the strength of phase damping", strength));
    const ud_pauli_error flip = {.z = 1, .probability = 0.5 * strength / (1 + sqrt(1 - strength))};
    return ud_channel_pauli(circuit, 1, &flip, 1, channel);
}

/* ---- Kraus matrices ---- */

static bool is_zero(const ud_complex *matrix, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (matrix[i] != 0) return false;
    return true;
}

static undula_status add_set(undula_circuit *circuit, ud_kraus_set *set, uint32_t *channel)
{
    UD_TRY(ud_kraus_complete(set));
    if (ud_kraus_count(set) > ud_kraus_size(set->qubits)) UD_TRY(ud_kraus_shorten(set));
    double *probabilities;
    UD_TRY(ud_kraus_as_paulis(set, &probabilities));
    if (probabilities) {
        undula_status status = add_every_string(circuit, set->qubits, probabilities, 0, channel);
        ud_free(probabilities);
        return status;
    }
    ud_channel made = {set->qubits, false, circuit->entries.count, ud_kraus_count(set)};
    UD_TRY(UD_LIST_ADD(circuit->entries, set->entries.items, set->entries.count));
    return add(circuit, made, channel);
}

undula_status ud_channel_kraus(undula_circuit *circuit, uint32_t qubits, const ud_complex *matrices,
                               size_t count, uint32_t *channel)
{
    UD_TRY(ud_kraus_check_width(qubits));
    ud_kraus_set set = {.qubits = qubits};
    size_t size = ud_kraus_size(qubits);
    undula_status status = UNDULA_OK;
    for (size_t k = 0; !status && k < count; k++)
        if (!is_zero(matrices + k * size, size))
            status = UD_LIST_ADD(set.entries, matrices + k * size, size);
    if (!status) status = add_set(circuit, &set, channel);
    ud_free(set.entries.items);
    return status;
}

/* 1 falls to 0 with the chance `down`, 0 rises with `up`, and `coherence` of the rest is kept. */
static undula_status add_decay(undula_circuit *circuit, double down, double up, double coherence,
                               uint32_t *channel)
{
    double calm = sqrt(1 - up), coherent = calm > 0 ? coherence / calm : 0;
    double dephased = 1 - down - coherent * coherent;
    const ud_complex matrices[][4] = {
        {calm, 0, 0, coherent},
        {0, sqrt(down), 0, 0},
        {0, 0, sqrt(up), 0},
        {0, 0, 0, dephased > 2 * DBL_EPSILON ? sqrt(dephased) : 0},
    };
    return ud_channel_kraus(circuit, 1, (const ud_complex *)matrices, UD_COUNT(matrices), channel);
}

undula_status ud_channel_amplitude_damping(undula_circuit *circuit, double gamma, double excited,
                                           uint32_t *channel)
{
    UD_TRY(ud_check_probability("gamma", gamma));
    UD_TRY(ud_check_probability("the excited population", excited));
    return add_decay(circuit, gamma * (1 - excited), gamma * excited, sqrt(1 - gamma), channel);
}

undula_status ud_channel_reset(undula_circuit *circuit, const double to[2], uint32_t *channel)
{
    UD_TRY(ud_check_probability("the probability of a reset to 0", to[0]));
    UD_TRY(ud_check_probability("the probability of a reset to 1", to[1]));
    UD_TRY(ud_check_probability("the probability of either reset", to[0] + to[1]));
    return add_decay(circuit, to[0], to[1], fmax(1 - to[0] - to[1], 0), channel);
}

undula_status ud_channel_relaxation(undula_circuit *circuit, ud_relaxation qubit, double time,
                                    uint32_t *channel)
{
    if (!(qubit.t1 > 0 && qubit.t2 > 0 && qubit.t2 <= 2 * qubit.t1))
        return ud_fail(UNDULA_EINVAL, "t1 is %s and t2 is %s; use positive times with t2 <= 2 t1",
                       ud_real_label(qubit.t1).text, ud_real_label(qubit.t2).text);
    if (!(time >= 0 && isfinite(time)))
        return ud_fail(UNDULA_EINVAL, "the time is %s; use one that is finite and not negative",
                       ud_real_label(time).text);
    UD_TRY(ud_check_probability("the excited population", qubit.excited));
    double relaxed = -expm1(-time / qubit.t1);
    return add_decay(circuit, relaxed * (1 - qubit.excited), relaxed * qubit.excited,
                     exp(-time / qubit.t2), channel);
}
