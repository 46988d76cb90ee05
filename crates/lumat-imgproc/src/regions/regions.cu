// Packs a mask, and grows the forest of its runs: first within tiles, then across their seams.
//
// In a tile a thread joins the runs of one word to those above and to the left, in shared memory.
// On a seam a thread takes one pixel, as each step there waits for L2. Divergence limits the
// first, and latency the second.

#include "regions.cuh"

namespace lumat {

template <class T> __global__ void pack_mask(Image<const Pixel<T, 1>> image, Image<i32> bits) {
    wait_for_earlier_kernels();
    const BitTile tile(bits.width);
    if (!bits.contains(tile.column(), tile.y())) return;
    const int x = 32 * tile.column(), count = ::min(::max(image.width - x, 0), 32);
    const auto run = load_run<Pixel<T, 1>, 32>((const u8*)image.row(tile.y()), x, image.width);
    u32 word = 0;
#pragma unroll
    for (int bit = 0; bit < 32; ++bit) word |= u32(is_set(run[bit][0])) << bit;
    bits.at(tile.column(), tile.y()) = word & u32((1ull << count) - 1);
}

// A word and the three before it. Those that are left out, as another launch joins them, are 0.
template <bool DIAGONAL> struct Neighbourhood {
    u32 own, left, above, above_left;
    // The number of the word in the forest, and the words in a row.
    int word, across;

    // Two runs that touch do so where the later of them starts, which finds each pair once.
    LUMAT_INLINE u32 contacts_above() const {
        if constexpr (DIAGONAL) {
            return run_starts(own) & (above | above << 1) | run_starts(above) & own << 1;
        } else {
            return run_starts(own) & above | run_starts(above) & own;
        }
    }

    template <class AnyForest> LUMAT_INLINE void join_above(AnyForest forest, int bit) const {
        forest.unite(node_of(word, run_at(own, bit)), node_of(word - across, run_at(above, bit)));
    }

    // Of the four pixels where the words meet, one pair at most is not joined in another way.
    template <class AnyForest> LUMAT_INLINE void join_left(AnyForest forest) const {
        const bool here = own & 1, up = above & 1, beside = left >> 31,
                   across_corner = above_left >> 31;
        if (up && across_corner) return;
        if (!DIAGONAL && !(here && beside)) return;
        if (!(here || up) || !(beside || across_corner)) return;
        forest.unite(node_of(here ? word : word - across, 0),
                     beside ? node_of(word - 1, run_at(left, 31))
                            : node_of(word - 1 - across, run_at(above_left, 31)));
    }
};

template <bool DIAGONAL>
__global__ void __launch_bounds__(TILE_THREADS)
    join_tiles(BitPlane bits, BitPlane seeds, Image<i32> parents) {
    __shared__ i32 memory[WORD_RUNS * (TILE_THREADS + 1)];
    wait_for_earlier_kernels();
    const ForestIn<true> local(memory, TILE_THREADS + 1);
    const Forest whole(parents);
    const BitTile tile(bits.width);
    const int column = tile.column(), y = tile.y(), thread = threadIdx.x;
    const auto within_tile = [&](int column, int y) {
        return column >= tile.left && y >= tile.top ? bits_at(bits, column, y) : 0;
    };
    const Neighbourhood<DIAGONAL> words = {bits_at(bits, column, y),
                                           within_tile(column - 1, y),
                                           within_tile(column, y - 1),
                                           within_tile(column - 1, y - 1),
                                           thread,
                                           TILE_WORDS};
    const u32 seeded = seeds.data ? bits_at(seeds, column, y) : 0;

    for_each_run_of(words.own, [&](int run, u32 pixels) {
        *local.address(node_of(thread, run)) = pixels & seeded ? SEED : ROOT;
    });
    __syncthreads();
    for (u32 rest = words.contacts_above(); rest; rest &= rest - 1) {
        words.join_above(local, __ffs(rest) - 1);
    }
    words.join_left(local);
    __syncthreads();
    for (int run = __popc(run_starts(words.own)) - 1; run >= 0; --run) {
        const int node = node_of(thread, run);
        const u32 root = local.root(node), owner = root / WORD_RUNS - 1;
        const int renumbered =
            node_of(tile.y(owner) * bits.width + tile.column(owner), root % WORD_RUNS);
        *whole.address(node_of(y * bits.width + column, run)) = root == SEED   ? SEED
                                                                : root == node ? ROOT
                                                                               : renumbered;
    }
}

// A thread for each pixel of a tile's top row, then one for each word at its top or left.
template <bool DIAGONAL> __global__ void join_seams(BitPlane bits, Image<i32> parents) {
    wait_for_earlier_kernels();
    const BitTile tile(bits.width);
    const int corner = int(threadIdx.x) - 32 * TILE_WORDS;
    if (corner >= TILE_WORDS + TILE_ROWS - 1) return;
    const int column =
        tile.left + (corner < 0 ? threadIdx.x / 32 : ::max(corner - (TILE_ROWS - 1), 0));
    const int y = tile.top + (corner > 0 && corner < TILE_ROWS ? corner : 0);
    const Neighbourhood<DIAGONAL> words = {
        bits_at(bits, column, y),     bits_at(bits, column - 1, y),
        bits_at(bits, column, y - 1), bits_at(bits, column - 1, y - 1),
        y * bits.width + column,      bits.width};
    if (corner >= 0) {
        words.join_left(Forest(parents));
    } else if (words.contacts_above() >> lane() & 1) {
        words.join_above(Forest(parents), lane());
    }
}

} // namespace lumat
