#include "wave/model/step_size.h"

#include <math.h>

#include "wave/response.h"

#define PI (UD_WAVE_TURN / 2)
#define MARGIN 0.9
#define RK4_REACH 2.83     /* of its region of stability along the imaginary axis */
#define RK4_KERR_REACH 1.5 /* less, as a ripple turns faster than its background */

static ud_wave_bound tighter(ud_wave_bound bound, double step, const char *reason)
{
    return step < bound.step ? (ud_wave_bound){step, reason} : bound;
}

bool ud_wave_is_exact(const ud_wave_model *model, bool in_medium)
{
    const ud_wave_equation *equation = &model->equation;
    const ud_wave_shape *shape = &equation->shape;
    if (model->scheme == UD_WAVE_RK4 || shape->potential_planes > 0 || shape->drive_planes > 0 ||
        equation->has_noise)
        return false;
    bool has_loss = in_medium && equation->has_loss;
    bool alike = equation->curvature[0][0] == equation->curvature[1][0] && !equation->has_offset;
    if (equation->has_rabi && (!alike || has_loss)) return false;
    bool is_uniform = shape->map_planes == 0 && !equation->has_saturation;
    return !(in_medium && equation->has_kerr) && (!has_loss || is_uniform);
}

/* The largest gap between the rates at which diffraction turns two modes. */
static double fastest_diffraction(const ud_wave_equation *equation)
{
    double fastest = 0;
    for (size_t j = 0; j < equation->shape.components; j++) {
        double sum = 0;
        for (size_t axis = 0; axis < equation->shape.grid.rank; axis++)
            sum += fabs(ud_wave_axis_rate(equation, j, axis, equation->shape.grid.size[axis] / 2));
        fastest = fmax(fastest, 2 * sum / (1 + sqrt(1 + equation->bend[j] * sum)));
    }
    return fastest;
}

static ud_wave_bound rk4_limit(const ud_wave_model *model, const ud_wave_survey *survey)
{
    const ud_wave_potential *potential = &model->potential;
    double linear = fastest_diffraction(&model->equation) + potential->peak_turning +
                    survey->peak_mixing + (potential->peak_absorption + survey->peak_loss) / 2;
    return (ud_wave_bound){1 / (linear / RK4_REACH + survey->peak_kerr / RK4_KERR_REACH),
                           "RK4 is at the edge of its stability"};
}

double ud_wave_backward_gain(const ud_wave_model *model)
{
    if (model->scheme != UD_WAVE_YOSHIDA) return 0;
    /* The share of N that runs backwards, which is more where its halves cannot join. */
    bool joins = !model->equation.has_rabi && model->equation.shape.drive_planes == 0;
    double backwards = -(UD_WAVE_YOSHIDA_INNER + (joins ? UD_WAVE_YOSHIDA_OUTER : 0)) / 2;
    return backwards * model->potential.peak_absorption;
}

/* `finest_turn` is the angle that the grid's finest mode may turn by. */
static ud_wave_bound splitting_limit(const ud_wave_model *model, const ud_wave_survey *survey,
                                     double finest_turn)
{
    ud_wave_bound limit = {INFINITY, NULL};
    if (ud_wave_is_exact(model, true)) return limit;
    limit = tighter(limit, PI / (survey->phase_rate + survey->peak_mixing),
                    "the medium turns the phase by pi in one step");
    limit = tighter(limit, finest_turn / fastest_diffraction(&model->equation),
                    "the grid's finest mode turns by a radian in one step");
    if (model->scheme != UD_WAVE_YOSHIDA) return limit;
    limit.step /= -UD_WAVE_YOSHIDA_INNER;
    return tighter(limit, 1 / ud_wave_backward_gain(model),
                   "Yoshida's backward steps through the absorber multiply power by e");
}

ud_wave_bound ud_wave_safe_step(const ud_wave_model *model, const ud_wave_survey *survey)
{
    if (model->scheme == UD_WAVE_RK4) return rk4_limit(model, survey);
    ud_wave_bound limit = splitting_limit(model, survey, 1);
    if (ud_wave_is_exact(model, true)) return limit;
    double stretch = model->scheme == UD_WAVE_YOSHIDA ? -UD_WAVE_YOSHIDA_INNER : 1;
    return tighter(limit, 0.025 / (survey->peak_loss * stretch),
                   "loss takes 2.5% of the power in one step");
}

double ud_wave_stable_step(const ud_wave_model *model, const ud_wave_survey *survey)
{
    bool is_rk4 = model->scheme == UD_WAVE_RK4;
    return MARGIN * (is_rk4 ? rk4_limit(model, survey) : splitting_limit(model, survey, PI)).step;
}

ud_wave_bound ud_wave_default_step(const ud_wave_model *model, const ud_wave_survey *survey)
{
    ud_wave_bound step = {model->z / 10, "it is a tenth of the run"};
    if (model->potential.callback.function)
        step = (ud_wave_bound){model->z / 100, "it is a hundredth of a run whose potential varies"};
    double rate = survey->phase_rate + survey->peak_mixing;
    if (model->scheme == UD_WAVE_RK4)
        step = tighter(step, 0.02 / (rate + survey->peak_loss + survey->diffraction_rate),
                       "the field changes by 2% in one step");
    else if (!ud_wave_is_exact(model, true))
        step = tighter(step, 0.1 / rate, "the medium turns the phase by 0.1 rad in one step");
    for (int64_t i = 1; model->potential.frames.dtype && i < model->potential.frames.shape[0];
         i++) {
        double from = ud_wave_frame_position(model, (size_t)i - 1);
        double to = ud_wave_frame_position(model, (size_t)i);
        if (to > 0 && from < model->z)
            step = tighter(step, to - from, "it is the least gap between the potential's frames");
    }
    ud_wave_bound limit = ud_wave_safe_step(model, survey);
    return step.step > limit.step ? (ud_wave_bound){MARGIN * limit.step, limit.reason} : step;
}
