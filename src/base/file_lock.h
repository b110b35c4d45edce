/* Advisory locks that stay with the process that took them. A plain flock would live on in every
 * child forked meanwhile, such as a pool's workers, and so shut out the next run. */
#ifndef UD_BASE_FILE_LOCK_H
#define UD_BASE_FILE_LOCK_H

#include <stdbool.h>
#include <stdio.h>

/* Never waits. Returns 0, EWOULDBLOCK if another holds it, or why the system has no locks. */
int ud_file_lock(int descriptor, bool is_shared);
/* Before closing the descriptor, whether or not it got its lock. */
void ud_file_unlock(int descriptor);
/* Unlocks and closes a stream, and leaves it NULL, which it may be already. */
void ud_file_close_locked(FILE **stream);

#endif
