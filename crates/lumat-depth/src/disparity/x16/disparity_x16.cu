// Disparity to and from sixteenths of a pixel, in which `missing` marks a hole.
#pragma once

namespace lumat {

template <class In, class Out> struct ToSixteenths {
    f32 missing;

    LUMAT_INLINE Out operator()(In pixel) const {
        const f32 steps = rintf(pixel[0] * 16);
        return {saturate<i16>(steps > missing && steps <= HIGHEST<i16> ? steps : missing)};
    }
};

template <class In, class Out> struct FromSixteenths {
    f32 missing;

    LUMAT_INLINE Out operator()(In pixel) const {
        const f32 steps = to_f32(pixel[0]);
        return {steps > missing ? steps * 0.0625f : __int_as_float(0x7fc00000)};
    }
};

} // namespace lumat
