#include "runtime/device.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "runtime/device_state.h"
#include "runtime/preparation.h"
#include "runtime/profile.h"

bool ud_device_orphaned(const ud_device *device)
{
    return device->process != getpid();
}

undula_status ud_device_check_process(const ud_device *device)
{
    if (!ud_device_orphaned(device)) return UNDULA_OK;
    return ud_fail(UNDULA_EBACKEND,
                   "%s was started before this process was forked, and cannot follow it; start "
                   "workers by 'spawn', or use backend cpu",
                   device->backend);
}

typedef struct ud_discard {
    struct ud_discard *next;
    void (*destroy)(void *context, void *native);
    void *native;
} ud_discard;

static void clear_discards(ud_device *device)
{
    while (device->discards) {
        ud_discard *first = device->discards;
        device->discards = first->next;
        first->destroy(device->context, first->native);
        ud_free(first);
    }
}

static void unlock(ud_device *device)
{
    uselocale(device->callers_locale);
    pthread_mutex_unlock(&device->lock);
}

undula_status ud_device_enter(ud_device *device)
{
    UD_TRY(ud_device_check_process(device));
    pthread_mutex_lock(&device->lock);
    device->callers_locale = ud_c_locale_enter();
    const ud_driver *driver = device->driver;
    undula_status status = UNDULA_OK;
    if (!device->context) {
        double start = ud_clock();
        status = driver->open(device->index, &device->context);
        device->opening_seconds = ud_note_preparation(start, 0);
    }
    if (!status && driver->enter) status = driver->enter(device->context);
    if (status)
        unlock(device);
    else
        clear_discards(device);
    return status;
}

undula_status ud_device_leave(ud_device *device, undula_status status)
{
    if (device->driver->leave) device->driver->leave(device->context);
    unlock(device);
    return status;
}

/* Freeing often comes after a failure, whose message must stand. */
typedef struct saved_error {
    const char *cause;
    char message[UD_MESSAGE_BYTES];
} saved_error;

static void save_error(saved_error *error)
{
    error->cause = undula_last_error_cause();
    memcpy(error->message, undula_last_error(), strlen(undula_last_error()) + 1);
}

static void restore_error(const saved_error *error)
{
    ud_error_set(error->cause, "%s", error->message);
}

void ud_device_discard(ud_device *device, void (*destroy)(void *context, void *native),
                       void *native)
{
    if (ud_device_orphaned(device)) return;
    saved_error error;
    save_error(&error);
    if (!ud_device_enter(device)) {
        destroy(device->context, native);
        ud_device_leave(device, UNDULA_OK);
        return;
    }
    ud_discard *later = ud_alloc(1, sizeof *later);
    if (later) {
        pthread_mutex_lock(&device->lock);
        *later = (ud_discard){device->discards, destroy, native};
        device->discards = later;
        pthread_mutex_unlock(&device->lock);
    }
    restore_error(&error);
}

const ud_device_traits *ud_device_traits_of(const ud_device *device)
{
    return &device->traits;
}

undula_status ud_device_finish(ud_device *device)
{
    UD_TRY(ud_device_enter(device));
    return ud_device_leave(device, device->driver->finish(device->context));
}

undula_status ud_device_flush(ud_device *device)
{
    if (!device->driver->flush) return UNDULA_OK;
    UD_TRY(ud_device_enter(device));
    return ud_device_leave(device, device->driver->flush(device->context));
}

bool ud_device_can_borrow(const ud_device *device)
{
    return device->traits.shares_memory && device->driver->borrow;
}

undula_status ud_device_begin_call(ud_device *device, double *start)
{
    UD_TRY(ud_device_enter(device));
    if (!ud_profile_followed()) return UNDULA_OK;
    undula_status status = device->driver->finish(device->context);
    *start = ud_clock();
    return status ? ud_device_leave(device, status) : UNDULA_OK;
}

undula_status ud_device_end_call(ud_device *device, undula_status status,
                                 const ud_device_call *call)
{
    ud_profile *profile = ud_profile_followed();
    if (profile && !status) status = device->driver->finish(device->context);
    if (profile && !status)
        ud_profile_add(profile, call->name, device, call->precision, 1, ud_clock() - call->start,
                       call->toil);
    return ud_device_leave(device, status);
}

static undula_status allocate(ud_buffer *buffer)
{
    ud_device *device = buffer->device;
    uint64_t room =
        UD_MIN(device->traits.max_buffer_bytes, device->traits.memory_bytes - device->bytes_in_use);
    if (buffer->bytes > room)
        return ud_fail(UNDULA_EUNSUPPORTED, "it needs a buffer of %s, and the device can give %s",
                       ud_bytes_label((double)buffer->bytes).text,
                       ud_bytes_label((double)room).text);
    UD_TRY(ud_spares_allocate(device, buffer->bytes, &buffer->native));
    device->bytes_in_use += buffer->bytes;
    return UNDULA_OK;
}

static undula_status enter_and_allocate(ud_buffer *buffer)
{
    UD_TRY(ud_device_enter(buffer->device));
    return ud_device_leave(buffer->device, allocate(buffer));
}

undula_status ud_buffer_create(ud_device *device, size_t bytes, ud_buffer **out)
{
    *out = NULL;
    ud_buffer *buffer = ud_alloc(1, sizeof *buffer);
    if (!buffer) return UNDULA_ENOMEM;
    *buffer = (ud_buffer){.device = device, .bytes = bytes};
    undula_status status = enter_and_allocate(buffer);
    if (status == UNDULA_EUNSUPPORTED) {
        bool freed = ud_plan_drop_idle(&device->plans);
        if (ud_plan_drop_idle(&device->fused_plans) || freed) status = enter_and_allocate(buffer);
    }
    if (status)
        ud_free(buffer);
    else
        *out = buffer;
    return status;
}

undula_status ud_buffer_upload(ud_device *device, const void *from, size_t bytes, ud_buffer **out)
{
    UD_TRY(ud_buffer_create(device, bytes, out));
    undula_status status = ud_buffer_write(*out, 0, from, bytes);
    if (status) {
        ud_buffer_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* Making room for it may free others, so it needs the device as a release does. */
static bool is_kept(const ud_buffer *buffer)
{
    ud_device *device = buffer->device;
    saved_error error;
    save_error(&error);
    if (ud_device_enter(device)) {
        restore_error(&error);
        return false;
    }
    bool kept = ud_spares_keep(device, buffer->bytes, buffer->native);
    ud_device_leave(device, UNDULA_OK);
    return kept;
}

void ud_buffer_destroy(ud_buffer *buffer)
{
    if (!buffer) return;
    ud_device *device = buffer->device;
    if (!is_kept(buffer)) ud_device_discard(device, device->driver->release, buffer->native);
    device->bytes_in_use -= buffer->bytes;
    ud_free(buffer);
}

static undula_status check_range(const ud_buffer *buffer, size_t at, size_t bytes)
{
    if (at <= buffer->bytes && bytes <= buffer->bytes - at) return UNDULA_OK;
    return ud_fail(UNDULA_EFAILED, "internal error: %zu bytes at %zu overrun a buffer of %zu",
                   bytes, at, buffer->bytes);
}

undula_status ud_buffer_write(ud_buffer *buffer, size_t at, const void *from, size_t bytes)
{
    if (!bytes) return UNDULA_OK;
    ud_device *device = buffer->device;
    ud_device_call call = {ud_transfers, .toil.bytes = (double)bytes};
    UD_TRY(check_range(buffer, at, bytes));
    UD_TRY(ud_device_begin_call(device, &call.start));
    return ud_device_end_call(
        device, device->driver->write(device->context, buffer->native, at, from, bytes), &call);
}

undula_status ud_buffer_read(ud_buffer *buffer, size_t at, void *to, size_t bytes)
{
    if (!bytes) return UNDULA_OK;
    ud_device *device = buffer->device;
    ud_device_call call = {ud_transfers, .toil.bytes = (double)bytes};
    UD_TRY(check_range(buffer, at, bytes));
    UD_TRY(ud_device_begin_call(device, &call.start));
    return ud_device_end_call(
        device, device->driver->read(device->context, buffer->native, at, to, bytes), &call);
}

undula_status ud_buffer_clear(ud_buffer *buffer, size_t at, size_t bytes)
{
    if (!bytes) return UNDULA_OK;
    ud_device *device = buffer->device;
    UD_TRY(check_range(buffer, at, bytes));
    UD_TRY(ud_device_enter(device));
    return ud_device_leave(device,
                           device->driver->clear(device->context, buffer->native, at, bytes));
}
