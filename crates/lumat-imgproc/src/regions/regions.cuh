// Masks of one bit a pixel, and a union-find forest over their runs that needs no locks.
#pragma once

#include "lumat/image.cuh"
#include "lumat/rows.cuh"

namespace lumat {

// Whether a mask's sample counts. NaN does, and a negative zero does not.
template <class T> LUMAT_INLINE bool is_set(T sample) {
    if constexpr (is_same<T, f16>) {
        return sample.bits & 0x7fff;
    } else {
        return sample != 0;
    }
}

// A mask whose words hold 32 pixels, with the leftmost in the lowest bit.
using BitPlane = Image<const i32>;

// A word of the plane, or none outside it.
LUMAT_INLINE u32 bits_at(BitPlane bits, int column, int y) {
    return bits.contains(column, y) ? bits.at(column, y) : 0;
}

// The most runs that a word holds. Here a run ends where its word does.
constexpr int WORD_RUNS = 16;

LUMAT_INLINE u32 run_starts(u32 word) { return word & ~(word << 1); }

// The number of the last run that starts at or before `bit`.
LUMAT_INLINE int run_at(u32 word, int bit) { return __popc(run_starts(word) << (31 - bit)) - 1; }

// Calls visit(number, bits) for each run of a word.
template <class Visit> LUMAT_INLINE void for_each_run_of(u32 word, Visit visit) {
    for (int run = 0; word; ++run) {
        // Adding the lowest bit carries through the lowest run.
        const u32 rest = word & (word + (word & -word));
        visit(run, word ^ rest);
        word = rest;
    }
}

// The root of all regions that hold a seed. It takes no memory.
constexpr int SEED = 0;
// What a root has for a parent. Once the forest is grown, less may be put there to hold a number.
constexpr int ROOT = -1;

// The node of a run. Words are counted row after row.
LUMAT_INLINE int node_of(int word, int run) { return (word + 1) * WORD_RUNS + run; }

// A parent is less than its child. Only a root is hung on another node, by compare-and-swap, and
// any other write gives a node one of its ancestors, so threads may work on it at the same time.
template <bool IS_SHARED> struct ForestIn {
    i32* parents;
    u32 stride;

    LUMAT_INLINE ForestIn(i32* parents, u32 stride) : parents(parents), stride(stride) {}
    LUMAT_INLINE ForestIn(Image<i32> memory) : ForestIn(memory.data, memory.width) {}

    // The first runs of all words lie together, then the second ones: most words have few.
    LUMAT_INLINE i32* address(u32 node) const {
        return parents + (node % WORD_RUNS * stride + node / WORD_RUNS);
    }

    // In shared memory, racecheck takes only atomics for accesses that are meant to meet.
    LUMAT_INLINE int parent(int node) const {
        return IS_SHARED ? atomicCAS(address(node), ROOT, ROOT) : *(volatile i32*)address(node);
    }

    LUMAT_INLINE void set_parent(int node, int parent) const {
        if constexpr (IS_SHARED) {
            atomicExch(address(node), parent);
        } else {
            *(volatile i32*)address(node) = parent;
        }
    }

    // It halves the path, so threads that walk a long one together shorten it for each other.
    LUMAT_INLINE int root(int node) const {
        while (node != SEED) {
            const int next = parent(node);
            if (next < 0) break;
            if (next == SEED) return SEED;
            const int after = parent(next);
            if (after < 0) return next;
            set_parent(node, after);
            node = after;
        }
        return node;
    }

    // The same once no more unions follow. A root then stays one, so it may be read from L1, which
    // spares L2 a queue of all threads at the root of a large region.
    LUMAT_INLINE int final_root(int node) const {
        while (node != SEED) {
            const int next = *address(node);
            if (next < 0) break;
            if (next == SEED || *address(next) < 0) return next;
            const int after = parent(next);
            set_parent(node, after);
            node = after;
        }
        return node;
    }

    LUMAT_INLINE void unite(int first, int second) const {
        do {
            const int a = root(first), b = root(second);
            first = ::min(a, b);
            second = ::max(a, b);
        } while (first != second && atomicCAS(address(second), ROOT, first) != ROOT);
    }
};

using Forest = ForestIn<false>;

constexpr int TILE_WORDS = 8, TILE_ROWS = 32, TILE_THREADS = TILE_WORDS * TILE_ROWS;

// The words that a block of a flat grid takes, one for each thread.
struct BitTile {
    int left, top;

    LUMAT_INLINE explicit BitTile(int plane_width) {
        const u32 across = (plane_width + TILE_WORDS - 1) / TILE_WORDS;
        left = blockIdx.x % across * TILE_WORDS;
        top = blockIdx.x / across * TILE_ROWS;
    }

    LUMAT_INLINE int column(u32 thread = threadIdx.x) const { return left + thread % TILE_WORDS; }
    LUMAT_INLINE int y(u32 thread = threadIdx.x) const { return top + thread / TILE_WORDS; }
};

} // namespace lumat
