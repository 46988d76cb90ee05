// Counting samples into bins, for the whole image or for each of its tiles, in one launch.
//
// A thread takes runs of 16 bytes a channel. A block counts in shared memory, where each lane has
// its own copy of the bins as far as they fit, so that no two meet in a bank. Blocks add their
// counts to the tile's tally, and the last to arrive goes on to use it. Shared atomics limit the
// speed.
#pragma once

#include "lumat/image.cuh"
#include "lumat/reduce.cuh"
#include "lumat/window.cuh"

namespace lumat {

constexpr int COUNT_THREADS = 1024;
constexpr int SHARED_COUNTS = 8192;

using CountMask = Image<const Pixel<u8, 1>>;

// The blocks of a tile are neighbours in the grid.
struct Tiling {
    int width, height, across, down, blocks;

    LUMAT_INLINE int tile() const { return blockIdx.x / blocks; }
};

// A bin for each value of a type of 8 or 16 bits, in their order.
template <class T> struct Levels {
    static constexpr int COUNT = 1 << 8 * sizeof(T);

    LUMAT_INLINE int count() const { return COUNT; }
    LUMAT_INLINE int operator()(T sample) const { return sample - LOWEST<T>; }
};

// One tile's counts, channel after channel, and then the number of its blocks that have added
// theirs.
struct Tally {
    u32* counts;
    int bins;

    LUMAT_INLINE u32 at(int channel, int bin) const {
        return __ldcg(counts + channel * bins + bin);
    }
};

// Calls `add` with each pixel of this thread, in its block's tile.
template <bool MASKED, class P, class Add>
LUMAT_INLINE void for_each_counted(Image<const P> image, CountMask mask, Tiling tiling, Add add) {
    using T = typename P::Sample;
    constexpr int N = 16 / sizeof(T), IN_FLIGHT = P::CHANNELS == 1 && !MASKED ? 4 : 1;
    const int left = tiling.tile() % tiling.across * tiling.width;
    const int top = tiling.tile() / tiling.across * tiling.height;
    const int inside = clamp_from_zero(image.width - left, tiling.width);
    const u32 first = blockIdx.x % tiling.blocks * COUNT_THREADS + threadIdx.x;
    const u32 threads = tiling.blocks * COUNT_THREADS;
    // Tiles that stick out of the image count its reflection.
    const auto row_of = [&](int y) { return fold(top + y, image.height, REFLECT_101); };

    const u32 per_row = (inside + N - 1) / N, runs = per_row * tiling.height;
    for (u64 start = first; start < runs; start += IN_FLIGHT * threads) {
        Words<N * sizeof(P)> bytes[IN_FLIGHT];
        Words<N> chosen[IN_FLIGHT];
        int counts[IN_FLIGHT];
#pragma unroll
        for (int step = 0; step < IN_FLIGHT; ++step) {
            const bool exists = start + step * threads < runs;
            const u32 run = exists ? start + step * threads : 0;
            const int x = run % per_row * N, y = row_of(run / per_row);
            counts[step] = exists ? inside - x : 0;
            const auto* const pixels = reinterpret_cast<const u8*>(image.row(y) + left + x);
            bytes[step] =
                load_words<N * sizeof(P)>(pixels, ::min(counts[step], N) * int(sizeof(P)));
            if constexpr (MASKED) {
                chosen[step] = load_words<N>(&mask.at(left + x, y)[0], counts[step]);
            }
        }
#pragma unroll
        for (int step = 0; step < IN_FLIGHT; ++step) {
            const auto add_first = [&](int count) {
#pragma unroll
                for (int index = 0; index < N; ++index) {
                    if (index >= count) continue;
                    if (MASKED && !sample_in<u8>(chosen[step].words, index)) continue;
                    add(each_channel<P>([&](int c) {
                        return sample_in<T>(bytes[step].words, index * P::CHANNELS + c);
                    }));
                }
            };
            // With a constant count, whole runs need no test for each pixel.
            if (sizeof(T) == 1 && counts[step] >= N) {
                add_first(N);
            } else if (counts[step] > 0) {
                add_first(counts[step]);
            }
        }
    }
    const u32 outside = tiling.width - inside;
    for (u64 index = first; index < u64(outside) * tiling.height; index += threads) {
        const int x = fold(left + inside + u32(index) % outside, image.width, REFLECT_101);
        add(image.at(x, row_of(u32(index) / outside)));
    }
}

// Counts this block's share. `bin_of` gives a sample's bin, or -1. In the last block of each tile
// this gives the tile's tally, and in the others one with no counts.
template <bool MASKED, class P, class Bins>
LUMAT_INLINE Tally count_tile(Image<const P> image, CountMask mask, Tiling tiling, Bins bin_of,
                              u32* tallies) {
    __shared__ u32 shared[SHARED_COUNTS];
    __shared__ bool is_last;
    const int bins = bin_of.count(), entries = P::CHANNELS * bins;
    u32* const counts = tallies + u64(tiling.tile()) * (entries + 1);
    if (entries <= SHARED_COUNTS) {
        int copies = WARP;
        while (copies * entries > SHARED_COUNTS) copies /= 2;
        for (int index = threadIdx.x; index < SHARED_COUNTS; index += COUNT_THREADS)
            shared[index] = 0;
        __syncthreads();
        wait_for_earlier_kernels();
        u32* const own = shared + (lane() & (copies - 1));
        for_each_counted<MASKED>(image, mask, tiling, [&](P pixel) {
#pragma unroll
            for (int c = 0; c < P::CHANNELS; ++c) {
                const int bin = bin_of(pixel[c]);
                if (bin >= 0) atomicAdd(own + (c * bins + bin) * copies, 1u);
            }
        });
        __syncthreads();
        for (int entry = threadIdx.x; entry < entries; entry += COUNT_THREADS) {
            u32 sum = 0;
            // Each lane starts at another copy, and so in another bank.
            for (int copy = 0; copy < copies; ++copy) {
                sum += shared[entry * copies + ((copy + entry) & (copies - 1))];
            }
            if (sum) atomicAdd(counts + entry, sum);
        }
    } else {
        wait_for_earlier_kernels();
        // Repeats are added together, or a flat image would queue at one address.
        int latest[P::CHANNELS] = {};
        u32 repeats[P::CHANNELS] = {};
        const auto flush = [&](int c) {
            if (repeats[c] && latest[c] >= 0) atomicAdd(counts + c * bins + latest[c], repeats[c]);
        };
        for_each_counted<MASKED>(image, mask, tiling, [&](P pixel) {
#pragma unroll
            for (int c = 0; c < P::CHANNELS; ++c) {
                const int bin = bin_of(pixel[c]);
                if (bin != latest[c]) flush(c), latest[c] = bin, repeats[c] = 0;
                ++repeats[c];
            }
        });
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) flush(c);
    }
    __syncthreads();
    if (threadIdx.x == 0) is_last = arrives_last(counts + entries, tiling.blocks);
    __syncthreads();
    return {is_last ? counts : nullptr, bins};
}

} // namespace lumat
