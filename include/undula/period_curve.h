/* Light curves: part of undula/period.h. */
#ifndef UNDULA_PERIOD_CURVE_H
#define UNDULA_PERIOD_CURVE_H

#include "undula/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

UNDULA_API undula_status undula_period_options_create(undula_options **out);

typedef struct undula_light_curve undula_light_curve;

/* Owned by its curve. Later releases may append fields. */
typedef struct undula_light_curve_info {
    size_t count; /* of the points kept, which stay in the order given */
    const double *time;
    const double *value;
    const double *error; /* NULL without errors */
    const char *domain;  /* "magnitude" or "flux" */
    double baseline;     /* the last time less the first */
    size_t band_count;   /* 0 unless the curve is split into bands */
    const char *const *band_names;
    const uint32_t *band; /* each point's place in band_names, or NULL */
} undula_light_curve_info;

typedef enum undula_column_type {
    UNDULA_COLUMN_OTHER = 0, /* it has no data here, and is an error to use */
    UNDULA_COLUMN_FLOAT32 = 1,
    UNDULA_COLUMN_FLOAT64 = 2,
    UNDULA_COLUMN_INT64 = 3,
    UNDULA_COLUMN_UINT64 = 4,
    UNDULA_COLUMN_TEXT = 5 /* entries are `const char *`, in UTF-8; NULL is missing */
} undula_column_type;

/* One column of a table in memory. Callers allocate it, so no release will add a field. */
typedef struct undula_column {
    const char *name;
    undula_column_type type;
    const void *data;       /* contiguous, in native byte order */
    const uint8_t *missing; /* NULL, or nonzero for each entry that has no value */
    const char *unit;       /* NULL, or such as "h", "mmag", "uJy" or "1e-3 W/m2" */
} undula_column;

/* Gives the next rows of a table that need not fit in memory, with the same columns each time, and
 * valid until the next call. It leaves *columns NULL at the end. A nonzero return stops the reading
 * with UNDULA_ECANCELLED. */
typedef int (*undula_table_part_fn)(void *context, const undula_column **columns, size_t *rows);

/* Copies real arrays of rank 1. `error` may be NULL, or one number for all points. Points with a
 * number that is not finite, or an error that is not positive, are left out with a notice. */
UNDULA_API undula_status undula_light_curve_create(const undula_array *time,
                                                   const undula_array *value,
                                                   const undula_array *error,
                                                   const undula_options *options,
                                                   undula_light_curve **out);
/* Picks its columns from a table's, by the options time, value, error and band or else by their
 * names. Each of the `count` columns has `rows` entries. */
UNDULA_API undula_status undula_light_curve_from_table(const undula_column *columns, size_t count,
                                                       size_t rows, const undula_options *options,
                                                       undula_light_curve **out);
/* The same for a text or FITS table in a file, packed with gzip or not; "-" is standard input. */
UNDULA_API undula_status undula_light_curve_read(const char *path, const undula_options *options,
                                                 undula_light_curve **out);
/* Makes one curve of several bands from curves that have none, and share a domain. */
UNDULA_API undula_status undula_light_curve_join(const char *const *names,
                                                 const undula_light_curve *const *bands,
                                                 size_t count, undula_light_curve **out);
/* The points of the band at `index` in band_names, as a curve without bands. */
UNDULA_API undula_status undula_light_curve_band(const undula_light_curve *curve, size_t index,
                                                 undula_light_curve **out);
UNDULA_API const undula_light_curve_info *
undula_light_curve_describe(const undula_light_curve *curve);
UNDULA_API void undula_light_curve_destroy(undula_light_curve *curve); /* accepts NULL */

#ifdef __cplusplus
}
#endif
#endif
