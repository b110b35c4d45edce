/* The formats of tables in files. Each takes over `lines`, which has read the file's start, if it
 * sets *out; and it may set that on failure too, for the caller to close. */
#ifndef UD_FORMATS_TABLE_FILES_H
#define UD_FORMATS_TABLE_FILES_H

#include "formats/table_lines.h"

undula_status ud_text_table_open(const ud_lines *lines, ud_table **out);
undula_status ud_fits_table_open(const ud_lines *lines, const char *hdu, ud_table **out);

#endif
