// The arithmetic of warps: from a place to a window of pixels, and from that window to one pixel.
#pragma once

#include "resample.cuh"
#include "warp_places.cu"

namespace lumat {

// A window's top left pixel, and how far the place lies past the pixel before it.
template <int TAPS> struct Spot {
    int x, y;
    f32 right, down;

    // Past 2^22, and for NaN, the pixel is wrong but lies in no image.
    static LUMAT_INLINE Spot of(SourcePoint point) {
        constexpr u32 FIRST = INTEGER_FLOAT_BITS + (TAPS - 1) / 2;
        const auto whole = [](f32 place) {
            return TAPS == 1 ? place + INTEGER_FLOAT : __fadd_rd(place, INTEGER_FLOAT);
        };
        const f32 x = whole(point.x), y = whole(point.y);
        return {int(__float_as_uint(x) - FIRST), int(__float_as_uint(y) - FIRST),
                point.x - (x - INTEGER_FLOAT), point.y - (y - INTEGER_FLOAT)};
    }
};

// Keys' cubic with a = -0.75.
LUMAT_INLINE Run<f32, 4> cubic_weights(f32 past) {
    const f32 before = 1 - past, outer = -0.75f * past * before;
    const f32 first = outer * before, last = outer * past;
    const f32 second = (1.25f * past - 2.25f) * (past * past) + 1;
    return {{first, second, 1 - first - second - last, last}};
}

// The low 16 bits hold `weight` in fixed point.
LUMAT_INLINE u32 fixed_weight(f32 weight) {
    return __float_as_uint(weight + INTEGER_FLOAT / (1 << WEIGHT_BITS));
}

// Four weights that sum to exactly one, and two products at a time.
template <class Out, class Row> LUMAT_INLINE Out blend_bytes(Spot<2> spot, Row row) {
    constexpr int ONE = 1 << WEIGHT_BITS;
    const u32 right = fixed_weight(spot.right) & 0xffff, down = fixed_weight(spot.down) & 0xffff;
    // A multiple of 0xffff moves that much from the low half of a word to the high.
    const u32 below = down + (right * down >> WEIGHT_BITS) * 0xffff;
    const u32 above = ONE + right * 0xffff - below;
    const auto upper = row(0), lower = row(1);
    return each_channel<Out>([&](int c) {
        const int sum = add_two_products(above, two_pairs(upper, 0, c & ~1), c % 2, ONE / 2);
        return u8(add_two_products(below, two_pairs(lower, 0, c & ~1), c % 2, sum) >> WEIGHT_BITS);
    });
}

// One channel of a row of four. Bytes have rounded weights, which makes their sum exact in integers
// and in floats alike.
template <class T, class Pixels>
LUMAT_INLINE f32 cubic_across(const Pixels& pixels, int c, const Run<f32, 4>& weights) {
    if constexpr (is_same<T, u8>) {
        // A float whose last bit is that of a weight, with room for any sum on either side.
        constexpr f32 BASE = 576;
        int sum = __float_as_int(BASE);
#pragma unroll
        for (int tap = 0; tap < 4; tap += 2) {
            const u32 pair =
                __byte_perm(fixed_weight(weights[tap]), fixed_weight(weights[tap + 1]), 0x5410);
            sum = add_two_products(pair, two_pairs(pixels, tap, c & ~1), c % 2, sum);
        }
        return __int_as_float(sum) - BASE;
    } else {
        f32 sum = weights[0] * to_f32(pixels[0][c]);
#pragma unroll
        for (int tap = 1; tap < 4; ++tap) sum += weights[tap] * to_f32(pixels[tap][c]);
        return sum;
    }
}

// The pixel at `spot`, whose window has the runs row(0) to row(TAPS - 1).
template <class In, class Out, int TAPS, class Row>
LUMAT_INLINE Out blend_window(Spot<TAPS> spot, Row row) {
    using T = typename In::Sample;
    if constexpr (TAPS == 1) {
        const auto only = row(0);
        return each_channel<Out>([&](int c) { return only[0][c]; });
    } else if constexpr (TAPS == 2 && is_same<T, u8>) {
        return blend_bytes<Out>(spot, row);
    } else if constexpr (TAPS == 2) {
        const auto between = [](f32 from, f32 to, f32 part) { return from + part * (to - from); };
        const auto upper = row(0), lower = row(1);
        return each_channel<Out>([&](int c) {
            return between(between(to_f32(upper[0][c]), to_f32(upper[1][c]), spot.right),
                           between(to_f32(lower[0][c]), to_f32(lower[1][c]), spot.right),
                           spot.down);
        });
    } else {
        const auto columns = cubic_weights(spot.right), rows = cubic_weights(spot.down);
        const auto window = each_pixel<4>(row);
        return each_channel<Out>([&](int c) {
            f32 sum = rows[0] * cubic_across<T>(window[0], c, columns);
#pragma unroll
            for (int tap = 1; tap < 4; ++tap) {
                sum += rows[tap] * cubic_across<T>(window[tap], c, columns);
            }
            return sum;
        });
    }
}

} // namespace lumat
