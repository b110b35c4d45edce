/* Foretells where a field would reach the side of the box in free flight, since a long step can
 * carry it across unseen. Each mode of a line is a ray, which starts at the mode's mean position
 * and moves at its group velocity. */
#include <complex.h>
#include <math.h>

#include "base/memory.h"
#include "base/norm.h"
#include "runtime/fft.h"
#include "wave/run/run.h"

#define LINES 5
#define STAGES 256 /* of the rest of the run */
#define WRAPPED_SHARE 1e-3
#define BACKGROUND_FACTOR 4 /* a faint background may cross as it likes */
#define LIT_SHARE 1e-3      /* of a line's peak */

typedef struct flight {
    const ud_wave_run *run;
    size_t component, axis, size;
    ud_host_fft *fft;
    double complex *modes, *moments; /* the transforms of E and of x E */

    double power, crossing[STAGES];
    double last_position; /* times power, at the run's end */
} flight;

static void find_lit_ends(const double complex *line, size_t size, double ends[2])
{
    double peak = 0;
    for (size_t i = 0; i < size; i++) peak = UD_MAX(peak, ud_norm(line[i]));
    size_t first = 0, last = size - 1;
    while (first < last && ud_norm(line[first]) < LIT_SHARE * peak) first++;
    while (first < last && ud_norm(line[last]) < LIT_SHARE * peak) last--;
    ends[0] = ud_wave_coordinate(first, size);
    ends[1] = ud_wave_coordinate(last, size);
}

static void add_line(flight *job, const double complex *line)
{
    const ud_wave_run *run = job->run;
    double ends[2], distance = run->stepper.sign * (run->model.z - run->course.z);
    find_lit_ends(line, job->size, ends);
    for (size_t i = 0; i < job->size; i++) {
        job->modes[i] = line[i];
        job->moments[i] = line[i] * ud_wave_coordinate(i, job->size);
    }
    ud_host_fft_run(job->fft, job->modes, job->modes);
    ud_host_fft_run(job->fft, job->moments, job->moments);
    for (size_t mode = 0; mode < job->size; mode++) {
        double power = ud_norm(job->modes[mode]);
        if (!(power > 0)) continue;
        /* Where beams interfere, a faint mode's mean position can lie outside all of them. */
        double start = creal(job->moments[mode] * conj(job->modes[mode])) / power;
        start = fmin(fmax(start, ends[0]), ends[1]);
        double cycles = ud_wave_cycles(mode, job->size) * (2 * mode < job->size ? 1 : -1);
        double travel =
            distance * ud_wave_speed(&run->model.equation, job->component, job->axis, cycles);
        job->power += power;
        job->last_position += power * (start + travel);
        if (!(fabs(start + travel) > 0.5)) continue;
        double stage = STAGES * (copysign(0.5, travel) - start) / travel;
        job->crossing[(size_t)fmin(fmax(stage, 0), STAGES - 1)] += power;
    }
}

/* Where this much power has crossed. */
static double position_of(const flight *job, double power)
{
    size_t stages = 0;
    while (stages < STAGES && power > 0) power -= job->crossing[stages++];
    double z = job->run->course.z;
    return z + (job->run->model.z - z) * (double)stages / STAGES;
}

/* A medium can hold a beam together, but only a potential or another beam can turn it. */
static bool is_certain(const flight *job)
{
    const ud_wave_run *run = job->run;
    const ud_wave_shape *shape = &run->model.equation.shape;
    if (run->on_step.function) return false;
    if (ud_wave_is_exact(&run->model, run->course.z < run->model.medium_length)) return true;
    return shape->potential_planes == 0 && shape->map_planes == 0 && shape->components == 1 &&
           !run->model.equation.blur_spectrum && fabs(job->last_position) > job->power / 2;
}

static void conclude(ud_wave_run *run, const flight *job, size_t plane)
{
    double crossed = 0, background = run->looks.histories[plane].first_rim[job->axis];
    for (size_t stage = 0; stage < STAGES; stage++) crossed += job->crossing[stage];
    double limit = job->power * fmax(WRAPPED_SHARE, BACKGROUND_FACTOR * background);
    if (!(crossed > limit)) return;
    if (is_certain(job))
        ud_wave_report_finding(run, UD_WAVE_WRAPPED,
                               (ud_wave_finding){UD_WAVE_FORETOLD, plane, job->axis,
                                                 position_of(job, crossed / 2),
                                                 crossed / job->power});
    else
        run->looks.extra_z[job->axis] = position_of(job, crossed / 2);
}

undula_status ud_wave_foretell(ud_wave_run *run, const ud_wave_spectrum *spectrum, size_t axis)
{
    const ud_wave_shape *shape = &run->model.equation.shape;
    size_t size = shape->grid.size[axis];
    const ud_wave_probe probe = {run->plan, run->looks.moments, axis, size,
                                 .lines = size == ud_wave_point_count(&shape->grid) ? 1 : LINES};
    flight job = {run,
                  spectrum->plane % shape->components,
                  axis,
                  size,
                  .modes = ud_alloc(size, sizeof *job.modes),
                  .moments = ud_alloc(size, sizeof *job.moments)};
    double *pairs = NULL;
    undula_status status = job.modes && job.moments ? UNDULA_OK : UNDULA_ENOMEM;
    if (!status) status = ud_wave_probe_lines(&probe, spectrum, 1, &pairs);
    if (!status)
        status = ud_host_fft_create(&(ud_fft_shape){UD_DOUBLE, 1, {size}, 1}, UD_FFT_FORWARD, true,
                                    &job.fft);
    for (size_t line = 0; !status && line < probe.lines; line++)
        add_line(&job, (const double complex *)pairs + line * size);
    if (!status) conclude(run, &job, spectrum->plane);
    ud_host_fft_destroy(job.fft);
    ud_free(job.modes);
    ud_free(job.moments);
    ud_free(pairs);
    return status;
}
