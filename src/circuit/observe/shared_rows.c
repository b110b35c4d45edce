#include "circuit/observe/shared_rows.h"

#include <math.h>

#include "base/failure.h"
#include "base/memory.h"
#include "circuit/dense/paulis/paulis.h"
#include "runtime/spread.h"

/* Each is planned anew, since a plan is for one kind of engine. */
#define MOST_STRETCHES 32

typedef struct seat {
    ud_carrier_setup setup;
    ud_job job;                   /* of a helper */
    ud_schedule_store *schedules; /* not the wiring's, which every seat reads */
    size_t rows_done;
    double error;
} seat;

typedef struct sharing {
    const ud_gradient_job *asked;
    ud_table_filler fill;
    size_t stretches;
    ud_first_failure failure;
    seat seats[1 + UD_MOST_HELPERS]; /* the CPU's is first */
} sharing;

static undula_status fill_stretch(const sharing *s, seat *own, size_t stretch)
{
    const ud_value_table *whole = &s->asked->table;
    size_t first = whole->rows * stretch / s->stretches, count = whole->sums->count;
    ud_pauli_sums sums = {.count = count, .constants = whole->sums->constants};
    ud_gradient_job part = *s->asked;
    part.setup = &own->setup;
    part.table.sums = &sums;
    part.table.rows = whole->rows * (stretch + 1) / s->stretches - first;
    if (whole->width) part.table.inputs += first * whole->width;
    part.table.first_row += first;
    part.table.values += first * count;
    part.table.standard_errors += first * count;
    if (part.gradient) part.gradient += first * count * whole->width;

    ud_job *job = own->setup.job;
    const ud_progress_range outer = ud_progress_narrow(&job->monitor, stretch, s->stretches);
    double error = 0;
    undula_status status = ud_pauli_sums_wire(&sums, own->setup.task);
    if (!status) status = s->fill(&part, &sums, &error);
    ud_pauli_sums_free(&sums);
    ud_progress_restore(&job->monitor, outer);
    job->is_repeating = true;
    own->error = fmax(own->error, error);
    own->rows_done += part.table.rows;
    return status;
}

static void fill_stretches(void *context, size_t first, size_t count, ud_device *device, int index)
{
    (void)device;
    sharing *s = context;
    for (size_t stretch = first; stretch < first + count && !s->failure.status; stretch++)
        ud_failure_note(&s->failure, fill_stretch(s, &s->seats[index], stretch));
}

static undula_status gather(const sharing *s, ud_job *job, double *error)
{
    /* The CPU alone has the whole budget. */
    if (s->failure.status == UNDULA_ELIMIT)
        return ud_fail(UNDULA_EUNSUPPORTED, "%s", s->failure.message);
    UD_TRY(ud_failure_raise(&s->failure));
    for (const seat *own = s->seats; own <= s->seats + job->helper_count; own++) {
        *error = fmax(*error, own->error);
        if (own != s->seats)
            ud_job_explain(job, "hybrid: %zu of %zu rows on %s", own->rows_done,
                           s->asked->table.rows, ud_job_device_name(&own->job));
    }
    return UNDULA_OK;
}

undula_status ud_share_rows(const ud_gradient_job *asked, ud_table_filler fill, double *error)
{
    ud_job *job = asked->setup->job;
    sharing *s = ud_alloc_zeroed(1, sizeof *s);
    if (!s) return UNDULA_ENOMEM;
    s->asked = asked;
    s->fill = fill;
    s->stretches = UD_MIN(UD_MAX(asked->table.rows / (size_t)job->threads, 2), MOST_STRETCHES);
    s->seats[0].setup = *asked->setup;
    s->seats[0].setup.schedules = &s->seats[0].schedules;
    job->sharers = 1;
    for (size_t i = 0; i < job->helper_count; i++)
        job->sharers += ud_device_traits_of(job->helpers[i].device)->shares_memory;
    for (size_t i = 0; i < job->helper_count; i++) {
        seat *own = &s->seats[1 + i];
        own->job = ud_job_of_helper(job, i);
        own->setup = (ud_carrier_setup){asked->setup->task, &own->job, 1, &own->schedules};
    }
    bool was_repeating = job->is_repeating;
    ud_spread(job, s->stretches, 1, fill_stretches, s);
    job->is_repeating = was_repeating;
    job->sharers = 0;
    undula_status status = gather(s, job, error);
    for (size_t i = 0; i <= job->helper_count; i++) ud_schedule_store_free(s->seats[i].schedules);
    ud_free(s);
    return status;
}
