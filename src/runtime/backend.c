#include "runtime/backend.h"

#include <string.h>

#include "base/environment.h"
#include "base/wording.h"
#include "runtime/choice/site.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"

static const char *const host_names[] = {
    [UD_BACKEND_AUTO] = "auto",
    [UD_BACKEND_REFERENCE] = "reference|astropy",
    [UD_BACKEND_CPU] = "cpu|numba|numpy|finufft",
    [UD_BACKEND_GPU] = "gpu",
    [UD_BACKEND_HYBRID] = "hybrid",
};

static bool parse_driver(const char *name, ud_backend *out)
{
    char word[32];
    if (ud_format(word, sizeof word, "%s", name) >= (int)sizeof word) return false;
    char *colon = strchr(word, ':');
    if (colon) {
        *colon++ = '\0';
        size_t digits = strspn(colon, "0123456789");
        if (digits == 0 || digits > 6 || colon[digits]) return false;
        out->index = (int)strtol(colon, NULL, 10);
    }
    out->kind = UD_BACKEND_DRIVER;
    out->driver = ud_driver_named(word);
    return out->driver >= 0;
}

undula_status ud_backend_parse(const char *name, ud_backend *out)
{
    *out = (ud_backend){.kind = UD_BACKEND_AUTO, .index = -1, .origin = "backend"};
    if (!name) {
        name = ud_environment("UNDULA_BACKEND");
        if (!name) return UNDULA_OK;
        out->origin = "UNDULA_BACKEND";
    }
    for (; out->kind < UD_COUNT(host_names); out->kind++)
        if (ud_find_word(host_names[out->kind], name) >= 0) return UNDULA_OK;
    if (parse_driver(name, out)) return UNDULA_OK;
    return ud_fail_because(
        UNDULA_EINVAL, "backend",
        "%s is '%s'; use auto, cpu, gpu, hybrid, reference, opencl, cuda, hip or metal, "
        "the last four with a device's number if you like, as in opencl:1",
        out->origin, ud_quoted(name).text);
}

/* A GPU before anything else, and one with its own memory before one that shares the host's. */
static int rank_of(const ud_device *device)
{
    return device->traits.is_gpu ? 2 - device->traits.shares_memory : 0;
}

static bool outranks(const ud_device *one, const ud_device *other)
{
    if (rank_of(one) != rank_of(other)) return rank_of(one) > rank_of(other);
    return one->traits.compute_units > other->traits.compute_units;
}

static bool is_on_offer(const ud_device_list *list, const ud_device *device)
{
    ud_site sites[UD_MAX_DEVICES];
    for (int i = 0; i < list->count; i++) sites[i] = ud_site_of_device(&list->devices[i]);
    return ud_site_is_for_this_rank(sites, (size_t)list->count, (size_t)(device - list->devices));
}

static ud_device *best_of(const ud_device_list *list)
{
    ud_device *best = NULL;
    for (ud_device *device = list->devices; device < list->devices + list->count; device++)
        if (is_on_offer(list, device) && (!best || outranks(device, best))) best = device;
    return best;
}

/* The best of a driver's GPUs that come after `last`, which may be NULL. */
static ud_device *next_of(const ud_device_list *list, const ud_device *last)
{
    ud_device *best = NULL;
    for (ud_device *device = list->devices; device < list->devices + list->count; device++) {
        bool later = !last || outranks(last, device) || (!outranks(device, last) && device > last);
        if (device->traits.is_gpu && later && is_on_offer(list, device) &&
            (!best || outranks(device, best)))
            best = device;
    }
    return best;
}

ud_device *ud_next_gpu(const ud_device *last)
{
    for (int driver = last ? ud_driver_named(last->backend) : 0; driver < UD_DRIVER_COUNT;
         driver++, last = NULL) {
        const ud_device_list *list = ud_driver_devices(driver);
        ud_device *device = list->count ? next_of(list, last) : NULL;
        if (device) return device;
    }
    return NULL;
}

static undula_status refuse_gpu(void)
{
    ud_text reasons = {0};
    for (int driver = 0; driver < UD_DRIVER_COUNT; driver++) {
        const ud_device_list *list = ud_driver_devices(driver);
        ud_text_add(&reasons, "\n  %s: ", ud_driver_name(driver));
        if (list->count)
            ud_text_add(&reasons, "%s is not a GPU", list->devices[0].traits.name);
        else
            ud_text_add(&reasons, "%s", list->absence);
    }
    ud_error_set("backend", "backend gpu found no GPU; use auto or cpu%s", ud_wording(&reasons));
    ud_text_free(&reasons);
    return UNDULA_EBACKEND;
}

static undula_status named_device(const ud_backend *backend, ud_device **out)
{
    const ud_device_list *list = ud_driver_devices(backend->driver);
    const char *name = ud_driver_name(backend->driver);
    if (!list->count)
        return ud_fail_because(UNDULA_EBACKEND, "backend", "backend %s is unavailable: %s", name,
                               list->absence);
    if (backend->index >= list->count)
        return ud_fail_because(UNDULA_EBACKEND, "backend",
                               "there is no device %s:%d; the last is %s:%d (see `undula devices`)",
                               name, backend->index, name, list->count - 1);
    *out = backend->index < 0 ? best_of(list) : &list->devices[backend->index];
    return UNDULA_OK;
}

undula_status ud_backend_device(const ud_backend *backend, ud_device **out)
{
    *out = NULL;
    switch (backend->kind) {
    case UD_BACKEND_GPU: *out = ud_next_gpu(NULL); return *out ? UNDULA_OK : refuse_gpu();
    case UD_BACKEND_DRIVER: return named_device(backend, out);
    default: return UNDULA_OK;
    }
}
