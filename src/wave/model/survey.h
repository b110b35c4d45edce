/* Sums over a caller's field. They are made on the host, in double precision and in a fixed order,
 * so that every backend and thread count takes the same steps. */
#ifndef UD_WAVE_MODEL_SURVEY_H
#define UD_WAVE_MODEL_SURVEY_H

#include "wave/crew.h"
#include "wave/model/model.h"

/* Rates are in radians per unit of z, and each is the largest among the planes. Means are weighted
 * by intensity. */
typedef struct ud_wave_survey {
    double power;            /* of all planes */
    double phase_rate;       /* the mean, of the potential and the Kerr terms */
    double diffraction_rate; /* the mean; found for UD_WAVE_RK4 only */
    double peak_kerr, peak_loss;
    double peak_mixing; /* of the offsets and R */
} ud_wave_survey;

/* Refuses values that are not finite, and sets the input's scales to give the norms asked for. */
undula_status ud_wave_survey_input(ud_wave_model *model, const ud_wave_crew *crew,
                                   ud_wave_survey *survey);

/* Raises phase_rate and peak_kerr to those of another field, with a plane for each of the batch's.
 */
undula_status ud_wave_survey_field(const ud_wave_model *model, const ud_wave_crew *crew,
                                   const ud_wave_stack *field, ud_wave_survey *survey);

/* The power in each plane of such a field. */
undula_status ud_wave_survey_power(const ud_wave_model *model, const ud_wave_crew *crew,
                                   const ud_wave_stack *field, double *powers);

#endif
