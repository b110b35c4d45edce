#include "circuit/lottery.h"

#include <math.h>

#include "base/random.h"
#include "base/status.h"

/* Up to this many, drawing each shot is quicker than halving them. */
#define FEW_SHOTS 64
/* A halving has 2^20 draws of its stream to itself, and needs about seven. */
#define DRAWS_BITS 20
/* Up to this many expected successes, skipping from one to the next is quicker than dealing. */
#define FEW_SUCCESSES 32

static size_t search(const double *sums, size_t count, double target, double total)
{
    size_t at = 0;
    for (size_t left = count; left > 1; left -= left / 2) {
        double sum = sums[at + left / 2 - 1];
        at += left / 2 * ((sum <= target) & (sum < total));
    }
    return at;
}

size_t ud_pick(const double *sums, size_t count, double uniform)
{
    return search(sums, count, uniform * sums[count - 1], sums[count - 1]);
}

/* A deal takes one number from the job's generator, and from that seed as many as it needs from
 * SplitMix64, which is several times as fast. */
typedef struct dealer {
    uint64_t seed;
    uint64_t *dealt;
    const double *sums;
    double total;
} dealer;

/* In (0, 1). */
static double draw_uniform(const dealer *d, uint64_t draw)
{
    return ((double)(int64_t)(ud_seed_after(d->seed, draw) >> 12) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method. */
static double draw_normal(const dealer *d, uint64_t *draw)
{
    for (;; *draw += 2) {
        double x = 2 * draw_uniform(d, *draw) - 1, y = 2 * draw_uniform(d, *draw + 1) - 1;
        double square = x * x + y * y;
        if (square >= 1) continue;
        *draw += 2;
        return x * sqrt(-2 * log(square) / square);
    }
}

/* Marsaglia and Tsang's method, for a shape of at least 1. */
static double draw_gamma(const dealer *d, double shape, uint64_t *draw)
{
    double scale = shape - 1.0 / 3;
    for (;;) {
        double normal = draw_normal(d, draw), square = normal * normal;
        double uniform = draw_uniform(d, (*draw)++);
        double t = normal / sqrt(9 * scale), excess = t * (3 + t * (3 + t)); /* (1 + t)^3 - 1 */
        if (t > -1 && (uniform < 1 - 0.0331 * square * square ||
                       log(uniform) < 0.5 * square + scale * (3 * log1p(t) - excess)))
            return scale * (1 + excess);
    }
}

/* A stretch of [0, 1], and the outcomes at its ends. */
typedef struct range {
    double low, high;
    size_t first, last;
} range;

static size_t pick_within(const dealer *d, range r, double point)
{
    return r.first + search(d->sums + r.first, r.last - r.first + 1, point * d->total, d->total);
}

/* Several searches go in step, as each alone would wait for its own loads. */
static void deal_singly(const dealer *d, uint64_t rank, uint64_t shots, range r)
{
    enum { ABREAST = 8 };
    for (uint64_t done = 0; done < shots; done += ABREAST) {
        double targets[ABREAST];
        size_t at[ABREAST];
        for (uint64_t k = 0; k < ABREAST; k++) {
            double share = draw_uniform(d, (rank << DRAWS_BITS) + done + k);
            targets[k] = (r.low + share * (r.high - r.low)) * d->total;
            at[k] = r.first;
        }
        for (size_t left = r.last - r.first + 1; left > 1; left -= left / 2)
            for (int k = 0; k < ABREAST; k++)
                at[k] += d->sums[at[k] + left / 2 - 1] <= targets[k] ? left / 2 : 0;
        for (uint64_t k = 0; k < UD_MIN(shots - done, ABREAST); k++) d->dealt[at[k]]++;
    }
}

/* Deals the `shots` from a rank, which lie evenly at random in a range. Their median has a beta
 * distribution, and halving stops where a range is within one outcome. Ranks name the draws. */
static void deal(const dealer *d, uint64_t rank, uint64_t shots, range r)
{
    if (r.first == r.last) {
        d->dealt[r.first] += shots;
        return;
    }
    if (shots <= FEW_SHOTS) {
        deal_singly(d, rank, shots, r);
        return;
    }
    uint64_t below = shots / 2, above = shots - below - 1, draw = (rank + below) << DRAWS_BITS;
    double left = draw_gamma(d, (double)below + 1, &draw);
    double right = draw_gamma(d, (double)above + 1, &draw);
    double median = r.low + left / (left + right) * (r.high - r.low);
    size_t middle = pick_within(d, r, median);
    d->dealt[middle]++;
    deal(d, rank, below, (range){r.low, median, r.first, middle});
    deal(d, rank + below + 1, above, (range){median, r.high, middle, r.last});
}

void ud_deal(const ud_lottery *lottery, uint64_t shots, uint64_t *dealt)
{
    ud_random_block bits = ud_random_bits(lottery->seed, lottery->stream, 0);
    const double *sums = lottery->sums;
    size_t count = lottery->count;
    const dealer d = {(uint64_t)bits.word[1] << 32 | bits.word[0], dealt, sums, sums[count - 1]};
    deal(&d, 0, shots, (range){0, 1, ud_pick(sums, count, 0), ud_pick(sums, count, 1)});
}

/* The failures before the next success. */
static double draw_gap(ud_coin *coin)
{
    double uniform = ud_random_uniform(coin->seed, 0, coin->draws++);
    return floor(log1p(-uniform) / log1p(-coin->chance));
}

uint64_t ud_coin_toss(ud_coin *coin, uint64_t count)
{
    if (coin->chance <= 0 || coin->chance >= 1) return coin->chance > 0 ? count : 0;
    if (!coin->draws) coin->failures = draw_gap(coin);
    double left = (double)count;
    if (left * coin->chance > FEW_SUCCESSES) {
        uint64_t dealt[2] = {0};
        ud_deal(&(ud_lottery){coin->seed, coin->draws++, (double[]){coin->chance, 1}, 2}, count,
                dealt);
        return dealt[0];
    }
    uint64_t successes = 0;
    for (; coin->failures < left; successes++) {
        left -= coin->failures + 1;
        coin->failures = draw_gap(coin);
    }
    coin->failures -= left;
    return successes;
}
