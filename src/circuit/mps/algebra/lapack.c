#include "circuit/mps/algebra/lapack.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "runtime/module.h"

/* Every build of OpenBLAS has buffers for this many callers, and some fail beyond them. */
#define MOST_CALLERS 48
/* Of the panels that LAPACK works in. */
#define BLOCK 64
/* The addresses that OpenBLAS takes for a core: a stack, and buffers for its thread and ours. */
#define BYTES_OF_A_CORE 3e8

/* Fortran's, which hands over the length of each string last. */
static struct {
    void (*zgesdd)(const char *job, const int *m, const int *n, ud_complex *a, const int *lda,
                   double *s, ud_complex *u, const int *ldu, ud_complex *vt, const int *ldvt,
                   ud_complex *work, const int *lwork, double *rwork, int *iwork, int *info,
                   size_t);
    /* Only in OpenBLAS. */
    int (*get_threads)(void);
    void (*set_threads)(int count);
    const char *(*core_name)(void);
} lapack;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static char problem[256];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_room = PTHREAD_COND_INITIALIZER;
static int callers, forks, host_threads = 1;

static void *open_library(void)
{
    static const char *const names[] = {
#ifdef __APPLE__
        "/opt/homebrew/opt/openblas/lib/libopenblas.dylib",
        "/usr/local/opt/openblas/lib/libopenblas.dylib",
        "/System/Library/Frameworks/Accelerate.framework/Accelerate"
#else
        "libopenblas.so.0", "liblapack.so.3"
#endif
    };
    return ud_library_open("UNDULA_LAPACK", "openblas", names, UD_COUNT(names));
}

static bool find(void *library, const char *symbol_name, void *slot)
{
    void *symbol = dlsym(library, symbol_name);
    memcpy(slot, (void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

/* A child that was forked amid a call would keep OpenBLAS's locks, and our count of threads. */
static void wait_for_callers(void)
{
    pthread_mutex_lock(&lock);
    forks++;
    while (callers) pthread_cond_wait(&has_room, &lock);
    forks--;
}

static void admit_callers(void)
{
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(&has_room);
}

static void start_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    forks = 0;
}

/* OpenBLAS waits for ever, or ends the program, if it is refused addresses. */
static bool has_addresses(void)
{
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) || space.rlim_cur == RLIM_INFINITY) return true;
    double cores = (double)sysconf(_SC_NPROCESSORS_CONF);
    return (double)ud_memory_available() > 2 * BYTES_OF_A_CORE * cores;
}

static void load(void)
{
    if (!has_addresses()) {
        ud_format(problem, sizeof problem, "the limit on address space is too low");
        return;
    }
    void *library = open_library();
    if (!library || !find(library, "zgesdd_", (void *)&lapack.zgesdd)) {
        const char *reason = dlerror();
        ud_format(problem, sizeof problem, "%s", reason ? reason : "no reason given");
        return;
    }
    if (find(library, "openblas_get_num_threads", (void *)&lapack.get_threads))
        find(library, "openblas_set_num_threads", (void *)&lapack.set_threads);
    find(library, "openblas_get_corename", (void *)&lapack.core_name);
    pthread_atfork(wait_for_callers, admit_callers, start_child);
}

/* OpenBLAS has one count of threads for the whole process. It is 1 while any of our calls runs, and
 * otherwise what the program made it. */
static void enter(void)
{
    pthread_mutex_lock(&lock);
    while (forks || callers == MOST_CALLERS) pthread_cond_wait(&has_room, &lock);
    if (!callers++ && lapack.set_threads) {
        host_threads = lapack.get_threads();
        if (host_threads > 1) lapack.set_threads(1);
    }
    pthread_mutex_unlock(&lock);
}

static void leave(void)
{
    pthread_mutex_lock(&lock);
    if (!--callers && host_threads > 1) lapack.set_threads(host_threads);
    admit_callers();
}

/* LAPACK reads columns where we have rows, and so sees the transpose. Its left vectors are then our
 * right ones, in our layout. Some of OpenBLAS's kernels read a little beyond a matrix, so theirs
 * lie within `work`. */
undula_status ud_lapack_singular(ud_tensor *matrix, double *squares, ud_tensor *work, bool *is_done)
{
    size_t few = matrix->rows, many = matrix->columns, size = few * many;
    size_t complexes = 2 * few * few + size + (few + many) * (2 * BLOCK + 2);
    size_t reals = UD_MAX(5 * few * (few + 1), 2 * size + few * (2 * few + 1));
    pthread_once(&once, load);
    *is_done = false;
    if (!lapack.zgesdd || UD_MAX(complexes, reals) > INT_MAX) return UNDULA_OK;
    UD_TRY(ud_tensor_shape(work, 1, size + few * few + complexes + reals / 2 + 1 + 2 * few));
    ud_complex *copy = work->at, *others = copy + size, *scratch = others + few * few;
    double *real_scratch = (double *)(scratch + complexes);
    memcpy(copy, matrix->at, size * sizeof *copy);

    enter();
    int m = (int)many, n = (int)few, length = (int)complexes, info = 0;
    lapack.zgesdd("O", &m, &n, copy, &m, squares, others, &m, others, &n, scratch, &length,
                  real_scratch, (int *)(real_scratch + reals), &info, 1);
    leave();
    if (info) return UNDULA_OK;
    *is_done = true;
    memcpy(matrix->at, copy, size * sizeof *copy);
    for (size_t i = 0; i < few; i++) squares[i] *= squares[i];
    return UNDULA_OK;
}

/* OpenBLAS takes a processor that it does not know for one without AVX. */
static bool is_generic(void)
{
#ifdef __x86_64__
    return !strcasecmp(lapack.core_name(), "Prescott") && __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

void ud_lapack_explain(ud_job *job)
{
    pthread_once(&once, load);
    if (!lapack.zgesdd)
        ud_job_explain(job,
                       "singular values: by rotations, which are slow, as LAPACK was not loaded "
                       "(%s); install OpenBLAS, or set UNDULA_LAPACK to a library's path",
                       problem);
    else if (!lapack.core_name)
        ud_job_explain(job, "singular values: by the system's LAPACK");
    else
        ud_job_explain(job, "singular values: by OpenBLAS with its %s kernels%s",
                       lapack.core_name(),
                       is_generic() ? ", as it does not know this processor "
                                      "(OPENBLAS_CORETYPE=Haswell is faster)"
                                    : "");
}
