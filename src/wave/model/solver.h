/* The named solvers, and which options each takes. */
#ifndef UD_WAVE_MODEL_SOLVER_H
#define UD_WAVE_MODEL_SOLVER_H

#include "wave/grid.h"

#define UD_WAVE_INTENSITY (299792458.0 * 8.8541878188e-12 / 2) /* c eps0 / 2, CODATA 2022 */

typedef enum ud_wave_family { UD_WAVE_LIGHT, UD_WAVE_ATOMS, UD_WAVE_POLARITONS } ud_wave_family;

typedef struct ud_wave_solver {
    const char *name;
    ud_wave_family family;
    size_t rank, components;
    const char *axes;        /* a letter each, in the order x, y, third */
    const char *shape;       /* of one member, for messages: "(2, NY, NX)" */
    const char *norm;        /* the option that scales the input, or NULL */
    const char *norm_unit;   /* with its leading space, as is the next; "" for none */
    const char *unit;        /* of z */
    const char *position;    /* "z" or "t" */
    double intensity;        /* per |E|^2 */
    const char *own_options; /* beside those that all solvers take, each between spaces */
} ud_wave_solver;

const ud_wave_solver *ud_wave_solver_of(const undula_options *options);

/* Refuses an option that is set but belongs to another solver. */
undula_status ud_wave_solver_check(const undula_options *options);

/* The option `window`, as a width per axis of wave/grid.h. */
undula_status ud_wave_window_read(const undula_options *options, double window[UD_WAVE_AXES]);

#endif
