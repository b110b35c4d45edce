#include "formats/cfitsio.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/text.h"
#include "runtime/module.h"

static pthread_rwlock_t turn = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local locale_t callers_locale;
static ud_cfitsio functions;
static bool loaded, reentrant;
static char problem[256];

static void *open_library(void)
{
    static const char *const names[] = {
#ifdef __APPLE__
        "/opt/homebrew/lib/libcfitsio.dylib", "/usr/local/lib/libcfitsio.dylib",
        "/opt/local/lib/libcfitsio.dylib"
#else
        "libcfitsio.so.10", "libcfitsio.so.9", "libcfitsio.so.8", "libcfitsio.so.7", "libcfitsio.so"
#endif
    };
    return ud_library_open("UNDULA_CFITSIO", "cfitsio", names, UD_COUNT(names));
}

static void load(void)
{
    const struct {
        const char *name;
        void *slot;
    } symbols[] = {
        {"ffomem", (void *)&functions.open_memory},
        {"ffdkopn", (void *)&functions.open_file},
        {"ffclos", (void *)&functions.close},
        {"ffmahd", (void *)&functions.move_to},
        {"ffghadll", (void *)&functions.extent},
        {"ffgky", (void *)&functions.read_key},
        {"ffgnrwll", (void *)&functions.count_rows},
        {"ffgncl", (void *)&functions.count_columns},
        {"ffeqtyll", (void *)&functions.column_type},
        {"ffgcf", (void *)&functions.read_column},
        {"ffgtbb", (void *)&functions.read_bytes},
        {"ffgerr", (void *)&functions.describe},
        {"ffcmsg", (void *)&functions.clear_messages},
        {"fits_is_reentrant", (void *)&functions.is_reentrant},
    };
    void *library = open_library();
    loaded = library != NULL;
    for (size_t i = 0; loaded && i < UD_COUNT(symbols); i++) {
        void *symbol = dlsym(library, symbols[i].name);
        memcpy(symbols[i].slot, (void *)&symbol, sizeof symbol);
        loaded = symbol != NULL;
    }
    const char *reason = loaded ? NULL : dlerror();
    if (reason) ud_format(problem, sizeof problem, "%s", reason);
    reentrant = loaded && functions.is_reentrant();
}

undula_status ud_cfitsio_load(const char *source, const ud_cfitsio **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *out = loaded ? &functions : NULL;
    if (loaded) return UNDULA_OK;
    return ud_fail(UNDULA_EFAILED,
                   "%s is a FITS file, and CFITSIO could not be loaded to read it (%s); install it "
                   "(apt-get install libcfitsio-dev, or brew install cfitsio), or set "
                   "UNDULA_CFITSIO to the library's path",
                   source, problem);
}

void ud_cfitsio_enter(bool alone)
{
    if (alone || !reentrant)
        pthread_rwlock_wrlock(&turn);
    else
        pthread_rwlock_rdlock(&turn);
    callers_locale = ud_c_locale_enter();
}

void ud_cfitsio_leave(void)
{
    uselocale(callers_locale);
    pthread_rwlock_unlock(&turn);
}

static void wait_for_readers(void)
{
    ud_cfitsio_enter(true);
}

/* The lock knows its writer by a number that the child does not have. */
static void start_child(void)
{
    uselocale(callers_locale);
    turn = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(wait_for_readers, ud_cfitsio_leave, start_child);
}
