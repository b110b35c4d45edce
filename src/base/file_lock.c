#include "base/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/status.h"

/* Each descriptor plus one. Any more are still unlocked for all, unless this process is killed. */
static atomic_int held[64];

static void replace_entry(int from, int to)
{
    for (size_t i = 0; i < UD_COUNT(held); i++)
        if (atomic_compare_exchange_strong(&held[i], &(int){from}, to)) return;
}

/* The numbers stay taken, since the child may yet close them. */
static void leave_to_parent(void)
{
    for (size_t i = 0; i < UD_COUNT(held); i++) {
        int descriptor = atomic_exchange(&held[i], 0) - 1;
        int nothing = descriptor < 0 ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (nothing < 0) continue;
        dup2(nothing, descriptor);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        close(nothing);
    }
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(NULL, NULL, leave_to_parent);
}

int ud_file_lock(int descriptor, bool is_shared)
{
    if (flock(descriptor, LOCK_NB | (is_shared ? LOCK_SH : LOCK_EX)) != 0) return errno;
    replace_entry(0, descriptor + 1);
    return 0;
}

void ud_file_unlock(int descriptor)
{
    flock(descriptor, LOCK_UN);
    replace_entry(descriptor + 1, 0);
}

void ud_file_close_locked(FILE **stream)
{
    if (!*stream) return;
    ud_file_unlock(fileno(*stream));
    fclose(*stream);
    *stream = NULL;
}
