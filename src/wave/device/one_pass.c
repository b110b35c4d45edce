#include "wave/device/one_pass.h"

#include "wave/device/points.h"

extern const char ud_source_device_one_pass[];

#define TILE_ROW_BYTES 32 /* wider tiles would only take more local memory */
#define SHORTEST_LINE 8
#define RADIX 8
#define FLOPS_OF_A_BIT 10.0                  /* of a line's length, to filter it */
#define GROUPS_PER_UNIT 4                    /* that keep a compute unit busy */
#define ROOMY_LOCAL_BYTES ((size_t)32 << 10) /* a group takes more only if its lines need it */
#define LEAST_SHAPED_POINTS ((size_t)1 << 20)
#define UNIT_THREADS 1024 /* that hide its latencies, with 64 registers each */

/* The longest line that local memory holds with rows of tiles this wide. */
static size_t longest_line(const ud_wave_setting *setting, size_t row_bytes)
{
    if (setting->shape.grid.rank == 1) row_bytes = 2 * ud_real_bytes(setting->precision);
    return ud_device_traits_of(setting->device)->local_bytes /
           (row_bytes * setting->shape.components);
}

/* What else rules it out, or NULL. */
static const char *obstacle(const ud_wave_setting *setting)
{
    if (setting->shape.bends || setting->shape.drive_planes > 0)
        return "the cavity's dispersion is no sum over the axes";
    if (setting->shape.blurs) return "the medium is non-local";
    if (setting->uses_library) return "they were timed to be quicker";
    return setting->filters ? "the scheme needs whole spectra" : NULL;
}

size_t ud_wave_one_pass_tile(const ud_wave_setting *setting)
{
    const ud_wave_grid *grid = &setting->shape.grid;
    if (obstacle(setting)) return 0;
    size_t longest = 0;
    for (size_t axis = 0; axis < grid->rank; axis++) {
        size_t size = grid->size[axis];
        if (size < SHORTEST_LINE || (size & (size - 1)) != 0) return 0;
        longest = UD_MAX(longest, size);
    }
    for (size_t row_bytes = TILE_ROW_BYTES; row_bytes >= UD_WAVE_PACKET_BYTES; row_bytes /= 2)
        if (longest <= longest_line(setting, row_bytes))
            return grid->rank == 1 ? 1 : row_bytes / (2 * ud_real_bytes(setting->precision));
    return 0;
}

void ud_wave_one_pass_explain(const ud_wave_setting *setting, ud_job *job)
{
    size_t tile = ud_wave_one_pass_tile(setting), rank = setting->shape.grid.rank;
    if (tile && rank == 1)
        ud_job_explain(job, "method: one kernel per diffraction, on whole lines");
    else if (tile)
        ud_job_explain(job, "method: %s per diffraction, on tiles of %zu x %zu points",
                       rank == 3 ? "two kernels" : "one kernel", tile, tile);
    else if (obstacle(setting))
        ud_job_explain(job, "method: whole-array transforms, because %s", obstacle(setting));
    else
        ud_job_explain(job,
                       "method: whole-array transforms, because one pass needs sides that are "
                       "powers of two from %d to %zu on this device",
                       SHORTEST_LINE, longest_line(setting, UD_WAVE_PACKET_BYTES));
}

/* In points. An axis has its twiddles, and then a response for each slot and component. */
static size_t twiddles_start(const ud_wave_shape *shape, size_t axis)
{
    size_t sides = 0;
    for (size_t earlier = 0; earlier < axis; earlier++) sides += shape->grid.size[earlier];
    return sides * (1 + UD_WAVE_SLOTS * shape->components);
}

static size_t responses_start(const ud_wave_shape *shape, size_t axis, int slot)
{
    if (slot == UD_WAVE_NO_SLOT) return 0;
    return twiddles_start(shape, axis) +
           (1 + (size_t)slot * shape->components) * shape->grid.size[axis];
}

static size_t table_bytes(const ud_wave_setting *setting)
{
    return twiddles_start(&setting->shape, setting->shape.grid.rank) * 2 *
           ud_real_bytes(setting->precision);
}

ud_wave_needs ud_wave_one_pass_needs(const ud_wave_setting *setting)
{
    return (ud_wave_needs){ud_wave_filters_bytes(&setting->shape), (double)table_bytes(setting)};
}

undula_status ud_wave_one_pass_init(ud_wave_one_pass *path, const ud_wave_store *store)
{
    const ud_wave_setting *setting = store->setting;
    const ud_wave_shape *shape = &setting->shape;
    path->store = store;
    UD_TRY(ud_wave_filters_init(&path->filters, setting));
    UD_TRY(ud_buffer_create(setting->device, table_bytes(setting), &path->tables));
    for (size_t axis = 0; axis < shape->grid.rank; axis++)
        UD_TRY(ud_buffer_write(path->tables, twiddles_start(shape, axis) * store->point_bytes,
                               path->filters.fft[axis].twiddles,
                               ud_wave_table_bytes(&path->filters, axis)));
    return UNDULA_OK;
}

void ud_wave_one_pass_free(ud_wave_one_pass *path)
{
    ud_wave_filters_free(&path->filters);
    ud_buffer_destroy(path->tables);
}

undula_status ud_wave_one_pass_set(ud_wave_one_pass *path, int slot, double distance)
{
    const ud_wave_store *store = path->store;
    const ud_wave_shape *shape = &store->setting->shape;
    UD_TRY(ud_wave_filters_set(&path->filters, slot, store->equation, distance));
    for (size_t axis = 0; axis < shape->grid.rank; axis++)
        UD_TRY(ud_buffer_write(path->tables,
                               responses_start(shape, axis, slot) * store->point_bytes,
                               ud_wave_table(&path->filters, axis, slot, 0),
                               shape->components * ud_wave_table_bytes(&path->filters, axis)));
    return UNDULA_OK;
}

/* A tile's worth, or enough to give each thread a butterfly while there are groups to spare. Each
 * line is filtered alike however many go together. */
static size_t choose_lines(const ud_wave_store *store, size_t axis)
{
    const ud_wave_shape *shape = &store->setting->shape;
    const ud_device_traits *traits = ud_device_traits_of(store->setting->device);
    const size_t *size = shape->grid.size;
    size_t abreast = axis == 2 ? size[0] * size[1] : size[1 - axis];
    size_t all = shape->members * store->extent.points / size[axis];
    size_t line_bytes = size[axis] * shape->components * store->point_bytes, lines = store->tile;
    /* Along the third axis, a whole tile's lines make the same runs as along the second. */
    size_t wanted = UD_MAX(RADIX * store->setting->group_size / size[axis],
                           axis == 2 ? store->tile * store->tile : 1);
    while (2 * lines <= UD_MIN(wanted, abreast) &&
           2 * lines * line_bytes <= UD_MIN(traits->local_bytes, ROOMY_LOCAL_BYTES) &&
           all / (2 * lines) >= (size_t)GROUPS_PER_UNIT * traits->compute_units)
        lines *= 2;
    return lines;
}

static ud_wave_pass_params lay_out_blocks(const ud_wave_store *store, size_t axis)
{
    const size_t *size = store->setting->shape.grid.size;
    u32 width = ud_wave_bits(size[0]), slab = width + ud_wave_bits(size[1]);
    ud_wave_pass_params params = {.size_bits = ud_wave_bits(size[axis]),
                                  .line_bits = ud_wave_bits(choose_lines(store, axis)),
                                  .tile_bits = axis == 2 ? 0 : ud_wave_bits(store->tile),
                                  .along_runs = axis == 0};
    params.run_bits = params.tile_bits + (axis == 0 ? width : params.line_bits);
    params.band_bits = axis == 2 ? slab : params.tile_bits + width;
    params.block_bits = axis == 0 ? width + params.line_bits : slab;
    params.group_bits = ud_wave_bits(store->extent.points) - params.size_bits - params.line_bits;
    return params;
}

/* On a GPU, a large field repays a program for the shape of its blocks. Few such blocks fit in a
 * compute unit, so their groups grow until it has enough threads. */
static undula_status get_kernel(const ud_wave_store *store, const ud_wave_pass_params *params,
                                size_t block_bytes, ud_kernel **kernel)
{
    ud_device *device = store->setting->device;
    ud_program_spec spec = ud_wave_program(store, ud_source_device_one_pass, true);
    char defines[192];
    if (ud_device_traits_of(device)->is_gpu &&
        store->extent.members * store->extent.points >= LEAST_SHAPED_POINTS) {
        size_t growth = UD_MAX(block_bytes / ROOMY_LOCAL_BYTES, 1);
        bool is_heavy = store->extent.components * store->point_bytes > UD_WAVE_PACKET_BYTES;
        size_t unit_threads = is_heavy ? UNIT_THREADS / 2 : UNIT_THREADS;
        spec.group_size = ud_group_size(device, UD_MIN(spec.group_size * growth, unit_threads));
        ud_format(defines, sizeof defines,
                  "COMPONENTS=%u SIZE_BITS=%u LINE_BITS=%u TILE_BITS=%u RUN_BITS=%u BAND_BITS=%u "
                  "ALONG_RUNS=%u UNIT_THREADS=%zu",
                  store->extent.components, params->size_bits, params->line_bits, params->tile_bits,
                  params->run_bits, params->band_bits, params->along_runs,
                  UD_MIN(spec.group_size * GROUPS_PER_UNIT, unit_threads));
        spec.defines = defines;
    }
    return ud_kernel_get(device, &spec, "wave_pass", kernel);
}

static undula_status launch_along(const ud_wave_one_pass *path, int field, size_t axis,
                                  const ud_wave_pass *pass)
{
    const ud_wave_store *store = path->store;
    const ud_wave_shape *shape = &store->setting->shape;
    ud_wave_local local = pass->local;
    local.rabi[0] += local.rabi[1];
    ud_wave_pass_params params = lay_out_blocks(store, axis);
    params.step = ud_wave_step_params(store, &local);
    params.steps = ud_wave_has_step(&local);
    params.scale = ud_scalar_of(store->setting->precision, path->filters.fft[axis].scale);
    params.twiddles = (u32)twiddles_start(shape, axis);
    params.before = (u32)responses_start(shape, axis, pass->before);
    params.after = shape->grid.rank > 1 ? (u32)responses_start(shape, axis, pass->after) : 0;
    if (!params.before && !params.steps && !params.after) return UNDULA_OK;
    double points = (double)(ud_wave_plane_count(shape) * store->extent.points);
    ud_launch launch = {
        .groups = shape->members << params.group_bits,
        .local_bytes = shape->components * store->point_bytes
                       << (params.size_bits + params.line_bits),
        .params = &params,
        .params_bytes = sizeof params,
        .buffers = {store->fields[field], store->members, store->potential, path->tables},
        .toil = {2 * points * (double)store->point_bytes,
                 points * (FLOPS_OF_A_BIT * params.size_bits * (!!params.before + !!params.after) +
                           (params.steps ? UD_WAVE_FLOPS_OF_A_POINT : 0))},
    };
    ud_kernel *kernel;
    UD_TRY(get_kernel(store, &params, launch.local_bytes, &kernel));
    return ud_kernel_launch(kernel, &launch);
}

/* Passes take the first and the last axis by turns. One between them needs a kernel of its own. */
undula_status ud_wave_one_pass_run(ud_wave_one_pass *path, int field, const ud_wave_pass *pass)
{
    size_t last = path->store->setting->shape.grid.rank - 1;
    size_t axis = pass->before == UD_WAVE_NO_SLOT ? 0 : path->axis;
    path->axis = last - axis;
    if (last == 2)
        UD_TRY(launch_along(path, field, 1,
                            &(ud_wave_pass){.before = pass->before, .after = UD_WAVE_NO_SLOT}));
    return launch_along(path, field, axis, pass);
}
