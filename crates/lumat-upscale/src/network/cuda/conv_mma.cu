// Layers 2 to 6 with mma.sync, from sm_75 on. A warp takes ROWS rows of a tile 16 pixels wide, and
// all threads of the block load the stages. Reading weights from shared memory limits it.

#include "conv_schedule.cuh"

namespace lumat::conv {

// Any number of blocks will do.
template <int INPUTS, int OUTPUTS, int TAIL, int WARPS, int ROWS, int COLUMNS, int CHUNK,
          int STAGES, bool IS_RESIDENT, int BLOCKS, int SHARED>
__global__ void __launch_bounds__(WARP* WARPS, BLOCKS)
    convolve_mma(const void* __restrict__ input, const u8* __restrict__ weights,
                 const f32* __restrict__ bias, const u32* __restrict__ tail_weights,
                 void* __restrict__ output, int width, int height) {
    using S =
        Schedule<false, INPUTS, OUTPUTS, TAIL, WARPS, ROWS, COLUMNS, CHUNK, STAGES, IS_RESIDENT>;
    static_assert(SHARED == S::SHARED, "tuning.rs counts the same bytes");
    extern __shared__ __align__(128) u8 shared[];
    const u32 base = u32(__cvta_generic_to_shared(shared)), lane = threadIdx.x % WARP;
    const S schedule(width, height);

    const auto load_step = [&](u32 step) {
        const u32 tile = S::tile_of(step), stage = base + step % STAGES * S::STAGE;
        if (tile < schedule.tiles) {
            schedule.load_patch(stage, (const f16*)input, schedule.origin(tile), step % S::CHUNKS);
            if constexpr (!IS_RESIDENT) {
                S::template copy_by_block<S::CHUNK_WEIGHTS>(
                    stage + S::PATCH, weights + step % S::STEPS * S::CHUNK_WEIGHTS);
            }
        }
        commit_copies();
    };
    if constexpr (IS_RESIDENT) {
        S::template copy_by_block<S::ALL_WEIGHTS>(base + S::AT_WEIGHTS, weights);
    }
    for (int i = threadIdx.x; i < OUTPUTS; i += S::THREADS)
        ((f32*)(shared + S::AT_BIAS))[i] = bias[i];
    for (int step = 0; step < STAGES - 1; ++step) load_step(step);
    __syncthreads();

    u32 step = 0;
    for (int tile = blockIdx.x; tile < schedule.tiles; tile += gridDim.x) {
        typename S::TailPairs kept = {};
#pragma unroll 1
        for (int pass = 0; pass < S::PASSES; ++pass) {
            typename S::Sums sums;
            S::start_pass(sums, shared, pass);
#pragma unroll 1
            for (int chunk = 0; chunk < S::CHUNKS; ++chunk, ++step) {
                await_copies<STAGES - 2>();
                __syncthreads();
                load_step(step + STAGES - 1);
                const u32 stage = base + step % STAGES * S::STAGE;
                const u32 slabs = S::slabs_of(base, stage, pass, chunk);
                UNROLL for (int i = 0; i < CHUNK / 16 * 3; ++i) {
                    u32 a[ROWS + 2][4], b[4];
                    S::load_rows(a, stage, i / 3, i % 3);
                    UNROLL for (int dy = 0; dy < 3; ++dy) {
                        UNROLL for (int n = 0; n < COLUMNS / 16; ++n) {
                            load_blocks(b, slabs + (3 * i + dy) * S::SLAB + n * 512 + lane * 16);
                            UNROLL for (int m = 0; m < ROWS; ++m) {
                                mma(sums[m] + 8 * n, a[m + dy], b[0], b[1]);
                                mma(sums[m] + 8 * n + 4, a[m + dy], b[2], b[3]);
                            }
                        }
                    }
                }
            }

            typename S::Pairs pairs;
            S::activate(pairs, sums);
            if constexpr (TAIL == 0) {
                schedule.store_pass((f16*)output, pairs, pass, schedule.origin(tile));
            } else {
                typename S::TailSums tail;
                S::resume_tail(tail, kept);
                UNROLL for (int k = 0; k < COLUMNS / 16; ++k) {
                    const u32* slab = tail_weights + (pass * COLUMNS / 16 + k) * 8 * TAIL;
                    UNROLL for (int j = 0; j < TAIL / 8; ++j) {
                        const u32* b = slab + j * 64 + lane;
                        UNROLL for (int m = 0; m < ROWS; ++m) {
                            mma(tail[m] + 4 * j, pairs[m] + 4 * k, b[0], b[32]);
                        }
                    }
                }
                schedule.keep_tail((f16*)output, kept, tail, pass, schedule.origin(tile));
            }
        }
    }
}

} // namespace lumat::conv
