// Arithmetic on two values below 0x7c00 in each register.
#pragma once

#include "sgm.cuh"

// The newest instructions to use, as an architecture.
#if defined(LUMAT_PORTABLE)
#define SGM_FORM 0
#elif __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ < 12
#define SGM_FORM 800
#else
#define SGM_FORM __CUDA_ARCH__
#endif

namespace lumat::sgm {

// A value times this is in both halves.
constexpr u32 BOTH = 0x00010001;

// All ones in each half where a >= b. The permutation spreads each difference's top bit.
LUMAT_INLINE u32 at_least(u32 a, u32 b) {
    u32 mask;
    asm("prmt.b32 %0, %1, 0, 0xbb99;" : "=r"(mask) : "r"(a + 0x80008000 - b));
    return mask;
}

LUMAT_INLINE u32 select(u32 mask, u32 a, u32 b) { return a & mask | b & ~mask; }

LUMAT_INLINE u32 lesser(u32 a, u32 b) {
    u32 least;
#if SGM_FORM >= 900
    asm("min.u16x2 %0, %1, %2;" : "=r"(least) : "r"(a), "r"(b));
#elif SGM_FORM >= 800
    // These integers sort as the floats of the same bits do.
    asm("min.f16x2 %0, %1, %2;" : "=r"(least) : "r"(a), "r"(b));
#else
    least = select(at_least(a, b), b, a);
#endif
    return least;
}

LUMAT_INLINE u32 lesser(u32 a, u32 b, u32 c) { return lesser(lesser(a, b), c); }

// The lesser of a - b and `limit`, where a >= b > 0 and both halves of b are equal.
LUMAT_INLINE u32 difference_up_to(u32 a, u32 b, u32 limit) {
#if SGM_FORM >= 900
    // The subtraction negates both halves, and the addition becomes part of the minimum.
    u32 difference;
    asm("add.u16x2 %0, %1, %2;" : "=r"(difference) : "r"(a), "r"(0x10000 - b));
    return lesser(difference, limit);
#else
    return lesser(a - b, limit);
#endif
}

// One multiply-add. Written in C++ it becomes a shift and an or.
LUMAT_INLINE u32 join(u32 low, u32 high) {
    asm("mad.lo.u32 %0, %1, 65536, %0;" : "+r"(low) : "r"(high));
    return low;
}

LUMAT_INLINE u32 lesser_half_in_both(u32 halves) {
    return lesser(halves, __byte_perm(halves, 0, 0x1032));
}

LUMAT_INLINE u32 high_then_low(u32 a, u32 b) { return __byte_perm(a, b, 0x5432); }

} // namespace lumat::sgm
