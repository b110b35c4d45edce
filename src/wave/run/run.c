/* What a propagation and the search for a ground state share. */
#include "wave/run/run.h"

#include <math.h>

#include "base/memory.h"
#include "base/wording.h"
#include "wave/checks.h"
#include "wave/run/workload.h"

#define POINTS_PER_THREAD 4096 /* with fewer, waking a thread costs more than it gives */
#define FAINTEST_SINGLE 1e-28  /* below it, a transform's small terms underflow in floats */

void ud_wave_run_staff(ud_wave_run *run)
{
    ud_job *job = run->job;
    size_t useful = UD_MAX(1, ud_array_count(run->out) / POINTS_PER_THREAD);
    job->threads = (int)UD_MIN((size_t)job->threads, useful);
    run->plan->crew = (ud_wave_crew){.threads = job->threads, .monitor = &job->monitor};
}

undula_status ud_wave_run_read(ud_wave_run *run, const undula_array *in)
{
    ud_job *job = run->job;
    UD_TRY(ud_wave_model_read(job->options, in, run->out, run->on_potential, &run->model));
    if (run->batch.axes.dtype) ud_wave_model_set_batch(&run->model, &run->batch, run->first_member);
    ud_wave_run_staff(run);
    UD_TRY(ud_wave_survey_input(&run->model, &run->plan->crew, &run->survey));
    run->summary = (undula_wave_summary){.power_in = run->survey.power,
                                         .members = (int64_t)run->model.equation.shape.members};
    return UNDULA_OK;
}

ud_wave_batch ud_wave_batch_of(const ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    return (ud_wave_batch){ud_wave_batch_axes(model),
                           ud_wave_default_step(model, &run->survey).step,
                           {ud_wave_is_exact(model, false), ud_wave_is_exact(model, true)},
                           model->equation.seed};
}

undula_status ud_wave_run_load(ud_wave_run *run, bool filters, int fields, int slots)
{
    ud_wave_plan *plan = run->plan;
    /* The caller's output is counted because, as a rule, its pages are not in use yet. */
    double results = (double)ud_array_count(run->out) * (double)ud_dtype_bytes(run->out->dtype) *
                     (double)(1 + run->records.snapshot_count);
    results += ud_wave_checkpoint_bytes(run);
    UD_TRY(ud_wave_plan_make(plan, run->job, &run->model.equation.shape, filters, fields, slots,
                             results));
    UD_TRY(ud_wave_stepper_begin(&run->stepper, plan, &run->model));
    return plan->engine->load(plan->state, &run->model.input);
}

undula_status ud_wave_run_reload(ud_wave_run *run, const undula_array *field)
{
    ud_wave_stack planes = {0};
    undula_status status = ud_wave_stack_as_field(&run->model, field, &planes);
    if (!status) status = run->plan->engine->load(run->plan->state, &planes);
    ud_wave_stack_free(&planes);
    return status;
}

undula_status ud_wave_run_fetch(ud_wave_run *run)
{
    if (run->is_fetched) return UNDULA_OK;
    UD_TRY(ud_wave_settle(&run->stepper));
    run->is_committed |= run->out->data == run->model.in.data;
    UD_TRY(run->plan->engine->store(run->plan->state, run->out));
    run->is_fetched = true;
    return UNDULA_OK;
}

static void warn_if_faint(const ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    bool in_floats = run->out->dtype == UNDULA_COMPLEX64 || ud_wave_arithmetic(run) == UD_SINGLE;
    double faintest = model->solver->intensity * FAINTEST_SINGLE * FAINTEST_SINGLE * model->cell *
                      (double)ud_array_count(run->out);
    const undula_wave_summary *summary = &run->summary;
    if (in_floats && summary->power_in > 0 &&
        fmin(summary->power_in, summary->power_out) < faintest)
        ud_notice(&run->job->monitor,
                  "the field is below %g%s, where single precision loses digits and then gives "
                  "zeros; use complex128 and double precision",
                  FAINTEST_SINGLE, model->solver->family == UD_WAVE_LIGHT ? " V/m" : "");
}

undula_status ud_wave_run_sum_power(ud_wave_run *run, const ud_wave_stack *field, double *power)
{
    if (!run->powers) run->powers = ud_alloc(field->count, sizeof *run->powers);
    if (!run->powers) return UNDULA_ENOMEM;
    UD_TRY(ud_wave_survey_power(&run->model, &run->plan->crew, field, run->powers));
    *power = 0;
    for (size_t plane = 0; plane < field->count; plane++) {
        *power += run->powers[plane];
        if (!isfinite(*power)) return ud_wave_fail_not_finite(run, plane);
    }
    return UNDULA_OK;
}

undula_status ud_wave_run_finish(ud_wave_run *run)
{
    ud_wave_stack output = {0};
    UD_TRY(ud_wave_run_fetch(run));
    UD_TRY(ud_wave_stack_as_field(&run->model, run->out, &output));
    undula_status status = ud_wave_run_sum_power(run, &output, &run->summary.power_out);
    ud_wave_stack_free(&output);
    UD_TRY(status);
    warn_if_faint(run);
    const ud_wave_equation *equation = &run->model.equation;
    run->summary.seed = equation->has_noise ? (int64_t)equation->seed : -1;
    run->summary.steps = (int64_t)run->course.steps;
    return UNDULA_OK;
}

undula_status ud_wave_run_spare_fields(ud_wave_run *run, int count, int *first)
{
    *first = 1 + (run->model.scheme == UD_WAVE_RK4 ? UD_WAVE_RK4_FIELDS : 0);
    return ud_wave_plan_add_fields(run->plan, run->job, *first + count);
}

void ud_wave_run_explain_grid(const ud_wave_run *run)
{
    const ud_wave_equation *equation = &run->model.equation;
    const ud_wave_grid *grid = &equation->shape.grid;
    ud_text widths = {0};
    for (size_t spoken = 0; spoken < grid->rank; spoken++)
        ud_text_add(&widths, "%s%g", spoken ? " x " : "",
                    equation->window[ud_wave_axis_of(grid, spoken)]);
    ud_job_explain(run->job, "grid: %s points over %s, for %s", ud_wave_grid_label(grid).text,
                   ud_wording(&widths), run->model.solver->name);
    ud_text_free(&widths);
    if (equation->shape.members > 1)
        ud_job_explain(run->job, "batch: %zu members in one run", equation->shape.members);
    run->plan->engine->explain(run->plan->state, run->job);
}

typedef struct attempt_call {
    ud_wave_run *run;
    undula_status (*attempt)(ud_wave_run *);
    bool relaxes;
} attempt_call;

static undula_status attempt_once(ud_job *job, void *context)
{
    const attempt_call *call = context;
    ud_wave_run *run = call->run;
    run->course = (ud_wave_course){0};
    run->is_fetched = false;
    run->plan->crew = (ud_wave_crew){job->threads, &job->monitor, .job = job};
    undula_status status = call->attempt(run);
    job->work =
        ud_wave_workload(run, call->relaxes, (double)(run->course.steps + run->rejected_steps));
    job->is_disturbed |= run->on_step.function || run->on_potential.function ||
                         run->checkpoint.path || run->model.batch.axes.dtype;
    bool hands_over = status == UNDULA_EUNSUPPORTED || status == UNDULA_EBACKEND;
    if (hands_over) ud_wave_plan_drop(run->plan);
    if (!hands_over || !run->is_committed) return status;
    return ud_fail(UNDULA_EFAILED, "%s; the run had begun, so start it again on the backend cpu",
                   undula_last_error());
}

undula_status ud_wave_run_on_backend(ud_wave_run *run, bool relaxes, double steps,
                                     undula_status (*attempt)(ud_wave_run *))
{
    ud_job_wish wish = {.precision = ud_dtype_precision(run->model.in.dtype),
                        .checks = &ud_wave_checks,
                        .work = ud_wave_workload(run, relaxes, steps)};
    return ud_job_run(run->job, &wish, attempt_once, &(attempt_call){run, attempt, relaxes});
}

void ud_wave_run_free(ud_wave_run *run)
{
    ud_wave_model_free(&run->model);
    ud_wave_records_free(&run->records);
    ud_wave_looks_free(&run->looks);
    ud_free(run->checkpoint.path);
    ud_free(run->powers);
}
