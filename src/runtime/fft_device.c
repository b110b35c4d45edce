#include <math.h>

#include "base/memory.h"
#include "runtime/device_state.h"
#include "runtime/fft.h"
#include "runtime/line_fft.h"
#include "runtime/plan_pool.h"

struct ud_device_fft {
    ud_device *device;
    size_t bytes;
    ud_device_call call;
    ud_plan *plan;    /* the driver's */
    ud_line_fft *own; /* or the runtime's, which is too quickly made to need the pool */
};

ud_toil ud_fft_toil(const ud_fft_shape *shape)
{
    double bytes = (double)ud_fft_bytes(shape),
           points = bytes / 2 / (double)ud_real_bytes(shape->precision);
    return (ud_toil){2 * bytes * shape->rank, 5 * points * log2(points / (double)shape->batch)};
}

static undula_status make_plan(ud_plan *plan)
{
    ud_device *device = plan->key.device;
    UD_TRY(ud_device_enter(device));
    undula_status status;
    do status = device->driver->fft_create(device->context, &plan->key.shape, &plan->native);
    while (status == UNDULA_EUNSUPPORTED && ud_spares_drop(device));
    return ud_device_leave(device, status);
}

void ud_device_drop_plan(ud_plan *plan)
{
    ud_device *device = plan->key.device;
    ud_device_discard(device, device->driver->fft_destroy, plan->native);
}

ud_plan_pool ud_device_plan_pool(void)
{
    /* Few are kept, since a plan may hold a work buffer as large as its data. */
    return (ud_plan_pool){PTHREAD_MUTEX_INITIALIZER, make_plan, ud_device_drop_plan, 4, NULL};
}

/* Axes of one point change nothing, and not every library takes them. */
static ud_fft_shape squeeze(const ud_fft_shape *shape)
{
    ud_fft_shape squeezed = {.precision = shape->precision, .batch = UD_MAX(shape->batch, 1)};
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->size[axis] > 1) squeezed.size[squeezed.rank++] = shape->size[axis];
    return squeezed;
}

undula_status ud_device_fft_create(ud_device *device, const ud_fft_shape *shape,
                                   ud_device_fft **out)
{
    *out = NULL;
    ud_plan_key key = {.shape = squeeze(shape), .device = device};
    if (key.shape.rank == 0)
        return ud_fail(UNDULA_EUNSUPPORTED, "a device does not transform a single point");
    UD_TRY(ud_device_check_process(device));
    ud_device_fft *fft = ud_alloc(1, sizeof *fft);
    if (!fft) return UNDULA_ENOMEM;
    *fft =
        (ud_device_fft){.device = device,
                        .bytes = ud_fft_bytes(&key.shape),
                        .call = {"library FFT", shape->precision, .toil = ud_fft_toil(&key.shape)}};
    undula_status status = device->traits.has_fft
                               ? ud_plan_acquire(&device->plans, &key, &fft->plan)
                               : ud_line_fft_create(device, &key.shape, &fft->own);
    if (status)
        ud_free(fft);
    else
        *out = fft;
    return status;
}

undula_status ud_device_fft_run(ud_device_fft *fft, ud_buffer *buffer, ud_fft_direction direction)
{
    if (fft->bytes > buffer->bytes)
        return ud_fail(UNDULA_EFAILED, "internal error: a transform overruns its buffer");
    ud_device *device = fft->device;
    UD_TRY(ud_device_check_process(device));
    if (fft->own) return ud_line_fft_run(fft->own, buffer, direction);
    ud_device_call call = fft->call;
    UD_TRY(ud_device_begin_call(device, &call.start));
    return ud_device_end_call(
        device,
        device->driver->fft_run(device->context, fft->plan->native, buffer->native, direction),
        &call);
}

void ud_device_fft_destroy(ud_device_fft *fft)
{
    if (!fft) return;
    if (!ud_device_orphaned(fft->device)) ud_plan_release(&fft->device->plans, fft->plan);
    ud_line_fft_destroy(fft->own);
    ud_free(fft);
}
