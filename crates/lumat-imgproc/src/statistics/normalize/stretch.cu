// The stages of `normalize`.
#pragma once

namespace lumat {

// Subtracts the first of two figures that a reduction left, multiplies by the second, and adds.
template <class In, class Out> struct StretchByFigures {
    using Float = decltype(typename In::Sample() * 1.0f);
    const f64* figures;
    Float low;

    LUMAT_INLINE Out operator()(In pixel) const {
        // The difference of two halves cannot overflow.
        const Float origin = __ldg(figures) * 0.5, scale = __ldg(figures + 1) * 2;
        return each_channel<Out>([&](int c) {
            const Float halved = saturate<Float>(pixel[c]) * 0.5f;
            return saturate<typename Out::Sample>((halved - origin) * scale + low);
        });
    }
};

template <class In, class Out> struct ZeroOutsideMask {
    LUMAT_INLINE Out operator()(In pixel, Pixel<u8, 1> mask) const {
        return each_channel<Out>(
            [&](int c) { return mask[0] ? pixel[c] : typename Out::Sample{}; });
    }
};

} // namespace lumat
