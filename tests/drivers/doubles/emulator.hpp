// What CUDA and HIP give a kernel, for a host compiler.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "emulation.h"

#define __global__
#define __device__
#define __constant__
#define __shared__
#define __launch_bounds__(...)

// HIP's have arithmetic, part by part, which VkFFT 1.3 uses.
#define PAIR_OPERATOR(sign)                   \
    friend pair operator sign(pair a, pair b) \
    {                                         \
        return {a.x sign b.x, a.y sign b.y};  \
    }                                         \
    friend pair operator sign(pair a, Real b) \
    {                                         \
        return a sign pair{b, b};             \
    }                                         \
    friend pair operator sign(Real a, pair b) \
    {                                         \
        return pair{a, a} sign b;             \
    }

template <class Real> struct alignas(2 * sizeof(Real)) pair {
    Real x, y;
    PAIR_OPERATOR(+)
    PAIR_OPERATOR(-)
    PAIR_OPERATOR(*)
    PAIR_OPERATOR(/)
    pair operator-() const
    {
        return {-x, -y};
    }
};
using float2 = pair<float>;
using double2 = pair<double>;

static inline void __syncthreads()
{
    emulated_barrier();
}

template <class Real> Real __shfl_xor(Real value, int mask, int)
{
    return (Real)emulated_shuffle_xor(value, mask);
}

template <class Real> Real __shfl_xor_sync(unsigned members, Real value, int mask)
{
    if (members != ~0U) abort();
    return (Real)emulated_shuffle_xor(value, mask);
}

#define atomicAdd(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __umulhi(a, b) ((unsigned long long)(a) * (b) >> 32)
#define __umul64hi(a, b) ((unsigned __int128)(a) * (b) >> 64)

template <class Real> void sincospi(Real x, Real *sine, Real *cosine)
{
    double angle = M_PI * remainder((double)x, 2.0);
    *sine = (Real)sin(angle);
    *cosine = (Real)cos(angle);
}
#define sincospif sincospi<float>

template <int... Numbers> struct sequence {
};
template <int Count, int... Numbers> struct counting : counting<Count - 1, Count - 1, Numbers...> {
};
template <int... Numbers> struct counting<0, Numbers...> : sequence<Numbers...> {
};

template <class... Types, int... Numbers>
emulated_call bind_arguments(void (*kernel)(Types...), void **arguments, sequence<Numbers...>)
{
    auto capture = [](auto function, auto... values) { return [=] { function(values...); }; };
    auto call = capture(kernel, *(Types *)arguments[Numbers]...);
    return {[](void *copy) { (*(decltype(call) *)copy)(); },
            memcpy(malloc(sizeof call), &call, sizeof call)};
}

template <class... Types> emulated_call bind_arguments(void (*kernel)(Types...), void **arguments)
{
    return bind_arguments(kernel, arguments, counting<sizeof...(Types)>());
}

#define EXPORT_KERNEL(name)                                \
    extern "C" emulated_call name##_bind(void **arguments) \
    {                                                      \
        return bind_arguments(name, arguments);            \
    }
