/* A lock that a fork waits for, so that no child finds it held. */
#ifndef UD_BASE_FORK_LOCK_H
#define UD_BASE_FORK_LOCK_H

#include <pthread.h>

/* Defines the two functions, for the file that uses it. */
#define UD_FORK_SAFE_LOCK(lock, unlock)                               \
    static pthread_mutex_t lock##_mutex = PTHREAD_MUTEX_INITIALIZER;  \
    static void lock(void)                                            \
    {                                                                 \
        pthread_mutex_lock(&lock##_mutex);                            \
    }                                                                 \
    static void unlock(void)                                          \
    {                                                                 \
        pthread_mutex_unlock(&lock##_mutex);                          \
    }                                                                 \
    __attribute__((constructor)) static void lock##_across_fork(void) \
    {                                                                 \
        pthread_atfork(lock, unlock, unlock);                         \
    }

#endif
