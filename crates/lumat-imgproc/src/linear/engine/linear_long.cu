// Linear filters of floats with windows of any size. A lane keeps the sums of a few columns and
// rows, and loops over the weights. Arithmetic limits both.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

template <class Out, int N> LUMAT_INLINE auto scaled_sums(const f32* sums, f32 scale, f32 offset) {
    return each_pixel<N>([&](int x) {
        return each_channel<Out>(
            [&](int c) { return sums[x * Out::CHANNELS + c] * scale + offset; });
    });
}

// Takes the window a row at a time, in stretches of at most LONGEST taps, each from a new patch.
template <class In, class Out, int ROWS, int LONGEST> struct LinearRows : Schedule {
    static constexpr int N = 4, C = In::CHANNELS, GROUP = 8;

    Bordered<In> input;
    // Rows of `pitch`, in which the weights start at `skipped`, so that patches are aligned.
    const f32* weights;
    int pitch, skipped, wide, tall, left, top;
    f32 scale, offset;

    // Adds the taps whose weights are `first` to `first + GROUP` of a row.
    LUMAT_INLINE void add_group(f32 (&sums)[ROWS][N * C], const Patch<In>& patch, int x,
                                const f32* row, int first) const {
        const auto group = load_vector<16>(reinterpret_cast<const u8*>(row + first));
        const auto next = load_vector<16>(reinterpret_cast<const u8*>(row + first + 4));
        Words<(N + GROUP - 1) * sizeof(In)> pixels[ROWS];
#pragma unroll
        for (int y = 0; y < ROWS; ++y) {
            pixels[y] = patch.template words<(N + GROUP - 1) * sizeof(In), 16>(x * sizeof(In), y);
        }
#pragma unroll
        for (int tap = 0; tap < GROUP; ++tap) {
            if (u32(first + tap - skipped) >= wide) continue;
            const f32 weight = __uint_as_float((tap < 4 ? group : next).words[tap % 4]);
#pragma unroll
            for (int index = 0; index < ROWS * N * C; ++index) {
                const int y = index / (N * C), sample = index % (N * C);
                sums[y][sample] += __uint_as_float(pixels[y].words[sample + tap * C]) * weight;
            }
        }
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        f32 sums[ROWS][N * C] = {};
        for (int y = 0; y < tall; ++y) {
            for (int first = 0; first < pitch; first += LONGEST) {
                const int count = min(LONGEST, pitch - first);
                const Patch<In> patch =
                    input.patch(corner.x - left - skipped + first, corner.y - top + y, taps,
                                {0, ROWS, 0, WARP * N + count, 0, 0});
#pragma unroll 1
                for (int tap = 0; tap < count; tap += GROUP) {
                    if (first + tap + GROUP <= skipped) continue;
                    add_group(sums, patch, lane() * N + tap, weights + y * pitch, first + tap);
                }
            }
        }
#pragma unroll
        for (int y = 0; y < ROWS; ++y) {
            if (corner.y + y >= corner.height) break;
            finish(scaled_sums<Out, N>(sums[y], scale, offset), corner.moved(lane() * N, y));
        }
    }
};

// For a window of one column. Each row that is loaded is added to the sums of ROWS windows.
template <class In, class Out, int N, int ROWS> struct LinearColumn : Schedule {
    static constexpr int C = In::CHANNELS, BATCH = 4;

    Bordered<In> input;
    // The weights start at ROWS, and as many zeros follow them.
    const f32* weights;
    int tall, top;
    f32 scale, offset;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        f32 sums[ROWS][N * C] = {};
#pragma unroll 1
        for (int first = 0; first < tall + ROWS - 1; first += BATCH) {
            const auto runs = input.template runs_down<N, BATCH>(taps, at.moved(0, first - top));
            Vector<16> near[ROWS / 4 + 1];
#pragma unroll
            for (int index = 0; index <= ROWS / 4; ++index) {
                near[index] =
                    load_vector<16>(reinterpret_cast<const u8*>(weights + first + 4 * index));
            }
#pragma unroll
            for (int index = 0; index < BATCH * ROWS; ++index) {
                const int row = index / ROWS, y = index % ROWS, place = ROWS + row - y;
                if (u32(first + row - y) >= tall) continue;
                const f32 weight = __uint_as_float(near[place / 4].words[place % 4]);
#pragma unroll
                for (int sample = 0; sample < N * C; ++sample) {
                    sums[y][sample] += runs[row][sample / C][sample % C] * weight;
                }
            }
        }
        // A loop keeps the stages after this from being compiled for each row.
#pragma unroll 1
        for (int y = 0; y < ROWS && at.y + y < at.height; ++y) {
            finish(scaled_sums<Out, N>(sums[0], scale, offset), at.moved(0, y));
#pragma unroll
            for (int index = 0; index < (ROWS - 1) * N * C; ++index) {
                sums[index / (N * C)][index % (N * C)] = sums[index / (N * C) + 1][index % (N * C)];
            }
        }
    }
};

} // namespace lumat
