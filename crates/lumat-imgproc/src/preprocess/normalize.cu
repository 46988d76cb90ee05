// A gain and a bias for each channel of an f32 pixel.
#pragma once

namespace lumat {

template <class In, class Out> struct Normalize {
    f32 gain[4], bias[4];

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) { return pixel[c] * gain[c] + bias[c]; });
    }
};

} // namespace lumat
