#include "wave/cpu/vectors.h"

#include "runtime/lane_fft_points.h"

/* Sums take a vector in one or two pieces, each of which fills a vector of doubles. */
#define WIDE_LANES (UD_VECTOR_BYTES / 8)
typedef double wide __attribute__((vector_size(UD_VECTOR_BYTES)));
typedef int64_t wide_mask __attribute__((vector_size(UD_VECTOR_BYTES)));

UD_INLINE void transpose_tiles(vec *to, size_t to_pitch, const vec *from, size_t from_pitch,
                               size_t tiles, size_t parts)
{
    for (size_t tile = 0; tile < tiles; tile++)
        for (size_t part = 0; part < parts; part++)
            vec_transpose(to + tile * to_pitch * parts + part,
                          from + tile * from_pitch * parts + part, parts);
}

static void transpose(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t tiles,
                      size_t parts)
{
    if (parts == 2)
        transpose_tiles(to, to_pitch, from, from_pitch, tiles, 2);
    else
        transpose_tiles(to, to_pitch, from, from_pitch, tiles, 1);
}

static void copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t count,
                 size_t parts)
{
    if (parts == 2)
        for (size_t i = 0; i < count; i++)
            cvec_store((cvec *)to + i * to_pitch, cvec_load((const cvec *)from + i * from_pitch));
    else
        for (size_t i = 0; i < count; i++)
            ((vec *)to)[i * to_pitch] = ((const vec *)from)[i * from_pitch];
}

static void combine(void *to, const void *x, const void *y, const double factors[4], size_t count)
{
    vec a_re = vec_fill((real)factors[0]), a_im = vec_fill((real)factors[1]);
    vec b_re = vec_fill((real)factors[2]), b_im = vec_fill((real)factors[3]);
    for (size_t i = 0; i < count; i++) {
        cvec first = cvec_times(cvec_load((const cvec *)x + i), a_re, a_im);
        cvec second = cvec_times(cvec_load((const cvec *)y + i), b_re, b_im);
        cvec_store((cvec *)to + i, (cvec){first.re + second.re, first.im + second.im});
    }
}

static void blend(void *to, const void *x, const void *y, const double weights[2], size_t vectors)
{
    real a = (real)weights[0], b = (real)weights[1];
    for (size_t i = 0; i < vectors; i++)
        ((vec *)to)[i] = a * ((const vec *)x)[i] + b * ((const vec *)y)[i];
}

UD_INLINE wide widen(const vec *from, int lane)
{
    wide value;
    UD_UNROLL
    for (int i = 0; i < WIDE_LANES; i++) value[i] = ((const real *)from)[lane + i];
    return value;
}

static void dot(const void *x, const void *y, size_t count, double pair[2])
{
    wide re = {0}, im = {0};
    for (const cvec *a = x, *b = y; a < (const cvec *)x + count; a++, b++) {
        UD_UNROLL
        for (int lane = 0; lane < UD_LANES; lane += WIDE_LANES) {
            wide a_re = widen(&a->re, lane), a_im = widen(&a->im, lane);
            wide b_re = widen(&b->re, lane), b_im = widen(&b->im, lane);
            re += a_re * b_re + a_im * b_im;
            im += a_re * b_im - a_im * b_re;
        }
    }
    pair[0] = pair[1] = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++) pair[0] += re[lane], pair[1] += im[lane];
}

static void measure(const void *points, size_t count, const ud_wave_ruler *ruler,
                    ud_wave_lane_moments *out)
{
    const double size = (double)ruler->size, spacing = 1 / size, stride = (double)ruler->stride;
    const double lower = (double)ruler->rim - size / 2, upper = size / 2 - (double)ruler->rim;
    for (int lane = 0; lane < UD_LANES; lane += WIDE_LANES) {
        wide offset, total = {0}, peak = {0}, first = {0}, second = {0}, rim = {0};
        for (int i = 0; i < WIDE_LANES; i++)
            offset[i] = (double)(ruler->first + (size_t)(lane + i) * ruler->lane_stride) - size / 2;
        for (const cvec *point = points; point < (const cvec *)points + count; point++) {
            wide re = widen(&point->re, lane), im = widen(&point->im, lane);
            wide u = re * re + im * im, x = offset * spacing, moment = u * x;
            wide_mask is_higher = (wide_mask)(u > peak);
            peak = (wide)((is_higher & (wide_mask)u) | (~is_higher & (wide_mask)peak));
            total += u;
            first += moment;
            second += moment * x;
            rim += (wide)((wide_mask)((offset < lower) | (offset >= upper)) & (wide_mask)u);
            offset += stride;
        }
        memcpy(out->total + lane, &total, sizeof total);
        memcpy(out->peak + lane, &peak, sizeof peak);
        memcpy(out->first + lane, &first, sizeof first);
        memcpy(out->second + lane, &second, sizeof second);
        memcpy(out->rim + lane, &rim, sizeof rim);
    }
}

const ud_wave_vector_loops UD_VARIANT(ud_wave_vectors_cpu) = {
    .lanes = UD_LANES,
    .transpose = transpose,
    .copy = copy,
    .combine = combine,
    .blend = blend,
    .dot = dot,
    .measure = measure,
};
