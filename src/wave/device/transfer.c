/* Copies between the host and the device, in pieces that fit the staging array. */
#include "wave/device/store.h"
#include "wave/layout.h"

static undula_status go_on(const ud_wave_store *store, size_t first)
{
    return first > 0 ? ud_progress(store->crew->monitor, store->crew->done) : UNDULA_OK;
}

undula_status ud_wave_write_items(const ud_wave_store *store, ud_buffer *buffer, size_t at,
                                  size_t count, size_t item_bytes, ud_wave_fill_fn fill,
                                  void *context)
{
    for (size_t first = 0, piece; first < count; first += piece) {
        UD_TRY(go_on(store, first));
        piece = UD_MIN(count - first, store->staging_bytes / item_bytes);
        fill(context, first, piece, store->staging);
        UD_TRY(
            ud_buffer_write(buffer, at + first * item_bytes, store->staging, piece * item_bytes));
    }
    return UNDULA_OK;
}

undula_status ud_wave_read_items(const ud_wave_store *store, ud_buffer *buffer, size_t count,
                                 size_t item_bytes, ud_wave_take_fn take, void *context)
{
    for (size_t first = 0, piece; first < count; first += piece) {
        UD_TRY(go_on(store, first));
        piece = UD_MIN(count - first, store->staging_bytes / item_bytes);
        UD_TRY(ud_buffer_read(buffer, first * item_bytes, store->staging, piece * item_bytes));
        take(context, first, piece, store->staging);
    }
    return UNDULA_OK;
}

/* A box of one plane whose points are neighbours, both in C order and in tiles. */
typedef struct box {
    ud_wave_grid grid;
    size_t plane, first; /* as the caller counts */
    ud_wave_layout layout;
    char *staged;
} box;

typedef struct transfer {
    const ud_wave_store *store;
    size_t planes, components, parts;
    ud_buffer *buffer;
    const ud_wave_stack *from; /* or */
    undula_array *to;
} transfer;

/* The largest from `first` on that has at most `most` points. */
static ud_wave_grid fit_box(const ud_wave_store *store, size_t first, size_t most)
{
    ud_wave_grid grid = store->setting->shape.grid;
    for (size_t axis = 0; axis < UD_WAVE_AXES; axis++) {
        size_t size = grid.size[axis], index = first % size;
        grid.size[axis] = UD_MIN(size - index, most);
        if (axis == 1) grid.size[axis] -= grid.size[axis] % store->tile;
        most = grid.size[axis] == size ? most / size : 1;
        first /= size;
    }
    return grid;
}

static undula_status pack_box(const transfer *job, const box *part)
{
    const ud_wave_grid *grid = &job->store->setting->shape.grid;
    ud_wave_plane plane = job->from->planes[part->plane];
    ud_wave_stack view = {.count = 1, .planes = &plane};
    for (size_t axis = 0, rest = part->first; axis < UD_WAVE_AXES; axis++) {
        size_t index = rest % grid->size[axis];
        plane.data =
            (const char *)plane.data + index * plane.stride[axis] * ud_dtype_bytes(plane.dtype);
        if (job->from->edge[axis]) view.edge[axis] = job->from->edge[axis] + index;
        rest /= grid->size[axis];
    }
    return ud_wave_pack(&view, &part->grid, &part->layout, part->staged, job->store->crew);
}

static undula_status unpack_box(const transfer *job, const box *part)
{
    size_t first = part->plane * job->store->extent.points + part->first;
    undula_array view = {(char *)job->to->data + first * ud_dtype_bytes(job->to->dtype),
                         job->to->dtype,
                         1,
                         {(int64_t)ud_wave_point_count(&part->grid)}};
    return ud_wave_unpack(part->staged, &part->grid, &part->layout, &view, job->store->crew);
}

/* A piece is the same box of `count` planes, from the device's point `start`. */
static undula_status move_piece(const transfer *job, ud_wave_grid grid, size_t start, size_t count)
{
    const ud_wave_store *store = job->store;
    size_t point_bytes = job->parts * store->point_bytes / 2,
           members = job->planes / job->components;
    size_t bytes = ud_wave_point_count(&grid) * point_bytes;
    box part = {
        .grid = grid,
        .first = start % store->extent.points,
        .layout = ud_wave_square_tiles(&grid, store->setting->precision, store->tile, job->parts)};
    if (!job->from)
        UD_TRY(ud_buffer_read(job->buffer, start * point_bytes, store->staging, count * bytes));
    for (size_t i = 0; i < count; i++) {
        size_t held = start / store->extent.points + i;
        part.plane = held % members * job->components + job->components - 1 - held / members;
        part.staged = (char *)store->staging + i * bytes;
        UD_TRY(job->from ? pack_box(job, &part) : unpack_box(job, &part));
    }
    if (!job->from) return UNDULA_OK;
    return ud_buffer_write(job->buffer, start * point_bytes, store->staging, count * bytes);
}

static undula_status run_transfer(const transfer *job)
{
    const ud_wave_store *store = job->store;
    size_t points = store->extent.points;
    size_t most = store->staging_bytes / (job->parts * store->point_bytes / 2);
    for (size_t start = 0; start < job->planes * points;) {
        UD_TRY(go_on(store, start));
        ud_wave_grid grid = fit_box(store, start % points, most);
        size_t count = UD_MAX(UD_MIN(most / points, job->planes - start / points), 1);
        UD_TRY(move_piece(job, grid, start, count));
        start += count * ud_wave_point_count(&grid);
    }
    return UNDULA_OK;
}

undula_status ud_wave_upload(const ud_wave_store *store, const ud_wave_stack *from,
                             size_t components, size_t parts, ud_buffer *to)
{
    return run_transfer(&(transfer){store, from->count, components, parts, to, from, NULL});
}

undula_status ud_wave_download(const ud_wave_store *store, ud_buffer *from, undula_array *to)
{
    const ud_wave_shape *shape = &store->setting->shape;
    return run_transfer(
        &(transfer){store, ud_wave_plane_count(shape), shape->components, 2, from, NULL, to});
}
