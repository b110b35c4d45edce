/* The words and units of a field's picture. */
#ifndef UD_CLI_WAVE_LABELS_H
#define UD_CLI_WAVE_LABELS_H

#include "cli/wave_run.h"

/* In the order of their columns. */
typedef enum cli_wave_quantity { CLI_INTENSITY, CLI_PHASE, CLI_SPECTRUM } cli_wave_quantity;

/* The arrays go by the axes of wave/grid.h. */
typedef struct cli_wave_labels {
    ud_label position[UD_WAVE_AXES], wavenumber[UD_WAVE_AXES]; /* titles, with units */
    double unit[UD_WAVE_AXES];                                 /* of those positions, in SI */
    double intensity_scale; /* from |E|^2 to the unit in a panel's title */
} cli_wave_labels;

cli_wave_labels cli_wave_labels_of(const cli_wave_run *run);
ud_label cli_wave_panel_title(const ud_wave_solver *solver, cli_wave_quantity shown,
                              size_t component);
void cli_wave_figure_title(const cli_wave_run *run, ud_text *title);

#endif
