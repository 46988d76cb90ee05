// What the Hough transforms share. The host's modules `directions` and `voting` explain it.
#pragma once

#include "lumat/image.cuh"
#include "lumat/lists.cuh"

namespace lumat {

struct HoughDirection {
    f64 theta, cos, sin;
    f32 per_x, per_y;
    int is_steep, slope;

    LUMAT_INLINE int shift(int steps) const { return (i64(steps) * slope + (1 << 29)) >> 30; }
};

// Rounds half to even, below 2^22.
LUMAT_INLINE int nearest_int(f32 value) {
    return __float_as_int(value + INTEGER_FLOAT) - INTEGER_FLOAT_BITS;
}

// An edge pixel in a list, which is never sorted.
LUMAT_INLINE Key edge_key(int x, int y) {
    return Key::of(__float_as_uint(f32(y)), __float_as_uint(f32(x)));
}

LUMAT_INLINE float2 edge_point(Key key) {
    return {__uint_as_float(key.place()), __uint_as_float(key.score())};
}

} // namespace lumat
