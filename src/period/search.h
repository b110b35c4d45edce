/* What every search does before and after its method runs. */
#ifndef UD_PERIOD_SEARCH_H
#define UD_PERIOD_SEARCH_H

#include "period/method.h"

/* Checks and prepares the curve, and lays out the grid: a result that has no powers yet. */
undula_status ud_search_plan(ud_job *job, const ud_method *method, const undula_light_curve *curve,
                             undula_periodogram **out);

/* The same with the user's grid made already, by ud_grid_from_list. It must outlive the result. */
undula_status ud_search_plan_sharing(ud_job *job, const ud_method *method,
                                     const undula_light_curve *curve, const ud_grid *shared,
                                     undula_periodogram **out);

/* Fills in what a result's method, curve and grid say of it. */
void ud_search_describe(undula_periodogram *result);

/* Chooses a backend and fills in planned results of one method. A device takes them together, and
 * the host one after another. Their reports are the caller's to fill. Several that a device
 * declines give UNDULA_EUNSUPPORTED, since it may take fewer. */
undula_status ud_search_run(ud_job *job, undula_periodogram *const *results, size_t count);

/* The same within an attempt, on the backend that it has, and without the method's `finish`. */
undula_status ud_search_attempt(ud_job *job, undula_periodogram *const *results, size_t count);

/* Chooses where many searches would run, and leaves that in the job's device and helpers. If it has
 * helpers, `share_out` runs them; it may be NULL. */
undula_status ud_search_place(ud_job *job, ud_workload searches, ud_attempt_fn share_out,
                              void *context);

#endif
