/* Box least squares: the best box-shaped dip in the folded curve.
 *
 * At a period P the curve is summed in K = ceil(P / b) bins of b days, the last of them short. A
 * box is a run of entries in a sequence that begins with those bins. In the circular scan the
 * entries go on at the same spacing past P, where every point comes round again, so a box across
 * phase 0 is as long as any other. astropy's sequence has bins 0 to K - 2, the first few again, and
 * an empty one. */
#ifndef UD_PERIOD_BLS_H
#define UD_PERIOD_BLS_H

#include <math.h>

#include "period/box/bins.h"
#include "period/box/durations.h"

typedef enum ud_bls_objective { UD_BLS_SNR, UD_BLS_LIKELIHOOD } ud_bls_objective;
typedef enum ud_bls_wrap { UD_BLS_CIRCULAR, UD_BLS_ASTROPY } ud_bls_wrap;

typedef struct ud_bls_settings {
    int objective, wrap;
    undula_array duration;
    double min_duration_days, segment_factor;
    int64_t bins_per_duration;
} ud_bls_settings;

extern const ud_option_group ud_bls_options;

/* How to scan, which is the same for every curve of a job. */
typedef struct ud_bls_scan {
    bool by_likelihood;
    u32 repeated; /* the bins that astropy's scan repeats; 0 for the circular scan */
} ud_bls_scan;

/* A run of trials that share their durations. */
typedef struct ud_bls_segment {
    size_t first, count;
    double bin_days;
    const u32 *widths; /* in bins; of equal boxes, the one whose width comes first wins */
    u32 width_count, widest;
    u32 most_bins; /* at any of its periods */
} ud_bls_segment;

/* A result's state. While a run lasts, `power` holds the scores of ud_bls_score. */
typedef struct ud_bls_state {
    ud_bins_found found;
    ud_bls_scan scan;
    size_t segment_count;
    ud_bls_segment segments[]; /* a trial at frequency 0 is in none */
} ud_bls_state;

/* ---- bls_plan.c ---- */

undula_status ud_bls_check_settings(const ud_job *job);
undula_status ud_bls_grid(ud_job *job, const undula_light_curve *curve, ud_grid *grid);
/* Allocates `power` and `state`, and lays out the segments. */
undula_status ud_bls_plan(ud_job *job, undula_periodogram *result, double work_bytes);

/* ---- The loops ---- */

/* The sequence at one period. Boxes begin before `starts`, end by `length`, and are no wider than
 * `widest`, which is 0 if the period has room for none. */
typedef struct ud_bls_shape {
    u32 bins, starts, length, widest;
} ud_bls_shape;

static inline ud_bls_shape ud_bls_shape_at(ud_bls_scan scan, const ud_bls_segment *segment,
                                           double period)
{
    u32 bins = (u32)ceil(period / segment->bin_days);
    if (bins <= scan.repeated || bins < 2 || !segment->widest) return (ud_bls_shape){0};
    if (scan.repeated)
        return (ud_bls_shape){bins, bins + 1, bins + scan.repeated, UD_MIN(segment->widest, bins)};
    u32 widest = UD_MIN(segment->widest, bins - 1);
    return (ud_bls_shape){bins, bins, bins - 1 + widest, widest};
}

typedef struct ud_bls_place {
    u32 bin;
    bool is_late; /* a cycle later it lies in entry K + bin, and not in the one before */
} ud_bls_place;

/* By astropy's own steps, so that rounding agrees. Not inline, lest they be fused. */
ud_bls_place ud_bls_locate(double time, double period, double bin_days, u32 bins);

/* The square of snr, or twice the likelihood, at a total weight of 1; 0 for what is no dip. */
static inline double ud_bls_score(ud_bls_scan scan, ud_bin box)
{
    int64_t outside = UD_BIN_WHOLE - box.weight;
    if (box.signal >= 0 || box.weight < UD_BIN_LEAST || outside < UD_BIN_LEAST) return 0;
    double signal = (double)box.signal;
    double score = signal * signal / ((double)box.weight * (double)outside);
    return scan.by_likelihood ? score * (double)UD_BIN_WHOLE / (double)outside : score;
}

static inline double ud_bls_depth(ud_bin box)
{
    double outside = (double)(UD_BIN_WHOLE - box.weight) / (double)UD_BIN_WHOLE;
    return -(double)box.signal / ((double)box.weight * outside);
}

/* One segment of one curve. */
typedef struct ud_bls_problem {
    ud_bls_scan scan;
    const ud_bls_segment *segment;
    const ud_binned_curve *curve;
    const ud_grid *grid;
    double *score;
    ud_dip *dips;
} ud_bls_problem;

/* For ud_trial_blocks, with trials counted from the segment's first. */
typedef struct ud_bls_loops {
    void (*work)(const void *problem, size_t first, size_t count, void *scratch);
    size_t (*scratch_bytes)(const ud_bls_problem *problem);
} ud_bls_loops;

extern const ud_bls_loops ud_bls_reference;

/* Sets the scale, scores and dips of results that ud_bls_plan has been through. */
undula_status ud_bls_on_device(ud_job *job, undula_periodogram *const *results, size_t count);

#endif
