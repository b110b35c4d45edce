/* From a backend's name to where a job runs. */
#ifndef UD_RUNTIME_BACKEND_H
#define UD_RUNTIME_BACKEND_H

#include "runtime/job.h"

typedef enum ud_backend_kind {
    UD_BACKEND_AUTO,
    UD_BACKEND_REFERENCE,
    UD_BACKEND_CPU,
    UD_BACKEND_GPU,
    UD_BACKEND_HYBRID,
    UD_BACKEND_DRIVER
} ud_backend_kind;

typedef struct ud_backend {
    ud_backend_kind kind;
    int driver;
    int index;          /* of the device; -1 for the driver's best */
    const char *origin; /* who asked for it */
} ud_backend;

/* `name` is the option's value, or NULL to go by UNDULA_BACKEND and then "auto". */
undula_status ud_backend_parse(const char *name, ud_backend *out);

/* Whether it leaves the choice of device to the runtime, as "auto" and "gpu" do. */
static inline bool ud_backend_is_chosen(const ud_backend *backend)
{
    return backend->kind == UD_BACKEND_AUTO || backend->kind == UD_BACKEND_GPU;
}

/* The device that `backend` stands for, whatever its record; NULL if it stands for no one device.
 */
undula_status ud_backend_device(const ud_backend *backend, ud_device **out);

/* The next best GPU after `last`, the best after NULL, and NULL after the worst. A driver is
 * started only once those before it have no more. */
ud_device *ud_next_gpu(const ud_device *last);

#endif
