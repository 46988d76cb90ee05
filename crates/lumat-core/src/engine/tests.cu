// The simplest sampler, for the engine's tests: a lane takes the pixel opposite its own.
#pragma once

namespace lumat {

template <class In, class Out> struct Mirror : Schedule {
    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane(), 0);
        finish(taps.template window<1>(max(at.width - 1 - at.x, 0), at.y), at);
    }
};

} // namespace lumat
