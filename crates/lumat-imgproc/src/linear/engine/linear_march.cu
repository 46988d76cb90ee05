// Linear filters whose window fits in registers. A warp walks down its tile, fetching a band of
// rows at a time. A lane takes N columns, filters each row across once, and keeps what the rows
// below still need. Memory limits small windows, and instructions large ones.
#pragma once

#include "lumat/window.cuh"

namespace lumat {

// WIDE by TALL taps that start LEFT of their pixel. A lane computes N pixels, STEP apart in the
// input, and a band has BAND rows.
template <class In, int N_, int WIDE_, int TALL_, int LEFT_, int STEP_, int BAND_> struct Marching {
    static constexpr int N = N_, WIDE = WIDE_, TALL = TALL_, LEFT = LEFT_, STEP = STEP_;
    static constexpr int BAND = BAND_, C = In::CHANNELS, SIZE = sizeof(In);
    // A lane reads whole vectors, and so SKIPPED bytes before its first tap.
    static constexpr int LANE_BYTES = N * STEP * SIZE, VECTOR = VECTOR_OF<LANE_BYTES>;
    static constexpr int SKIPPED = (VECTOR - LEFT * SIZE % VECTOR) % VECTOR;
    static constexpr int BYTES = SKIPPED + ((N - 1) * STEP + WIDE) * SIZE;

    Bordered<In> input;
    int top, tile_rows;

    static LUMAT_INLINE Halo halo(int rows) {
        return {WARP * N * STEP, rows, LEFT, WIDE - 1 - LEFT, 0, 0};
    }

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        input.warm_up(corner.x * STEP, corner.y * STEP - top, load, halo(BAND));
    }

    // Calls `visit(index, read)` for every ROWS of the tile's input, at least to the last that
    // `count` rows of output need. `read(i)` gives the lane's bytes of row `index + i`.
    template <int ROWS, class Source, class Visit>
    LUMAT_INLINE void march(Place corner, int count, const Source& taps, Visit visit) const {
        const int x = corner.x * STEP, y = corner.y * STEP - top;
#pragma unroll 1
        for (int first = 0; first < count; first += BAND) {
            if (first + BAND < count) input.warm_up(x, y + first + BAND, taps, halo(BAND));
            const Patch<In> patch = input.patch(x, y + first, taps, halo(BAND));
            const int rows = min(BAND, count - first);
#pragma unroll 1
            for (int row = 0; row < rows; row += ROWS) {
                visit(first + row, [&](int below) {
                    const int byte = lane() * LANE_BYTES - LEFT * SIZE - SKIPPED;
                    return patch.template words<BYTES, VECTOR>(byte, row + below);
                });
            }
        }
    }
};

// Adds four bytes times their weights.
template <bool SIGNED> LUMAT_INLINE int add_weighted_bytes(int sum, u32 bytes, u32 weights) {
    if constexpr (SIGNED) {
        asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(weights));
    } else {
        asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(weights));
    }
    return sum;
}

// Adds two halves of a word times the two low bytes of `weights`.
template <bool SIGNED> LUMAT_INLINE int add_weighted_halves(int sum, u32 halves, u32 weights) {
    if constexpr (SIGNED) {
        asm("dp2a.lo.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(weights));
    } else {
        asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(weights));
    }
    return sum;
}

// The bytes at `first` and three more that lie STRIDE apart, as far as there are any.
template <int STRIDE, int BYTES> LUMAT_INLINE u32 gather_bytes(const Words<BYTES>& row, int first) {
    u32 gathered = row.words[min(first, BYTES - 1) / 4];
    if constexpr (STRIDE > 1) {
#pragma unroll
        for (int later = 1; later < STRIDE + 1; ++later) {
            const int word = first / 4 + later;
            u32 selector = 0;
#pragma unroll
            for (int index = 0; index < 4; ++index) {
                const int byte = first + index * STRIDE;
                selector |= (byte / 4 == word ? 4 + byte % 4
                             : later == 1     ? byte % 4
                                              : index)
                            << 4 * index;
            }
            const bool is_wanted = 4 * word <= first + 3 * STRIDE && 4 * word < BYTES;
            if (is_wanted || later == 1) {
                gathered = __byte_perm(gathered, is_wanted ? row.words[word] : 0, selector);
            }
        }
    }
    return gathered;
}

// A separable filter of bytes with weights of 8 bits, whose sums across fit in 16. Rows go in
// pairs, so that one instruction takes four taps across, or two down.
template <class In, class Out, int N, int WIDE, int TALL, int LEFT, int STEP, int BAND, int SIGNED,
          int SCALES>
struct SeparableBytes {
    using Shape = Marching<In, N, WIDE, TALL, LEFT, STEP, BAND>;
    static constexpr int C = In::CHANNELS, WORDS = (WIDE + 6) / 4, PAIRS = TALL / 2 + 1;
    // Words of one channel lie in the row as they are; others are gathered from the first tap on.
    static constexpr int LEAD = C == 1 ? Shape::SKIPPED : 0;

    Shape shape;
    // The weights after 0 to 3 zeros, four to a word, and after 0 or 1, two to a word.
    u32 across[4][WORDS], down[2][PAIRS];
    int half, shift;
    f32 scale, offset;

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        shape.warm_up(corner, load);
    }

    LUMAT_INLINE int filter_across(const Words<Shape::BYTES>& row, int index, int c) const {
        const int start = LEAD + index * STEP;
        int sum = 0;
#pragma unroll
        for (int word = 0; word < WORDS; ++word) {
            if (4 * word >= start % 4 + WIDE) break;
            const int first = Shape::SKIPPED - LEAD + (start / 4 + word) * 4 * C + c;
            sum = add_weighted_bytes<SIGNED>(sum, gather_bytes<C>(row, first),
                                             across[start % 4][word]);
        }
        return sum;
    }

    LUMAT_INLINE auto filter_down(const u32 (&pairs)[PAIRS], int zeros) const {
        using T = typename Out::Sample;
        int sum = half;
#pragma unroll
        for (int pair = 0; pair < PAIRS; ++pair) {
            if (2 * pair < zeros + TALL)
                sum = add_weighted_halves<SIGNED>(sum, pairs[pair], down[zeros][pair]);
        }
        if constexpr (SCALES) {
            return saturate<T>(f32(sum) * scale + offset);
        } else {
            return saturate<T>(sum >> shift);
        }
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const int rows = min(shape.tile_rows, corner.height - corner.y);
        const int count = (rows - 1) * STEP + 2 * PAIRS - 1;
        u32 window[N][C][PAIRS] = {};
        shape.template march<2>(corner, count, taps, [&](int index, auto read) {
            const auto upper = read(0), lower = read(1);
#pragma unroll
            for (int sample = 0; sample < N * C; ++sample) {
                const int x = sample / C, c = sample % C;
#pragma unroll
                for (int pair = 0; pair + 1 < PAIRS; ++pair)
                    window[x][c][pair] = window[x][c][pair + 1];
                window[x][c][PAIRS - 1] =
                    __byte_perm(filter_across(upper, x, c), filter_across(lower, x, c), 0x5410);
            }
            const int first = (index - 2 * (PAIRS - 1)) / STEP;
#pragma unroll
            for (int below = 0; below < 2 / STEP; ++below) {
                if (u32(first + below) >= rows) break;
                const auto pixel = [&](int x) {
                    return each_channel<Out>(
                        [&](int c) { return filter_down(window[x][c], below); });
                };
                finish(each_pixel<N>(pixel), corner.moved(lane() * N, first + below));
            }
        });
    }
};

// A filter of floats. Each row is added to the sums of all the windows that it is in, and each sum
// moves up a place as it is added to, so that no register is copied.
template <class In, class Out, int N, int WIDE, int TALL, int LEFT, int STEP, int BAND,
          int SEPARABLE>
struct LinearFloats {
    using Shape = Marching<In, N, WIDE, TALL, LEFT, STEP, BAND>;
    static constexpr int C = In::CHANNELS;

    Shape shape;
    // Those across and then those down, or all, row after row.
    f32 weights[SEPARABLE ? WIDE + TALL : WIDE * TALL];
    f32 scale, offset;

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        shape.warm_up(corner, load);
    }

    // Adds a row of taps to `sum`, or starts a new one.
    LUMAT_INLINE f32 add_taps(f32 sum, bool is_new, const u32* taps, int first_weight) const {
#pragma unroll
        for (int tap = 0; tap < WIDE; ++tap) {
            const f32 product = __uint_as_float(taps[tap * C]) * weights[first_weight + tap];
            sum = is_new && tap == 0 ? product : sum + product;
        }
        return sum;
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const int count = (min(shape.tile_rows, corner.height - corner.y) - 1) * STEP + TALL;
        // By how many rows each has had, less one.
        f32 sums[N * C][TALL] = {};
        shape.template march<1>(corner, count, taps, [&](int index, auto read) {
            const auto row = read(0);
#pragma unroll
            for (int sample = 0; sample < N * C; ++sample) {
                const u32* const own =
                    row.words + Shape::SKIPPED / 4 + sample / C * STEP * C + sample % C;
                const f32 filtered = SEPARABLE ? add_taps(0, true, own, 0) : 0;
#pragma unroll
                for (int tap = TALL - 1; tap >= 0; --tap) {
                    const f32 above = sums[sample][max(tap - 1, 0)];
                    if constexpr (SEPARABLE) {
                        const f32 product = filtered * weights[WIDE + tap];
                        sums[sample][tap] = tap ? above + product : product;
                    } else {
                        sums[sample][tap] = add_taps(above, tap == 0, own, tap * WIDE);
                    }
                }
            }
            const int first = index - (TALL - 1);
            if (first < 0 || first % STEP) return;
            const auto pixel = [&](int x) {
                return each_channel<Out>(
                    [&](int c) { return sums[x * C + c][TALL - 1] * scale + offset; });
            };
            finish(each_pixel<N>(pixel), corner.moved(lane() * N, first / STEP));
        });
    }
};

} // namespace lumat
