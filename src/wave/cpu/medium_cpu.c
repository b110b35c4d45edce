/* The loops of medium.h: the parts of a local step in their order, for one component or two. */
#include "wave/cpu/medium_noise.h"
#include "wave/cpu/medium_rates.h"
#include "wave/cpu/medium_solve.h"

/* R as three shears, and a change of sign beyond a quarter turn. However its numbers are rounded, a
 * shear keeps areas, so the power cannot drift. */
typedef struct rotation {
    bool acts;
    real tangent, sine, sign; /* the tangent is of half the angle */
} rotation;

UD_INLINE rotation rotation_of(const ud_wave_line *line, double length)
{
    double angle = values_of(line)[UD_WAVE_RABI] * length / 2;
    if (angle == 0) return (rotation){0};
    double tangent = tan(angle / 2);
    bool far = fabs(tangent) > 1;
    if (far) tangent = -1 / tangent;
    return (rotation){true, (real)tangent, (real)(2 * tangent / (1 + tangent * tangent)),
                      far ? -1 : 1};
}

UD_INLINE void rotate(rotation by, vec *x, vec *y)
{
    vec halfway = *x + by.tangent * *y, turned = *y - by.sine * halfway;
    *x = by.sign * (halfway + by.tangent * turned);
    *y = by.sign * turned;
}

UD_INLINE void step_rabi(rotation by, batch work)
{
    for (size_t i = 0; by.acts && i < work.count; i++) {
        rotate(by, &work.field[0][i].re, &work.field[1][i].im);
        rotate(by, &work.field[1][i].re, &work.field[0][i].im);
    }
}

UD_INLINE bool drives(const ud_wave_line *line, const double (*weights)[2], size_t drive)
{
    return line->drive[drive] && (weights[drive][0] != 0 || weights[drive][1] != 0);
}

UD_INLINE void add_drives(const ud_wave_line *line, const double (*weights)[2], cvec *to, size_t at,
                          size_t count)
{
    for (size_t drive = 0; drive < UD_WAVE_DRIVES; drive++) {
        if (!drives(line, weights, drive)) continue;
        const cvec *plane = (const cvec *)line->drive[drive] + at;
        const vec re = vec_fill((real)weights[drive][1]), im = vec_fill((real)-weights[drive][0]);
        for (size_t i = 0; i < count; i++) {
            cvec push = cvec_times(cvec_load(plane + i), re, im);
            cvec_store(to + i, (cvec){to[i].re + push.re, to[i].im + push.im});
        }
    }
}

UD_INLINE void step_line(const ud_wave_line *line, const ud_wave_local *local, size_t components)
{
    noise draws;
    prepare_noise(&draws, line, local);
    rotation rabi[2] = {{0}};
    bool between = draws.acts;
    if (components > 1) {
        /* With nothing between them, two parts of one kind are one over both lengths. */
        between |=
            drives(line, local->drive, UD_WAVE_PUMP) || drives(line, local->drive, UD_WAVE_PROBE);
        rabi[0] = rotation_of(line, local->rabi[0] + (between ? 0 : local->rabi[1]));
        rabi[1] = rotation_of(line, between ? local->rabi[1] : 0);
        between |= rabi[0].acts;
    }
    medium sides[2];
    const double lengths[] = {local->medium[0] + (between ? 0 : local->medium[1]),
                              between ? local->medium[1] : 0};
    for (size_t side = 0; side < 2; side++)
        prepare_medium(&sides[side], line, lengths[side], local, components);

    for (size_t at = 0; at < line->count; at += BATCH) {
        const batch work = batch_at(line, at, components);
        for (size_t side = 0;; side++) {
            step_medium(&sides[side], work, components);
            if (side == 1 || !between) break;
            if (components > 1) {
                step_rabi(rabi[0], work);
                add_drives(line, local->drive, work.field[1], at, work.count);
            }
            if (draws.acts) add_noise(&draws, work, components);
            if (components > 1) step_rabi(rabi[1], work);
        }
    }
}

static void step(const ud_wave_line *line, const ud_wave_local *local)
{
    if (line->equation->shape.components == 1)
        step_line(line, local, 1);
    else
        step_line(line, local, 2);
}

static void average(const ud_wave_line *line, double length, bool first)
{
    if (line->equation->shape.components == 1)
        average_line(line, (real)length, first, 1);
    else
        average_line(line, (real)length, first, 2);
}

static void apply(const ud_wave_line *line, double length)
{
    if (line->equation->shape.components == 1)
        apply_line(line, length, 1);
    else
        apply_line(line, length, 2);
}

static void add_rates(const ud_wave_line *line, const ud_wave_terms *terms,
                      void *const to[UD_WAVE_COMPONENTS])
{
    if (line->equation->shape.components == 1) {
        add_line_rates(line, terms, to, 1);
    } else {
        add_line_rates(line, terms, to, 2);
        add_drives(line, terms->drive, to[1], 0, line->count);
    }
}

const ud_wave_medium_loops UD_VARIANT(ud_wave_medium_cpu) = {step, average, apply, add_rates};
