// Alignment. A thread takes one depth pixel, and projects it as `projection.rs` does.
//
// The nearest surface wins through an atomic maximum of "nearness": 65536 less the depth, or 0 for
// none. Atomics limit the speed, so a block draws into shared memory first, and then sends each
// pixel of its tile on once.
#include "camera.cuh"
#include "lumat/image.cuh"
#include "lumat/rows.cuh"

using namespace lumat;

constexpr int WARPS = 8;
// A block's 32 x 8 pixels fit at three times their size, with room for parallax.
constexpr int TILE_PIXELS = 4096;
constexpr int MAX_TILE_WIDTH = 256;
constexpr int RUN = 4;

// With both ends included.
struct Span {
    int first, last;
};

template <int LENS> struct Projection {
    Camera<LENS, f32> camera;
    f32 pose[3][4];
    f32 unit, reach, size[2], largest[2];

    LUMAT_INLINE bool see(PlanePoint<f32> ray, f32 depth, PlanePoint<f32>& pixel) const {
        const f32 z = depth * unit;
        const auto moved = [&](int row) {
            const f32* const by = pose[row];
            return ray.x * z * by[0] + (ray.y * z * by[1] + (z * by[2] + by[3]));
        };
        const f32 ahead = moved(2), x = moved(0) / ahead, y = moved(1) / ahead;
        pixel = camera.project(x, y);
        return depth > 0.0f && ahead > 0.0f && x * x + y * y <= reach;
    }

    LUMAT_INLINE bool span(int axis, f32 low, f32 high, Span& span) const {
        const f32 first = low + 0.5f, last = high + 0.5f;
        span = {int(fmaxf(first, 0.0f)), int(fminf(last, size[axis] - 1.0f))};
        return high - low <= largest[axis] && last > -1.0f && first < size[axis];
    }
};

LUMAT_INLINE int warp_max(int value) {
#if __CUDA_ARCH__ >= 800 && !defined(LUMAT_PORTABLE)
    return __reduce_max_sync(ALL_LANES, value);
#else
#pragma unroll
    for (int step = WARP / 2; step; step /= 2) {
        value = ::max(value, __shfl_xor_sync(ALL_LANES, value, step));
    }
    return value;
#endif
}

// The rectangle around those of all threads of the block that have one.
LUMAT_INLINE void block_bounds(bool covers, Span& columns, Span& rows) {
    constexpr int NONE = -(1 << 20);
    __shared__ int of_warps[4][WARPS];
    int sides[4] = {-columns.first, columns.last, -rows.first, rows.last};
#pragma unroll
    for (int side = 0; side < 4; ++side) {
        const int farthest = warp_max(covers ? sides[side] : NONE);
        if (threadIdx.x == 0) of_warps[side][threadIdx.y] = farthest;
    }
    __syncthreads();
#pragma unroll
    for (int side = 0; side < 4; ++side) sides[side] = warp_max(of_warps[side][lane() % WARPS]);
    columns = {-sides[0], sides[1]};
    rows = {-sides[2], sides[3]};
}

template <int LENS, bool ALL_CORNERS>
__global__ void __launch_bounds__(WARPS* WARP)
    splat_depth(Image<const u16> depths, const f32* rays, RaySteps steps,
                Projection<LENS> projection, Image<i32> nearness) {
    __shared__ alignas(16) i32 tile[TILE_PIXELS];
    const int thread = threadIdx.y * WARP + threadIdx.x;
#pragma unroll
    for (int index = 0; index < TILE_PIXELS / 4; index += WARPS * WARP) {
        reinterpret_cast<int4*>(tile)[index + thread] = {};
    }
    wait_for_earlier_kernels();

    const Position at = thread_position();
    const int x = ::min(at.x, depths.width - 1), y = ::min(at.y, depths.height - 1);
    const u16 depth = depths.at(x, y);
    bool covers = depths.contains(at.x, at.y);
    PlanePoint<f32> low, high;
#pragma unroll
    for (int corner = 0; corner < (ALL_CORNERS ? 4 : 2); ++corner) {
        const int right = corner == 1 || corner == 2, down = corner % 2;
        PlanePoint<f32> pixel;
        covers &= projection.see(steps.ray(rays, x + right, y + down), to_f32(depth), pixel);
        if (corner == 0) low = high = pixel;
        low = {fminf(low.x, pixel.x), fminf(low.y, pixel.y)};
        high = {fmaxf(high.x, pixel.x), fmaxf(high.y, pixel.y)};
    }
    Span columns, rows;
    covers &= projection.span(0, low.x, high.x, columns);
    covers &= projection.span(1, low.y, high.y, rows);

    Span across = columns, down = rows;
    block_bounds(covers, across, down);
    if (across.first > across.last) return;
    const int width = ::min(across.last - across.first + 1, MAX_TILE_WIDTH);
    const int height = ::min(down.last - down.first + 1, TILE_PIXELS / width);

    const auto draw = [&](auto row) {
#pragma unroll 1
        for (int y = rows.first; y <= rows.last; ++y) {
#pragma unroll 1
            for (int x = columns.first; x <= columns.last; ++x)
                atomicMax(row(y) + x, 65536 - depth);
        }
    };
    if (covers && columns.last < across.first + width && rows.last < down.first + height) {
        draw([&](int y) { return tile + ((y - down.first) * width - across.first); });
    } else if (covers) {
        draw([&](int y) { return nearness.row(y); });
    }
    __syncthreads();

    for (int row = threadIdx.y; row < height; row += WARPS) {
        i32* const target = nearness.row(down.first + row) + across.first;
        for (int column = threadIdx.x; column < width; column += WARP) {
            if (const i32 near = tile[row * width + column]) atomicMax(target + column, near);
        }
    }
}

// Turns nearness back into depth, and clears it for the next frame.
__global__ void resolve_depth(Image<i32> nearness, Image<u16> target) {
    wait_for_earlier_kernels();
    const Position at = thread_position();
    const int x = at.x * RUN;
    if (!target.contains(x, at.y)) return;
    int4* const run = reinterpret_cast<int4*>(nearness.row(at.y) + x);
    const int4 near = *run;
    // A store that does not wait for the load to its place is several times slower.
    if (near.x | near.y | near.z | near.w) *run = {};
    const u16 depths[RUN] = {u16(-near.x), u16(-near.y), u16(-near.z), u16(-near.w)};
    u16* const first = target.row(at.y) + x;
    if (x + RUN <= target.width && u64(first) % sizeof(ushort4) == 0) {
        *reinterpret_cast<ushort4*>(first) = {depths[0], depths[1], depths[2], depths[3]};
        return;
    }
#pragma unroll
    for (int index = 0; index < RUN; ++index) {
        if (x + index < target.width) first[index] = depths[index];
    }
}

// The colour pixel of each depth pixel, divided by the extent. `nearest` may be null.
template <int LENS>
__global__ void locate_in_color(Image<const u16> depths, const f32* rays, RaySteps steps,
                                Projection<LENS> projection, Image<const u16> nearest, f32 extent_x,
                                f32 extent_y, Image<Pixel<f32, 2>> target) {
    wait_for_earlier_kernels();
    const Position at = thread_position();
    if (!target.contains(at.x, at.y)) return;
    const f32 depth = to_f32(depths.at(at.x, at.y));
    PlanePoint<f32> pixel;
    bool is_seen = projection.see(steps.ray(rays, at.x, at.y), depth, pixel);
    const f32 x = pixel.x + 0.5f, y = pixel.y + 0.5f;
    if (nearest.data && x >= 0.0f && x < projection.size[0] && y >= 0.0f &&
        y < projection.size[1]) {
        const f32 front = to_f32(nearest.at(int(x), int(y)));
        is_seen &= front == 0.0f || front * 20.0f >= depth * 19.0f;
    }
    const f32 missing = __int_as_float(0x7fc00000);
    target.at(at.x, at.y) = {
        {is_seen ? pixel.x / extent_x : missing, is_seen ? pixel.y / extent_y : missing}};
}
