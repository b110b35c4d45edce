#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "wave/model/settings.h"
#include "wave/run/run.h"

static int by_position(const void *one, const void *other)
{
    double a = ((const ud_wave_snapshot *)one)->z, b = ((const ud_wave_snapshot *)other)->z;
    return (a > b) - (a < b);
}

undula_status ud_wave_records_read(ud_wave_run *run)
{
    const ud_wave_record_settings *settings =
        ud_options_values(run->job->options, &ud_wave_record_options);
    const ud_wave_model *model = &run->model;
    ud_wave_records *records = &run->records;
    records->measure_every = (uint64_t)settings->measure_every;
    if ((records->measure_every || settings->snapshots.dtype) && run->out->rank == UNDULA_MAX_RANK)
        return ud_fail(UNDULA_ELIMIT,
                       "records of a field of %d axes would have one too many; join "
                       "two axes of the batch",
                       UNDULA_MAX_RANK);
    if (!settings->snapshots.dtype) return UNDULA_OK;
    records->snapshot_count = ud_array_count(&settings->snapshots);
    records->snapshots = ud_alloc(records->snapshot_count, sizeof *records->snapshots);
    if (!records->snapshots) return UNDULA_ENOMEM;
    bool in_floats = settings->snapshots.dtype == UNDULA_FLOAT32;
    for (size_t row = 0; row < records->snapshot_count; row++) {
        double z = ud_array_real(&settings->snapshots, row);
        if (z > model->z * (1 + (in_floats ? 0x1p-23 : 0x1p-50)))
            return ud_fail_because(UNDULA_EINVAL, "snapshots",
                                   "snapshots holds %s, beyond the run's end at %s; leave it out, "
                                   "or run further",
                                   ud_real_label(z).text, ud_real_label(model->z).text);
        records->snapshots[row] = (ud_wave_snapshot){fmin(z, model->z), row};
    }
    qsort(records->snapshots, records->snapshot_count, sizeof *records->snapshots, by_position);
    return UNDULA_OK;
}

/* No rows yet, each of the first `rank` axes of `like`. */
static undula_array rows_of(const undula_array *like, int rank, undula_dtype dtype)
{
    undula_array rows = {.dtype = dtype, .rank = rank + 1};
    memcpy(rows.shape + 1, like->shape, (size_t)rank * sizeof *like->shape);
    return rows;
}

static void free_results(ud_wave_records *records)
{
    for (size_t i = 0; i < UD_WAVE_RESULTS; i++) {
        ud_free(records->results[i].data);
        records->results[i] = (undula_array){0};
        records->capacities[i] = 0;
    }
}

void ud_wave_records_begin_measures(ud_wave_run *run)
{
    undula_array *results = run->records.results;
    if (!run->records.measure_every) return;
    size_t axes = run->model.solver->rank;
    undula_array planes = rows_of(run->out, run->out->rank - (int)axes, UNDULA_FLOAT64);
    results[UD_WAVE_POSITIONS] = rows_of(run->out, 0, UNDULA_FLOAT64);
    results[UD_WAVE_POWERS] = results[UD_WAVE_PEAKS] = planes;
    planes.shape[planes.rank++] = (int64_t)axes;
    results[UD_WAVE_CENTRES] = results[UD_WAVE_WIDTHS] = planes;
}

undula_status ud_wave_records_begin_snapshots(ud_wave_run *run)
{
    ud_wave_records *records = &run->records;
    undula_array *results = records->results;
    records->snapshots_taken = 0;
    if (!records->snapshots) return UNDULA_OK;
    results[UD_WAVE_SNAPSHOTS] = rows_of(run->out, run->out->rank, run->out->dtype);
    results[UD_WAVE_SNAPSHOTS].shape[0] = (int64_t)records->snapshot_count;
    return ud_array_allocate(&results[UD_WAVE_SNAPSHOTS]);
}

undula_status ud_wave_records_begin(ud_wave_run *run)
{
    free_results(&run->records);
    ud_wave_records_begin_measures(run);
    return ud_wave_records_begin_snapshots(run);
}

undula_status ud_wave_records_add_chemical_potentials(ud_wave_run *run)
{
    undula_array *result = &run->records.results[UD_WAVE_CHEMICAL_POTENTIALS];
    *result = (undula_array){.dtype = UNDULA_FLOAT64,
                             .rank = run->out->rank - (int)run->model.solver->rank};
    memcpy(result->shape, run->out->shape, (size_t)result->rank * sizeof *result->shape);
    return ud_array_allocate(result);
}

static undula_status add_row(ud_wave_records *records, ud_wave_result result, double **row)
{
    undula_array *rows = &records->results[result];
    size_t count = (size_t)rows->shape[0]++, width = ud_array_count(rows) / (count + 1);
    UD_TRY(ud_grow(&rows->data, &records->capacities[result], count + 1, width * sizeof **row));
    *row = (double *)rows->data + count * width;
    return UNDULA_OK;
}

undula_status ud_wave_records_resume(ud_wave_records *records, size_t snapshots, size_t measures)
{
    double *row = NULL;
    records->snapshots_taken = snapshots;
    for (int result = UD_WAVE_POSITIONS; result <= UD_WAVE_WIDTHS; result++)
        for (size_t i = 0; i < measures; i++)
            UD_TRY(add_row(records, (ud_wave_result)result, &row));
    return UNDULA_OK;
}

/* An empty plane has no centre or width, and gives NaN. */
static undula_status add_measures(ud_wave_run *run, const ud_wave_moments *planes)
{
    const ud_wave_model *model = &run->model;
    const ud_wave_shape *shape = &model->equation.shape;
    double *rows[UD_WAVE_RESULTS] = {0};
    for (int result = UD_WAVE_POSITIONS; result <= UD_WAVE_WIDTHS; result++)
        UD_TRY(add_row(&run->records, (ud_wave_result)result, &rows[result]));
    *rows[UD_WAVE_POSITIONS] = run->course.z;
    for (size_t plane = 0; plane < ud_wave_plane_count(shape); plane++) {
        const ud_wave_moments *sums = &planes[plane];
        if (!isfinite(sums->total)) return ud_wave_fail_not_finite(run, plane);
        rows[UD_WAVE_POWERS][plane] = model->solver->intensity * model->cell * sums->total;
        rows[UD_WAVE_PEAKS][plane] = model->solver->intensity * sums->peak;
        for (size_t spoken = 0; spoken < shape->grid.rank; spoken++) {
            size_t axis = ud_wave_axis_of(&shape->grid, spoken);
            double window = model->equation.window[axis];
            *rows[UD_WAVE_CENTRES]++ = ud_wave_centre(sums, axis) * window;
            *rows[UD_WAVE_WIDTHS]++ = sqrt(ud_wave_variance(sums, axis)) * window;
        }
    }
    return UNDULA_OK;
}

static undula_status measure(ud_wave_run *run)
{
    UD_TRY(ud_wave_settle(&run->stepper));
    ud_wave_moments *planes = ud_alloc(run->model.input.count, sizeof *planes);
    if (!planes) return UNDULA_ENOMEM;
    undula_status status = run->plan->engine->measure(run->plan->state, planes);
    if (!status) status = add_measures(run, planes);
    ud_free(planes);
    return status;
}

undula_array ud_wave_snapshot_at(const ud_wave_run *run, size_t number)
{
    const ud_wave_records *records = &run->records;
    size_t bytes = ud_array_count(run->out) * ud_dtype_bytes(run->out->dtype);
    undula_array row = *run->out;
    row.data =
        (char *)records->results[UD_WAVE_SNAPSHOTS].data + records->snapshots[number].row * bytes;
    return row;
}

static undula_status take_snapshot(ud_wave_run *run)
{
    undula_array row = ud_wave_snapshot_at(run, run->records.snapshots_taken++);
    UD_TRY(ud_wave_settle(&run->stepper));
    UD_TRY(run->plan->engine->store(run->plan->state, &row));
    return ud_progress(run->plan->crew.monitor, run->plan->crew.done);
}

/* The run's own field, kept while field 0 is put to another use. */
typedef struct bookmark {
    int field;
    bool owes;
} bookmark;

static undula_status step_aside(ud_wave_run *run, bookmark *mark)
{
    UD_TRY(ud_wave_run_spare_fields(run, 1, &mark->field));
    UD_TRY(ud_wave_end_diffraction(&run->stepper));
    mark->owes = run->stepper.owes;
    return ud_wave_copy_field(run->plan, mark->field, 0);
}

static undula_status step_back(ud_wave_run *run, bookmark mark)
{
    if (mark.owes) ud_wave_owe_end_of(&run->stepper, &run->last_step);
    return ud_wave_copy_field(run->plan, 0, mark.field);
}

static double next_snapshot(const ud_wave_records *records)
{
    bool is_left = records->snapshots_taken < records->snapshot_count;
    return is_left ? records->snapshots[records->snapshots_taken].z : INFINITY;
}

/* Positions this near differ by rounding alone. */
static double slack(double z)
{
    return z * 0x1p-49;
}

undula_status ud_wave_record_here(ud_wave_run *run)
{
    const ud_wave_course *course = &run->course;
    double here = course->z + slack(course->z);
    uint64_t every = run->records.measure_every;
    bool measures = every && (course->steps % every == 0 || course->z == run->model.z);
    if (!measures && next_snapshot(&run->records) > here) return UNDULA_OK;
    bool uses_copy = course->z < run->model.z && ud_wave_settling_shows(&run->stepper);
    bookmark mark = {0};
    if (uses_copy) UD_TRY(step_aside(run, &mark));
    while (next_snapshot(&run->records) <= here) UD_TRY(take_snapshot(run));
    if (measures) UD_TRY(measure(run));
    return uses_copy ? step_back(run, mark) : UNDULA_OK;
}

undula_status ud_wave_record_within(ud_wave_run *run, const ud_wave_step *step)
{
    double end = step->from + step->length;
    while (next_snapshot(&run->records) < end - slack(end) / 2) {
        ud_wave_step shorter = *step;
        shorter.length = next_snapshot(&run->records) - step->from;
        bookmark mark = {0};
        UD_TRY(step_aside(run, &mark));
        UD_TRY(ud_wave_take_step(&run->stepper, &shorter));
        UD_TRY(take_snapshot(run));
        UD_TRY(step_back(run, mark));
    }
    return UNDULA_OK;
}

void ud_wave_records_free(ud_wave_records *records)
{
    free_results(records);
    ud_free(records->snapshots);
    *records = (ud_wave_records){0};
}
