#include "wave/layout.h"

#include <string.h>

#define BAND 16        /* rows per task: they share tiles, and so cache lines */
#define CHUNK_BYTES 16 /* which every processor moves as one vector */
#define SPECIALISED static inline __attribute__((always_inline))

ud_wave_layout ud_wave_square_tiles(const ud_wave_grid *grid, ud_precision precision, size_t tile,
                                    size_t parts)
{
    return (ud_wave_layout){
        .precision = precision,
        .columns = grid->size[0],
        .rows = grid->size[1],
        .tile = tile,
        .within = {parts, parts * tile},
        .between = {parts * tile * tile, parts * tile * grid->size[0]},
        .slab = parts * grid->size[0] * grid->size[1],
        .plane = parts * ud_wave_point_count(grid),
        .imaginary = parts - 1,
    };
}

static size_t place_along(const ud_wave_layout *layout, size_t axis, size_t index)
{
    return (index >> __builtin_ctzll(layout->tile)) * layout->between[axis] +
           (index & (layout->tile - 1)) * layout->within[axis];
}

typedef struct position {
    size_t column, row, slab;
} position;

static position position_of(const ud_wave_layout *layout, size_t point)
{
    size_t row = point / layout->columns;
    return (position){point % layout->columns, row % layout->rows, row / layout->rows};
}

static size_t place_at(const ud_wave_layout *layout, size_t plane, position at)
{
    return plane * layout->plane + at.slab * layout->slab + place_along(layout, 1, at.row) +
           place_along(layout, 0, at.column);
}

size_t ud_wave_place(const ud_wave_layout *layout, size_t plane, size_t point)
{
    return place_at(layout, plane, position_of(layout, point));
}

static position moved(const ud_wave_layout *layout, position at, position by)
{
    at = (position){at.column + by.column, at.row + by.row, at.slab + by.slab};
    if (at.column >= layout->columns) at.column -= layout->columns, at.row++;
    if (at.row >= layout->rows) at.row -= layout->rows, at.slab++;
    return at;
}

void ud_wave_read_line(const void *from, const ud_wave_grid *grid, const ud_wave_layout *layout,
                       size_t first, size_t stride, size_t length, double *pairs)
{
    size_t points = ud_wave_point_count(grid), plane = 0, point = first;
    position by = position_of(layout, stride), at = {0};
    for (size_t i = 0; i < length; i++, point += stride, at = moved(layout, at, by)) {
        if (i == 0 || point >= points) {
            plane += point / points;
            point %= points;
            at = position_of(layout, point);
        }
        size_t place = place_at(layout, plane, at);
        pairs[2 * i] = ud_real_get(from, layout->precision, place);
        pairs[2 * i + 1] = ud_real_get(from, layout->precision, place + layout->imaginary);
    }
}

static size_t chunk_points(ud_precision precision)
{
    return CHUNK_BYTES / ud_real_bytes(precision);
}

typedef struct transfer transfer;
struct transfer {
    const ud_wave_grid *grid;
    const ud_wave_layout *layout;
    const void *from;
    void *to;
    void (*move)(const transfer *job, size_t plane, size_t point, size_t count);
    bool by_chunks;              /* whether a chunk's real parts are neighbours */
    size_t bands;                /* of a plane */
    size_t places[UD_WAVE_SPAN]; /* of a span's points, from its start */
};

static void move_band(void *context, size_t task, int worker)
{
    (void)worker;
    const transfer *job = context;
    size_t columns = job->layout->columns, first = task % job->bands * BAND * columns;
    size_t end = UD_MIN(first + BAND * columns, ud_wave_point_count(job->grid));
    for (size_t column = 0; column < columns; column += UD_WAVE_SPAN) {
        size_t count = UD_MIN(UD_WAVE_SPAN, columns - column);
        for (size_t point = first + column; point < end; point += columns)
            job->move(job, task / job->bands, point, UD_MIN(count, end - point));
    }
}

static undula_status run_transfer(transfer *job, size_t planes, const ud_wave_crew *crew)
{
    size_t points = ud_wave_point_count(job->grid), band = BAND * job->layout->columns;
    job->by_chunks =
        job->layout->within[0] == 1 && job->layout->tile >= chunk_points(job->layout->precision);
    job->bands = (points + band - 1) / band;
    for (size_t i = 0; i < UD_WAVE_SPAN; i++) job->places[i] = place_along(job->layout, 0, i);
    return ud_wave_crew_run(crew, planes * points, planes * job->bands, move_band, job);
}

/* One part of some neighbours in a row. Values pass through it so that they move as a vector. */
typedef union chunk {
    float singles[CHUNK_BYTES / sizeof(float)];
    double doubles[CHUNK_BYTES / sizeof(double)];
} chunk;

SPECIALISED void put_chunk(void *to, ud_precision precision, size_t place, const double *from)
{
    chunk values;
    for (size_t i = 0; i < chunk_points(precision); i++)
        ud_real_put(&values, precision, i, from[i]);
    memcpy((char *)to + place * ud_real_bytes(precision), &values, sizeof values);
}

/* Where there is one place for both parts, the real one is written last, and stays. */
SPECIALISED void scatter(const transfer *job, ud_precision precision, const ud_wave_span *span,
                         size_t start)
{
    size_t imaginary = job->layout->imaginary, step = chunk_points(precision), i = 0;
    void *to = job->to;
    for (size_t end = job->by_chunks ? span->count : 0; i + step <= end; i += step) {
        size_t at = start + job->places[i];
        put_chunk(to, precision, at + imaginary, span->im + i);
        put_chunk(to, precision, at, span->re + i);
    }
    for (; i < span->count; i++) {
        ud_real_put(to, precision, start + job->places[i] + imaginary, span->im[i]);
        ud_real_put(to, precision, start + job->places[i], span->re[i]);
    }
}

static void pack_span(const transfer *job, size_t plane, size_t point, size_t count)
{
    ud_wave_span span;
    span.count = count;
    ud_wave_read_span(job->from, plane, job->grid, point, &span);
    size_t start = ud_wave_place(job->layout, plane, point);
    if (job->layout->precision == UD_SINGLE)
        scatter(job, UD_SINGLE, &span, start);
    else
        scatter(job, UD_DOUBLE, &span, start);
}

undula_status ud_wave_pack(const ud_wave_stack *from, const ud_wave_grid *grid,
                           const ud_wave_layout *layout, void *to, const ud_wave_crew *crew)
{
    transfer job = {.grid = grid, .layout = layout, .from = from, .to = to, .move = pack_span};
    return run_transfer(&job, from->count, crew);
}

SPECIALISED void gather(const transfer *job, ud_precision from, ud_precision to, size_t first,
                        size_t count, size_t start)
{
    void *values = ((const undula_array *)job->to)->data;
    const char *reals = job->from;
    size_t imaginary = job->layout->imaginary, step = chunk_points(from), i = 0;
    for (size_t end = job->by_chunks ? count : 0; i + step <= end; i += step) {
        chunk re, im;
        memcpy(&re, reals + (start + job->places[i]) * ud_real_bytes(from), sizeof re);
        memcpy(&im, reals + (start + job->places[i] + imaginary) * ud_real_bytes(from), sizeof im);
        for (size_t k = 0; k < step; k++) {
            ud_real_put(values, to, 2 * (first + i + k), ud_real_get(&re, from, k));
            ud_real_put(values, to, 2 * (first + i + k) + 1, ud_real_get(&im, from, k));
        }
    }
    for (; i < count; i++) {
        size_t at = start + job->places[i];
        ud_real_put(values, to, 2 * (first + i), ud_real_get(reals, from, at));
        ud_real_put(values, to, 2 * (first + i) + 1, ud_real_get(reals, from, at + imaginary));
    }
}

static void unpack_span(const transfer *job, size_t plane, size_t point, size_t count)
{
    size_t first = plane * ud_wave_point_count(job->grid) + point;
    size_t start = ud_wave_place(job->layout, plane, point);
    ud_precision from = job->layout->precision;
    ud_precision to = ud_dtype_precision(((const undula_array *)job->to)->dtype);
    if (from != to)
        gather(job, from, to, first, count, start);
    else if (to == UD_SINGLE)
        gather(job, UD_SINGLE, UD_SINGLE, first, count, start);
    else
        gather(job, UD_DOUBLE, UD_DOUBLE, first, count, start);
}

undula_status ud_wave_unpack(const void *from, const ud_wave_grid *grid,
                             const ud_wave_layout *layout, undula_array *to,
                             const ud_wave_crew *crew)
{
    transfer job = {.grid = grid, .layout = layout, .from = from, .to = to, .move = unpack_span};
    return run_transfer(&job, ud_array_count(to) / ud_wave_point_count(grid), crew);
}
