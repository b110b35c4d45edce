/* The potential: fixed, in frames, or from a callback. */
#include <math.h>
#include <string.h>

#include "wave/model/broadcast.h"
#include "wave/model/model.h"
#include "wave/model/settings.h"

static void point_at(ud_wave_potential *potential, void *data)
{
    const char *old = potential->values.data;
    for (size_t i = 0; i < potential->stack.count; i++) {
        ud_wave_plane *plane = &potential->stack.planes[i];
        plane->data = (const char *)data + ((const char *)plane->data - old);
    }
    potential->values.data = data;
}

void ud_wave_potential_choose_frame(ud_wave_potential *potential, size_t frame)
{
    size_t bytes = ud_array_count(&potential->values) * ud_dtype_bytes(potential->values.dtype);
    point_at(potential, (char *)potential->frames.data + frame * bytes);
}

double ud_wave_frame_position(const ud_wave_model *model, size_t frame)
{
    const ud_wave_potential *potential = &model->potential;
    if (potential->positions.dtype) return ud_array_real(&potential->positions, frame);
    return model->z * ((double)frame / (double)(potential->frames.shape[0] - 1));
}

static undula_status ask(const ud_wave_model *model, double z, undula_array *values)
{
    const ud_wave_potential_callback *callback = &model->potential.callback;
    *values = (undula_array){0};
    if (callback->function(callback->context, z, values))
        return ud_fail(UNDULA_ECANCELLED, "cancelled");
    return ud_array_check(values, "the potential from the callback");
}

undula_status ud_wave_potential_call(ud_wave_model *model, double z)
{
    const undula_array *first = &model->potential.values;
    undula_array values;
    UD_TRY(ask(model, z, &values));
    if (values.dtype != first->dtype || values.rank != first->rank ||
        memcmp(values.shape, first->shape, (size_t)first->rank * sizeof *first->shape) != 0)
        return ud_fail_because(UNDULA_EINVAL, "potential",
                               "the potential at %s = %g is %s of shape %s, and at 0 it is %s of "
                               "shape %s; make them alike",
                               model->solver->position, z, ud_dtype_name(values.dtype),
                               ud_shape_label(&values).text, ud_dtype_name(first->dtype),
                               ud_shape_label(first).text);
    point_at(&model->potential, values.data);
    if (!ud_wave_check_finite(&values, "potential")) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "potential", "at %s = %g, %s", model->solver->position, z,
                           undula_last_error());
}

static undula_status read_frames(const ud_wave_box_settings *box, ud_wave_potential *potential)
{
    const undula_array *frames = &box->potential_frames, *positions = &box->frame_positions;
    if (frames->rank < 1 || frames->shape[0] < 2)
        return ud_fail_because(UNDULA_EINVAL, "potential_frames",
                               "potential_frames has shape %s; give two or more frames along its "
                               "first axis",
                               ud_shape_label(frames).text);
    size_t count = positions->dtype ? ud_array_count(positions) : 0;
    bool fits = !positions->dtype || count == (size_t)frames->shape[0];
    for (size_t i = 1; i < count; i++)
        fits &= ud_array_real(positions, i) > ud_array_real(positions, i - 1);
    if (!fits)
        return ud_fail_because(UNDULA_EINVAL, "frame_positions",
                               "frame_positions must hold a position for each of the %lld frames, "
                               "each beyond the last",
                               (long long)frames->shape[0]);
    potential->frames = potential->values = *frames;
    potential->positions = *positions;
    potential->values.rank--;
    memcpy(potential->values.shape, frames->shape + 1,
           (size_t)potential->values.rank * sizeof *frames->shape);
    return UNDULA_OK;
}

static undula_status read_values(const ud_wave_box_settings *box, ud_wave_model *model)
{
    ud_wave_potential *potential = &model->potential;
    bool has_frames = box->potential_frames.dtype, is_called = potential->callback.function;
    if ((box->potential.dtype != 0) + has_frames + is_called > 1)
        return ud_fail_because(UNDULA_EINVAL, "potential",
                               "there is more than one of potential, potential_frames and a "
                               "callback for it; add them into one");
    if (box->frame_positions.dtype && !has_frames)
        return ud_fail_because(UNDULA_EINVAL, "frame_positions",
                               "frame_positions goes with potential_frames; give those too");
    if (has_frames) return read_frames(box, potential);
    if (is_called) return ask(model, 0, &potential->values);
    potential->values = box->potential;
    return UNDULA_OK;
}

void ud_wave_potential_raise_peaks(ud_wave_model *model, const undula_array *values)
{
    double real = 0, imaginary = 0;
    for (size_t i = 0, count = ud_array_count(values); i < count; i++) {
        real = UD_MAX(real, fabs(ud_array_real(values, i)));
        imaginary = UD_MAX(imaginary, fabs(ud_array_imag(values, i)));
    }
    double coupling = fmax(fabs(model->equation.coupling[0]), fabs(model->equation.coupling[1]));
    ud_wave_potential *potential = &model->potential;
    potential->peak_turning = fmax(potential->peak_turning, coupling * real);
    potential->peak_absorption =
        fmax(potential->peak_absorption, 2 * coupling * imaginary + potential->edge_absorption);
}

undula_status ud_wave_potential_read(const undula_options *options, ud_wave_model *model)
{
    static double zero;
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    ud_wave_potential *potential = &model->potential;
    ud_wave_shape *shape = &model->equation.shape;
    UD_TRY(read_values(box, model));
    if (!potential->values.dtype) potential->values = (undula_array){&zero, UNDULA_FLOAT64, 0, {0}};
    const undula_array *values = &potential->values;
    const undula_array *all = potential->frames.dtype ? &potential->frames : values;
    UD_TRY(ud_wave_check_broadcast(values, &model->whole, "potential"));
    UD_TRY(ud_wave_check_finite(all, "potential"));
    ud_wave_potential_raise_peaks(model, all);
    double own_absorption = potential->peak_absorption;
    UD_TRY(ud_wave_absorber_read(options, model));
    potential->edge_absorption = potential->peak_absorption - own_absorption;

    bool is_called = potential->callback.function;
    bool absorbs =
        potential->peak_absorption > 0 || (is_called && ud_dtype_is_complex(values->dtype));
    if (!absorbs && potential->peak_turning == 0 && !ud_wave_potential_varies(potential))
        return UNDULA_OK;
    UD_TRY(ud_wave_stack_add(&potential->stack, values, &shape->grid));
    shape->potential_planes = potential->stack.count;
    shape->potential_parts = absorbs ? 2 : 1;
    shape->potential_frames = potential->frames.dtype ? 2 : 0;
    for (size_t plane = 0; plane < ud_wave_plane_count(shape); plane++)
        model->equation.members[plane / shape->components].potential[plane % shape->components] =
            (uint32_t)ud_wave_broadcast_plane(values, &model->whole, &shape->grid, plane);
    return UNDULA_OK;
}
