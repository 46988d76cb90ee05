// Where in its source each pixel of a warp comes from, and the schedule that writes that down.
#pragma once

#include "lumat/engine.cuh"

namespace lumat {

struct SourcePoint {
    f32 x, y;
};

// In the order of the host's `Places`.
enum PlacesKind : int { AFFINE_PLACES, PERSPECTIVE_PLACES, ONE_MAP, TWO_MAPS };

template <int KIND, bool IS_MAP = KIND >= ONE_MAP> struct Places {
    f32 matrix[3][3];

    LUMAT_INLINE SourcePoint at(Place output) const {
        const auto times = [&](const f32* row) {
            return __fmaf_rn(row[0], f32(output.x), row[1] * f32(output.y) + row[2]);
        };
        const SourcePoint point{times(matrix[0]), times(matrix[1])};
        if constexpr (KIND == AFFINE_PLACES) {
            return point;
        } else {
            const f32 depth = times(matrix[2]);
            return {point.x / depth, point.y / depth};
        }
    }
};

template <int KIND> struct Places<KIND, true> {
    Plane maps[KIND == ONE_MAP ? 1 : 2];
    int is_relative;

    LUMAT_INLINE SourcePoint at(Place output) const {
        const int x = min(output.x, output.width - 1), y = output.y;
        SourcePoint point;
        if constexpr (KIND == ONE_MAP) {
            const auto pair = load_pixel<Pixel<f32, 2>>(maps[0].row(y), x);
            point = {pair[0], pair[1]};
        } else {
            point = {load_pixel<Pixel<f32, 1>>(maps[0].row(y), x)[0],
                     load_pixel<Pixel<f32, 1>>(maps[1].row(y), x)[0]};
        }
        return is_relative ? SourcePoint{point.x + f32(x), point.y + f32(y)} : point;
    }
};

// A lane writes the places of N neighbouring pixels. Memory limits it.
template <class In, class Out, int KIND, int N> struct WritePlaces : Schedule {
    Places<KIND> places;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source&, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const auto pixel = [&](int index) {
            const SourcePoint point = places.at(at.moved(index, 0));
            return Out{{point.x, point.y}};
        };
        finish(each_pixel<N>(pixel), at);
    }
};

} // namespace lumat
