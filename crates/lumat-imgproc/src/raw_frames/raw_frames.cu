// The stages that take a camera's raw pixels apart. Memory limits them.
#pragma once

namespace lumat {

template <class In, class Out, int PLACE> struct TakeLuma {
    LUMAT_INLINE Out operator()(In pixel) const {
        using Sample = typename Out::Sample;
        return {Sample(pixel[PLACE] << 8 * (sizeof(Sample) - 1))};
    }
};

// Stretches the 10 bits of both infrared images to 16.
template <class In, class Out> struct WidenPair {
    LUMAT_INLINE Out operator()(In pair) const {
        const auto widen = [](u32 value) { return u16(value << 6 | value >> 4); };
        if constexpr (In::CHANNELS == 3) {
            return {{widen(pair[2] << 4 | pair[1] >> 4), widen((pair[1] & 15) << 8 | pair[0])}};
        } else {
            return {{widen(pair[0]), widen(pair[1])}};
        }
    }
};

} // namespace lumat
