#include "period/curve/curve_bands.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/wording.h"
#include "formats/table_cells.h"

#define MOST_LISTED 12
/* For a row whose band is blank, or is past counting, where bands are pooled anyway. */
#define NO_BAND UD_MOST_BANDS

static undula_status take_wanted(ud_reading *reading, const char *list)
{
    for (const char *at = list; *at;) {
        size_t length = strcspn(at, ",");
        ud_cell word = ud_cell_trim((ud_cell){at, length});
        uint32_t number;
        if (word.length) UD_TRY(ud_labels_number(&reading->bands, word, UD_MOST_BANDS, &number));
        at += length + (at[length] == ',');
    }
    reading->bands_wanted = reading->bands.count;
    if (reading->bands_wanted) return UNDULA_OK;
    return ud_fail_because(UNDULA_EINVAL, "bands", "bands names no band; give such as r or g,r");
}

undula_status ud_bands_choose(ud_reading *reading, const ud_job *job, const ud_table_layout *layout)
{
    const ud_curve_settings *settings = ud_options_values(job->options, &ud_curve_options);
    reading->pools_knowingly = ud_option_says(settings->band, "none");
    reading->splits = (settings->band || settings->bands) && !reading->pools_knowingly;
    reading->splits_one_band = reading->splits && settings->band;
    if (reading->pools_knowingly && !settings->bands) reading->columns.band = UD_NO_COLUMN;
    if (!settings->bands) return UNDULA_OK;
    if (reading->columns.band == UD_NO_COLUMN)
        return ud_column_refuse(layout, "no column has a usual name for bands", "band", NULL);
    return take_wanted(reading, settings->bands);
}

undula_status ud_bands_read(ud_reading *reading, ud_table *table, ud_point *point)
{
    ud_cell cell;
    uint32_t band = UD_NO_LABEL;
    bool is_needed = reading->splits || reading->bands_wanted;
    undula_status status = ud_table_cell(table, reading->columns.band, &cell);
    if (status && (is_needed || status == UNDULA_ENOMEM)) return status;
    if (!status && cell.length)
        UD_TRY(ud_labels_number(&reading->bands, cell, UD_MOST_BANDS, &band));
    point->band = (uint16_t)UD_MIN(band, NO_BAND);
    if (!is_needed) return UNDULA_OK;
    if (!cell.length)
        point->time = NAN;
    else if (reading->bands_wanted && band >= reading->bands_wanted)
        point->kind = UD_POINT_OTHER_BAND;
    else if (band == UD_NO_LABEL)
        return ud_fail_because(UNDULA_EINVAL, "columns",
                               "%sthe column of bands holds over %d different ones; set the option "
                               "\"band\" to another",
                               ud_curve_source(table->layout.source).text, UD_MOST_BANDS);
    return UNDULA_OK;
}

static void list_band(ud_text *list, size_t place, const char *name)
{
    if (place > MOST_LISTED) return;
    ud_text_add(list, "%s%s", place ? ", " : "",
                place < MOST_LISTED ? ud_quoted(name).text : "...");
}

static undula_status check_wanted(const ud_reading *reading, const ud_job *job,
                                  const ud_curve_draft *draft, const uint16_t *place)
{
    ud_text absent = {0}, others = {0};
    for (size_t k = 0, listed = 0; k < reading->bands_wanted; k++)
        if (!place[k]) list_band(&absent, listed++, ud_labels_word(&reading->bands, k));
    undula_status status = UNDULA_OK;
    if (!draft->count && draft->other_bands) {
        for (size_t k = reading->bands_wanted; k < reading->bands.count; k++)
            list_band(&others, k - reading->bands_wanted, ud_labels_word(&reading->bands, k));
        status = ud_fail_because(UNDULA_EINVAL, "samples",
                                 "%sno usable row is in band %s; the table's other bands are %s",
                                 draft->source.text, ud_wording(&absent), ud_wording(&others));
    } else if (absent.length) {
        ud_notice(&job->monitor, "%sno usable row is in band %s", draft->source.text, absent.data);
    }
    ud_text_free(&absent);
    ud_text_free(&others);
    return status;
}

static void notice_pooling(const ud_job *job, const ud_curve_draft *draft)
{
    ud_text list = {0};
    for (size_t k = 0; k < draft->band_count; k++) list_band(&list, k, draft->band_names[k]);
    const char *first = draft->band_names[0];
    ud_notice(&job->monitor,
              "%sit holds more than one band (%s), and they are searched as one; set the option "
              "\"band\" to auto to tell them apart, or \"bands\" to %s to keep one",
              draft->source.text, ud_wording(&list), ud_quoted(first).text);
    ud_text_free(&list);
}

undula_status ud_bands_settle(const ud_reading *reading, const ud_job *job, ud_curve_draft *draft)
{
    uint16_t place[UD_MOST_BANDS] = {0}; /* from 1 */
    draft->band_names = ud_alloc(reading->bands.count + 1, sizeof *draft->band_names);
    if (!draft->band_names) return UNDULA_ENOMEM;
    for (size_t j = 0; j < draft->count; j++) {
        uint32_t band = draft->band[j];
        if (band == NO_BAND) continue;
        if (!place[band]) {
            draft->band_names[draft->band_count++] = ud_labels_word(&reading->bands, band);
            place[band] = (uint16_t)draft->band_count;
        }
        draft->band[j] = place[band] - 1U;
    }
    UD_TRY(check_wanted(reading, job, draft, place));
    if (!reading->splits && !reading->pools_knowingly && draft->band_count > 1)
        notice_pooling(job, draft);
    if (!reading->splits || (draft->band_count == 1 && !reading->splits_one_band))
        draft->band_count = 0;
    return UNDULA_OK;
}
