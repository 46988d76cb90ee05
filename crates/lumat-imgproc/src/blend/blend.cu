// The weighted mean of two pixels, with one division for all channels.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out> struct BlendLinear {
    using Float = real::For<typename In::Sample>;
    using Weight = Pixel<Float, 1>;

    LUMAT_INLINE Out operator()(In pixel, In other, Weight weight, Weight other_weight) const {
        const Float inverse = 1 / (weight[0] + other_weight[0] + Float(1e-5));
        const Float share = weight[0] * inverse, other_share = other_weight[0] * inverse;
        return each_channel<Out>([&](int c) {
            return saturate<typename Out::Sample>(saturate<Float>(pixel[c]) * share +
                                                  saturate<Float>(other[c]) * other_share);
        });
    }
};

} // namespace lumat
