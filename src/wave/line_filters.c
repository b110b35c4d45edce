#include "wave/line_filters.h"

#include "base/memory.h"

double ud_wave_filters_bytes(const ud_wave_shape *shape)
{
    double bytes = 0;
    for (size_t axis = 0; axis < shape->grid.rank; axis++) {
        double padded = (double)ud_lane_fft_padded_size(shape->grid.size[axis]);
        bytes += ud_lane_fft_bytes(shape->grid.size[axis]);
        bytes += padded * (double)(UD_WAVE_SLOTS * shape->components) * 2 * sizeof(double);
    }
    return bytes;
}

undula_status ud_wave_filters_init(ud_wave_filters *filters, const ud_wave_setting *setting)
{
    const ud_wave_shape *shape = filters->shape = &setting->shape;
    for (size_t axis = 0; axis < shape->grid.rank; axis++) {
        UD_TRY(ud_lane_fft_init(&filters->fft[axis], shape->grid.size[axis], setting->precision,
                                setting->kind == UD_DEVICE));
        filters->tables[axis] =
            ud_alloc(UD_WAVE_SLOTS * shape->components, ud_wave_table_bytes(filters, axis));
        if (!filters->tables[axis]) return UNDULA_ENOMEM;
    }
    return UNDULA_OK;
}

void ud_wave_filters_free(ud_wave_filters *filters)
{
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        ud_lane_fft_free(&filters->fft[axis]);
        ud_free(filters->tables[axis]);
    }
}

static undula_status fill_table(const ud_lane_fft *fft, const ud_wave_equation *equation,
                                size_t component, size_t axis, double distance, void *table)
{
    double *phases = ud_alloc(fft->size, sizeof *phases);
    if (!phases) return UNDULA_ENOMEM;
    for (size_t mode = 0; mode < fft->size; mode++)
        phases[mode] = -distance * ud_wave_axis_rate(equation, component, axis, mode);
    undula_status status = ud_lane_fft_table(fft, phases, table);
    ud_free(phases);
    return status;
}

undula_status ud_wave_filters_set(ud_wave_filters *filters, int slot,
                                  const ud_wave_equation *equation, double distance)
{
    for (size_t axis = 0; axis < filters->shape->grid.rank; axis++)
        for (size_t j = 0; j < filters->shape->components; j++)
            UD_TRY(fill_table(&filters->fft[axis], equation, j, axis, distance,
                              ud_wave_table(filters, axis, slot, j)));
    return UNDULA_OK;
}

size_t ud_wave_table_bytes(const ud_wave_filters *filters, size_t axis)
{
    return filters->fft[axis].padded * 2 * ud_real_bytes(filters->fft[axis].precision);
}

void *ud_wave_table(const ud_wave_filters *filters, size_t axis, int slot, size_t component)
{
    if (slot == UD_WAVE_NO_SLOT) return NULL;
    size_t index = (size_t)slot * filters->shape->components + component;
    return filters->tables[axis] + index * ud_wave_table_bytes(filters, axis);
}
