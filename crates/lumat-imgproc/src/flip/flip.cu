// Schedules that only move pixels, and that memory limits.
#pragma once

#include "lumat/engine.cuh"

namespace lumat {

// A lane reads N pixels at the opposite place, and reverses them in its registers.
template <class In, class Out, int N, int ACROSS> struct Flip : Schedule {
    int flips_down;

    LUMAT_INLINE int row(Place at) const { return flips_down ? at.height - 1 - at.y : at.y; }

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        const int x = min(corner.x + lane() * N, corner.width - 1);
        load.prefetch(ACROSS ? corner.width - 1 - x : x, row(corner));
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const int y = row(at), last = at.width - 1 - at.x;
        Run<In, N> run = {};
        if constexpr (!ACROSS) {
            run = taps.template run<N>(at.moved(0, y - at.y));
        } else if (last >= N - 1) {
            const auto opposite = taps.template window<N>(last - (N - 1), y);
            run = each_pixel<N>([&](int index) { return opposite[N - 1 - index]; });
        } else if (last >= 0) {
            run = each_pixel<N>([&](int index) { return taps.pixel(max(last - index, 0), y); });
        }
        finish(run, at);
    }
};

// A lane reads ROWS pixels from each of N rows, and so has a run for each of ROWS rows of the
// output. The tile next to it in the source is near in time, and finds the rest of each line
// cached.
template <class In, class Out, int N, int ROWS> struct Transpose : Schedule {
    int flips_across, flips_down;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const auto columns = each_pixel<N>([&](int index) {
            const int x = min(at.x + index, at.width - 1);
            const int y = flips_across ? at.width - 1 - x : x;
            return taps.template run<ROWS>(Place{at.y, y, 0, at.height, at.width});
        });
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            if (at.y + row >= at.height) break;
            const int y = flips_down ? at.height - 1 - at.y - row : at.y + row;
            finish(each_pixel<N>([&](int index) { return columns[index][row]; }),
                   at.moved(0, y - at.y));
        }
    }
};

} // namespace lumat
