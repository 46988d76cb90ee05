// A lane takes a few pixels of one column of the output, and reads each one's window straight from
// the source: the first-level cache joins the loads of neighbours. Instructions limit it. Copying
// the tile's source to shared memory first takes as many, and on an H100 is 10% slower.
#pragma once

#include "lumat/window.cuh"
#include "warp_blend.cuh"

namespace lumat {

template <class In, class Out, int KIND, int TAPS, int LANE_PIXELS> struct Warp : Schedule {
    // The pixels whose loads a lane has in flight at once.
    static constexpr int BATCH = 2;
    // Places are held within this, where f32 still has a fraction.
    static constexpr f32 FARTHEST = 1 << 22;

    Places<KIND> places;
    Bordered<In> input;
    // The lanes lie in 2^this columns, and so in one or more rows.
    int column_bits;

    LUMAT_INLINE bool is_inside(Spot<TAPS> spot) const {
        return u32(spot.x) < u32(max(input.width - TAPS + 1, 0)) &&
               u32(spot.y) < u32(max(input.height - TAPS + 1, 0));
    }

    LUMAT_INLINE bool is_outside(Spot<TAPS> spot) const {
        return (u32(spot.x) + (TAPS - 1) >= input.width + (TAPS - 1)) |
               (u32(spot.y) + (TAPS - 1) >= input.height + (TAPS - 1));
    }

    LUMAT_INLINE Out void_pixel() const { return Convert<In, Out>{}(input.value); }

    template <class Source> LUMAT_INLINE Out inside(Spot<TAPS> spot, const Source& taps) const {
        return blend_window<In, Out>(
            spot, [&](int down) { return taps.template window<TAPS>(spot.x, spot.y + down); });
    }

    template <class Source> LUMAT_INLINE Out anywhere(SourcePoint point, const Source& taps) const {
        const auto held = [](f32 place) { return fminf(fmaxf(place, -FARTHEST), FARTHEST); };
        const auto spot = Spot<TAPS>::of({held(point.x), held(point.y)});
        if (point.x != point.x || point.y != point.y ||
            (input.mode == CONSTANT && is_outside(spot))) {
            return void_pixel();
        }
        const auto columns = fold_run<TAPS>(spot.x, input.width, input.mode);
        const auto rows = fold_run<TAPS>(spot.y, input.height, input.mode);
        return blend_window<In, Out>(
            spot, [&](int down) { return input.run(taps, columns, rows[down]); });
    }

    template <class Test>
    static LUMAT_INLINE bool in_all_lanes(const Run<Spot<TAPS>, BATCH>& spots, Test test) {
        bool passes = true;
#pragma unroll
        for (int index = 0; index < BATCH; ++index) passes &= test(spots[index]);
        return __all_sync(ALL_LANES, passes);
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const int stride = WARP >> column_bits, below = lane() >> column_bits;
        const int end = min(corner.y + LANE_PIXELS * stride, corner.height);
        Place at = corner.moved(lane() - (below << column_bits), below);
#pragma unroll 1
        for (int top = corner.y; top < end; top += BATCH * stride) {
            bool are_void = false;
            if (top + BATCH * stride <= end) {
                at.y = top + below;
                const auto spots = each_pixel<BATCH>([&](int index) {
                    return Spot<TAPS>::of(places.at(at.moved(0, index * stride)));
                });
                if (in_all_lanes(spots, [&](Spot<TAPS> spot) { return is_inside(spot); })) {
                    const auto pixels =
                        each_pixel<BATCH>([&](int index) { return inside(spots[index], taps); });
#pragma unroll
                    for (int index = 0; index < BATCH; ++index) {
                        finish(Run<Out, 1>{{pixels[index]}}, at.moved(0, index * stride));
                    }
                    continue;
                }
                are_void = input.mode == CONSTANT &&
                           in_all_lanes(spots, [&](Spot<TAPS> spot) { return is_outside(spot); });
            }
            const int batch_end = min(top + BATCH * stride, end);
#pragma unroll 1
            for (int y = top; y < batch_end; y += stride) {
                // Stores need all lanes, so those below the last row repeat it.
                at.y = min(y + below, end - 1);
                finish(Run<Out, 1>{{are_void ? void_pixel() : anywhere(places.at(at), taps)}}, at);
            }
        }
    }
};

} // namespace lumat
