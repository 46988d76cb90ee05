// The scaled product of two complex numbers.
#pragma once

#include "lumat/pixel.cuh"

namespace lumat {

template <class In, class Out> struct ComplexProduct {
    // The sign is that of the second factor's imaginary part.
    typename In::Sample sign, scale;

    LUMAT_INLINE Out operator()(In pixel, In other) const {
        const auto a = pixel[0], b = pixel[1], c = other[0], d = other[1] * sign;
        return {(a * c - b * d) * scale, (a * d + b * c) * scale};
    }
};

} // namespace lumat
