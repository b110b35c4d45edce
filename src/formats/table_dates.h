/* Calendar dates in a table. */
#ifndef UD_FORMATS_TABLE_DATES_H
#define UD_FORMATS_TABLE_DATES_H

#include "formats/table.h"

/* Whether the cell is an ISO 8601 date, such as 2020-06-01 or 2020-06-01T23:31:39.6+02:00. A space
 * may stand for the T. Every day counts 86400 seconds. */
bool ud_cell_is_date(ud_cell cell, double *julian_date);

#endif
