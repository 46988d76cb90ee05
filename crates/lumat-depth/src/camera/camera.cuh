// A camera on the GPU. It takes the steps of `Camera::project`, in the same order.
#pragma once

namespace lumat {

enum LensKind { PINHOLE, BROWN_CONRADY, FISHEYE };

struct PlanePoint {
    f64 x, y;
};

template <int LENS> struct Camera {
    f64 fx, fy, cx, cy, skew;
    f64 k[8];

    LUMAT_INLINE PlanePoint distort(f64 x, f64 y) const {
        const f64 square = x * x + y * y;
        if constexpr (LENS == BROWN_CONRADY) {
            const f64 above = 1.0 + square * (k[0] + square * (k[1] + square * k[4]));
            const f64 below = 1.0 + square * (k[5] + square * (k[6] + square * k[7]));
            const f64 radial = above / below, mixed = 2.0 * x * y, p1 = k[2], p2 = k[3];
            return {x * radial + p1 * mixed + p2 * (square + 2.0 * x * x),
                    y * radial + p2 * mixed + p1 * (square + 2.0 * y * y)};
        } else if constexpr (LENS == FISHEYE) {
            const f64 radius = ::sqrt(square), angle = ::atan(radius), power = angle * angle;
            const f64 bend = 1.0 + power * (k[0] + power * (k[1] + power * (k[2] + power * k[3])));
            const f64 scale = radius > 0.0 ? angle * bend / radius : 1.0;
            return {x * scale, y * scale};
        } else {
            return {x, y};
        }
    }

    // The pixel of a point in front of the camera.
    LUMAT_INLINE PlanePoint project(f64 x, f64 y, f64 z) const {
        const PlanePoint seen = distort(x / z, y / z);
        return {fx * seen.x + skew * seen.y + cx, fy * seen.y + cy};
    }
};

} // namespace lumat
