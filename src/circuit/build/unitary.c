#include "circuit/build/unitary.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "circuit/build/modify.h"

#define WIDEST_CHECKED_WHOLE 5
#define PROBES 3
#define STEPS_FOR_AN_EIGENVALUE 100

/* Gives the largest entry of (U^dagger U - 1) v, and adds its squared norm to `squares`. `work` has
 * two vectors, of which v is the first. */
static double miss_on(const ud_complex *matrix, size_t rows, ud_complex *work, double *squares)
{
    ud_complex *back = work + rows;
    for (size_t i = 0; i < rows; i++) back[i] = -work[i];
    for (size_t row = 0; row < rows; row++) {
        const ud_complex *entries = matrix + row * rows;
        ud_complex image = 0;
        for (size_t i = 0; i < rows; i++) image += entries[i] * work[i];
        for (size_t i = 0; i < rows; i++) back[i] += conj(entries[i]) * image;
    }
    double worst = 0;
    for (size_t i = 0; i < rows; i++) {
        const double miss = ud_norm(back[i]);
        *squares += miss;
        worst = isnan(miss) ? INFINITY : fmax(worst, miss);
    }
    return sqrt(worst);
}

double ud_slack_of(double miss, size_t rows)
{
    return miss > 4 * DBL_EPSILON * (double)rows ? 2 * miss : 0;
}

/* A small matrix is tried on every basis state, and a large one on a few scrambled states, each of
 * which gives about the Frobenius norm. */
static undula_status check_unitary(const ud_complex *matrix, size_t qubits, double *slack)
{
    const size_t rows = (size_t)1 << qubits;
    const bool whole = qubits <= WIDEST_CHECKED_WHOLE;
    ud_complex *work = ud_alloc(2 * rows, sizeof *work);
    if (!work) return UNDULA_ENOMEM;
    double worst = 0, squares = 0;
    for (size_t probe = 0; probe < (whole ? rows : PROBES); probe++) {
        for (size_t i = 0; i < rows; i++)
            work[i] = whole ? i == probe : cexp(I * (double)(i * i * (probe + 1)));
        worst = fmax(worst, miss_on(matrix, rows, work, &squares));
    }
    ud_free(work);
    *slack = ud_slack_of(sqrt(squares), rows);
    if (worst <= UD_UNITARY_SLACK) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "the matrix is not unitary: times its adjoint it is %.2g from the identity, and "
                   "%g is allowed",
                   worst, UD_UNITARY_SLACK);
}

undula_status ud_circuit_add_matrix(undula_circuit *circuit, const ud_complex *matrix,
                                    const uint32_t *qubits, size_t count)
{
    if (count > UD_MATRIX_MAX_QUBITS)
        return ud_fail(UNDULA_ELIMIT, "a matrix acts on %zu qubits; the limit is %d", count,
                       UD_MATRIX_MAX_QUBITS);
    double slack;
    UD_TRY(check_unitary(matrix, count, &slack));
    if (!count) {
        const double phase = carg(matrix[0]);
        return ud_circuit_add_gate(circuit, ud_gate_of(UD_ACTION_GLOBAL_PHASE, 0), qubits, &phase);
    }
    const ud_operation operation = {.kind = UD_OPERATION_MATRIX,
                                    .qubit_count = (uint32_t)count,
                                    .entries = circuit->entries.count,
                                    .slack = slack};
    UD_TRY(UD_LIST_ADD(circuit->entries, matrix, (size_t)1 << 2 * count));
    return ud_circuit_add(circuit, operation, qubits);
}

double ud_principal_phase(ud_complex value)
{
    const double phase = carg(value);
    return phase < -UD_PI + UD_PHASE_FUZZ ? phase + 2 * UD_PI : phase;
}

/* The matrix is Q T Q^dagger all along. The QR algorithm makes T triangular, and so, as it is
 * unitary, diagonal. `adjoint` is Q^dagger. */
typedef struct schur {
    size_t rows;
    ud_complex *t, *adjoint;
} schur;

static void mix(ud_complex *x, ud_complex *y, size_t count, size_t stride, ud_complex c,
                ud_complex s)
{
    for (size_t i = 0; i < count * stride; i += stride) {
        const ud_complex first = x[i];
        x[i] = conj(c) * first + conj(s) * y[i];
        y[i] = c * y[i] - s * first;
    }
}

/* Changes basis states `at` and `at + 1` by the rotation that clears b in the column (a, b). */
static void rotate(schur *form, size_t at, ud_complex a, ud_complex b)
{
    const size_t n = form->rows;
    if (ud_norm(b) < 1e-60) return;
    const double length = sqrt(ud_norm(a) + ud_norm(b));
    const ud_complex c = a / length, s = b / length;
    mix(form->t + at * n, form->t + (at + 1) * n, n, 1, c, s);
    mix(form->adjoint + at * n, form->adjoint + (at + 1) * n, n, 1, c, s);
    mix(form->t + at, form->t + at + 1, n, n, conj(c), conj(s));
}

static void clear_below(schur *form, size_t row, size_t column)
{
    ud_complex *entry = form->t + row * form->rows + column;
    rotate(form, row, entry[0], entry[form->rows]);
    entry[form->rows] = 0;
}

/* Wilkinson's. It is 0 for a cycle, on which no step gains, so every tenth is arbitrary. */
static ud_complex shift_for(const schur *form, size_t last, int step)
{
    if (step % 10 == 9) return cexp(I * (double)step);
    const ud_complex *lower = form->t + last * form->rows + last, *upper = lower - form->rows;
    const ud_complex half = (upper[-1] - lower[0]) / 2;
    const ud_complex root = csqrt(half * half + upper[0] * lower[-1]);
    return lower[0] + half + (ud_norm(half + root) < ud_norm(half - root) ? root : -root);
}

static undula_status settle_eigenvalue(schur *form, size_t last)
{
    const size_t n = form->rows;
    for (int step = 0; step < STEPS_FOR_AN_EIGENVALUE; step++) {
        /* Among equal eigenvalues, rounding may keep an entry from falling any further. */
        const double negligible = 0x1p-102 * (1 + step);
        size_t top = last;
        while (top > 0 && ud_norm(form->t[top * n + top - 1]) > negligible) top--;
        if (top > 0) form->t[top * n + top - 1] = 0;
        if (top == last) return UNDULA_OK;
        const ud_complex *corner = form->t + top * n + top;
        rotate(form, top, corner[0] - shift_for(form, last, step), corner[n]);
        for (size_t row = top + 1; row < last; row++) clear_below(form, row, row - 1);
    }
    return ud_fail(UNDULA_EINVAL,
                   "the eigenvalues of a gate were not found; give its power as a matrix");
}

undula_status ud_unitary_power(ud_complex *matrix, size_t rows, double power)
{
    ud_complex *adjoint = ud_alloc_zeroed(rows * rows + rows, sizeof *adjoint);
    if (!adjoint) return UNDULA_ENOMEM;
    schur form = {rows, matrix, adjoint};
    for (size_t i = 0; i < rows; i++) adjoint[i * rows + i] = 1;
    for (size_t column = 0; column + 2 < rows; column++)
        for (size_t row = rows - 2; row > column; row--) clear_below(&form, row, column);
    undula_status status = UNDULA_OK;
    for (size_t last = rows; !status && last-- > 1;) status = settle_eigenvalue(&form, last);

    ud_complex *raised = adjoint + rows * rows;
    for (size_t k = 0; k < rows; k++)
        raised[k] = cexp(I * (power * ud_principal_phase(matrix[k * rows + k])));
    for (size_t i = 0; i < rows * rows; i++) matrix[i] = 0;
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < rows; k++) {
            const ud_complex factor = conj(adjoint[k * rows + row]) * raised[k];
            for (size_t i = 0; i < rows; i++)
                matrix[row * rows + i] += factor * adjoint[k * rows + i];
        }
    ud_free(adjoint);
    return status;
}
