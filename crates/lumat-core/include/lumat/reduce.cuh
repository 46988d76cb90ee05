// Reductions over a warp, a block and a grid. Values combine in a fixed order, so floats give the
// same bits on every run. Blocks are whole warps along x, and every thread takes part.
#pragma once

#include "lumat/pixel.cuh"

namespace lumat {

struct Plus {
    template <class T> LUMAT_INLINE T operator()(const T& a, const T& b) const { return a + b; }
};

// `sum` plus the dot product of two words that each hold four samples of type T, u8 or i8. This is
// __dp4a, which NVRTC 11 cannot link.
template <class T> LUMAT_INLINE int dot_of_four(u32 a, u32 b, int sum) {
    if constexpr (is_unsigned<T>) {
        asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    } else {
        asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    }
    return sum;
}

// The distance between each two of four unsigned bytes.
LUMAT_INLINE u32 byte_distances(u32 first, u32 second) {
    u32 gaps;
    asm("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;" : "=r"(gaps) : "r"(first), "r"(second), "r"(0));
    return gaps;
}

// The greater or the lesser of each half. Hopper joins two of these into one instruction.
template <bool GREATER> LUMAT_INLINE u32 extreme_halves(u32 a, u32 b) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12 && !defined(LUMAT_PORTABLE)
    u32 result;
    if constexpr (GREATER) {
        asm("max.u16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
    } else {
        asm("min.u16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
    }
    return result;
#else
    const auto pick = [](u32 x, u32 y) { return GREATER ? ::max(x, y) : ::min(x, y); };
    return __byte_perm(pick(a << 16, b << 16), pick(a, b), 0x7632);
#endif
}

// The value of the lane `distance` above this one. T is any type made of whole words.
template <class T> LUMAT_INLINE T shuffle_down(T value, int distance) {
    static_assert(sizeof(T) % 4 == 0, "values move as 32-bit words");
    u32 words[sizeof(T) / 4];
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (u32& word : words) word = __shfl_down_sync(ALL_LANES, word, distance);
    memcpy(&value, words, sizeof(T));
    return value;
}

// Combines the values of the first LANES lanes, a power of two. Lane 0 gets the result.
template <int LANES = WARP, class T, class Combine = Plus>
LUMAT_INLINE T warp_reduce(T value, Combine combine = {}) {
#pragma unroll
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        value = combine(value, shuffle_down(value, distance));
    }
    return value;
}

// The least value of a warp, for every lane.
LUMAT_INLINE u32 warp_min(u32 value) {
#if __CUDA_ARCH__ >= 800 && !defined(LUMAT_PORTABLE)
    return __reduce_min_sync(ALL_LANES, value);
#else
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = ::min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    return value;
#endif
}

// The sum over a warp, for every lane.
template <class T> LUMAT_INLINE T warp_sum(T value) {
#if __CUDA_ARCH__ >= 800 && !defined(LUMAT_PORTABLE)
    if (is_same<T, int>) return __reduce_add_sync(ALL_LANES, int(value));
#endif
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

// The sum over this lane and those before it.
template <class T> LUMAT_INLINE T warp_running_sum(T value) {
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const T before = __shfl_up_sync(ALL_LANES, value, distance);
        if (int(threadIdx.x % WARP) >= distance) value += before;
    }
    return value;
}

// Combines the values of a block of THREADS, a power of two. Thread 0 gets the result. Two calls
// with the same types share their memory, so a barrier must come between them.
template <int THREADS, class T, class Combine = Plus>
LUMAT_INLINE T block_reduce(T value, Combine combine = {}) {
    constexpr int WARPS = THREADS / WARP;
    static_assert(WARPS > 0 && (WARPS & (WARPS - 1)) == 0, "a power of two of warps");
    __shared__ T of_warp[WARPS];
    value = warp_reduce(value, combine);
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x < WARP) value = warp_reduce<WARPS>(of_warp[threadIdx.x % WARPS], combine);
    return value;
}

// Whether this block is the last of so many `blocks` to get here. One thread of each calls it,
// after writing the block's result; the last one may then read them all, with `load_fresh`.
// `arrivals` starts at zero.
LUMAT_INLINE bool arrives_last(u32* arrivals, u32 blocks = gridDim.x) {
    u32 earlier;
#if __CUDA_ARCH__ >= 700 && !defined(LUMAT_PORTABLE)
    // This orders only what must be ordered, which is cheaper than two full fences.
    asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], 1;"
                 : "=r"(earlier)
                 : "l"(arrivals)
                 : "memory");
#else
    __threadfence();
    earlier = atomicAdd(arrivals, 1u);
    __threadfence();
#endif
    return earlier == blocks - 1;
}

// Reads what another block of this launch wrote. T is made of 64-bit words.
template <class T> LUMAT_INLINE T load_fresh(const T* address) {
    static_assert(alignof(T) % 8 == 0, "values move as 64-bit words");
    u64 words[sizeof(T) / 8];
#pragma unroll
    for (int index = 0; index < sizeof(T) / 8; ++index) {
        words[index] = __ldcg(reinterpret_cast<const u64*>(address) + index);
    }
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
}

} // namespace lumat
