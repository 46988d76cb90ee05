// What rank filters share: minimum and maximum on whole words of u8, u16 or i32, and the schedule
// for small windows.
//
// There a lane walks down a column of words in a patch, so that each row is filtered across once,
// whatever the number of channels. Instructions limit it.
#pragma once

#include "lumat/reduce.cuh"
#include "lumat/window.cuh"

namespace lumat {

// The samples of one word. Bytes take two parts, where each is the top of a half: what lies below
// it can only break ties, so it need not be cleared.
template <class T> struct RankWord {
    static constexpr int PARTS = sizeof(T) == 1 ? 2 : 1;
    u32 parts[PARTS];

    // The word that starts at any `byte`, a constant, from `words`.
    static LUMAT_INLINE RankWord at(const u32* words, int byte = 0) {
        const auto from = [&](int first) {
            const u32* const word = words + (first >> 2);
            return first & 3 ? __funnelshift_r(word[0], word[1], 8 * (first & 3)) : word[0];
        };
        const auto on_top = [&](int first) {
            return first & 3 ? from(first - 1) : from(first) << 8;
        };
        if constexpr (PARTS == 2) {
            return {{on_top(byte), on_top(byte + 1)}};
        } else {
            return {{from(byte)}};
        }
    }

    LUMAT_INLINE u32 word() const {
        return PARTS == 2 ? __byte_perm(parts[0], parts[PARTS - 1], 0x7351) : parts[0];
    }

    template <bool GREATER> LUMAT_INLINE RankWord extreme(RankWord other) const {
#pragma unroll
        for (int part = 0; part < PARTS; ++part) {
            const i32 a = parts[part], b = other.parts[part];
            if constexpr (sizeof(T) == 4) {
                other.parts[part] = GREATER ? ::max(a, b) : ::min(a, b);
            } else {
                other.parts[part] = extreme_halves<GREATER>(a, b);
            }
        }
        return other;
    }
};

template <bool GREATER, class T> LUMAT_INLINE RankWord<T> extreme_of(RankWord<T> a, RankWord<T> b) {
    return a.template extreme<GREATER>(b);
}

// Finishes a tile from `results` in shared memory, where each lane has N pixels of a row.
template <int N, class P, class Finish>
LUMAT_INLINE void finish_patch(Patch<P> results, int rows, Place corner, const Finish& finish) {
    constexpr int BYTES = N * sizeof(P);
    rows = ::min(rows, corner.height - corner.y);
    __syncwarp();
#pragma unroll 2
    for (int y = 0; y < rows; ++y) {
        const auto bytes = results.template words<BYTES>(lane() * BYTES, y);
        const auto pixel = [&](int index) {
            return each_channel<P>([&](int c) {
                return sample_in<typename P::Sample>(bytes.words, index * P::CHANNELS + c);
            });
        };
        finish(LoadedRun<P, N>{each_pixel<N>(pixel), bytes}, corner.moved(lane() * N, y));
    }
}

// A tile is ROWS rows of N pixels for each lane. Windows are WIDTH by HEIGHT, and have their pixel
// at LEFT and TOP.
template <class P, int N, int ROWS, int WIDTH, int HEIGHT, int LEFT, int TOP>
struct WordColumns : Schedule {
    using Word = RankWord<typename P::Sample>;
    Bordered<P> input;

    static LUMAT_INLINE Halo halo() {
        return {WARP * N, ROWS, LEFT, WIDTH - 1 - LEFT, TOP, HEIGHT - 1 - TOP};
    }

    // Results replace the pixels at the top left of their windows, which nothing needs any more.
    static constexpr int RESULT_SHIFT = (LEFT * sizeof(P) + 15) / 16 * 16;

    // Places count from the top left of the first window.
    struct Column {
        u8* top;
        int pitch;

        LUMAT_INLINE Word read(int x, int y) const {
            return Word::at(reinterpret_cast<u32*>(top + y * pitch), (x - LEFT) * int(sizeof(P)));
        }
        LUMAT_INLINE void write(int y, Word result) const {
            __syncwarp();
            *reinterpret_cast<u32*>(top + y * pitch - RESULT_SHIFT) = result.word();
        }
    };

    template <class Load> LUMAT_INLINE void warm_up(Place corner, const Load& load) const {
        input.warm_up(corner.x, corner.y, load, halo());
    }

    // `filter` writes the ROWS results of a Column, each after it has read that result's window.
    template <class Source, class Finish, class Filter>
    LUMAT_INLINE void run(Place corner, const Source& taps, const Finish& finish,
                          Filter filter) const {
        const Patch<P> patch = input.patch(corner.x, corner.y, taps, halo());
        const int bytes = ::min(corner.width - corner.x, WARP * N) * sizeof(P);
#pragma unroll 1
        for (int byte = 0; byte < bytes; byte += 4 * WARP)
            filter(Column{patch.row(-TOP) + byte + 4 * lane(), patch.pitch});
        finish_patch<N>(Patch<P>{patch.row(-TOP) - RESULT_SHIFT, patch.pitch}, ROWS, corner,
                        finish);
    }
};

} // namespace lumat
