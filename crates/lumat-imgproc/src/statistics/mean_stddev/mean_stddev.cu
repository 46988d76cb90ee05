// The mean and standard deviation of each channel, in one launch. totals.rs has the same formulas.
// reduction.cuh says how the work is shared out, and what limits it.

#include "reduction.cuh"

namespace lumat {

// Exact sums.
template <class P, bool MASKED> struct IntegerSums {
    using T = typename P::Sample;
    static constexpr int C = P::CHANNELS;
    // The squares of 32-bit samples are summed in two halves.
    static constexpr bool IS_WIDE = sizeof(T) == 4;
    static constexpr int SUM = 0, LOW = C, HIGH = 2 * C, COUNT = (IS_WIDE ? 3 : 2) * C;

    TallyWords<COUNT + MASKED> words;

    LUMAT_INLINE void add_bytes(const MaskedRun<P, MASKED>& run) {
        int sums[C] = {}, squares[C] = {};
#pragma unroll
        for (int group = 0; group < 4; ++group) {
            const u32 ones = run.included_of_four(group);
            if constexpr (MASKED) words[COUNT] += __popc(ones);
#pragma unroll
            for (int c = 0; c < C; ++c) {
                const u32 four = run.samples_of_four(group, c);
                sums[c] = dot_of_four<T>(four, ones, sums[c]);
                squares[c] = dot_of_four<T>(four, four & ones * 0xff, squares[c]);
            }
        }
#pragma unroll
        for (int c = 0; c < C; ++c) words[SUM + c] += sums[c], words[LOW + c] += u32(squares[c]);
    }

    LUMAT_INLINE void add_pixels(const MaskedRun<P, MASKED>& run) {
#pragma unroll
        for (int pixel = 0; pixel < MaskedRun<P, MASKED>::PIXELS; ++pixel) {
            const bool is_included = run.includes(pixel);
            if constexpr (MASKED) words[COUNT] += is_included;
#pragma unroll
            for (int c = 0; c < C; ++c) {
                const int sample = is_included ? run.sample(pixel, c) : 0;
                const u64 square = i64(sample) * sample;
                words[SUM + c] += sample;
                words[LOW + c] += u32(square);
                if constexpr (IS_WIDE) words[HIGH + c] += square >> 32;
            }
        }
    }

    LUMAT_INLINE void finish(int c, u64 pixels, Image<f64> result) const {
        u64 high = 0;
        if constexpr (IS_WIDE) high = words[HIGH + c];
        if constexpr (MASKED) pixels = words[COUNT];
        const f64 count = ::max(pixels, 1ull);
        const i64 sum = words[SUM + c];
        const f64 mean = f64(sum) / count;
        const i64 pivot = __double2ll_rn(mean), rest = sum - pivot * i64(pixels);
        const Int128 squares = Int128(words[LOW + c], 0) + Int128(high << 32, high >> 32);
        const f64 moved = f64(squares + Int128(sum + rest) * -pivot), offset = f64(rest) / count;
        result.at(c, 0) = mean;
        result.at(C + c, 0) = sqrt(moved / count - offset * offset);
    }
};

template <class P, bool MASKED, int THREADS>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mean_stddev_of_integers(Image<const P> image, Image<const P> other, Mask mask, Tally* tally,
                            Image<f64> parts, Image<f64> result) {
    IntegerSums<P, MASKED> sums = {};
    for_each_run<MASKED, THREADS>(image, {}, mask, [&](const auto& run) {
        if constexpr (sizeof(typename P::Sample) == 1) {
            sums.add_bytes(run);
        } else {
            sums.add_pixels(run);
        }
    });
    if (!combine_grid<THREADS>(sums.words, tally, parts)) return;
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) sums.finish(c, u64(image.width) * image.height, result);
}

// The means of floats, and their summed squared distances from them.
template <int C> struct Moments {
    f64 count, mean[C], spread[C];

    LUMAT_INLINE Moments operator+(const Moments& later) const {
        Moments both = {count + later.count};
        const f64 share = later.count / fmax(both.count, 1.0);
#pragma unroll
        for (int c = 0; c < C; ++c) {
            const f64 gap = later.mean[c] - mean[c];
            both.spread[c] = spread[c] + (later.spread[c] + gap * (gap * (count * share)));
            both.mean[c] = mean[c] + (isfinite(gap) ? gap * share : later.mean[c]);
        }
        return both;
    }
};

template <bool MASKED, int THREADS, class P>
LUMAT_INLINE Moments<P::CHANNELS> moments_of_thread(Image<const P> image, Mask mask) {
    constexpr int C = P::CHANNELS;
    // Distances from the thread's first pixel stay small, however far from zero the samples lie.
    f64 pivots[C] = {}, sums[C] = {}, squares[C] = {};
    int count = 0;
    for_each_run<MASKED, THREADS>(image, {}, mask, [&](const auto& run) {
#pragma unroll
        for (int pixel = 0; pixel < MaskedRun<P, MASKED>::PIXELS; ++pixel) {
            if (!run.includes(pixel)) continue;
#pragma unroll
            for (int c = 0; c < C; ++c) {
                const f64 sample = to_f64(run.sample(pixel, c));
                if (count == 0 && isfinite(sample)) pivots[c] = sample;
                const f64 distance = sample - pivots[c];
                sums[c] += distance;
                squares[c] = fma(distance, distance, squares[c]);
            }
            ++count;
        }
    });
    Moments<C> moments = {f64(count)};
#pragma unroll
    for (int c = 0; c < C; ++c) {
        const f64 offset = sums[c] / ::max(count, 1);
        moments.mean[c] = pivots[c] + offset;
        moments.spread[c] = squares[c] - sums[c] * offset;
    }
    return moments;
}

template <class P, bool MASKED, int THREADS>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mean_stddev_of_floats(Image<const P> image, Image<const P> other, Mask mask, Tally* tally,
                          Image<f64> parts, Image<f64> result) {
    auto whole = moments_of_thread<MASKED, THREADS>(image, mask);
    if (!combine_grid<THREADS>(whole, tally, parts)) return;
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) {
        const f64 variance = whole.spread[c] / fmax(whole.count, 1.0);
        result.at(c, 0) = whole.mean[c];
        result.at(P::CHANNELS + c, 0) = variance < 0 ? 0 : sqrt(variance);
    }
}

} // namespace lumat
