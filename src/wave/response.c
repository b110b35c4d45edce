#include "wave/response.h"

#include <math.h>

static double wavenumber(const ud_wave_equation *equation, size_t axis, size_t mode)
{
    double cycles = ud_wave_cycles(mode, equation->shape.grid.size[axis]);
    return UD_WAVE_TURN * cycles / equation->window[axis];
}

double ud_wave_axis_rate(const ud_wave_equation *equation, size_t component, size_t axis,
                         size_t mode)
{
    double k = wavenumber(equation, axis, mode);
    return equation->curvature[component][axis] * k * k;
}

double ud_wave_rate(const ud_wave_equation *equation, size_t component,
                    const size_t mode[UD_WAVE_AXES])
{
    double sum = 0, bend = equation->bend[component];
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        sum += ud_wave_axis_rate(equation, component, axis, mode[axis]);
    return bend == 0 ? sum : 2 * sum / (1 + sqrt(1 + bend * sum));
}

bool ud_wave_diffracts(const ud_wave_equation *equation, size_t component)
{
    const double *curvature = equation->curvature[component];
    return curvature[0] != 0 || curvature[1] != 0 || curvature[2] != 0;
}

static void blur_at(const ud_wave_equation *equation, const size_t *mode, double *pair)
{
    double sum = 1;
    size_t at = 0;
    for (size_t axis = equation->shape.grid.rank; axis-- > 0;) {
        double product = equation->blur_length[axis] * wavenumber(equation, axis, mode[axis]);
        sum += product * product;
        if (equation->blur_size[axis] > 1) at = at * equation->blur_size[axis] + mode[axis];
    }
    pair[0] = equation->blur_spectrum ? equation->blur_spectrum[2 * at] : 1 / sum;
    pair[1] = equation->blur_spectrum ? equation->blur_spectrum[2 * at + 1] : 0;
}

static void respond_to_rate(ud_wave_response response, double rate, double *pair)
{
    if (response.kind == UD_WAVE_DIFFRACT) {
        double half = -response.amount * rate / 2, sine = sin(half);
        pair[0] = -2 * sine * sine;
        pair[1] = 2 * sine * cos(half);
    } else if (response.kind == UD_WAVE_DERIVE) {
        pair[0] = 0;
        pair[1] = -rate;
    } else {
        pair[0] = 1 / (1 + response.amount * fabs(rate));
        pair[1] = 0;
    }
}

void ud_wave_response_row(const ud_wave_equation *equation, ud_wave_response response,
                          size_t component, const size_t first[UD_WAVE_AXES], size_t count,
                          double *pairs)
{
    size_t mode[] = {first[0], first[1], first[2]};
    for (size_t i = 0; i < count; i++, mode[0]++) {
        if (response.kind == UD_WAVE_BLUR)
            blur_at(equation, mode, pairs + 2 * i);
        else
            respond_to_rate(response, ud_wave_rate(equation, component, mode), pairs + 2 * i);
    }
}
