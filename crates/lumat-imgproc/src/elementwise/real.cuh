// Elementary functions that give the very bits of real.rs, where their steps are explained.
#pragma once

#include "lumat/pixel.cuh"

namespace lumat {
namespace real {

// The float that samples of type T are computed in.
template <class T> using For = decltype(T() * 1.0f);

template <class F> constexpr bool IS_DOUBLE = is_same<F, f64>;
template <class F> constexpr int FRACTION_BITS = IS_DOUBLE<F> ? 52 : 23;
template <class F> constexpr F LARGE = F(3ull << (FRACTION_BITS<F> - 1));

constexpr f64 TURN = 6.283185307179586, ROOT_TWO = 1.4142135623730951;
constexpr f64 LN_2_HIGH = 0.693359375, LN_2_LOW = -2.1219444005469057e-4;

LUMAT_INLINE u32 to_bits(f32 value) { return __float_as_uint(value); }
LUMAT_INLINE u64 to_bits(f64 value) { return __double_as_longlong(value); }
LUMAT_INLINE f32 from_bits(u32 bits) { return __uint_as_float(bits); }
LUMAT_INLINE f64 from_bits(u64 bits) { return __longlong_as_double(bits); }

template <class F> LUMAT_INLINE F nearest(F x) { return (x + LARGE<F>)-LARGE<F>; }

template <class F> LUMAT_INLINE F power_of_two(F exponent) {
    return from_bits((to_bits(exponent + LARGE<F>) << FRACTION_BITS<F>)+to_bits(F(1)));
}

template <int FIRST, int STEP> struct InverseFactorials {
    static constexpr f64 at(int index) {
        f64 factorial = 1;
        for (int factor = 2; factor <= FIRST + STEP * index; ++factor) factorial *= factor;
        return 1 / factorial;
    }
};

struct InverseOdds {
    static constexpr f64 at(int index) { return 1.0 / (2 * index + 1); }
};

template <class Coefficients, int SINGLE_TERMS, int DOUBLE_TERMS, int INDEX = 0, class F>
LUMAT_INLINE F series(F x) {
    constexpr F coefficient = F(Coefficients::at(INDEX));
    if constexpr (INDEX + 1 == (IS_DOUBLE<F> ? DOUBLE_TERMS : SINGLE_TERMS)) {
        return coefficient;
    } else {
        return series<Coefficients, SINGLE_TERMS, DOUBLE_TERMS, INDEX + 1>(x) * x + coefficient;
    }
}

template <class F> LUMAT_INLINE F exp(F x) {
    constexpr F LIMIT = IS_DOUBLE<F> ? 760 : 110;
    x = x > LIMIT ? LIMIT : x;
    x = x < -LIMIT ? -LIMIT : x;
    const F exponent = nearest(x * F(1.4426950408889634));
    const F rest = x - exponent * F(LN_2_HIGH) - exponent * F(LN_2_LOW);
    const F half = nearest(exponent * F(0.5));
    return series<InverseFactorials<0, 1>, 8, 14>(rest) * power_of_two(half) *
           power_of_two(exponent - half);
}

template <class F> LUMAT_INLINE F log(F x) {
    constexpr int BITS = FRACTION_BITS<F>;
    const F infinity = F(__uint_as_float(0x7f800000)), nan = F(__uint_as_float(0x7fc00000));
    const bool is_tiny = x < F(IS_DOUBLE<F> ? 0x1p-1022 : 0x1p-126);
    const auto bits = to_bits(is_tiny ? x * F(1ull << BITS) : x);
    const auto offset = bits - to_bits(F(ROOT_TWO / 2));
    const int shift = IS_DOUBLE<F> ? int(i64(offset) >> BITS) : int(offset) >> (BITS % 32);
    const F factor = from_bits(bits - (offset >> BITS << BITS));
    const F exponent = F(shift) - F(is_tiny ? BITS : 0);
    const F ratio = (factor - 1) / (factor + 1);
    const F small = (ratio + ratio) * series<InverseOdds, 5, 11>(ratio * ratio);
    const F sum = exponent * F(LN_2_HIGH) + (small + exponent * F(LN_2_LOW));
    return x > 0 ? (x < infinity ? sum : x) : (x == 0 ? -infinity : nan);
}

template <class F> LUMAT_INLINE F pow(F x, F exponent) {
    return real::exp(real::log(x) * exponent);
}

template <class F> LUMAT_INLINE F angle(F x, F y, bool degrees) {
    const F turn = degrees ? F(360) : F(TURN), per_radian = degrees ? F(360 / TURN) : F(1);
    const bool is_steep = fabs(y) > fabs(x);
    F small = fabs(is_steep ? x : y), large = fabs(is_steep ? y : x);
    const F scale = large > 1 ? F(0.5) : F(1);
    small *= scale;
    large *= scale;
    const bool is_far = small > large * F(ROOT_TWO - 1);
    const F rise = is_far ? small - large : small, run = is_far ? small + large : large;
    const F slope = rise / (run == 0 ? F(1) : run);
    F angle = slope * series<InverseOdds, 9, 20>(-(slope * slope)) * per_radian;
    if (is_far) angle = turn * F(0.125) + angle;
    if (is_steep) angle = turn * F(0.25) - angle;
    if (x < 0) angle = turn * F(0.5) - angle;
    return y < 0 ? turn - angle : angle;
}

template <class F> LUMAT_INLINE Pixel<F, 2> direction(F angle, bool degrees) {
    const F high = degrees ? F(90) : F(1.5703125), low = degrees ? F(0) : F(4.838267948966192e-4);
    const F quarters = nearest(angle * (degrees ? F(1.0 / 90) : F(4 / TURN)));
    F rest = (angle - quarters * high - quarters * low) * (degrees ? F(TURN / 360) : F(1));
    if (fabs(rest) > 1) rest *= 0;
    const F cosine = series<InverseFactorials<0, 2>, 6, 9>(-(rest * rest));
    const F sine = rest * series<InverseFactorials<1, 2>, 5, 9>(-(rest * rest));
    const F quarter = quarters - nearest(quarters * F(0.25)) * 4;
    const bool is_odd = fabs(quarter) == 1, is_opposite = fabs(quarter) > 1;
    const F x = is_odd ? sine : cosine, y = is_odd ? cosine : sine;
    return {{is_opposite || quarter == 1 ? -x : x, is_opposite || quarter == -1 ? -y : y}};
}

} // namespace real
} // namespace lumat
