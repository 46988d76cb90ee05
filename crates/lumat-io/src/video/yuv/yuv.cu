// Between RGB and planes of YUV with any depth and subsampling.
//
// A thread takes one pixel to RGB, or one square of four from it. Memory limits both, and they take
// a small part of the time of the codec beside them.
#include "lumat/image.cuh"

namespace lumat {

// Rows of three weights and an offset, which includes the half for rounding.
struct Mixing {
    f32 rows[3][4];
    f32 highest;

    template <class T> LUMAT_INLINE T apply(int row, f32 a, f32 b, f32 c) const {
        const f32* it = rows[row];
        return T(fminf(fmaxf(it[0] * a + it[1] * b + it[2] * c + it[3], 0), highest));
    }
};

// With a `step` of 2, `u` and `v` are the same plane of pairs.
template <class T>
__global__ void planes_to_rgb(Image<const T> luma, Image<const T> u, Image<const T> v, int step,
                              int shift_x, int shift_y, Mixing mixing, Image<Pixel<T, 3>> rgb) {
    const auto [x, y] = thread_position();
    if (!rgb.contains(x, y)) return;
    const int column = (x >> shift_x) * step, row = y >> shift_y;
    const f32 a = luma.at(x, y), b = u.at(column, row), c = v.at(column + step - 1, row);
    Pixel<T, 3> pixel;
    for (int channel = 0; channel < 3; ++channel) {
        pixel[channel] = mixing.apply<T>(channel, a, b, c);
    }
    rgb.at(x, y) = pixel;
}

template <class T>
__global__ void rgb_to_planes(Image<const Pixel<T, 3>> rgb, Mixing mixing, Image<T> luma,
                              Image<T> u, Image<T> v) {
    const auto [column, row] = thread_position();
    if (!u.contains(column, row)) return;
    f32 sums[3] = {};
    for (int corner = 0; corner < 4; ++corner) {
        const int x = 2 * column + corner % 2, y = 2 * row + corner / 2;
        const Pixel<T, 3> pixel = rgb.clamped(x, y);
        if (luma.contains(x, y)) luma.at(x, y) = mixing.apply<T>(0, pixel[0], pixel[1], pixel[2]);
        for (int channel = 0; channel < 3; ++channel) sums[channel] += pixel[channel];
    }
    u.at(column, row) = mixing.apply<T>(1, sums[0], sums[1], sums[2]);
    v.at(column, row) = mixing.apply<T>(2, sums[0], sums[1], sums[2]);
}

} // namespace lumat
