/* When to look. */
#include <math.h>

#include "base/memory.h"
#include "wave/run/run.h"

/* Steps between looks start at the first number and grow with the run. They pass the second only
 * if nothing can cross a share of the box, the third, in that time. */
#define FEWEST_STEPS 20
#define MANY_STEPS 64
#define UNSEEN_TRAVEL (1.0 / 16)
#define GROWTH 16

#define POINTS_PER_SPECTRA (1 << 20) /* of work, beside which they cost nothing */

bool ud_wave_is_worth_a_look(const ud_wave_run *run, size_t plane, size_t axis)
{
    const ud_wave_equation *equation = &run->model.equation;
    double total = run->looks.moments[plane].total;
    return total > 0 && isfinite(total) && equation->shape.grid.size[axis] > 1 &&
           equation->curvature[plane & (equation->shape.components - 1)][axis] != 0;
}

static double fastest_speed(const ud_wave_equation *equation)
{
    double fastest = 0;
    for (size_t j = 0; j < equation->shape.components; j++)
        for (size_t axis = 0; axis < equation->shape.grid.rank; axis++)
            fastest = fmax(fastest, ud_wave_top_speed(equation, j, axis));
    return fastest;
}

void ud_wave_looks_schedule(ud_wave_run *run)
{
    ud_wave_looks *looks = &run->looks;
    double crossing = UNSEEN_TRAVEL / (fastest_speed(&run->model.equation) * run->course.step);
    while (looks->next_step <= run->course.steps) {
        uint64_t grown = FEWEST_STEPS + looks->next_step / GROWTH;
        uint64_t gap = (uint64_t)fmin((double)grown, fmax(MANY_STEPS, crossing));
        /* Once the gap has stopped growing, a resumed run passes over all of them at once. */
        looks->next_step +=
            gap * (gap < grown ? 1 + (run->course.steps - looks->next_step) / gap : 1);
    }
    for (size_t i = 0; i < UD_COUNT(looks->extra_z); i++)
        if (looks->extra_z[i] <= run->course.z) looks->extra_z[i] = INFINITY;
}

static undula_status foretell(ud_wave_run *run, const ud_wave_spectrum *fastest)
{
    const ud_wave_equation *equation = &run->model.equation;
    double unseen = run->model.z - run->course.z;
    if (!ud_wave_may_leap(run)) unseen = fmin(unseen, MANY_STEPS * run->course.step);
    for (size_t axis = 0; axis < equation->shape.grid.rank; axis++) {
        size_t component = fastest[axis].plane % equation->shape.components;
        double speed = ud_wave_speed(equation, component, axis, fastest[axis].rms_cycles);
        if (fabs(speed) * unseen > UNSEEN_TRAVEL && !run->looks.findings[UD_WAVE_WRAPPED].evidence)
            UD_TRY(ud_wave_foretell(run, &fastest[axis], axis));
    }
    return UNDULA_OK;
}

/* On a small grid they cost several steps, so they thin out as the run goes on. */
static bool are_spectra_due(const ud_wave_run *run)
{
    uint64_t last = run->looks.last_spectra, since = run->course.steps - last;
    return run->course.z == run->model.z || since >= last / (GROWTH / 2) ||
           (double)since * (double)ud_array_count(run->out) >= POINTS_PER_SPECTRA;
}

static undula_status look(ud_wave_run *run, bool starts_a_part)
{
    ud_wave_looks *looks = &run->looks;
    UD_TRY(run->plan->engine->measure(run->plan->state, looks->moments));
    for (size_t plane = 0; plane < run->model.input.count; plane++)
        if (isnan(looks->moments[plane].total)) return ud_wave_fail_not_finite(run, plane);
    ud_wave_update_histories(run);
    looks->last_z = run->course.z;
    ud_wave_spectrum fastest[UD_WAVE_AXES] = {0};
    if (starts_a_part || are_spectra_due(run)) {
        looks->last_spectra = run->course.steps;
        UD_TRY(ud_wave_check_spectra(run, fastest));
    }
    if (looks->findings[UD_WAVE_UNSTABLE].evidence) return UNDULA_OK;
    if (run->course.steps > 0) UD_TRY(ud_wave_check_rims(run));
    return starts_a_part ? foretell(run, fastest) : UNDULA_OK;
}

undula_status ud_wave_looks_begin(ud_wave_run *run)
{
    ud_wave_looks *looks = &run->looks;
    ud_wave_looks_free(looks);
    /* Noise fills the box and the spectrum on purpose. */
    if (!run->job->monitor.callbacks.notice || run->model.equation.has_noise) return UNDULA_OK;
    looks->histories = ud_alloc_zeroed(run->model.input.count, sizeof *looks->histories);
    if (looks->histories) looks->moments = ud_alloc(run->model.input.count, sizeof *looks->moments);
    if (!looks->moments) return UNDULA_ENOMEM;
    if (run->model.z < 2 * FEWEST_STEPS * run->course.step * (1 - UD_WAVE_STEP_SLACK))
        looks->extra_z[UD_WAVE_AXES] = run->model.z / 2 * (1 - UD_WAVE_STEP_SLACK);
    ud_wave_looks_schedule(run);
    return look(run, true);
}

undula_status ud_wave_look_if_due(ud_wave_run *run)
{
    ud_wave_looks *looks = &run->looks;
    double z = run->course.z;
    if (!looks->moments || looks->findings[UD_WAVE_UNSTABLE].evidence) return UNDULA_OK;
    bool leaves_medium = z == run->model.medium_length && z < run->model.z;
    bool is_due = run->course.steps >= looks->next_step || z == run->model.z || leaves_medium;
    for (size_t i = 0; i < UD_COUNT(looks->extra_z); i++) is_due |= z >= looks->extra_z[i];
    if (!is_due) return UNDULA_OK;
    ud_wave_looks_schedule(run);
    return look(run, leaves_medium);
}

/* The findings stay, so that an attempt on another backend does not repeat them. */
void ud_wave_looks_free(ud_wave_looks *looks)
{
    ud_free(looks->moments);
    ud_free(looks->histories);
    ud_wave_looks kept = {0};
    for (size_t i = 0; i < UD_WAVE_TOPICS; i++) kept.findings[i] = looks->findings[i];
    *looks = kept;
}
