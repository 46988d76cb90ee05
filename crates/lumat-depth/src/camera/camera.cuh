// A camera on the GPU. It takes the steps of `Distortion::apply`, in the same order.
#pragma once

#include "lumat/pixel.cuh"

namespace lumat {

enum LensKind { PINHOLE, BROWN_CONRADY, FISHEYE, INVERSE_BROWN_CONRADY, F_THETA };

template <class T> struct PlanePoint {
    T x, y;
};

LUMAT_INLINE f64 arctangent(f64 tangent) { return ::atan(tangent); }

// The host's polynomial, for a number that is not negative.
LUMAT_INLINE f32 arctangent(f32 tangent) {
    constexpr f64 TERMS[] = {0.0028662257,  -0.0161657367, 0.0429096138,
                             -0.0752896400, 0.1065626393,  -0.1420889944,
                             0.1999355085,  -0.3333314528, 1.0};
    const f32 slope = tangent > 1.0f ? 1.0f / tangent : tangent;
    f32 sum = TERMS[0];
#pragma unroll
    for (int index = 1; index < 9; ++index) sum = sum * (slope * slope) + f32(TERMS[index]);
    return tangent > 1.0f ? f32(1.5707963267948966) - sum * slope : sum * slope;
}

template <int LENS, class T = f64> struct Camera {
    T fx, fy, cx, cy, skew;
    // For F-theta, w and then 2 tan(w / 2).
    T k[8];

    LUMAT_INLINE PlanePoint<T> tangential(T x, T y, T square, T radial) const {
        const T mixed = T(2) * x * y, p1 = k[2], p2 = k[3];
        return {x * radial + p1 * mixed + p2 * (square + T(2) * x * x),
                y * radial + p2 * mixed + p1 * (square + T(2) * y * y)};
    }

    LUMAT_INLINE PlanePoint<T> distort(T x, T y) const {
        const T square = x * x + y * y;
        if constexpr (LENS == BROWN_CONRADY) {
            const T above = T(1) + square * (k[0] + square * (k[1] + square * k[4]));
            const T below = T(1) + square * (k[5] + square * (k[6] + square * k[7]));
            return tangential(x, y, square, above / below);
        } else if constexpr (LENS == INVERSE_BROWN_CONRADY) {
            const T radial = T(1) + square * (k[0] + square * (k[1] + square * k[4]));
            return tangential(x * radial, y * radial, square, T(1));
        } else if constexpr (LENS == FISHEYE) {
            const T radius = ::sqrt(square), angle = arctangent(radius), power = angle * angle;
            const T bend = T(1) + power * (k[0] + power * (k[1] + power * (k[2] + power * k[3])));
            const T scale = radius > T(0) ? angle * bend / radius : T(1);
            return {x * scale, y * scale};
        } else if constexpr (LENS == F_THETA) {
            const T radius = ::sqrt(square);
            const T scale = radius > T(0) ? arctangent(radius * k[1]) / k[0] / radius : k[1] / k[0];
            return {x * scale, y * scale};
        } else {
            return {x, y};
        }
    }

    // The pixel of the ray through (x, y, 1).
    LUMAT_INLINE PlanePoint<T> project(T x, T y) const {
        const PlanePoint<T> seen = distort(x, y);
        return {fx * seen.x + skew * seen.y + cx, fy * seen.y + cy};
    }
};

// Where a pixel's ray lies in a table of rays.
struct RaySteps {
    u32 pitch, first_y;

    LUMAT_INLINE PlanePoint<f32> ray(const f32* rays, int x, int y) const {
        const u32 index = y * pitch + x;
        return {__ldg(rays + index), __ldg(rays + first_y + (pitch ? index : y))};
    }
};

} // namespace lumat
