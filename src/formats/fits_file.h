/* An open FITS file. CFITSIO is given its bytes or its descriptor, and never its name, in which it
 * would look for filters, extensions and URLs. */
#ifndef UD_FORMATS_FITS_FILE_H
#define UD_FORMATS_FITS_FILE_H

#include "formats/cfitsio.h"
#include "formats/spool.h"
#include "formats/table_lines.h"

/* It must not move while it is open. */
typedef struct ud_fits_file {
    const ud_cfitsio *library;
    ud_fits *handle;
    const char *source;
    ud_spool spool;
    void *bytes; /* NULL if it is read through the descriptor */
    size_t size;
    int descriptor;
    uint64_t unpadded_size;
    bool is_ascii; /* the table that was found */
} ud_fits_file;

/* Reads what is left of `lines` into a zeroed `file`. Close it after a failure too, and before
 * `lines`. */
undula_status ud_fits_open(ud_fits_file *file, ud_lines *lines);
void ud_fits_close(ud_fits_file *file);

/* The rest are called between ud_cfitsio_enter and ud_cfitsio_leave. */

/* CFITSIO's status as ours. */
undula_status ud_fits_check(const ud_fits_file *file, int status);
/* A keyword of the current header, or "". */
ud_label ud_fits_text(const ud_fits_file *file, const char *key);
/* Moves to the table `hdu`, or to the first if that is NULL, and notes what its header and the
 * primary one say of the telescope and the times. */
undula_status ud_fits_find_table(ud_fits_file *file, const char *hdu, ud_table_layout *layout);

#endif
