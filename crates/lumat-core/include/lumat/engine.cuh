// The parts that the pixel engine composes into a chain's kernel.
//
// Each warp takes one tile of the output. A schedule reads `taps` (a load, and the stages before
// the sampler) and hands its pixels to `finish` (the other stages, and a store). Every part is a
// kernel parameter, whose fields the host fills in order.
#pragma once

#include "lumat/rows.cuh"

namespace lumat {

// Where a lane's run starts, in output `item` of a batch, and the output's size.
struct Place {
    int x, y, item, width, height;

    LUMAT_INLINE Place moved(int right, int down) const {
        return {x + right, y + down, item, width, height};
    }
};

// Division of numbers below 2^31 by one that the host knows.
struct Divisor {
    u32 value, multiplier, shift;

    LUMAT_INLINE u32 divide(u32 number) const {
        return (__umulhi(number, multiplier) + number) >> shift;
    }
};

// Tiles are numbered along one axis, since the grid's other two end at 65535.
struct Tiles {
    int width, height, tile_width, tile_height;
    Divisor across, down;
    u32 count;

    // The top left of a tile.
    LUMAT_INLINE Place corner(u32 index) const {
        const u32 row = across.divide(index), item = down.divide(row);
        const int x = (index - row * across.value) * tile_width;
        return {x, int(row - item * down.value) * tile_height, int(item), width, height};
    }
};

// Loads. `run` starts at a multiple of N; `window` starts anywhere and lies within the row.

template <class P> struct Interleaved {
    Plane plane;

    template <int N> LUMAT_INLINE Run<P, N> run(Place at) const {
        return load_run<P, N>(plane.row(at.y), at.x, at.width);
    }
    template <int N> LUMAT_INLINE auto window(int x, int y) const {
        return load_run<P, N, 4>(plane.row(y), x, x + N);
    }
    LUMAT_INLINE void prefetch(int x, int y) const {
        prefetch_line(plane.row(y) + u32(x * sizeof(P)));
    }
};

template <class P> struct Constant {
    P pixel;

    template <int N> LUMAT_INLINE Run<P, N> run(Place) const {
        return each_pixel<N>([&](int) { return pixel; });
    }
    LUMAT_INLINE void prefetch(int, int) const {}
};

// Stages. One is a struct template over its input and output pixels, and then its constants.

template <class In, class Out> struct Convert {
    LUMAT_INLINE Out operator()(In pixel) const {
        return each_channel<Out>([&](int c) { return saturate<typename Out::Sample>(pixel[c]); });
    }
};

template <class In, class Out> struct Select {
    LUMAT_INLINE Out operator()(In pixel, Pixel<u8, 1> mask, Out old) const {
        return each_channel<Out>([&](int c) { return mask[0] ? pixel[c] : old[c]; });
    }
};

template <class Stage, class P, int N, class... Operands>
LUMAT_INLINE auto apply(const Stage& stage, const Run<P, N>& run, const Operands&... operands) {
    return each_pixel<N>([&](int index) { return stage(run[index], operands[index]...); });
}

// Like apply, for a stage that takes its pixel's place first.
template <class Stage, class P, int N, class... Operands>
LUMAT_INLINE auto apply_at(Place at, const Stage& stage, const Run<P, N>& run,
                           const Operands&... operands) {
    return each_pixel<N>(
        [&](int index) { return stage(at.moved(index, 0), run[index], operands[index]...); });
}

// The pixels of a stage's operand that go with a run, as type Seen.
template <class Seen, class Load, class P, int N>
LUMAT_INLINE Run<Seen, N> beside(const Load& load, const Run<P, N>&, Place at) {
    const auto stored = load.template run<N>(at);
    return each_pixel<N>([&](int index) {
        return each_channel<Seen>(
            [&](int c) { return saturate<typename Seen::Sample>(stored[index][c]); });
    });
}

// What a schedule reads.
template <class Load, class Stages> struct Taps {
    const Load& load;
    Stages stages;

    template <int N> LUMAT_INLINE auto run(Place at) const {
        return stages(load.template run<N>(at));
    }
    template <int N> LUMAT_INLINE auto window(int x, int y) const {
        return stages(load.template window<N>(x, y));
    }
    LUMAT_INLINE auto pixel(int x, int y) const { return window<1>(x, y)[0]; }
    LUMAT_INLINE void prefetch(int x, int y) const { load.prefetch(x, y); }
};

// The tiles that the largest GPUs hold at once. Only these can start before their turn.
constexpr u32 FIRST_WAVE = 8448;

struct Schedule {
    // Runs while the kernel before may still be writing, so it may prefetch but must not load.
    template <class Load> LUMAT_INLINE void warm_up(Place, const Load&) const {}
};

// The schedule of a chain without a sampler: a lane takes N pixels of one row. Memory limits it.
template <class In, class Out, int N> struct PerPixel : Schedule {
    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        load.prefetch(::min(corner.x + lane() * N, corner.width - 1), corner.y);
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        finish(taps.template run<N>(at), at);
    }
};

// Stores. As for store_run, all lanes call one together, with runs that adjoin. Runs of one
// pixel need only adjoin in pairs.

template <class P> struct StoreInterleaved {
    Plane plane;

    template <int N> LUMAT_INLINE void operator()(const Run<P, N>& run, Place at) const {
        store_run(plane.row(at.y), at.x, at.width, run);
    }
};

template <class P> struct StorePlanar {
    Plane planes[P::CHANNELS];
    i64 item_bytes;

    template <int N> LUMAT_INLINE void operator()(const Run<P, N>& run, Place at) const {
        using Single = Pixel<typename P::Sample, 1>;
#pragma unroll
        for (int c = 0; c < P::CHANNELS; ++c) {
            store_run(planes[c].row(at.y) + at.item * item_bytes, at.x, at.width,
                      each_pixel<N>([&](int index) { return Single{{run[index][c]}}; }));
        }
    }
};

} // namespace lumat
