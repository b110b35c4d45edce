/* Finding periods in light curves. Times and periods are in days, frequencies in cycles per day.
 * Wherever a function takes options, NULL stands for the defaults. Curves and results never change
 * once made, so threads may share them. */
#ifndef UNDULA_PERIOD_H
#define UNDULA_PERIOD_H

#include "undula/period_batch.h"
#include "undula/period_curve.h"
#include "undula/period_peaks.h"
#include "undula/period_search.h"

#endif
