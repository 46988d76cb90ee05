// Multiplies each sample and adds to it, in f32 or f64, and rounds to the output's type.
#pragma once

namespace lumat {

template <class In, class Out> struct ScaleOffset {
    using Float = decltype(typename In::Sample() * 1.0f);
    Float scale, offset;

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            return saturate<typename Out::Sample>(saturate<Float>(pixel[c]) * scale + offset);
        });
    }
};

} // namespace lumat
