// Lists whose length only the GPU knows. The host's `Candidates` owns their memory and orders them.
#pragma once

#include "lumat/reduce.cuh"
#include "lumat/rows.cuh"

namespace lumat {

// One thing that was found. The greater key is the better: by score, and then by place.
struct Key {
    u64 bits;

    static LUMAT_INLINE Key of(u32 score, u32 place) { return {u64(score) << 32 | place}; }
    LUMAT_INLINE u32 score() const { return bits >> 32; }
    LUMAT_INLINE u32 place() const { return u32(bits); }
};

// Takes `count` neighbouring slots of a list for this lane, and gives the first. All lanes call
// this together, and the warp makes one atomic addition.
LUMAT_INLINE u32 reserve_slots(u32* found, u32 count) {
    if (!__any_sync(ALL_LANES, count)) return 0;
    const u32 end = warp_running_sum(count);
    const u32 start = lane() == WARP - 1 ? atomicAdd(found, end) : 0;
    return __shfl_sync(ALL_LANES, start, WARP - 1) + end - count;
}

// Adds one key, from any thread.
LUMAT_INLINE void append(Key* keys, u32* found, Key key) { keys[atomicAdd(found, 1u)] = key; }

// This thread's number in a grid along x, and how many there are.
LUMAT_INLINE u32 thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }
LUMAT_INLINE u32 threads_in_grid() { return gridDim.x * blockDim.x; }

// Calls write(key, row) for each of the best keys that `Records` of `capacity` rows have room for,
// and sets their count. Any grid along x will do.
template <int COLUMNS, class Write>
LUMAT_INLINE void write_records(const Key* keys, const u32* found, u32 capacity, f64* rows,
                                int* count, Write write) {
    const u32 total = *found;
    if (thread_in_grid() == 0) *count = total;
    for (u32 index = thread_in_grid(); index < ::min(total, capacity); index += threads_in_grid()) {
        write(keys[index], rows + u64(index) * COLUMNS);
    }
}

} // namespace lumat
