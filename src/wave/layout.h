/* Moving values between a caller's arrays and the tiled arrays that the engines work on. */
#ifndef UD_WAVE_LAYOUT_H
#define UD_WAVE_LAYOUT_H

#include "wave/crew.h"
#include "wave/stack.h"

/* A plane's points, in C order, are taken as slabs of rows of columns. Those are the grid's own
 * axes, except that a grid of one axis may be folded into rows, which may then outlast it.
 *
 * Places count reals. Index i along columns (0) or rows (1) adds i / tile * between +
 * i % tile * within to a point's place. */
typedef struct ud_wave_layout {
    ud_precision precision;
    size_t columns, rows;
    size_t tile; /* a power of two, at most UD_WAVE_SPAN */
    size_t within[2], between[2];
    size_t slab, plane; /* from one to the next */
    size_t imaginary; /* from a real part to its imaginary part; 0 where only real parts are kept */
} ud_wave_layout;

/* Square tiles, in C order inside and out, of `parts` adjacent reals per point. */
ud_wave_layout ud_wave_square_tiles(const ud_wave_grid *grid, ud_precision precision, size_t tile,
                                    size_t parts);

size_t ud_wave_place(const ud_wave_layout *layout, size_t plane, size_t point);
/* Writes (re, im) of `length` points that lie `stride` apart, counting through all planes. */
void ud_wave_read_line(const void *from, const ud_wave_grid *grid, const ud_wave_layout *layout,
                       size_t first, size_t stride, size_t length, double *pairs);

/* Neither touches the places that no point has. */
undula_status ud_wave_pack(const ud_wave_stack *from, const ud_wave_grid *grid,
                           const ud_wave_layout *layout, void *to, const ud_wave_crew *crew);
undula_status ud_wave_unpack(const void *from, const ud_wave_grid *grid,
                             const ud_wave_layout *layout, undula_array *to,
                             const ud_wave_crew *crew);

#endif
