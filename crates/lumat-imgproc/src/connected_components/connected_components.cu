// Numbers the roots of a mask's forest in raster order, and writes labels and figures.
//
// A thread takes the runs of one word. A block totals each component of its tile in shared memory,
// so that a large one gets one set of global atomics from each tile. The
// latency of finding roots and the writing of labels limit it.

#include "lumat/reduce.cuh"
#include "regions.cuh"

namespace lumat {

// Part of a component within one tile, measured from the tile's corner.
struct TilePart {
    u32 area = 0, sum_x = 0, sum_y = 0, left = ~0u, right = 0;
    // A bit for each row that it touches.
    u32 rows = 0;

    // A run of the calling thread's word.
    LUMAT_INLINE static TilePart of_run(u32 pixels) {
        const u32 area = __popc(pixels), y = threadIdx.x / TILE_WORDS;
        const u32 right = threadIdx.x % TILE_WORDS * 32 + 31 - __clz(pixels);
        const u32 left = right + 1 - area;
        return {area, area * (left + right) / 2, area * y, left, right, 1u << y};
    }

    LUMAT_INLINE TilePart operator+(const TilePart& other) const {
        return {area + other.area,       sum_x + other.sum_x,       sum_y + other.sum_y,
                ::min(left, other.left), ::max(right, other.right), rows | other.rows};
    }

    LUMAT_INLINE void add_atomically(const TilePart& other) {
        atomicAdd(&area, other.area);
        atomicAdd(&sum_x, other.sum_x);
        atomicAdd(&sum_y, other.sum_y);
        atomicMin(&left, other.left);
        atomicMax(&right, other.right);
        atomicOr(&rows, other.rows);
    }
};

// Totals the runs of a block's words by key_of(run), and calls emit(key, part) for the totals. A
// key comes more than once only if the tile has hundreds. Runs with the key 0 are left out.
template <class KeyOf, class Emit> LUMAT_INLINE void total_tile(u32 word, KeyOf key_of, Emit emit) {
    constexpr int PROBES = 4;
    // An odd stride spreads the slots over the banks.
    struct Slot {
        u32 key, part[sizeof(TilePart) / 4];
    };
    __shared__ Slot slots[TILE_THREADS];
    const auto part_in = [&](u32 slot) { return reinterpret_cast<TilePart*>(slots[slot].part); };
    slots[threadIdx.x].key = 0;
    *part_in(threadIdx.x) = {};
    __syncthreads();

    const auto put = [&](u32 key, const TilePart& part) {
        for (int probe = 0; probe < PROBES; ++probe) {
            const u32 slot = ((key * 0x9e3779b1u >> 24) + probe) % TILE_THREADS;
            const u32 holder = atomicCAS(&slots[slot].key, 0, key);
            if (holder == 0 || holder == key) return part_in(slot)->add_atomically(part);
        }
        emit(key, part);
    };
    u32 key = 0;
    TilePart part;
    for_each_run_of(word, [&](int run, u32 pixels) {
        const u32 next = key_of(run);
        if (next == 0) return;
        if (key != 0 && next != key) put(key, part), part = {};
        key = next;
        part = part + TilePart::of_run(pixels);
    });
    // Within a large component all lanes have one key, and would queue for its slot.
    if (const u32 holders = __ballot_sync(ALL_LANES, key != 0)) {
        const u32 common = __shfl_sync(ALL_LANES, key, __ffs(holders) - 1);
        const TilePart total = warp_reduce(key == common ? part : TilePart{});
        if (lane() == 0) key = common, part = total;
        if (key != 0 && (key != common || lane() == 0)) put(key, part);
    }
    __syncthreads();
    if (slots[threadIdx.x].key != 0) emit(slots[threadIdx.x].key, *part_in(threadIdx.x));
}

// Takes each component's area from what its root holds.
__global__ void __launch_bounds__(TILE_THREADS) measure_areas(BitPlane bits, Image<i32> parents) {
    wait_for_earlier_kernels();
    const BitTile tile(bits.width);
    const Forest forest(parents);
    total_tile(
        bits_at(bits, tile.column(), tile.y()),
        [&](int run) {
            return forest.final_root(node_of(tile.y() * bits.width + tile.column(), run));
        },
        [&](int root, const TilePart& part) { atomicSub(forest.address(root), part.area); });
}

constexpr int COUNTING_THREADS = 1024;

// The roots among the runs of one word, with a bit for each run. The plane has no gaps.
struct WordRoots {
    int word = blockIdx.x * COUNTING_THREADS + threadIdx.x;
    u32 all = 0, large = 0;

    LUMAT_INLINE WordRoots(BitPlane bits, Forest forest, u32 least_area) {
        const int runs = word < bits.width * bits.height ? __popc(run_starts(bits.data[word])) : 0;
#pragma unroll
        for (int run = 0; run < WORD_RUNS; ++run) {
            const int parent = run < runs ? *forest.address(node_of(word, run)) : 0;
            all |= u32(parent < 0) << run;
            large |= u32(parent < 0 && u32(ROOT - parent) >= least_area) << run;
        }
    }
};

__global__ void __launch_bounds__(COUNTING_THREADS)
    count_roots(BitPlane bits, Image<i32> parents, u32 least_area, i32* counts) {
    wait_for_earlier_kernels();
    const int count =
        block_reduce<COUNTING_THREADS>(__popc(WordRoots(bits, parents, least_area).large));
    if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

// A component's totals, which lie in its row until finish_components replaces them.
struct ComponentTotals {
    u64 sum_x, sum_y;
    u32 area, left, top, right, bottom;

    LUMAT_INLINE static ComponentTotals& of(int label, Image<f64> rows) {
        return *reinterpret_cast<ComponentTotals*>(rows.row(label - 1));
    }
};

// Makes each root hold its label, or 0 if it is too small. A block's labels follow those of the
// blocks before it.
__global__ void __launch_bounds__(COUNTING_THREADS)
    number_roots(BitPlane bits, Image<i32> parents, u32 least_area, const i32* counts,
                 Image<f64> rows, i32* found) {
    __shared__ int in_earlier_blocks, in_warp[COUNTING_THREADS / WARP];
    wait_for_earlier_kernels();
    const Forest forest(parents);
    const WordRoots roots(bits, forest, least_area);
    int earlier = 0, through_lane = __popc(roots.large);
    for (u32 block = threadIdx.x; block < blockIdx.x; block += COUNTING_THREADS) {
        earlier += counts[block];
    }
    earlier = block_reduce<COUNTING_THREADS>(earlier);
    through_lane = warp_running_sum(through_lane);
    if (lane() == WARP - 1) in_warp[threadIdx.x / WARP] = through_lane;
    if (threadIdx.x == 0) in_earlier_blocks = earlier;
    __syncthreads();
    const int in_earlier_warps = warp_reduce(lane() < threadIdx.x / WARP ? in_warp[lane()] : 0);
    int label = in_earlier_blocks + __shfl_sync(ALL_LANES, in_earlier_warps, 0) + through_lane -
                __popc(roots.large);

    for (u32 rest = roots.all; rest; rest &= rest - 1) {
        const int run = __ffs(rest) - 1;
        const bool is_large = roots.large >> run & 1;
        label += is_large;
        *forest.address(node_of(roots.word, run)) = ROOT - (is_large ? label : 0);
        if (is_large && label <= rows.height) {
            // A root is in its component's top row.
            ComponentTotals::of(label, rows) = {0, 0, 0, ~0u, u32(roots.word / bits.width), 0, 0};
        }
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == COUNTING_THREADS - 1) *found = label;
}

__global__ void __launch_bounds__(TILE_THREADS)
    write_labels(BitPlane bits, Image<i32> parents, Image<f64> rows, Image<i32> labels) {
    __shared__ int label_of[WORD_RUNS][TILE_THREADS + 1];
    wait_for_earlier_kernels();
    const BitTile tile(bits.width);
    const Forest forest(parents);
    const u32 word = bits_at(bits, tile.column(), tile.y());
    for (int run = 0; run < __popc(run_starts(word)); ++run) {
        const int root = forest.final_root(node_of(tile.y() * bits.width + tile.column(), run));
        label_of[run][threadIdx.x] = ROOT - *forest.address(root);
    }
    __syncwarp();

    // The warp writes its words in turn, with a lane for each pixel.
    const int first_thread = warp_in_block() * WARP;
#pragma unroll
    for (int turn = 0; turn < WARP; ++turn) {
        const u32 pixels = __shfl_sync(ALL_LANES, word, turn);
        const int x = 32 * tile.column(turn) + lane();
        const int y = tile.y(first_thread) + turn / TILE_WORDS;
        const int label =
            pixels >> lane() & 1 ? label_of[run_at(pixels, lane())][first_thread + turn] : 0;
        if (labels.contains(x, y)) labels.at(x, y) = label;
    }

    const auto listed_label = [&](int run) {
        const int label = label_of[run][threadIdx.x];
        return label <= rows.height ? label : 0;
    };
    total_tile(word, listed_label, [&](int label, const TilePart& part) {
        ComponentTotals& totals = ComponentTotals::of(label, rows);
        const u32 left = 32 * tile.left;
        atomicAdd(&totals.sum_x, part.sum_x + u64(part.area) * left);
        atomicAdd(&totals.sum_y, part.sum_y + u64(part.area) * tile.top);
        atomicAdd(&totals.area, part.area);
        atomicMin(&totals.left, left + part.left);
        atomicMax(&totals.right, left + part.right);
        atomicMax(&totals.bottom, u32(tile.top + 31 - __clz(part.rows)));
    });
}

__global__ void finish_components(const i32* found, Image<f64> rows) {
    wait_for_earlier_kernels();
    const int label = blockIdx.x * blockDim.x + threadIdx.x + 1;
    if (label > ::min(*found, rows.height)) return;
    ComponentTotals totals;
    memcpy(&totals, rows.row(label - 1), sizeof(totals));
    f64* const row = rows.row(label - 1);
    row[0] = label;
    row[1] = totals.left;
    row[2] = totals.top;
    row[3] = totals.right - totals.left + 1;
    row[4] = totals.bottom - totals.top + 1;
    row[5] = totals.area;
    row[6] = f64(totals.sum_x) / totals.area;
    row[7] = f64(totals.sum_y) / totals.area;
}

} // namespace lumat
