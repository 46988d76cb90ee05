// Flow to and from KITTI's 64ths of a pixel.
#pragma once

namespace lumat {

template <class In, class Out> struct FlowToKitti {
    LUMAT_INLINE Out operator()(In flow) const {
        const f32 u = rintf(flow[0] * 64) + 32768, v = rintf(flow[1] * 64) + 32768;
        const bool fits = u >= 0 && u < 65536 && v >= 0 && v < 65536;
        return fits ? Out{u16(u), u16(v), 1} : Out{};
    }
};

template <class In, class Out> struct FlowFromKitti {
    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            return pixel[2] ? (to_f32(pixel[c]) - 32768) / 64 : __int_as_float(0x7fc00000);
        });
    }
};

} // namespace lumat
