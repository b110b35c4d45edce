/* Reading the entries of a column in memory. */
#ifndef UD_FORMATS_TABLE_COLUMNS_H
#define UD_FORMATS_TABLE_COLUMNS_H

#include "formats/table.h"

/* Where an entry is: `index` in the column, and `row` from 0 in the table of the file `source`,
 * which may be NULL. */
typedef struct ud_entry {
    const undula_column *column;
    size_t index;
    const char *source;
    size_t row;
} ud_entry;

/* A number is written into `room`. */
undula_status ud_entry_cell(const ud_entry *entry, ud_label *room, ud_cell *cell);
undula_status ud_entry_real(const ud_entry *entry, double *value);

#endif
