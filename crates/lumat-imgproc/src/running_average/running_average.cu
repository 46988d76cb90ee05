// Moves the average towards a frame, rounding each product as the CPU does.
#pragma once

namespace lumat {

template <class In, class Out> struct MoveAverage {
    f32 keep, alpha;

    LUMAT_INLINE Out operator()(In average, In frame) const {
        return each_channel<Out>([&](int c) { return average[c] * keep + frame[c] * alpha; });
    }
};

} // namespace lumat
