#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/launch.h"
#include "base/text.h"

enum { VECTOR_ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

static void *refuse(size_t count, size_t size)
{
    ud_error_set("", "out of memory: could not allocate %s",
                 ud_bytes_label((double)count * (double)size).text);
    return NULL;
}

void *ud_alloc(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return refuse(count, size);
    bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
    void *block;
    if (posix_memalign(&block, huge ? HUGE_PAGE : VECTOR_ALIGNMENT, UD_MAX(bytes, 1)))
        return refuse(count, size);
#ifdef MADV_HUGEPAGE
    if (huge) madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

void *ud_alloc_zeroed(size_t count, size_t size)
{
    void *block = ud_alloc(count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

char *ud_copy_string(const char *bytes, size_t length)
{
    char *copy = ud_alloc(length + 1, 1);
    if (!copy) return NULL;
    if (length) memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

void ud_free(const void *block)
{
    free((void *)block);
}

void ud_return_pages(void *block, size_t bytes)
{
    if (bytes >= 8 * (size_t)HUGE_PAGE) madvise(block, bytes - bytes % HUGE_PAGE, MADV_DONTNEED);
}

undula_status ud_grow(void *list, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity) return UNDULA_OK;
    size_t wanted = UD_MAX(needed, UD_MAX(2 * *capacity, 8)), bytes;
    void *block;
    memcpy(&block, list, sizeof block);
    bool fits = !__builtin_mul_overflow(wanted, size, &bytes) && bytes <= PTRDIFF_MAX;
    block = fits ? realloc(block, bytes) : NULL;
    if (!block) {
        refuse(wanted, size);
        return UNDULA_ENOMEM;
    }
    memcpy(list, &block, sizeof block);
    *capacity = wanted;
    return UNDULA_OK;
}

static double physical_bytes(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static double address_space_bytes(void)
{
    struct rlimit limit;
    bool limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return limited ? (double)limit.rlim_cur : INFINITY;
}

/* The ranks on a machine divide its memory. */
static double own_share(const ud_cgroup_limits *group)
{
    return fmin(physical_bytes(), group->memory_bytes) / ud_launch_place_of_process().local_count;
}

uint64_t ud_memory_total(void)
{
    ud_cgroup_limits group = ud_cgroup_read("");
    return (uint64_t)fmin(own_share(&group), address_space_bytes());
}

uint64_t ud_memory_available(void)
{
    double unused = 1024 * ud_system_number("/proc", "meminfo", "MemAvailable:", 0);
    double mapped = 1024 * fmax(ud_system_number("/proc/self", "status", "VmSize:", 0), 0);
    ud_cgroup_limits group = ud_cgroup_read("");
    double allowed = fmin(group.free_memory_bytes, address_space_bytes() - mapped);
    return (uint64_t)fmax(fmin(fmin(unused, own_share(&group)), allowed), 0);
}
