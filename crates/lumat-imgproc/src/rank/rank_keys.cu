// Turns i16 and f32 samples into integers of the same order, and back.
#pragma once

namespace lumat {

template <class In, class Out> struct RankKey {
    i32 nan_key;

    // Negative floats count downwards. This is its own inverse.
    static LUMAT_INLINE i32 mirror_negative(i32 bits) { return bits ^ (bits >> 31 & 0x7fffffff); }

    LUMAT_INLINE Out operator()(In pixel) const {
        using T = typename In::Sample;
        return each_channel<Out>([&](int c) -> typename Out::Sample {
            if constexpr (is_same<T, f32>) {
                return pixel[c] == pixel[c] ? mirror_negative(__float_as_int(pixel[c])) : nan_key;
            } else if constexpr (is_same<T, i32>) {
                return __int_as_float(mirror_negative(pixel[c]));
            } else {
                return pixel[c] ^ 0x8000;
            }
        });
    }
};

} // namespace lumat
