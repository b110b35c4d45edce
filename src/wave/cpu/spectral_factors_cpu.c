/* The responses of wave/response.h, for a bundle of rows. Both builds reckon in double, and differ
 * only in what they round to. */
#if UD_REAL_BITS == 32
#define STORED_BITS 32
typedef float stored;
#else
#define STORED_BITS 64
typedef double stored;
#endif
#undef UD_REAL_BITS
#define UD_REAL_BITS 64

#include "base/simd_trig.h"
#include "wave/cpu/spectral_plan.h"

#define PARTS (64 / STORED_BITS) /* vectors of doubles to a stored vector */
#define ROWS ((size_t)PARTS * UD_LANES)

typedef stored stored_part __attribute__((vector_size(UD_LANES * sizeof(stored)), may_alias));

/* What stays the same along a bundle. Rows beyond the edge are given mode 0. */
typedef struct bundle {
    size_t modes[ROWS], slab_mode;
    vec term[PARTS]; /* the mode itself if folded, or else the rows' and the slab's share of q */
    vec stretch[PARTS];
    double inverse_gain, offset; /* the offset makes up for the rounding of the scale */
    const double *stretch_by_slot;
    stored_part *entries;
} bundle;

UD_INLINE double term_of(double unit, size_t mode, size_t size)
{
    double cycles = ud_wave_cycles(mode, size);
    return unit * cycles * cycles;
}

UD_INLINE void describe_bundle(const ud_wave_sheet_fft *transform, const ud_wave_factors *factors,
                               size_t number, bundle *rows)
{
    const ud_lane_dft *along = transform->along;
    size_t slab = number / transform->bundles, first = number % transform->bundles * ROWS;
    double gain = along[0].gain * along[1].gain * along[2].gain;
    rows->slab_mode = along[2].modes[slab];
    rows->inverse_gain = 1 / gain;
    rows->offset = rows->inverse_gain - factors->scale;
    rows->stretch_by_slot = along[0].stretch;
    double slab_term = term_of(factors->unit[2], rows->slab_mode, along[2].fft.size);
    double stretch = along[2].stretch[slab] + fma(rows->inverse_gain, gain, -1);
    for (size_t i = 0; i < ROWS; i++) {
        size_t slot = first + i < along[1].fft.size ? first + i : 0, mode = along[1].modes[slot];
        rows->modes[i] = mode;
        rows->term[i / UD_LANES][i % UD_LANES] =
            transform->is_folded ? (double)mode
                                 : slab_term + term_of(factors->unit[1], mode, along[1].fft.size);
        rows->stretch[i / UD_LANES][i % UD_LANES] = stretch + along[1].stretch[slot];
    }
}

/* A diffraction, which is given less 1, is applied too often to ignore the transforms' stretch. */
UD_INLINE void put(const bundle *rows, bool diffracts, size_t slot, int part, vec re, vec im)
{
    if (diffracts) {
        vec stretch = rows->stretch[part] + rows->stretch_by_slot[slot];
        re = (re - (re + 1) * stretch) * rows->inverse_gain + rows->offset;
        im = (im - im * stretch) * rows->inverse_gain;
    } else {
        re *= rows->inverse_gain;
        im *= rows->inverse_gain;
    }
    rows->entries[2 * slot * PARTS + part] = __builtin_convertvector(re, stored_part);
    rows->entries[(2 * slot + 1) * PARTS + part] = __builtin_convertvector(im, stored_part);
}

UD_INLINE void respond(ud_wave_response_kind kind, double amount, vec rate, vec *re, vec *im)
{
    *re = *im = vec_fill(0);
    if (kind == UD_WAVE_DIFFRACT) {
        vec sine, cosine;
        vec_sincos_turns(rate * (amount / (-2 * UD_WAVE_TURN)), &sine, &cosine);
        /* Dividing by the sum of their squares keeps the modulus at 1 to the last bit or so. */
        vec twice = sine * 2 - sine * 2 * (sine * sine + (cosine * cosine - 1));
        *re = -twice * sine;
        *im = twice * cosine;
    } else if (kind == UD_WAVE_DERIVE) {
        *im = -rate;
    } else {
        *re = 1 / (1 + amount * vec_abs(rate));
    }
}

UD_INLINE void form_by_formula(ud_wave_response_kind kind, const ud_wave_sheet_fft *transform,
                               const ud_wave_factors *factors, const bundle *rows)
{
    const size_t columns = transform->modes.columns, *slots = transform->along[0].slots;
    const bool is_folded = transform->is_folded, diffracts = kind == UD_WAVE_DIFFRACT;
    const double unit = factors->unit[0], bend = factors->bend, amount = factors->response.amount;
    const double row_count = (double)transform->modes.rows, length = row_count * (double)columns;
    /* Along a row that is an axis of the grid, modes m and -m have the same response. */
    for (size_t mode = 0; mode < (is_folded ? columns : columns / 2 + 1); mode++) {
        double cycles = (double)(ptrdiff_t)mode;
        UD_UNROLL
        for (int part = 0; part < PARTS; part++) {
            vec rate = rows->term[part] + unit * cycles * cycles, re, im;
            if (is_folded) {
                vec whole = rows->term[part] + row_count * cycles;
                whole = vec_min(whole, length - whole);
                rate = unit * whole * whole;
            }
            if (bend != 0) rate = 2 * rate / (1 + vec_sqrt(1 + bend * rate));
            respond(kind, amount, rate, &re, &im);
            put(rows, diffracts, slots[mode], part, re, im);
            if (!is_folded && mode > 0) put(rows, diffracts, slots[columns - mode], part, re, im);
        }
    }
}

UD_INLINE void form_from_list(const ud_wave_sheet_fft *transform, const ud_wave_factors *factors,
                              const bundle *rows)
{
    const size_t *size = factors->listed_size, *slots = transform->along[0].slots;
    size_t step = size[0] == 1 ? 0 : transform->is_folded ? transform->modes.rows : 1;
    const bool diffracts = factors->response.kind == UD_WAVE_DIFFRACT;
    const double *starts[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        size_t row = rows->slab_mode % size[2] * size[1] + rows->modes[i] % size[1];
        starts[i] =
            factors->listed + 2 * (transform->is_folded ? rows->modes[i] % size[0] : row * size[0]);
    }
    for (size_t mode = 0; mode < transform->modes.columns; mode++) {
        UD_UNROLL
        for (int part = 0; part < PARTS; part++) {
#define LISTED(lane, imaginary) starts[part * UD_LANES + (lane)][2 * mode * step + (imaginary)]
            put(rows, diffracts, slots[mode], part, (vec){UD_EACH_LANE(LISTED, 0)},
                (vec){UD_EACH_LANE(LISTED, 1)});
        }
    }
}

static void form(const ud_wave_sheet_fft *transform, const ud_wave_factors *factors, size_t number,
                 void *entries)
{
    bundle rows = {.entries = entries};
    describe_bundle(transform, factors, number, &rows);
    ud_wave_response_kind kind = factors->response.kind;
    if (factors->listed)
        form_from_list(transform, factors, &rows);
    else if (kind == UD_WAVE_DIFFRACT)
        form_by_formula(UD_WAVE_DIFFRACT, transform, factors, &rows);
    else if (kind == UD_WAVE_DERIVE)
        form_by_formula(UD_WAVE_DERIVE, transform, factors, &rows);
    else
        form_by_formula(UD_WAVE_SMOOTH, transform, factors, &rows);
}

const ud_wave_factor_loops UD_VARIANT_EXPAND(ud_wave_factors_cpu, UD_ISA, STORED_BITS) = {form};
