/* Matrices on a tile. Lanes that a control turns off get the identity. */
#include "circuit/dense/pass/tile.h"

/* A sparse matrix takes this many groups at once, so that their sums overlap in time. */
#define BATCH 4

UD_INLINE cvec matrix_entry(const sweep *s, int rows, int row, int column)
{
    return cvec_select(s->active, cvec_fill(s->coefficients[0][rows * row + column]),
                       cvec_fill(row == column));
}

UD_INLINE cvec product(cvec entry, cvec x, bool is_real)
{
    return is_real ? (cvec){entry.re * x.re, entry.re * x.im} : cvec_multiply(entry, x);
}

UD_INLINE cvec add_product(cvec sum, cvec entry, cvec x, bool is_real)
{
    sum = (cvec){sum.re + entry.re * x.re, sum.im + entry.re * x.im};
    return is_real ? sum : (cvec){sum.re - entry.im * x.im, sum.im + entry.im * x.re};
}

/* ---- Two states ---- */

UD_INLINE char *partner(const sweep *s, const ud_step *step)
{
    return s->tile + (s->first ^ s->stride[0] ^ offset_of(step->flips));
}

UD_INLINE void apply_matrix_2(const sweep *s, const ud_step *step, bool is_real)
{
    cvec m[4];
    for (int i = 0; i < 4; i++) m[i] = matrix_entry(s, 2, i / 2, i % 2);
    char *low = s->tile + s->first, *high = partner(s, step);
    size_t at = 0, groups = s->groups;
    do {
        cvec a = tile_get(low, at), b = tile_get(high, at);
        tile_put(low, at, add_product(product(m[0], a, is_real), m[1], b, is_real));
        tile_put(high, at, add_product(product(m[2], a, is_real), m[3], b, is_real));
        at = ud_next_subset(at, groups);
    } while (at);
}

UD_INLINE void apply_flip(const sweep *s, const ud_step *step, bool in_some_lanes)
{
    char *low = s->tile + s->first, *high = partner(s, step);
    ivec active = s->active;
    size_t at = 0, groups = s->groups;
    do {
        cvec a = tile_get(low, at), b = tile_get(high, at);
        tile_put(low, at, in_some_lanes ? cvec_select(active, b, a) : b);
        tile_put(high, at, in_some_lanes ? cvec_select(active, a, b) : a);
        at = ud_next_subset(at, groups);
    } while (at);
}

/* ---- Four states ---- */

UD_INLINE void find_parts(const sweep *s, char *part[4])
{
    UD_UNROLL
    for (int k = 0; k < 4; k++)
        part[k] = s->tile + s->first + (k & 1 ? s->stride[0] : 0) + (k & 2 ? s->stride[1] : 0);
}

/* Three real products make a complex one: with the entry a + ib and the amplitude x + iy, the parts
 * of the product are b (x - y) + (a - b) x and b (x - y) + (a + b) y. */
typedef struct three_parts {
    vec shared[4][4], own[2][4][4];
} three_parts;

/* Two groups share each load of a coefficient, as loads would else be slower than the arithmetic.
 */
UD_INLINE void multiply_two_groups(const three_parts *m, char *const part[4], const size_t at[2])
{
    vec shared[2][4];
    UD_UNROLL
    for (int k = 0; k < 4; k++) {
        const cvec first = tile_get(part[k], at[0]), second = tile_get(part[k], at[1]);
        const vec x[2] = {first.re - first.im, second.re - second.im};
        UD_UNROLL
        for (int i = 0; i < 8; i++) {
            vec *sum = &shared[i % 2][i / 2], entry = m->shared[k][i / 2];
            *sum = k ? *sum + entry * x[i % 2] : entry * x[i % 2];
        }
    }
    UD_UNROLL
    for (int half = 0; half < 2; half++) {
        vec sum[2][4];
        UD_UNROLL
        for (int k = 0; k < 4; k++) {
            const vec x[2] = {((vec *)(part[k] + at[0]))[half], ((vec *)(part[k] + at[1]))[half]};
            UD_UNROLL
            for (int i = 0; i < 8; i++)
                sum[i % 2][i / 2] =
                    (k ? sum : shared)[i % 2][i / 2] + m->own[half][k][i / 2] * x[i % 2];
        }
        UD_UNROLL
        for (int i = 0; i < 8; i++) ((vec *)(part[i / 2] + at[i % 2]))[half] = sum[i % 2][i / 2];
    }
}

static void apply_matrix_4(const sweep *s)
{
    three_parts m;
    for (int i = 0; i < 16; i++) {
        cvec entry = matrix_entry(s, 4, i % 4, i / 4);
        m.shared[i / 4][i % 4] = entry.im;
        m.own[0][i / 4][i % 4] = entry.re - entry.im;
        m.own[1][i / 4][i % 4] = entry.re + entry.im;
    }
    char *part[4];
    find_parts(s, part);
    size_t at = 0, groups = s->groups & (s->groups - 1), second = s->groups ^ groups;
    do {
        multiply_two_groups(&m, part, (const size_t[]){at, at + second});
        at = ud_next_subset(at, groups);
    } while (at);
}

static void apply_givens(const sweep *s, const ud_step *step)
{
    vec tangent[UD_GIVENS_TURNS];
    cvec mix[UD_GIVENS_TURNS];
    for (size_t turn = 0; turn < UD_GIVENS_TURNS; turn++) {
        tangent[turn] = cvec_fill(s->coefficients[0][2 * turn]).re;
        mix[turn] = cvec_fill(s->coefficients[0][2 * turn + 1]);
    }
    const cvec last = cvec_fill(s->coefficients[0][UD_GIVENS_COEFFICIENTS - 1]);
    char *part[4], *role[4];
    find_parts(s, part);
    for (int k = 0; k < 4; k++) role[k] = part[step->flips >> 2 * k & 3];
    size_t at = 0, groups = s->groups;
    do {
        cvec x[4];
        UD_UNROLL
        for (int k = 0; k < 4; k++) x[k] = tile_get(role[k], at);
        UD_UNROLL
        for (int turn = 0; turn < UD_GIVENS_TURNS; turn++) {
            cvec *plain = &x[UD_GIVENS_PLAIN(turn)], *phased = &x[UD_GIVENS_PHASED(turn)];
            const cvec a = *plain, b = {phased->re - tangent[turn] * phased->im,
                                        phased->im + tangent[turn] * phased->re};
            *plain = (cvec){a.re + mix[turn].re * b.re, a.im + mix[turn].re * b.im};
            *phased = (cvec){b.re + mix[turn].im * a.re, b.im + mix[turn].im * a.im};
        }
        x[3] = cvec_multiply(x[3], last);
        UD_UNROLL
        for (int k = 0; k < 4; k++) tile_put(role[k], at, x[k]);
        at = ud_next_subset(at, groups);
    } while (at);
}

static void apply_real_matrix_4(const sweep *s)
{
    vec m[16];
    for (int i = 0; i < 16; i++) m[i] = matrix_entry(s, 4, i / 4, i % 4).re;
    char *part[4];
    find_parts(s, part);
    size_t at = 0, groups = s->groups;
    do {
        cvec x[4];
        UD_UNROLL
        for (int k = 0; k < 4; k++) x[k] = tile_get(part[k], at);
        UD_UNROLL
        for (int row = 0; row < 4; row++) {
            cvec y = product((cvec){.re = m[4 * row]}, x[0], true);
            UD_UNROLL
            for (int k = 1; k < 4; k++)
                y = add_product(y, (cvec){.re = m[4 * row + k]}, x[k], true);
            tile_put(part[row], at, y);
        }
        at = ud_next_subset(at, groups);
    } while (at);
}

/* ---- Sparse matrices ---- */

typedef struct sparse {
    u32 members;
    const u32 *ends, *sources;
    char *member[UD_MAX_ROWS];
    real entries[UD_MAX_ROWS * UD_MAX_ROWS][2];
} sparse;

/* The members are copied out first: they are overwritten, and in the tile they share cache sets. */
UD_INLINE void multiply_batch(const sparse *m, const size_t at[BATCH], const ivec *active,
                              bool is_real)
{
    cvec x[UD_MAX_ROWS][BATCH];
    u32 members = m->members, term = 0;
    for (u32 i = 0; i < members; i++) {
        const char *member = m->member[i];
        UD_UNROLL
        for (int k = 0; k < BATCH; k++) tile_put((char *)&x[i][k], 0, tile_get(member, at[k]));
    }
    for (u32 i = 0; i < members; i++) {
        cvec sum[BATCH];
        UD_UNROLL
        for (int k = 0; k < BATCH; k++) sum[k] = cvec_fill(0);
        for (u32 end = m->ends[i]; term < end; term++) {
            const cvec entry = {vec_fill(m->entries[term][0]), vec_fill(m->entries[term][1])};
            const cvec *source = x[m->sources[term]];
            UD_UNROLL
            for (int k = 0; k < BATCH; k++) sum[k] = add_product(sum[k], entry, source[k], is_real);
        }
        char *member = m->member[i];
        UD_UNROLL
        for (int k = 0; k < BATCH; k++)
            tile_put(member, at[k], active ? cvec_select(*active, sum[k], x[i][k]) : sum[k]);
    }
}

static void apply_sparse(const sweep *s, const ud_step *step, const u32 *pattern)
{
    sparse m;
    m.members = step->targets[1];
    m.ends = pattern + m.members;
    m.sources = m.ends + m.members;
    for (u32 i = 0; i < m.members; i++) m.member[i] = s->tile + s->first + offset_of(pattern[i]);
    for (u32 term = 0; term < m.ends[m.members - 1]; term++) {
        m.entries[term][0] = (real)creal(s->coefficients[0][term]);
        m.entries[term][1] = (real)cimag(s->coefficients[0][term]);
    }
    size_t next = 0, groups = s->groups & ~offset_of(step->targets[0]);
    do {
        size_t at[BATCH]; /* with fewer groups than that, some are done twice over */
        UD_UNROLL
        for (int k = 0; k < BATCH; k++, next = ud_next_subset(next, groups)) at[k] = next;
        if (step->controls % UD_LANES)
            multiply_batch(&m, at, &s->active, false);
        else if (step->is_real)
            multiply_batch(&m, at, NULL, true);
        else
            multiply_batch(&m, at, NULL, false);
    } while (next);
}

static void apply(const ud_tile_task *task, const ud_step *step)
{
    sweep s;
    if (!begin_sweep(task, step, &s)) return;
    if (step->kind == UD_STEP_SPARSE)
        apply_sparse(&s, step, task->plan->pattern + step->coefficients[1]);
    else if (step->kind == UD_STEP_GIVENS)
        apply_givens(&s, step);
    else if (step->kind == UD_STEP_FLIP && step->controls % UD_LANES)
        apply_flip(&s, step, true);
    else if (step->kind == UD_STEP_FLIP)
        apply_flip(&s, step, false);
    else if (step->target_count == 2)
        (step->is_real ? apply_real_matrix_4 : apply_matrix_4)(&s);
    else if (step->is_real)
        apply_matrix_2(&s, step, true);
    else
        apply_matrix_2(&s, step, false);
}

const ud_step_loops UD_VARIANT(ud_circuit_matrices) = {apply};
