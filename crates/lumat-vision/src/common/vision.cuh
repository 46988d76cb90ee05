// What this crate's kernels share. mod.rs has the same arithmetic for the CPU.
#pragma once

#include "lumat/image.cuh"
#include "lumat/lists.cuh"
#include "lumat/reduce.cuh"

using namespace lumat;

// The first pixel of tile number `tile`, counted along rows.
template <int WIDTH, int HEIGHT> LUMAT_INLINE Position corner_of(u32 tile, int width) {
    const u32 across = (width + WIDTH - 1) / WIDTH;
    return {int(tile % across * WIDTH), int(tile / across * HEIGHT)};
}

LUMAT_INLINE f32 degrees(f32 x, f32 y) {
    const f32 slope = fminf(fabsf(x), fabsf(y)) / (fmaxf(fabsf(x), fabsf(y)) + 1e-20f);
    const f32 square = slope * slope;
    f32 angle =
        (((-2.539725f * square + 8.914f) * square - 18.667446f) * square + 57.283623f) * slope;
    if (fabsf(y) > fabsf(x)) angle = 90 - angle;
    if (x < 0) angle = 180 - angle;
    return y < 0 ? 360 - angle : angle;
}

LUMAT_INLINE u32 ordered(f32 value) {
    const u32 bits = __float_as_uint(value);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

LUMAT_INLINE f32 from_ordered(u32 bits) {
    return __uint_as_float(bits >> 31 ? bits ^ 1u << 31 : ~bits);
}

LUMAT_INLINE int reflected(int place, int length) {
    if (u32(place) < u32(length)) return place;
    const int period = max(2 * length - 2, 1), within = abs(place) % period;
    return min(within, period - within);
}

template <int COUNT> struct Columns {
    int at[COUNT];
};

// How many rows of `Records` or `Descriptors` are in use. Without a count, all are.
template <class T> LUMAT_INLINE int rows_in_use(const Image<T>& rows, const int* found) {
    return found ? clamp_from_zero(*found, rows.height) : rows.height;
}

// Where this thread's `count` items go in a list that a block fills in the order of its threads.
// Every thread calls this, and `length` grows by the items of them all.
template <class T> LUMAT_INLINE T place_in_list(T count, T& length) {
    __shared__ T of_warp[WARP];
    const T end = warp_running_sum(count);
    const int warp = threadIdx.x / WARP;
    __syncthreads();
    if (lane() == WARP - 1) of_warp[warp] = end;
    __syncthreads();
    const T other = lane() < blockDim.x / WARP ? of_warp[lane()] : 0;
    const T place = length + warp_sum(lane() < warp ? other : 0) + end - count;
    length += warp_sum(other);
    return place;
}
