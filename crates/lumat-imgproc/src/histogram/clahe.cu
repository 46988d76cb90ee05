// Blends the curves of the four tiles around each pixel. A lane takes N pixels of ROWS rows, and
// one load brings all four entries for a sample. Those gathers limit it.
#pragma once

namespace lumat {

template <class In, class Out, int N, int ROWS, int COLORS> struct ClaheBlend : Schedule {
    using T = typename In::Sample;
    static constexpr int LEVELS = 1 << 8 * sizeof(T), ENTRY_BYTES = 4 * sizeof(T);

    Plane cells;
    f32 per_column, per_row;
    int across, down;

    // The cell of a place, and how far into it that lies.
    static LUMAT_INLINE int cell_of(int place, f32 per_pixel, int tiles, f32& fraction) {
        const f32 position = f32(place) * per_pixel - 0.5f, whole = floorf(position);
        fraction = position - whole;
        return ::min(int(whole) + 1, tiles);
    }

    static LUMAT_INLINE typename Out::Sample sample_of(f32 level) {
        if constexpr (is_float<typename Out::Sample>) {
            return level / f32(LEVELS - 1);
        } else {
            // A blend of levels is within their range, so it needs no clamp.
            return T(__float_as_int(level + INTEGER_FLOAT) + LOWEST<T>);
        }
    }

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        load.prefetch(::min(corner.x + lane() / ROWS * ROWS * N, corner.width - 1),
                      ::min(corner.y + lane() % ROWS, corner.height - 1));
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Place at = corner.moved(lane() * N, 0);
        Run<In, N> runs[ROWS];
#pragma unroll
        for (int y = 0; y < ROWS; ++y) {
            runs[y] = taps.template run<N>(at.moved(0, ::min(y, at.height - 1 - at.y)));
        }
        f32 rights[N];
        u32 starts[N];
#pragma unroll
        for (int x = 0; x < N; ++x) {
            starts[x] = cell_of(at.x + x, per_column, across, rights[x]) * cells.pitch;
        }
#pragma unroll
        for (int y = 0; y < ROWS; ++y) {
            if (at.y + y >= at.height) return;
            f32 lower;
            const u8* const row = cells.row(cell_of(at.y + y, per_row, down, lower) * (across + 1));
            const auto blend = [&](int x, int c) {
                const int level = runs[y][x][c] - LOWEST<T>;
                if (c >= COLORS) return sample_of(to_f32(u16(level)));
                const u32 place = starts[x] + (c * LEVELS + level) * ENTRY_BYTES;
                const auto entry = load_vector<ENTRY_BYTES>(row + place);
                const auto corner = [&](int index) {
                    // The entry becomes the low bits of a float.
                    const int selector =
                        sizeof(T) == 1 ? 0x7540 + index : 0x7510 + index % 2 * 0x22;
                    const u32 word = entry.words[index * sizeof(T) / 4];
                    return __int_as_float(__byte_perm(word, 0x4b000000, selector)) - f32(1 << 23);
                };
                const f32 right = rights[x], left = 1 - right;
                return sample_of((corner(0) * left + corner(1) * right) * (1 - lower) +
                                 (corner(2) * left + corner(3) * right) * lower);
            };
            finish(each_pixel<N>([&](int x) {
                       return each_channel<Out>([&](int c) { return blend(x, c); });
                   }),
                   at.moved(0, y));
        }
    }
};

} // namespace lumat
