/* The schemes, as operations of an engine.
 *
 * A splitting leaves the end of each step owing, to do in the same pass as the start of the next.
 * So the field is whole only once it is *settled*, which costs one more pass. */
#ifndef UD_WAVE_RUN_STEPPER_H
#define UD_WAVE_RUN_STEPPER_H

#include "wave/model/model.h"
#include "wave/run/plan.h"

#define UD_WAVE_RK4_FIELDS 3 /* it works in those after field 0 */

typedef struct ud_wave_step {
    ud_wave_scheme scheme;
    int field;
    double from, length; /* both count from the run's start, whichever way it goes */
    bool in_medium;
    bool is_noisy;
    uint64_t index; /* for the noise */
} ud_wave_step;

typedef struct ud_wave_stepper {
    const ud_wave_plan *plan;
    ud_wave_model *model;
    double sign; /* -1 backwards */

    /* What is owed. */
    bool owes;
    int field;
    ud_wave_pass owed;
    double owed_at;
    ud_wave_scheme owed_scheme;

    ud_wave_response slots[UD_WAVE_SLOTS];
    uint64_t slot_uses[UD_WAVE_SLOTS], uses; /* when each was last used; 0 if never */
    double potential_at;                     /* NaN at first */
    size_t frames[2];                        /* which the engine holds */
} ud_wave_stepper;

/* Starts the engine's run, and loads the potential. */
undula_status ud_wave_stepper_begin(ud_wave_stepper *stepper, const ud_wave_plan *plan,
                                    ud_wave_model *model);
undula_status ud_wave_take_step(ud_wave_stepper *stepper, const ud_wave_step *step);
undula_status ud_wave_settle(ud_wave_stepper *stepper);
/* Makes the field whole but for the local part of the step, which stays owing. A copy of it can
 * then be taken up again by owing the end of that step anew. */
undula_status ud_wave_end_diffraction(ud_wave_stepper *stepper);
void ud_wave_owe_end_of(ud_wave_stepper *stepper, const ud_wave_step *step);
/* Whether settling now would change the run by more than rounding. */
bool ud_wave_settling_shows(const ud_wave_stepper *stepper);

/* A slot that holds the response. */
undula_status ud_wave_find_slot(ud_wave_stepper *stepper, ud_wave_response response, int *slot);
/* Makes the engine's potential that of position z. */
undula_status ud_wave_move_potential(ud_wave_stepper *stepper, double z);
/* Sets another field to dE/dz at the settled field `from`. */
undula_status ud_wave_derive(ud_wave_stepper *stepper, int to, int from,
                             const ud_wave_terms *terms);

/* For the stepper's own files. */
void ud_wave_add_drive(const ud_wave_stepper *stepper, const ud_wave_step *step, double weight,
                       double drive[UD_WAVE_DRIVES][2]);
void ud_wave_set_noise(const ud_wave_stepper *stepper, const ud_wave_step *step,
                       ud_wave_local *local);
undula_status ud_wave_split_step(ud_wave_stepper *stepper, const ud_wave_step *step);
undula_status ud_wave_rk4_step(ud_wave_stepper *stepper, const ud_wave_step *step);

#endif
