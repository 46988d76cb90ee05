// Logic on the bits of each sample, whatever its type, and shifts of integers.
#pragma once

#include "real.cuh"

namespace lumat {

template <class In, class Out, int LOGIC> struct Bitwise {
    enum { AND, OR, XOR, NOT };
    using T = typename In::Sample;

    template <class Bits> LUMAT_INLINE static Bits combine(Bits a, Bits b) {
        return LOGIC == AND ? a & b : LOGIC == OR ? a | b : LOGIC == XOR ? a ^ b : ~a;
    }

    LUMAT_INLINE Out operator()(In pixel, In other = {}) const {
        return each_channel<Out>([&](int c) -> T {
            if constexpr (is_same<T, f16>) {
                return {combine(pixel[c].bits, other[c].bits)};
            } else if constexpr (is_float<T>) {
                return real::from_bits(combine(real::to_bits(pixel[c]), real::to_bits(other[c])));
            } else {
                return combine(pixel[c], other[c]);
            }
        });
    }
};

template <class In, class Out, int LEFT> struct BitShift {
    u32 bits[4];

    LUMAT_INLINE Out operator()(In pixel) const {
        using T = typename In::Sample;
        return each_channel<Out>(
            [&](int c) { return LEFT ? T(u32(pixel[c]) << bits[c]) : T(pixel[c] >> bits[c]); });
    }
};

} // namespace lumat
