#include "runtime/spare_buffers.h"

#include <string.h>

#include "runtime/device_state.h"

#define SHARE_OF_MEMORY 64 /* the spares hold at most one part in so many */
#define SIZES_TO_A_DOUBLING 8
#define LEAST_BYTES 256

/* Memory that is the host's too is quickly had, and counts against the host's budget. */
static size_t most_bytes(const ud_device *device)
{
    const ud_device_traits *traits = &device->traits;
    if (traits->shares_memory) return 0;
    return (size_t)UD_MIN(traits->memory_bytes / SHARE_OF_MEMORY, traits->max_buffer_bytes / 2);
}

/* Sizes that may be kept are rounded up, so that like jobs ask for the same ones. */
static size_t held_bytes(const ud_device *device, size_t bytes)
{
    if (bytes > most_bytes(device)) return bytes;
    size_t unit = LEAST_BYTES;
    while (unit * 2 * SIZES_TO_A_DOUBLING <= bytes) unit *= 2;
    return most_bytes(device) ? (UD_MAX(bytes, 1) + unit - 1) / unit * unit : bytes;
}

static void *remove_spare(ud_spare_buffers *spares, size_t index)
{
    void *native = spares->list[index].native;
    spares->bytes -= spares->list[index].bytes;
    memmove(&spares->list[index], &spares->list[index + 1],
            (--spares->count - index) * sizeof *spares->list);
    return native;
}

static void drop_oldest(ud_device *device)
{
    device->driver->release(device->context, remove_spare(&device->spares, 0));
}

undula_status ud_spares_allocate(ud_device *device, size_t bytes, void **native)
{
    ud_spare_buffers *spares = &device->spares;
    bytes = held_bytes(device, bytes);
    for (size_t i = spares->count; i-- > 0;) {
        if (spares->list[i].bytes != bytes) continue;
        *native = remove_spare(spares, i);
        return UNDULA_OK;
    }
    /* Some drivers promise memory that they turn out not to have. */
    if (device->bytes_in_use + spares->bytes + bytes > device->traits.memory_bytes / 2)
        ud_spares_drop(device);
    bytes = UD_MAX(bytes, 16);
    undula_status status = device->driver->allocate(device->context, bytes, native);
    if (status != UNDULA_EUNSUPPORTED || !ud_spares_drop(device)) return status;
    return device->driver->allocate(device->context, bytes, native);
}

bool ud_spares_keep(ud_device *device, size_t bytes, void *native)
{
    ud_spare_buffers *spares = &device->spares;
    bytes = held_bytes(device, bytes);
    if (!bytes || bytes > most_bytes(device)) return false;
    while (spares->count == UD_MOST_SPARES || spares->bytes + bytes > most_bytes(device))
        drop_oldest(device);
    spares->list[spares->count].native = native;
    spares->list[spares->count++].bytes = bytes;
    spares->bytes += bytes;
    return true;
}

bool ud_spares_drop(ud_device *device)
{
    bool had_any = device->spares.count > 0;
    while (device->spares.count) drop_oldest(device);
    return had_any;
}
