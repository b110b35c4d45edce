/* Light curves and periodograms as bytes (base/parcel.h), which are released with ud_free. */
#ifndef UD_PERIOD_PACKING_H
#define UD_PERIOD_PACKING_H

#include "base/parcel.h"
#include "undula/period.h"

/* A curve as a part of a parcel. What is read is NULL after a failure. */
void ud_curve_write(ud_parcel *parcel, const undula_light_curve *curve);
undula_light_curve *ud_curve_read_back(ud_parcel *parcel);

undula_status ud_curve_pack(const undula_light_curve *curve, char **bytes, size_t *length);
undula_status ud_curve_unpack(const char *bytes, size_t length, undula_light_curve **out);

/* The report is left out. */
undula_status ud_periodogram_pack(const undula_periodogram *result, char **bytes, size_t *length);
undula_status ud_periodogram_unpack(const char *bytes, size_t length, undula_periodogram **out);

#endif
