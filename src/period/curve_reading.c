#include "period/curve_reading.h"

#include <math.h>
#include <string.h>

#include "period/curve_bands.h"
#include "period/curve_survey.h"

static undula_status check_layout(const ud_job *job, const ud_table_layout *layout)
{
    ud_label source = ud_curve_source(layout->source);
    if (layout->title_is_suspect && !layout->names && !ud_options_given(job->options, "value"))
        return ud_fail_because(UNDULA_EINVAL, "columns",
                               "%s, line %zu is not data, and does not name the %zu columns below "
                               "it; mend it, or start it with # to skip it",
                               layout->source, layout->title_line, layout->columns);
    if (layout->titles)
        ud_notice(&job->monitor, "%sskipped %zu row(s) of text above the data, up to line %zu",
                  source.text, layout->titles, layout->title_line);
    if (layout->decimal_comma)
        ud_notice(&job->monitor, "%sread commas as decimal marks", source.text);
    return UNDULA_OK;
}

static void scale_times(ud_reading *reading, const ud_job *job, const ud_table_layout *layout)
{
    ud_unit unit = ud_column_unit(layout, reading->columns.time);
    ud_unit named = ud_column_unit_in_name(layout, reading->columns.time);
    if (unit.kind == UD_UNIT_TIME && unit.per_base != 1) {
        reading->per_day = unit.per_base;
        ud_notice(&job->monitor, "%sconverted the times from %s to days",
                  ud_curve_source(layout->source).text, unit.base.text);
    } else if (unit.kind != UD_UNIT_TIME && named.kind == UD_UNIT_TIME && named.per_base != 1) {
        ud_notice(&job->monitor,
                  "the name of the times says %s, but they are taken as days; convert them and "
                  "rename the column",
                  named.base.text);
    }
}

/* Magnitudes become whole ones, since transit searches turn them into fluxes; and the errors take
 * the unit of the values. */
static undula_status scale_values(ud_reading *reading, const ud_job *job,
                                  const ud_table_layout *layout)
{
    const ud_columns *columns = &reading->columns;
    ud_unit value = ud_column_unit(layout, columns->value), error = {.kind = UD_UNIT_UNKNOWN};
    if (columns->error != UD_NO_COLUMN) error = ud_column_unit(layout, columns->error);
    if (value.kind == UD_UNIT_UNKNOWN && columns->domain == UD_MAGNITUDE &&
        error.kind == UD_UNIT_MAGNITUDE)
        value = ud_unit_read((ud_cell){"mag", strlen("mag")});
    if (value.kind == UD_UNIT_UNKNOWN || value.kind == UD_UNIT_TIME) return UNDULA_OK;
    ud_label source = ud_curve_source(layout->source);
    if (value.kind == UD_UNIT_MAGNITUDE && value.per_base != 1) {
        reading->value_divisor = reading->error_divisor = value.per_base;
        ud_notice(&job->monitor, "%sconverted the values to whole magnitudes", source.text);
    }
    if (error.kind == UD_UNIT_UNKNOWN) return UNDULA_OK;
    if (strcmp(value.base.text, error.base.text) != 0)
        return ud_fail_because(UNDULA_EINVAL, "columns",
                               "%sthe unit of the errors (%s) cannot be converted to that of the "
                               "values (%s); set the option \"error\" to another column or to none",
                               source.text, error.base.text, value.base.text);
    reading->error_divisor *= error.per_base / value.per_base;
    if (layout->source && error.per_base != value.per_base)
        ud_notice(&job->monitor, "%sconverted the errors to the unit of the values", source.text);
    return UNDULA_OK;
}

undula_status ud_reading_start(ud_reading *reading, const ud_job *job, const ud_table *table,
                               bool wants_id)
{
    const ud_table_layout *layout = &table->layout;
    *reading = (ud_reading){.per_day = 1, .value_divisor = 1, .error_divisor = 1};
    UD_TRY(check_layout(job, layout));
    UD_TRY(ud_columns_choose(job, layout, wants_id, &reading->columns));
    reading->origin = ud_columns_describe(layout, &reading->columns);
    reading->times_are_single = layout->single && layout->single[reading->columns.time];
    scale_times(reading, job, layout);
    UD_TRY(scale_values(reading, job, layout));
    ud_survey_note_times(reading, layout);
    UD_TRY(ud_survey_choose_flags(reading, job, layout));
    return ud_bands_choose(reading, job, layout);
}

void ud_reading_free(ud_reading *reading)
{
    ud_labels_free(&reading->bands);
}

/* A missing flag has no bits set, and one that is no whole number has all. */
static undula_status read_flags(const ud_reading *reading, ud_table *table, ud_point *point)
{
    double flags;
    if (reading->flags_are_unknown) {
        if (ud_table_real(table, reading->columns.quality, &flags) == UNDULA_OK && flags != 0)
            point->kind = UD_POINT_DOUBTFUL;
        return UNDULA_OK;
    }
    UD_TRY(ud_table_real(table, reading->columns.quality, &flags));
    bool is_whole = flags == floor(flags) && fabs(flags) < 0x1p63;
    uint64_t bits = is_whole ? (uint64_t)(int64_t)flags : UINT64_MAX;
    if (!isnan(flags) && (bits & reading->quality_mask)) point->kind = UD_POINT_FLAGGED;
    return UNDULA_OK;
}

undula_status ud_reading_point(ud_reading *reading, ud_table *table, ud_point *point)
{
    const ud_columns *columns = &reading->columns;
    *point = (ud_point){.error = 1};
    if (columns->band != UD_NO_COLUMN) UD_TRY(ud_bands_read(reading, table, point));
    if (point->kind == UD_POINT_OTHER_BAND || isnan(point->time)) return UNDULA_OK;
    if (columns->quality != UD_NO_COLUMN) UD_TRY(read_flags(reading, table, point));
    if (point->kind == UD_POINT_FLAGGED) return UNDULA_OK;
    UD_TRY(ud_table_real(table, columns->time, &point->time));
    UD_TRY(ud_table_real(table, columns->value, &point->value));
    if (columns->error != UD_NO_COLUMN) UD_TRY(ud_table_real(table, columns->error, &point->error));
    point->time /= reading->per_day;
    point->value /= reading->value_divisor;
    point->error /= reading->error_divisor;
    return UNDULA_OK;
}

ud_curve_draft ud_reading_draft(const ud_reading *reading, ud_label source)
{
    return (ud_curve_draft){.source = source,
                            .origin = reading->origin,
                            .domain = reading->columns.domain,
                            .has_errors = reading->columns.error != UD_NO_COLUMN,
                            .has_bands = reading->columns.band != UD_NO_COLUMN,
                            .times_are_single = reading->times_are_single};
}

undula_status ud_reading_add(ud_curve_draft *draft, const ud_job *job, const ud_point *point)
{
    draft->flagged += point->kind == UD_POINT_FLAGGED;
    draft->doubtful += point->kind == UD_POINT_DOUBTFUL;
    draft->other_bands += point->kind == UD_POINT_OTHER_BAND;
    if (point->kind == UD_POINT_FLAGGED || point->kind == UD_POINT_OTHER_BAND) return UNDULA_OK;
    draft->with_time += isfinite(point->time) != 0;
    draft->with_value += isfinite(point->time) && isfinite(point->value);
    return ud_curve_add(draft, job, point->time, point->value, point->error, point->band);
}

static undula_status refuse_empty_column(const ud_curve_draft *draft)
{
    const char *problem = !draft->with_time    ? "none has a time; check the option \"time\""
                          : !draft->with_value ? "none has a value; check the option \"value\""
                                               : "none has an error above zero; set the option "
                                                 "\"error\" to none for equal weights";
    return ud_fail_because(UNDULA_EINVAL, "samples", "%sno row is usable, as %s (%s)",
                           draft->source.text, problem, draft->origin.text);
}

undula_status ud_reading_finish(const ud_reading *reading, ud_curve_draft *draft, const ud_job *job,
                                undula_status status, undula_light_curve **out)
{
    if (!status && !draft->count && draft->not_finite + draft->bad_errors)
        status = refuse_empty_column(draft);
    if (!status) ud_curve_drop_placeholders(draft);
    if (!status && draft->doubtful)
        ud_notice(&job->monitor,
                  "%skept %zu row(s) whose flag in column %s is not 0; set the option \"quality\" "
                  "to all or to a bit mask to leave them out, or to none",
                  draft->source.text, draft->doubtful, reading->quality_name.text);
    if (!status && draft->has_bands) status = ud_bands_settle(reading, job, draft);
    return ud_curve_finish(draft, job, status, out);
}
