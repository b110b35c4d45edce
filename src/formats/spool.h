/* Scratch bytes: in memory while they are few, and then in an unnamed file under TMPDIR. */
#ifndef UD_FORMATS_SPOOL_H
#define UD_FORMATS_SPOOL_H

#include "base/status.h"

#define UD_SPOOL_MEMORY_BYTES ((size_t)8 << 20)

/* Start it as {0}. */
typedef struct ud_spool {
    uint64_t size;
    char *memory;
    size_t capacity;
    bool on_disk;
    int file;
} ud_spool;

/* Writing past the end extends it. */
undula_status ud_spool_write(ud_spool *spool, uint64_t at, const void *bytes, size_t size);
/* Safe from many threads while none writes. */
undula_status ud_spool_read(const ud_spool *spool, uint64_t at, void *bytes, size_t size);
void ud_spool_free(ud_spool *spool);

#endif
