/* An axis of a chart: where a value falls on it, and its ticks. */
#ifndef UD_CLI_CHART_AXIS_H
#define UD_CLI_CHART_AXIS_H

#include "base/text.h"

#define CLI_MOST_TICKS 16
#define CLI_LABEL_WIDTH 45 /* in pixels, with the space round it */
#define CLI_LABEL_HEIGHT 20

/* `start` lies at the left or the bottom, and may be the larger. */
typedef struct cli_axis {
    const char *title;
    double start, end;
    bool logarithmic;
} cli_axis;

typedef struct cli_tick {
    double value;
    ud_label label;
} cli_tick;

/* A linear axis with a margin round these limits, which may be equal or not finite. */
cli_axis cli_axis_around(const char *title, double low, double high);

/* 0 at its start and 1 at its end. */
double cli_axis_share(const cli_axis *axis, double value);

/* `room` is how many labels would fit along it. */
size_t cli_axis_ticks(const cli_axis *axis, int room, cli_tick ticks[CLI_MOST_TICKS]);

#endif
