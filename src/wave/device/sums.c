#include "wave/device/sums.h"

#include <math.h>
#include <string.h>

extern const char ud_source_device_sums[];

#define GROUP_SIZE 128

/* Every thread's measures must fit in local memory. */
static size_t group_size(const ud_wave_setting *setting)
{
    size_t room = ud_device_traits_of(setting->device)->local_bytes /
                  (UD_WAVE_MEASURES * ud_real_bytes(setting->precision));
    return ud_group_size(setting->device, UD_MIN(room, GROUP_SIZE));
}

static size_t groups_per_plane(const ud_wave_setting *setting)
{
    return ud_wave_groups(ud_wave_point_count(&setting->shape.grid),
                          group_size(setting) * UD_WAVE_SUMMANDS);
}

double ud_wave_sums_bytes(const ud_wave_setting *setting)
{
    return (double)ud_wave_plane_count(&setting->shape) * (double)groups_per_plane(setting) *
           UD_WAVE_MEASURES * (double)ud_real_bytes(setting->precision);
}

void ud_wave_sums_free(ud_wave_sums *sums)
{
    ud_buffer_destroy(sums->results.buffer);
    ud_buffer_destroy(sums->firsts.buffer);
}

/* One launch, whose results are read as `items` items of `reals` reals. */
typedef struct request {
    const ud_wave_store *store;
    ud_wave_sum_params params;
    size_t items, reals;
    void *out;
} request;

static request request_for(const ud_wave_store *store, size_t reals, void *out)
{
    const ud_wave_setting *setting = store->setting;
    ud_wave_sum_params params = {.extent = store->extent,
                                 .tile_bits = ud_wave_bits(store->tile),
                                 .groups = (u32)groups_per_plane(setting)};
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        params.size[axis] = (u32)setting->shape.grid.size[axis];
        params.half_cell[axis] = ud_scalar_of(setting->precision, 0.5 / params.size[axis]);
        params.rim[axis] = (u32)ud_wave_rim(params.size[axis]);
    }
    return (request){store, params, ud_wave_plane_count(&setting->shape) * params.groups, reals,
                     out};
}

static undula_status run(ud_wave_sums *sums, request *job, const char *name, ud_launch launch,
                         ud_wave_take_fn take)
{
    const ud_wave_setting *setting = job->store->setting;
    ud_program_spec spec = {ud_source_device_sums, setting->precision, group_size(setting), NULL};
    size_t item_bytes = job->reals * ud_real_bytes(setting->precision);
    ud_kernel *kernel;
    UD_TRY(ud_kernel_get(setting->device, &spec, name, &kernel));
    UD_TRY(ud_wave_make_room(job->store, &sums->results, job->items * item_bytes));
    launch.local_bytes = spec.group_size * item_bytes;
    launch.params = &job->params;
    launch.params_bytes = sizeof job->params;
    launch.buffers[0] = sums->results.buffer;
    UD_TRY(ud_kernel_launch(kernel, &launch));
    return ud_wave_read_items(job->store, sums->results.buffer, job->items, item_bytes, take, job);
}

static void read_item(const request *job, const void *from, size_t item, double *values)
{
    for (size_t i = 0; i < job->reals; i++)
        values[i] = ud_real_get(from, job->store->setting->precision, item * job->reals + i);
}

static size_t point_in_c_order(const ud_wave_store *store, size_t place)
{
    size_t tile = store->tile, width = store->setting->shape.grid.size[0];
    size_t band = place / (tile * width), x = place % (tile * width) / (tile * tile) * tile;
    return (band * tile + place / tile % tile) * width + x + place % tile;
}

static void take_moments(void *context, size_t first, size_t count, const void *from)
{
    const request *job = context;
    const ud_wave_setting *setting = job->store->setting;
    size_t stretch = group_size(setting) * UD_WAVE_SUMMANDS;
    for (size_t i = 0; i < count; i++) {
        double part[UD_WAVE_MEASURES] = {0};
        read_item(job, from, i, part);
        ud_wave_moments *plane = (ud_wave_moments *)job->out + (first + i) / job->params.groups;
        plane->total += part[UD_WAVE_TOTAL];
        for (size_t axis = 0; axis < setting->shape.grid.rank; axis++) {
            plane->first[axis] += part[UD_WAVE_FIRST + axis];
            plane->second[axis] += part[UD_WAVE_SECOND + axis];
            plane->rim[axis] += part[UD_WAVE_RIM + axis];
        }
        if (part[UD_WAVE_PEAK] <= plane->peak) continue;
        size_t place = (first + i) % job->params.groups * stretch + (size_t)part[UD_WAVE_PEAK_AT];
        plane->peak = part[UD_WAVE_PEAK];
        plane->peak_at = point_in_c_order(job->store, place);
    }
}

undula_status ud_wave_sums_measure(ud_wave_sums *sums, ud_wave_moments *planes)
{
    const ud_wave_store *store = sums->store;
    memset(planes, 0, ud_wave_plane_count(&store->setting->shape) * sizeof *planes);
    request job = request_for(store, UD_WAVE_MEASURES, planes);
    ud_launch launch = {.groups = job.items, .buffers = {NULL, store->fields[0]}};
    return run(sums, &job, "wave_measure", launch, take_moments);
}

static void take_products(void *context, size_t first, size_t count, const void *from)
{
    const request *job = context;
    for (size_t i = 0; i < count; i++) {
        double part[UD_WAVE_DOT_PARTS] = {0};
        read_item(job, from, i, part);
        double *pair = (double *)job->out + (first + i) / job->params.groups * 2;
        for (size_t k = 0; k < 2; k++)
            pair[k] +=
                isfinite(part[k]) ? part[k] : part[2 + k] / (UD_WAVE_DOT_SCALE * UD_WAVE_DOT_SCALE);
    }
}

undula_status ud_wave_sums_dot(ud_wave_sums *sums, int x, int y, double *pairs)
{
    const ud_wave_store *store = sums->store;
    memset(pairs, 0, ud_wave_plane_count(&store->setting->shape) * 2 * sizeof *pairs);
    request job = request_for(store, UD_WAVE_DOT_PARTS, pairs);
    job.params.same = x == y;
    ud_launch launch = {
        .groups = job.items,
        .buffers = {NULL, store->fields[x], x == y ? store->unused : store->fields[y]}};
    return run(sums, &job, "wave_dot", launch, take_products);
}

static void take_points(void *context, size_t first, size_t count, const void *from)
{
    const request *job = context;
    for (size_t i = 0; i < count; i++)
        read_item(job, from, i, (double *)job->out + 2 * (first + i));
}

undula_status ud_wave_sums_fetch(ud_wave_sums *sums, const ud_wave_lines *lines, double *pairs)
{
    _Static_assert(sizeof *lines->firsts == sizeof(u64), "they go to the device as they are");
    const ud_wave_store *store = sums->store;
    request job = request_for(store, 2, pairs);
    job.items = lines->count * lines->length;
    job.params.count = lines->count;
    job.params.length = lines->length;
    job.params.stride = lines->stride;
    UD_TRY(ud_wave_make_room(store, &sums->firsts, lines->count * sizeof(u64)));
    UD_TRY(ud_buffer_write(sums->firsts.buffer, 0, lines->firsts, lines->count * sizeof(u64)));
    ud_launch launch = {.groups = ud_wave_groups(job.items, group_size(store->setting)),
                        .buffers = {NULL, store->fields[0], sums->firsts.buffer}};
    return run(sums, &job, "wave_fetch", launch, take_points);
}
