#include "wave/reference/point.h"

#include <float.h>
#include <math.h>

#include "base/norm.h"
#include "base/random.h"

#define MAX_ITERATIONS 1000
#define MAX_GROWTH 0.5 /* e-folds in one iteration, which keeps Newton's method short of a pole */
#define FINEST_DECAY 0.002 /* e-folds in one Runge-Kutta step */
#define MAX_SUBSTEPS 100000

static double expm1_ratio(double x)
{
    return x == 0 ? 1 : expm1(x) / x;
}

static double log1p_ratio(double x)
{
    return x == 0 ? 1 : log1p(x) / x;
}

static double slowing(const ud_wave_point *point, const double *u)
{
    const double *saturation = point->value + UD_WAVE_SATURATION;
    return 1 / (1 + saturation[0] * u[0] + saturation[1] * u[1]);
}

/* N needs no more than these means over its length. */
typedef struct means {
    double s, su[UD_WAVE_COMPONENTS];
} means;

static double complex medium_rate(const ud_wave_point *point, size_t j, means mean)
{
    const double *kerr = point->value + UD_WAVE_KERR + 2 * j;
    return -(point->value[UD_WAVE_LOSS + j] * mean.s + point->absorption[j]) / 2 +
           (kerr[0] * mean.su[0] + kerr[1] * mean.su[1] + point->turning[j]) * I;
}

static means means_at(const ud_wave_point *point, const double *u)
{
    double s = slowing(point, u);
    return (means){s, {s * u[0], s * u[1]}};
}

/* Let x = saturation u and b = absorption. On the slower clock dT = s dt, one component obeys the
 * logistic equation dx/dT = -x (loss + b + b x); and where b or x is zero, each of two decays
 * exponentially. So u and its integral over T have closed forms, and the integral gives both the
 * Kerr phase and the distance t = T + (integral of x). What is left is to find the T at which t is
 * the length: by Newton's method, as dt/dT = 1 / s. Distances here are shares of the length. */
static means solve_in_closed_form(const ud_wave_point *point, double *u, double length)
{
    const double *saturation = point->value + UD_WAVE_SATURATION;
    means mean = {0};
    double remaining = 1;
    for (int iteration = 0; fabs(remaining) > DBL_EPSILON / 4; iteration++) {
        if (iteration == MAX_ITERATIONS) return (means){NAN, {NAN, NAN}};
        double advance = remaining * slowing(point, u), rate[2], crowding[2];
        for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) {
            rate[j] = length * (point->value[UD_WAVE_LOSS + j] + point->absorption[j]);
            crowding[j] = length * point->absorption[j] * saturation[j] * u[j];
            double growth = fmax(-rate[j], -crowding[j]);
            if (growth > 0) advance = fmin(advance, MAX_GROWTH / growth);
        }
        mean.s += advance;
        remaining -= advance;
        for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) {
            double damped = advance * expm1_ratio(-rate[j] * advance);
            double gathered = u[j] * damped * log1p_ratio(crowding[j] * damped);
            u[j] *= exp(-rate[j] * advance) / (1 + crowding[j] * damped);
            mean.su[j] += gathered;
            remaining -= saturation[j] * gathered;
        }
    }
    return mean;
}

/* At share t of the length, where the slower clock reads `clock`. */
static means means_along(const ud_wave_point *point, const double *start, double length, double t,
                         double clock)
{
    double u[UD_WAVE_COMPONENTS];
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++)
        u[j] = start[j] *
               exp(-length * (point->value[UD_WAVE_LOSS + j] * clock + point->absorption[j] * t));
    return means_at(point, u);
}

/* Two saturating components in an absorber have no closed form. */
static means solve_in_substeps(const ud_wave_point *point, const double *u, double length)
{
    double decay = 0;
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++)
        decay = fmax(decay, fabs(point->value[UD_WAVE_LOSS + j]) + fabs(point->absorption[j]));
    int count = (int)fmin(ceil(decay * fabs(length) / FINEST_DECAY), MAX_SUBSTEPS);
    static const double nodes[] = {0, 0.5, 0.5, 1}, weights[] = {1, 2, 2, 1};
    means mean = {0};
    for (int i = 0; i < count; i++) {
        means slope = {0};
        double clock = mean.s;
        for (size_t stage = 0; stage < UD_COUNT(nodes); stage++) {
            slope = means_along(point, u, length, (i + nodes[stage]) / count,
                                clock + slope.s * nodes[stage] / count);
            double weight = weights[stage] / (6 * count);
            mean.s += weight * slope.s;
            for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) mean.su[j] += weight * slope.su[j];
        }
    }
    return mean;
}

static void multiply(ud_wave_point *point, double length, means mean)
{
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++)
        point->field[j] *= cexp(length * medium_rate(point, j, mean));
}

static void step_medium(ud_wave_point *point, double length, bool in_medium)
{
    if (length == 0) return;
    double u[] = {ud_norm(point->field[0]), ud_norm(point->field[1])};
    bool absorbs = point->absorption[0] != 0 || point->absorption[1] != 0;
    bool saturates =
        point->value[UD_WAVE_SATURATION] > 0 || point->value[UD_WAVE_SATURATION + 1] > 0;
    means mean = {0};
    if (in_medium && absorbs && saturates && u[1] > 0)
        mean = solve_in_substeps(point, u, length);
    else if (in_medium)
        mean = solve_in_closed_form(point, u, length);
    multiply(point, length, mean);
}

static void step_rabi(ud_wave_point *point, double length)
{
    double angle = point->value[UD_WAVE_RABI] * length / 2;
    if (angle == 0) return;
    double complex first = point->field[0], second = point->field[1];
    point->field[0] = cos(angle) * first - sin(angle) * I * second;
    point->field[1] = cos(angle) * second - sin(angle) * I * first;
}

static double complex drive_of(const ud_wave_point *point, const double (*weights)[2])
{
    double complex sum = 0;
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++)
        sum += (weights[i][0] + weights[i][1] * I) * point->drive[i];
    return -I * sum;
}

static void add_noise(ud_wave_point *point, const ud_wave_local *local)
{
    ud_random_block bits =
        ud_random_bits(point->seed, local->step, point->points_before + point->number);
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) {
        double size = ((bits.word[2 * j] >> 9) + 0.5) * 0x1p-23;
        double turns = ((bits.word[2 * j + 1] >> 9) + 0.5) * 0x1p-23;
        point->field[j] += local->noise * point->value[UD_WAVE_NOISE + j] * sqrt(-2 * log(size)) *
                           cexp(UD_WAVE_TURN * turns * I);
    }
}

void ud_wave_point_step(ud_wave_point *point, const ud_wave_local *local)
{
    step_medium(point, local->medium[0], local->in_medium);
    step_rabi(point, local->rabi[0]);
    point->field[1] += drive_of(point, local->drive);
    if (local->noise != 0) add_noise(point, local);
    step_rabi(point, local->rabi[1]);
    step_medium(point, local->medium[1], local->in_medium);
}

void ud_wave_point_average(ud_wave_point *point, double length, bool first)
{
    double s = first ? 1 : slowing(point, point->density);
    for (size_t j = 0; j < UD_WAVE_COMPONENTS; j++) {
        double decay = length * (point->value[UD_WAVE_LOSS + j] * s + point->absorption[j]);
        point->density[j] = ud_norm(point->field[j]) * expm1_ratio(-decay);
    }
}

void ud_wave_point_apply(ud_wave_point *point, double length)
{
    multiply(point, length, means_at(point, point->density));
}

double complex ud_wave_point_rate(const ud_wave_point *point, const ud_wave_terms *terms,
                                  bool staged, size_t component)
{
    double u[] = {ud_norm(point->field[0]), ud_norm(point->field[1])};
    means mean = terms->in_medium ? means_at(point, staged ? point->density : u) : (means){0};
    double complex rate = medium_rate(point, component, mean);
    if (!terms->dissipates) rate = cimag(rate) * I;
    return rate * point->field[component] -
           point->value[UD_WAVE_RABI] / 2 * I * point->field[1 - component] +
           (component == 1 ? drive_of(point, terms->drive) : 0);
}
