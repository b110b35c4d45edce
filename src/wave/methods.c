#include "base/status.h"
#include "undula/wave.h"

/* In the order of the option `method`. */
static const undula_wave_method_info methods[] = {
    {"split_step", "Diffraction and the medium in turn; the quickest, and of order 1, 2 or 4.",
     "splitting"},
    {"rk4", "The classical Runge-Kutta scheme, of order 4, for a check on a splitting.", ""},
};

const undula_wave_method_info *undula_wave_method_describe(size_t index)
{
    return index < UD_COUNT(methods) ? &methods[index] : NULL;
}
