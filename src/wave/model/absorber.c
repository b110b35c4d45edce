/* The absorbing edge, which joins the imaginary part of the potential. */
#include <math.h>

#include "base/memory.h"
#include "wave/model/model.h"
#include "wave/model/settings.h"
#include "wave/response.h"

#define E_FOLDS 12 /* of power, for a wave at half the grid's top speed through both layers */

undula_status ud_wave_absorber_read(const undula_options *options, ud_wave_model *model)
{
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    const ud_wave_equation *equation = &model->equation;
    if (box->absorber == 0 && !isnan(box->absorber_rate))
        return ud_fail_because(UNDULA_EINVAL, "absorber_rate",
                               "absorber_rate goes with absorber; give the layer's width too");
    size_t moving = equation->shape.components - 1;
    for (size_t axis = 0; box->absorber > 0 && axis < equation->shape.grid.rank; axis++) {
        size_t size = equation->shape.grid.size[axis];
        if (size == 1) continue;
        double boxes_per_unit =
            ud_wave_axis_rate(equation, moving, axis, 1) * (double)size / 2 / UD_WAVE_TURN;
        double rate = E_FOLDS * 1.5 * fabs(boxes_per_unit) / box->absorber;
        if (!isnan(box->absorber_rate)) rate = box->absorber_rate;
        double *edge = ud_alloc(size, sizeof *edge);
        if (!edge) return UNDULA_ENOMEM;
        for (size_t i = 0; i < size; i++) {
            double depth = fmax(0, 1 - (0.5 - fabs(ud_wave_coordinate(i, size))) / box->absorber);
            edge[i] = rate * depth * depth / (2 * equation->coupling[0]);
        }
        model->potential.stack.edge[axis] = edge;
        model->potential.peak_absorption += rate;
    }
    return UNDULA_OK;
}
