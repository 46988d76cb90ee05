// A lane copies N pixels, one by one if they reach the border. Memory limits it.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

template <class In, class Out, int N> struct Pad : Schedule {
    Bordered<In> input;
    int left, top;

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        load.prefetch(clamp_from_zero(corner.x + lane() * N - left, input.width - 1),
                      clamp_from_zero(corner.y - top, input.height - 1));
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        const int x = at.x - left, y = fold(at.y - top, input.height, input.mode);
        auto run = each_pixel<N>([&](int) { return input.value; });
        if (y >= 0 && x >= 0 && x + N <= input.width) {
            run = taps.template window<N>(x, y);
        } else if (y >= 0 && at.x < at.width) {
            run = input.run(taps, fold_run<N>(x, input.width, input.mode), y);
        }
        finish(run, at);
    }
};

} // namespace lumat
