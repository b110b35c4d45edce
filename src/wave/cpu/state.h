/* What the files of the CPU engine share. */
#ifndef UD_WAVE_CPU_STATE_H
#define UD_WAVE_CPU_STATE_H

#include "wave/cpu/medium.h"
#include "wave/cpu/spectral.h"
#include "wave/cpu/vectors.h"
#include "wave/line_filters.h"

/* Planes laid out as sheets.h says. */
typedef struct ud_wave_planes {
    char *data;
    size_t count, parts;
} ud_wave_planes;

typedef struct ud_wave_cpu {
    const ud_wave_setting *setting;
    const ud_wave_crew *crew;
    const ud_wave_equation *equation;
    const ud_wave_vector_loops *vectors;
    const ud_wave_medium_loops *medium;
    const ud_lane_fft_loops *lane_fft;

    ud_wave_sheets sheets;
    size_t vector_bytes;
    ud_wave_planes fields[UD_WAVE_FIELDS], potential, frames[2], maps, drives, density;

    bool separates;             /* whether diffraction goes through `filters` */
    ud_wave_filters filters;    /* only if so */
    ud_wave_spectral *spectral; /* for every other response; NULL if there is none */
    bool opened_first_half;     /* which half of the axes the last pass took as its `after` */
    bool has_stored;            /* in this run */

    char *scratch;
    size_t line_bytes, scratch_bytes; /* the latter for each thread */
} ud_wave_cpu;

/* NULL for UD_WAVE_NO_PLANE. `offset` counts points. */
static inline void *ud_wave_cpu_at(const ud_wave_cpu *cpu, const ud_wave_planes *planes,
                                   size_t plane, size_t offset)
{
    if (plane == UD_WAVE_NO_PLANE || !planes->data) return NULL;
    size_t point = plane * cpu->sheets.plane_pitch + offset;
    return planes->data + point * planes->parts * cpu->vector_bytes;
}

/* ---- share.c ---- */

/* Shares out `units` units of work of about `unit_points` grid points each, with subnormals
 * flushed. How they are grouped depends on the number of threads. */
typedef void (*ud_wave_cpu_work)(const void *context, size_t first, size_t end, char *scratch);
undula_status ud_wave_cpu_share(const ud_wave_cpu *cpu, size_t units, size_t unit_points,
                                ud_wave_cpu_work work, const void *context);

/* ---- passes.c and sums.c: the operations of wave/engine.h ---- */

undula_status ud_wave_cpu_pass(void *state, int field, const ud_wave_pass *pass);
undula_status ud_wave_cpu_average(void *state, int field, double length, bool first);
undula_status ud_wave_cpu_apply(void *state, int field, double length);
undula_status ud_wave_cpu_add_rates(void *state, int to, int from, const ud_wave_terms *terms);

double ud_wave_cpu_sums_bytes(const ud_wave_cpu *cpu);
undula_status ud_wave_cpu_dot(void *state, int x, int y, double *pairs);
undula_status ud_wave_cpu_measure(void *state, ud_wave_moments *planes);

#endif
