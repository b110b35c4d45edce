/* How long a step may be, and how long it is if the caller does not say. */
#ifndef UD_WAVE_MODEL_STEP_SIZE_H
#define UD_WAVE_MODEL_STEP_SIZE_H

#include "wave/model/survey.h"

#define UD_WAVE_YOSHIDA_OUTER 1.35120719195965763405 /* 1 / (2 - cbrt 2) */
#define UD_WAVE_YOSHIDA_INNER (1 - 2 * UD_WAVE_YOSHIDA_OUTER)

typedef struct ud_wave_bound {
    double step;
    const char *reason; /* follows "where" or "because" */
} ud_wave_bound;

/* Whether the parts of a splitting commute, so that a step of any length is exact. */
bool ud_wave_is_exact(const ud_wave_model *model, bool in_medium);

/* The e-folds by which a backward stage raises the power in an absorber, over the step's length. */
double ud_wave_backward_gain(const ud_wave_model *model);

/* Beyond the first, a step is not safe. Beyond the second, not even an error estimate is. */
ud_wave_bound ud_wave_safe_step(const ud_wave_model *model, const ud_wave_survey *survey);
double ud_wave_stable_step(const ud_wave_model *model, const ud_wave_survey *survey);

ud_wave_bound ud_wave_default_step(const ud_wave_model *model, const ud_wave_survey *survey);

#endif
