#include "period/curve/columns.h"

#include <string.h>

/* Matching errors to values takes a time that grows as the cube of the columns. */
#define MOST_COMPARED 64

/* In order of preference. */
static const char *const value_names[] = {
    [UD_MAGNITUDE] = "mag magnitude vmag gmag rmag bmag imag psfmag magpsf phot_mag mag_0 m",
    [UD_FLUX] = "pdcsap_flux kspsap_flux det_flux sap_flux psfflux psflux psfdiffflux "
                "forcediffimflux norm_flux rel_flux rel_flux_t1 flux ap_corr_flux corr_flux "
                "flux_corr fcor ujy "
                "mjy fnu f"};
static const char plain_value_names[] = "value y";
static const char *const domain_error_names[] = {
    [UD_MAGNITUDE] = "mag_err magerr e_mag merr dmag dm mer_0 sigmapsf",
    [UD_FLUX] = "flux_err flux_error e_flux dujy"};
static const char band_names[] =
    "band filter filtercode filterid filtername phot_filter passband fid";

/* What may stand before and after a value's name to make its error's. */
static const char *const error_affixes[][2] = {
    {"", "_err"}, {"", "err"}, {"", "_error"},       {"", "error"},  {"e_", ""},
    {"d", ""},    {"er", ""},  {"err", ""},          {"err_", ""},   {"e", ""},
    {"", "_unc"}, {"", "unc"}, {"", "_uncertainty"}, {"sigma_", ""}, {"", "_sigma"}};
/* Or a part of it changes: early Kepler files, WISE, CDIPS, ASAS and AstroImageJ. */
static const char *const error_swaps[][2] = {{"_flux", "_err"}, {"mpro", "sigmpro"},
                                             {"irm", "ire"},    {"ifl", "ife"},
                                             {"mag_", "mer_"},  {"flux_t", "flux_err_t"}};

bool ud_column_is_atlas(const ud_table_layout *layout)
{
    return ud_column_find(layout, "chi/n", false) != UD_NO_COLUMN;
}

bool ud_columns_use(const ud_columns *columns, size_t column)
{
    return column == columns->time || column == columns->value || column == columns->error ||
           column == columns->band || column == columns->id;
}

/* A first column that its header leaves unnamed is an index. */
static bool is_numeric(const ud_table_layout *layout, size_t column)
{
    return layout->numeric[column] && (column || !layout->names || *layout->names[0]);
}

static size_t find_value(const ud_table_layout *layout, ud_domain domain, bool numeric)
{
    size_t column = UD_NO_COLUMN;
    if (domain != UD_MAGNITUDE) column = ud_column_find(layout, value_names[UD_FLUX], numeric);
    if (!numeric && column == ud_column_find(layout, "f", false))
        column = UD_NO_COLUMN; /* a band */
    if (domain != UD_FLUX && column == UD_NO_COLUMN)
        column = ud_column_find(layout, value_names[UD_MAGNITUDE], numeric);
    return column == UD_NO_COLUMN ? ud_column_find(layout, plain_value_names, numeric) : column;
}

static ud_domain domain_of(const ud_table_layout *layout, size_t column)
{
    ud_unit_kind unit = ud_column_unit(layout, column).kind;
    if (unit == UD_UNIT_MAGNITUDE) return UD_MAGNITUDE;
    if (unit == UD_UNIT_FLUX || ud_column_is(layout, column, value_names[UD_FLUX]) ||
        ud_column_name_holds(layout, column, "flux"))
        return UD_FLUX;
    if (ud_column_is(layout, column, value_names[UD_MAGNITUDE]) ||
        ud_column_name_holds(layout, column, "mag") || ud_column_name_holds(layout, column, "mpro"))
        return UD_MAGNITUDE;
    return unit == UD_UNIT_RATIO ? UD_FLUX : UD_DOMAIN_UNKNOWN;
}

static size_t find_own_error(const ud_table_layout *layout, size_t value)
{
    ud_label stem = ud_column_stem(layout->names[value]);
    char name[sizeof stem + 16];
    size_t column = UD_NO_COLUMN;
    for (size_t i = 0; column == UD_NO_COLUMN && i < UD_COUNT(error_affixes); i++) {
        ud_format(name, sizeof name, "%s%s%s", error_affixes[i][0], stem.text, error_affixes[i][1]);
        column = ud_column_find(layout, name, true);
    }
    for (size_t i = 0; column == UD_NO_COLUMN && i < UD_COUNT(error_swaps); i++) {
        const char *part = strstr(stem.text, error_swaps[i][0]);
        if (!part) continue;
        ud_format(name, sizeof name, "%.*s%s%s", (int)(part - stem.text), stem.text,
                  error_swaps[i][1], part + strlen(error_swaps[i][0]));
        column = ud_column_find(layout, name, true);
    }
    return column;
}

static size_t find_error(const ud_table_layout *layout, size_t value, ud_domain domain)
{
    size_t column = find_own_error(layout, value);
    if (column == UD_NO_COLUMN && domain != UD_DOMAIN_UNKNOWN)
        column = ud_column_find(layout, domain_error_names[domain], true);
    if (column != UD_NO_COLUMN || ud_column_is_atlas(layout)) return column;
    return ud_column_find(layout, "err error sigma", true);
}

static bool may_be_times(const ud_table_layout *layout, size_t column)
{
    static const char *const others[] = {"exp", "err", "corr", "size"};
    for (size_t i = 0; i < UD_COUNT(others); i++)
        if (ud_column_name_holds(layout, column, others[i])) return false;
    return layout->numeric[column] && (ud_column_name_holds(layout, column, "time") ||
                                       ud_column_name_holds(layout, column, "jd"));
}

static bool is_measurement(const ud_table_layout *layout, size_t column)
{
    static const char *const errors[] = {"err", "sigm", "msig"};
    for (size_t i = 0; i < UD_COUNT(errors); i++)
        if (ud_column_name_holds(layout, column, errors[i])) return false;
    for (size_t c = 0; layout->columns <= MOST_COMPARED && c < layout->columns; c++)
        if (find_own_error(layout, c) == column) return false;
    return layout->numeric[column];
}

static bool may_be_values(const ud_table_layout *layout, size_t column)
{
    return domain_of(layout, column) != UD_DOMAIN_UNKNOWN && is_measurement(layout, column) &&
           !ud_column_name_holds(layout, column, "lim");
}

/* How many columns with no role yet pass the test, and the first of them. */
static size_t count_spare(const ud_table_layout *layout, const ud_columns *columns,
                          ud_column_test test, size_t *first)
{
    size_t spare = 0, found = UD_NO_COLUMN;
    for (size_t c = layout->columns; c-- > 0;) {
        if (ud_columns_use(columns, c) || !test(layout, c)) continue;
        found = c;
        spare++;
    }
    *first = found;
    return spare;
}

static undula_status choose_time(const ud_table_layout *layout, ud_columns *columns)
{
    columns->time = ud_column_find(layout, UD_TIME_NAMES, true);
    if (columns->time != UD_NO_COLUMN) return UNDULA_OK;
    size_t spare = count_spare(layout, columns, may_be_times, &columns->time);
    if (spare > 1)
        return ud_column_refuse(layout, "several columns could be the times", "time", may_be_times);
    /* A column of text may hold dates; if not, reading it shows the cell at fault. */
    if (!spare)
        columns->time = ud_column_find(layout, UD_TIME_NAMES " datetime timestamp date_obs", false);
    if (columns->time != UD_NO_COLUMN) return UNDULA_OK;
    return ud_column_refuse(layout, "no column has a usual name for times", "time", is_numeric);
}

static undula_status choose_value(const ud_table_layout *layout, ud_columns *columns)
{
    columns->value = find_value(layout, columns->domain, true);
    /* Reading a column of text shows the cell at fault, which beats taking some other column. */
    if (columns->value == UD_NO_COLUMN) columns->value = find_value(layout, columns->domain, false);
    if (columns->value != UD_NO_COLUMN) return UNDULA_OK;
    size_t column, spare = count_spare(layout, columns, may_be_values, &column);
    if (spare > 1)
        return ud_column_refuse(layout, "several columns could be the magnitudes or fluxes",
                                "value", may_be_values);
    bool has_own_error = spare && find_own_error(layout, column) != UD_NO_COLUMN;
    if (!has_own_error && count_spare(layout, columns, is_measurement, &column) != 1)
        return ud_column_refuse(layout, "no column has a usual name for magnitudes or fluxes",
                                "value", is_numeric);
    ud_domain own = domain_of(layout, column);
    if (columns->domain != UD_DOMAIN_UNKNOWN && own != UD_DOMAIN_UNKNOWN && own != columns->domain)
        return ud_column_refuse(layout, "no column has a name that fits the domain given", "value",
                                is_numeric);
    columns->value = column;
    return UNDULA_OK;
}

static undula_status choose_by_name(const ud_table_layout *layout, bool wants_error,
                                    ud_columns *columns)
{
    if (columns->time == UD_NO_COLUMN) UD_TRY(choose_time(layout, columns));
    if (columns->value == UD_NO_COLUMN) UD_TRY(choose_value(layout, columns));
    if (columns->domain == UD_DOMAIN_UNKNOWN) columns->domain = domain_of(layout, columns->value);
    if (wants_error) columns->error = find_error(layout, columns->value, columns->domain);
    return UNDULA_OK;
}

/* Whether the names are only 0, 1, 2 and so on, perhaps after an index that has none. */
static bool is_numbered(const ud_table_layout *layout)
{
    if (!layout->names || !layout->columns) return false;
    size_t first = !*layout->names[0];
    for (size_t c = first; c < layout->columns; c++)
        if (!ud_is_digit(*layout->names[c]) ||
            strcmp(layout->names[c], ud_real_label((double)(c - first)).text) != 0)
            return false;
    return true;
}

/* The place of the column that is `rank` from the left among those that are no index, id or band.
 */
static size_t position(const ud_table_layout *layout, const ud_columns *columns, size_t rank)
{
    for (size_t c = is_numbered(layout) && !*layout->names[0]; c < layout->columns; c++)
        if (c != columns->id && c != columns->band && rank-- == 0) return c;
    return UD_NO_COLUMN;
}

static undula_status choose_by_position(const ud_job *job, const ud_table_layout *layout,
                                        bool wants_error, ud_columns *columns)
{
    size_t first = position(layout, columns, 0), second = position(layout, columns, 1);
    size_t third = position(layout, columns, 2), spare;
    if (second == UD_NO_COLUMN)
        return ud_fail_because(UNDULA_EINVAL, "columns",
                               "%sthe table has one column; a light curve needs times and values",
                               ud_curve_source(layout->source).text);
    bool assumed = columns->value == UD_NO_COLUMN;
    if (columns->time == UD_NO_COLUMN) columns->time = first;
    if (assumed) columns->value = second;
    if (wants_error && columns->time == first && columns->value == second &&
        third != UD_NO_COLUMN && layout->numeric[third])
        columns->error = third;
    if ((assumed || wants_error) && columns->error != UD_NO_COLUMN &&
        count_spare(layout, columns, is_numeric, &spare))
        ud_notice(&job->monitor,
                  "%sthe %zu columns have no names; took times from %zu, values from %zu and "
                  "errors from %zu",
                  ud_curve_source(layout->source).text, layout->columns, columns->time + 1,
                  columns->value + 1, columns->error + 1);
    return UNDULA_OK;
}

/* A comment counts as a header if units follow it, or if it names the times, and the values too if
 * the table is of the plain kind that positions would serve. */
static bool has_names(const ud_table_layout *layout, const ud_columns *given)
{
    if (is_numbered(layout)) return false;
    if (!layout->names || !layout->names_guessed || layout->units) return layout->names != NULL;
    size_t time = ud_column_find(layout, UD_TIME_NAMES, true);
    bool names_values = find_value(layout, UD_DOMAIN_UNKNOWN, true) != UD_NO_COLUMN;
    if (time == UD_NO_COLUMN)
        return names_values &&
               (layout->columns > 3 || find_value(layout, given->domain, true) != 1);
    return names_values || time != 0 || layout->columns > 3;
}

static size_t find_band(const ud_table_layout *layout, const ud_columns *columns)
{
    size_t column = ud_column_find(layout, band_names, false);
    if (column == UD_NO_COLUMN) {
        column = ud_column_find(layout, "f", false); /* a flux, unless it holds words */
        if (column != UD_NO_COLUMN && layout->numeric[column]) column = UD_NO_COLUMN;
    }
    return ud_columns_use(columns, column) ? UD_NO_COLUMN : column;
}

static undula_status take_given(const ud_curve_settings *settings, const ud_table_layout *layout,
                                bool wants_id, ud_columns *columns)
{
    if (wants_id && !settings->id_column)
        return ud_column_refuse(layout, "a table of many curves needs their ids", "id_column",
                                NULL);
    if (wants_id) UD_TRY(ud_column_take(layout, settings->id_column, "id_column", &columns->id));
    UD_TRY(ud_column_take(layout, settings->time, "time", &columns->time));
    UD_TRY(ud_column_take(layout, settings->value, "value", &columns->value));
    if (!ud_option_says(settings->error, "none"))
        UD_TRY(ud_column_take(layout, settings->error, "error", &columns->error));
    if (!ud_option_says(settings->band, "auto") && !ud_option_says(settings->band, "none"))
        UD_TRY(ud_column_take(layout, settings->band, "band", &columns->band));
    if (columns->band == UD_NO_COLUMN) columns->band = find_band(layout, columns);
    return UNDULA_OK;
}

static undula_status refuse_shared(const ud_table_layout *layout, const ud_columns *columns)
{
    if (columns->value == columns->time)
        return ud_column_refuse(layout, "the times and the values are the same column", "value",
                                is_numeric);
    const size_t others[] = {columns->error, columns->band, columns->id};
    static const char *const words[][2] = {
        {"the errors are the same column as the times or values", "error"},
        {"the bands are the same column as the times or values", "band"},
        {"the ids are the same column as the times or values", "id_column"}};
    for (size_t i = 0; i < UD_COUNT(others); i++)
        if (others[i] == columns->time || others[i] == columns->value)
            return ud_column_refuse(layout, words[i][0], words[i][1], NULL);
    return UNDULA_OK;
}

/* lightkurve writes the flux that was worked on beside the mission's own. */
static void notice_worked_flux(const ud_job *job, const ud_table_layout *layout,
                               const ud_columns *columns)
{
    if (!ud_column_is(layout, columns->value, "pdcsap_flux kspsap_flux det_flux sap_flux") ||
        ud_column_find(layout, "flux", true) == UD_NO_COLUMN)
        return;
    ud_notice(
        &job->monitor,
        "%stook the values from column %s; set the option \"value\" to flux for that one instead",
        ud_curve_source(layout->source).text, ud_column_label(layout, columns->value).text);
}

undula_status ud_columns_choose(const ud_job *job, const ud_table_layout *layout, bool wants_id,
                                ud_columns *columns)
{
    const ud_curve_settings *settings = ud_options_values(job->options, &ud_curve_options);
    *columns = (ud_columns){UD_NO_COLUMN, UD_NO_COLUMN, UD_NO_COLUMN,
                            UD_NO_COLUMN, UD_NO_COLUMN, settings->domain};
    bool wants_error = !settings->error;
    UD_TRY(take_given(settings, layout, wants_id, columns));
    UD_TRY(has_names(layout, columns) ? choose_by_name(layout, wants_error, columns)
                                      : choose_by_position(job, layout, wants_error, columns));
    UD_TRY(refuse_shared(layout, columns));
    if (!settings->value) notice_worked_flux(job, layout, columns);
    size_t spare;
    if (wants_error && columns->error == UD_NO_COLUMN &&
        count_spare(layout, columns, is_numeric, &spare))
        ud_notice(&job->monitor,
                  "%sfound no errors for column %s, so all points weigh the same; set the option "
                  "\"error\" to a column or to none",
                  ud_curve_source(layout->source).text,
                  ud_column_label(layout, columns->value).text);
    return UNDULA_OK;
}

ud_origin ud_columns_describe(const ud_table_layout *layout, const ud_columns *columns)
{
    ud_origin origin = {""};
    ud_label error = {"none"};
    if (columns->error != UD_NO_COLUMN) error = ud_column_label(layout, columns->error);
    ud_origin_add(&origin, "times from column %s, values from %s, errors from %s",
                  ud_column_label(layout, columns->time).text,
                  ud_column_label(layout, columns->value).text, error.text);
    return origin;
}
