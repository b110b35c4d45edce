/* The columns of a batch's rows. */
#ifndef UD_PERIOD_BATCH_COLUMNS_H
#define UD_PERIOD_BATCH_COLUMNS_H

#include "period/batch/batch_settings.h"

/* Every row has this column. It holds the layout and its version. */
#define UD_FORMAT_COLUMN "undula_format"

typedef enum ud_field {
    UD_FIELD_KEY,
    UD_FIELD_FILE,
    UD_FIELD_METHOD,
    UD_FIELD_BACKEND,
    UD_FIELD_PRECISION,
    UD_FIELD_N_SAMPLES,
    UD_FIELD_BASELINE,
    UD_FIELD_N_TRIALS,
    UD_FIELD_MIN_PERIOD,
    UD_FIELD_MAX_PERIOD,
    UD_FIELD_BEST_PERIOD,
    UD_FIELD_N_PEAKS,
    UD_FIELD_NOTICES,
    UD_FIELD_SETTINGS,
    UD_FIELD_CHECKSUM,
    UD_FIELD_FORMAT,
    /* Of a peak. */
    UD_FIELD_RANK,
    UD_FIELD_PERIOD,
    UD_FIELD_FREQUENCY,
    UD_FIELD_POWER,
    UD_FIELD_REFINED_PERIOD,
    UD_FIELD_PERIOD_ERROR,
    UD_FIELD_FLAGS,
    UD_FIELD_ECHO_OF,
    UD_FIELD_PREFERRED_PERIOD,
    /* Of a transit. */
    UD_FIELD_REFINED_T0,
    UD_FIELD_REFINED_DURATION,
    UD_FIELD_REFINED_DEPTH,
    UD_FIELD_EXTRA
} ud_field;

extern const char *const ud_field_names[UD_FIELD_EXTRA];

typedef struct ud_batch_column {
    char *name, *stem; /* "depth_2" and "depth" */
    ud_field field;
    size_t rank; /* in a wide row */
} ud_batch_column;

typedef struct ud_batch_layout {
    bool wide;
    size_t raw_points; /* 0 to leave the spectrum out */
    ud_batch_column *columns;
    size_t count, capacity;
} ud_batch_layout;

/* Adds the columns that the searches need and that it lacks. */
undula_status ud_batch_layout_complete(ud_batch_layout *layout, const ud_batch_searches *searches);
/* Adds a column of an older output. One that is not ours stays empty. */
undula_status ud_batch_layout_add(ud_batch_layout *layout, const char *name);
void ud_batch_layout_free(ud_batch_layout *layout);
const char *ud_batch_format_name(const ud_batch_layout *layout);

#endif
