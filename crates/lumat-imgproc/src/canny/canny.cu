// Canny's ridges and edges. gradients.rs and cpu.rs have the same formulas, in the same order.
//
// In find_ridges a lane walks down a column with the filter's rows in registers, and gets the
// magnitudes beside it by shuffles. The outer lanes serve only for that, so a warp gives 30 bits a
// row, which its block packs together. Instructions limit it.

#include "regions.cuh"

namespace lumat {

constexpr int RIDGE_WARPS = 8, RIDGE_COLUMNS = WARP - 2, RIDGE_ROWS = WARP;
// The 16-bit pieces of a row of bits that a block gives.
constexpr int RIDGE_PIECES = RIDGE_WARPS * RIDGE_COLUMNS / 16;

// Sobel's two sets of weights. tap(0) is the middle.
template <int SIZE, class Tap> LUMAT_INLINE auto sobel_smooth(Tap tap) {
    const auto pair = [&](int distance) { return tap(distance) + tap(-distance); };
    if constexpr (SIZE == 3) return tap(0) * 2 + pair(1);
    if constexpr (SIZE == 5) return tap(0) * 6 + pair(1) * 4 + pair(2);
    if constexpr (SIZE == 7) return tap(0) * 20 + pair(1) * 15 + pair(2) * 6 + pair(3);
}

template <int SIZE, class Tap> LUMAT_INLINE auto sobel_slope(Tap tap) {
    const auto pair = [&](int distance) { return tap(distance) - tap(-distance); };
    if constexpr (SIZE == 3) return pair(1);
    if constexpr (SIZE == 5) return pair(1) * 2 + pair(2);
    if constexpr (SIZE == 7) return pair(1) * 5 + pair(2) * 4 + pair(3);
}

// The largest filter's integers are divided by 16, with halves rounded to even.
template <int SIZE> LUMAT_INLINE int sobel_scaled(int sum) {
    return SIZE == 7 ? (sum + 7 + (sum >> 4 & 1)) >> 4 : sum;
}
template <int SIZE> LUMAT_INLINE f32 sobel_scaled(f32 sum) { return sum; }

template <bool L2> LUMAT_INLINE u32 steepness(int dx, int dy) {
    return L2 ? u32(dx * dx) + u32(dy * dy) : abs(dx) + abs(dy);
}

// NaN becomes 0, and the bits of the rest are in the order of their values.
template <bool L2> LUMAT_INLINE u32 steepness(f32 dx, f32 dy) {
    return __float_as_uint(fmaxf(L2 ? dx * dx + dy * dy : fabsf(dx) + fabsf(dy), 0));
}

// The tangents of 22.5 and 67.5 degrees, in units of 2^-15.
constexpr u32 SHALLOW = 13573, STEEP = SHALLOW + (2 << 15);

// Which neighbours a gradient points at.
struct Heading {
    bool is_across, is_down, is_rising;

    LUMAT_INLINE static Heading of(int dx, int dy) {
        const u32 x = abs(dx), y = abs(dy) << 15;
        return {y<x * SHALLOW, y> x * STEEP, (dx ^ dy) < 0};
    }

    LUMAT_INLINE static Heading of(f32 dx, f32 dy) {
        const f32 x = fabsf(dx), y = fabsf(dy);
        return {y<x*(SHALLOW / 32768.f), y> x * (STEEP / 32768.f), (dx < 0) != (dy < 0)};
    }
};

// The gradient of the steepest channel, row after row down one column. With a SIZE of 1 it is
// read from two images.
template <class P, int SIZE, bool L2> struct GradientColumn {
    static constexpr int RADIUS = SIZE / 2, CHANNELS = P::CHANNELS;
    using Number = decltype(typename P::Sample() + 0);

    // The latest rows, each filtered along x.
    Number slopes[CHANNELS][SIZE] = {}, smooths[CHANNELS][SIZE] = {};
    Number dx = 0, dy = 0;
    u32 magnitude = 0;

    // Takes in row y, which makes the gradient that of row y - RADIUS.
    LUMAT_INLINE void advance(Image<const P> image, Image<const P> given_dy, int x, int y) {
        y = clamp_from_zero(y, image.height - 1);
        const auto pixel = [&](Image<const P> image, int offset) {
            return load_pixel<P>((const u8*)image.row(y),
                                 clamp_from_zero(x + offset, image.width - 1));
        };
        const auto taps = each_pixel<SIZE>([&](int tap) { return pixel(image, tap - RADIUS); });
#pragma unroll
        for (int c = 0; c < CHANNELS; ++c) {
            Number across, down;
            if constexpr (SIZE == 1) {
                across = taps[0][c];
                down = pixel(given_dy, 0)[c];
            } else {
#pragma unroll
                for (int row = 0; row < SIZE - 1; ++row) {
                    slopes[c][row] = slopes[c][row + 1];
                    smooths[c][row] = smooths[c][row + 1];
                }
                const auto tap = [&](int offset) { return Number(taps[RADIUS + offset][c]); };
                slopes[c][SIZE - 1] = sobel_slope<SIZE>(tap);
                smooths[c][SIZE - 1] = sobel_smooth<SIZE>(tap);
                across = sobel_scaled<SIZE>(
                    sobel_smooth<SIZE>([&](int row) { return slopes[c][RADIUS + row]; }));
                down = sobel_scaled<SIZE>(
                    sobel_slope<SIZE>([&](int row) { return smooths[c][RADIUS + row]; }));
            }
            const u32 own = steepness<L2>(across, down);
            if (c == 0 || own > magnitude) magnitude = own, dx = across, dy = down;
        }
    }
};

struct Magnitudes {
    u32 left, middle, right;
};

// Of two equal neighbours in a row or a column, the first is the ridge.
LUMAT_INLINE bool is_ridge(Heading heading, Magnitudes above, Magnitudes level, Magnitudes below) {
    u32 before = heading.is_rising ? above.right : above.left;
    u32 after = (heading.is_rising ? below.left : below.right) + 1;
    if (heading.is_down) before = above.middle, after = below.middle;
    if (heading.is_across) before = level.left, after = level.right;
    return level.middle > before && level.middle >= after;
}

// `planes` gets the ridges above `low`, and to the right of them those above `high`.
template <class P, int SIZE, bool L2>
__global__ void __launch_bounds__(RIDGE_WARPS* WARP)
    find_ridges(Image<const P> image, Image<const P> dy, u32 low, u32 high, Image<i32> planes) {
    constexpr int RADIUS = SIZE / 2, UNROLLED = SIZE * P::CHANNELS <= 3 ? 64 : 2;
    __shared__ u32 found[2][RIDGE_ROWS][RIDGE_WARPS + 1];
    wait_for_earlier_kernels();
    // A plane has as many pieces in a row as the two have words.
    const int pieces = planes.width, warp = warp_in_block();
    const u32 across = (pieces + RIDGE_PIECES - 1) / RIDGE_PIECES;
    const int first_piece = blockIdx.x % across * RIDGE_PIECES;
    const int top = blockIdx.x / across * RIDGE_ROWS;
    const int x = 16 * first_piece + warp * RIDGE_COLUMNS + lane() - 1;

    GradientColumn<P, SIZE, L2> column;
    Magnitudes above = {}, level = {};
#pragma unroll UNROLLED
    for (int row = -2 - 2 * RADIUS; row < RIDGE_ROWS; ++row) {
        const Heading heading = Heading::of(column.dx, column.dy);
        column.advance(image, dy, x, top + row + 1 + RADIUS);
        const u32 own = image.contains(x, top + row + 1) ? column.magnitude : 0;
        const Magnitudes below = {__shfl_up_sync(ALL_LANES, own, 1), own,
                                  __shfl_down_sync(ALL_LANES, own, 1)};
        if (row >= 0) {
            const bool is_peak = is_ridge(heading, above, level, below);
            found[0][row][warp] = __ballot_sync(ALL_LANES, is_peak && level.middle > low);
            found[1][row][warp] = __ballot_sync(ALL_LANES, is_peak && level.middle > high);
        }
        above = level;
        level = below;
    }
    __syncthreads();

    const int piece = threadIdx.x % 16;
    if (piece >= RIDGE_PIECES || first_piece + piece >= pieces) return;
    const int source = 16 * piece / RIDGE_COLUMNS, shift = 16 * piece % RIDGE_COLUMNS;
    for (int row = threadIdx.x / 16; row < RIDGE_ROWS && top + row < image.height;
         row += RIDGE_WARPS * WARP / 16) {
#pragma unroll
        for (int plane = 0; plane < 2; ++plane) {
            // The shifts drop the outer lanes' bits where the two ballots meet.
            const u32* const ballots = found[plane][row] + source;
            reinterpret_cast<u16*>(planes.row(top + row))[plane * pieces + first_piece + piece] =
                __funnelshift_rc(ballots[0] << 1, ballots[1] >> 1, shift + 2);
        }
    }
}

// A thread writes 16 pixels of a row: those runs of `ridges` whose region holds a seed.
__global__ void write_edges(BitPlane ridges, Image<i32> parents, Image<Pixel<u8, 1>> target) {
    constexpr int PIXELS = 16;
    wait_for_earlier_kernels();
    const u32 across = (target.width + PIXELS * WARP - 1) / (PIXELS * WARP);
    const u32 warp = blockIdx.x * BLOCK_WARPS + warp_in_block();
    const int x = (warp % across * WARP + lane()) * PIXELS, y = warp / across;
    if (y >= target.height) return;
    const u32 word = bits_at(ridges, x / 32, y), own = word & 0xffffu << x % 32;
    const int first_node = node_of(y * ridges.width + x / 32, run_at(word, __ffs(own) - 1 & 31));
    u32 edges = 0;
    for_each_run_of(own >> x % 32, [&](int run, u32 pixels) {
        if (Forest(parents).final_root(first_node + run) == SEED) edges |= pixels;
    });
    u32 bytes[PIXELS / 4];
#pragma unroll
    for (int index = 0; index < PIXELS / 4; ++index) {
        // The product moves each of four bits to the bottom of its own byte.
        bytes[index] = ((edges >> 4 * index & 15) * 0x204081 & 0x01010101) * 255;
    }
    store_run((u8*)target.row(y), x, target.width, each_pixel<PIXELS>([&](int index) {
                  return Pixel<u8, 1>{{sample_in<u8>(bytes, index)}};
              }));
}

} // namespace lumat
