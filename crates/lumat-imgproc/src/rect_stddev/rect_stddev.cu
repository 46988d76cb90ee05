// The standard deviation in a window around each pixel.
//
// A warp walks down a tile. For each row it brings the sums of the windows' columns up to date in
// shared memory, and each lane adds up those of four windows. Integers slide: what leaves a window
// is subtracted. Floats are added afresh, so that one large sample leaves no trace behind it.
// Instructions limit it.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

template <class T> struct DeviationSum {
    using Type = f64;
};
template <> struct DeviationSum<u8> {
    using Type = u32;
};

template <class In, class Out> struct RectDeviation : Schedule {
    using T = typename In::Sample;
    using Sum = typename DeviationSum<T>::Type;
    static constexpr int C = In::CHANNELS, N = 4;
    static constexpr bool SLIDES = !is_float<T>;

    struct alignas(2 * sizeof(Sum)) Sums {
        Sum values, squares;

        LUMAT_INLINE Sums operator+(Sums other) const {
            return {values + other.values, squares + other.squares};
        }
        LUMAT_INLINE Sums operator-(Sums other) const {
            return {values - other.values, squares - other.squares};
        }
    };

    Bordered<In> input;
    int width, height, tile_height;
    // The columns of a tile's windows make so many runs.
    int runs;
    f32 inverse_area;

    // The sums of the windows' columns. Neighbouring lanes get neighbouring addresses.
    struct Columns {
        Sums* memory;
        int runs;

        LUMAT_INLINE Sums& operator()(u32 index, int c) const {
            return memory[(c * N + index % N) * runs + index / N];
        }
    };

    template <class Source> LUMAT_INLINE Run<In, N> read(const Source& taps, int x, int y) const {
        const int row = fold(y, input.height, input.mode);
        if (row >= 0 && x >= 0 && x + N <= input.width) return taps.template window<N>(x, row);
        Run<In, N> run;
#pragma unroll 1
        for (int step = 0; step < N; ++step) {
#pragma unroll
            for (int index = 0; index + 1 < N; ++index) run[index] = run[index + 1];
            run[N - 1] = input.pixel(taps, x + step, y);
        }
        return run;
    }

    static LUMAT_INLINE Sums sums_of(T sample) { return {Sum(sample), Sum(sample) * Sum(sample)}; }

    template <class Source>
    LUMAT_INLINE void sum_columns(const Source& taps, Columns column, int left, int top,
                                  bool slides) const {
        for (int run = lane(); run < runs; run += WARP) {
            const int x = left + N * run;
            if (x >= input.width + width / 2) break;
            Sums sums[N * C] = {};
            if (slides) {
                const Run<In, N> gone = read(taps, x, top - 1);
#pragma unroll
                for (int at = 0; at < N * C; ++at) {
                    sums[at] = column(N * run + at / C, at % C) - sums_of(gone[at / C][at % C]);
                }
            }
            for (int row = slides ? height - 1 : 0; row < height; ++row) {
                const Run<In, N> come = read(taps, x, top + row);
#pragma unroll
                for (int at = 0; at < N * C; ++at)
                    sums[at] = sums[at] + sums_of(come[at / C][at % C]);
            }
#pragma unroll
            for (int at = 0; at < N * C; ++at) column(N * run + at / C, at % C) = sums[at];
        }
    }

    LUMAT_INLINE f32 deviation(Sums sums) const {
        const u32 area = width * height;
        if constexpr (is_same<T, u8>) {
            return sqrtf(u64(area) * sums.squares - u64(sums.values) * sums.values) * inverse_area;
        } else {
            const f64 spread = area * sums.squares - sums.values * sums.values;
            if (spread < 0) return 0;
            return SLIDES ? sqrtf(spread) * inverse_area : f32(sqrt(spread) * inverse_area);
        }
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const int first = N * lane(), rows = ::min(tile_height, corner.height - corner.y);
        const Columns column{reinterpret_cast<Sums*>(warp_memory()), runs};
        for (int row = 0; row < rows; ++row) {
            sum_columns(taps, column, corner.x - width / 2, corner.y + row - height / 2,
                        SLIDES && row > 0);
            __syncwarp();
            Run<Out, N> pixels;
#pragma unroll
            for (int c = 0; c < C; ++c) {
                // The columns that all four windows have, and then each one's others.
                Sums common = {};
                for (int index = N - 1; index < width; ++index)
                    common = common + column(first + index, c);
#pragma unroll
                for (int pixel = 0; pixel < N; ++pixel) {
                    Sums sums = common;
#pragma unroll
                    for (int step = 0; step < N - 1; ++step) {
                        const int index = pixel + step;
                        if (step >= width) break;
                        const int later = ::max(width, N - 1) - (N - 1);
                        sums = sums + column(first + index + (index < N - 1 ? 0 : later), c);
                    }
                    pixels[pixel][c] = deviation(sums);
                }
            }
            __syncwarp();
            finish(pixels, corner.moved(first, row));
        }
    }
};

} // namespace lumat
