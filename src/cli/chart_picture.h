/* A panel filled with a picture, as an embedded PNG, with its colour bar. */
#ifndef UD_CLI_CHART_PICTURE_H
#define UD_CLI_CHART_PICTURE_H

#include "cli/chart.h"
#include "cli/chart_colours.h"

typedef struct cli_picture {
    size_t width, height; /* at most the panel's, in pixels */
    const double *values; /* in rows from the bottom; NaN is left blank */
    cli_axis scale;       /* values beyond it take the colour of its ends; its title is not drawn */
    cli_colour_map colours;
} cli_picture;

undula_status cli_panel_picture(const cli_panel *panel, const cli_picture *picture);

#endif
