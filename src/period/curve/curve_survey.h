/* What missions and surveys mean by their quality flags and their times. */
#ifndef UD_PERIOD_CURVE_SURVEY_H
#define UD_PERIOD_CURVE_SURVEY_H

#include "period/curve/curve_reading.h"

/* Sets the reading's column of flags and its mask, by the option quality. */
undula_status ud_survey_choose_flags(ud_reading *reading, const ud_job *job,
                                     const ud_table_layout *layout);
/* Adds the system of the times, if it is known, to the reading's origin. */
void ud_survey_note_times(ud_reading *reading, const ud_table_layout *layout);

#endif
