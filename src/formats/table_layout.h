/* Working out how a text table is laid out, from its first rows. */
#ifndef UD_FORMATS_TABLE_LAYOUT_H
#define UD_FORMATS_TABLE_LAYOUT_H

#include "formats/table_lines.h"

/* Leaves `lines` before the first row of data. Free the zeroed `layout` after a failure too. */
undula_status ud_layout_find(ud_lines *lines, ud_table_layout *layout, char *delimiter);

#endif
