/* Filtering periodic lines: transform, multiply each mode by a response, transform back.
 *
 * Several lines go at once, one to a SIMD lane or device thread, so no value ever changes lanes.
 * The forward transform decimates in frequency and the inverse in time; the modes in between are in
 * digit-reversed order, and so is the response, so nothing is reordered either. A length with a
 * prime factor above 7 is filtered as a convolution, zero-padded to one that has none. */
#ifndef UD_RUNTIME_LANE_FFT_H
#define UD_RUNTIME_LANE_FFT_H

#include "base/cpu.h"

#define UD_LANE_FFT_MAX_STAGES 32

typedef struct ud_lane_fft {
    size_t size;   /* of a line */
    size_t padded; /* of the transform, and of both tables: `size`, or at least 2 size - 1 */
    ud_precision precision;
    bool for_device; /* tables put one leg of neighbouring butterflies side by side */
    int stages;
    int radix[UD_LANE_FFT_MAX_STAGES];   /* outermost first */
    size_t span[UD_LANE_FFT_MAX_STAGES]; /* between the legs of a butterfly */
    /* A filtered mode is scale * mode + table entry * mode. Entries are small where the response is
     * near 1, so that their rounding does not add up over many steps. */
    double scale;
    void *twiddles;     /* a stage's are the entries from span to radix * span */
    double *round_trip; /* by slot: the gain of a transform and its inverse, less 1 */
} ud_lane_fft;

size_t ud_lane_fft_padded_size(size_t size);
/* An upper bound on the memory of a plan and of making its tables. */
double ud_lane_fft_bytes(size_t size);

/* A plan for a device takes powers of two from 8 up; only its outermost radix may be below 8. */
undula_status ud_lane_fft_init(ud_lane_fft *fft, size_t size, ud_precision precision,
                               bool for_device);
void ud_lane_fft_free(ud_lane_fft *fft); /* accepts a zeroed plan */

/* Makes the table, `padded` complex numbers, of the filter that turns mode m by phases[m] radians.
 * Modes are in the usual order: 0, 1, ..., -1. */
undula_status ud_lane_fft_table(const ud_lane_fft *fft, const double *phases, void *table);

/* Turns a response on `size` modes into the one on `padded` modes that acts alike on a line
 * followed by zeros. `pairs` has room for them, is zero beyond `size`, and is aligned as by
 * ud_alloc. */
undula_status ud_lane_fft_pad_response(double *pairs, size_t size, size_t padded);

/* A transform and its inverse apart, for responses that differ from line to line. */
typedef struct ud_lane_dft {
    ud_lane_fft fft;
    size_t *modes, *slots; /* the mode in each slot, and the slot of each mode */
    /* There and back multiplies what is in a slot by gain * (1 + stretch[slot]). */
    double gain, *stretch;
    void *chirp, *chirp_table; /* only if the size has a prime factor above 7 */
} ud_lane_dft;

double ud_lane_dft_bytes(size_t size);
undula_status ud_lane_dft_init(ud_lane_dft *dft, size_t size, ud_precision precision, ud_isa isa);
void ud_lane_dft_free(ud_lane_dft *dft); /* accepts a zeroed plan */

/* Stores exp(-2 pi i power / order) with its imaginary part `apart` reals after its real part, and
 * returns how much longer than 1 rounding has made it. */
double ud_lane_put_root(void *table, ud_precision precision, size_t place, size_t apart,
                        size_t power, size_t order);

/* A factor for each mode of each lane. Unless they are given whole, and with r the innermost radix,
 * that of slot r * block + leg is the product of the other three, the last being 1 for leg 0. */
typedef struct ud_lane_twist {
    const void *by_block;                              /* complex numbers */
    const void *lanes_by_block, *lanes_by_leg, *whole; /* points */
} ud_lane_twist;

/* Memory to pull into the cache while a filter runs: `runs` runs of `run_bytes`, `pitch` apart. */
typedef struct ud_lane_prefetch {
    const char *next;
    size_t runs, run_bytes, pitch;
} ud_lane_prefetch;

typedef struct ud_lane_fft_loops {
    size_t lanes;
    /* `points` has room for `padded` points, each a vector of real parts and one of imaginary
     * parts. The first `size` are filtered in place. `ahead` is advanced past what was fetched. */
    void (*filter)(const ud_lane_fft *fft, void *points, const void *table,
                   ud_lane_prefetch *ahead);
    /* `forward` ends by multiplying by the twist, and `backward` begins with its conjugate. It may
     * be NULL, and must be if there is a chirp. */
    void (*forward)(const ud_lane_dft *dft, void *points, const ud_lane_twist *twist,
                    ud_lane_prefetch *ahead);
    void (*backward)(const ud_lane_dft *dft, void *points, const ud_lane_twist *twist,
                     ud_lane_prefetch *ahead);
    /* Both, and between them each mode becomes scale * mode + table entry * mode, where an entry is
     * a point. Short lines without a chirp may come several at once, end to end. */
    void (*filter_lanes)(const ud_lane_dft *dft, void *points, size_t lines, const void *table,
                         double scale, ud_lane_prefetch *ahead);
} ud_lane_fft_loops;

#endif
