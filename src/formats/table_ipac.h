/* IPAC tables: up to four lines of names, types, units and nulls between bars, and below them rows
 * whose cells stand between the places of those bars. */
#ifndef UD_FORMATS_TABLE_IPAC_H
#define UD_FORMATS_TABLE_IPAC_H

#include "formats/table_cells.h"
#include "formats/table_lines.h"

typedef struct ud_ipac {
    size_t columns; /* 0 for any other table */
    size_t *bars;   /* one more than the columns */
    char **nulls;
} ud_ipac;

/* If `lines` hold an IPAC table, fills in the zeroed layout and `ipac`, and leaves the lines at the
 * first row. Otherwise leaves them where they were. Free `ipac` after a failure too. */
undula_status ud_ipac_open(ud_ipac *ipac, ud_lines *lines, ud_table_layout *layout);
/* Nulls become empty cells. */
undula_status ud_ipac_split(const ud_ipac *ipac, ud_cell line, ud_row *row);
void ud_ipac_free(ud_ipac *ipac);

#endif
