#include "base/cpu.h"

#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/environment.h"

#define ISA_NAME(isa, a, b) #isa,

const char *ud_isa_name(ud_isa isa)
{
    static const char *const names[] = {UD_EACH_ISA(ISA_NAME, , )};
    return names[isa];
}

bool ud_isa_present(ud_isa isa)
{
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == UD_ISA_avx2) return avx2;
    if (isa > UD_ISA_avx2)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return isa == 0;
}

undula_status ud_isa_choose(ud_isa *out)
{
    const char *forced = ud_environment("UNDULA_SIMD");
    char present[64] = "";
    for (int isa = UD_ISA_COUNT - 1; isa >= 0; isa--) {
        if (!ud_isa_present(isa)) continue;
        if (!forced || ud_find_word(ud_isa_name(isa), forced) == 0) {
            *out = isa;
            return UNDULA_OK;
        }
        size_t used = strlen(present);
        ud_format(present + used, sizeof present - used, "%s%s", used ? ", " : "",
                  ud_isa_name(isa));
    }
    return ud_fail(UNDULA_EBACKEND,
                   "UNDULA_SIMD is '%s', which this processor lacks; unset it, or use one of: %s",
                   forced ? ud_quoted(forced).text : "", present);
}

size_t ud_cache_bytes(int level)
{
    static const size_t usual[] = {32 << 10, 512 << 10, 8 << 20};
#ifdef _SC_LEVEL1_DCACHE_SIZE
    /* Remembered, since asking runs CPUID, which takes microseconds in a virtual machine. */
    static _Atomic size_t known[3];
    static const int names[] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE,
                                _SC_LEVEL3_CACHE_SIZE};
    if (!known[level - 1]) {
        long bytes = sysconf(names[level - 1]);
        known[level - 1] = bytes > 0 ? (size_t)bytes : usual[level - 1];
    }
    return known[level - 1];
#else
    return usual[level - 1];
#endif
}

uint64_t ud_subnormals_flush(void)
{
    uint64_t mode = 0;
#if defined(__x86_64__)
    enum { FLUSH_RESULTS = 1 << 15, FLUSH_INPUTS = 1 << 6 };
    mode = _mm_getcsr();
    ud_subnormals_restore(mode | FLUSH_RESULTS | FLUSH_INPUTS);
#elif defined(__aarch64__)
    enum { FLUSH = 1 << 24 };
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    ud_subnormals_restore(mode | FLUSH);
#endif
    return mode;
}

void ud_subnormals_restore(uint64_t mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
    (void)mode;
#endif
}
