#include "wave/stack.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED void read_values(const ud_wave_plane *plane, undula_dtype dtype, size_t first,
                             size_t stride, ud_wave_span *span)
{
    const undula_array array = {.data = (void *)plane->data, .dtype = dtype};
    const double scale = plane->reciprocal ? 1 : plane->scale;
    for (size_t i = 0; i < span->count; i++) {
        span->re[i] = scale * ud_array_real(&array, first + i * stride);
        span->im[i] = scale * ud_array_imag(&array, first + i * stride);
    }
}

static void add_edge(const ud_wave_stack *stack, const size_t *index, ud_wave_span *span)
{
    double across = 0;
    for (size_t axis = 1; axis < UD_WAVE_AXES; axis++)
        if (stack->edge[axis]) across += stack->edge[axis][index[axis]];
    for (size_t i = 0; across != 0 && i < span->count; i++) span->im[i] += across;
    for (size_t i = 0; stack->edge[0] && i < span->count; i++)
        span->im[i] += stack->edge[0][index[0] + i];
}

void ud_wave_read_span(const ud_wave_stack *stack, size_t plane, const ud_wave_grid *grid,
                       size_t point, ud_wave_span *span)
{
    const ud_wave_plane *source = &stack->planes[plane];
    size_t row = point / grid->size[0], stride = source->stride[0];
    size_t index[] = {point % grid->size[0], row % grid->size[1], row / grid->size[1]};
    size_t first = index[0] * stride + index[1] * source->stride[1] + index[2] * source->stride[2];
    if (source->dtype == UNDULA_COMPLEX64 && stride == 1)
        read_values(source, UNDULA_COMPLEX64, first, 1, span);
    else if (source->dtype == UNDULA_COMPLEX128 && stride == 1)
        read_values(source, UNDULA_COMPLEX128, first, 1, span);
    else if (source->dtype == UNDULA_FLOAT64 && stride == 1)
        read_values(source, UNDULA_FLOAT64, first, 1, span);
    else
        read_values(source, source->dtype, first, stride, span);
    for (size_t i = 0; source->reciprocal && i < span->count; i++)
        span->re[i] = source->scale / span->re[i];
    add_edge(stack, index, span);
}

double ud_wave_plane_peak(const ud_wave_plane *plane, const ud_wave_grid *grid)
{
    const undula_array values = {.data = (void *)plane->data, .dtype = plane->dtype};
    size_t last = 0;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        last += plane->stride[axis] * (grid->size[axis] - 1);
    double largest = 0;
    for (size_t i = 0; i <= last; i++) {
        double re = ud_array_real(&values, i), im = ud_array_imag(&values, i);
        largest = UD_MAX(largest, re * re + im * im);
    }
    return fabs(plane->scale) * sqrt(largest);
}

undula_status ud_wave_stack_add(ud_wave_stack *stack, const undula_array *array,
                                const ud_wave_grid *grid)
{
    ud_wave_plane plane = {.dtype = array->dtype, .scale = 1};
    size_t values = 1;
    for (size_t axis = 0; axis < grid->rank; axis++) {
        plane.stride[axis] = ud_wave_extent(array, axis) > 1 ? values : 0;
        values *= ud_wave_extent(array, axis);
    }
    size_t added = ud_array_count(array) / values;
    ud_wave_plane *planes = ud_alloc(stack->count + added, sizeof *planes);
    if (!planes) return UNDULA_ENOMEM;
    if (stack->count > 0) memcpy(planes, stack->planes, stack->count * sizeof *planes);
    for (size_t i = 0; i < added; i++) {
        plane.data = (const char *)array->data + i * values * ud_dtype_bytes(array->dtype);
        planes[stack->count++] = plane;
    }
    ud_free(stack->planes);
    stack->planes = planes;
    return UNDULA_OK;
}

void ud_wave_stack_free(ud_wave_stack *stack)
{
    ud_free(stack->planes);
    *stack = (ud_wave_stack){0};
}
