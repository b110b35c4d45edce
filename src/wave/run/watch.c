/* Looks at a running field: for progress, and for NaN. */
#include <math.h>

#include "base/memory.h"
#include "wave/run/run.h"

#define BATCH_SECONDS 0.05   /* how long a device works between waits for it */
#define POINTS_PER_LOOK 4096 /* of work, for each point that a look reads */

undula_status ud_wave_fail_not_finite(const ud_wave_run *run, size_t plane)
{
    const ud_wave_solver *solver = run->model.solver;
    return ud_fail_because(UNDULA_EFAILED, "overflow",
                           "the field has become infinite or NaN by %s = %g%s%s; look for gain or "
                           "for loss under a negative or Yoshida step, shorten the step, and check "
                           "the units%s",
                           solver->position, run->course.z, solver->unit,
                           ud_wave_plane_label(&run->model, plane).text,
                           run->job->precision == UD_SINGLE ? " or use double precision" : "");
}

/* Diffraction carries a NaN to every point within a step, so one point of each plane tells. */
static undula_status check_finite(const ud_wave_run *run)
{
    const ud_wave_shape *shape = &run->model.equation.shape;
    const size_t first = 0;
    const ud_wave_lines corners = {&first, 1, ud_wave_plane_count(shape),
                                   ud_wave_point_count(&shape->grid)};
    double *pairs = ud_alloc(corners.length, 2 * sizeof *pairs);
    if (!pairs) return UNDULA_ENOMEM;
    undula_status status = run->plan->engine->fetch(run->plan->state, &corners, pairs);
    for (size_t i = 0; !status && i < 2 * corners.length; i++)
        if (!isfinite(pairs[i])) status = ud_wave_fail_not_finite(run, i / 2);
    ud_free(pairs);
    return status;
}

void ud_wave_watch_begin(ud_wave_run *run)
{
    const ud_device *device = run->job->device;
    size_t points = ud_array_count(run->out);
    uint64_t interval = 1 + POINTS_PER_LOOK / ud_wave_point_count(&run->model.equation.shape.grid);
    interval = UD_MIN(interval, 1 + (1 << 20) / points);
    /* Some milliseconds of any GPU's time. */
    if (device && ud_device_traits_of(device)->is_gpu)
        interval = 1 + (1 << 26) / UD_MAX(points, 1 << 16);
    run->watch = (ud_wave_watch){run->course.steps + interval, interval, ud_clock()};
}

undula_status ud_wave_watch_step(ud_wave_run *run)
{
    ud_wave_watch *watch = &run->watch;
    run->plan->crew.done = run->course.z / run->model.z;
    if (run->course.steps >= watch->next_step) {
        UD_TRY(check_finite(run));
        double now = ud_clock();
        if (run->job->engine == UD_DEVICE && now - watch->last_look < BATCH_SECONDS)
            watch->interval *= 2;
        watch->last_look = now;
        watch->next_step = run->course.steps + watch->interval;
    }
    return ud_progress(&run->job->monitor, run->plan->crew.done);
}
