#include "wave/model/model.h"

#include <math.h>
#include <string.h>

#include "base/environment.h"
#include "base/memory.h"
#include "wave/model/broadcast.h"
#include "wave/model/settings.h"

static undula_status check_output(const undula_array *in, const undula_array *out)
{
    UD_TRY(ud_array_check(out, "the output field"));
    bool fits = ud_dtype_is_complex(out->dtype) && ud_wave_broadcasts(in, out);
    for (size_t axis = 0; axis < (size_t)in->rank; axis++)
        fits &= ud_wave_extent(in, axis) == ud_wave_extent(out, axis);
    if (fits && ud_array_count(out) > 0) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "the output field is %s of shape %s; give a complex one of shape %s",
                   ud_dtype_name(out->dtype), ud_shape_label(out).text, ud_shape_label(in).text);
}

static undula_status read_shape(const undula_array *in, const undula_array *out,
                                ud_wave_model *model)
{
    const ud_wave_solver *solver = model->solver;
    UD_TRY(ud_array_check(in, "the input field"));
    if ((size_t)in->rank < solver->rank || ud_array_count(in) == 0 ||
        (solver->components > 1 && ud_wave_extent(in, solver->rank) != solver->components))
        return ud_fail_because(UNDULA_EINVAL, "input",
                               "the input field has shape %s; %s takes one of shape %s, or a batch "
                               "of those, with at least one point",
                               ud_shape_label(in).text, solver->name, solver->shape);
    UD_TRY(check_output(in, out));
    model->in = *in;
    model->whole = *out;

    ud_wave_shape *shape = &model->equation.shape;
    shape->grid.rank = solver->rank;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        shape->grid.size[axis] = axis < solver->rank ? ud_wave_extent(in, axis) : 1;
    shape->components = solver->components;
    shape->members = ud_array_count(out) / ud_wave_point_count(&shape->grid) / shape->components;
    if (ud_wave_plane_count(shape) < UD_WAVE_NO_PLANE / UD_WAVE_MAPPABLE) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT, "a batch of %zu members is too large; run it in parts",
                   shape->members);
}

undula_status ud_wave_stack_as_field(const ud_wave_model *model, const undula_array *array,
                                     ud_wave_stack *stack)
{
    const ud_wave_shape *shape = &model->equation.shape;
    ud_wave_stack own = {0};
    UD_TRY(ud_wave_stack_add(&own, array, &shape->grid));
    *stack = (ud_wave_stack){.count = ud_wave_plane_count(shape)};
    stack->planes = ud_alloc(stack->count, sizeof *stack->planes);
    for (size_t i = 0; stack->planes && i < stack->count; i++)
        stack->planes[i] = own.planes[i % own.count];
    ud_wave_stack_free(&own);
    return stack->planes ? UNDULA_OK : UNDULA_ENOMEM;
}

static undula_status read_stepping(const undula_options *options, ud_wave_model *model)
{
    const ud_wave_stepping_settings *stepping =
        ud_options_values(options, &ud_wave_stepping_options);
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    if (stepping->delta_z == 0)
        return ud_fail_because(UNDULA_EINVAL, "delta_z",
                               "delta_z is 0; give a step, or none to have one chosen");
    model->z = stepping->z;
    model->delta_z = stepping->delta_z;
    model->tolerance = stepping->tolerance;
    model->scheme = stepping->method ? UD_WAVE_RK4 : (ud_wave_scheme)stepping->splitting;
    model->medium_length = box->medium_length > 0 ? box->medium_length : INFINITY;
    const char *variable = "UNDULA_FUSE_PROPAGATOR";
    model->equation.may_fuse = ud_options_given(options, "fuse_propagator")
                                   ? stepping->fuse_propagator
                                   : ud_environment_flag(variable);
    return UNDULA_OK;
}

undula_status ud_wave_model_read(const undula_options *options, const undula_array *in,
                                 const undula_array *out, ud_wave_potential_callback callback,
                                 ud_wave_model *model)
{
    *model = (ud_wave_model){.solver = ud_wave_solver_of(options), .potential.callback = callback};
    ud_wave_equation *equation = &model->equation;
    UD_TRY(ud_wave_solver_check(options));
    UD_TRY(read_shape(in, out, model));
    UD_TRY(ud_wave_window_read(options, equation->window));
    model->cell = equation->window[0] * equation->window[1] * equation->window[2] /
                  (double)ud_wave_point_count(&equation->shape.grid);
    UD_TRY(read_stepping(options, model));
    UD_TRY(ud_wave_stack_as_field(model, in, &model->input));
    UD_TRY(ud_wave_coefficients_read(options, model));
    UD_TRY(ud_wave_blur_read(options, model));
    return ud_wave_potential_read(options, model);
}

void ud_wave_model_free(ud_wave_model *model)
{
    ud_free(model->equation.members);
    if (!model->borrows_tables) {
        ud_free(model->equation.blur_spectrum);
        for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
            ud_free(model->potential.stack.edge[axis]);
    }
    ud_wave_stack_free(&model->equation.maps);
    ud_wave_stack_free(&model->equation.drives);
    ud_wave_stack_free(&model->potential.stack);
    ud_wave_stack_free(&model->input);
    *model = (ud_wave_model){0};
}

undula_array ud_wave_batch_axes(const ud_wave_model *model)
{
    if (model->batch.axes.dtype) return model->batch.axes;
    undula_array axes = model->whole;
    axes.data = NULL;
    axes.rank -= (int)model->solver->rank + (model->solver->components > 1);
    return axes;
}

void ud_wave_model_set_batch(ud_wave_model *model, const ud_wave_batch *batch, size_t first_member)
{
    model->batch = *batch;
    model->equation.seed = batch->seed;
    model->equation.first_member = first_member;
}

ud_label ud_wave_plane_label(const ud_wave_model *model, size_t plane)
{
    const ud_wave_shape *shape = &model->equation.shape;
    const undula_array axes = ud_wave_batch_axes(model);
    size_t member = model->equation.first_member + plane / shape->components;
    ud_label label = {""};
    if (ud_array_count(&axes) > 1)
        ud_format(label.text, sizeof label.text, " in member %s",
                  ud_wave_index_label(&axes, axes.rank, member).text);
    size_t used = strlen(label.text);
    if (shape->components > 1)
        ud_format(label.text + used, sizeof label.text - used, "%s component %zu",
                  used ? "," : " in", plane % shape->components + 1);
    return label;
}
