/* Turning the rows of a table into points, and points into a light curve. */
#ifndef UD_PERIOD_CURVE_READING_H
#define UD_PERIOD_CURVE_READING_H

#include "period/curve/columns.h"
#include "period/curve/curve_labels.h"

typedef enum ud_point_kind {
    UD_POINT_PLAIN,
    UD_POINT_DOUBTFUL, /* kept, though it has a quality flag of unknown meaning */
    UD_POINT_FLAGGED,
    UD_POINT_OTHER_BAND
} ud_point_kind;

typedef struct ud_point {
    double time, value, error;
    uint32_t curve; /* for a catalogue to set */
    uint16_t band;  /* in the reading's `bands` */
    uint16_t kind;
} ud_point;

/* How one table is read. It outlives the table. */
typedef struct ud_reading {
    ud_columns columns;
    ud_origin origin;
    double per_day, value_divisor, error_divisor;
    bool times_are_single, times_are_text;

    size_t flag_columns[2], flag_count;
    bool flags_are_words; /* true or false, or else numbers */
    uint64_t quality_mask;
    bool flags_are_unknown;
    ud_label quality_name;

    ud_labels bands;
    size_t bands_wanted; /* the first so many are those of the option; 0 for all */
    bool splits, splits_one_band;
    bool pools_knowingly;
} ud_reading;

/* Chooses the columns, with `wants_id` the id's too. Free the reading after a failure too. */
undula_status ud_reading_start(ud_reading *reading, const ud_job *job, const ud_table *table,
                               bool wants_id);
void ud_reading_free(ud_reading *reading);
/* The table's current row. */
undula_status ud_reading_point(ud_reading *reading, ud_table *table, ud_point *point);

/* `source` starts the messages about the curve. */
ud_curve_draft ud_reading_draft(const ud_reading *reading, ud_label source);
undula_status ud_reading_add(ud_curve_draft *draft, const ud_job *job, const ud_point *point);
/* As ud_curve_finish, and sees to the bands. */
undula_status ud_reading_finish(const ud_reading *reading, ud_curve_draft *draft, const ud_job *job,
                                undula_status status, undula_light_curve **out);

#endif
