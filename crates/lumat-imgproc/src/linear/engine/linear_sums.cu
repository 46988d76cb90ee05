// The sums of large boxes, down and then across, at a cost that hardly grows with their size.
// Memory limits the first pass, and shared memory the second.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

// A lane sums N columns for each row of its tile.
template <class In, class Out, int N> struct SumsDown : Schedule {
    using Sum = typename Out::Sample;
    static constexpr int C = In::CHANNELS, BATCH = 4;

    Bordered<In> input;
    int tall, top, tile_rows;

    template <int SIGN, class P>
    static LUMAT_INLINE void add(Run<Out, N>& sums, const Run<P, N>& run) {
#pragma unroll
        for (int index = 0; index < N * C; ++index) {
            sums[index / C][index % C] += SIGN * Sum(run[index / C][index % C]);
        }
    }

    template <class Source>
    LUMAT_INLINE Run<Out, N> total(const Source& taps, Place at, int count) const {
        Run<Out, N> sums = {};
#pragma unroll 1
        for (int first = 0; first < count; first += 2 * BATCH) {
            const auto runs = input.template runs_down<N, 2 * BATCH>(taps, at.moved(0, first));
#pragma unroll
            for (int row = 0; row < 2 * BATCH; ++row) {
                if (first + row < count) add<1>(sums, runs[row]);
            }
        }
        return sums;
    }

    // Integers enter a running sum and leave it again. Floats cannot, as NaN and rounding would
    // stay behind: each window is the rest of the tile's first rows, plus all the rows after those.
    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0), start = at.moved(0, -top);
        const int rows = min(tile_rows, at.height - at.y), kept = is_float<Sum> ? rows - 1 : 0;
        const auto rests = reinterpret_cast<Run<Out, N>*>(warp_memory()) + lane();
        if constexpr (is_float<Sum>) {
            Run<Out, N> rest = {};
            rests[kept * WARP] = rest;
#pragma unroll 1
            for (int end = kept; end > 0; end -= BATCH) {
                const auto runs =
                    input.template runs_down<N, BATCH>(taps, start.moved(0, end - BATCH));
#pragma unroll
                for (int row = BATCH - 1; row >= 0; --row) {
                    add<1>(rest, runs[row]);
                    if (end - BATCH + row >= 0) rests[(end - BATCH + row) * WARP] = rest;
                }
            }
        }
        Run<Out, N> sums = total(taps, start.moved(0, kept), tall - 1 - kept);
#pragma unroll 1
        for (int first = 0; first < rows; first += BATCH) {
            const auto entering =
                input.template runs_down<N, BATCH>(taps, start.moved(0, first + tall - 1));
            const auto leaving = input.template runs_down<N, BATCH>(taps, start.moved(0, first));
#pragma unroll
            for (int row = 0; row < BATCH; ++row) {
                if (first + row >= rows) break;
                add<1>(sums, entering[row]);
                Run<Out, N> window = sums;
                if constexpr (is_float<Sum>) {
                    add<1>(window, rests[(first + row) * WARP]);
                } else {
                    add<-1>(sums, leaving[row]);
                }
                finish(window, at.moved(0, first + row));
            }
        }
    }
};

// A warp takes RUNS runs of a row for each lane. It doubles the length of the sums in its patch
// again and again, and adds up those lengths that make the window's.
template <class In, class Out, int RUNS> struct SumsAcross : Schedule {
    using Sum = typename In::Sample;
    static constexpr int N = 4, C = In::CHANNELS, WIDTH = WARP * N * RUNS, BATCH = 4;

    Bordered<In> input;
    int wide, left;
    f32 scale;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Patch<In> patch =
            input.patch(corner.x, corner.y, taps, {WIDTH, 1, left, wide - 1 - left, 0, 0});
        Sum* const row = reinterpret_cast<Sum*>(patch.row(0)) + lane();
        Sum* start = row - left * C;
        Sum sums[N * RUNS * C] = {};
        for (int length = 1, rest = wide;; length *= 2) {
            if (wide & length) {
#pragma unroll
                for (int index = 0; index < N * RUNS * C; ++index)
                    sums[index] += start[index * WARP];
                start += length * C;
                rest -= length;
            }
            if (rest == 0) break;
            const int count = (WIDTH + rest - 2 * length) * C - lane();
#pragma unroll 1
            for (int first = 0; first < count + lane(); first += BATCH * WARP) {
                Sum doubled[BATCH];
#pragma unroll
                for (int step = 0, index = first; step < BATCH; ++step, index += WARP) {
                    if (index < count) doubled[step] = start[index] + start[index + length * C];
                }
                __syncwarp();
#pragma unroll
                for (int step = 0, index = first; step < BATCH; ++step, index += WARP) {
                    if (index < count) start[index] = doubled[step];
                }
            }
            __syncwarp();
        }
        __syncwarp();
#pragma unroll
        for (int index = 0; index < N * RUNS * C; ++index) row[index * WARP] = sums[index];
        __syncwarp();
#pragma unroll 1
        for (int x = lane() * N; x < WIDTH; x += WARP * N) {
            const auto run = run_in<In, N>(patch.template words<N * sizeof(In)>(x * sizeof(In), 0));
            const auto pixel = [&](int index) {
                return each_channel<Out>([&](int c) -> typename Out::Sample {
                    if constexpr (is_float<typename Out::Sample>) return f32(run[index][c]) * scale;
                    return run[index][c];
                });
            };
            finish(each_pixel<N>(pixel), corner.moved(x, 0));
        }
    }
};

} // namespace lumat
