// A thread walks one row or column there and back, in place. Each step needs the rounded result of
// the one before, so the latency of that arithmetic limits the speed; loads run a batch ahead of
// it.
#include "lumat/image.cuh"

using namespace lumat;

constexpr int BATCH = 32;

struct Smoothing {
    f32 alpha, keep;
    u32 largest_step, fill;
};

// Smooths `count` pixels, which lie `step` bytes apart.
template <bool FILLS> LUMAT_INLINE void walk(u8* first, i64 step, int count, Smoothing smoothing) {
    const auto pixel = [&](int index) -> u16& { return *(u16*)(first + index * step); };
    const f32 largest_step = smoothing.largest_step;
    f32 before = 0.0f;
    u32 filled = 0;
    u16 next[BATCH] = {};
    for (int start = -BATCH; start < count; start += BATCH) {
        u16 batch[BATCH];
#pragma unroll
        for (int index = 0; index < BATCH; ++index) {
            batch[index] = next[index];
            next[index] = start + BATCH + index < count ? pixel(start + BATCH + index) : 0;
        }
        if (start < 0) continue;
#pragma unroll
        for (int index = 0; index < BATCH; ++index) {
            const f32 depth = to_f32(batch[index]);
            const f32 mixed = depth * smoothing.alpha + before * smoothing.keep + 0.5f;
            const f32 rounded = __fadd_rd(mixed, INTEGER_FLOAT) - INTEGER_FLOAT;
            const bool has_both = before > 0.0f && depth > 0.0f;
            f32 otherwise = depth;
            if constexpr (FILLS) {
                const bool fills = before > 0.0f && depth == 0.0f && filled < smoothing.fill;
                filled = has_both ? 0 : filled + fills;
                if (fills) otherwise = before;
            }
            before = has_both && fabsf(depth - before) <= largest_step ? rounded : otherwise;
            if (start + index < count)
                pixel(start + index) = __float_as_int(before + INTEGER_FLOAT);
        }
    }
}

template <bool ROWS> __global__ void smooth_lines(Image<u16> image, Smoothing smoothing) {
    const int line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= (ROWS ? image.height : image.width)) return;
    u8* const first = reinterpret_cast<u8*>(ROWS ? image.row(line) : image.data + line);
    const i64 step = ROWS ? sizeof(u16) : image.pitch;
    const int count = ROWS ? image.width : image.height;
    // librealsense stops short of the last pixel on its way to the right.
    walk<ROWS>(first, step, ROWS ? count - 1 : count, smoothing);
    walk<ROWS>(first + (count - 1) * step, -step, count, smoothing);
}
