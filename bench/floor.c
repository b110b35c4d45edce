/* Two loops whose speeds no state vector can beat. floor.py times them, one per core. */
#include <stddef.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
/* Enough independent sums to fill the pipelines, and few enough to stay in registers. */
#ifdef __aarch64__
#define SUMS 24
#else
#define SUMS 12
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES), aligned(4)));

void scale_in_place(vector *numbers, size_t bytes, float factor);
double multiply_and_add(long rounds, float factor, vector *sink);

void scale_in_place(vector *numbers, size_t bytes, float factor)
{
    for (size_t i = 0; i < bytes / sizeof *numbers; i++) numbers[i] *= factor;
}

/* Returns how many multiply-adds of floats it did. */
double multiply_and_add(long rounds, float factor, vector *sink)
{
    vector sums[SUMS];
    for (int k = 0; k < SUMS; k++) sums[k] = *sink + (float)k;
    for (long round = 0; round < rounds; round++) {
#pragma GCC unroll 24
        for (int k = 0; k < SUMS; k++) sums[k] = sums[k] * factor + factor;
    }
    for (int k = 0; k < SUMS; k++) *sink += sums[k];
    return (double)rounds * SUMS * VECTOR_BYTES / sizeof(float);
}
