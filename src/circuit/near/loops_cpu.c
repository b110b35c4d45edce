/* Turns on one vector, and the other loops over long rows. */
#include "circuit/near/loops.h"

#include "base/simd.h"
#include "circuit/bits.h"

#if UD_REAL_BITS == 64

#define LANE_BITS (UD_LANES == 8 ? 3 : UD_LANES / 2)
/* A *bundle* of turns mixes vectors only in sets of eight, which stay in registers meanwhile. */
#define HELD_BITS 3
#define HELD (1 << HELD_BITS)
#define MOST_BUNDLED 32
/* With fewer vectors than this power of two, forming bundles costs more than it saves. */
#define LEAST_BUNDLED_BITS 6

void UD_VARIANT(ud_near_fly)(const ud_near_flock *flock);

#define LANE_NUMBER(lane, unused) (lane)
#define HALVES_OF(lane, unused) ((int64_t)(2 * (lane) + 1) << 32 | 2 * (lane))

/* What `permute` takes to bring lane l ^ x to lane l. */
UD_INLINE ivec order_for(uint64_t x)
{
    int64_t low = (int64_t)(x % UD_LANES);
#if defined(__x86_64__) && UD_LANES == 4
    return (ivec){UD_EACH_LANE(HALVES_OF, 0)} ^ (low << 33 | low << 1);
#else
    return (ivec){UD_EACH_LANE(LANE_NUMBER, 0)} ^ low;
#endif
}

UD_INLINE vec permute(vec value, ivec order)
{
#if defined(__x86_64__) && UD_LANES == 8
    return _mm512_permutexvar_pd((__m512i)order, value);
#elif defined(__x86_64__) && UD_LANES == 4
    return (vec)_mm256_permutevar8x32_ps((__m256)value, (__m256i)order);
#else
    return order[0] ? (vec){value[1], value[0]} : value;
#endif
}

#define LANE_SIGN(lane, z) (0x96 >> ((lane) & (z)) & 1 ? -1.0 : 1.0)
#define SIGNS(z)                   \
    {                              \
        UD_EACH_LANE(LANE_SIGN, z) \
    }
static const vec signs_by_z[] = {SIGNS(0), SIGNS(1), SIGNS(2), SIGNS(3),
                                 SIGNS(4), SIGNS(5), SIGNS(6), SIGNS(7)};

UD_INLINE void turn_alone(double *reals, int bits, const ud_near_turn *turn)
{
    const vec plus = signs_by_z[turn->z % UD_LANES] * turn->tangent, factors[2] = {plus, -plus};
    const ivec order = order_for(turn->x);
    const uint64_t end = ud_bit(bits), x = turn->x & -(uint64_t)UD_LANES, z = turn->z;
    if (!x) {
        for (uint64_t j = 0; j < end; j += UD_LANES) {
            vec own = vec_load(reals + j);
            vec_store(reals + j, own + factors[__builtin_parityll(j & z)] * permute(own, order));
        }
        return;
    }
    const uint64_t pivot = x & -x;
    const int across = __builtin_parityll(x & z);
    for (uint64_t j = 0; j < end; j = (j + pivot + UD_LANES) & ~pivot) {
        int sign = __builtin_parityll(j & z);
        vec own = vec_load(reals + j), other = vec_load(reals + (j ^ x));
        vec_store(reals + j, own + factors[sign] * permute(other, order));
        vec_store(reals + (j ^ x), other + factors[sign ^ across] * permute(own, order));
    }
}

/* Which lanes a turn mixes. Most need no shuffle across a vector, which is slow. */
enum { SAME_LANES, NEIGHBOURS, ANY_LANES };

typedef struct bundled {
    vec factors[3]; /* plus, minus, plus */
    ivec order;
    uint64_t z;
    uint8_t form;         /* HELD times which lanes it mixes, and then which vectors */
    uint8_t places[HELD]; /* of each vector's factor, in reals */
} bundled;

typedef struct bundle {
    uint64_t basis[HELD_BITS], pivots;
    int rank;
    uint64_t offsets[HELD];
    size_t count;
    bundled turns[MOST_BUNDLED];
} bundle;

/* Gives its coordinates in the basis, which it joins if it must, or -1 if there is no room. Each
 * vector of the basis is 0 on the highest bit of the earlier ones. */
UD_INLINE int place_in(bundle *b, uint64_t x)
{
    int place = 0;
    for (int i = 0; i < b->rank; i++) {
        if ((x ^ b->basis[i]) > x) continue;
        x ^= b->basis[i];
        place |= 1 << i;
    }
    if (!x) return place;
    if (b->rank == HELD_BITS) return -1;
    b->pivots |= ud_bit(63 - __builtin_clzll(x));
    b->basis[b->rank] = x;
    return place | 1 << b->rank++;
}

static void form_bundle(bundle *b, const ud_near_turn *turns, size_t count)
{
    b->rank = 0;
    b->pivots = 0;
    for (b->count = 0; b->count < count && b->count < MOST_BUNDLED; b->count++) {
        int place = place_in(b, turns[b->count].x & -(uint64_t)UD_LANES);
        if (place < 0) break;
        uint64_t lanes = turns[b->count].x % UD_LANES;
        b->turns[b->count].form = (uint8_t)(HELD * (lanes < ANY_LANES ? lanes : ANY_LANES) + place);
    }
    for (uint64_t x = UD_LANES; b->rank < HELD_BITS; x *= 2) place_in(b, x);
    b->offsets[0] = 0;
    for (int r = 1; r < HELD; r++)
        b->offsets[r] = b->offsets[r & (r - 1)] ^ b->basis[ud_lowest_bit((uint64_t)r)];
    for (size_t i = 0; i < b->count; i++) {
        bundled *turn = &b->turns[i];
        turn->factors[2] = turn->factors[0] = signs_by_z[turns[i].z % UD_LANES] * turns[i].tangent;
        turn->factors[1] = -turn->factors[0];
        turn->order = order_for(turns[i].x);
        turn->z = turns[i].z;
        for (int r = 0; r < HELD; r++)
            turn->places[r] = (uint8_t)(UD_LANES * __builtin_parityll(b->offsets[r] & turn->z));
    }
}

#define NEIGHBOUR(lane, unused) ((lane) ^ 1)

UD_INLINE vec bring(vec value, const bundled *turn, int lanes)
{
    if (lanes == ANY_LANES) return permute(value, turn->order);
    if (lanes == NEIGHBOURS) return vec_shuffle(value, value, NEIGHBOUR, 0);
    return value;
}

UD_INLINE void turn_held(vec *held, const bundled *turn, const double *factors, int x, int lanes)
{
    UD_UNROLL
    for (int r = 0; r < HELD; r++) {
        if ((r ^ x) < r) continue;
        vec own = bring(held[r], turn, lanes), other = bring(held[r ^ x], turn, lanes);
        held[r] += vec_load(factors + turn->places[r]) * other;
        if (x) held[r ^ x] += vec_load(factors + turn->places[r ^ x]) * own;
    }
}

#define FORM(x, lanes)                            \
    case (lanes)*HELD + (x):                      \
        turn_held(held, turn, factors, x, lanes); \
        break;
#define FOUR_FORMS(x, lanes) \
    FORM(x, lanes) FORM((x) + 1, lanes) FORM((x) + 2, lanes) FORM((x) + 3, lanes)
#define FORMS(lanes) FOUR_FORMS(0, lanes) FOUR_FORMS(4, lanes)

static void turn_bundle(double *reals, int bits, const bundle *b)
{
    const uint64_t others = ud_low_bits(bits) & -(uint64_t)UD_LANES & ~b->pivots;
    uint64_t base = 0;
    do {
        vec held[HELD];
        UD_UNROLL
        for (int r = 0; r < HELD; r++) held[r] = vec_load(reals + (base ^ b->offsets[r]));
        for (const bundled *turn = b->turns; turn < b->turns + b->count; turn++) {
            const double *factors =
                (const double *)&turn->factors[__builtin_parityll(base & turn->z)];
            switch (turn->form) {
                FORMS(SAME_LANES)
                FORMS(NEIGHBOURS)
                FORMS(ANY_LANES)
            default: __builtin_unreachable();
            }
        }
        UD_UNROLL
        for (int r = 0; r < HELD; r++) vec_store(reals + (base ^ b->offsets[r]), held[r]);
    } while ((base = ud_next_subset(base, others)));
}

static void turn_in_bundles(double *reals, int bits, const ud_near_turn *turns, size_t count)
{
    bundle b;
    for (size_t done = 0; done < count; done += b.count) {
        form_bundle(&b, turns + done, count - done);
        turn_bundle(reals, bits, &b);
    }
}

static void turn(double *reals, int bits, const ud_near_turn *turns, size_t count)
{
    if (bits < LANE_BITS)
        ud_near_turn_plainly(reals, bits, turns, count);
    else if (bits < LANE_BITS + LEAST_BUNDLED_BITS || count == 1)
        for (size_t i = 0; i < count; i++) turn_alone(reals, bits, &turns[i]);
    else
        turn_in_bundles(reals, bits, turns, count);
}

/* `count` is a power of two. */
static double square(const double *reals, size_t count)
{
    enum { ABREAST = 4 };
    if (count < ABREAST * UD_LANES) return ud_near_square_plainly(reals, count);
    vec sums[ABREAST] = {0};
    for (size_t j = 0; j < count; j += ABREAST * UD_LANES) {
        UD_UNROLL
        for (size_t k = 0; k < ABREAST; k++) {
            vec value = vec_load(reals + j + k * UD_LANES);
            sums[k] += value * value;
        }
    }
    return vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static void toggle(uint64_t *to, const uint64_t *from, size_t words)
{
    size_t w = 0;
    for (; w + UD_LANES <= words; w += UD_LANES) {
        ivec own, other;
        memcpy(&own, to + w, sizeof own);
        memcpy(&other, from + w, sizeof other);
        own ^= other;
        memcpy(to + w, &own, sizeof own);
    }
    ud_near_toggle_plainly(to + w, from + w, words - w);
}

#define RUN (1 << UD_NEAR_RUN_BITS)
#define RUNS_AHEAD 4
#define REALS_IN_A_LINE 8

UD_INLINE void copy_run(double *to, const double *from)
{
    UD_UNROLL
    for (size_t j = 0; j < RUN; j += UD_LANES) vec_store(to + j, vec_load(from + j));
}

static void gather(double *tile, const double *reals, uint64_t start, const uint64_t *runs,
                   size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double *later = reals + (start ^ runs[(i + RUNS_AHEAD) & (count - 1)]);
        UD_UNROLL
        for (size_t j = 0; j < RUN; j += REALS_IN_A_LINE) __builtin_prefetch(later + j);
        copy_run(tile + i * RUN, reals + (start ^ runs[i]));
    }
}

static void scatter(const double *tile, double *reals, uint64_t start, const uint64_t *runs,
                    size_t count)
{
    for (size_t i = count; i-- > 0;) copy_run(reals + (start ^ runs[i]), tile + i * RUN);
}

const ud_near_loops UD_VARIANT(ud_near_cpu) = {turn,   square,  toggle,
                                               gather, scatter, UD_VARIANT(ud_near_fly)};
#else
const ud_near_loops UD_VARIANT(ud_near_cpu) = {0};
#endif
