// The three kernels that walk paths. Instruction issue limits them; with three volumes, reading
// those also limits row_pairs.

#include "sgm_columns.cuh"
#include "sgm_rows.cuh"
#include "sgm_winners.cuh"

#define VARIANT_PARAMETERS                                                                         \
    int REGS, bool IS_PADDED, int PATHS, bool IS_LONG, bool IS_WIDE, int CHUNK, int ROW_CHUNK
#define VARIANT Variant<REGS, IS_PADDED, PATHS, IS_LONG, IS_WIDE, CHUNK, ROW_CHUNK>

namespace lumat::sgm {

// Waits for earlier kernels, but lets no later one start early. Its blocks would crowd onto the
// multiprocessors that fall free first, and the fullest one sets the time of a single wave.
LUMAT_INLINE void wait_alone() {
#if __CUDA_ARCH__ >= 900 && !defined(LUMAT_PORTABLE)
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// The blocks of each kernel that must fit a multiprocessor, which caps its registers. More blocks
// hide more latency, but a spill doubles a kernel's time.
template <class V> struct Blocks {
    static constexpr bool IS_LIGHT = !V::IS_LONG && !V::IS_WIDE && V::REGS <= 8;
    static constexpr int FIRST = !IS_LIGHT ? 1 : V::REGS <= 4 ? 3 : 4;
    static constexpr int COLUMNS = !IS_LIGHT ? 1 : V::REGS <= 4 ? 2 : 3;
    static constexpr int ROWS = !IS_LIGHT ? 1 : V::REGS <= 2 ? 8 : V::REGS <= 4 ? 10 : 6;
};

// Rows come first in the grid, as theirs are mostly the longest walks.
template <VARIANT_PARAMETERS>
__global__ void __launch_bounds__(CHUNK* WARP, (Blocks<VARIANT>::FIRST))
    first_halves(Geometry g, const void* features, const void* codes, void* volumes,
                 void* checkpoints) {
    using V = VARIANT;
    using Cell = typename V::Cell;
    wait_alone();
    const auto left = g.plane<typename V::Feature>(features);
    const auto right = g.plane<typename V::Code>(codes);
    const int row_blocks = 2 * ((g.height + V::WARPS - 1) / V::WARPS);
    const int y = ::min(int(blockIdx.x / 2 * V::WARPS + threadIdx.x / WARP), g.height - 1);
    if (blockIdx.x >= row_blocks) {
        walk_columns<V, false>(blockIdx.x - row_blocks, g, left, right, (Cell*)volumes);
    } else if (blockIdx.x % 2) {
        walk_first_half<V, -1>(y, g, left, right, (Cell*)checkpoints);
    } else {
        walk_first_half<V, 1>(y, g, left, right, (Cell*)checkpoints);
    }
}

template <VARIANT_PARAMETERS>
__global__ void __launch_bounds__(CHUNK* WARP, (Blocks<VARIANT>::COLUMNS))
    column_pairs(Geometry g, const void* features, const void* codes, void* volumes) {
    using V = VARIANT;
    wait_alone();
    walk_columns<V, true>(blockIdx.x, g, g.plane<typename V::Feature>(features),
                          g.plane<typename V::Code>(codes), (typename V::Cell*)volumes);
}

// A block takes half a row. One warp walks it, and the other picks winners a chunk behind.
template <VARIANT_PARAMETERS>
__global__ void __launch_bounds__(2 * WARP, (Blocks<VARIANT>::ROWS))
    row_pairs(Geometry g, Judging judging, const void* features, const void* codes,
              const void* volumes, const void* checkpoints, void* left_winners, void* right_keys) {
    using V = VARIANT;
    using Cell = typename V::Cell;
    __shared__ ChunkTotals<V> buffers[2];
    wait_alone();
    const int y = blockIdx.x / 2, is_leftward = blockIdx.x % 2;
    // The vote tells the compiler that a warp stays together.
    if (__any_sync(ALL_LANES, threadIdx.x < WARP)) {
        const auto left = g.plane<typename V::Feature>(features);
        const auto right = g.plane<typename V::Code>(codes);
        const auto take = [&](int chunk, const typename V::Costs(&sums)[ROW_CHUNK]) {
            UNROLL for (int t = 0; t < ROW_CHUNK; ++t) buffers[chunk & 1].share(t) = sums[t];
            hand_over();
        };
        if (is_leftward) {
            walk_second_half<V, -1>(y, g, left, right, (const Cell*)checkpoints, take);
        } else {
            walk_second_half<V, 1>(y, g, left, right, (const Cell*)checkpoints, take);
        }
    } else {
        u32 *left = g.plane<u32>(left_winners), *right = g.plane<u32>(right_keys);
        if (is_leftward) {
            pick_winners<V, -1>(y, g, judging, (const Cell*)volumes, buffers, left, right);
        } else {
            pick_winners<V, 1>(y, g, judging, (const Cell*)volumes, buffers, left, right);
        }
    }
}

} // namespace lumat::sgm
