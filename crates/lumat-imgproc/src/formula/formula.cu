// The stage around a formula that is also Rust. Memory limits it.
#pragma once

namespace lumat {

// A float that stays in its type when it meets a literal, which C++ would take for a double.
template <class F> struct Number {
    F value;

    LUMAT_INLINE Number(F value) : value(value) {}

#define LUMAT_OPERATOR(Result, sign)                                                               \
    friend LUMAT_INLINE Result operator sign(Number a, Number b) { return a.value sign b.value; }
    LUMAT_OPERATOR(Number, +)
    LUMAT_OPERATOR(Number, -)
    LUMAT_OPERATOR(Number, *)
    LUMAT_OPERATOR(Number, /)
    LUMAT_OPERATOR(bool, <)
    LUMAT_OPERATOR(bool, <=)
    LUMAT_OPERATOR(bool, >)
    LUMAT_OPERATOR(bool, >=)
    LUMAT_OPERATOR(bool, ==)
    LUMAT_OPERATOR(bool, !=)
#undef LUMAT_OPERATOR

    friend LUMAT_INLINE Number operator-(Number x) { return -x.value; }
    friend LUMAT_INLINE Number abs(Number x) { return ::fabs(x.value); }
    friend LUMAT_INLINE Number sqrt(Number x) { return ::sqrt(x.value); }
};

// The first COLORS channels change, which leaves alpha out.
template <class In, class Out, class Formula, int COLORS, int COUNT> struct ApplyFormula {
    using F = typename In::Sample;
    F values[COUNT];

    template <class... Taken> LUMAT_INLINE F of(Taken... taken) const {
        if constexpr (sizeof...(Taken) > COUNT) {
            return Formula::of(Number<F>(taken)...).value;
        } else {
            return of(taken..., values[sizeof...(Taken) - 1]);
        }
    }

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) { return c < COLORS ? of(pixel[c]) : pixel[c]; });
    }
};

} // namespace lumat
