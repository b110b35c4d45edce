/* The absorbing edge, which joins the imaginary part of the potential.
 *
 * A fast wave needs much loss, and a slow one is reflected by it. So the rate is sinh^2(3 depth):
 * it starts gently enough for slow waves to die before they meet the steep part. Powers of the
 * depth reflect more. Steeper profiles gain little, and their peak shortens RK4's and Yoshida's
 * steps. */
#include <math.h>

#include "base/memory.h"
#include "wave/model/model.h"
#include "wave/model/settings.h"
#include "wave/model/speed.h"

#define STEEPNESS 3.0
#define E_FOLDS 12 /* of power, for the grid's fastest wave through both layers */

static double profile(double depth)
{
    double share = sinh(STEEPNESS * depth) / sinh(STEEPNESS);
    return share * share;
}

static double mean_of_profile(void)
{
    return (sinh(2 * STEEPNESS) / (4 * STEEPNESS) - 0.5) / (sinh(STEEPNESS) * sinh(STEEPNESS));
}

/* A component feels a potential in proportion to its coupling. Rates are the first one's. */
static double strength_of(const ud_wave_equation *equation, size_t component)
{
    return equation->coupling[component] / equation->coupling[0];
}

/* 0 along an axis where nothing moves. */
static double default_rate(const ud_wave_equation *equation, size_t axis, double width)
{
    double speed = 0;
    for (size_t j = 0; j < equation->shape.components; j++)
        speed = fmax(speed, ud_wave_top_speed(equation, j, axis) / strength_of(equation, j));
    return E_FOLDS * speed / (2 * width * mean_of_profile());
}

static undula_status add_layers(ud_wave_model *model, size_t axis, double width, double rate)
{
    const ud_wave_equation *equation = &model->equation;
    size_t size = equation->shape.grid.size[axis];
    double *edge = ud_alloc(size, sizeof *edge);
    if (!edge) return UNDULA_ENOMEM;
    /* A negative step turns loss into gain, and the edge is there to absorb. */
    double peak = (model->delta_z < 0 ? -rate : rate) / (2 * equation->coupling[0]);
    for (size_t i = 0; i < size; i++) {
        double depth = 1 - (0.5 - fabs(ud_wave_coordinate(i, size))) / width;
        edge[i] = depth > 0 ? peak * profile(depth) : 0;
    }
    model->potential.stack.edge[axis] = edge;
    model->potential.peak_absorption +=
        rate * fmax(1, strength_of(equation, equation->shape.components - 1));
    return UNDULA_OK;
}

undula_status ud_wave_absorber_read(const undula_options *options, ud_wave_model *model)
{
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    if (box->absorber == 0 && !isnan(box->absorber_rate))
        return ud_fail_because(UNDULA_EINVAL, "absorber_rate",
                               "absorber_rate goes with absorber; give the layer's width too");
    for (size_t axis = 0; box->absorber > 0 && axis < model->solver->rank; axis++) {
        double rate = default_rate(&model->equation, axis, box->absorber);
        if (rate == 0) continue;
        if (!isnan(box->absorber_rate)) rate = box->absorber_rate;
        UD_TRY(add_layers(model, axis, box->absorber, rate));
    }
    return UNDULA_OK;
}
