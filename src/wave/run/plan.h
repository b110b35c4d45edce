/* An engine with its memory, kept from one run to the next. */
#ifndef UD_WAVE_RUN_PLAN_H
#define UD_WAVE_RUN_PLAN_H

#include "wave/engine.h"

typedef struct ud_wave_plan {
    const ud_wave_engine *engine; /* NULL without a plan */
    void *state;
    ud_wave_setting setting;
    ud_wave_crew crew;
    int fields, slots;
    double other_bytes; /* of the run's results */
} ud_wave_plan;

/* Keeps the plan that is there if it fits. plan->crew is set already. */
undula_status ud_wave_plan_make(ud_wave_plan *plan, const ud_job *job, const ud_wave_shape *shape,
                                bool filters, int fields, int slots, double other_bytes);
/* Makes sure of at least this many. */
undula_status ud_wave_plan_add_fields(ud_wave_plan *plan, const ud_job *job, int fields);
void ud_wave_plan_drop(ud_wave_plan *plan);

/* Before each sweep of a step. Where one keeps a device busy for long, this waits for the last, so
 * that the run can be cancelled between the two. */
undula_status ud_wave_keep_pace(const ud_wave_plan *plan);

/* to = a x + b y, for real a and b. */
undula_status ud_wave_add_fields(const ud_wave_plan *plan, int to, double a, int x, double b,
                                 int y);

static inline undula_status ud_wave_copy_field(const ud_wave_plan *plan, int to, int from)
{
    return ud_wave_add_fields(plan, to, 1, from, 0, from);
}

/* "1024 x 512", in the order x, y, third. */
ud_label ud_wave_grid_label(const ud_wave_grid *grid);

#endif
