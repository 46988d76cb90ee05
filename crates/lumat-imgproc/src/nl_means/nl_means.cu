// Non-local means, on the padded copy. Its arithmetic is that of cpu.rs.
//
// A lane holds a column of ROWS pixels and their patches' rows. For each offset of the search it
// sums the squared differences down its column, and shuffles add those of the lanes beside it, so
// the lanes at a warp's ends give no output. Shuffles and the table of weights limit the speed.
#pragma once

#include "denoising.cu"

namespace lumat {
namespace nl_means {

// The sum of `value` over the SIDE lanes around each, in a logarithmic number of steps.
template <int SIDE> LUMAT_INLINE u32 sum_across(u32 value) {
    if constexpr (SIDE == 1) {
        return value;
    } else {
        // Two odd halves either leave this lane out, or both have it.
        constexpr int HALF = SIDE / 2 | 1, APART = (SIDE - HALF) / 2;
        const u32 half = sum_across<HALF>(value);
        const u32 halves =
            __shfl_up_sync(ALL_LANES, half, APART) + __shfl_down_sync(ALL_LANES, half, APART);
        return 2 * HALF < SIDE ? halves + value : halves - value;
    }
}

template <class In, class Out> struct Mean {
    // The cost of a pixel that alone rules its patch out.
    static constexpr f32 MOST_COST = 1 << 22;

    f32 sums[Out::CHANNELS] = {}, total = 0;

    static LUMAT_INLINE u32 add_cost(In own, In other, f32 scale, u32 sum) {
        const In gaps = each_channel<In>([&](int c) { return (other[c] - own[c]) * scale; });
        const f32 cost = fminf(squared_distance<In::CHANNELS>(gaps, In{}), MOST_COST);
        return sum + __float_as_uint(cost + INTEGER_FLOAT) - INTEGER_FLOAT_BITS;
    }

    LUMAT_INLINE void add(In own, In other, u32 weight_bits) {
        const f32 weight = __uint_as_float(weight_bits);
        total += weight;
#pragma unroll
        for (int c = 0; c < Out::CHANNELS; ++c) {
            if (weight_bits) sums[c] += weight * (other[c] - own[c]);
        }
    }

    LUMAT_INLINE Out result(In own) const {
        return each_channel<Out>([&](int c) { return own[c] + sums[c] / fmaxf(total, 1); });
    }
};

template <class Out> struct Mean<WordPixel, Out> {
    u32 sums[Out::CHANNELS] = {}, total = 0;

    static LUMAT_INLINE u32 add_cost(WordPixel own, WordPixel other, f32, u32 sum) {
        return add_squared_distance(own[0], other[0], sum);
    }

    LUMAT_INLINE void add(WordPixel, WordPixel other, u32 weight) {
        total += weight;
#pragma unroll
        for (int c = 0; c < Out::CHANNELS; ++c) {
            sums[c] += weight * (Out::CHANNELS == 1 ? other[0] : byte_of(other[0], c));
        }
    }

    LUMAT_INLINE Out result(WordPixel) const {
        return each_channel<Out>([&](int c) { return u8((sums[c] + total / 2) / total); });
    }
};

} // namespace nl_means

template <class In, class Out, int PATCH, int ROWS> struct NlMeans : Schedule {
    using Mean = nl_means::Mean<In, Out>;
    static constexpr int HALF = PATCH / 2, SPAN = ROWS + PATCH - 1, COLUMNS = WARP - 2 * HALF;

    const u32* weights;
    u32 last_weight, shift;
    int reach;
    f32 scale;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        // In the padded image, which has rows to spare below but no columns.
        const int x = ::min(corner.x + lane(), corner.width + PATCH - 2) + reach;
        const int y = corner.y + reach;
        const auto own = each_pixel<SPAN>([&](int row) { return taps.pixel(x, y + row); });
        Mean means[ROWS];
#pragma unroll 1
        for (int down = -reach; down <= reach; ++down) {
#pragma unroll 1
            for (int across = -reach; across <= reach; ++across) {
                const auto other = each_pixel<SPAN>(
                    [&](int row) { return taps.pixel(x + across, y + down + row); });
                add_offset(means, own, other);
            }
        }
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            if (corner.y + row >= corner.height) break;
            const Out centred = means[row].result(own[row + HALF]);
            const Out pixel = each_channel<Out>(
                [&](int c) { return __shfl_down_sync(ALL_LANES, centred[c], HALF); });
            Place at = corner.moved(lane(), row);
            if (lane() >= COLUMNS) at.x = at.width;
            finish(Run<Out, 1>{{pixel}}, at);
        }
    }

    LUMAT_INLINE void add_offset(Mean (&means)[ROWS], const Run<In, SPAN>& own,
                                 const Run<In, SPAN>& other) const {
        u32 above[SPAN + 1] = {};
#pragma unroll
        for (int row = 0; row < SPAN; ++row) {
            above[row + 1] = Mean::add_cost(own[row], other[row], scale, above[row]);
        }
#pragma unroll
        for (int row = 0; row < ROWS; ++row) {
            const u32 cost = nl_means::sum_across<PATCH>(above[row + PATCH] - above[row]);
            const u32 weight = __ldg(weights + ::min(cost >> shift, last_weight));
            means[row].add(own[row + HALF], other[row + HALF], weight);
        }
    }
};

} // namespace lumat
