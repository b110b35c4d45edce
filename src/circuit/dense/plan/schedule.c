#include "circuit/dense/plan/schedule.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/dense/plan/readiness.h"

/* The gates by which the next qubits to wake are chosen. */
#define WAKING_HORIZON 128
/* On a tile of fewer vectors, choosing them takes longer than it saves. */
#define WAKE_LATE_FROM_VECTOR_BITS 11

/* ---- Choosing a tile ---- */

/* Adds the lowest of `spare` until the tile is full. */
static uint64_t pad_tile(uint64_t tile, uint64_t spare, const ud_tiling *tiling)
{
    for (spare &= ~tile; spare && ud_bit_count(tile) < tiling->tile_bits;)
        tile |= ud_bit(ud_pop_bit(&spare));
    return tile;
}

/* First come, first served. */
static uint64_t grow_tile(ud_waiters waiting, const ud_tiling *tiling)
{
    uint64_t tile = ud_low_bits(tiling->run_bits);
    ud_barrier passed = {0};
    const ud_waiter *end = ud_horizon_of(waiting);
    for (const ud_waiter *gate = waiting.begin; gate < end; gate++) {
        if (ud_is_ready(gate, passed) && ud_bit_count(tile | gate->targets) <= tiling->tile_bits)
            tile |= gate->targets;
        else
            ud_pass_over(gate, &passed);
    }
    return tile;
}

/* From all qubits, drops the one that is least missed, again and again. This finds deep cones. */
static uint64_t shrink_tile(ud_waiters waiting, const ud_tiling *tiling)
{
    uint64_t tile = ud_low_bits(tiling->width);
    while (ud_bit_count(tile) > tiling->tile_bits) {
        uint64_t best = tile;
        int most = -1;
        for (uint64_t left = tile & ~ud_low_bits(tiling->run_bits); left;) {
            uint64_t smaller = tile ^ ud_bit(ud_pop_bit(&left));
            int work = ud_work_on(waiting, smaller);
            if (work < most) continue;
            most = work;
            best = smaller;
        }
        tile = best;
    }
    return tile;
}

/* Trades one qubit for another for as long as that gains work. */
static uint64_t improve_tile(ud_waiters waiting, const ud_tiling *tiling, uint64_t tile)
{
    int most = ud_work_on(waiting, tile);
    for (uint64_t start = 0; start != tile;) {
        start = tile;
        for (uint64_t inside = start & ~ud_low_bits(tiling->run_bits); inside;) {
            uint64_t rest = start ^ ud_bit(ud_pop_bit(&inside));
            for (uint64_t outside = ud_low_bits(tiling->width) & ~start; outside;) {
                uint64_t traded = rest | ud_bit(ud_pop_bit(&outside));
                int work = ud_work_on(waiting, traded);
                if (work <= most) continue;
                most = work;
                tile = traded;
            }
        }
    }
    return tile;
}

static uint64_t choose_tile(ud_waiters waiting, const ud_tiling *tiling, uint64_t filled)
{
    uint64_t all = ud_low_bits(tiling->width);
    if (tiling->tile_bits == tiling->width) return all;
    uint64_t tile = pad_tile(pad_tile(grow_tile(waiting, tiling), filled, tiling), all, tiling);
    if (!tiling->search) return tile;
    tile = improve_tile(waiting, tiling, tile);
    uint64_t other = improve_tile(waiting, tiling, shrink_tile(waiting, tiling));
    return ud_work_on(waiting, other) > ud_work_on(waiting, tile) ? other : tile;
}

/* ---- Choosing lanes ---- */

/* The qubits that will be targets last. One of the lowest, which is in a lane when the tile is
 * loaded, returns only if the next gate leaves no other, so that one exchange takes them home. */
static uint64_t choose_lanes(ud_waiters waiting, const ud_tiling *tiling, uint64_t tile,
                             uint64_t now)
{
    uint64_t lanes = (tile & ~ud_low_bits(tiling->lane_bits)) | now;
    uint64_t next = waiting.begin < waiting.end ? waiting.begin->targets : 0;
    lanes &= ~next;
    for (uint64_t spare = tile & ~next; ud_bit_count(lanes) < tiling->lane_bits;)
        lanes |= ud_bit(ud_pop_bit(&spare));
    int surplus = ud_bit_count(lanes) - tiling->lane_bits;
    const ud_waiter *end = ud_horizon_of(waiting);
    for (const ud_waiter *gate = waiting.begin; gate < end && surplus; gate++)
        for (uint64_t needed = gate->targets & lanes; needed && surplus; surplus--)
            lanes ^= ud_bit(ud_pop_bit(&needed));

    uint64_t chosen = lanes & now;
    for (lanes &= ~now; ud_bit_count(chosen) < tiling->lane_bits;)
        chosen |= ud_bit(ud_pop_bit(&lanes));
    return chosen;
}

/* ---- Passes ---- */

typedef struct scheduler {
    const ud_tiling *tiling;
    ud_schedule *schedule;
    ud_waiter *in_pass;
    ud_waiter *ordered, *ordered_end;
    uint64_t asleep;
} scheduler;

/* The sleeping targets of the ready gate that lets most work be done for each of them. */
static uint64_t choose_to_wake(ud_waiters waiting, uint64_t asleep)
{
    uint64_t best = 0;
    int most = -1;
    ud_barrier passed = {0};
    const ud_waiter *end = UD_MIN(waiting.end, waiting.begin + WAKING_HORIZON);
    for (const ud_waiter *gate = waiting.begin; gate < end; ud_pass_over(gate++, &passed)) {
        uint64_t woken = gate->targets & asleep;
        if (!woken || !ud_is_ready(gate, passed)) continue;
        int work = 2 * ud_work_on((ud_waiters){waiting.begin, (ud_waiter *)end}, ~asleep | woken) /
                   ud_bit_count(woken);
        if (work <= most) continue;
        most = work;
        best = woken;
    }
    return best;
}

/* Reorders a pass's gates so that qubits wake as late as they can. `spare` has room for them. */
static void wake_late(scheduler *s, ud_waiters pass, ud_waiter *spare)
{
    ud_waiter *first = pass.begin, *end = spare;
    for (;;) {
        end = ud_take_ready(&pass, ~s->asleep, end);
        uint64_t woken = choose_to_wake(pass, s->asleep);
        s->asleep &= ~woken;
        if (!woken) break;
    }
    memcpy(first, spare, (size_t)(end - spare) * sizeof *first);
}

static undula_status add_pass(scheduler *s, ud_waiters *waiting, uint64_t tile)
{
    ud_schedule *schedule = s->schedule;
    ud_waiters pass = {s->in_pass, ud_take_ready(waiting, tile, s->in_pass)};
    if (s->asleep && s->tiling->tile_bits - s->tiling->lane_bits >= WAKE_LATE_FROM_VECTOR_BITS)
        wake_late(s, pass, s->ordered_end);
    ud_stage stage = {true, tile, ud_low_bits(s->tiling->lane_bits), 0};
    do {
        stage.lanes = choose_lanes(pass, s->tiling, tile, stage.lanes);
        s->ordered_end = ud_take_ready(&pass, tile & ~stage.lanes, s->ordered_end);
        stage.end = (size_t)(s->ordered_end - s->ordered);
        UD_TRY(ud_grow(&schedule->stages, &schedule->stage_capacity, schedule->stage_count + 1,
                       sizeof stage));
        schedule->stages[schedule->stage_count++] = stage;
        stage.starts_pass = false;
    } while (pass.begin < pass.end);
    return UNDULA_OK;
}

static undula_status add_passes(scheduler *s, ud_waiters waiting, uint64_t *filled, bool fill)
{
    const ud_tiling *tiling = s->tiling;
    while (waiting.begin < waiting.end) {
        uint64_t tile = choose_tile(waiting, tiling, *filled);
        UD_TRY(add_pass(s, &waiting, tile));
        *filled |= tile;
    }
    uint64_t all = ud_low_bits(tiling->width);
    while (fill && *filled != all) {
        uint64_t tile = pad_tile(ud_low_bits(tiling->run_bits), all & ~*filled, tiling);
        tile = pad_tile(tile, all, tiling);
        UD_TRY(add_pass(s, &waiting, tile));
        *filled |= tile;
    }
    return UNDULA_OK;
}

undula_status ud_schedule_pieces(const ud_pieces *pieces, const ud_tiling *tiling, ud_start start,
                                 bool fill, ud_schedule *schedule)
{
    size_t count = pieces->count;
    schedule->filled = start.filled;
    schedule->order = ud_alloc(count + 1, sizeof *schedule->order);
    ud_waiter *entries = schedule->order ? ud_alloc(3 * count + 1, sizeof *entries) : NULL;
    if (!entries) return UNDULA_ENOMEM;
    for (size_t i = 0; i < count; i++) {
        uint64_t targets = ud_piece_targets(&pieces->items[i]);
        int width = ud_bit_count(targets);
        entries[i] = (ud_waiter){targets, ud_piece_reads(&pieces->items[i]), i, width * width};
    }
    scheduler s = {tiling,      schedule, entries + count, entries + 2 * count, entries + 2 * count,
                   start.asleep};
    undula_status status =
        add_passes(&s, (ud_waiters){entries, entries + count}, &schedule->filled, fill);
    for (size_t i = 0; !status && i < count; i++) schedule->order[i] = s.ordered[i].gate;
    ud_free(entries);
    return status;
}

void ud_schedule_free(ud_schedule *schedule)
{
    ud_free(schedule->order);
    ud_free(schedule->stages);
}
