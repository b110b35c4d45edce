/* Pauli strings on a tile. */
#include "base/simd.h"
#include "circuit/dense/paulis/loops.h"

#define CACHE_LINE 64
#define PREFETCH_RUNS 8

/* The places of a tile's runs in the state, in order. */
typedef struct runs {
    uint64_t toggle[UD_PAULI_TILE_BITS + 1]; /* by the length of the carry in a run's number */
    uint64_t ahead;                          /* the place of the first run that is prefetched */
    size_t count, length;
} runs;

static runs runs_of(const ud_pauli_tile *tile)
{
    int run_bits = tile->plan->run_bits, bits = tile->plan->tile_bits - run_bits;
    runs r = {.ahead = tile->start, .count = ud_bit(bits), .length = ud_bit(run_bits)};
    uint64_t toggle = 0;
    for (int bit = 0; bit < bits; bit++)
        r.toggle[bit] = toggle ^= tile->pass->basis[run_bits + bit];
    for (size_t run = 1; run <= PREFETCH_RUNS; run++) r.ahead ^= r.toggle[ud_lowest_bit(run)];
    return r;
}

UD_INLINE void prefetch_run(runs *r, const real *state, size_t done)
{
    for (size_t i = 0; i < r->length; i += CACHE_LINE / sizeof(real))
        __builtin_prefetch(state + r->ahead + i);
    r->ahead ^= r->toggle[ud_lowest_bit(done + PREFETCH_RUNS)];
}

/* Runs are multiples of this long, which lets the compiler use vectors. */
enum { STRETCH = 16 };

static void load(const ud_pauli_tile *tile, const void *state, double *restrict to)
{
    runs r = runs_of(tile);
    uint64_t at = tile->start, controls = tile->pass->controls;
    for (size_t done = 1; done <= r.count; done++, to += r.length) {
        const real *restrict from = (const real *)state + at;
        prefetch_run(&r, state, done);
        for (size_t i = 0; i < r.length; i += STRETCH) {
            UD_UNROLL
            for (int k = 0; k < STRETCH; k++) to[i + k] = from[i + k];
        }
        for (size_t i = 0; controls && i < r.length; i++)
            if (~(at + i) & controls) to[i] = 0;
        at ^= r.toggle[ud_lowest_bit(done)];
    }
}

static void store(const ud_pauli_tile *tile, const double *restrict from, void *state)
{
    runs r = runs_of(tile);
    uint64_t at = tile->start;
    for (size_t done = 1; done <= r.count; done++, from += r.length) {
        real *restrict to = (real *)state + at;
        prefetch_run(&r, state, done);
        for (size_t i = 0; i < r.length; i += STRETCH) {
            UD_UNROLL
            for (int k = 0; k < STRETCH; k++) to[i + k] = (real)from[i + k];
        }
        at ^= r.toggle[ud_lowest_bit(done)];
    }
}

#if UD_REAL_BITS == 32
const ud_pauli_loops UD_VARIANT(ud_circuit_paulis) = {.load = load, .store = store};
#else

#define LANE_BITS (UD_LANES == 2 ? 1 : UD_LANES == 4 ? 2 : 3)
#define UNROLLED (1 << UD_PAULI_UNROLL_BITS)
#define MOST_BINS (1 << UD_PAULI_BIN_BITS)
/* A weight below this share of those that it was summed from is the rounding of a zero. */
#define NEGLIGIBLE 0x1p-52

#define LANE_SIGN(lane, z) \
    (((lane) & (z)&1) ^ ((lane) & (z)&2) / 2 ^ ((lane) & (z)&4) / 4 ? -1.0 : 1.0)
#define SIGNS(z)                   \
    {                              \
        UD_EACH_LANE(LANE_SIGN, z) \
    }
static const vec lane_signs[] = {SIGNS(0), SIGNS(1), SIGNS(2), SIGNS(3),
                                 SIGNS(4), SIGNS(5), SIGNS(6), SIGNS(7)};

#define LANE_FLIPPED(lane, x) ((lane) ^ (x))
#define FOUR_FLIPS(CASE, x, call) \
    CASE(x, call) CASE((x) + 1, call) CASE((x) + 2, call) CASE((x) + 3, call)
#define EACH_FLIP(CASE, call) FOUR_FLIPS(CASE, 0, call) FOUR_FLIPS(CASE, 4, call)
#define SHUFFLE_CASE(x, value) \
    case x:                    \
        return vec_shuffle(value, value, LANE_FLIPPED, (x) % UD_LANES);
#define CONSTANT_CASE(x, call)            \
    case x: {                             \
        const int lanes = (x) % UD_LANES; \
        call;                             \
        break;                            \
    }
/* Makes the call with `lanes` as a constant: the part of x within a vector. */
#define WITH_CONSTANT_LANES(x, call)   \
    switch ((x) % UD_LANES) {          \
        EACH_FLIP(CONSTANT_CASE, call) \
    default: break;                    \
    }

UD_INLINE vec flip_lanes(vec value, int lanes)
{
    switch (lanes) {
        EACH_FLIP(SHUFFLE_CASE, value)
    default: return value;
    }
}

/* A walk through the places of one bin. */
typedef struct bin_walk {
    size_t near[UNROLLED], partner[UNROLLED]; /* from each place, and from it to the ket's */
    const u32 *far;
    size_t laps;
} bin_walk;

UD_INLINE bin_walk walk_of(const ud_pauli_group *group)
{
    bin_walk w = {
        .near = {0, group->within[0], group->within[1], group->within[0] ^ group->within[1]},
        .far = group->within + UD_PAULI_UNROLL_BITS,
        .laps = ud_bit((int)group->within_count - UD_PAULI_UNROLL_BITS)};
    UD_UNROLL
    for (int k = 0; k < UNROLLED; k++) w.partner[k] = w.near[k] ^ (group->x & ~(u32)(UD_LANES - 1));
    return w;
}

UD_INLINE vec sum_bin(const bin_walk *w, size_t at, const double *bra, const double *ket, int lanes)
{
    vec sums[UNROLLED] = {{0}};
    for (size_t lap = 1; lap <= w->laps; lap++) {
        UD_UNROLL
        for (int k = 0; k < UNROLLED; k++)
            sums[k] += vec_load(bra + (at ^ w->near[k])) *
                       flip_lanes(vec_load(ket + (at ^ w->partner[k])), lanes);
        at ^= w->far[ud_lowest_bit(lap)];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

UD_INLINE void add_to_bin(const bin_walk *w, size_t at, double *to, const double *ket, vec weight,
                          int lanes)
{
    for (size_t lap = 1; lap <= w->laps; lap++) {
        UD_UNROLL
        for (int k = 0; k < UNROLLED; k++) {
            double *place = to + (at ^ w->near[k]);
            vec source = flip_lanes(vec_load(ket + (at ^ w->partner[k])), lanes);
            vec_store(place, vec_load(place) + weight * source);
        }
        at ^= w->far[ud_lowest_bit(lap)];
    }
}

UD_INLINE void walsh_hadamard(vec *bins, size_t count)
{
    for (size_t half = 1; half < count; half *= 2)
        for (size_t low = 0; low < count; low = (low + half + 1) & ~half) {
            vec a = bins[low], b = bins[low + half];
            bins[low] = a + b;
            bins[low + half] = a - b;
        }
}

UD_INLINE size_t bins_of(const ud_pauli_group *group)
{
    return ud_bit(ud_bit_count(group->bin_bits));
}

UD_INLINE double tile_sign(const ud_pauli_tile *tile, const ud_pauli_term *term)
{
    return 1 - 2 * ud_parity(term->z & tile->start);
}

/* The sum of the group's terms in each bin. Returns the size below which that is zero, as it is in
 * most bins if the terms conserve a number of particles. */
UD_INLINE double weigh_bins(const ud_pauli_tile *tile, const ud_pauli_group *group, vec *weights)
{
    const ud_pauli_term *terms = tile->plan->terms.items + group->first_term;
    size_t count = bins_of(group);
    double total = 0;
    for (size_t bin = 0; bin < count; bin++) weights[bin] = vec_fill(0);
    for (size_t i = 0; i < group->term_count; i++) {
        double weight = terms[i].weight.wide;
        weights[terms[i].bin] += tile_sign(tile, &terms[i]) * weight * lane_signs[terms[i].lanes];
        total += fabs(weight);
    }
    walsh_hadamard(weights, count);
    return NEGLIGIBLE * total;
}

UD_INLINE void add_summed(const ud_pauli_tile *tile, const ud_pauli_group *group, const double *bra,
                          const double *ket, vec *sum, int lanes)
{
    vec weights[MOST_BINS];
    const vec least = vec_fill(weigh_bins(tile, group, weights));
    const bin_walk w = walk_of(group);
    size_t at = 0, bin = 0;
    do {
        vec weight = weights[bin++];
        if (vec_any((ivec)(vec_abs(weight) > least)))
            *sum += weight * sum_bin(&w, at, bra, ket, lanes);
        at = ud_next_subset(at, group->bin_bits);
    } while (at);
}

UD_INLINE void add_apart(const ud_pauli_tile *tile, const ud_pauli_group *group, const double *bra,
                         const double *ket, double *sums, int lanes)
{
    vec bins[MOST_BINS];
    const bin_walk w = walk_of(group);
    size_t at = 0, count = 0;
    do {
        bins[count++] = sum_bin(&w, at, bra, ket, lanes);
        at = ud_next_subset(at, group->bin_bits);
    } while (at);
    walsh_hadamard(bins, count);
    const ud_pauli_term *terms = tile->plan->terms.items + group->first_term;
    for (size_t i = 0; i < group->term_count; i++)
        sums[i] +=
            tile_sign(tile, &terms[i]) * vec_sum(bins[terms[i].bin] * lane_signs[terms[i].lanes]);
}

static void measure(const ud_pauli_tile *tile, const double *bra, const double *ket,
                    double *by_term)
{
    vec carried = vec_fill(0);
    for (size_t i = 0; i < tile->pass->group_count; i++) {
        const ud_pauli_group *group = &tile->plan->groups.items[tile->pass->first_group + i];
        double *sums = by_term + (group->first_term - tile->pass->first_term);
        if (group->kind == UD_GROUP_APART) {
            WITH_CONSTANT_LANES(group->x, add_apart(tile, group, bra, ket, sums, lanes))
            continue;
        }
        WITH_CONSTANT_LANES(group->x, add_summed(tile, group, bra, ket, &carried, lanes))
        if (group->kind == UD_GROUP_CARRIED) continue;
        *sums += vec_sum(carried);
        carried = vec_fill(0);
    }
}

UD_INLINE void apply_group(const ud_pauli_tile *tile, const ud_pauli_group *group, double *to,
                           const double *ket, int lanes)
{
    vec weights[MOST_BINS];
    const vec least = vec_fill(weigh_bins(tile, group, weights));
    const bin_walk w = walk_of(group);
    size_t at = 0, bin = 0;
    do {
        vec weight = weights[bin++];
        if (vec_any((ivec)(vec_abs(weight) > least))) add_to_bin(&w, at, to, ket, weight, lanes);
        at = ud_next_subset(at, group->bin_bits);
    } while (at);
}

static void apply(const ud_pauli_tile *tile, double *to, const double *ket)
{
    for (size_t i = 0; i < tile->pass->group_count; i++) {
        const ud_pauli_group *group = &tile->plan->groups.items[tile->pass->first_group + i];
        WITH_CONSTANT_LANES(group->x, apply_group(tile, group, to, ket, lanes))
    }
}

const ud_pauli_loops UD_VARIANT(ud_circuit_paulis) = {load, store, LANE_BITS, measure, apply};
#endif
