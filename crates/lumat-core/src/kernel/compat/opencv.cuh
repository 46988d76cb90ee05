// Stands in for every header under opencv2/. The image types are in gpu_mat.cuh.
#pragma once

#include "compat/integers.cuh"
#include "compat/standard.cuh"
#include "lumat/pixel.cuh"

#define CV_PI 3.1415926535897932384626433832795

namespace cv {

template <class T, class From> LUMAT_INLINE T saturate_cast(From value) {
    if constexpr (lumat::is_float<T>) {
        return T(value);
    } else if constexpr (lumat::is_same<T, unsigned>) {
        return __double2uint_rn(double(value));
    } else if constexpr (lumat::is_same<From, float> || lumat::is_same<decltype(+value), int>) {
        return lumat::saturate<T>(value);
    } else {
        return lumat::saturate<T>(double(value));
    }
}

namespace cuda::device {
using cv::saturate_cast;
LUMAT_INLINE int divUp(int total, int grain) { return (total + grain - 1) / grain; }
} // namespace cuda::device

namespace cudev {
using cuda::device::divUp;
using cv::saturate_cast;
} // namespace cudev

} // namespace cv
