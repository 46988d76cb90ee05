// The schedule for enlarging. A lane takes four columns and walks down a tile, keeping the rows of
// its window in registers, so that each source row is filtered across once. Instructions limit it.
#pragma once

#include "resample.cuh"

namespace lumat {

template <class In, class Out, int ROWS, int TAPS_X, int TAPS_Y, int LOW, int HIGH>
struct March : Schedule {
    static constexpr int N = 4;
    static_assert(ROWS <= WARP, "each lane holds the window of one row");
    Axis columns, rows;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        using T = typename In::Sample;
        const Place at = corner.moved(lane() * N, 0);
        const int count = min(ROWS, at.height - at.y);
        const auto windows =
            each_pixel<N>([&](int index) { return Window<T, TAPS_X>::of(columns, at.x + index); });
        const auto own_row = Window<T, TAPS_Y>::of(rows, at.y + min(lane(), count - 1));
        const auto filter = [&](int y) {
            return each_pixel<N>([&](int index) {
                const auto run = taps.template window<TAPS_X>(windows[index].start, y);
                return across<LOW, HIGH>(run, windows[index]);
            });
        };

        int index = 0;
        auto row = own_row.from_lane(0);
        // Otherwise each step down would wait for device memory.
        const int end = own_row.from_lane(count - 1).start + TAPS_Y;
#pragma unroll 1
        for (int y = row.start; y < end; ++y) taps.prefetch(windows[0].start, y);

        decltype(filter(0)) between[TAPS_Y];
#pragma unroll
        for (int tap = 1; tap < TAPS_Y; ++tap) between[tap] = filter(row.start + tap - 1);
#pragma unroll 1
        for (int top = row.start; index < count; ++top) {
#pragma unroll
            for (int tap = 0; tap < TAPS_Y - 1; ++tap) between[tap] = between[tap + 1];
            between[TAPS_Y - 1] = filter(top + TAPS_Y - 1);
#pragma unroll 1
            for (; index < count && row.start <= top; row = own_row.from_lane(++index)) {
                const auto pixel = [&](int column) {
                    return down<Out>([&](int tap) { return between[tap][column]; }, row);
                };
                finish(each_pixel<N>(pixel), at.moved(0, index));
            }
        }
    }
};

} // namespace lumat
