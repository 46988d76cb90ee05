// Non-maximum suppression. One block takes the boxes from the best down, a thread for each. They
// are set against those kept so far, and then against each other, with a barrier for each that is
// kept.
#include "vision.cuh"

constexpr int THREADS = 1024;

struct Box {
    f64 sides[4], kind;

    static LUMAT_INLINE Box of(const f64* row, const Columns<6>& columns) {
        const auto at = [&](int name) { return row[columns.at[name]]; };
        return {{at(0), at(1), at(2), at(3)}, columns.at[5] < 0 ? 0 : at(5)};
    }

    LUMAT_INLINE bool overlaps(const Box& other, f64 most) const {
        const f64 *a = sides, *b = other.sides;
        const auto shared = [&](int at) {
            return fmax(fmin(a[at] + a[at + 2], b[at] + b[at + 2]) - fmax(a[at], b[at]), 0.0);
        };
        const f64 intersection = shared(0) * shared(1);
        return kind == other.kind &&
               intersection > most * (a[2] * a[3] + b[2] * b[3] - intersection);
    }
};

__global__ void rank_boxes(Image<const f64> rows, const int* found, Columns<6> columns, f64 least,
                           Key* keys, u32* length) {
    for (u32 index = thread_in_grid(); index < rows_in_use(rows, found);
         index += threads_in_grid()) {
        const f64 score = rows.at(columns.at[4], index);
        if (score > least) append(keys, length, Key::of(ordered(score), ~index));
    }
}

__global__ __launch_bounds__(THREADS) void suppress_boxes(Image<const f64> rows, Columns<6> columns,
                                                          const Key* keys, const u32* ranked,
                                                          f64 most, Image<f64> kept, int* count) {
    __shared__ Box boxes[THREADS];
    // Each warp's first box that is still open. The two sides take turns, which saves a barrier.
    __shared__ u32 firsts[2][WARP];
    const int total = *ranked;
    int length = 0;
    for (int first = 0; first < total; first += THREADS) {
        bool is_open = first + threadIdx.x < total;
        const f64* row = rows.row(~keys[min(first + threadIdx.x, total - 1)].place());
        const Box own = Box::of(row, columns);
        __syncthreads();
        boxes[threadIdx.x] = own;
        for (int other = 0; is_open && other < length; ++other) {
            is_open = !Box::of(kept.row(other), columns).overlaps(own, most);
        }
        for (int side = 0;; side ^= 1, ++length) {
            const u32 of_warp = warp_min(is_open ? threadIdx.x : THREADS);
            if (lane() == 0) firsts[side][threadIdx.x / WARP] = of_warp;
            __syncthreads();
            const u32 best = warp_min(firsts[side][lane()]);
            if (best == THREADS) break;
            for (int at = 0; best == threadIdx.x && at < rows.width; ++at)
                kept.at(at, length) = row[at];
            is_open = is_open && best != threadIdx.x && !boxes[best].overlaps(own, most);
        }
    }
    if (threadIdx.x == 0) *count = length;
}
