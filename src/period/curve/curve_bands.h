/* The bands of a table's rows: which to keep, and whether to tell them apart. */
#ifndef UD_PERIOD_CURVE_BANDS_H
#define UD_PERIOD_CURVE_BANDS_H

#include "period/curve/curve_reading.h"

undula_status ud_bands_choose(ud_reading *reading, const ud_job *job,
                              const ud_table_layout *layout);
/* Sets the point's band. One that needs a band and has none gets a time of NaN. */
undula_status ud_bands_read(ud_reading *reading, ud_table *table, ud_point *point);
/* Numbers the draft's bands as they first appear in it and names them, or else pools them. */
undula_status ud_bands_settle(const ud_reading *reading, const ud_job *job, ud_curve_draft *draft);

#endif
