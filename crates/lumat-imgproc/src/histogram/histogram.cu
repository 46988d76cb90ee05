// The histogram itself. bins.rs has the same formulas.

#include "count.cuh"

namespace lumat {

// Bins of one width, or between `edges` if there are any.
struct BinRule {
    f64 low, end, scale, offset;
    i64 count;
};

struct Bins {
    BinRule rule;
    const f64* edges;

    LUMAT_INLINE int count() const { return rule.count; }

    template <class T> LUMAT_INLINE int operator()(T sample) const {
        const f64 value = to_f64(sample);
        if (!(value >= rule.low && value < rule.end)) return -1;
        if (!edges) return clamp_from_zero(int(value * rule.scale + rule.offset), count() - 1);
        int first = 0;
        for (int length = count(); length > 1; length -= length / 2) {
            if (__ldg(edges + first + length / 2) <= value) first += length / 2;
        }
        return first;
    }
};

template <class P, bool MASKED>
__global__ void __launch_bounds__(COUNT_THREADS)
    histogram(Image<const P> image, CountMask mask, Tiling tiling, u32* tallies, BinRule rule,
              const f64* edges, f64* result) {
    using T = typename P::Sample;
    const Bins bins{rule, edges};
    const int entries = P::CHANNELS * bins.count();
    if constexpr (sizeof(T) == 1) {
        // It is cheaper to count each value, and to sort the 256 counts into bins.
        const Tally tally = count_tile<MASKED>(image, mask, tiling, Levels<T>{}, tallies);
        if (!tally.counts) return;
        const int c = threadIdx.x / 256, level = threadIdx.x % 256;
        const u32 count = c < P::CHANNELS ? tally.at(c, level) : 0;
        for (int entry = threadIdx.x; entry < entries; entry += COUNT_THREADS) result[entry] = 0;
        const int bin = bins(level + LOWEST<T>);
        __syncthreads();
        if (count && bin >= 0) atomicAdd(result + c * bins.count() + bin, f64(count));
    } else {
        const Tally tally = count_tile<MASKED>(image, mask, tiling, bins, tallies);
        if (!tally.counts) return;
        for (int entry = threadIdx.x; entry < entries; entry += COUNT_THREADS) {
            result[entry] = tally.at(0, entry);
        }
    }
}

} // namespace lumat
