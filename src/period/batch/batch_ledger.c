#include "period/batch/batch_ledger.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "period/batch/batch_text.h"

bool ud_ledger_identify(const char *key, const char *file, ud_ledger_entry *curve)
{
    struct stat about;
    bool exists = *file && stat(file, &about) == 0 && S_ISREG(about.st_mode);
    uint64_t digests[] = {UINT64_C(0x243F6A8885A308D3), UINT64_C(0x13198A2E03707344)};
    for (size_t i = 0; i < UD_COUNT(digests); i++) {
        if (exists) digests[i] = ud_batch_mix(ud_batch_mix(digests[i], about.st_dev), about.st_ino);
        for (const char *at = key; *at; at++) digests[i] = ud_batch_mix(digests[i], (uint8_t)*at);
    }
    *curve = (ud_ledger_entry){digests[0], (uint32_t)digests[1], 0};
    return exists;
}

static uint64_t mix_real(uint64_t digest, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ud_batch_mix(digest, bits);
}

uint32_t ud_ledger_checksum(const undula_light_curve_info *curve)
{
    uint64_t times = 0, values = 0, errors = 0, bands = 0;
    for (size_t j = 0; j < curve->count; j++) {
        times = mix_real(times, curve->time[j]);
        values = mix_real(values, curve->value[j]);
        if (curve->error) errors = mix_real(errors, curve->error[j]);
        if (curve->band) bands = ud_batch_mix(bands, curve->band[j]);
    }
    const uint64_t parts[] = {times, values, errors, bands, (uint8_t)*curve->domain};
    uint64_t digest = 0;
    for (size_t i = 0; i < UD_COUNT(parts); i++) digest = ud_batch_mix(digest, parts[i]);
    return (uint32_t)(1 + digest % INT32_MAX);
}

ud_ledger_entry ud_ledger_version(ud_ledger_entry curve, uint32_t checksum)
{
    return (ud_ledger_entry){ud_batch_mix(curve.high, checksum), curve.low, 0};
}

/* The curve's entry, or the free one where it would go. */
static ud_ledger_entry *find(const ud_ledger *ledger, ud_ledger_entry curve)
{
    for (size_t place = curve.high;; place++) {
        ud_ledger_entry *entry = &ledger->entries[place & (ledger->capacity - 1)];
        if (!entry->marks || (entry->high == curve.high && entry->low == curve.low)) return entry;
    }
}

uint32_t ud_ledger_marks(const ud_ledger *ledger, ud_ledger_entry curve)
{
    return ledger->count ? find(ledger, curve)->marks : 0;
}

static undula_status enlarge(ud_ledger *ledger)
{
    ud_ledger larger = {.count = ledger->count, .capacity = UD_MAX(2 * ledger->capacity, 256)};
    larger.entries = ud_alloc_zeroed(larger.capacity, sizeof *larger.entries);
    if (!larger.entries) return UNDULA_ENOMEM;
    for (size_t i = 0; i < ledger->capacity; i++)
        if (ledger->entries[i].marks) *find(&larger, ledger->entries[i]) = ledger->entries[i];
    ud_free(ledger->entries);
    *ledger = larger;
    return UNDULA_OK;
}

undula_status ud_ledger_mark(ud_ledger *ledger, ud_ledger_entry curve, uint32_t marks)
{
    if (4 * ledger->count >= 3 * ledger->capacity) UD_TRY(enlarge(ledger));
    ud_ledger_entry *entry = find(ledger, curve);
    ledger->count += !entry->marks;
    curve.marks = entry->marks | marks;
    *entry = curve;
    return UNDULA_OK;
}

void ud_ledger_free(ud_ledger *ledger)
{
    ud_free(ledger->entries);
    *ledger = (ud_ledger){0};
}
