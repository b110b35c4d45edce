/* Copies in the host's memory on the way to and from a device. One thread is several times slower
 * than the link to a GPU. */
#ifndef UD_RUNTIME_HOST_COPY_H
#define UD_RUNTIME_HOST_COPY_H

#include <stddef.h>

/* Sets how many threads the calling thread's copies may take, at first 1. Returns what it was. */
int ud_host_copy_threads(int threads);
void ud_host_copy(void *to, const void *from, size_t bytes);
/* Has the system supply the pages of new memory, which takes longer than filling them. */
void ud_host_touch(void *fresh, size_t bytes);

#endif
