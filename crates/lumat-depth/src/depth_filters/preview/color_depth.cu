// A thread finds the colour of one of the 65536 depths. To equalise, every block adds up all counts
// for itself, which is quicker than a second launch; the latency of those loads limits the speed.
#include "lumat/reduce.cuh"
#include "lumat/rows.cuh"

using namespace lumat;

constexpr int DEPTHS = 1 << 16;
constexpr int THREADS = 1024;

// The share of the pixels with depth that lie at this thread's depth, or nearer.
LUMAT_INLINE f32 share_of_pixels(const f64* counts) {
    __shared__ u32 totals[WARP], earlier[WARP], owns[WARP];
    const int warp = threadIdx.x / WARP;
    u32 total = 0, in_earlier_blocks = 0, own = 0;
#pragma unroll 16
    for (int block = 0; block < DEPTHS / THREADS; ++block) {
        const int depth = block * THREADS + threadIdx.x;
        const u32 count = depth ? u32(counts[depth]) : 0;
        total += count;
        if (block < blockIdx.x) in_earlier_blocks += count;
        if (block == blockIdx.x) own = count;
    }
    total = warp_running_sum(total), in_earlier_blocks = warp_running_sum(in_earlier_blocks);
    own = warp_running_sum(own);
    if (lane() == WARP - 1)
        totals[warp] = total, earlier[warp] = in_earlier_blocks, owns[warp] = own;
    __syncthreads();
    const auto sum = [](u32 value) {
        return __shfl_sync(ALL_LANES, warp_running_sum(value), WARP - 1);
    };
    const u32 before = sum(earlier[lane()] + (lane() < warp ? owns[lane()] : 0));
    return f32(before + own) / f32(sum(totals[lane()]));
}

// `counts` is null for a fixed range of distances.
__global__ void __launch_bounds__(THREADS)
    color_depths(const f64* counts, const u32* palette, int last, f32 unit, f32 low, f32 high,
                 i32* colors) {
    const int depth = blockIdx.x * THREADS + threadIdx.x;
    const f32 share = counts ? share_of_pixels(counts) : (f32(depth) * unit - low) / (high - low);
    colors[depth] = depth ? palette[int(fminf(fmaxf(share, 0.0f), 1.0f) * f32(last))] : 0;
}
