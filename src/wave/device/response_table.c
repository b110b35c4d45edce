#include "wave/device/response_table.h"

#include <math.h>

/* An even response needs the modes up to the middle. */
static size_t folded(size_t size)
{
    return size / 2 + 1;
}

double ud_wave_response_bytes(const ud_wave_setting *setting, int slots)
{
    const ud_wave_shape *shape = &setting->shape;
    double lines = 0, box = 1;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        lines += (double)folded(shape->grid.size[axis]);
        box *= (double)folded(shape->grid.size[axis]);
    }
    /* A user's kernel takes up to a plane. */
    double entries = slots * (double)shape->components * (shape->bends ? box : lines) +
                     (shape->blurs ? lines + (double)ud_wave_point_count(&shape->grid) : 0);
    return entries * 2 * (double)ud_real_bytes(setting->precision);
}

ud_wave_multiply_params ud_wave_response_params(const ud_wave_store *store,
                                                ud_wave_response_kind kind, size_t components)
{
    const ud_wave_equation *equation = store->equation;
    bool is_given = kind == UD_WAVE_BLUR && equation->blur_spectrum;
    ud_wave_multiply_params params = {
        .extent = {store->extent.members, store->extent.points, (u32)components},
        .scale = ud_scalar_of(store->setting->precision, 1 / (double)store->extent.points),
        .form = kind == UD_WAVE_DIFFRACT ? UD_WAVE_PRODUCT
                : kind == UD_WAVE_DERIVE ? UD_WAVE_SUM
                                         : UD_WAVE_RECIPROCAL,
        .less_one = kind == UD_WAVE_DIFFRACT};
    if (is_given || (kind != UD_WAVE_BLUR && equation->shape.bends))
        params.form = UD_WAVE_TABULATED;
    size_t lines = 0, box = 1;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        size_t size = equation->shape.grid.size[axis];
        size_t kept = is_given ? UD_MAX(equation->blur_size[axis], 1) : folded(size);
        params.size[axis] = (u32)size;
        params.kept[axis] = (u32)kept;
        lines += kept;
        box *= kept;
    }
    params.component_entries = params.form == UD_WAVE_TABULATED ? box : lines;
    return params;
}

typedef struct filling {
    const ud_wave_store *store;
    const ud_wave_response_table *table;
    size_t component;
    double stretches[UD_WAVE_AXES];
} filling;

/* Each stage of a transform has its share of the stretch, but an axis's mode 0 meets no roots. */
static void respond(const filling *job, const size_t *mode, double *pair)
{
    const ud_wave_response_table *table = job->table;
    ud_wave_response_row(job->store->equation, table->response, job->component, mode, 1, pair);
    if (!table->params.less_one) return;
    double stretch = 0;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++)
        if (mode[axis] > 0) stretch += job->stretches[axis];
    pair[0] -= stretch * (1 + pair[0]);
    pair[1] -= stretch * pair[1];
}

static void axis_entry(const filling *job, size_t entry, double *pair)
{
    const ud_wave_equation *equation = job->store->equation;
    ud_wave_response response = job->table->response;
    size_t axis = 0, mode[UD_WAVE_AXES] = {0};
    for (; axis + 1 < UD_WAVE_AXES && entry >= job->table->params.kept[axis]; axis++)
        entry -= job->table->params.kept[axis];
    mode[axis] = entry;
    pair[1] = 0;
    if (response.kind == UD_WAVE_SMOOTH)
        pair[0] = response.amount * ud_wave_rate(equation, job->component, mode);
    else if (response.kind == UD_WAVE_BLUR)
        pair[0] = pow(
            equation->blur_length[axis] * UD_WAVE_TURN * (double)entry / equation->window[axis], 2);
    else
        respond(job, mode, pair);
}

static void fill_entries(void *context, size_t first, size_t count, void *to)
{
    const filling *job = context;
    const u32 *kept = job->table->params.kept;
    for (size_t i = 0; i < count; i++) {
        size_t entry = first + i, row = entry / kept[0];
        size_t mode[] = {entry % kept[0], row % kept[1], row / kept[1]};
        double pair[2];
        if (job->table->params.form == UD_WAVE_TABULATED)
            respond(job, mode, pair);
        else
            axis_entry(job, entry, pair);
        ud_real_put(to, job->store->setting->precision, 2 * i, pair[0]);
        ud_real_put(to, job->store->setting->precision, 2 * i + 1, pair[1]);
    }
}

undula_status ud_wave_response_table_set(const ud_wave_store *store, ud_wave_response response,
                                         size_t components, ud_wave_response_table *table)
{
    table->response = response;
    table->params = ud_wave_response_params(store, response.kind, components);
    size_t entries = table->params.component_entries, bytes = entries * store->point_bytes;
    UD_TRY(ud_wave_make_room(store, &table->room, components * bytes));
    filling job = {.store = store, .table = table};
    for (size_t axis = 0; table->stretch != 0 && axis < UD_WAVE_AXES; axis++)
        job.stretches[axis] =
            table->stretch * log(table->params.size[axis]) / log(store->extent.points);
    for (size_t i = 0; i < components; i++) {
        job.component = store->extent.components - 1 - i;
        UD_TRY(ud_wave_write_items(store, table->room.buffer, i * bytes, entries,
                                   store->point_bytes, fill_entries, &job));
    }
    return UNDULA_OK;
}
