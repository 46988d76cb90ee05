// A thread reduces one square, in registers. The image is so small that the launch limits the
// speed.
#include "lumat/image.cuh"

using namespace lumat;

// The lower median of the depths that are not 0.
template <int COUNT> LUMAT_INLINE u16 median(u16 (&depths)[COUNT], int present) {
    // Less 1, the holes sort last.
#pragma unroll
    for (int index = 0; index < COUNT; ++index) depths[index] -= 1;
    u16 found;
#pragma unroll
    for (int rank = 0; 2 * rank < COUNT; ++rank) {
#pragma unroll
        for (int later = rank + 1; later < COUNT; ++later) {
            const int low = depths[rank], high = depths[later];
            depths[rank] = ::min(low, high);
            depths[later] = ::max(low, high);
        }
        if (rank == 0 || present > 2 * rank) found = depths[rank];
    }
    return found + 1;
}

template <int SIDE> __global__ void decimate_depth(Image<const u16> source, Image<u16> target) {
    const Position at = thread_position();
    if (!target.contains(at.x, at.y)) return;
    u16 result = 0;
    if (at.x < source.width / SIDE && at.y < source.height / SIDE) {
        u16 depths[SIDE * SIDE];
        u32 sum = 0, present = 0;
#pragma unroll
        for (int index = 0; index < SIDE * SIDE; ++index) {
            depths[index] = source.at(at.x * SIDE + index % SIDE, at.y * SIDE + index / SIDE);
            sum += depths[index];
            present += depths[index] > 0;
        }
        if constexpr (SIDE <= 3) {
            result = median(depths, present);
        } else {
            result = sum / ::max(present, 1u);
        }
    }
    target.at(at.x, at.y) = result;
}
