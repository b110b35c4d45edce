/* The device engine. Where lines are powers of two that fit in local memory, a pass is one kernel;
 * on other grids it is whole-array transforms with kernels between them. */
#include <math.h>

#include "base/memory.h"
#include "wave/device_diffraction.h"
#include "wave/layout.h"
#include "wave/line_filters.h"

extern const char ud_source_wave_one_pass[], ud_source_wave_whole_array[];

#define GROUP_SIZE 256
#define PACKET_BYTES 16   /* what a thread moves at once */
#define TILE_ROW_BYTES 32 /* wider tiles would only take more local memory */
#define SHORTEST_LINE 8
#define TABLES_PER_AXIS (1 + UD_WAVE_MAX_DISTANCES) /* twiddles, then responses */

typedef struct device_engine {
    const ud_wave_setting *setting;
    size_t point_bytes, point_count, group_size;
    size_t tile; /* its edge; 0 on the whole-array path */
    void *staging;
    ud_buffer *field, *potential, *tables;
    ud_kernel *pass_kernel;

    ud_wave_filters filters; /* for the one-pass path */
    ud_wave_axis axis;       /* of its next pass */

    ud_wave_diffraction diffraction; /* for the whole-array path */
} device_engine;

static size_t choose_tile(const ud_wave_setting *setting, size_t point_bytes)
{
    size_t longest = 0;
    for (int axis = 0; axis < UD_WAVE_AXES; axis++) {
        size_t size = setting->grid.size[axis];
        if (size < SHORTEST_LINE || (size & (size - 1)) != 0) return 0;
        longest = UD_MAX(longest, size);
    }
    size_t local_bytes = ud_device_traits_of(setting->device)->local_bytes;
    for (size_t row_bytes = TILE_ROW_BYTES; row_bytes >= PACKET_BYTES; row_bytes /= 2)
        if (longest <= local_bytes / row_bytes) return row_bytes / point_bytes;
    return 0;
}

/* In points. Table 0 of an axis is its twiddles; table 1 + i serves the leg's distance i. */
static size_t table_start(const ud_wave_grid *grid, ud_wave_axis axis, int table)
{
    size_t earlier = axis == UD_WAVE_Y ? TABLES_PER_AXIS * grid->size[UD_WAVE_X] : 0;
    return earlier + (size_t)table * grid->size[axis];
}

static size_t table_points(const ud_wave_grid *grid)
{
    return table_start(grid, UD_WAVE_Y, TABLES_PER_AXIS);
}

static ud_wave_needs needs(const ud_wave_setting *setting)
{
    const ud_wave_grid *grid = &setting->grid;
    size_t point_bytes = 2 * ud_real_bytes(setting->precision);
    double field = (double)ud_wave_point_count(grid) * (double)point_bytes;
    double tables = (double)table_points(grid) * (double)point_bytes;
    /* A library's transform may want a second array. */
    double fields = (choose_tile(setting, point_bytes) ? 1 : 2) + (double)grid->potential_parts / 2;
    return (ud_wave_needs){field + ud_wave_filters_bytes(grid), fields * field + tables};
}

static undula_status get_kernel(const device_engine *state, const char *source, const char *name,
                                ud_kernel **out)
{
    ud_program_spec spec = {source, state->setting->precision, state->group_size, NULL};
    return ud_kernel_get(state->setting->device, &spec, name, out);
}

static undula_status write_tables(const device_engine *state, ud_wave_axis axis, int first,
                                  int count, const void *values)
{
    const ud_wave_grid *grid = &state->setting->grid;
    return ud_buffer_write(state->tables, table_start(grid, axis, first) * state->point_bytes,
                           values, (size_t)count * grid->size[axis] * state->point_bytes);
}

static undula_status prepare_one_pass(device_engine *state)
{
    UD_TRY(ud_wave_filters_init(&state->filters, state->setting));
    for (int axis = 0; axis < UD_WAVE_AXES; axis++)
        UD_TRY(write_tables(state, axis, 0, 1, state->filters.fft[axis].twiddles));
    return get_kernel(state, ud_source_wave_one_pass, "wave_pass", &state->pass_kernel);
}

/* The field's, with its padding. */
static size_t packet_count(const device_engine *state)
{
    return (state->point_count * state->point_bytes + PACKET_BYTES - 1) / PACKET_BYTES;
}

static undula_status prepare_whole_array(device_engine *state)
{
    ud_wave_diffraction *diffraction = &state->diffraction;
    *diffraction = (ud_wave_diffraction){.setting = state->setting,
                                         .field = state->field,
                                         .tables = state->tables,
                                         .groups = (packet_count(state) + state->group_size - 1) /
                                                   state->group_size};
    UD_TRY(ud_wave_diffraction_prepare(diffraction));
    UD_TRY(get_kernel(state, ud_source_wave_whole_array, "wave_multiply", &diffraction->multiply));
    return get_kernel(state, ud_source_wave_whole_array, "wave_step_points", &state->pass_kernel);
}

static size_t potential_bytes(const device_engine *state)
{
    return state->point_count * state->setting->grid.potential_parts * state->point_bytes / 2;
}

static undula_status prepare(void *context, const ud_wave_setting *setting)
{
    device_engine *state = context;
    ud_device *device = setting->device;
    state->setting = setting;
    state->point_bytes = 2 * ud_real_bytes(setting->precision);
    state->point_count = ud_wave_point_count(&setting->grid);
    state->group_size = ud_group_size(device, GROUP_SIZE);
    state->tile = choose_tile(setting, state->point_bytes);

    UD_TRY(ud_buffer_create(device, packet_count(state) * PACKET_BYTES, &state->field));
    UD_TRY(
        ud_buffer_create(device, UD_MAX(potential_bytes(state), PACKET_BYTES), &state->potential));
    UD_TRY(ud_buffer_create(device, table_points(&setting->grid) * state->point_bytes,
                            &state->tables));
    state->staging = ud_alloc(state->point_count, state->point_bytes);
    if (!state->staging) return UNDULA_ENOMEM;
    return state->tile ? prepare_one_pass(state) : prepare_whole_array(state);
}

static void release(void *context)
{
    device_engine *state = context;
    ud_wave_filters_free(&state->filters);
    ud_wave_diffraction_release(&state->diffraction);
    ud_buffer_destroy(state->field);
    ud_buffer_destroy(state->potential);
    ud_buffer_destroy(state->tables);
    ud_free(state->staging);
}

static void explain(const void *context, ud_job *job)
{
    const device_engine *state = context;
    if (state->tile)
        ud_job_explain(job, "method: one kernel per diffraction, on tiles of %zu x %zu points",
                       state->tile, state->tile);
    else
        ud_job_explain(job,
                       "method: whole-array transforms, because one pass needs sides that are "
                       "powers of two from %d to %zu on this device",
                       SHORTEST_LINE,
                       ud_device_traits_of(state->setting->device)->local_bytes / PACKET_BYTES);
    ud_wave_diffraction_explain(&state->diffraction, job);
}

static ud_wave_layout layout_of(const device_engine *state, size_t parts)
{
    const ud_wave_setting *setting = state->setting;
    return ud_wave_square_tiles(&setting->grid, setting->precision, UD_MAX(state->tile, 1), parts);
}

static undula_status upload(const device_engine *state, const ud_wave_source *source, size_t parts,
                            ud_buffer *buffer)
{
    ud_wave_layout layout = layout_of(state, parts);
    ud_wave_pack(source, &state->setting->grid, &layout, state->staging, state->setting->threads);
    return ud_buffer_write(buffer, 0, state->staging,
                           state->point_count * parts * state->point_bytes / 2);
}

static undula_status load(void *context, const ud_wave_model *model)
{
    device_engine *state = context;
    ud_wave_diffraction_choose(&state->diffraction, state->staging);
    size_t parts = model->grid.potential_parts;
    if (parts > 0) UD_TRY(upload(state, &model->potential, parts, state->potential));
    return upload(state, &model->field, 2, state->field);
}

/* For wave_multiply. The staging array is free during a run, and holds at least a line. */
static undula_status write_factors(const device_engine *state, const ud_wave_model *model,
                                   ud_wave_axis axis, int index, double distance)
{
    ud_precision precision = state->setting->precision;
    for (size_t mode = 0; mode < model->grid.size[axis]; mode++) {
        double phase = -distance * ud_wave_diffraction_rate(model, axis, mode);
        ud_real_put(state->staging, precision, 2 * mode, -2 * pow(sin(phase / 2), 2));
        ud_real_put(state->staging, precision, 2 * mode + 1, sin(phase));
    }
    return write_tables(state, axis, 1 + index, 1, state->staging);
}

static undula_status begin_leg(void *context, const ud_wave_model *model, const ud_wave_leg *leg)
{
    device_engine *state = context;
    state->axis = UD_WAVE_X;
    if (state->tile) UD_TRY(ud_wave_filters_fill(&state->filters, model, leg));
    for (int axis = 0; axis < UD_WAVE_AXES; axis++) {
        if (state->tile)
            UD_TRY(write_tables(state, axis, 1, leg->distance_count, state->filters.tables[axis]));
        for (int i = 0; !state->tile && i < leg->distance_count; i++)
            UD_TRY(write_factors(state, model, axis, i, leg->distances[i]));
    }
    return UNDULA_OK;
}

static ud_wave_pass_params local_params(const device_engine *state, const ud_wave_local *local)
{
    ud_precision precision = state->setting->precision;
    return (ud_wave_pass_params){
        .kerr = ud_scalar_of(precision, local->kerr),
        .saturation = ud_scalar_of(precision, local->saturation),
        .loss = ud_scalar_of(precision, local->loss),
        .gain = ud_scalar_of(precision, local->gain),
        .attraction = ud_scalar_of(precision, local->attraction),
        .absorption = ud_scalar_of(precision, local->absorption),
        .point_count = state->point_count,
        .form = local->form,
        .potential_parts = (u32)state->setting->grid.potential_parts,
    };
}

static u32 response_start(const ud_wave_grid *grid, ud_wave_axis axis, int distance)
{
    return distance == UD_WAVE_NO_DIFFRACTION ? 0 : (u32)table_start(grid, axis, 1 + distance);
}

static undula_status run_one_pass(device_engine *state, const ud_wave_pass *pass)
{
    const ud_wave_grid *grid = &state->setting->grid;
    ud_wave_axis axis = state->axis, across = axis == UD_WAVE_X ? UD_WAVE_Y : UD_WAVE_X;
    ud_wave_layout layout = layout_of(state, 1);
    ud_wave_pass_params params = local_params(state, &pass->local);
    params.scale = ud_scalar_of(state->setting->precision, state->filters.fft[axis].scale);
    params.group_stride = layout.between[across];
    params.tile_stride = layout.between[axis];
    params.size_bits = (u32)__builtin_ctzll(grid->size[axis]);
    params.tile_bits = (u32)__builtin_ctzll(state->tile);
    params.along_x = axis == UD_WAVE_X;
    params.first_table = (u32)table_start(grid, axis, 0);
    params.before_table = response_start(grid, axis, pass->before);
    params.after_table = response_start(grid, axis, pass->after);
    state->axis = across;
    ud_launch launch = {
        .groups = grid->size[across] / state->tile,
        .local_bytes = grid->size[axis] * state->tile * state->point_bytes,
        .params = &params,
        .params_bytes = sizeof params,
        .buffers = {state->field, state->potential, state->tables},
    };
    return ud_kernel_launch(state->pass_kernel, &launch);
}

static undula_status run_pass(void *context, const ud_wave_pass *pass)
{
    device_engine *state = context;
    if (state->tile) return run_one_pass(state, pass);
    const ud_wave_grid *grid = &state->setting->grid;
    if (pass->before != UD_WAVE_NO_DIFFRACTION)
        UD_TRY(ud_wave_diffract(&state->diffraction, table_start(grid, UD_WAVE_X, 1 + pass->before),
                                table_start(grid, UD_WAVE_Y, 1 + pass->before)));
    if (pass->local.form == UD_WAVE_NO_STEP) return UNDULA_OK;
    ud_wave_pass_params params = local_params(state, &pass->local);
    ud_launch launch = {.groups = state->diffraction.groups,
                        .params = &params,
                        .params_bytes = sizeof params,
                        .buffers = {state->field, state->potential}};
    return ud_kernel_launch(state->pass_kernel, &launch);
}

static undula_status sample(void *context, double *value)
{
    const device_engine *state = context;
    UD_TRY(ud_buffer_read(state->field, 0, state->staging, state->point_bytes));
    *value = ud_real_get(state->staging, state->setting->precision, 0);
    return UNDULA_OK;
}

static undula_status store(void *context, undula_array *out)
{
    const device_engine *state = context;
    ud_wave_layout layout = layout_of(state, 2);
    UD_TRY(
        ud_buffer_read(state->field, 0, state->staging, state->point_count * state->point_bytes));
    ud_wave_unpack(state->staging, &state->setting->grid, &layout, out, state->setting->threads);
    return UNDULA_OK;
}

const ud_wave_engine ud_wave_device_engine = {sizeof(device_engine),
                                              needs,
                                              prepare,
                                              release,
                                              explain,
                                              load,
                                              begin_leg,
                                              run_pass,
                                              sample,
                                              store};
