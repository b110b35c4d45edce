/* Phases and rotations on a tile. No step mixes lanes, so every multiply-add works at full width.
 */
#include "circuit/dense/pass/tile.h"

#define TABLE_BITS ((UD_MAX_VECTOR_BITS + 1) / 2)
#define LONGEST_LEAP_BYTES 2048

/* ---- Diagonals ---- */

/* The factors for the vector at this offset; false if all are 1. */
static bool find_factors(const sweep *s, uint64_t reads, size_t offset, cvec *factors)
{
    uint64_t index = s->tile_start | offset / sizeof(cvec) << LANE_BITS;
    const ud_complex *entries = s->coefficients[0] + ud_row_of(index, reads);
    bool acts = false;
    uint64_t lanes = reads % UD_LANES, lane = 0;
    *factors = cvec_fill(1);
    do {
        if (*entries != 1) {
            *factors =
                cvec_select(lanes_with(lanes, lane) & s->active, cvec_fill(*entries), *factors);
            acts = true;
        }
        entries++;
        lane = ud_next_subset(lane, lanes);
    } while (lane);
    return acts;
}

static void apply_diagonal(const sweep *s, const ud_step *step)
{
    size_t read = offset_of(step->reads[0] & s->places) & ~s->asleep;
    size_t unread = s->groups & ~read, part = 0;
    do {
        cvec w;
        if (find_factors(s, step->reads[0], part, &w)) {
            char *tile = s->tile + s->first + part;
            size_t at = 0;
            do {
                tile_put(tile, at, cvec_multiply(tile_get(tile, at), w));
                at = ud_next_subset(at, unread);
            } while (at);
        }
        part = ud_next_subset(part, read);
    } while (part);
}

static void apply_parity(const sweep *s, const ud_step *step)
{
    uint64_t reads = step->reads[0];
    ivec odd = lanes_with(0, 0) & -__builtin_parityll(s->tile_start & reads);
    for (int bit = 0; bit < LANE_BITS; bit++)
        if (reads & ud_bit(bit)) odd ^= lanes_with(ud_bit(bit), ud_bit(bit));
    const cvec factors[2] = {cvec_fill(s->coefficients[0][0]), cvec_fill(s->coefficients[0][1])};
    const cvec w[2] = {cvec_select(odd, factors[1], factors[0]),
                       cvec_select(odd, factors[0], factors[1])};
    char *tile = s->tile;
    u32 read = (u32)offset_of(reads & s->places);
    size_t at = 0, groups = s->groups;
    do {
        tile_put(tile, at, cvec_multiply(tile_get(tile, at), w[__builtin_parity((u32)at & read)]));
        at = ud_next_subset(at, groups);
    } while (at);
}

/* ---- Twiddles ---- */

/* The bits that twiddles read, in two halves, and the bits that they do not. A twiddle is one
 * product of table entries, and lasts while the last kind count. */
typedef struct split {
    uint64_t low, high, unread;
} split;

typedef struct twiddle_tables {
    cvec low[1 << TABLE_BITS]; /* with the constant, the lanes and the tile's number */
    ud_complex high[1 << TABLE_BITS];
} twiddle_tables;

static split split_groups(const sweep *s, uint64_t reads)
{
    split bits = {.high = offset_of(reads & s->places) & ~s->asleep};
    /* Leaping over all the low bits would crowd a few cache sets: slower than more twiddles. */
    if (!(s->groups & ~bits.high & (LONGEST_LEAP_BYTES * 2 - 1))) bits.high = s->groups;
    bits.unread = s->groups & ~bits.high;
    for (int count = (ud_bit_count(bits.high) + 1) / 2; count > 0; count--)
        bits.low |= ud_bit(ud_pop_bit(&bits.high));
    return bits;
}

static void make_tables(const sweep *s, const split *bits, uint64_t reads,
                        const ud_complex *twiddle, twiddle_tables *tables)
{
    ud_complex constant = *twiddle++, factor[UD_MASK_BITS];
    for (uint64_t left = reads; left; twiddle++) {
        int bit = ud_pop_bit(&left);
        factor[bit] = *twiddle;
        if (s->tile_start & ud_bit(bit)) constant = ud_times(constant, *twiddle);
    }
    cvec first = cvec_fill(constant);
    size_t low_count = 1, high_count = 1;
    for (int bit = 0; bit < LANE_BITS; bit++)
        if (reads & ud_bit(bit))
            first = cvec_select(lanes_with(ud_bit(bit), ud_bit(bit)),
                                cvec_multiply(first, cvec_fill(factor[bit])), first);
    tables->low[0] = cvec_select(s->active, first, cvec_fill(1));
    tables->high[0] = 1;

    for (int bit = LANE_BITS; ud_bit(bit) & s->places; bit++) {
        ud_complex next = reads & ud_bit(bit) ? factor[bit] : 1;
        if (bits->low & offset_of(ud_bit(bit))) {
            for (size_t i = 0; i < low_count; i++)
                tables->low[low_count + i] = cvec_multiply(tables->low[i], cvec_fill(next));
            low_count *= 2;
        } else if (bits->high & offset_of(ud_bit(bit))) {
            for (size_t i = 0; i < high_count; i++)
                tables->high[high_count + i] = ud_times(tables->high[i], next);
            high_count *= 2;
        }
    }
}

static void apply_phase(const sweep *s, const ud_step *step)
{
    const split bits = split_groups(s, step->reads[0]);
    twiddle_tables tables;
    make_tables(s, &bits, step->reads[0], s->coefficients[0], &tables);
    const ivec active = s->active;
    size_t high = 0, low = 0, at = 0;
    const ud_complex *high_entry = tables.high;
    do {
        const cvec high_factor = cvec_fill(*high_entry++), *low_entry = tables.low;
        do {
            cvec w = cvec_select(active, cvec_multiply(*low_entry++, high_factor), cvec_fill(1));
            char *tile = s->tile + s->first + high + low;
            do {
                tile_put(tile, at, cvec_multiply(tile_get(tile, at), w));
                at = ud_next_subset(at, bits.unread);
            } while (at);
            low = ud_next_subset(low, bits.low);
        } while (low);
        high = ud_next_subset(high, bits.high);
    } while (high);
}

/* ---- Rotations ---- */

UD_INLINE void rotate(cvec *zero, cvec *one, vec tangent)
{
    cvec a = *zero, b = *one;
    *zero = (cvec){a.re - tangent * b.re, a.im - tangent * b.im};
    *one = (cvec){b.re + tangent * a.re, b.im + tangent * a.im};
}

typedef struct rotations {
    vec tangent[2];
    cvec coupling[2];
    size_t from[4], to[4], unread;
} rotations;

/* Sweeps the bits that the twiddles `w` do not read. Unless a coupling comes between the two
 * rotations, both twiddles go first, in three products instead of four. */
UD_INLINE void rotate_groups(char *tile, const rotations *r, const cvec *w, int count, bool between)
{
    const cvec second = w[count - 1];
    const cvec late = between ? cvec_multiply(second, r->coupling[1]) : second;
    const cvec early = cvec_multiply(between ? w[0] : cvec_multiply(w[0], second), r->coupling[0]);
    size_t at = 0;
    do {
        cvec x[4];
        UD_UNROLL
        for (int k = 0; k < 2 * count; k++) x[k] = tile_get(tile + at, r->from[k]);
        x[1] = cvec_multiply(x[1], w[0]);
        rotate(&x[0], &x[1], r->tangent[0]);
        if (count == 2) {
            if (!between) x[2] = cvec_multiply(x[2], second);
            x[3] = cvec_multiply(x[3], early);
            rotate(&x[2], &x[3], r->tangent[0]);
            if (between) x[2] = cvec_multiply(x[2], second);
            if (between) x[3] = cvec_multiply(x[3], late);
            rotate(&x[0], &x[2], r->tangent[1]);
            rotate(&x[1], &x[3], r->tangent[1]);
        }
        UD_UNROLL
        for (int k = 0; k < 2 * count; k++) tile_put(tile + at, r->to[k], x[k]);
        at = ud_next_subset(at, r->unread);
    } while (at);
}

UD_INLINE void apply_rotations(const sweep *s, const ud_step *step, int count, bool between)
{
    const split bits = split_groups(s, step->reads[0] | step->reads[1]);
    rotations r = {.from = {0, s->stride[0], s->stride[1], s->stride[0] + s->stride[1]},
                   .unread = bits.unread};
    UD_UNROLL
    for (int k = 0; k < 4; k++) r.to[k] = r.from[k] ^ offset_of(step->flips);
    twiddle_tables tables[2];
    UD_UNROLL
    for (int i = 0; i < count; i++) {
        const ud_complex *coefficients = s->coefficients[i];
        r.tangent[i] = vec_fill((real)creal(coefficients[UD_ROTATE_TANGENT]));
        r.coupling[i] = cvec_fill(coefficients[UD_ROTATE_COUPLING]);
        make_tables(s, &bits, step->reads[i], coefficients + UD_ROTATE_TWIDDLE, &tables[i]);
    }
    char *tile = s->tile;
    size_t high = 0, low = 0, high_entry = 0;
    do {
        cvec high_factor[2], w[2];
        UD_UNROLL
        for (int i = 0; i < count; i++) high_factor[i] = cvec_fill(tables[i].high[high_entry]);
        size_t low_entry = 0;
        do {
            UD_UNROLL
            for (int i = 0; i < count; i++)
                w[i] = cvec_multiply(tables[i].low[low_entry], high_factor[i]);
            rotate_groups(tile + high + low, &r, w, count, between);
            low_entry++;
            low = ud_next_subset(low, bits.low);
        } while (low);
        high_entry++;
        high = ud_next_subset(high, bits.high);
    } while (high);
}

static void apply_one_rotation(const sweep *s, const ud_step *step)
{
    apply_rotations(s, step, 1, false);
}

static void apply_two_rotations(const sweep *s, const ud_step *step)
{
    if (s->coefficients[1][UD_ROTATE_COUPLING] == 1)
        apply_rotations(s, step, 2, false);
    else
        apply_rotations(s, step, 2, true);
}

static void apply(const ud_tile_task *task, const ud_step *step)
{
    sweep s;
    if (!begin_sweep(task, step, &s)) return;
    switch (step->kind) {
    case UD_STEP_PHASE: apply_phase(&s, step); break;
    case UD_STEP_DIAGONAL: apply_diagonal(&s, step); break;
    case UD_STEP_PARITY: apply_parity(&s, step); break;
    default: (step->target_count == 2 ? apply_two_rotations : apply_one_rotation)(&s, step); break;
    }
}

const ud_step_loops UD_VARIANT(ud_circuit_steps) = {apply};
