// A stage that takes unknown flow as none.
#pragma once

namespace lumat {

template <class In, class Out> struct KnownFlow {
    LUMAT_INLINE Out operator()(In flow) const {
        return fabsf(flow[0]) <= 1e9f && fabsf(flow[1]) <= 1e9f ? flow : Out{};
    }
};

} // namespace lumat
