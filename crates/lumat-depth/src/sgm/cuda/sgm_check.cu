// From winners to disparities and confidence, with a thread for each pixel. Latency limits it.

#include "sgm.cuh"

namespace lumat::sgm {

LUMAT_INLINE u32 middle(u32 a, u32 b, u32 c) { return ::max(::min(a, b), ::min(::max(a, b), c)); }

// The 3x3 median of the low halves of a plane whose columns run from `start` up to `end`.
LUMAT_INLINE int median(const Geometry& g, const u32* plane, int x, int y, int start, int end) {
    u32 low = 0, middles[3], high = ~0u;
    UNROLL for (int i = 0; i < 3; ++i) {
        const u32* row = plane + clamp_from_zero(y + i - 1, g.height - 1) * g.pitch;
        const u32 a = u16(row[::max(x - 1, start)]), b = u16(row[x]);
        const u32 c = u16(row[::min(x + 1, end - 1)]);
        low = ::max(low, ::min(::min(a, b), c));
        middles[i] = middle(a, b, c);
        high = ::min(high, ::max(::max(a, b), c));
    }
    return middle(low, middle(middles[0], middles[1], middles[2]), high);
}

// Whether the pixel's whole census window has one value.
template <class T> LUMAT_INLINE bool is_blank(Image<const T> view, int x, int y) {
    for (int down = -REACH_Y; down <= REACH_Y; ++down) {
        bool differs = false;
        UNROLL for (int across = -REACH_X; across <= REACH_X; ++across) {
            differs |= view.clamped(x + across, y + down) != view.at(x, y);
        }
        if (differs) return false;
    }
    return true;
}

// `unsupported` is the winner that paths arrive at with no texture to go by.
template <class T>
__global__ void check(Geometry g, const void* left_winners, const void* right_keys, int tolerance,
                      Image<const T> left_view, int unsupported, Image<f32> disparity) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (!disparity.contains(x, y)) return;
    const int sixteenths = median(g, g.plane<u32>(left_winners), x, y, 0, g.width);
    const int whole = (sixteenths + 7) / 16, partner = x - whole;
    bool is_valid = sixteenths != AMBIGUOUS && !(whole == unsupported && is_blank(left_view, x, y));
    if (is_valid && tolerance >= 0 && partner >= g.right_start && partner < g.right_end) {
        const int back =
            median(g, g.plane<u32>(right_keys), partner, y, g.right_start, g.right_end);
        is_valid = abs(back - whole) <= tolerance;
    }
    const f32 missing = __int_as_float(0x7fc00000);
    disparity.at(x, y) = is_valid ? (sixteenths + 16 * g.least_disparity) / 16.0f : missing;
}

__global__ void rate(Geometry g, const void* left_winners, Image<const f32> disparity,
                     Image<f32> confidence) {
    wait_for_earlier_kernels();
    const auto [x, y] = thread_position();
    if (!confidence.contains(x, y)) return;
    const u32 rating = g.plane<u32>(left_winners)[y * g.pitch + x] >> 16;
    confidence.at(x, y) = isnan(disparity.at(x, y)) ? 0 : rating / f32(FULL_CONFIDENCE);
}

} // namespace lumat::sgm
