/* Every allocation of the library, and how much memory there is to allocate. */
#ifndef UD_BASE_MEMORY_H
#define UD_BASE_MEMORY_H

#include "base/status.h"

/* On failure or overflow these record a message and return NULL: return UNDULA_ENOMEM. Blocks are
 * aligned for any vector, and large ones ask for huge pages. */
void *ud_alloc(size_t count, size_t size);
void *ud_alloc_zeroed(size_t count, size_t size);
char *ud_copy_string(const char *bytes, size_t length);
void ud_free(const void *block); /* accepts NULL */
/* Gives a large block's pages back until they are next used. Any of its bytes may become zero. */
void ud_return_pages(void *block, size_t bytes);

/* Makes room for `needed` items in a list that starts NULL, by doubling. `list` is the address of
 * its pointer. Lists have malloc's alignment only. */
undula_status ud_grow(void *list, size_t *capacity, size_t needed, size_t size);

/* Both honour cgroup and address-space limits, and the share of other ranks on the machine. */
uint64_t ud_memory_total(void);
uint64_t ud_memory_available(void);

#endif
