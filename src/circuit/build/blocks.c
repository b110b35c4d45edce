/* Operations on many qubits: matrices, states, transforms and the parts of Grover's search. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/memory.h"
#include "circuit/build/builder.h"
#include "circuit/build/modify.h"
#include "circuit/build/unitary.h"

static undula_status add_named(undula_circuit *circuit, ud_action action, size_t controls,
                               const uint32_t *qubits, double angle)
{
    return ud_circuit_add_gate(circuit, ud_gate_of(action, controls), qubits, &angle);
}

/* Gives room for the entries, which the caller fills in. */
static undula_status add_diagonal(undula_circuit *circuit, const uint32_t *qubits, size_t count,
                                  ud_complex **entries)
{
    const ud_operation operation = {.kind = UD_OPERATION_DIAGONAL,
                                    .qubit_count = (uint32_t)count,
                                    .entries = circuit->entries.count};
    UD_TRY(UD_LIST_ADD(circuit->entries, NULL, (size_t)1 << count));
    *entries = circuit->entries.items + operation.entries;
    return ud_circuit_add(circuit, operation, qubits);
}

static undula_status add_given_diagonal(undula_circuit *circuit, const undula_array *array,
                                        const uint32_t *qubits, size_t count)
{
    ud_complex *entries;
    UD_TRY(add_diagonal(circuit, qubits, count, &entries));
    double worst = 0;
    for (size_t i = 0; i < (size_t)1 << count; i++) {
        entries[i] = ud_array_element(array, i);
        const double miss = fabs(ud_norm(entries[i]) - 1);
        worst = fmax(worst, miss);
        if (!(miss <= UD_UNITARY_SLACK))
            return ud_fail(UNDULA_EINVAL, "entry %zu of the diagonal has modulus %s; it must be 1",
                           i, ud_real_label(cabs(entries[i])).text);
    }
    circuit->operations.items[circuit->operations.count - 1].slack = ud_slack_of(worst, 1);
    return UNDULA_OK;
}

static undula_status add_unitary(undula_circuit *circuit, const undula_array *array,
                                 const uint32_t *qubits, size_t count)
{
    bool fits = count < 48 && (array->rank == 1 || array->rank == 2);
    for (size_t axis = 0; fits && axis < (size_t)array->rank; axis++)
        fits = (size_t)array->shape[axis] == (size_t)1 << count;
    if (!fits)
        return ud_fail(UNDULA_EINVAL,
                       "the matrix has shape %s; on %zu qubits it needs 2^%zu rows and columns, or "
                       "that many diagonal entries",
                       ud_shape_label(array).text, count, count);
    if (array->rank == 1 && count) return add_given_diagonal(circuit, array, qubits, count);
    if (array->dtype == UNDULA_COMPLEX128)
        return ud_circuit_add_matrix(circuit, array->data, qubits, count);

    ud_complex *matrix = ud_alloc(ud_array_count(array), sizeof *matrix);
    if (!matrix) return UNDULA_ENOMEM;
    for (size_t i = 0, entries = ud_array_count(array); i < entries; i++)
        matrix[i] = ud_array_element(array, i);
    const undula_status status = ud_circuit_add_matrix(circuit, matrix, qubits, count);
    ud_free(matrix);
    return status;
}

undula_status undula_circuit_add_unitary(undula_circuit *circuit, const undula_array *matrix,
                                         const uint32_t *qubits, size_t count)
{
    if (!matrix) return ud_fail(UNDULA_EINVAL, "matrix must not be NULL");
    UD_TRY(ud_array_check(matrix, "the matrix"));
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    return ud_edit_end(circuit, &edit, add_unitary(circuit, matrix, qubits, count));
}

/* Turns the last of `count` qubits about Y, by an angle for each value of the others, to give it
 * the moduli in `moduli`. Between sx and its inverse that is a diagonal. */
static undula_status add_split(undula_circuit *circuit, const double *moduli,
                               const uint32_t *qubits, size_t count)
{
    const size_t half = (size_t)1 << (count - 1);
    ud_complex *entries;
    UD_TRY(add_named(circuit, UD_ACTION_SX, 0, &qubits[count - 1], 0));
    UD_TRY(add_diagonal(circuit, qubits, count, &entries));
    for (size_t i = 0; i < half; i++) {
        const double both = hypot(moduli[i], moduli[half + i]);
        entries[half + i] = both > 0 ? (moduli[i] + I * moduli[half + i]) / both : 1;
        entries[i] = conj(entries[half + i]);
    }
    return add_named(circuit, UD_ACTION_SXDG, 0, &qubits[count - 1], 0);
}

/* `tree` is room for the moduli of the first k qubits' values, from 2^k on. */
static undula_status write_preparation(undula_circuit *circuit, const ud_complex *state,
                                       double *tree, const uint32_t *qubits, size_t count)
{
    const size_t size = (size_t)1 << count, call = circuit->operations.count;
    for (size_t i = 0; i < size; i++) tree[size + i] = cabs(state[i]);
    for (size_t half = size / 2; half > 1; half /= 2)
        for (size_t i = 0; i < half; i++)
            tree[half + i] = hypot(tree[2 * half + i], tree[3 * half + i]);

    UD_TRY(ud_call_open(circuit, "state_preparation", qubits, count));
    for (size_t k = 1; k <= count; k++)
        UD_TRY(add_split(circuit, tree + ((size_t)1 << k), qubits, k));
    ud_complex *phases;
    UD_TRY(add_diagonal(circuit, qubits, count, &phases));
    for (size_t i = 0; i < size; i++)
        phases[i] = tree[size + i] > 0x1p-900 ? state[i] / tree[size + i] : 1;
    ud_call_close(circuit, call);
    for (size_t i = call + 1; i < circuit->operations.count; i++)
        circuit->operations.items[i].is_noiseless = true;
    return UNDULA_OK;
}

static undula_status check_some(size_t count, const char *what)
{
    return count ? UNDULA_OK : ud_fail(UNDULA_EINVAL, "%s needs at least one qubit", what);
}

undula_status undula_circuit_add_preparation(undula_circuit *circuit, const undula_array *state,
                                             const uint32_t *qubits, size_t count)
{
    if (!state) return ud_fail(UNDULA_EINVAL, "state must not be NULL");
    UD_TRY(ud_array_check(state, "the state"));
    UD_TRY(check_some(count, "a state"));
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    ud_complex *amplitudes;
    UD_TRY(ud_state_from_array(state, count, &amplitudes));
    double *tree = ud_alloc((size_t)2 << count, sizeof *tree);
    const undula_status status =
        tree ? write_preparation(circuit, amplitudes, tree, qubits, count) : UNDULA_ENOMEM;
    ud_free(tree);
    ud_free(amplitudes);
    return ud_edit_end(circuit, &edit, status);
}

static undula_status write_qft(undula_circuit *circuit, const uint32_t *qubits, size_t count)
{
    const size_t call = circuit->operations.count;
    const double pairs = (double)count * (double)count / 2;
    UD_TRY(ud_rewrite_allow(circuit, pairs + (double)count, 4 * pairs));
    UD_TRY(ud_call_open(circuit, "qft", qubits, count));
    for (size_t high = count; high-- > 0;) {
        UD_TRY(add_named(circuit, UD_ACTION_H, 0, &qubits[high], 0));
        for (size_t low = high; low-- > 0;)
            UD_TRY(add_named(circuit, UD_ACTION_PHASE, 1, (uint32_t[]){qubits[high], qubits[low]},
                             ldexp(UD_PI, -(int)(high - low))));
    }
    for (size_t i = 0; i < count / 2; i++)
        UD_TRY(add_named(circuit, UD_ACTION_SWAP, 0, (uint32_t[]){qubits[i], qubits[count - 1 - i]},
                         0));
    ud_call_close(circuit, call);
    return UNDULA_OK;
}

undula_status undula_circuit_add_qft(undula_circuit *circuit, const uint32_t *qubits, size_t count)
{
    ud_edit edit;
    UD_TRY(check_some(count, "a Fourier transform"));
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    return ud_edit_end(circuit, &edit, write_qft(circuit, qubits, count));
}

static int compare_marks(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static undula_status add_oracle(undula_circuit *circuit, const uint64_t *marked,
                                size_t marked_count, const uint32_t *qubits, size_t count)
{
    ud_operation operation = {.kind = UD_OPERATION_ORACLE,
                              .qubit_count = (uint32_t)count,
                              .oracle = {circuit->marks.count, 0}};
    if (!marked_count) return UNDULA_OK;
    UD_TRY(UD_LIST_ADD(circuit->marks, marked, marked_count));
    uint64_t *marks = circuit->marks.items + operation.oracle.first;
    qsort(marks, marked_count, sizeof *marks, compare_marks);
    if (count < 64 && marks[marked_count - 1] >> count)
        return ud_fail(UNDULA_EINVAL, "the marked state %" PRIu64 " does not fit in %zu qubits",
                       marks[marked_count - 1], count);
    for (size_t i = 0; i < marked_count; i++)
        if (!i || marks[i] != marks[i - 1]) marks[operation.oracle.count++] = marks[i];
    return ud_circuit_add(circuit, operation, qubits);
}

undula_status undula_circuit_add_phase_oracle(undula_circuit *circuit, const uint64_t *marked,
                                              size_t marked_count, const uint32_t *qubits,
                                              size_t count)
{
    if (marked_count && !marked) return ud_fail(UNDULA_EINVAL, "marked must not be NULL");
    if (count < 1 || count > 64)
        return ud_fail(UNDULA_EINVAL, "a phase oracle acts on 1 to 64 qubits, not %zu", count);
    ud_edit edit;
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    return ud_edit_end(circuit, &edit, add_oracle(circuit, marked, marked_count, qubits, count));
}

undula_status undula_circuit_add_diffusion(undula_circuit *circuit, const uint32_t *qubits,
                                           size_t count)
{
    ud_edit edit;
    UD_TRY(check_some(count, "a diffusion"));
    UD_TRY(ud_edit_begin(circuit, qubits, count, &edit));
    const ud_operation operation = {.kind = UD_OPERATION_DIFFUSION, .qubit_count = (uint32_t)count};
    return ud_edit_end(circuit, &edit, ud_circuit_add(circuit, operation, qubits));
}
