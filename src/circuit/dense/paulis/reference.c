/* The definition of right: one Pauli string at a time, over the whole state. */
#include <string.h>

#include "circuit/dense/paulis/engine.h"

/* One amplitude of the string applied to the ket. */
static ud_complex applied(const ud_pauli_string *string, const ud_complex *ket, uint64_t index)
{
    static const ud_complex powers_of_i[] = {1, I, -1, -I};
    uint64_t source = index ^ string->x;
    if ((source & string->controls) != string->controls) return 0;
    /* Y is iXZ. */
    int turns = ud_bit_count(string->x & string->z) + 2 * ud_parity(source & string->z);
    return string->weight * powers_of_i[turns % 4] * ket[source];
}

/* By halves, so that rounding does not pile up. */
static ud_complex bracket(const ud_complex *bra, const ud_pauli_string *string,
                          const ud_complex *ket, uint64_t first, uint64_t count)
{
    if (count > UD_BLOCK)
        return bracket(bra, string, ket, first, count / 2) +
               bracket(bra, string, ket, first + count / 2, count / 2);
    ud_complex sum = 0;
    for (uint64_t index = first; index < first + count; index++)
        sum += conj(bra[index]) * applied(string, ket, index);
    return sum;
}

static undula_status measure(const ud_pauli_plan *plan, const ud_state *bra, const ud_state *ket,
                             double *sums)
{
    for (size_t i = 0; i < plan->strings.count; i++) {
        UD_TRY(ud_progress_again(&ket->job->monitor));
        const ud_pauli_string *string = &plan->strings.items[i];
        ud_complex value =
            bracket(bra->amplitudes, string, ket->amplitudes, 0, ud_bit(ket->qubits));
        sums[string->slot] += plan->use == UD_PAULI_IMAGINARY ? cimag(value) : creal(value);
    }
    return UNDULA_OK;
}

static undula_status apply(const ud_pauli_plan *plan, ud_state *to, const ud_state *ket)
{
    ud_complex *amplitudes = to->amplitudes;
    memset(amplitudes, 0, ud_state_bytes(to));
    for (size_t i = 0; i < plan->strings.count; i++) {
        UD_TRY(ud_progress_again(&ket->job->monitor));
        for (uint64_t index = 0; index < ud_bit(ket->qubits); index++)
            amplitudes[index] += applied(&plan->strings.items[i], ket->amplitudes, index);
    }
    return UNDULA_OK;
}

const ud_pauli_engine ud_reference_paulis = {NULL, measure, apply};
