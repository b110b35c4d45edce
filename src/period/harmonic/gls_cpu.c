/* The CPU loops of GLS. */
#include "period/harmonic/gls.h"
#include "period/harmonic/gls_params.h"
#include "period/harmonic/harmonic_simd.h"

/* Points between additions to the totals, which are double. */
#define STRETCH 1024
/* With eigenvalues above this, one pass in double precision loses under four digits. */
#define WELL_CONDITIONED 1e-3

enum { C, S, YC, YS, CC, SS, CS, MOMENTS };

/* NaN wherever errors in the sums could grow too much. */
UD_INLINE vec power_of(vec yc, vec ys, vec cc, vec ss, vec cs, const ud_fit_head *head)
{
    real caution = SCALAR(head->caution);
    real least = UD_GLS_MIN_EIGENVALUE_IN_ERRORS * caution * SCALAR(head->sum_error);
    vec determinant = cc * ss - cs * cs, inverse = 1 / determinant;
    vec a = (ss * yc - cs * ys) * inverse, b = (cc * ys - cs * yc) * inverse;
    ivec sound = (ivec)(determinant > least * (vec_abs(cc + ss) + least)) &
                 (ivec)(a * a + b * b <= UD_GLS_MAX_AMPLITUDE_SQUARED / caution);
    vec power = vec_min(vec_max(a * yc + b * ys, vec_fill(0)), vec_fill(1));
    return vec_select(sound, power, vec_fill(NAN));
}

static void from_sums(const void *context, const ud_sums_row *given)
{
    const ud_harmonic_problem *problem = context;
    const ud_sums_row row = *given;
    const ud_fit_head head = *problem->table;
    const ud_fit_band *bands = (const ud_fit_band *)(problem->table + 1);
    size_t means = head.fit_mean ? head.bands : 0;
    real per_weight[UD_MOST_BANDS];
    for (size_t k = 0; k < means; k++)
        per_weight[k] = 1 / UD_MAX(SCALAR(bands[k].weight), R(UD_GLS_LEAST_BAND_WEIGHT));

    double *powers = problem->power;
    for (size_t j = 0; j < row.count; j += UD_LANES) {
        vec half_c2 = sums_at(&row, UD_GLS_TWICE, 0, j) * R(0.5);
        vec cc = R(0.5) + half_c2, ss = R(0.5) - half_c2;
        vec cs = sums_at(&row, UD_GLS_TWICE, 1, j) * R(0.5);
        for (size_t k = 0; k < means; k++) {
            vec c = sums_at(&row, UD_GLS_WEIGHT + k, 0, j);
            vec s = sums_at(&row, UD_GLS_WEIGHT + k, 1, j), mean_s = s * per_weight[k];
            cc -= c * (c * per_weight[k]);
            ss -= s * mean_s;
            cs -= c * mean_s;
        }
        vec yc = sums_at(&row, UD_GLS_SIGNAL, 0, j), ys = sums_at(&row, UD_GLS_SIGNAL, 1, j);
        store_powers(powers, &row, j, power_of(yc, ys, cc, ss, cs, &head));
    }
}

/* A mean to take off each band's waves, and then a turn to give them. */
typedef struct frame {
    real cosine, sine;
    real mean_c[UD_MOST_BANDS], mean_s[UD_MOST_BANDS];
} frame;

/* `from` may be NULL. */
UD_INLINE void sum_band(const ud_harmonic_curve *curve, size_t band, double frequency,
                        const frame *from, double total[MOMENTS])
{
    size_t end = curve->bands[band].first + curve->bands[band].count;
    for (size_t first = curve->bands[band].first; first < end; first += STRETCH) {
        vec sum[MOMENTS] = {0};
        for (size_t j = first; j < UD_MIN(first + STRETCH, end); j += UD_LANES) {
            vec s, c;
            vec_sincos_turns(vec_phase(curve->time + j, frequency), &s, &c);
            if (from) {
                vec centred_c = c - from->mean_c[band], centred_s = s - from->mean_s[band];
                c = centred_c * from->cosine + centred_s * from->sine;
                s = centred_s * from->cosine - centred_c * from->sine;
            }
            vec w = vec_load_doubles(curve->weight + j);
            vec wr = vec_load_doubles(curve->signal + j);
            vec wc = w * c, ws = w * s;
            sum[C] += wc;
            sum[S] += ws;
            sum[YC] += wr * c;
            sum[YS] += wr * s;
            sum[CC] += wc * c;
            sum[SS] += ws * s;
            sum[CS] += wc * s;
        }
        UD_UNROLL
        for (int m = 0; m < MOMENTS; m++) total[m] += vec_sum(sum[m]);
    }
}

/* The moments of the waves, about their bands' means if those are fitted. The first pass stores
 * the means in `view`, and later ones look from there. */
UD_INLINE void sum_waves(const ud_harmonic_problem *problem, double frequency, frame *view,
                         bool is_first, double total[MOMENTS])
{
    const ud_harmonic_curve *curve = &problem->curve;
    for (int m = 0; m < MOMENTS; m++) total[m] = 0;
    for (size_t k = 0; k < curve->band_count; k++) {
        double sum[MOMENTS] = {0}, weight = curve->bands[k].weight;
        sum_band(curve, k, frequency, is_first ? NULL : view, sum);
        bool has_mean = problem->table->fit_mean && weight > 0;
        double mean_c = has_mean ? sum[C] / weight : 0, mean_s = has_mean ? sum[S] / weight : 0;
        total[YC] += sum[YC];
        total[YS] += sum[YS];
        total[CC] += sum[CC] - sum[C] * mean_c;
        total[SS] += sum[SS] - sum[S] * mean_s;
        total[CS] += sum[CS] - sum[C] * mean_s;
        if (!is_first) continue;
        view->mean_c[k] = (real)mean_c;
        view->mean_s[k] = (real)mean_s;
    }
}

/* In double precision it never gives NaN. */
static double sum_and_fit(const void *context, double frequency)
{
    const ud_harmonic_problem *problem = context;
    double m[MOMENTS];
    frame view;
    sum_waves(problem, frequency, &view, true, m);
    if (UD_REAL_BITS == 32)
        return power_of(vec_fill((real)m[YC]), vec_fill((real)m[YS]), vec_fill((real)m[CC]),
                        vec_fill((real)m[SS]), vec_fill((real)m[CS]), problem->table)[0];

    /* Rounding can hide the axes of a small normal matrix, so finding them may take two turns. */
    double shift = 0;
    bool sound = m[CC] * m[SS] - m[CS] * m[CS] > WELL_CONDITIONED * (m[CC] + m[SS]) + 1e-12;
    for (int pass = 0; pass < 2 && !sound; pass++) {
        shift += atan2(2 * m[CS], m[CC] - m[SS]) / 2;
        view.cosine = (real)cos(shift);
        view.sine = (real)sin(shift);
        sum_waves(problem, frequency, &view, false, m);
        sound = m[CS] * m[CS] <= 0.5 * m[CC] * m[SS];
    }
    return ud_gls_explained(&problem->curve, frequency, m[YC], m[YS], m[CC], m[SS], m[CS]);
}

static void direct(const void *context, size_t first, size_t count, void *scratch)
{
    (void)scratch;
    const ud_harmonic_problem *problem = context;
    for (size_t trial = first; trial < first + count; trial++)
        problem->power[trial] = sum_and_fit(problem, ud_grid_frequency(problem->grid, trial));
}

const ud_harmonic_loops UD_VARIANT(ud_gls_cpu) = {from_sums, direct, sum_and_fit};
