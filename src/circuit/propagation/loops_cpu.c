#include "circuit/propagation/loops.h"

#include "base/simd.h"

#if UD_REAL_BITS == 64

typedef uint64_t words __attribute__((vector_size(UD_VECTOR_BYTES), may_alias));

UD_INLINE words *at(ud_column column, size_t i)
{
    return (words *)(column.words + i);
}

UD_INLINE uint64_t top_bits(words w)
{
#if defined(__x86_64__) && UD_VECTOR_BYTES == 64
    return _mm512_movepi64_mask((__m512i)w);
#elif defined(__x86_64__)
    return (uint64_t)UD_X86(movemask)((vec)w);
#else
    return w[0] >> 63 | w[1] >> 63 << 1;
#endif
}

UD_INLINE void mark_by(ud_column a, ud_column b, size_t count, bool any, bool has_b,
                       uint64_t *marks)
{
    const uint64_t a_mask = (uint64_t)a.table << 62, b_mask = (uint64_t)b.table << 62;
    for (size_t first = 0; first < count; first += 64) {
        const size_t end = UD_MIN(count - first, 64);
        uint64_t found = 0;
#pragma GCC unroll 64 /* UD_UNROLL is for a constant count, which the break spoils */
        for (size_t i = 0; i < 64; i += UD_LANES) {
            if (i >= end) break;
            words bits = *at(a, first + i) << (62 - a.shift) & a_mask;
            if (has_b) {
                const words more = *at(b, first + i) << (62 - b.shift) & b_mask;
                bits = any ? bits | more : bits ^ more;
            }
            found |= top_bits(any ? bits | (bits + bits) : bits ^ (bits + bits)) << i;
        }
        marks[first / 64] = any ? marks[first / 64] | found : marks[first / 64] ^ found;
    }
}

static void mark(ud_column a, ud_column b, size_t count, bool any, uint64_t *marks)
{
    if (any)
        mark_by(a, b, count, true, true, marks);
    else if (b.table)
        mark_by(a, b, count, false, true, marks);
    else
        mark_by(a, b, count, false, false, marks);
}

UD_INLINE words letters_at(ud_column column, size_t i)
{
    return *at(column, i) >> column.shift & 3;
}

UD_INLINE words conjugate_at(ud_column a, ud_column b, size_t i, ud_pair_table table,
                             double *coefficients)
{
    const words letters = letters_at(a, i) | letters_at(b, i) << 2;
    const words change = ((words){0} + table.changes) >> (letters << 2);
    *at(a, i) ^= (change & 3) << a.shift;
    *at(b, i) ^= (change >> 2 & 3) << b.shift;
    *(words *)(coefficients + i) ^= ((words){0} + table.signs) >> letters << 63;
    return change;
}

static unsigned conjugate(ud_column a, ud_column b, size_t count, ud_pair_table table,
                          double *coefficients)
{
    words changes = {0};
    size_t i = 0;
    for (; i + UD_LANES <= count; i += UD_LANES)
        changes |= conjugate_at(a, b, i, table, coefficients);
    if (i < count)
        changes |= conjugate_at(a, b, i, table, coefficients) &
                   (words)((ivec){UD_EACH_LANE(UD_LANE_PLUS, 0)} < (lane_int)(count - i));
    uint64_t all = 0;
    for (int lane = 0; lane < UD_LANES; lane++) all |= changes[lane];
    return all & 15;
}

UD_INLINE words true_letters(ud_column column, size_t i)
{
    return ((words){0} + column.table) >> (letters_at(column, i) << 2) & 3;
}

static void damp(ud_column a, ud_column b, size_t count, const ud_pauli_transfer *transfer,
                 double *coefficients)
{
    const double *factors = transfer->factors;
    if (transfer->is_uniform) {
        const vec factor = vec_fill(factors[1]), one = vec_fill(1);
        for (size_t i = 0; i < count; i += UD_LANES)
            *(vec *)(coefficients + i) *=
                vec_select((ivec)((letters_at(a, i) | letters_at(b, i)) == 0), one, factor);
        return;
    }
    for (size_t i = 0; i < count; i += UD_LANES) {
        const words patterns = true_letters(a, i) | true_letters(b, i) << 2;
#if defined(__x86_64__) && UD_VECTOR_BYTES == 64
        const vec low = _mm512_maskz_loadu_pd(b.table ? 0xFF : 0xF, factors);
        const vec factor =
            _mm512_permutex2var_pd(low, (__m512i)patterns, b.table ? vec_load(factors + 8) : low);
#else
        vec factor;
        for (int lane = 0; lane < UD_LANES; lane++) factor[lane] = factors[patterns[lane]];
#endif
        *(vec *)(coefficients + i) *= factor;
    }
}

const ud_string_loops UD_VARIANT(ud_string_cpu) = {mark, conjugate, damp};
#else
const ud_string_loops UD_VARIANT(ud_string_cpu) = {0};
#endif
