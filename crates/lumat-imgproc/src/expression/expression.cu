// The stage around a user's expression. A thread widens its pixels to floats, and has the generated
// Formula compute the result: once, or once for each channel. Memory limits all but long formulas.
#pragma once

#include "lumat/engine.cuh"

namespace lumat {

// A sample as the narrowest float that holds every value of its type.
template <class T> LUMAT_INLINE auto exact_float(T sample) {
    if constexpr (is_same<T, i32> || is_same<T, f64>) {
        return to_f64(sample);
    } else {
        return to_f32(sample);
    }
}
template <class T> using ExactFloat = decltype(exact_float(T{}));

// A pixel as an expression sees it. An index that is out of range gives the nearest channel, and
// one that is not constant needs no local memory.
template <class Real, int C> struct Channels {
    Pixel<Real, C> pixel;

    LUMAT_INLINE Real operator[](int index) const {
        Real chosen = pixel[0];
#pragma unroll
        for (int c = 1; c < C; ++c) chosen = index >= c ? pixel[c] : chosen;
        return chosen;
    }
};

template <class T, int C> LUMAT_INLINE auto channels_of(Pixel<T, C> pixel) {
    using Real = ExactFloat<T>;
    return Channels<Real, C>{
        each_channel<Pixel<Real, C>>([&](int c) { return exact_float(pixel[c]); })};
}

// Unsigned and 64-bit integers would wrap on their way through an int.
template <class T, class Number> LUMAT_INLINE T result_of(Number number) {
    if constexpr (is_float<Number> || is_same<Number, int>) {
        return saturate<T>(number);
    } else {
        return saturate<T>(f64(number));
    }
}

// The plus turns a bool or a small integer into an int.
template <class T, class... Numbers> LUMAT_INLINE auto results(Numbers... numbers) {
    return Pixel<T, sizeof...(Numbers)>{{result_of<T>(+numbers)...}};
}

#define LUMAT_FOR_ANY_NUMBERS(name)                                                                \
    template <class... Numbers> static LUMAT_INLINE auto name(Numbers... numbers) {                \
        using Real = decltype((0.0f + ... + numbers));                                             \
        return ::name(Real(numbers)...);                                                           \
    }

// Names in a Formula's scope. NVRTC's own functions find `min(v, 1)`, `sqrt(2)` and `pow(v, 2.2)`
// ambiguous, and NVRTC 11 cannot link `pow(v, 2)`, so these hide them.
struct ExpressionNames {
    static constexpr f32 pi = 3.14159265358979323846f;

    template <class A, class B> static LUMAT_INLINE auto min(A a, B b) {
        return ::min(decltype(a + b)(a), decltype(a + b)(b));
    }
    template <class A, class B> static LUMAT_INLINE auto max(A a, B b) {
        return ::max(decltype(a + b)(a), decltype(a + b)(b));
    }
    template <class A, class B, class C> static LUMAT_INLINE auto clamp(A value, B low, C high) {
        return min(max(value, low), high);
    }

    LUMAT_FOR_ANY_NUMBERS(sqrt)
    LUMAT_FOR_ANY_NUMBERS(exp)
    LUMAT_FOR_ANY_NUMBERS(log)
    LUMAT_FOR_ANY_NUMBERS(log2)
    LUMAT_FOR_ANY_NUMBERS(log10)
    LUMAT_FOR_ANY_NUMBERS(sin)
    LUMAT_FOR_ANY_NUMBERS(cos)
    LUMAT_FOR_ANY_NUMBERS(tan)
    LUMAT_FOR_ANY_NUMBERS(asin)
    LUMAT_FOR_ANY_NUMBERS(acos)
    LUMAT_FOR_ANY_NUMBERS(atan)
    LUMAT_FOR_ANY_NUMBERS(tanh)
    LUMAT_FOR_ANY_NUMBERS(floor)
    LUMAT_FOR_ANY_NUMBERS(ceil)
    LUMAT_FOR_ANY_NUMBERS(round)
    LUMAT_FOR_ANY_NUMBERS(fabs)
    LUMAT_FOR_ANY_NUMBERS(pow)
    LUMAT_FOR_ANY_NUMBERS(atan2)
    LUMAT_FOR_ANY_NUMBERS(hypot)
    LUMAT_FOR_ANY_NUMBERS(fmod)
    LUMAT_FOR_ANY_NUMBERS(fmin)
    LUMAT_FOR_ANY_NUMBERS(fmax)
};

#undef LUMAT_FOR_ANY_NUMBERS

template <class In, class Out, class Formula> struct Expression {
    static constexpr int MAX_VALUES = 8;
    ExactFloat<typename In::Sample> values[MAX_VALUES];

    template <class... Other>
    LUMAT_INLINE Out operator()(Place at, In pixel, Other... other) const {
        const auto compute = [&](int c) {
            return Formula::at(at, c, values, channels_of(pixel), channels_of(other)...);
        };
        if constexpr (decltype(compute(0))::CHANNELS == 1) {
            return each_channel<Out>([&](int c) { return compute(c)[0]; });
        } else {
            return compute(0);
        }
    }

    template <class... Other> LUMAT_INLINE Out operator()(In pixel, Other... other) const {
        return (*this)(Place{}, pixel, other...);
    }
};

} // namespace lumat
