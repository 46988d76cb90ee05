// From a response to candidate corners, and from the chosen ones to records.
//
// A warp takes a tile of 32 x ROWS, and a lane one of its columns. The response is mostly still in
// the cache, and the latency of the loads limits both passes.
#include "lumat/image.cuh"
#include "lumat/lists.cuh"
#include "lumat/reduce.cuh"

using namespace lumat;

constexpr int ROWS = 16;
constexpr f32 GREATEST_FLOAT = 3.40282347e38f;

// The top of this lane's column. Tiles past the last lie below the image.
LUMAT_INLINE Position column_top(int width) {
    const u32 tile = thread_in_grid() / WARP, across = (width + WARP - 1) / WARP;
    return {int(tile % across * WARP + lane()), int(tile / across * ROWS)};
}

// Whether a finite response lies under the mask.
LUMAT_INLINE bool counts(f32 value, lumat::Image<const u8> mask, int x, int y) {
    return value <= GREATEST_FLOAT && (!mask.data || mask.clamped(x, y));
}

// `strongest` starts at 0. Floats above that have the order of their bits.
__global__ void strongest_response(lumat::Image<const f32> response, lumat::Image<const u8> mask,
                                   int* strongest) {
    wait_for_earlier_kernels();
    const Position top = column_top(response.width);
    f32 most = 0;
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        const f32 value = response.clamped(top.x, top.y + row);
        if (counts(value, mask, top.x, top.y + row)) most = fmaxf(most, value);
    }
    most = block_reduce<256>(most, [](f32 a, f32 b) { return fmaxf(a, b); });
    if (threadIdx.x == 0) atomicMax(strongest, __float_as_int(most));
}

__global__ void append_corners(lumat::Image<const f32> response, lumat::Image<const u8> mask,
                               const int* strongest, f64 quality, Key* keys, u32* found) {
    wait_for_earlier_kernels();
    const f32 least = f32(__int_as_float(*strongest) * quality);
    const Position top = column_top(response.width);
    const int x = top.x;
    f32 own[ROWS + 2], of_three[ROWS + 2];
#pragma unroll
    for (int row = 0; row < ROWS + 2; ++row) {
        const int y = top.y + row - 1;
        own[row] = response.clamped(x, y);
        of_three[row] =
            fmaxf(own[row], fmaxf(response.clamped(x - 1, y), response.clamped(x + 1, y)));
    }
    u32 peaks = 0;
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        const int y = top.y + row;
        const f32 value = own[row + 1];
        const f32 most = fmaxf(of_three[row + 1], fmaxf(of_three[row], of_three[row + 2]));
        const bool is_inner = x > 0 && x < response.width - 1 && y > 0 && y < response.height - 1;
        if (is_inner && value > least && value == most && counts(value, mask, x, y)) {
            peaks |= 1 << row;
        }
    }
    u32 slot = reserve_slots(found, __popc(peaks));
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
        if (peaks >> row & 1) {
            const u32 place = (top.y + row) * response.width + x;
            keys[slot++] = Key::of(__float_as_uint(own[row + 1]), place);
        }
    }
}

__global__ void write_corners(const Key* keys, const u32* found, u32 capacity, f64* rows,
                              int* count, u32 width) {
    wait_for_earlier_kernels();
    write_records<3>(keys, found, capacity, rows, count, [&](Key key, f64* row) {
        row[0] = key.place() % width;
        row[1] = key.place() / width;
        row[2] = __uint_as_float(key.score());
    });
}
