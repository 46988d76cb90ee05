// From each query's neighbours to rows of matches.
#include "vision.cuh"

enum { HAMMING, L1, L2 };

struct Choice {
    u32 k, reach;
    f32 ratio;
};

template <int NORM> LUMAT_INLINE f32 distance_of(Key neighbour) {
    const f32 sum = __uint_as_float(neighbour.score());
    return NORM == HAMMING ? neighbour.score() : NORM == L1 ? sum : sqrtf(sum);
}

// Counts the first neighbours of each query that pass the tests.
template <int NORM>
__global__ void choose_matches(Image<const Key> nearest, const int* found, Image<const Key> back,
                               Choice choice, int* counts) {
    for (int query = thread_in_grid(); query < rows_in_use(nearest, found);
         query += threads_in_grid()) {
        const Key* own = nearest.row(query);
        int count = 0;
        while (count < choice.k && own[count].score() <= choice.reach) ++count;
        const bool has_rival = choice.ratio >= 0 && ~own[1].bits;
        if (has_rival && !(distance_of<NORM>(own[0]) < choice.ratio * distance_of<NORM>(own[1])))
            count = 0;
        if (count > 0 && back.data && back.at(0, own[0].place()).place() != query) count = 0;
        counts[query] = count;
    }
}

__global__ __launch_bounds__(1024) void place_lists(Image<const int> counts, const int* found,
                                                    Key* starts, int* total) {
    const int queries = rows_in_use(counts, found);
    const int each = (queries + blockDim.x - 1) / blockDim.x;
    const int first = min(i64(each) * threadIdx.x, i64(queries)), end = min(first + each, queries);
    u64 own = 0, length = 0;
    for (int query = first; query < end; ++query) own += counts.data[query];
    u64 start = place_in_list(own, length);
    for (int query = first; query < end; ++query)
        starts[query] = {start}, start += counts.data[query];
    if (threadIdx.x == 0) *total = min(length, 0x7fffffffull);
}

// A thread takes a neighbour to its rank. Lists lie `step` apart and are sorted, or for 0 they lie
// at their starts in any order.
template <int NORM>
__global__ void write_matches(const Key* keys, int step, Image<const int> counts, const int* found,
                              const Key* starts, Image<const f64> from, const int* from_found,
                              Columns<2> from_columns, Image<const f64> to, const int* to_found,
                              Columns<2> to_columns, Image<f64> matches) {
    const auto copy_place = [](const Image<const f64>& points, const int* found,
                               const Columns<2>& columns, int index, f64* target) {
        const bool exists = index < rows_in_use(points, found);
        for (int c = 0; c < 2; ++c)
            target[c] =
                exists ? points.at(columns.at[c], index) : __longlong_as_double(0x7ff8ll << 48);
    };
    const int queries = rows_in_use(counts, found);
    if (queries == 0) return;
    const u64 total = starts[queries - 1].bits + counts.data[queries - 1];
    for (u64 slot = thread_in_grid(); slot < total; slot += threads_in_grid()) {
        int query = 0;
        for (int half = 1 << (31 - __clz(queries)); half > 0; half /= 2) {
            if (query + half < queries && starts[query + half].bits <= slot) query += half;
        }
        const u64 start = starts[query].bits;
        if (start >= matches.height) return;
        const Key* list = keys + (step ? u64(query) * step : start);
        const Key own = list[slot - start];
        u64 place = step ? slot : start;
        for (int other = 0; !step && other < counts.data[query]; ++other)
            place += list[other].bits < own.bits;
        if (place >= matches.height) continue;
        f64* row = matches.row(place);
        row[0] = query, row[1] = own.place(), row[2] = distance_of<NORM>(own);
        if (!from.data) continue;
        copy_place(from, from_found, from_columns, query, row + 3);
        copy_place(to, to_found, to_columns, own.place(), row + 5);
    }
}
