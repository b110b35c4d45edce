/* Spectra along one axis, estimated from a few lines of the running field. Diffraction changes no
 * mode's power, so it does not matter that the field may be open. */
#ifndef UD_WAVE_LOOKS_PROBE_H
#define UD_WAVE_LOOKS_PROBE_H

#include "wave/run/plan.h"

#define UD_WAVE_BANDS 20 /* of equal width, from 0 to the Nyquist wavenumber */

typedef struct ud_wave_probe {
    const ud_wave_plan *plan;
    const ud_wave_moments *moments; /* of every plane, as it is now */
    size_t axis;
    size_t length; /* of a line; if less than the axis has, lines are tapered */
    size_t
        lines; /* of each plane: one through its peak, and the rest spread over where it is lit */
    uint64_t turn; /* each gives other lines */
} ud_wave_probe;

typedef struct ud_wave_spectrum {
    size_t plane;                /* set by the caller */
    double bands[UD_WAVE_BANDS]; /* as sums of |E|^2 over the whole plane */
    double rms_cycles;           /* across the box */
} ud_wave_spectrum;

static inline double ud_wave_centre(const ud_wave_moments *moments, size_t axis)
{
    return moments->first[axis] / moments->total;
}

static inline double ud_wave_variance(const ud_wave_moments *moments, size_t axis)
{
    double centre = ud_wave_centre(moments, axis);
    double variance = moments->second[axis] / moments->total - centre * centre;
    return variance < 0 ? 0 : variance;
}

size_t ud_wave_stride(const ud_wave_grid *grid, size_t axis);
/* The first point of the line along `axis` through a point of a plane. */
size_t ud_wave_line_start(const ud_wave_grid *grid, size_t axis, size_t point);

/* Sets `length` and `lines` for about `points` points of each plane, or the least that will do. */
void ud_wave_probe_fit(ud_wave_probe *probe, size_t points);

/* The planes must not be empty. */
undula_status ud_wave_probe_spectra(const ud_wave_probe *probe, ud_wave_spectrum *spectra,
                                    size_t count);

/* The lines of those planes themselves, as (re, im) pairs. Free them even if this fails. */
undula_status ud_wave_probe_lines(const ud_wave_probe *probe, const ud_wave_spectrum *spectra,
                                  size_t count, double **pairs);

#endif
