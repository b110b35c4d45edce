/* The binned TLS: the limb-darkened template that, fitted together with a constant, takes most from
 * chi-squared in the folded and binned curve. */
#ifndef UD_PERIOD_TLS_H
#define UD_PERIOD_TLS_H

#include "period/box/bins.h"
#include "period/box/durations.h"
#include "period/box/tls_params.h"

typedef struct ud_tls_templates {
    u32 bins; /* in a cycle */
    u32 count, total_width;
    u32 widths[UD_MOST_DURATIONS]; /* rising */
    double *taps; /* one template after another; each is symmetric, positive and at most 1 */
} ud_tls_templates;

/* A result's state. While a run lasts, `power` holds the scores. */
typedef struct ud_tls_state {
    ud_bins_found found; /* its dips follow this struct */
    u32 bins;
} ud_tls_state;

/* The score is the signal residue at a total weight of 1; 0 for what is no dip. */
typedef struct ud_tls_fit {
    double score;
    ud_dip dip;
} ud_tls_fit;

u32 ud_tls_locate(double time, double period, u32 bins);

/* Fits a template to the bins from `start`, and keeps the fit if it is clearly the better. The bins
 * go on past the end of the cycle. */
void ud_tls_try(const ud_bin *bins, const double *taps, u32 width, u32 start, ud_tls_fit *best);

typedef struct ud_tls_problem {
    const ud_tls_templates *templates;
    const ud_binned_curve *curve;
    const ud_grid *grid;
    double *score;
    ud_dip *dips;
} ud_tls_problem;

/* For ud_trial_blocks. */
typedef struct ud_tls_loops {
    void (*work)(const void *problem, size_t first, size_t count, void *scratch);
    size_t (*scratch_bytes)(const ud_tls_problem *problem);
} ud_tls_loops;

extern const ud_tls_loops ud_tls_reference;

/* Sets the scale, scores and dips of results that have their memory. */
undula_status ud_tls_on_device(ud_job *job, const ud_tls_templates *templates,
                               undula_periodogram *const *results, size_t count);

#endif
