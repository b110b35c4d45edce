/* The error of a step, as its gap from two steps of half the length. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "wave/run/run.h"

#define SAFETY 0.9
#define LEAST_FACTOR 0.2
#define MOST_FACTOR 3
#define WORTHWHILE_FACTOR 1.2 /* a new step means new tables */
#define ROUNDINGS 16          /* the gap that rounding alone can make */
#define SHORTEST_SHARE 1e-12  /* of the run */
#define FAINT 1e-16           /* a mean of |E|^2 */
#define RESCALE 0x1p66

/* Of one member, from what `dot` gives. */
static double member_sum(const ud_wave_shape *shape, const double *pairs, size_t member)
{
    double sum = 0;
    for (size_t j = 0; j < shape->components; j++)
        sum += pairs[2 * (member * shape->components + j)];
    return sum;
}

/* A device sums squares in floats, which a faint or a bright member leaves the range of. Sets the
 * factors that bring each plane back, and tells whether any needs one. */
static bool find_scales(const ud_wave_shape *shape, const double *sizes, double *factors)
{
    bool any = false;
    for (size_t plane = 0; plane < ud_wave_plane_count(shape); plane++) {
        double size = member_sum(shape, sizes, plane / shape->components);
        bool is_faint = size < FAINT * (double)ud_wave_point_count(&shape->grid);
        factors[4 * plane] = is_faint ? RESCALE : isfinite(size) ? 1 : 1 / RESCALE;
        any |= factors[4 * plane] != 1;
    }
    return any;
}

static undula_status scaled_sums(const ud_wave_plan *plan, int scratch, int field,
                                 const double *factors, double *pairs)
{
    UD_TRY(plan->engine->combine(plan->state, scratch, field, field, factors, true));
    return plan->engine->dot(plan->state, scratch, scratch, pairs);
}

/* `work` has eight zeros for each plane. The field `difference` is spoilt. */
static undula_status worst_gap(const ud_wave_run *run, int difference, int field, double *work,
                               double *gap)
{
    const ud_wave_plan *plan = run->plan;
    const ud_wave_shape *shape = &plan->setting.shape;
    size_t planes = ud_wave_plane_count(shape);
    double *errors = work, *sizes = work + 2 * planes, *factors = work + 4 * planes;
    UD_TRY(plan->engine->dot(plan->state, field, field, sizes));
    if (ud_wave_arithmetic(run) == UD_SINGLE && find_scales(shape, sizes, factors)) {
        UD_TRY(scaled_sums(plan, difference, difference, factors, errors));
        UD_TRY(scaled_sums(plan, difference, field, factors, sizes));
    } else {
        UD_TRY(plan->engine->dot(plan->state, difference, difference, errors));
    }
    *gap = 0;
    for (size_t member = 0; member < shape->members; member++) {
        double error = member_sum(shape, errors, member);
        double share = error == 0 ? 0 : sqrt(error / member_sum(shape, sizes, member));
        *gap = isnan(share) ? INFINITY : fmax(*gap, share);
    }
    return UNDULA_OK;
}

/* Leaves field 0 as it is, and the result of the two half steps in the field `fine`. */
static undula_status compare_steps(ud_wave_run *run, ud_wave_step step, int *fine, double *gap)
{
    ud_wave_stepper *stepper = &run->stepper;
    int coarse = 0;
    UD_TRY(ud_wave_run_spare_fields(run, 2, &coarse));
    *fine = coarse + 1;
    UD_TRY(ud_wave_settle(stepper));
    UD_TRY(ud_wave_copy_field(run->plan, coarse, 0));
    UD_TRY(ud_wave_copy_field(run->plan, *fine, 0));
    step.is_noisy = false;
    step.field = coarse;
    UD_TRY(ud_wave_take_step(stepper, &step));
    step.field = *fine;
    step.length /= 2;
    UD_TRY(ud_wave_take_step(stepper, &step));
    step.from += step.length;
    UD_TRY(ud_wave_take_step(stepper, &step));
    UD_TRY(ud_wave_settle(stepper));
    UD_TRY(ud_wave_add_fields(run->plan, coarse, 1, coarse, -1, *fine));
    double *work = ud_alloc_zeroed(run->model.input.count, 8 * sizeof *work);
    undula_status status = work ? worst_gap(run, coarse, *fine, work, gap) : UNDULA_ENOMEM;
    ud_free(work);
    return status;
}

undula_status ud_wave_estimate_error(ud_wave_run *run, double *gap)
{
    const ud_wave_step step = {.scheme = UD_WAVE_STRANG,
                               .from = run->course.z,
                               .length = run->course.step,
                               .in_medium = run->course.z < run->model.medium_length};
    int fine = 0;
    return compare_steps(run, step, &fine, gap);
}

static undula_status check_tolerance(const ud_wave_run *run)
{
    bool in_floats = ud_wave_arithmetic(run) == UD_SINGLE;
    double least = ROUNDINGS * (in_floats ? FLT_EPSILON : DBL_EPSILON);
    if (run->model.tolerance >= least) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "tolerance",
                           "tolerance is %g, which is lost in the rounding of %s precision; give "
                           "%.0e or more%s",
                           run->model.tolerance, in_floats ? "single" : "double", least,
                           in_floats ? ", or use double precision" : "");
}

undula_status ud_wave_take_controlled_step(ud_wave_run *run, ud_wave_step *step,
                                           ud_wave_course *after)
{
    static const double orders[] = {1, 2, 4, 4};
    const ud_wave_model *model = &run->model;
    double longest = ud_wave_stable_step(model, &run->survey);
    UD_TRY(check_tolerance(run));
    for (;; run->rejected_steps++) {
        ud_wave_course_set_step(&run->course, fmin(run->course.step, longest));
        if (run->course.step < SHORTEST_SHARE * model->z)
            return ud_fail_because(UNDULA_EFAILED, "tolerance",
                                   "at %s = %g%s no step meets the tolerance of %g; the field may "
                                   "be collapsing or growing without bound",
                                   model->solver->position, run->course.z, model->solver->unit,
                                   model->tolerance);
        int fine = 0;
        double gap = 0;
        UD_TRY(ud_wave_course_next(&run->course, model, step, after));
        UD_TRY(compare_steps(run, *step, &fine, &gap));
        double factor = SAFETY * pow(model->tolerance / gap, 1 / (orders[model->scheme] + 1));
        factor = fmin(fmax(factor, LEAST_FACTOR), MOST_FACTOR);
        if (gap > model->tolerance) {
            ud_wave_course_set_step(&run->course, factor * step->length);
            UD_TRY(ud_progress(&run->job->monitor, run->plan->crew.done));
            continue;
        }
        bool changes = factor < 1 || factor > WORTHWHILE_FACTOR;
        if (changes && step->length == run->course.step)
            ud_wave_course_set_step(after, fmin(factor * step->length, longest));
        UD_TRY(ud_wave_record_within(run, step)); /* it uses the other spare field */
        return ud_wave_copy_field(run->plan, 0, fine);
    }
}
