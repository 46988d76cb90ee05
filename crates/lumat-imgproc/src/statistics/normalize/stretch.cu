// The stages of `normalize`.
#pragma once

namespace lumat {

// Subtracts the first of two figures that a reduction left, multiplies by the second, and adds.
template <class In, class Out> struct StretchByFigures {
    using Float = decltype(typename In::Sample() * 1.0f);
    const f64* figures;
    Float low;

    LUMAT_INLINE Out operator()(In pixel) const {
        const Float origin = __ldg(figures), scale = __ldg(figures + 1);
        return each_channel<Out>([&](int c) {
            return saturate<typename Out::Sample>((saturate<Float>(pixel[c]) - origin) * scale +
                                                  low);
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
