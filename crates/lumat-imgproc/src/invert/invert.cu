// The negative of a pixel. The first COLORS channels change, which leaves alpha out.
#pragma once

namespace lumat {

template <class In, class Out, int COLORS> struct Invert {
    LUMAT_INLINE Out operator()(In pixel) const {
        using T = typename In::Sample;
        return each_channel<Out>([&](int c) -> T {
            if (c >= COLORS) return pixel[c];
            if constexpr (is_float<T>) {
                return T(1) - pixel[c];
            } else {
                return ~pixel[c];
            }
        });
    }
};

} // namespace lumat
