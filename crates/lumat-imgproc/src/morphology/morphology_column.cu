// The extreme over a tall column, after van Herk. The windows of a tile's ROWS results have their
// middle in common; a lane extends that upwards row by row, and then downwards. Loads limit it.
#pragma once

#include "rank.cuh"

namespace lumat {

template <class In, class Out, int GREATER, int N, int ROWS> struct ExtremeOfColumn : Schedule {
    using Word = RankWord<typename In::Sample>;
    static constexpr int BYTES = N * sizeof(In), WORDS = BYTES / 4, BATCH = 8;
    static_assert(ROWS % BATCH == 0, "rows are loaded in whole batches");
    Bordered<In> input;
    // `length` is at least ROWS. Each row of the input already stands for `stride` rows.
    int length, top, stride;

    struct Extremes {
        Word words[WORDS];

        static LUMAT_INLINE Extremes of(const u32* stored) {
            Extremes result;
#pragma unroll
            for (int word = 0; word < WORDS; ++word) result.words[word] = Word::at(stored + word);
            return result;
        }
        LUMAT_INLINE void include(const Extremes& other) {
#pragma unroll
            for (int word = 0; word < WORDS; ++word)
                words[word] = extreme_of<GREATER>(words[word], other.words[word]);
        }
        LUMAT_INLINE void store(u32* stored) const {
#pragma unroll
            for (int word = 0; word < WORDS; ++word) stored[word] = words[word].word();
        }
    };

    // Calls visit(index, row) for the rows y_of(index), up to `count` rounded up to whole batches.
    template <class Source, class RowOf, class Visit>
    LUMAT_INLINE void walk(int x, const Source& taps, int count, RowOf y_of, Visit visit) const {
        const auto filled = words_of(each_pixel<N>([&](int) { return input.value; }));
#pragma unroll 1
        for (int first = 0; first < count; first += BATCH) {
            const int own_row = fold(y_of(first + lane() % BATCH), input.height, input.mode);
            ArrivingRun<Source, N> runs[BATCH];
            int rows[BATCH];
#pragma unroll
            for (int step = 0; step < BATCH; ++step) {
                rows[step] = __shfl_sync(ALL_LANES, own_row, step);
                runs[step].request(taps, {x, ::max(rows[step], 0), 0, input.width, input.height});
            }
#pragma unroll
            for (int step = 0; step < BATCH; ++step) {
                const Words<BYTES> loaded = words_of(runs[step].arrived(taps));
                const auto row = rows[step] < 0 ? Words<BYTES>(filled) : Words<BYTES>(loaded);
                visit(first + step, Extremes::of(row.words));
            }
        }
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        const Patch<In> results{warp_memory(), WARP * BYTES};
        const auto result = [&](int y) {
            void* const own = results.row(y) + lane() * BYTES;
            return static_cast<u32*>(__builtin_assume_aligned(own, VECTOR_OF<BYTES>));
        };
        const int x = corner.x + lane() * N;
        const int first = corner.y - top + ROWS - 1, last = corner.y - top + length - 1;
        using T = typename In::Sample;
        Extremes running;
#pragma unroll
        for (int word = 0; word < WORDS; ++word) {
            const u32 lowest = is_unsigned<T> ? 0 : 1u << 31;
            const u32 neutral = GREATER ? lowest : ~lowest;
            running.words[word] = Word::at(&neutral);
        }
        const Extremes none = running;
        walk(
            x, taps, (last - first + stride - 1) / stride,
            [&](int index) { return ::max(last - index * stride, first); },
            [&](int, const Extremes& row) { running.include(row); });
        walk(
            x, taps, ROWS, [&](int index) { return first - index; },
            [&](int index, const Extremes& row) {
                running.include(row);
                running.store(result(ROWS - 1 - index));
            });
        running = none;
        walk(
            x, taps, ROWS, [&](int index) { return last + index; },
            [&](int index, const Extremes& row) {
                running.include(row);
                Extremes both = Extremes::of(result(index));
                both.include(running);
                both.store(result(index));
            });
        finish_patch<N>(results, ROWS, corner, finish);
    }
};

} // namespace lumat
