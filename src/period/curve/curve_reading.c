#include "period/curve/curve_reading.h"

#include <math.h>
#include <string.h>

#include "formats/table_dates.h"
#include "period/curve/curve_bands.h"
#include "period/curve/curve_survey.h"

/* Beyond it lie such times as Unix seconds and 20200601. */
#define LATEST_DAY 1e7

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

/* NULL for none. A FITS header may give one for all times. */
static const char *stated_time_unit(const ud_table_layout *layout, size_t column)
{
    const char *own = layout->units ? layout->units[column] : NULL;
    if (own && *own) return own;
    return *layout->time_unit.text && ud_column_is(layout, column, "time") ? layout->time_unit.text
                                                                           : NULL;
}

static void scale_times(ud_reading *reading, const ud_job *job, const ud_table_layout *layout)
{
    size_t column = reading->columns.time;
    ud_label source = ud_curve_source(layout->source);
    const char *stated = stated_time_unit(layout, column);
    ud_cell spelling = {stated, stated ? strlen(stated) : 0};
    ud_unit unit = stated ? ud_unit_read(spelling) : ud_column_unit(layout, column);
    ud_unit named = ud_column_unit_in_name(layout, column);
    if (unit.kind == UD_UNIT_TIME && unit.per_base != 1) {
        reading->per_day = unit.per_base;
        ud_notice(&job->monitor, "%sconverted the times from %s to days", source.text,
                  unit.base.text);
    } else if (unit.kind != UD_UNIT_TIME && named.kind == UD_UNIT_TIME && named.per_base != 1) {
        ud_notice(&job->monitor,
                  "%sthe name of the times says %s, but they are taken as days; convert them and "
                  "rename the column",
                  source.text, named.base.text);
    } else if (unit.kind != UD_UNIT_TIME && stated && !ud_unit_may_be_days(spelling)) {
        ud_notice(&job->monitor, "%sthe times are taken as days, as their unit \"%s\" is not known",
                  source.text, ud_excerpt(spelling.text, spelling.length).text);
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
    reading->times_are_text = !layout->numeric[reading->columns.time];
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

static undula_status read_truth(ud_table *table, size_t column, double *flags)
{
    static const char *const words[] = {"f", "t", "false", "true"};
    ud_cell cell;
    UD_TRY(ud_table_cell(table, column, &cell));
    for (size_t i = 0; i < UD_COUNT(words); i++) {
        *flags = (double)(i % 2);
        if (ud_same_word(cell.text, cell.length, words[i])) return UNDULA_OK;
    }
    return ud_table_real(table, column, flags);
}

/* A missing flag has no bits set, and one that is no whole number has all. */
static undula_status read_flags(const ud_reading *reading, ud_table *table, size_t column,
                                ud_point *point)
{
    double flags;
    if (reading->flags_are_unknown) {
        if (ud_table_real(table, column, &flags) == UNDULA_OK && fabs(flags) > 0)
            point->kind = UD_POINT_DOUBTFUL;
        return UNDULA_OK;
    }
    UD_TRY(reading->flags_are_words ? read_truth(table, column, &flags)
                                    : ud_table_real(table, column, &flags));
    bool is_whole = flags == floor(flags) && fabs(flags) < 0x1p63;
    uint64_t bits = is_whole ? (uint64_t)(int64_t)flags : UINT64_MAX;
    if (!isnan(flags) && (bits & reading->quality_mask)) point->kind = UD_POINT_FLAGGED;
    return UNDULA_OK;
}

static undula_status read_time(const ud_reading *reading, ud_table *table, double *days)
{
    if (reading->times_are_text) {
        ud_cell cell;
        UD_TRY(ud_table_cell(table, reading->columns.time, &cell));
        if (ud_cell_is_date(cell, days)) return UNDULA_OK;
    }
    undula_status status = ud_table_real(table, reading->columns.time, days);
    *days /= reading->per_day;
    if (!status || !reading->times_are_text) return status;
    char reason[UD_MESSAGE_BYTES];
    ud_format(reason, sizeof reason, "%s", undula_last_error());
    return ud_fail(status, "%s (a date must be written as 2020-06-01T23:31:39)", reason);
}

undula_status ud_reading_point(ud_reading *reading, ud_table *table, ud_point *point)
{
    const ud_columns *columns = &reading->columns;
    *point = (ud_point){.error = 1};
    if (columns->band != UD_NO_COLUMN) UD_TRY(ud_bands_read(reading, table, point));
    if (point->kind == UD_POINT_OTHER_BAND || isnan(point->time)) return UNDULA_OK;
    for (size_t i = 0; i < reading->flag_count; i++)
        UD_TRY(read_flags(reading, table, reading->flag_columns[i], point));
    if (point->kind == UD_POINT_FLAGGED) return UNDULA_OK;
    UD_TRY(read_time(reading, table, &point->time));
    UD_TRY(ud_table_real(table, columns->value, &point->value));
    if (columns->error != UD_NO_COLUMN) UD_TRY(ud_table_real(table, columns->error, &point->error));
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

static void notice_odd_times(const ud_reading *reading, const ud_job *job,
                             const ud_curve_draft *draft)
{
    size_t midnights = 0;
    while (reading->times_are_text && midnights < draft->count &&
           draft->time[midnights] - floor(draft->time[midnights]) == 0.5)
        midnights++;
    if (midnights == draft->count)
        ud_notice(&job->monitor, "%sthe dates have no time of day, so each is taken at midnight",
                  draft->source.text);
    if (draft->time[0] > LATEST_DAY && reading->per_day == 1)
        ud_notice(&job->monitor,
                  "%stimes such as %.12g are taken as days, though no Julian date is so large; "
                  "convert them if they are not",
                  draft->source.text, draft->time[0]);
}

undula_status ud_reading_finish(const ud_reading *reading, ud_curve_draft *draft, const ud_job *job,
                                undula_status status, undula_light_curve **out)
{
    if (!status && !draft->count && draft->not_finite + draft->bad_errors)
        status = refuse_empty_column(draft);
    if (!status) ud_curve_drop_placeholders(draft);
    if (!status && draft->count) notice_odd_times(reading, job, draft);
    if (!status && draft->doubtful)
        ud_notice(&job->monitor,
                  "%skept %zu row(s) whose flag in column %s is not 0; set the option \"quality\" "
                  "to all or to a bit mask to leave them out, or to none",
                  draft->source.text, draft->doubtful, reading->quality_name.text);
    if (!status && draft->has_bands) status = ud_bands_settle(reading, job, draft);
    return ud_curve_finish(draft, job, status, out);
}
