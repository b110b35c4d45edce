/* The sweeps of spectral_plan.h. */
#include "runtime/lane_fft_points.h"
#include "wave/cpu/spectral_plan.h"

#define LANE_FFT UD_VARIANT(ud_lane_fft_cpu)
#define TILE_BYTES (UD_LANES * sizeof(cvec))

/* Strips count on through the slabs. */
UD_INLINE size_t strip_at(const ud_wave_sheets *sheets, size_t plane, size_t slab, size_t strip)
{
    return plane * sheets->plane_pitch + slab * sheets->slab_pitch + strip * sheets->strip_pitch;
}

UD_INLINE ud_lane_prefetch next_strip(const ud_wave_sheets *sheets, const cvec *strip, bool wanted)
{
    return (ud_lane_prefetch){(const char *)(strip + sheets->strip_pitch),
                              wanted ? sheets->rows / UD_LANES : 0, TILE_BYTES, TILE_BYTES};
}

static void transform_strip(const ud_wave_sheet_fft *transform, bool inverse, size_t strip,
                            cvec *points, cvec *line, ud_lane_prefetch *ahead)
{
    const ud_lane_dft *dft = &transform->along[1];
    const ud_lane_twist *twist = transform->twists ? &transform->twists[strip] : NULL;
    if (dft->chirp) memcpy(line, points, dft->fft.size * sizeof(cvec));
    (inverse ? LANE_FFT.backward : LANE_FFT.forward)(dft, dft->chirp ? line : points, twist, ahead);
    if (dft->chirp) memcpy(points, line, dft->fft.size * sizeof(cvec));
}

static void strips_forward(const ud_wave_filtering *job, size_t first, size_t end, void *scratch)
{
    const ud_wave_sheets *sheets = job->transform->sheets, *modes = &job->transform->modes;
    for (size_t j = 0; j < job->planes; j++) {
        for (size_t i = first; i < end && !job->factors[j]->is_flat; i++) {
            size_t slab = i / sheets->strips, strip = i % sheets->strips;
            const cvec *from = (const cvec *)job->from + strip_at(sheets, j, slab, strip);
            cvec *points = (cvec *)job->modes + strip_at(modes, j, slab, strip);
            if (points != from) {
                memcpy(points, from, sheets->rows * sizeof(cvec));
                memset(points + sheets->rows, 0,
                       (modes->strip_pitch - sheets->rows) * sizeof(cvec));
            }
            ud_lane_prefetch ahead = next_strip(sheets, from, i + 1 < end);
            transform_strip(job->transform, false, strip, points, scratch, &ahead);
        }
    }
}

/* Of a padded line, only the grid's own points come back. */
static void cut_padding(const ud_wave_sheet_fft *transform, size_t strip, cvec *to,
                        const cvec *from)
{
    const ud_wave_sheets *sheets = transform->sheets;
    size_t last = sheets->rows - 1, live = transform->grid->size[0] - last * sheets->columns;
    memcpy(to, from, sheets->rows * sizeof(cvec));
    memset(to + sheets->rows, 0, (sheets->strip_pitch - sheets->rows) * sizeof(cvec));
    for (size_t lane = 0; lane < UD_LANES; lane++)
        if (strip * UD_LANES + lane >= live) to[last].re[lane] = to[last].im[lane] = 0;
}

static void finish_strip(const ud_wave_filtering *job, size_t plane, size_t slab, size_t strip,
                         bool has_next, cvec *line)
{
    const ud_wave_sheet_fft *transform = job->transform;
    size_t at = strip_at(transform->sheets, plane, slab, strip);
    size_t bytes = transform->sheets->strip_pitch * sizeof(cvec);
    cvec *to = (cvec *)job->to + at;
    if (!job->factors[plane]->is_flat) {
        cvec *points = (cvec *)job->modes + strip_at(&transform->modes, plane, slab, strip);
        ud_lane_prefetch ahead = next_strip(&transform->modes, points, has_next);
        transform_strip(transform, true, strip, points, line, &ahead);
        if (transform->is_padded) cut_padding(transform, strip, to, points);
    } else if (job->factors[plane]->response.kind == UD_WAVE_DERIVE) {
        memset(to, 0, bytes);
    } else if (job->to != job->from) {
        memcpy(to, (const cvec *)job->from + at, bytes);
    }
}

static void strips_backward(const ud_wave_filtering *job, size_t first, size_t end, void *scratch)
{
    size_t strips = job->transform->sheets->strips;
    for (size_t i = first; i < end; i++) {
        for (size_t j = 0; j < job->planes; j++)
            finish_strip(job, j, i / strips, i % strips, i + 1 < end, scratch);
        if (job->then) job->then->run(job->then->context, job->member, i / strips, i % strips);
    }
}

/* The lines through one tile of every slab are copied out, so that each is contiguous. */
static void transform_tile(const ud_wave_sheet_fft *transform, bool inverse, cvec *tile,
                           size_t rows, bool has_next, cvec *lines)
{
    const ud_lane_dft *dft = &transform->along[2];
    size_t slabs = dft->fft.size, pitch = transform->modes.slab_pitch, apart = dft->fft.padded | 1;
    for (size_t slab = 0; slab < slabs; slab++)
        for (size_t row = 0; row < rows; row++)
            cvec_store(lines + row * apart + slab, cvec_load(tile + slab * pitch + row));
    ud_lane_prefetch ahead = {(const char *)(tile + UD_LANES), has_next ? slabs : 0, TILE_BYTES,
                              pitch * sizeof(cvec)};
    for (size_t row = 0; row < rows; row++)
        (inverse ? LANE_FFT.backward : LANE_FFT.forward)(dft, lines + row * apart, NULL, &ahead);
    for (size_t slab = 0; slab < slabs; slab++)
        for (size_t row = 0; row < rows; row++)
            cvec_store(tile + slab * pitch + row, cvec_load(lines + row * apart + slab));
}

static void cross_slabs(const ud_wave_filtering *job, bool inverse, size_t first, size_t end,
                        cvec *lines)
{
    const ud_wave_sheet_fft *transform = job->transform;
    for (size_t j = 0; j < job->planes; j++) {
        for (size_t i = first; i < end && !job->factors[j]->is_flat; i++) {
            size_t strip = i / transform->bundles, row = i % transform->bundles * UD_LANES;
            transform_tile(transform, inverse,
                           (cvec *)job->modes + strip_at(&transform->modes, j, 0, strip) + row,
                           UD_MIN(UD_LANES, transform->modes.rows - row), i + 1 < end, lines);
        }
    }
}

static void slabs_forward(const ud_wave_filtering *job, size_t first, size_t end, void *scratch)
{
    cross_slabs(job, false, first, end, scratch);
}

static void slabs_backward(const ud_wave_filtering *job, size_t first, size_t end, void *scratch)
{
    cross_slabs(job, true, first, end, scratch);
}

UD_INLINE void transpose_tile(cvec *to, const cvec *from)
{
    vec_transpose(&to->re, &from->re, 2);
    vec_transpose(&to->im, &from->im, 2);
}

/* Filters `count` neighbouring bundles of one slab. */
static void filter_rows(const ud_wave_sheet_fft *transform, cvec *tiles, size_t count,
                        const cvec *table, double scale, bool has_next, cvec *lines)
{
    size_t columns = transform->modes.columns, strips = transform->modes.strips;
    size_t pitch = transform->modes.strip_pitch;
    for (size_t strip = 0; strip < strips; strip++)
        for (size_t i = 0; i < count; i++)
            transpose_tile(lines + i * columns + strip * UD_LANES,
                           tiles + strip * pitch + i * UD_LANES);
    ud_lane_prefetch ahead = {(const char *)(tiles + count * UD_LANES), has_next ? strips : 0,
                              count * TILE_BYTES, pitch * sizeof(cvec)};
    LANE_FFT.filter_lanes(&transform->along[0], lines, count, table, scale, &ahead);
    /* A chirp leaves values beyond the row's end, which must not reach the strips. */
    if (transform->along[0].chirp)
        memset(lines + columns, 0, (strips * UD_LANES - columns) * sizeof(cvec));
    for (size_t strip = 0; strip < strips; strip++)
        for (size_t i = 0; i < count; i++)
            transpose_tile(tiles + strip * pitch + i * UD_LANES,
                           lines + i * columns + strip * UD_LANES);
}

static const cvec *entries_for(const ud_wave_filtering *job, const ud_wave_factors *factors,
                               size_t first, size_t count, cvec *formed)
{
    size_t columns = job->transform->modes.columns;
    if (first + count <= factors->kept) return (const cvec *)factors->table + first * columns;
    for (size_t i = 0; i < count; i++)
        job->factor_loops->form(job->transform, factors, first + i, formed + i * columns);
    return formed;
}

static void filter_bundles(const ud_wave_filtering *job, size_t first, size_t end, void *scratch)
{
    const ud_wave_sheet_fft *transform = job->transform;
    cvec *lines = scratch;
    for (size_t i = first, count; i < end; i += count) {
        size_t slab = i / transform->bundles, bundle = i % transform->bundles;
        count = UD_MIN(transform->together, UD_MIN(end - i, transform->bundles - bundle));
        const cvec *entries = NULL;
        for (size_t j = 0; j < job->planes; j++) {
            const ud_wave_factors *factors = job->factors[j];
            if (factors->is_flat) continue;
            if (!entries || factors != job->factors[0])
                entries = entries_for(job, factors, i, count, lines + transform->line_points);
            cvec *tiles = (cvec *)job->modes + strip_at(&transform->modes, j, slab, 0);
            filter_rows(transform, tiles + bundle * UD_LANES, count, entries, factors->scale,
                        i + count < end, lines);
        }
    }
}

const ud_wave_spectral_loops UD_VARIANT(ud_wave_spectral_cpu) = {
    {strips_forward, slabs_forward, filter_bundles, slabs_backward, strips_backward}};
