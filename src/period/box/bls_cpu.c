/* The CPU loop of BLS. It bounds every box's score from the bins' high words, with no division,
 * and scores exactly only the few boxes whose bounds come near the best. */
#include "period/box/bls.h"

#if UD_REAL_BITS == 32
#include "period/box/bins_simd.h"

#define HIGHEST_BAR R(1e20)
/* Guesses at a trial's score follow the low ones among those before it. */
#define GUESS_SHARE R(0.75)
#define GUESS_GROWTH R(1.02)
#define STRIDE_VECTORS 2
#define STRIDE (STRIDE_VECTORS * UD_LANES) /* the starts that are screened together */
#define SPARE_ENTRIES (2 * STRIDE)
/* More than rounding can add to a difference of two sums of weights. */
#define WEIGHT_SLACK (2 * FLT_EPSILON * HIGH_WHOLE)

/* The highest bound among the boxes that begin in one stride. */
typedef struct lead {
    u32 start;
    real bound;
} lead;

typedef struct scanner {
    ud_bls_scan scan;
    ud_bls_shape shape;
    u32 *widths, width_count; /* those that fit the period */
    ud_bin *entries;
    ud_bin *before; /* the sum of the entries before every fourth */
    real *weight;   /* the sums of the high words before each */
    u32 *signal;
    lead *leads;
    real whole; /* the whole weight, less all that a box's can be short of the truth */
} scanner;

typedef struct choice {
    double score;
    ud_bin box;
    u32 place, start; /* its width's, in the list */
} choice;

static size_t capacity_of(const ud_bls_segment *segment)
{
    return ud_round_up(segment->most_bins + segment->widest + SPARE_ENTRIES, 64);
}

static size_t scratch_bytes(const ud_bls_problem *problem)
{
    size_t together = ud_bins_folded_together(problem->curve, problem->segment->most_bins);
    size_t per_entry =
        together * sizeof(ud_bin) + sizeof(ud_bin) / 4 + 2 * sizeof(u32) + sizeof(lead) / 4;
    return capacity_of(problem->segment) * per_entry + problem->segment->width_count * sizeof(u32);
}

static scanner scanner_in(const ud_bls_problem *problem, size_t together, void *scratch)
{
    size_t capacity = capacity_of(problem->segment);
    scanner s = {problem->scan, .entries = scratch};
    s.before = s.entries + together * capacity;
    s.weight = (real *)(s.before + capacity / 4);
    s.signal = (u32 *)(s.weight + capacity);
    s.leads = (lead *)(s.signal + capacity);
    s.widths = (u32 *)(s.leads + capacity / 4);
    return s;
}

/* ---- Folding ---- */

/* When it comes round again, bin n straddles entries K - 1 + n and K + n. Among the first `split`
 * bins, the late points go to the second of those alone, and `unsplit` adds what is missing. */
static u32 exact_bin(const folding *f, double time)
{
    ud_bls_place at = ud_bls_locate(time, f->period, f->bin_days, f->count);
    return at.bin < f->split && at.is_late ? at.bin + f->count : at.bin;
}

static void unsplit(bin_pair *entries, ud_bls_shape shape)
{
    bin_pair *again = entries + shape.bins - 1, late = again[0];
    for (u32 n = 0; n < shape.widest; n++) {
        bin_pair early = entries[n];
        again[n] = late + early;
        late = again[n + 1];
        entries[n] = early + late;
    }
}

/* Each trial's entries begin capacity_of() after those of the one before. */
static void fold(const ud_bls_problem *problem, size_t first, size_t trials, ud_bin *entries,
                 ud_bls_shape *shapes)
{
    folding foldings[UD_BINS_MOST_TOGETHER];
    double bin_days = problem->segment->bin_days;
    size_t count = 0;
    for (size_t k = 0; k < trials; k++, entries += capacity_of(problem->segment)) {
        double period = ud_bins_period(problem->grid, first + k);
        ud_bls_shape shape = shapes[k] = ud_bls_shape_at(problem->scan, problem->segment, period);
        if (!shape.widest) continue;
        u32 split = problem->scan.repeated ? 0 : shape.widest;
        foldings[count++] =
            (folding){entries, shape.bins, period, bin_days, period / bin_days, split, exact_bin};
        memset(entries, 0, (shape.length + 4) * sizeof *entries);
    }
    if (problem->scan.repeated)
        fold_together(problem->curve, foldings, count, false);
    else
        fold_together(problem->curve, foldings, count, true);
}

static void wrap(const scanner *s)
{
    if (s->scan.repeated) {
        memcpy(s->entries + s->shape.bins - 1, s->entries, s->scan.repeated * sizeof *s->entries);
        s->entries[s->shape.length - 1] = (ud_bin){0};
    } else {
        unsplit((bin_pair *)s->entries, s->shape);
    }
}

static void accumulate(const scanner *s)
{
    const bin_pair *entries = (const bin_pair *)s->entries;
    bin_pair *before = (bin_pair *)s->before, exact = {0};
    real *weight = s->weight;
    u32 *signal = s->signal;
    bin_words running = {0};
    size_t n = 0, length = s->shape.length;
    for (; n <= length; n += 4) {
        bin_words sums[4], weights, signals;
        before[n / 4] = exact;
        UD_UNROLL
        for (size_t k = 0; k < 4; k++) {
            bin_pair entry = entries[n + k];
            sums[k] = running;
            running += (bin_words)entry;
            exact += entry;
        }
        split_high_words(sums, &weights, &signals);
        store_as_reals(weight + n, weights);
        memcpy(signal + n, &signals, sizeof signals);
    }
    /* Vectors of boxes reach past the end, where these keep them from looking like dips. */
    for (size_t end = s->shape.starts + s->shape.widest + STRIDE; n < end; n++) {
        weight[n] = weight[length];
        signal[n] = signal[length];
    }
}

/* ---- Scanning ---- */

UD_INLINE word_vec load_sums(const u32 *from)
{
    word_vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* 0 for boxes that are no dips, or not in the scan. */
UD_INLINE vec bounds_of(const scanner *s, u32 start, u32 width)
{
    ivec sum = (ivec)(load_sums(s->signal + start + width) - load_sums(s->signal + start));
    vec signal = __builtin_convertvector(sum, vec);
    vec inside = vec_load(s->weight + start + width) - (vec_load(s->weight + start) + WEIGHT_SLACK);
    inside = vec_max(inside, vec_fill(0));
    vec outside = vec_max(s->whole - inside, vec_fill(0)), below = inside * outside;
    if (s->scan.by_likelihood) below *= outside / HIGH_WHOLE;
    int32_t end = (int32_t)UD_MIN(s->shape.starts, s->shape.length - width + 1) - (int32_t)start;
    ivec counts = (sum < 0) & ((ivec){UD_EACH_LANE(UD_LANE_PLUS, 0)} < end);
    return (vec)(counts & (ivec)(signal * signal / below));
}

UD_INLINE u32 skip_to_dip(const scanner *s, u32 start, real bar, bool by_likelihood)
{
    const u32 *widths = s->widths, count = s->width_count, starts = s->shape.starts;
    vec whole = vec_fill(s->whole), times = vec_fill(by_likelihood ? bar / HIGH_WHOLE : bar);
    vec times_whole = times * whole;
    for (; start < starts; start += STRIDE) {
        const real *weights = s->weight + start;
        const u32 *signals = s->signal + start;
        vec first_weight[STRIDE_VECTORS];
        word_vec first_signal[STRIDE_VECTORS];
        UD_UNROLL
        for (size_t v = 0; v < STRIDE_VECTORS; v++) {
            first_weight[v] = vec_load(weights + v * UD_LANES) + WEIGHT_SLACK;
            first_signal[v] = load_sums(signals + v * UD_LANES);
        }
        ivec passed = {0};
        for (u32 i = 0; i < count; i++) {
            UD_UNROLL
            for (size_t v = 0; v < STRIDE_VECTORS; v++) {
                size_t end = widths[i] + v * UD_LANES;
                ivec sum = (ivec)(load_sums(signals + end) - first_signal[v]);
                vec signal = __builtin_convertvector(sum, vec);
                vec inside = vec_load(weights + end) - first_weight[v];
                vec needed = inside * (times_whole - times * inside);
                if (by_likelihood) needed *= vec_max(whole - inside, vec_fill(0));
                passed |= sum & (ivec)(needed - signal * signal);
            }
        }
        if (sign_bits(passed)) break;
    }
    return start;
}

/* The next stride, from this one, at which a box may score over `bar`. */
static u32 next_dip(const scanner *s, u32 start, real bar)
{
    return s->scan.by_likelihood ? skip_to_dip(s, start, bar, true)
                                 : skip_to_dip(s, start, bar, false);
}

UD_INLINE bin_pair sum_before(const scanner *s, u32 n)
{
    const bin_pair *entries = (const bin_pair *)s->entries + (n - n % 4);
    bin_pair sum = ((const bin_pair *)s->before)[n / 4];
    UD_UNROLL
    for (u32 k = 0; k < 3; k++) sum += entries[k] & -(uint64_t)(k < n % 4);
    return sum;
}

static void confirm_vector(const scanner *s, u32 first, real bar, choice *best)
{
    for (u32 place = 0; place < s->width_count; place++) {
        u32 width = s->widths[place];
        unsigned lanes = sign_bits((ivec)(bounds_of(s, first, width) > bar));
        for (; lanes; lanes &= lanes - 1) {
            u32 start = first + (u32)__builtin_ctz(lanes);
            bin_pair sum = sum_before(s, start + width) - sum_before(s, start);
            ud_bin box = {(int64_t)sum[0], (int64_t)sum[1]};
            double score = ud_bls_score(s->scan, box);
            if (score > best->score || (score == best->score && place < best->place))
                *best = (choice){score, box, place, start};
        }
    }
}

static void confirm(const scanner *s, u32 first, real bar, choice *best)
{
    for (u32 k = 0; k < STRIDE; k += UD_LANES) confirm_vector(s, first + k, bar, best);
}

/* Lists where the bounds set a record or come near one, and raises `bar` to just below the last. */
static size_t find_leads(const scanner *s, real *bar)
{
    size_t count = 0;
    for (u32 start = 0; (start = next_dip(s, start, *bar)) < s->shape.starts; start += STRIDE) {
        vec highest = vec_fill(0);
        for (u32 i = 0; i < s->width_count; i++)
            for (u32 k = 0; k < STRIDE; k += UD_LANES)
                highest = vec_max(highest, bounds_of(s, start + k, s->widths[i]));
        real bound = largest_lane(highest);
        s->leads[count++] = (lead){start, bound};
        *bar = UD_MAX(*bar, UD_MIN(bound * (1 - MARGIN), HIGHEST_BAR));
    }
    return count;
}

/* `bar` is a guess at a little less than the best score, on which only the speed depends. */
static choice best_box(const scanner *s, real bar)
{
    choice best = {0};
    size_t count = find_leads(s, &bar);
    for (size_t i = 0; i < count; i++)
        if (s->leads[i].bound > bar) confirm(s, s->leads[i].start, bar, &best);
    if (best.score >= bar * (1 + ROUNDING)) return best;

    /* The guess was high, or a bound loose, as for very light points. Only exact scores raise the
     * bar now. */
    bar = (real)(best.score * (1 - ROUNDING));
    best = (choice){0};
    for (u32 start = 0; (start = next_dip(s, start, bar)) < s->shape.starts; start += STRIDE) {
        confirm(s, start, bar, &best);
        bar = UD_MAX(bar, (real)(best.score * (1 - ROUNDING)));
    }
    return best;
}

static void set_shape(scanner *s, const ud_bls_segment *segment, ud_bls_shape shape)
{
    u32 widest = s->shape.widest;
    s->shape = shape;
    if (s->shape.widest == widest) return;
    s->width_count = 0;
    for (u32 i = 0; i < segment->width_count; i++)
        if (segment->widths[i] <= s->shape.widest) s->widths[s->width_count++] = segment->widths[i];
    s->whole = HIGH_WHOLE - 4 * WEIGHT_SLACK - (real)s->shape.widest;
}

static void work(const void *context, size_t first, size_t count, void *scratch)
{
    const ud_bls_problem *problem = context;
    size_t together = ud_bins_folded_together(problem->curve, problem->segment->most_bins);
    scanner s = scanner_in(problem, together, scratch);
    ud_bin *folded = s.entries;
    ud_bls_shape shapes[UD_BINS_MOST_TOGETHER];
    real guess = 0;
    first += problem->segment->first;
    for (size_t trial = first, end = first + count, k = together; trial < end; trial++, k++) {
        if (k == together) {
            fold(problem, trial, UD_MIN(together, end - trial), folded, shapes);
            k = 0;
        }
        s.entries = folded + k * capacity_of(problem->segment);
        set_shape(&s, problem->segment, shapes[k]);
        choice best = {0};
        if (s.width_count) {
            wrap(&s);
            accumulate(&s);
            best = best_box(&s, guess);
            real share = GUESS_SHARE * (real)best.score;
            guess = guess > 0 ? UD_MIN(share, guess * GUESS_GROWTH) : share;
        }
        problem->score[trial] = best.score;
        problem->dips[trial] =
            best.score > 0 ? (ud_dip){ud_bls_depth(best.box), best.start, s.widths[best.place]}
                           : (ud_dip){0};
    }
}

const ud_bls_loops UD_VARIANT(ud_bls_cpu) = {work, scratch_bytes};
#endif
