/* A pool of workers per calling thread.
 *
 * A loop ends when its tasks are done, not when every worker has turned up, and whoever waits gives
 * the core away. OpenMP does neither: with it, two processes that share their cores and run loops
 * of a tenth of a millisecond each take nine times as long as on one thread apiece. */
#include "base/threads.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/monitor.h"

/* Waiting spins, then yields, and sleeps once that has cost many times what waking does. */
static const double SECONDS_SPINNING = 20e-6, SECONDS_AWAKE = 1e-3;

typedef struct bell {
    pthread_mutex_t lock;
    pthread_cond_t rung;
    atomic_int sleepers;
} bell;

typedef struct worker {
    struct pool *pool;
    pthread_t thread;
    int number;
    uint64_t last_turn;
} worker;

typedef struct pool {
    /* Odd while a loop is open. The loop's fields change only while it is even and nobody is in. */
    _Alignas(64) _Atomic uint64_t turn;
    atomic_int threads;
    atomic_bool closing;
    ud_task_fn task;
    void *context;
    size_t count;

    _Alignas(64) atomic_size_t next;
    atomic_int inside;

    _Alignas(64) bell opened, emptied;
    int worker_count;
    worker workers[UD_MAX_THREADS - 1];
} pool;

static pthread_key_t pool_key;
static bool has_pool_key;
static _Thread_local bool in_loop;

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void wait_until(bell *on, bool (*ready)(void *), void *subject)
{
    double start = ud_clock();
    for (;;) {
        if (ready(subject)) return;
        double waited = ud_clock() - start;
        if (waited > SECONDS_AWAKE) break;
        if (waited < SECONDS_SPINNING)
            relax();
        else
            sched_yield();
    }
    pthread_mutex_lock(&on->lock);
    on->sleepers++;
    while (!ready(subject)) pthread_cond_wait(&on->rung, &on->lock);
    on->sleepers--;
    pthread_mutex_unlock(&on->lock);
}

static void ring(bell *on)
{
    if (!on->sleepers) return;
    pthread_mutex_lock(&on->lock);
    pthread_mutex_unlock(&on->lock); /* so that a sleeper who has just looked is asleep by now */
    pthread_cond_broadcast(&on->rung);
}

static void take_tasks(pool *from, int number)
{
    for (;;) {
        size_t index = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed);
        if (index >= from->count) return;
        from->task(from->context, index, number);
    }
}

static bool is_wanted(const worker *self, uint64_t turn)
{
    return turn % 2 && turn != self->last_turn && self->number < self->pool->threads;
}

static bool is_called(void *subject)
{
    const worker *self = subject;
    return is_wanted(self, self->pool->turn) || self->pool->closing;
}

static void *serve(void *subject)
{
    worker *self = subject;
    pool *own = self->pool;
    in_loop = true;
    fesetenv(FE_DFL_ENV); /* not whatever mode its creator was in */
    while (!own->closing) {
        wait_until(&own->opened, is_called, self);
        own->inside++;
        uint64_t turn = own->turn;
        if (is_wanted(self, turn)) {
            self->last_turn = turn;
            take_tasks(own, self->number);
        }
        if (--own->inside == 0) ring(&own->emptied);
    }
    return NULL;
}

bool ud_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *subject)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) return false;
    pthread_attr_setstacksize(&attributes, stack_bytes);
    sigset_t blocked, before; /* the program's signals are for its own threads */
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    for (size_t i = 0; i < UD_COUNT(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool is_started = pthread_create(thread, &attributes, run, subject) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}

/* If the system refuses a thread, the loop makes do with fewer. */
static void hire(pool *own, int wanted)
{
    for (; own->worker_count < wanted; own->worker_count++) {
        worker *fresh = &own->workers[own->worker_count];
        *fresh = (worker){.pool = own, .number = own->worker_count + 1};
        if (!ud_thread_start(&fresh->thread, UD_WORKER_STACK_BYTES, serve, fresh)) break;
    }
}

static void close_pool(void *subject)
{
    pool *own = subject;
    own->closing = true;
    ring(&own->opened);
    for (int i = 0; i < own->worker_count; i++) pthread_join(own->workers[i].thread, NULL);
    ud_free(own);
}

/* The workers stay with the parent. */
static void forget_pool(void)
{
    if (!in_loop) ud_free(pthread_getspecific(pool_key));
    pthread_setspecific(pool_key, NULL);
}

static void create_pool_key(void)
{
    has_pool_key =
        !pthread_key_create(&pool_key, close_pool) && !pthread_atfork(NULL, NULL, forget_pool);
}

static pool *own_pool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_pool_key);
    if (!has_pool_key) return NULL;
    pool *own = pthread_getspecific(pool_key);
    if (own) return own;
    own = ud_alloc_zeroed(1, sizeof *own);
    if (!own) return NULL;
    own->opened = (bell){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
    own->emptied = (bell){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
    if (pthread_setspecific(pool_key, own) == 0) return own;
    ud_free(own);
    return NULL;
}

static bool is_empty(void *subject)
{
    return ((pool *)subject)->inside == 0;
}

void ud_parallel_for(int threads, size_t count, ud_task_fn task, void *context)
{
    threads = (int)UD_MIN((size_t)UD_MIN(UD_MAX(threads, 1), UD_MAX_THREADS), count);
    pool *own = threads > 1 && !in_loop ? own_pool() : NULL;
    if (!own) {
        for (size_t index = 0; index < count; index++) task(context, index, 0);
        return;
    }
    own->task = task;
    own->context = context;
    own->count = count;
    own->next = 0;
    own->threads = threads;
    own->turn++;
    ring(&own->opened);
    hire(own, threads - 1);

    in_loop = true;
    take_tasks(own, 0);
    in_loop = false;
    own->turn++;
    wait_until(&own->emptied, is_empty, own);
}
