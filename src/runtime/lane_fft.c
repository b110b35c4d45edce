#include "runtime/lane_fft.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "runtime/fft.h"

UD_VARIANT_TABLE(ud_lane_fft_loops, ud_lane_fft_cpu);

#define MAX_RADIX 8
#define MOST_VECTOR_BYTES 64
#define TRIAL_LINES 1024
#define LONGEST_TRIED_BY_MODE 8192
#define QUARTER_TURN 1.57079632679489661923

typedef struct root {
    double re, im;
} root;

/* exp(-2 pi i power / order), exact on the axes. */
static root root_of_unity(size_t power, size_t order)
{
    size_t quarters = (8 * (power % order) + order) / (2 * order);
    double rest = 4 * (double)(power % order) - (double)(quarters * order);
    double angle = QUARTER_TURN * rest / (double)order;
    root value = {cos(angle), -sin(angle)};
    for (size_t i = 0; i < quarters; i++) value = (root){value.im, -value.re};
    return value;
}

static size_t without_factor(size_t size, size_t factor)
{
    while (size % factor == 0) size /= factor;
    return size;
}

size_t ud_lane_fft_padded_size(size_t size)
{
    size_t rest = size;
    for (size_t factor = 2; factor <= 7; factor++) rest = without_factor(rest, factor);
    if (rest == 1) return size;
    /* Radix 8 is the cheapest per point, so a slightly longer multiple of it wins. */
    size_t unit = size > 200 ? 64 : 8;
    return unit * ud_fft_good_size((2 * size - 1 + unit - 1) / unit);
}

double ud_lane_fft_bytes(size_t size)
{
    return 12.0 * sizeof(double) * (double)ud_lane_fft_padded_size(size);
}

static void add_stages(ud_lane_fft *fft, size_t *rest, int radix, int most)
{
    for (; most > 0 && *rest % (size_t)radix == 0; most--) {
        *rest /= (size_t)radix;
        fft->radix[fft->stages] = radix;
        fft->span[fft->stages++] = *rest;
    }
}

static void choose_stages(ud_lane_fft *fft)
{
    const int all = UD_LANE_FFT_MAX_STAGES;
    size_t rest = fft->padded;
    int twos = __builtin_ctzll(rest);
    for (int odd = 7; odd >= 3; odd -= 2) add_stages(fft, &rest, odd, all);
    if (fft->for_device && twos % 3 > 0) add_stages(fft, &rest, 1 << twos % 3, 1);
    /* Two stages of 4 cost less than one of 8 and one of 2. */
    add_stages(fft, &rest, 8, twos / 3 - (!fft->for_device && twos % 3 == 1));
    add_stages(fft, &rest, 4, all);
    add_stages(fft, &rest, 2, all);
}

static void put_entry(const ud_lane_fft *fft, void *table, size_t index, root value)
{
    ud_real_put(table, fft->precision, 2 * index, value.re);
    ud_real_put(table, fft->precision, 2 * index + 1, value.im);
}

static void fill_twiddles(ud_lane_fft *fft)
{
    for (int stage = 0; stage < fft->stages; stage++) {
        size_t radix = (size_t)fft->radix[stage], span = fft->span[stage];
        for (size_t j = 0; j < span; j++) {
            for (size_t leg = 1; leg < radix; leg++) {
                size_t index = fft->for_device ? leg * span + j : span + j * (radix - 1) + leg - 1;
                put_entry(fft, fft->twiddles, index, root_of_unity(j * leg, radix * span));
            }
        }
    }
}

/* How much longer than 1 a root is once it is rounded. */
static double stretch_of(root value, ud_precision precision)
{
    if (precision == UD_SINGLE) value = (root){(float)value.re, (float)value.im};
    double large = fmax(fabs(value.re), fabs(value.im)),
           small = fmin(fabs(value.re), fabs(value.im));
    double square = large * large;
    return (fma(small, small, square - 1) + fma(large, large, -square)) / 2;
}

double ud_lane_put_root(void *table, ud_precision precision, size_t place, size_t apart,
                        size_t power, size_t order)
{
    root value = root_of_unity(power, order);
    ud_real_put(table, precision, place, value.re);
    ud_real_put(table, precision, place + apart, value.im);
    return stretch_of(value, precision);
}

/* Over the first powers of a root. */
static double mean_stretch(ud_precision precision, size_t power, size_t order, size_t count)
{
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += stretch_of(root_of_unity(j * power, order), precision);
    return sum / (double)count;
}

/* The same for a butterfly's own roots, which are written out and so correctly rounded. */
static double butterfly_stretch(ud_precision precision, size_t leg, size_t radix)
{
    double sum = 0;
    for (size_t j = 0; j < radix; j++) {
        long double angle = 2 * acosl(-1) * (long double)(j * leg % radix) / (long double)radix;
        sum += stretch_of((root){(double)cosl(angle), (double)sinl(angle)}, precision);
    }
    return sum / (double)radix;
}

/* Rounded roots stretch a mode by the same rounding or two at every step, which would show as a
 * steady drift of power. Knowing the stretch, the response can undo it. */
static void measure_round_trip(ud_lane_fft *fft)
{
    for (int stage = 0; stage < fft->stages; stage++) {
        size_t radix = (size_t)fft->radix[stage], span = fft->span[stage];
        double by_leg[MAX_RADIX] = {0};
        for (size_t leg = 0; leg < radix; leg++)
            by_leg[leg] = butterfly_stretch(fft->precision, leg, radix) +
                          mean_stretch(fft->precision, leg, radix * span, span);
        for (size_t slot = 0; slot < fft->padded; slot++)
            fft->round_trip[slot] += 2 * by_leg[slot / span % radix];
    }
}

undula_status ud_lane_fft_init(ud_lane_fft *fft, size_t size, ud_precision precision,
                               bool for_device)
{
    size_t padded = ud_lane_fft_padded_size(size);
    *fft = (ud_lane_fft){
        .size = size, .padded = padded, .precision = precision, .for_device = for_device};
    fft->scale = 1 / (double)padded;
    if (precision == UD_SINGLE) fft->scale = (float)fft->scale;
    fft->twiddles = ud_alloc_zeroed(padded, 2 * ud_real_bytes(precision));
    fft->round_trip = ud_alloc_zeroed(padded, sizeof(double));
    if (!fft->twiddles || !fft->round_trip) return UNDULA_ENOMEM;
    choose_stages(fft);
    fill_twiddles(fft);
    measure_round_trip(fft);
    return UNDULA_OK;
}

void ud_lane_fft_free(ud_lane_fft *fft)
{
    ud_free(fft->twiddles);
    ud_free(fft->round_trip);
    *fft = (ud_lane_fft){0};
}

static undula_status transform(root *values, size_t size, ud_fft_direction direction)
{
    ud_fft_shape shape = {.precision = UD_DOUBLE, .rank = 1, .size = {size}, .batch = 1};
    ud_host_fft *plan = NULL;
    UD_TRY(ud_host_fft_create(&shape, direction, true, &plan));
    ud_host_fft_run(plan, values, values);
    ud_host_fft_destroy(plan);
    return UNDULA_OK;
}

/* The padded kernel is the periodic one, at lags from 1 - size to size - 1. */
undula_status ud_lane_fft_pad_response(double *pairs, size_t size, size_t padded)
{
    root *response = (root *)pairs;
    UD_TRY(transform(response, size, UD_FFT_BACKWARD));
    for (size_t lag = 0; lag < size; lag++) {
        response[lag].re /= (double)size;
        response[lag].im /= (double)size;
        if (lag > 0) response[padded - size + lag] = response[lag];
    }
    return transform(response, padded, UD_FFT_FORWARD);
}

static size_t mode_in_slot(const ud_lane_fft *fft, size_t slot)
{
    size_t mode = 0;
    for (int stage = fft->stages - 1; stage >= 0; stage--) {
        size_t radix = (size_t)fft->radix[stage];
        mode = mode * radix + slot % radix;
        slot /= radix;
    }
    return mode;
}

/* `change` is the response less 1. */
static void fill_table(const ud_lane_fft *fft, const root *change, void *table)
{
    double count = (double)fft->padded;
    double scale_error = fma(fft->scale, count, -1);
    for (size_t slot = 0; slot < fft->padded; slot++) {
        root value = change[mode_in_slot(fft, slot)];
        double stretch = fft->round_trip[slot];
        value.re = (value.re - (1 + value.re) * stretch - scale_error) / count;
        value.im = value.im * (1 - stretch) / count;
        size_t index = fft->for_device ? slot % 8 * (fft->padded / 8) + slot / 8 : slot;
        put_entry(fft, table, index, value);
    }
}

undula_status ud_lane_fft_table(const ud_lane_fft *fft, const double *phases, void *table)
{
    root *change = ud_alloc_zeroed(fft->padded, sizeof *change);
    if (!change) return UNDULA_ENOMEM;
    for (size_t mode = 0; mode < fft->size; mode++) {
        double half_sine = sin(phases[mode] / 2);
        change[mode] = (root){-2 * half_sine * half_sine, sin(phases[mode])};
    }
    undula_status status = fft->padded > fft->size
                               ? ud_lane_fft_pad_response((double *)change, fft->size, fft->padded)
                               : UNDULA_OK;
    if (!status) fill_table(fft, change, table);
    ud_free(change);
    return status;
}

double ud_lane_dft_bytes(size_t size)
{
    size_t padded = ud_lane_fft_padded_size(size);
    double trial = padded > size ? 2.0 * MOST_VECTOR_BYTES * (double)(padded + size) : 0;
    return ud_lane_fft_bytes(size) + 3.0 * sizeof(double) * (double)size + trial;
}

/* With c(j) = exp(-pi i j^2 / size), mode k is c(k) times the sum of c(j) x(j) / c(k - j). */
static undula_status make_chirp(ud_lane_dft *dft, root *kernel)
{
    const ud_lane_fft *fft = &dft->fft;
    for (size_t j = 0; j < fft->size; j++) {
        root value = root_of_unity(j * j, 2 * fft->size);
        put_entry(fft, dft->chirp, j, value);
        kernel[j] = kernel[(fft->padded - j) % fft->padded] = (root){value.re, -value.im};
    }
    UD_TRY(transform(kernel, fft->padded, UD_FFT_FORWARD));
    double norm = sqrt((double)fft->size);
    for (size_t j = 0; j < fft->padded; j++)
        kernel[j] = (root){kernel[j].re / norm - 1, kernel[j].im / norm};
    fill_table(fft, kernel, dft->chirp_table);
    dft->gain = 1;
    return UNDULA_OK;
}

/* A chirp's roundings do not average out as a butterfly's do, so their stretch is found by taking
 * lines of noise there and back. Very long lines get one trial, and the mean over their modes. */
static undula_status try_chirp(ud_lane_dft *dft, const ud_lane_fft_loops *loops)
{
    const ud_precision precision = dft->fft.precision;
    size_t size = dft->fft.size, parts = 2 * loops->lanes, bytes = parts * ud_real_bytes(precision);
    char *noise = ud_alloc(size + dft->fft.padded, bytes);
    if (!noise) return UNDULA_ENOMEM;
    char *points = noise + size * bytes;
    bool by_mode = size <= LONGEST_TRIED_BY_MODE;
    size_t trials = by_mode ? TRIAL_LINES / loops->lanes : 1;
    for (size_t mode = 0; mode < size; mode++) dft->stretch[mode] = 0;
    double mean = 0, power = (double)(trials * parts) / 3; /* of a mode, over all trials */
    for (size_t trial = 0; trial < trials; trial++) {
        for (size_t i = 0; i < size * parts; i += 4) {
            ud_random_block bits = ud_random_bits(0, trial, i);
            for (size_t k = 0; k < 4; k++)
                ud_real_put(noise, precision, i + k, bits.word[k] * (2.0 / UINT32_MAX) - 1);
        }
        memcpy(points, noise, size * bytes);
        loops->backward(dft, points, NULL, &(ud_lane_prefetch){0});
        loops->forward(dft, points, NULL, &(ud_lane_prefetch){0});
        for (size_t mode = 0, i = 0; mode < size; mode++) {
            double sum = 0;
            for (; i < (mode + 1) * parts; i++) {
                double before = ud_real_get(noise, precision, i);
                sum += (ud_real_get(points, precision, i) - before) * before;
            }
            dft->stretch[mode] += sum / power;
            mean += sum / (power * (double)size);
        }
    }
    for (size_t mode = 0; !by_mode && mode < size; mode++) dft->stretch[mode] = mean;
    ud_free(noise);
    return UNDULA_OK;
}

undula_status ud_lane_dft_init(ud_lane_dft *dft, size_t size, ud_precision precision, ud_isa isa)
{
    *dft = (ud_lane_dft){.gain = (double)size};
    UD_TRY(ud_lane_fft_init(&dft->fft, size, precision, false));
    size_t padded = dft->fft.padded;
    dft->modes = ud_alloc(size, sizeof *dft->modes);
    dft->slots = ud_alloc(size, sizeof *dft->slots);
    dft->stretch = ud_alloc(size, sizeof *dft->stretch);
    if (!dft->modes || !dft->slots || !dft->stretch) return UNDULA_ENOMEM;
    for (size_t slot = 0; slot < size; slot++) {
        dft->modes[slot] = padded == size ? mode_in_slot(&dft->fft, slot) : slot;
        dft->slots[dft->modes[slot]] = slot;
        dft->stretch[slot] = dft->fft.round_trip[slot];
    }
    if (padded == size) return UNDULA_OK;
    dft->chirp = ud_alloc(size, 2 * ud_real_bytes(precision));
    dft->chirp_table = ud_alloc(padded, 2 * ud_real_bytes(precision));
    root *kernel = ud_alloc_zeroed(padded, sizeof *kernel);
    undula_status status =
        dft->chirp && dft->chirp_table && kernel ? make_chirp(dft, kernel) : UNDULA_ENOMEM;
    ud_free(kernel);
    return status ? status : try_chirp(dft, ud_lane_fft_cpu[isa][precision]);
}

void ud_lane_dft_free(ud_lane_dft *dft)
{
    ud_lane_fft_free(&dft->fft);
    void *arrays[] = {dft->modes, dft->slots, dft->stretch, dft->chirp, dft->chirp_table};
    for (size_t i = 0; i < UD_COUNT(arrays); i++) ud_free(arrays[i]);
    *dft = (ud_lane_dft){0};
}
