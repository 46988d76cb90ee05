// Demosaicing. Its arithmetic is that of cpu.rs.
//
// A lane takes RUN pixels of each row of its warp's patch in turn. Which sites are green is the
// same for a whole warp, so each kind has straight code. Instructions limit the speed for u8.
#pragma once

#include "lumat/window.cuh"

namespace lumat {
namespace demosaic {

constexpr int RADIUS = 2;

// A site's own colour, green, and the third; "own" is the one that the row has beside green.
template <class T> struct Colors {
    T own, green, third;
};

// The estimate that is `sum` over 2 to the power of BITS, clipped to TOP unless that is 0.
template <int BITS, int TOP = 0> LUMAT_INLINE int scaled(int sum) {
    const int mean = (sum + (1 << BITS) / 2) >> BITS;
    return TOP ? clamp_from_zero(mean, TOP) : mean;
}

template <int BITS, int = 0> LUMAT_INLINE f32 scaled(f32 sum) { return sum * (1.0f / (1 << BITS)); }

// `at(x, y)` is the sample at an offset from the site.
template <bool IS_MALVAR, int TOP, class Read>
LUMAT_INLINE auto estimate(const Read& at, bool is_green) {
    using T = decltype(at(0, 0));
    const T centre = at(0, 0), across = at(-1, 0) + at(1, 0), down = at(0, -1) + at(0, 1);
    const T corners = (at(-1, -1) + at(-1, 1)) + (at(1, -1) + at(1, 1));
    if constexpr (IS_MALVAR) {
        const T far_across = at(-2, 0) + at(2, 0), far_down = at(0, -2) + at(0, 2);
        if (is_green) {
            const T base = centre * 5 - corners;
            const T own = (base + across * 4 - far_across) * 2 + far_down;
            const T third = (base + down * 4 - far_down) * 2 + far_across;
            return Colors<T>{scaled<4, TOP>(own), centre, scaled<4, TOP>(third)};
        }
        const T slope = centre * 4 - (far_across + far_down);
        return Colors<T>{centre, scaled<3, TOP>((across + down) * 2 + slope),
                         scaled<4, TOP>(corners * 4 + slope * 3)};
    } else if (is_green) {
        return Colors<T>{scaled<1>(across), centre, scaled<1>(down)};
    } else {
        return Colors<T>{centre, scaled<2>(across + down), scaled<2>(corners)};
    }
}

} // namespace demosaic

template <class In, class Out, int IS_MALVAR, int RUN, int ROWS> struct Demosaic : Schedule {
    using Sample = typename In::Sample;
    static constexpr int RADIUS = demosaic::RADIUS;
    // A lane loads whole words, and so this many samples before and after its run.
    static constexpr int SIDE = sizeof(Sample) == 1 ? 4 : RADIUS;
    using Row = Words<(SIDE + RUN + SIDE) * sizeof(Sample)>;

    Bordered<In> input;
    // Where in each 2x2 square the site of the output's first channel is.
    int first_x, first_y;
    // Whether the outermost pixels are copies of those inside them.
    int copies_rim;

    static LUMAT_INLINE Halo halo() { return {WARP * RUN, ROWS, RADIUS, RADIUS, RADIUS, RADIUS}; }

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        input.warm_up(corner.x, corner.y, load, halo());
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Patch<In> patch = input.patch(corner.x, corner.y, taps, halo());
#pragma unroll 1
        for (int row = 0; row < ::min(ROWS, corner.height - corner.y); ++row) {
            const Place at = corner.moved(lane() * RUN, row);
            const int y = copies_rim ? ::min(::max(at.y, 1), at.height - 2) : at.y;
            Row rows[2 * RADIUS + 1];
#pragma unroll
            for (int down = -RADIUS; down <= RADIUS; ++down) {
                if (IS_MALVAR || ::abs(down) < RADIUS) {
                    rows[RADIUS + down] = load(patch, y - corner.y + down);
                }
            }
            const bool has_first = (y & 1) == first_y;
            const auto run = has_first == first_x ? of_row<true>(rows, at, has_first)
                                                  : of_row<false>(rows, at, has_first);
            finish(run, at);
        }
    }

    static LUMAT_INLINE Row load(const Patch<In>& patch, int y) {
        constexpr int BYTES = RUN * sizeof(Sample), SIDE_BYTES = SIDE * sizeof(Sample);
        const int start = lane() * BYTES;
        const auto before = patch.template words<SIDE_BYTES>(start - SIDE_BYTES, y);
        const auto own = patch.template words<BYTES>(start, y);
        const auto after = patch.template words<SIDE_BYTES>(start + BYTES, y);
        Row row;
#pragma unroll
        for (int word = 0; word < BYTES / 4; ++word)
            row.words[SIDE_BYTES / 4 + word] = own.words[word];
#pragma unroll
        for (int word = 0; word < SIDE_BYTES / 4; ++word) {
            row.words[word] = before.words[word];
            row.words[(SIDE_BYTES + BYTES) / 4 + word] = after.words[word];
        }
        return row;
    }

    template <bool STARTS_GREEN>
    LUMAT_INLINE Run<Out, RUN> of_row(const Row* rows, Place at, bool has_first) const {
        const auto pixel = [&](int index) {
            const auto sample = [&](int x, int y) {
                // The sign promotes an integer to int.
                return +sample_in<Sample>(rows[RADIUS + y].words, SIDE + index + x);
            };
            const bool is_green = (index & 1) != STARTS_GREEN;
            const auto [own, green, third] =
                demosaic::estimate<IS_MALVAR, HIGHEST<Sample>>(sample, is_green);
            return Out{
                {Sample(has_first ? own : third), Sample(green), Sample(has_first ? third : own)}};
        };
        Run<Out, RUN> run = each_pixel<RUN>(pixel);
        if constexpr (!IS_MALVAR) {
            const int last = at.width - 1 - at.x;
            if (copies_rim && (at.x == 0 || u32(last) < RUN)) {
                if (at.x == 0) run[0] = run[1];
#pragma unroll
                for (int index = 0; index < RUN; ++index) {
                    const Out own = run[index], before = index ? run[index - 1] : pixel(-1);
                    run[index] = each_channel<Out>(
                        [&](int c) { return index == last ? before[c] : own[c]; });
                }
            }
        }
        return run;
    }
};

} // namespace lumat
