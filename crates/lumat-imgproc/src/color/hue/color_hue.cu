// RGB or BGR to and from HSV, or HLS if LIGHTNESS is set. A pixel takes a few dozen instructions
// and no branch; u8 looks its two divisions up in a table. Each step matches one in the Rust files.
#pragma once

namespace lumat {

template <class In, class Out, int LIGHTNESS, int BGR> struct ColorHueOfBytes {
    static constexpr int BITS = 12, HALF = 1 << (BITS - 1), CIRCLE = 180;
    // 255 / n for each n below 256, and then 30 / n, with BITS fraction bits.
    const int* quotients;

    LUMAT_INLINE Out operator()(In pixel) const {
        const int r = pixel[BGR ? 2 : 0], g = pixel[1], b = pixel[BGR ? 0 : 2];
        const int high = ::max(::max(r, g), b), low = ::min(::min(r, g), b), spread = high - low;
        const int turn = high == r ? g - b : high == g ? b - r + 2 * spread : r - g + 4 * spread;
        const int hue = (turn * __ldg(quotients + 256 + spread) + HALF) >> BITS;
        const int widest = LIGHTNESS ? ::min(high + low, 510 - high - low) : high;
        const u8 saturation = (spread * __ldg(quotients + widest) + HALF) >> BITS;
        if constexpr (LIGHTNESS) {
            return {{u8(turn < 0 ? hue + CIRCLE : hue), u8((high + low + 1) >> 1), saturation}};
        } else {
            return {{u8(hue < 0 ? hue + CIRCLE : hue), saturation, u8(high)}};
        }
    }
};

template <class In, class Out, int LIGHTNESS, int BGR> struct ColorHueOfFloats {
    LUMAT_INLINE Out operator()(In pixel) const {
        constexpr f32 EPSILON = 1.0f / (1 << 23);
        const f32 r = pixel[BGR ? 2 : 0], g = pixel[1], b = pixel[BGR ? 0 : 2];
        // Comparisons, which treat NaN as the CPU's do.
        const f32 larger = r > g ? r : g, high = larger > b ? larger : b;
        const f32 smaller = r < g ? r : g, low = smaller < b ? smaller : b, spread = high - low;
        const f32 turn = high == r ? g - b : high == g ? b - r : r - g;
        const f32 start = high == r ? 0.0f : high == g ? 120.0f : 240.0f;
        const f32 angle = turn * (60.0f / (LIGHTNESS ? spread : spread + EPSILON)) + start;
        const f32 hue = angle < 0 ? angle + 360.0f : angle;
        if constexpr (LIGHTNESS) {
            const f32 sum = high + low, saturation = spread / (sum < 1 ? sum : 2.0f - high - low);
            const bool has_hue = spread > EPSILON;
            return {{has_hue ? hue : 0.0f, sum * 0.5f, has_hue ? saturation : 0.0f}};
        } else {
            return {{hue, spread / (fabsf(high) + EPSILON), high}};
        }
    }
};

template <class In, class Out, int LIGHTNESS, int BGR> struct ColorRgbOfHue {
    using T = typename In::Sample;

    LUMAT_INLINE Out operator()(In pixel) const {
        constexpr f32 TOP = is_float<T> ? 1 : 255, SIXTH = is_float<T> ? 60 : 30;
        f32 sixths = to_f32(pixel[0]) * (1.0f / SIXTH);
        if constexpr (is_float<T>) {
            sixths -= 6.0f * floorf(sixths * (1.0f / 6.0f));
        } else {
            sixths -= sixths < 6 ? 0.0f : 6.0f;
        }
        const f32 level = to_f32(pixel[LIGHTNESS ? 1 : 2]);
        const f32 saturation = to_f32(pixel[LIGHTNESS ? 2 : 1]) * (1.0f / TOP);
        const f32 spread = (LIGHTNESS ? TOP - fabsf(level + level - TOP) : level) * saturation;
        const f32 high = LIGHTNESS ? level + 0.5f * spread : level;
        const f32 drops[3] = {2.0f - fabsf(sixths - 3.0f), fabsf(sixths - 2.0f) - 1.0f,
                              fabsf(sixths - 4.0f) - 1.0f};
        return each_channel<Out>([&](int c) {
            return saturate<T>(high - spread * __saturatef(drops[BGR ? 2 - c : c]));
        });
    }
};

} // namespace lumat
