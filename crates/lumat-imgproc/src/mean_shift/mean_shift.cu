// Mean shift, on the padded copy. Its arithmetic is that of cpu.rs.
//
// A lane follows one pixel until it settles. Windows of neighbouring lanes overlap, so the cache
// serves nearly all loads; they limit the speed, as do lanes that wait for the slowest of a warp.
#pragma once

#include "denoising.cu"

namespace lumat {
namespace mean_shift {

// The pixels from (left, top) to (right, bottom).
struct Box {
    int left, top, right, bottom;
};

// The sums over the pixels of a box whose colour is near. Places count from its top left.
template <int COLORS> struct Sums {
    u32 count = 0, x = 0, y = 0;
    f64 colors[COLORS] = {};
};

// Each pixel that a row finds adds 1 to the low byte of a tally, and its place to the rest.
constexpr int TALLY_BITS = 8;

template <int COLORS> LUMAT_INLINE void add_tally(Sums<COLORS>& sums, u32 tally, int row) {
    const u32 count = tally % (1 << TALLY_BITS);
    sums.count += count;
    sums.x += tally >> TALLY_BITS;
    sums.y += count * row;
}

template <int COLORS, int CHANNELS, class Source>
LUMAT_INLINE Sums<COLORS> gather(const Source& taps, Box box, Pixel<u8, CHANNELS> centre,
                                 f32 limit) {
    constexpr u32 WITHOUT_ALPHA = COLORS < CHANNELS ? (1u << 8 * COLORS % 32) - 1 : ~0u;
    u32 own = 0, colors[COLORS] = {};
#pragma unroll
    for (int c = 0; c < COLORS; ++c) own |= u32(centre[c]) << 8 * c;
    const u32 most = u32(limit);
    Sums<COLORS> sums;
    for (int y = box.top; y <= box.bottom; ++y) {
        // No stage lies between the padded copy and this, so its words can be read in place.
        const i32* const row = reinterpret_cast<const i32*>(taps.load.plane.row(y)) + box.left;
        u32 tally = 0;
#pragma unroll 4
        for (int x = 0; x <= box.right - box.left; ++x) {
            const u32 word = __ldg(row + x) & WITHOUT_ALPHA;
            if (add_squared_distance(word, own, 0) > most) continue;
            tally += 1 + (x << TALLY_BITS);
#pragma unroll
            for (int c = 0; c < COLORS; ++c) {
                colors[c] = dot_of_four<u8>(word, 1 << 8 * c, colors[c]);
            }
        }
        add_tally(sums, tally, y - box.top);
    }
#pragma unroll
    for (int c = 0; c < COLORS; ++c) sums.colors[c] = colors[c];
    return sums;
}

template <int COLORS, int CHANNELS, class Source>
LUMAT_INLINE Sums<COLORS> gather(const Source& taps, Box box, Pixel<f32, CHANNELS> centre,
                                 f32 limit) {
    Sums<COLORS> sums;
    for (int y = box.top; y <= box.bottom; ++y) {
        u32 tally = 0;
        // The sum of one row of 16-bit samples is exact in f32.
        f32 colors[COLORS] = {};
#pragma unroll 2
        for (int x = 0; x <= box.right - box.left; ++x) {
            const auto pixel = taps.pixel(box.left + x, y);
            if (!(squared_distance<COLORS>(pixel, centre) <= limit)) continue;
            tally += 1 + (x << TALLY_BITS);
#pragma unroll
            for (int c = 0; c < COLORS; ++c) colors[c] += pixel[c];
        }
        add_tally(sums, tally, y - box.top);
#pragma unroll
        for (int c = 0; c < COLORS; ++c) sums.colors[c] += colors[c];
    }
    return sums;
}

template <int CHANNELS> LUMAT_INLINE auto unpacked(WordPixel word) {
    return each_channel<Pixel<u8, CHANNELS>>([&](int c) { return byte_of(word[0], c); });
}

template <int CHANNELS> LUMAT_INLINE auto unpacked(Pixel<f32, CHANNELS> pixel) { return pixel; }

} // namespace mean_shift

// The image has CHANNELS, of which COLORS are not alpha. An output of i32 is the position.
template <class In, class Out, int CHANNELS, int COLORS> struct MeanShift : Schedule {
    f64 epsilon;
    f32 limit;
    int radius, iterations, rounds_colors;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane(), 0);
        int x = ::min(at.x, at.width - 1), y = at.y;
        auto centre = mean_shift::unpacked<CHANNELS>(taps.pixel(x, y));
        for (int iteration = 0; iteration < iterations; ++iteration) {
            const mean_shift::Box box{::max(x - radius, 0), ::max(y - radius, 0),
                                      ::min(x + radius, at.width - 1),
                                      ::min(y + radius, at.height - 1)};
            const auto sums = mean_shift::gather<COLORS>(taps, box, centre, limit);
            if (sums.count == 0) break;
            const f64 share = 1.0 / sums.count;
            const int next_x = __double2int_rn((i64(box.left) * sums.count + sums.x) * share);
            const int next_y = __double2int_rn((i64(box.top) * sums.count + sums.y) * share);
            const int steps = ::abs(next_x - x) + ::abs(next_y - y);
            f64 change = steps;
#pragma unroll
            for (int c = 0; c < COLORS; ++c) {
                const f64 exact = sums.colors[c] * share;
                const f32 mean = rounds_colors ? rint(exact) : exact;
                const f64 gap = mean - centre[c];
                change += gap * gap;
                centre[c] = mean;
            }
            x = next_x, y = next_y;
            if (steps == 0 || change <= epsilon) break;
        }
        __syncwarp();
        if constexpr (is_same<typename Out::Sample, i32>) {
            finish(Run<Out, 1>{{{{x, y}}}}, at);
        } else {
            finish(Run<Out, 1>{{centre}}, at);
        }
    }
};

} // namespace lumat
