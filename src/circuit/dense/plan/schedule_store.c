/* A schedule depends on which qubits each piece mixes and reads, and not on its numbers. */
#include <string.h>

#include "base/memory.h"
#include "circuit/dense/plan/schedule.h"

/* A new schedule takes the place of any with the same slot, and past the bytes, of all. */
#define SLOTS 256
#define MOST_BYTES (8 << 20)

/* All that a schedule depends on, as words. */
typedef struct key {
    uint64_t *words;
    size_t count, capacity;
} key;

typedef struct kept {
    key key;
    ud_schedule schedule;
} kept;

struct ud_schedule_store {
    kept *slots[SLOTS];
    size_t bytes;
    key wanted;
};

static size_t bytes_of(const kept *entry)
{
    return sizeof *entry + entry->key.capacity * (sizeof(uint64_t) + sizeof(size_t) / 2) +
           entry->schedule.stage_capacity * sizeof(ud_stage);
}

static void free_kept(kept *entry)
{
    ud_free(entry->key.words);
    ud_schedule_free(&entry->schedule);
    ud_free(entry);
}

static void empty_slot(ud_schedule_store *store, size_t slot)
{
    if (!store->slots[slot]) return;
    store->bytes -= bytes_of(store->slots[slot]);
    free_kept(store->slots[slot]);
    store->slots[slot] = NULL;
}

static void empty_all(ud_schedule_store *store)
{
    for (size_t slot = 0; store->bytes && slot < SLOTS; slot++) empty_slot(store, slot);
}

void ud_schedule_store_free(ud_schedule_store *store)
{
    if (!store) return;
    empty_all(store);
    ud_free(store->wanted.words);
    ud_free(store);
}

static undula_status write_key(const ud_pieces *pieces, const ud_tiling *tiling, ud_start start,
                               bool fill, key *to)
{
    const int sizes[] = {tiling->width,     tiling->tile_bits, tiling->run_bits,
                         tiling->lane_bits, tiling->search,    fill};
    to->count = 3 + 2 * pieces->count;
    UD_TRY(ud_grow(&to->words, &to->capacity, to->count, sizeof *to->words));
    to->words[0] = 0;
    for (size_t i = 0; i < UD_COUNT(sizes); i++) to->words[0] |= (uint64_t)sizes[i] << 8 * i;
    to->words[1] = start.filled;
    to->words[2] = start.asleep;
    for (size_t i = 0; i < pieces->count; i++) {
        to->words[3 + 2 * i] = ud_piece_targets(&pieces->items[i]);
        to->words[4 + 2 * i] = ud_piece_reads(&pieces->items[i]);
    }
    return UNDULA_OK;
}

static size_t slot_of(const key *of)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < of->count; i++)
        hash = ((hash >> 29) ^ hash ^ of->words[i]) * 0x9E3779B97F4A7C15;
    return (size_t)(hash >> 48) % SLOTS;
}

static bool is_same(const key *a, const key *b)
{
    return a->count == b->count && !memcmp(a->words, b->words, a->count * sizeof *a->words);
}

undula_status ud_schedule_find(ud_schedule_store **store, const ud_pieces *pieces,
                               const ud_tiling *tiling, ud_start start, bool fill,
                               const ud_schedule **schedule)
{
    if (!*store) *store = ud_alloc_zeroed(1, sizeof **store);
    ud_schedule_store *own = *store;
    if (!own) return UNDULA_ENOMEM;
    UD_TRY(write_key(pieces, tiling, start, fill, &own->wanted));
    size_t slot = slot_of(&own->wanted);
    if (!own->slots[slot] || !is_same(&own->slots[slot]->key, &own->wanted)) {
        kept *fresh = ud_alloc_zeroed(1, sizeof *fresh);
        if (!fresh) return UNDULA_ENOMEM;
        undula_status status = ud_schedule_pieces(pieces, tiling, start, fill, &fresh->schedule);
        if (status) {
            free_kept(fresh);
            return status;
        }
        fresh->key = own->wanted;
        own->wanted = (key){0};
        empty_slot(own, slot);
        if (own->bytes + bytes_of(fresh) > MOST_BYTES) empty_all(own);
        own->slots[slot] = fresh;
        own->bytes += bytes_of(fresh);
    }
    *schedule = &own->slots[slot]->schedule;
    return UNDULA_OK;
}
