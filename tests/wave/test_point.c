/* The reference's N and R against a fine integration of the equation at one point. */
#include "support/testing.h"

#include "base/random.h"
#include "wave/reference/point.h"

#define STEPS 4000

typedef struct pair {
    double complex of[2];
} pair;

/* At `from` + `ahead` `along`. */
static pair slope(const ud_wave_point *point, pair from, double ahead, pair along)
{
    const double *value = point->value;
    double complex field[2];
    double u[2];
    for (int j = 0; j < 2; j++) {
        field[j] = from.of[j] + ahead * along.of[j];
        u[j] = creal(field[j] * conj(field[j]));
    }
    double s = 1 / (1 + value[UD_WAVE_SATURATION] * u[0] + value[UD_WAVE_SATURATION + 1] * u[1]);
    pair rate;
    for (int j = 0; j < 2; j++) {
        double kerr = value[UD_WAVE_KERR + 2 * j] * u[0] + value[UD_WAVE_KERR + 2 * j + 1] * u[1];
        double decay = s * value[UD_WAVE_LOSS + j] + point->absorption[j];
        rate.of[j] = (I * (s * kerr + point->turning[j]) - decay / 2) * field[j] -
                     I * value[UD_WAVE_RABI] / 2 * field[1 - j];
    }
    return rate;
}

static void compare(ud_wave_point point, double length)
{
    pair field = {{point.field[0], point.field[1]}};
    double h = length / STEPS;
    for (int i = 0; i < STEPS; i++) {
        pair first = slope(&point, field, 0, field), second = slope(&point, field, h / 2, first);
        pair third = slope(&point, field, h / 2, second), last = slope(&point, field, h, third);
        for (int j = 0; j < 2; j++)
            field.of[j] += h / 6 * (first.of[j] + 2 * (second.of[j] + third.of[j]) + last.of[j]);
    }
    ud_wave_point_step(&point,
                       &(ud_wave_local){.in_medium = true, .medium = {length}, .rabi = {length}});
    for (int j = 0; j < 2; j++)
        assert_close(cabs(point.field[j] - field.of[j]), 0, 1e-12 * cabs(field.of[j]));
}

/* The bits of a trial's number say what it has. */
static void medium_solves_the_equation(void **state)
{
    (void)state;
    enum { SECOND = 1, SATURATES = 2, LOSES = 4, ABSORBS = 8, BACKWARDS = 16 };
    for (uint64_t trial = 0; trial < 128; trial++) {
        ud_wave_point point = {0};
        for (size_t j = 0; j < (trial & SECOND ? 2 : 1); j++) {
            double drawn[8];
            for (size_t k = 0; k < 8; k++) drawn[k] = ud_random_uniform(2, trial, 8 * j + k);
            point.field[j] = drawn[0] + drawn[1] * I;
            point.value[UD_WAVE_KERR + 2 * j] = 2 * drawn[2] - 1;
            point.value[UD_WAVE_KERR + 2 * j + 1] = 2 * drawn[3] - 1;
            point.turning[j] = drawn[4];
            if (trial & SATURATES) point.value[UD_WAVE_SATURATION + j] = pow(10, 4 * drawn[5] - 2);
            if (trial & LOSES) point.value[UD_WAVE_LOSS + j] = 4 * drawn[6] - 1;
            if (trial & ABSORBS) point.absorption[j] = 4 * drawn[7] - 1;
        }
        compare(point, trial & BACKWARDS ? -0.3 : 1);
    }
}

static void rotation_solves_the_equation(void **state)
{
    (void)state;
    compare((ud_wave_point){.field = {1 + 2 * I, 3 - I}, .value[UD_WAVE_RABI] = 5}, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(medium_solves_the_equation),
                                       cmocka_unit_test(rotation_solves_the_equation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
