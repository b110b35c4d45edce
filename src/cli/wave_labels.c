#include "cli/wave_labels.h"

#include <math.h>

#include "cli/wave_scan.h"
#include "wave/model/settings.h"

/* The power of 1000 in which `size` reads from 1 to 1000, where there is a prefix for it. */
static const char *prefix_for(double size, double *unit)
{
    static const char *const prefixes[] = {"", "m", "µ", "n", "p", "f"};
    size_t index = 0;
    while (size > 0 && index + 1 < UD_COUNT(prefixes) && size * pow(1000, (double)index) < 0.999)
        index++;
    *unit = pow(1000, -(double)index);
    return prefixes[index];
}

cli_wave_labels cli_wave_labels_of(const cli_wave_run *run)
{
    const ud_wave_solver *solver = run->solver;
    const ud_wave_grid grid = {.rank = solver->rank};
    cli_wave_labels labels = {.intensity_scale = solver->intensity};
    if (solver->family == UD_WAVE_LIGHT) labels.intensity_scale *= 1e-4;
    if (solver->family == UD_WAVE_ATOMS) labels.intensity_scale *= pow(1e-6, (double)solver->rank);
    double widest = 0;
    for (size_t spoken = 0; spoken < grid.rank; spoken++)
        if (solver->axes[spoken] != 't')
            widest = fmax(widest, run->window[ud_wave_axis_of(&grid, spoken)]);
    for (size_t spoken = 0; spoken < grid.rank; spoken++) {
        size_t axis = ud_wave_axis_of(&grid, spoken);
        char letter = solver->axes[spoken];
        bool has_units = solver->family != UD_WAVE_POLARITONS, is_time = letter == 't';
        const char *prefix = prefix_for(!has_units ? 1
                                        : is_time  ? run->window[axis]
                                                   : widest,
                                        &labels.unit[axis]);
        ud_format(labels.position[axis].text, sizeof(ud_label), has_units ? "%c (%s%c)" : "%c",
                  letter, prefix, is_time ? 's' : 'm');
        ud_format(labels.wavenumber[axis].text, sizeof(ud_label), "K%c (rad/%sm)", letter, prefix);
    }
    return labels;
}

ud_label cli_wave_panel_title(const ud_wave_solver *solver, cli_wave_quantity shown,
                              size_t component)
{
    static const char *const densities[] = {"density", "density (1/µm)", "density (1/µm²)",
                                            "density (1/µm³)"};
    const char *density = densities[solver->family == UD_WAVE_ATOMS ? solver->rank : 0];
    const char *whose = "";
    if (solver->components > 1) whose = component ? "component 2: " : "component 1: ";
    if (solver->family == UD_WAVE_POLARITONS) whose = component ? "photons: " : "excitons: ";
    const char *names[] = {solver->family == UD_WAVE_LIGHT ? "intensity (W/cm²)" : density,
                           solver->rank == 1 ? "unwrapped phase (rad)" : "phase (rad)",
                           "log10 of |spectrum| over its peak"};
    ud_label title;
    ud_format(title.text, sizeof title.text, "%s%s", whose, names[shown]);
    return title;
}

void cli_wave_figure_title(const cli_wave_run *run, ud_text *title)
{
    const ud_wave_solver *solver = run->solver;
    const ud_wave_stepping_settings *stepping =
        ud_options_values(run->call->options, &ud_wave_stepping_options);
    double unit;
    const char *prefix = prefix_for(*solver->unit ? stepping->z : 1, &unit);
    if (run->is_ground_state)
        ud_text_add(title, "%s, ground state", solver->name);
    else
        ud_text_add(title, "%s at %s = %g%s%s%s", solver->name, solver->position,
                    stepping->z / unit, *solver->unit ? " " : "", prefix,
                    solver->unit + (*solver->unit != '\0'));
    size_t members = cli_wave_member_count(run);
    if (members > 1) ud_text_add(title, ", the first of %zu members", members);
    for (size_t list = 0; list < run->list_count; list++)
        ud_text_add(title, "%s %s = %s", list ? "," : ":", run->lists[list].name,
                    cli_wave_list_value(run, list, 0).text);
}
