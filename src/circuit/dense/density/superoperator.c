#include "circuit/dense/density/superoperator.h"

#include <math.h>
#include <string.h>

#include "circuit/dense/density/density.h"
#include "circuit/noise/kraus.h"

#define MOST_ROWS (1 << UD_OPERATOR_MAX_TARGETS)

/* Writes the row that makes entry (row, column) of a density matrix, and that for its mirror image,
 * which has the same numbers. */
static void fill_rows(const ud_complex *kraus, size_t count, size_t rows, const size_t *spread,
                      size_t row, size_t column, ud_complex *matrix)
{
    size_t size = rows * rows;
    ud_complex sums[MOST_ROWS * MOST_ROWS];
    memset(sums, 0, size * sizeof *sums);
    for (const ud_complex *k = kraus; k < kraus + count * size; k += size) {
        for (size_t i = 0; i < rows; i++) {
            const ud_complex left = k[row * rows + i], *right = k + column * rows;
            if (left == 0) continue;
            for (size_t j = 0; j < rows; j++) sums[i * rows + j] += ud_times(left, conj(right[j]));
        }
    }
    ud_complex *own = matrix + (spread[row] + 2 * spread[column]) * size;
    ud_complex *mirror = matrix + (spread[column] + 2 * spread[row]) * size;
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < rows; j++) {
            own[spread[i] + 2 * spread[j]] = sums[i * rows + j];
            mirror[spread[j] + 2 * spread[i]] = conj(sums[i * rows + j]);
        }
    }
}

undula_status ud_superoperator_of(const ud_complex *kraus, size_t count, int qubits,
                                  ud_monitor *monitor, ud_complex *matrix)
{
    size_t rows = ud_bit(qubits), spread[MOST_ROWS];
    for (size_t row = 0; row < rows; row++) spread[row] = ud_density_index(row, 0);
    for (size_t row = 0; row < rows; row++) {
        if (monitor) UD_TRY(ud_progress_again(monitor));
        for (size_t column = 0; column <= row; column++)
            fill_rows(kraus, count, rows, spread, row, column, matrix);
    }
    return UNDULA_OK;
}

static ud_complex turned(ud_complex value, double sign)
{
    return CMPLX(-sign * cimag(value), sign * creal(value));
}

/* The change to the Pauli basis, times the root of 2, on the bits of an index from `stride` up. A
 * sign of -1 gives its conjugate. */
static void to_paulis(ud_complex *values, size_t count, size_t stride, double sign)
{
    for (size_t at = 0; at < count; at = (at + 3 * stride + 1) & ~(3 * stride)) {
        ud_complex *v = values + at;
        ud_complex zero = v[0], below = v[stride], above = v[2 * stride], one = v[3 * stride];
        v[0] = zero - one;
        v[stride] = below + above;
        v[2 * stride] = turned(above - below, sign);
        v[3 * stride] = zero + one;
    }
}

/* The transpose of that. */
static void from_paulis(ud_complex *values, size_t count, size_t stride, double sign)
{
    for (size_t at = 0; at < count; at = (at + 3 * stride + 1) & ~(3 * stride)) {
        ud_complex *v = values + at;
        ud_complex z = v[0], x = v[stride], y = turned(v[2 * stride], sign), i = v[3 * stride];
        v[0] = i + z;
        v[stride] = x - y;
        v[2 * stride] = x + y;
        v[3 * stride] = i - z;
    }
}

void ud_transfer_of(const ud_complex *kraus, size_t count, int qubits, double *transfer)
{
    ud_complex matrix[256];
    size_t rows = ud_bit(2 * qubits);
    ud_superoperator_of(kraus, count, qubits, NULL, matrix);
    for (size_t stride = 1; stride < rows; stride *= 4) {
        to_paulis(matrix, rows * rows, stride, -1);
        to_paulis(matrix, rows * rows, stride * rows, 1);
    }
    double scale = qubits == 1 ? 0.5 : 0.25;
    for (size_t i = 0; i < rows * rows; i++) transfer[i] = scale * creal(matrix[i]);
}

void ud_transfer_between(const double *transfer, bool from_pauli, bool to_pauli, ud_complex *matrix)
{
    double scale = from_pauli != to_pauli ? sqrt(0.5) : to_pauli ? 1 : 0.5;
    for (int i = 0; i < 16; i++) matrix[i] = scale * transfer[i];
    if (!from_pauli) from_paulis(matrix, 16, 1, 1);
    if (!to_pauli) from_paulis(matrix, 16, 4, -1);
}

/* Counted down from I, a share's two bits are z and x + z. An error changes its sign by the parity
 * of the bits that it has in common with the error's two, taken the other way round. */
void ud_pauli_factors(const undula_circuit *circuit, const ud_channel *channel, ud_complex *factors)
{
    size_t count = ud_kraus_size(channel->qubits);
    memset(factors, 0, count * sizeof *factors);
    for (size_t i = 0; i < channel->count; i++) {
        const ud_pauli_error *error = &circuit->pauli_errors.items[channel->first + i];
        factors[ud_density_index(error->x ^ error->z, error->z)] += error->probability;
    }
    ud_walsh(factors, count);
    for (size_t i = 0; i < count / 2; i++) {
        ud_complex low = factors[i];
        factors[i] = factors[count - 1 - i];
        factors[count - 1 - i] = low;
    }
}

void ud_transfer_identity(double *transfer, int qubits)
{
    size_t rows = ud_bit(2 * qubits);
    memset(transfer, 0, rows * rows * sizeof *transfer);
    for (size_t row = 0; row < rows; row++) transfer[row * (rows + 1)] = 1;
}

static inline void add_row(double *restrict to, const double *restrict from, double factor,
                           int length)
{
    for (int i = 0; i < length; i++) to[i] += factor * from[i];
}

void ud_transfer_follow(double *transfer, int qubits, const double *later, const int *places,
                        int count)
{
    int rows = 1 << 2 * qubits, later_rows = 1 << 2 * count, bits[16] = {0};
    for (int row = 0; row < later_rows; row++)
        bits[row] = (row & 3) << 2 * places[0] | (row >> 2) << 2 * places[count - 1];
    double before[256];
    size_t bytes = (size_t)rows * (size_t)rows * sizeof *transfer;
    memcpy(before, transfer, bytes);
    memset(transfer, 0, bytes);
    for (int rest = 0; rest < rows; rest++) {
        if (rest & bits[later_rows - 1]) continue;
        for (int i = 0; i < later_rows * later_rows; i++) {
            if (later[i] == 0) continue;
            ptrdiff_t to = rest | bits[i >> 2 * count], from = rest | bits[i & (later_rows - 1)];
            if (qubits == 1)
                add_row(transfer + 4 * to, before + 4 * from, later[i], 4);
            else
                add_row(transfer + 16 * to, before + 16 * from, later[i], 16);
        }
    }
}
