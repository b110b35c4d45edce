/* Dealing shots among outcomes, in a time that grows only with the logarithm of their number. */
#ifndef UD_CIRCUIT_LOTTERY_H
#define UD_CIRCUIT_LOTTERY_H

#include <stddef.h>
#include <stdint.h>

/* Outcomes, by the running sums of their weights, and the stream that deals among them. */
typedef struct ud_lottery {
    uint64_t seed, stream;
    const double *sums;
    size_t count;
} ud_lottery;

/* Adds each outcome's shots to `dealt`. A shot lies at a point that the stream alone decides, so
 * weights that differ by rounding deal alike unless a boundary falls within that of a shot. */
void ud_deal(const ud_lottery *lottery, uint64_t shots, uint64_t *dealt);

/* The entry that a number in [0, 1] picks from running sums of weights. Its weight is not zero. */
size_t ud_pick(const double *sums, size_t count, double uniform);

/* Tosses that each succeed with one chance, which must not depend on rounding. */
typedef struct ud_coin {
    uint64_t seed;
    double chance;
    uint64_t draws;
    double failures; /* that are known to come next, if there have been draws */
} ud_coin;

/* How many of the next `count` succeed. */
uint64_t ud_coin_toss(ud_coin *coin, uint64_t count);

/* The seed of what follows one of the choices at a place that has this seed. */
static inline uint64_t ud_seed_after(uint64_t seed, uint64_t choice)
{
    /* SplitMix64, of Steele, Lea and Flood (2014). */
    seed += (choice + 1) * 0x9E3779B97F4A7C15;
    seed = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9;
    seed = (seed ^ seed >> 27) * 0x94D049BB133111EB;
    return seed ^ seed >> 31;
}

#endif
