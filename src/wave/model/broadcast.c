#include "wave/model/broadcast.h"

#include <math.h>
#include <string.h>

bool ud_wave_broadcasts(const undula_array *array, const undula_array *whole)
{
    bool fits = array->rank <= whole->rank;
    for (size_t axis = 0; axis < (size_t)array->rank; axis++) {
        size_t extent = ud_wave_extent(array, axis);
        fits &= extent == 1 || extent == ud_wave_extent(whole, axis);
    }
    return fits;
}

undula_status ud_wave_check_broadcast(const undula_array *array, const undula_array *whole,
                                      const char *name)
{
    if (ud_wave_broadcasts(array, whole)) return UNDULA_OK;
    undula_array by_member = *whole;
    for (int axis = 1; axis < whole->rank; axis++) by_member.shape[axis] = 1;
    bool meant_a_scan = array->rank == 1 && array->shape[0] == whole->shape[0];
    return ud_fail_because(
        UNDULA_EINVAL, name, "%s has shape %s; give it one that broadcasts to the field's, %s%s%s",
        name, ud_shape_label(array).text, ud_shape_label(whole).text,
        meant_a_scan ? ", such as " : "", meant_a_scan ? ud_shape_label(&by_member).text : "");
}

bool ud_wave_varies_on_grid(const undula_array *array, const ud_wave_grid *grid)
{
    for (size_t axis = 0; axis < grid->rank; axis++)
        if (ud_wave_extent(array, axis) > 1) return true;
    return false;
}

size_t ud_wave_broadcast_plane(const undula_array *array, const undula_array *whole,
                               const ud_wave_grid *grid, size_t plane)
{
    size_t found = 0, stride = 1;
    for (size_t axis = grid->rank; axis < (size_t)array->rank; axis++) {
        if (ud_wave_extent(array, axis) > 1) found += plane % ud_wave_extent(whole, axis) * stride;
        plane /= ud_wave_extent(whole, axis);
        stride *= ud_wave_extent(array, axis);
    }
    return found;
}

ud_label ud_wave_index_label(const undula_array *array, int rank, size_t index)
{
    size_t indices[UNDULA_MAX_RANK];
    for (int axis = rank - 1; axis >= 0; axis--) {
        indices[axis] = index % (size_t)array->shape[axis];
        index /= (size_t)array->shape[axis];
    }
    ud_label label = {"["};
    for (int axis = 0; axis <= rank; axis++) {
        size_t used = strlen(label.text), room = sizeof label.text - used;
        if (axis == rank)
            ud_format(label.text + used, room, "]");
        else
            ud_format(label.text + used, room, "%s%zu", axis ? ", " : "", indices[axis]);
    }
    return label;
}

undula_status ud_wave_check_finite(const undula_array *array, const char *name)
{
    size_t parts = ud_dtype_is_complex(array->dtype) ? 2 : 1;
    size_t count = array->dtype ? parts * ud_array_count(array) : 0;
    ud_precision precision = ud_dtype_precision(array->dtype);
    for (size_t i = 0; i < count; i++) {
        double value = ud_real_get(array->data, precision, i);
        if (isfinite(value)) continue;
        if (array->rank == 0)
            return ud_fail_because(UNDULA_EINVAL, name, "the %s is %s; give a finite value", name,
                                   ud_real_label(value).text);
        return ud_fail_because(UNDULA_EINVAL, name, "the %s has %s at %s; give finite values", name,
                               ud_real_label(value).text,
                               ud_wave_index_label(array, array->rank, i / parts).text);
    }
    return UNDULA_OK;
}
