// Points in space. A thread takes a few pixels of a row, each by itself. Memory limits all but the
// projection, which is in f64 so as to be the host's.
#pragma once

#include "camera.cuh"

namespace lumat {

// `pixel`, or NaN in every channel unless it is valid and all of it is finite.
template <class P> LUMAT_INLINE P or_missing(P pixel, bool is_valid) {
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) is_valid = is_valid && isfinite(pixel[c]);
    return each_channel<P>([&](int c) { return is_valid ? pixel[c] : __int_as_float(0x7fc00000); });
}

// A row of a matrix times (x, y, z, 1).
LUMAT_INLINE f32 row_times(const f32 (&row)[4], f32 x, f32 y, f32 z) {
    return row[0] * x + row[1] * y + row[2] * z + row[3];
}

// From disparity to z, or to x, y and z.
template <class In, class Out, int N> struct Reproject : Schedule {
    f32 q[4][4];

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const auto disparities = taps.template run<N>(at);
        const auto pixel = [&](int index) {
            const f32 x = at.x + index, y = at.y, disparity = disparities[index][0];
            const f32 weight = row_times(q[3], x, y, disparity);
            const Out point = each_channel<Out>([&](int c) {
                return row_times(q[3 - Out::CHANNELS + c], x, y, disparity) / weight;
            });
            return or_missing(point, point[Out::CHANNELS - 1] > 0.0f);
        };
        finish(each_pixel<N>(pixel), at);
    }
};

// From depth to x, y and z.
template <class In, class Out, int N> struct Deproject : Schedule {
    const f32* rays;
    RaySteps steps;
    f32 unit, missing;

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        load.prefetch(::min(corner.x + lane() * N, corner.width - 1), corner.y);
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const auto depths = taps.template run<N>(at);
        // The table's rows have room for a run that starts within the image.
        const int first = ::min(at.x, at.width - 1);
        const auto pixel = [&](int index) {
            const auto ray = steps.ray(rays, first + index, at.y);
            const f32 z = unit * to_f32(depths[index][0]), x = ray.x * z, y = ray.y * z;
            const bool is_seen = z > 0.0f && isfinite(x) && isfinite(y);
            return Out{{is_seen ? x : missing, is_seen ? y : missing, is_seen ? z : missing}};
        };
        finish(each_pixel<N>(pixel), at);
    }
};

template <class In, class Out> struct MovePoint {
    f32 matrix[3][4];

    LUMAT_INLINE Out operator()(In point) const {
        const auto moved = [&](int c) {
            return row_times(matrix[c], point[0], point[1], point[2]);
        };
        return or_missing(each_channel<Out>(moved), true);
    }
};

template <class In, class Out, int LENS> struct ProjectPoint {
    Camera<LENS> camera;

    LUMAT_INLINE Out operator()(In point) const {
        const auto pixel = camera.project(f64(point[0]) / point[2], f64(point[1]) / point[2]);
        const bool is_finite = isfinite(point[0]) && isfinite(point[1]) && isfinite(point[2]);
        return or_missing(Out{{f32(pixel.x), f32(pixel.y)}}, is_finite && point[2] > 0.0f);
    }
};

} // namespace lumat
