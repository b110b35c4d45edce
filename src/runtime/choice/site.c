#include "runtime/choice/site.h"

#include <string.h>

#include "base/launch.h"
#include "runtime/cache.h"
#include "runtime/choice/store.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"

ud_site ud_site_of_cpu(ud_isa isa)
{
    ud_site site = {.id = 1 + (uint64_t)isa, .driver = UD_NO_DRIVER, .has_double = true};
    memcpy(site.name, ud_isa_name(isa), strlen(ud_isa_name(isa)));
    return site;
}

ud_site ud_site_of_device(const ud_device *device)
{
    const ud_device_traits *traits = &device->traits;
    char identity[512];
    ud_format(identity, sizeof identity, "%s\n%s\n%s", device->backend, traits->name,
              traits->toolchain);
    ud_site site = {.id = ud_hash_bytes(identity, strlen(identity)),
                    .memory_bytes = traits->memory_bytes,
                    .driver = ud_driver_named(device->backend),
                    .index = device->index,
                    .max_group_size = (uint32_t)traits->max_group_size,
                    .compute_units = traits->compute_units,
                    .is_gpu = traits->is_gpu,
                    .has_double = traits->has_double,
                    .can_borrow = ud_device_can_borrow(device),
                    .is_eager = traits->is_eager};
    memcpy(site.name, traits->name, strnlen(traits->name, sizeof site.name - 1));
    return site;
}

bool ud_site_is_sound(const ud_site *site)
{
    return site->driver >= 0 && site->driver < UD_DRIVER_COUNT && site->index >= 0 &&
           site->index < UD_MAX_DEVICES && !site->name[sizeof site->name - 1];
}

bool ud_site_is_for_this_rank(const ud_site *sites, size_t count, size_t which)
{
    ud_launch_place place = ud_launch_place_of_process();
    int earlier = 0, twins = 1;
    for (size_t i = 0; i < count; i++) {
        if (i == which || sites[i].driver != sites[which].driver ||
            strcmp(sites[i].name, sites[which].name) != 0)
            continue;
        earlier += i < which;
        twins++;
    }
    return place.local_count == 1 || earlier == place.local_rank % twins;
}

ud_label ud_site_selector(const ud_site *site)
{
    ud_label selector = {"cpu"};
    if (site->driver != UD_NO_DRIVER)
        ud_format(selector.text, sizeof selector.text, "%s:%d", ud_driver_name(site->driver),
                  site->index);
    return selector;
}

static size_t list_driver(int driver, ud_site *sites, size_t room)
{
    const ud_device_list *list = ud_driver_devices(driver);
    size_t count = UD_MIN((size_t)list->count, room);
    for (size_t i = 0; i < count; i++) sites[i] = ud_site_of_device(&list->devices[i]);
    return count;
}

size_t ud_sites_known(ud_site sites[UD_MOST_SITES])
{
    ud_site stored[UD_MOST_SITES];
    size_t stored_count = ud_store_sites(stored), count = 0;
    for (int driver = 0; driver < UD_DRIVER_COUNT; driver++) {
        ud_site *own = sites + count;
        size_t remembered = 0, room = UD_MOST_SITES - count;
        for (size_t i = 0; i < stored_count && remembered < room; i++)
            if (stored[i].driver == driver) own[remembered++] = stored[i];
        if (!ud_driver_has_started(driver)) {
            count += remembered;
            continue;
        }
        ud_site present[UD_MOST_SITES];
        size_t found = list_driver(driver, present, room);
        if (!ud_store_has_surveyed(driver) || found != remembered ||
            memcmp(present, own, found * sizeof *own) != 0)
            ud_store_put_sites(driver, present, found);
        memcpy(own, present, found * sizeof *own);
        count += found;
    }
    return count;
}

ud_device *ud_site_wake(const ud_site *site)
{
    const ud_device_list *list = ud_driver_devices(site->driver);
    if (site->index >= list->count) return NULL;
    ud_device *device = &list->devices[site->index];
    return ud_site_of_device(device).id == site->id ? device : NULL;
}
