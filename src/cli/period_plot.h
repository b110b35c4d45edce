/* The picture of a search: for each method a row, with its spectrum and the folded curve. */
#ifndef UD_CLI_PERIOD_PLOT_H
#define UD_CLI_PERIOD_PLOT_H

#include <stdio.h>

#include "undula/period.h"

/* Writes SVG. */
undula_status cli_period_plot(FILE *stream, const char *title,
                              const undula_periodogram *const *periodograms,
                              const undula_peaks *const *peaks, size_t count);

#endif
