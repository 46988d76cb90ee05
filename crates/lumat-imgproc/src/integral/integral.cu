// Integral images, in two launches over bands of rows.
//
// The first finds each column's sum above each band: a thread adds up four columns of one band, and
// a block scans its bands downwards. In the second a block takes a band. Its threads carry their
// columns' sums down, and scan each row across. Writing the result limits it.

#include "lumat/image.cuh"
#include "lumat/rows.cuh"

namespace lumat {

// What integers and floats are summed in, on the way to a result of type Out.
template <class T, class Out> LUMAT_INLINE auto sum_type() {
    if constexpr (is_float<T>) {
        return f64();
    } else if constexpr (is_same<Out, i32>) {
        return i32();
    } else {
        return i64();
    }
}

template <class Sum, int COUNT> struct ScanSums {
    Sum values[COUNT];

    LUMAT_INLINE Sum& operator[](int index) { return values[index]; }

    LUMAT_INLINE ScanSums operator+(ScanSums later) const {
#pragma unroll
        for (int index = 0; index < COUNT; ++index) later[index] += values[index];
        return later;
    }
    // Those of the lane `distance` below this one, or zeros.
    LUMAT_INLINE ScanSums from_below(int distance) const {
        ScanSums below;
#pragma unroll
        for (int index = 0; index < COUNT; ++index) {
            const Sum value = __shfl_up_sync(ALL_LANES, values[index], distance);
            below[index] = lane() >= distance ? value : 0;
        }
        return below;
    }
    template <bool SQUARED, class T> LUMAT_INLINE void add(int index, T sample) {
        Sum value;
        if constexpr (is_float<T>) {
            value = to_f64(sample);
        } else {
            value = sample;
        }
        values[index] += SQUARED ? value * value : value;
    }
};

// Sums as they lie between the two launches.
template <class Sums> struct alignas(16) Carried {
    Sums sums;
};

// Gives the sum over the earlier threads whose distance is a multiple of STRIDE, and sets `total`
// to that over all of them. Nothing is subtracted, so an infinity spreads no further than it must.
// `turn` counts the calls, which alternate between two memories to need one barrier each.
template <int THREADS, int STRIDE, class Sums>
LUMAT_INLINE Sums scan_block(Sums own, int& turn, Sums& total) {
    __shared__ Sums memories[2][THREADS / WARP][STRIDE];
    auto& of_warp = memories[turn ^= 1];
#pragma unroll
    for (int distance = STRIDE; distance < WARP; distance *= 2)
        own = own.from_below(distance) + own;
    if (lane() >= WARP - STRIDE) of_warp[threadIdx.x / WARP][lane() % STRIDE] = own;
    const Sums in_warp = own.from_below(STRIDE);
    __syncthreads();
    Sums before = {};
    total = {};
#pragma unroll
    for (int warp = 0; warp < THREADS / WARP; ++warp) {
        if (warp == threadIdx.x / WARP) before = total;
        total = total + of_warp[warp][lane() % STRIDE];
    }
    return before + in_warp;
}

// Row b of `carries`, which has `length` sums, gets those of bands 0 to b. ACROSS threads lie side
// by side, and the grid covers the length exactly.
template <class P, class Out, bool SQUARED, int THREADS, int ACROSS>
__global__ void __launch_bounds__(THREADS, 1)
    integral_carries(Image<const P> image, void* carries, int length, int band_rows) {
    using T = typename P::Sample;
    using Sums = ScanSums<decltype(sum_type<T, typename Out::Sample>()), 4>;
    constexpr int DOWN = THREADS / ACROSS, IN_FLIGHT = sizeof(T) == 1 ? 9 : 3;
    const int group = blockIdx.x * ACROSS + threadIdx.x % ACROSS;
    const int bands = (image.height - 1) / band_rows, samples = image.width * P::CHANNELS;
    wait_for_earlier_kernels();
    Sums above = {}, total;
    int turn = 0;
    for (int first = 0; first < bands; first += DOWN) {
        const int band = first + threadIdx.x / ACROSS, rows = band < bands ? band_rows : 0;
        Sums own = {};
        for (int top = 0; top < rows; top += IN_FLIGHT) {
#pragma unroll
            for (int y = top; y < top + IN_FLIGHT; ++y) {
                // A row of no width loads zeros.
                const u8* const row = reinterpret_cast<const u8*>(image.row(band * band_rows + y));
                const auto run = load_run<Pixel<T, 1>, 4>(row, 4 * group, y < rows ? samples : 0);
#pragma unroll
                for (int at = 0; at < 4; ++at) own.template add<SQUARED>(at, run[at][0]);
            }
        }
        own = above + scan_block<THREADS, ACROSS>(own, turn, total) + own;
        above = above + total;
        if (band < bands) {
            static_cast<Carried<Sums>*>(carries)[i64(band) * (length / 4) + group] = {own};
        }
    }
}

// Writes the first `count` of a warp's samples, of which each lane has COUNT in a row. A result's
// rows start anywhere, so they pass through shared memory, to leave it in whole cache lines.
template <int THREADS, class T, int COUNT>
LUMAT_INLINE void store_lines(T* target, int count, const T (&samples)[COUNT]) {
    // The odd stride spreads the lanes over all banks.
    __shared__ T memory[THREADS / WARP][WARP * (COUNT + 1)];
    T* const staged = memory[threadIdx.x / WARP];
#pragma unroll
    for (int at = 0; at < COUNT; ++at) staged[lane() * (COUNT + 1) + at] = samples[at];
    __syncwarp();
    const int first = lane() - int(u64(target) / sizeof(T) % WARP);
    const u32 end = ::min(::max(count, 0), WARP * COUNT);
#pragma unroll
    for (int round = 0; round <= COUNT; ++round) {
        // Before the start this wraps round, and so fails the test.
        const u32 index = first + round * WARP;
        if (index < end) target[first + round * WARP] = staged[index + index / COUNT];
    }
}

template <class P, class Out, bool SQUARED, int THREADS, int MAX_ROWS>
__global__ void __launch_bounds__(THREADS, 1)
    integral_bands(Image<const P> image, const void* carries, int length, int band_rows,
                   Image<Out> result) {
    using T = typename P::Sample;
    using Result = typename Out::Sample;
    using Sum = decltype(sum_type<T, Result>());
    constexpr int C = P::CHANNELS, N = C * sizeof(Sum) <= 4 ? 16 : C * sizeof(Sum) <= 12 ? 8 : 4;
    constexpr int BYTES = N * sizeof(P), IN_FLIGHT = BYTES <= 16 ? 9 : BYTES <= 48 ? 3 : 1;
    using Columns = ScanSums<Sum, N * C>;
    using Across = ScanSums<Sum, C>;
    // For thread 0 alone: each row's result at the end of the block's previous stretch.
    __shared__ Across lefts[MAX_ROWS];
    const int top = blockIdx.x * band_rows, rows = ::min(image.height - top, band_rows);
    const Out zero = each_channel<Out>([](int) { return 0; });
    wait_for_earlier_kernels();
    if (threadIdx.x < rows) result.at(0, top + threadIdx.x + 1) = zero;
    for (int x = blockIdx.x * THREADS + threadIdx.x; x < result.width; x += gridDim.x * THREADS) {
        result.at(x, 0) = zero;
    }
    int turn = 0;
    for (int left = 0; left < image.width; left += THREADS * N) {
        const int x = left + threadIdx.x * N, of_warp = x - lane() * N;
        Columns columns = {};
        if (top > 0 && x < image.width) {
            const Sum* const row = static_cast<const Sum*>(carries) + i64(blockIdx.x - 1) * length;
            const auto bytes = load_words<sizeof(Columns)>(
                static_cast<const u8*>(__builtin_assume_aligned(row + x * C, 16)), sizeof(Columns));
            memcpy(&columns, &bytes, sizeof(Columns));
        }
        Words<BYTES> loaded[IN_FLIGHT];
#pragma unroll 1
        for (int row = 0; row < rows; ++row) {
            // Registers cannot be indexed at run time, so the rows that were loaded together move
            // up.
#pragma unroll
            for (int ahead = 1; ahead < IN_FLIGHT; ++ahead) loaded[ahead - 1] = loaded[ahead];
            if (row % IN_FLIGHT == 0) {
#pragma unroll
                for (int ahead = 0; ahead < IN_FLIGHT; ++ahead) {
                    const int count = row + ahead < rows ? (image.width - x) * sizeof(P) : 0;
                    const P* const start = image.row(top + row + ahead) + x;
                    loaded[ahead] = load_words<BYTES>(reinterpret_cast<const u8*>(start), count);
                }
            }
            Across start = {}, total;
            if (threadIdx.x == 0 && left > 0) start = lefts[row];
            Across own = start;
#pragma unroll
            for (int at = 0; at < N * C; ++at) {
                columns.template add<SQUARED>(at, sample_in<T>(loaded[0].words, at));
                own[at % C] += columns[at];
            }
            Across sums = start + scan_block<THREADS, 1>(own, turn, total);
            if (threadIdx.x == 0) lefts[row] = total;
            Result samples[N * C];
#pragma unroll
            for (int at = 0; at < N * C; ++at) {
                const Sum sum = sums[at % C] += columns[at];
                // As on the CPU, f32 is reached through f64.
                samples[at] = is_same<Sum, i64> ? Result(f64(sum)) : Result(sum);
            }
            // The scan's barrier keeps this apart from the row before.
            store_lines<THREADS>(result.at(of_warp + 1, top + row + 1).channels,
                                 (image.width - of_warp) * C, samples);
        }
    }
}

} // namespace lumat
