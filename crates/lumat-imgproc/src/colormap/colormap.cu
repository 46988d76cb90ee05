// Gives each gray level its colour, with one load of a word from the first-level cache.
#pragma once

namespace lumat {

template <class In, class Out> struct FalseColor {
    const u32* palette;

    LUMAT_INLINE Out operator()(In pixel) const {
        const u32 color = __ldg(palette + pixel[0]);
        return each_channel<Out>([&](int c) { return u8(color >> 8 * c); });
    }
};

} // namespace lumat
