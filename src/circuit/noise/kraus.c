#include "circuit/noise/kraus.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "circuit/noise/channels.h"

#define MOST_ROWS (1 << UD_OPERATOR_MAX_TARGETS)
/* What rounding leaves of a zero in a sum of products of entries. */
#define ROUNDING 1e-15
/* A wider channel is taken for a Pauli mixture only if each matrix is a Pauli string. */
#define MOST_QUBITS_TO_UNMIX 3

undula_status ud_kraus_check_width(size_t qubits)
{
    if (qubits >= 1 && qubits <= UD_OPERATOR_MAX_TARGETS) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "an error that is not a mixture of Pauli strings acts on 1 to %d qubits, not "
                   "%zu; write it as narrower errors",
                   UD_OPERATOR_MAX_TARGETS, qubits);
}

/* ---- Completeness ---- */

/* Writes the sum of K'K less the identity, and returns its largest entry. */
static double find_excess(const ud_kraus_set *set, size_t rows, ud_complex *excess)
{
    for (size_t i = 0; i < rows * rows; i++) excess[i] = i % (rows + 1) ? 0 : -1;
    for (size_t at = 0; at < set->entries.count; at += rows) {
        const ud_complex *row = set->entries.items + at;
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < rows; j++) excess[i * rows + j] += conj(row[i]) * row[j];
    }
    double largest = 0;
    for (size_t i = 0; i < rows * rows; i++) {
        double norm = ud_norm(excess[i]);
        largest = isnan(norm) ? INFINITY : fmax(largest, norm);
    }
    return sqrt(largest);
}

undula_status ud_kraus_complete(ud_kraus_set *set)
{
    size_t rows = ud_bit((int)set->qubits);
    ud_complex excess[MOST_ROWS * MOST_ROWS];
    double miss = find_excess(set, rows, excess);
    if (miss > UD_PROBABILITY_SLACK)
        return ud_fail(UNDULA_EINVAL,
                       "the Kraus matrices do not keep the trace: the sum of K†K is off the "
                       "identity by %.3g, and %g is allowed; check them, or give more digits",
                       miss, UD_PROBABILITY_SLACK);
    /* K (1 - excess / 2) leaves the square of the miss. */
    for (size_t at = 0; miss > ROUNDING && at < set->entries.count; at += rows) {
        ud_complex *row = set->entries.items + at, before[MOST_ROWS];
        memcpy(before, row, rows * sizeof *row);
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < rows; j++) row[j] -= 0.5 * before[i] * excess[i * rows + j];
    }
    return UNDULA_OK;
}

/* ---- Fewer matrices ---- */

static void add_outer_product(ud_complex *sum, const ud_complex *vector, size_t size, double sign)
{
    for (size_t i = 0; i < size; i++) {
        if (vector[i] == 0) continue;
        for (size_t j = 0; j < size; j++) sum[i * size + j] += sign * vector[i] * conj(vector[j]);
    }
}

/* The sum of v v' over `count` vectors, for the caller to free. */
static ud_complex *outer_products(const ud_complex *vectors, size_t count, size_t size)
{
    ud_complex *sum = ud_alloc_zeroed(size * size, sizeof *sum);
    for (size_t k = 0; sum && k < count; k++) add_outer_product(sum, vectors + k * size, size, 1);
    return sum;
}

/* The columns of a pivoted Cholesky factor of Choi's matrix are Kraus matrices. */
undula_status ud_kraus_shorten(ud_kraus_set *set)
{
    size_t size = ud_kraus_size(set->qubits), count = ud_kraus_count(set), kept = 0;
    if (count < 2) return UNDULA_OK;
    ud_complex *choi = outer_products(set->entries.items, count, size);
    if (!choi) return UNDULA_ENOMEM;
    for (; kept < UD_MIN(count, size); kept++) {
        size_t pivot = 0;
        for (size_t i = 1; i < size; i++)
            if (creal(choi[i * (size + 1)]) > creal(choi[pivot * (size + 1)])) pivot = i;
        double weight = creal(choi[pivot * (size + 1)]);
        if (kept && !(weight > ROUNDING)) break;
        ud_complex *matrix = set->entries.items + kept * size;
        double scale = weight > 0 ? 1 / sqrt(weight) : 0;
        for (size_t i = 0; i < size; i++) matrix[i] = scale * choi[i * size + pivot];
        add_outer_product(choi, matrix, size, -1);
    }
    set->entries.count = kept * size;
    ud_free(choi);
    return UNDULA_OK;
}

/* ---- Products ---- */

void ud_operator_as_matrix(const ud_operator *gate, size_t rows, ud_complex *matrix)
{
    for (size_t i = 0; i < rows * rows; i++) matrix[i] = i % (rows + 1) == 0;
    int own = ud_operator_rows(gate);
    for (size_t rest = 0; rest < rows; rest++) {
        if ((rest & (gate->controls | ud_operator_targets(gate))) != gate->controls) continue;
        for (int i = 0; i < own * own; i++)
            matrix[(rest | ud_operator_row_bits(gate, i / own)) * rows +
                   (rest | ud_operator_row_bits(gate, i % own))] = ud_operator_matrix(gate)[i];
    }
}

/* `bits` has the bits of a row of the product that each row of `later` stands for. */
static void multiply(const ud_complex *later, const size_t *bits, size_t later_rows,
                     const ud_complex *earlier, size_t rows, ud_complex *product)
{
    memset(product, 0, rows * rows * sizeof *product);
    for (size_t rest = 0; rest < rows; rest++) {
        if (rest & bits[later_rows - 1]) continue;
        for (size_t row = 0; row < later_rows; row++) {
            ud_complex *to = product + (rest | bits[row]) * rows;
            for (size_t k = 0; k < later_rows; k++) {
                const ud_complex *from = earlier + (rest | bits[k]) * rows;
                ud_complex factor = later[row * later_rows + k];
                for (size_t i = 0; factor != 0 && i < rows; i++) to[i] += factor * from[i];
            }
        }
    }
}

undula_status ud_kraus_follow(ud_kraus_set *set, const ud_kraus_set *later, const uint32_t *qubits)
{
    size_t rows = ud_bit((int)set->qubits), later_rows = ud_bit((int)later->qubits);
    size_t bits[MOST_ROWS] = {0}, size = rows * rows;
    for (size_t row = 1; row < later_rows; row++)
        bits[row] = bits[row & (row - 1)] | ud_bit((int)qubits[ud_lowest_bit(row)]);

    ud_kraus_set products = {.qubits = set->qubits};
    undula_status status = UNDULA_OK;
    for (size_t k = 0; !status && k < ud_kraus_count(later); k++) {
        size_t first = products.entries.count;
        status = UD_LIST_ADD(products.entries, NULL, set->entries.count);
        for (size_t at = 0; !status && at < set->entries.count; at += size)
            multiply(later->entries.items + k * later_rows * later_rows, bits, later_rows,
                     set->entries.items + at, rows, products.entries.items + first + at);
        if (!status && ud_kraus_count(&products) > 2 * size) status = ud_kraus_shorten(&products);
    }
    ud_free(set->entries.items);
    *set = products;
    return status;
}

/* ---- Pauli strings ---- */

void ud_walsh(ud_complex *values, size_t count)
{
    for (size_t half = 1; half < count; half *= 2) {
        for (size_t i = 0; i < count; i = (i + half + 1) & ~half) {
            ud_complex low = values[i], high = values[i + half];
            values[i] = low + high;
            values[i + half] = low - high;
        }
    }
}

/* The matrix as a sum of X^x Z^z, whose shares come at x + z * rows. */
static void expand(const ud_complex *matrix, size_t rows, ud_complex *shares)
{
    for (size_t x = 0; x < rows; x++) {
        ud_complex line[MOST_ROWS];
        for (size_t column = 0; column < rows; column++)
            line[column] = matrix[(column ^ x) * rows + column];
        ud_walsh(line, rows);
        for (size_t z = 0; z < rows; z++) shares[x + z * rows] = line[z] / (double)rows;
    }
}

static bool has_one_string_each(const ud_complex *shares, size_t count, size_t size)
{
    for (size_t k = 0; k < count; k++) {
        size_t strings = 0;
        for (size_t i = 0; i < size; i++) strings += !ud_negligible(shares[k * size + i]);
        if (strings > 1) return false;
    }
    return true;
}

static bool cross_terms_cancel(const ud_complex *shares, size_t count, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < i; j++) {
            ud_complex sum = 0;
            for (size_t k = 0; k < count; k++)
                sum += shares[k * size + i] * conj(shares[k * size + j]);
            if (!ud_negligible(sum)) return false;
        }
    }
    return true;
}

undula_status ud_kraus_as_paulis(const ud_kraus_set *set, double **probabilities)
{
    size_t size = ud_kraus_size(set->qubits), count = ud_kraus_count(set);
    *probabilities = NULL;
    ud_complex *shares = ud_alloc(set->entries.count, sizeof *shares);
    if (!shares) return UNDULA_ENOMEM;
    for (size_t k = 0; k < count; k++)
        expand(set->entries.items + k * size, ud_bit((int)set->qubits), shares + k * size);
    bool is_mixture = set->qubits <= MOST_QUBITS_TO_UNMIX
                          ? cross_terms_cancel(shares, count, size)
                          : has_one_string_each(shares, count, size);
    if (is_mixture) *probabilities = ud_alloc_zeroed(size, sizeof **probabilities);
    for (size_t i = 0; *probabilities && i < count * size; i++)
        if (!ud_negligible(shares[i])) (*probabilities)[i % size] += ud_norm(shares[i]);
    ud_free(shares);
    return is_mixture && !*probabilities ? UNDULA_ENOMEM : UNDULA_OK;
}
