/* What is looked at before the search for a ground state, and after it. */
#include <math.h>

#include "base/memory.h"
#include "wave/run/ground_state.h"

#define NUDGE 0.01     /* relative to a component's size */
#define LIKENESS 0.999 /* the overlap from which two components count as alike */
/* How far the field's size falls from its peak to the next points, as a share of the peak. */
#define COLLAPSED_FALL 0.2
#define COARSE_FALL 0.35

static undula_status refuse_options(const ud_wave_run *run)
{
    static const char *const names[] = {"snapshots", "checkpoint"};
    const ud_wave_model *model = &run->model;
    for (size_t i = 0; i < UD_COUNT(names); i++)
        if (ud_options_given(run->job->options, names[i]))
            return ud_fail_because(UNDULA_EINVAL, names[i],
                                   "a ground state takes no %s, as it does not propagate; leave "
                                   "that option out",
                                   names[i]);
    if (ud_wave_potential_varies(&model->potential))
        return ud_fail_because(UNDULA_EINVAL, "potential",
                               "a potential that varies along the run has no ground state; give "
                               "its values at one position");
    if (model->equation.curvature[0][0] < 0 && model->equation.shape.grid.size[0] > 1)
        return ud_fail_because(UNDULA_EINVAL, "dispersion",
                               "dispersion is %g s^2/m, which is normal: ever shorter pulses lie "
                               "ever lower, so there is no ground state; give 0 or less",
                               -2 * model->equation.curvature[0][0]);
    return UNDULA_OK;
}

static void add_name(ud_text *names, bool is_meant, const char *name)
{
    if (is_meant) ud_text_add(names, "%s%s", *ud_text_string(names) ? ", " : "", name);
}

static void tell_of_names(const ud_wave_run *run, const char *reason, ud_text *names)
{
    if (*ud_text_string(names))
        ud_notice(&run->job->monitor, "%s, so it leaves out: %s", reason, ud_text_string(names));
    ud_text_free(names);
}

undula_status ud_wave_search_check_options(const ud_wave_run *run)
{
    static const char *const stepping[] = {"z", "delta_z", "splitting", "method"};
    const ud_wave_equation *equation = &run->model.equation;
    UD_TRY(refuse_options(run));
    ud_text terms = {0}, options = {0};
    add_name(&terms, equation->has_loss, "loss");
    add_name(&terms, equation->shape.potential_parts == 2,
             "the potential's imaginary part and the absorber");
    add_name(&terms, equation->shape.drive_planes > 0, "the drive");
    add_name(&terms, equation->has_noise, "noise");
    tell_of_names(run, "a ground state keeps its norm", &terms);
    for (size_t i = 0; i < UD_COUNT(stepping); i++)
        add_name(&options, ud_options_given(run->job->options, stepping[i]), stepping[i]);
    add_name(&options, run->on_step.function, "the step callback");
    tell_of_names(run, "the search for a ground state finds its own steps", &options);
    return UNDULA_OK;
}

/* Whether the components repel each other more than themselves. Where a map hides that, they may.
 */
static bool may_separate(const ud_wave_member *member)
{
    const double *kerr = member->value + UD_WAVE_KERR;
    for (size_t i = UD_WAVE_KERR; i < UD_WAVE_SATURATION; i++)
        if (member->map[i] != UD_WAVE_NO_PLANE) return true;
    return kerr[1] < 0 && kerr[1] * kerr[2] > kerr[0] * kerr[3];
}

/* Sets search->sums of each member's first plane to the sum of conj(E_1) E_2, and of its second to
 * the norms of the two. Only the Rabi term of an engine brings two planes together, so this reads
 * the input. */
static void find_overlaps(ud_wave_search *search)
{
    const ud_wave_grid *grid = &search->model.equation.shape.grid;
    ud_wave_span one, other;
    for (size_t plane = 0; plane < search->plane_count; plane += 2) {
        double *overlap = search->sums[plane], *norms = search->sums[plane + 1];
        overlap[0] = overlap[1] = norms[0] = norms[1] = 0;
        for (size_t point = 0; point < ud_wave_point_count(grid); point += one.count) {
            one.count = other.count = UD_MIN(UD_WAVE_SPAN, grid->size[0] - point % grid->size[0]);
            ud_wave_read_span(&search->model.input, plane, grid, point, &one);
            ud_wave_read_span(&search->model.input, plane + 1, grid, point, &other);
            for (size_t i = 0; i < one.count; i++) {
                overlap[0] += one.re[i] * other.re[i] + one.im[i] * other.im[i];
                overlap[1] += one.re[i] * other.im[i] - one.im[i] * other.re[i];
                norms[0] += one.re[i] * one.re[i] + one.im[i] * one.im[i];
                norms[1] += other.re[i] * other.re[i] + other.im[i] * other.im[i];
            }
        }
    }
}

/* Makes the state one period of a sine along x. */
static undula_status load_sine(const ud_wave_search *search)
{
    const ud_wave_plan *plan = search->run->plan;
    const ud_wave_grid *grid = &search->model.equation.shape.grid;
    double *sine = ud_alloc(grid->size[0], sizeof *sine);
    if (!sine) return UNDULA_ENOMEM;
    for (size_t i = 0; i < grid->size[0]; i++)
        sine[i] = sin(UD_WAVE_TURN * ud_wave_coordinate(i, grid->size[0]));
    const undula_array line = {sine, UNDULA_FLOAT64, 1, {(int64_t)grid->size[0]}};
    ud_wave_stack stack = {0};
    undula_status status = ud_wave_stack_as_field(&search->model, &line, &stack);
    if (!status) status = plan->engine->load(plan->state, &stack);
    ud_wave_stack_free(&stack);
    ud_free(sine);
    return status;
}

/* Sets the factors of the guess and of the sine for one member, and tells whether it is nudged. */
static bool set_parting_factors(ud_wave_search *search, size_t plane)
{
    const ud_wave_equation *equation = &search->model.equation;
    const double *overlap = search->sums[plane], *norms = search->sums[plane + 1];
    double size = hypot(overlap[0], overlap[1]), rabi = ud_wave_search_rabi(search, plane);
    bool is_nudged = size > LIKENESS * sqrt(norms[0]) * sqrt(norms[1]) &&
                     may_separate(&equation->members[plane / 2]);
    double nudge = is_nudged ? NUDGE / sqrt((double)ud_wave_point_count(&equation->shape.grid)) : 0;
    ud_wave_search_set_factors(search, plane, 1, nudge * sqrt(norms[0]));
    ud_wave_search_set_factors(search, plane + 1, 1, 0);
    /* The Rabi term alone feels the phase between the components, and is least at this one. */
    if (rabi != 0 && size > 0) {
        search->factors[plane + 1][0] = -copysign(1, rabi) * overlap[0] / size;
        search->factors[plane + 1][1] = copysign(1, rabi) * overlap[1] / size;
    }
    return is_nudged;
}

undula_status ud_wave_search_part_components(ud_wave_search *search)
{
    find_overlaps(search);
    bool is_nudged = false;
    for (size_t plane = 0; plane < search->plane_count; plane += 2)
        is_nudged |= set_parting_factors(search, plane);
    UD_TRY(ud_wave_copy_field(search->run->plan, UD_WAVE_DIRECTION, UD_WAVE_STATE));
    if (is_nudged) {
        ud_job_explain(search->run->job,
                       "guess: made a little lopsided along x, as the components may separate");
        UD_TRY(load_sine(search));
    }
    UD_TRY(ud_wave_search_combine(search, UD_WAVE_STATE, UD_WAVE_DIRECTION, UD_WAVE_STATE));
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_STATE));
    for (size_t i = 0; i < search->plane_count; i++) {
        double norm = search->sums[i][0], wanted = search->planes[i].wanted_norm;
        ud_wave_search_set_factors(search, i, norm > 0 ? sqrt(wanted / norm) : 0, 0);
    }
    return ud_wave_search_combine(search, UD_WAVE_STATE, UD_WAVE_STATE, UD_WAVE_STATE);
}

/* Each plane's peak, and then its two neighbours along each axis. */
#define STAR_POINTS (1 + 2 * UD_WAVE_AXES)

static void list_stars(const ud_wave_search *search, const ud_wave_moments *moments, size_t *points)
{
    const ud_wave_grid *grid = &search->model.equation.shape.grid;
    for (size_t plane = 0; plane < search->plane_count; plane++) {
        size_t peak = plane * ud_wave_point_count(grid) + moments[plane].peak_at;
        *points++ = peak;
        for (size_t axis = 0, stride = 1; axis < UD_WAVE_AXES; stride *= grid->size[axis++]) {
            size_t size = grid->size[axis], index = peak / stride % size;
            *points++ = peak - index * stride + (index + 1) % size * stride;
            *points++ = peak - index * stride + (index + size - 1) % size * stride;
        }
    }
}

static double steepest_fall(const double *star)
{
    double peak = hypot(star[0], star[1]), fall = 0;
    for (size_t axis = 0; peak > 0 && axis < UD_WAVE_AXES; axis++) {
        const double *pair = star + 2 + 4 * axis;
        fall = fmax(fall, 1 - (hypot(pair[0], pair[1]) + hypot(pair[2], pair[3])) / (2 * peak));
    }
    return fall;
}

/* Only attraction can bring mu below the potential's floor. */
static undula_status judge_stars(const ud_wave_search *search, const double *stars)
{
    size_t coarse = SIZE_MAX;
    for (size_t i = 0; i < search->plane_count; i++) {
        const ud_wave_search_plane *plane = &search->planes[i];
        double fall = steepest_fall(stars + i * 2 * STAR_POINTS);
        if (fall > COARSE_FALL) coarse = UD_MIN(coarse, i);
        if (fall > COLLAPSED_FALL && plane->mu < plane->floor - search->lowest_rate)
            return ud_fail_because(UNDULA_EFAILED, "collapse",
                                   "the state has collapsed to the grid's spacing%s; attraction "
                                   "this strong leaves no ground state, or one too narrow for the "
                                   "grid: lower %s, let the medium saturate, or use a finer grid",
                                   ud_wave_plane_label(&search->model, i).text,
                                   search->model.solver->norm ? search->model.solver->norm
                                                              : "the density");
    }
    if (coarse != SIZE_MAX)
        ud_notice(&search->run->job->monitor,
                  "the ground state's peak%s is only a point or two wide, so it depends on the "
                  "grid; use more points or a smaller window",
                  ud_wave_plane_label(&search->model, coarse).text);
    return UNDULA_OK;
}

undula_status ud_wave_search_check_width(ud_wave_search *search)
{
    const ud_wave_plan *plan = search->run->plan;
    size_t count = search->plane_count * STAR_POINTS;
    ud_wave_moments *moments = ud_alloc(search->plane_count, sizeof *moments);
    size_t *points = ud_alloc(count, sizeof *points);
    double *stars = ud_alloc(count, 2 * sizeof *stars);
    undula_status status = moments && points && stars ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) status = plan->engine->measure(plan->state, moments);
    if (!status) {
        list_stars(search, moments, points);
        status = plan->engine->fetch(plan->state, &(ud_wave_lines){points, count, 1, 1}, stars);
    }
    if (!status) status = judge_stars(search, stars);
    ud_free(moments);
    ud_free(points);
    ud_free(stars);
    return status;
}
