// The arithmetic of resampling, apart from its schedules: fixed point for u8, and f32.
#pragma once

namespace lumat {

constexpr int WEIGHT_BITS = 14;
constexpr int BETWEEN_BITS = 6;

// A record for each output pixel from `begin` to `end`: its first source pixel, then its weights.
struct Axis {
    const int* records;
    int taps, begin, end;
};

// One window. For u8 a word holds two 16-bit weights.
template <class T, int TAPS> struct Window {
    static constexpr int WORDS = is_float<T> ? TAPS : TAPS / 2;
    int start;
    int words[WORDS];

    static LUMAT_INLINE Window of(const Axis& axis, int output) {
        const int* record = axis.records + i64(min(output, axis.end - 1)) * (1 + WORDS);
        Window window;
        window.start = __ldg(record);
#pragma unroll
        for (int index = 0; index < WORDS; ++index) window.words[index] = __ldg(record + 1 + index);
        return window;
    }

    LUMAT_INLINE Window from_lane(int source) const {
        Window window;
        window.start = __shfl_sync(ALL_LANES, start, source);
#pragma unroll
        for (int index = 0; index < WORDS; ++index) {
            window.words[index] = __shfl_sync(ALL_LANES, words[index], source);
        }
        return window;
    }

    LUMAT_INLINE auto weight(int tap) const {
        if constexpr (is_float<T>) {
            return __int_as_float(words[tap]);
        } else {
            return tap % 2 ? words[tap / 2] >> 16 : int(i16(words[tap / 2]));
        }
    }
};

// A linear mapping with 32 fractional bits, from source pixels `first` to `last`.
struct Line {
    i64 origin, step;
    int first, last, begin, end;

    LUMAT_INLINE bool covers(int output) const { return output >= begin && output < end; }

    template <class T> LUMAT_INLINE Window<T, 2> window(int output) const {
        const i64 place = origin + min(max(output - begin, 0), end - begin - 1) * step;
        const int before = int(place >> 32);
        const int start = max(min(before, last - 1), first);
        const int fraction = before < first   ? 0
                             : before >= last ? (last - start) << 24
                                              : int(u32(place) >> 8);
        if constexpr (is_float<T>) {
            const f32 weight = f32(fraction) / (1 << 24);
            return {start, {__float_as_int(1 - weight), __float_as_int(weight)}};
        } else {
            const int weight = (fraction + (1 << 23 - WEIGHT_BITS)) >> (24 - WEIGHT_BITS);
            return {start, {weight << 16 | ((1 << WEIGHT_BITS) - weight)}};
        }
    }
};

// Between the passes Pillow rounds to whole numbers from LOW to HIGH. A HIGH of 0 means no
// rounding.
template <int LOW, int HIGH> LUMAT_INLINE f32 rounded_between(f32 value) {
    if constexpr (HIGH == 0) {
        return value;
    } else {
        return fminf(fmaxf(value, LOW), HIGH) + INTEGER_FLOAT - INTEGER_FLOAT;
    }
}

// Two products of a signed 16-bit weight and a byte, from the low or the high half of `bytes`.
LUMAT_INLINE int add_two_products(int weights, u32 bytes, bool high_half, int sum) {
    if (high_half) {
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    } else {
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    }
    return sum;
}

// The first pass.
template <int LOW, int HIGH, int C, int TAPS>
LUMAT_INLINE Pixel<f32, C> across(const Run<Pixel<f32, C>, TAPS>& run,
                                  const Window<f32, TAPS>& window) {
    return each_channel<Pixel<f32, C>>([&](int c) {
        f32 sum = window.weight(0) * run[0][c];
#pragma unroll
        for (int tap = 1; tap < TAPS; ++tap) sum += window.weight(tap) * run[tap][c];
        return rounded_between<LOW, HIGH>(sum);
    });
}

// The bytes of taps `tap` and `tap + 1`: for channel c in the low half, and for the next in the
// high.
template <int C, int TAPS>
LUMAT_INLINE u32 two_pairs(const Run<Pixel<u8, C>, TAPS>& run, int tap, int c) {
    const u32 low = __byte_perm(run[tap][c], run[tap + 1][c], 0x40);
    return c + 1 == C
               ? low
               : __byte_perm(low, __byte_perm(run[tap][c + 1], run[tap + 1][c + 1], 0x40), 0x5410);
}

// Straight from memory they lie within two words, so one instruction gathers them.
template <int C, int TAPS>
LUMAT_INLINE u32 two_pairs(const LoadedRun<Pixel<u8, C>, TAPS>& run, int tap, int c) {
    constexpr int LAST = (TAPS * C - 1) / 4, PLACES = 0x1100 + 0x1010 * C;
    const int first = tap * C + c;
    const u32 low = run.bytes.words[first / 4],
              high = run.bytes.words[first / 4 < LAST ? first / 4 + 1 : LAST];
    return __byte_perm(low, high, (PLACES + 0x1111 * (first % 4)) & 0x7777);
}

template <int LOW, int HIGH, class Taps, int TAPS>
LUMAT_INLINE auto across(const Taps& run, const Window<u8, TAPS>& window) {
    constexpr int DROPPED = WEIGHT_BITS - BETWEEN_BITS;
    return each_channel<Pixel<int, sizeof(run[0])>>([&](int c) {
        int sum = 1 << (DROPPED - 1);
#pragma unroll
        for (int tap = 0; tap < TAPS; tap += 2) {
            sum = add_two_products(window.words[tap / 2], two_pairs(run, tap, c & ~1), c % 2, sum);
        }
        return HIGH == 0 ? sum >> DROPPED : clamp_from_zero(sum >> DROPPED, HIGH << BETWEEN_BITS);
    });
}

// The second pass, over row(0) to row(TAPS - 1).
template <class P, int TAPS, class Rows>
LUMAT_INLINE P down(Rows row, const Window<typename P::Sample, TAPS>& window) {
    constexpr int DROPPED = WEIGHT_BITS + BETWEEN_BITS;
    return each_channel<P>([&](int c) {
        auto sum = window.weight(0) * row(0)[c];
        if constexpr (!is_float<typename P::Sample>) sum += 1 << (DROPPED - 1);
#pragma unroll
        for (int tap = 1; tap < TAPS; ++tap) sum += window.weight(tap) * row(tap)[c];
        if constexpr (is_float<typename P::Sample>) {
            return sum;
        } else {
            return saturate<u8>(sum >> DROPPED);
        }
    });
}

} // namespace lumat
