// sRGB to linear light and on to Lab, or Luv if LUV is set, and back. Arithmetic limits it, at
// about a hundred instructions a pixel. CUDA's powf and cbrtf would not give the CPU's bits, so
// roots are found by Newton's method, and each step matches one in the Rust files.
#pragma once

namespace lumat {
namespace cie {

// The u' and v' of D65, times 13.
constexpr f32 WHITE_U = 2.5719122f, WHITE_V = 6.0884485f;
// Below this luminance, and this cube root of it, lightness is a straight line.
constexpr f32 KNEE = 0.008856f, ROOT_KNEE = 0.206893f, SLOPE = 7.787f, BLACK = 16.0f / 116.0f;
constexpr int LINEAR_LEVELS = 8192;

// A positive value to the power of -1 / N, from a guess that takes its bits for its logarithm.
template <int N> LUMAT_INLINE f32 inverse_root(f32 value) {
    constexpr u32 ONE = 0x3f7a3bea;
    f32 root = __uint_as_float(ONE + ONE / N - (__float_as_uint(value) >> 16) * (0x10000 / N));
    const f32 share = value * (1.0f / N);
#pragma unroll
    for (int step = 0; step < 3; ++step) {
        const f32 square = root * root, even_power = N == 3 ? square : square * square;
        root *= f32(N + 1) / N - share * root * even_power;
    }
    return root;
}

LUMAT_INLINE f32 cube_root(f32 value) {
    const f32 inverse = inverse_root<3>(value);
    return value * inverse * inverse;
}

LUMAT_INLINE f32 compress(f32 value) {
    const f32 root = cube_root(value);
    return value > KNEE ? root : value * SLOPE + BLACK;
}

LUMAT_INLINE f32 expand(f32 root) {
    return root > ROOT_KNEE ? root * root * root : (root - BLACK) * (1.0f / SLOPE);
}

struct Constants {
    f32 matrix[3][3], scale[3], offset[3], steepest, least, most;

    LUMAT_INLINE Pixel<f32, 3> multiply(Pixel<f32, 3> pixel) const {
        return each_channel<Pixel<f32, 3>>([&](int c) {
            return matrix[c][0] * pixel[0] + matrix[c][1] * pixel[1] + matrix[c][2] * pixel[2];
        });
    }
};

} // namespace cie

template <class In, class Out> struct ColorLinearOfBytes {
    const f32* table;

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) { return __ldg(table + pixel[c]); });
    }
};

template <class In, class Out> struct ColorBytesOfLinear {
    const u8* table;

    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            const f32 level = __saturatef(pixel[c]) * (cie::LINEAR_LEVELS - 1);
            return __ldg(table + (__float_as_int(level + INTEGER_FLOAT) - INTEGER_FLOAT_BITS));
        });
    }
};

template <class In, class Out> struct ColorLinearOfFloats {
    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            const f32 value = __saturatef(pixel[c]), base = (value + 0.055f) * (1.0f / 1.055f);
            const f32 root = base * cie::inverse_root<5>(base);
            return value > 0.04045f ? root * root * root : value * (1.0f / 12.92f);
        });
    }
};

template <class In, class Out> struct ColorFloatsOfLinear {
    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) {
            const f32 value = __saturatef(pixel[c]), root = cie::cube_root(value);
            const f32 curved = __saturatef(root * sqrtf(sqrtf(root)) * 1.055f - 0.055f);
            return value > 0.0031308f ? curved : value * 12.92f;
        });
    }
};

template <class In, class Out, int LUV> struct ColorCieOfLinear {
    cie::Constants constants;

    LUMAT_INLINE Out operator()(In pixel) const {
        const In xyz = constants.multiply(pixel);
        const f32 root = cie::compress(xyz[1]), lightness = (root - cie::BLACK) * 116.0f;
        Out result{{lightness}};
        if constexpr (LUV) {
            const f32 share = 13.0f / fmaxf(xyz[0] + 15.0f * xyz[1] + 3.0f * xyz[2], 1e-7f);
            result[1] = lightness * (4.0f * xyz[0] * share - cie::WHITE_U);
            result[2] = lightness * (9.0f * xyz[1] * share - cie::WHITE_V);
        } else {
            result[1] = 500.0f * (cie::compress(xyz[0]) - root);
            result[2] = 200.0f * (root - cie::compress(xyz[2]));
        }
        return each_channel<Out>(
            [&](int c) { return result[c] * constants.scale[c] + constants.offset[c]; });
    }
};

template <class In, class Out, int LUV> struct ColorLinearOfCie {
    cie::Constants constants;

    LUMAT_INLINE Out operator()(In stored) const {
        const In pixel = each_channel<In>(
            [&](int c) { return (stored[c] - constants.offset[c]) * constants.scale[c]; });
        const f32 root = pixel[0] * (1.0f / 116.0f) + cie::BLACK, y = cie::expand(root);
        if constexpr (LUV) {
            const f32 u = pixel[1] + pixel[0] * cie::WHITE_U,
                      v = pixel[2] + pixel[0] * cie::WHITE_V;
            const f32 share = fminf(fmaxf(0.25f / v, -constants.steepest), constants.steepest);
            const f32 x = 9.0f * y * u * share;
            const f32 z = y * ((156.0f * pixel[0] - 3.0f * u) * share - 5.0f);
            const auto limit = [&](f32 it) {
                return fminf(fmaxf(it, constants.least), constants.most);
            };
            return constants.multiply({{limit(x), y, limit(z)}});
        } else {
            const f32 x = cie::expand(root + pixel[1] * (1.0f / 500.0f));
            return constants.multiply({{x, y, cie::expand(root - pixel[2] * (1.0f / 200.0f))}});
        }
    }
};

} // namespace lumat
