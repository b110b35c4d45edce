#include "period/curve/curve_survey.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Attitude tweak, safe mode, coarse point, Earth point and wheel desaturation, in both missions. */
#define POINTING_FLAGS (1U | 2U | 4U | 8U | 32U)
/* Manual exclusion, detector anomaly, no data and thruster firing. */
#define KEPLER_FLAGS (POINTING_FLAGS | 256U | 16384U | 65536U | 1048576U)
/* Argabrightening, manual exclusion, impulsive outlier and bad calibration. */
#define TESS_FLAGS (POINTING_FLAGS | 16U | 128U | 512U | 16384U)

#define GAIA_FLAGS "rejected_by_photometry rejected_by_variability"

static bool has(const ud_table_layout *layout, const char *names)
{
    return ud_column_find(layout, names, false) != UD_NO_COLUMN;
}

/* The mask is 0 where the meaning of the flags is not known. */
static size_t find_flags(const ud_table_layout *layout, uint64_t *mask)
{
    size_t column = ud_column_find(layout, ud_column_is_atlas(layout) ? "err" : "catflags", true);
    if (column == UD_NO_COLUMN) column = ud_column_find(layout, GAIA_FLAGS, false);
    *mask = UINT64_MAX;
    if (column != UD_NO_COLUMN) return column;
    const char *telescope = layout->telescope.text;
    if (ud_option_says(telescope, "tess"))
        *mask = TESS_FLAGS;
    else if (ud_option_says(telescope, "kepler") || ud_option_says(telescope, "k2"))
        *mask = KEPLER_FLAGS;
    else
        *mask = has(layout, "sap_quality")            ? KEPLER_FLAGS
                : has(layout, "pdcsap_flux sap_flux") ? POINTING_FLAGS
                                                      : 0;
    return ud_column_find(layout, "sap_quality quality", true);
}

static undula_status read_mask(const char *text, uint64_t *mask)
{
    char *end = NULL;
    errno = 0;
    bool is_hexadecimal = text[0] == '0' && ud_lower(text[1]) == 'x';
    if (ud_is_digit(*text)) *mask = strtoull(text, &end, is_hexadecimal ? 16 : 10);
    if (end && !*end && !errno) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "quality",
                           "quality is \"%s\"; use default, none, all, or a bit mask such as 175",
                           ud_quoted(text).text);
}

undula_status ud_survey_choose_flags(ud_reading *reading, const ud_job *job,
                                     const ud_table_layout *layout)
{
    const ud_curve_settings *settings = ud_options_values(job->options, &ud_curve_options);
    const ud_columns *columns = &reading->columns;
    if (ud_option_says(settings->quality, "none")) return UNDULA_OK;
    bool is_default = ud_option_says(settings->quality, "default");
    uint64_t mask = UINT64_MAX, usual;
    if (!is_default && !ud_option_says(settings->quality, "all"))
        UD_TRY(read_mask(settings->quality, &mask));
    size_t column = find_flags(layout, &usual);
    if (column == UD_NO_COLUMN && !is_default && mask)
        ud_notice(&job->monitor, "%sfound no column of quality flags to apply",
                  ud_curve_source(layout->source).text);
    if (column == UD_NO_COLUMN || ud_columns_use(columns, column)) return UNDULA_OK;

    reading->flag_columns[reading->flag_count++] = column;
    reading->quality_name = ud_column_label(layout, column);
    reading->flags_are_words = ud_column_is(layout, column, GAIA_FLAGS);
    size_t second = ud_column_find(layout, "rejected_by_variability", false);
    if (reading->flags_are_words && second != UD_NO_COLUMN && second != column) {
        reading->flag_columns[reading->flag_count++] = second;
        reading->quality_name = (ud_label){"rejected_by_*"};
    }
    reading->quality_mask = is_default ? usual : mask;
    reading->flags_are_unknown = is_default && !usual;
    if (reading->quality_mask == UINT64_MAX)
        ud_origin_add(&reading->origin, "; only rows where %s is 0", reading->quality_name.text);
    else if (reading->quality_mask)
        ud_origin_add(&reading->origin, "; only rows where %s has no bit of %" PRIu64,
                      reading->quality_name.text, reading->quality_mask);
    return UNDULA_OK;
}

static const char *time_system(const ud_table_layout *layout, size_t column)
{
    /* The name of the times, another column that marks the survey, and the system. */
    static const char *const systems[][3] = {
        {"btjd", NULL, "BJD - 2457000 (TDB)"},
        {"bkjd", NULL, "BJD - 2454833 (TDB)"},
        {"barytime", "ap_raw_flux", "BJD - 2400000 (TDB)"},
        {"midpointmjdtai midpointtai", NULL, "MJD (TAI)"},
        {"time g_transit_time bp_obs_time rp_obs_time", "transit_id", "BJD - 2455197.5 (TCB)"},
    };
    if (*layout->time_system.text && column == ud_column_find(layout, UD_TIME_NAMES, true))
        return layout->time_system.text;
    for (size_t i = 0; i < UD_COUNT(systems); i++)
        if (ud_column_is(layout, column, systems[i][0]) &&
            (!systems[i][1] || has(layout, systems[i][1])))
            return systems[i][2];
    const char *unit = layout->units ? layout->units[column] : NULL;
    return unit && strstr(unit, "JD") ? unit : NULL;
}

void ud_survey_note_times(ud_reading *reading, const ud_table_layout *layout)
{
    const char *system = reading->times_are_text ? "Julian dates, from calendar dates"
                                                 : time_system(layout, reading->columns.time);
    if (system) ud_origin_add(&reading->origin, "; times are %s", ud_quoted(system).text);
}
