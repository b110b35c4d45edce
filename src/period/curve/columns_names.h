/* Finding a table's columns by name, and naming them in messages. */
#ifndef UD_PERIOD_COLUMNS_NAMES_H
#define UD_PERIOD_COLUMNS_NAMES_H

#include "formats/units.h"
#include "period/curve/curve.h"

#define UD_NO_COLUMN SIZE_MAX

/* Names match in any case, without a unit in brackets, and with '_' for spaces and hyphens. */
ud_label ud_column_stem(const char *name);
/* `names` are parted by spaces. */
bool ud_column_is(const ud_table_layout *layout, size_t column, const char *names);
/* The column that has the earliest of `names`. */
size_t ud_column_find(const ud_table_layout *layout, const char *names, bool numeric);
bool ud_column_name_holds(const ud_table_layout *layout, size_t column, const char *word);
/* The column that an option gives: by its exact name, its name in any case, its stem or its
 * number. Leaves *column alone if `wanted` is NULL. */
undula_status ud_column_take(const ud_table_layout *layout, const char *wanted, const char *option,
                             size_t *column);

/* As stated apart or else, in a file, in the column's name. Numbers in memory may have been
 * converted since they were named. */
ud_unit ud_column_unit(const ud_table_layout *layout, size_t column);
ud_unit ud_column_unit_in_name(const ud_table_layout *layout, size_t column);

ud_label ud_column_label(const ud_table_layout *layout, size_t column);

typedef bool (*ud_column_test)(const ud_table_layout *layout, size_t column);
/* Fails with the problem, the option that would mend it, and the columns that pass `serves`, or
 * all if that is NULL. */
undula_status ud_column_refuse(const ud_table_layout *layout, const char *problem,
                               const char *option, ud_column_test serves);

#endif
