/* The little that is used of CFITSIO, which is loaded on first use so that no other job pays for
 * it. Each function does nothing if *status is already set. */
#ifndef UD_FORMATS_CFITSIO_H
#define UD_FORMATS_CFITSIO_H

#include "base/status.h"

typedef struct ud_fits ud_fits;

enum { UD_FITS_VALUE_BYTES = 72, UD_FITS_IMAGE = 0, UD_FITS_ASCII_TABLE = 1 };
enum {
    UD_FITS_END_OF_FILE = 107,
    UD_FITS_READ_ERROR = 108,
    UD_FITS_NO_QUOTE = 205,
    UD_FITS_BAD_ORDER = 208,
    UD_FITS_BAD_COLUMN_COUNT = 216,
    UD_FITS_BAD_ROW_WIDTH = 241,
    UD_FITS_BAD_FORM = 261
};
enum {
    UD_FITS_BYTE = 11,
    UD_FITS_SIGNED_BYTE = 12,
    UD_FITS_LOGICAL = 14,
    UD_FITS_STRING = 16,
    UD_FITS_USHORT = 20,
    UD_FITS_LONG = 41,
    UD_FITS_FLOAT = 42,
    UD_FITS_ULONGLONG = 80,
    UD_FITS_LONGLONG = 81,
    UD_FITS_DOUBLE = 82
};

typedef struct ud_cfitsio {
    int (*open_memory)(ud_fits **file, const char *name, int mode, void **bytes, size_t *size,
                       size_t growth, void *(*reallocate)(void *, size_t), int *status);
    int (*open_file)(ud_fits **file, const char *path, int mode, int *status);
    int (*close)(ud_fits *file, int *status);
    int (*move_to)(ud_fits *file, int hdu_from_1, int *kind, int *status);
    int (*extent)(ud_fits *file, long long *header, long long *data, long long *end, int *status);
    int (*read_key)(ud_fits *file, int type, const char *name, void *value, char *comment,
                    int *status);
    int (*count_rows)(ud_fits *file, long long *rows, int *status);
    int (*count_columns)(ud_fits *file, int *columns, int *status);
    int (*column_type)(ud_fits *file, int column, int *type, long long *repeat, long long *width,
                       int *status);
    int (*read_column)(ud_fits *file, int type, int column, long long row, long long element,
                       long long count, void *values, char *missing, int *any_missing, int *status);
    int (*read_bytes)(ud_fits *file, long long row, long long first, long long count,
                      unsigned char *bytes, int *status);
    void (*describe)(int status, char *text);
    void (*clear_messages)(void);
    int (*is_reentrant)(void);
} ud_cfitsio;

/* `source` names the file that needs it. Calls must stand between ud_cfitsio_enter and _leave. */
undula_status ud_cfitsio_load(const char *source, const ud_cfitsio **out);
/* Opening and closing change tables that all files share, and need to be `alone`. Meanwhile
 * the locale is "C", and a fork waits, so no callback may run. */
void ud_cfitsio_enter(bool alone);
void ud_cfitsio_leave(void);

#endif
