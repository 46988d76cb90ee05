// Sample types, pixels, and conversions that round and saturate as the CPU back end does.
#pragma once

#define LUMAT_INLINE __device__ __forceinline__

namespace lumat {

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;

// Half precision, for storage: compute with to_f32 and saturate<f16>.
struct f16 {
    u16 bits;
};

constexpr int WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T> constexpr bool is_float = is_same<T, f16> || is_same<T, f32> || is_same<T, f64>;
template <class T> constexpr bool is_unsigned = is_same<T, u8> || is_same<T, u16>;

// The range of an integer sample type.
template <class T>
constexpr int HIGHEST = int((1ull << (8 * sizeof(T) - (is_unsigned<T> ? 0 : 1))) - 1);
template <class T> constexpr int LOWEST = is_unsigned<T> ? 0 : -HIGHEST<T> - 1;

// The interleaved channels of one pixel.
template <class T, int C> struct Pixel {
    using Sample = T;
    static constexpr int CHANNELS = C;

    T channels[C];

    LUMAT_INLINE T& operator[](int channel) { return channels[channel]; }
    LUMAT_INLINE const T& operator[](int channel) const { return channels[channel]; }
};

// The pixel whose channel c is function(c).
template <class P, class Function> LUMAT_INLINE P each_channel(Function function) {
    P pixel;
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) pixel[c] = function(c);
    return pixel;
}

// In a float of this size the low bits are the integer part. Adding it converts at full rate,
// where conversion instructions run at an eighth of that.
constexpr f32 INTEGER_FLOAT = 3 << 22;
constexpr int INTEGER_FLOAT_BITS = 0x4b400000;

template <class T> LUMAT_INLINE f32 to_f32(T value) {
    if constexpr (is_same<T, f16>) {
        f32 wide;
        asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
        return wide;
    } else if constexpr (sizeof(T) <= 2) {
        return __int_as_float(INTEGER_FLOAT_BITS + value) - INTEGER_FLOAT;
    } else {
        return f32(value);
    }
}

template <class T> LUMAT_INLINE f64 to_f64(T value) {
    if constexpr (is_same<T, f16>) {
        return to_f32(value);
    } else {
        return f64(value);
    }
}

// `value` held within 0 and `high`.
LUMAT_INLINE int clamp_from_zero(int value, int high) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12 && !defined(LUMAT_PORTABLE)
    int clamped;
    asm("min.relu.s32 %0, %1, %2;" : "=r"(clamped) : "r"(value), "r"(high));
    __builtin_assume(clamped >= 0 && clamped <= high);
    return clamped;
#else
    return ::min(::max(value, 0), high);
#endif
}

// Converts any sample, or an int, to T. Integers round half to even, saturate, and take NaN as 0.
template <class T, class From> LUMAT_INLINE T saturate(From value) {
    if constexpr (is_same<T, From>) {
        return value;
    } else if constexpr (is_same<T, f64>) {
        return to_f64(value);
    } else if constexpr (is_same<T, f32>) {
        return to_f32(value);
    } else if constexpr (is_same<T, f16>) {
        f16 narrow;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(to_f32(value)));
        return narrow;
    } else if constexpr (!is_float<From> && is_unsigned<T>) {
        return T(clamp_from_zero(value, HIGHEST<T>));
    } else if constexpr (!is_float<From>) {
        return T(::min(::max(int(value), LOWEST<T>), HIGHEST<T>));
    } else if constexpr (is_same<From, f64>) {
        return saturate<T>(value == value ? __double2int_rn(value) : 0);
    } else if constexpr (is_same<T, i32>) {
        return __float2int_rn(to_f32(value));
    } else {
        f32 number = to_f32(value);
#if __CUDA_ARCH__ >= 900 && !defined(LUMAT_PORTABLE)
        // One quick instruction here, but a slow one on older GPUs.
        if constexpr (is_same<T, u8>) {
            u32 byte;
            asm("cvt.rni.u8.f32 %0, %1;" : "=r"(byte) : "f"(number));
            return byte;
        }
#endif
        if (!is_unsigned<T> && number != number) number = 0;
        number = fminf(fmaxf(number, LOWEST<T>), HIGHEST<T>);
        return T(__float_as_int(__fadd_rn(number, INTEGER_FLOAT)));
    }
}

} // namespace lumat
