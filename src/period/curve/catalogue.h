/* The light curves of one table, told apart by the column that the option id_column names.
 *
 * Opening reads the table once, and groups its points by id in a scratch file. Memory holds only
 * the ids, and any curve can then be fetched, from any thread and in any order. */
#ifndef UD_PERIOD_CATALOGUE_H
#define UD_PERIOD_CATALOGUE_H

#include "period/curve/curve.h"

typedef struct ud_catalogue ud_catalogue;

/* These report progress from 0 to 1, and give `job` the notices that concern the whole table. They
 * keep no pointer to their arguments. The path "-" is standard input. */
undula_status ud_catalogue_open(ud_job *job, const char *path, ud_catalogue **out);
undula_status ud_catalogue_from_columns(ud_job *job, const undula_column *columns, size_t count,
                                        size_t rows, ud_catalogue **out);
undula_status ud_catalogue_from_parts(ud_job *job, size_t count, undula_table_part_fn next,
                                      void *context, ud_catalogue **out);
void ud_catalogue_close(ud_catalogue *catalogue); /* accepts NULL */

/* Curves are numbered in the order of their first rows. */
size_t ud_catalogue_count(const ud_catalogue *catalogue);
/* The id as the table writes it, valid until the catalogue closes. Rows without one have "", and
 * make a curve that fails. */
const char *ud_catalogue_key(const ud_catalogue *catalogue, size_t index);
/* A failure, such as a bad cell, is this curve's alone. Its notices go to `job`. Messages about the
 * curve start with its id. */
undula_status ud_catalogue_curve(const ud_catalogue *catalogue, const ud_job *job, size_t index,
                                 undula_light_curve **out);

#endif
