// Moves, repeats and drops the channels of a pixel. It costs no arithmetic, so memory limits it.
#pragma once

namespace lumat {

// Output channel c is input channel SOURCES[c], or opaque alpha where that is negative.
template <class In, class Out, int... SOURCES> struct ColorReorder {
    using T = typename In::Sample;

    template <int SOURCE> static LUMAT_INLINE T channel(In pixel) {
        if constexpr (SOURCE >= 0) {
            return pixel[SOURCE];
        } else if constexpr (is_float<T>) {
            return saturate<T>(1.0f);
        } else {
            return T(HIGHEST<T>);
        }
    }

    LUMAT_INLINE Out operator()(In pixel) const { return {{channel<SOURCES>(pixel)...}}; }
};

} // namespace lumat
