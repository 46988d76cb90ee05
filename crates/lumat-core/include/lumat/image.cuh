// An image as a kernel parameter, which brings its pitch and size along.
//
//     __global__ void invert(lumat::Image<const uchar> source, lumat::Image<uchar> target) {
//         const auto [x, y] = lumat::thread_position();
//         if (target.contains(x, y)) target.at(x, y) = 255 - source.at(x, y);
//     }
#pragma once

#include "lumat/pixel.cuh"

namespace lumat {

// P is one whole pixel: a sample for one channel, Pixel<T, C>, a vector such as uchar3, or a struct
// of that size. It is const for an image that is only read. Nothing checks bounds.
template <class P> struct Image {
    P* data;
    // Bytes from one row to the next.
    int pitch;
    int width, height;

    LUMAT_INLINE P* row(int y) const { return (P*)((const char*)data + i64(y) * pitch); }
    LUMAT_INLINE P& at(int x, int y) const { return row(y)[x]; }

    LUMAT_INLINE bool contains(int x, int y) const {
        return u32(x) < u32(width) && u32(y) < u32(height);
    }

    // The pixel at (x, y), or outside the image the nearest one within it.
    LUMAT_INLINE P& clamped(int x, int y) const {
        return at(::min(::max(x, 0), width - 1), ::min(::max(y, 0), height - 1));
    }
};

struct Position {
    int x, y;
};

// This thread's pixel. The grid is rounded up to whole blocks, so it may lie outside the image.
LUMAT_INLINE Position thread_position() {
    return {int(blockIdx.x * blockDim.x + threadIdx.x), int(blockIdx.y * blockDim.y + threadIdx.y)};
}

} // namespace lumat
