/* A run can come to need a shorter step than its input does: through gain, a drive, or a potential
 * that varies. */
#ifndef UD_WAVE_RUN_GROWTH_H
#define UD_WAVE_RUN_GROWTH_H

#include "wave/run/run.h"

/* Before a run that chooses its own fixed step: raises the survey's rates to those foreseen. */
undula_status ud_wave_foresee_growth(ud_wave_run *run);

/* After a run: gives a notice if its end was too fast for its step. */
undula_status ud_wave_warn_if_outgrown(ud_wave_run *run);

#endif
