// Schedules in which a lane gathers all the taps of its own output pixels. Neighbouring lanes read
// neighbouring windows, so the first-level cache joins their loads. They suit shrinking, where
// memory is the limit.
#pragma once

#include "resample.cuh"

namespace lumat {

// Hands over one pixel for each of a lane's rows. All were computed first, so their loads overlap.
template <class P, int ROWS, class Finish>
LUMAT_INLINE void finish_rows(const Run<P, ROWS>& column, Place at, const Finish& finish) {
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        if (at.y + row < at.height) finish(Run<P, 1>{{column[row]}}, at.moved(0, row));
    }
}

template <class In, class Out, int N> struct Nearest : Schedule {
    Axis columns, rows;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const int y = Window<f32, 1>::of(rows, at.y).start;
        const auto pixel = [&](int index) {
            return taps.pixel(Window<f32, 1>::of(columns, at.x + index).start, y);
        };
        finish(each_pixel<N>(pixel), at);
    }
};

template <int BATCH> struct Lines {
    Line lines[2];

    LUMAT_INLINE Line get(int, int axis) const { return lines[axis]; }
};

template <> struct Lines<1> {
    const Line* lines;

    LUMAT_INLINE Line get(int item, int axis) const { return lines[2 * item + axis]; }
};

// It needs no table, so the loads of its pixels are the first that it waits for.
template <class In, class Out, int ROWS, int BATCH> struct Bilinear : Schedule {
    Lines<BATCH> lines;
    Out fill;

    // Each lane takes one of the source rows, and one of a few places along it.
    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        constexpr int SOURCE_ROWS = 2 * ROWS, PLACES = WARP / SOURCE_ROWS;
        const Line columns = lines.get(0, 0), rows = lines.get(0, 1);
        const int x = corner.x + lane() % PLACES * (WARP - 1) / (PLACES - 1), row = lane() / PLACES;
        const int y = min(rows.window<u8>(corner.y + row / 2).start + row % 2, rows.last);
        load.prefetch(columns.window<u8>(x).start, y);
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        using T = typename In::Sample;
        const Place at = corner.moved(lane(), 0);
        const Line columns = lines.get(at.item, 0), rows = lines.get(at.item, 1);
        const auto column = columns.window<T>(at.x);
        // Lanes work out one row each, which costs no more than one row.
        const auto own_row = rows.window<T>(at.y + lane());
        const auto interpolate = [&](auto pair_in_row) {
            return each_pixel<ROWS>([&](int index) {
                const auto row = own_row.from_lane(index);
                const auto between = each_pixel<2>([&](int tap) {
                    return across<0, 0>(pair_in_row(min(row.start + tap, rows.last)), column);
                });
                const Out pixel = down<Out>([&](int tap) { return between[tap]; }, row);
                const bool is_covered = columns.covers(at.x) && rows.covers(at.y + index);
                return each_channel<Out>([&](int c) { return is_covered ? pixel[c] : fill[c]; });
            });
        };
        const auto pair = [&](int y) { return taps.template window<2>(column.start, y); };
        const auto only = [&](int y) {
            return each_pixel<2>([&](int) { return taps.pixel(column.start, y); });
        };
        finish_rows(columns.first < columns.last ? interpolate(pair) : interpolate(only), at,
                    finish);
    }
};

template <class In, class Out, int ROWS, int TAPS_X, int TAPS_Y, int LOW, int HIGH>
struct ShortWindows : Schedule {
    Axis columns, rows;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        using T = typename In::Sample;
        const Place at = corner.moved(lane(), 0);
        const auto column = Window<T, TAPS_X>::of(columns, at.x);
        const auto pixel = [&](int index) {
            const auto row = Window<T, TAPS_Y>::of(rows, at.y + index);
            const auto between = each_pixel<TAPS_Y>([&](int tap) {
                const auto run = taps.template window<TAPS_X>(column.start, row.start + tap);
                return across<LOW, HIGH>(run, column);
            });
            return down<Out>([&](int tap) { return between[tap]; }, row);
        };
        finish_rows(each_pixel<ROWS>(pixel), at, finish);
    }
};

template <int BATCH> struct Axes {
    Axis axes[2];

    LUMAT_INLINE Axis get(int, int axis) const { return axes[axis]; }
};

template <> struct Axes<1> {
    // For each axis of each item: where its records start among these words, taps, begin and end.
    const int* words;

    LUMAT_INLINE Axis get(int item, int axis) const {
        const int4 head = reinterpret_cast<const int4*>(words)[2 * item + axis];
        return {words + u32(head.x), head.y, head.z, head.w};
    }
};

// f32 windows of any length.
template <class In, class Out, int BATCH, int LOW, int HIGH> struct LongWindows : Schedule {
    Axes<BATCH> axes;
    Out fill;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane(), 0);
        const Axis columns = axes.get(at.item, 0), rows = axes.get(at.item, 1);
        Out pixel = fill;
        if (at.x >= columns.begin && at.x < columns.end && at.y >= rows.begin && at.y < rows.end) {
            const int* column = columns.records + i64(at.x - columns.begin) * (1 + columns.taps);
            const int* row = rows.records + i64(at.y - rows.begin) * (1 + rows.taps);
            const int left = __ldg(column), top = __ldg(row);
            pixel = weigh(row, rows.taps, [&](int y) {
                const Out sum = weigh(column, columns.taps,
                                      [&](int x) { return taps.pixel(left + x, top + y); });
                return each_channel<Out>([&](int c) { return rounded_between<LOW, HIGH>(sum[c]); });
            });
        }
        finish(Run<Out, 1>{{pixel}}, at);
    }

    template <class Tap> static LUMAT_INLINE Out weigh(const int* record, int taps, Tap tap) {
        Out sum = {};
#pragma unroll 4
        for (int index = 0; index < taps; ++index) {
            const f32 weight = __int_as_float(__ldg(record + 1 + index));
            const Out pixel = tap(index);
            sum = each_channel<Out>([&](int c) { return sum[c] + weight * pixel[c]; });
        }
        return sum;
    }
};

} // namespace lumat
