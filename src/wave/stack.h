/* A caller's arrays seen as planes on the grid, without a copy. */
#ifndef UD_WAVE_STACK_H
#define UD_WAVE_STACK_H

#include "wave/grid.h"

typedef struct ud_wave_plane {
    const void *data;
    undula_dtype dtype;
    bool reciprocal;             /* of real values, before scaling */
    size_t stride[UD_WAVE_AXES]; /* in elements; along an axis with 0, the values repeat */
    double scale;
} ud_wave_plane;

typedef struct ud_wave_stack {
    size_t count;
    ud_wave_plane *planes;
    /* NULL, or for each index along the axis a term that is added to the imaginary part. */
    const double *edge[UD_WAVE_AXES];
} ud_wave_stack;

#define UD_WAVE_SPAN 256

typedef struct ud_wave_span {
    size_t count;
    double re[UD_WAVE_SPAN], im[UD_WAVE_SPAN];
} ud_wave_span;

/* Reads span->count neighbours along axis 0, from the plane's point `point` in C order. */
void ud_wave_read_span(const ud_wave_stack *stack, size_t plane, const ud_wave_grid *grid,
                       size_t point, ud_wave_span *span);

/* The largest modulus in a plane that is no reciprocal. */
double ud_wave_plane_peak(const ud_wave_plane *plane, const ud_wave_grid *grid);

/* Adds every plane of an array whose last axes broadcast to the grid, in the array's own order. */
undula_status ud_wave_stack_add(ud_wave_stack *stack, const undula_array *array,
                                const ud_wave_grid *grid);
void ud_wave_stack_free(ud_wave_stack *stack); /* accepts a zeroed stack */

/* An array's extent along an axis counted from its last, as in NumPy's broadcasting. */
static inline size_t ud_wave_extent(const undula_array *array, size_t axis)
{
    return axis < (size_t)array->rank ? (size_t)array->shape[(size_t)array->rank - 1 - axis] : 1;
}

#endif
