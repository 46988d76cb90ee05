// The steps before and after the networks. A thread makes one pixel. `prepare.rs` and `finish.rs`
// explain them, and do the same arithmetic.

#include "lumat/image.cuh"

namespace lumat::upscale {

constexpr int BLEED_RADIUS = 8;
constexpr f32 FAINT = 1.f / 32;

template <class P> constexpr int COLORS = P::CHANNELS < 3 ? 1 : 3;
template <class P> constexpr bool HAS_ALPHA = P::CHANNELS % 2 == 0;
template <class T> LUMAT_INLINE f32 full_scale() {
    if constexpr (is_float<T>) {
        return 1;
    } else {
        return HIGHEST<T>;
    }
}

template <int C> using Floats = Pixel<f32, C>;

template <class T> LUMAT_INLINE f32 fraction(T sample) {
    return __saturatef(to_f32(sample) / full_scale<T>());
}

LUMAT_INLINE f32 luma_of(Floats<3> color, float3 shares) {
    return color[0] * shares.x + color[1] * shares.y + color[2] * shares.z;
}

template <class P>
LUMAT_INLINE Floats<COLORS<P>> bled(Image<const P> picture, int x, int y, Floats<COLORS<P>> own) {
    constexpr int C = COLORS<P>;
    Floats<C> sum = {};
    f32 total = 0;
    for (int radius = 1; radius <= BLEED_RADIUS && total == 0; ++radius) {
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; dx += abs(dy) == radius ? 1 : 2 * radius) {
                if (!picture.contains(x + dx, y + dy)) continue;
                const P pixel = picture.at(x + dx, y + dy);
                const f32 weight = fraction(pixel[P::CHANNELS - 1]);
                if (weight < FAINT) continue;
                for (int c = 0; c < C; ++c) sum[c] += weight * fraction(pixel[c]);
                total += weight;
            }
        }
    }
    return each_channel<Floats<C>>([&](int c) { return total > 0 ? sum[c] / total : own[c]; });
}

// The planes start at (left, top) of the picture. `luma` and `alpha` may be null.
template <class P>
__global__ void prepare(Image<const P> picture, int left, int top, bool flattens, float3 shares,
                        Image<f32> luma, Image<f32> alpha, Image<Floats<COLORS<P>>> color) {
    constexpr int C = COLORS<P>;
    const auto [x, y] = thread_position();
    if (!color.contains(x, y)) return;
    const P pixel = picture.at(left + x, top + y);
    auto shown = each_channel<Floats<C>>([&](int c) { return fraction(pixel[c]); });
    if constexpr (HAS_ALPHA<P>) {
        const f32 opacity = fraction(pixel[C]);
        if (flattens) {
            for (int c = 0; c < C; ++c) shown[c] = shown[c] * opacity + (1 - opacity);
        } else {
            alpha.at(x, y) = opacity;
            if (opacity == 0) shown = {};
            if (opacity < FAINT) shown = bled(picture, left + x, top + y, shown);
        }
    }
    color.at(x, y) = shown;
    if constexpr (C == 3) {
        if (luma.data) luma.at(x, y) = luma_of(shown, shares);
    }
}

// Where a plane starts in its whole picture, and the lengths of its windows.
struct Reach {
    int left, top, taps_across, taps_down;
};

// A plane and, for each output pixel along each axis, its first source pixel and its weights.
template <int C> struct Resampled {
    Image<const Floats<C>> plane;
    Reach reach;
    const int *across, *down;

    // Calls `visit` with each pixel of the window of (x, y), and its weight.
    template <class Visit> LUMAT_INLINE void each_tap(int x, int y, Visit visit) const {
        const int* columns = across + i64(x) * (1 + reach.taps_across);
        const int* rows = down + i64(y) * (1 + reach.taps_down);
        for (int dy = 0; dy < reach.taps_down; ++dy) {
            const Floats<C>* row = plane.row(rows[0] - reach.top + dy) + (columns[0] - reach.left);
            for (int dx = 0; dx < reach.taps_across; ++dx) {
                visit(row[dx], __int_as_float(rows[1 + dy]) * __int_as_float(columns[1 + dx]));
            }
        }
    }

    LUMAT_INLINE Floats<C> at(int x, int y) const {
        Floats<C> sum = {};
        each_tap(x, y, [&](Floats<C> pixel, f32 weight) {
            for (int c = 0; c < C; ++c) sum[c] += weight * __saturatef(pixel[c]);
        });
        return sum;
    }
};

// `picture` starts at (left, top) of the whole result. A result of one channel for a picture of
// three is luma. `enlarged` is alpha from a network, and may be null.
template <class P, int RESULTS>
__global__ void
finish(Image<const Floats<RESULTS>> result, Reach result_reach, const int* result_across,
       const int* result_down, Image<const Floats<3>> color, Reach color_reach,
       const int* color_across, const int* color_down, Image<const Floats<1>> alpha,
       Reach alpha_reach, const int* alpha_across, const int* alpha_down,
       Image<const Floats<1>> enlarged, Reach enlarged_reach, const int* enlarged_across,
       const int* enlarged_down, float3 shares, int left, int top, Image<P> picture) {
    using T = typename P::Sample;
    const auto [column, row] = thread_position();
    if (!picture.contains(column, row)) return;
    const int x = left + column, y = top + row;
    P pixel;
    const auto set = [&](int c, f32 value) {
        pixel[c] = saturate<T>(__saturatef(value) * full_scale<T>());
    };

    const auto found =
        Resampled<RESULTS>{result, result_reach, result_across, result_down}.at(x, y);
    if constexpr (RESULTS == COLORS<P>) {
        for (int c = 0; c < RESULTS; ++c) set(c, found[c]);
    } else {
        const auto plain = Resampled<3>{color, color_reach, color_across, color_down}.at(x, y);
        const f32 lift = found[0] - luma_of(plain, shares);
        for (int c = 0; c < 3; ++c) set(c, plain[c] + lift);
    }
    if constexpr (HAS_ALPHA<P>) {
        const Resampled<1> original = {alpha, alpha_reach, alpha_across, alpha_down};
        if (enlarged.data) {
            f32 lowest = 1, highest = 0;
            original.each_tap(x, y, [&](Floats<1> tap, f32) {
                lowest = fminf(lowest, tap[0]), highest = fmaxf(highest, tap[0]);
            });
            const Resampled<1> sharp = {enlarged, enlarged_reach, enlarged_across, enlarged_down};
            set(COLORS<P>, fminf(fmaxf(sharp.at(x, y)[0], lowest), highest));
        } else {
            set(COLORS<P>, original.at(x, y)[0]);
        }
    }
    picture.at(column, row) = pixel;
}

} // namespace lumat::upscale
