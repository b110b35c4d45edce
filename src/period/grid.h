/* The trial frequencies of a search. */
#ifndef UD_PERIOD_GRID_H
#define UD_PERIOD_GRID_H

#include "period/curve/curve.h"

#define UD_MAX_TRIALS 250000000

/* A multiple of every vector's lanes. */
#define UD_POINT_PADDING 16

static inline size_t ud_round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

typedef struct ud_grid {
    size_t count;
    bool is_even;       /* to within rounding */
    double first, step; /* where it is even */
    /* Every trial in order of rising frequency, or NULL for even steps. */
    double *listed;
    bool lists_periods;
    bool is_borrowed; /* `listed` is another grid's */
} ud_grid;

static inline double ud_grid_frequency(const ud_grid *grid, size_t trial)
{
    if (!grid->listed) return grid->first + (double)trial * grid->step;
    return grid->lists_periods ? 1 / grid->listed[trial] : grid->listed[trial];
}

static inline double ud_grid_period(const ud_grid *grid, size_t trial)
{
    return grid->lists_periods ? grid->listed[trial] : 1 / ud_grid_frequency(grid, trial);
}

/* How a method lays out its trials when the user lists none. */
typedef undula_status (*ud_grid_rule)(ud_job *job, const undula_light_curve *curve, ud_grid *grid);

/* Even steps up to a multiple of the mean Nyquist frequency. */
undula_status ud_grid_by_mean_nyquist(ud_job *job, const undula_light_curve *curve, ud_grid *grid);

/* Even steps up to a multiple of the Nyquist frequency of the median gap. */
undula_status ud_grid_by_median_gap(ud_job *job, const undula_light_curve *curve, ud_grid *grid);

/* For a rule: the limits that the user set, as frequencies; NaN where there is none. */
undula_status ud_grid_given_limits(const ud_job *job, double *low, double *high);
/* For a rule: refuses more trials than the limit. `remedy` follows "raise min_period or". */
undula_status ud_grid_check_count(const undula_light_curve *curve, double count, double low,
                                  double high, const char *remedy);

/* Whether `count` trials from `first` are evenly spaced to within rounding, and by what step. */
bool ud_grid_is_even(const ud_grid *grid, size_t first, size_t count, double *step);

/* The user's grid, which is the same for every curve; its count is 0 if there is none. */
undula_status ud_grid_from_list(ud_job *job, ud_grid *grid);
/* The user's grid, or else the rule's. `shared` is NULL, or a result of ud_grid_from_list to
 * borrow. Release it with ud_grid_free, after a failure too. */
undula_status ud_grid_create(ud_job *job, const undula_light_curve *curve, ud_grid_rule rule,
                             const ud_grid *shared, ud_grid *grid);
void ud_grid_free(ud_grid *grid);

#endif
