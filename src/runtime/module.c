#include "runtime/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <link.h>
#endif

#include "base/environment.h"
#include "base/memory.h"
#include "runtime/host_copy.h"

static const ud_driver_host host = {UD_DRIVER_VERSION, ud_error_set,      ud_alloc_zeroed, ud_free,
                                    ud_text_append,    undula_last_error, ud_host_copy};

static char own_folder[PATH_MAX];

static const char *own_file(void)
{
    Dl_info about;
#ifdef __GLIBC__
    /* For a program, dladdr gives argv[0], which need not be a path. */
    struct link_map *object;
    if (!dladdr1(&host, &about, (void **)&object, RTLD_DL_LINKMAP)) return NULL;
    return *object->l_name ? object->l_name : "/proc/self/exe";
#else
    return dladdr(&host, &about) ? about.dli_fname : NULL;
#endif
}

/* On loading, since the library's path may be relative to a working folder that then changes. */
__attribute__((constructor)) static void find_own_folder(void)
{
    const char *file = own_file();
    char *slash = file && realpath(file, own_folder) ? strrchr(own_folder, '/') : NULL;
    *(slash ? slash : own_folder) = '\0';
}

static bool find_module(const char *name, char path[PATH_MAX])
{
    /* From the shared library, the installed program, the built one, and the Python package. */
    static const char *const places[] = {"undula", UD_MODULES_FROM_PROGRAM, "../lib/undula",
                                         "lib/undula"};
    for (size_t i = 0; *own_folder && i < UD_COUNT(places); i++) {
        ud_format(path, PATH_MAX, "%s/%s/%s.so", own_folder, places[i], name);
        if (access(path, F_OK) == 0) return true;
    }
    return false;
}

void *ud_library_open(const char *variable, const char *packed, const char *const *names,
                      size_t count)
{
    const int mode = RTLD_LAZY | RTLD_LOCAL;
    const char *chosen = ud_environment(variable);
    if (chosen) return dlopen(chosen, mode);
    char path[PATH_MAX];
    void *library = find_module(packed, path) ? dlopen(path, mode) : NULL;
    for (size_t i = 0; !library && i < count; i++) library = dlopen(names[i], mode);
    return library;
}

typedef struct opened {
    char path[PATH_MAX];
    void *module, *entry; /* which may be NULL */
} opened;

static undula_status open_module(const char *name, const char *entry, const char *build_remedy,
                                 const char *load_remedy, opened *out)
{
    if (!find_module(name, out->path))
        return ud_fail(UNDULA_EBACKEND, "this build has no %s driver; %s", name, build_remedy);
    out->module = dlopen(out->path, RTLD_NOW | RTLD_LOCAL);
    if (!out->module)
        return ud_fail(UNDULA_EBACKEND, "its driver does not load (%s); %s", dlerror(),
                       load_remedy);
    out->entry = dlsym(out->module, entry);
    return UNDULA_OK;
}

static undula_status refuse_version(const opened *found)
{
    dlclose(found->module);
    return ud_fail(UNDULA_EBACKEND, "%s belongs to another version of Undula; install it again",
                   found->path);
}

undula_status ud_module_load(const char *name, const char *build_remedy, const char *load_remedy,
                             const ud_driver **out)
{
    opened found;
    UD_TRY(open_module(name, UD_DRIVER_ENTRY, build_remedy, load_remedy, &found));
    ud_driver_entry_fn *entry;
    memcpy(&entry, &found.entry, sizeof entry);
    *out = entry ? entry(&host) : NULL;
    return *out && (*out)->version == UD_DRIVER_VERSION ? UNDULA_OK : refuse_version(&found);
}

undula_status ud_module_load_transport(const ud_transport **out)
{
    opened found;
    UD_TRY(open_module("mpi", UD_TRANSPORT_ENTRY,
                       "install MPI's headers (Debian: libopenmpi-dev) and build Undula again",
                       "install the MPI that it was built with (Debian: openmpi-bin)", &found));
    ud_transport_entry_fn *entry;
    memcpy(&entry, &found.entry, sizeof entry);
    const ud_transport *transport = entry ? entry(&host) : NULL;
    if (!transport || transport->version != UD_TRANSPORT_VERSION) return refuse_version(&found);
    *out = transport;
    return UNDULA_OK;
}
