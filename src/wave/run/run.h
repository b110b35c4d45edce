/* One run of a solver, and the parts that the loop in propagate.c calls on. */
#ifndef UD_WAVE_RUN_RUN_H
#define UD_WAVE_RUN_RUN_H

#include "wave/checkpoint/checkpoint.h"
#include "wave/looks/looks.h"
#include "wave/model/settings.h"
#include "wave/model/speed.h"
#include "wave/model/step_size.h"
#include "wave/run/course.h"
#include "wave/run/records.h"

#define UD_WAVE_STEPS_TO_RELAX 60 /* as a rule */

typedef struct ud_wave_step_callback {
    undula_wave_step_fn function;
    void *context;
} ud_wave_step_callback;

typedef struct ud_wave_watch {
    uint64_t next_step, interval; /* of the checks */
    double last_check;            /* on ud_clock */
    bool reads_all;               /* because NaN would not spread */
} ud_wave_watch;

typedef struct ud_wave_run {
    /* Set by the public function. */
    ud_job *job;
    ud_wave_plan *plan;
    undula_array *out;
    ud_wave_step_callback on_step;
    ud_wave_potential_callback on_potential;
    ud_wave_batch batch; /* as in the model */
    size_t first_member;

    ud_wave_model model;
    ud_wave_survey survey;
    ud_wave_stepper stepper;
    ud_wave_course course;
    ud_wave_step last_step;
    ud_wave_bound safe_step;
    ud_wave_watch watch;
    ud_wave_looks looks;
    ud_wave_records records;
    ud_wave_checkpoint checkpoint;
    undula_wave_summary summary;
    double *powers; /* by plane, of the field that was last summed */

    bool is_committed; /* the caller has seen part of it, so no other backend can start it again */
    bool is_fetched;   /* `out` holds the field */
    bool warned_of_step, warned_of_size;
    bool in_callback;
    undula_status callback_failure;
    uint64_t rejected_steps;
} ud_wave_run;

static inline ud_precision ud_wave_arithmetic(const ud_wave_run *run)
{
    return run->job->engine == UD_REFERENCE ? UD_DOUBLE : run->job->precision;
}

/* Whether one step may cross what is left of this part of the run. */
static inline bool ud_wave_may_leap(const ud_wave_run *run)
{
    const ud_wave_model *model = &run->model;
    uint64_t every = run->records.measure_every;
    bool in_medium = run->course.z < model->medium_length;
    return isnan(model->delta_z) && !run->on_step.function &&
           (!every || every == UD_WAVE_ENDS_ONLY) &&
           (model->batch.axes.dtype ? model->batch.is_exact[in_medium]
                                    : ud_wave_is_exact(model, in_medium));
}

/* Reads the model, and surveys the input. */
undula_status ud_wave_run_read(ud_wave_run *run, const undula_array *in);
/* Fits the job's threads to the size of `out`, and makes them the crew. */
void ud_wave_run_staff(ud_wave_run *run);
/* Fails if the power is not finite. */
undula_status ud_wave_run_sum_power(ud_wave_run *run, const ud_wave_stack *field, double *power);
/* Makes the plan on the job's backend, and loads the equation and the input into it. */
undula_status ud_wave_run_load(ud_wave_run *run, bool filters, int fields, int slots);
/* Replaces the field, which must be settled, by an array of the shape of `out`. */
undula_status ud_wave_run_reload(ud_wave_run *run, const undula_array *field);
/* Settles the field and writes it to `out`. */
undula_status ud_wave_run_fetch(ud_wave_run *run);
/* The same at the run's end, with its power and the last checks. */
undula_status ud_wave_run_finish(ud_wave_run *run);
/* Fields that the scheme leaves alone, made if need be: `count` of them from `first`. */
undula_status ud_wave_run_spare_fields(ud_wave_run *run, int count, int *first);
void ud_wave_run_explain_grid(const ud_wave_run *run);
void ud_wave_run_free(ud_wave_run *run);

/* The two kinds of run. After ud_wave_run_read, each checks the options with the first of its pair;
 * the second calls ud_wave_run_on_backend. */
undula_status ud_wave_prepare_to_propagate(ud_wave_run *run);
undula_status ud_wave_propagate(ud_wave_run *run);
undula_status ud_wave_prepare_to_relax(ud_wave_run *run);
undula_status ud_wave_relax(ud_wave_run *run);
/* Of a run that is prepared: a guess at its steps, and what its members share. */
double ud_wave_steps_to_propagate(const ud_wave_run *run);
ud_wave_batch ud_wave_batch_of(const ud_wave_run *run);
/* `steps` is a guess. */
undula_status ud_wave_run_on_backend(ud_wave_run *run, bool relaxes, double steps,
                                     undula_status (*attempt)(ud_wave_run *));

/* watch.c: stops a run that is no longer finite, and keeps a device's queue short. */
void ud_wave_watch_begin(ud_wave_run *run);
undula_status ud_wave_watch_step(ud_wave_run *run);
undula_status ud_wave_check_all_finite(const ud_wave_run *run);
undula_status ud_wave_fail_not_finite(const ud_wave_run *run, size_t plane);

/* step_control.c. The first takes a step of at most course.step that meets the tolerance. */
undula_status ud_wave_take_controlled_step(ud_wave_run *run, ud_wave_step *step,
                                           ud_wave_course *after);
undula_status ud_wave_estimate_error(ud_wave_run *run, double *gap);

#endif
