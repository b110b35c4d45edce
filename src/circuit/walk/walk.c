#include "circuit/walk/walk.h"

#include <math.h>

#include "circuit/shots/keys.h"
#include "circuit/walk/claim.h"
#include "circuit/walk/crew.h"
#include "circuit/walk/meeting.h"
#include "circuit/walk/misreading.h"

static void explain(const ud_walker *walker)
{
    const ud_course *course = walker->course;
    const ud_harvest *harvest = walker->harvest;
    if (!course->may_fork) return;
    int threads = ud_crew_threads(walker->crew);
    char more[80] = "";
    if (threads > 1) ud_format(more, sizeof more, " on %d threads", threads);
    if (walker->meeting && walker->meeting->merged)
        ud_format(more, sizeof more, "; %zu more merged with others", walker->meeting->merged);
    size_t states = walker->track.opened + ud_crew_carriers(walker->crew);
    ud_job_explain(course->job, "branches: %zu, %s, with %zu state%s%s", harvest->branches,
                   course->is_exact ? "each followed with its probability" : "sharing the shots",
                   states, states == 1 ? "" : "s", more);
}

static undula_status walk_every_branch(ud_walker *walker)
{
    bool has_none = false;
    UD_TRY(ud_claim_open(walker));
    if (walker->claim) UD_TRY(ud_claim_offer(walker, &has_none));
    if (!has_none) UD_TRY(ud_walker_run(walker));
    while (walker->meeting && walker->meeting->waiting.count) {
        UD_TRY(ud_meeting_release(walker->meeting, walker));
        UD_TRY(ud_walker_run(walker));
    }
    return walker->crew ? ud_crew_finish(walker->crew, walker->harvest) : UNDULA_OK;
}

/* The carriers are closed by the time it returns, so the answer has their memory to itself. */
static undula_status reap(ud_course *course, ud_harvest *harvest, double *error)
{
    ud_crew *crew;
    size_t carriers;
    UD_TRY(ud_crew_open(course, &crew, &carriers));
    ud_meeting meeting = {0};
    ud_walker walker;
    undula_status status = ud_walker_open(&walker, course, course->setup, carriers);
    walker.harvest = harvest;
    walker.crew = crew;
    walker.meeting = course->may_merge ? &meeting : NULL;
    harvest->wants_explaining = !course->job->is_repeating;
    if (!status) status = walk_every_branch(&walker);
    status = ud_claim_close(&walker, status);
    if (!status) explain(&walker);
    ud_walker_close(&walker);
    ud_meeting_close(&meeting);
    ud_crew_close(crew);
    *error = sqrt(harvest->errors / course->total) + harvest->lost;
    return status;
}

static undula_status write_keys(const ud_course *course, ud_harvest *harvest)
{
    UD_TRY(ud_ledger_settle(&harvest->outcomes, course->job));
    if (course->circuit->misreadings.count) UD_TRY(ud_misread(course, &harvest->outcomes));
    return ud_keys_write(course->task, course->job, &harvest->outcomes, harvest->unlisted);
}

undula_status ud_walk_outcomes(const ud_walk *walk, double *error)
{
    ud_course course;
    ud_harvest harvest = {0};
    undula_status status = ud_course_open(&course, walk);
    if (!status) status = ud_keys_reserve(course.task, course.job);
    if (!status) status = reap(&course, &harvest, error);
    if (!status) status = write_keys(&course, &harvest);
    ud_harvest_free(&harvest);
    ud_course_close(&course);
    return status;
}

/* One shot says nothing of the scatter. */
static double standard_error(const ud_course *course, double scatter)
{
    if (course->is_exact || !course->may_fork) return 0;
    return course->total > 1 ? sqrt(scatter / (course->total - 1) / course->total) : INFINITY;
}

undula_status ud_walk_expectation(const ud_walk *walk, const ud_pauli_sums *sums, double *values,
                                  double *standard_errors, double *error)
{
    ud_course course;
    ud_harvest harvest = {0};
    undula_status status = ud_course_open(&course, walk);
    course.sums = sums;
    if (!status) status = reap(&course, &harvest, error);
    for (size_t i = 0; !status && harvest.means && i < course.task->count; i++) {
        values[i] = harvest.means[i];
        standard_errors[i] = standard_error(&course, harvest.scatters[i]);
    }
    ud_harvest_free(&harvest);
    ud_course_close(&course);
    return status;
}

static undula_status hand_over_density(const ud_course *course, ud_harvest *harvest)
{
    ud_precision precision = course->job->precision;
    int64_t side = (int64_t)ud_bit((int)course->circuit->qubits);
    undula_array *array = &course->task->result->density_matrix;
    *array = (undula_array){.dtype = ud_complex_dtype(precision), .rank = 2, .shape = {side, side}};
    if (precision == UD_DOUBLE) {
        array->data = harvest->density;
        harvest->density = NULL;
        return UNDULA_OK;
    }
    UD_TRY(ud_array_allocate(array));
    float complex *narrow = array->data;
    for (int64_t i = 0; i < side * side; i++) narrow[i] = (float complex)harvest->density[i];
    return UNDULA_OK;
}

undula_status ud_walk_state(const ud_walk *walk, double *error)
{
    ud_course course;
    ud_harvest harvest = {0};
    undula_status status = ud_course_open(&course, walk);
    if (!status) status = reap(&course, &harvest, error);
    if (!status && course.task->settings->collapse) status = write_keys(&course, &harvest);
    if (!status && harvest.density) status = hand_over_density(&course, &harvest);
    ud_harvest_free(&harvest);
    ud_course_close(&course);
    return status;
}
