/* Looks at a running field, for what would make its result wrong. They read the field as it lies,
 * and come after steps that are counted, not timed. A quiet run has none. */
#ifndef UD_WAVE_LOOKS_LOOKS_H
#define UD_WAVE_LOOKS_LOOKS_H

#include "wave/looks/findings.h"
#include "wave/looks/probe.h"

/* What is remembered of a plane. */
typedef struct ud_wave_history {
    /* The sum of |E|^2 that shares are of. It does not fall with what an absorber takes, or the
     * last traces of a field would count as the whole. */
    double whole;
    double fading; /* the rate at which it does fall */
    /* The density at the sides over the mean density, at first; infinite if the field is meant to
     * fill the box along that axis. */
    double first_rim[UD_WAVE_AXES];
} ud_wave_history;

typedef struct ud_wave_looks {
    ud_wave_finding findings[UD_WAVE_TOPICS];
    ud_wave_moments *moments; /* by plane, as is the next; NULL if there are no looks */
    ud_wave_history *histories;

    double last_z;
    uint64_t next_step, last_spectra; /* in steps */
    double extra_z[UD_WAVE_AXES + 1]; /* by axis, where it may reach the side; then mid-run */

    double input_bands[UD_WAVE_AXES][UD_WAVE_BANDS]; /* the largest shares among the planes */
    double cleared; /* how far over a limit a first estimate was, that a closer look refuted */
} ud_wave_looks;

struct ud_wave_run;

/* Looks at the input, once it is loaded and the step is chosen. */
undula_status ud_wave_looks_begin(struct ud_wave_run *run);
/* Passes over the looks that lie behind the run. */
void ud_wave_looks_schedule(struct ud_wave_run *run);
/* After every step. */
undula_status ud_wave_look_if_due(struct ud_wave_run *run);
void ud_wave_looks_free(ud_wave_looks *looks);

/* ---- For the looks' own files ---- */

/* Whether the plane holds anything, and diffraction moves it along the axis. */
bool ud_wave_is_worth_a_look(const struct ud_wave_run *run, size_t plane, size_t axis);

/* roughness.c. Sets `fastest` to the spectrum, along each axis, that is the widest among the
 * planes that could wrap; its rms_cycles is 0 if there is none. */
undula_status ud_wave_check_spectra(struct ud_wave_run *run, ud_wave_spectrum *fastest);

/* wrapping.c. The first brings the histories up to date with the moments. */
void ud_wave_update_histories(struct ud_wave_run *run);
undula_status ud_wave_check_rims(struct ud_wave_run *run);

/* flight.c: reports a wrap that is certain, or asks for a look where one is likely. */
undula_status ud_wave_foretell(struct ud_wave_run *run, const ud_wave_spectrum *spectrum,
                               size_t axis);

#endif
