/* Colour maps in which equal steps of value look equally large. */
#ifndef UD_CLI_CHART_COLOURS_H
#define UD_CLI_CHART_COLOURS_H

#include <stdint.h>

typedef enum cli_colour_map {
    CLI_RISING, /* from dark to light, so it reads in grey too */
    CLI_CYCLIC  /* ends where it starts */
} cli_colour_map;

/* The sRGB colour at `share` of the way, from 0 to 1. */
void cli_colour_at(cli_colour_map map, double share, uint8_t rgb[3]);

#endif
