/* What a search method is, and the result that it fills in. */
#ifndef UD_PERIOD_METHOD_H
#define UD_PERIOD_METHOD_H

#include "period/grid.h"

#define UD_METHOD_COUNT 7

typedef struct ud_method {
    const char *name, *summary;
    const char *statistic; /* what the power is, for the axis of a plot */
    bool smaller_is_better;
    bool finds_transits; /* and so is given flux */
    bool supports_bands;
    size_t min_detections;
    const ud_option_group *options[6]; /* beyond those of all methods */
    ud_grid_rule default_grid;

    /* Optional: refuses a curve or settings, so that no run of many curves fails for one. */
    undula_status (*check)(ud_job *job, const undula_light_curve *curve);
    /* One attempt, on the reference or the CPU, for result->curve at result->grid. It calls
     * ud_periodogram_reserve, and then sets `power`, `state` and the extras' names. */
    undula_status (*run_on_host)(ud_job *job, undula_periodogram *result);
    /* The same on job->device, for one curve or many. */
    undula_status (*run_on_device)(ud_job *job, undula_periodogram *const *results, size_t count);

    /* Optional. Unless it gives 0, each band with so many points, at more than one time, is run as
     * a curve of its own; the others are left out with a notice. `combine_bands` then fills in the
     * result from result->bands, and drops those unless the extras need them. */
    size_t (*fewest_in_band)(const ud_job *job);
    undula_status (*combine_bands)(ud_job *job, undula_periodogram *result);
    /* Optional: the last part of an attempt, which may make attempts on other curves. */
    undula_status (*finish)(ud_job *job, undula_periodogram *result);
    size_t (*attempts_to_finish)(const ud_job *job); /* optional: how many, for progress */

    /* Extras are worked out when asked for, since most callers want those of a few peaks. Methods
     * that find transits have "t0", "duration" and "depth". */
    double (*extra)(const undula_periodogram *result, size_t extra, size_t trial);
} ud_method;

extern const ud_method ud_gls_method, ud_bls_method, ud_pdm_method, ud_ce_method,
    ud_string_length_method, ud_mhaov_method, ud_tls_method;
extern const ud_method ud_hippke_method; /* TLS with algorithm="hippke" */

struct undula_periodogram {
    undula_periodogram_info info;
    undula_report report;
    const ud_method *method;
    undula_light_curve *curve;
    ud_grid grid;
    bool is_flat; /* there is no peak to find, as in a constant curve */
    double *power;
    double *lent_power;          /* room for that which is another's to free, or NULL */
    void *state;                 /* one allocation, for the method's `extra` */
    const double *stored_extras; /* of one that was unpacked: a column for each, within `state` */

    undula_periodogram **bands; /* on the same grid, in the order of the curve's bands; or NULL */
    size_t band_count;
    const undula_periodogram *whole; /* what this is a band of, or NULL */
};

/* Ignores letter case and punctuation. The options choose between the two kinds of TLS. */
undula_status ud_method_find(const undula_options *options, const char *name,
                             const ud_method **out);
/* The same for names between commas; one that repeats counts once. */
undula_status ud_methods_find(const undula_options *options, const char *names,
                              const ud_method *out[UD_METHOD_COUNT], size_t *count);
undula_status ud_methods_attach_options(undula_options *options);
/* Gives a notice for each option that was set and that only other methods read. */
void ud_methods_notice_unused(const ud_job *job, const ud_method *const *used, size_t count);

/* For a method's run: refuses a job too large for memory, and otherwise allocates `power`. */
undula_status ud_periodogram_reserve(const ud_job *job, undula_periodogram *result,
                                     double host_work_bytes);
void ud_periodogram_drop_bands(undula_periodogram *result);
/* Undoes an attempt. */
void ud_periodogram_drop_values(undula_periodogram *result);

double ud_periodogram_extra(const undula_periodogram *result, size_t extra, size_t trial);
/* Whether the trial beats the one before it and is no worse than the one after. */
bool ud_periodogram_is_peak(const undula_periodogram *result, size_t trial);

#endif
