/* Gathering the points of each curve in a scratch file, in bounded memory and linear time. */
#ifndef UD_PERIOD_CATALOGUE_ORDER_H
#define UD_PERIOD_CATALOGUE_ORDER_H

#include "formats/spool.h"
#include "period/curve/curve_reading.h"

/* Sorts the points by curve, keeping each curve's order, so that curve k has those from starts[k]
 * to starts[k + 1]. It holds about twice `window` points at once. */
undula_status ud_catalogue_order(ud_spool *points, const uint64_t *starts, size_t curves,
                                 size_t window, ud_monitor *monitor);

#endif
