// Layers 2 to 6 with wgmma, on sm_90a. One warpgroup loads the stages, and in the others a warp
// takes ROWS rows of a tile 16 pixels wide. The wide layers run at the GPU's power limit.

#include "conv_hopper.cuh"
#include "conv_schedule.cuh"

namespace lumat::conv {

// A place in the ring of stages, each of which has a barrier for "full" and one for "empty".
template <class S, int STAGES> struct Ring {
    u32 shared, slot, parity;

    LUMAT_INLINE u32 stage() const { return shared + slot * S::STAGE; }
    LUMAT_INLINE u32 full() const { return shared + S::AT_BARRIERS + 16 * slot; }
    LUMAT_INLINE u32 empty() const { return full() + 8; }

    LUMAT_INLINE void advance() {
        if (++slot == STAGES) slot = 0, parity ^= 1;
    }
};

// Any number of blocks will do.
template <int INPUTS, int OUTPUTS, int TAIL, int WARPS, int ROWS, int COLUMNS, int CHUNK,
          int STAGES, bool IS_RESIDENT, int BLOCKS, int SHARED>
__global__ void __launch_bounds__(WARP* WARPS + 128, BLOCKS)
    convolve_wgmma(const void* __restrict__ input, const u8* __restrict__ weights,
                   const f32* __restrict__ bias, const u32* __restrict__ tail_weights,
                   void* __restrict__ output, int width, int height) {
    using S =
        Schedule<true, INPUTS, OUTPUTS, TAIL, WARPS, ROWS, COLUMNS, CHUNK, STAGES, IS_RESIDENT>;
    static_assert(SHARED == S::SHARED, "tuning.rs counts the same bytes");
    static_assert(WARPS % 4 == 0, "warps come in groups");
    // The loaders give away the registers that they do not need. After a change, look for ptxas's
    // note C7512: when registers run short it serialises the products.
    constexpr int ENTRY_REGISTERS = 65536 / (S::THREADS * BLOCKS) / 8 * 8, LOADER_REGISTERS = 40;
    constexpr int COMPUTE_REGISTERS =
        (ENTRY_REGISTERS + (ENTRY_REGISTERS - LOADER_REGISTERS) * 4 / WARPS) / 8 * 8;
    extern __shared__ __align__(128) u8 shared[];
    const u32 base = u32(__cvta_generic_to_shared(shared));
    const S schedule(width, height);

    if (threadIdx.x == 0) {
        UNROLL for (u32 slot = 0; slot < STAGES; ++slot) {
            const Ring<S, STAGES> place = {base, slot, 0};
            start_barrier(place.full(), S::LOADERS + !IS_RESIDENT);
            start_barrier(place.empty(), WARP * WARPS);
        }
    }
    if constexpr (IS_RESIDENT) {
        S::template copy_by_block<S::ALL_WEIGHTS>(base + S::AT_WEIGHTS, weights);
    }
    S::template copy_by_block<2 * OUTPUTS * TAIL>(base + S::AT_TAIL, tail_weights);
    S::template copy_by_block<4 * OUTPUTS>(base + S::AT_BIAS, bias);
    commit_copies();
    await_copies<0>();
    publish_shared();
    __syncthreads();

    Ring<S, STAGES> ring = {base, 0, 0};
    if (threadIdx.x >= WARP * WARPS) {
        lower_registers<LOADER_REGISTERS>();
        // One flat loop: from nested ones the compiler hoists more addresses than the registers
        // hold.
        for (u32 step = 0, tile; (tile = S::tile_of(step)) < schedule.tiles;
             ++step, ring.advance()) {
            const int2 origin = schedule.origin(tile);
            await_barrier(ring.empty(), ring.parity ^ 1);
            // The stage's last copies have landed by now. Saying so lets racecheck follow the ring.
            await_copies<STAGES - 1>();
            if (!IS_RESIDENT && threadIdx.x == WARP * WARPS) {
                bulk_copy_and_arrive(ring.stage() + S::PATCH,
                                     weights + step % S::STEPS * S::CHUNK_WEIGHTS, S::CHUNK_WEIGHTS,
                                     ring.full());
            }
            schedule.load_patch(ring.stage(), (const f16*)input, origin, step % S::CHUNKS);
            arrive_after_copies(ring.full());
            commit_copies();
        }
        await_copies<0>();
        return;
    }

    raise_registers<COMPUTE_REGISTERS>();
    for (int tile = blockIdx.x; tile < schedule.tiles; tile += gridDim.x) {
        typename S::TailPairs kept = {};
#pragma unroll 1
        for (int pass = 0; pass < S::PASSES; ++pass) {
            typename S::Sums sums;
            S::start_pass(sums, shared, pass);
            pin(sums);

            // One group of products runs while the next one's rows load, so a stage is given back
            // late. Unrolled by two, rows alternate between two sets of registers; fully, they
            // spill.
            u32 finished = 0;
#pragma unroll 2
            for (int chunk = 0; chunk < S::CHUNKS; ++chunk, ring.advance()) {
                await_barrier(ring.full(), ring.parity);
                const u32 slabs = S::slabs_of(base, ring.stage(), pass, chunk);
                UNROLL for (int i = 0; i < CHUNK / 16 * 3; ++i) {
                    u32 a[ROWS + 2][4];
                    S::load_rows(a, ring.stage(), i / 3, i % 3);
                    begin_products();
                    UNROLL for (int dy = 0; dy < 3; ++dy) {
                        UNROLL for (int m = 0; m < ROWS; ++m) {
                            wgmma<COLUMNS>(sums[m], a[m + dy], slabs, 3 * i + dy);
                        }
                    }
                    commit_products();
                    await_products<1>();
                    if (chunk > 0 && i == 0) arrive(finished);
                }
                finished = ring.empty();
            }
            await_products<0>();
            pin(sums);
            arrive(finished);

            typename S::Pairs pairs;
            S::activate(pairs, sums);
            if constexpr (TAIL == 0) {
                schedule.store_pass((f16*)output, pairs, pass, schedule.origin(tile));
            } else {
                typename S::TailSums tail;
                S::resume_tail(tail, kept);
                pin(pairs);
                pin(tail);
                begin_products();
                const u32 slabs = base + S::AT_TAIL + pass * 2 * COLUMNS * TAIL;
                UNROLL for (int k = 0; k < COLUMNS / 16; ++k) {
                    UNROLL for (int m = 0; m < ROWS; ++m) {
                        wgmma<TAIL>(tail[m], pairs[m] + 4 * k, slabs, k);
                    }
                }
                commit_products();
                await_products<0>();
                pin(tail);
                schedule.keep_tail((f16*)output, kept, tail, pass, schedule.origin(tile));
            }
        }
    }
}

} // namespace lumat::conv
