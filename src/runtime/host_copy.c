#include "runtime/host_copy.h"

#include <string.h>

#include "base/threads.h"

enum { COPY_BYTES = 256 << 10, LEAST_SHARED_BYTES = 1 << 20, MOST_COPIERS = 8 };
enum { TOUCH_BYTES = 2 << 20, PAGE_BYTES = 4096 };

typedef struct range {
    char *to;
    const char *from;
    size_t bytes;
} range;

static _Thread_local int allowed_threads = 1;

int ud_host_copy_threads(int threads)
{
    int before = allowed_threads;
    allowed_threads = threads;
    return before;
}

static void copy_piece(void *context, size_t index, int worker)
{
    (void)worker;
    const range *all = context;
    size_t at = index * COPY_BYTES;
    memcpy(all->to + at, all->from + at, UD_MIN(all->bytes - at, COPY_BYTES));
}

void ud_host_copy(void *to, const void *from, size_t bytes)
{
    int threads = bytes < LEAST_SHARED_BYTES ? 1 : UD_MIN(allowed_threads, MOST_COPIERS);
    ud_parallel_for(threads, (bytes + COPY_BYTES - 1) / COPY_BYTES, copy_piece,
                    &(range){to, from, bytes});
}

static void touch_piece(void *context, size_t index, int worker)
{
    (void)worker;
    const range *all = context;
    size_t end = UD_MIN(all->bytes, (index + 1) * TOUCH_BYTES);
    for (size_t at = index * TOUCH_BYTES; at < end; at += PAGE_BYTES) all->to[at] = 0;
}

void ud_host_touch(void *fresh, size_t bytes)
{
    if (allowed_threads > 1)
        ud_parallel_for(allowed_threads, (bytes + TOUCH_BYTES - 1) / TOUCH_BYTES, touch_piece,
                        &(range){fresh, NULL, bytes});
}
