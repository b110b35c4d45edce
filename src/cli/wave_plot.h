/* The picture of a field: its first member's intensity and phase, and in 2D its spectrum. */
#ifndef UD_CLI_WAVE_PLOT_H
#define UD_CLI_WAVE_PLOT_H

#include "cli/wave_run.h"

/* The memory that it takes for a field of this shape, beside a few megabytes. */
double cli_wave_plot_bytes(const cli_wave_run *run);

/* Writes SVG. */
undula_status cli_wave_plot(FILE *stream, const cli_wave_run *run);

#endif
