// The stages that `color_disparity` puts around a colour map.
#pragma once

namespace lumat {

template <class In, class Out> struct InfinityToNan {
    LUMAT_INLINE Out operator()(In pixel) const {
        return {isfinite(pixel[0]) ? pixel[0] : __int_as_float(0x7fc00000)};
    }
};

// Takes the two bounds to 0 and 1.
template <class In, class Out> struct ShareOfRange {
    const f64* bounds;

    LUMAT_INLINE Out operator()(In pixel) const {
        // The difference of two halves cannot overflow.
        const f32 low = f32(__ldg(bounds)) * 0.5f, high = f32(__ldg(bounds + 1)) * 0.5f;
        const f32 scale = low < high ? 1 / (high - low) : 0;
        return {(pixel[0] * 0.5f - low) * scale};
    }
};

template <class In, class Out> struct BlackWhereMissing {
    LUMAT_INLINE Out operator()(In color, Pixel<f32, 1> map) const {
        return each_channel<Out>([&](int c) { return isfinite(map[0]) ? color[c] : u8(0); });
    }
};

} // namespace lumat
