// Between the half spectra that cuFFT has for real images, and whole ones. A thread moves one
// complex number, so memory limits both kernels.
#include "lumat/image.cuh"

using namespace lumat;

// The row that holds the negative of row y's frequency.
LUMAT_INLINE int opposite_row(int y, int height, bool rows_alone) {
    return rows_alone || y == 0 ? y : height - y;
}

// Copies a spectrum, and mirrors it into the columns that only the target has.
template <class F>
__global__ void complete_spectrum(Image<const Pixel<F, 2>> source, Image<Pixel<F, 2>> target,
                                  bool rows_alone, bool conjugate, F scale) {
    const auto [x, y] = thread_position();
    if (!target.contains(x, y)) return;
    const bool mirrors = x >= source.width;
    const auto value = mirrors
                           ? source.at(target.width - x, opposite_row(y, target.height, rows_alone))
                           : source.at(x, y);
    target.at(x, y) = {value[0] * scale, value[1] * (mirrors != conjugate ? -scale : scale)};
}

// Copies the left half of the spectrum of a real image of this width. The columns that mirror
// themselves are made symmetric, since cuFFT's result is not defined otherwise.
template <class F>
__global__ void halve_spectrum(Image<const Pixel<F, 2>> source, Image<Pixel<F, 2>> target,
                               int width, bool rows_alone, bool conjugate, F scale) {
    const auto [x, y] = thread_position();
    if (!target.contains(x, y)) return;
    auto value = source.at(x, y);
    if (x == 0 || 2 * x == width) {
        const auto opposite = source.at(x, opposite_row(y, target.height, rows_alone));
        value = {value[0] / 2 + opposite[0] / 2, value[1] / 2 - opposite[1] / 2};
    }
    target.at(x, y) = {value[0] * scale, value[1] * (conjugate ? -scale : scale)};
}
