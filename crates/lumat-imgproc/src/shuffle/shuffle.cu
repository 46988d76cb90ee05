// Picks channels from a pixel and its operands, whose channels are numbered on from its own. The
// order is constant, so that only registers are renamed.
#pragma once

namespace lumat {

template <class In, class Out, int... ORDER> struct PickChannels {
    template <int INDEX, class First, class... Others>
    LUMAT_INLINE static auto pick(const First& first, const Others&... others) {
        if constexpr (INDEX < First::CHANNELS) {
            return first[INDEX];
        } else {
            return pick<INDEX - First::CHANNELS>(others...);
        }
    }

    template <class... Others> LUMAT_INLINE Out operator()(In pixel, Others... others) const {
        return {{pick<ORDER>(pixel, others...)...}};
    }
};

} // namespace lumat
