#include "circuit/lottery.h"

#include <math.h>

#include "base/random.h"

/* Up to this many, drawing each shot is quicker than halving them. */
#define FEW_SHOTS 32
/* A halving has 2^20 draws of its stream to itself, and needs about four. */
#define DRAWS_BITS 20
/* Up to this many expected successes, skipping from one to the next is quicker than dealing. */
#define FEW_SUCCESSES 32

size_t ud_pick(const double *sums, size_t count, double uniform)
{
    double total = sums[count - 1], target = uniform * total;
    size_t at = 0;
    for (size_t left = count; left > 1; left -= left / 2) {
        double sum = sums[at + left / 2 - 1];
        at += left / 2 * ((sum <= target) & (sum < total));
    }
    return at;
}

/* Marsaglia and Tsang's method, for a shape of at least 1. */
static double draw_gamma(const ud_lottery *l, double shape, uint64_t *draw)
{
    double d = shape - 1.0 / 3;
    for (;;) {
        double normal = ud_random_normal(l->seed, l->stream, (*draw)++);
        double uniform = ud_random_uniform(l->seed, l->stream, (*draw)++);
        double t = normal / sqrt(9 * d), excess = t * (3 + t * (3 + t)); /* (1 + t)^3 - 1 */
        if (t > -1 && log(uniform) < 0.5 * normal * normal + d * (3 * log1p(t) - excess))
            return d * (1 + excess);
    }
}

/* Deals the `shots` from rank `first`, which lie evenly at random between `low` and `high`. Their
 * median has a beta distribution, and halving stops where a range is within one outcome. A shot's
 * rank names its draws. */
static void deal(const ud_lottery *l, uint64_t first, uint64_t shots, double low, double high,
                 uint64_t *dealt)
{
    if (shots <= FEW_SHOTS) {
        for (uint64_t rank = first; rank < first + shots; rank++) {
            double share = ud_random_uniform(l->seed, l->stream, rank << DRAWS_BITS);
            dealt[ud_pick(l->sums, l->count, low + share * (high - low))]++;
        }
        return;
    }
    size_t lowest = ud_pick(l->sums, l->count, low);
    if (lowest == ud_pick(l->sums, l->count, high)) {
        dealt[lowest] += shots;
        return;
    }
    uint64_t below = shots / 2, above = shots - below - 1, draw = (first + below) << DRAWS_BITS;
    double left = draw_gamma(l, (double)below + 1, &draw);
    double right = draw_gamma(l, (double)above + 1, &draw);
    double median = low + left / (left + right) * (high - low);
    dealt[ud_pick(l->sums, l->count, median)]++;
    deal(l, first, below, low, median, dealt);
    deal(l, first + below + 1, above, median, high, dealt);
}

void ud_deal(const ud_lottery *lottery, uint64_t shots, uint64_t *dealt)
{
    deal(lottery, 0, shots, 0, 1, dealt);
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
