#include "period/harmonic/sums_sites.h"

#include <string.h>

#include "runtime/kernel.h"

/* In the integers that the device uses, so that the two agree on every point. */
static size_t bucket_of(u64 time, ud_fixed_rate step, u64 harmonic, u32 bits)
{
    __extension__ typedef unsigned __int128 u128;
    u64 phase = time * step.whole + (u64)((u128)time * step.fraction >> 64);
    return (size_t)(phase * harmonic >> (64 - bits));
}

void ud_sums_sort_sites(const ud_sums_request *request, const ud_sums_term *term, u32 bits,
                        ud_sums_site *sites, u32 *starts)
{
    const size_t buckets = (size_t)1 << bits, count = term->count;
    const double *time = request->time + term->first, *strength = term->strength + term->first;
    const double unit = ud_fixed_unit(request->baseline);
    const ud_fixed_rate step = ud_sums_rate(request, request->grid->step);
    const ud_precision precision = request->window.precision;
    const u64 harmonic = (u64)term->harmonic;
    u32 *ring = starts + 1, lap = (u32)count;

    memset(ring, 0, buckets * sizeof *ring);
    for (size_t j = 0; j < count; j++)
        ring[bucket_of(ud_fixed_time(time[j], unit), step, harmonic, bits)]++;
    for (u32 bucket = 0, so_far = lap; bucket < buckets; bucket++)
        ring[bucket] = so_far += ring[bucket];
    for (size_t j = count; j-- > 0;) {
        u64 fixed = ud_fixed_time(time[j], unit);
        u32 place = --ring[bucket_of(fixed, step, harmonic, bits)] - lap;
        sites[place] = (ud_sums_site){fixed, ud_scalar_of(precision, strength[j])};
    }
    starts[0] = ring[buckets - 1] - lap;
    ring[buckets] = ring[0] + lap;
    ring[buckets + 1] = ring[1] + lap;
}
