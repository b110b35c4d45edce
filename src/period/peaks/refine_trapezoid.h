/* A trapezoid, and least squares on the points around its transits. Each band has a level and a
 * depth of its own, which are solved for at each shape. */
#ifndef UD_PERIOD_REFINE_TRAPEZOID_H
#define UD_PERIOD_REFINE_TRAPEZOID_H

#include "period/peaks/refine.h"

/* The width is at half depth, and the ramp is a share of it. Transit n is `shift` + n `drift` later
 * than the points were gathered for. */
enum { UD_WIDTH, UD_SHIFT, UD_DRIFT, UD_RAMP, UD_SHAPE_SIZE };

typedef struct ud_trapezoid {
    double of[UD_SHAPE_SIZE];
    bool is_rounded; /* at the corners, so that the squares change smoothly with the shape */
} ud_trapezoid;

typedef struct ud_transit_band {
    size_t end;          /* of its points */
    double level, slope; /* the model is level + slope x dip, where the dip runs from 0 to 1 */
    double mean_dip, dip_squares; /* the squares are about the mean */
    double kept_slope;            /* the caller's own */
} ud_transit_band;

/* It lies in the fitter's scratch. */
typedef struct ud_transit_points {
    ud_fitter *fitter;
    double period, t0;
    size_t count;
    double *offset, *epoch, *weight, *value, *pull;
    uint8_t *block;
    ud_transit_band *bands;
} ud_transit_points;

/* The points within `reach` of a transit. */
ud_transit_points ud_transit_gather(ud_fitter *fitter, double period, double t0, double reach);

typedef struct ud_trapezoid_sums {
    double squares, gain;   /* left and explained */
    double squares_outside; /* of the points not gathered, about their own level */
    double freedom;
    size_t inside, on_ramps;
    double matrix[UD_SHAPE_SIZE][UD_SHAPE_SIZE], gradient[UD_SHAPE_SIZE]; /* normal equations */
} ud_trapezoid_sums;

/* Sets the bands' levels and slopes too. */
ud_trapezoid_sums ud_trapezoid_compare(ud_transit_points *points, const ud_trapezoid *shape);

/* Improves the parameters whose bits are set in `free`, with the ramp at least `least_ramp`. */
ud_trapezoid_sums ud_trapezoid_improve(ud_transit_points *points, ud_trapezoid *shape,
                                       unsigned free, double least_ramp);

/* These two follow a comparison with the same shape, and give infinity where the points cannot
 * tell. */
double ud_trapezoid_drift_variance(const ud_transit_points *points, const ud_trapezoid *shape,
                                   const ud_trapezoid_sums *sums, double *correlation);
/* Sets *ratio to the depth in units of the bands' kept slopes, and returns its variance. */
double ud_trapezoid_depth_ratio(const ud_transit_points *points, const ud_trapezoid *shape,
                                const ud_trapezoid_sums *sums, double *ratio);

#endif
