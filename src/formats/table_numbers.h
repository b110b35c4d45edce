/* Reading the numbers that fill most tables, at a fraction of the cost of reading any number. */
#ifndef UD_FORMATS_TABLE_NUMBERS_H
#define UD_FORMATS_TABLE_NUMBERS_H

#include "formats/table.h"

/* Whether the whole cell is a number, as ud_scan_real has them, and with the same rounding. */
bool ud_cell_is_number(ud_cell cell, double *value);

#endif
