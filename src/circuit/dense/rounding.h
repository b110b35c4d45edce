/* An estimate of how far rounding has moved a state, in the 2-norm and as a share of its norm.
 *
 * Roundings that have nothing in common add in quadrature. Those of one coefficient that comes m
 * times add to m times one, so the estimate needs the sum of m squared over all coefficients. A
 * sketch gives that in fixed room: each coefficient adds to two sums, with signs, that its value
 * picks, so that different ones cancel as their errors do. */
#ifndef UD_CIRCUIT_DENSE_ROUNDING_H
#define UD_CIRCUIT_DENSE_ROUNDING_H

#include "circuit/dense/plan/plan.h"

#define UD_SINGLE_ROUNDING 0x1p-24
#define UD_DOUBLE_ROUNDING 0x1p-53
#define UD_SKETCH_SUMS 64

/* Start it as {0}. */
typedef struct ud_rounding {
    double sketch[UD_SKETCH_SUMS];
    double alike;      /* the sum of their squares */
    double unrepeated; /* what that would be if nothing had come twice */
    double scatter;    /* the variance of the rest */
    double bias;       /* what adds linearly whatever the coefficients */
    /* Renormalising after an unlikely outcome magnifies the error: the largest such gain and the
     * product of the large ones, and what they come to in the answer. */
    double largest_gain, compound_gain, gain;
    uint64_t dithered; /* how many coefficients; once it starts, it goes on */
} ud_rounding;

/* The building and merging of matrices, which is in double whatever the state. An operator that
 * stretches the state renormalises it, and that gain counts with `gain_weight`. */
void ud_rounding_add_gates(ud_rounding *rounding, const ud_operator_list *gates,
                           double gain_weight);

/* The running of a plan in single precision. Once coefficients repeat, it moves each by about a
 * unit in the last place, at random and without bias, so that their errors stop piling up. */
void ud_rounding_add_plan(ud_rounding *rounding, ud_plan *plan);

/* Work that adds `scatter` whenever it is done, and `alike` the same way for the same `key`. */
void ud_rounding_add(ud_rounding *rounding, double scatter, double alike, uint64_t key);

double ud_rounding_error(const ud_rounding *rounding);

#endif
