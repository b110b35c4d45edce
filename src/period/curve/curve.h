/* A light curve, and building one a point at a time. */
#ifndef UD_PERIOD_CURVE_H
#define UD_PERIOD_CURVE_H

#include "period/settings.h"

#define UD_MOST_BANDS 1024

typedef enum ud_domain { UD_DOMAIN_UNKNOWN = -1, UD_MAGNITUDE, UD_FLUX } ud_domain;

typedef struct ud_curve_settings {
    const char *time, *value, *error;
    int domain;
    const char *band, *bands, *quality, *id_column, *hdu;
} ud_curve_settings;

/* Whether a text option, which may be NULL, is this word in any case. */
bool ud_option_says(const char *text, const char *word);

/* The columns that a curve came from, in words; "" if it came from plain arrays. */
typedef struct ud_origin {
    char text[384];
} ud_origin;

void ud_origin_add(ud_origin *origin, const char *format, ...) UD_PRINTF(2, 3);

/* It owns three allocations: one from info.time, which has the values and errors too; info.band;
 * and info.band_names, with the names' letters after the pointers. */
struct undula_light_curve {
    undula_light_curve_info info;
    double first_time;
    bool is_constant; /* within each band */
    bool domain_is_assumed;
    atomic_size_t other_holders; /* results share their curve, and the last to go frees it */
    ud_label source;             /* what starts a message about it: "star.csv: ", or "" */
    ud_origin origin;
};

/* Start it zeroed but for the fields before the gap. */
typedef struct ud_curve_draft {
    ud_label source;
    ud_origin origin;
    ud_domain domain;
    bool has_errors, has_bands;
    bool times_are_single; /* they were stored as float32 */

    double *time, *value, *error;
    uint32_t *band;
    size_t count, capacity;
    const char **band_names; /* owned, unlike the names themselves */
    size_t band_count;       /* the curve has no bands while this is 0 */
    size_t not_finite, bad_errors, placeholders, flagged, other_bands; /* rows left out */
    size_t with_time, with_value; /* rows with a time, and with a value too */
    size_t doubtful;              /* rows kept in spite of a flag */
} ud_curve_draft;

undula_status ud_curve_reserve(ud_curve_draft *draft, const ud_job *job, size_t capacity);
/* Keeps the point if it is usable, and otherwise counts it. */
undula_status ud_curve_add(ud_curve_draft *draft, const ud_job *job, double time, double value,
                           double error, uint32_t band);
/* Leaves out the points where a number such as 99.99 stands for none. */
void ud_curve_drop_placeholders(ud_curve_draft *draft);
/* Adds whole arrays; `error` is NULL unless the draft has errors. */
undula_status ud_curve_add_arrays(ud_curve_draft *draft, const ud_job *job,
                                  const undula_array *time, const undula_array *value,
                                  const undula_array *error);
/* Releases the draft. If `status` is UNDULA_OK it becomes *out, with a notice of rows left out. */
undula_status ud_curve_finish(ud_curve_draft *draft, const ud_job *job, undula_status status,
                              undula_light_curve **out);

/* As undula_light_curve_read, within a job that has begun. */
undula_status ud_curve_read(ud_job *job, const char *path, undula_light_curve **out);

/* Sets what follows from the points: the first time, the baseline and whether it is constant. */
undula_status ud_curve_measure(undula_light_curve *curve);

/* What starts a message about the curve in this file, which may be NULL. */
ud_label ud_curve_source(const char *file);

#endif
