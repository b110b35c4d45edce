/* A non-local medium's response. */
#include <math.h>

#include "base/memory.h"
#include "runtime/fft.h"
#include "wave/model/model.h"
#include "wave/model/settings.h"

#define LEAST_SUM 1e-9 /* of the weights, over the sum of their sizes */

/* Time is never blurred. */
static size_t first_axis_of_space(const ud_wave_model *model)
{
    return model->solver->family == UD_WAVE_LIGHT && model->solver->rank == 3;
}

static undula_status check_kernel(const ud_wave_model *model, const undula_array *kernel,
                                  double *sum)
{
    const ud_wave_grid *grid = &model->equation.shape.grid;
    size_t first = first_axis_of_space(model);
    undula_array space = {.rank = (int32_t)(grid->rank - first)};
    bool fits = kernel->rank == space.rank;
    for (size_t axis = first; axis < grid->rank; axis++) {
        space.shape[grid->rank - 1 - axis] = (int64_t)grid->size[axis];
        fits &= ud_wave_extent(kernel, axis - first) <= grid->size[axis];
    }
    if (!fits)
        return ud_fail_because(UNDULA_EINVAL, "nl_kernel",
                               "nl_kernel has shape %s; give it %s, or less along any axis",
                               ud_shape_label(kernel).text, ud_shape_label(&space).text);
    double size = 0;
    for (size_t i = 0; i < ud_array_count(kernel); i++) {
        *sum += ud_array_real(kernel, i);
        size += fabs(ud_array_real(kernel, i));
    }
    if (fabs(*sum) > LEAST_SUM * size && isfinite(size)) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "nl_kernel",
                           "the weights of nl_kernel sum to %g, so they cannot be scaled to a sum "
                           "of 1; give its centre the weight of the local interaction",
                           *sum);
}

static undula_status transform_kernel(ud_wave_model *model, const undula_array *kernel, double sum)
{
    ud_wave_equation *equation = &model->equation;
    const ud_wave_grid *grid = &equation->shape.grid;
    size_t first = first_axis_of_space(model), count = 1;
    ud_fft_shape shape = {.precision = UD_DOUBLE, .rank = kernel->rank, .batch = 1};
    for (size_t axis = first; axis < grid->rank; axis++)
        count *= equation->blur_size[axis] = shape.size[grid->rank - 1 - axis] = grid->size[axis];
    double *spectrum = equation->blur_spectrum = ud_alloc_zeroed(count, 2 * sizeof *spectrum);
    if (!spectrum) return UNDULA_ENOMEM;

    for (size_t i = 0; i < ud_array_count(kernel); i++) {
        size_t at = 0, stride = 1, rest = i;
        for (size_t axis = first; axis < grid->rank; axis++) {
            size_t extent = ud_wave_extent(kernel, axis - first), size = grid->size[axis];
            at += (rest % extent + size - extent / 2) % size * stride;
            rest /= extent;
            stride *= size;
        }
        spectrum[2 * at] = ud_array_real(kernel, i) / sum;
    }
    ud_host_fft *fft = NULL;
    UD_TRY(ud_host_fft_create(&shape, UD_FFT_FORWARD, true, &fft));
    ud_host_fft_run(fft, spectrum, spectrum);
    ud_host_fft_destroy(fft);
    return UNDULA_OK;
}

undula_status ud_wave_blur_read(const undula_options *options, ud_wave_model *model)
{
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    ud_wave_equation *equation = &model->equation;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) equation->blur_size[axis] = 1;
    for (size_t axis = first_axis_of_space(model); axis < equation->shape.grid.rank; axis++)
        equation->blur_length[axis] = box->nl_length;
    bool feels_intensity = equation->has_kerr || (equation->has_loss && equation->has_saturation);
    equation->shape.blurs = feels_intensity && (box->nl_length > 0 || box->nl_kernel.dtype);
    if (!box->nl_kernel.dtype) return UNDULA_OK;
    if (box->nl_length > 0)
        return ud_fail_because(UNDULA_EINVAL, "nl_kernel",
                               "nl_length and nl_kernel both describe the non-local response; "
                               "give only one of them");
    double sum = 0;
    UD_TRY(check_kernel(model, &box->nl_kernel, &sum));
    return equation->shape.blurs ? transform_kernel(model, &box->nl_kernel, sum) : UNDULA_OK;
}
