// The padded copy that searching filters read, and the distance between two of its pixels.
//
// A lane copies ROWS pixels of a column. That takes a hundredth of the time of any search.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

// A pixel of u8 in one word.
using WordPixel = Pixel<i32, 1>;

template <class In, class Out> struct PaddedWords : Schedule {
    static constexpr int ROWS = 8;

    Bordered<In> input;
    int left, top;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
#pragma unroll 1
        for (int row = 0; row < ::min(ROWS, corner.height - corner.y); ++row) {
            const Place at = corner.moved(lane(), row);
            finish(Run<Out, 1>{{packed(input.pixel(taps, at.x - left, at.y - top))}}, at);
        }
    }

    static LUMAT_INLINE Out packed(In pixel) {
        if constexpr (is_same<Out, WordPixel>) {
            u32 word = 0;
#pragma unroll
            for (int c = 0; c < In::CHANNELS; ++c) word |= u32(pixel[c]) << 8 * c;
            return {{i32(word)}};
        } else {
            return pixel;
        }
    }
};

LUMAT_INLINE u32 byte_of(u32 word, int index) { return sample_in<u8>(&word, index); }

// The sum of the products of the bytes of two words, plus `sum`.
LUMAT_INLINE u32 add_byte_products(u32 first, u32 second, u32 sum) {
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(first), "r"(second));
    return sum;
}

// The squared distance between the bytes of two words, plus `sum`.
LUMAT_INLINE u32 add_squared_distance(u32 first, u32 second, u32 sum) {
    u32 gaps;
    asm("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;" : "=r"(gaps) : "r"(first), "r"(second), "r"(0));
    return add_byte_products(gaps, gaps, sum);
}

// The squared distance between the first CHANNELS of two pixels of floats.
template <int CHANNELS, class P> LUMAT_INLINE f32 squared_distance(P first, P second) {
    f32 sum = 0;
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) sum += (first[c] - second[c]) * (first[c] - second[c]);
    return sum;
}

} // namespace lumat
