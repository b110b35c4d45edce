/* Choosing the columns of a table that make a light curve. */
#ifndef UD_PERIOD_COLUMNS_H
#define UD_PERIOD_COLUMNS_H

#include "period/curve/columns_names.h"

/* In order of preference. */
#define UD_TIME_NAMES                                                                       \
    "bjd_tdb bjd hjd btjd bkjd mjd hmjd midpointmjdtai midpointtai obstime jd time date t " \
    "tmid_bjd barytime"

typedef struct ud_columns {
    size_t time, value;
    size_t error, band, id; /* or UD_NO_COLUMN */
    ud_domain domain;
} ud_columns;

/* By the options, else by the usual names, else by position. */
undula_status ud_columns_choose(const ud_job *job, const ud_table_layout *layout, bool wants_id,
                                ud_columns *columns);
/* Whether the column has a role. */
bool ud_columns_use(const ud_columns *columns, size_t column);
ud_origin ud_columns_describe(const ud_table_layout *layout, const ud_columns *columns);

/* In ATLAS's forced photometry, "err" is a flag. */
bool ud_column_is_atlas(const ud_table_layout *layout);

#endif
