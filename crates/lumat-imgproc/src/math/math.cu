// A function of each sample, computed in f32 or f64. Only a fractional power costs more than
// memory.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out, int FUNCTION> struct MathFunction {
    enum { SQUARE, ROOT, EXP, LOG, POWER, WHOLE_POWER };
    using Float = real::For<typename In::Sample>;
    Float exponent;
    // The magnitude of a whole exponent.
    u32 count;

    LUMAT_INLINE Float compute(Float x) const {
        if constexpr (FUNCTION == SQUARE) {
            return x * x;
        } else if constexpr (FUNCTION == ROOT) {
            return ::sqrt(x);
        } else if constexpr (FUNCTION == EXP) {
            return real::exp(x);
        } else if constexpr (FUNCTION == LOG) {
            return real::log(x);
        } else if constexpr (FUNCTION == POWER) {
            return real::pow(x, exponent);
        } else {
            Float power = count ? x : 1;
#pragma unroll 1
            for (int bit = 30 - __clz(count); bit >= 0; --bit) {
                power = power * power * (count >> bit & 1 ? x : 1);
            }
            return exponent < 0 ? 1 / power : power;
        }
    }

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            return saturate<typename Out::Sample>(compute(saturate<Float>(pixel[c])));
        });
    }
};

} // namespace lumat
