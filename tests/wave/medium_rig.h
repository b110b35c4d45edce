/* For test_medium.c: one line of the CPU engine, filled at random, and its points as the reference
 * sees them. */
#ifndef UD_TESTS_MEDIUM_RIG_H
#define UD_TESTS_MEDIUM_RIG_H

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "wave/cpu/medium.h"
#include "wave/reference/point.h"

#define COUNT (UD_WAVE_MEDIUM_BATCH + 3)
#define MAX_LANES 16
#define MEMBER 1

typedef struct array {
    _Alignas(64) unsigned char bytes[COUNT * 2 * 64];
} array;

/* One line of one member, with all that it could have. */
typedef struct rig {
    array field[2], potential[2], drive[2], map[UD_WAVE_MAPPABLE], density, sum[2];
    const ud_wave_medium_loops *loops;
    ud_precision precision;
    size_t lanes, components, trial;
    uint64_t draws;
    double unit; /* of intensity */
    ud_wave_member members[MEMBER + 1];
    double *value;
    ud_wave_equation equation;
    ud_wave_line line;
    ud_wave_point before[COUNT * MAX_LANES];
} rig;

static double uniform(rig *r)
{
    return ud_random_uniform(1, r->trial, r->draws++);
}

static double centred(rig *r)
{
    return 2 * uniform(r) - 1;
}

static bool chance(rig *r, double of)
{
    return uniform(r) < of;
}

static double decades(rig *r, double from, double to)
{
    return pow(10, from + (to - from) * uniform(r));
}

/* Place n is lane n % lanes of point n / lanes. */
static size_t index_of(const rig *r, size_t parts, size_t n)
{
    return n / r->lanes * parts * r->lanes + n % r->lanes;
}

static void put(const rig *r, array *to, size_t parts, size_t n, double complex value)
{
    for (size_t part = 0, at = index_of(r, parts, n); part < parts; part++, at += r->lanes) {
        double wide = part ? cimag(value) : creal(value);
        float narrow = (float)wide;
        if (r->precision == UD_DOUBLE)
            memcpy(to->bytes + at * sizeof wide, &wide, sizeof wide);
        else
            memcpy(to->bytes + at * sizeof narrow, &narrow, sizeof narrow);
    }
}

static double complex get(const rig *r, const void *from, size_t parts, size_t n)
{
    double pair[2] = {0};
    for (size_t part = 0, at = index_of(r, parts, n); from && part < parts; part++, at += r->lanes)
        pair[part] =
            r->precision == UD_DOUBLE ? ((const double *)from)[at] : ((const float *)from)[at];
    return pair[0] + pair[1] * I;
}

static size_t point_of(const rig *r, size_t n)
{
    return r->line.first + n / r->lanes * r->line.stride + n % r->lanes * r->line.lane_stride;
}

static bool on_grid(const rig *r, size_t n)
{
    return n % r->lanes < r->line.live_lanes && point_of(r, n) < r->equation.shape.grid.size[0];
}

static void scatter(rig *r, array *to, size_t parts, double complex centre, double re, double im)
{
    for (size_t n = 0; n < COUNT * r->lanes; n++) {
        double complex value = centre + re * centred(r);
        value += im * centred(r) * I;
        put(r, to, parts, n, on_grid(r, n) ? value : 0);
    }
}

static ud_wave_point read_point(const rig *r, size_t n)
{
    const ud_wave_equation *equation = &r->equation;
    ud_wave_point point = {.seed = equation->seed,
                           .number = MEMBER * equation->shape.grid.size[0] + point_of(r, n)};
    memcpy(point.value, r->value, sizeof point.value);
    for (size_t k = 0; k < UD_WAVE_MAPPABLE; k++)
        if (r->line.map[k]) point.value[k] = creal(get(r, r->line.map[k], 1, n));
    double complex density = get(r, r->line.density, 2, n);
    for (size_t j = 0; j < r->components; j++) {
        double complex v = get(r, r->line.potential[j], equation->shape.potential_parts, n);
        point.field[j] = get(r, r->line.field[j], 2, n);
        point.density[j] = j ? cimag(density) : creal(density);
        point.turning[j] = point.value[UD_WAVE_OFFSET + j] + equation->coupling[j] * creal(v);
        point.absorption[j] = 2 * equation->coupling[j] * cimag(v);
        point.drive[j] = get(r, r->line.drive[j], 2, n);
    }
    return point;
}

static void remember(rig *r)
{
    for (size_t n = 0; n < COUNT * r->lanes; n++) r->before[n] = read_point(r, n);
}

/* A field in an empty medium, on a line that leaves the grid, whose numbers pass 2^32. */
static void start(rig *r, size_t trial, size_t components)
{
    r->trial = trial;
    r->draws = 0;
    r->components = components;
    r->unit = decades(r, -12, 22);
    r->value = memset(r->members[MEMBER].value, 0, sizeof r->members->value);
    size_t points = ((size_t)1 << 31) + 100;
    r->equation = (ud_wave_equation){
        .shape = {.grid = {1, {points, 1, 1}}, .members = MEMBER + 1, .components = components},
        .coupling = {-0.5, -0.5},
        .members = r->members,
        .seed = 0xFEDCBA9876543210 + trial};
    r->line = (ud_wave_line){.equation = &r->equation,
                             .member = MEMBER,
                             .count = COUNT,
                             .first = points - 1000,
                             .stride = 30,
                             .lane_stride = 1 + trial % 5,
                             .live_lanes = r->lanes - trial / 2 % 2};
    for (size_t j = 0; j < components; j++) {
        r->line.field[j] = r->field[j].bytes;
        scatter(r, &r->field[j], 2, 0, sqrt(r->unit), sqrt(r->unit));
    }
}

/* Up to about 10^`phase` radians, and as many e-folds as `decay`, in a unit of distance. */
static void add_medium(rig *r, double phase, double decay)
{
    bool alike = chance(r, 0.5), saturates = chance(r, 0.7), loses = chance(r, 0.6);
    size_t parts = r->equation.shape.potential_parts = (size_t)(3 * uniform(r));
    if (chance(r, 0.3)) r->equation.coupling[1] = -0.4;
    for (size_t j = 0; j < r->components; j++) {
        for (size_t m = 0; m < r->components && chance(r, 0.9); m++)
            r->value[UD_WAVE_KERR + 2 * j + m] = centred(r) * decades(r, -2, phase) / r->unit;
        if (saturates && chance(r, 0.9))
            r->value[UD_WAVE_SATURATION + j] = decades(r, -3, 3) / r->unit;
        if (loses)
            r->value[UD_WAVE_LOSS + j] =
                j && alike ? r->value[UD_WAVE_LOSS] : decades(r, decay - 4, decay);
        if (chance(r, 0.3)) r->value[UD_WAVE_OFFSET + j] = centred(r) * decades(r, -2, phase);
        if (parts == 0 || chance(r, 0.1)) continue;
        double depth = decades(r, -2, phase), absorption = decades(r, decay - 3, decay);
        double gain = fmin(absorption / 20, 0.5); /* more would swell the phase beyond rounding */
        scatter(r, &r->potential[j], parts, (gain - absorption / 2) * I, depth, absorption / 2);
        for (size_t n = UD_WAVE_MEDIUM_BATCH * r->lanes; n < COUNT * r->lanes; n++)
            put(r, &r->potential[j], parts, n, creal(get(r, r->potential[j].bytes, parts, n)));
        r->line.potential[j] = r->potential[alike && r->line.potential[0] ? 0 : j].bytes;
    }
}

static void add_coupling(rig *r, double (*weights)[2])
{
    if (r->components == 1) return;
    if (chance(r, 0.7)) r->value[UD_WAVE_RABI] = centred(r) * decades(r, -2, 1.3);
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++) {
        scatter(r, &r->drive[i], 2, 0, sqrt(r->unit), sqrt(r->unit));
        if (chance(r, 0.5)) r->line.drive[i] = r->drive[i].bytes;
        for (size_t part = 0; part < 2; part++)
            weights[i][part] = chance(r, 0.7) ? centred(r) / 4 : 0;
    }
}

static void add_maps(rig *r)
{
    r->equation.shape.map_planes = UD_WAVE_MAPPABLE;
    r->line.density = r->density.bytes;
    for (size_t k = 0; k < UD_WAVE_MAPPABLE; k++) {
        if (r->value[k] == 0 || chance(r, 0.5)) continue;
        scatter(r, &r->map[k], 1, r->value[k] / 2, r->value[k] / 2, 0);
        r->line.map[k] = r->map[k].bytes;
        r->value[k] = 0;
    }
}

#endif
