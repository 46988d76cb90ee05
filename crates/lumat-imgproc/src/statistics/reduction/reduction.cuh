// What the statistics' kernels share: reading runs under a mask, and combining a grid's threads.
//
// A thread summarises runs of 16 bytes a channel, a grid's width apart. A block reduces its
// threads, and the last block to finish makes the result. Memory limits it, and then the latency of
// that ending.
#pragma once

#include "lumat/image.cuh"
#include "lumat/reduce.cuh"
#include "lumat/rows.cuh"

namespace lumat {

// Saying how few blocks share a multiprocessor lets the compiler spend registers on loads in
// flight.
constexpr int RESIDENT_BLOCKS = 2;

using Mask = Image<const Pixel<u8, 1>>;

template <bool IS_FIRST, class First, class Second> struct TypeChoice {
    using Type = First;
};
template <class First, class Second> struct TypeChoice<false, First, Second> {
    using Type = Second;
};
template <bool IS_FIRST, class First, class Second>
using TypeIf = typename TypeChoice<IS_FIRST, First, Second>::Type;

// The type that samples of type T are compared in, and the largest and smallest of them.
template <class T> using Compared = TypeIf<is_float<T>, TypeIf<is_same<T, f64>, f64, f32>, int>;
template <class T, bool IS_TOP> LUMAT_INLINE Compared<T> end_of_range() {
    if constexpr (is_float<T>) {
        return __uint_as_float(IS_TOP ? 0x7f800000 : 0xff800000);
    } else {
        return IS_TOP ? HIGHEST<T> : LOWEST<T>;
    }
}

// A signed integer of 128 bits, which NVRTC 11 lacks.
struct Int128 {
    u64 low, high;

    Int128() = default;
    LUMAT_INLINE Int128(u64 low, u64 high) : low(low), high(high) {}
    LUMAT_INLINE explicit Int128(i64 value) : low(value), high(value >> 63) {}

    LUMAT_INLINE Int128 operator+(Int128 other) const {
        const u64 sum = low + other.low;
        return {sum, high + other.high + (sum < low)};
    }
    LUMAT_INLINE Int128 operator*(i64 factor) const {
        return {low * factor, __umul64hi(low, factor) + high * factor - (factor < 0 ? low : 0)};
    }
    // Equal to the host's `by_halves`.
    LUMAT_INLINE explicit operator f64() const {
        const bool is_negative = i64(high) < 0;
        const Int128 size = is_negative ? *this * -1 : *this;
        const f64 value = f64(size.high) * 0x1p64 + f64(size.low);
        return is_negative ? -value : value;
    }
};

// 1 in each byte that is not zero.
LUMAT_INLINE u32 nonzero_bytes(u32 four) {
    return (((four & 0x7f7f7f7f) + 0x7f7f7f7f) | four) >> 7 & 0x01010101;
}

// Pixels of a row as they lie in memory.
template <class P, int N> struct StoredRun {
    Words<N * sizeof(P)> bytes;

    LUMAT_INLINE void load(Image<const P> image, int x, int y, int count) {
        bytes = load_words<N * sizeof(P)>(reinterpret_cast<const u8*>(image.row(y) + x),
                                          count * sizeof(P));
    }
    LUMAT_INLINE auto sample(int pixel, int c) const {
        using T = typename P::Sample;
        const T stored = sample_in<T>(bytes.words, pixel * P::CHANNELS + c);
        if constexpr (is_same<T, f16>) {
            return to_f32(stored);
        } else {
            return Compared<T>(stored);
        }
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
};

// A run, and which of its pixels count.
template <class P, bool MASKED, int N = 16 / sizeof(typename P::Sample)>
struct MaskedRun : StoredRun<P, N> {
    static constexpr int PIXELS = N;

    // The same pixels of a second image, if there is one.
    StoredRun<P, N> other;
    StoredRun<Pixel<u8, 1>, N> mask;
    // The place of its first pixel.
    int x, y;
    // A bit for each pixel that lies within the image.
    u32 inside;

    // Gives how many pixels lie before the row's end.
    LUMAT_INLINE int place(Image<const P> image, int column, int row) {
        const int count = row < image.height ? ::max(::min(image.width - column, N), 0) : 0;
        x = column, y = row;
        inside = ((1u << count) - 1) & ~0u << ::max(-column, 0);
        return count;
    }
    template <bool PAIRED = false>
    LUMAT_INLINE void read(Image<const P> image, Mask chosen, int column, int row,
                           Image<const P> second = {}) {
        const int count = place(image, column, row);
        this->load(image, x, y, count);
        if constexpr (PAIRED) other.load(second, x, y, count);
        if constexpr (MASKED) mask.load(chosen, x, y, count);
    }

    LUMAT_INLINE bool includes(int pixel) const {
        return (inside >> pixel & 1) && (!MASKED || mask.sample(pixel, 0) != 0);
    }
    // For 8 bits: 1 in the byte of each of four pixels that is included.
    LUMAT_INLINE u32 included_of_four(int group) const {
        // The product has bit i of the four at the bottom of byte i.
        const u32 ones = (inside >> 4 * group & 15) * 0x00204081 & 0x01010101;
        return MASKED ? ones & nonzero_bytes(mask.bytes.words[group]) : ones;
    }
};

// Calls `add` with each of this thread's runs, in row order.
template <bool MASKED, int THREADS, bool PAIRED = false, class P, class Add>
LUMAT_INLINE void for_each_run(Image<const P> image, Image<const P> other, Mask mask, Add add) {
    using Loaded = MaskedRun<P, MASKED>;
    constexpr int N = Loaded::PIXELS, SIZE = sizeof(P), IN_FLIGHT = 4 / P::CHANNELS;
    // Where neither the grouping nor the channels matter, runs are the aligned vectors that a row
    // touches. That spares shifting them, during which no further load would be issued.
    constexpr bool ALIGNS = P::CHANNELS == 1 && !MASKED && !PAIRED && !is_float<typename P::Sample>;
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
            if constexpr (ALIGNS) {
                const u8* const row = reinterpret_cast<const u8*>(image.row(y));
                const int start = x - (int(u64(row)) & 15) / SIZE;
                Vector<16> vector = {};
                if (run.place(image, start, y) > 0) vector = load_vector<16>(row + start * SIZE);
                run.bytes = {{vector.words[0], vector.words[1], vector.words[2], vector.words[3]}};
            } else {
                run.template read<PAIRED>(image, mask, x, y, other);
            }
            x += pixels_ahead;
            y += rows_ahead;
            if (x >= int(per_row * N)) x -= per_row * N, ++y;
        }
#pragma unroll
        for (const Loaded& run : runs) add(run);
    }
}

// Words that each add up, or keep their largest, by themselves.
template <int COUNT, bool KEEPS_LARGEST = false> struct TallyWords {
    u64 words[COUNT];

    LUMAT_INLINE u64& operator[](int index) { return words[index]; }
    LUMAT_INLINE u64 operator[](int index) const { return words[index]; }

    LUMAT_INLINE TallyWords operator+(TallyWords other) const {
#pragma unroll
        for (int index = 0; index < COUNT; ++index) {
            const u64 own = words[index];
            other[index] = KEEPS_LARGEST ? ::max(own, other[index]) : own + other[index];
        }
        return other;
    }
};

// Zeroed memory: a counter of blocks for each row of the grid, and the words that they add to.
struct Tally {
    u32 arrivals[4];
    u64 words[14];
};

// Combines the words of all threads with atomics, as their order does not matter. True for the one
// thread that then holds the whole.
template <int THREADS, int COUNT, bool KEEPS_LARGEST>
LUMAT_INLINE bool combine_grid(TallyWords<COUNT, KEEPS_LARGEST>& own, Tally* tally, Image<f64>) {
    own = block_reduce<THREADS>(own);
    if (threadIdx.x != 0) return false;
#pragma unroll
    for (int index = 0; index < COUNT; ++index) {
        if constexpr (KEEPS_LARGEST) {
            atomicMax(&tally->words[index], own[index]);
        } else {
            atomicAdd(&tally->words[index], own[index]);
        }
    }
    if (!arrives_last(tally->arrivals)) return false;
    own = load_fresh(reinterpret_cast<TallyWords<COUNT, KEEPS_LARGEST>*>(tally->words));
    return true;
}

// Combines the summaries that thread 0 of each block along x holds, in a fixed order, through a row
// of `parts` each. There are no more of those blocks than a block has threads.
template <int THREADS, class Summary>
LUMAT_INLINE bool combine_blocks(Summary& own, Tally* tally, Image<f64> parts) {
    const auto part = [&](int block) {
        return reinterpret_cast<Summary*>(parts.row(blockIdx.y * gridDim.x + block));
    };
    if (threadIdx.x == 0) *part(blockIdx.x) = own;
    const bool is_last = threadIdx.x == 0 && arrives_last(&tally->arrivals[blockIdx.y]);
    if (!__syncthreads_or(is_last)) return false;
    own =
        block_reduce<THREADS>(threadIdx.x < gridDim.x ? load_fresh(part(threadIdx.x)) : Summary{});
    return threadIdx.x == 0;
}

// Like the other combine_grid, for any summary that is empty when zeroed.
template <int THREADS, class Summary>
LUMAT_INLINE bool combine_grid(Summary& own, Tally* tally, Image<f64> parts) {
    own = block_reduce<THREADS>(own);
    return combine_blocks<THREADS>(own, tally, parts);
}

// What `normalize` subtracts and multiplies by, to stretch `lowest..highest` over `span`.
LUMAT_INLINE void write_stretch(f64 lowest, f64 highest, f64 span, Image<f64> result) {
    result.at(0, 0) = lowest;
    result.at(1, 0) = highest - lowest > 0x1p-52 ? span / (highest - lowest) : 0;
}

} // namespace lumat
