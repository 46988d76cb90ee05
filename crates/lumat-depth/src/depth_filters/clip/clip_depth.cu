// Keeps a range of raw depths, which the host has worked out from the distances.
#pragma once

namespace lumat {

template <class In, class Out> struct KeepCounts {
    i32 first, end;

    LUMAT_INLINE Out operator()(In depth) const {
        return {first <= depth[0] && depth[0] < end ? depth[0] : u16(0)};
    }
};

} // namespace lumat
