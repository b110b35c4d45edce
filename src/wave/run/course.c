#include "wave/run/course.h"

#include <math.h>

#define MAX_STEPS 1e12

void ud_wave_course_set_step(ud_wave_course *course, double step)
{
    if (step != course->step)
        *course = (ud_wave_course){course->z, course->z, step, .steps = course->steps};
}

undula_status ud_wave_course_next(const ud_wave_course *course, const ud_wave_model *model,
                                  ud_wave_step *step, ud_wave_course *after)
{
    bool in_medium = course->z < model->medium_length;
    double end = in_medium ? fmin(model->z, model->medium_length) : model->z;
    double length = end - course->anchor;
    double whole = floor(length / course->step + UD_WAVE_STEP_SLACK);
    if (!(whole <= MAX_STEPS))
        return ud_fail_because(UNDULA_ELIMIT, "delta_z",
                               "%g%s in steps of %g%s is %.3g steps, over the limit of %g; check "
                               "the units, or give a longer delta_z",
                               length, model->solver->unit, course->step, model->solver->unit,
                               whole, MAX_STEPS);
    double rest = whole > 0 ? length - whole * course->step : length;
    bool is_whole = (double)course->since_anchor < whole;
    *step = (ud_wave_step){.scheme = model->scheme,
                           .from = course->z,
                           .length = is_whole ? course->step : rest,
                           .in_medium = in_medium,
                           .is_noisy = true,
                           .index = course->steps};
    *after = *course;
    after->steps++;
    after->since_anchor++;
    after->z = fmin(end, after->anchor + (double)after->since_anchor * after->step);
    if (!is_whole || after->z == end ||
        ((double)after->since_anchor == whole && rest <= UD_WAVE_STEP_SLACK * course->step)) {
        after->z = after->anchor = end;
        after->since_anchor = 0;
    }
    return UNDULA_OK;
}
