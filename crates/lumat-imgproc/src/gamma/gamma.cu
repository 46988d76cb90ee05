// A transfer curve: a line below the knee, and a power above it. The first COLORS channels change.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out, int COLORS> struct TransferCurve {
    using Float = typename In::Sample;
    Float knee, slope, scale, offset, exponent, gain, lift;

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            const Float x = pixel[c];
            if (c >= COLORS) return x;
            return x < knee ? x * slope : real::pow(x * scale + offset, exponent) * gain + lift;
        });
    }
};

} // namespace lumat
