// The simplest samplers, for the engine's tests.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

// A lane takes the pixel opposite its own.
template <class In, class Out> struct Mirror : Schedule {
    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane(), 0);
        finish(taps.template window<1>(max(at.width - 1 - at.x, 0), at.y), at);
    }
};

// A lane takes the pixels of a patch that lie at an offset from its column.
template <class In, class Out> struct Corner : Schedule {
    Bordered<In> input;
    Halo halo;
    int across, down;

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        input.warm_up(corner.x, corner.y, load, halo);
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Patch<In> patch = input.patch(corner.x, corner.y, taps, halo);
        for (int y = 0; y < halo.height && corner.y + y < corner.height; ++y) {
            finish(Run<In, 1>{{patch.at(lane() + across, y + down)}}, corner.moved(lane(), y));
        }
    }
};

} // namespace lumat
