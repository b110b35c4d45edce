#include <math.h>

#include "runtime/fft.h"
#include "wave/run/run.h"

#define NOTICEABLE_WORK 1e6 /* points times steps */
#define SETUP_STEPS 8       /* what the rest of a call is worth */
#define SHORTEST_SLOW_SIDE 64

static char axis_letter(const ud_wave_model *model, size_t axis)
{
    size_t spoken = 0;
    while (ud_wave_axis_of(&model->equation.shape.grid, spoken) != axis) spoken++;
    return model->solver->axes[spoken];
}

static ud_label percentage(double share)
{
    ud_label label;
    ud_format(label.text, sizeof label.text, share < 0.009 ? "%.1g%%" : "%.0f%%",
              100 * fmin(share, 1));
    return label;
}

static void tell_rough(const ud_wave_run *run, ud_wave_finding found, const char *where)
{
    const char *remedy = found.z == 0 ? "use more points or a smoother input"
                         : found.evidence == UD_WAVE_SEEN_WITH_LONG_STEP
                             ? "shorten the step, which is long enough to be the cause, and if "
                               "that does not help use more points"
                             : "use more points or a smaller window";
    ud_notice(&run->job->monitor,
              "the spectrum reaches the grid's edge %s: about %s of the power is above 0.8 of the "
              "Nyquist wavenumber, so the field is not resolved; %s",
              where, percentage(found.share).text, remedy);
}

static void tell_unstable(const ud_wave_run *run, ud_wave_finding found, const char *where)
{
    ud_notice(&run->job->monitor,
              "the step is unstable: %s has put about %s of the power into ripples %s; use a "
              "delta_z below %.3g%s, since more points would make it worse",
              run->model.scheme == UD_WAVE_RK4 ? "RK4's instability" : "the split-step instability",
              percentage(found.share).text, where, run->safe_step.step, run->model.solver->unit);
}

static void tell_wrapped(const ud_wave_run *run, ud_wave_finding found, const char *where)
{
    const char *fact = found.evidence == UD_WAVE_FORETOLD ? "crosses its side before the run ends"
                       : found.evidence == UD_WAVE_SEEN   ? "is at its sides"
                                                          : "is getting through the absorber";
    ud_notice(&run->job->monitor,
              "power wraps round the box %s: about %s of it %s, and comes back in opposite; %s",
              where, percentage(found.share).text, fact,
              found.evidence == UD_WAVE_SEEN_PAST_ABSORBER
                  ? "make the absorber wider or stronger"
                  : "widen the window, or set absorber to 0.1 or so");
}

void ud_wave_report_finding(ud_wave_run *run, ud_wave_topic topic, ud_wave_finding finding)
{
    static void (*const tell[])(const ud_wave_run *, ud_wave_finding, const char *) = {
        [UD_WAVE_ROUGH] = tell_rough,
        [UD_WAVE_UNSTABLE] = tell_unstable,
        [UD_WAVE_WRAPPED] = tell_wrapped,
    };
    const ud_wave_model *model = &run->model;
    if (run->looks.findings[topic].evidence || !finding.evidence) return;
    run->looks.findings[topic] = finding;
    ud_label when = {"already in the input"};
    if (finding.z > 0)
        ud_format(when.text, sizeof when.text, "by %s = %.3g%s", model->solver->position, finding.z,
                  model->solver->unit);
    char where[3 * sizeof when.text];
    ud_format(where, sizeof where, "along %c%s, %s", axis_letter(model, finding.axis),
              ud_wave_plane_label(model, finding.plane).text, when.text);
    tell[topic](run, finding, where);
}

static size_t largest_prime_factor(size_t number)
{
    for (size_t factor = 2; factor * factor <= number; factor++)
        while (number % factor == 0 && number > factor) number /= factor;
    return number;
}

/* The largest prime that the backend's transforms take without padding. */
static size_t largest_fast_prime(const ud_job *job)
{
    return job->engine == UD_CPU ? 7 : job->engine == UD_DEVICE ? 13 : SIZE_MAX;
}

void ud_wave_warn_if_slow(ud_wave_run *run, double steps)
{
    const ud_wave_grid *grid = &run->model.equation.shape.grid;
    if (run->warned_of_size ||
        (double)ud_array_count(run->out) * (steps + SETUP_STEPS) < NOTICEABLE_WORK)
        return;
    ud_wave_grid better = *grid;
    size_t worst = 0;
    for (size_t axis = 0; axis < grid->rank; axis++) {
        size_t size = grid->size[axis], prime = largest_prime_factor(size);
        if (size < SHORTEST_SLOW_SIDE || prime <= largest_fast_prime(run->job)) continue;
        better.size[axis] = 16 * ud_fft_good_size((size + 15) / 16); /* whole vectors */
        worst = UD_MAX(worst, prime);
    }
    if (!worst) return;
    run->warned_of_size = true;
    ud_notice(&run->job->monitor,
              "a grid of %s points is slow, because a side has the prime factor %zu; use %s%s",
              ud_wave_grid_label(grid).text, worst, ud_wave_grid_label(&better).text,
              run->job->device ? " (powers of two are the fastest on a device)" : "");
}
