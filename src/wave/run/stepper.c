/* What every scheme needs: responses, the potential of the moment, the drive and the noise. */
#include "wave/run/stepper.h"

#include <math.h>

undula_status ud_wave_stepper_begin(ud_wave_stepper *stepper, const ud_wave_plan *plan,
                                    ud_wave_model *model)
{
    *stepper = (ud_wave_stepper){.plan = plan,
                                 .model = model,
                                 .sign = model->delta_z < 0 ? -1 : 1,
                                 .potential_at = NAN,
                                 .frames = {SIZE_MAX, SIZE_MAX}};
    UD_TRY(plan->engine->begin(plan->state, &model->equation));
    if (model->equation.shape.potential_planes == 0 || ud_wave_potential_varies(&model->potential))
        return UNDULA_OK;
    return plan->engine->load_potential(plan->state, -1, &model->potential.stack);
}

undula_status ud_wave_take_step(ud_wave_stepper *stepper, const ud_wave_step *step)
{
    return step->scheme == UD_WAVE_RK4 ? ud_wave_rk4_step(stepper, step)
                                       : ud_wave_split_step(stepper, step);
}

/* The slot of an open diffraction is the last one used, and so is never the one to go. */
undula_status ud_wave_find_slot(ud_wave_stepper *stepper, ud_wave_response response, int *slot)
{
    int oldest = 0;
    for (*slot = 0; *slot < stepper->plan->slots; ++*slot) {
        const ud_wave_response *held = &stepper->slots[*slot];
        if (stepper->slot_uses[*slot] > 0 && held->kind == response.kind &&
            held->amount == response.amount)
            break;
        if (stepper->slot_uses[*slot] < stepper->slot_uses[oldest]) oldest = *slot;
    }
    if (*slot == stepper->plan->slots) {
        *slot = oldest;
        stepper->slot_uses[oldest] = 0;
        stepper->slots[oldest] = response;
        UD_TRY(stepper->plan->engine->set_slot(stepper->plan->state, oldest, response));
    }
    stepper->slot_uses[*slot] = ++stepper->uses;
    return UNDULA_OK;
}

/* Beyond the frames the potential stays as it is. But Yoshida's steps overshoot the run's ends, and
 * keep their order only if it goes on changing there. */
static undula_status blend_frames(ud_wave_stepper *stepper, double z)
{
    const ud_wave_plan *plan = stepper->plan;
    ud_wave_model *model = stepper->model;
    size_t low = 0, high = (size_t)model->potential.frames.shape[0] - 1;
    if (ud_wave_frame_position(model, low) > 0) z = fmax(z, ud_wave_frame_position(model, low));
    if (ud_wave_frame_position(model, high) < model->z)
        z = fmin(z, ud_wave_frame_position(model, high));
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(ud_wave_frame_position(model, middle) <= z ? &low : &high) = middle;
    }
    for (size_t frame = low; frame <= high; frame++) {
        if (stepper->frames[frame % 2] == frame) continue;
        ud_wave_potential_choose_frame(&model->potential, frame);
        UD_TRY(
            plan->engine->load_potential(plan->state, (int)(frame % 2), &model->potential.stack));
        stepper->frames[frame % 2] = frame;
    }
    double start = ud_wave_frame_position(model, low), weights[2];
    weights[high % 2] = (z - start) / (ud_wave_frame_position(model, high) - start);
    weights[low % 2] = 1 - weights[high % 2];
    return plan->engine->blend_potential(plan->state, weights);
}

undula_status ud_wave_move_potential(ud_wave_stepper *stepper, double z)
{
    ud_wave_model *model = stepper->model;
    if (!ud_wave_potential_varies(&model->potential) || z == stepper->potential_at)
        return UNDULA_OK;
    stepper->potential_at = z;
    if (model->potential.frames.dtype) return blend_frames(stepper, z);
    UD_TRY(ud_wave_potential_call(model, z));
    return stepper->plan->engine->load_potential(stepper->plan->state, -1, &model->potential.stack);
}

void ud_wave_add_drive(const ud_wave_stepper *stepper, const ud_wave_step *step, double weight,
                       double drive[UD_WAVE_DRIVES][2])
{
    const ud_wave_model *model = stepper->model;
    for (size_t i = 0; i < UD_WAVE_DRIVES; i++) {
        const undula_array *profile = &model->profiles[i];
        if (model->equation.members[0].drive[i] == UD_WAVE_NO_PLANE) continue;
        if (!profile->dtype) {
            drive[i][0] += weight;
            continue;
        }
        double entry = floor((step->from + step->length / 2) / fabs(model->delta_z));
        size_t at = (size_t)fmin(entry, (double)(profile->shape[0] - 1));
        drive[i][0] += weight * ud_array_real(profile, at);
        drive[i][1] += weight * ud_array_imag(profile, at);
    }
}

void ud_wave_set_noise(const ud_wave_stepper *stepper, const ud_wave_step *step,
                       ud_wave_local *local)
{
    if (!step->is_noisy || !stepper->model->equation.has_noise) return;
    local->noise = sqrt(step->length);
    local->step = step->index;
}
