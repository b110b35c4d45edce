/* The CPU loop of Hippke and Heller's search. In either precision it narrows the windows down in
 * single, allowing for rounding, and fits the one or few that are left in double. */
#include <float.h>

#include "period/sorted/hippke.h"

#if UD_REAL_BITS == 32

#define VECTORS 4 /* of blocks, that share each tap's factor */
#define GROUP (VECTORS * UD_LANES)
#define STRETCH (32 * UD_LANES) /* points between additions to a window's totals */
#define PARTS (1u << UD_CLOSER_LEVELS)
#define MOST_FINALISTS 64
/* Blocks whose bound is this near the highest go first, to raise the bar for the rest. */
#define PROMISING R(0.85)

typedef struct finalist {
    u32 width, start;
    float most;
} finalist;

typedef struct hunt {
    const ud_hippke_model *model;
    const ud_hippke_trial *trial;
    const uint32_t *order;
    float *pyramid, *signal, *weight; /* the last two in order of phase */
    float *bounds, *peaks;            /* on the gain: of each block, and of each group of blocks */

    float bar; /* some window is sure to gain this much */
    finalist finalists[MOST_FINALISTS];
    size_t finalist_count;
    ud_hippke_window best;
} hunt;

static size_t scratch_bytes(const ud_hippke_model *model)
{
    size_t series = 2 * (size_t)model->levels[0].pitch, blocks = model->block_count;
    return (model->pyramid_words + series + blocks + blocks / GROUP) * sizeof(float);
}

#define SHIFTED(lane, by) ((lane) + UD_LANES - (by))

/* Each lane's sum of all before it. The carry is double, so that its errors do not add up. */
UD_INLINE vec running_sums(vec terms, double *carry)
{
    const vec zero = vec_fill(0);
    vec sums = terms + vec_shuffle(zero, terms, SHIFTED, 1);
    sums += vec_shuffle(zero, sums, SHIFTED, 2);
#if UD_LANES > 4
    sums += vec_shuffle(zero, sums, SHIFTED, 4);
#endif
#if UD_LANES > 8
    sums += vec_shuffle(zero, sums, SHIFTED, 8);
#endif
    float before = (float)*carry;
    *carry += sums[UD_LANES - 1];
    return sums - terms + before;
}

UD_INLINE vec gather_pairs(const float *pairs, const uint32_t *order)
{
    typedef double pair_vec __attribute__((vector_size(UD_VECTOR_BYTES)));
    pair_vec gathered;
    UD_UNROLL
    for (int lane = 0; lane < UD_LANES / 2; lane++) {
        double pair;
        memcpy(&pair, pairs + 2 * (size_t)order[lane], sizeof pair);
        gathered[lane] = pair;
    }
    return (vec)gathered;
}

static void sum_series(const hunt *h)
{
    const ud_hippke_level level = h->model->levels[0];
    const float *pairs = h->model->pairs;
    const uint32_t *order = h->order;
    float *signals = h->signal, *weights = h->weight, *sums = h->pyramid;
    double carry[UD_HIPPKE_SERIES] = {0};
    for (size_t i = 0; i < level.length; i += UD_LANES) {
        vec low = gather_pairs(pairs, order + i);
        vec high = gather_pairs(pairs, order + i + UD_LANES / 2);
        vec dip = vec_shuffle(low, high, UD_LANE_STRIDED, 0);
        vec weight = vec_shuffle(low, high, UD_LANE_STRIDED, 1);
        vec terms[UD_HIPPKE_SERIES] = {dip, dip * weight, weight - 1};
        vec_store(signals + i, terms[UD_HIPPKE_SIGNAL]);
        vec_store(weights + i, weight);
        UD_UNROLL
        for (size_t s = 0; s < UD_HIPPKE_SERIES; s++)
            vec_store(sums + s * level.pitch + i, running_sums(terms[s], &carry[s]));
    }
}

UD_INLINE vec extreme_of_three(const float *at, bool lowest)
{
    vec a = vec_load(at), b = vec_load(at + 1), c = vec_load(at + 2);
    return lowest ? vec_min(vec_min(a, b), c) : vec_max(vec_max(a, b), c);
}

UD_INLINE vec halve(const float *from, bool lowest)
{
    return vec_shuffle(extreme_of_three(from, lowest), extreme_of_three(from + UD_LANES, lowest),
                       UD_LANE_STRIDED, 0);
}

static void build_level(const hunt *h, size_t number)
{
    const ud_hippke_level below = h->model->levels[number - 1], level = h->model->levels[number];
    for (size_t s = 0; s < UD_HIPPKE_SERIES; s++) {
        const float *highs = h->pyramid + below.start + (number > 1 ? 2 * s : s) * below.pitch;
        const float *lows = highs + (number > 1 ? below.pitch : 0);
        float *out = h->pyramid + level.start + 2 * s * level.pitch;
        for (size_t b = 0; b < level.length; b += UD_LANES) {
            vec high = halve(highs + 2 * b, false), low = halve(lows + 2 * b, true);
            vec_store(out + b, high);
            vec_store(out + level.pitch + b, low);
        }
    }
}

UD_INLINE float highest_lane(vec value)
{
#define ACROSS(lane, mask) ((lane) ^ (mask))
#if UD_LANES > 8
    value = vec_max(value, vec_shuffle(value, value, ACROSS, 8));
#endif
#if UD_LANES > 4
    value = vec_max(value, vec_shuffle(value, value, ACROSS, 4));
#endif
    value = vec_max(value, vec_shuffle(value, value, ACROSS, 2));
    return vec_max(value, vec_shuffle(value, value, ACROSS, 1))[0];
}

UD_INLINE float lane_sum(vec value)
{
#if UD_LANES > 8
    value += vec_shuffle(value, value, ACROSS, 8);
#endif
#if UD_LANES > 4
    value += vec_shuffle(value, value, ACROSS, 4);
#endif
    value += vec_shuffle(value, value, ACROSS, 2);
    return value[0] + value[1];
}

UD_INLINE void apply_taps(const hunt *h, const ud_hippke_width *width, size_t series, size_t block,
                          vec sums[VECTORS])
{
    const ud_hippke_tap *tap = h->model->taps + width->first_tap[series];
    const ud_hippke_tap *end = h->model->taps + width->first_tap[series + 1];
    const float *pyramid = h->pyramid + block;
    UD_UNROLL
    for (size_t v = 0; v < VECTORS; v++) sums[v] = vec_fill(width->base[series]);
    for (; tap < end; tap++) {
        const float *from = pyramid + tap->at;
        UD_UNROLL
        for (size_t v = 0; v < VECTORS; v++) sums[v] += tap->factor * vec_load(from + v * UD_LANES);
    }
}

/* The same for one vector of blocks, which has many taps. */
UD_INLINE vec apply_many_taps(const hunt *h, const ud_hippke_width *width, size_t series,
                              size_t block)
{
    const ud_hippke_tap *tap = h->model->taps + width->first_tap[series];
    const ud_hippke_tap *end = h->model->taps + width->first_tap[series + 1];
    const float *pyramid = h->pyramid + block;
    vec sums[4] = {0};
    for (; end - tap >= 4; tap += 4) {
        UD_UNROLL
        for (size_t t = 0; t < 4; t++) sums[t] += tap[t].factor * vec_load(pyramid + tap[t].at);
    }
    for (; tap < end; tap++) sums[0] += tap->factor * vec_load(pyramid + tap->at);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]) + width->base[series];
}

static float least_depth_of(const ud_hippke_model *model, const ud_hippke_width *width)
{
    return (float)(model->least_dip * width->points / width->area);
}

/* The most that the blocks from `first` can gain, given the bounds on their sums. */
UD_INLINE vec bound_gain(const ud_hippke_width *width, size_t first, float least_depth, vec deepest,
                         vec signal, vec weight)
{
    vec lightest = vec_max(weight, vec_fill(R(1e-20)));
    vec depth = vec_min(vec_max(signal, vec_fill(0)) / lightest, deepest);
    ivec is_open = (ivec)(deepest > least_depth) &
                   (ivec)(vec_lane_numbers() < (float)width->blocks - (float)first);
    return (vec)((ivec)(depth * (2 * signal - depth * lightest)) & is_open);
}

/* Returns the highest of the group's bounds. */
UD_INLINE float bound_group(const hunt *h, const ud_hippke_width *width, size_t block,
                            float least_depth)
{
    vec deepest[VECTORS], signal[VECTORS], weight[VECTORS], peak = vec_fill(0);
    apply_taps(h, width, UD_HIPPKE_DIPS, block, deepest);
    apply_taps(h, width, UD_HIPPKE_SIGNAL, block, signal);
    apply_taps(h, width, UD_HIPPKE_WEIGHT, block, weight);
    UD_UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        size_t first = block + v * UD_LANES;
        vec bound = bound_gain(width, first, least_depth, deepest[v], signal[v], weight[v]);
        vec_store(h->bounds + width->first_block + first, bound);
        peak = vec_max(peak, bound);
    }
    return highest_lane(peak);
}

static void fit_finalists(hunt *h)
{
    for (size_t i = 0; i < h->finalist_count; i++) {
        const finalist *f = &h->finalists[i];
        if (f->most >= h->bar)
            ud_hippke_try_window(h->model, h->order, f->width, f->start, &h->best);
    }
    h->finalist_count = 0;
}

UD_INLINE void correlate(const hunt *h, const ud_hippke_width *width, size_t start, double *signal,
                         double *weight)
{
    const float *shape = h->model->narrow_shapes + width->first_shape;
    const float *signals = h->signal + start, *weights = h->weight + start;
    *signal = *weight = 0;
    for (size_t k = 0; k < width->points;) {
        vec a[2] = {0}, w[2] = {0};
        for (size_t end = UD_MIN(k + STRETCH, width->points); k < end; k += 2 * UD_LANES) {
            UD_UNROLL
            for (size_t v = 0; v < 2; v++) {
                vec g = vec_load(shape + k + v * UD_LANES);
                a[v] += g * vec_load(signals + k + v * UD_LANES);
                w[v] += g * g * vec_load(weights + k + v * UD_LANES);
            }
        }
        *signal += lane_sum(a[0] + a[1]);
        *weight += lane_sum(w[0] + w[1]);
    }
}

/* Brackets a window's gain. */
UD_INLINE void weigh_window(hunt *h, u32 number, u32 start)
{
    const ud_hippke_model *model = h->model;
    const ud_hippke_width *width = &model->widths[number];
    double signal, weight;
    correlate(h, width, start, &signal, &weight);
    double dips = (double)h->pyramid[start + width->points] - h->pyramid[start];
    double deepest = (dips + model->slack[UD_HIPPKE_DIPS]) / width->area;
    double shallowest = deepest - 2 * width->base[UD_HIPPKE_DIPS];
    double slack = width->base[UD_HIPPKE_SIGNAL], least = model->least_dip * width->points;

    double most = 2 * deepest * (signal + slack) -
                  (shallowest > 0 ? shallowest * shallowest * weight * (1 - 1e-5) : 0);
    if (most < h->bar || dips + model->slack[UD_HIPPKE_DIPS] <= least) return;
    double sure = 2 * shallowest * (signal - slack) - deepest * deepest * weight * (1 + 1e-5);
    if (dips - model->slack[UD_HIPPKE_DIPS] > least && sure > h->bar) h->bar = (float)sure;
    if (h->finalist_count == MOST_FINALISTS) fit_finalists(h);
    h->finalists[h->finalist_count++] = (finalist){number, start, (float)most};
}

static void search_block(hunt *h, u32 number, u32 level, u32 block)
{
    if (ud_hippke_is_cancelled(h->trial, &h->model->widths[number])) return;
    u32 start = block << level, stride = h->model->widths[number].stride;
    u32 end = UD_MIN((block + 1) << level, (u32)h->model->points);
    if (stride > 1) start = (start + stride - 1) / stride * stride;
    for (; start < end; start += stride) weigh_window(h, number, start);
}

/* Bounds a block's parts, and searches those that could still win, the most promising first. */
static void search_parts(hunt *h, u32 number, u32 block)
{
    const ud_hippke_width *width = &h->model->closer[number];
    u32 first = block * PARTS;
    float bounds[UD_MAX(PARTS, UD_LANES)], least_depth = least_depth_of(h->model, width);
    for (size_t at = first; at < first + PARTS; at += UD_LANES)
        vec_store(bounds + (at - first),
                  bound_gain(width, at, least_depth, apply_many_taps(h, width, UD_HIPPKE_DIPS, at),
                             apply_many_taps(h, width, UD_HIPPKE_SIGNAL, at),
                             apply_many_taps(h, width, UD_HIPPKE_WEIGHT, at)));
    for (;;) {
        u32 best = 0;
        for (u32 part = 1; part < PARTS; part++) best = bounds[part] > bounds[best] ? part : best;
        if (!(bounds[best] >= h->bar)) return;
        bounds[best] = 0;
        search_block(h, number, width->level, first + best);
    }
}

/* Searches those of a group's blocks whose bounds reach `least`, and strikes them off. */
static void search_group(hunt *h, u32 number, u32 first, float least)
{
    const ud_hippke_width *width = &h->model->widths[number];
    float *bounds = h->bounds + width->first_block;
    for (u32 block = first; block < first + GROUP; block++) {
        if (bounds[block] < UD_MAX(least, h->bar)) continue;
        bounds[block] = 0;
        if (width->level <= UD_CLOSER_LEVELS)
            search_block(h, number, width->level, block);
        else
            search_parts(h, number, block);
    }
}

static void search_above(hunt *h, ud_hippke_range range, float least)
{
    for (u32 number = range.first; number < range.end; number++) {
        const ud_hippke_width *width = &h->model->widths[number];
        const float *peaks = h->peaks + width->first_block / GROUP;
        for (u32 block = 0; block < width->blocks; block += GROUP)
            if (peaks[block / GROUP] >= UD_MAX(least, h->bar))
                search_group(h, number, block, least);
    }
}

/* Returns the highest bound. */
static float bound_blocks(const hunt *h, ud_hippke_range range)
{
    float highest = 0;
    for (u32 number = range.first; number < range.end; number++) {
        const ud_hippke_width *width = &h->model->widths[number];
        float least_depth = least_depth_of(h->model, width);
        float *peaks = h->peaks + width->first_block / GROUP;
        for (size_t block = 0; block < width->blocks; block += GROUP) {
            float peak = peaks[block / GROUP] = bound_group(h, width, block, least_depth);
            highest = UD_MAX(highest, peak);
        }
    }
    return highest;
}

static ud_hippke_window search(const ud_hippke_model *model, const ud_phase_sorter *sorter,
                               const ud_hippke_trial *trial, void *scratch)
{
    ud_phase_sort_fast(sorter, trial->period);
    size_t wrapped = ud_round_up(model->levels[0].length, UD_LANES);
    for (size_t i = model->points; i < wrapped; i++)
        sorter->order[i] = sorter->order[i - model->points];

    hunt h = {model, trial, sorter->order, scratch, .bar = FLT_MIN};
    h.signal = h.pyramid + model->pyramid_words;
    h.weight = h.signal + model->levels[0].pitch;
    h.bounds = h.weight + model->levels[0].pitch;
    h.peaks = h.bounds + model->block_count;
    ud_hippke_range range = ud_hippke_widths_at(model, trial->period);
    sum_series(&h);
    for (size_t level = 1; level <= model->widths[range.end - 1].level; level++)
        build_level(&h, level);

    float highest = bound_blocks(&h, range);
    search_above(&h, range, highest);
    search_above(&h, range, PROMISING * highest);
    search_above(&h, range, 0);
    fit_finalists(&h);
    return h.best;
}

const ud_hippke_loops UD_VARIANT(ud_hippke_cpu) = {search, scratch_bytes};
#else
const ud_hippke_loops UD_VARIANT(ud_hippke_cpu) = {NULL, NULL};
#endif
