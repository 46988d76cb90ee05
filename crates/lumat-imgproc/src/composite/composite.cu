// Porter and Duff's compositing. Each pixel's share is a linear function of the other's alpha.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out, int PREMULTIPLIED> struct PorterDuff {
    using Float = real::For<typename In::Sample>;
    Float unit, base, slope, other_base, other_slope;

    LUMAT_INLINE Out operator()(In pixel, In other) const {
        const Float alpha = saturate<Float>(pixel[3]) * unit;
        const Float other_alpha = saturate<Float>(other[3]) * unit;
        const Float share = base + slope * other_alpha;
        const Float other_share = other_base + other_slope * alpha;
        return each_channel<Out>([&](int c) {
            const bool is_weighted = PREMULTIPLIED || c == 3;
            return saturate<typename Out::Sample>(
                saturate<Float>(pixel[c]) * (is_weighted ? share : share * alpha) +
                saturate<Float>(other[c]) *
                    (is_weighted ? other_share : other_share * other_alpha));
        });
    }
};

template <class In, class Out> struct PremultiplyBytes {
    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>(
            [&](int c) { return u8(c == 3 ? pixel[3] : (u32(pixel[c]) * pixel[3] + 127) / 255); });
    }
};

} // namespace lumat
