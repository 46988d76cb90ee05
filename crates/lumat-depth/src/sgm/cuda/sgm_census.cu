// Census codes of both views, and the penalties of the left.
//
// A block copies a tile of one view to shared memory, and a thread takes a few pixels of a column.
// Instructions limit it.

#include "sgm.cuh"

namespace lumat::sgm {

constexpr int WARPS = 8, THREADS = WARPS * WARP, ROWS_PER_THREAD = 4;
constexpr int TILE_WIDTH = WARP + 2 * REACH_X, TILE_HEIGHT = WARPS * ROWS_PER_THREAD + 2 * REACH_Y;
// Steps of brightness are measured in so many parts of the left view's range.
constexpr u32 LEVELS = 255;
static_assert(THREADS == LEVELS + 1, "a thread computes the penalty of each level");

// Shifts in whether a exceeds b, as the sign of their difference.
LUMAT_INLINE u32 shift_in(u32 code, int a, int b) { return __funnelshift_l(b - a, code, 1); }

template <class Window> LUMAT_INLINE u32 symmetric_code(Window pixel) {
    constexpr int SIDE = 2 * REACH_X + 1;
    u32 code = 0;
    UNROLL for (int bit = 0; bit < 31; ++bit) {
        const int x = bit % SIDE - REACH_X, y = bit / SIDE - REACH_Y;
        code = shift_in(code, pixel(x, y), pixel(-x, -y));
    }
    return code;
}

template <class Window> LUMAT_INLINE u64 plain_code(Window pixel) {
    u32 above = 0, below = 0;
    UNROLL for (int y = 1; y <= REACH_Y; ++y) {
        UNROLL for (int x = -REACH_X; x <= REACH_X; ++x) {
            if (x == 0) continue;
            above = shift_in(above, pixel(x, -y), pixel(0, 0));
            below = shift_in(below, pixel(x, y), pixel(0, 0));
        }
    }
    return u64(above) << 32 | below;
}

// The grid's z picks the view. `darkest` and `brightest` are null for a constant P2.
template <class T, int PATHS, bool IS_LONG, bool IS_WIDE>
__global__ void __launch_bounds__(THREADS)
    census(Geometry g, Image<const T> left_view, Image<const T> right_view, u32 p2, u32 p2_edge,
           const f64* darkest, const f64* brightest, void* left, void* right, void* right_keys) {
    using Code = CodeOf<IS_LONG>;
    using Feature = FeatureOf<IS_LONG, IS_WIDE>;
    __shared__ int tile[TILE_HEIGHT][TILE_WIDTH];
    __shared__ u32 penalties[LEVELS + 1];
    wait_for_earlier_kernels();
    const bool is_right = blockIdx.z, adapts = darkest && !is_right;
    const Image<const T> view = is_right ? right_view : left_view;
    const int thread = threadIdx.y * WARP + threadIdx.x;
    const int first_x = blockIdx.x * WARP, first_y = blockIdx.y * WARPS * ROWS_PER_THREAD;
    UNROLL for (int start = 0; start < TILE_WIDTH * TILE_HEIGHT; start += THREADS) {
        const int x = (start + thread) % TILE_WIDTH, y = (start + thread) / TILE_WIDTH;
        const int value = view.clamped(first_x + x - REACH_X, first_y + y - REACH_Y);
        if (y < TILE_HEIGHT) tile[y][x] = value;
    }
    u32 range = 1;
    if (adapts) {
        range = ::max(u32(*brightest) - u32(*darkest), 1u);
        penalties[thread] = g.p1 + (p2 - g.p1) * p2_edge / (p2_edge + thread);
    }
    __syncthreads();

    const int x = first_x + threadIdx.x;
    UNROLL for (int step = 0; step < ROWS_PER_THREAD; ++step) {
        const int row = threadIdx.y * ROWS_PER_THREAD + step, y = first_y + row;
        const auto pixel = [&](int across, int down) {
            return tile[row + REACH_Y + down][threadIdx.x + REACH_X + across];
        };
        Code code;
        if constexpr (IS_LONG) {
            code = plain_code(pixel);
        } else {
            code = symmetric_code(pixel);
        }
        if (x >= g.width || y >= g.height) return;
        if (is_right) {
            const int moved = x + g.least_disparity;
            if (moved < g.right_start || moved >= g.right_end) continue;
            g.plane<Code>(right)[y * g.pitch + moved] = code | Code(1) << (8 * sizeof(Code) - 1);
            g.plane<u32>(right_keys)[y * g.pitch + moved] = ~0u;
            continue;
        }
        Feature feature = {code};
        UNROLL for (int axis = 0; axis < PATHS / 2; ++axis) {
            const int across = axis == 1 ? 0 : axis == 3 ? -1 : 1, down = axis > 0;
            u32 penalty = p2;
            if (adapts)
                penalty = penalties[LEVELS * abs(pixel(0, 0) - pixel(across, down)) / range];
            feature.p2[axis] = view.contains(x + across, y + down) ? penalty : 0;
        }
        g.plane<Feature>(left)[y * g.pitch + x] = feature;
    }
}

} // namespace lumat::sgm
