/* Every build of the CPU's pointwise loops against the reference. */
#include "support/testing.h"

#include "base/cpu.h"
#include "medium_rig.h"

UD_VARIANT_TABLE(ud_wave_medium_loops, ud_wave_medium_cpu);

/* The radians and e-folds of a unit of distance, which multiply the rounding of the inputs. */
static double pace_of(const ud_wave_point *point)
{
    double pace = 1;
    for (size_t j = 0; j < 2; j++) {
        pace += fabs(point->value[UD_WAVE_OFFSET + j]) + fabs(point->turning[j]) +
                fabs(point->absorption[j]) + fabs(point->value[UD_WAVE_LOSS + j]);
        for (size_t m = 0; m < 2; m++)
            pace += fabs(point->value[UD_WAVE_KERR + 2 * j + m]) * pow(cabs(point->field[m]), 2);
    }
    return pace;
}

/* In double precision the reference's own Runge-Kutta steps set the limit. */
static double tolerance_at(const rig *r, const ud_wave_point *point)
{
    bool stepped = r->components == 2 && (point->absorption[0] != 0 || point->absorption[1] != 0);
    return pace_of(point) * (r->precision == UD_SINGLE ? 4 * 0x1p-23
                             : stepped                 ? 1e-13
                                                       : 8 * 0x1p-52);
}

static void expect(const rig *r, size_t n, double complex got, double complex wanted, double size)
{
    double allowed = on_grid(r, n) ? tolerance_at(r, &r->before[n]) * size : 0;
    double error = cabs(on_grid(r, n) ? got - wanted : got);
    if (!(error <= allowed))
        fail_test(
            "trial %zu, %zu components, %zu lanes, precision %d, place %zu: off by %g, not %g",
            r->trial, r->components, r->lanes, r->precision, n, error, allowed);
}

/* Errors count against each value itself, and `floor` beside it. */
static void check_step(rig *r, const ud_wave_local *local, double floor)
{
    remember(r);
    r->loops->step(&r->line, local);
    for (size_t n = 0; n < r->line.count * r->lanes; n++) {
        ud_wave_point point = r->before[n];
        ud_wave_point_step(&point, local);
        for (size_t j = 0; j < r->components; j++)
            expect(r, n, get(r, r->line.field[j], 2, n), point.field[j],
                   cabs(point.field[j]) + floor);
    }
}

static void try_medium(rig *r)
{
    add_medium(r, 1.5, -0.3);
    check_step(
        r, &(ud_wave_local){.in_medium = chance(r, 0.9), .medium = {chance(r, 0.7) ? 1 : -0.35}},
        0);
}

static void try_strong_decay(rig *r)
{
    add_medium(r, 0, r->components == 1 ? 3 : 0.7);
    /* The reference is slow only where two components meet an absorber. */
    for (size_t j = 0; r->components == 2 && r->equation.shape.potential_parts < 2 && j < 2; j++)
        r->value[UD_WAVE_LOSS + j] *= 200;
    check_step(r, &(ud_wave_local){.in_medium = true, .medium = {0, 1}}, 1e-20);
}

/* A backward step, whose gain raises the phase as well. */
static void try_strong_gain(rig *r)
{
    add_medium(r, -2, 0.3);
    check_step(r, &(ud_wave_local){.in_medium = true, .medium = {-1}}, 0);
}

/* The second component's loss sets in as the first vanishes into an absorber of its own. */
static void try_vanishing(rig *r)
{
    if (r->components == 1) return;
    r->line.count = 1;
    r->equation.shape.potential_parts = 2;
    r->line.potential[0] = r->potential[0].bytes;
    scatter(r, &r->potential[0], 2, -100 * I, 0, 10);
    r->value[UD_WAVE_SATURATION] = r->value[UD_WAVE_KERR + 2] = 30 / r->unit;
    r->value[UD_WAVE_LOSS + 1] = 1;
    check_step(r, &(ud_wave_local){.in_medium = true, .medium = {1}}, 1e-20);
}

static void try_whole_step(rig *r)
{
    ud_wave_local local = {.in_medium = chance(r, 0.9),
                           .medium = {0.6, 0.4},
                           .rabi = {0.3, -0.7},
                           .noise = 0.1,
                           .step = 0x123456789 * r->trial};
    add_medium(r, -0.5, -1);
    add_coupling(r, local.drive);
    for (size_t j = 0; j < r->components; j++)
        if (chance(r, 0.5)) r->value[UD_WAVE_NOISE + j] = uniform(r) * sqrt(r->unit);
    check_step(r, &local, sqrt(r->unit));
}

static void try_stages(rig *r)
{
    double length = chance(r, 0.7) ? 1 : -0.35;
    add_medium(r, 1, 0.5);
    add_maps(r);
    scatter(r, &r->density, 2, NAN, 0, 0);
    for (int round = 0; round < 2; round++) {
        remember(r);
        r->loops->average(&r->line, length, round == 0);
        for (size_t n = 0; n < COUNT * r->lanes; n++) {
            ud_wave_point point = r->before[n], got = read_point(r, n);
            ud_wave_point_average(&point, length, round == 0);
            for (size_t j = 0; j < r->components; j++)
                expect(r, n, got.density[j], point.density[j], point.density[j]);
        }
    }
    remember(r);
    r->loops->apply(&r->line, length);
    for (size_t n = 0; n < COUNT * r->lanes; n++) {
        ud_wave_point point = r->before[n];
        ud_wave_point_apply(&point, length);
        for (size_t j = 0; j < r->components; j++)
            expect(r, n, get(r, r->line.field[j], 2, n), point.field[j], cabs(point.field[j]));
    }
}

static void try_rates(rig *r)
{
    ud_wave_terms terms = {.in_medium = chance(r, 0.8), .dissipates = chance(r, 0.7)};
    bool staged = chance(r, 0.5);
    double complex held = sqrt(r->unit) * (1 - I);
    add_medium(r, 1, 1);
    add_coupling(r, terms.drive);
    if (staged) add_maps(r);
    scatter(r, &r->density, 2, r->unit / 4 * (1 + I), r->unit / 4, r->unit / 4);
    for (size_t j = 0; j < 2; j++) scatter(r, &r->sum[j], 2, held, 0, 0);
    remember(r);
    r->loops->add_rates(&r->line, &terms, (void *[]){r->sum[0].bytes, r->sum[1].bytes});
    for (size_t n = 0; n < COUNT * r->lanes; n++)
        for (size_t j = 0; j < r->components; j++)
            expect(r, n, get(r, r->sum[j].bytes, 2, n),
                   held + ud_wave_point_rate(&r->before[n], &terms, staged, j),
                   cabs(held) * (1 + fabs(r->value[UD_WAVE_RABI])));
}

static double power_of(const rig *r)
{
    double power = 0;
    for (size_t n = 0; n < COUNT * r->lanes; n++)
        for (size_t j = 0; j < r->components; j++)
            power += pow(cabs(get(r, r->line.field[j], 2, n)), 2);
    return power;
}

/* Factors that were rounded alike at every step would be off by up to `steps` roundings. */
static void try_many_steps(rig *r)
{
    const int steps = 2000;
    double loss = r->trial % 2 ? decades(r, -5, -3) : 0,
           expected = power_of(r) * exp(-loss * steps);
    r->value[UD_WAVE_RABI] = decades(r, -2, 1);
    for (size_t j = 0; j < r->components; j++) {
        r->value[UD_WAVE_LOSS + j] = loss;
        r->value[UD_WAVE_OFFSET + j] = centred(r) / 10;
        if (r->trial % 4 == 3) r->value[UD_WAVE_SATURATION + j] = 1e-20 / r->unit;
    }
    for (int i = 0; i < steps; i++)
        r->loops->step(&r->line, &(ud_wave_local){.in_medium = true, .medium = {1}, .rabi = {1}});
    assert_close(power_of(r) / expected, 1,
                 steps / 40.0 * (r->precision == UD_SINGLE ? 0x1p-23 : 0x1p-52));
}

/* NaN ends every iteration, and stays where it is. */
static void try_nan(rig *r)
{
    add_medium(r, 0, 1);
    put(r, &r->field[0], 2, 0, NAN);
    r->loops->step(&r->line, &(ud_wave_local){.in_medium = true, .medium = {1}});
    for (size_t n = 0; n < COUNT * r->lanes; n++)
        assert_int_equal(isfinite(cabs(get(r, r->line.field[0], 2, n))) != 0, n > 0);
}

typedef struct series {
    void (*attempt)(rig *r);
    size_t trials;
} series;

static void run_on_every_build(void **state)
{
    const series *trials = *state;
    static rig r;
    uint64_t mode = ud_subnormals_flush();
    for (int isa = 0; isa < UD_ISA_COUNT; isa++) {
        for (r.precision = UD_SINGLE; ud_isa_present(isa) && r.precision <= UD_DOUBLE;
             r.precision++) {
            r.loops = ud_wave_medium_cpu[isa][r.precision];
            r.lanes = (size_t)(r.precision == UD_SINGLE ? 4 : 2)
                      << isa; /* each is twice the last */
            for (size_t trial = 0; trial < 2 * trials->trials; trial++) {
                start(&r, trial / 2, 1 + trial % 2);
                trials->attempt(&r);
            }
        }
    }
    ud_subnormals_restore(mode);
}

#define SERIES(attempt, trials)                             \
    {                                                       \
#attempt, run_on_every_build, NULL, NULL, &(series) \
        {                                                   \
            attempt, trials                                 \
        }                                                   \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERIES(try_medium, 80),      SERIES(try_strong_decay, 25), SERIES(try_whole_step, 30),
        SERIES(try_stages, 25),      SERIES(try_rates, 25),        SERIES(try_many_steps, 4),
        SERIES(try_strong_gain, 12), SERIES(try_vanishing, 1),     SERIES(try_nan, 20)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
