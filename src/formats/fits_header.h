/* A look at a table's header before CFITSIO reads it, for the damage that it does not survive. */
#ifndef UD_FORMATS_FITS_HEADER_H
#define UD_FORMATS_FITS_HEADER_H

#include "formats/fits_file.h"

/* Of the extension that starts at this byte. Returns a status of CFITSIO's. */
int ud_fits_check_header(const ud_fits_file *file, uint64_t at);

#endif
