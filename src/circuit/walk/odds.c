#include "circuit/walk/odds.h"

#include <math.h>

#include "base/memory.h"

/* Matrices that differ by less than this share are the same but for rounding. */
#define ROUNDING 2e-15
/* An operator that is applied unseen moves the norm by at most the root of this. */
#define WIDEST_RATIO 4

static void write_effect(const ud_complex *matrix, size_t rows, ud_complex *effect)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < rows; j++) {
            ud_complex sum = 0;
            for (size_t k = 0; k < rows; k++)
                sum += conj(matrix[k * rows + i]) * matrix[k * rows + j];
            effect[i * rows + j] = sum;
        }
}

static bool is_multiple_of_identity(const ud_complex *matrix, size_t rows)
{
    for (size_t i = 0; i < rows * rows; i++)
        if (cabs(matrix[i] - (i % (rows + 1) ? 0 : matrix[0])) > ROUNDING * cabs(matrix[0]))
            return false;
    return true;
}

/* Gershgorin's discs are tight where it matters: for an operator near a unitary, or a diagonal. */
static ud_operator_odds bound(const ud_complex *matrix, const ud_complex *effect, size_t rows)
{
    double least = INFINITY, most = 0, mean = 0;
    for (size_t i = 0; i < rows; i++) {
        double centre = creal(effect[i * rows + i]), radius = 0;
        for (size_t j = 0; j < rows; j++) radius += j == i ? 0 : cabs(effect[i * rows + j]);
        least = fmin(least, centre - radius);
        most = fmax(most, centre + radius);
        mean += centre / (double)rows;
    }
    if (is_multiple_of_identity(effect, rows))
        return (ud_operator_odds){mean, mean, true, is_multiple_of_identity(matrix, rows)};
    return (ud_operator_odds){.floor = least * WIDEST_RATIO >= most ? least : 0, .mean = mean};
}

static undula_status bound_matrices(const undula_circuit *circuit, const ud_channel *channel,
                                    ud_odds *odds)
{
    size_t rows = ud_bit((int)channel->qubits), entries = rows * rows;
    odds->effects = ud_alloc(odds->count * entries, sizeof *odds->effects);
    if (!odds->effects) return UNDULA_ENOMEM;
    bool is_known = true;
    for (size_t k = 0; k < odds->count; k++) {
        const ud_complex *matrix = circuit->entries.items + channel->first + k * entries;
        write_effect(matrix, rows, odds->effects + k * entries);
        odds->of[k] = bound(matrix, odds->effects + k * entries, rows);
        is_known &= odds->of[k].is_unitary;
    }
    if (is_known) {
        ud_free(odds->effects);
        odds->effects = NULL;
    }
    return UNDULA_OK;
}

undula_status ud_odds_make(const undula_circuit *circuit, const ud_channel *channel, ud_odds *odds)
{
    size_t count = channel->count;
    *odds = (ud_odds){.count = count,
                      .of = ud_alloc_zeroed(count, sizeof *odds->of),
                      .sums = ud_alloc(count + 1, sizeof *odds->sums)};
    if (!odds->of || !odds->sums) return UNDULA_ENOMEM;
    if (!channel->is_pauli) UD_TRY(bound_matrices(circuit, channel, odds));
    for (size_t k = 0; channel->is_pauli && k < count; k++) {
        const ud_pauli_error *error = &circuit->pauli_errors.items[channel->first + k];
        double chance = error->probability;
        odds->of[k] = (ud_operator_odds){chance, chance, true, !error->x && !error->z};
    }

    for (size_t k = 0; k < count; k++)
        if (odds->of[k].floor > odds->of[odds->usual].floor) odds->usual = k;
    double sum = 0, open = 0;
    for (size_t k = 0; k < count; k++) {
        odds->sums[k] = sum += k == odds->usual ? 0 : odds->of[k].floor;
        open += odds->of[k].mean - odds->of[k].floor;
    }
    odds->sums[count] = sum + fmax(open, 0);
    return UNDULA_OK;
}

void ud_odds_free(ud_odds *odds)
{
    ud_free(odds->of);
    ud_free(odds->sums);
    ud_free(odds->effects);
}

double ud_odds_weight(const ud_odds *odds, size_t index, const ud_complex *density, size_t rows)
{
    const ud_complex *effect = odds->effects + index * rows * rows;
    double weight = 0;
    for (size_t i = 0; i < rows * rows; i++)
        weight += creal(effect[i]) * creal(density[i]) + cimag(effect[i]) * cimag(density[i]);
    return fmax(weight, 0);
}
