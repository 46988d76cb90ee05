// Block matching. A warp takes four neighbouring pixels down a band of rows, and each lane keeps
// their costs at four neighbouring candidates of every group, in registers. A step adds the row
// that enters the blocks and takes off the one that leaves, four bytes at a time. Integer
// instructions limit the speed.
#include "lumat/image.cuh"
#include "lumat/reduce.cuh"
#include "lumat/rows.cuh"

using namespace lumat;

// A band first sums a whole block, so short ones repeat work, and tall ones leave the GPU too few
// warps. The grid is made for bands of MIN_BAND_ROWS.
constexpr int BAND_ROWS = 32;
constexpr int MIN_BAND_ROWS = 16;
static_assert(BAND_ROWS >= MIN_BAND_ROWS, "the grid would be too small");
// Words of a row whose loads are in flight together.
constexpr int UNROLLED_WORDS = 1;
// With one group, a multiprocessor has room for so many blocks of threads.
constexpr int RESIDENT_BLOCKS = 6;

constexpr int THREADS = 128;
// Both are the bytes of a word.
constexpr int COLUMNS = 4, SHIFTS = 4;
constexpr int GROUP = SHIFTS * WARP;
// Candidates past the last one start from this cost, which is above all real ones.
constexpr u32 NEVER = 1 << 30;

// As in search.rs.
struct Search {
    int x, width, height, size, count, largest, cap;
    u32 texture, uniqueness_ratio, subpixel;
};

LUMAT_INLINE f32 missing() { return __int_as_float(0x7fc00000); }

// The horizontal Sobel gradient with mirrored borders, clipped, from 0 to twice the cap.
template <class T> LUMAT_INLINE u8 clipped_gradient(Image<const T> view, int x, int y, int cap) {
    if (x < 1 || x >= view.width - 1) return cap;
    const auto across = [&](int row) { return view.at(x + 1, row) - view.at(x - 1, row); };
    const int above = y > 0 ? y - 1 : 1, below = y + 1 < view.height ? y + 1 : y - 1;
    return clamp_from_zero(across(above) + 2 * across(y) + across(below) + cap, 2 * cap);
}

// Each view's gradients start where the first pixel's first candidate does, which aligns the words
// that a warp loads. This also marks the target's margin.
template <class T>
__global__ void clip_gradients(Image<const T> left, Image<const T> right, Image<u8> of_left,
                               Image<u8> of_right, Image<f32> target, Search search, u32 across) {
    wait_for_earlier_kernels();
    const int x = blockIdx.x % across * THREADS + threadIdx.x, y = blockIdx.x / across;
    if (x < of_left.width) {
        const u8 first = clipped_gradient(left, x + max(search.largest, 0), y, search.cap);
        const u8 second = clipped_gradient(right, x + max(-search.largest, 0), y, search.cap);
        of_left.at(x, y) = first;
        of_right.at(x, y) = second;
    }
    const bool is_searched =
        u32(x - search.x) < u32(search.width) && u32(y - search.size / 2) < u32(search.height);
    if (x < target.width && !is_searched) target.at(x, y) = missing();
}

// A word whose first `count` bytes are 1, for any count.
LUMAT_INLINE u32 first_bytes(int count) {
    return count <= 0 ? 0 : 0x01010101u >> 8 * (4 - min(count, 4));
}

// For each pixel, which bytes of a word lie in its block.
struct Weights {
    u32 of[COLUMNS];

    LUMAT_INLINE static Weights at(int word, int size) {
        Weights weights;
#pragma unroll
        for (int c = 0; c < COLUMNS; ++c) {
            weights.of[c] = first_bytes(c + size - 4 * word) - first_bytes(c - 4 * word);
        }
        return weights;
    }
};

// A word of the row that enters the blocks, and the same of the row that leaves them.
struct WordPair {
    u32 entering, leaving;
};

template <bool LEAVES> struct Rows {
    const u32 *entering, *leaving;

    LUMAT_INLINE WordPair operator[](int word) const {
        return {entering[word], LEAVES ? leaving[word] : 0};
    }
};

// By how much each byte changes the cost, plus BIAS so that none borrows from the next.
constexpr u32 BIAS = 0x80;
template <bool LEAVES> LUMAT_INLINE u32 changes(WordPair left, WordPair right) {
    return byte_distances(left.entering, right.entering) + BIAS * 0x01010101u -
           (LEAVES ? byte_distances(left.leaving, right.leaving) : 0);
}

// The sums over the blocks of the four pixels.
struct Sums {
    u32 of[COLUMNS];
    // The part of a step that all four share.
    u32 common;

    LUMAT_INLINE void add(u32 bytes, const Weights& weights) {
#pragma unroll
        for (int c = 0; c < COLUMNS; ++c) of[c] = dot_of_four<u8>(bytes, weights.of[c], of[c]);
    }
};

template <int GROUPS> struct Blocks {
    static constexpr int SLOTS = GROUPS * SHIFTS;
    Sums costs[SLOTS], texture;

    // The candidate in one of this lane's slots.
    LUMAT_INLINE static int index_of(int slot) {
        return slot / SHIFTS * GROUP + threadIdx.x % WARP * SHIFTS + slot % SHIFTS;
    }

    LUMAT_INLINE explicit Blocks(int count) : texture{} {
#pragma unroll
        for (int slot = 0; slot < SLOTS; ++slot) {
#pragma unroll
            for (u32& cost : costs[slot].of) cost = index_of(slot) < count ? 0 : NEVER;
        }
    }

    // Moves the blocks down a row. `right` starts at this lane's first candidate.
    template <bool LEAVES>
    LUMAT_INLINE void step(Rows<LEAVES> left, Rows<LEAVES> right, const Search& search) {
        WordPair behind[GROUPS];
#pragma unroll
        for (int group = 0; group < GROUPS; ++group) behind[group] = right[group * WARP];
        const u32 flat = search.cap * 0x01010101u;
        const auto visit = [&](int word, auto add) {
            const WordPair own = left[word];
            add(texture, changes<LEAVES>(own, {flat, flat}));
#pragma unroll
            for (int group = 0; group < GROUPS; ++group) {
                const WordPair low = behind[group], high = right[group * WARP + word + 1];
#pragma unroll
                for (int shift = 0; shift < SHIFTS; ++shift) {
                    const WordPair other = {__funnelshift_r(low.entering, high.entering, 8 * shift),
                                            __funnelshift_r(low.leaving, high.leaving, 8 * shift)};
                    add(costs[group * SHIFTS + shift], changes<LEAVES>(own, other));
                }
                behind[group] = high;
            }
        };

        // Only the first word and the last two lie partly outside a block.
        const int whole = search.size / 4;
        visit(0, [&](Sums& sums, u32 bytes) {
            sums.add(bytes, Weights::at(0, 4));
            sums.common = -BIAS * search.size;
        });
#pragma unroll UNROLLED_WORDS
        for (int word = 1; word < whole; ++word) {
            visit(word, [](Sums& sums, u32 bytes) {
                sums.common = dot_of_four<u8>(bytes, 0x01010101u, sums.common);
            });
        }
        const Weights late = Weights::at(1, 4 + search.size % 4);
        visit(whole, [&](Sums& sums, u32 bytes) {
            sums.add(bytes, late);
#pragma unroll
            for (u32& sum : sums.of) sum += sums.common;
        });
        if (search.size % 4 == 1) return;
        visit(whole + 1, [](Sums& sums, u32 bytes) { sums.add(bytes, Weights::at(2, 7)); });
    }

    // Pixel c's cost at `index`, or anything if there is no such candidate.
    LUMAT_INLINE u32 cost_at(int c, u32 index) const {
        const u32 wanted = index / GROUP * SHIFTS + index % SHIFTS;
        u32 cost = costs[0].of[c];
#pragma unroll
        for (int slot = 1; slot < SLOTS; ++slot) cost = slot == wanted ? costs[slot].of[c] : cost;
        return __shfl_sync(ALL_LANES, cost, index / SHIFTS % WARP);
    }
};

// What decides a pixel: its best candidate, that one's neighbours, and the best of all others.
struct Match {
    u32 index, best, before, after, rival, texture;

    template <int GROUPS> LUMAT_INLINE static Match of(const Blocks<GROUPS>& blocks, int c) {
        constexpr int SLOTS = Blocks<GROUPS>::SLOTS;
        u32 best = NEVER, index = NEVER, rival = NEVER;
#pragma unroll
        for (int slot = 0; slot < SLOTS; ++slot) best = min(best, blocks.costs[slot].of[c]);
        best = warp_min(best);
#pragma unroll
        for (int slot = SLOTS - 1; slot >= 0; --slot) {
            if (blocks.costs[slot].of[c] == best) index = blocks.index_of(slot);
        }
        index = warp_min(index);
#pragma unroll
        for (int slot = 0; slot < SLOTS; ++slot) {
            const bool is_apart = blocks.index_of(slot) + 1 - index > 2;
            if (is_apart) rival = min(rival, blocks.costs[slot].of[c]);
        }
        const u32 before = blocks.cost_at(c, index - 1), after = blocks.cost_at(c, index + 1);
        return {index, best, before, after, warp_min(rival), blocks.texture.of[c]};
    }

    // The rules of search.rs.
    LUMAT_INLINE f32 disparity(const Search& search) const {
        const u32 ratio = search.uniqueness_ratio;
        if (texture < search.texture || (ratio && rival <= best + best * ratio / 100)) {
            return missing();
        }
        const f32 whole = search.largest - int(index);
        if (!search.subpixel || index == 0 || index + 1 == search.count) return whole;
        return whole + f32(int(after - before)) / f32(2 * (max(before, after) - best));
    }
};

template <int GROUPS>
__global__ void __launch_bounds__(THREADS, GROUPS == 1 ? RESIDENT_BLOCKS : 1)
    match_blocks(Image<const u8> left, Image<const u8> right, Image<f32> target, Search search) {
    wait_for_earlier_kernels();
    const u32 warp = blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const u32 across = (search.width + COLUMNS - 1) / COLUMNS, word = warp % across;
    const int band_rows = max(BAND_ROWS, search.size);
    if (warp / across > (search.height - 1) / band_rows) return;
    const int top = warp / across * band_rows, rows = min(band_rows, search.height - top);
    const auto of_left = [&](int y) { return (const u32*)left.row(y) + word; };
    const auto of_right = [&](int y) { return (const u32*)right.row(y) + word + lane; };

    Blocks<GROUPS> blocks(search.count);
    for (int y = top; y < top + search.size; ++y) {
        blocks.template step<false>({of_left(y)}, {of_right(y)}, search);
    }
    for (int y = top;; ++y) {
        Match match = Match::of(blocks, 0);
#pragma unroll
        for (int c = 1; c < COLUMNS; ++c) {
            const Match next = Match::of(blocks, c);
            if (lane == c) match = next;
        }
        const int x = word * COLUMNS + lane;
        if (lane < COLUMNS && x < search.width) {
            target.at(search.x + x, search.size / 2 + y) = match.disparity(search);
        }
        if (y + 1 == top + rows) break;
        const int below = y + search.size;
        blocks.template step<true>({of_left(below), of_left(y)}, {of_right(below), of_right(y)},
                                   search);
    }
}
