/* For medium_cpu.c: the noise of a local step, from the bits of base/random.h. */
#ifndef UD_WAVE_CPU_MEDIUM_NOISE_H
#define UD_WAVE_CPU_MEDIUM_NOISE_H

#include "base/simd_exp.h"
#include "base/simd_trig.h"
#include "wave/cpu/medium_batch.h"

#define PHILOX_ROUNDS 10
/* Words are reckoned in the low halves of 64-bit lanes, whose high halves hold anything. In single
 * precision that takes two vectors: one for the even lanes, and one for the odd. */
#define HALVES (64 / UD_REAL_BITS)

typedef uint64_t wide __attribute__((vector_size(UD_VECTOR_BYTES)));

typedef struct noise {
    bool acts;
    real deviation[UD_WAVE_COMPONENTS];
    uint64_t step, stride, end; /* the last two count among all members' points */
    wide first[HALVES];
    wide keys[PHILOX_ROUNDS][2];
} noise;

UD_INLINE wide wide_fill(uint64_t value)
{
    return (wide){0} + value;
}

UD_INLINE wide times_low_half(wide words, uint32_t factor)
{
#if defined(UD_X86) && UD_VECTOR_BYTES == 64
    return (wide)_mm512_mul_epu32((__m512i)words, (__m512i)wide_fill(factor));
#elif defined(UD_X86) && UD_VECTOR_BYTES == 32
    return (wide)_mm256_mul_epu32((__m256i)words, (__m256i)wide_fill(factor));
#elif defined(UD_X86)
    return (wide)_mm_mul_epu32((__m128i)words, (__m128i)wide_fill(factor));
#elif defined(__aarch64__)
    return (wide)vmull_n_u32(vmovn_u64((uint64x2_t)words), factor);
#else
    return (words & UINT32_MAX) * factor;
#endif
}

static void prepare_noise(noise *draws, const ud_wave_line *line, const ud_wave_local *local)
{
    const ud_wave_equation *equation = line->equation;
    draws->acts = false;
    for (size_t j = 0; j < equation->shape.components; j++) {
        draws->deviation[j] = (real)(local->noise * values_of(line)[UD_WAVE_NOISE + j]);
        draws->acts |= draws->deviation[j] != 0;
    }
    if (!draws->acts) return;

    uint64_t points = ud_wave_point_count(&equation->shape.grid);
    uint64_t member = equation->first_member + line->member;
    draws->step = local->step;
    draws->stride = line->stride;
    draws->end = (member + 1) * points;
    for (size_t lane = 0; lane < UD_LANES; lane++) {
        uint64_t number = member * points + line->first + lane * line->lane_stride;
        draws->first[lane % HALVES][lane / HALVES] = lane < line->live_lanes ? number : draws->end;
    }
    for (uint64_t round = 0; round < PHILOX_ROUNDS; round++) {
        draws->keys[round][0] = wide_fill(equation->seed + round * 0x9E3779B9);
        draws->keys[round][1] = wide_fill((equation->seed >> 32) + round * 0xBB67AE85);
    }
}

/* Each lane's word as a lane of its own, from the halves. */
UD_INLINE vec_bits join_halves(const wide *halves)
{
    wide low = halves[0] & UINT32_MAX;
    return (vec_bits)(HALVES > 1 ? low | halves[HALVES - 1] << 32 : low);
}

/* ((word >> 9) + 1/2) / 2^23, less 1, which is exact. */
UD_INLINE vec below_one(vec_bits word)
{
    vec_bits fraction = word >> 9 << (UD_MANTISSA_BITS - 23);
    return ((vec)(fraction | (vec_bits)vec_fill(1)) - 2) + R(0x1p-24);
}

/* Draws four numbers in (-1, 0) for each lane. Returns the lanes that are on the grid. */
UD_INLINE ivec draw(const noise *draws, size_t point, vec *numbers)
{
    wide words[4][HALVES], inside[HALVES];
    UD_UNROLL
    for (size_t half = 0; half < HALVES; half++) {
        wide number = draws->first[half] + point * draws->stride;
        wide word[] = {number, number >> 32, wide_fill(draws->step), wide_fill(draws->step >> 32)};
        UD_UNROLL
        for (size_t round = 0; round < PHILOX_ROUNDS; round++) {
            wide first = times_low_half(word[0], 0xD2511F53);
            wide second = times_low_half(word[2], 0xCD9E8D57);
            word[0] = second >> 32 ^ (word[1] ^ draws->keys[round][0]);
            word[2] = first >> 32 ^ (word[3] ^ draws->keys[round][1]);
            word[1] = second;
            word[3] = first;
        }
        UD_UNROLL
        for (size_t k = 0; k < 4; k++) words[k][half] = word[k];
        inside[half] = (number - draws->end) >> 63;
    }
    UD_UNROLL
    for (size_t k = 0; k < 4; k++) numbers[k] = below_one(join_halves(words[k]));
    return -(ivec)join_halves(inside);
}

static void add_noise(const noise *draws, batch work, size_t components)
{
    vec numbers[BATCH][4];
    ivec inside[BATCH];
    for (size_t i = 0; i < work.count; i++) inside[i] = draw(draws, work.at + i, numbers[i]);
    for (size_t j = 0; j < components; j++) {
        const real deviation = draws->deviation[j];
        if (deviation == 0) continue;
        vec size[BATCH];
        for (size_t i = 0; i < work.count; i++)
            size[i] = -2 * numbers[i][2 * j] * vec_log1p_ratio(numbers[i][2 * j]);
        for (size_t i = 0; i < work.count; i++) {
            vec sine, cosine, kick = (vec)((ivec)(deviation * vec_sqrt(size[i])) & inside[i]);
            vec_sincos_turns(numbers[i][2 * j + 1], &sine, &cosine);
            work.field[j][i].re += kick * cosine;
            work.field[j][i].im += kick * sine;
        }
    }
}

#endif
