/* A result as rows of CSV or a line of JSON. */
#ifndef UD_PERIOD_BATCH_ROWS_H
#define UD_PERIOD_BATCH_ROWS_H

#include "period/batch/batch_columns.h"

typedef struct ud_batch_result {
    const char *key, *file, *notices;
    const ud_batch_search *search;
    const undula_periodogram *periodogram;
    const undula_peaks *peaks;
    uint32_t checksum;
} ud_batch_result;

void ud_batch_put_header(ud_text *out, const ud_batch_layout *layout);
/* A row for each peak, and one for a curve that has none; or one wide row. */
void ud_batch_put_rows(ud_text *out, const ud_batch_layout *layout, const ud_batch_result *result);
/* The members of a JSON object, without its braces. */
void ud_batch_put_members(ud_text *out, const ud_batch_layout *layout,
                          const ud_batch_result *result);

#endif
