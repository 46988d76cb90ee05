// Doubles an image. A lane takes two columns of the input and walks down its tile, writing four
// pixels to each of two rows at every step. Instructions limit it for u8, and memory for f32.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

template <class In, class Out, int ROWS> struct PyramidUp {
    using Sample = typename In::Sample;
    using Sums = Pixel<decltype(Sample() + Sample()), In::CHANNELS>;

    // Reflects, which is right before the first pixel. After the last, that pixel repeats.
    Bordered<In> input;
    f32 offset;

    static LUMAT_INLINE Halo halo() { return {2 * WARP, ROWS, 1, 1, 1, 1}; }

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        input.warm_up(corner.x / 2, corner.y / 2, load, halo());
    }

    // Eight times the new pixel at `own`, or that after it.
    template <class P> static LUMAT_INLINE Sums spread(P before, P own, P after, bool is_between) {
        return each_channel<Sums>([&](int c) {
            return is_between ? (own[c] + after[c]) * 4 : before[c] + after[c] + own[c] * 6;
        });
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const int x = corner.x / 2, y = corner.y / 2;
        const Patch<In> patch = input.patch(x, y, taps, halo());
        const auto across = [&](int row) {
            const auto pixels = each_pixel<4>([&](int index) {
                return patch.at(min(2 * lane() - 1 + index, input.width - 1 - x),
                                min(row, input.height - 1 - y));
            });
            return each_pixel<4>([&](int index) {
                return spread(pixels[index / 2], pixels[index / 2 + 1], pixels[index / 2 + 2],
                              index % 2);
            });
        };
        auto above = across(-1), own = across(0);
#pragma unroll 1
        for (int row = 0; row < min(ROWS, input.height - y); ++row) {
            const auto below = across(row + 1);
#pragma unroll
            for (int is_between = 0; is_between < 2; ++is_between) {
                const auto pixel = [&](int index) {
                    const Sums sums = spread(above[index], own[index], below[index], is_between);
                    return each_channel<Out>([&](int c) {
                        if constexpr (is_float<Sample>) {
                            return sums[c] * (1.0f / 64) + offset;
                        } else {
                            return Sample((sums[c] + 32) >> 6);
                        }
                    });
                };
                finish(each_pixel<4>(pixel), corner.moved(4 * lane(), 2 * row + is_between));
            }
            above = own;
            own = below;
        }
    }
};

} // namespace lumat
