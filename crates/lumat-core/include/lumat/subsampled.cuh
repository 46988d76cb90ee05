// The pixel engine's loads and stores for video whose pixels share their chroma. Stages see Y, U
// and V at full resolution.
#pragma once

#include "lumat/engine.cuh"

namespace lumat {

using Single = Pixel<u8, 1>;
using Pair = Pixel<u8, 2>;
using Yuv = Pixel<u8, 3>;
using Quad = Pixel<u8, 4>;

LUMAT_INLINE int pairs_in(int width) { return (width + 1) / 2; }

// 4:2:2. LUMA is the place of the first luma byte among the four of a pair.
template <class, int LUMA> struct Packed422 {
    static constexpr int U = 1 - LUMA, V = U + 2;
    Plane plane;

    template <int N> LUMAT_INLINE Run<Yuv, N> run(Place at) const {
        const auto pairs = load_run<Quad, N / 2>(plane.row(at.y), at.x / 2, pairs_in(at.width));
        return each_pixel<N>([&](int index) {
            const Quad pair = pairs[index / 2];
            return Yuv{{pair[LUMA + index % 2 * 2], pair[U], pair[V]}};
        });
    }

    template <int N> LUMAT_INLINE Run<Yuv, N> window(int x, int y) const {
        const u8* row = plane.row(y);
        return each_pixel<N>([&](int index) {
            const u8* pair = row + (x + index) / 2 * 4;
            return Yuv{{__ldg(row + 2 * (x + index) + LUMA), __ldg(pair + U), __ldg(pair + V)}};
        });
    }

    LUMAT_INLINE void prefetch(int x, int y) const { prefetch_line(plane.row(y) + 2 * x); }

    // A pair takes the mean of its chroma. At an odd width the last pixel counts twice.
    static LUMAT_INLINE Quad join(Yuv left, Yuv right, bool has_right) {
        const Yuv other = each_channel<Yuv>([&](int c) { return has_right ? right[c] : left[c]; });
        Quad pair;
        pair[LUMA] = left[0];
        pair[LUMA + 2] = other[0];
        pair[U] = (left[1] + other[1] + 1) / 2;
        pair[V] = (left[2] + other[2] + 1) / 2;
        return pair;
    }

    template <int N> LUMAT_INLINE void operator()(const Run<Yuv, N>& run, Place at) const {
        u8* const row = plane.row(at.y);
        if constexpr (N == 1) {
            const Yuv right =
                each_channel<Yuv>([&](int c) { return __shfl_down_sync(ALL_LANES, run[0][c], 1); });
            if (at.x % 2 == 0 && at.x < at.width) {
                reinterpret_cast<Quad*>(row)[at.x / 2] = join(run[0], right, at.x + 1 < at.width);
            }
        } else {
            store_run(row, at.x / 2, pairs_in(at.width), each_pixel<N / 2>([&](int pair) {
                          const bool has_right = at.x + 2 * pair + 1 < at.width;
                          return join(run[2 * pair], run[2 * pair + 1], has_right);
                      }));
        }
    }
};

// 4:2:0. Chroma is one plane of pairs in which U has place U_PLACE, or two planes if that is -1.
template <class, int U_PLACE> struct Planar420 {
    static constexpr bool PAIRED = U_PLACE >= 0;
    static constexpr int U = PAIRED ? U_PLACE : 0, V = 1 - U;
    Plane planes[PAIRED ? 2 : 3];

    template <int N> LUMAT_INLINE Run<Pair, N> chroma(int x, int y, int width) const {
        if constexpr (PAIRED) {
            return load_run<Pair, N>(planes[1].row(y), x, width);
        } else {
            const auto u = load_run<Single, N>(planes[1].row(y), x, width);
            const auto v = load_run<Single, N>(planes[2].row(y), x, width);
            return each_pixel<N>([&](int index) { return Pair{{u[index][0], v[index][0]}}; });
        }
    }

    template <int N> LUMAT_INLINE Run<Yuv, N> run(Place at) const {
        const auto luma = load_run<Single, N>(planes[0].row(at.y), at.x, at.width);
        const auto pairs = chroma<N / 2>(at.x / 2, at.y / 2, pairs_in(at.width));
        return each_pixel<N>([&](int index) {
            return Yuv{{luma[index][0], pairs[index / 2][U], pairs[index / 2][V]}};
        });
    }

    template <int N> LUMAT_INLINE Run<Yuv, N> window(int x, int y) const {
        const auto luma = load_run<Single, N, 4>(planes[0].row(y), x, x + N);
        return each_pixel<N>([&](int index) {
            const int column = (x + index) / 2;
            const Pair pair = chroma<1>(column, y / 2, column + 1)[0];
            return Yuv{{luma[index][0], pair[U], pair[V]}};
        });
    }

    LUMAT_INLINE void prefetch(int x, int y) const { prefetch_line(planes[0].row(y) + x); }

    // A square of four takes the chroma of its top left pixel.
    template <int N> LUMAT_INLINE void operator()(const Run<Yuv, N>& run, Place at) const {
        constexpr int PAIRS = (N + 1) / 2;
        store_run(planes[0].row(at.y), at.x, at.width,
                  each_pixel<N>([&](int index) { return Single{{run[index][0]}}; }));
        if (at.y % 2 || (N == 1 && at.x % 2)) return;
        const int x = at.x / 2, y = at.y / 2, width = pairs_in(at.width);
        if constexpr (PAIRED) {
            store_run(planes[1].row(y), x, width, each_pixel<PAIRS>([&](int pair) {
                          return Pair{{run[2 * pair][1 + U], run[2 * pair][1 + V]}};
                      }));
        } else {
#pragma unroll
            for (int c = 1; c < 3; ++c) {
                store_run(planes[c].row(y), x, width,
                          each_pixel<PAIRS>([&](int pair) { return Single{{run[2 * pair][c]}}; }));
            }
        }
    }
};

} // namespace lumat
