/* The loop of the search for a ground state, and when it ends. */
#include "wave/ground/search.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "wave/model/settings.h"

/* Errors, in roundings. */
#define GOAL 1
#define NEAR_GOAL 32

#define PATIENCE 100 /* steps in which the gap must halve, and a share of those taken so far */
#define PATIENCE_NEAR_GOAL 8
#define SETBACK 16 /* a gap that grows by this much is that of a state leaving a saddle */

static bool has_tolerance(const ud_wave_search *search)
{
    return !isnan(search->model.tolerance);
}

/* The worst among some planes. */
typedef struct standing {
    double error, residual;
} standing;

static standing standing_of(const ud_wave_search *search, size_t first, size_t count)
{
    standing worst = {0};
    for (size_t i = first; i < first + count; i++)
        worst = (standing){fmax(worst.error, search->planes[i].error),
                           fmax(worst.residual, search->planes[i].residual)};
    return worst;
}

/* mu itself may be zero. */
static undula_status find_residuals(ud_wave_search *search)
{
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_RESIDUAL, UD_WAVE_RESIDUAL));
    for (size_t i = 0; i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        double rate =
            fmax(search->lowest_rate, fmax(fabs(plane->mu), fabs(plane->mu - plane->floor)));
        double size = sqrt(search->sums[i][0]) * ud_wave_search_owner(search, i)->stiffness;
        plane->residual = size > 0 && rate > 0 ? size / sqrt(plane->norm) / rate : 0;
    }
    return UNDULA_OK;
}

static undula_status fail_unfinished(ud_wave_search *search, size_t member, bool has_stalled)
{
    UD_TRY(ud_wave_search_check_width(search));
    UD_TRY(find_residuals(search));
    size_t plane = member * search->components, last = plane + search->components - 1;
    if (search->planes[last].residual > search->planes[plane].residual) plane = last;
    ud_label place = ud_wave_plane_label(&search->model, plane);
    double residual = search->planes[plane].residual;
    unsigned long long steps = search->run->course.steps;
    if (has_stalled)
        return ud_fail_because(UNDULA_EFAILED, "tolerance",
                               "the ground state's residual has stopped falling at %.2g%s, after "
                               "%llu steps; give a tolerance above that%s",
                               residual, place.text, steps,
                               search->rounding > DBL_EPSILON ? ", or use double precision" : "");
    return ud_fail_because(UNDULA_EFAILED, "max_steps",
                           "the ground state is not reached in %llu steps: the residual is still "
                           "%.2g%s; raise max_steps or the tolerance, or start from a nearer guess",
                           steps, residual, place.text);
}

/* Rounding sets a limit that depends on the problem. So does a motion that costs next to no energy,
 * such as that of a soliton across the grid's points. */
static bool is_good_enough(const ud_wave_search *search, double error)
{
    return error <= pow(search->rounding, 2.0 / 3);
}

static bool is_out_of_steps(const ud_wave_search *search)
{
    const ud_wave_stepping_settings *stepping =
        ud_options_values(search->run->job->options, &ud_wave_stepping_options);
    return search->run->course.steps == (uint64_t)stepping->max_steps;
}

static void mark(ud_wave_search_member *member, double gap, uint64_t step)
{
    member->marked_gap = gap;
    member->marked_step = step;
    member->travel = 0;
}

static undula_status judge_member(ud_wave_search *search, size_t index)
{
    ud_wave_search_member *member = &search->members[index];
    uint64_t steps = search->run->course.steps;
    standing now = standing_of(search, index * search->components, search->components);
    double roundings = now.error / search->rounding;
    double gap = has_tolerance(search) ? now.residual / search->model.tolerance : roundings / GOAL;
    bool is_good = is_good_enough(search, now.error);
    if (steps == 0) member->first_gap = gap;
    if (member->is_retuned || gap < member->marked_gap / 2 ||
        (!is_good && gap > member->marked_gap * SETBACK))
        mark(member, gap, steps);

    uint64_t patience = steps / 8 + (roundings < NEAR_GOAL ? PATIENCE_NEAR_GOAL : PATIENCE);
    bool has_stalled = steps - member->marked_step >= patience;
    member->is_done =
        gap <= 1 || (is_good && !has_tolerance(search) && (has_stalled || is_out_of_steps(search)));
    if (member->is_done) return UNDULA_OK;
    /* While the field still travels, as when a vortex leaves, the residual need not fall. */
    if (has_stalled && (roundings < NEAR_GOAL || member->travel < now.error))
        return fail_unfinished(search, index, true);
    if (has_stalled) mark(member, gap, steps);
    return is_out_of_steps(search) ? fail_unfinished(search, index, false) : UNDULA_OK;
}

static undula_status judge(ud_wave_search *search, bool *is_over)
{
    UD_TRY(ud_wave_search_tune(search));
    UD_TRY(ud_wave_search_appraise(search));
    if (has_tolerance(search)) UD_TRY(find_residuals(search));
    double done = 1;
    *is_over = true;
    for (size_t i = 0; i < search->member_count; i++) {
        const ud_wave_search_member *member = &search->members[i];
        if (!member->is_done) UD_TRY(judge_member(search, i));
        if (member->is_done) continue;
        *is_over = false;
        done = fmin(done, 1 - log(member->marked_gap) / log(member->first_gap));
    }
    ud_wave_crew *crew = &search->run->plan->crew;
    crew->done = fmax(crew->done, done);
    return UNDULA_OK;
}

/* The norms to keep are those of the guess as it was given. */
static undula_status start(ud_wave_search *search)
{
    const ud_wave_plan *plan = search->run->plan;
    UD_TRY(ud_wave_search_dot(search, UD_WAVE_STATE, UD_WAVE_STATE));
    for (size_t i = 0; i < search->plane_count; i++) {
        ud_wave_search_plane *plane = &search->planes[i];
        double coupling = fabs(search->model.equation.coupling[i % search->components]);
        plane->wanted_norm = search->sums[i][0];
        /* Two beams of different colours lower one energy only if each is weighed so. */
        plane->weight = ud_wave_search_rabi(search, i) == 0 ? 1 / coupling : 1;
        ud_wave_search_owner(search, i)->stiffness = 1;
    }
    UD_TRY(ud_wave_search_check_norms(search));
    if (search->components > 1) UD_TRY(ud_wave_search_part_components(search));
    UD_TRY(ud_wave_copy_field(plan, UD_WAVE_DIRECTION, UD_WAVE_STATE));
    UD_TRY(ud_wave_add_fields(plan, UD_WAVE_DAMPED, 0, UD_WAVE_STATE, 0, UD_WAVE_STATE));
    return ud_wave_search_evaluate(search);
}

/* Measures count their position in steps. */
static undula_status relax(ud_wave_search *search)
{
    ud_wave_run *run = search->run;
    for (;;) {
        bool is_over = false;
        UD_TRY(judge(search, &is_over));
        run->course.z = (double)run->course.steps;
        run->model.z = is_over ? run->course.z : NAN;
        if (is_over || run->course.steps > 0) UD_TRY(ud_wave_record_here(run));
        if (is_over) return UNDULA_OK;
        UD_TRY(ud_wave_search_descend(search));
        run->course.steps++;
    }
}

static undula_status record_chemical_potentials(const ud_wave_search *search)
{
    ud_wave_run *run = search->run;
    undula_array *result = &run->records.results[UD_WAVE_CHEMICAL_POTENTIALS];
    UD_TRY(ud_wave_records_add_chemical_potentials(run));
    for (size_t i = 0; i < search->plane_count; i++) {
        const ud_wave_search_plane *plane = &search->planes[i];
        ((double *)result->data)[i] = plane->norm > 0 ? plane->mu + plane->shift : NAN;
    }
    return UNDULA_OK;
}

static void explain(const ud_wave_search *search)
{
    ud_job *job = search->run->job;
    unsigned long long steps = search->run->course.steps;
    standing worst = standing_of(search, 0, search->plane_count);
    ud_job_explain(job, "ground state: %llu step%s of imaginary time, along conjugate directions",
                   steps, steps == 1 ? "" : "s");
    if (has_tolerance(search))
        ud_job_explain(job, "residual: %.2g, for a tolerance of %g", worst.residual,
                       search->model.tolerance);
    else
        ud_job_explain(job,
                       "residual: %.2g, or %.2g without the short waves and high walls that "
                       "magnify rounding",
                       worst.residual, worst.error);
    if (search->components > 1)
        ud_job_explain(job, "norms: %s",
                       search->model.equation.has_rabi
                           ? "only the total is kept where a Rabi term joins the components"
                           : "each component keeps its own");
    if (!isinf(search->model.medium_length))
        ud_job_explain(job, "medium: the state is that inside it, so its length plays no part");
}

static undula_status run_search(ud_wave_search *search)
{
    ud_wave_run *run = search->run;
    UD_TRY(ud_wave_search_load(search));
    ud_wave_run_explain_grid(run);
    UD_TRY(ud_wave_records_begin(run));
    UD_TRY(ud_wave_record_here(run)); /* the guess as it was given */
    UD_TRY(start(search));
    UD_TRY(relax(search));
    UD_TRY(ud_wave_search_check_height(search));
    UD_TRY(ud_wave_search_check_width(search));
    UD_TRY(find_residuals(search));
    explain(search);
    UD_TRY(record_chemical_potentials(search));
    UD_TRY(ud_wave_run_finish(run));
    run->summary.seed = -1;
    return UNDULA_OK;
}

static undula_status attempt(ud_wave_run *run)
{
    const ud_wave_shape *shape = &run->model.equation.shape;
    size_t planes = ud_wave_plane_count(shape);
    bool in_floats = ud_wave_arithmetic(run) == UD_SINGLE;
    ud_wave_search search = {.run = run,
                             .model = run->model,
                             .components = shape->components,
                             .plane_count = planes,
                             .member_count = shape->members,
                             .rounding = in_floats ? FLT_EPSILON : DBL_EPSILON,
                             .planes = ud_alloc_zeroed(planes, sizeof *search.planes),
                             .members = ud_alloc_zeroed(shape->members, sizeof *search.members),
                             .sums = ud_alloc(planes, sizeof *search.sums),
                             .factors = ud_alloc(planes, sizeof *search.factors)};
    search.model.potential.stack = (ud_wave_stack){0};
    ud_wave_member *members = search.model.equation.members =
        ud_alloc(shape->members, sizeof *members);
    if (members) memcpy(members, run->model.equation.members, shape->members * sizeof *members);
    bool has_memory = search.planes && search.members && search.sums && search.factors && members;
    undula_status status = has_memory ? run_search(&search) : UNDULA_ENOMEM;
    ud_wave_stack_free(&search.model.potential.stack);
    void *blocks[] = {search.potential, search.planes,  search.members,
                      search.sums,      search.factors, members};
    for (size_t i = 0; i < UD_COUNT(blocks); i++) ud_free(blocks[i]);
    return status;
}

undula_status ud_wave_prepare_to_relax(ud_wave_run *run)
{
    UD_TRY(ud_wave_search_check_options(run));
    return ud_wave_records_read(run);
}

undula_status ud_wave_relax(ud_wave_run *run)
{
    return ud_wave_run_on_backend(run, true, UD_WAVE_STEPS_TO_RELAX, attempt);
}
