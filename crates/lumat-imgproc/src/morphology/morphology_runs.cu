// The extreme over long runs of a row. A warp puts a row in shared memory, one sample to a word,
// and doubles the length that each word stands for; any run is then two words. Samples of 8 and 16
// bits share their words with those of a second row. Shared memory's bandwidth limits it.
#pragma once

#include "rank.cuh"

namespace lumat {

// The type that a sample has in shared memory.
__device__ u16 widened(u8);
template <class T> __device__ T widened(T);

template <class P, bool GREATER> struct DoubledRows : Schedule {
    using T = typename P::Sample;
    static constexpr int C = P::CHANNELS, LAYERS = sizeof(T) < 4 ? 2 : 1;
    using Word = RankWord<decltype(widened(T()))>;
    Bordered<P> input;

    // This shuffles, so all lanes call it together.
    static LUMAT_INLINE Word* words() { return reinterpret_cast<Word*>(warp_memory()); }

    static LUMAT_INLINE u32 joined(T first, T second) {
        return LAYERS == 2 ? __byte_perm(first, second, 0x5410) : first;
    }

    // Fills words() with `count` pixels from x of row y, and of the row `apart` below it.
    template <class Source>
    LUMAT_INLINE void stage(const Source& taps, int x, int y, int apart, int count) const {
        constexpr int CHUNK = 4;
        Word* const staged = words();
        const int rows[2] = {fold(y, input.height, input.mode),
                             fold(y + (LAYERS - 1) * apart, input.height, input.mode)};
        const int begin = ::min((::max(-x, 0) + CHUNK - 1) / CHUNK * CHUNK, count);
        const int end = ::max(::min(input.width - x, count) / CHUNK * CHUNK, begin);
        __syncwarp();
#pragma unroll 2
        for (int first = begin + lane() * CHUNK; first < end; first += WARP * CHUNK) {
            const auto upper = taps.template window<CHUNK>(x + first, ::max(rows[0], 0));
            const auto lower = taps.template window<CHUNK>(x + first, ::max(rows[1], 0));
#pragma unroll
            for (int vector = 0; vector < C; ++vector) {
                Vector<16> four;
#pragma unroll
                for (int word = 0; word < 4; ++word) {
                    const int index = (4 * vector + word) / C, c = (4 * vector + word) % C;
                    four.words[word] = joined(rows[0] < 0 ? input.value[c] : upper[index][c],
                                              rows[1] < 0 ? input.value[c] : lower[index][c]);
                }
                reinterpret_cast<Vector<16>*>(staged + first * C)[vector] = four;
            }
        }
#pragma unroll 1
        for (int index = lane(); index < begin + count - end; index += WARP) {
            const int place = index < begin ? index : index - begin + end;
            const int column = fold(x + place, input.width, input.mode);
            const auto pixel = [&](int row) {
                return (column | row) < 0 ? input.value : P(taps.pixel(column, row));
            };
            const P upper = pixel(rows[0]), lower = pixel(rows[1]);
#pragma unroll
            for (int c = 0; c < C; ++c) staged[place * C + c] = {{joined(upper[c], lower[c])}};
        }
        __syncwarp();
    }

    // Rows are so many words apart, or a multiple.
    static constexpr int STRIDE = 4 * WARP;

    // Each of `count` words of `to`, which may be `from`, takes in the pixel `distance` further on.
    // The rest of the last STRIDE words is spoilt, and as many are read past the end.
    static LUMAT_INLINE void widen(const Word* from, Word* to, int distance, int count) {
        from += lane(), to += lane();
#pragma unroll 1
        for (int first = 0; first < count; first += STRIDE) {
            Word wider[STRIDE / WARP];
#pragma unroll
            for (int step = 0; step < STRIDE / WARP; ++step) {
                const Word* const own = from + first + step * WARP;
                wider[step] = extreme_of<GREATER>(own[0], own[distance * C]);
            }
            __syncwarp();
#pragma unroll
            for (int step = 0; step < STRIDE / WARP; ++step) to[first + step * WARP] = wider[step];
            // The words that are read past the end may be the first of `to`.
            __syncwarp();
        }
    }

    // Finishes N pixels for each lane from `results`, in the rows that `stage` would take.
    template <int N, class Finish>
    static LUMAT_INLINE void finish_rows(const Word* results, Place corner, int apart,
                                         const Finish& finish) {
        const Patch<P> row{(u8*)results, 0};
        const auto own = row.template words<4 * N * C>(lane() * 4 * N * C, 0);
#pragma unroll
        for (int layer = 0; layer < LAYERS; ++layer) {
            const Place at = corner.moved(lane() * N, layer * apart);
            const auto pixel = [&](int index) {
                return each_channel<P>(
                    [&](int c) { return T(own.words[index * C + c] >> 16 * layer); });
            };
            if (at.y < at.height) finish(each_pixel<N>(pixel), at);
        }
    }
};

// An element of one run. A tile is `pieces` times N pixels for each lane, of one row or two.
template <class In, class Out, int GREATER, int N> struct ExtremeOfRow : DoubledRows<In, GREATER> {
    int length, left, pieces;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const auto words = this->words();
        const int width = ::min(pieces * WARP * N, corner.width - corner.x);
        this->stage(taps, corner.x - left, corner.y, 1, width + length - 1);
        for (int covered = 1; covered < length;) {
            const int distance = ::min(covered, length - covered);
            covered += distance;
            this->widen(words, words, distance, (width + length - covered) * In::CHANNELS);
        }
#pragma unroll 1
        for (int x = 0; x < width; x += WARP * N)
            this->template finish_rows<N>(words + x * In::CHANNELS, corner.moved(x, 0), 1, finish);
    }
};

// Any element. A lane holds N pixels' worth of results for each of ROWS rows, or pairs of rows that
// are ROWS apart, while the input's rows pass through shared memory.
template <class In, class Out, int GREATER, int N, int ROWS>
struct ExtremeOfRuns : DoubledRows<In, GREATER> {
    using Word = typename DoubledRows<In, GREATER>::Word;
    static constexpr int C = In::CHANNELS;
    static constexpr u32 NONE = ~0u;
    // `depth` lists with an entry for each row of the element: NONE, or two offsets of words.
    const u32* lookups;
    int depth, width, height, left, top;
    // The words from one kept length to the next, and a bit for each power of two that is kept.
    int pitch, kept;

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        Word* const words = this->words();
        const int count = ::min(WARP * N, corner.width - corner.x) + width - 1;
        const u32 lowest = is_unsigned<typename In::Sample> ? 0 : 1u << 31;
        Word results[ROWS][N * C];
#pragma unroll
        for (int index = 0; index < ROWS * N * C; ++index)
            results[index / (N * C)][index % (N * C)] = {{GREATER ? lowest : ~lowest}};
        const int steps = ::min(ROWS, corner.height - corner.y) + height - 1;
#pragma unroll 1
        for (int y = 0; y < steps; ++y) {
            const auto lookup = [&](int list) {
                const u32 row = y - lane();
                return list < depth && row < height ? __ldg(lookups + list * height + row) : NONE;
            };
            u32 own = lookup(0);
            this->stage(taps, corner.x - left, corner.y - top + y, ROWS, count);
            Word* level = words;
            for (int length = 1; 2 * length <= kept; length *= 2) {
                Word* const next = kept & length ? level + pitch : level;
                this->widen(level, next, length, (count - 2 * length + 1) * C);
                level = next;
            }
#pragma unroll 1
            for (int list = 0; list < depth; own = lookup(++list)) {
#pragma unroll
                for (int row = 0; row < ROWS; ++row) {
                    const u32 offsets = __shfl_sync(ALL_LANES, own, row);
                    if (offsets == NONE) continue;
                    const Word* const first = words + lane() + (offsets & 0xffff);
                    const Word* const second = words + lane() + (offsets >> 16);
#pragma unroll
                    for (int index = 0; index < N * C; ++index) {
                        results[row][index] = extreme_of<GREATER>(
                            extreme_of<GREATER>(results[row][index], first[index * WARP]),
                            second[index * WARP]);
                    }
                }
            }
        }
        __syncwarp();
#pragma unroll
        for (int index = 0; index < ROWS * N * C; ++index)
            words[index * WARP + lane()] = results[index / (N * C)][index % (N * C)];
        __syncwarp();
#pragma unroll 1
        for (int row = 0; row < ROWS; ++row) {
            const Word* const finished = words + row * N * C * WARP;
            this->template finish_rows<N>(finished, corner.moved(0, row), ROWS, finish);
        }
    }
};

} // namespace lumat
