// Tables of levels that are made from a histogram: curves.rs has the same formulas. The last block
// to count does this, a warp taking a stretch of levels, 32 at a time. Latency limits it.

#include "count.cuh"
#include "lumat/reduce.cuh"

namespace lumat {

// A sum over the levels: of those before the warp's next ones, and of all.
struct Running {
    u64 before, total;

    // The sum through this lane's level, whose own part is `term`.
    LUMAT_INLINE u64 add(u64 term) {
        const u64 sum = before + warp_running_sum<u64>(term);
        before = __shfl_sync(ALL_LANES, sum, WARP - 1);
        return sum;
    }
};

LUMAT_INLINE Running running_sum(u64 own) {
    __shared__ u64 of_warp[COUNT_THREADS / WARP];
    own = warp_reduce(own);
    __syncthreads();
    if (lane() == 0) of_warp[threadIdx.x / WARP] = own;
    __syncthreads();
    const u64 whole = of_warp[lane()], warps = warp_running_sum<u64>(whole);
    return {__shfl_sync(ALL_LANES, warps - whole, threadIdx.x / WARP),
            __shfl_sync(ALL_LANES, warps, WARP - 1)};
}

// This thread's levels of one channel.
template <class T> struct Stretch {
    static constexpr int COUNT = Levels<T>::COUNT, LAST = COUNT - 1;
    static constexpr int LENGTH = (COUNT + COUNT_THREADS - 1) / COUNT_THREADS;

    Tally tally;
    int channel;

    // Calls visit(level, count) for each, in order.
    template <class Visit> LUMAT_INLINE void for_each(Visit visit) const {
        constexpr int IN_FLIGHT = LENGTH < 8 ? LENGTH : 8;
        const int first = threadIdx.x / WARP * WARP * LENGTH + lane();
        if (first >= COUNT) return;
#pragma unroll 1
        for (int start = first; start < first + WARP * LENGTH; start += WARP * IN_FLIGHT) {
            u32 counts[IN_FLIGHT];
#pragma unroll
            for (int step = 0; step < IN_FLIGHT; ++step)
                counts[step] = tally.at(channel, start + WARP * step);
#pragma unroll
            for (int step = 0; step < IN_FLIGHT; ++step) visit(start + WARP * step, counts[step]);
        }
    }

    template <class Term> LUMAT_INLINE Running sum(Term term) const {
        u64 own = 0;
        for_each([&](int level, u32 count) { own += term(level, count); });
        return running_sum(own);
    }

    // Where a level's entry is in a table, which a sample's bits number.
    static LUMAT_INLINE int place(int level) { return (level + LOWEST<T>)&LAST; }

    // A level as a sample. Floats run from 0 to 1.
    template <class Entry> static LUMAT_INLINE Entry sample(int level) {
        if constexpr (is_float<Entry>) {
            return f32(level) / f32(LAST);
        } else {
            return Entry(level + LOWEST<T>);
        }
    }
};

// The level with the highest score, the lowest of equals, for every thread.
struct Scored {
    f64 score;
    i64 level;

    LUMAT_INLINE Scored operator+(Scored other) const {
        return score > other.score || (score == other.score && level < other.level) ? *this : other;
    }
};

LUMAT_INLINE int best_level(Scored own) {
    __shared__ int best;
    __syncthreads();
    own = block_reduce<COUNT_THREADS>(own);
    if (threadIdx.x == 0) best = own.level;
    __syncthreads();
    return best;
}

LUMAT_INLINE int rounded_level(f32 level, int last) {
    return clamp_from_zero(__float2int_rn(level), last);
}

template <class P, class Entry>
__global__ void __launch_bounds__(COUNT_THREADS)
    equalize_table(Image<const P> image, CountMask mask, Tiling tiling, u32* tallies, int colors,
                   Entry* table) {
    using T = typename P::Sample;
    using Own = Stretch<T>;
    const Tally tally = count_tile<false>(image, mask, tiling, Levels<T>{}, tallies);
    if (!tally.counts) return;
    for (int c = 0; c < P::CHANNELS; ++c) {
        const Own own{tally, c};
        Scored lowest{0, 0};
        own.for_each(
            [&](int level, u32 count) { lowest = lowest + Scored{f64(count > 0), level}; });
        const i64 darkest = tally.at(c, best_level(lowest));
        Running pixels = own.sum([](int, u32 count) { return count; });
        const f32 scale = f32(Own::LAST) / f32(i64(pixels.total) - darkest);
        const bool is_kept = c >= colors || darkest == pixels.total;
        own.for_each([&](int level, u32 count) {
            const i64 sum = pixels.add(count) - darkest;
            const int result = is_kept ? level : rounded_level(f32(sum) * scale, Own::LAST);
            table[Own::place(level) * P::CHANNELS + c] = Own::template sample<Entry>(result);
        });
    }
}

// What a threshold writes on one side of its level.
struct Side {
    enum : i64 { VALUE, SAMPLE, LEVEL } kind;
    f64 value;
};

struct Sides {
    Side above, rest;
};

// Writes each channel's level, and the table that applies it, whichever is not null.
template <class P, class Entry>
__global__ void __launch_bounds__(COUNT_THREADS)
    otsu_table(Image<const P> image, CountMask mask, Tiling tiling, u32* tallies, Sides sides,
               f64* levels, Entry* table) {
    using T = typename P::Sample;
    using Own = Stretch<T>;
    const Tally tally = count_tile<false>(image, mask, tiling, Levels<T>{}, tallies);
    if (!tally.counts) return;
    for (int c = 0; c < P::CHANNELS; ++c) {
        const Own own{tally, c};
        Running pixels = own.sum([](int, u32 count) { return count; });
        Running mass = own.sum([](int level, u32 count) { return u64(level) * count; });
        Scored best{0, 0};
        own.for_each([&](int level, u32 count) {
            const u64 below = pixels.add(count), mass_below = mass.add(u64(level) * count);
            if (count == 0 || below == pixels.total) return;
            const f64 gap = f64(mass_below) * f64(pixels.total) - f64(mass.total) * f64(below);
            best = best + Scored{gap * gap / (f64(below) * f64(pixels.total - below)), level};
        });
        const int limit = best_level(best);
        if (levels && threadIdx.x == 0) levels[c] = Own::template sample<Entry>(limit);
        if (!table) continue;
        own.for_each([&](int level, u32) {
            const Side side = level > limit ? sides.above : sides.rest;
            table[Own::place(level) * P::CHANNELS + c] =
                side.kind == Side::VALUE
                    ? saturate<Entry>(side.value)
                    : Own::template sample<Entry>(side.kind == Side::SAMPLE ? level : limit);
        });
    }
}

// Writes this tile's curves into the cells that it is a corner of: see clahe.rs.
template <class P, class Entry>
__global__ void __launch_bounds__(COUNT_THREADS)
    clahe_cells(Image<const P> image, CountMask mask, Tiling tiling, u32* tallies, u32 clip,
                Entry* cells) {
    using T = typename P::Sample;
    using Own = Stretch<T>;
    const Tally tally = count_tile<false>(image, mask, tiling, Levels<T>{}, tallies);
    if (!tally.counts) return;
    const int column = tiling.tile() % tiling.across, row = tiling.tile() / tiling.across;
    const u32 area = u32(tiling.width) * tiling.height;
    const f32 scale = f32(Own::LAST) / f32(area);
    for (int c = 0; c < P::CHANNELS; ++c) {
        const Own own{tally, c};
        Running kept = own.sum([&](int, u32 count) { return ::min(count, clip); });
        const u32 excess = area - kept.total, each = excess / Own::COUNT, odd = excess % Own::COUNT;
        const u32 step = Own::COUNT / ::max(odd, 1u);
        own.for_each([&](int level, u32 count) {
            const u32 sum = kept.add(::min(count, clip));
            const u32 spread = each * (level + 1) + ::min(odd, level / step + 1);
            const Entry entry = rounded_level(f32(sum + spread) * scale, Own::LAST);
#pragma unroll
            for (int place = 0; place < 16; ++place) {
                const int corner = place % 4, x = column + place / 4 % 2, y = row + place / 8;
                if (clamp_from_zero(x - 1 + corner % 2, tiling.across - 1) != column) continue;
                if (clamp_from_zero(y - 1 + corner / 2, tiling.down - 1) != row) continue;
                const u64 curve = (y * (tiling.across + 1) + x) * P::CHANNELS + c;
                cells[(curve * Own::COUNT + level) * 4 + corner] = entry;
            }
        });
    }
}

} // namespace lumat
