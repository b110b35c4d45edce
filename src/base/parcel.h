/* An object as bytes, which any later release reads on any machine: the name of its kind, a
 * version, its fields, and a CRC-32. The same calls write the fields and read them, so that a
 * layout is stated once: each returns the value that it was given, or else the one that it read.
 * After a failure they read zeros. */
#ifndef UD_BASE_PARCEL_H
#define UD_BASE_PARCEL_H

#include "base/text.h"

typedef struct ud_parcel {
    const char *kind; /* in words, such as "circuit" */
    uint64_t version;
    bool reads;
    undula_status status;
    ud_text written;
    const unsigned char *next, *end; /* of what is left to read */
} ud_parcel;

ud_parcel ud_parcel_start(const char *kind, uint64_t version);
/* Hands over the bytes, to be released with ud_free. */
undula_status ud_parcel_seal(ud_parcel *parcel, char **bytes, size_t *length);

/* It fails for bytes that are damaged, of another kind, or of a version after `newest`. */
ud_parcel ud_parcel_open(const char *kind, uint64_t newest, const char *bytes, size_t length);
undula_status ud_parcel_close(ud_parcel *parcel);

/* Both return whether the parcel is still sound. The second fails it unless `holds`, in writing
 * too, so that nothing is stored that could not be read. */
bool ud_parcel_note(ud_parcel *parcel, undula_status status);
bool ud_parcel_require(ud_parcel *parcel, bool holds);

uint64_t ud_parcel_number(ud_parcel *parcel, uint64_t value); /* small ones take less room */
uint64_t ud_parcel_below(ud_parcel *parcel, uint64_t value, uint64_t limit);
bool ud_parcel_flag(ud_parcel *parcel, bool value);
double ud_parcel_real(ud_parcel *parcel, double value);
/* Of items that follow, each of at least `bytes`, so that no more is allocated than can be filled.
 */
size_t ud_parcel_count(ud_parcel *parcel, size_t count, size_t bytes);
void ud_parcel_bytes(ud_parcel *parcel, void *bytes, size_t count);
void ud_parcel_reals(ud_parcel *parcel, double *values, size_t count);
/* What it reads lies in the parcel's bytes. It is never NULL. */
const char *ud_parcel_text(ud_parcel *parcel, const char *text);

#endif
