// Compares a sample with the mean of its window. The filter before it limits its speed.
#pragma once

#include "lumat/engine.cuh"

namespace lumat {

// `Number` holds any difference of two samples.
template <class In, class Out> struct AboveLocalMean {
    using Sample = typename In::Sample;
    using Number = decltype(Sample() - Sample());

    Number limit, above, rest;

    LUMAT_INLINE Out operator()(In mean, In pixel) const {
        return each_channel<Out>(
            [&](int c) { return Sample(pixel[c] - mean[c] > limit ? above : rest); });
    }
};

} // namespace lumat
