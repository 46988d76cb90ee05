// The median of a small window, by sorting networks. A lane sorts each row of its windows once,
// merges rows in pairs once, and merges those pairs once for two results. The compiler drops the
// comparisons that cannot reach the middle. Minimum and maximum instructions limit it.
#pragma once

#include "rank.cuh"

namespace lumat {
namespace network {

template <class Word, int N> struct List {
    Word items[N ? N : 1];

    // COUNT of the items, STEP apart.
    template <int FIRST, int STEP, int COUNT = (N - FIRST + STEP - 1) / STEP>
    LUMAT_INLINE List<Word, COUNT> part() const {
        List<Word, COUNT> list{};
#pragma unroll
        for (int index = 0; index < COUNT; ++index) list.items[index] = items[FIRST + index * STEP];
        return list;
    }
};

// Batcher's odd-even merge of sorted lists.
template <class Word, int A, int B>
LUMAT_INLINE List<Word, A + B> merge(const List<Word, A>& a, const List<Word, B>& b) {
    if constexpr (A == 0) {
        return b;
    } else if constexpr (B == 0) {
        return a;
    } else if constexpr (A + B == 2) {
        return {
            {extreme_of<false>(a.items[0], b.items[0]), extreme_of<true>(a.items[0], b.items[0])}};
    } else {
        constexpr int ODD = A / 2 + B / 2, EVEN = A + B - ODD;
        const auto even = merge(a.template part<0, 2>(), b.template part<0, 2>());
        const auto odd = merge(a.template part<1, 2>(), b.template part<1, 2>());
        List<Word, A + B> list;
        list.items[0] = even.items[0];
        list.items[A + B - 1] = EVEN == ODD ? odd.items[ODD - 1] : even.items[EVEN - 1];
#pragma unroll
        for (int index = 0; 2 * index + 2 < A + B; ++index) {
            list.items[2 * index + 1] = extreme_of<false>(odd.items[index], even.items[index + 1]);
            list.items[2 * index + 2] = extreme_of<true>(odd.items[index], even.items[index + 1]);
        }
        return list;
    }
}

template <class Word, int N> LUMAT_INLINE List<Word, N> sort(const List<Word, N>& list) {
    if constexpr (N == 1) {
        return list;
    } else if constexpr (N == 3) {
        const Word a = list.items[0], b = list.items[1], c = list.items[2];
        const Word low = extreme_of<false>(extreme_of<false>(a, b), c);
        const Word high = extreme_of<true>(extreme_of<true>(a, b), c);
        Word middle;
#pragma unroll
        for (int part = 0; part < Word::PARTS; ++part) {
            middle.parts[part] =
                a.parts[part] + b.parts[part] + c.parts[part] - low.parts[part] - high.parts[part];
        }
        return {{low, middle, high}};
    } else {
        return merge(sort(list.template part<0, 2>()), sort(list.template part<1, 2>()));
    }
}

template <int COUNT, class Word, int N> LUMAT_INLINE auto merge_all(const List<Word, N>* lists) {
    if constexpr (COUNT == 0) {
        return List<Word, 0>{};
    } else {
        return merge(merge_all<COUNT - 1>(lists), lists[COUNT - 1]);
    }
}

// The median of two sorted lists: of all ways to take just over half from their low ends, the one
// whose greatest item is least.
template <class Word, int A, int B>
LUMAT_INLINE Word middle_of(const List<Word, A>& many, const List<Word, B>& few) {
    constexpr int RANK = (A + B) / 2;
    if constexpr (A == 0) {
        return few.items[RANK];
    } else {
        Word least = many.items[RANK];
#pragma unroll
        for (int index = 0; index < B; ++index) {
            const Word greatest = extreme_of<true>(few.items[index], many.items[RANK - 1 - index]);
            least = extreme_of<false>(least, greatest);
        }
        return least;
    }
}

} // namespace network

template <class In, class Out, int N, int ROWS, int WIDTH, int HEIGHT>
struct MedianNetwork : WordColumns<In, N, ROWS, WIDTH, HEIGHT, WIDTH / 2, HEIGHT / 2> {
    template <class Source, class Finish>
    LUMAT_INLINE void operator()(Place corner, const Source& taps, const Finish& finish) const {
        using namespace network;
        using Word = RankWord<typename In::Sample>;
        this->run(corner, taps, finish, [](auto column) {
            List<Word, WIDTH> rows[ROWS + HEIGHT - 1];
            // Of rows 1 and 2, 3 and 4, and so on.
            List<Word, 2 * WIDTH> pairs[(ROWS + HEIGHT) / 2];
#pragma unroll
            for (int y = 0; y < ROWS + HEIGHT - 1; y += 2) {
#pragma unroll
                for (int row = y; row < y + 2; ++row) {
#pragma unroll
                    for (int x = 0; x < WIDTH; ++x) rows[row].items[x] = column.read(x, row);
                    rows[row] = sort(rows[row]);
                }
                if (y > 0) pairs[y / 2 - 1] = merge(rows[y - 1], rows[y]);
                const int top = y + 1 - HEIGHT;
                if (top < 0) continue;
                const auto common = merge_all<HEIGHT / 2>(pairs + top / 2);
                column.write(top, middle_of(common, rows[top]));
                column.write(top + 1, middle_of(common, rows[y + 1]));
            }
        });
    }
};

} // namespace lumat
