/* Moving amplitudes: from the state to a tile and back, and between lanes and vectors. */
#include "circuit/dense/pass/tile.h"

#define AMPLITUDE_BYTES (2 * sizeof(real))
#define CACHE_LINE 64
/* How many vectors ahead of a load the state is prefetched. */
#define PREFETCH_VECTORS 32

/* The vectors that an exchange mixes are a group. Its members are numbered by the subsets of the
 * exchanged lane bits, which are constants wherever it matters, so a group stays in registers. */
#define EACH_MEMBER(member, lanes)                        \
    UD_UNROLL                                             \
    for (int member = 0; (member) < UD_LANES; (member)++) \
        if (!((member) & ~(lanes)))

#define LANES_CASE(lanes, call, argument)   \
    case lanes:                             \
        call((lanes) % UD_LANES, argument); \
        break;
#define LANES_CASES(first, call, argument)  \
    LANES_CASE(first, call, argument)       \
    LANES_CASE((first) + 1, call, argument) \
    LANES_CASE((first) + 2, call, argument) \
    LANES_CASE((first) + 3, call, argument)
/* Calls call(lanes, argument) with `lanes` as a constant. */
#define WITH_CONSTANT_LANES(lanes, call, argument) \
    switch ((lanes) % UD_LANES) {                  \
        LANES_CASES(0, call, argument)             \
        LANES_CASES(4, call, argument)             \
        LANES_CASES(8, call, argument)             \
        LANES_CASES(12, call, argument)            \
    default: break;                                \
    }

#define KEEP_LOW(lane, bit) ((lane) & (bit) ? UD_LANES + (lane) - (bit) : (lane))
#define KEEP_HIGH(lane, bit) ((lane) & (bit) ? UD_LANES + (lane) : (lane) + (bit))
#define TRADE_CASE(bit)                                         \
    case bit:                                                   \
        *low = vec_shuffle(a, b, KEEP_LOW, (bit) % UD_LANES);   \
        *high = vec_shuffle(a, b, KEEP_HIGH, (bit) % UD_LANES); \
        break;

/* Trades a bit of the lane number for the bit that tells two vectors apart. */
UD_INLINE void trade(vec *low, vec *high, int bit)
{
    vec a = *low, b = *high;
    switch (bit) {
        TRADE_CASE(1)
        TRADE_CASE(2)
        TRADE_CASE(4)
        TRADE_CASE(8)
    default: break;
    }
}

UD_INLINE void exchange_group(vec *group, int lanes)
{
    UD_UNROLL
    for (int level = 0; level < LANE_BITS; level++) {
        int bit = 1 << level;
        if (!(lanes & bit)) continue;
        EACH_MEMBER(member, lanes & ~bit) trade(&group[member], &group[member | bit], bit);
    }
}

/* A walk over a tile's groups, in the order of the state. All in bytes. */
typedef struct route {
    char *state, *tile;
    size_t state_member[UD_LANES], tile_member[UD_LANES];
    size_t state_groups;                      /* the bits that number the groups */
    size_t tile_toggle[UD_MAX_TILE_BITS + 1]; /* by the length of the carry in a group's number */
    size_t first_prefetch, unfilled;
    ud_complex factor;
    bool streams;
} route;

/* `qubit` has what each bit of the tile holds on the state's side of the exchange. */
static void find_route(const ud_tile_task *task, const ud_step *exchange, const uint8_t *qubit,
                       route *r)
{
    const ud_pass *pass = task->pass;
    *r = (route){
        .tile = task->tile, .unfilled = ~pass->filled * AMPLITUDE_BYTES, .factor = pass->factor};
    r->state = (char *)task->state + ud_deposit_bits(task->number, pass->outer) * AMPLITUDE_BYTES;
    uint64_t groups = pass->tile & ~ud_low_bits(LANE_BITS);
    for (int bit = 0; bit < LANE_BITS; bit++) {
        if (!(exchange->targets[0] >> bit & 1)) continue;
        int partner = ud_exchange_partner(exchange, bit);
        groups ^= ud_bit(qubit[partner]);
        for (int member = 0; member < UD_LANES; member++) {
            if (!(member >> bit & 1)) continue;
            r->state_member[member] += ud_bit(qubit[partner]) * AMPLITUDE_BYTES;
            r->tile_member[member] += offset_of(ud_bit(partner));
        }
    }
    r->state_groups = groups * AMPLITUDE_BYTES;
    r->first_prefetch =
        ud_deposit_bits(PREFETCH_VECTORS >> ud_bit_count(exchange->targets[0]), r->state_groups);
    for (int bit = LANE_BITS; bit < task->plan->tiling.tile_bits; bit++) {
        if (!(groups & ud_bit(qubit[bit]))) continue;
        int rank = ud_bit_count(groups & ud_low_bits(qubit[bit]));
        for (; rank <= UD_MAX_TILE_BITS; rank++) r->tile_toggle[rank] |= offset_of(ud_bit(bit));
    }
}

UD_INLINE void prefetch_vector(const char *at)
{
    for (size_t line = 0; line < sizeof(cvec); line += CACHE_LINE) __builtin_prefetch(at + line);
}

/* A tile's runs share a few cache sets, so they are gone again by the time it is stored. Streaming
 * whole lines saves reading them a second time. */
#if defined(UD_X86) && 2 * UD_VECTOR_BYTES >= CACHE_LINE
#define CAN_STREAM true
#define stream_vector UD_X86(stream)
#define end_streaming _mm_sfence
#else
#define CAN_STREAM false
#define stream_vector vec_store
#define end_streaming() (void)0
#endif

UD_INLINE void stream_complex(real *to, vec re, vec im)
{
    stream_vector(to, vec_shuffle(re, im, UD_LANE_WOVEN, 0));
    stream_vector(to + UD_LANES, vec_shuffle(re, im, UD_LANE_WOVEN, UD_LANES / 2));
}

UD_INLINE void load_groups(int lanes, const route *r)
{
    size_t from = 0, to = 0, ahead = r->first_prefetch, done = 0;
    do {
        vec re[UD_LANES], im[UD_LANES];
        EACH_MEMBER(member, lanes)
        {
            size_t at = from + r->state_member[member];
            re[member] = im[member] = vec_fill(0);
            if (at & r->unfilled) continue;
            prefetch_vector(r->state + ahead + r->state_member[member]);
            vec_load_complex((const real *)(r->state + at), &re[member], &im[member]);
        }
        exchange_group(re, lanes);
        exchange_group(im, lanes);
        EACH_MEMBER(member, lanes)
        {
            tile_put(r->tile, to + r->tile_member[member], (cvec){re[member], im[member]});
        }
        to ^= r->tile_toggle[ud_lowest_bit(++done)];
        ahead = ud_next_subset(ahead, r->state_groups);
        from = ud_next_subset(from, r->state_groups);
    } while (from);
}

UD_INLINE void store_groups(int lanes, const route *r)
{
    const cvec factor = cvec_fill(r->factor);
    const bool streams = CAN_STREAM && r->streams;
    size_t from = 0, to = 0, ahead = r->first_prefetch, done = 0;
    do {
        vec re[UD_LANES], im[UD_LANES];
        EACH_MEMBER(member, lanes)
        {
            cvec value = cvec_multiply(tile_get(r->tile, from + r->tile_member[member]), factor);
            re[member] = value.re;
            im[member] = value.im;
        }
        exchange_group(re, lanes);
        exchange_group(im, lanes);
        EACH_MEMBER(member, lanes)
        {
            char *at = r->state + r->state_member[member];
            if (streams) {
                stream_complex((real *)(at + to), re[member], im[member]);
                continue;
            }
            prefetch_vector(at + ahead);
            vec_store_complex((real *)(at + to), re[member], im[member]);
        }
        from ^= r->tile_toggle[ud_lowest_bit(++done)];
        ahead = ud_next_subset(ahead, r->state_groups);
        to = ud_next_subset(to, r->state_groups);
    } while (to);
}

static void load_tile(const ud_tile_task *task)
{
    uint8_t qubit[UD_MAX_TILE_BITS] = {0};
    uint64_t left = task->pass->tile;
    for (int bit = 0; left; bit++) qubit[bit] = (uint8_t)ud_pop_bit(&left);
    route r;
    find_route(task, &task->pass->enter, qubit, &r);
    WITH_CONSTANT_LANES(task->pass->enter.targets[0], load_groups, &r)
}

static void store_tile(const ud_tile_task *task)
{
    route r;
    find_route(task, &task->pass->leave, task->pass->stored_qubit, &r);
    r.streams = task->streams;
    WITH_CONSTANT_LANES(task->pass->leave.targets[0], store_groups, &r)
    if (task->streams) end_streaming();
}

typedef struct shuffle {
    char *tile;
    size_t member[UD_LANES], groups;
} shuffle;

UD_INLINE void exchange_groups(int lanes, const shuffle *s)
{
    size_t at = 0;
    do {
        vec group[UD_LANES];
        EACH_MEMBER(member, lanes) group[member] = *(vec *)(s->tile + at + s->member[member]);
        exchange_group(group, lanes);
        EACH_MEMBER(member, lanes) * (vec *)(s->tile + at + s->member[member]) = group[member];
        at = ud_next_subset(at, s->groups);
    } while (at);
}

static void exchange_lanes(const ud_tile_task *task, const ud_step *step)
{
    /* Real and imaginary parts are separate groups, which halves the registers needed. */
    uint64_t awake = tile_places(task) & ~asleep_in(task, step);
    shuffle r = {.tile = task->tile, .groups = offset_of(awake) | sizeof(vec)};
    for (int bit = 0; bit < LANE_BITS; bit++) {
        if (!(step->targets[0] >> bit & 1)) continue;
        size_t stride = offset_of(ud_bit(ud_exchange_partner(step, bit)));
        r.groups &= ~stride;
        for (int member = 0; member < UD_LANES; member++)
            if (member >> bit & 1) r.member[member] += stride;
    }
    WITH_CONSTANT_LANES(step->targets[0], exchange_groups, &r)
}

static double weigh(const void *amplitudes, size_t count)
{
    enum { SUMS = 16 };
    const real *parts = amplitudes;
    double sums[SUMS] = {0}, total = 0;
    for (size_t i = 0; i < 2 * count; i += SUMS) {
        UD_UNROLL
        for (int k = 0; k < SUMS; k++) sums[k] += (double)parts[i + k] * parts[i + k];
    }
    for (int k = 0; k < SUMS; k++) total += sums[k];
    return total;
}

const ud_transfer_loops UD_VARIANT(ud_circuit_transfer) = {LANE_BITS, load_tile, exchange_lanes,
                                                           store_tile, weigh};
