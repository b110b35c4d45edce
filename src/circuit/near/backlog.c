#include "circuit/near/backlog.h"

#include <string.h>

#include "base/memory.h"
#include "circuit/bits.h"
#include "circuit/near/cost.h"

/* How far back a rotation looks for one to merge with. */
#define MERGING_REACH 128
#define VISITS_BETWEEN_CHECKS 65536

#define EACH_WORD(w, backlog, mask)                                          \
    for (uint64_t left_ = (mask); left_;)                                    \
        for (size_t w = (size_t)ud_pop_bit(&left_) * (backlog)->stretch,     \
                    end_ = UD_MIN(w + (backlog)->stretch, (backlog)->words); \
             w < end_; w++)

undula_status ud_near_backlog_open(ud_near_backlog *backlog, size_t words)
{
    backlog->words = words;
    backlog->most_seconds = INFINITY;
    backlog->stretch = ud_bit_words(words);
    UD_TRY(UD_LIST_ADD(backlog->bits, NULL, 2 * words));
    memset(backlog->bits.items, 0, 2 * words * sizeof(uint64_t));
    return UNDULA_OK;
}

void ud_near_backlog_close(ud_near_backlog *backlog)
{
    ud_free(backlog->axes.items);
    ud_free(backlog->bits.items);
    ud_free(backlog->vacant.items);
    ud_free(backlog->cone.items);
}

void ud_near_backlog_clear(ud_near_backlog *backlog)
{
    backlog->axes.count = backlog->vacant.count = 0;
    backlog->bits.count = 2 * backlog->words;
}

static undula_status add_place(ud_near_backlog *b, const ud_job *job, uint32_t *place)
{
    size_t size = 2 * b->words, places = b->bits.count / size;
    if (b->bits.count + size > b->bits.capacity) {
        double held = (double)places * (double)(size * sizeof(uint64_t) + sizeof(ud_near_axis));
        UD_TRY(ud_job_reserve_more(job, held, 3 * held, "the list of rotations",
                                   "use fewer qubits or gates"));
    }
    if (places >= b->vacant.capacity)
        UD_TRY(ud_grow(&b->vacant.items, &b->vacant.capacity, places + 1, sizeof(uint32_t)));
    *place = (uint32_t)places;
    return UD_LIST_ADD(b->bits, NULL, size);
}

undula_status ud_near_backlog_add(ud_near_backlog *backlog, const ud_job *job)
{
    ud_near_axis axis = {0};
    if (backlog->vacant.count)
        axis.place = backlog->vacant.items[--backlog->vacant.count];
    else
        UD_TRY(add_place(backlog, job, &axis.place));
    return UD_LIST_ADD(backlog->axes, &axis, 1);
}

undula_status ud_near_backlog_copy(ud_near_backlog *to, const ud_near_backlog *from,
                                   bool only_chosen, const ud_job *job)
{
    ud_near_backlog_clear(to);
    for (size_t i = 0; i < from->axes.count; i++) {
        ud_near_axis axis = from->axes.items[i];
        if (only_chosen && !axis.is_chosen && !axis.is_probe) continue;
        UD_TRY(ud_near_backlog_add(to, job));
        ud_near_axis *copy = ud_near_latest(to);
        memcpy(ud_near_bits(to, copy), ud_near_bits(from, &axis), 2 * to->words * sizeof(uint64_t));
        axis.place = copy->place;
        *copy = axis;
    }
    to->visits += from->axes.count + 4 * to->axes.count;
    return UNDULA_OK;
}

void ud_near_backlog_sweep(ud_near_backlog *backlog, size_t first)
{
    ud_near_axis *axes = backlog->axes.items;
    size_t kept = first;
    for (size_t i = first; i < backlog->axes.count; i++) {
        if (axes[i].is_done)
            backlog->vacant.items[backlog->vacant.count++] = axes[i].place;
        else
            axes[kept++] = axes[i];
    }
    backlog->axes.count = kept;
}

/* ---- Strings ---- */

static unsigned count_y(const ud_near_backlog *b, const ud_near_axis *axis)
{
    const uint64_t *x = ud_near_bits(b, axis), *z = x + b->words;
    unsigned count = 0;
    EACH_WORD(w, b, axis->occupied) count += (unsigned)ud_bit_count(x[w] & z[w]);
    return count;
}

void ud_near_axis_pull(ud_near_backlog *backlog, ud_near_axis *axis, const ud_tableau *tableau,
                       const ud_pauli_factor *factors, size_t count)
{
    ud_string string = {.x = ud_near_bits(backlog, axis)};
    string.z = string.x + backlog->words;
    ud_tableau_pull(tableau, factors, count, &string);
    axis->occupied = 0;
    for (size_t w = 0; w < backlog->words; w++)
        if (string.x[w] | string.z[w]) axis->occupied |= ud_bit((int)(w / backlog->stretch));
    axis->turns = (uint8_t)(2 * string.is_negative + count_y(backlog, axis));
}

void ud_near_spare_clear(ud_near_backlog *backlog)
{
    uint64_t *x = backlog->bits.items;
    EACH_WORD(w, backlog, backlog->spare.occupied) x[w] = x[backlog->words + w] = 0;
    backlog->spare = (ud_near_axis){0};
}

void ud_near_axis_append(ud_near_backlog *backlog, ud_near_axis *axis, uint32_t qubit,
                         unsigned letter)
{
    uint64_t *x = ud_near_bits(backlog, axis) + qubit / 64, *z = x + backlog->words;
    uint64_t bit = ud_bit((int)(qubit % 64));
    if (letter & UD_LETTER_X && *z & bit) axis->turns += 2;
    if (letter & UD_LETTER_X) *x ^= bit;
    if (letter & UD_LETTER_Z) *z ^= bit;
    axis->occupied |= ud_bit((int)(qubit / 64 / backlog->stretch));
}

ud_string ud_near_axis_string(const ud_near_backlog *backlog, const ud_near_axis *axis)
{
    uint64_t *x = ud_near_bits(backlog, axis);
    return (ud_string){x, x + backlog->words, (axis->turns - count_y(backlog, axis)) & 2};
}

static inline bool anticommute(const ud_near_backlog *b, const ud_near_axis *p,
                               const ud_near_axis *q)
{
    const uint64_t *own = ud_near_bits(b, p), *other = ud_near_bits(b, q);
    if (b->words == 1) return __builtin_parityll((own[0] & other[1]) ^ (own[1] & other[0]));
    uint64_t crossings = 0;
    EACH_WORD(w, b, p->occupied & q->occupied)
    crossings ^= (own[w] & other[b->words + w]) ^ (own[b->words + w] & other[w]);
    return __builtin_parityll(crossings);
}

static void multiply_by_spare(ud_near_backlog *b, ud_near_axis *axis)
{
    uint64_t *x = ud_near_bits(b, axis), *z = x + b->words, crossings = 0;
    const uint64_t *spare = b->bits.items;
    EACH_WORD(w, b, b->spare.occupied)
    {
        crossings ^= z[w] & spare[w];
        x[w] ^= spare[w];
        z[w] ^= spare[b->words + w];
    }
    axis->turns += b->spare.turns + 2 * __builtin_parityll(crossings);
    axis->occupied |= b->spare.occupied;
}

/* ---- Absorbing ---- */

void ud_near_backlog_turn(ud_near_backlog *backlog)
{
    for (size_t i = 0; i < backlog->axes.count; i++) {
        ud_near_axis *axis = &backlog->axes.items[i];
        if (axis->is_done || !anticommute(backlog, axis, &backlog->spare)) continue;
        multiply_by_spare(backlog, axis);
        axis->turns += 3;
        backlog->visits += 2;
    }
    backlog->visits += backlog->axes.count;
}

void ud_near_backlog_control(ud_near_backlog *backlog, uint32_t control)
{
    for (size_t i = 0; i < backlog->axes.count; i++) {
        ud_near_axis *axis = &backlog->axes.items[i];
        if (axis->is_done) continue;
        bool crosses = anticommute(backlog, axis, &backlog->spare);
        bool has_x = ud_get_bit(ud_near_bits(backlog, axis), control);
        if (has_x) multiply_by_spare(backlog, axis);
        if (crosses) ud_near_axis_append(backlog, axis, control, UD_LETTER_Z);
        axis->turns += 2 * (crosses && has_x);
    }
    backlog->visits += 2 * backlog->axes.count;
}

void ud_near_backlog_flip(ud_near_backlog *backlog, uint32_t qubit)
{
    for (size_t i = 0; i < backlog->axes.count; i++) {
        ud_near_axis *axis = &backlog->axes.items[i];
        axis->turns += ud_near_letter(backlog, axis, qubit) & UD_LETTER_Z;
    }
    backlog->visits += backlog->axes.count;
}

/* ---- Reordering ---- */

/* The spare holds every letter that any of the cone has. */
static bool may_cross_the_cone(const ud_near_backlog *b, const ud_near_axis *axis)
{
    const uint64_t *own = ud_near_bits(b, axis), *all = b->bits.items;
    if (b->words == 1) return (own[0] & all[1]) | (own[1] & all[0]);
    EACH_WORD(w, b, axis->occupied & b->spare.occupied)
    if ((own[w] & all[b->words + w]) | (own[b->words + w] & all[w])) return true;
    return false;
}

/* From both ends, as what it crosses is most often a probe or its nearest neighbour. */
static bool crosses_the_cone(ud_near_backlog *b, const ud_near_axis *axis)
{
    if (!may_cross_the_cone(b, axis)) return false;
    size_t i = 0, count = b->cone.count;
    for (; i < count; i++) {
        size_t place = i % 2 ? i / 2 : count - 1 - i / 2;
        if (anticommute(b, axis, &b->axes.items[b->cone.items[place]])) break;
    }
    b->visits += i;
    return i < count;
}

static undula_status check_time(ud_near_backlog *b, const ud_job *job)
{
    double seconds = (double)b->visits * UD_NEAR_VISIT_SECONDS;
    b->is_out_of_time = seconds > b->most_seconds;
    if (!b->is_out_of_time) return ud_near_poll(job);
    return ud_fail_because(UNDULA_ELIMIT, "effort", "ordering the rotations would take over %.2g s",
                           seconds);
}

undula_status ud_near_backlog_choose(ud_near_backlog *backlog, const ud_job *job, size_t *first)
{
    ud_near_backlog *b = backlog;
    if (b->cone.capacity < b->axes.count)
        UD_TRY(ud_grow(&b->cone.items, &b->cone.capacity, b->axes.count, sizeof(uint32_t)));
    ud_near_spare_clear(b);
    b->cone.count = 0;
    *first = b->axes.count;
    uint64_t checked = b->visits;
    for (size_t i = b->axes.count; i-- > 0;) {
        /* Rotations that commute with each other can take the square of their number. */
        if (b->visits > checked + VISITS_BETWEEN_CHECKS) {
            checked = b->visits;
            UD_TRY(check_time(b, job));
        }
        ud_near_axis *axis = &b->axes.items[i];
        axis->is_chosen = !axis->is_probe && crosses_the_cone(b, axis);
        if (!axis->is_chosen && !axis->is_probe) continue;
        b->cone.items[b->cone.count++] = (uint32_t)(*first = i);
        const uint64_t *own = ud_near_bits(b, axis);
        EACH_WORD(w, b, axis->occupied)
        {
            b->bits.items[w] |= own[w];
            b->bits.items[b->words + w] |= own[b->words + w];
        }
        b->spare.occupied |= axis->occupied;
    }
    b->visits += b->axes.count;
    return UNDULA_OK;
}

static size_t first_in_reach(const ud_near_backlog *b)
{
    return b->axes.count > MERGING_REACH ? b->axes.count - MERGING_REACH : 0;
}

static bool are_parallel(const ud_near_backlog *b, const ud_near_axis *p, const ud_near_axis *q)
{
    const uint64_t *own = ud_near_bits(b, p), *other = ud_near_bits(b, q);
    EACH_WORD(w, b, p->occupied | q->occupied)
    if (own[w] != other[w] || own[b->words + w] != other[b->words + w]) return false;
    return true;
}

ud_near_axis *ud_near_backlog_twin(ud_near_backlog *backlog)
{
    /* What passes out of reach is watched no more, and yet may come back within it. Probes seal
     * nothing, so that looking at a state leaves its frame as it was. */
    if (first_in_reach(backlog)) backlog->axes.items[first_in_reach(backlog) - 1].is_sealed = true;
    const ud_near_axis *latest = ud_near_latest(backlog);
    for (size_t i = backlog->axes.count - 1; i-- > first_in_reach(backlog); backlog->visits++) {
        ud_near_axis *axis = &backlog->axes.items[i];
        if (anticommute(backlog, axis, latest)) break;
        if (!axis->is_sealed && are_parallel(backlog, axis, latest)) return axis;
    }
    return NULL;
}

bool ud_near_backlog_is_open(const ud_near_backlog *backlog)
{
    for (size_t i = backlog->axes.count; i-- > first_in_reach(backlog);)
        if (!backlog->axes.items[i].is_sealed) return true;
    return false;
}

void ud_near_backlog_seal(ud_near_backlog *backlog)
{
    ud_near_axis *axes = backlog->axes.items;
    for (size_t i = first_in_reach(backlog); i < backlog->axes.count; i++, backlog->visits++)
        if (!axes[i].is_sealed) axes[i].is_sealed = anticommute(backlog, &axes[i], &backlog->spare);
}
