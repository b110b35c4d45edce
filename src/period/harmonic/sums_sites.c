#include "period/harmonic/sums_sites.h"

#include <string.h>

#include "runtime/kernel.h"

/* In the integers that the device uses, so that the two agree on every point. */
static size_t cell_of(u64 time, ud_fixed_rate step, int harmonic, u32 cell_bits)
{
    __extension__ typedef unsigned __int128 u128;
    u64 phase = time * step.whole + (u64)((u128)time * step.fraction >> 64);
    return (size_t)(phase * (u64)harmonic >> (64 - cell_bits));
}

void ud_sums_sort_sites(const ud_sums_request *request, const ud_sums_term *term, u32 cell_bits,
                        ud_sums_site *sites, u32 *starts)
{
    size_t cells = (size_t)1 << cell_bits, margin = (size_t)request->window.taps / 2;
    size_t end = term->first + term->count;
    double unit = ud_fixed_unit(request->baseline);
    ud_fixed_rate step = ud_sums_rate(request, request->grid->step);
    u32 *ring = starts + margin, lap = (u32)term->count;

    memset(ring, 0, cells * sizeof *ring);
    for (size_t j = term->first; j < end; j++)
        ring[cell_of(ud_fixed_time(request->time[j], unit), step, term->harmonic, cell_bits)]++;
    for (u32 cell = 0, so_far = lap; cell < cells; cell++) ring[cell] = so_far += ring[cell];
    for (size_t j = end; j-- > term->first;) {
        u64 time = ud_fixed_time(request->time[j], unit);
        u32 place = --ring[cell_of(time, step, term->harmonic, cell_bits)] - lap;
        sites[place] =
            (ud_sums_site){time, ud_scalar_of(request->window.precision, term->strength[j])};
    }
    for (size_t i = 0; i < margin; i++) {
        starts[i] = starts[i + cells] - lap;
        ring[cells + i] = ring[i] + lap;
    }
}
