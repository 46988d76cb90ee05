// What all layers of the waifu2x networks share. A run of one network is seven launches:
//
//   first_layer   picture -> enlargement, edge padding, 3x3 convolution, leaky ReLU
//   convolve x 5  3x3 convolution without padding, leaky ReLU. The fifth goes on to multiply each
//                 pixel by the `tail`: all taps of layer 7, side by side
//   last_layer    adds up those products -> picture
//
// In fp32 the tail is a launch of its own. Between layers, the channels of a pixel lie together.
#pragma once

#include "lumat/image.cuh"

#define UNROLL _Pragma("unroll")

namespace lumat::conv {

LUMAT_INLINE f32 leaky(f32 value) { return fmaxf(value, 0.1f * value); }

// The pixel at (x, y) of a picture enlarged by repeating pixels, whose edge repeats too.
template <class P> LUMAT_INLINE P enlarged(Image<const P> picture, int zoom_bits, int x, int y) {
    return picture.clamped(x >> zoom_bits, y >> zoom_bits);
}

// A sample from 0 to 255. Floats come from an earlier network, which may overshoot.
LUMAT_INLINE f32 level_of(u8 sample) { return to_f32(sample); }
LUMAT_INLINE f32 level_of(f32 sample) { return 255 * __saturatef(sample); }

} // namespace lumat::conv
