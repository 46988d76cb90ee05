// How a block moves a 3x3 convolution through shared memory, for mma.sync and wgmma alike.
//
// Blocks are persistent. A stage holds a tile and its margin as planes of 8 channels,
// [CHUNK/8][y][x][8], so that every tap is the same ldmatrix at another constant offset, free of
// bank conflicts. A row of pixels is loaded to registers once for its three vertical taps. The
// slabs of weights are ordered [pass][INPUTS/16][dx][dy].
#pragma once

#include "conv_fragments.cuh"

namespace lumat::conv {

LUMAT_INLINE void copy16(u32 to, const void* from) {
#ifdef HAS_AMPERE_INSTRUCTIONS
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(from)
                 : "memory");
#else
    *(uint4*)__cvta_shared_to_generic(to) = __ldg((const uint4*)from);
#endif
}

LUMAT_INLINE void commit_copies() {
#ifdef HAS_AMPERE_INSTRUCTIONS
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int PENDING> LUMAT_INLINE void await_copies() {
#ifdef HAS_AMPERE_INSTRUCTIONS
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

// TAIL is the columns of the tail, or 0 for a layer that stores its activations. `tuning.rs`
// explains the parameters from WARPS on.
template <bool IS_WGMMA, int INPUTS, int OUTPUTS, int TAIL, int WARPS, int ROWS, int COLUMNS,
          int CHUNK, int STAGES, bool IS_RESIDENT>
struct Schedule {
    static constexpr int TILE_WIDTH = 16, TILE_HEIGHT = WARPS * ROWS;
    static constexpr int PATCH_WIDTH = TILE_WIDTH + 2, PATCH_HEIGHT = TILE_HEIGHT + 2;
    static constexpr int PASSES = OUTPUTS / COLUMNS, CHUNKS = INPUTS / CHUNK;
    static constexpr int STEPS = PASSES * CHUNKS, PLANES = CHUNK / 8;
    static constexpr int THREADS = WARP * WARPS + (IS_WGMMA ? 128 : 0);
    static constexpr int LOADERS = IS_WGMMA ? 128 : THREADS;

    // Shared memory in bytes. Planes are staggered, so that copies into them do not conflict
    // either.
    static constexpr int SLAB = 32 * COLUMNS, CHUNK_WEIGHTS = CHUNK / 16 * 9 * SLAB;
    static constexpr int ALL_WEIGHTS = STEPS * CHUNK_WEIGHTS;
    static constexpr int PLANE = ((PATCH_WIDTH * PATCH_HEIGHT + 7) / 8 * 8 + 8 / PLANES) * 16;
    static constexpr int PATCH = PLANES * PLANE, STAGE = PATCH + (IS_RESIDENT ? 0 : CHUNK_WEIGHTS);
    static constexpr int AT_WEIGHTS = STAGES * STAGE;
    static constexpr int AT_TAIL = AT_WEIGHTS + (IS_RESIDENT ? ALL_WEIGHTS : 0);
    static constexpr int AT_BIAS = AT_TAIL + (IS_WGMMA ? 2 * OUTPUTS * TAIL : 0);
    static constexpr int AT_BARRIERS = AT_BIAS + 4 * OUTPUTS, SHARED = AT_BARRIERS + 16 * STAGES;

    static_assert(OUTPUTS % COLUMNS == 0 && INPUTS % CHUNK == 0, "channels must divide evenly");
    static_assert(COLUMNS % 16 == 0 && TAIL % 16 == 0, "columns come in whole slabs");
    static_assert(STAGES >= 2, "one stage loads while another is used");
    static_assert(LOADERS % (TILE_WIDTH * PLANES) == 0, "loading threads must cover whole rows");

    using Sums = f32[ROWS][COLUMNS / 2];
    using Pairs = u32[ROWS][COLUMNS / 4];
    // Between passes the tail's sums wait in fp16: in fp32 they would not fit beside the others.
    using TailSums = f32[ROWS][TAIL ? TAIL / 2 : 1];
    using TailPairs = u32[ROWS][TAIL ? TAIL / 4 : 1];

    // The output's size. The input has one more pixel on each side.
    int width, height;
    int tiles_across, tiles;

    LUMAT_INLINE Schedule(int width, int height)
        : width(width), height(height), tiles_across((width + TILE_WIDTH - 1) / TILE_WIDTH),
          tiles(tiles_across * ((height + TILE_HEIGHT - 1) / TILE_HEIGHT)) {}

    LUMAT_INLINE int2 origin(u32 tile) const {
        return make_int2(tile % tiles_across * TILE_WIDTH, tile / tiles_across * TILE_HEIGHT);
    }

    // A block's steps are numbered through all its tiles, so that loading runs ahead into the next.
    static LUMAT_INLINE u32 tile_of(u32 step) { return blockIdx.x + step / STEPS * gridDim.x; }

    static LUMAT_INLINE u32 slabs_of(u32 shared, u32 stage, int pass, int chunk) {
        return IS_RESIDENT ? shared + AT_WEIGHTS + (pass * CHUNKS + chunk) * CHUNK_WEIGHTS
                           : stage + PATCH;
    }

    template <int BYTES> static LUMAT_INLINE void copy_by_block(u32 to, const void* from) {
#pragma unroll 9
        for (int i = 0; i < BYTES; i += 16 * THREADS) {
            const int at = i + 16 * threadIdx.x;
            if (BYTES % (16 * THREADS) == 0 || at < BYTES) copy16(to + at, (const u8*)from + at);
        }
    }

    // Pixels beyond the input repeat its edge. They reach only outputs that are not stored.
    template <int LEFT, int COUNT>
    LUMAT_INLINE void load_columns(u32 stage, const f16* input, int2 origin) const {
        constexpr int ROWS_AT_ONCE = LOADERS / (COUNT * PLANES);
        const u32 i = threadIdx.x % LOADERS, plane = i % PLANES;
        const u32 x = LEFT + i / PLANES % COUNT, y = i / PLANES / COUNT;
        const u8* from = (const u8*)(input + min(origin.x + x, width + 1) * INPUTS + plane * 8);
        const u32 to = stage + plane * PLANE + (y * PATCH_WIDTH + x) * 16;
        const u32 pitch = (width + 2) * INPUTS * 2;
        UNROLL for (int r = 0; r < PATCH_HEIGHT; r += ROWS_AT_ONCE) {
            if (r + ROWS_AT_ONCE <= PATCH_HEIGHT || y + r < PATCH_HEIGHT) {
                copy16(to + r * PATCH_WIDTH * 16,
                       from + u64(min(origin.y + y + r, height + 1)) * pitch);
            }
        }
    }

    // Two powers of two make simpler addresses than 18 columns do.
    LUMAT_INLINE void load_patch(u32 stage, const f16* input, int2 origin, int chunk) const {
        load_columns<0, TILE_WIDTH>(stage, input + chunk * CHUNK, origin);
        load_columns<TILE_WIDTH, 2>(stage, input + chunk * CHUNK, origin);
    }

    // The A operands of this warp's rows and the two below: channels from 16k on, shifted by dx.
    static LUMAT_INLINE void load_rows(u32 (&a)[ROWS + 2][4], u32 stage, int k, int dx) {
        const u32 mine = threadIdx.x % WARP / 16 * PLANE +
                         (threadIdx.x / WARP * ROWS * PATCH_WIDTH + threadIdx.x % 16) * 16;
        UNROLL for (int r = 0; r < ROWS + 2; ++r) {
            load_blocks(a[r], stage + mine + 2 * k * PLANE + (r * PATCH_WIDTH + dx) * 16);
        }
    }

    static LUMAT_INLINE void start_pass(Sums& sums, const u8* shared, int pass) {
        const f32* bias = (const f32*)(shared + AT_BIAS) + pass * COLUMNS;
        UNROLL for (int m = 0; m < ROWS; ++m) start_with_bias<COLUMNS>(sums[m], bias);
    }

    static LUMAT_INLINE void activate(Pairs& pairs, const Sums& sums) {
        UNROLL for (int m = 0; m < ROWS; ++m) {
            UNROLL for (int i = 0; i < COLUMNS / 4; ++i) {
                pairs[m][i] = pack(leaky(sums[m][2 * i]), leaky(sums[m][2 * i + 1]));
            }
        }
    }

    LUMAT_INLINE void store_pass(f16* output, const Pairs& pairs, int pass, int2 origin) const {
        UNROLL for (int m = 0; m < ROWS; ++m) {
            const int y = origin.y + threadIdx.x / WARP * ROWS + m;
            store_pixels<COLUMNS, OUTPUTS>(output + pass * COLUMNS, pairs[m], origin.x, y, width,
                                           height);
        }
    }

    static LUMAT_INLINE void resume_tail(TailSums& sums, const TailPairs& kept) {
        UNROLL for (int m = 0; m < ROWS; ++m) {
            UNROLL for (int i = 0; i < TAIL / 2; ++i) {
                sums[m][i] = PASSES > 1 ? to_f32(f16{u16(kept[m][i / 2] >> i % 2 * 16)}) : 0;
            }
        }
    }

    // After the last pass, this stores the products.
    LUMAT_INLINE void keep_tail(f16* output, TailPairs& kept, const TailSums& sums, int pass,
                                int2 origin) const {
        UNROLL for (int m = 0; m < ROWS; ++m) {
            UNROLL for (int i = 0; i < TAIL / 4; ++i) {
                kept[m][i] = pack(sums[m][2 * i], sums[m][2 * i + 1]);
            }
            const int y = origin.y + threadIdx.x / WARP * ROWS + m;
            if (pass == PASSES - 1) {
                store_pixels<TAIL, TAIL>(output, kept[m], origin.x, y, width, height);
            }
        }
    }
};

} // namespace lumat::conv
