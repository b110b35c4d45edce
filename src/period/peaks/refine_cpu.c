/* Harmonics come from the recurrence u(k + 1) = 2 cos x u(k) - u(k - 1), which cos kx and sin kx
 * both obey. Two vectors go through it together, to hide its latency. */
#include "base/status.h"
#include "period/peaks/refine_loops.h"
#include "period/phase_simd.h"

/* Points between additions to the totals, which are double. */
#define STRETCH 2048
#define PAIR (2 * (size_t)UD_LANES)

UD_INLINE vec at(const void *array, size_t j)
{
    return vec_load((const real *)array + j);
}

UD_INLINE vec vec_scaled_doubles(const double *from, double scale)
{
    wide_vec value;
    memcpy(&value, from, sizeof value);
    return __builtin_convertvector(value * scale, vec);
}

/* Adds the sums of weight x factor against each term to `total`. `factor` may be NULL. */
UD_INLINE void project(const ud_series_points *p, size_t first, size_t end, const void *factor,
                       int harmonics, double *total)
{
    vec sum[4 * UD_MOST_HARMONICS + 1];
    for (int i = 0; i <= 2 * harmonics; i++) sum[i] = vec_fill(0);
    for (size_t j = first; j < end; j += PAIR) {
        vec twice[2], c[2], s[2], c_before[2], s_before[2];
        UD_UNROLL
        for (size_t i = 0; i < 2; i++) {
            size_t place = j + i * UD_LANES;
            c_before[i] = at(p->weight, place);
            if (factor) c_before[i] *= at(factor, place);
            s_before[i] = vec_fill(0);
            twice[i] = 2 * at(p->cosine, place);
            c[i] = c_before[i] * at(p->cosine, place);
            s[i] = c_before[i] * at(p->sine, place);
        }
        sum[0] += c_before[0] + c_before[1];
        for (int k = 1; k <= harmonics; k++) {
            sum[2 * k - 1] += c[0] + c[1];
            sum[2 * k] += s[0] + s[1];
            UD_UNROLL
            for (size_t i = 0; i < 2; i++) {
                vec c_next = twice[i] * c[i] - c_before[i], s_next = twice[i] * s[i] - s_before[i];
                c_before[i] = c[i], s_before[i] = s[i];
                c[i] = c_next, s[i] = s_next;
            }
        }
    }
    for (int i = 0; i <= 2 * harmonics; i++) total[i] += vec_sum(sum[i]);
}

static void tally(const ud_series_points *given, double frequency, int harmonics, double *weights,
                  double *values)
{
    const ud_series_points p = *given;
    memset(weights, 0, (size_t)(4 * harmonics + 1) * sizeof *weights);
    memset(values, 0, (size_t)(2 * harmonics + 1) * sizeof *values);
    for (size_t first = 0; first < p.count; first += STRETCH) {
        size_t end = UD_MIN(first + STRETCH, p.count);
        for (size_t j = first; j < end; j += UD_LANES) {
            vec sine, cosine;
            vec_sincos_turns(vec_phase(p.time + j, frequency), &sine, &cosine);
            vec_store((real *)p.sine + j, sine);
            vec_store((real *)p.cosine + j, cosine);
        }
        project(&p, first, end, NULL, 2 * harmonics, weights);
        project(&p, first, end, p.value, harmonics, values);
    }
}

/* Clenshaw's sum of a series, at a pair of vectors. */
UD_INLINE void evaluate(const ud_series_points *p, size_t j, const real *terms, int harmonics,
                        vec out[2])
{
    vec c[2] = {0}, s[2] = {0}, c_after[2] = {0}, s_after[2] = {0}, twice[2];
    UD_UNROLL
    for (size_t i = 0; i < 2; i++) twice[i] = 2 * at(p->cosine, j + i * UD_LANES);
    for (int k = harmonics; k > 0; k--) {
        UD_UNROLL
        for (size_t i = 0; i < 2; i++) {
            vec c_next = twice[i] * c[i] + (terms[2 * k - 1] - c_after[i]);
            vec s_next = twice[i] * s[i] + (terms[2 * k] - s_after[i]);
            c_after[i] = c[i], s_after[i] = s[i];
            c[i] = c_next, s[i] = s_next;
        }
    }
    UD_UNROLL
    for (size_t i = 0; i < 2; i++) {
        size_t place = j + i * UD_LANES;
        out[i] = terms[0] - c_after[i] + c[i] * at(p->cosine, place) + s[i] * at(p->sine, place);
    }
}

static ud_series_sums compare(const ud_series_points *given, const double *terms, int harmonics,
                              double *changes)
{
    const ud_series_points p = *given;
    real series[2 * UD_MOST_HARMONICS + 1], slopes[2 * UD_MOST_HARMONICS + 1];
    series[0] = (real)terms[0], slopes[0] = 0;
    for (int k = 1; k <= harmonics; k++) {
        series[2 * k - 1] = (real)terms[2 * k - 1], series[2 * k] = (real)terms[2 * k];
        slopes[2 * k - 1] = (real)(k * terms[2 * k]), slopes[2 * k] = (real)(-k * terms[2 * k - 1]);
    }
    memset(changes, 0, (size_t)(2 * harmonics + 1) * sizeof *changes);
    ud_series_sums total = {0};
    for (size_t first = 0; first < p.count; first += STRETCH) {
        size_t end = UD_MIN(first + STRETCH, p.count);
        vec squares = {0}, gradient = {0}, curvature = {0};
        for (size_t j = first; j < end; j += PAIR) {
            vec model[2], slope[2];
            evaluate(&p, j, series, harmonics, model);
            evaluate(&p, j, slopes, harmonics, slope);
            UD_UNROLL
            for (size_t i = 0; i < 2; i++) {
                size_t place = j + i * UD_LANES;
                vec weight = at(p.weight, place), residual = at(p.value, place) - model[i];
                vec change = slope[i] * vec_scaled_doubles(p.time + place, p.time_scale);
                vec_store((real *)p.residual + place, residual);
                vec_store((real *)p.change + place, change);
                squares += weight * residual * residual;
                gradient += weight * residual * change;
                curvature += weight * change * change;
            }
        }
        total.squares += vec_sum(squares);
        total.gradient += vec_sum(gradient);
        total.curvature += vec_sum(curvature);
        project(&p, first, end, p.change, harmonics, changes);
    }
    return total;
}

static void pull(const ud_series_points *given, const double *terms, int harmonics)
{
    const ud_series_points p = *given;
    real series[2 * UD_MOST_HARMONICS + 1] = {0};
    for (int i = 0; i <= 2 * harmonics; i++) series[i] = (real)terms[i];
    for (size_t j = 0; j < p.count; j += PAIR) {
        vec shared[2];
        evaluate(&p, j, series, harmonics, shared);
        UD_UNROLL
        for (size_t i = 0; i < 2; i++) {
            size_t place = j + i * UD_LANES;
            vec own = at(p.change, place) - shared[i];
            wide_vec out = __builtin_convertvector(
                at(p.weight, place) * at(p.residual, place) * own, wide_vec);
            memcpy(p.pull + place, &out, sizeof out);
        }
    }
}

static double window(const double *time, const void *weight, size_t count, double frequency)
{
    double re = 0, im = 0;
    for (size_t first = 0; first < count; first += STRETCH) {
        vec cosines = {0}, sines = {0};
        for (size_t j = first; j < UD_MIN(first + STRETCH, count); j += UD_LANES) {
            vec sine, cosine;
            vec_sincos_turns(vec_phase(time + j, frequency), &sine, &cosine);
            cosines += at(weight, j) * cosine;
            sines += at(weight, j) * sine;
        }
        re += vec_sum(cosines);
        im += vec_sum(sines);
    }
    return sqrt(re * re + im * im);
}

const ud_series_loops UD_VARIANT(ud_series_cpu) = {tally, compare, pull, window};
