// Turns vectors between Cartesian and polar form. A vector is a pixel of two channels, or the same
// channel of a pixel and of its operand.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out, int FORM> struct Polar {
    enum { MAGNITUDE, SQUARED_MAGNITUDE, PHASE, TO_POLAR, TO_CARTESIAN };
    using Float = typename In::Sample;
    int degrees;

    // Channel c of the result for the vector (a, b).
    LUMAT_INLINE Float compute(Float a, Float b, int c) const {
        if (FORM == TO_CARTESIAN) return a * real::direction(b, degrees)[c];
        if (FORM == PHASE || (FORM == TO_POLAR && c == 1)) return real::angle(a, b, degrees);
        return FORM == SQUARED_MAGNITUDE ? a * a + b * b : ::sqrt(a * a + b * b);
    }

    LUMAT_INLINE Out operator()(In pair) const {
        return each_channel<Out>(
            [&](int c) { return compute(pair[0], pair[In::CHANNELS - 1], c); });
    }

    LUMAT_INLINE Out operator()(In first, In second) const {
        return each_channel<Out>(
            [&](int c) { return compute(first[c % In::CHANNELS], second[c % In::CHANNELS], c); });
    }
};

} // namespace lumat
