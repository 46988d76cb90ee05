// Compares each sample with a limit, and on either side keeps it or replaces it.
#pragma once

namespace lumat {

// Integers are compared as int, which can hold a limit below all of them.
template <class T> struct ThresholdLimit {
    using Type = int;
};
template <> struct ThresholdLimit<f32> {
    using Type = f32;
};
template <> struct ThresholdLimit<f64> {
    using Type = f64;
};

template <class In, class Out, int KEEPS_ABOVE, int KEEPS_REST> struct Threshold {
    using T = typename In::Sample;
    typename ThresholdLimit<T>::Type limit, above, rest;

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            return T(pixel[c] > limit ? (KEEPS_ABOVE ? pixel[c] : above)
                                      : (KEEPS_REST ? pixel[c] : rest));
        });
    }
};

} // namespace lumat
