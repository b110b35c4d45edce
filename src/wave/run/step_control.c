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

static undula_status worst_gap(const ud_wave_run *run, int difference, int field, double *gap)
{
    const ud_wave_plan *plan = run->plan;
    const ud_wave_shape *shape = &plan->setting.shape;
    size_t reals = 2 * shape->components, count = shape->members * reals;
    double *errors = ud_alloc(2 * count, sizeof *errors), *sizes = errors + count;
    if (!errors) return UNDULA_ENOMEM;
    undula_status status = plan->engine->dot(plan->state, difference, difference, errors);
    if (!status) status = plan->engine->dot(plan->state, field, field, sizes);
    *gap = 0;
    for (size_t first = 0; !status && first < count; first += reals) {
        double error = 0, size = 0;
        for (size_t i = first; i < first + reals; i += 2) error += errors[i], size += sizes[i];
        double share = error == 0 ? 0 : sqrt(error / size);
        *gap = isnan(share) ? INFINITY : fmax(*gap, share);
    }
    ud_free(errors);
    return status;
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
    return worst_gap(run, coarse, *fine, gap);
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
