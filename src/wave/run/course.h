/* Where a run is, and the step that comes next. A run is split at the medium's end, and each part
 * ends with a short step if it needs one. */
#ifndef UD_WAVE_RUN_COURSE_H
#define UD_WAVE_RUN_COURSE_H

#include "wave/run/stepper.h"

#define UD_WAVE_STEP_SLACK 1e-9 /* a remainder below this share of a step is rounding */

/* Positions are multiples of the step from an anchor, so that no rounding adds up. */
typedef struct ud_wave_course {
    double z, anchor;
    double step; /* its size */
    uint64_t since_anchor, steps;
} ud_wave_course;

void ud_wave_course_set_step(ud_wave_course *course, double step);

/* The next step of field 0, and the course after it. The run must not be at its end. */
undula_status ud_wave_course_next(const ud_wave_course *course, const ud_wave_model *model,
                                  ud_wave_step *step, ud_wave_course *after);

#endif
