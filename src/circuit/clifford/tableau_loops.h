/* A tableau's hot loops, which are built once for single words and once for each kind of vector.
 *
 * `fixed` is the words of a short row, as a constant. It is 0 for long rows, of which only the
 * extent is touched: circuits with local structure keep that small at any width. */
#ifndef UD_CIRCUIT_CLIFFORD_TABLEAU_LOOPS_H
#define UD_CIRCUIT_CLIFFORD_TABLEAU_LOOPS_H

#include "circuit/clifford/tableau_packs.h"
#include "circuit/clifford/tableau_rows.h"

#ifdef UD_VECTOR_BYTES
enum { SHORTEST = UD_BLOCK_WORDS };
#else
enum { SHORTEST = 1 };
#endif

#define BY_LENGTH(function, tableau, ...)                                              \
    ((tableau)->words == SHORTEST       ? function(tableau, __VA_ARGS__, SHORTEST)     \
     : (tableau)->words == 2 * SHORTEST ? function(tableau, __VA_ARGS__, 2 * SHORTEST) \
                                        : function(tableau, __VA_ARGS__, 0))

#define EACH_PACK(w, t, zone)                                      \
    for (size_t w = (t)->zone_words * (size_t)(zone),              \
                w##_end = UD_MIN(w + (t)->zone_words, (t)->words); \
         w < w##_end; w += PACK_WORDS)

UD_INLINE ud_axis_string string_of(const ud_tableau *t, ud_tableau_row row, size_t fixed)
{
    size_t words = fixed ? fixed : t->words;
    const uint64_t *x = t->bits + 2 * words * row.place;
    return (ud_axis_string){x, x + words, row.turns, row.extent};
}

/* The bits that two halves of rows share within some zones, folded together. */
UD_INLINE pack overlap(const ud_tableau *t, const uint64_t *a, const uint64_t *b, uint32_t zones,
                       size_t fixed)
{
    pack shared = {0};
    for (size_t w = 0; w < fixed; w += PACK_WORDS) shared ^= pack_load(a + w) & pack_load(b + w);
    for (; !fixed && zones; zones &= zones - 1)
        EACH_PACK(w, t, __builtin_ctz(zones)) shared ^= pack_load(a + w) & pack_load(b + w);
    return shared;
}

/* Adds one half to another, and gives which of these zones that leaves other than zeros. */
UD_INLINE uint32_t add_half(const ud_tableau *t, uint64_t *restrict to,
                            const uint64_t *restrict more, uint32_t zones, size_t fixed)
{
    uint32_t filled = 0;
    for (size_t w = 0; w < fixed; w += PACK_WORDS)
        pack_store(to + w, pack_load(to + w) ^ pack_load(more + w));
    for (; !fixed && zones; zones &= zones - 1) {
        pack any = {0};
        EACH_PACK(w, t, __builtin_ctz(zones))
        {
            pack sum = pack_load(to + w) ^ pack_load(more + w);
            pack_store(to + w, sum);
            any |= sum;
        }
        filled |= zones & -zones & -(uint32_t)pack_any(any);
    }
    return filled;
}

/* Multiplies X^x Z^z by `by` on the right, and gives the turns that brings. */
UD_INLINE unsigned multiply(const ud_tableau *t, uint64_t *x, uint64_t *z, ud_extent *extent,
                            ud_axis_string by, size_t fixed)
{
    unsigned crossings = pack_parity(overlap(t, z, by.x, extent->z & by.extent.x, fixed));
    uint32_t x_zones = add_half(t, x, by.x, by.extent.x, fixed);
    uint32_t z_zones = add_half(t, z, by.z, by.extent.z, fixed);
    if (!fixed)
        *extent =
            (ud_extent){(extent->x & ~by.extent.x) | x_zones, (extent->z & ~by.extent.z) | z_zones};
    return by.turns + 2 * crossings;
}

UD_INLINE void multiply_row(ud_tableau *t, ud_tableau_row *row, ud_axis_string by, size_t fixed)
{
    size_t words = fixed ? fixed : t->words;
    uint64_t *x = t->bits + 2 * words * row->place;
    row->turns += multiply(t, x, x + words, &row->extent, by, fixed);
}

/* A short row is multiplied by the identity in less time than a wrong guess at a branch takes. */
UD_INLINE void apply_local(ud_tableau *t, ud_tableau_row *pair, ud_local gate, size_t fixed)
{
    static const uint64_t identity[4 * UD_BLOCK_WORDS] __attribute__((aligned(64)));
    const ud_local_move *move = &t->moves[gate];
    ud_tableau_row first = pair[move->from], other = pair[move->from ^ 1];
    ud_axis_string by = string_of(t, other, fixed);
    if (fixed) {
        const uint64_t *const choices[2] = {identity, by.x};
        by.x = choices[move->multiplies];
        by.z = by.x + fixed;
        by.turns *= move->multiplies;
    }
    if (fixed || move->multiplies) multiply_row(t, &first, by, fixed);
    first.turns += move->turns[0];
    other.turns += move->turns[1];
    pair[move->to] = first;
    pair[move->to ^ 1] = other;
}

UD_INLINE void apply_gates(ud_tableau *t, const ud_primitive *gates, size_t count, size_t fixed)
{
    for (const ud_primitive *gate = gates; gate < gates + count; gate++) {
        ud_tableau_row *a = t->rows + 2 * (size_t)gate->a;
        if (gate->kind == UD_PRIMITIVE_LOCAL) {
            apply_local(t, a, gate->local, fixed);
            continue;
        }
        ud_tableau_row *b = t->rows + 2 * (size_t)gate->b;
        if (gate->kind == UD_PRIMITIVE_SWAP) {
            ud_tableau_row x_row = a[0], z_row = a[1];
            a[0] = b[0], a[1] = b[1];
            b[0] = x_row, b[1] = z_row;
            continue;
        }
        size_t axis = gate->kind == UD_PRIMITIVE_CZ; /* the row of what it applies to b */
        multiply_row(t, a, string_of(t, b[axis], fixed), fixed);
        multiply_row(t, b + !axis, string_of(t, a[1], fixed), fixed);
    }
}

UD_INLINE unsigned gather_rows(const ud_tableau *t, const ud_pauli_factor *factors, size_t count,
                               uint64_t *x, uint64_t *z, size_t fixed)
{
    unsigned turns = 0;
    ud_extent extent = {0};
    for (const ud_pauli_factor *factor = factors; factor < factors + count; factor++) {
        const ud_tableau_row *pair = t->rows + 2 * (size_t)factor->qubit;
        if (factor->x) turns += multiply(t, x, z, &extent, string_of(t, pair[0], fixed), fixed);
        if (factor->z)
            turns += multiply(t, x, z, &extent, string_of(t, pair[1], fixed), fixed) + factor->x;
    }
    return turns;
}

/* An axis with few words that are not 0, as a measurement's is in a code or a shallow circuit. A
 * row is then read and written in those words alone. */
enum { MOST_THIN_WORDS = 8 };

typedef struct thin_axis {
    size_t x_count, count; /* the words of x come first */
    uint64_t bits[MOST_THIN_WORDS];
    size_t own[MOST_THIN_WORDS], partner[MOST_THIN_WORDS]; /* in a row: this half, and the other */
} thin_axis;

static inline bool make_thin(const ud_tableau *t, const ud_axis_string *axis, thin_axis *thin)
{
    size_t words = t->words, most = UD_MIN(words / 2, MOST_THIN_WORDS);
    thin->count = 0;
    for (size_t half = 0; half < 2; half++) {
        const uint64_t *bits = half ? axis->z : axis->x;
        thin->x_count = thin->count;
        for (size_t w = 0; w < words; w++) {
            if (!bits[w]) continue;
            if (thin->count == most) return false;
            thin->bits[thin->count] = bits[w];
            thin->own[thin->count] = half * words + w;
            thin->partner[thin->count++] = !half * words + w;
        }
    }
    return words > UD_NARROW_WORDS;
}

UD_INLINE unsigned thin_crossings(const uint64_t *row, const thin_axis *thin, size_t count)
{
    uint64_t shared = 0;
    for (size_t k = 0; k < count; k++) shared ^= row[thin->partner[k]] & thin->bits[k];
    return (unsigned)__builtin_parityll(shared);
}

/* `thin` is the same axis, or a constant NULL. */
UD_INLINE unsigned anticommutes(const ud_tableau *t, ud_axis_string row, ud_axis_string axis,
                                const thin_axis *thin, size_t fixed)
{
    uint32_t one = row.extent.x & axis.extent.z, other = row.extent.z & axis.extent.x;
    if (!fixed && !(one | other)) return 0;
    if (thin) return thin_crossings(row.x, thin, thin->count);
    return pack_parity(overlap(t, row.x, axis.z, one, fixed) ^
                       overlap(t, row.z, axis.x, other, fixed));
}

/* Which rows change is a coin toss in a scrambled tableau, so they are listed without a branch
 * before any is multiplied. */
enum { ROWS_AT_ONCE = 64 };

UD_INLINE void multiply_rows(ud_tableau *t, ud_tableau_row *rows, uint64_t chosen,
                             ud_axis_string by, const thin_axis *thin, size_t fixed)
{
    for (; chosen; chosen &= chosen - 1) {
        ud_tableau_row *row = rows + __builtin_ctzll(chosen);
        if (!thin) {
            multiply_row(t, row, by, fixed);
            continue;
        }
        uint64_t *bits = ud_tableau_bits(t, *row);
        row->turns += by.turns + 2 * thin_crossings(bits, thin, thin->x_count);
        for (size_t k = 0; k < thin->count; k++) bits[thin->own[k]] ^= thin->bits[k];
        row->extent.x |= by.extent.x;
        row->extent.z |= by.extent.z;
    }
}

UD_INLINE size_t rows_from(const ud_tableau *t, size_t first)
{
    size_t left = 2 * (size_t)t->qubits - first;
    return left < ROWS_AT_ONCE ? left : ROWS_AT_ONCE;
}

/* A row P that anticommutes with the axis Q becomes iQP, which is -iPQ. */
UD_INLINE void turn_rows(ud_tableau *t, ud_axis_string axis, const thin_axis *thin, size_t fixed)
{
    axis.turns += 3;
    for (size_t first = 0; first < 2 * (size_t)t->qubits; first += ROWS_AT_ONCE) {
        ud_tableau_row *rows = t->rows + first;
        uint64_t chosen = 0;
        for (size_t r = 0, count = rows_from(t, first); r < count; r++)
            chosen |= (uint64_t)anticommutes(t, string_of(t, rows[r], fixed), axis, thin, fixed)
                      << r;
        multiply_rows(t, rows, chosen, axis, thin, fixed);
    }
}

/* X on the control brings the axis in from the left, and anticommuting with it brings Z there. */
UD_INLINE void control_rows(ud_tableau *t, uint32_t control, ud_axis_string axis,
                            const thin_axis *thin, size_t fixed)
{
    size_t words = fixed ? fixed : t->words, word = control / 64;
    uint32_t home = ud_tableau_zone_of(t, control);
    for (size_t first = 0; first < 2 * (size_t)t->qubits; first += ROWS_AT_ONCE) {
        ud_tableau_row *rows = t->rows + first;
        uint64_t crossed = 0, chosen = 0;
        for (size_t r = 0, count = rows_from(t, first); r < count; r++) {
            ud_axis_string row = string_of(t, rows[r], fixed);
            crossed |= (uint64_t)anticommutes(t, row, axis, thin, fixed) << r;
            if (fixed || row.extent.x & home) chosen |= (row.x[word] >> control % 64 & 1) << r;
        }
        multiply_rows(t, rows, chosen, axis, thin, fixed);
        for (; crossed; crossed &= crossed - 1) {
            int r = __builtin_ctzll(crossed);
            uint64_t *x = t->bits + 2 * words * rows[r].place;
            x[words + word] ^= (uint64_t)1 << control % 64;
            rows[r].turns += 2 * (chosen >> r & 1);
            rows[r].extent.z |= home;
        }
    }
}

UD_INLINE unsigned control_string(const ud_tableau *t, const ud_controlled_axis *gates,
                                  size_t count, uint64_t *x, uint64_t *z, size_t fixed)
{
    unsigned turns = 0;
    const ud_axis_string whole = {x, z, 0, {UINT32_MAX, UINT32_MAX}};
    for (const ud_controlled_axis *gate = gates; gate < gates + count; gate++) {
        uint32_t word = gate->control / 64, bit = gate->control % 64;
        unsigned is_crossed = anticommutes(t, whole, gate->axis, NULL, fixed);
        ud_extent extent = whole.extent;
        if (x[word] >> bit & 1)
            turns += multiply(t, x, z, &extent, gate->axis, fixed) + 2 * is_crossed;
        z[word] ^= (uint64_t)is_crossed << bit;
    }
    return turns;
}

static void apply(ud_tableau *tableau, const ud_primitive *gates, size_t count)
{
    BY_LENGTH(apply_gates, tableau, gates, count);
}

static unsigned gather(const ud_tableau *tableau, const ud_pauli_factor *factors, size_t count,
                       uint64_t *x, uint64_t *z)
{
    return BY_LENGTH(gather_rows, tableau, factors, count, x, z);
}

static void absorb_controlled(ud_tableau *tableau, uint32_t control, const ud_axis_string *axis)
{
    thin_axis thin;
    if (make_thin(tableau, axis, &thin))
        BY_LENGTH(control_rows, tableau, control, *axis, &thin);
    else
        BY_LENGTH(control_rows, tableau, control, *axis, NULL);
}

static void absorb_turn(ud_tableau *tableau, const ud_axis_string *axis)
{
    thin_axis thin;
    if (make_thin(tableau, axis, &thin))
        BY_LENGTH(turn_rows, tableau, *axis, &thin);
    else
        BY_LENGTH(turn_rows, tableau, *axis, NULL);
}

static unsigned pass_through(const ud_tableau *tableau, const ud_controlled_axis *gates,
                             size_t count, uint64_t *x, uint64_t *z)
{
    return BY_LENGTH(control_string, tableau, gates, count, x, z);
}

#define UD_TABLEAU_LOOPS                                            \
    {                                                               \
        apply, gather, absorb_controlled, absorb_turn, pass_through \
    }

#endif
