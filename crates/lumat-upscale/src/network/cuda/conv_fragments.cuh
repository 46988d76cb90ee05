// Products on tensor cores: pixels (M) by output channels (N), in fp16 with sums in fp32.
//
// A warp holds 16 pixels by N columns. With lane = 4g + t, a thread's pair 2j + r is pixel g + 8r,
// columns 8j + 2t and the next. Four consecutive pairs are also an A operand of the next product.
//
// Weights come in slabs of 16 K by N, each [N/8][2][8 n][8 k], which ldmatrix and wgmma both read
// as it lies. Columns are permuted so that the values a thread holds are adjacent channels: within
// a run of G columns (32 if that divides N, else 16), column 8j + 2t + e is channel tG/4 + 2j + e.
#pragma once

#include "conv.cuh"

#if __CUDA_ARCH__ >= 800 && !defined(LUMAT_PORTABLE)
#define HAS_AMPERE_INSTRUCTIONS
#endif

namespace lumat::conv {

LUMAT_INLINE u32 pack(f32 low, f32 high) {
#ifdef HAS_AMPERE_INSTRUCTIONS
    u32 pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return saturate<f16>(low).bits | u32(saturate<f16>(high).bits) << 16;
#endif
}

// d (16x8) += a (16x16) * b (16x8)
LUMAT_INLINE void mma(f32* d, const u32* a, u32 b0, u32 b1) {
#ifdef HAS_AMPERE_INSTRUCTIONS
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
    UNROLL for (int k = 0; k < 2; ++k) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
            "{%0,%1,%2,%3};"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "r"(a[2 * k]), "r"(a[2 * k + 1]), "r"(k ? b1 : b0));
    }
#endif
}

// Four 8x8 blocks from shared memory. Each lane gives the address of one row.
LUMAT_INLINE void load_blocks(u32* blocks, u32 address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(blocks[0]), "=r"(blocks[1]), "=r"(blocks[2]), "=r"(blocks[3])
                 : "r"(address)
                 : "memory");
}

// The channel of this thread's first column in block j.
template <int N> LUMAT_INLINE int channel_of(int j) {
    constexpr int RUN = N % 32 ? 16 : 32;
    return j / (RUN / 8) * RUN + threadIdx.x % 4 * (RUN / 4) + j % (RUN / 8) * 2;
}

template <int N> LUMAT_INLINE void start_with_bias(f32* sums, const f32* bias) {
    UNROLL for (int j = 0; j < N / 8; ++j) {
        const float2 pair = *(const float2*)(bias + channel_of<N>(j));
        sums[4 * j] = sums[4 * j + 2] = pair.x;
        sums[4 * j + 1] = sums[4 * j + 3] = pair.y;
    }
}

// Writes N channels of the 16 pixels from (left, y), as far as they lie in a layer of C channels.
template <int N, int C>
LUMAT_INLINE void store_pixels(f16* layer, const u32* pairs, int left, int y, int width,
                               int height) {
    UNROLL for (int r = 0; r < 2; ++r) {
        const int x = left + threadIdx.x % WARP / 4 + 8 * r;
        if (x >= width || y >= height) continue;
        f16* pixel = layer + u64(y * width + x) * C;
        UNROLL for (int j = 0; j < N / 8; j += N % 32 ? 2 : 4) {
            const u32* from = pairs + 2 * j + r;
            if constexpr (N % 32 != 0) {
                *(uint2*)(pixel + channel_of<N>(j)) = make_uint2(from[0], from[2]);
            } else {
                *(uint4*)(pixel + channel_of<N>(j)) =
                    make_uint4(from[0], from[2], from[4], from[6]);
            }
        }
    }
}

} // namespace lumat::conv
