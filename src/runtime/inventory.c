/* The public list of devices. */
#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/option_value.h"
#include "base/threads.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "runtime/trust.h"

enum { MOST_ENTRIES = 2 + UD_DRIVER_COUNT * UD_MAX_DEVICES };

/* What a caller was given never changes, so each mismatch of a device gets an entry of its own. */
typedef struct marked_entry {
    undula_device_info info;
    ud_doubt mismatch;
    struct marked_entry *next;
} marked_entry;

static undula_device_info entries[MOST_ENTRIES];
static const ud_device *devices[MOST_ENTRIES];
static _Atomic(marked_entry *) marked[MOST_ENTRIES];
static size_t entry_count;

static const char UNTRIED[] =
    "this release has never run on such hardware; check it with `undula verify`";

static void add_host(void)
{
    static char name[64], refusal[256];
    undula_device_info host = {.backend = "reference",
                               .name = "plain C, 1 thread",
                               .available = 1,
                               .memory_bytes = ud_memory_total(),
                               .has_double = 1,
                               .shares_memory = 1};
    entries[entry_count++] = host;

    host.backend = "cpu";
    host.name = name;
    ud_isa isa;
    int threads = ud_default_threads();
    if (ud_isa_choose(&isa)) {
        ud_format(refusal, sizeof refusal, "%s", undula_last_error());
        host.available = 0;
        host.reason = refusal;
    } else {
        ud_format(name, sizeof name, "%s, %d thread%s", ud_isa_name(isa), threads,
                  threads == 1 ? "" : "s");
        if (ud_find_word("sse2|avx2|avx512", ud_isa_name(isa)) < 0) host.caveat = UNTRIED;
    }
    entries[entry_count++] = host;
}

static bool is_untried(const ud_device *device)
{
    return device->traits.is_gpu && strcmp(device->backend, "cuda") != 0 &&
           !strstr(device->traits.name, "NVIDIA");
}

static void add_driver(int driver)
{
    const ud_device_list *list = ud_driver_devices(driver);
    if (!list->count)
        entries[entry_count++] = (undula_device_info){
            .backend = ud_driver_name(driver), .name = "", .reason = list->absence};
    for (int i = 0; i < list->count; i++) {
        const ud_device *device = &list->devices[i];
        devices[entry_count] = device;
        entries[entry_count++] =
            (undula_device_info){.backend = device->selector,
                                 .name = device->traits.name,
                                 .available = 1,
                                 .memory_bytes = device->traits.memory_bytes,
                                 .is_gpu = device->traits.is_gpu,
                                 .has_double = device->traits.has_double,
                                 .shares_memory = device->traits.shares_memory,
                                 .local_memory_bytes = device->traits.local_bytes,
                                 .caveat = is_untried(device) ? UNTRIED : NULL};
    }
}

static void take_inventory(void)
{
    add_host();
    for (int driver = 0; driver < UD_DRIVER_COUNT; driver++) add_driver(driver);
}

static const undula_device_info *with_mismatch(size_t index, const ud_doubt *mismatch)
{
    for (marked_entry *entry = atomic_load(&marked[index]); entry; entry = entry->next)
        if (strcmp(entry->mismatch.text, mismatch->text) == 0) return &entry->info;
    marked_entry *entry = ud_alloc(1, sizeof *entry);
    if (!entry) return &entries[index];
    *entry = (marked_entry){entries[index], *mismatch, atomic_load(&marked[index])};
    entry->info.mismatch = entry->mismatch.text;
    while (!atomic_compare_exchange_weak(&marked[index], &entry->next, entry)) continue;
    return &entry->info;
}

const undula_device_info *undula_device_describe(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_inventory);
    if (index >= entry_count) return NULL;
    if (!devices[index]) return &entries[index];
    ud_doubt mismatch = ud_trust_mismatch(devices[index]);
    return *mismatch.text ? with_mismatch(index, &mismatch) : &entries[index];
}
