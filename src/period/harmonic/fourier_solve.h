/* Solving a Fourier fit's normal equations from its sums, with a bound on the error. The CPU
 * includes this for a vector of trials and the device for one, after defining:
 *
 *     fit_real                      a number for each trial
 *     fit_input, fit_sum(input, term, part)
 *     FIT_BASE, FIT_BAND            the series' sizes, which may depend on `input`
 *     FIT_MOST_COLUMNS              at least their sum
 *     FIT_UNROLLED                  1 if the sizes are constants, and otherwise 0
 *     fit_fill, fit_abs, fit_min, fit_copy_sign, fit_root (of a real)
 *     the dialect's FUNCTION, UNROLL, SCALAR and spaces
 *
 * The matrix has one band's own columns and then the base's. Eliminating the band's leaves its
 * share in the base's corner, and the next band takes its place. */
#ifndef UD_PERIOD_FOURIER_SOLVE_H
#define UD_PERIOD_FOURIER_SOLVE_H

#include "period/harmonic/fourier_terms.h"
#include "period/harmonic/harmonic_table.h"

/* A loop that unrolls must have constant bounds, and tests its index instead. */
#define FIT_FIRST(j) (FIT_UNROLLED ? 0 : (j))
#define FIT_LAST(i) (FIT_UNROLLED ? FIT_COLUMNS - 1 : (i))

#define FIT_COLUMNS (FIT_BAND + FIT_BASE)
#define FIT_HARMONICS ((FIT_BAND > FIT_BASE ? FIT_BAND - 1 : FIT_BASE) / 2) /* sizes are odd */

/* The lower triangle, by rows. Below it lie two right-hand sides: the values, and a probe that
 * grows as the inverse of the least eigenvalue, since its signs are chosen to. */
#define FIT_AT(row, column) ((row) * ((row) + 1) / 2 + (column))
#define FIT_VALUES FIT_COLUMNS
#define FIT_PROBE (FIT_COLUMNS + 1)

/* The bound holds to first order, so the matrix's errors must be well below its eigenvalues. */
#define FIT_MOST_WEAKNESS R(0.05)

typedef struct {
    fit_real explained, least_pivot, probe_growth;
} fit_totals;

/* Under a weak ridge, a band's own column and the base's copy of it are nearly dependent. Then the
 * band's unknown is the sum of the two coefficients instead, and the ridge pulls it to the base's.
 */
typedef struct {
    u32 first_term;
    real weight, root_weight, ridge;
    real pull, keep; /* the ridge and 0 in that case, and otherwise 0 and 1 */
} fit_band;

FUNCTION fit_band band_of(fit_input input, GLOBAL const ud_fit_head *head, u32 index)
{
    (void)input;
    fit_band band;
    band.first_term = index * 3 * FIT_HARMONICS;
    band.weight = SCALAR(((GLOBAL const ud_fit_band *)(head + 1))[index].weight);
    band.root_weight = fit_root(band.weight);
    band.ridge = SCALAR(head->band_ridge);
    band.keep = band.ridge > band.weight ? R(1.0) : R(0.0);
    band.pull = band.ridge > band.weight ? R(0.0) : band.ridge;
    return band;
}

FUNCTION fit_real weight_sum(fit_input input, fit_band band, u32 harmonic, u32 part)
{
    if (harmonic == 0) return fit_fill(part == 0 ? band.weight : R(0.0));
    return fit_sum(input, band.first_term + UD_WEIGHT_TERM(harmonic, FIT_HARMONICS), part);
}

/* The band's weighted sum of column i times column j, by the product-to-sum identities. */
FUNCTION fit_real column_product(fit_input input, fit_band band, u32 i, u32 j)
{
    u32 later = i > j ? i : j, earlier = i > j ? j : i;
    u32 high = (later + 1) / 2, low = (earlier + 1) / 2;
    u32 high_is_sine = later > 0 && later % 2 == 0, low_is_sine = earlier > 0 && earlier % 2 == 0;
    u32 part = high_is_sine ^ low_is_sine;
    fit_real sum = weight_sum(input, band, high + low, part) * R(0.5);
    fit_real difference = weight_sum(input, band, high - low, part) * R(0.5);
    if (low_is_sine == 0) return sum + difference;
    return high_is_sine != 0 ? difference - sum : sum - difference;
}

FUNCTION fit_real value_product(fit_input input, fit_band band, u32 column)
{
    if (column == 0) return fit_fill(R(0.0));
    return fit_sum(input, band.first_term + UD_SIGNAL_TERM((column + 1) / 2), 1 - column % 2);
}

FUNCTION void load_band(fit_input input, fit_band band, PRIVATE fit_real *matrix)
{
    UNROLL
    for (u32 j = 0; j < FIT_BAND; j++) {
        UNROLL
        for (u32 i = FIT_FIRST(j); i < FIT_BAND; i++)
            if (i >= j)
                matrix[FIT_AT(i, j)] =
                    column_product(input, band, i, j) + (i == j ? band.ridge : R(0.0));
        UNROLL
        for (u32 i = 0; i < FIT_BASE; i++)
            matrix[FIT_AT(FIT_BAND + i, j)] =
                column_product(input, band, i, j) * (i < FIT_BAND ? band.keep : R(1.0)) -
                (i == j ? band.pull : R(0.0));
        matrix[FIT_AT(FIT_VALUES, j)] = value_product(input, band, j);
        matrix[FIT_AT(FIT_PROBE, j)] = fit_fill(R(0.0));
    }
    UNROLL
    for (u32 j = 0; j < FIT_BASE; j++) {
        real share = j < FIT_BAND ? band.keep : R(1.0);
        UNROLL
        for (u32 i = FIT_FIRST(j); i < FIT_BASE; i++)
            if (i >= j)
                matrix[FIT_AT(FIT_BAND + i, FIT_BAND + j)] +=
                    column_product(input, band, i, j) * share;
        if (j < FIT_BAND) matrix[FIT_AT(FIT_BAND + j, FIT_BAND + j)] += band.pull;
        matrix[FIT_AT(FIT_VALUES, FIT_BAND + j)] += value_product(input, band, j) * share;
    }
}

/* One step of L D L^T. `nudge` squared is the scale of the column's errors. */
FUNCTION void eliminate(fit_input input, u32 j, real nudge, PRIVATE fit_real *matrix,
                        PRIVATE fit_totals *totals)
{
    (void)input;
    fit_real pivot = matrix[FIT_AT(j, j)], inverse = R(1.0) / pivot;
    fit_real value = matrix[FIT_AT(FIT_VALUES, j)], probe = matrix[FIT_AT(FIT_PROBE, j)];
    probe += fit_copy_sign(nudge, probe);
    matrix[FIT_AT(FIT_PROBE, j)] = probe;
    totals->explained += value * value * inverse;
    totals->probe_growth += probe * probe * inverse;
    totals->least_pivot = fit_min(totals->least_pivot, pivot);
    UNROLL
    for (u32 i = FIT_PROBE; i > FIT_FIRST(j); i--) {
        if (i <= j) continue;
        fit_real factor = matrix[FIT_AT(i, j)] * inverse;
        UNROLL
        for (u32 k = FIT_FIRST(j) + 1; k <= FIT_LAST(i); k++)
            if (k > j && k <= i && k < FIT_COLUMNS)
                matrix[FIT_AT(i, k)] -= factor * matrix[FIT_AT(k, j)];
        matrix[FIT_AT(i, j)] = factor;
    }
}

FUNCTION void substitute(fit_input input, u32 j, PRIVATE const fit_real *matrix,
                         PRIVATE fit_real *unknowns)
{
    (void)input;
    fit_real value = matrix[FIT_AT(FIT_VALUES, j)];
    UNROLL
    for (u32 i = FIT_COLUMNS - 1; i > FIT_FIRST(j); i--)
        if (i > j) value -= matrix[FIT_AT(i, j)] * unknowns[i];
    unknowns[j] = value;
}

FUNCTION void eliminate_band(fit_input input, fit_band band, PRIVATE fit_real *matrix,
                             PRIVATE fit_totals *totals)
{
    load_band(input, band, matrix);
    UNROLL
    for (u32 j = 0; j < FIT_BAND; j++) eliminate(input, j, band.root_weight, matrix, totals);
}

/* The sum of the sizes of the band's whole series' coefficients, given the base's. */
FUNCTION fit_real series_size(fit_input input, fit_band band, PRIVATE fit_real *matrix,
                              PRIVATE fit_real *unknowns)
{
    fit_real size = fit_fill(R(0.0));
    fit_totals unused = {size, size, size};
    if (FIT_BAND > 0) eliminate_band(input, band, matrix, &unused);
    UNROLL
    for (u32 j = FIT_BAND; j > 0; j--) {
        substitute(input, j - 1, matrix, unknowns);
        fit_real whole = unknowns[j - 1];
        if (j <= FIT_BASE) whole += unknowns[FIT_BAND + j - 1] * band.keep;
        size += fit_abs(whole);
    }
    UNROLL
    for (u32 j = FIT_BAND; j < FIT_BASE; j++) size += fit_abs(unknowns[FIT_BAND + j]);
    return size;
}

FUNCTION fit_totals factorise(fit_input input, GLOBAL const ud_fit_head *head,
                              PRIVATE fit_real *matrix)
{
    fit_totals totals = {fit_fill(R(0.0)), fit_fill(R(1.0)), fit_fill(R(0.0))};
    UNROLL
    for (u32 j = FIT_BAND; j < FIT_COLUMNS; j++) {
        UNROLL
        for (u32 i = FIT_FIRST(j); i <= FIT_PROBE; i++)
            if (i >= j) matrix[FIT_AT(i, j)] = fit_fill(i == j ? SCALAR(head->base_ridge) : R(0.0));
    }
    real shared_weight = R(0.0); /* of the base's columns that the bands have too */
    for (u32 k = 0; k < (FIT_BAND > 0 ? head->bands : 1); k++) {
        fit_band band = band_of(input, head, k);
        eliminate_band(input, band, matrix, &totals);
        shared_weight += band.pull + band.keep * band.weight;
    }
    UNROLL
    for (u32 j = 0; j < FIT_BASE; j++)
        eliminate(input, FIT_BAND + j, j < FIT_BAND ? fit_root(shared_weight) : R(1.0), matrix,
                  &totals);
    return totals;
}

typedef struct {
    fit_real power;
    fit_real margins[3]; /* the trial is sound if all are above zero */
} fit_outcome;

/* Errors e in the sums move the explained share by at most e (2 a + a^2), for a series of size a.
 */
FUNCTION fit_outcome fit_series(fit_input input, GLOBAL const ud_fit_head *head)
{
    fit_real matrix[FIT_AT(FIT_MOST_COLUMNS + 2, 0)], unknowns[FIT_MOST_COLUMNS];
    fit_totals totals = factorise(input, head, matrix);
    UNROLL
    for (u32 j = FIT_COLUMNS; j > FIT_BAND; j--) substitute(input, j - 1, matrix, unknowns);

    real sum_error = SCALAR(head->sum_error) * SCALAR(head->caution);
    real matrix_error = SCALAR(head->matrix_error) * SCALAR(head->caution);
    fit_real error = fit_fill(R(0.0));
    for (u32 k = 0; k < (FIT_BAND > 0 ? head->bands : 1); k++) {
        fit_band band = band_of(input, head, k);
        fit_real size = series_size(input, band, matrix, unknowns) * band.root_weight;
        error += size * (R(2.0) * sum_error + matrix_error * size);
    }

    fit_real explained = fit_min(totals.explained, fit_fill(R(1.0))), rest = R(1.0) - explained;
    real ratio = SCALAR(head->freedom_ratio);
    fit_outcome outcome;
    outcome.power = explained;
    if (ratio > R(0.0)) outcome.power = ratio * explained / rest;
    outcome.margins[0] = totals.least_pivot;
    outcome.margins[1] = FIT_MOST_WEAKNESS - totals.probe_growth * matrix_error;
    outcome.margins[2] =
        SCALAR(head->absolute) + SCALAR(head->relative) * fit_min(explained, rest) - error;
    return outcome;
}

#endif
