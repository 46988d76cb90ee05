// The bilateral filter. Its arithmetic is that of cpu/rows.rs, step for step.
//
// A lane takes ROWS pixels of one column at a time, and slides down each column of their windows,
// so that a tap is loaded once for all of them. For u8 the colour weight comes from a table that
// the warp computes first, and shared memory limits the speed; for f32 arithmetic does.
#pragma once

#include "lumat/window.cuh"

namespace lumat {
namespace bilateral {

constexpr int ROWS = 4;
constexpr f32 LEAST_EXPONENT = -24;

// 2 to the power of minus `distance` squared, or 0 where that is negligible or not a number.
template <bool IS_PRECISE> LUMAT_INLINE f32 bell(f32 distance) {
    const f32 whole = fmaf(distance, -distance, INTEGER_FLOAT);
    const f32 rest = fmaf(distance, -distance, INTEGER_FLOAT - whole);
    f32 power;
    if constexpr (IS_PRECISE) {
        power = fmaf(fmaf(rest, 0.0013264727f, 0.009671513f), rest, 0.055507336f);
        power = fmaf(fmaf(power, rest, 0.24022242f), rest, 0.693147f);
    } else {
        power = fmaf(fmaf(rest, 0.05500893f, 0.24221098f), rest, 0.6932829f);
    }
    const u32 bits = __float_as_uint(fmaf(power, rest, 1)) + (__float_as_uint(whole) << 23);
    return whole >= INTEGER_FLOAT + LEAST_EXPONENT ? __uint_as_float(bits) : 0;
}

// The weighted mean of bytes.
//
// Read as a float, a byte is its value times 2^-149, and so needs no conversion. The table's
// weights are 2^100 times too large to make up for it. Neither changes any rounding.
template <class P> struct ByteMean {
    static constexpr int WEIGHTS = 256 * P::CHANNELS;

    struct Tap {
        u32 samples[P::CHANNELS], word;
    };

    u32 centre;
    f32 sums[P::CHANNELS] = {}, total = 0;

    static LUMAT_INLINE void tabulate(f32* weights, f32 scale) {
#pragma unroll 4
        for (int distance = lane(); distance < WEIGHTS; distance += WARP) {
            weights[distance] = bell<false>(to_f32(u16(distance)) * scale) * 0x1p100f;
        }
    }

    static LUMAT_INLINE Tap tap(P pixel) {
        Tap tap{};
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) {
            tap.samples[c] = pixel[c];
            tap.word += u32(pixel[c]) << 8 * c;
        }
        return tap;
    }

    LUMAT_INLINE void start(P pixel) { centre = tap(pixel).word; }

    LUMAT_INLINE void add(const Tap& tap, f32 nearness, const f32* weights, f32) {
        u32 distance;
        asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;"
            : "=r"(distance)
            : "r"(tap.word), "r"(centre), "r"(0));
        const f32 weight = weights[distance] * nearness;
        total += weight;
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) {
            sums[c] = fmaf(weight, __uint_as_float(tap.samples[c]), sums[c]);
        }
    }

    LUMAT_INLINE P result() const {
        const f32 share = 0x1p49f / (total * 0x1p-100f);
        return each_channel<P>(
            [&](int c) { return u8(__float_as_uint(sums[c] * share + INTEGER_FLOAT)); });
    }
};

// The weighted mean of floats, summed as differences from the centre to keep their low bits.
template <class P> struct FloatMean {
    static constexpr int WEIGHTS = 0;
    using Tap = P;

    P centre;
    f32 sums[P::CHANNELS] = {}, total = 0;

    static LUMAT_INLINE void tabulate(f32*, f32) {}
    static LUMAT_INLINE Tap tap(P pixel) { return pixel; }
    LUMAT_INLINE void start(P pixel) { centre = pixel; }

    LUMAT_INLINE void add(const Tap& tap, f32 nearness, const f32*, f32 scale) {
        const P difference = each_channel<P>([&](int c) { return tap[c] - centre[c]; });
        f32 distance = fabsf(difference[0]);
#pragma unroll
        for (int c = 1; c < P::CHANNELS; ++c) distance += fabsf(difference[c]);
        const f32 likeness = bell<true>(distance * scale), weight = likeness * nearness;
        total += weight;
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) {
            if (likeness != 0) sums[c] = fmaf(weight, difference[c], sums[c]);
        }
    }

    LUMAT_INLINE P result() const {
        const f32 share = 1 / fmaxf(total, 1);
        return each_channel<P>([&](int c) { return centre[c] + sums[c] * share; });
    }
};

template <class P, class T = typename P::Sample> struct MeanOf {
    using Type = FloatMean<P>;
};
template <class P> struct MeanOf<P, u8> {
    using Type = ByteMean<P>;
};

} // namespace bilateral

// Without a patch, which large windows have no room for, taps come straight from the image.
template <class In, class Out, int HAS_PATCH> struct Bilateral : Schedule {
    using Mean = typename bilateral::MeanOf<In>::Type;
    static constexpr int ROWS = bilateral::ROWS;

    Bordered<In> input;
    int radius, tile_height, patch_bytes;
    f32 color_scale, space_scale;

    LUMAT_INLINE Halo halo() const { return {WARP, tile_height, radius, radius, radius, radius}; }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        f32* const weights = reinterpret_cast<f32*>(warp_memory() + patch_bytes);
        f32* const nearness = weights + Mean::WEIGHTS + radius;
        Mean::tabulate(weights, color_scale);
#pragma unroll 1
        for (int offset = lane() - radius; offset <= radius; offset += WARP) {
            nearness[offset] = bilateral::bell<true>(f32(offset) * space_scale);
        }
        __syncwarp();
        Patch<In> patch;
        if constexpr (HAS_PATCH) patch = input.patch(corner.x, corner.y, taps, halo());

#pragma unroll 1
        for (int top = 0; top < ::min(tile_height, corner.height - corner.y); top += ROWS) {
            const auto pixel = [&](int x, int y) {
                if constexpr (HAS_PATCH) {
                    return patch.at(lane() + x, top + y);
                } else {
                    return input.pixel(taps, corner.x + lane() + x, corner.y + top + y);
                }
            };
            Mean means[ROWS];
#pragma unroll
            for (int row = 0; row < ROWS; ++row) means[row].start(pixel(0, row));
#pragma unroll 1
            for (int x = -radius; x <= radius; ++x) add_column(means, pixel, x, weights, nearness);
#pragma unroll
            for (int row = 0; row < ROWS; ++row) {
                if (corner.y + top + row >= corner.height) break;
                finish(Run<Out, 1>{{means[row].result()}}, corner.moved(lane(), top + row));
            }
        }
    }

    template <class Read>
    LUMAT_INLINE void add_column(Mean (&means)[ROWS], const Read& pixel, int x, const f32* weights,
                                 const f32* nearness) const {
        // The half keeps the approximate root of a square from falling below the whole number.
        const f32 room = f32(radius * radius - x * x) + 0.5f;
        const int reach = int(room * rsqrtf(room));
        const f32 across = nearness[x];
        typename Mean::Tap window[ROWS];
#pragma unroll
        for (int row = 0; row < ROWS - 1; ++row) window[row] = Mean::tap(pixel(x, row - reach));
#pragma unroll 1
        for (int first = -reach;; first += ROWS) {
#pragma unroll
            for (int step = 0; step < ROWS; ++step) {
                const int y = first + step;
                window[(step + ROWS - 1) % ROWS] = Mean::tap(pixel(x, y + ROWS - 1));
                const f32 near = across * nearness[y];
#pragma unroll
                for (int row = 0; row < ROWS; ++row) {
                    means[row].add(window[(step + row) % ROWS], near, weights, color_scale);
                }
                // A column has an odd number of taps.
                if (step % 2 == 0 && y == reach) return;
            }
        }
    }
};

} // namespace lumat
