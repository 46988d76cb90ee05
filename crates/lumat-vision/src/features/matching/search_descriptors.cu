// Distances between descriptors. A thread keeps a query in registers, and its block passes a slice
// of the other rows through shared memory. Counting bits, or the floats' arithmetic, limits the
// speed.
#include "vision.cuh"

enum { HAMMING, L1, L2 };
constexpr int THREADS = 128;
constexpr u32 FURTHEST = 0x7f800000;
constexpr u64 NO_NEIGHBOUR = ~0ull;

template <int NORM> struct SampleOf {
    using Type = f32;
};
template <> struct SampleOf<HAMMING> {
    using Type = u8;
};
template <int NORM> using Set = Image<const typename SampleOf<NORM>::Type>;

// Rows may start anywhere, and are padded with zeros.
LUMAT_INLINE u32 word_at(const Image<const u8>& set, int row, int word) {
    u32 bits = 0;
#pragma unroll
    for (int byte = 0; byte < 4; ++byte) {
        if (4 * word + byte < set.width) bits |= set.at(4 * word + byte, row) << 8 * byte;
    }
    return bits;
}

LUMAT_INLINE u32 word_at(const Image<const f32>& set, int row, int word) {
    return word < set.width ? __float_as_uint(set.at(word, row)) : 0;
}

template <int NORM, int WORDS>
LUMAT_INLINE u32 distance(const u32 (&own)[WORDS], const u32* theirs) {
    u32 bits = 0;
    f32 sum = 0;
#pragma unroll
    for (int first = 0; first < WORDS; first += 4) {
        const auto [words] = *(const Vector<16>*)(theirs + first);
        if constexpr (NORM == HAMMING) {
            const u32 a = own[first] ^ words[0], b = own[first + 1] ^ words[1];
            const u32 c = own[first + 2] ^ words[2], d = own[first + 3] ^ words[3];
            // Adding three words as sums and carries saves a count, which is the slow instruction.
            bits += __popc(a ^ b ^ c) + 2 * __popc((a & b) | (c & (a | b))) + __popc(d);
        } else {
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const f32 difference = __uint_as_float(words[k]) - __uint_as_float(own[first + k]);
                sum += NORM == L1 ? fabsf(difference) : difference * difference;
            }
        }
    }
    return NORM == HAMMING ? bits : __float_as_uint(sum);
}

// Calls visit(bits, row) for this thread's query and each row of the block's slice, in order.
template <int NORM, int WORDS, class Visit>
LUMAT_INLINE void for_each_distance(const Set<NORM>& queries, int query_count,
                                    const Set<NORM>& rows, int row_count, Visit visit) {
    constexpr int TILE = WORDS <= 64 ? 64 : 4096 / WORDS;
    __shared__ alignas(16) u32 tile[TILE * WORDS];
    const int query = min(thread_in_grid(), query_count - 1);
    u32 own[WORDS];
#pragma unroll
    for (int word = 0; word < WORDS; ++word) own[word] = word_at(queries, query, word);
    const int slice = (row_count + gridDim.y - 1) / gridDim.y;
    const int end = min(i64(slice) * (blockIdx.y + 1), i64(row_count));
    for (int first = slice * blockIdx.y; first < end; first += TILE) {
        const int count = min(TILE, end - first);
        __syncthreads();
        for (int index = threadIdx.x; index < count * WORDS; index += THREADS) {
            tile[index] = word_at(rows, first + index / WORDS, index % WORDS);
        }
        __syncthreads();
        if (thread_in_grid() >= query_count) continue;
#pragma unroll(WORDS <= 16 ? 4 : 1)
        for (int row = 0; row < count; ++row)
            visit(distance<NORM>(own, tile + row * WORDS), first + row);
    }
}

struct Nearest {
    u64 first = NO_NEIGHBOUR, second = NO_NEIGHBOUR;

    LUMAT_INLINE void add(u64 neighbour) {
        second = min(second, max(first, neighbour)), first = min(first, neighbour);
    }
};

// Finds, in each slice, the two neighbours that follow the `known` ones in `nearest`.
template <int NORM, int WORDS>
__global__ __launch_bounds__(THREADS) void find_two_nearest(Set<NORM> queries,
                                                            const int* query_found, Set<NORM> rows,
                                                            const int* row_found,
                                                            Image<const Key> nearest, int known,
                                                            Image<Key> of_slices) {
    const int query = thread_in_grid(), count = rows_in_use(queries, query_found);
    if (blockIdx.x * THREADS >= count) return;
    const u64 last = known > 0 && query < count ? nearest.at(known - 1, query).bits : 0;
    Nearest best;
    u32 bound = FURTHEST + 1;
    const auto visit = [&](u32 bits, int row) {
        if (bits >= bound) return;
        const u64 neighbour = Key::of(bits, row).bits;
        if (known == 0 || neighbour > last) best.add(neighbour);
        bound = min(bound, u32(best.second >> 32));
    };
    for_each_distance<NORM, WORDS>(queries, count, rows, rows_in_use(rows, row_found), visit);
    if (query >= count) return;
    of_slices.at(2 * blockIdx.y, query) = {best.first};
    of_slices.at(2 * blockIdx.y + 1, query) = {best.second};
}

__global__ void merge_slices(Image<const Key> of_slices, const int* found, int known,
                             Image<Key> nearest) {
    for (int query = thread_in_grid(); query < rows_in_use(nearest, found);
         query += threads_in_grid()) {
        Nearest best;
        for (int index = 0; index < of_slices.width; ++index)
            best.add(of_slices.at(index, query).bits);
        nearest.at(known, query) = {best.first}, nearest.at(known + 1, query) = {best.second};
    }
}

// Counts the rows within `reach`. With `starts`, it also lists them, in any order.
template <int NORM, int WORDS>
__global__ __launch_bounds__(THREADS) void find_within(Set<NORM> queries, const int* query_found,
                                                       Set<NORM> rows, const int* row_found,
                                                       u32 reach, int* counts, const Key* starts,
                                                       u64 capacity, Key* keys) {
    const int query = thread_in_grid(), count = rows_in_use(queries, query_found);
    if (blockIdx.x * THREADS >= count) return;
    const u64 start = starts && query < count ? starts[query].bits : capacity;
    int own = 0;
    const auto visit = [&](u32 bits, int row) {
        if (bits > reach) return;
        if (start < capacity) keys[start + atomicAdd(counts + query, 1)] = Key::of(bits, row);
        ++own;
    };
    for_each_distance<NORM, WORDS>(queries, count, rows, rows_in_use(rows, row_found), visit);
    if (!starts && own > 0) atomicAdd(counts + query, own);
}
