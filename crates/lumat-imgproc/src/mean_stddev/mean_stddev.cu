// The mean and standard deviation of each channel, in one launch. totals.rs has the same formulas.
//
// A thread sums runs of 16 bytes a channel, a grid's width apart. A block reduces its threads, and
// the last block to finish makes the result. Memory limits it, and then the latency of that ending.

#include "lumat/image.cuh"
#include "lumat/reduce.cuh"
#include "lumat/rows.cuh"

namespace lumat {

// Saying how few blocks share a multiprocessor lets the compiler spend registers on loads in
// flight.
constexpr int RESIDENT_BLOCKS = 2;

using Mask = Image<const Pixel<u8, 1>>;

// A run of pixels as it lies in memory.
template <class P, bool MASKED> struct MaskedRun {
    using T = typename P::Sample;
    static constexpr int PIXELS = 16 / sizeof(T);

    Words<PIXELS * sizeof(P)> bytes;
    Words<PIXELS> mask;
    // A bit for each pixel that lies within the image.
    u32 inside;

    LUMAT_INLINE T sample(int pixel, int c) const {
        return sample_in<T>(bytes.words, pixel * P::CHANNELS + c);
    }
    LUMAT_INLINE bool includes(int pixel) const {
        return (inside >> pixel & 1) && (!MASKED || sample_in<u8>(mask.words, pixel) != 0);
    }

    // For 8 bits: channel c of four pixels, with a byte for each.
    LUMAT_INLINE u32 samples_of_four(int group, int c) const {
        if constexpr (P::CHANNELS == 1) return bytes.words[group];
        const auto pair = [&](int pixel) {
            const int first = (4 * group + pixel) * P::CHANNELS + c, second = first + P::CHANNELS;
            const int selector = first % 4 | (4 + second % 4) << 4;
            return __byte_perm(bytes.words[first / 4], bytes.words[second / 4], selector);
        };
        return __byte_perm(pair(0), pair(2), 0x5410);
    }
    // For 8 bits: 1 in the byte of each of four pixels that is included.
    LUMAT_INLINE u32 included_of_four(int group) const {
        // The product has bit i of the four at the bottom of byte i.
        const u32 ones = (inside >> 4 * group & 15) * 0x00204081 & 0x01010101;
        return MASKED ? ones & __vcmpne4(mask.words[group], 0) : ones;
    }
};

// Calls `add` with each of this thread's runs.
template <bool MASKED, int THREADS, class P, class Add>
LUMAT_INLINE void for_each_run(Image<const P> image, Mask mask, Add add) {
    using Loaded = MaskedRun<P, MASKED>;
    constexpr int N = Loaded::PIXELS, SIZE = sizeof(P), IN_FLIGHT = 4 / P::CHANNELS;
    // Where neither the order nor the channels matter, runs are the aligned vectors that a row
    // touches. That spares shifting them, during which no further load would be issued.
    constexpr bool ALIGNS = P::CHANNELS == 1 && !MASKED && !is_float<typename P::Sample>;
    const bool is_skewed = ALIGNS && (u64(image.data) | image.pitch) % 16 != 0;
    const u32 per_row = (image.width + N - 1) / N + is_skewed, threads = gridDim.x * THREADS;
    const u32 first = blockIdx.x * THREADS + threadIdx.x;
    const int rows_ahead = threads / per_row, pixels_ahead = threads % per_row * N;
    int x = first % per_row * N, y = first / per_row;
    wait_for_earlier_kernels();
    while (y < image.height) {
        Loaded runs[IN_FLIGHT];
#pragma unroll
        for (Loaded& run : runs) {
            const u8* const row = reinterpret_cast<const u8*>(image.row(y));
            const int start = ALIGNS ? x - (int(u64(row)) & 15) / SIZE : x;
            const int count = y < image.height ? ::max(::min(image.width - start, N), 0) : 0;
            run.inside = ((1u << count) - 1) & ~0u << ::max(-start, 0);
            if constexpr (ALIGNS) {
                Vector<16> vector = {};
                if (count > 0) vector = load_vector<16>(row + start * SIZE);
                run.bytes = {{vector.words[0], vector.words[1], vector.words[2], vector.words[3]}};
            } else {
                run.bytes = load_words<N * SIZE>(row + x * SIZE, count * SIZE);
            }
            if constexpr (MASKED) {
                run.mask = load_words<N>(reinterpret_cast<const u8*>(mask.row(y)) + x, count);
            }
            x += pixels_ahead;
            y += rows_ahead;
            if (x >= int(per_row * N)) x -= per_row * N, ++y;
        }
#pragma unroll
        for (const Loaded& run : runs) add(run);
    }
}

// Exact sums. Each word adds by itself, so blocks can add theirs with atomics in any order.
template <class P, bool MASKED> struct IntegerSums {
    using T = typename P::Sample;
    static constexpr int C = P::CHANNELS;
    // The squares of 32-bit samples are summed in two halves.
    static constexpr bool IS_WIDE = sizeof(T) == 4;
    static constexpr int SUM = 0, LOW = C, HIGH = 2 * C, COUNT = (IS_WIDE ? 3 : 2) * C;
    static constexpr int WORDS = COUNT + MASKED;

    u64 words[WORDS];

    LUMAT_INLINE IntegerSums operator+(IntegerSums other) const {
#pragma unroll
        for (int index = 0; index < WORDS; ++index) other.words[index] += words[index];
        return other;
    }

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
        // squares - pivot * (sum + rest), in 128 bits.
        const u64 squares = words[LOW + c] + (high << 32), product = u64(pivot) * u64(sum + rest);
        const u64 top = (high >> 32) + (squares < words[LOW + c]) - __mul64hi(pivot, sum + rest) -
                        (squares < product);
        const f64 moved = f64(top) * 0x1p64 + f64(squares - product), offset = f64(rest) / count;
        result.at(c, 0) = mean;
        result.at(c, 1) = sqrt(moved / count - offset * offset);
    }
};

template <class Sums> struct Tally {
    u32 arrivals;
    Sums sums;
};

template <class P, bool MASKED, int THREADS>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mean_stddev_of_integers(Image<const P> image, Mask mask, Tally<IntegerSums<P, MASKED>>* tally,
                            Image<f64> result) {
    using Sums = IntegerSums<P, MASKED>;
    Sums sums = {};
    for_each_run<MASKED, THREADS>(image, mask, [&](const auto& run) {
        if constexpr (sizeof(typename P::Sample) == 1) {
            sums.add_bytes(run);
        } else {
            sums.add_pixels(run);
        }
    });
    sums = block_reduce<THREADS>(sums);
    if (threadIdx.x != 0) return;
#pragma unroll
    for (int index = 0; index < Sums::WORDS; ++index) {
        atomicAdd(&tally->sums.words[index], sums.words[index]);
    }
    if (!arrives_last(&tally->arrivals)) return;
    sums = load_fresh(&tally->sums);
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
    for_each_run<MASKED, THREADS>(image, mask, [&](const auto& run) {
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

// Float sums depend on their order, so each block leaves its own in a row of `parts`. There are no
// more blocks than a block has threads.
template <class P, bool MASKED, int THREADS>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    mean_stddev_of_floats(Image<const P> image, Mask mask, u32* arrivals, Image<f64> parts,
                          Image<f64> result) {
    using Part = Moments<P::CHANNELS>;
    const auto part = [&](int block) { return reinterpret_cast<Part*>(parts.row(block)); };
    const Part own = block_reduce<THREADS>(moments_of_thread<MASKED, THREADS>(image, mask));
    if (threadIdx.x == 0) *part(blockIdx.x) = own;
    if (!__syncthreads_or(threadIdx.x == 0 && arrives_last(arrivals))) return;

    const Part whole =
        block_reduce<THREADS>(threadIdx.x < gridDim.x ? load_fresh(part(threadIdx.x)) : Part{});
    if (threadIdx.x != 0) return;
#pragma unroll
    for (int c = 0; c < P::CHANNELS; ++c) {
        const f64 variance = whole.spread[c] / fmax(whole.count, 1.0);
        result.at(c, 0) = whole.mean[c];
        result.at(c, 1) = variance < 0 ? 0 : sqrt(variance);
    }
}

} // namespace lumat
