// Comparisons, which give 255 where they hold and 0 elsewhere.
#pragma once

namespace lumat {

template <class In, class Out, int RELATION> struct CompareSamples {
    LUMAT_INLINE Out operator()(In pixel, In other) const {
        return each_channel<Out>([&](int c) {
            const auto a = pixel[c], b = other[c];
            const bool relations[] = {a == b, a != b, a > b, a >= b, a < b, a <= b};
            return u8(relations[RELATION] ? 255 : 0);
        });
    }
};

template <class In, class Out> struct WithinBounds {
    LUMAT_INLINE Out operator()(In pixel, In low, In high) const {
        bool is_inside = true;
#pragma unroll
        for (int c = 0; c < In::CHANNELS; ++c) {
            is_inside &= (low[c] <= pixel[c]) & (pixel[c] <= high[c]);
        }
        return {{u8(is_inside ? 255 : 0)}};
    }
};

} // namespace lumat
