/* The vocabulary of a *_cpu.c file. The build defines UD_ISA, UD_VECTOR_BYTES and UD_REAL_BITS, and
 * lets the compiler fuse a * b + c. Arithmetic and comparisons are the compiler's own operators. */
#ifndef UD_BASE_SIMD_H
#define UD_BASE_SIMD_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && UD_VECTOR_BYTES == 16
#include <emmintrin.h>
#elif defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define UD_VARIANT_JOIN(name, isa, bits) name##_##isa##_##bits
#define UD_VARIANT_EXPAND(name, isa, bits) UD_VARIANT_JOIN(name, isa, bits)
#define UD_VARIANT(name) UD_VARIANT_EXPAND(name, UD_ISA, UD_REAL_BITS)

#define UD_INLINE static inline __attribute__((always_inline, unused))
/* For loops whose count is a constant, if only after inlining. */
#ifdef __clang__
#define UD_UNROLL _Pragma("clang loop unroll(full)")
#else
#define UD_UNROLL _Pragma("GCC unroll 64")
#endif

#if UD_REAL_BITS == 32
typedef float real;
typedef int32_t lane_int;
#define UD_BY_PRECISION(for_single, for_double) for_single
#else
typedef double real;
typedef int64_t lane_int;
#define UD_BY_PRECISION(for_single, for_double) for_double
#endif

#define R(literal) ((real)(literal))
#define UD_LANES (UD_VECTOR_BYTES * 8 / UD_REAL_BITS)

typedef real vec __attribute__((vector_size(UD_VECTOR_BYTES), may_alias));
/* Integers of the same width. Comparisons give these: all ones where true. */
typedef lane_int ivec __attribute__((vector_size(UD_VECTOR_BYTES), may_alias));

/* F(0, a), F(1, a), ..., one per lane: for constants and for vec_shuffle. */
#define UD_LANES_2(F, a, at) F((at), a), F((at) + 1, a)
#define UD_LANES_4(F, a, at) UD_LANES_2(F, a, at), UD_LANES_2(F, a, (at) + 2)
#define UD_LANES_8(F, a, at) UD_LANES_4(F, a, at), UD_LANES_4(F, a, (at) + 4)
#if UD_LANES == 2
#define UD_EACH_LANE(F, a) UD_LANES_2(F, a, 0)
#elif UD_LANES == 4
#define UD_EACH_LANE(F, a) UD_LANES_4(F, a, 0)
#elif UD_LANES == 8
#define UD_EACH_LANE(F, a) UD_LANES_8(F, a, 0)
#else
#define UD_EACH_LANE(F, a) UD_LANES_8(F, a, 0), UD_LANES_8(F, a, 8)
#endif

/* Lane i of the result is lane F(i, argument) of `low` followed by `high`. */
#if defined(__clang__) || __GNUC__ >= 12
#define vec_shuffle(low, high, F, argument) \
    __builtin_shufflevector(low, high, UD_EACH_LANE(F, argument))
#else
#define vec_shuffle(low, high, F, argument) \
    __builtin_shuffle(low, high, (ivec){UD_EACH_LANE(F, argument)})
#endif

#define UD_LANE_SAME(lane, value) (value)
#define UD_LANE_PLUS(lane, offset) ((lane) + (offset))
#define UD_LANE_STRIDED(lane, offset) (2 * (lane) + (offset))
#define UD_LANE_WOVEN(lane, offset) ((lane) / 2 + (lane) % 2 * UD_LANES + (offset))

UD_INLINE vec vec_fill(real value)
{
    return (vec){UD_EACH_LANE(UD_LANE_SAME, value)};
}

UD_INLINE vec vec_lane_numbers(void)
{
    return (vec){UD_EACH_LANE(UD_LANE_PLUS, 0)};
}

/* Neither needs alignment. */
UD_INLINE vec vec_load(const real *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

UD_INLINE void vec_store(real *to, vec value)
{
    memcpy(to, &value, sizeof value);
}

/* UD_LANES complex numbers, between (re, im) pairs in memory and a vector of each part. */
UD_INLINE void vec_load_complex(const real *from, vec *re, vec *im)
{
    vec low = vec_load(from), high = vec_load(from + UD_LANES);
    *re = vec_shuffle(low, high, UD_LANE_STRIDED, 0);
    *im = vec_shuffle(low, high, UD_LANE_STRIDED, 1);
}

UD_INLINE void vec_store_complex(real *to, vec re, vec im)
{
    vec_store(to, vec_shuffle(re, im, UD_LANE_WOVEN, 0));
    vec_store(to + UD_LANES, vec_shuffle(re, im, UD_LANE_WOVEN, UD_LANES / 2));
}

UD_INLINE vec vec_select(ivec mask, vec if_true, vec if_false)
{
    return (vec)((mask & (ivec)if_true) | (~mask & (ivec)if_false));
}

UD_INLINE bool vec_any(ivec mask)
{
    lane_int any = 0;
    for (int lane = 0; lane < UD_LANES; lane++) any |= mask[lane];
    return any != 0;
}

UD_INLINE double vec_sum(vec value)
{
    double sum = 0;
    for (int lane = 0; lane < UD_LANES; lane++) sum += value[lane];
    return sum;
}

UD_INLINE vec vec_abs(vec value)
{
    return (vec)((ivec)value & ~(ivec)vec_fill(R(-0.0)));
}

#if defined(__x86_64__) && UD_VECTOR_BYTES == 64
#define UD_X86(operation) UD_BY_PRECISION(_mm512_##operation##_ps, _mm512_##operation##_pd)
#elif defined(__x86_64__) && UD_VECTOR_BYTES == 32
#define UD_X86(operation) UD_BY_PRECISION(_mm256_##operation##_ps, _mm256_##operation##_pd)
#elif defined(__x86_64__)
#define UD_X86(operation) UD_BY_PRECISION(_mm_##operation##_ps, _mm_##operation##_pd)
#endif

/* Both give `b` where either is NaN. */
UD_INLINE vec vec_min(vec a, vec b)
{
#ifdef UD_X86
    return UD_X86(min)(a, b);
#else
    return vec_select((ivec)(a < b), a, b);
#endif
}

UD_INLINE vec vec_max(vec a, vec b)
{
#ifdef UD_X86
    return UD_X86(max)(a, b);
#else
    return vec_select((ivec)(a > b), a, b);
#endif
}

UD_INLINE vec vec_sqrt(vec value)
{
#ifdef UD_X86
    return UD_X86(sqrt)(value);
#else
    for (int lane = 0; lane < UD_LANES; lane++)
        value[lane] = UD_BY_PRECISION(sqrtf, sqrt)(value[lane]);
    return value;
#endif
}

/* To the nearest integer, ties to even. */
UD_INLINE vec vec_round(vec value)
{
#if defined(UD_X86) && UD_VECTOR_BYTES == 64
    return UD_BY_PRECISION(_mm512_roundscale_ps(value, _MM_FROUND_NO_EXC),
                           _mm512_roundscale_pd(value, _MM_FROUND_NO_EXC));
#elif defined(UD_X86) && UD_VECTOR_BYTES == 32
    return UD_BY_PRECISION(_mm256_round_ps(value, _MM_FROUND_NO_EXC),
                           _mm256_round_pd(value, _MM_FROUND_NO_EXC));
#elif defined(__aarch64__)
    return (vec)UD_BY_PRECISION(vrndnq_f32((float32x4_t)value), vrndnq_f64((float64x2_t)value));
#else
    vec whole = vec_fill(UD_BY_PRECISION(0x1p23f, 0x1p52)); /* from here up, no fraction is left */
    vec shift = (vec)((ivec)whole | ((ivec)value & (ivec)vec_fill(R(-0.0))));
    return vec_select((ivec)(vec_abs(value) < whole), (value + shift) - shift, value);
#endif
}

/* c[0] + c[1] x + ... */
UD_INLINE vec vec_polynomial(vec x, const real *c, int terms)
{
    vec sum = vec_fill(c[terms - 1]);
    UD_UNROLL
    for (int i = terms - 2; i >= 0; i--) sum = sum * x + c[i];
    return sum;
}

#endif
