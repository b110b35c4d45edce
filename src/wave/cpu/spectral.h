/* Filtering whole planes of sheets.h, for what is no product of short lines: responses that do not
 * separate by axis, and grids of one axis. */
#ifndef UD_WAVE_CPU_SPECTRAL_H
#define UD_WAVE_CPU_SPECTRAL_H

#include "wave/cpu/sheets.h"
#include "wave/engine.h"

#define UD_WAVE_BLUR_SLOT UD_WAVE_SLOTS

typedef struct ud_wave_spectral ud_wave_spectral;

/* The columns, rows and slabs to hold a grid in: its own sizes, unless it has one axis. */
void ud_wave_spectral_fold(const ud_wave_grid *grid, size_t lanes, size_t size[UD_WAVE_AXES]);

double ud_wave_spectral_bytes(const ud_wave_setting *setting, const ud_wave_sheets *sheets,
                              int slots);
/* The first three outlive it. */
undula_status ud_wave_spectral_create(const ud_wave_setting *setting, const ud_wave_sheets *sheets,
                                      const ud_wave_crew *crew, ud_wave_spectral **out);
void ud_wave_spectral_destroy(ud_wave_spectral *spectral); /* accepts NULL */
void ud_wave_spectral_explain(const ud_wave_spectral *spectral, ud_job *job);

undula_status ud_wave_spectral_set(ud_wave_spectral *spectral, int slot,
                                   const ud_wave_equation *equation, ud_wave_response response);

/* Work for a strip of all components of a member, once it is filtered and while it is in cache. */
typedef struct ud_wave_strip_task {
    void (*run)(const void *context, size_t member, size_t slab, size_t strip);
    const void *context;
} ud_wave_strip_task;

/* Filters a whole field; or, in UD_WAVE_BLUR_SLOT, a density, which has one plane per member. `to`
 * may be `from`, and `then` may be NULL. */
undula_status ud_wave_spectral_filter(ud_wave_spectral *spectral, int slot, void *to,
                                      const void *from, const ud_wave_strip_task *then);

#endif
