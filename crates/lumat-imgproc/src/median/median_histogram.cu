// The median of a large window. A lane takes one column of pixels, and has a histogram of 256 bins
// in shared memory. Updating it limits both schedules.
#pragma once

#include "lumat/reduce.cuh"
#include "lumat/window.cuh"

namespace lumat {

// Counts have 16 bits, and each lane keeps to a bank of its own.
struct LaneHistogram {
    static constexpr int BINS = 256, WORDS = BINS / 2;
    u32* words;

    // These two shuffle, so all lanes call them together.
    static LUMAT_INLINE LaneHistogram of_lane() {
        return {reinterpret_cast<u32*>(warp_memory()) + lane()};
    }
    static LUMAT_INLINE u32* after() {
        return reinterpret_cast<u32*>(warp_memory()) + WORDS * WARP;
    }

    LUMAT_INLINE void clear() const {
#pragma unroll 16
        for (int word = 0; word < WORDS; ++word) words[word * WARP] = 0;
    }
    // Unlike a load and a store, an atomic is not waited for.
    LUMAT_INLINE void add(u32 bin, int count) const {
        atomicAdd(words + bin / 2 * WARP, u32(count) << (bin % 2 * 16));
    }
    LUMAT_INLINE int operator[](u32 bin) const {
        return words[bin / 2 * WARP] >> (bin % 2 * 16) & 0xffff;
    }
};

// For u8: the windows slide down a tile. All but 31 columns of a window are common to the warp and
// counted once, so the cost hardly grows past that width.
template <class In, class Out> struct MedianSliding : Schedule {
    static constexpr int BINS = LaneHistogram::BINS, OWN_COLUMNS = WARP - 1;
    Bordered<In> input;
    int width, height, rows;

    // What follows the lanes' histograms; the host knows its size.
    struct Shared {
        // Common samples that have entered and left, apart, since adding 1 is the fastest atomic.
        u32 counts[2][BINS];
        // How many common samples lie below each bin.
        u16 below[BINS + 8];
        // The other samples of the entering and the leaving row.
        u8 own[2][2 * WARP];
    };

    static LUMAT_INLINE void accumulate(Shared& shared) {
        constexpr int EACH = BINS / WARP;
        u32 sums[EACH], sum = 0;
#pragma unroll
        for (int index = 0; index < EACH; ++index) {
            const int bin = lane() * EACH + index;
            sums[index] = sum += shared.counts[0][bin] - shared.counts[1][bin];
        }
        sum = warp_running_sum(sum);
#pragma unroll
        for (int index = 0; index < EACH; ++index)
            shared.below[lane() * EACH + index + 1] = sum - sums[EACH - 1] + sums[index];
        __syncwarp();
    }

    template <class Source>
    LUMAT_INLINE void filter(Place corner, const Source& taps, int channel, In* results) const {
        const auto histogram = LaneHistogram::of_lane();
        u32* const shared_words = LaneHistogram::after();
        auto& shared = *static_cast<Shared*>(__builtin_assume_aligned(shared_words, 16));
        const int own = ::min(width, OWN_COLUMNS), rank = width * height / 2;
        const int steps = height - 1 + ::min(rows, corner.height - corner.y);
        histogram.clear();
        for (int word = lane(); word < sizeof(Shared) / 4; word += WARP) shared_words[word] = 0;
        int median = 0, own_below = 0;
        for (int step = 0; step < steps; ++step) {
            const int y = corner.y - height / 2 + step;
            const bool leaves = step >= height;
            const int entering = fold(y, input.height, input.mode);
            const int leaving = leaves ? fold(y - height, input.height, input.mode) : -1;
            __syncwarp();
#pragma unroll 1
            for (int index = lane(); index < width + WARP - 1; index += WARP) {
                const int x = fold(corner.x - width / 2 + index, input.width, input.mode);
                const auto sample = [&](int row) {
                    const In pixel = (x | row) < 0 ? input.value : In(taps.pixel(x, row));
                    u32 chosen = pixel[0];
#pragma unroll
                    for (int c = 1; c < In::CHANNELS; ++c)
                        chosen = c == channel ? pixel[c] : chosen;
                    return chosen;
                };
                const u32 samples[2] = {sample(entering), sample(leaving)};
                if (index >= own && index < width) {
                    atomicAdd(&shared.counts[0][samples[0]], 1);
                    if (leaves) atomicAdd(&shared.counts[1][samples[1]], 1);
                } else {
                    const int place = index < own ? index : index - width + own;
                    shared.own[0][place] = samples[0];
                    shared.own[1][place] = samples[1];
                }
            }
            __syncwarp();
            const auto count = [&](const u8* samples, int change) {
#pragma unroll 8
                for (int index = 0; index < own; ++index) {
                    const int sample = samples[lane() + index];
                    histogram.add(sample, change);
                    if (sample < median) own_below += change;
                }
            };
            if (leaves) count(shared.own[1], -1);
            count(shared.own[0], 1);
            if (step < height - 1) continue;
            if (width > own) accumulate(shared);
            while (own_below + shared.below[median] > rank) own_below -= histogram[--median];
            while (own_below + histogram[median] + shared.below[median + 1] <= rank)
                own_below += histogram[median++];
            results[(step - height + 1) * WARP + lane()][channel] = median;
        }
        __syncwarp();
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        In* const results = reinterpret_cast<In*>(LaneHistogram::after() + sizeof(Shared) / 4);
#pragma unroll 1
        for (int c = 0; c < In::CHANNELS; ++c) filter(corner, taps, c, results);
        for (int y = 0; y < ::min(rows, corner.height - corner.y); ++y)
            finish(Run<In, 1>{{results[y * WARP + lane()]}}, corner.moved(lane(), y));
    }
};

// For u16 and i32: each pass over the window finds one byte of its median, from the top.
template <class In, class Out> struct MedianByBytes : Schedule {
    using T = typename In::Sample;
    static constexpr u32 SIGN = is_unsigned<T> ? 0 : 1u << 31;
    Bordered<In> input;
    int width, height;

    template <class Source> LUMAT_INLINE T select(Place at, const Source& taps, int channel) const {
        const auto histogram = LaneHistogram::of_lane();
        const int left = at.x - width / 2, top = at.y - height / 2;
        const bool is_inside = __all_sync(ALL_LANES, left >= 0 && left + width <= input.width);
        u32 rank = width * height / 2, found = 0;
#pragma unroll 1
        for (int shift = 8 * sizeof(T) - 8; shift >= 0; shift -= 8) {
            const auto count = [&](In pixel) {
                const u32 bin = (u32(pixel[channel]) ^ SIGN ^ found) >> shift;
                if (bin < LaneHistogram::BINS) histogram.add(bin, 1);
            };
            histogram.clear();
#pragma unroll 1
            for (int y = top; y < top + height; ++y) {
                const int row = fold(y, input.height, input.mode);
                int x = left;
                if (is_inside && row >= 0) {
                    constexpr int BATCH = 4;
                    for (; x + BATCH <= left + width; x += BATCH) {
                        const auto run = each_pixel<BATCH>(
                            [&](int index) { return taps.pixel(x + index, row); });
#pragma unroll
                        for (int index = 0; index < BATCH; ++index) count(run[index]);
                    }
                }
#pragma unroll 1
                for (; x < left + width; ++x) count(input.pixel(taps, x, row < 0 ? y : row));
            }
            found |= bin_of(histogram, rank) << shift;
        }
        return found ^ SIGN;
    }

    // The bin that holds `rank`, which becomes the rank within that bin.
    static LUMAT_INLINE u32 bin_of(LaneHistogram histogram, u32& rank) {
        constexpr int GROUP = 16;
        u32 bin = 0, below = 0, sums = 0;
#pragma unroll 1
        for (int first = 0; first < LaneHistogram::BINS; first += GROUP) {
            const u32 total = (sums & 0xffff) + (sums >> 16);
            if (total <= rank) bin = first, below = total;
#pragma unroll
            for (int word = 0; word < GROUP / 2; ++word)
                sums += histogram.words[(first / 2 + word) * WARP];
        }
        for (rank -= below; rank >= histogram[bin]; ++bin) rank -= histogram[bin];
        return bin;
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane(), 0);
        finish(Run<In, 1>{{each_channel<In>([&](int c) { return select(at, taps, c); })}}, at);
    }
};

} // namespace lumat
