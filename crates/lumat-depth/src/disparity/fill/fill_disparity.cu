// A warp walks its row to the right, writing the nearest value on each pixel's left, and then back,
// keeping the smaller of that and the nearest on its right. A lane reads only what it wrote itself.
// The latency of loads limits the speed, so several are in flight at once.
#include "lumat/image.cuh"

using namespace lumat;

constexpr int LOADS = 8;
constexpr int SPAN = LOADS * WARP;

// Stands for "no value", as every disparity is smaller.
LUMAT_INLINE f32 none() { return __int_as_float(0x7f800000); }

// The value of the nearest lane that has one, from this lane down, or up. Failing that it is
// `carried`, which then becomes the value that the next 32 pixels would see.
template <bool UPWARD> LUMAT_INLINE f32 nearest(f32 value, f32& carried) {
    const int lane = threadIdx.x;
    const u32 present = __ballot_sync(ALL_LANES, fabsf(value) < none());
    const u32 seen = present & (UPWARD ? ALL_LANES << lane : ALL_LANES >> (WARP - 1 - lane));
    const int source = UPWARD ? __ffs(seen) - 1 : WARP - 1 - __clz(seen);
    const f32 fetched = __shfl_sync(ALL_LANES, value, source & (WARP - 1));
    const f32 found = seen ? fetched : carried;
    carried = __shfl_sync(ALL_LANES, found, UPWARD ? 0 : WARP - 1);
    return found;
}

__global__ void fill_rows(Image<const f32> map, Image<f32> target) {
    const u32 y = blockIdx.x * blockDim.y + threadIdx.y;
    if (y >= map.height) return;
    const f32* const row = map.row(y);
    f32* const filled = target.row(y);
    const int spans = (map.width + SPAN - 1) / SPAN;

    f32 carried = none();
    for (int span = 0; span < spans; ++span) {
        const int first = span * SPAN + threadIdx.x;
        f32 values[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; ++i) {
            const int x = first + i * WARP;
            values[i] = x < map.width ? row[x] : none();
        }
#pragma unroll
        for (int i = 0; i < LOADS; ++i) {
            const int x = first + i * WARP;
            const f32 left = nearest<false>(values[i], carried);
            if (x < map.width) filled[x] = left;
        }
    }

    carried = none();
    for (int span = spans - 1; span >= 0; --span) {
        const int first = span * SPAN + threadIdx.x;
        f32 values[LOADS], lefts[LOADS];
#pragma unroll
        for (int i = 0; i < LOADS; ++i) {
            const int x = first + i * WARP;
            values[i] = x < map.width ? row[x] : none();
            lefts[i] = x < map.width ? filled[x] : none();
        }
#pragma unroll
        for (int i = LOADS - 1; i >= 0; --i) {
            const int x = first + i * WARP;
            const f32 right = nearest<true>(values[i], carried);
            const f32 smaller = lefts[i] <= right ? lefts[i] : right;
            if (x < map.width) filled[x] = smaller < none() ? smaller : __int_as_float(0x7fc00000);
        }
    }
}
