// Sums and norms: one term of each sample, added up for each channel, in one launch.
// reduction.cuh says how the work is shared out, and what limits it.

#include "reduction.cuh"

namespace lumat {

// In the order of the host's `Term`.
enum Term : int { VALUE, MAGNITUDE, SQUARE, NONZERO, LARGEST };

template <int C> struct FloatSums {
    f64 sums[C];

    LUMAT_INLINE f64& operator[](int c) { return sums[c]; }
    LUMAT_INLINE f64 operator[](int c) const { return sums[c]; }

    LUMAT_INLINE FloatSums operator+(FloatSums later) const {
#pragma unroll
        for (int c = 0; c < C; ++c) later[c] += sums[c];
        return later;
    }
};

// The distance between each two of four 8-bit samples of type T.
template <class T> LUMAT_INLINE u32 distances_of_four(u32 a, u32 b) {
    constexpr u32 SIGNS = is_unsigned<T> ? 0 : 0x80808080;
    return byte_distances(a ^ SIGNS, b ^ SIGNS);
}

// With PAIRED, the terms are those of the difference from a second image.
template <class P, bool MASKED, int THREADS, int TERM, bool PAIRED> struct TermSums {
    using T = typename P::Sample;
    using Loaded = MaskedRun<P, MASKED>;
    static constexpr int C = P::CHANNELS;
    static constexpr bool ADDS_FLOATS = is_float<T> && TERM <= SQUARE;
    // The squares of 32-bit samples are summed in two halves.
    static constexpr bool IS_WIDE = is_same<T, i32> && TERM == SQUARE;

    // The largest magnitude of floats is kept as the bits of an f64, which sort alike, NaN on top.
    TypeIf<ADDS_FLOATS, FloatSums<C>, TallyWords<(IS_WIDE ? 2 : 1) * C, TERM == LARGEST>> totals;

    LUMAT_INLINE void add_bytes(const Loaded& run, int c) {
        int sum = 0;
        // The upper byte of each half is the complement of the largest so far.
        u32 complements = ~0u;
#pragma unroll
        for (int group = 0; group < 4; ++group) {
            const u32 ones = run.included_of_four(group);
            u32 four = run.samples_of_four(group, c);
            if constexpr (TERM != VALUE && (PAIRED || !is_unsigned<T>)) {
                four = distances_of_four<T>(four, PAIRED ? run.other.samples_of_four(group, c) : 0);
            }
            const u32 kept = four & ones * 0xff;
            if (TERM == VALUE) sum = dot_of_four<T>(four, ones, sum);
            if (TERM == MAGNITUDE) sum = dot_of_four<u8>(four, ones, sum);
            if (TERM == SQUARE) sum = dot_of_four<u8>(four, kept, sum);
            if (TERM == NONZERO) sum = dot_of_four<u8>(nonzero_bytes(four), ones, sum);
            complements =
                extreme_halves<false>(complements, extreme_halves<false>(~kept, ~kept << 8));
        }
        const u64 largest = ~::min(complements, complements << 16) >> 24;
        totals[c] = TERM == LARGEST ? ::max(totals[c], largest) : totals[c] + sum;
    }

    LUMAT_INLINE void add_pixels(const Loaded& run, int c) {
#pragma unroll
        for (int pixel = 0; pixel < Loaded::PIXELS; ++pixel) {
            const bool is_included = run.includes(pixel);
            const Compared<T> own = is_included ? run.sample(pixel, c) : 0;
            const Compared<T> other = PAIRED && is_included ? run.other.sample(pixel, c) : 0;
            if constexpr (TERM == NONZERO) {
                totals[c] += own != 0;
            } else if constexpr (is_float<T>) {
                const f64 value = PAIRED ? own - other : own;
                if constexpr (TERM == LARGEST) {
                    totals[c] = ::max(totals[c], u64(__double_as_longlong(value)) << 1 >> 1);
                } else {
                    totals[c] += TERM == VALUE    ? value
                                 : TERM == SQUARE ? value * value
                                                  : fabs(value);
                }
            } else {
                const u64 size = u32(::max(own, other)) - u32(::min(own, other));
                if (TERM == VALUE) totals[c] += own;
                if (TERM == MAGNITUDE) totals[c] += size;
                if (TERM == SQUARE) totals[c] += u32(size * size);
                if constexpr (IS_WIDE) totals[C + c] += size * size >> 32;
                if (TERM == LARGEST) totals[c] = ::max(u32(totals[c]), u32(size));
            }
        }
    }

    // True for the one thread that then holds the totals of the whole image.
    LUMAT_INLINE bool measure(Image<const P> image, Image<const P> other, Mask mask, Tally* tally,
                              Image<f64> parts) {
        for_each_run<MASKED, THREADS, PAIRED>(image, other, mask, [&](const Loaded& run) {
#pragma unroll
            for (int c = 0; c < C; ++c) {
                if constexpr (sizeof(T) == 1) {
                    add_bytes(run, c);
                } else {
                    add_pixels(run, c);
                }
            }
        });
        return combine_grid<THREADS>(totals, tally, parts);
    }

    // The total of the channels from `first` to before `end`.
    LUMAT_INLINE f64 total(int first, int end) const {
        TypeIf<ADDS_FLOATS, f64, Int128> sum = {};
        u64 largest = 0;
#pragma unroll
        for (int c = first; c < end; ++c) {
            if constexpr (ADDS_FLOATS) {
                sum += totals[c];
            } else {
                sum = sum + (TERM == VALUE ? Int128(i64(totals[c])) : Int128(totals[c], 0));
                if constexpr (IS_WIDE) sum = sum + Int128(totals[C + c] << 32, totals[C + c] >> 32);
                largest = ::max(largest, totals[c]);
            }
        }
        return TERM != LARGEST ? f64(sum) : is_float<T> ? __longlong_as_double(largest) : largest;
    }
};

// In the order of the host's `Ending`.
enum SumEnding : int { EACH_CHANNEL, NORM, STRETCH };

template <class P, bool MASKED, int THREADS, int TERM, bool PAIRED>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    sum_terms(Image<const P> image, Image<const P> other, Mask mask, Tally* tally, Image<f64> parts,
              Image<f64> result, int ending, bool takes_root, f64 span) {
    TermSums<P, MASKED, THREADS, TERM, PAIRED> sums = {};
    if (!sums.measure(image, other, mask, tally, parts)) return;
    if (ending == EACH_CHANNEL) {
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) result.at(c, 0) = sums.total(c, c + 1);
        return;
    }
    const f64 whole = sums.total(0, P::CHANNELS), norm = takes_root ? sqrt(whole) : whole;
    if (ending == NORM) {
        result.at(0, 0) = norm;
    } else {
        write_stretch(0, norm, span, result);
    }
}

} // namespace lumat
