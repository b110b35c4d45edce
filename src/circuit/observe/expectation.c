#include "circuit/observe/expectation.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "circuit/dense/paulis/paulis.h"
#include "circuit/observe/gradient.h"
#include "circuit/observe/shared_rows.h"
#include "circuit/observe/terms.h"

/* The most that summing adds to the error of a string's value, in roundings of a double, and of a
 * float where a device forms its products in single precision. */
#define DOUBLE_ROUNDINGS 64
#define SINGLE_ROUNDINGS 4
/* The share of the progress that the values stand for, before a gradient by shifts. */
#define UNSHIFTED_SHARE 0.02

/* With an axis for the rows if the inputs have one, for the observables, and perhaps for inputs. */
static undula_status allocate(const ud_circuit_task *task, bool by_input, undula_array *array)
{
    *array = (undula_array){.dtype = UNDULA_FLOAT64};
    if (task->settings->inputs.rank == 2) array->shape[array->rank++] = (int64_t)task->bindings;
    array->shape[array->rank++] = (int64_t)task->count;
    if (by_input) array->shape[array->rank++] = (int64_t)task->circuit->inputs.count;
    UD_TRY(ud_array_allocate(array));
    memset(array->data, 0, ud_array_count(array) * sizeof(double));
    return UNDULA_OK;
}

undula_status ud_values_allocate(const ud_circuit_task *task)
{
    UD_TRY(allocate(task, false, &task->result->values));
    UD_TRY(allocate(task, false, &task->result->standard_errors));
    return task->settings->gradient ? allocate(task, true, &task->result->gradient) : UNDULA_OK;
}

static double host_bytes(const ud_circuit_task *task)
{
    double per_value = 2 + (task->settings->gradient ? (double)task->circuit->inputs.count : 0);
    double bytes = (double)task->bindings * (double)task->count * per_value * sizeof(double);
    for (size_t i = 0; i < task->count; i++)
        bytes += ((double)task->observables[i]->terms.count + 2) * UD_PAULI_PLAN_BYTES;
    return bytes;
}

static double error_of_sums(const ud_circuit_task *task, double of_string)
{
    double largest = 0;
    of_string += DOUBLE_ROUNDINGS * DBL_EPSILON / 2;
    for (size_t i = 0; i < task->count; i++) {
        const undula_observable *sum = task->observables[i];
        double all = 0;
        for (size_t k = 0; k < sum->terms.count; k++) all += fabs(sum->terms.items[k].coefficient);
        double adding = sqrt((double)sum->terms.count) * DBL_EPSILON * all;
        largest = fmax(largest, of_string * ud_observable_weight(sum) + adding);
    }
    return largest;
}

double ud_values_rounding(const ud_circuit_task *task)
{
    return error_of_sums(task, 0);
}

/* A unit vector that is off by `error` moves the value of a string by at most twice that. */
static double error_bound(const ud_circuit_task *task, const ud_job *job, double error)
{
    bool had_single =
        job->precision == UD_SINGLE || (task->precision && task->precision->operations[UD_SINGLE]);
    bool sums_in_single = (job->device || job->helper_count) && had_single;
    return error_of_sums(task,
                         2 * error + (sums_in_single ? SINGLE_ROUNDINGS * FLT_EPSILON / 2 : 0));
}

static undula_status find_values(const ud_gradient_job *asked, ud_pauli_sums *sums, double *error)
{
    const ud_carrier_setup *setup = asked->setup;
    const ud_wiring *wiring = setup->task->wiring;
    bool wants_gradient = setup->task->settings->gradient && asked->table.width;
    bool is_in_one_piece = !asked->kind->is_wide && setup->task->method != UD_METHOD_DISTRIBUTED;
    if (wants_gradient && is_in_one_piece && ud_is_straight(asked->kind, wiring)) {
        if (!asked->kind->is_mixed) return ud_gradient_by_adjoint(asked, error);
        bool is_done;
        UD_TRY(ud_gradient_by_density_adjoint(asked, error, &is_done));
        if (is_done) return UNDULA_OK;
    }

    const ud_pauli_subject subject = {setup->job, (int)wiring->circuit->qubits,
                                      asked->kind->is_mixed};
    if (!asked->kind->is_wide) UD_TRY(ud_pauli_sums_plan(sums, &subject));
    if (!wants_gradient) return ud_values_by_row(asked->kind, setup, &asked->table, error);
    ud_monitor *monitor = &setup->job->monitor;
    ud_progress_range outer = ud_progress_between(monitor, 0, UNSHIFTED_SHARE);
    undula_status status = ud_values_by_row(asked->kind, setup, &asked->table, error);
    ud_progress_restore(monitor, outer);
    ud_progress_between(monitor, UNSHIFTED_SHARE, 1);
    if (!status) status = ud_gradient_by_shifts(asked);
    ud_progress_restore(monitor, outer);
    return status;
}

static undula_status answer(const ud_carrier_kind *kind, const ud_carrier_setup *setup,
                            ud_pauli_sums *sums)
{
    const ud_circuit_task *task = setup->task;
    undula_circuit_result *result = task->result;
    double state_bytes, bytes = host_bytes(task), error = 0;
    UD_TRY(kind->reserve(setup, &state_bytes));
    UD_TRY(ud_job_reserve(setup->job, bytes, 0, "the table of values, with its observables,",
                          "ask for fewer terms or rows of inputs at once"));
    UD_TRY(ud_values_allocate(task));
    if (!kind->is_wide) UD_TRY(ud_pauli_sums_wire(sums, task));

    const ud_gradient_job asked = {kind,
                                   setup,
                                   {sums, task->inputs, task->bindings, task->circuit->inputs.count,
                                    result->values.data, result->standard_errors.data, bytes,
                                    .first_row = 0},
                                   result->gradient.data};
    if (setup->job->helper_count && setup->job->work.sharing == UD_SHARES_ITEMS)
        UD_TRY(ud_share_rows(&asked, find_values, &error));
    else if (task->bindings)
        UD_TRY(find_values(&asked, sums, &error));
    result->error_bound = kind->bounds_values ? error + ud_values_rounding(task)
                                              : error_bound(task, setup->job, error);
    if (sums->plan.passes.count)
        ud_job_explain(setup->job, "observables: %zu Pauli strings as %zu groups in %zu passes",
                       sums->strings.count - 1, sums->plan.groups.count, sums->plan.passes.count);
    return UNDULA_OK;
}

undula_status ud_expectation_answer(const ud_carrier_kind *kind, const ud_carrier_setup *setup)
{
    const ud_circuit_task *task = setup->task;
    ud_pauli_sums sums = {.count = task->count, .constants = task->terms->constants};
    undula_status status = answer(kind, setup, &sums);
    ud_pauli_sums_free(&sums);
    return status;
}
