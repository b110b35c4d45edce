/* The units that tables give for their columns. */
#ifndef UD_FORMATS_UNITS_H
#define UD_FORMATS_UNITS_H

#include "formats/table.h"

typedef enum ud_unit_kind {
    UD_UNIT_UNKNOWN,
    UD_UNIT_TIME,
    UD_UNIT_MAGNITUDE,
    UD_UNIT_RATIO,
    UD_UNIT_FLUX
} ud_unit_kind;

/* Units of one kind and one base differ only by their size. */
typedef struct ud_unit {
    ud_unit_kind kind;
    ud_label base;     /* for a time, its own name in the plural */
    double per_base;   /* how many make the base, or a day */
    bool names_column; /* such as "mag", which heads columns too */
} ud_unit;

/* Takes brackets around it, and a factor before it as in "1e-3 mag". With a factor, whatever is
 * not known otherwise is a base of flux. */
ud_unit ud_unit_read(ud_cell text);
/* Whether a unit that is not known names a Julian date, as "BJD - 2457000, days" does, or is only a
 * stroke that stands for none. */
bool ud_unit_may_be_days(ud_cell text);

#endif
