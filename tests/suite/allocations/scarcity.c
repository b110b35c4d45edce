#include "suite/allocations/scarcity.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <glob.h>
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zlib.h>

#include "support/testing.h"

/* NOLINTBEGIN(clang-diagnostic-reserved-*): the names are others' */
size_t __asan_get_alloc_stack(void *block, void **callers, size_t most, int *thread);
void __sanitizer_symbolize_pc(void *address, const char *format, char *out, size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static census *counted;
static struct {
    const place *at;
    uint32_t visits_left;
    bool lasts, has_failed;
} want;

extern char __executable_start, etext;

/* The sanitizer notes the stack of any block, far more quickly than backtrace finds it. But it goes
 * by frame pointers, which other libraries lack. Of their frames, only the innermost is kept. */
static __attribute__((noinline)) place this_place(bool is_foreign)
{
    enum { OWN_FRAMES = 4 }; /* the sanitizer's, this, is_refused and the wrapper */
    void *callers[2 * PLACE_DEPTH] = {0}, *probe = calloc(1, 1);
    if (is_foreign)
        backtrace(callers, UD_COUNT(callers));
    else
        __asan_get_alloc_stack(probe, callers, UD_COUNT(callers), &(int){0});
    free(probe);
    place here = {0};
    for (size_t i = OWN_FRAMES, depth = 0; i < UD_COUNT(callers) && depth < PLACE_DEPTH; i++) {
        if (depth && (callers[i] < (void *)&__executable_start || callers[i] > (void *)&etext))
            continue;
        here.callers[depth++] = callers[i];
        here.hash = 1000003 * here.hash + (uintptr_t)callers[i];
    }
    return here;
}

static void count(const place *here)
{
    size_t i = 0;
    while (i < counted->count && counted->places[i].hash != here->hash) i++;
    if (i == MOST_PLACES) fail_test("a job allocates in too many places");
    if (i == counted->count) counted->places[counted->count++] = *here;
    counted->places[i].visits++;
}

static __attribute__((noinline)) bool is_refused(bool is_foreign)
{
    pthread_mutex_lock(&lock);
    bool refused = want.has_failed && want.lasts;
    if (counted || (want.at && !want.has_failed)) {
        place here = this_place(is_foreign);
        if (counted)
            count(&here);
        else if (here.hash == want.at->hash && !want.visits_left--)
            refused = want.has_failed = true;
    }
    pthread_mutex_unlock(&lock);
    if (refused) errno = ENOMEM;
    return refused;
}

/* Jansson 2.14 drops a character, or crashes, if it cannot double its buffer for a long token. */
static void *allocate_for_jansson(size_t bytes)
{
    bool may_be_for_token = bytes >= 32 && !(bytes & (bytes - 1));
    return !may_be_for_token && is_refused(true) ? NULL : malloc(bytes);
}

void scarcity_count(census *into)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
    into->count = 0;
    counted = into;
}

void scarcity_begin(const place *at, uint32_t visit, bool lasts)
{
    json_set_alloc_funcs(allocate_for_jansson, free);
    want.at = at;
    want.visits_left = visit;
    want.lasts = lasts;
}

bool scarcity_end(void)
{
    pthread_mutex_lock(&lock);
    bool has_failed = want.has_failed;
    memset(&want, 0, sizeof want);
    counted = NULL;
    pthread_mutex_unlock(&lock);
    return has_failed;
}

void scarcity_print_place(const place *at)
{
    for (size_t i = 0; i < 8 && at->callers[i]; i++) {
        char name[256];
        __sanitizer_symbolize_pc(at->callers[i], "%f %s:%l", name, sizeof name);
        fprintf(stderr, "    in %s\n", name);
    }
}

/* ---- The wrappers, which cmake/Jobs.cmake lists too ---- */

#define WRAP(type, name, refusal, parameters, ...)                         \
    type __real_##name parameters;                                         \
    type __wrap_##name parameters;                                         \
    type __wrap_##name parameters                                          \
    {                                                                      \
        return is_refused(false) ? (refusal) : __real_##name(__VA_ARGS__); \
    }

WRAP(int, posix_memalign, ENOMEM, (void **out, size_t alignment, size_t bytes), out, alignment,
     bytes)
WRAP(void *, realloc, NULL, (void *block, size_t bytes), block, bytes)
WRAP(void *, mmap, MAP_FAILED,
     (void *at, size_t bytes, int access, int flags, int file, off_t offset), at, bytes, access,
     flags, file, offset)
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *subject),
     thread, attributes, run, subject)
WRAP(FILE *, fopen, NULL, (const char *path, const char *mode), path, mode)
WRAP(FILE *, fdopen, NULL, (int file, const char *mode), file, mode)
WRAP(DIR *, opendir, NULL, (const char *path), path)
WRAP(ssize_t, __getdelim, -1, (char **line, size_t *room, int end, FILE *stream), line, room, end,
     stream)
WRAP(int, glob, (*out = (glob_t){0}, GLOB_NOSPACE),
     (const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *out), pattern,
     flags, on_error, out)
WRAP(int, compress, Z_MEM_ERROR, (Bytef * out, uLongf *room, const Bytef *in, uLong length), out,
     room, in, length)

static void *allocate_for_zlib(void *context, unsigned items, unsigned size)
{
    (void)context;
    return is_refused(true) ? NULL : calloc(items, size);
}

int __real_inflateInit2_(z_stream *stream, int bits, const char *version, int size);
int __wrap_inflateInit2_(z_stream *stream, int bits, const char *version, int size);
int __wrap_inflateInit2_(z_stream *stream, int bits, const char *version, int size)
{
    stream->zalloc = allocate_for_zlib;
    return __real_inflateInit2_(stream, bits, version, size);
}

/* Waiting for the disk would be most of the test's time. */
int __wrap_fsync(int file);
int __wrap_fsync(int file)
{
    (void)file;
    return 0;
}
/* NOLINTEND(clang-diagnostic-reserved-*) */
