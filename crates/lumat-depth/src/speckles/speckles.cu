// The patches of a disparity map, by union-find: first within tiles, then across their seams.
//
// A thread takes one pixel. A patch that is already too large within its tile needs no exact size,
// so the seams between two of those, which are most, are left alone. Latency limits all four.

#include "lumat/image.cuh"
#include "lumat/rows.cuh"

namespace lumat::speckles {

constexpr int TILE_ROWS = 16, TILE_PIXELS = WARP * TILE_ROWS;

// Each node's parent is less than it, or is itself. Threads may work on it at the same time, so all
// accesses are atomics.
struct Forest {
    u32* parents;

    // Gives the node's parent, and makes that `ancestor` if this is nearer the root.
    LUMAT_INLINE u32 lift(u32 node, u32 ancestor) const {
        return atomicMin(parents + node, ancestor);
    }

    // It halves the path, so threads that walk a long one together shorten it for each other.
    LUMAT_INLINE u32 root(u32 node) const {
        while (true) {
            const u32 next = lift(node, node);
            if (next == node) return node;
            const u32 after = lift(next, next);
            if (after == next) return next;
            lift(node, after);
            node = after;
        }
    }

    LUMAT_INLINE void unite(u32 first, u32 second) const {
        do {
            const u32 a = root(first), b = root(second);
            first = ::min(a, b);
            second = ::max(a, b);
        } while (first != second && atomicCAS(parents + second, second, first) != second);
    }
};

// The same once no more unions follow.
LUMAT_INLINE u32 final_root(const u32* parents, u32 node) {
    while (parents[node] != node) node = parents[node];
    return node;
}

LUMAT_INLINE bool joins(f32 a, f32 b, f32 range) { return fabsf(a - b) <= range; }

LUMAT_INLINE f32 value_at(Image<const f32> map, int x, int y) {
    return map.contains(x, y) ? map.at(x, y) : __int_as_float(0x7fc00000);
}

// The top left of a tile, which a block of a flat grid takes.
LUMAT_INLINE Position tile_corner(int width) {
    const u32 across = (width + WARP - 1) / WARP;
    return {int(blockIdx.x % across * WARP), int(blockIdx.x / across * TILE_ROWS)};
}

// Hangs each pixel on the first of its patch within the tile. That one gets the count, and others
// 0.
__global__ void __launch_bounds__(TILE_PIXELS)
    join_tiles(Image<const f32> map, f32 range, u32* parents, u32* counts) {
    __shared__ u32 local_parents[TILE_PIXELS], local_counts[TILE_PIXELS];
    wait_for_earlier_kernels();
    const Position corner = tile_corner(map.width);
    const u32 node = threadIdx.x;
    const int x = corner.x + lane(), y = corner.y + node / WARP;
    const f32 value = value_at(map, x, y), above = value_at(map, x, y - 1);
    const f32 left = __shfl_up_sync(ALL_LANES, value, 1);
    const f32 above_left = __shfl_up_sync(ALL_LANES, above, 1);
    const bool continues = lane() > 0 && joins(value, left, range);
    const u32 starts = __ballot_sync(ALL_LANES, !continues);
    const int start = 31 - __clz(starts & ~0u >> (31 - lane()));
    local_parents[node] = node - lane() + start;
    local_counts[node] = 0;
    __syncthreads();
    const bool is_joined_beside =
        continues && joins(left, above_left, range) && joins(above, above_left, range);
    if (node >= WARP && joins(value, above, range) && !is_joined_beside) {
        Forest{local_parents}.unite(node, node - WARP);
    }
    __syncthreads();
    u32 root = 0;
    if (!continues) {
        const u32 later_starts = starts >> lane() >> 1;
        root = final_root(local_parents, node);
        atomicAdd(local_counts + root, later_starts ? __ffs(later_starts) : WARP - lane());
    }
    root = __shfl_sync(ALL_LANES, root, start);
    __syncthreads();
    if (!map.contains(x, y)) return;
    parents[y * map.width + x] = (corner.y + root / WARP) * map.width + corner.x + root % WARP;
    counts[y * map.width + x] = local_counts[node];
}

// One warp takes a tile's top row, and another its left column.
__global__ void join_seams(Image<const f32> map, f32 range, u32 size, u32* parents,
                           const u32* counts) {
    wait_for_earlier_kernels();
    const Position corner = tile_corner(map.width);
    const bool is_top = threadIdx.x < WARP;
    if (!is_top && lane() >= TILE_ROWS) return;
    const int x = corner.x + (is_top ? lane() : 0), y = corner.y + (is_top ? 0 : lane());
    if (!joins(value_at(map, x, y), value_at(map, x - !is_top, y - is_top), range)) return;
    const u32 own = y * map.width + x, other = own - (is_top ? map.width : 1);
    // Only a pixel with a count is ever hung elsewhere.
    const auto first_in_tile = [&](u32 node) { return counts[node] ? node : parents[node]; };
    const u32 first = first_in_tile(own), second = first_in_tile(other);
    if (counts[first] <= size || counts[second] <= size) Forest{parents}.unite(first, second);
}

// Adds the count of each part of a patch to that of its root, and hangs the part there.
__global__ void count_patches(u32 pixels, u32* parents, u32* counts) {
    wait_for_earlier_kernels();
    const u32 node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node >= pixels || parents[node] == node || counts[node] == 0) return;
    const u32 root = Forest{parents}.root(node);
    Forest{parents}.lift(node, root);
    atomicAdd(counts + root, counts[node]);
}

__global__ void drop_small(Image<const f32> map, u32 size, const u32* parents, const u32* counts,
                           Image<f32> target) {
    wait_for_earlier_kernels();
    const Position corner = tile_corner(map.width);
    const int x = corner.x + lane(), y = corner.y + threadIdx.x / WARP;
    if (!map.contains(x, y)) return;
    const bool is_small = counts[final_root(parents, y * map.width + x)] <= size;
    target.at(x, y) = is_small ? __int_as_float(0x7fc00000) : map.at(x, y);
}

} // namespace lumat::speckles
