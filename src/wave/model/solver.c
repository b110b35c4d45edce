#include "wave/model/solver.h"

#include <string.h>

#include "wave/model/settings.h"

#define BEAM " wavelength background_index n2 alpha "
#define PAIR BEAM "power wavelength2 power2 n22 n12 alpha2 isat2 omega "
#define ATOMS " mass atoms g gamma "
#define POLARITONS                                                                           \
    " g gamma isat2 omega omega_exc omega_cav k_z detuning g12 g2 gamma2 pump pump_profile " \
    "probe probe_profile noise seed "

#define LIGHT(name, rank, components, axes, shape, norm, unit, options)            \
    {                                                                              \
        name, UD_WAVE_LIGHT, rank, components, axes, shape, norm, unit, " m", "z", \
            UD_WAVE_INTENSITY, options                                             \
    }
#define CONDENSATE(name, rank, axes, shape)                                         \
    {                                                                               \
        name, UD_WAVE_ATOMS, rank, 1, axes, shape, "atoms", "", " s", "t", 1, ATOMS \
    }

/* In the order of the option's choices. */
static const ud_wave_solver solvers[] = {
    LIGHT("nlse", 2, 1, "xy", "(NY, NX)", "power", " W", BEAM "power "),
    LIGHT("nlse_1d", 1, 1, "x", "(NX,)", "power", " W/m", BEAM "power "),
    LIGHT("nlse_3d", 3, 1, "xyt", "(NY, NX, NZ)", "energy", " J", BEAM "energy dispersion "),
    LIGHT("cnlse", 2, 2, "xy", "(2, NY, NX)", "power", " W", PAIR),
    LIGHT("cnlse_1d", 1, 2, "x", "(2, NX)", "power", " W/m", PAIR),
    CONDENSATE("gpe", 2, "xy", "(NY, NX)"),
    CONDENSATE("gpe_1d", 1, "x", "(NX,)"),
    CONDENSATE("gpe_3d", 3, "xyz", "(NY, NX, NZ)"),
    {"ddgpe", UD_WAVE_POLARITONS, 2, 2, "xy", "(2, NY, NX)", NULL, "", "", "t", 1, POLARITONS},
};

const ud_wave_solver *ud_wave_solver_of(const undula_options *options)
{
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    return &solvers[box->solver];
}

static bool takes(const ud_wave_solver *solver, const char *option)
{
    ud_label spaced;
    ud_format(spaced.text, sizeof spaced.text, " %s ", option);
    return strstr(solver->own_options, spaced.text) != NULL;
}

undula_status ud_wave_solver_check(const undula_options *options)
{
    static const ud_option_group *const groups[] = {&ud_wave_optics_options, &ud_wave_pair_options,
                                                    &ud_wave_matter_options,
                                                    &ud_wave_polariton_options};
    const ud_wave_solver *solver = ud_wave_solver_of(options);
    for (size_t group = 0; group < UD_COUNT(groups); group++) {
        for (size_t i = 0; i < groups[group]->count; i++) {
            const char *name = groups[group]->options[i].info.name;
            if (!ud_options_given(options, name) || takes(solver, name)) continue;
            const ud_wave_solver *other = solvers;
            while (!takes(other, name)) other++;
            return ud_fail_because(UNDULA_EINVAL, name,
                                   "the solver %s has no %s; leave it out, or choose a solver "
                                   "that has, such as %s",
                                   solver->name, name, other->name);
        }
    }
    return UNDULA_OK;
}

undula_status ud_wave_window_read(const undula_options *options, double window[UD_WAVE_AXES])
{
    const ud_wave_solver *solver = ud_wave_solver_of(options);
    const ud_wave_box_settings *box = ud_options_values(options, &ud_wave_box_options);
    if (!box->window.dtype)
        return ud_fail_because(UNDULA_EINVAL, "window",
                               "window is missing; give the width of the box");
    size_t count = ud_array_count(&box->window), rank = solver->rank;
    bool has_time = strchr(solver->axes, 't') != NULL;
    if (count != rank && count != (has_time ? 2 : 1) && !(rank == 3 && count == 2)) {
        const char *remedy = rank == 1   ? "one width"
                             : has_time  ? "a width and a duration, or two widths and a duration"
                             : rank == 2 ? "one width, or one each for x and y"
                                         : "one width, or one each for x, y and z";
        return ud_fail_because(UNDULA_EINVAL, "window", "window has %zu value%s; give %s", count,
                               count == 1 ? "" : "s", remedy);
    }
    const ud_wave_grid grid = {.rank = rank};
    window[1] = window[2] = 1;
    for (size_t spoken = 0; spoken < rank; spoken++) {
        size_t index = count == rank ? spoken : spoken == 2 ? count - 1 : 0;
        window[ud_wave_axis_of(&grid, spoken)] = ud_array_real(&box->window, index);
    }
    return UNDULA_OK;
}
