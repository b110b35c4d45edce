/* Each map is a curve of nearly constant speed in Ottosson's Oklab, within the sRGB gamut. */
#include "cli/chart_colours.h"

#include <math.h>

typedef struct oklab {
    double lightness, a, b;
} oklab;

/* A helix from deep blue through crimson to pale yellow. */
static oklab rising(double share)
{
    double chroma = 0.09 + 0.06 * sin(M_PI * share), hue = (275 + 195 * share) * M_PI / 180;
    return (oklab){0.16 + 0.8 * share, chroma * cos(hue), chroma * sin(hue)};
}

/* A circle, tilted so that its yellow side is the lighter. */
static oklab cyclic(double share)
{
    double along = -cos(2 * M_PI * share), across = sin(2 * M_PI * share);
    return (oklab){0.68 + 0.104 * along, 0.02 + 0.13 * across, 0.078 * along};
}

static uint8_t encode(double light)
{
    light = fmin(fmax(light, 0), 1);
    double value = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
    return (uint8_t)lround(255 * value);
}

void cli_colour_at(cli_colour_map map, double share, uint8_t rgb[3])
{
    oklab colour = map == CLI_RISING ? rising(share) : cyclic(share);
    double l = pow(colour.lightness + 0.396338 * colour.a + 0.215804 * colour.b, 3);
    double m = pow(colour.lightness - 0.105561 * colour.a - 0.063854 * colour.b, 3);
    double s = pow(colour.lightness - 0.089484 * colour.a - 1.291486 * colour.b, 3);
    rgb[0] = encode(4.076742 * l - 3.307712 * m + 0.230970 * s);
    rgb[1] = encode(-1.268438 * l + 2.609757 * m - 0.341319 * s);
    rgb[2] = encode(-0.004196 * l - 0.703419 * m + 1.707615 * s);
}
