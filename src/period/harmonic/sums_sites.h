/* Sorting a term's points by bucket, as the device's spreading reads them. */
#ifndef UD_PERIOD_SUMS_SITES_H
#define UD_PERIOD_SUMS_SITES_H

#include "period/harmonic/sums.h"
#include "period/harmonic/sums_params.h"

static inline ud_fixed_rate ud_sums_rate(const ud_sums_request *request, double frequency)
{
    return ud_fixed_rate_of(frequency, ud_fixed_unit(request->baseline));
}

/* Fills in the term's sites, and `starts`. Its entry i counts the points before bucket i - 1, of
 * 2^`bits`, going on round the ring in both directions and starting a lap early. */
void ud_sums_sort_sites(const ud_sums_request *request, const ud_sums_term *term, u32 bits,
                        ud_sums_site *sites, u32 *starts);

#endif
