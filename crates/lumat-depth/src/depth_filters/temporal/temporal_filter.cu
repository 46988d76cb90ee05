// The two stages of the temporal filter. `STATE` on the host says what a pixel's word holds.
#pragma once

namespace lumat {

constexpr u32 DEPTH_IS_SHOWN = 1 << 24;

template <class In, class Out> struct Remember {
    f32 alpha, keep;
    u32 delta, window, needed;

    LUMAT_INLINE Out operator()(In state, Pixel<u16, 1> frame) const {
        const u16 last = state[0], depth = frame[0];
        const u32 history = state[0] >> 16 & 0xff, older = (history << 1 & 0xff) << 16;
        const u32 mixed = alpha * to_f32(depth) + keep * to_f32(last);
        const bool is_still = last > 0 && ::abs(last - depth) < delta;
        const u32 seen = DEPTH_IS_SHOWN | 1 << 16 | (is_still ? older | mixed : depth);
        const bool persists = __popc(history & window) >= needed;
        return {i32(depth > 0 ? seen : last | older | (persists ? DEPTH_IS_SHOWN : 0))};
    }
};

template <class In, class Out> struct ShowDepth {
    LUMAT_INLINE Out operator()(In state) const {
        return {u16(state[0] >= DEPTH_IS_SHOWN ? state[0] : 0)};
    }
};

} // namespace lumat
