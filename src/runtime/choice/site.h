/* A *site* is a place where jobs run, as it can be known without starting its driver. */
#ifndef UD_RUNTIME_CHOICE_SITE_H
#define UD_RUNTIME_CHOICE_SITE_H

#include "base/cpu.h"
#include "runtime/device.h"

#define UD_MOST_SITES 16
#define UD_NO_DRIVER (-1)

/* It is stored as it stands, and has no padding. */
typedef struct ud_site {
    uint64_t id; /* changes with the device, its driver and its limits */
    uint64_t memory_bytes;
    int32_t driver, index; /* the CPU has UD_NO_DRIVER */
    uint32_t max_group_size, compute_units;
    uint8_t is_gpu, has_double, can_borrow, is_eager;
    char name[60];
} ud_site;

ud_site ud_site_of_cpu(ud_isa isa);
ud_site ud_site_of_device(const ud_device *device);
bool ud_site_is_sound(const ud_site *site);
ud_label ud_site_selector(const ud_site *site); /* "cpu", "opencl:1" */

/* The devices that are remembered, with those of every driver that has started as they now are. */
size_t ud_sites_known(ud_site sites[UD_MOST_SITES]);
/* Starts its driver. NULL if the device is gone, or is another. */
ud_device *ud_site_wake(const ud_site *site);

/* Of equal devices, the ranks on a machine have one each in turn, and no other unless it is named.
 */
bool ud_site_is_for_this_rank(const ud_site *sites, size_t count, size_t which);

#endif
