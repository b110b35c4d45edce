/* The equation and the run that the options describe. */
#ifndef UD_WAVE_MODEL_MODEL_H
#define UD_WAVE_MODEL_MODEL_H

#include "undula/wave.h"
#include "wave/equation.h"
#include "wave/model/batch.h"
#include "wave/model/solver.h"

typedef enum ud_wave_scheme {
    UD_WAVE_LIE,
    UD_WAVE_STRANG,
    UD_WAVE_YOSHIDA,
    UD_WAVE_RK4
} ud_wave_scheme;

typedef struct ud_wave_potential_callback {
    undula_wave_potential_fn function;
    void *context;
} ud_wave_potential_callback;

typedef struct ud_wave_potential {
    undula_array values; /* the fixed ones, one frame, or the callback's last */
    ud_wave_stack stack; /* of `values`, with the absorber */
    undula_array frames, positions;
    ud_wave_potential_callback callback;
    double peak_turning, peak_absorption; /* the largest |coupling Re V| and |2 coupling Im V| */
    double edge_absorption;               /* the absorber's part of the latter */
} ud_wave_potential;

typedef struct ud_wave_model {
    const ud_wave_solver *solver;
    ud_wave_equation equation;
    undula_array whole; /* the caller's output */
    double cell;        /* the volume of one point */

    undula_array in;
    ud_wave_stack input;
    undula_array norms[UD_WAVE_COMPONENTS]; /* what to scale it to; dtype 0 for not at all */

    ud_wave_potential potential;
    undula_array profiles[UD_WAVE_DRIVES];
    double medium_length; /* infinite for an endless medium */

    ud_wave_scheme scheme;
    double z;
    double delta_z, tolerance; /* NaN if not given */

    ud_wave_batch batch; /* of which these members are a part, if they are */
    bool borrows_tables; /* the blur's spectrum and the absorber's edges are another model's */
} ud_wave_model;

/* Checks the options against the arrays, whose values it does not read. `z` may be missing. Free
 * the model even if this fails. */
undula_status ud_wave_model_read(const undula_options *options, const undula_array *in,
                                 const undula_array *out, ud_wave_potential_callback callback,
                                 ud_wave_model *model);
/* The model of some members of one that has been surveyed and outlasts it. Free it likewise. */
undula_status ud_wave_model_narrow(const ud_wave_model *whole, ud_wave_range range,
                                   const undula_array *out, ud_wave_model *part);
void ud_wave_model_free(ud_wave_model *model);

/* Sees an array of the shape of `whole`, or of its last axes, as a plane for each of the batch's.
 */
undula_status ud_wave_stack_as_field(const ud_wave_model *model, const undula_array *array,
                                     ud_wave_stack *stack);

/* The axes of the model's own batch, or of the one that it is a part of. */
undula_array ud_wave_batch_axes(const ud_wave_model *model);
void ud_wave_model_set_batch(ud_wave_model *model, const ud_wave_batch *batch, size_t first_member);

/* For messages: " in member [1, 0], component 2", as far as there is more than one of each. */
ud_label ud_wave_plane_label(const ud_wave_model *model, size_t plane);

/* The parts of ud_wave_model_read, in files of their own. */
undula_status ud_wave_coefficients_read(const undula_options *options, ud_wave_model *model);
undula_status ud_wave_blur_read(const undula_options *options, ud_wave_model *model);
undula_status ud_wave_potential_read(const undula_options *options, ud_wave_model *model);
undula_status ud_wave_absorber_read(const undula_options *options, ud_wave_model *model);

/* Both point the potential's stack at other values. */
void ud_wave_potential_choose_frame(ud_wave_potential *potential, size_t frame);
undula_status ud_wave_potential_call(ud_wave_model *model, double z);
double ud_wave_frame_position(const ud_wave_model *model, size_t frame);
void ud_wave_potential_raise_peaks(ud_wave_model *model, const undula_array *values);

static inline bool ud_wave_potential_varies(const ud_wave_potential *potential)
{
    return potential->frames.dtype || potential->callback.function;
}

#endif
