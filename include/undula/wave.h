/* Propagating waves under the nonlinear Schrödinger equation and its relatives. */
#ifndef UNDULA_WAVE_H
#define UNDULA_WAVE_H

#include "undula/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A solver. It keeps its plan and working memory from one run to the next, and makes them anew
 * when the grid, the backend or the precision changes. For one thread at a time. */
typedef struct undula_wave undula_wave;

/* The option `solver` names the equation. `window` and `z` have no default. Where the equation is
 * in time, `z` and `delta_z` are times, and power is the number of particles. */
UNDULA_API undula_status undula_wave_options_create(undula_options **out);

/* Owned by the library. Later releases may append fields. */
typedef struct undula_wave_method_info {
    const char *name;    /* as the option `method` takes it */
    const char *summary; /* what it is good for */
    const char *options; /* those that not every method has, as "a|b"; or "" */
} undula_wave_method_info;

/* Describes the method at `index`; NULL past the last. */
UNDULA_API const undula_wave_method_info *undula_wave_method_describe(size_t index);

UNDULA_API undula_status undula_wave_create(undula_wave **out);
UNDULA_API void undula_wave_destroy(undula_wave *wave); /* accepts NULL */

/* `out` is the caller's complex array, and may be `in`. Its axes are those of a batch, if any; then
 * one of two components, for a coupled solver; then (NX), (NY, NX) or (NY, NX, NZ). Its values are
 * unspecified after a failure. `in` has that shape or lacks leading axes of the batch, along which
 * it then repeats; its dtype sets the precision unless the options do.
 *
 * With the option `shard`, only that shard's members of `out` are written, and the results are
 * those of a batch of them alone, on one axis. Ranks that all make this call share a batch's
 * members, and each gets the whole result. */
UNDULA_API undula_status undula_wave_propagate(undula_wave *wave, const undula_array *in,
                                               const undula_options *options, undula_array *out);

/* Relaxes `in` in imaginary time to a stationary state of the same power. It takes the same arrays,
 * and needs no `z`. */
UNDULA_API undula_status undula_wave_ground_state(undula_wave *wave, const undula_array *in,
                                                  const undula_options *options, undula_array *out);

/* ---- Results ---- */

/* What the last run did. Owned by its solver. Later releases may append fields. */
typedef struct undula_wave_summary {
    const undula_report *report;
    int64_t steps;
    double delta_z;                /* the last whole step, given or chosen */
    double power_in, power_out;    /* over all members and components, after any scaling */
    double resumed_at;             /* where a checkpoint let the run start; 0 without one */
    int64_t seed;                  /* of the noise, given or drawn; -1 without noise */
    int64_t first_member, members; /* of the batch, in C order: all, or those of the shard */
    int64_t members_resumed;       /* of those, how many a scan found finished */
} undula_wave_summary;

/* Describes the last run that succeeded; NULL before it. */
UNDULA_API const undula_wave_summary *undula_wave_summarize(const undula_wave *wave);

/* Hands over an array that the last run made, once; release it with undula_array_free. If the run
 * made none of that name, out->dtype is 0. Below, "..." is the axes of the batch and components.
 *
 *     snapshots            (distances, the shape of `out`), by the option `snapshots`
 *     z                    (rows), by the option `measure_every`, as are the next four
 *     power, peak          (rows, ...); the peak is of the intensity
 *     centre, width        (rows, ..., grid axes in the order x, y, third); the width is rms
 *     chemical_potential   (...), of a ground state */
UNDULA_API undula_status undula_wave_take(undula_wave *wave, const char *name, undula_array *out);

/* ---- Callbacks ---- */

/* Both kinds run on the calling thread, and stay set until replaced by NULL. A nonzero return stops
 * the run with UNDULA_ECANCELLED. */

/* The step just taken. Later releases may append fields. */
typedef struct undula_wave_step {
    int64_t index;       /* from 0 */
    double z;            /* the position reached */
    double taken;        /* shorter than delta_z where the medium or the run ends */
    double safe_delta_z; /* the limit of a stable step, judged from the input */

    /* The callback may set these. It must call undula_wave_fetch_field before either change. */
    double delta_z;          /* for the steps to come; its sign cannot change */
    int32_t field_changed;   /* it has edited `out` */
    int32_t options_changed; /* it has set physical parameters in the run's options */
} undula_wave_step;

typedef int (*undula_wave_step_fn)(void *context, undula_wave_step *step);
UNDULA_API void undula_wave_on_step(undula_wave *wave, undula_wave_step_fn callback, void *context);

/* Only from a step callback, which costs next to nothing until it calls one of these. The first
 * writes the field to the run's `out`. The second gives the relative 2-norm of the gap between one
 * Strang step of delta_z from here and two of half that, for the worst member. */
UNDULA_API undula_status undula_wave_fetch_field(undula_wave *wave);
UNDULA_API undula_status undula_wave_estimate_error(undula_wave *wave, double *gap);

/* In place of the option `potential`: sets `potential` to a view of its values at `z`, which stay
 * valid until the next call and have the same shape and dtype at each. Yoshida's scheme asks for
 * positions out of order, and up to 0.36 steps beyond the run's ends. A few positions
 * are also asked for beforehand, to choose the step and to recognise a checkpoint. */
typedef int (*undula_wave_potential_fn)(void *context, double z, undula_array *potential);
UNDULA_API void undula_wave_on_potential(undula_wave *wave, undula_wave_potential_fn callback,
                                         void *context);

#ifdef __cplusplus
}
#endif
#endif
