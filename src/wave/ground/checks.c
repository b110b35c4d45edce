/* What is looked at before the search for a ground state, and after it. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "base/wording.h"
#include "wave/ground/search.h"

/* How far the field's size falls from its peak to the next points, as a share of the peak. */
#define COLLAPSED_FALL 0.2
#define COARSE_FALL 0.35
#define LOST_ROUNDINGS 1000 /* a term this near the rounding of mu cannot move the state */

static undula_status refuse_options(const ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    if (ud_options_given(run->job->options, "snapshots"))
        return ud_fail_because(UNDULA_EINVAL, "snapshots",
                               "a ground state takes no snapshots, as it does not propagate; leave "
                               "that option out");
    if (ud_options_given(run->job->options, "checkpoint") && model->equation.shape.members == 1)
        return ud_fail_because(UNDULA_EINVAL, "checkpoint",
                               "a single ground state takes no checkpoint, which keeps only the "
                               "finished members of a batch; leave that option out");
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
    if (*ud_wording(names))
        ud_notice(&run->job->monitor, "%s, so it leaves out: %s", reason, ud_wording(names));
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

static bool is_empty(const ud_wave_model *model, size_t plane)
{
    const ud_wave_grid *grid = &model->equation.shape.grid;
    ud_wave_span span;
    for (size_t point = 0; point < ud_wave_point_count(grid); point += span.count) {
        span.count = UD_MIN(UD_WAVE_SPAN, grid->size[0] - point % grid->size[0]);
        ud_wave_read_span(&model->input, plane, grid, point, &span);
        for (size_t i = 0; i < span.count; i++)
            if (span.re[i] != 0 || span.im[i] != 0) return false;
    }
    return true;
}

undula_status ud_wave_search_check_norms(const ud_wave_search *search)
{
    const ud_wave_model *model = &search->model;
    bool in_floats = search->rounding > DBL_EPSILON;
    double faintest = (in_floats ? FLT_MIN : DBL_MIN) / search->rounding;
    double least_norm = faintest * (double)ud_wave_point_count(&model->equation.shape.grid);
    for (size_t i = 0; i < search->plane_count; i++)
        if (search->planes[i].wanted_norm < least_norm && !is_empty(model, i))
            return ud_fail_because(UNDULA_EINVAL, "input",
                                   "the guess is below %.1g%s, too faint for the sums that find a "
                                   "ground state; make it stronger%s",
                                   sqrt(faintest), ud_wave_plane_label(model, i).text,
                                   in_floats ? ", or use double precision" : "");
    return UNDULA_OK;
}

undula_status ud_wave_search_check_height(ud_wave_search *search)
{
    if (!search->potential) return UNDULA_OK;
    UD_TRY(ud_wave_derive(&search->run->stepper, UD_WAVE_DAMPED, UD_WAVE_STATE,
                          &(ud_wave_terms){.in_medium = false}));
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_DAMPED));
    for (size_t i = 0; i < search->plane_count; i++) {
        const ud_wave_search_plane *plane = &search->planes[i];
        if (plane->norm == 0) continue;
        double interaction = fabs(plane->mu + search->sums[i][1] / plane->norm);
        double lost =
            LOST_ROUNDINGS * search->rounding * fmin(plane->mu - plane->floor, plane->wall);
        if (search->highest_rate + interaction < lost)
            return ud_fail_because(UNDULA_EINVAL, "input",
                                   "the guess lies so high up the potential%s that rounding keeps "
                                   "it there; give one that reaches where the potential is low",
                                   ud_wave_plane_label(&search->model, i).text);
    }
    return UNDULA_OK;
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
