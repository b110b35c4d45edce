/* A device as the runtime's own files see it. */
#ifndef UD_RUNTIME_DEVICE_STATE_H
#define UD_RUNTIME_DEVICE_STATE_H

#include <pthread.h>
#include <sys/types.h>

#include "base/c_locale.h"
#include "runtime/plan_pool.h"
#include "runtime/spare_buffers.h"

struct ud_device {
    const ud_driver *driver;
    const char *backend; /* "opencl" */
    char selector[24];   /* "opencl:1" */
    int index;
    ud_device_traits traits;
    pid_t process;                   /* that started the driver */
    ud_plan_pool plans, fused_plans; /* their locks come before the one below */

    pthread_mutex_t lock; /* guards the rest, and every call of the driver */
    locale_t callers_locale;
    void *context;
    double opening_seconds;
    struct ud_program *programs;
    ud_spare_buffers spares;
    struct ud_discard *discards; /* what is still to be freed */

    _Atomic uint64_t bytes_in_use;
};

struct ud_buffer {
    ud_device *device;
    void *native;
    size_t bytes;
};

/* Locks the device, and opens it on first use. On failure it is not locked. Meanwhile the locale is
 * "C": in a Turkish one, compilers made from LLVM do not know their own flags. */
undula_status ud_device_enter(ud_device *device);
/* Unlocks it and returns `status`. */
undula_status ud_device_leave(ud_device *device, undula_status status);

/* The same two, around what a profile lists. */
typedef struct ud_device_call {
    const char *name;
    ud_precision precision;
    ud_toil toil;
    double start;
} ud_device_call;
undula_status ud_device_begin_call(ud_device *device, double *start);
undula_status ud_device_end_call(ud_device *device, undula_status status,
                                 const ud_device_call *call);

/* Calls `destroy`, one of the driver's, now or the next time that the device can be entered. */
void ud_device_discard(ud_device *device, void (*destroy)(void *context, void *native),
                       void *native);
/* A driver does not survive fork: its threads and its connection stay with the parent. */
bool ud_device_orphaned(const ud_device *device);
undula_status ud_device_check_process(const ud_device *device); /* the same, as an error */

void ud_device_drop_plan(ud_plan *plan);
ud_plan_pool ud_device_plan_pool(void);
ud_plan_pool ud_fused_plan_pool(void);

#endif
