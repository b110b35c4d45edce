#include "wave/run/growth.h"

#include <math.h>

#define SAMPLES 8                 /* of a potential that is a function */
#define GOLDEN 0.6180339887498949 /* its multiples do not all fall on the zeros of a wave */
#define MOST_E_FOLDS 100
#define GROWN 2 /* a factor, of power or of a rate */

/* Only where nothing can take back what the gain gives. */
static double amplification(const ud_wave_model *model, size_t plane)
{
    const ud_wave_equation *equation = &model->equation;
    if (equation->has_rabi || equation->shape.potential_parts == 2) return 1;
    const double *value = equation->members[plane / equation->shape.components].value;
    double gain = -value[UD_WAVE_LOSS + plane % equation->shape.components];
    return exp(fmin(fmax(gain, 0) * fmin(model->z, model->medium_length), MOST_E_FOLDS) / 2);
}

static undula_status survey_amplified(ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    ud_wave_stack field = {0};
    UD_TRY(ud_wave_stack_as_field(model, &model->in, &field));
    bool differs = ud_wave_potential_varies(&model->potential);
    for (size_t plane = 0; plane < field.count; plane++) {
        double factor = amplification(model, plane);
        field.planes[plane].scale = factor * model->input.planes[plane].scale;
        differs |= factor > 1;
    }
    undula_status status =
        differs ? ud_wave_survey_field(model, &run->plan->crew, &field, &run->survey) : UNDULA_OK;
    ud_wave_stack_free(&field);
    return status;
}

/* The field that a force builds up, over that force. It grows until the medium ends, or loss
 * balances the force, or its own Kerr shift takes it out of resonance. */
static double build_up(const ud_wave_model *model, const ud_wave_member *member, double force)
{
    const ud_wave_equation *equation = &model->equation;
    double kerr = 0;
    for (size_t i = UD_WAVE_KERR; i < UD_WAVE_SATURATION; i++) {
        kerr = fmax(kerr, fabs(member->value[i]));
        if (member->map[i] != UD_WAVE_NO_PLANE)
            kerr = fmax(kerr, ud_wave_plane_peak(&equation->maps.planes[member->map[i]],
                                                 &equation->shape.grid));
    }
    double loss = fmin(member->value[UD_WAVE_LOSS], member->value[UD_WAVE_LOSS + 1]);
    double time = fmin(fmin(model->z, model->medium_length), loss > 0 ? 2 / loss : INFINITY);
    return fmin(time, cbrt(4 / (kerr * force * force)));
}

/* Both components are taken to have the drive's shape. */
static undula_status survey_driven(ud_wave_run *run, size_t drive)
{
    const ud_wave_model *model = &run->model;
    const ud_wave_equation *equation = &model->equation;
    if (equation->members[0].drive[drive] == UD_WAVE_NO_PLANE) return UNDULA_OK;
    ud_wave_stack field = {0};
    UD_TRY(ud_wave_stack_as_field(model, &model->in, &field));
    for (size_t i = 0; i < equation->shape.members; i++) {
        ud_wave_plane plane = equation->drives.planes[equation->members[i].drive[drive]];
        double force = ud_wave_plane_peak(&plane, &equation->shape.grid);
        plane.scale = build_up(model, &equation->members[i], force);
        field.planes[2 * i] = field.planes[2 * i + 1] = plane;
    }
    undula_status status = ud_wave_survey_field(model, &run->plan->crew, &field, &run->survey);
    ud_wave_stack_free(&field);
    return status;
}

/* Under the potential as it now is. */
static undula_status survey_grown(ud_wave_run *run)
{
    UD_TRY(survey_amplified(run));
    UD_TRY(survey_driven(run, UD_WAVE_PUMP));
    return survey_driven(run, UD_WAVE_PROBE);
}

/* Those that the run feels. This and the next leave the potential as it was. */
static undula_status survey_frames(ud_wave_run *run)
{
    ud_wave_model *model = &run->model;
    for (size_t frame = (size_t)model->potential.frames.shape[0]; frame-- > 0;) {
        if (frame > 0 && ud_wave_frame_position(model, frame - 1) >= model->z) continue;
        ud_wave_potential_choose_frame(&model->potential, frame);
        UD_TRY(survey_grown(run));
    }
    return UNDULA_OK;
}

static undula_status survey_function(ud_wave_run *run)
{
    ud_wave_model *model = &run->model;
    for (int i = SAMPLES; i >= 0; i--) {
        UD_TRY(ud_wave_potential_call(model, model->z * (i == SAMPLES ? 1 : fmod(i * GOLDEN, 1))));
        ud_wave_potential_raise_peaks(model, &model->potential.values);
        UD_TRY(survey_grown(run));
    }
    return UNDULA_OK;
}

undula_status ud_wave_foresee_growth(ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    if (!(model->z > 0) || !isnan(model->delta_z) || !isnan(model->tolerance)) return UNDULA_OK;
    if (model->potential.frames.dtype) return survey_frames(run);
    return model->potential.callback.function ? survey_function(run) : survey_grown(run);
}

undula_status ud_wave_warn_if_outgrown(ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    bool has_changed = run->summary.power_out > GROWN * run->summary.power_in ||
                       ud_wave_potential_varies(&model->potential);
    bool is_heard = run->job->monitor.callbacks.notice && !run->warned_of_step;
    if (!has_changed || !is_heard || !isnan(model->tolerance)) return UNDULA_OK;
    ud_wave_stack output = {0};
    ud_wave_survey end = {0};
    UD_TRY(ud_wave_stack_as_field(model, run->out, &output));
    undula_status status = ud_wave_survey_field(model, &run->plan->crew, &output, &end);
    ud_wave_stack_free(&output);
    double step = fmin(fabs(run->summary.delta_z), fmin(model->z, model->medium_length));
    double most = isnan(model->delta_z) ? 1 : UD_WAVE_TURN / 2;
    if (!status && end.phase_rate > GROWN * run->survey.phase_rate && end.phase_rate * step > most)
        ud_notice(&run->job->monitor,
                  "by the run's end the medium turns the phase by %.2g rad in a step of %g%s, far "
                  "more than at its start; give a shorter delta_z, or a tolerance",
                  end.phase_rate * step, step, model->solver->unit);
    return status;
}
