#include "circuit/dense/rounding.h"

#include <math.h>
#include <string.h>

/* All in roundings. They are three to four standard deviations, as the errors of a state with few
 * amplitudes, or with few different ones, do not average out. */
#define STEP_SCATTER 2.5
#define FACTOR_SCATTER 2.0 /* of each product in a long twiddle */
#define COEFFICIENT_ALIKE 1.25
#define DITHER_SCATTER 2.5
#define DITHERED_ALIKE 0.05 /* products of dithered coefficients keep a little bias */
#define NEAR_ALIKE 0.6
#define GATE_ALIKE 6.0
#define GATE_BIAS 2.0
#define TERM_BIAS 0.6 /* of each term in a wide gate's sums, which may all round the same way */
#define CANCELLING_BIAS 0.4

/* So near to 0 or 1, a part of a coefficient adds so little to an amplitude that the sum rounds
 * alike from one step to the next, dithered or not. */
#define NEAR 0x1p-7
#define FAIRLY_NEAR 0x1p-4
/* The planner may take a smaller part of an entry for 0. */
#define SPECK 0x1p-49
/* Dithering starts when repeats have raised the variance this many times. */
#define REPEATS_BEFORE_DITHER 16
/* The gain of a fair measurement is within the margin. Past the second, gains compound. */
#define FAIR_GAIN_SQUARED 2
#define UNLIKELY_GAIN_SQUARED 16
/* Over the outcomes of any measurements an error's square keeps its mean, so only one shot in g^2
 * magnifies it by g. This is the most that is allowed for in a single shot. */
#define MOST_GAIN 256
#define MOST_COMPOUND_GAIN 1e30

static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
    return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void add_alike(ud_rounding *rounding, double weight, uint64_t key)
{
    enum { HALF = UD_SKETCH_SUMS / 2 };
    uint64_t hash = scramble(key + 1);
    for (int half = 0; half < 2; half++, hash <<= 16) {
        double *sum = &rounding->sketch[half * HALF + (hash >> 48) % HALF];
        double term = from_bits(bits_of(weight * M_SQRT1_2) | (hash & ud_bit(63)));
        rounding->alike += term * (2 * *sum + term);
        *sum += term;
    }
    rounding->unrepeated += weight * weight;
}

void ud_rounding_add(ud_rounding *rounding, double scatter, double alike, uint64_t key)
{
    rounding->scatter += scatter * scatter;
    add_alike(rounding, alike, key);
}

/* From a few of its entries. */
static uint64_t key_of_matrix(const ud_complex *entries, size_t count)
{
    /* Signs are left out, as they do not change how a number rounds. */
    ud_complex last = entries[count - 1];
    return bits_of(fabs(creal(entries[0]))) + 3 * bits_of(fabs(creal(entries[count / 2]))) +
           5 * bits_of(fabs(creal(last))) + 7 * bits_of(fabs(cimag(last)));
}

/* ---- Gates ---- */

static void add_gain(ud_rounding *rounding, const ud_operator *gate, double gain_weight)
{
    const ud_complex *matrix = ud_operator_matrix(gate);
    int rows = ud_operator_rows(gate);
    double squared = 0;
    for (int column = 0; column < rows; column++) {
        double sum = 0;
        for (int row = 0; row < rows; row++) sum += ud_norm(matrix[row * rows + column]);
        squared = UD_MAX(squared, sum);
    }
    if (squared <= FAIR_GAIN_SQUARED) return;
    double gain = sqrt(squared / FAIR_GAIN_SQUARED);
    rounding->largest_gain = fmax(rounding->largest_gain, gain);
    if (squared > UNLIKELY_GAIN_SQUARED)
        rounding->compound_gain = fmin(fmax(rounding->compound_gain, 1) * gain, MOST_COMPOUND_GAIN);
    rounding->gain = fmin(gain_weight * fmax(rounding->largest_gain, rounding->compound_gain),
                          MOST_GAIN * sqrt(gain_weight));
}

static void add_matrix(ud_rounding *rounding, const ud_complex *entries, size_t rows)
{
    size_t count = rows * rows;
    bool only_moves = true; /* amplitudes, or their parts, and changes signs */
    double speck = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        double part = fabs(((const double *)entries)[i]);
        only_moves &= (part == 0) | (part == 1);
        speck = UD_MAX(speck, part < SPECK ? part : 0);
    }
    if (only_moves) return;
    add_alike(rounding, GATE_ALIKE * UD_DOUBLE_ROUNDING, key_of_matrix(entries, count));
    rounding->bias += 2 * speck;
    if (rows > 4) rounding->bias += TERM_BIAS * UD_DOUBLE_ROUNDING * (double)rows;
}

void ud_rounding_add_gates(ud_rounding *rounding, const ud_operator_list *gates, double gain_weight)
{
    for (size_t i = 0; i < gates->count; i++) {
        const ud_operator *gate = &gates->items[i];
        add_matrix(rounding, ud_operator_matrix(gate), ud_bit(gate->target_count));
        if (gate->is_general && gain_weight) add_gain(rounding, gate, gain_weight);
    }
    rounding->bias += GATE_BIAS * UD_DOUBLE_ROUNDING * (double)gates->count;
}

/* ---- Plans ---- */

#define EXPONENT_BITS 0x7FF0000000000000
#define NEGLIGIBLE 0x1p-44
#define ON_AXIS 0x1p-12 /* the other part then rounds to 1 */
#define SAME 0x1p-24

/* Of a positive number, or one just below it. */
static double power_of_two_in(double size)
{
    return from_bits(bits_of(size * (1 + 0x1p-20)) & EXPONENT_BITS);
}

/* Whether neither it nor its products need rounding. */
static bool is_exact(double larger, double smaller)
{
    double slack = NEGLIGIBLE * larger;
    return fabs(larger - power_of_two_in(larger)) <= slack &&
           (smaller <= slack || larger - smaller <= slack);
}

/* Adds a uniform number within one unit in the last place of a float, after which rounding to
 * nearest has no bias. */
static double dither(double part, double larger, uint32_t random)
{
    if (fabs(part) <= NEGLIGIBLE * larger) return part;
    return part + power_of_two_in(fabs(part)) * 0x1p-23 * (((double)random + 0.5) * 0x1p-31 - 1);
}

/* How much of a coefficient's error is the same each time, in spite of dithering; 0 for one that
 * has no small part. */
static double stubborn_error(double larger, double smaller)
{
    if (larger < NEAR || fabs(larger - 1) < NEAR) return NEAR_ALIKE;
    double least = smaller > NEGLIGIBLE * larger ? smaller : larger;
    if (least < NEAR) return COEFFICIENT_ALIKE;
    return least < FAIRLY_NEAR ? NEAR_ALIKE : 0;
}

/* A factor scales all amplitudes, so its error is whole however small it is. */
static void add_coefficient(ud_rounding *rounding, ud_complex *coefficient, bool is_factor)
{
    double re = creal(*coefficient), im = cimag(*coefficient);
    double larger = UD_MAX(fabs(re), fabs(im)), smaller = UD_MIN(fabs(re), fabs(im));
    bool is_small = !is_factor && larger < NEAR;
    if (is_small ? larger <= NEGLIGIBLE : is_exact(larger, smaller)) return;

    double share = is_factor ? 1 : UD_MIN(larger + smaller / 2, 1);
    double alike = COEFFICIENT_ALIKE * share, least = UD_SINGLE_ROUNDING * UD_SINGLE_ROUNDING;
    if (rounding->dithered ||
        rounding->alike > REPEATS_BEFORE_DITHER * (rounding->unrepeated + least)) {
        uint64_t random = scramble(scramble(++rounding->dithered));
        *coefficient = CMPLX(dither(re, larger, (uint32_t)(random >> 32)),
                             dither(im, larger, (uint32_t)(random >> 8)));
        rounding->scatter += least * DITHER_SCATTER * DITHER_SCATTER * share * share;
        alike = DITHERED_ALIKE * share;
    }
    double scale = is_factor || larger > 2 ? 1 / power_of_two_in(larger) : 1;
    double stubborn = stubborn_error(scale * larger, scale * smaller);
    /* Coefficients that are nearly the same, as along a slow ramp, have nearly the same errors. */
    add_alike(rounding, UD_MAX(alike, stubborn) * UD_SINGLE_ROUNDING,
              (uint64_t)(int64_t)(scale * larger * 0x1p21));
}

static double off_axis(ud_complex value)
{
    return UD_MIN(fabs(creal(value)), fabs(cimag(value)));
}

/* Factors that cancel leave a product a rounding or two from 1. Floats are closer together below 1
 * than above, so multiplying by such products shrinks amplitudes on the whole. */
typedef struct factor_counts {
    size_t complex_ones;
    size_t cancelling; /* they repeat another but for signs, or bring the product onto an axis */
} factor_counts;

static factor_counts count_factors(const ud_complex *factors, size_t count)
{
    double seen[2] = {0, 0};
    ud_complex product = 1;
    factor_counts found = {0};
    for (size_t i = 0; i < count; i++) {
        double off = off_axis(factors[i]);
        if (off < ON_AXIS) continue;
        product = ud_times(product, factors[i]);
        found.complex_ones++;
        found.cancelling +=
            off_axis(product) < ON_AXIS || fabs(off - seen[0]) < SAME || fabs(off - seen[1]) < SAME;
        seen[1] = seen[0];
        seen[0] = off;
    }
    return found;
}

static void add_steps(ud_rounding *rounding, const ud_plan *plan)
{
    size_t inexact = plan->pass_count, cancelling = 0, products = 0;
    for (size_t i = 0; i < plan->step_count; i++) {
        const ud_step *step = &plan->steps[i];
        inexact += step->kind != UD_STEP_FLIP && step->kind != UD_STEP_EXCHANGE;
        if (step->kind != UD_STEP_ROTATE && step->kind != UD_STEP_PHASE) continue;
        size_t first = step->coefficients[0];
        size_t end = i + 1 < plan->step_count ? step[1].coefficients[0] : plan->coefficient_count;
        const factor_counts found = count_factors(plan->coefficients + first, end - first);
        cancelling += UD_MIN(found.cancelling, 2) + found.cancelling / 4;
        products += UD_MAX(found.complex_ones, 2) - 2;
    }
    rounding->scatter += UD_SINGLE_ROUNDING * UD_SINGLE_ROUNDING *
                         (STEP_SCATTER * STEP_SCATTER * (double)inexact +
                          FACTOR_SCATTER * FACTOR_SCATTER * (double)products);
    rounding->bias += CANCELLING_BIAS * UD_SINGLE_ROUNDING * (double)cancelling;
}

void ud_rounding_add_plan(ud_rounding *rounding, ud_plan *plan)
{
    add_steps(rounding, plan);
    for (size_t i = 0; i < plan->coefficient_count; i++)
        add_coefficient(rounding, &plan->coefficients[i], false);
    for (size_t i = 0; i < plan->pass_count; i++)
        add_coefficient(rounding, &plan->passes[i].factor, true);
}

double ud_rounding_error(const ud_rounding *rounding)
{
    double alike = UD_MAX(rounding->alike, rounding->unrepeated);
    double error = UD_MAX(rounding->gain, 1) * (sqrt(rounding->scatter + alike) + rounding->bias);
    return UD_MIN(error, 2); /* no two states are further apart */
}
