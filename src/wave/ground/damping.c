/* The damping of a residual: P = W S W, with S = 1 / (1 + D / a) and W = 1 / sqrt(1 + v / a). Here
 * a is the member's stiffness, and v the potential's rate above its least.
 *
 * S is the engine's smoothing filter. For W the engine gets a potential whose imaginary part, which
 * H leaves out, absorbs by that factor over a distance too short for any phase to turn. */
#include <math.h>

#include "base/memory.h"
#include "wave/ground/search.h"

#define RUNG 4.0       /* stiffnesses are powers of this, so that members share few filters */
#define RUNG_SLACK 0.8 /* in rungs: how far off a stiffness may be before it changes */
#define LOWEST_GAP 4   /* a guess at the first excitation, in the box's lowest rates */

static void find_diffraction_rates(ud_wave_search *search)
{
    const ud_wave_equation *equation = &search->model.equation;
    const size_t *size = equation->shape.grid.size;
    double lowest = INFINITY;
    for (size_t j = 0; j < search->components; j++) {
        const size_t corner[] = {size[0] / 2, size[1] / 2, size[2] / 2};
        search->highest_rate = fmax(search->highest_rate, ud_wave_rate(equation, j, corner));
        for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
            double rate = ud_wave_axis_rate(equation, j, axis, 1);
            if (rate > 0) lowest = fmin(lowest, rate);
        }
    }
    search->lowest_rate = isinf(lowest) ? 0 : lowest;
}

static double *potential_of(const ud_wave_search *search, size_t plane)
{
    return search->potential + 2 * plane * ud_wave_point_count(&search->model.equation.shape.grid);
}

/* Copies the real part of a plane's potential, and finds the range of its rate. */
static void copy_potential(ud_wave_search *search, size_t plane)
{
    const ud_wave_model *given = &search->run->model;
    const ud_wave_grid *grid = &given->equation.shape.grid;
    size_t source =
        given->equation.members[plane / search->components].potential[plane % search->components];
    double coupling = given->equation.coupling[plane % search->components];
    double *pairs = potential_of(search, plane), least = INFINITY, most = -INFINITY;
    ud_wave_span span;
    for (size_t point = 0; point < ud_wave_point_count(grid); point += span.count) {
        span.count = UD_MIN(UD_WAVE_SPAN, grid->size[0] - point % grid->size[0]);
        ud_wave_read_span(&given->potential.stack, source, grid, point, &span);
        for (size_t i = 0; i < span.count; i++) {
            pairs[2 * (point + i)] = span.re[i];
            pairs[2 * (point + i) + 1] = 0;
            least = UD_MIN(least, -coupling * span.re[i]);
            most = UD_MAX(most, -coupling * span.re[i]);
        }
    }
    search->planes[plane].least_rate = least;
    search->planes[plane].wall = most - least;
}

/* A constant in the potential only shifts mu, but its rounding would blur all else. */
static void level_potential(ud_wave_search *search, size_t index)
{
    ud_wave_search_plane *plane = &search->planes[index];
    plane->shift = plane->least_rate;
    if (ud_wave_search_rabi(search, index) != 0)
        plane->shift = fmin(plane->shift, search->planes[index ^ 1].least_rate);
    double change = plane->shift / search->model.equation.coupling[index % search->components];
    double *pairs = potential_of(search, index);
    for (size_t i = 0; i < ud_wave_point_count(&search->model.equation.shape.grid); i++)
        pairs[2 * i] += change;
}

/* Every plane gets a potential of its own, as W differs between them. */
static void shape_potential(ud_wave_search *search, bool has_potential)
{
    ud_wave_equation *equation = &search->model.equation;
    equation->shape.potential_planes = has_potential ? search->plane_count : 0;
    equation->shape.potential_parts = has_potential ? 2 : 0;
    for (size_t i = 0; i < search->plane_count; i++)
        equation->members[i / search->components].potential[i % search->components] =
            has_potential ? (uint32_t)i : UD_WAVE_NO_PLANE;
}

static undula_status make_potential(ud_wave_search *search)
{
    undula_array values = search->model.whole;
    values.dtype = UNDULA_COMPLEX128;
    values.data = search->potential = ud_alloc(ud_array_count(&values), 2 * sizeof(double));
    if (!search->potential) return UNDULA_ENOMEM;
    for (size_t i = 0; i < search->plane_count; i++) {
        copy_potential(search, i);
        UD_TRY(ud_progress(&search->run->job->monitor, 0));
    }
    for (size_t i = 0; i < search->plane_count; i++) level_potential(search, i);
    search->damping_length = ud_wave_arithmetic(search->run) == UD_SINGLE ? 0x1p-110 : 0x1p-400;
    return ud_wave_stack_add(&search->model.potential.stack, &values,
                             &search->model.equation.shape.grid);
}

static void find_floors(ud_wave_search *search)
{
    for (size_t i = 0; i < search->plane_count; i++) {
        const double *value = search->model.equation.members[i / search->components].value;
        ud_wave_search_plane *plane = &search->planes[i];
        plane->floor =
            plane->least_rate - plane->shift - value[UD_WAVE_OFFSET + i % search->components];
        if (i % search->components == 0 || value[UD_WAVE_RABI] == 0) continue;
        double one = plane[-1].floor, other = plane->floor;
        plane[-1].floor = plane->floor =
            (one + other - hypot(one - other, value[UD_WAVE_RABI])) / 2;
    }
}

undula_status ud_wave_search_load(ud_wave_search *search)
{
    ud_wave_run *run = search->run;
    ud_wave_plan *plan = run->plan;
    bool has_potential = run->model.potential.peak_turning > 0;
    shape_potential(search, has_potential);
    size_t host_copies = (size_t)has_potential + (search->components > 1); /* one is the guess */
    size_t point_bytes = ud_dtype_bytes(run->out->dtype) + host_copies * 2 * sizeof(double);
    UD_TRY(ud_wave_plan_make(plan, run->job, &search->model.equation.shape, true, UD_WAVE_SPARE,
                             UD_WAVE_SLOTS,
                             (double)ud_array_count(run->out) * (double)point_bytes));
    if (has_potential) UD_TRY(make_potential(search));
    find_diffraction_rates(search);
    find_floors(search);
    UD_TRY(ud_wave_stepper_begin(&run->stepper, plan, &search->model));
    return plan->engine->load(plan->state, &search->model.input);
}

/* W S W fits H badly only for short waves high up a wall. A stiffness between their rate and the
 * lowest shares that error with the one for long waves. */
static double best_stiffness(const ud_wave_search *search, size_t member)
{
    double best = search->lowest_rate;
    for (size_t i = member * search->components; i < (member + 1) * search->components; i++) {
        const ud_wave_search_plane *plane = &search->planes[i];
        double wall = fmin(plane->wall, search->highest_rate);
        best = fmax(best, sqrt(LOWEST_GAP * search->lowest_rate * wall));
        if (plane->norm > 0)
            best =
                fmax(best, fabs(plane->mu - plane->floor) + fabs(ud_wave_search_rabi(search, i)));
    }
    return best > 0 ? best : 1;
}

static void set_absorption(void *context, size_t row, int worker)
{
    (void)worker;
    const ud_wave_search *search = context;
    const size_t *size = search->model.equation.shape.grid.size;
    size_t plane = row / (size[1] * size[2]);
    const ud_wave_search_member *member = ud_wave_search_owner(search, plane);
    if (!member->is_retuned) return;
    double coupling = search->model.equation.coupling[plane % search->components];
    double least = search->planes[plane].least_rate - search->planes[plane].shift;
    double unit = 2 * coupling * search->damping_length;
    double *pairs = search->potential + 2 * row * size[0];
    for (size_t i = 0; i < size[0]; i++)
        pairs[2 * i + 1] =
            log(1 + UD_MAX(0, -coupling * pairs[2 * i] - least) / member->stiffness) / unit;
}

undula_status ud_wave_search_tune(ud_wave_search *search)
{
    bool has_changed = false;
    for (size_t i = 0; i < search->member_count; i++) {
        ud_wave_search_member *member = &search->members[i];
        double rung = log(best_stiffness(search, i)) / log(RUNG), old = member->stiffness;
        member->is_retuned = search->run->course.steps == 0 ||
                             (!member->is_done && fabs(rung - log(old) / log(RUNG)) > RUNG_SLACK);
        if (member->is_retuned) {
            member->stiffness = pow(RUNG, round(rung));
            member->descent = 0;
            member->stride = 1;
            has_changed = true;
        }
        for (size_t j = 0; j < search->components; j++)
            ud_wave_search_set_factors(search, i * search->components + j, old / member->stiffness,
                                       0);
    }
    if (!has_changed) return UNDULA_OK;
    UD_TRY(ud_wave_search_combine(search, UD_WAVE_RESIDUAL, UD_WAVE_RESIDUAL, UD_WAVE_RESIDUAL));
    if (!search->potential) return UNDULA_OK;
    const ud_wave_plan *plan = search->run->plan;
    size_t points = ud_array_count(&search->model.whole);
    UD_TRY(ud_wave_crew_run(&plan->crew, points, points / search->model.equation.shape.grid.size[0],
                            set_absorption, search));
    return plan->engine->load_potential(plan->state, -1, &search->model.potential.stack);
}

static undula_status damp_walls(const ud_wave_search *search)
{
    if (!search->potential) return UNDULA_OK;
    const ud_wave_plan *plan = search->run->plan;
    const ud_wave_pass pass = {.before = UD_WAVE_NO_SLOT,
                               .after = UD_WAVE_NO_SLOT,
                               .local.medium[0] = search->damping_length};
    return plan->engine->pass(plan->state, UD_WAVE_DAMPED, &pass);
}

/* The least above `last` among the members that still move, or infinity. */
static double next_stiffness(const ud_wave_search *search, double last)
{
    double next = INFINITY;
    for (size_t i = 0; i < search->member_count; i++)
        if (!search->members[i].is_done && search->members[i].stiffness > last)
            next = fmin(next, search->members[i].stiffness);
    return next;
}

static undula_status smooth(const ud_wave_search *search, int to, double stiffness)
{
    const ud_wave_plan *plan = search->run->plan;
    int slot = 0;
    UD_TRY(ud_wave_find_slot(&search->run->stepper,
                             (ud_wave_response){UD_WAVE_SMOOTH, 1 / stiffness}, &slot));
    return plan->engine->filter(plan->state, to, UD_WAVE_DAMPED, slot);
}

/* A filter serves the whole batch, so each stiffness takes one, and its members keep the result. */
static undula_status smooth_members(ud_wave_search *search)
{
    double stiffness = next_stiffness(search, 0);
    if (isinf(next_stiffness(search, stiffness))) return smooth(search, UD_WAVE_DAMPED, stiffness);
    UD_TRY(ud_wave_plan_add_fields(search->run->plan, search->run->job, UD_WAVE_SPARE + 1));
    while (!isinf(stiffness)) {
        UD_TRY(smooth(search, UD_WAVE_SPARE, stiffness));
        for (size_t i = 0; i < search->plane_count; i++) {
            bool is_meant = ud_wave_search_owner(search, i)->stiffness == stiffness;
            ud_wave_search_set_factors(search, i, !is_meant, is_meant);
        }
        UD_TRY(ud_wave_search_combine(search, UD_WAVE_DAMPED, UD_WAVE_DAMPED, UD_WAVE_SPARE));
        stiffness = next_stiffness(search, stiffness);
    }
    return UNDULA_OK;
}

undula_status ud_wave_search_damp(ud_wave_search *search)
{
    UD_TRY(ud_wave_copy_field(search->run->plan, UD_WAVE_DAMPED, UD_WAVE_RESIDUAL));
    UD_TRY(damp_walls(search));
    UD_TRY(smooth_members(search));
    return damp_walls(search);
}
