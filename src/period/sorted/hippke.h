/* Hippke and Heller's transit least squares: a limb-darkened template slides over the points in
 * order of phase, and its depth in each window follows from their mean dip. */
#ifndef UD_PERIOD_HIPPKE_H
#define UD_PERIOD_HIPPKE_H

#include "period/sorted/hippke_params.h"
#include "period/sorted/phase_sort.h"

/* ---- hippke_grid.c ---- */

typedef struct ud_hippke_settings {
    double R_star, R_star_min, R_star_max;
    double M_star, M_star_min, M_star_max;
    double oversampling_factor, duration_grid_step;
    double transit_depth_min, T0_fit_margin;
    int transit_template;
    undula_array u;
} ud_hippke_settings;

extern const ud_option_group ud_hippke_options;

/* The job's, with limits that the user left alone stretched to take in the star. */
ud_hippke_settings ud_hippke_settings_of(const ud_job *job);
undula_status ud_hippke_check_star(const ud_hippke_settings *settings);
undula_status ud_hippke_grid(ud_job *job, const undula_light_curve *curve, ud_grid *grid);

typedef struct ud_duty_limits {
    double least, most; /* shares of the period */
} ud_duty_limits;

ud_duty_limits ud_hippke_duties(const ud_hippke_settings *settings, double period);

/* ---- hippke_template.c ---- */

#define UD_TEMPLATE_STEPS 512

/* A transit's dip, at most 1, in even steps of time from its middle to last contact. */
typedef struct ud_transit_template {
    double dip[UD_TEMPLATE_STEPS + 1];
} ud_transit_template;

undula_status ud_template_check(const ud_hippke_settings *settings);
void ud_template_compute(const ud_hippke_settings *settings, ud_transit_template *out);
/* From first contact to last, which are both among the 3 or more `points`. Returns the area
 * that a window's summed dip is divided by, to give the depth. */
double ud_template_sample(const ud_transit_template *transit, size_t points, double *shape);

/* ---- hippke_model.c ---- */

#define UD_SHAPE_PADDING ((size_t)2 * UD_POINT_PADDING)

/* The CPU bounds the parts of a promising block before it searches them, above this level. */
#define UD_CLOSER_LEVELS 3

/* A curve and the windows to try on it. Weights have mean 1, and dips below the median flux are
 * scaled so that the sum of weight x dip^2, the misfit of no transit, is the number of points. */
typedef struct ud_hippke_model {
    ud_hippke_settings settings;
    size_t points;
    double baseline;
    double *time, *dip, *weight;
    double dip_unit;  /* as a share of the median flux; 0 if there are no dips */
    double chi2_unit; /* what a misfit of 1 is in units of the errors */
    double least_dip; /* that a window's mean must exceed */

    size_t width_count, shape_count;
    ud_hippke_width *widths;
    double *shapes; /* each padded with zeros to a multiple of UD_SHAPE_PADDING */

    /* Set by ud_hippke_plan_bounds. */
    size_t level_count, pyramid_words, tap_count, block_count;
    ud_hippke_level levels[UD_HIPPKE_LEVELS];
    ud_hippke_width *closer;       /* each width again, with blocks UD_CLOSER_LEVELS levels down */
    ud_hippke_tap *taps;           /* tap_count for the widths, and then those for `closer` */
    float slack[UD_HIPPKE_SERIES]; /* more than single precision can lose of a window's sums */
    float *pairs, *narrow_shapes;  /* (dip, weight) and `shapes`, in single precision */
} ud_hippke_model;

undula_status ud_hippke_check_flux(const undula_light_curve *curve);
/* Free the model after a failure too. `held` counts the bytes of this and earlier models. */
undula_status ud_hippke_model_create(const ud_job *job, const undula_periodogram *result,
                                     const ud_transit_template *transit, double *held,
                                     ud_hippke_model *model);
void ud_hippke_model_free(ud_hippke_model *model);
ud_hippke_range ud_hippke_widths_at(const ud_hippke_model *model, double period);

/* ---- hippke_bounds.c ---- */

undula_status ud_hippke_plan_bounds(ud_hippke_model *model);

/* ---- Fitting ---- */

/* All zeros where no window lessens the misfit. */
typedef struct ud_hippke_window {
    double gain, depth;
    u32 width, start;
} ud_hippke_window;

typedef struct ud_hippke_fit {
    double gain, depth;
    double middle, duty; /* in cycles */
} ud_hippke_fit;

/* A result's `state`. */
typedef struct ud_hippke_state {
    double dip_unit, chi2_unit, least_misfit;
    ud_hippke_fit fits[];
} ud_hippke_state;

/* Fits one window, and makes it *best if it is better, or as good and earlier. */
void ud_hippke_try_window(const ud_hippke_model *model, const uint32_t *order, u32 width, u32 start,
                          ud_hippke_window *best);

/* On a long curve a single trial can take seconds, so a search looks out for cancellation. */
typedef struct ud_hippke_trial {
    double period;
    ud_monitor *monitor;
    double done;
} ud_hippke_trial;

static inline bool ud_hippke_is_cancelled(const ud_hippke_trial *trial,
                                          const ud_hippke_width *width)
{
    return width->points >= 2048 && ud_progress(trial->monitor, trial->done);
}

typedef struct ud_hippke_loops {
    ud_hippke_window (*search)(const ud_hippke_model *model, const ud_phase_sorter *sorter,
                               const ud_hippke_trial *trial, void *scratch);
    size_t (*scratch_bytes)(const ud_hippke_model *model);
} ud_hippke_loops;

extern const ud_hippke_loops ud_hippke_reference;

/* Where the window lies in phase. */
ud_hippke_fit ud_hippke_place(const ud_hippke_model *model, const uint32_t *order, double period,
                              ud_hippke_window window);

/* Fills in each result's fits. */
undula_status ud_hippke_on_device(ud_job *job, undula_periodogram *const *results,
                                  const ud_hippke_model *models, size_t count);

#endif
