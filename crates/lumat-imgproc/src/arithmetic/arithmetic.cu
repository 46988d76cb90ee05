// Combines each sample with that of an operand. Sums, differences and extremes of integers are
// taken as int, and everything else in f32 or f64.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out, int FORMULA, int REVERSED> struct Arithmetic {
    enum {
        SUM,
        DIFFERENCE,
        DISTANCE,
        LEAST,
        GREATEST,
        PRODUCT,
        QUOTIENT,
        WHOLE_QUOTIENT,
        WEIGHTED
    };
    using Float = real::For<typename In::Sample>;
    Float scale, other_scale, offset;

    template <class T> LUMAT_INLINE auto combine(T a, T b) const {
        if constexpr (FORMULA == SUM) {
            return a + b;
        } else if constexpr (FORMULA == DIFFERENCE) {
            return a - b;
        } else if constexpr (FORMULA == DISTANCE) {
            if constexpr (is_float<T>) {
                return fabs(a - b);
            } else {
                return ::abs(a - b);
            }
        } else if constexpr (FORMULA == LEAST) {
            return b < a ? b : a;
        } else if constexpr (FORMULA == GREATEST) {
            return a < b ? b : a;
        } else if constexpr (FORMULA == PRODUCT) {
            return a * scale * b;
        } else if constexpr (FORMULA == WEIGHTED) {
            return a * scale + (b * other_scale + offset);
        } else {
            return FORMULA == WHOLE_QUOTIENT && b == 0 ? T(0) : a * scale / b;
        }
    }

    template <class Other> LUMAT_INLINE Out operator()(In pixel, Other other) const {
        using T = typename Out::Sample;
        return each_channel<Out>([&](int c) {
            if constexpr (FORMULA <= GREATEST && !is_float<typename Other::Sample>) {
                const int a = pixel[c], b = other[c];
                return saturate<T>(REVERSED ? combine(b, a) : combine(a, b));
            } else {
                const Float a = saturate<Float>(pixel[c]), b = saturate<Float>(other[c]);
                return saturate<T>(REVERSED ? combine(b, a) : combine(a, b));
            }
        });
    }
};

} // namespace lumat
