/* Charts as SVG: a figure is a grid of panels. Whatever the data, the file has no more marks than
 * the panels have pixels, and all text stays text. */
#ifndef UD_CLI_CHART_H
#define UD_CLI_CHART_H

#include <stdio.h>

#include "cli/chart_axis.h"

#define CLI_PANEL_WIDTH 460
#define CLI_PANEL_HEIGHT 280
#define CLI_PICTURE_SIDE 320

/* Panels for curves are wide. Those for pictures fit a square, and have room for a colour bar.
 * Those for bars have no ticks along x. */
typedef enum cli_figure_kind { CLI_CURVES, CLI_PICTURES, CLI_BARS } cli_figure_kind;

typedef struct cli_figure {
    FILE *stream;
    cli_figure_kind kind;
    int wider, footing; /* pixels added to each panel, and between it and the title of x */
} cli_figure;

typedef struct cli_panel {
    FILE *stream;
    int width, height; /* in pixels */
    cli_axis x, y;
    size_t legend_count;
} cli_panel;

void cli_figure_begin(const cli_figure *figure, const char *title, size_t rows, size_t columns);
void cli_figure_end(const cli_figure *figure);

/* Among pictures, a unit of x is as long as one of y if both have the same unit in their titles,
 * unless that would leave a sliver. */
cli_panel cli_panel_begin(const cli_figure *figure, size_t row, size_t column, const char *title,
                          cli_axis x, cli_axis y);
void cli_panel_end(const cli_panel *panel);

/* Text at a place in the panel, in pixels from its top left. `attributes` are SVG's. */
void cli_panel_text(const cli_panel *panel, double x, double y, const char *attributes,
                    const char *text);
/* A dashed upright line. */
void cli_panel_mark(const cli_panel *panel, double x);
/* `colour`, here and below, is a place in a palette that repeats. */
void cli_panel_legend(cli_panel *panel, size_t colour, const char *name);

/* A bar from the bottom up to y, centred on x. Returns where x is, in pixels. */
double cli_panel_bar(const cli_panel *panel, double x, double breadth, double y);

/* A line through points that come in order of x. In each narrow column it keeps the first, lowest,
 * highest and last, so no peak is lost. Start it as {.panel = ...}. */
typedef struct cli_line {
    const cli_panel *panel;
    size_t colour;
    bool has_started;
    long column;
    double x, first, low, high, last; /* in pixels */
} cli_line;

void cli_line_add(cli_line *line, double x, double y); /* passes over what is not finite */
void cli_line_end(cli_line *line);

/* Dots, at most one to a pixel. Start it as {.panel = ...}. */
typedef struct cli_dots {
    const cli_panel *panel;
    size_t colour, count;
    bool taken[CLI_PANEL_HEIGHT + 1][CLI_PANEL_WIDTH + 1];
} cli_dots;

void cli_dots_add(cli_dots *dots, double x, double y); /* passes over what is off the panel */
void cli_dots_end(const cli_dots *dots);

#endif
