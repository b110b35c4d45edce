/* The search for a ground state: a field with H E = mu E, where dE/dz = -i H E without dissipation.
 *
 * A semi-implicit step of imaginary time moves E against P (H E - mu E), where P damps what has a
 * high kinetic or potential rate. That rests only at a stationary state, however long the step. So
 * each step goes as far as the energy falls, in a direction conjugate to the one before. Only the
 * energy's slope is used: some saturating media have no energy.
 *
 * Every choice is made for each member from its own sums, so a batch equals its members alone. */
#ifndef UD_WAVE_GROUND_SEARCH_H
#define UD_WAVE_GROUND_SEARCH_H

#include "wave/run/run.h"

/* The engine's fields. The last is made only if members differ in their `stiffness`. */
enum { UD_WAVE_STATE, UD_WAVE_DIRECTION, UD_WAVE_RESIDUAL, UD_WAVE_DAMPED, UD_WAVE_SPARE };

/* One plane. A Rabi term pools a member's sums, and both planes then hold the same. */
typedef struct ud_wave_search_plane {
    double wanted_norm, norm; /* sums of |E|^2 */
    double shift;             /* taken out of the potential's rate, and so out of the next two */
    double mu;
    double floor;             /* the least of H without diffraction and interaction */
    double least_rate, wall;  /* the potential's rate lies from the first up to their sum */
    double weight;            /* in the sums over a member */
    double error;             /* relative, of the field, as far as the damped residual tells */
    double residual;          /* relative */
    double start_norm, scale; /* where the line search began, and what it has since multiplied by */
    double speed;             /* in radians per unit of step */
    bool waits;               /* it is far nearer its goal than the other plane, and is not moved */
} ud_wave_search_plane;

typedef struct ud_wave_line_search {
    double start_slope;
    double at, slope;     /* of the energy, where the state is */
    double next, longest; /* steps */
    double low, high;     /* the least energy lies between these */
    bool is_over;
} ud_wave_line_search;

typedef struct ud_wave_search_member {
    double stiffness; /* P damps rates above this, which is also the residual's unit */
    double descent;   /* the residual's product with its damped self; 0 forgets the direction */
    double conjugacy; /* how much of the last direction the next one keeps */
    double stride;    /* the last step */
    ud_wave_line_search line;

    double first_gap, marked_gap; /* what is left to go, in units of the goal */
    uint64_t marked_step;
    double travel;   /* in radians, since that step */
    bool is_retuned; /* its stiffness has just changed */
    bool is_done;
} ud_wave_search_member;

typedef struct ud_wave_search {
    ud_wave_run *run;
    ud_wave_model model;   /* the run's, but with a potential of its own */
    double *potential;     /* its (re, im) pairs; NULL without one */
    double damping_length; /* over which its imaginary part damps */
    size_t components, plane_count, member_count;
    double rounding;    /* of the engine's precision */
    double lowest_rate; /* of the modes that diffract */
    double highest_rate;
    ud_wave_search_plane *planes;
    ud_wave_search_member *members;
    double (*sums)[2], (*factors)[4]; /* by plane, for the engine's `dot` and `combine` */
} ud_wave_search;

static inline double ud_wave_search_rabi(const ud_wave_search *search, size_t plane)
{
    return search->model.equation.members[plane / search->components].value[UD_WAVE_RABI];
}

static inline ud_wave_search_member *ud_wave_search_owner(const ud_wave_search *search,
                                                          size_t plane)
{
    return &search->members[plane / search->components];
}

/* descent.c. These three work through search->factors and search->sums. */
void ud_wave_search_set_factors(ud_wave_search *search, size_t plane, double a, double b);
undula_status ud_wave_search_combine(ud_wave_search *search, int to, int x, int y);
undula_status ud_wave_search_dot(ud_wave_search *search, int x, int y); /* pooled */
/* Finds the norms, mu and the residual of the state as it is. */
undula_status ud_wave_search_evaluate(ud_wave_search *search);
/* Damps the residual, and finds each plane's error. */
undula_status ud_wave_search_appraise(ud_wave_search *search);
/* After that, takes a step for each member that is not done, and evaluates the new state. */
undula_status ud_wave_search_descend(ud_wave_search *search);

/* damping.c: P. The first makes the plan, and loads the equation and the guess. */
undula_status ud_wave_search_load(ud_wave_search *search);
/* Fits each member's stiffness to its mu. */
undula_status ud_wave_search_tune(ud_wave_search *search);
undula_status ud_wave_search_damp(ud_wave_search *search);

/* checks.c. The first refuses, or gives notice of, what has no place here. */
undula_status ud_wave_search_check_options(const ud_wave_run *run);
/* Refuses a plane that is not empty, but whose squares would underflow. */
undula_status ud_wave_search_check_norms(const ud_wave_search *search);
/* Fails if the state has come to rest on top of a wall. */
undula_status ud_wave_search_check_height(ud_wave_search *search);
/* Fails if the state has collapsed to the grid's scale, and warns if it is only narrow. */
undula_status ud_wave_search_check_width(ud_wave_search *search);

/* guess.c: for two components, once their wanted norms are known. */
undula_status ud_wave_search_part_components(ud_wave_search *search);

#endif
