// The extreme over a small element, whose rows are the bits of MASKS. A lane finds it for each row
// of the element as it walks down, and rows that hold shorter ones start from their result.
// Instructions limit it, or memory for the smallest.
#pragma once

#include "rank.cuh"

namespace lumat {

template <class In, class Out, int GREATER, int N, int ROWS, int WIDTH, int LEFT, int TOP,
          int... MASKS>
struct ExtremeOfSmall : WordColumns<In, N, ROWS, WIDTH, sizeof...(MASKS), LEFT, TOP> {
    using Word = RankWord<typename In::Sample>;
    static constexpr int HEIGHT = sizeof...(MASKS);
    // Unrolling spares the margins' useless steps, but tall elements would take long to compile.
    static constexpr int UNROLLED = HEIGHT * WIDTH <= 49 ? ROWS + HEIGHT : 2;

    // The greatest of the other rows that lie within `mask`, or 0.
    static __device__ constexpr int inner(int mask) {
        int best = 0;
        ((best = MASKS != mask && (MASKS & ~mask) == 0 && MASKS > best ? MASKS : best), ...);
        return best;
    }

    // The extreme of the columns MASK, which include the columns BASE.
    template <int MASK, int BASE = inner(MASK), int X = 0>
    static LUMAT_INLINE Word across(const Word (&row)[WIDTH]) {
        if constexpr (MASK == BASE) {
            return across<BASE>(row);
        } else if constexpr (((MASK ^ BASE) >> X & 1) == 0) {
            return across<MASK, BASE, X + 1>(row);
        } else if constexpr (MASK == 1 << X) {
            return row[X];
        } else {
            return extreme_of<GREATER>(across<MASK ^ (1 << X), BASE, X + 1>(row), row[X]);
        }
    }

    // Entry Y becomes the extreme of the element's rows up to Y, with that one laid on `row`.
    template <int Y, bool STARTED, int MASK, int... LATER>
    static LUMAT_INLINE void advance(Word (&partial)[HEIGHT], const Word (&row)[WIDTH]) {
        if constexpr (Y + 1 < HEIGHT) advance<Y + 1, STARTED || MASK != 0, LATER...>(partial, row);
        if constexpr (STARTED && MASK != 0) {
            partial[Y] = extreme_of<GREATER>(partial[Y - 1], across<MASK>(row));
        } else if constexpr (STARTED) {
            partial[Y] = partial[Y - 1];
        } else if constexpr (MASK != 0) {
            partial[Y] = across<MASK>(row);
        }
    }

    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        this->run(corner, taps, finish, [](auto column) {
            Word partial[HEIGHT] = {};
#pragma unroll UNROLLED
            for (int y = 0; y < ROWS + HEIGHT - 1; ++y) {
                Word row[WIDTH];
#pragma unroll
                for (int x = 0; x < WIDTH; ++x) row[x] = column.read(x, y);
                advance<0, false, MASKS...>(partial, row);
                if (y >= HEIGHT - 1) column.write(y - (HEIGHT - 1), partial[HEIGHT - 1]);
            }
        });
    }
};

} // namespace lumat
