// The smallest and largest sample of each channel, and where each first occurs, in one launch.
// reduction.cuh says how the work is shared out, and what limits it.

#include "reduction.cuh"

namespace lumat {

// Makes the bits of floats sort as signed integers, and back.
LUMAT_INLINE u32 reversed_if_negative(u32 bits) { return bits ^ u32(int(bits) >> 31) >> 1; }

template <class T, bool IS_MAX> struct Extreme {
    Compared<T> value;
    // Rows count from 1, so that a zeroed Extreme is an empty one.
    u32 x, row;

    LUMAT_INLINE bool beats(const Extreme& other) const {
        return row != 0 && (other.row == 0 || (IS_MAX ? value > other.value : value < other.value));
    }
    LUMAT_INLINE u64 order() const { return u64(row - 1) << 32 | x; }

    LUMAT_INLINE Extreme operator+(const Extreme& other) const {
        const bool wins_tie = other.value == value && other.order() < order();
        return other.beats(*this) || wins_tie ? other : *this;
    }

    // Takes in channel c of a run that comes after all earlier ones. All pixels of a whole run
    // count.
    template <class Loaded> LUMAT_INLINE void add(const Loaded& run, int c, bool is_whole) {
        Compared<T> best = end_of_range<T, !IS_MAX>();
        u32 first = NONE;
        if constexpr (sizeof(T) == 1) {
            // A key is a sample, flipped so that the best is lowest, above its place in the run.
            constexpr u32 FLIP = (is_unsigned<T> ? 0 : 0x80808080) ^ (IS_MAX ? ~0u : 0);
            u32 keys = ~0u;
#pragma unroll
            for (int group = 0; group < 4; ++group) {
                const u32 left_out = is_whole ? 0 : ~(run.included_of_four(group) * 0xff);
                const u32 four = (run.samples_of_four(group, c) ^ FLIP) | left_out;
                const u32 places = (0x03020100 + 0x04040404 * group) | left_out;
                keys = extreme_halves<false>(keys, __byte_perm(places, four, 0x5140));
                keys = extreme_halves<false>(keys, __byte_perm(places, four, 0x7362));
            }
            const u32 key = ::min(keys >> 16, keys & 0xffff);
            best = T(key >> 8 ^ FLIP), first = key & 0xff;
        } else {
            // Backwards, so that ties go to the first. NaN fails every comparison.
#pragma unroll
            for (int pixel = Loaded::PIXELS - 1; pixel >= 0; --pixel) {
                const Compared<T> sample = run.sample(pixel, c);
                if ((is_whole || run.includes(pixel)) &&
                    (IS_MAX ? sample >= best : sample <= best)) {
                    best = sample, first = pixel;
                }
            }
        }
        const Extreme found{best, run.x + first, first == NONE ? 0 : run.y + 1u};
        if (found.beats(*this)) *this = found;
    }

    // One word that is larger for a better extreme, and 0 for none: 32 bits of the value, above
    // the complement of the pixel's number.
    LUMAT_INLINE u64 packed(u32 width) const {
        u32 bits;
        if constexpr (is_float<T>) {
            // The addition turns -0 into 0.
            bits = reversed_if_negative(__float_as_uint(value + 0.0f));
        } else {
            bits = value;
        }
        return row == 0 ? 0 : u64(bits ^ ORDER) << 32 | ~((row - 1) * width + x);
    }
    static LUMAT_INLINE Extreme unpacked(u64 word, u32 width) {
        if (word == 0) return {};
        const u32 bits = u32(word >> 32) ^ ORDER, number = ~u32(word);
        Extreme extreme{Compared<T>(int(bits)), number % width, number / width + 1};
        if constexpr (is_float<T>) extreme.value = __uint_as_float(reversed_if_negative(bits));
        return extreme;
    }

  private:
    // Turns the order of signed integers into that of unsigned ones, with the best on top.
    static constexpr u32 ORDER = IS_MAX ? 0x80000000 : 0x7fffffff;
    static constexpr u32 NONE = 0xff;
};

template <class T, int C> struct alignas(8) Extremes {
    Extreme<T, false> lows[C];
    Extreme<T, true> highs[C];

    LUMAT_INLINE Extremes operator+(Extremes other) const {
#pragma unroll
        for (int c = 0; c < C; ++c) {
            other.lows[c] = lows[c] + other.lows[c];
            other.highs[c] = highs[c] + other.highs[c];
        }
        return other;
    }
};

// With `stretches`, the result is that of write_stretch for all channels together. PACKS lets
// blocks combine with atomics, for samples of up to 32 bits and fewer than 2^32 pixels.
template <class P, bool MASKED, int THREADS, bool PACKS>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    min_max(Image<const P> image, Image<const P> other, Mask mask, Tally* tally, Image<f64> parts,
            Image<f64> result, bool stretches, f64 span) {
    constexpr int C = P::CHANNELS;
    Extremes<typename P::Sample, C> found = {};
    for_each_run<MASKED, THREADS>(image, other, mask, [&](const auto& run) {
        const auto add = [&](bool is_whole) {
#pragma unroll
            for (int c = 0; c < C; ++c) {
                found.lows[c].add(run, c, is_whole);
                found.highs[c].add(run, c, is_whole);
            }
        };
        // Leaving pixels out would double the work.
        if (!MASKED && run.inside == (1u << run.PIXELS) - 1) return add(true);
        add(false);
    });
    if constexpr (PACKS) {
        TallyWords<2 * C, true> words;
#pragma unroll
        for (int c = 0; c < C; ++c) {
            words[c] = found.lows[c].packed(image.width);
            words[C + c] = found.highs[c].packed(image.width);
        }
        if (!combine_grid<THREADS>(words, tally, parts)) return;
#pragma unroll
        for (int c = 0; c < C; ++c) {
            found.lows[c] = found.lows[c].unpacked(words[c], image.width);
            found.highs[c] = found.highs[c].unpacked(words[C + c], image.width);
        }
    } else if (!combine_grid<THREADS>(found, tally, parts)) {
        return;
    }
    if (stretches) {
#pragma unroll
        for (int c = 1; c < C; ++c) {
            found.lows[0] = found.lows[0] + found.lows[c];
            found.highs[0] = found.highs[0] + found.highs[c];
        }
        return write_stretch(found.lows[0].value, found.highs[0].value, span, result);
    }
    const auto write = [&](int index, auto extreme) {
        result.at(index, 0) = extreme.value;
        result.at(2 * (C + index), 0) = extreme.row == 0 ? -1 : int(extreme.x);
        result.at(2 * (C + index) + 1, 0) = int(extreme.row - 1);
    };
#pragma unroll
    for (int c = 0; c < C; ++c) write(c, found.lows[c]), write(C + c, found.highs[c]);
}

} // namespace lumat
