/* A light curve, and building one a point at a time. */
#ifndef UD_PERIOD_CURVE_H
#define UD_PERIOD_CURVE_H

#include "period/settings.h"

#define UD_MOST_BANDS 1024

typedef enum ud_domain { UD_DOMAIN_UNKNOWN = -1, UD_MAGNITUDE, UD_FLUX } ud_domain;

typedef struct ud_curve_settings {
    const char *time, *value, *error;
    int domain;
} ud_curve_settings;

/* The columns that a curve came from, in words; "" if it came from plain arrays. */
typedef struct ud_origin {
    char text[384];
} ud_origin;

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

/* Start it zeroed but for the first five fields. */
typedef struct ud_curve_draft {
    const char *source; /* a file's name, or NULL */
    ud_origin origin;
    ud_domain domain;
    bool has_errors;
    bool has_placeholders; /* whether a magnitude such as 99.99 stands for none */

    double *time, *value, *error;
    size_t count, capacity;
    size_t not_finite, bad_errors; /* rows left out */
} ud_curve_draft;

/* Keeps the point if it is usable, and otherwise counts it. */
undula_status ud_curve_add(ud_curve_draft *draft, const ud_job *job, double time, double value,
                           double error);
/* Adds whole arrays; `error` is NULL unless the draft has errors. */
undula_status ud_curve_add_arrays(ud_curve_draft *draft, const ud_job *job,
                                  const undula_array *time, const undula_array *value,
                                  const undula_array *error);
/* Releases the draft. If `status` is UNDULA_OK it becomes *out, with a notice of rows left out. */
undula_status ud_curve_finish(ud_curve_draft *draft, const ud_job *job, undula_status status,
                              undula_light_curve **out);

/* Sets what follows from the points: the first time, the baseline and whether it is constant. */
undula_status ud_curve_measure(undula_light_curve *curve);

/* What starts a message about the curve in this file, which may be NULL. */
ud_label ud_curve_source(const char *file);

#endif
