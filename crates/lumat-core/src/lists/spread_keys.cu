// Keeps each of the sorted keys unless one that was kept lies too near: the serial result exactly.
//
// One block takes THREADS keys at a time. Earlier batches have painted discs in a bitmap, so one
// bit tests a key against them all. Within a batch the warps decide in turn, and later ones test
// their keys against what each has kept. The speed of one multiprocessor limits it.
#include "lumat/lists.cuh"

using namespace lumat;

// `covered` has `row_words` for each row, and starts at zero. Points are too near if their squared
// distance is at most `near`, whose root is `reach`.
template <int THREADS>
__global__ __launch_bounds__(THREADS) void spread_keys(Key* keys, u32* found, u32* covered,
                                                       u32 row_words, int width, int height,
                                                       i64 near, int reach, u32 limit) {
    constexpr int WARPS = THREADS / WARP;
    __shared__ int2 kept_points[THREADS];
    // How many of the batch are kept, up to and with each warp.
    __shared__ u32 kept_through[WARPS];
    wait_for_earlier_kernels();
    const u32 count = *found, lanes_before = (1u << lane()) - 1;
    const int warp = warp_in_block();
    u32 total = 0;
    for (u32 first = 0; first < count && total < limit; first += THREADS) {
        bool is_alive = first + threadIdx.x < count;
        const Key key = is_alive ? keys[first + threadIdx.x] : Key{};
        const int x = key.place() % width, y = key.place() / width;
        is_alive &= !(__ldcg(covered + y * row_words + x / 32) >> x % 32 & 1);
        const auto is_near = [&](int2 other) {
            const int across = other.x - x, down = other.y - y;
            return i64(across) * across + i64(down) * down <= near;
        };

        u32 rivals = 0;
        for (u32 lanes = __ballot_sync(ALL_LANES, is_alive); lanes; lanes &= lanes - 1) {
            const int other = __ffs(lanes) - 1;
            const int2 point{__shfl_sync(ALL_LANES, x, other), __shfl_sync(ALL_LANES, y, other)};
            rivals |= u32(is_near(point)) << other;
        }
        rivals &= lanes_before;

        u32 kept = 0, slot = 0;
        for (int turn = 0; turn < WARPS && total + kept < limit; ++turn) {
            if (warp == turn) {
                // Lane n is right after n rounds at the latest, and mostly after one or two.
                u32 winners = __ballot_sync(ALL_LANES, is_alive), before;
                do {
                    before = winners;
                    winners = __ballot_sync(ALL_LANES, is_alive && !(rivals & before));
                } while (winners != before);
                is_alive = winners >> lane() & 1;
                slot = kept + __popc(winners & lanes_before);
                if (is_alive) kept_points[slot] = {x, y};
                if (lane() == 0) kept_through[turn] = kept + __popc(winners);
            }
            __syncthreads();
            const u32 end = kept_through[turn];
            if (warp > turn && is_alive) {
#pragma unroll 4
                for (u32 index = kept; index < end; ++index) {
                    is_alive &= !is_near(kept_points[index]);
                }
            }
            // A barrier lies between this write and every read of the batch.
            if (warp == turn && is_alive) keys[total + slot] = key;
            kept = end;
        }
        total += kept;
        if (total >= limit || first + THREADS >= count) break;

        const u32 rows = min(2 * reach + 1, height);
        for (u32 index = threadIdx.x; index < kept * rows; index += THREADS) {
            const int2 centre = kept_points[index / rows];
            const int row = max(centre.y - reach, 0) + index % rows, down = row - centre.y;
            if (row >= height || down > reach) continue;
            const int half = int(sqrt(f64(near - i64(down) * down)));
            const u32 left = max(centre.x - half, 0), right = min(centre.x + half, width - 1);
            for (u32 word = left / 32; word <= right / 32; ++word) {
                const u32 from = word == left / 32 ? ~0u << left % 32 : ~0u;
                const u32 to = word == right / 32 ? ~0u >> (31 - right % 32) : ~0u;
                atomicOr(covered + row * row_words + word, from & to);
            }
        }
        __threadfence();
        __syncthreads();
    }
    // Every thread has read the count by now, or it is 0 and stays so.
    if (threadIdx.x == 0 && count > 0) *found = min(total, limit);
}

// What is left of that where no two points are too near. The keys tie the launch to their stream.
__global__ void cut_list(Key*, u32* found, u32 limit) {
    wait_for_earlier_kernels();
    *found = min(*found, limit);
}
