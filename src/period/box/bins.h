/* What BLS and the binned TLS share: a curve as weights and signals to be summed in bins of phase.
 * The sums are integers, so they are exact and the same in any order and on any backend. */
#ifndef UD_PERIOD_BINS_H
#define UD_PERIOD_BINS_H

#include "period/box/bins_params.h"
#include "period/method.h"
#include "period/scaling.h"
#include "period/sweep.h"

/* The sums of w and of w r, in units of 1 / UD_BIN_WHOLE, where r has weighted mean 0 and variance
 * 1. Over a whole curve they are exactly UD_BIN_WHOLE and 0. */
typedef struct ud_bin {
    _Alignas(16) int64_t weight;
    int64_t signal;
} ud_bin;

static inline void ud_bin_add(ud_bin *bin, ud_bin more)
{
    bin->weight += more.weight;
    bin->signal += more.signal;
}

/* What turns a depth in r, and its signal-to-noise ratio at a total weight of 1, into the curve's.
 */
typedef struct ud_flux_scale {
    double depth, snr;
} ud_flux_scale;

/* The best dip at one period, in bins and in r. Its width is 0 if there is none. */
typedef struct ud_dip {
    double depth;
    u32 start, width;
} ud_dip;

/* Refuses a curve whose sums would say nothing, or whose snr^power would not fit a double. */
undula_status ud_bins_check(const undula_light_curve *curve, int power);

/* Fills in times from the first, and each point as a bin of its own. Their order is scrambled, so
 * that neighbours seldom queue for one bin. */
undula_status ud_bins_points(const undula_light_curve *curve, double *time, ud_bin *points,
                             ud_flux_scale *scale);

#define UD_BINS_AHEAD ((size_t)2 * UD_POINT_PADDING)

/* The arrays are padded with points of no weight to a multiple of UD_POINT_PADDING, and then by
 * UD_BINS_AHEAD. */
typedef struct ud_binned_curve {
    size_t count;
    double baseline;
    ud_bin *points; /* one allocation, with the times */
    double *time;
} ud_binned_curve;

#define UD_BINNED_BYTES_PER_POINT (sizeof(ud_bin) + 3 * sizeof(double))

/* Release it with ud_free(out->points), after a failure too. */
undula_status ud_binned_curve_create(const undula_light_curve *curve, ud_binned_curve *out,
                                     ud_flux_scale *scale);

/* ud_grid_period for a *_cpu.c file, where it would be fused and so round otherwise. */
double ud_bins_period(const ud_grid *grid, size_t trial);

#define UD_BINS_MOST_TOGETHER ((size_t)8)

/* A curve too long for the cache is folded at several periods in one pass, if their bins fit. */
static inline size_t ud_bins_folded_together(const ud_binned_curve *curve, size_t bins)
{
    return curve->count > (size_t)1 << 18 && bins <= 4096 ? UD_BINS_MOST_TOGETHER : 1;
}

/* For ud_trial_blocks, given the work in one trial after its folding, counted in points. */
static inline size_t ud_bins_trials_per_block(const ud_binned_curve *curve, size_t bins,
                                              double work)
{
    size_t trials = (size_t)(5e5 / ((double)curve->count + work)) + 1;
    return ud_round_up(trials, ud_bins_folded_together(curve, bins));
}

/* The CPU loops screen in single precision and confirm with the exact sums, whatever the job's
 * precision, so only their single builds exist. Call through name[isa]. */
#define UD_SCREEN_ROW(isa, type, name) &name##_##isa##_32,
#define UD_SCREEN_TABLE(type, name)             \
    UD_EACH_ISA(UD_VARIANT_DECLARE, type, name) \
    static const type *const name[UD_ISA_COUNT] = {UD_EACH_ISA(UD_SCREEN_ROW, type, name)}

/* The first member of a result's state, for BLS and for TLS. */
typedef struct ud_bins_found {
    ud_flux_scale scale;
    ud_spread spread; /* of BLS's powers, or of TLS's scores */
    ud_dip *dips;     /* for each trial */
} ud_bins_found;

/* A sweep's `fill` and `take`, with the job as context. In double precision times stay doubles. */
undula_status ud_bins_fill(void *context, const ud_span *span, u64 *times, void *records);
void ud_bins_take(void *context, const ud_span *span, size_t first, size_t count,
                  const void *outputs);

#endif
