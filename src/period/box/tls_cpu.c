/* The CPU loop of the binned TLS. It bounds every fit's score from the bins' high words, and fits
 * exactly only where a bound reaches the best score. */
#include "period/box/tls.h"

#if UD_REAL_BITS == 32
#include "period/box/bins_simd.h"

#define BLOCK_VECTORS 4
#define BLOCK_STARTS ((size_t)BLOCK_VECTORS * UD_LANES)

/* For two bins as far from a template's ends, or twice over for its middle one. */
typedef struct tap_pair {
    real plain, squared;
} tap_pair;

typedef struct matcher {
    const ud_tls_templates *templates;
    size_t starts, length; /* both padded */
    ud_bin *bins;
    real *weight, *signal;
    real *bounds; /* for each template and start */
    tap_pair *pairs;
    real *highest; /* each template's highest bound */
} matcher;

static size_t length_of(const ud_tls_templates *templates)
{
    return ud_round_up(templates->bins, BLOCK_STARTS) +
           ud_round_up(templates->widths[templates->count - 1], BLOCK_STARTS);
}

static size_t scratch_bytes(const ud_tls_problem *problem)
{
    const ud_tls_templates *templates = problem->templates;
    size_t together = ud_bins_folded_together(problem->curve, templates->bins);
    size_t per_template = (ud_round_up(templates->bins, BLOCK_STARTS) + 1) * sizeof(real);
    return length_of(templates) * (together * sizeof(ud_bin) + 2 * sizeof(real)) +
           templates->count * per_template + templates->total_width * sizeof(tap_pair);
}

static matcher matcher_in(const ud_tls_templates *templates, size_t together, void *scratch)
{
    matcher m = {templates, ud_round_up(templates->bins, BLOCK_STARTS), length_of(templates),
                 .bins = scratch};
    m.weight = (real *)(m.bins + together * m.length);
    m.signal = m.weight + m.length;
    m.bounds = m.signal + m.length;
    m.pairs = (tap_pair *)(m.bounds + templates->count * m.starts);
    m.highest = (real *)(m.pairs + templates->total_width);

    tap_pair *pair = m.pairs;
    const double *taps = templates->taps;
    for (u32 i = 0; i < templates->count; taps += templates->widths[i++]) {
        for (u32 k = 0; 2 * k < templates->widths[i]; k++) {
            double share = 2 * k + 1 == templates->widths[i] ? 0.5 : 1;
            *pair++ = (tap_pair){(real)(share * taps[k]), (real)(share * taps[k] * taps[k])};
        }
    }
    return m;
}

/* ---- Folding ---- */

static u32 exact_bin(const folding *f, double time)
{
    return ud_tls_locate(time, f->period, f->count);
}

/* Each trial's bins begin `pitch` after those of the one before. */
static void fold(const ud_tls_problem *problem, size_t first, size_t trials, ud_bin *bins,
                 size_t pitch)
{
    u32 count = problem->templates->bins;
    folding foldings[UD_BINS_MOST_TOGETHER];
    for (size_t k = 0; k < trials; k++, bins += pitch) {
        double period = ud_bins_period(problem->grid, first + k);
        foldings[k] = (folding){bins, count, period, period / count, count, .exact_bin = exact_bin};
        memset(bins, 0, count * sizeof *bins);
    }
    fold_together(problem->curve, foldings, trials, false);
}

static void wrap(const matcher *m)
{
    size_t count = m->templates->bins;
    for (size_t n = count; n < m->length; n++) m->bins[n] = m->bins[n - count];
}

/* More than a sum of so many products can lose, as a share of their sizes. */
UD_INLINE real slack_of(u32 width)
{
    return (real)(width + 8) * FLT_EPSILON;
}

static void take_high_words(const matcher *m)
{
    const bin_words *bins = (const bin_words *)m->bins;
    real *weight = m->weight, *signal = m->signal;
    size_t length = m->length;
    for (size_t n = 0; n < length; n += 4) {
        bin_words weights, signals;
        split_high_words(bins + n, &weights, &signals);
        store_as_reals(weight + n, weights);
        store_as_reals(signal + n, signals);
    }
    real slack = slack_of(m->templates->widths[m->templates->count - 1]);
    for (size_t n = 0; n < length; n += UD_LANES) {
        vec value = vec_load(signal + n);
        vec_store(signal + n, value - vec_abs(value) * slack);
    }
}

/* ---- Matching ---- */

/* Sets one template's bounds, and returns the highest. */
static real bound_fits(const matcher *m, const tap_pair *pairs, u32 width, real *bounds)
{
    real shrunk = HIGH_WHOLE * (1 - 3 * slack_of(width));
    vec highest = vec_fill(0);
    for (size_t first = 0; first < m->starts; first += BLOCK_STARTS) {
        const real *weight = m->weight + first, *signal = m->signal + first;
        vec overlap[BLOCK_VECTORS] = {0}, mean[BLOCK_VECTORS] = {0}, square[BLOCK_VECTORS] = {0};
        for (size_t k = 0, back = width - 1; 2 * k < width; k++, back--) {
            UD_UNROLL
            for (size_t v = 0; v < BLOCK_VECTORS; v++) {
                size_t early = v * UD_LANES + k, late = v * UD_LANES + back;
                vec weights = vec_load(weight + early) + vec_load(weight + late);
                overlap[v] += (vec_load(signal + early) + vec_load(signal + late)) * pairs[k].plain;
                mean[v] += weights * pairs[k].plain;
                square[v] += weights * pairs[k].squared;
            }
        }
        UD_UNROLL
        for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            vec dip = vec_min(overlap[v], vec_fill(0)), most_mean = mean[v] + (real)width;
            vec variance = vec_max(square[v] * shrunk - most_mean * most_mean, vec_fill(R(0.5)));
            vec bound = dip * dip / variance;
            vec_store(bounds + first + v * UD_LANES, bound);
            highest = vec_max(highest, bound);
        }
    }
    return largest_lane(highest);
}

/* Fits exactly wherever a bound is at least `bar`, which better fits then raise. */
static ud_tls_fit confirm(const matcher *m, real bar)
{
    const ud_tls_templates *templates = m->templates;
    ud_tls_fit best = {0};
    const double *taps = templates->taps;
    for (u32 i = 0; i < templates->count; taps += templates->widths[i++]) {
        const real *bounds = m->bounds + i * m->starts;
        for (u32 first = 0; m->highest[i] >= bar && first < templates->bins; first += UD_LANES) {
            unsigned lanes = sign_bits((ivec)(vec_load(bounds + first) >= bar));
            for (; lanes; lanes &= lanes - 1) {
                u32 start = first + (u32)__builtin_ctz(lanes);
                if (start < templates->bins)
                    ud_tls_try(m->bins, taps, templates->widths[i], start, &best);
                bar = UD_MAX(bar, (real)(best.score * (1 - ROUNDING)));
            }
        }
    }
    return best;
}

static ud_tls_fit best_fit(const matcher *m)
{
    const ud_tls_templates *templates = m->templates;
    const tap_pair *pairs = m->pairs;
    real highest = 0;
    for (u32 i = 0; i < templates->count; pairs += (templates->widths[i++] + 1) / 2) {
        m->highest[i] = bound_fits(m, pairs, templates->widths[i], m->bounds + i * m->starts);
        highest = UD_MAX(highest, m->highest[i]);
    }
    real bar = UD_MAX(highest * (1 - MARGIN), FLT_MIN);
    ud_tls_fit best = confirm(m, bar);
    if (best.score >= bar * (1 + ROUNDING)) return best;
    return confirm(m, UD_MAX((real)(best.score * (1 - ROUNDING)), FLT_MIN));
}

static void work(const void *context, size_t first, size_t count, void *scratch)
{
    const ud_tls_problem *problem = context;
    size_t together = ud_bins_folded_together(problem->curve, problem->templates->bins);
    matcher m = matcher_in(problem->templates, together, scratch);
    ud_bin *folded = m.bins;
    for (size_t trial = first, end = first + count, k = together; trial < end; trial++, k++) {
        if (k == together) {
            fold(problem, trial, UD_MIN(together, end - trial), folded, m.length);
            k = 0;
        }
        m.bins = folded + k * m.length;
        wrap(&m);
        take_high_words(&m);
        ud_tls_fit best = best_fit(&m);
        problem->score[trial] = best.score;
        problem->dips[trial] = best.dip;
    }
}

const ud_tls_loops UD_VARIANT(ud_tls_cpu) = {work, scratch_bytes};
#endif
