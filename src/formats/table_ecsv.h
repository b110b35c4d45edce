/* What the comments of an ECSV file say of its columns. */
#ifndef UD_FORMATS_TABLE_ECSV_H
#define UD_FORMATS_TABLE_ECSV_H

#include "formats/table_sample.h"

/* Sets the units if the sample is ECSV. The layout has its names, from the line `header`. */
undula_status ud_ecsv_keep_units(const ud_sample *s, size_t header, ud_table_layout *layout);

#endif
