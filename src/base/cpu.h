/* The processor: its instruction sets and caches, and picking a hot loop's build for it. */
#ifndef UD_BASE_CPU_H
#define UD_BASE_CPU_H

#include "base/array.h"

/* From the oldest to the widest. `generic` is whatever the compiler makes of 16-byte vectors. */
#if defined(__x86_64__) && defined(UD_WITHOUT_AVX512)
#define UD_EACH_ISA(X, a, b) X(sse2, a, b) X(avx2, a, b)
#elif defined(__x86_64__)
#define UD_EACH_ISA(X, a, b) X(sse2, a, b) X(avx2, a, b) X(avx512, a, b)
#elif defined(__aarch64__)
#define UD_EACH_ISA(X, a, b) X(neon, a, b)
#else
#define UD_EACH_ISA(X, a, b) X(generic, a, b)
#endif

#define UD_ISA_ENUMERATOR(isa, a, b) UD_ISA_##isa,
typedef enum ud_isa { UD_EACH_ISA(UD_ISA_ENUMERATOR, , ) UD_ISA_COUNT } ud_isa;

const char *ud_isa_name(ud_isa isa);
bool ud_isa_present(ud_isa isa);
/* The one that UNDULA_SIMD forces, or else the widest present. */
undula_status ud_isa_choose(ud_isa *out);

/* A file named *_cpu.c is built once per instruction set and precision (see simd.h), and defines
 *     const my_loops UD_VARIANT(my_cpu) = {...};
 * Its user writes UD_VARIANT_TABLE(my_loops, my_cpu) and calls through my_cpu[isa][precision]. */
#define UD_VARIANT_DECLARE(isa, type, name) extern const type name##_##isa##_32, name##_##isa##_64;
#define UD_VARIANT_ROW(isa, type, name) {&name##_##isa##_32, &name##_##isa##_64},
#define UD_VARIANT_TABLE(type, name)            \
    UD_EACH_ISA(UD_VARIANT_DECLARE, type, name) \
    static const type *const name[UD_ISA_COUNT][2] = {UD_EACH_ISA(UD_VARIANT_ROW, type, name)}

/* Bytes of data cache at level 1, 2 or 3 that one core reaches. */
size_t ud_cache_bytes(int level);

/* Subnormal numbers, as in a beam's tails, are up to 100 times slower on some processors. This
 * treats them as zero on the calling thread, and returns the mode to restore. */
uint64_t ud_subnormals_flush(void);
void ud_subnormals_restore(uint64_t mode);

#endif
