/* Buffers that a GPU's jobs have finished with, kept for the next ones, since its driver takes
 * longer to give and free memory than a small job takes to run. Work happens in order, so a buffer
 * can be given out again while its last user's work is still queued. */
#ifndef UD_RUNTIME_SPARE_BUFFERS_H
#define UD_RUNTIME_SPARE_BUFFERS_H

#include "runtime/device.h"

enum { UD_MOST_SPARES = 32 };

typedef struct ud_spare_buffers {
    struct {
        void *native;
        size_t bytes;
    } list[UD_MOST_SPARES]; /* the oldest first */
    size_t count, bytes;
} ud_spare_buffers;

/* With the device entered: the driver's `allocate` and `release`, by way of the spares. */
undula_status ud_spares_allocate(ud_device *device, size_t bytes, void **native);
/* False if the buffer is not kept, and so is the caller's to release. */
bool ud_spares_keep(ud_device *device, size_t bytes, void *native);
bool ud_spares_drop(ud_device *device); /* whether there were any */

#endif
