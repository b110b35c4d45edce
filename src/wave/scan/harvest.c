#include "wave/scan/harvest.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define TELLING_LETTERS 16 /* notices that begin with the same are of one kind */

undula_status ud_wave_harvest_prepare(const ud_wave_scan *scan)
{
    ud_wave_run *run = scan->run;
    ud_wave_records *records = &run->records;
    ud_wave_records_begin_measures(run);
    if (scan->errand->relaxes) UD_TRY(ud_wave_records_add_chemical_potentials(run));
    if (scan->errand->has_sunk) return UNDULA_OK;
    ud_label what;
    ud_format(what.text, sizeof what.text, "the result of a batch of %zu members",
              scan->range.count);
    UD_TRY(ud_job_reserve(
        run->job, (double)ud_wave_bytes_of(run->out) * (double)(1 + records->snapshot_count), 0,
        what.text, "use fewer members or snapshots, or single precision"));
    return ud_wave_records_begin_snapshots(run);
}

static undula_status take_fields(const ud_wave_scan *scan, size_t row, ud_wave_range range,
                                 const undula_array *fields)
{
    const ud_wave_errand *errand = scan->errand;
    if (errand->has_sunk)
        return errand->sink ? errand->sink(errand->sink_context, row, range.first, fields)
                            : UNDULA_OK;
    const ud_wave_run *run = scan->run;
    char *to = run->out->data;
    if (row != UD_WAVE_FINAL_FIELD)
        to =
            (char *)run->records.results[UD_WAVE_SNAPSHOTS].data + row * ud_wave_bytes_of(run->out);
    size_t member_bytes = ud_wave_bytes_of(fields) / range.count;
    memcpy(to + (range.first - scan->range.first) * member_bytes, fields->data,
           ud_wave_bytes_of(fields));
    return UNDULA_OK;
}

/* Into a list with as many values for each of the scan's members. */
static void place(const ud_wave_scan *scan, ud_wave_range range, const double *values, size_t count,
                  double *list)
{
    memcpy(list + (range.first - scan->range.first) * (count / range.count), values,
           count * sizeof *values);
}

/* A member that has reached its ground state stays as it is while the others go on. So a piece's
 * last row stands for any later ones. */
static undula_status take_measures(const ud_wave_scan *scan, ud_wave_range range,
                                   const ud_wave_yield *yield, bool is_longest)
{
    if (!yield->measures) return UNDULA_OK;
    ud_wave_records *records = &scan->run->records;
    size_t had = (size_t)records->results[UD_WAVE_POSITIONS].shape[0];
    size_t rows = UD_MAX(had, yield->measures);
    UD_TRY(ud_wave_records_resume(records, 0, rows - had));
    if (is_longest || rows > had)
        memcpy(records->results[UD_WAVE_POSITIONS].data, yield->results[UD_WAVE_POSITIONS].data,
               yield->measures * sizeof(double));
    for (int result = UD_WAVE_POWERS; result <= UD_WAVE_WIDTHS; result++) {
        double *all = records->results[result].data;
        const double *own = yield->results[result].data;
        size_t own_width = ud_array_count(&yield->results[result]) / yield->measures;
        size_t width = own_width / range.count * scan->range.count;
        for (size_t row = 0; row < rows; row++) {
            if (had && row >= had)
                memcpy(all + row * width, all + (had - 1) * width, width * sizeof *all);
            place(scan, range, own + UD_MIN(row, yield->measures - 1) * own_width, own_width,
                  all + row * width);
        }
    }
    return UNDULA_OK;
}

static bool has_its_kind(const ud_text *notices, const char *notice)
{
    for (size_t at = 0; at < notices->length; at += strlen(notices->data + at) + 1)
        if (strncmp(notices->data + at, notice, TELLING_LETTERS) == 0) return true;
    return false;
}

undula_status ud_wave_harvest_take(ud_wave_harvest *harvest, ud_wave_range range,
                                   const ud_wave_yield *yield)
{
    const ud_wave_scan *scan = harvest->scan;
    ud_wave_run *run = scan->run;
    size_t components = run->model.solver->components;
    if (!harvest->powers)
        harvest->powers = ud_alloc(scan->range.count * components, sizeof(double));
    if (!harvest->powers) return UNDULA_ENOMEM;
    place(scan, range, yield->powers.data, range.count * components, harvest->powers);
    if (scan->errand->relaxes)
        place(scan, range, yield->results[UD_WAVE_CHEMICAL_POTENTIALS].data,
              range.count * components, run->records.results[UD_WAVE_CHEMICAL_POTENTIALS].data);

    UD_TRY(take_fields(scan, UD_WAVE_FINAL_FIELD, range, &yield->field));
    undula_array snapshot = yield->field;
    for (size_t row = 0; row < run->records.snapshot_count; row++) {
        snapshot.data =
            (char *)yield->results[UD_WAVE_SNAPSHOTS].data + row * ud_wave_bytes_of(&snapshot);
        UD_TRY(take_fields(scan, row, range, &snapshot));
    }

    undula_wave_summary *summary = &run->summary;
    bool is_longest = (int64_t)yield->steps >= summary->steps;
    UD_TRY(take_measures(scan, range, yield, is_longest));
    if (is_longest) summary->steps = (int64_t)yield->steps, summary->delta_z = yield->delta_z;
    summary->resumed_at =
        harvest->pieces++ ? fmin(summary->resumed_at, yield->resumed_at) : yield->resumed_at;
    harvest->power_in += yield->power_in;

    const ud_text *told = &yield->notices;
    for (size_t at = 0; at < told->length; at += strlen(told->data + at) + 1)
        if (!has_its_kind(&harvest->notices, told->data + at))
            ud_text_append(&harvest->notices, told->data + at, strlen(told->data + at) + 1);
    return ud_text_status(&harvest->notices);
}

void ud_wave_harvest_sum_up(const ud_wave_harvest *harvest)
{
    const ud_wave_scan *scan = harvest->scan;
    const ud_wave_equation *equation = &scan->run->model.equation;
    undula_wave_summary *summary = &scan->run->summary;
    if (scan->range.count < equation->shape.members) summary->power_in = harvest->power_in;
    for (size_t plane = 0; plane < scan->range.count * equation->shape.components; plane++)
        summary->power_out += harvest->powers[plane];
    bool is_noisy = equation->has_noise && !scan->errand->relaxes;
    summary->seed = is_noisy ? (int64_t)scan->terms.batch.seed : -1;
    summary->first_member = (int64_t)scan->range.first;
    summary->members = (int64_t)scan->range.count;
}

void ud_wave_harvest_free(ud_wave_harvest *harvest)
{
    ud_free(harvest->powers);
    ud_text_free(&harvest->notices);
}
