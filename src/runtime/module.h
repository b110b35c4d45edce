/* Finding and loading a driver's module, or a library that few jobs need. */
#ifndef UD_RUNTIME_MODULE_H
#define UD_RUNTIME_MODULE_H

#include "runtime/ranks/transport.h"

/* Looks beside the library or program that holds this code, and nowhere else. The remedies are for
 * a module that was not built and for one whose vendor's libraries are missing. */
undula_status ud_module_load(const char *name, const char *build_remedy, const char *load_remedy,
                             const ud_driver **out);
undula_status ud_module_load_transport(const ud_transport **out);

/* The library whose path is in this environment variable. Without that, the first to load of the
 * copy that a wheel has `packed` among the modules, and the system's `names`. If it returns NULL,
 * dlerror() says why. */
void *ud_library_open(const char *variable, const char *packed, const char *const *names,
                      size_t count);

#endif
