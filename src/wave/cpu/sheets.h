/* How the CPU engine lays out a plane: as the slabs, rows and columns of wave/layout.h.
 *
 * A slab is cut into strips as wide as a vector. A strip holds its columns as the lanes of one line
 * of runtime/lane_fft.h, so a sweep along it works where the field lies. A sweep along a row takes
 * one square tile from each strip and transposes it, which makes the tile's rows the lanes. A
 * *point* is here a vector of real parts and, if the array is complex, one of imaginary parts. All
 * arrays are laid out alike, and places beyond the grid's edges hold zeros. */
#ifndef UD_WAVE_CPU_SHEETS_H
#define UD_WAVE_CPU_SHEETS_H

#include "wave/layout.h"

typedef struct ud_wave_sheets {
    ud_precision precision;
    size_t lanes;
    size_t columns, rows, slabs;
    size_t strips;                               /* in a slab */
    size_t strip_pitch, slab_pitch, plane_pitch; /* in points, from one to the next */
} ud_wave_sheets;

static inline ud_wave_sheets ud_wave_sheets_of(ud_precision precision, size_t lanes,
                                               const size_t size[UD_WAVE_AXES])
{
    ud_wave_sheets sheets = {.precision = precision,
                             .lanes = lanes,
                             .columns = size[0],
                             .rows = size[1],
                             .slabs = size[2],
                             .strips = (size[0] + lanes - 1) / lanes};
    /* Odd pitches spread a row of tiles, or a line through the slabs, over all the cache's sets. */
    sheets.strip_pitch = ((size[1] + lanes - 1) / lanes | 1) * lanes;
    sheets.slab_pitch = sheets.strips * sheets.strip_pitch + (sheets.slabs > 1);
    sheets.plane_pitch = sheets.slabs * sheets.slab_pitch;
    return sheets;
}

static inline ud_wave_layout ud_wave_sheets_layout(const ud_wave_sheets *sheets, size_t parts)
{
    size_t point = parts * sheets->lanes;
    return (ud_wave_layout){
        .precision = sheets->precision,
        .columns = sheets->columns,
        .rows = sheets->rows,
        .tile = sheets->lanes,
        .within = {1, point},
        .between = {sheets->strip_pitch * point, sheets->lanes * point},
        .slab = sheets->slab_pitch * point,
        .plane = sheets->plane_pitch * point,
        .imaginary = point - sheets->lanes,
    };
}

#endif
