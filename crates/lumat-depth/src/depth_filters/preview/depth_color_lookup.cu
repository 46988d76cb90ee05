// Gives each depth its colour, with one load of a word from the cache.
#pragma once

namespace lumat {

template <class In, class Out> struct LookUpColor {
    const u32* colors;

    LUMAT_INLINE Out operator()(In depth) const {
        const u32 color = __ldg(colors + depth[0]);
        return each_channel<Out>([&](int c) { return u8(color >> 8 * c); });
    }
};

} // namespace lumat
