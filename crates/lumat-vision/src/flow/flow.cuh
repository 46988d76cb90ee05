// What the kernels of dense flow share. planes.rs describes the layout.
#pragma once

#include "vision.cuh"

using Flow = Pixel<f32, 2>;

constexpr int SLACK = 32;
// The pixels that the planes of gradients have before a frame's, and before and after them.
constexpr int MARGIN = 1, MARGINS = 3;

LUMAT_INLINE bool is_known(Flow flow) { return fabsf(flow[0]) <= 1e9f && fabsf(flow[1]) <= 1e9f; }

template <class T> struct Planes {
    Image<T> image;
    int stride;

    LUMAT_INLINE Planes(Image<T> image, int width)
        : image(image), stride((width + SLACK - 1) & -SLACK) {}

    LUMAT_INLINE T& at(int plane, int x, int y) const {
        return image.row(y)[SLACK + plane * stride + x];
    }

    // The weighted sum of the pixels from (left, top) on.
    template <int TAPS>
    LUMAT_INLINE f32 sample(int plane, int left, int top, const f32 (&across)[TAPS],
                            const f32 (&down)[TAPS]) const {
        f32 sum;
#pragma unroll
        for (int y = 0; y < TAPS; ++y) {
            const T* run = &at(plane, left, top + y);
            f32 line = across[0] * run[0];
#pragma unroll
            for (int x = 1; x < TAPS; ++x) line += across[x] * run[x];
            sum = y == 0 ? down[y] * line : sum + down[y] * line;
        }
        return sum;
    }
};
