/* A result as rows of CSV or a line of JSON. */
#ifndef UD_PERIOD_BATCH_ROWS_H
#define UD_PERIOD_BATCH_ROWS_H

#include "period/batch_settings.h"

/* Every row has this column. It holds the layout and its version. */
#define UD_FORMAT_COLUMN "undula_format"

typedef struct ud_batch_result {
    const char *key, *file, *notices;
    const ud_batch_search *search;
    const undula_periodogram *periodogram;
    const undula_peaks *peaks;
} ud_batch_result;

typedef struct ud_batch_column ud_batch_column;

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

void ud_batch_put_header(ud_text *out, const ud_batch_layout *layout);
/* A row for each peak, and one for a curve that has none; or one wide row. */
void ud_batch_put_rows(ud_text *out, const ud_batch_layout *layout, const ud_batch_result *result);
/* The members of a JSON object, without its braces. */
void ud_batch_put_members(ud_text *out, const ud_batch_layout *layout,
                          const ud_batch_result *result);

#endif
