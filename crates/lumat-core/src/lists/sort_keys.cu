// Sorting keys, greatest first, when only the GPU knows how many there are.
//
// A block sorts a run in shared memory. Runs are then merged WAYS at a time: a thread takes one key
// and counts the greater ones in the other runs, by bisection. Both are bound by latency. Only the
// first `limit` keys of a run are kept, which is how the best few are chosen.
#include "lumat/lists.cuh"

using namespace lumat;

// A bitonic network over the RUN threads of a block.
template <int RUN> __global__ __launch_bounds__(RUN) void sort_runs(Key* keys, const u32* found) {
    __shared__ u64 exchange[2][RUN];
    wait_for_earlier_kernels();
    const u32 count = *found, own = threadIdx.x;
    int side = 0;
    for (u32 first = blockIdx.x * RUN; first < count; first += gridDim.x * RUN) {
        u64 key = first + own < count ? keys[first + own].bits : 0;
#pragma unroll
        for (int span = 2; span <= RUN; span *= 2) {
#pragma unroll
            for (int distance = span / 2; distance > 0; distance /= 2) {
                u64 other;
                if (distance < WARP) {
                    other = __shfl_xor_sync(ALL_LANES, key, distance);
                } else {
                    // Taking the sides in turn saves a second barrier.
                    side ^= 1;
                    exchange[side][own] = key;
                    __syncthreads();
                    other = exchange[side][own ^ distance];
                }
                const bool wants_greater = !(own & distance) == !(own & span);
                if (other > key == wants_greater) key = other;
            }
        }
        if (first + own < count) keys[first + own] = {key};
    }
}

// `run` is a power of two.
template <int WAYS>
__global__ void merge_runs(const Key* __restrict__ keys, const u32* found, u32 run, u32 limit,
                           Key* __restrict__ merged) {
    wait_for_earlier_kernels();
    const u32 count = *found, kept = min(run, limit);
    for (u32 index = thread_in_grid(); index < count; index += threads_in_grid()) {
        u32 rank = index & (run - 1);
        if (rank >= kept) continue;
        const u64 key = keys[index].bits;
        const u32 own = index / run % WAYS, first = index - rank - own * run;
        if (count - first > run) {
            // The bisections advance together, so that their loads overlap.
            u32 ahead[WAYS] = {}, lengths[WAYS];
#pragma unroll
            for (int way = 0; way < WAYS; ++way) {
                const i64 left = i64(count - first) - i64(way) * run;
                lengths[way] = way == own || left < 0 ? 0 : min(u32(left), kept);
            }
            for (u32 step = 1u << (31 - __clz(kept)); step > 0; step /= 2) {
                u64 others[WAYS];
#pragma unroll
                for (int way = 0; way < WAYS; ++way) {
                    const u32 end = ahead[way] + step;
                    others[way] = end <= lengths[way] ? keys[first + way * run + end - 1].bits : 0;
                }
#pragma unroll
                for (int way = 0; way < WAYS; ++way) ahead[way] += others[way] > key ? step : 0;
            }
#pragma unroll
            for (int way = 0; way < WAYS; ++way) rank += ahead[way];
        }
        if (rank < limit) merged[first + rank] = {key};
    }
}
