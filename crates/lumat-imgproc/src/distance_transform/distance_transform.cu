// Exact distances: first to the nearest zero of each column, its height, then the best column.
//
// Heights come from bands of 32 rows, which know their zeros as bits and the nearest ones outside.
// A block then takes a row. Going right, the best column never moves left, so the block solves the
// middle pixel, then those halfway between solved ones, each among the columns that its two
// neighbours leave. Every round looks at about one row's worth of columns, whatever the mask holds.
// The instructions of that search limit it.

#include "regions.cuh"

namespace lumat {

constexpr int SEARCH_THREADS = 256, BAND_ROWS = 32;
// The columns whose heights are read at once, and searched as one.
constexpr int CHUNK = 4;
constexpr int EUCLIDEAN = 0, L1 = 1;

// The height of a column with no zero. It exceeds any true distance.
template <class Cell> constexpr int NO_ZERO = sizeof(Cell) == 2 ? 50000 : 1 << 22;

// One column of a band. Cell is u16, or i32 for images too large for that.
template <class Cell> struct alignas(4 * sizeof(Cell)) ZeroBand {
    u32 zeros;
    // How far the nearest zero of other bands lies above the first row, and below the last.
    Cell above, below;

    LUMAT_INLINE int height(int row) const {
        const u32 upward = zeros << (31 - row), downward = zeros >> row;
        const int up = upward ? __clz(upward) : above + row;
        const int down = downward ? __ffs(downward) - 1 : below + (31 - row);
        return ::min(::min(up, down), NO_ZERO<Cell>);
    }
};

template <class T, class Cell>
__global__ void find_zeros(Image<const Pixel<T, 1>> mask, Image<ZeroBand<Cell>> bands) {
    wait_for_earlier_kernels();
    const u64 index = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const int x = index % bands.width, band = index / bands.width;
    if (band >= bands.height) return;
    const int rows = ::min(mask.height - band * BAND_ROWS, BAND_ROWS);
    u32 zeros = 0;
#pragma unroll
    for (int row = 0; row < BAND_ROWS; ++row) {
        const u8* const pixels = (const u8*)mask.row(band * BAND_ROWS + ::min(row, rows - 1));
        zeros |= u32(!is_set(load_pixel<Pixel<T, 1>>(pixels, x)[0])) << row;
    }
    bands.at(x, band) = {zeros & ~0u >> (BAND_ROWS - rows)};
}

// A thread walks down a column of bands, or in odd blocks up it.
template <class Cell> __global__ void link_bands(Image<ZeroBand<Cell>> bands) {
    constexpr int IN_FLIGHT = 24;
    wait_for_earlier_kernels();
    const int x = blockIdx.x / 2 * blockDim.x + threadIdx.x;
    const bool goes_up = blockIdx.x % 2;
    if (x >= bands.width) return;
    const auto band = [&](int step) {
        return &bands.at(x, goes_up ? bands.height - 1 - step : step);
    };
    int distance = NO_ZERO<Cell>;
    for (int first = 0; first < bands.height; first += IN_FLIGHT) {
        const auto zeros = each_pixel<IN_FLIGHT>(
            [&](int step) { return band(::min(first + step, bands.height - 1))->zeros; });
#pragma unroll
        for (int step = 0; step < IN_FLIGHT; ++step) {
            if (first + step >= bands.height) break;
            (goes_up ? band(first + step)->below : band(first + step)->above) = distance;
            distance = zeros[step] ? 1 + __clz(goes_up ? __brev(zeros[step]) : zeros[step])
                                   : ::min(distance + BAND_ROWS, NO_ZERO<Cell>);
        }
    }
}

template <class Cell> struct CostOf {
    using Type = u64;
};
template <> struct CostOf<u16> {
    using Type = u32;
};

template <class Cell, int METRIC> struct RowSearch {
    using Cost = typename CostOf<Cell>::Type;
    struct alignas(CHUNK * sizeof(Cell)) Chunk {
        Cell heights[CHUNK];
    };

    Cell* heights;
    // For each pixel, the chunk that holds its best column.
    Cell* nearest;
    int width;

    // The distance, or for EUCLIDEAN its square.
    LUMAT_INLINE static Cost cost(int across, u32 height) {
        if (METRIC == EUCLIDEAN) return Cost(across) * Cost(across) + Cost(height) * height;
        return METRIC == L1 ? abs(across) + height : ::max(u32(abs(across)), height);
    }

    // The least cost for x among the columns of a chunk.
    LUMAT_INLINE Cost least_in(int index, int x) const {
        const Chunk chunk = reinterpret_cast<const Chunk*>(heights)[index];
        Cost least = ~Cost(0);
#pragma unroll
        for (int cell = 0; cell < CHUNK; ++cell) {
            least = ::min(least, cost(CHUNK * index + cell - x, chunk.heights[cell]));
        }
        return least;
    }

    // The leftmost best chunk for x, which is one of `first` to `last`. The whole warp calls this,
    // in teams of `lanes` that each have their own x.
    LUMAT_INLINE int best_chunk(int x, int first, int last, int lanes) const {
        Cost least = ~Cost(0);
        int best = 0;
#pragma unroll 1
        for (int index = first + (lane() & lanes - 1); index <= last; index += lanes) {
            const Cost own = least_in(index, x);
            if (own < least) least = own, best = index;
        }
#pragma unroll 1
        for (int distance = lanes / 2; distance > 0; distance /= 2) {
            const Cost other = __shfl_xor_sync(ALL_LANES, least, distance);
            const int index = __shfl_xor_sync(ALL_LANES, best, distance);
            if (other < least || (other == least && index < best)) least = other, best = index;
        }
        return best;
    }

    // The first and the last chunk that the pixels `spacing` to either side leave for x.
    LUMAT_INLINE int2 chunks_for(int x, int spacing) const {
        // No column that is further than the pixel's own height can be better.
        const int reach = heights[x];
        const int first = u32(::max(x - reach, 0)) / CHUNK,
                  last = u32(::min(x + reach, width - 1)) / CHUNK;
        return {x < spacing ? first : ::max(first, int(nearest[x - spacing])),
                x + spacing < width ? ::min(last, int(nearest[x + spacing])) : last};
    }

    // Solves the pixels at odd multiples of 2^level, counted from 1.
    LUMAT_INLINE void solve_level(int level) const {
        // A lane has about four chunks to look at, and leaves far more to the whole warp.
        constexpr int LONE_LEVELS = 3, MOST_CHUNKS = 12;
        const int spacing = 1 << level, team_bits = ::min(::max(level - LONE_LEVELS, 0), 5);
        const int lanes = 1 << team_bits, tasks = ((width >> level) + 1) / 2 << team_bits;
        for (int task = threadIdx.x; task - lane() < tasks; task += SEARCH_THREADS) {
            const int x = (2 * (task >> team_bits) + 1) * spacing - 1;
            const int2 range = x < width ? chunks_for(x, spacing) : int2{0, -1};
            const int first = range.x, last = range.y;
            const bool is_leader = (lane() & lanes - 1) == 0;
            const bool is_long = last - first >= MOST_CHUNKS * lanes;
            const bool is_known = first == last;
            int best = best_chunk(x, first, is_long || is_known ? -1 : last, lanes);
            for (u32 rest = __ballot_sync(ALL_LANES, is_long && is_leader); rest;
                 rest &= rest - 1) {
                const int owner = __ffs(rest) - 1;
                const auto owners = [&](int value) { return __shfl_sync(ALL_LANES, value, owner); };
                const int found = best_chunk(owners(x), owners(first), owners(last), WARP);
                if (lane() == owner) best = found;
            }
            if (is_leader && x < width) nearest[x] = is_known ? first : best;
        }
    }

    LUMAT_INLINE f32 distance(int x) const {
        const Cost least = least_in(nearest[x], x);
        if (least >= cost(0, NO_ZERO<Cell>)) return __int_as_float(0x7f800000);
        return METRIC == EUCLIDEAN ? sqrtf(f32(least)) : f32(least);
    }
};

// With cells of i32, each block works in its row of `memory` instead of shared memory.
template <class Cell, int METRIC>
__global__ void __launch_bounds__(SEARCH_THREADS)
    search_rows(Image<const ZeroBand<Cell>> bands, Image<Cell> memory, Image<f32> target) {
    extern __shared__ Vector<16> shared_cells[];
    wait_for_earlier_kernels();
    const int width = target.width, padded = (width + CHUNK - 1) / CHUNK * CHUNK;
    Cell* const cells = sizeof(Cell) == 2 ? (Cell*)shared_cells : memory.row(blockIdx.x);
    const RowSearch<Cell, METRIC> search = {cells, cells + padded, width};
    if (width + threadIdx.x < padded) search.heights[width + threadIdx.x] = NO_ZERO<Cell>;
    for (int y = blockIdx.x; y < target.height; y += gridDim.x) {
#pragma unroll 4
        for (int x = threadIdx.x; x < width; x += SEARCH_THREADS) {
            const ZeroBand<Cell> band = bands.at(x, y / BAND_ROWS);
            search.heights[x] = band.height(y % BAND_ROWS);
        }
        __syncthreads();
        for (int level = 31 - __clz(width); level >= 0; --level) {
            search.solve_level(level);
            __syncthreads();
        }
        for (int x = threadIdx.x; x < width; x += SEARCH_THREADS) {
            target.at(x, y) = search.distance(x);
        }
        __syncthreads();
    }
}

} // namespace lumat
