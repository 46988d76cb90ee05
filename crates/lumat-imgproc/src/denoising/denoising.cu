// The padded copy that searching filters read, and the distance between two of its pixels.
//
// A lane copies ROWS pixels of a column. That takes a hundredth of the time of any search.
#pragma once

#include "lumat/reduce.cuh"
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

// The squared distance between the bytes of two words, plus `sum`.
LUMAT_INLINE u32 add_squared_distance(u32 first, u32 second, u32 sum) {
    const u32 gaps = byte_distances(first, second);
    return dot_of_four<u8>(gaps, gaps, sum);
}

// The squared distance between the first CHANNELS of two pixels of floats.
template <int CHANNELS, class P> LUMAT_INLINE f32 squared_distance(P first, P second) {
    f32 sum = 0;
#pragma unroll
    for (int c = 0; c < CHANNELS; ++c) sum += (first[c] - second[c]) * (first[c] - second[c]);
    return sum;
}

} // namespace lumat
